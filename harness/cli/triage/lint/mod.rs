//! `wavelit lint`: finds the parts of tests that silently test nothing.

mod calls;
mod script;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use bstr::ByteSlice;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

use wavelit_filecheck::triage::check_text;
use wavelit_filecheck::triage::lint::{self, Finding, Rule};
use wavelit_lit::Script;
use wavelit_shell::CAPTURE_LIMIT;

use self::calls::Calls;
use super::saved::SavedOptions;
use super::session::{Session, for_each_test};
use super::show::{Page, name, place};
use super::trial::{Trial, Verdict, program_name};
use super::{Format, JSON_VERSION};
use crate::run::SuiteOptions;
use crate::run::palette::{FAINT, NOTABLE, STRONG, count, paint, short_path, visible};

/// In a comment, this allows the rules named after it for the whole file.
const ALLOW: &str = "wavelit-allow:";

/// Find checks that cannot fail
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit lint test/Analysis
  wavelit lint llvm/test --no-run --allow unused-prefix

A comment `wavelit-allow: RULE` in a test allows a rule there. Exits with 1 on findings.")]
pub struct LintArgs {
    /// Tests, folders of tests, or check files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Leave out a rule's findings
    #[arg(short = 'A', long, value_name = "RULE", value_delimiter = ',', value_parser = rule_parser())]
    allow: Vec<Rule>,

    /// Run no test, and use only the rules that need no output
    #[arg(long, visible_alias = "static")]
    no_run: bool,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    suite: SuiteOptions,

    #[command(flatten)]
    saved: SavedOptions,
}

#[derive(Default)]
struct Linted {
    /// Each finding, with the text of its line.
    findings: Vec<(Finding, String)>,
    /// Whether it has a `CHECK-NOT` for which no output could be had.
    lacks_output: bool,
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.map(Rule::name)).try_map(|name| {
        Rule::ALL.into_iter().find(|rule| rule.name() == name).ok_or("no such rule")
    })
}

pub fn lint(args: LintArgs) -> anyhow::Result<ExitCode> {
    let session = Session::open(&args.paths, &args.suite, &args.saved)?;
    let (files, jobs) = (session.files(), args.suite.jobs());
    let mut calls = for_each_test(files.len(), jobs, |index| Calls::of(&session, index))?;
    calls::lend_prefixes(&mut calls, &files);
    let results =
        for_each_test(files.len(), jobs, |index| lint_test(&args, &session, index, &calls[index]))?;

    let (mut linted, mut status) = (Vec::new(), 0);
    for (file, result) in files.into_iter().zip(results) {
        match result {
            Ok(result) => {
                status = status.max(u8::from(!result.findings.is_empty()));
                linted.push((file, result));
            }
            Err(error) => {
                writeln!(io::stderr(), "wavelit: error: {}: {error:#}", name(file))?;
                status = crate::EXIT_ERROR;
            }
        }
    }
    match args.format {
        Format::Text => report(&linted).print()?,
        Format::Json => super::print_json(&json_report(&linted))?,
    }
    Ok(ExitCode::from(status))
}

