//! The report of `bisect` for programs.

use std::path::Path;

use serde_json::{Value, json};

use super::group::{Group, test_count};
use super::reduce::Reduction;
use super::{Culprit, Examined};
use crate::run::palette::short_path;
use crate::triage::JSON_VERSION;
use crate::triage::trial::Verdict;

pub fn report(tests: &[Examined], groups: &[Group], reduction: Option<&Reduction>) -> Value {
    let numbered = groups.iter().enumerate();
    let mut failures: Vec<_> = numbered
        .flat_map(|(number, group)| {
            group.iter().map(move |&(test, culprit)| (test, culprit, number))
        })
        .collect();
    failures
        .sort_by_key(|&(test, culprit, _)| (test, &culprit.problem.file, culprit.problem.line()));
    let failures =
        failures.iter().map(|&(test, culprit, group)| failure(&tests[test], culprit, group));
    let groups = groups.iter().map(|group| {
        json!({ "cause": group[0].1.problem.fault.cause.name(), "failures": group.len(), "tests": test_count(group) })
    });
    json!({
        "version": JSON_VERSION,
        "failures": Value::from_iter(failures),
        "groups": Value::from_iter(groups),
        "tests": Value::from_iter(tests.iter().map(test)),
        "reduced": reduction.map(|reduction| path(&reduction.file)),
    })
}

fn path(file: &Path) -> String {
    short_path(file).to_string_lossy().into_owned()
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

fn failure(test: &Examined, Culprit { problem, onset }: &Culprit, group: usize) -> Value {
    let fault = &problem.fault;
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
        "group": group,
        "first_failing": onset.as_ref().map(|onset| &onset.first_failing),
        "last_passing": onset.as_ref().and_then(|onset| onset.last_passing.as_ref()),
    })
}
