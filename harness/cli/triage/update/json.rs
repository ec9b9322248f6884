//! `update --format json`.

use serde::Serialize;
use wavelit_filecheck::triage::Excerpt;
use wavelit_triage::update::Remark;

use super::review::{Entry, Review, Status};
use crate::triage::JSON_VERSION;
use crate::triage::show::name;

#[derive(Serialize)]
pub struct Report<'a> {
    version: u32,
    written: bool,
    tests: Vec<Test<'a>>,
    causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
struct Test<'a> {
    file: String,
    result: Status,
    script: Option<&'a str>,
    files: Vec<String>,
    causes: Vec<String>,
    reasons: Vec<Reason<'a>>,
    warnings: Vec<Reason<'a>>,
}

#[derive(Serialize)]
struct Reason<'a> {
    reason: &'static str,
    message: &'static str,
    file: String,
    line: Option<usize>,
    detail: Option<&'a str>,
    directive: Option<&'a str>,
    before: Option<&'a str>,
    output: Option<&'a str>,
}

#[derive(Serialize)]
struct Cause<'a> {
    id: String,
    title: String,
    tests: usize,
    lines: usize,
    example: Example<'a>,
}

#[derive(Serialize)]
struct Example<'a> {
    file: String,
    line: usize,
    old: &'a str,
    new: &'a str,
}

pub fn report<'a>(review: &'a Review) -> Report<'a> {
    let causes = review.summary.groups.iter().map(|group| Cause {
        id: group.shape.id(),
        title: group.shape.to_string(),
        tests: group.tests.len(),
        lines: group.lines,
        example: Example {
            file: name(&group.example.file),
            line: group.example.line,
            old: &group.example.old.text,
            new: &group.example.new.text,
        },
    });
    let tests = review.entries.iter().map(test).collect();
    Report { version: JSON_VERSION, written: review.is_written, tests, causes: causes.collect() }
}

fn test<'a>(entry: &'a Entry) -> Test<'a> {
    let mut causes: Vec<_> = entry.changes.iter().map(|change| change.shape.id()).collect();
    causes.sort();
    causes.dedup();
    Test {
        file: name(entry.test),
        result: entry.status,
        script: entry.repair().and_then(|repair| repair.script.as_deref()),
        files: entry.files().iter().map(|file| name(&file.path)).collect(),
        causes,
        reasons: entry.objections().iter().map(reason).collect(),
        warnings: entry.repair().iter().flat_map(|repair| &repair.warnings).map(reason).collect(),
    }
}

fn reason(remark: &Remark) -> Reason<'_> {
    fn text(excerpt: &Option<Excerpt>) -> Option<&str> {
        excerpt.as_ref().map(|excerpt| excerpt.text.as_str())
    }
    Reason {
        reason: remark.reason.name(),
        message: remark.reason.sentence(),
        file: name(&remark.file),
        line: remark.line,
        detail: remark.detail.as_deref(),
        directive: text(&remark.quotes.directive),
        before: text(&remark.quotes.before),
        output: text(&remark.quotes.output),
    }
}
