//! `--check`: findings as a compiler's diagnostics, as JSON and as SARIF.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};
use wavelit_analyzer::{Finding, Frame, Hop};
use wavelit_base::text::count;

use super::sources::{Sources, demangled, is_at, users_own};
use super::text::{DIVERGENT, HEADING, NOTE, printable};

const VERSION: u32 = 1;
/// In a comment on a finding's line, or on the line above, this allows the rules named after it.
const ALLOW: &str = "wavelit-allow:";

/// A finding, in the terms of the user's own file.
pub struct Diagnostic {
    finding: Finding,
    kernel: String,
    /// Where it is, and then the calls in that file that lead there.
    places: Vec<Place>,
    steps: Vec<(Place, String)>,
}

/// A line of the source, or of the IR where there is no debug information.
#[derive(Clone, PartialEq)]
struct Place {
    file: String,
    line: u32,
    column: u32,
    /// That line and the one above. The column counts in the first only if it is of a source.
    text: [String; 2],
    is_source: bool,
}

impl Diagnostic {
    pub fn new(finding: Finding, input: &str, sources: &Sources) -> Self {
        let mut steps: Vec<(Place, &Hop)> = Vec::new();
        for hop in &finding.chain {
            let place = places(&hop.frames, input, sources).remove(0);
            let is_repeated =
                |(last, _): &(Place, _)| (&last.file, last.line) == (&place.file, place.line);
            let is_located =
                !hop.frames[0].locations.is_empty() || !steps.iter().any(|it| it.0.is_source);
            if !hop.is_plain || (is_located && !steps.last().is_some_and(is_repeated)) {
                steps.pop_if(|last| last.1.is_plain && is_repeated(last));
                steps.push((place, hop));
            }
        }
        let steps =
            steps.into_iter().map(|(place, hop)| (place, hop.explanation.clone())).collect();
        let (kernel, places) =
            (demangled(&finding.kernel), places(&finding.frames, input, sources));
        Self { finding, kernel, places, steps }
    }

    /// Whether `FILE:LINE` names its place, or a call on the way there.
    pub fn is_at(&self, wanted: &str) -> bool {
        self.places.iter().any(|place| is_at(wanted, &place.file, place.line))
    }

    pub fn is_allowed_in_source(&self) -> bool {
        let mut lines = self.places.iter().flat_map(|place| &place.text);
        lines.any(|line| {
            line.split_once(ALLOW).is_some_and(|(_, rules)| rules.contains(self.finding.rule))
        })
    }

    /// Unrolling makes many findings of one line.
    pub fn repeats(&self, other: &Self) -> bool {
        (&self.kernel, self.finding.rule, &self.places)
            == (&other.kernel, other.finding.rule, &other.places)
    }
}

/// There is at least one.
fn places(frames: &[Frame], input: &str, sources: &Sources) -> Vec<Place> {
    let locations = frames.iter().flat_map(|frame| &frame.locations);
    let Some(own) = users_own(locations.clone()) else {
        let place = |Frame { text, position, .. }: &Frame| Place {
            file: input.to_owned(),
            line: position.line as u32,
            column: position.column as u32,
            text: [printable(text.lines().next().unwrap_or_default()).into_owned(), String::new()],
            is_source: false,
        };
        return frames.iter().map(place).collect();
    };
    let lines = sources.lines(own, input);
    let line =
        |number: u32| lines.get((number as usize).wrapping_sub(1)).cloned().unwrap_or_default();
    let mut places: Vec<_> = locations
        .filter(|at| at.file == own.file)
        .map(|at| Place {
            file: at.file.clone(),
            line: at.line,
            column: at.column,
            text: [line(at.line), line(at.line - 1)],
            is_source: true,
        })
        .collect();
    // An OpenCL kernel calls its twin from its opening brace.
    if places.len() > 1 {
        places.pop_if(|last| {
            last.text[0]
                .get(last.column.saturating_sub(1) as usize..)
                .is_some_and(|it| it.starts_with('{'))
        });
    }
    places
}

