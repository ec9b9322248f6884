//! What the shell reports: a record for each command, line and script.

use std::any::Any;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelit_base::files::{describe, too_large};
use wavelit_process::PIPE_LIMIT;
use wavelit_process::pump::Halt;

use crate::{Captured, Dialect, Status};

/// How a line or a script ended. Only `Exited` may be judged by `not`, `||` or XFAIL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// lit's exit code: zero for success, minus the signal's number for a crash, and 127 for
    /// a command that the shell could not start.
    Exited(i32),
    /// An in-process tool does not support what it was asked. The test is UNSUPPORTED.
    Refused(String),
    /// An in-process tool has a bug. The test is UNRESOLVED.
    Panicked(String),
    /// There is no verdict: a syntax error, or a limit that was passed. The test is UNRESOLVED.
    Unresolved(String),
    /// The cancellation flag was set.
    Cancelled,
}

impl Outcome {
    /// Whether this is `Exited(0)`.
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Exited(0))
    }
}

impl From<Halt> for Outcome {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Cancelled | Halt::TimedOut => Self::Cancelled,
            Halt::Overflow => Self::Unresolved(format!(
                "an in-process tool's input or output is {}",
                too_large(PIPE_LIMIT)
            )),
            Halt::System(error) => system_failure(error),
        }
    }
}

/// The outcome when the system denies the shell a pipe, a wait or the like.
pub(crate) fn system_failure(error: io::Error) -> Outcome {
    Outcome::Unresolved(format!("the shell cannot go on: {}", describe(&error)))
}

/// The lines of a script that ran, which end at the first that did not succeed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScriptRecord {
    /// The lines, in order. After a syntax error, this is that line alone.
    pub lines: Vec<LineRecord>,
    /// The outcome of the last line, or success if there is none.
    pub outcome: Outcome,
}

/// One line of a script.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LineRecord {
    /// The line's position among those given to the shell, from zero.
    pub index: usize,
    /// The commands that ran, in order. A line that bash ran has one, with all of its output.
    pub commands: Vec<CommandRecord>,
    /// How the line ended.
    pub outcome: Outcome,
    /// Where the last pipeline that ran begins in `commands`.
    pub(crate) last_pipeline: usize,
}

impl LineRecord {
    pub(crate) fn new(index: usize, outcome: Outcome) -> Self {
        Self { index, commands: Vec::new(), outcome, last_pipeline: 0 }
    }

    /// The command to blame for a line that did not succeed: the first that failed in its last
    /// pipeline, since those after it were fed bad input.
    pub fn culprit(&self) -> Option<&CommandRecord> {
        let pipeline = self.commands.get(self.last_pipeline..)?;
        let is_stopped = |command: &&CommandRecord| command.status == Status::Stopped;
        match self.outcome {
            Outcome::Exited(0) => None,
            Outcome::Exited(_) => {
                pipeline.iter().find(|command| command.code != 0 && !is_stopped(command))
            }
            Outcome::Cancelled => pipeline.iter().find(is_stopped),
            // A tool ended the line. The children around it were only stopped with it.
            _ => (pipeline.iter().filter(is_stopped))
                .min_by_key(|command| command.execution == Execution::Spawned),
        }
    }
}

/// One command of a pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CommandRecord {
    /// The words after expansion, with any leading `not`, `!` and `env NAME=VALUE`.
    pub argv: Vec<OsString>,
    /// Where the program's own name is in `argv`.
    pub(crate) program: usize,
    /// The working directory.
    pub cwd: Arc<Path>,
    /// What ran it.
    pub execution: Execution,
    /// How the program itself ended.
    pub status: Status,
    /// Whether a `not` or `!` stands before the program.
    pub negated: bool,
    /// What the pipeline saw, after any `not`.
    pub code: i32,
    /// Standard output that went neither to a file nor to the next command.
    pub stdout: Captured,
    /// Likewise for standard error.
    pub stderr: Captured,
    /// The files that its output was redirected to.
    pub redirected: Vec<PathBuf>,
    /// Something unusual that the shell did, such as ending a stray child. Worth showing even
    /// when the test passes.
    pub note: Option<&'static str>,
    /// The name, without its folder, of a program that bash did not find.
    pub missing_in_bash: Option<String>,
    pub(crate) detail: Option<Arc<dyn Any + Send + Sync>>,
}

impl CommandRecord {
    /// The record of a command that has yet to end.
    pub(crate) fn new(argv: Vec<OsString>, cwd: &Arc<Path>, execution: Execution) -> Self {
        Self {
            argv,
            program: 0,
            cwd: Arc::clone(cwd),
            execution,
            status: Status::Stopped,
            negated: false,
            code: 1,
            stdout: Captured::default(),
            stderr: Captured::default(),
            redirected: Vec::new(),
            note: None,
            missing_in_bash: None,
            detail: None,
        }
    }

    /// The program and its arguments, without `not` and `env`.
    pub fn program_argv(&self) -> &[OsString] {
        &self.argv[self.program..]
    }

    /// The name of its program, without a folder or `.exe`.
    pub fn program_name(&self) -> String {
        let name = self.program_argv().first().map(wavelit_process::program_name);
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// What an in-process tool gave to [`Finished::with_detail`](crate::Finished::with_detail).
    pub fn detail<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.detail.clone()?.downcast().ok()
    }
}

/// What ran a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Execution {
    /// The shell itself, or one of its helpers.
    Builtin,
    /// A [`Tool`](crate::Tool) that was added to the toolbox.
    InProcess,
    /// A child process.
    Spawned,
    /// Bash, which ran the whole line.
    Bash,
}

/// The number by which a shell reports `status`.
pub(crate) fn code_of(status: Status, dialect: Dialect) -> i32 {
    match status {
        Status::Exited(code) => code,
        Status::Signaled(signal) if dialect == Dialect::Bash => 128 + signal,
        Status::Signaled(signal) => -signal,
        Status::NotStarted => 127,
        _ => 1,
    }
}
