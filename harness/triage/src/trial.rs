//! One run of one test, as each FileCheck saw it.

use std::path::{Path, PathBuf};

use wavelit_filecheck::triage::{Cause, Excerpt, Fault, diagnose, diagnose_outcome};
use wavelit_filecheck::{CheckRun, Outcome as CheckOutcome};
use wavelit_lit::{CheckCall, Code, Exit, Failure, Outcome, RunLine, TestResult, Transcript};
use wavelit_shell::Status;

use crate::causes::{crash_message, message_line};

/// How many lines of a failed command's output are quoted.
const QUOTED_LINES: usize = 4;

pub struct Trial {
    pub verdict: Verdict,
    /// Every FileCheck that got to matching and that its RUN line depends on.
    pub calls: Vec<Call>,
    /// Failures that are not a directive's failure to match.
    pub obstacles: Vec<Problem>,
    pub transcript: Option<Transcript>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    /// It failed, and says that it will.
    ExpectedFailure,
    /// It is not meant to run here, for this reason.
    Unsupported(String),
    /// It is meant to run here and could not, for this reason.
    Broken(String),
}

/// One call of FileCheck.
pub struct Call {
    /// The check file.
    pub file: PathBuf,
    pub run_line: Option<usize>,
    pub run: CheckRun,
}

/// A fault, and where it shows.
#[derive(Clone)]
pub struct Problem {
    pub file: PathBuf,
    /// The RUN lines under which it shows.
    pub run_lines: Vec<usize>,
    pub fault: Fault,
}

impl Problem {
    /// A fault that has no line of its own gets the RUN line's.
    pub fn new(file: &Path, run_line: Option<usize>, mut fault: Fault) -> Self {
        fault.line = fault.line.or(run_line);
        Self { file: file.to_owned(), run_lines: run_line.into_iter().collect(), fault }
    }

    pub fn line(&self) -> usize {
        self.fault.line.unwrap_or(1)
    }
}

impl Trial {
    pub fn not_run(verdict: Verdict) -> Self {
        Self { verdict, calls: Vec::new(), obstacles: Vec::new(), transcript: None }
    }

    pub fn of(result: &TestResult) -> Self {
        let call = |CheckCall { file, run_line, run, .. }| Call {
            file,
            run_line: Some(run_line.line),
            run,
        };
        let unmatched = result.failures().filter(|failure| failure.check.is_none());
        let mut obstacles: Vec<_> =
            unmatched.flat_map(|failure| obstacles_of(result, failure)).collect();
        if result.code() == Code::XPass {
            let note = "the test passes, but is expected to fail";
            obstacles.push(command_failure(result.script(), None, note, ""));
        }
        Self {
            verdict: verdict(result),
            calls: result.checks().into_iter().map(call).collect(),
            obstacles,
            transcript: result.transcript.clone(),
        }
    }

    pub fn failed_calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| !call.run.passed())
    }

    /// Everything that is really wrong, by line. What several RUN lines agree on is listed once.
    pub fn problems(&self) -> Vec<Problem> {
        if self.verdict != Verdict::Failed {
            return Vec::new();
        }
        let mut problems = self.obstacles.clone();
        for call in self.failed_calls() {
            let faults = diagnose(&call.run).into_iter();
            problems.extend(faults.map(|fault| Problem::new(&call.file, call.run_line, fault)));
        }
        merged(problems)
    }
}

