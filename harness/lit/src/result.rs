//! What happened to a test, and what that means.
//!
//! An [`Outcome`] is a fact about a run. A [`Code`] is the verdict on it, given what the test
//! expected. Only a plain failure can be expected: a refusal, a panic or a timeout never is.

use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use wavelit_shell::{LineRecord, ScriptRecord};

use crate::{CheckCall, Mismatch, Reported, RunLine, Test};

/// One test's result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestResult {
    /// The test.
    pub test: Arc<Test>,
    /// What happened in its last attempt.
    pub outcome: Outcome,
    /// Whether an `XFAIL:` line or `--xfail` applies.
    pub(crate) expected_to_fail: bool,
    /// How often it ran: more than once if it allows retries, zero if it was never started.
    pub attempts: u32,
    /// How often it was allowed to run.
    pub allowed_attempts: u32,
    /// When it started, from the start of the run.
    pub started: Duration,
    /// How long it took.
    pub elapsed: Duration,
    /// The release as which the bundled `opt` or `llc` ran in it, if one did.
    pub stand_in: Option<u32>,
    /// The commands of its last attempt, with their output. It can be large: keep what you need.
    pub transcript: Option<Transcript>,
    /// Why it is unsupported, if it is.
    pub unsupported: Option<Unsupported>,
    /// What became of the RUN lines that did not succeed after the first that failed. There are
    /// some only with [`Keep::LaterLines`](crate::Keep::LaterLines). They change no verdict.
    pub later: Vec<Outcome>,
    /// Its attempts before the last, all of which failed.
    pub earlier: Vec<TestResult>,
    /// What its format said, if that is written in Python.
    pub reported: Option<Box<Reported>>,
    /// The file that ran in place of its own.
    pub(crate) copy: Option<PathBuf>,
    /// The results of the cases that it reported, until its event takes them.
    pub(crate) cases: Option<Vec<TestResult>>,
    pub(crate) attachments: Vec<Arc<dyn Any + Send + Sync>>,
}

impl TestResult {
    /// The result of a test that was not started.
    pub fn without_running(test: Arc<Test>, outcome: Outcome) -> Self {
        Self {
            test,
            outcome,
            expected_to_fail: false,
            attempts: 0,
            allowed_attempts: 1,
            started: Duration::ZERO,
            elapsed: Duration::ZERO,
            stand_in: None,
            transcript: None,
            unsupported: None,
            later: Vec::new(),
            earlier: Vec::new(),
            reported: None,
            copy: None,
            cases: None,
            attachments: Vec::new(),
        }
    }

    /// lit's verdict.
    pub fn code(&self) -> Code {
        match self.outcome {
            // lit lets a pass after a retry stand even against XFAIL.
            Outcome::Passed if self.attempts > 1 => Code::FlakyPass,
            Outcome::Passed if self.expected_to_fail => Code::XPass,
            Outcome::Passed => Code::Pass,
            Outcome::Failed(_) if self.expected_to_fail => Code::XFail,
            Outcome::Failed(_) => Code::Fail,
            Outcome::TimedOut(_) => Code::Timeout,
            Outcome::Unsupported(_) => Code::Unsupported,
            Outcome::Unresolved(_) => Code::Unresolved,
            Outcome::Skipped => Code::Skipped,
            Outcome::Excluded => Code::Excluded,
        }
    }

    /// Whether an `XFAIL:` line or `--xfail` applies.
    pub fn is_expected_to_fail(&self) -> bool {
        self.expected_to_fail
    }

    /// What its format said, if the suite has a code of its own for it. Such a code counts as
    /// [`Code::Pass`] or [`Code::Fail`].
    pub fn custom_code(&self) -> Option<&Reported> {
        self.reported.as_deref().filter(|reported| reported.code().is_none())
    }

