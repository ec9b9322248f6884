//! `wavelit update`: rewrites the failing directives of tests to match today's output.
//!
//! A test is repaired whole or not at all. The edits are worked out on the saved outputs, and are
//! then proved by running every RUN line on an edited copy.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use bstr::ByteSlice;
use wavelit_filecheck::triage::{Edit, apply, check_text, diagnose, recheck};

use super::saved::SavedOptions;
use super::session::{Session, for_each_test};
use super::show::{Page, name};
use super::trial::{Problem, Trial, Verdict, merged};

use crate::files::{self, Placement};
use crate::run::SuiteOptions;
use crate::run::palette::{BAD, FAINT, GOOD, NOTABLE, STRONG, count, paint, visible};

/// Repair stale CHECK lines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit update test/Analysis            show what would change
  wavelit update test/Analysis --write    change it

No check is ever deleted or weakened. Exits with 1 if a test cannot be repaired.")]
pub struct UpdateArgs {
    /// Tests or folders of tests
    #[arg(required = true, value_name = "TEST")]
    paths: Vec<PathBuf>,

    /// Save each test that passes with its edits
    #[arg(short, long)]
    write: bool,

    #[command(flatten)]
    suite: SuiteOptions,

    #[command(flatten)]
    saved: SavedOptions,
}

enum Outcome {
    /// It passes, or fails as expected.
    Current,
    Unsupported,
    Repaired {
        old: Vec<u8>,
        new: Vec<u8>,
    },
    /// Each problem's `repair` says why.
    Refused(Vec<Problem>),
    /// It could not be run, read or written.
    Error(String),
}

pub fn update(args: UpdateArgs) -> anyhow::Result<ExitCode> {
    let session = Session::open(&args.paths, &args.suite, &args.saved)?;
    let files = session.files();
    let outcomes = for_each_test(files.len(), args.suite.jobs(), |index| {
        update_test(&session, index, args.write)
            .unwrap_or_else(|error| Outcome::Error(format!("{error:#}")))
    })?;

    let mut page = Page::default();
    for (file, outcome) in files.iter().zip(&outcomes) {
        if let Outcome::Repaired { old, new } = outcome {
            show_diff(&mut page, file, old, new);
        }
    }
    for (file, outcome) in files.iter().zip(&outcomes) {
        show_trouble(&mut page, file, outcome);
    }
    page.line(paint(STRONG, summary(&outcomes, args.write)));
    page.print()?;
    let is_stuck = |outcome: &Outcome| matches!(outcome, Outcome::Refused(_) | Outcome::Error(_));
    let nothing_ran = outcomes.iter().all(|outcome| matches!(outcome, Outcome::Unsupported));
    Ok(ExitCode::from(u8::from(nothing_ran || outcomes.iter().any(is_stuck))))
}

fn update_test(session: &Session, index: usize, write: bool) -> anyhow::Result<Outcome> {
    let (file, trial) = (session.file(index), session.run(index));
    match &trial.verdict {
        Verdict::Passed | Verdict::ExpectedFailure => return Ok(Outcome::Current),
        Verdict::Unsupported(_) => return Ok(Outcome::Unsupported),
        Verdict::Broken(reason) => anyhow::bail!("cannot run: {reason}"),
        Verdict::Failed if !trial.obstacles.is_empty() => {
            let stuck = trial.obstacles.into_iter().filter(|problem| problem.fault.repair.is_err());
            return Ok(Outcome::Refused(stuck.collect()));
        }
        Verdict::Failed => {}
    }
    let read = || files::read(file).context("cannot read it");
    let old = read()?;
    let new = match repair(&trial, &old) {
        Ok(new) => new,
        Err(problems) => return Ok(Outcome::Refused(problems)),
    };
    let passes = session.run_edited(index, &new)?.verdict == Verdict::Passed;
    ensure!(passes, "with its directives repaired, it still fails when it is run again");
    if write {
        ensure!(read()? == old, "it was edited in the meantime");
        files::write(file, Placement::ReplaceDurably, |file| file.write_all(&new))?;
    }
    Ok(Outcome::Repaired { old, new })
}

