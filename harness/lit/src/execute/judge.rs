//! Reads the shell's record of a script as a test's outcome.

use std::path::Path;

use wavelit_shell::{CommandRecord, LineRecord, Outcome as Ended, ScriptRecord, Status};

use super::filecheck;
use crate::control::Control;
use crate::{Exit, Failure, Outcome, RunLine, process};

pub(super) fn outcome(record: &ScriptRecord, run_lines: &[RunLine], control: &Control) -> Outcome {
    match record.lines.last() {
        Some(line) => line_outcome(line, run_lines.get(line.index), control),
        None => Outcome::Unresolved("no command ran".to_owned()),
    }
}

/// The outcome of a test that ended with `line`.
pub(super) fn line_outcome(
    line: &LineRecord,
    run_line: Option<&RunLine>,
    control: &Control,
) -> Outcome {
    let located = |reason: &str| match run_line {
        Some(run_line) => format!("RUN: at line {}: {reason}", run_line.line),
        None => reason.to_owned(),
    };
    let culprit = line.culprit();
    match &line.outcome {
        Ended::Exited(0) => Outcome::Passed,
        Ended::Exited(code) => {
            let exit = match culprit.map(|command| command.status) {
                Some(Status::Exited(status)) => Exit::Status(status),
                Some(Status::Signaled(signal)) => Exit::Signal(signal),
                Some(Status::NotStarted) => Exit::NotStarted,
                _ => Exit::Status(*code),
            };
            Outcome::Failed(failure(exit, culprit, run_line))
        }
        Ended::Cancelled => match control.expired() {
            Some(limit) => Outcome::TimedOut(failure(Exit::Timeout(limit), culprit, run_line)),
            None => Outcome::Skipped,
        },
        // What FileCheck refuses is a fault in the test or its output, and must fail the run.
        Ended::Refused(reason) if !ended_in_filecheck(line) => {
            Outcome::Unsupported(located(reason))
        }
        Ended::Refused(reason) | Ended::Panicked(reason) | Ended::Unresolved(reason) => {
            Outcome::Unresolved(located(reason))
        }
        other => Outcome::Unresolved(located(&format!("{other:?}"))),
    }
}

pub(super) fn ended_in_filecheck(line: &LineRecord) -> bool {
    line.culprit().is_some_and(|command| program_name(command) == filecheck::NAME)
}

fn failure(
    exit: Exit,
    culprit: Option<&CommandRecord>,
    run_line: Option<&RunLine>,
) -> Box<Failure> {
    Box::new(Failure {
        exit,
        program: culprit.map(program_name).unwrap_or_default(),
        run_line: run_line.cloned(),
        output: culprit.map(process::printed_by).unwrap_or_default(),
        mismatches: culprit
            .filter(|command| !command.negated)
            .map(filecheck::mismatches)
            .unwrap_or_default(),
    })
}

fn program_name(command: &CommandRecord) -> String {
    let name = command.program_argv().first().and_then(|program| Path::new(program).file_name());
    name.unwrap_or_default().to_string_lossy().into_owned()
}