    /// How the test failed or where it timed out.
    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.failure()
    }

    /// That failure, and those of its later RUN lines.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        std::iter::once(&self.outcome).chain(&self.later).filter_map(Outcome::failure)
    }

    /// The calls of FileCheck that its RUN lines depend on. Those that passed are there only with
    /// [`Keep::CheckRuns`](crate::Keep::CheckRuns).
    pub fn checks(&self) -> Vec<CheckCall> {
        let mut calls = Vec::new();
        for (line, run_line) in self.transcript.iter().flat_map(Transcript::lines) {
            for command in &line.commands {
                // What FileCheck makes of a crashed tool's output says nothing of the directives.
                let is_culprit = line.culprit().is_some_and(|other| std::ptr::eq(other, command));
                let call = CheckCall::of(command, run_line);
                calls.extend(call.filter(|call| is_culprit || call.run.passed()));
            }
        }
        calls
    }

    /// The file that was read as its script: the test's own, or an edited copy.
    pub fn script(&self) -> &Path {
        self.copy.as_deref().unwrap_or(self.test.source())
    }

    /// Adds what a job has found out, for the subscriber that knows its type.
    pub fn attach(&mut self, value: impl Any + Send + Sync) {
        self.attachments.push(Arc::new(value));
    }

    /// The attached value of this type.
    pub fn attached<T: Any>(&self) -> Option<&T> {
        self.attachments.iter().find_map(|value| value.downcast_ref())
    }

    /// Takes the attached value of this type, unless a clone of the result shares it.
    pub fn detach<T: Any + Send + Sync>(&mut self) -> Option<T> {
        let index = self.attachments.iter().position(|value| value.is::<T>())?;
        Arc::into_inner(self.attachments.remove(index).downcast().ok()?)
    }

    /// Its cases know only how long they took, and are taken to have run one after another.
    pub(crate) fn set_times(&mut self, started: Duration, elapsed: Duration) {
        (self.started, self.elapsed) = (started, elapsed);
        let mut clock = started;
        for case in self.cases.iter_mut().flatten() {
            if Arc::ptr_eq(&case.test, &self.test) {
                (case.started, case.elapsed) = (started, elapsed);
            } else {
                case.started = clock;
                clock = clock.saturating_add(case.elapsed);
            }
        }
    }

    /// The commands and their output in the form of lit's log, or the reason for not running.
    pub fn log(&self) -> String {
        crate::log::render(self)
    }
}

/// What happened to a test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// Every command succeeded.
    Passed,
    /// A command did not.
    Failed(Box<Failure>),
    /// It was ended at its time limit.
    TimedOut(Box<Failure>),
    /// It cannot run here, for this reason.
    Unsupported(String),
    /// There is no verdict, for this reason: a malformed test, say, or a bug in a bundled tool.
    Unresolved(String),
    /// The run stopped before the test ended, or the test skipped itself.
    Skipped,
    /// It was discovered but not selected.
    Excluded,
}

impl Outcome {
    fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) | Self::TimedOut(failure) => Some(failure),
            _ => None,
        }
    }
}

/// Why a test cannot run here. It displays as lit words it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsupported {
    /// Its configuration says so, or its Python format.
    #[error("Test is unsupported")]
    Configured,
    /// The command line says so.
    #[error("Test is listed in --unsupported")]
    Listed,
    /// These of its `REQUIRES:` do not hold.
    #[error("Test requires the following unavailable features: {}", .0.join(", "))]
    Requires(Vec<String>),
    /// These of its `UNSUPPORTED:` hold.
    #[error("Test does not support the following features and/or targets: {}", .0.join(", "))]
    Excludes(Vec<String>),
    /// The suite runs only the tests that require one of these.
    #[error("Test does not require any of the features in limit_to_features: {}", .0.join(", "))]
    LimitedTo(Vec<String>),
    /// A bundled tool does not do what it was asked. The outcome has its reason.
    #[error("A bundled tool refused the test")]
    Refused,
    /// It needs this tool of LLVM, in a checkout that has nothing built.
    #[error("Test needs {0}, which is not built")]
    Absent(String),
    /// It checks the words of an error message that a bundled tool gave.
    #[error("Test checks an error message, which the bundled tools word otherwise")]
    Reworded,
}

/// How a test failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// How the command to blame ended.
    pub exit: Exit,
    /// That command's program, without its folder. Empty if there is none to blame.
    pub program: String,
    /// The RUN line. A GoogleTest has none.
    pub run_line: Option<RunLine>,
    /// What that command printed, as text.
    pub output: String,
    /// The directives that did not hold, if the command is FileCheck.
    pub mismatches: Vec<Mismatch>,
    /// The command, if it is the built-in FileCheck and got as far as matching.
    pub check: Option<CheckCall>,
    /// Whether a `not` stood before the command.
    pub is_negated: bool,
    /// Whether that was `not --crash`.
    pub had_to_crash: bool,
    /// The program that could not be started, by us or by bash, without its folder.
    pub missing_program: Option<String>,
    /// Advice, if the line has syntax that lit's shell lacks.
    pub hint: Option<&'static str>,
}

