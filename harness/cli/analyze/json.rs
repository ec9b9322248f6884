//! `--format json`. Within a version, fields are only ever added.

use std::io::{self, Write};

use serde_json::{Value, json};
use wavelit_analyzer::{DebugLocation, Difference, Item, ItemKind, Report, Stride};

use super::{Answer, Subject};

const VERSION: u32 = 1;

pub fn write(subjects: &[Subject<'_>], out: &mut impl Write) -> io::Result<()> {
    // One function at a time, since a tree of a whole module's values is very large.
    write!(out, "{{\"version\":{VERSION},\"functions\":[")?;
    for (index, subject) in subjects.iter().enumerate() {
        write!(out, "{}\n{}", if index == 0 { "" } else { "," }, function(subject))?;
    }
    writeln!(out, "\n]}}")
}

fn function(Subject { file, report, answer }: &Subject<'_>) -> Value {
    let mut function = json!({ "file": file, "name": report.name });
    match answer {
        Answer::Everything => {
            function["can_diverge"] = json!(report.can_diverge);
            function["items"] = (0..report.items.len()).map(|index| item(report, index)).collect();
            function["blocks"] = blocks(report);
            function["cycles"] = cycles(report);
        }
        Answer::Why(items) => {
            let chain = |index| {
                report.chain(index).into_iter().map(|step| item(report, step)).collect::<Value>()
            };
            function["why"] = items
                .iter()
                .map(|&index| json!({ "item": item(report, index), "chain": chain(index) }))
                .collect();
        }
        Answer::Against(release, differences) => {
            function["llvm"] = json!(release.major());
            function["differences"] =
                differences.iter().map(|each| difference(report, each)).collect();
        }
    }
    function
}

fn item(report: &Report, index: usize) -> Value {
    let Item {
        kind,
        text,
        position,
        debug_location,
        results,
        divergence,
        uniform_rule,
        inlined_at,
        stride,
        ..
    } = &report.items[index];
    json!({
        "id": index,
        "kind": match kind {
            ItemKind::Argument => "argument",
            ItemKind::Terminator => "terminator",
            _ => "instruction",
        },
        "text": text,
        "line": position.line,
        "column": position.column,
        "debug_location": debug_location.as_ref().map(location),
        "inlined_at": Value::from_iter(inlined_at.iter().map(location)),
        "stride": stride.map(|stride| match stride {
            Stride::Same => json!({ "kind": "same", "bytes": 0 }),
            Stride::SameInRow => json!({ "kind": "same-in-row", "bytes": 0 }),
            Stride::Contiguous(bytes) => json!({ "kind": "contiguous", "bytes": bytes }),
            Stride::Bytes(bytes) => json!({ "kind": "strided", "bytes": bytes }),
            Stride::AtRunTime => json!({ "kind": "strided", "bytes": null }),
            _ => json!({ "kind": "unknown", "bytes": null }),
        }),
        "results": results.iter().map(|value| json!({ "name": value.name, "divergent": value.is_divergent })).collect::<Value>(),
        "divergent": divergence.is_some(),
        "reason": divergence.as_ref().map(|reason| json!({
            "kind": reason.kind.name(),
            "from": reason.from,
            "explanation": reason.explanation,
        })),
        "uniform_rule": uniform_rule,
    })
}

fn location(at: &DebugLocation) -> Value {
    json!({ "file": at.file, "line": at.line, "column": at.column })
}

fn blocks(report: &Report) -> Value {
    let blocks = report.blocks.iter().map(|block| {
        json!({
            "label": block.label,
            "items": block.items.clone().collect::<Vec<_>>(),
            "successors": block.successors,
            "divergent_branch": block.has_divergent_branch,
            "cycle": block.cycle,
        })
    });
    blocks.collect()
}

fn cycles(report: &Report) -> Value {
    let cycles = report.cycles.iter().map(|cycle| {
        json!({
            "entries": cycle.entries,
            "parent": cycle.parent,
            "divergent_exit": cycle.has_divergent_exit,
            "assumed_divergent": cycle.is_assumed_divergent,
        })
    });
    cycles.collect()
}

fn difference(report: &Report, difference: &Difference) -> Value {
    json!({
        "item": item(report, difference.item),
        "llvm_divergent": difference.llvm_says_divergent,
        "origin": item(report, difference.origin),
        "rule": difference.rule,
    })
}
