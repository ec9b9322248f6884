//! What happened to a test, and what that means.
//!
//! An [`Outcome`] is a fact about a run. A [`Code`] is the verdict on it, given what the test
//! expected. Only a plain failure can be expected: a refusal, a panic or a timeout never is.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use wavelit_shell::ScriptRecord;

use crate::{RunLine, Test};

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

    /// How the test failed or where it timed out.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Outcome::Failed(failure) | Outcome::TimedOut(failure) => Some(failure),
            _ => None,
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
    /// The directives that did not hold, if the command is the built-in FileCheck.
    pub mismatches: Vec<Mismatch>,
}

impl Failure {
    pub(crate) fn new(exit: Exit, program: &str, output: &str) -> Box<Self> {
        let (program, output) = (program.to_owned(), output.to_owned());
        Box::new(Self { exit, program, run_line: None, output, mismatches: Vec::new() })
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

/// A FileCheck directive that did not hold, with the output near it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The check file.
    pub file: PathBuf,
    /// The directive's line in it. One from `--implicit-check-not` has none.
    pub line: Option<usize>,
    /// The directive as written, from its prefix on: `CHECK-NEXT: ret void`.
    pub directive: String,
    /// What is wrong, in a few words.
    pub problem: String,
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

/// A test's commands and what they did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transcript {
    /// The RUN lines, including those that were not reached.
    pub run_lines: Vec<RunLine>,
    /// The shell's record, whose line indices refer to `run_lines`.
    pub record: ScriptRecord,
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