impl Failure {
    pub(crate) fn new(exit: Exit, program: &str, output: &str) -> Box<Self> {
        Box::new(Self {
            exit,
            program: program.to_owned(),
            run_line: None,
            output: output.to_owned(),
            mismatches: Vec::new(),
            check: None,
            is_negated: false,
            had_to_crash: false,
            missing_program: None,
            hint: None,
        })
    }

    /// How the command ended, and what it had to do instead: `opt exited with status 0, but had to fail`.
    pub fn ending(&self) -> String {
        let program = if self.program.is_empty() { "the test" } else { &self.program };
        let wanted = match self.exit {
            Exit::Status(_) if self.had_to_crash => ", but `not --crash` expected a crash",
            Exit::Status(0) if self.run_line.is_some() => ", but had to fail",
            Exit::Signal(_) if self.is_negated && !self.had_to_crash => {
                ", which `not` accepts only with --crash"
            }
            _ => "",
        };
        format!("{program} {}{wanted}", self.exit)
    }
}

/// How a command ended, when that failed its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// With this exit status. Under `not`, it can be zero.
    Status(i32),
    /// By this signal.
    Signal(i32),
    /// It could not be started.
    NotStarted,
    /// At this time limit.
    Timeout(Duration),
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "exited with status {status}"),
            Self::Signal(signal) => write!(f, "was ended by signal {signal}"),
            Self::NotStarted => f.write_str("could not be started"),
            Self::Timeout(limit) => write!(f, "reached the timeout of {} s", limit.as_secs_f64()),
        }
    }
}

/// A test's commands and what they did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transcript {
    /// The RUN lines, including those that were not reached.
    pub run_lines: Vec<RunLine>,
    /// The shell's record, whose line indices refer to `run_lines`.
    pub record: ScriptRecord,
}

impl Transcript {
    /// Each RUN line that ran, with the shell's record of it.
    pub fn lines(&self) -> impl Iterator<Item = (&LineRecord, &RunLine)> {
        self.record.lines.iter().filter_map(|line| Some((line, self.run_lines.get(line.index)?)))
    }
}

/// lit's result codes, in the order of its summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Code {
    /// Discovered but not selected.
    Excluded,
    /// Not run to its end.
    Skipped,
    /// Cannot run here.
    Unsupported,
    /// Passed.
    Pass,
    /// Passed after a retry.
    FlakyPass,
    /// Failed, as expected.
    XFail,
    /// Has no verdict.
    Unresolved,
    /// Reached its time limit.
    Timeout,
    /// Failed.
    Fail,
    /// Passed, but was expected to fail.
    XPass,
}

impl Code {
    /// Every code, in order.
    pub const ALL: &[Self] = &[
        Self::Excluded,
        Self::Skipped,
        Self::Unsupported,
        Self::Pass,
        Self::FlakyPass,
        Self::XFail,
        Self::Unresolved,
        Self::Timeout,
        Self::Fail,
        Self::XPass,
    ];

    /// Whether it fails the run.
    pub fn is_failure(self) -> bool {
        self >= Self::Unresolved
    }

    /// The name in result lines and reports: `XFAIL`.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// The heading in the summary: `Expectedly Failed`.
    pub fn label(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Excluded => ("EXCLUDED", "Excluded"),
            Self::Skipped => ("SKIPPED", "Skipped"),
            Self::Unsupported => ("UNSUPPORTED", "Unsupported"),
            Self::Pass => ("PASS", "Passed"),
            Self::FlakyPass => ("FLAKYPASS", "Passed With Retry"),
            Self::XFail => ("XFAIL", "Expectedly Failed"),
            Self::Unresolved => ("UNRESOLVED", "Unresolved"),
            Self::Timeout => ("TIMEOUT", "Timed Out"),
            Self::Fail => ("FAIL", "Failed"),
            Self::XPass => ("XPASS", "Unexpectedly Passed"),
        }
    }
}
