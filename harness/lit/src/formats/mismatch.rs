//! The one model of a directive that did not hold, for the terminal, the gate and triage alike.
//!
//! The built-in FileCheck gives it as data. A spawned one has only its messages to go by.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelit_filecheck::{
    CheckRun, DirectiveId, DirectiveKind, FailedDirective, Failure, FailureKind, Outcome,
};
use wavelit_shell::CommandRecord;

use crate::RunLine;

/// A FileCheck directive that did not hold, with the output near it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mismatch {
    /// The check file.
    pub file: PathBuf,
    /// The directive's line in it. One from `--implicit-check-not` has none.
    pub line: Option<usize>,
    /// The directive as written, from its prefix on: `CHECK-NEXT: ret void`.
    pub directive: String,
    /// Its prefix: `CHECK`. Empty if it has none, is malformed, or FileCheck was spawned.
    pub prefix: String,
    /// What it asks of the output. Unknown if it is malformed, or FileCheck was spawned.
    pub kind: Option<DirectiveKind>,
    /// The pattern of the label that opens its block, which for a label is its own.
    pub label: Option<String>,
    /// Which directive it is in [`CheckCall::run`].
    pub id: Option<DirectiveId>,
    /// The first line of the RUN line under which it failed, as in [`RunLine::line`].
    pub run_line: usize,
    /// How it failed. Unknown if FileCheck was spawned, or did not complain of it.
    pub cause: Option<FailureKind>,
    /// What is wrong, in FileCheck's words: `CHECK: expected string not found in input`.
    pub problem: String,
    /// The same without the directive's name.
    pub complaint: String,
    /// Lines of the checked output, in order, with gaps.
    pub output: Vec<OutputLine>,
    /// Values of variables, and advice.
    pub notes: Vec<String>,
}

/// A line of the output that FileCheck was given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OutputLine {
    /// Its number, from one.
    pub number: usize,
    /// Its text, shortened if it is very long.
    pub text: String,
    /// Its part in the mismatch, if it is more than context.
    pub remark: Option<&'static str>,
}

impl OutputLine {
    /// For a caller that has stored one.
    pub fn new(number: usize, text: String, remark: Option<&'static str>) -> Self {
        Self { number, text, remark }
    }
}

/// A call of the built-in FileCheck that got as far as matching. It holds the whole input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckCall {
    /// The check file.
    pub file: PathBuf,
    /// The RUN line that called it.
    pub run_line: RunLine,
    /// Its directives, its input, and what matched where.
    pub run: CheckRun,
    cwd: Arc<Path>,
}

impl CheckCall {
    /// The call that `command` is, if its run was kept. One under `not` checks nothing as written.
    pub(crate) fn of(command: &CommandRecord, run_line: &RunLine) -> Option<Self> {
        let run = super::filecheck::run_of(command).filter(|_| !command.negated)?;
        let file = command.cwd.join(run.checks().source().name());
        Some(Self { file, run_line: run_line.clone(), run, cwd: command.cwd.clone() })
    }

    /// The directives that FileCheck complains of: the first in each block that does not hold.
    pub fn mismatches(&self) -> Vec<Mismatch> {
        described(self.run.failures(), &self.cwd, self.run_line.line)
    }

    /// Any of its directives, for a caller that has found by a rule of its own that it is wrong.
    pub fn mismatch(&self, id: DirectiveId) -> Mismatch {
        Mismatch::at(self.run.checks().describe(id), &self.cwd, self.run_line.line)
    }
}

impl Mismatch {
    fn at(directive: FailedDirective, cwd: &Path, run_line: usize) -> Self {
        let FailedDirective { file: name, line, text, prefix, kind, label, id, .. } = directive;
        let file = Some(cwd.join(&name)).filter(|file| file.exists());
        let (line, file) = (file.is_some().then_some(line), file.unwrap_or(name));
        Self { file, line, directive: text, prefix, kind, label, id, run_line, ..Self::default() }
    }
}

/// The directives that did not hold in `command`, which printed `output`.
pub(super) fn of_command(command: &CommandRecord, output: &str, run_line: usize) -> Vec<Mismatch> {
    let failures = match command.detail::<Outcome>() {
        _ if command.negated => Vec::new(),
        Some(outcome) => outcome.failures(),
        None => command.detail::<CheckRun>().map(|run| run.failures()).unwrap_or_default(),
    };
    match described(failures, &command.cwd, run_line) {
        none if none.is_empty() => in_messages(output, run_line),
        mismatches => mismatches,
    }
}

fn described(failures: Vec<Failure>, cwd: &Path, run_line: usize) -> Vec<Mismatch> {
    let mismatch = |failure: Failure| {
        let complaint = failure.complaint().to_owned();
        let remark = match failure.kind {
            FailureKind::Forbidden => "forbidden text",
            FailureKind::WrongLine => "expected here",
            _ => "nearest line",
        };
        let output = failure.output.into_iter().map(|line| OutputLine {
            number: line.number,
            text: line.text,
            remark: line.marked.then_some(remark),
        });
        Some(Mismatch {
            cause: Some(failure.kind),
            problem: failure.message,
            complaint,
            output: output.collect(),
            notes: failure.hint.into_iter().collect(),
            ..Mismatch::at(failure.directive?, cwd, run_line)
        })
    };
    failures.into_iter().filter_map(mismatch).collect()
}

/// The directives that a spawned FileCheck complained of. Each message quotes its line below it:
///
/// ```text
/// /src/a.ll:7:15: error: CHECK-NEXT: expected string not found in input
/// ; CHECK-NEXT: ret void
/// ```
pub(super) fn in_messages(output: &str, run_line: usize) -> Vec<Mismatch> {
    let mismatch = |(message, quoted): (&str, &str)| {
        let (place, problem) = message.split_once(": error: ")?;
        let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        let (name, complaint) = problem.split_once(": ").filter(|(name, _)| !name.contains(' '))?;
        let is_implicit = file == "command line";
        let directive = if is_implicit { quoted } else { &quoted[quoted.find(name)?..] };
        Some(Mismatch {
            file: file.into(),
            line: Some(line.parse().ok()?).filter(|_| !is_implicit),
            directive: directive.to_owned(),
            run_line,
            problem: problem.to_owned(),
            complaint: complaint.to_owned(),
            ..Mismatch::default()
        })
    };
    output.lines().zip(output.lines().skip(1)).filter_map(mismatch).collect()
}
