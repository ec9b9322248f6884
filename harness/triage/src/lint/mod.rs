//! Finds the parts of tests that silently test nothing.

mod calls;
mod commands;
mod script;
mod undiscovered;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wavelit_filecheck::triage::check_text;
use wavelit_filecheck::triage::lint::{self, Finding, Rule};
use wavelit_lit::{RunLine, Runner, Script, ScriptError, Test};
use wavelit_shell::CAPTURE_LIMIT;

use self::calls::Calls;
pub use self::undiscovered::{only_check_files, undiscovered};
use crate::{FileError, Saved, Subject, Trial, Verdict};

/// In a comment, this allows the rules named after it for the whole file.
const ALLOW: &str = "wavelit-allow:";

#[derive(Default)]
pub struct Linted {
    /// Each finding, with the text of its line.
    pub findings: Vec<(Finding, String)>,
    /// Whether a rule needed its output, and none could be had.
    pub lacks_output: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum LintError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Script(#[from] ScriptError),
}

/// Lints tests in the light of each other, since one may be another's check file.
#[derive(Default)]
pub struct Linter {
    calls: FxHashMap<PathBuf, Calls>,
    allowed: Vec<Rule>,
    depth: Depth,
}

/// How much work a test gets. Each level includes the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// It is only read.
    #[default]
    Text,
    /// It is run, if a rule needs its output.
    Output,
    /// It is run, and its checks are tried on mutants of its output.
    Mutants,
}

impl Linter {
    pub fn of_tests(tests: &[Arc<Test>], runner: &Runner) -> Self {
        let files: Vec<_> = tests.iter().map(|test| test.source()).collect();
        let mut calls: Vec<_> = tests.par_iter().map(|test| Calls::of(test, runner)).collect();
        calls::lend_prefixes(&mut calls, &files);
        Self {
            calls: files.into_iter().map(Path::to_owned).zip(calls).collect(),
            ..Self::default()
        }
    }

    pub fn of_saved(files: &[PathBuf], saved: &Saved) -> Self {
        let calls = files.iter().map(|file| (file.clone(), Calls::of_saved(file, saved)));
        Self { calls: calls.collect(), ..Self::default() }
    }

    /// Leaves out the `allowed` rules, and those that go beyond `depth`.
    pub fn with_rules(self, allowed: Vec<Rule>, depth: Depth) -> Self {
        Self { allowed, depth, ..self }
    }

    /// Lints a file that is no test, and has no output.
    pub fn lint_check_file(&self, text: &[u8]) -> Linted {
        let Calls { prefixes, options, .. } = Calls::of_check_file(text);
        let findings = [lint::spelling(text, &prefixes), lint::patterns(text, &options)].concat();
        Linted { findings: self.reported(findings, text), lacks_output: false }
    }

    /// Lints one of the subjects that it was made with.
    pub fn lint(&self, subject: Subject) -> Result<Linted, LintError> {
        let (calls, mut linted) = (&self.calls[subject.file()], Linted::default());
        let mut findings = Vec::new();
        let test = match subject {
            Subject::Test { test, .. } if !test.has_script() => return Ok(linted),
            Subject::Test { test, .. } => Some(test),
            Subject::Saved { .. } => None,
        };
        let text = subject.read()?;
        if let Some(test) = test {
            let script = Script::parse(&text)?;
            findings.extend(script::findings(&script, &text, test.config()));
            findings.extend(command_findings(test, &script, &text, &calls.run_lines));
        }
        findings.extend(lint::spelling(&text, &calls.prefixes));
        findings.extend(lint::patterns(&text, &calls.options));

        let has_not = text.contains_str("-NOT");
        if calls.can_run && self.depth >= if has_not { Depth::Output } else { Depth::Mutants } {
            let trial = subject.run();
            linted.lacks_output = trial.calls.is_empty() && trial.verdict != Verdict::Passed;
            let runs = trial.calls.iter().map(|call| &call.run);
            let runs: Vec<_> = runs.filter(|run| check_text(run) == text).collect();
            if has_not {
                findings.extend(lint::outputs(&runs, &|| reprint(subject, &trial, &text)));
                findings.extend(lint::greedy_captures(&runs));
            }
            if self.depth == Depth::Mutants {
                linted.lacks_output = trial.verdict != Verdict::Passed;
                findings.extend(if linted.lacks_output { Vec::new() } else { lint::mutate(&runs) });
            }
        }
        Ok(Linted { findings: self.reported(findings, &text), ..linted })
    }

    /// Those that are not allowed, in order, each with the text of its line.
    pub fn reported(&self, mut findings: Vec<Finding>, text: &[u8]) -> Vec<(Finding, String)> {
        let lines: Vec<_> = text.lines().collect();
        let allowed: Vec<_> =
            lines.iter().filter_map(|line| Some(line.split_once_str(ALLOW)?.1)).collect();
        findings.retain(|Finding { rule, .. }| {
            !self.allowed.contains(rule)
                && !allowed.iter().any(|names| names.contains_str(rule.name()))
        });
        findings.sort_by_key(|finding| (finding.line, finding.rule));
        findings.dedup_by_key(|finding| (finding.line, finding.rule));
        let text_of = |line: usize| {
            lines.get(line - 1).map(|text| text.trim_ascii().to_str_lossy().into_owned())
        };
        findings
            .into_iter()
            .map(|found| (found.clone(), text_of(found.line).unwrap_or_default()))
            .collect()
    }
}

fn command_findings(
    test: &Test,
    script: &Script,
    text: &[u8],
    run_lines: &[RunLine],
) -> Vec<Finding> {
    let is_code = |line: &[u8]| {
        let is_comment = |mark: &&str| line.trim_ascii().starts_with_str(mark);
        !(line.trim_ascii().is_empty()
            || [";", "#", "@ ", "@@", "!", "//"].iter().any(is_comment)
            || line.contains_str("RUN:"))
    };
    // A configuration defines many substitutions only where the tests that use them can run.
    let is_uncertain = test.suite().skipped_config.is_some()
        || test.config().is_unsupported()
        || script.conditions().next().is_some();
    let may_define = |name: &str| is_uncertain && name.len() > "%x".len();
    let context =
        commands::Context { has_body: text.lines().any(is_code), may_define: &may_define };
    commands::findings(run_lines, &context)
}

/// The program of a test that runs `opt`, as that `opt` prints it with no pass.
fn reprint(subject: Subject, trial: &Trial, text: &[u8]) -> Option<Vec<u8>> {
    let mut commands =
        trial.transcript.as_ref()?.record.lines.iter().flat_map(|line| &line.commands);
    commands.find(|command| command.program_name() == "opt")?;
    let script = [b"; RUN: opt -S %s\n; END.\n", text].concat();
    let reprinted =
        subject.run_edited(&script).ok().filter(|trial| trial.verdict == Verdict::Passed)?;
    let transcript = reprinted.transcript?;
    let printed = transcript.record.lines.last()?.commands.last()?.stdout.bytes();
    // Longer output has had its middle cut out.
    (printed.len() < CAPTURE_LIMIT / 2).then(|| printed.into_owned())
}
