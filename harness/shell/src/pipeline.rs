//! Runs one pipeline.
//!
//! All children are spawned first. The in-process tools then run in order on the calling thread,
//! each taking its whole input at once, while the [`Pump`] keeps the children's pipes moving.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;

use crate::builtins::{self, StateBuiltin};
use crate::capture::pipe_limit_message;
use crate::command::{self, Plan, Runner};
use crate::helpers::not::{self, Not};
use crate::parse::Command;
use crate::platform::{self, Group, Handle};
use crate::pump::{Child, Drain, Epilogue, Pump, Use, system_failure};
use crate::redirect::{Source, Target, Wiring};
use crate::streams::{Input, Output, PipelineStreams};
use crate::tool::{self, Streams};
use crate::{CommandRecord, Dialect, Execution, Invocation, Outcome, Shell, Status, Tool, expand};

/// The exit code of a line that lit's shell cannot carry out. It ends the script at once.
const SHELL_ERROR: i32 = 127;

pub(crate) const ORPHAN_NOTE: &str =
    "a process that it left behind still held its output open, and was ended";
const CUT_OFF_NOTE: &str = "it kept writing after its reader had left, and was cut off";

/// Runs a pipeline and appends its records. Returns its exit code, or else what ends the script.
pub(crate) fn run(
    shell: &mut Shell<'_>,
    commands: &[Command<'_>],
    records: &mut Vec<CommandRecord>,
) -> Result<i32, Outcome> {
    let mut stages = Vec::with_capacity(commands.len());
    for command in commands {
        match Stage::plan(shell, command, commands.len() == 1) {
            Ok(stage) => stages.push(stage),
            Err((argv, message)) => {
                let record = CommandRecord::new(argv, &shell.state.cwd, Execution::Builtin);
                return Err(reject(record, &message, records));
            }
        }
    }
    if let Runner::State(builtin) = stages[0].plan.runner {
        return stages.remove(0).run_state_builtin(shell, builtin, records);
    }
    for (index, command) in commands.iter().enumerate() {
        if let Runner::Refused(reason) = &stages[index].plan.runner {
            let outcome = Outcome::Refused(reason.clone());
            records.push(stages.swap_remove(index).record);
            return Err(outcome);
        }
        if let Err(message) = stages[index].connect(shell, command) {
            return Err(reject(stages.swap_remove(index).record, &message, records));
        }
    }

    let mut run = Run { shell, stages, pump: Pump::new(shell.cancel) };
    let result = run.execute();
    if result.is_err() {
        run.pump.stop();
    }
    let (code, groups) = run.finish(records);
    shell.groups.extend(groups);
    result.map(|()| code)
}

fn reject(mut record: CommandRecord, message: &str, records: &mut Vec<CommandRecord>) -> Outcome {
    (record.status, record.code) = (Status::NotStarted, SHELL_ERROR);
    record.stderr.push(format!("{message}\n").as_bytes());
    records.push(record);
    Outcome::Exited(SHELL_ERROR)
}

/// One command of the pipeline.
struct Stage<'a> {
    plan: Plan<'a>,
    wiring: Wiring,
    record: CommandRecord,
    /// For a child: the end of the pipe that it reads.
    input: Option<Handle>,
    /// For a tool that a child follows: the end of the pipe that the child reads.
    output: Option<Handle>,
    /// How it ends and what it says, if it cannot start but the pipeline goes on.
    failure: Option<(Status, String)>,
}