/// Edits a test's text until every saved output matches it.
///
/// One repair can bring another to light, by giving a variable its value. No line is edited twice,
/// which ends the loop, and which catches a line that two RUN lines want differently.
fn repair(trial: &Trial, original: &[u8]) -> Result<Vec<u8>, Vec<Problem>> {
    let (mut text, mut edited) = (original.to_vec(), BTreeSet::<usize>::new());
    loop {
        let mut problems = problems_with(trial, original, &text);
        let mut edits: BTreeMap<usize, Vec<Edit>> = BTreeMap::new();
        for problem in &mut problems {
            let line = problem.line();
            match &problem.fault.repair {
                Ok(_) if edited.contains(&line) => {
                    problem.fault.repair = Err("no one text suits every RUN line that uses it");
                }
                Ok(own) => drop(edits.entry(line).or_insert_with(|| own.clone())),
                Err(_) => {}
            }
        }
        if edits.is_empty() {
            return if problems.is_empty() { Ok(text) } else { Err(merged(problems)) };
        }
        edited.extend(edits.keys());
        text = apply(&text, edits.values().flatten());
    }
}

/// What is wrong if the test's contents are `text` instead of `original`.
fn problems_with(trial: &Trial, original: &[u8], text: &[u8]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for call in &trial.calls {
        let is_own = check_text(&call.run) == original;
        let run = is_own.then(|| recheck(&call.run, text.to_vec())).flatten();
        for mut fault in diagnose(run.as_ref().unwrap_or(&call.run)) {
            if !is_own {
                fault.repair =
                    Err("it is not in the test itself; update its file with --input-file");
            } else if run.is_none() {
                fault.repair = Err("the new text would not be a valid pattern");
            }
            problems.push(Problem::new(&call.file, call.run_line, fault));
        }
    }
    problems
}

/// A unified diff without context. Repairs neither add nor remove lines.
fn show_diff(page: &mut Page, file: &Path, old: &[u8], new: &[u8]) {
    page.line(paint(STRONG, format!("--- {0}\n+++ {0}", name(file))));
    for (index, (old, new)) in
        old.lines().zip(new.lines()).enumerate().filter(|(_, (old, new))| old != new)
    {
        page.line(paint(FAINT, format!("@@ -{0} +{0} @@", index + 1)));
        page.line(paint(BAD, format!("-{}", visible(&old.to_str_lossy()))));
        page.line(paint(GOOD, format!("+{}", visible(&new.to_str_lossy()))));
    }
    page.line("");
}

fn show_trouble(page: &mut Page, file: &Path, outcome: &Outcome) {
    let heading = format!("{}: {}", name(file), paint(NOTABLE, "cannot be repaired"));
    match outcome {
        Outcome::Error(reason) => page.line(format_args!("{heading}: {}\n", visible(reason))),
        Outcome::Refused(problems) => {
            page.line(format_args!("{heading}, and is left as it is"));
            for problem in problems {
                page.problem(problem);
                page.remark("refused", problem.fault.repair.as_ref().err().unwrap_or(&""));
            }
            page.line("");
        }
        _ => {}
    }
}

fn summary(outcomes: &[Outcome], written: bool) -> String {
    let number =
        |wanted: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| wanted(outcome)).count();
    let repaired = number(|outcome| matches!(outcome, Outcome::Repaired { .. }));
    let totals = [
        (repaired, if written { "repaired" } else { "can be repaired" }),
        (
            number(|outcome| matches!(outcome, Outcome::Refused(_) | Outcome::Error(_))),
            "cannot be repaired",
        ),
        (number(|outcome| matches!(outcome, Outcome::Current)), "up to date"),
        (number(|outcome| matches!(outcome, Outcome::Unsupported)), "unsupported"),
    ];
    let totals = totals.iter().filter(|(total, _)| *total > 0);
    let parts: Vec<_> =
        totals.map(|(total, what)| format!("{} {what}", count(*total, "test"))).collect();
    let advice = if repaired > 0 && !written { " Nothing was written: add --write." } else { "" };
    format!("{}.{advice}", parts.join("; "))
}
