//! Spawns the commands of a pipeline that are real programs, and lays the pipes between them.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Stdio;

use super::{Run, SHELL_ERROR};
use crate::command::Runner;
use crate::helpers::not::{self, Not};
use crate::platform::{self, Group, Handle};
use crate::pump::{Child, Drain, Epilogue, Use, system_failure};
use crate::redirect::{Source, Target};
use crate::{Dialect, Env, Outcome, Shell, Status};

/// A child's standard input, output and error. `None` is the null device.
type ChildStreams = [Option<Handle>; 3];

/// Our ends of a child's pipes: the one for the next command, and the one for the report.
type OutputEnds = (Option<Drain>, Option<Drain>);

impl Run<'_, '_> {
    pub(super) fn spawn(&mut self, index: usize) -> Result<(), Outcome> {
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
}

impl Shell<'_> {
    /// Starts the file at `path`, in this shell's directory and under its limits.
    pub(crate) fn spawn(
        &self,
        path: &Path,
        argv: &mut dyn Iterator<Item = &OsString>,
        env: &Env,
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