/// What is to be said of a failure that left no output to lay the directives against.
fn obstacles_of(result: &TestResult, failure: &Failure) -> Vec<Problem> {
    let (script, number) = (result.script(), failure.run_line.as_ref().map(|line| line.line));
    let mut lines = result.transcript.iter().flat_map(Transcript::lines);
    let culprit = lines.find(|(_, line)| Some(line.line) == number).and_then(|it| it.0.culprit());
    let stopped = culprit.filter(|command| !command.negated && command.status != Status::Stopped);
    if let Some(command) = stopped
        && let Some(outcome) = command.detail::<CheckOutcome>()
    {
        let located = |(named, mut fault): (Option<PathBuf>, Fault)| {
            // An edited copy is gone by now.
            let is_there = |file: &PathBuf| file == script || file.exists();
            let named = named.map(|name| command.cwd.join(name)).filter(is_there);
            fault.line = fault.line.filter(|_| named.is_some());
            Problem::new(named.as_deref().unwrap_or(script), number, fault)
        };
        return faults_of(&outcome).into_iter().map(located).collect();
    }
    let ending = failure.ending();
    let mut problem = command_failure(script, failure.run_line.as_ref(), &ending, &failure.output);
    problem.fault.note =
        Some(failure.hint.map_or(ending.clone(), |hint| format!("{ending}\n{hint}")));
    vec![problem]
}

/// Why FileCheck did not get to matching, each with the file that it names.
fn faults_of(outcome: &CheckOutcome) -> Vec<(Option<PathBuf>, Fault)> {
    if let Some((file, faults)) = diagnose_outcome(outcome) {
        return faults.into_iter().map(|fault| (Some(file.to_owned()), fault)).collect();
    }
    let failures = outcome.failures().into_iter();
    failures.map(|it| (it.directive.as_ref().map(|at| at.file.clone()), it.into())).collect()
}

/// Sorts problems, and joins those that differ only in their RUN line.
pub fn merged(problems: Vec<Problem>) -> Vec<Problem> {
    merge_by(problems, |problem| problem, |problem| problem)
}

/// The same for things that each hold a problem.
pub fn merge_by<T>(
    mut items: Vec<T>,
    problem: fn(&T) -> &Problem,
    problem_mut: fn(&mut T) -> &mut Problem,
) -> Vec<T> {
    let order = |a: &Problem, b: &Problem| {
        let key = |it: &Problem| (it.line(), it.fault.cause.name());
        (&a.file, key(a), &a.fault.changes).cmp(&(&b.file, key(b), &b.fault.changes))
    };
    items.sort_by(|a, b| order(problem(a), problem(b)));
    items.dedup_by(|later, kept| {
        let is_same = order(problem(later), problem(kept)).is_eq();
        if is_same {
            let (later, kept) = (problem_mut(later), problem_mut(kept));
            kept.run_lines.append(&mut later.run_lines);
            kept.run_lines.dedup();
        }
        is_same
    });
    items
}

fn verdict(result: &TestResult) -> Verdict {
    match &result.outcome {
        Outcome::Failed(failure) if failure.exit == Exit::NotStarted => {
            Verdict::Broken(format!("{} {}", failure.program, failure.exit))
        }
        Outcome::Unsupported(reason) => Verdict::Unsupported(reason.clone()),
        Outcome::Unresolved(reason) => Verdict::Broken(reason.clone()),
        _ => match result.code() {
            Code::Pass | Code::FlakyPass => Verdict::Passed,
            Code::XFail => Verdict::ExpectedFailure,
            Code::Fail | Code::XPass | Code::Timeout => Verdict::Failed,
            code => Verdict::Broken(code.label().to_lowercase()),
        },
    }
}

fn command_failure(file: &Path, run_line: Option<&RunLine>, ending: &str, output: &str) -> Problem {
    let written = run_line.map(|run_line| format!("RUN: {}", run_line.written.trim()));
    let lines: Vec<_> =
        output.lines().enumerate().filter(|(_, text)| !text.trim().is_empty()).collect();
    let first = message_line(output).map_or(0, |at| lines.partition_point(|line| line.0 < at));
    let message = crash_message(output);
    let quoted = lines[first..].iter().take(QUOTED_LINES);
    let output: Vec<_> = quoted
        .map(|&(index, text)| Excerpt { number: index + 1, ..Excerpt::plain(text) })
        .collect();
    let fault = Fault {
        note: Some(ending.to_owned()),
        changes: vec![(ending.to_owned(), message)],
        output,
        ..Fault::new(None, Cause::CommandFailed, Excerpt::plain(written.unwrap_or_default()))
    };
    Problem::new(file, run_line.map(|run_line| run_line.line), fault)
}
