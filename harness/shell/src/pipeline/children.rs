//! Spawns the commands of a pipeline that are real programs, and lays the pipes between them.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use wavelit_base::files::describe;
use wavelit_process::pump::{Child, Drain, Epilogue, Use};
use wavelit_process::{Group, Handle, Program, Streams, system};

use super::{Run, SHELL_ERROR};
use crate::command::Runner;
use crate::helpers::not::{self, Not};
use crate::record::system_failure;
use crate::redirect::{Source, Target};
use crate::verdict::Mailbox;
use crate::{Dialect, Env, Outcome, Shell, Status};

/// Our ends of a child's pipes: the one for the next command, and the one for the report.
type OutputEnds = (Option<Drain>, Option<Drain>);

impl Run<'_, '_> {
    pub(super) fn spawn(&mut self, index: usize) -> Result<(), Outcome> {
        let (streams, ends) = self.child_streams(index).map_err(system_failure)?;
        let (shell, stage) = (self.shell, &mut self.stages[index]);
        let Runner::Program(path) = &stage.plan.runner else { return Ok(()) };
        let argv: Vec<_> = stage.plan.wrapper.iter().chain(stage.record.program_argv()).collect();
        let env = stage.plan.env.as_ref().unwrap_or(&shell.state.env);
        let nots = &stage.plan.negation.programs;
        let stderr = streams[2].as_ref().filter(|_| !nots.is_empty()).map(Handle::try_clone);
        let stderr = stderr.transpose().map_err(system_failure)?;

        let error = match shell.spawn(path, &argv, env, streams, nots.contains(&Not::Crash)) {
            Ok(group) => {
                let epilogue = stderr.map(|stderr| Epilogue { stderr, text: not::complaint });
                let mut child = Child::new(index, group, epilogue);
                (child.pipe, child.report) = ends;
                self.pump.children.push(child);
                return Ok(());
            }
            Err(error) => describe(&error),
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

    /// A child's three streams, and our ends of its output pipes.
    fn child_streams(&mut self, index: usize) -> io::Result<(Streams, OutputEnds)> {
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
            let (reader, writer) = wavelit_process::pipe()?;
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
            (Some(reader), Some(next)) if !next.is_child() => Some(Drain::new(reader, Use::Whole)),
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
                let (reader, writer) = wavelit_process::pipe()?;
                self.stages[index - 1].output = Some(writer);
                Some(reader)
            }
            Source::Pipe => match self.stages[index].input.take() {
                // As in lit, this is an empty pipe, which some programs tell from /dev/null.
                None => Some(wavelit_process::pipe()?.0),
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
        argv: &[&OsString],
        env: &Env,
        streams: Streams,
        expects_crash: bool,
    ) -> io::Result<Group> {
        let env = self.mailbox.get_or_init(Mailbox::new).announced_in(env);
        let start = |path: &Path, argv: &[&OsString], streams| {
            let program = Program::new(path, argv, &self.state.cwd, &env);
            let program = program.limited(&self.state.limits).expecting_crash(expects_crash);
            match self.launcher {
                Some(launcher) => launcher.start(&program, streams, self.cancel),
                None => program.spawn(streams),
            }
        };
        if self.dialect == Dialect::Lit {
            return start(path, argv, streams);
        }
        let copy = |index: usize| streams[index].as_ref().map(Handle::try_clone).transpose();
        match start(path, argv, [copy(0)?, copy(1)?, copy(2)?]) {
            // Bash runs a script that has no `#!` line itself.
            Err(error) if system::is_format_error(&error) => {
                start(&self.bash(), &[&argv[..1], &[&path.into()], &argv[1..]].concat(), streams)
            }
            result => result,
        }
    }

    /// Keeps the children that have run until the test ends. Fails if one had no verdict.
    pub(crate) fn adopt(&mut self, groups: Vec<Group>) -> Result<(), Outcome> {
        let mailbox = self.mailbox.get().filter(|_| !groups.is_empty());
        self.groups.extend(groups);
        mailbox.map_or(Ok(()), Mailbox::collect)
    }
}
