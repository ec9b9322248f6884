//! Runs the commands of a pipeline that need no process.

use std::io::Write;

use wavelit_base::files::describe;
use wavelit_process::pump::Halt;

use super::Run;
use super::stage::Stage;
use crate::command::Runner;
use crate::redirect::{Source, Target};
use crate::streams::{Input, Output, PipelineStreams};
use crate::tool::{self, Streams};
use crate::{Invocation, Outcome, Shell, Status, Tool, builtins};

impl Run<'_, '_> {
    /// Runs a stage that is no child, and returns what it sends to the next.
    pub(super) fn run_in_process(
        &mut self,
        index: usize,
        piped: Vec<u8>,
    ) -> Result<Vec<u8>, Outcome> {
        let follows_child = index > 0 && self.stages[index - 1].is_child();
        let has_reader = index + 1 < self.stages.len();
        let stage = &mut self.stages[index];
        let wiring = &mut stage.wiring;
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
        };
        let status = stage.perform(self.shell, &mut streams);
        let PipelineStreams { stdout, stderr, .. } = streams;
        let piped = stage.collect(stdout, stderr, status)?;
        if follows_child {
            self.pump.abandon_output(index - 1);
        }
        Ok(piped)
    }
}

impl Stage<'_> {
    fn perform(&mut self, shell: &Shell<'_>, streams: &mut dyn Streams) -> Result<Status, Outcome> {
        let tool: &dyn Tool = match (&self.failure, &self.plan.runner) {
            (Some((status, message)), _) => {
                // A failed write is remembered by the stream.
                let _ = streams.stderr().write_all(message.as_bytes());
                return Ok(*status);
            }
            (None, Runner::Tool(tool, _)) => *tool,
            (None, Runner::Echo) => &builtins::Echo,
            _ => unreachable!("every other kind of stage has been dealt with"),
        };
        let env = self.plan.env.as_ref().unwrap_or(&shell.state.env);
        let argv = self.record.program_argv();
        let mut call = Invocation::new(argv, &shell.state.cwd, env, shell.cancel, streams);
        let finished = tool::run_guarded(tool, &mut call)?;
        self.record.detail = finished.detail;
        Ok(finished.status)
    }

    /// Closes the output streams and records the status. Returns what goes to the next stage.
    fn collect(
        &mut self,
        stdout: Output,
        stderr: Option<Output>,
        mut status: Result<Status, Outcome>,
    ) -> Result<Vec<u8>, Outcome> {
        let Self { wiring, record, .. } = self;
        let mut piped = Vec::new();
        for (target, output) in [(&wiring.stderr, stderr), (&wiring.stdout, Some(stdout))] {
            let Some(mut output) = output else { continue };
            let _ = output.flush();
            match output {
                Output::Buffer { overflowed: true, .. } => status = Err(Halt::Overflow.into()),
                Output::Buffer { bytes, .. } => piped = bytes,
                Output::Report(captured) if *target == Target::Pipe => record.stdout = captured,
                Output::Report(captured) => record.stderr = captured,
                Output::File { error: Some(error), file, .. } => {
                    let name = wiring.written.last().map(|path| path.display().to_string());
                    let (name, error) = (name.unwrap_or_default(), describe(&error));
                    let message = format!("cannot write '{name}': {error}");
                    // A test may mean to write to /dev/full. None means to fill the disk.
                    if file.metadata().is_ok_and(|found| found.is_file()) {
                        status = Err(Outcome::Unresolved(message));
                    } else {
                        record.stderr.push(format!("error: {message}\n").as_bytes());
                        status = status.map(|_| Status::Exited(1));
                    }
                }
                Output::File { .. } | Output::Null => {}
            }
        }
        record.status = status?;
        Ok(piped)
    }
}