pub fn write_text(all: &[Diagnostic], kernels: usize, out: &mut impl Write) -> io::Result<()> {
    for Diagnostic { finding, kernel, places, steps } in all {
        let Finding { message, rule, settled_by, .. } = finding;
        let warning = format!("{DIVERGENT}warning:{DIVERGENT:#} {HEADING}{message}{HEADING:#}");
        write_place(&places[0], &format!("{warning}, in {} [{rule}]", printable(kernel)), out)?;
        let callers = places[1..].iter().map(|place| (place, "called from here"));
        for (place, note) in
            callers.chain(steps.iter().rev().map(|(place, note)| (place, note.as_str())))
        {
            write_place(place, &format!("{NOTE}note:{NOTE:#} {note}"), out)?;
        }
        if let Some([x, y, z]) = settled_by {
            writeln!(
                out,
                "{NOTE}note:{NOTE:#} no work-group size is known; with --workgroup-size {x},{y},{z} this is right"
            )?;
        }
        writeln!(out)?;
    }
    let affected = BTreeSet::from_iter(all.iter().map(|it| &it.kernel)).len();
    match all.len() {
        0 => writeln!(out, "No findings in {}.", count(kernels, "kernel")),
        total => writeln!(
            out,
            "{} in {affected} of {}.",
            count(total, "finding"),
            count(kernels, "kernel")
        ),
    }
}

fn write_place(place: &Place, message: &str, out: &mut impl Write) -> io::Result<()> {
    let Place { file, line, column, text: [text, _], is_source } = place;
    writeln!(out, "{HEADING}{}:{line}:{column}:{HEADING:#} {message}", printable(file))?;
    if !text.is_empty() {
        writeln!(out, "{line:5} | {text}")?;
    }
    if let Some(before) =
        text.get(..(*column as usize).wrapping_sub(1)).filter(|_| *is_source && !text.is_empty())
    {
        writeln!(out, "      | {}^", " ".repeat(before.chars().count()))?;
    }
    Ok(())
}

pub fn json(all: &[Diagnostic], kernels: usize) -> Value {
    let place = |it: &Place| json!({ "file": it.file, "line": it.line, "column": it.column, "text": it.text[0] });
    let findings = all.iter().map(|Diagnostic { finding, kernel, places, steps }| {
        let step = |(at, explanation): &(Place, String)| json!({ "place": place(at), "explanation": explanation });
        json!({
            "rule": finding.rule,
            "message": finding.message,
            "kernel": kernel,
            "symbol": finding.kernel,
            "place": place(&places[0]),
            "called_from": Value::from_iter(places[1..].iter().map(place)),
            "chain": Value::from_iter(steps.iter().map(step)),
            "settled_by_workgroup_size": finding.settled_by,
        })
    });
    json!({ "version": VERSION, "kernels": kernels, "findings": Value::from_iter(findings) })
}

pub fn sarif(all: &[Diagnostic]) -> Value {
    let location = |place: &Place, message: &str| {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(byte);
        let encoded = |byte: u8| {
            if is_plain(&byte) { char::from(byte).into() } else { format!("%{byte:02X}") }
        };
        let uri: String = place.file.replace('\\', "/").bytes().map(encoded).collect();
        let region = json!({ "startLine": place.line, "startColumn": place.column.max(1) });
        json!({
            "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region },
            "message": { "text": message },
        })
    };
    let results = all.iter().map(|Diagnostic { finding, kernel, places, steps }| {
        let steps =
            steps.iter().map(|(place, note)| (place, note)).chain([(&places[0], &finding.message)]);
        let flow = steps.map(|(place, note)| json!({ "location": location(place, note) }));
        json!({
            "ruleId": finding.rule,
            "level": "warning",
            "message": { "text": format!("{}, in {kernel}", finding.message) },
            "locations": [location(&places[0], &finding.message)],
            "codeFlows": [{ "threadFlows": [{ "locations": Value::from_iter(flow) }] }],
        })
    });
    let rules = BTreeSet::from_iter(all.iter().map(|it| it.finding.rule));
    let rules = Value::from_iter(rules.into_iter().map(|rule| json!({ "id": rule })));
    let driver = json!({ "name": "wavelit", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "results": Value::from_iter(results) }] })
}
