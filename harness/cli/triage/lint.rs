//! `wavelit lint`: finds the parts of tests that silently test nothing.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use wavelit_filecheck::triage::lint::{Finding, Rule};
use wavelit_process::system::canonicalize;
use wavelit_triage::lint::{Depth, Linted, Linter, only_check_files, undiscovered};

use super::saved::SavedOptions;
use super::show::{Page, name, place};
use super::subjects::Subjects;
use super::{Format, JSON_VERSION};
use crate::files;
use crate::run::SuiteOptions;
use crate::run::palette::{FAINT, NOTABLE, STRONG, count, paint, short_path, visible};

/// Find checks that cannot fail
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit lint test/Analysis
  wavelit lint llvm/test --no-run --allow unused-prefix
  wavelit lint test/Analysis --mutate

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

    /// Also delete and alter lines of each output, and report the checks that notice nothing
    #[arg(long, conflicts_with = "no_run")]
    mutate: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    suite: SuiteOptions,

    #[command(flatten)]
    saved: SavedOptions,
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.map(Rule::name)).try_map(|name| {
        Rule::ALL.into_iter().find(|rule| rule.name() == name).ok_or("no such rule")
    })
}

pub fn lint(args: LintArgs) -> anyhow::Result<ExitCode> {
    let depth = match (args.no_run, args.mutate) {
        (true, _) => Depth::Text,
        (_, true) => Depth::Mutants,
        _ => Depth::Output,
    };
    let (mut linted, mut has_error) = (Vec::new(), false);
    let plain = Linter::default().with_rules(args.allow.clone(), depth);
    if !args.saved.is_given()
        && let Some(check_files) = only_check_files(&args.paths)
    {
        for file in check_files {
            linted.push((path::absolute(&file)?, plain.lint_check_file(&files::read(&file)?)));
        }
    } else {
        let subjects = Subjects::open(&args.paths, &args.suite, &args.saved)?;
        let linter = match &subjects {
            Subjects::Tests(driver) => Linter::of_tests(driver.discovered(), &driver.runner),
            Subjects::Saved(files, saved) => Linter::of_saved(files, saved),
        };
        let linter = linter.with_rules(args.allow, depth);
        let results = subjects.map(move |subject| linter.lint(subject))?;
        for (file, result) in subjects.files().into_iter().zip(results) {
            match result.map_err(anyhow::Error::from) {
                Ok(result) => linted.push((file.to_owned(), result)),
                Err(error) => {
                    writeln!(io::stderr(), "wavelit: error: {}: {error:#}", name(file))?;
                    has_error = true;
                }
            }
        }
        if let Subjects::Tests(driver) = &subjects
            && driver.tests().len() == driver.discovered().len()
        {
            let folders: Vec<_> =
                args.paths.iter().filter_map(|path| canonicalize(path).ok()).collect();
            for (file, finding, text) in undiscovered(driver.tests(), &folders) {
                let findings = plain.reported(vec![finding], &text);
                linted.extend(
                    (!findings.is_empty())
                        .then_some((file, Linted { findings, lacks_output: false })),
                );
            }
        }
    }
    let has_findings = linted.iter().any(|(_, test)| !test.findings.is_empty());
    let status = if has_error { crate::EXIT_ERROR } else { has_findings.into() };
    match args.format {
        Format::Text => report(&linted).print()?,
        Format::Json => super::print_json(&json_report(&linted))?,
    }
    Ok(ExitCode::from(status))
}

fn report(linted: &[(PathBuf, Linted)]) -> Page {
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

fn json_report(linted: &[(PathBuf, Linted)]) -> Value {
    let path = |file: &Path| crate::files::with_slashes(short_path(file));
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
