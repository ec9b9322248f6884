//! The report of `bisect` for programs.

use std::path::Path;

use serde_json::{Value, json};
use wavelit_filecheck::triage::{Cause, Row};
use wavelit_triage::Verdict;
use wavelit_triage::bisect::{Culprit, Examined};
use wavelit_triage::causes::{Finding, Summary};

use crate::run::palette::short_path;
use crate::triage::JSON_VERSION;

pub fn report(tests: &[Examined], summary: &Summary, reduced: Option<&Path>) -> Value {
    let indices = summary.indices();
    // For each group, the test of each failure whose main cause it is.
    let (mut failures, mut members) = (Vec::new(), vec![Vec::new(); summary.groups.len()]);
    let mut kinds = vec![None; summary.groups.len()];
    for (index, test) in tests.iter().enumerate() {
        for culprit in &test.culprits {
            let Finding { changes, problem, .. } = &culprit.finding;
            let mut groups: Vec<_> = changes.iter().map(|change| indices[&change.shape]).collect();
            groups.sort_by_key(|&group| (!summary.groups[group].shape.is_specific(), group));
            members[groups[0]].push(index);
            groups.iter().for_each(|&group| _ = kinds[group].get_or_insert(problem.fault.cause));
            failures.push(failure(test, culprit, &groups));
        }
    }
    let groups = summary.groups.iter().zip(members).zip(kinds).map(|((group, members), kind)| {
        json!({
            "id": group.shape.id(),
            "title": group.shape.to_string(),
            "cause": kind.map(Cause::name),
            "failures": members.len(),
            "tests": members.chunk_by(PartialEq::eq).count(),
            "common": group.is_common(),
            "reach": { "lines": group.lines, "tests": group.tests.len(), "explains": group.explains },
        })
    });
    let files =
        |indices: &[usize]| Value::from_iter(indices.iter().map(|&it| path(&tests[it].file)));
    json!({
        "version": JSON_VERSION,
        "failures": Value::from_iter(failures),
        "groups": Value::from_iter(groups),
        "tests": Value::from_iter(tests.iter().map(test)),
        "unexplained": files(&summary.unexplained),
        "partly_explained": files(&summary.partly_explained),
        "reduced": reduced.map(path),
    })
}

fn path(file: &Path) -> String {
    crate::files::with_slashes(short_path(file))
}

fn test(test: &Examined) -> Value {
    let (result, reason) = match &test.verdict {
        Verdict::Passed => ("passed", None),
        Verdict::Failed => ("failed", None),
        Verdict::ExpectedFailure => ("expected-failure", None),
        Verdict::Unsupported(reason) => ("unsupported", Some(reason)),
        Verdict::Broken(reason) => ("cannot-run", Some(reason)),
    };
    json!({ "file": path(&test.file), "result": result, "reason": reason })
}

fn failure(test: &Examined, Culprit { finding, onset }: &Culprit, groups: &[usize]) -> Value {
    let (problem, fault) = (&finding.problem, &finding.problem.fault);
    let row = |Row { side, text }: &Row| json!({ "sign": side.sign(), "line": text.number, "text": text.text });
    let output = fault.output.iter().map(|line| json!({ "line": line.number, "text": line.text }));
    let changes = fault
        .changes
        .iter()
        .map(|(expected, actual)| json!({ "expected": expected, "actual": actual }));
    let knock_ons =
        fault.knock_ons.iter().map(|other| json!({ "line": other.line, "reason": other.reason }));
    json!({
        "test": path(&test.file),
        "file": path(&problem.file),
        "line": problem.line(),
        "cause": fault.cause.name(),
        "run_lines": problem.run_lines,
        "prefix": Some(&fault.prefix).filter(|prefix| !prefix.is_empty()),
        "directive": fault.directive.text,
        "output": Value::from_iter(output),
        "changes": Value::from_iter(changes),
        "note": fault.note,
        "conflict": fault.conflict,
        "knock_ons": Value::from_iter(knock_ons),
        "group": groups[0],
        "groups": groups,
        "diff": Value::from_iter(finding.diff().iter().map(row)),
        "in_diff": finding.is_in_diff,
        "first_failing": onset.as_ref().map(|onset| &onset.first_failing),
        "last_passing": onset.as_ref().and_then(|onset| onset.last_passing.as_ref()),
    })
}
