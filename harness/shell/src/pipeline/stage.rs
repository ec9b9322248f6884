//! One command of a pipeline, from its words to its open streams.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use tempfile::{NamedTempFile, TempPath};
use wavelit_process::Handle;

use super::reject;
use crate::builtins::{self, Misuse, StateBuiltin};
use crate::command::{self, Place, Plan, PlanError, Runner};
use crate::helpers::not;
use crate::parse::Command;
use crate::redirect::{RedirectError, Source, Wiring};
use crate::{CommandRecord, Dialect, Execution, Outcome, Shell, Status, expand};

/// Why lit's shell cannot carry out a command.
#[derive(Debug, thiserror::Error)]
pub(super) enum Rejection {
    #[error(transparent)]
    ReadFile(#[from] expand::ReadFileError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Redirect(#[from] RedirectError),
    #[error(transparent)]
    Misuse(#[from] Misuse),
    #[error("the working directory '{0}' does not exist")]
    NoDirectory(PathBuf),
    #[error("cannot make a file to stand for /dev/null: {0}")]
    NoNullFile(io::Error),
}

pub(super) struct Stage<'a> {
    pub plan: Plan<'a>,
    pub wiring: Wiring,
    pub record: CommandRecord,
    /// For a child: the end of the pipe that it reads.
    pub input: Option<Handle>,
    /// For a tool that a child follows: the end of the pipe that the child reads.
    pub output: Option<Handle>,
    /// How it ends and what it says, if it cannot start but the pipeline goes on.
    pub failure: Option<(Status, String)>,
    /// What stands for `/dev/null` among its arguments.
    null_files: Vec<TempPath>,
}

impl<'a> Stage<'a> {
    pub fn plan(
        shell: &Shell<'a>,
        command: &Command<'_>,
        place: Place,
    ) -> Result<Self, (Vec<OsString>, Rejection)> {
        let cwd = &shell.state.cwd;
        let mut argv = Vec::with_capacity(command.words.len());
        for word in &command.words {
            if shell.dialect == Dialect::Bash {
                argv.push(expand::literal(word));
            } else if let Err(error) = expand::expand(word, cwd, &mut argv) {
                return Err((command.words.iter().map(expand::literal).collect(), error.into()));
            }
        }
        let plan = match command::plan(shell, &argv, place) {
            Ok(plan) => plan,
            Err(error) => return Err((argv, error.into())),
        };
        let execution = match plan.runner {
            Runner::State(_) | Runner::Echo => Execution::Builtin,
            Runner::Tool(_, execution) => execution,
            Runner::Refused(_) => Execution::InProcess,
            Runner::Program(_) | Runner::Missing => Execution::Spawned,
        };
        let mut record = CommandRecord::new(argv, cwd, execution);
        record.program = plan.program;
        record.negated = !plan.negation.is_empty() || !plan.wrapper.is_empty();
        let (wiring, input, output, failure, null_files) = Default::default();
        Ok(Self { plan, wiring, record, input, output, failure, null_files })
    }

    /// As in lit, these builtins take no notice of redirections.
    pub fn run_state_builtin(
        mut self,
        shell: &mut Shell<'_>,
        builtin: StateBuiltin,
        records: &mut Vec<CommandRecord>,
    ) -> Result<i32, Outcome> {
        let complaints = match builtin(&mut shell.state, &self.record.program_argv()[1..]) {
            Ok(complaints) => complaints,
            Err(misuse) => return Err(reject(self.record, &misuse.into(), records)),
        };
        self.record.stderr.push(complaints.as_bytes());
        self.record.status = Status::Exited(i32::from(!complaints.is_empty()));
        let code = self.plan.negation.apply(self.record.status, shell.dialect);
        records.push(CommandRecord { code, ..self.record });
        Ok(code)
    }

    /// Opens the redirections, and finds what would keep a real program from starting.
    pub fn connect(&mut self, shell: &Shell<'_>, command: &Command<'_>) -> Result<(), Rejection> {
        if cfg!(windows) && !matches!(self.plan.runner, Runner::Echo) {
            self.replace_null_device().map_err(Rejection::NoNullFile)?;
        }
        let (cwd, name) = (&shell.state.cwd, &self.record.program_argv()[0]);
        if let Err(error) = self.wiring.apply(&command.redirects, cwd, shell.dialect) {
            if shell.dialect == Dialect::Lit {
                return Err(error.into());
            }
            // Bash would not have started the `not` either.
            self.plan.negation = Default::default();
            self.failure = Some((Status::Exited(1), format!("{error}\n")));
        } else if let Runner::Missing = self.plan.runner {
            let message = if self.plan.negation.is_empty() {
                format!("{}: command not found\n", name.display())
            } else {
                not::missing_program_message(name)
            };
            self.failure = Some((Status::NotStarted, message));
        } else if let Runner::Echo = self.plan.runner {
            builtins::check_echo_streams(name, &self.wiring)?;
        } else if shell.state.has_moved && !cwd.is_dir() {
            // `cd` never fails in lit: the next program does.
            return Err(Rejection::NoDirectory(cwd.to_path_buf()));
        }
        Ok(())
    }

    /// Windows has no such path, and tools that rename their output into place cannot use `NUL`.
    fn replace_null_device(&mut self) -> io::Result<()> {
        for word in &mut self.record.argv {
            if let Some(text) = word.to_str().filter(|text| text.contains("/dev/null")) {
                let file = self.null_files.push_mut(NamedTempFile::new()?.into_temp_path());
                *word = text.replace("/dev/null", &file.to_string_lossy()).into();
            }
        }
        Ok(())
    }

    pub fn is_child(&self) -> bool {
        matches!(self.plan.runner, Runner::Program(_)) && self.failure.is_none()
    }

    pub fn reads_pipe(&self) -> bool {
        matches!(self.wiring.stdin, Source::Pipe)
    }
}
