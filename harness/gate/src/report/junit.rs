//! JUnit XML, with lit's names for suites, classes and tests.
//!
//! A `failure` is whatever fails the gate, so a CI system that reads the file agrees with the exit
//! status. With no baseline, that is what lit counts too. The file is valid by Jenkins's
//! `junit-10.xsd`, from which the elements for other attempts come.

use std::io::{self, Write};

use wavelit_lit::Code;

use super::markup::{Attribute, Markup};
use crate::{Case, Judgement, Verdict, has_run};

pub fn write(
    out: &mut impl Write,
    judgement: &Judgement<'_>,
    cases: &[&Case<'_>],
) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites time="{}">"#, Seconds(judgement.run.elapsed))?;
    for cases in cases
        .chunk_by(|left, right| left.record.suite_and_path().0 == right.record.suite_and_path().0)
    {
        let suite = cases[0].record.suite_and_path().0.replace('.', "-");
        writeln!(
            out,
            r#"<testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}" time="{}">"#,
            Attribute(&suite),
            cases.len(),
            cases.iter().filter(|case| case.verdict.is_regression()).count(),
            cases.iter().filter(|case| skip_reason(case).is_some()).count(),
            Seconds(cases.iter().map(|case| case.record.elapsed).sum()),
        )?;
        cases.iter().try_for_each(|case| write_case(out, &suite, case))?;
        writeln!(out, "</testsuite>")?;
    }
    if judgement.fails_as_a_whole() {
        write_gate(out, judgement)?;
    }
    writeln!(out, "</testsuites>")
}

/// A case that stands for the gate itself, where no test that ran is to blame.
fn write_gate(out: &mut impl Write, judgement: &Judgement<'_>) -> io::Result<()> {
    let deleted = judgement.deleted.iter().map(|(key, _)| format!("Deleted: {key}\n"));
    writeln!(out, r#"<testsuite name="wavelit-gate" tests="1" failures="1" errors="0">"#)?;
    writeln!(out, r#"<testcase classname="wavelit-gate.wavelit-gate" name="gate">"#)?;
    write_element(out, "failure", &judgement.conclusion(), &deleted.collect::<String>())?;
    writeln!(out, "</testcase>\n</testsuite>")
}

fn write_case(out: &mut impl Write, suite: &str, case: &Case<'_>) -> io::Result<()> {
    let record = case.record;
    let path = record.suite_and_path().1;
    let (folder, name) = path.rsplit_once('/').unwrap_or((suite, path));
    write!(
        out,
        r#"<testcase classname="{}.{}" name="{}" time="{}""#,
        Attribute(suite),
        Attribute(&folder.replace('.', "_")),
        Attribute(name),
        Seconds(record.elapsed)
    )?;
    let (skipped, is_failure) = (skip_reason(case), case.verdict.is_regression());
    if skipped.is_none() && !is_failure && case.fault().is_none() {
        return writeln!(out, "/>");
    }
    writeln!(out, ">")?;
    if let Some(reason) = skipped {
        writeln!(out, r#"  <skipped message="{}"/>"#, Attribute(&reason))?;
    } else if is_failure {
        let message = match (case.news.first(), &record.fault) {
            (Some(place), _) => place.to_string(),
            (_, Some(fault)) => fault.signature.to_string(),
            _ if case.verdict == Verdict::NowUnsupported => {
                "used to run, and is now unsupported".to_owned()
            }
            _ => "used to pass, and is now expected to fail".to_owned(),
        };
        write_element(out, "failure", &message, &record.log.text())?;
    }
    let element = if case.verdict == Verdict::Flaky { "flakyFailure" } else { "rerunFailure" };
    for attempt in &record.attempts {
        write_element(out, element, &attempt.summary, &attempt.log.text())?;
    }
    // A result file of version 1 has only this of a failed attempt.
    if let Some(flake) = record.flake.as_ref().filter(|_| record.attempts.is_empty()) {
        write_element(out, element, &flake.signature.to_string(), &flake.output.text())?;
    }
    writeln!(out, "</testcase>")
}

fn write_element(out: &mut impl Write, element: &str, message: &str, text: &str) -> io::Result<()> {
    let (message, text) = (Attribute(message), Markup(text));
    writeln!(out, r#"  <{element} message="{message}" type="FAIL">{text}</{element}>"#)
}

fn skip_reason(case: &Case<'_>) -> Option<String> {
    let record = case.record;
    if case.verdict.is_regression() || (has_run(record.code) && record.fault.is_none()) {
        return None;
    }
    Some(match (record.code, &record.fault) {
        (_, Some(fault)) => format!("Known failure: {}", fault.signature),
        (Code::Excluded, _) => "Test not selected (--filter, --max-tests)".to_owned(),
        _ if case.verdict == Verdict::NotJudged => "User interrupt".to_owned(),
        _ if record.missing_features.is_empty() => "Unsupported configuration".to_owned(),
        _ => format!("Missing required feature(s): {}", record.missing_features.join(", ")),
    })
}

/// With two decimals, as in lit. Formatting a float that way is several times slower.
struct Seconds(f64);

impl std::fmt::Display for Seconds {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let hundredths = (self.0 * 100.0).round() as u64;
        write!(formatter, "{}.{:02}", hundredths / 100, hundredths % 100)
    }
}
