//! One command of a pipeline, from its words to its open streams.

use std::ffi::OsString;

use super::reject;
use crate::builtins::{self, StateBuiltin};
use crate::command::{self, Place, Plan, Runner};
use crate::helpers::not;
use crate::parse::Command;
use crate::platform::Handle;
use crate::redirect::{Source, Wiring};
use crate::{CommandRecord, Dialect, Execution, Outcome, Shell, Status, expand};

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
}

impl<'a> Stage<'a> {
    pub fn plan(
        shell: &Shell<'a>,
        command: &Command<'_>,
        place: Place,
    ) -> Result<Self, (Vec<OsString>, String)> {
        let cwd = &shell.state.cwd;
        let mut argv = Vec::with_capacity(command.words.len());
        for word in &command.words {
            if shell.dialect == Dialect::Bash {
                argv.push(expand::literal(word));
            } else if let Err(message) = expand::expand(word, cwd, &mut argv) {
                return Err((command.words.iter().map(expand::literal).collect(), message));
            }
        }
        let plan = match command::plan(shell, &argv, place) {
            Ok(plan) => plan,
            Err(message) => return Err((argv, message)),
        };
        let execution = match plan.runner {
            Runner::State(_) | Runner::Echo => Execution::Builtin,
            Runner::Tool(_, execution) => execution,
            Runner::Refused(_) => Execution::InProcess,
            Runner::Program(_) | Runner::Missing => Execution::Spawned,
        };
        let mut record = CommandRecord::new(argv, cwd, execution);
        record.program = plan.program;
        record.negated = !plan.negation.is_empty() || !plan.launcher.is_empty();
        let (wiring, input, output, failure) = Default::default();
        Ok(Self { plan, wiring, record, input, output, failure })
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
            Err(message) => return Err(reject(self.record, &message, records)),
        };
        self.record.stderr.push(complaints.as_bytes());
        self.record.status = Status::Exited(i32::from(!complaints.is_empty()));
        let code = self.plan.negation.apply(self.record.status, shell.dialect);
        records.push(CommandRecord { code, ..self.record });
        Ok(code)
    }

    /// Opens the redirections, and finds what would keep a real program from starting.
    pub fn connect(&mut self, shell: &Shell<'_>, command: &Command<'_>) -> Result<(), String> {
        let (cwd, name) = (&shell.state.cwd, &self.record.program_argv()[0]);
        if let Err(message) = self.wiring.apply(&command.redirects, cwd, shell.dialect) {
            if shell.dialect == Dialect::Lit {
                return Err(message);
            }
            // Bash would not have started the `not` either.
            self.plan.negation = Default::default();
            self.failure = Some((Status::Exited(1), message + "\n"));
        } else if let Runner::Missing = self.plan.runner {
            let message = if self.plan.negation.is_empty() {
                format!("{}: command not found\n", name.display())
            } else {
                not::missing_program_message(name)
            };
            self.failure = Some((Status::NotStarted, message));
        } else if let Runner::Echo = self.plan.runner {
            return builtins::check_echo_streams(name, &self.wiring);
        } else if shell.state.has_moved && !cwd.is_dir() {
            // `cd` never fails in lit: the next program does.
            return Err(format!("the working directory '{}' does not exist", cwd.display()));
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
