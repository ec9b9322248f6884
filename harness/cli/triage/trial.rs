//! One run of one test, as each FileCheck saw it.

use std::path::{Path, PathBuf};

use wavelit_filecheck::triage::{Cause, Excerpt, Fault, diagnose, diagnose_outcome};
use wavelit_filecheck::{CheckRun, Failure, Outcome as CheckOutcome};
use wavelit_lit::{Code, Exit, Outcome, RunLine, TestResult, Transcript};
use wavelit_shell::{CommandRecord, LineRecord, Status};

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

    /// `file` is the script that was run.
    pub fn of(result: &TestResult, file: &Path) -> Self {
        let mut trial = Self::not_run(verdict(result));
        for (line, run_line) in result.transcript.iter().flat_map(lines_of) {
            trial.add_line(line, run_line, file);
        }
        let unexplained = match &result.outcome {
            _ if result.code() == Code::XPass => {
                Some("the test passes, but is expected to fail".to_owned())
            }
            Outcome::Failed(failure) | Outcome::TimedOut(failure) => {
                let is_explained =
                    !trial.obstacles.is_empty() || trial.failed_calls().next().is_some();
                (!is_explained).then(|| format!("{} {}", failure.program, failure.exit))
            }
            _ => None,
        };
        if let Some(note) = unexplained {
            let run_line = result.failure().and_then(|failure| failure.run_line.as_ref());
            trial.obstacles.push(command_failure(file, run_line, note.trim_start(), ""));
        }
        Self { transcript: result.transcript.clone(), ..trial }
    }

    fn add_line(&mut self, line: &LineRecord, run_line: &RunLine, file: &Path) {
        let (culprit, number) = (line.culprit(), Some(run_line.line));
        for command in line.commands.iter().filter(|command| !command.negated) {
            let Some(run) = command.detail::<CheckRun>() else { continue };
            // What FileCheck makes of a crashed tool's output says nothing about the directives.
            if run.passed() || culprit.is_some_and(|culprit| std::ptr::eq(culprit, command)) {
                let file = command.cwd.join(run.checks().source().name());
                self.calls.push(Call { file, run_line: number, run: CheckRun::clone(&run) });
            }
        }
        let Some(culprit) = culprit.filter(|command| command.status != Status::Stopped) else {
            return;
        };
        if let Some(outcome) = culprit.detail::<CheckOutcome>().filter(|_| !culprit.negated) {
            for (named, mut fault) in faults_of(&outcome) {
                let named = named.map(|name| culprit.cwd.join(name)).filter(|file| file.exists());
                fault.line = fault.line.filter(|_| named.is_some());
                self.obstacles.push(Problem::new(named.as_deref().unwrap_or(file), number, fault));
            }
        } else if culprit.negated || culprit.detail::<CheckRun>().is_none() {
            let output = [culprit.stderr.bytes(), culprit.stdout.bytes()].concat();
            let piped = line.commands.last().and_then(CommandRecord::detail::<CheckRun>);
            let piped = piped.filter(|_| output.is_empty() && !culprit.negated);
            let output =
                String::from_utf8_lossy(piped.as_ref().map_or(&output, |run| run.input().text()));
            self.obstacles.push(command_failure(
                file,
                Some(run_line),
                &how_it_ended(culprit),
                &output,
            ));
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

/// Why FileCheck did not get to matching, each with the file that it names.
fn faults_of(outcome: &CheckOutcome) -> Vec<(Option<PathBuf>, Fault)> {
    if let Some((file, faults)) = diagnose_outcome(outcome) {
        return faults.into_iter().map(|fault| (Some(file.to_owned()), fault)).collect();
    }
    let file_of = |failure: &Failure| Some(failure.directive.as_ref()?.file.clone());
    outcome.failures().into_iter().map(|failure| (file_of(&failure), failure.into())).collect()
}

/// Sorts problems, and joins those that differ only in their RUN line.
pub fn merged(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.sort_by(|a, b| (&a.file, a.line()).cmp(&(&b.file, b.line())));
    problems.dedup_by(|later, kept| {
        let (a, b) = (&later.fault, &kept.fault);
        let is_same = later.file == kept.file
            && (a.line, a.cause, &a.changes) == (b.line, b.cause, &b.changes);
        if is_same {
            kept.run_lines.append(&mut later.run_lines);
            kept.run_lines.dedup();
        }
        is_same
    });
    problems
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

fn lines_of(transcript: &Transcript) -> impl Iterator<Item = (&LineRecord, &RunLine)> {
    let lines = transcript.record.lines.iter();
    lines.filter_map(|line| Some((line, transcript.run_lines.get(line.index)?)))
}

/// The name of a command's program, without its folder.
pub fn program_name(command: &CommandRecord) -> String {
    let name = command.program_argv().first().and_then(|program| Path::new(program).file_name());
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn how_it_ended(command: &CommandRecord) -> String {
    let exit = match command.status {
        Status::Exited(status) => Exit::Status(status),
        Status::Signaled(signal) => Exit::Signal(signal),
        _ => Exit::NotStarted,
    };
    let under_not = if command.negated { ", under `not`" } else { "" };
    format!("{} {exit}{under_not}", program_name(command))
}

fn command_failure(file: &Path, run_line: Option<&RunLine>, ending: &str, output: &str) -> Problem {
    let written = run_line.map(|run_line| format!("RUN: {}", run_line.written.trim()));
    let lines: Vec<_> =
        output.lines().enumerate().filter(|(_, text)| !text.trim().is_empty()).collect();
    let first =
        lines.iter().position(|(_, text)| text.to_lowercase().contains("error")).unwrap_or(0);
    let quoted = lines[first..].iter().take(QUOTED_LINES);
    let output: Vec<_> = quoted
        .map(|&(index, text)| Excerpt { number: index + 1, ..Excerpt::plain(text) })
        .collect();
    // A message starts with a path and a line, which differ from test to test.
    let message = output.first().and_then(|line| line.text.rsplit(": ").next()).unwrap_or_default();
    let fault = Fault {
        note: Some(ending.to_owned()),
        changes: vec![(ending.to_owned(), message.to_owned())],
        output,
        ..Fault::new(None, Cause::CommandFailed, Excerpt::plain(written.unwrap_or_default()))
    };
    Problem::new(file, run_line.map(|run_line| run_line.line), fault)
}
