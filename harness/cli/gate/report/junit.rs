//! JUnit XML, with lit's names for suites, classes and tests.
//!
//! A `failure` is whatever fails the gate, so a CI system that reads the file agrees with the exit
//! status. With no baseline, that is what lit counts too.

use std::io::{self, Write};

use wavelit_lit::Code;

use super::text::{Attribute, Markup};
use crate::gate::judge::Verdict;
use crate::gate::judgement::Case;
use crate::gate::record::{Run, has_run};

pub fn write(out: &mut impl Write, run: &Run, cases: &[&Case<'_>]) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites time="{}">"#, Seconds(run.elapsed))?;
    for cases in cases
        .chunk_by(|left, right| left.record.suite_and_path().0 == right.record.suite_and_path().0)
    {
        let suite = cases[0].record.suite_and_path().0.replace('.', "-");
        writeln!(
            out,
            r#"<testsuite name="{}" tests="{}" failures="{}" skipped="{}" time="{}">"#,
            Attribute(&suite),
            cases.len(),
            cases.iter().filter(|case| case.verdict.is_regression()).count(),
            cases.iter().filter(|case| skip_reason(case).is_some()).count(),
            Seconds(cases.iter().map(|case| case.record.elapsed).sum()),
        )?;
        cases.iter().try_for_each(|case| write_case(out, &suite, case))?;
        writeln!(out, "</testsuite>")?;
    }
    writeln!(out, "</testsuites>")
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
    let (element, message, text) = match (skip_reason(case), case.fault()) {
        (Some(reason), _) => {
            return writeln!(
                out,
                ">\n  <skipped message=\"{}\"/>\n</testcase>",
                Attribute(&reason)
            );
        }
        (_, Some(fault)) if case.verdict == Verdict::Flaky => {
            ("flakyFailure", fault.signature.to_string(), &fault.output)
        }
        (_, Some(fault)) => ("failure", fault.signature.to_string(), &record.log),
        _ if case.verdict.is_regression() => {
            ("failure", "used to run, and is now unsupported".to_owned(), &record.log)
        }
        _ => return writeln!(out, "/>"),
    };
    writeln!(
        out,
        ">\n  <{element} message=\"{}\">{}</{element}>\n</testcase>",
        Attribute(&message),
        Markup(text)
    )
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
        _ => match record
            .log
            .trim()
            .strip_prefix("Test requires the following unavailable features: ")
        {
            Some(features) => format!("Missing required feature(s): {features}"),
            None => "Unsupported configuration".to_owned(),
        },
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