fn lint_test(
    args: &LintArgs,
    session: &Session,
    index: usize,
    calls: &Calls,
) -> anyhow::Result<Linted> {
    let (file, mut linted) = (session.file(index), Linted::default());
    let mut findings = Vec::new();
    let test = match session {
        Session::Suite { tests, .. } if !tests[index].has_script() => return Ok(linted),
        Session::Suite { tests, .. } => Some(&tests[index]),
        Session::Saved { .. } => None,
    };
    let text = crate::files::read(file).context("cannot read it")?;
    if let Some(test) = test {
        findings.extend(script::findings(&Script::parse(&text)?, &text, test.config()));
    }
    findings.extend(lint::spelling(&text, &calls.prefixes));
    findings.extend(lint::patterns(&text, &calls.options));

    if !args.no_run && calls.can_run && text.contains_str("-NOT") {
        let trial = session.run(index);
        linted.lacks_output = trial.calls.is_empty() && trial.verdict != Verdict::Passed;
        let runs = trial.calls.iter().map(|call| &call.run).filter(|run| check_text(run) == text);
        findings.extend(lint::outputs(&runs.collect::<Vec<_>>(), &|| {
            reprint(session, index, &trial, &text)
        }));
    }

    let lines: Vec<_> = text.lines().collect();
    let allowed: Vec<_> =
        lines.iter().filter_map(|line| Some(line.split_once_str(ALLOW)?.1)).collect();
    findings.retain(|Finding { rule, .. }| {
        !args.allow.contains(rule) && !allowed.iter().any(|names| names.contains_str(rule.name()))
    });
    findings.sort_by_key(|finding| (finding.line, finding.rule));
    findings.dedup_by_key(|finding| (finding.line, finding.rule));
    let text_of =
        |line: usize| lines.get(line - 1).map(|text| text.trim_ascii().to_str_lossy().into_owned());
    linted.findings = findings
        .into_iter()
        .map(|found| (found.clone(), text_of(found.line).unwrap_or_default()))
        .collect();
    Ok(linted)
}

/// The program of a test that runs `opt`, as that `opt` prints it with no pass.
fn reprint(session: &Session, index: usize, trial: &Trial, text: &[u8]) -> Option<Vec<u8>> {
    let mut commands =
        trial.transcript.as_ref()?.record.lines.iter().flat_map(|line| &line.commands);
    commands.find(|command| program_name(command) == "opt")?;
    let script = [b"; RUN: opt -S %s\n; END.\n", text].concat();
    let reprinted =
        session.run_edited(index, &script).ok().filter(|trial| trial.verdict == Verdict::Passed)?;
    let transcript = reprinted.transcript?;
    let printed = transcript.record.lines.last()?.commands.last()?.stdout.bytes();
    // Longer output has had its middle cut out.
    (printed.len() < CAPTURE_LIMIT / 2).then(|| printed.into_owned())
}

fn report(linted: &[(&Path, Linted)]) -> Page {
    let mut page = Page::default();
    for (file, Linted { findings, .. }) in linted {
        for (Finding { line, rule, message, fix }, text) in findings {
            let rule = paint(NOTABLE, format!("[{}]", rule.name()));
            page.line(format_args!("{}: {} {rule}", place(file, *line), visible(message)));
            page.quote("line", text);
            page.remark("fix", fix);
            page.line("");
        }
    }
    let total: usize = linted.iter().map(|(_, test)| test.findings.len()).sum();
    let affected = linted.iter().filter(|(_, test)| !test.findings.is_empty()).count();
    let tests = count(linted.len(), "test");
    page.line(paint(
        STRONG,
        match total {
            0 => format!("No findings in {tests}."),
            _ => format!("{} in {affected} of {tests}.", count(total, "finding")),
        },
    ));
    let not_run = linted.iter().filter(|(_, test)| test.lacks_output).count();
    if not_run > 0 {
        let note = format!(
            "{} gave no output here, so the rules that need it were left out.",
            count(not_run, "test")
        );
        page.line(paint(FAINT, note));
    }
    page
}

fn json_report(linted: &[(&Path, Linted)]) -> Value {
    let path = |file: &Path| short_path(file).to_string_lossy().into_owned();
    let findings = linted.iter().flat_map(|(file, test)| {
        test.findings.iter().map(move |(Finding { line, rule, message, fix }, text)| {
            json!({ "file": path(file), "line": line, "rule": rule.name(), "message": message, "fix": fix, "text": text })
        })
    });
    let not_run = linted.iter().filter(|(_, test)| test.lacks_output).map(|(file, _)| path(file));
    json!({
        "version": JSON_VERSION,
        "findings": Value::from_iter(findings),
        "tests": linted.len(),
        "not_run": Value::from_iter(not_run),
    })
}
