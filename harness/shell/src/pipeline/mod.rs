//! Runs one pipeline.
//!
//! All children are spawned first. The in-process tools then run in order on the calling thread,
//! each taking its whole input at once, while the [`Pump`] keeps the children's pipes moving.

mod children;
mod in_process;
mod stage;

use wavelit_process::pump::Pump;
use wavelit_process::{Group, system};

use crate::command::{Place, Runner};
use crate::parse::Command;
use crate::record::system_failure;
use crate::{CommandRecord, Execution, Outcome, Shell, Status};

use stage::{Rejection, Stage};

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
        match Stage::plan(shell, command, Place::of(stages.len(), commands.len())) {
            Ok(stage) => stages.push(stage),
            Err((argv, rejection)) => {
                let mut record = CommandRecord::new(argv, &shell.state.cwd, Execution::Builtin);
                if let Rejection::Plan(crate::command::PlanError::NotFound { program, .. }) =
                    rejection
                {
                    record.program = program;
                }
                return Err(reject(record, &rejection, records));
            }
        }
    }
    if let Runner::State(builtin) = stages[0].plan.runner {
        return stages.remove(0).run_state_builtin(shell, builtin, records);
    }
    for Stage { plan, record, .. } in &stages {
        if let Runner::Refused(reason) = &plan.runner {
            records.push(record.clone());
            return Err(Outcome::Refused(reason.clone()));
        }
    }
    for (index, command) in commands.iter().enumerate() {
        if let Err(rejection) = stages[index].connect(shell, command) {
            return Err(reject(stages.swap_remove(index).record, &rejection, records));
        }
    }

    let mut run = Run { shell, stages, pump: Pump::new(shell.cancel) };
    let result = run.execute();
    if result.is_err() {
        run.pump.stop();
    }
    let (code, groups) = run.finish(records);
    result.and(shell.adopt(groups)).map(|()| code)
}

fn reject(
    mut record: CommandRecord,
    rejection: &Rejection,
    records: &mut Vec<CommandRecord>,
) -> Outcome {
    (record.status, record.code) = (Status::NotStarted, SHELL_ERROR);
    record.stderr.push(format!("{rejection}\n").as_bytes());
    records.push(record);
    Outcome::Exited(SHELL_ERROR)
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
                Some(handle) => {
                    self.pump.feed(handle, std::mem::take(&mut piped)).map_err(system_failure)?
                }
                None if self.stages.get(index + 1).is_some_and(Stage::is_child) => piped.clear(),
                None => {}
            }
        }
        Ok(self.pump.finish()?)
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
                if pipe.was_cut_off && system::is_broken_pipe(record.status) {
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