impl<'a> Stage<'a> {
    fn plan(
        shell: &Shell<'a>,
        command: &Command<'_>,
        is_alone: bool,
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
        let plan = match command::plan(shell, &argv, is_alone) {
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
    fn run_state_builtin(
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
    fn connect(&mut self, shell: &Shell<'_>, command: &Command<'_>) -> Result<(), String> {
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

    fn is_child(&self) -> bool {
        matches!(self.plan.runner, Runner::Program(_)) && self.failure.is_none()
    }

    fn reads_pipe(&self) -> bool {
        matches!(self.wiring.stdin, Source::Pipe)
    }
}

/// A pipeline whose commands are all planned.
struct Run<'a, 'b> {
    shell: &'b Shell<'a>,
    stages: Vec<Stage<'a>>,
    pump: Pump<'a>,
}

impl Run<'_, '_> {
    fn execute(&mut self) -> Result<(), Outcome> {
        for index in 0..self.stages.len() {
            if self.stages[index].is_child() {
                self.spawn(index)?;
            }
        }
        let mut piped = Vec::new();
        for index in 0..self.stages.len() {
            if self.stages[index].is_child() {
                continue;
            }
            piped = self.run_in_process(index, piped)?;
            match self.stages[index].output.take() {
                Some(handle) => self.pump.feed(handle, std::mem::take(&mut piped)),
                None if self.stages.get(index + 1).is_some_and(Stage::is_child) => piped.clear(),
                None => {}
            }
        }
        self.pump.finish()
    }

    fn spawn(&mut self, index: usize) -> Result<(), Outcome> {
        let (streams, ends) = self.child_streams(index).map_err(system_failure)?;
        let (shell, stage) = (self.shell, &mut self.stages[index]);
        let Runner::Program(path) = &stage.plan.runner else { return Ok(()) };
        let argv = || stage.plan.launcher.iter().chain(stage.record.program_argv());
        let env = stage.plan.env.as_ref().unwrap_or(&shell.state.env);
        let nots = &stage.plan.negation.programs;
        let stderr = streams[2].as_ref().filter(|_| !nots.is_empty()).map(Handle::try_clone);
        let stderr = stderr.transpose().map_err(system_failure)?;

        let error = match shell.spawn(path, &mut argv(), env, streams) {
            Ok(group) => {
                if nots.contains(&Not::Crash) {
                    group.prevent_core_file();
                }
                let epilogue = stderr.map(|stderr| Epilogue { stderr, text: not::complaint });
                let mut child = Child::new(index, group, epilogue);
                (child.pipe, child.report) = ends;
                self.pump.children.push(child);
                return Ok(());
            }
            Err(error) => platform::describe(&error),
        };
        let message = format!("Could not create process ({}) due to {error}\n", path.display());
        if shell.dialect == Dialect::Lit && nots.is_empty() {
            stage.record.status = Status::NotStarted;
            stage.record.stderr.push(message.as_bytes());
            self.stages.iter_mut().for_each(|stage| stage.record.code = 0);
            self.stages[index].record.code = SHELL_ERROR;
            return Err(Outcome::Exited(SHELL_ERROR));
        }
        stage.failure = Some((Status::Exited(126), message));
        stage.wiring.stdin = Source::Null;
        if let Some(next) = self.stages.get_mut(index + 1) {
            next.input = None;
        }
        Ok(())
    }

    /// A child's three streams (`None` is the null device), and our ends of its output pipes.
    fn child_streams(&mut self, index: usize) -> io::Result<(ChildStreams, OutputEnds)> {
        let stdin = self.child_input(index)?;
        let (before, after) = self.stages.split_at_mut(index + 1);
        let (wiring, next) = (&before[index].wiring, after.first_mut());
        let (mut pipe, mut report) = (None, None);
        let mut open = |target: &Target| -> io::Result<Option<Handle>> {
            let end = match target {
                Target::Null => return Ok(None),
                Target::File(file) => return Ok(Some(file.try_clone()?.into())),
                Target::Pipe => &mut pipe,
                Target::Report => &mut report,
            };
            let (reader, writer) = platform::pipe()?;
            *end = Some(reader);
            Ok(Some(writer))
        };
        let stdout = open(&wiring.stdout)?;
        let stderr = if wiring.stderr == wiring.stdout {
            stdout.as_ref().map(Handle::try_clone).transpose()?
        } else {
            open(&wiring.stderr)?
        };
        let pipe = match (pipe, next) {
            (None, _) => None,
            (Some(reader), None) => Some(Drain::new(reader, Use::Report)),
            (Some(reader), Some(next)) if !next.reads_pipe() => {
                Some(Drain::new(reader, Use::Unread))
            }
            (Some(reader), Some(next)) if !next.is_child() => {
                Some(Drain::new(reader, Use::ToolInput))
            }
            (Some(reader), Some(next)) => {
                let kept = (self.shell.dialect == Dialect::Lit).then(|| reader.try_clone());
                next.input = Some(reader);
                kept.transpose()?.map(|reader| Drain::new(reader, Use::NextChild))
            }
        };
        let report = report.map(|reader| Drain::new(reader, Use::Report));
        Ok(([stdin, stdout, stderr], (pipe, report)))
    }

    fn child_input(&mut self, index: usize) -> io::Result<Option<Handle>> {
        let follows_tool = index > 0 && !self.stages[index - 1].is_child();
        Ok(match std::mem::take(&mut self.stages[index].wiring.stdin) {
            Source::Null => None,
            Source::File(file) => Some(file.into()),
            Source::Pipe if follows_tool => {
                let (reader, writer) = platform::pipe()?;
                platform::set_nonblocking(&writer)?;
                self.stages[index - 1].output = Some(writer);
                Some(reader)
            }
            Source::Pipe => match self.stages[index].input.take() {
                // As in lit, this is an empty pipe, which some programs tell from /dev/null.
                None => Some(platform::pipe()?.0),
                reader => reader,
            },
        })
    }

    /// Runs a stage that is no child, and returns what it sends to the next.
    fn run_in_process(&mut self, index: usize, piped: Vec<u8>) -> Result<Vec<u8>, Outcome> {
        let follows_child = index > 0 && self.stages[index - 1].is_child();
        let has_reader = index + 1 < self.stages.len();
        let Stage { plan, wiring, record, failure, .. } = &mut self.stages[index];
        let mut streams = PipelineStreams {
            input: match std::mem::take(&mut wiring.stdin) {
                Source::Pipe if follows_child => Input::Child(index - 1),
                Source::Pipe => Input::Buffer(piped),
                Source::Null => Input::Buffer(Vec::new()),
                Source::File(file) => Input::File(file),
            },
            stdout: Output::new(&wiring.stdout, has_reader),
            stderr: (wiring.stderr != wiring.stdout)
                .then(|| Output::new(&wiring.stderr, has_reader)),
            pump: &mut self.pump,
            stopped: None,
        };
        let status = match (&*failure, &plan.runner) {
            (Some((status, message)), _) => {
                // A failed write is remembered by the stream.
                let _ = streams.stderr().write_all(message.as_bytes());
                Ok(*status)
            }
            (None, Runner::Tool(tool, _)) => call(self.shell, *tool, plan, record, &mut streams),
            (None, Runner::Echo) => call(self.shell, &builtins::Echo, plan, record, &mut streams),
            _ => unreachable!("every other kind of stage has been dealt with"),
        };
        let PipelineStreams { stdout, stderr, stopped, .. } = streams;
        let mut status = stopped.map_or(status, Err);
        let mut piped = Vec::new();
        for (target, output) in [(&wiring.stdout, Some(stdout)), (&wiring.stderr, stderr)] {
            let Some(mut output) = output else { continue };
            let _ = output.flush();
            match output {
                Output::Buffer { overflowed: true, .. } => {
                    status = Err(Outcome::Unresolved(pipe_limit_message()));
                }
                Output::Buffer { bytes, .. } => piped = bytes,
                Output::Report(captured) if *target == Target::Pipe => record.stdout = captured,
                Output::Report(captured) => record.stderr = captured,
                Output::File { error: Some(error), .. } => {
                    let error = platform::describe(&error);
                    record.stderr.push(format!("error: cannot write: {error}\n").as_bytes());
                    status = status.map(|_| Status::Exited(1));
                }
                Output::File { .. } | Output::Null => {}
            }
        }
        record.status = status?;
        if index > 0 {
            self.pump.abandon_output(index - 1);
        }
        Ok(piped)
    }

    /// Completes the records. Returns the pipeline's exit code and its children.
    fn finish(mut self, records: &mut Vec<CommandRecord>) -> (i32, Vec<Group>) {
        let mut groups = Vec::new();
        for child in self.pump.children {
            let record = &mut self.stages[child.stage].record;
            record.status = child.status.unwrap_or(Status::Stopped);
            record.note = child.left_orphan.then_some(ORPHAN_NOTE);
            if let Some(pipe) = child.pipe {
                record.stdout = pipe.captured;
                if pipe.was_cut_off && record.status == Status::Signaled(platform::SIGPIPE) {
                    (record.status, record.note) = (Status::Exited(0), Some(CUT_OFF_NOTE));
                }
            }
            if let Some(report) = child.report {
                record.stderr = report.captured;
            }
            groups.push(child.group);
        }
        let mut code = 0;
        for Stage { plan, wiring, mut record, .. } in self.stages {
            if record.status != Status::Stopped {
                record.code = plan.negation.apply(record.status, self.shell.dialect);
            }
            if record.code != 0 || !self.shell.pipefail {
                code = record.code;
            }
            record.redirected = wiring.written;
            records.push(record);
        }
        (code, groups)
    }
}

/// A child's standard input, output and error. `None` is the null device.
pub(crate) type ChildStreams = [Option<Handle>; 3];

/// Our ends of a child's pipes: the one for the next command, and the one for the report.
type OutputEnds = (Option<Drain>, Option<Drain>);

fn call(
    shell: &Shell<'_>,
    tool: &dyn Tool,
    plan: &Plan<'_>,
    record: &mut CommandRecord,
    streams: &mut dyn Streams,
) -> Result<Status, Outcome> {
    let mut call = Invocation {
        argv: record.program_argv(),
        cwd: &shell.state.cwd,
        env: plan.env.as_ref().unwrap_or(&shell.state.env),
        cancel: shell.cancel,
        streams,
    };
    let finished = tool::run_guarded(tool, &mut call)?;
    record.detail = finished.detail;
    Ok(finished.status)
}

impl Shell<'_> {
    /// Starts the file at `path`, in this shell's directory and under its limits.
    pub(crate) fn spawn(
        &self,
        path: &Path,
        argv: &mut dyn Iterator<Item = &OsString>,
        env: &crate::Env,
        streams: ChildStreams,
    ) -> io::Result<Group> {
        let name = argv.next().map_or(path.as_os_str(), OsString::as_os_str);
        let arguments: Vec<_> = argv.collect();
        let start = |mut command: std::process::Command, streams: ChildStreams| {
            let [stdin, stdout, stderr] =
                streams.map(|stream| stream.map_or_else(Stdio::null, Stdio::from));
            command.args(&arguments).current_dir(&self.state.cwd).env_clear().envs(env.iter());
            Group::spawn(command.stdin(stdin).stdout(stdout).stderr(stderr))
        };
        let command = platform::group_command(path, name, &self.state.limits);
        if self.dialect == Dialect::Lit {
            return start(command, streams);
        }
        let copy = |index: usize| streams[index].as_ref().map(Handle::try_clone).transpose();
        match start(command, [copy(0)?, copy(1)?, copy(2)?]) {
            // Bash runs a script that has no `#!` line itself.
            Err(error) if platform::is_format_error(&error) => {
                let mut bash = platform::group_command(&self.bash(), name, &self.state.limits);
                bash.arg(path);
                start(bash, streams)
            }
            result => result,
        }
    }
}
