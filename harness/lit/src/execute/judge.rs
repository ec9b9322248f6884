//! Reads the shell's record of a script as a test's outcome.

use std::path::{Path, PathBuf};
use std::ptr;

use wavelit_shell::{
    CAPTURE_LIMIT, CommandRecord, LineRecord, Outcome as Ended, ScriptRecord, Status,
};

use super::filecheck;
use crate::control::Control;
use crate::{Exit, Failure, Outcome, RunLine, process, text};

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
    match &line.outcome {
        Ended::Exited(0) => Outcome::Passed,
        Ended::Exited(code) => {
            let exit = match line.culprit().map(|command| command.status) {
                Some(Status::Exited(status)) => Exit::Status(status),
                Some(Status::Signaled(signal)) => Exit::Signal(signal),
                Some(Status::NotStarted) => Exit::NotStarted,
                _ => Exit::Status(*code),
            };
            Outcome::Failed(failure(exit, line, run_line))
        }
        Ended::Cancelled => match control.expired() {
            Some(limit) => Outcome::TimedOut(failure(Exit::Timeout(limit), line, run_line)),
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

fn failure(exit: Exit, line: &LineRecord, run_line: Option<&RunLine>) -> Box<Failure> {
    let culprit = line.culprit();
    Box::new(Failure {
        exit,
        program: culprit.map(program_name).unwrap_or_default(),
        run_line: run_line.cloned(),
        output: culprit.map(|command| last_words(command, line)).unwrap_or_default(),
        mismatches: culprit
            .filter(|command| !command.negated)
            .map(filecheck::mismatches)
            .unwrap_or_default(),
    })
}

/// What a failed command printed. If that all went to a file or to FileCheck, it is taken there.
fn last_words(command: &CommandRecord, line: &LineRecord) -> String {
    let printed = process::printed_by(command);
    if !printed.is_empty() {
        return printed;
    }
    let next = line.commands.iter().skip_while(|other| !ptr::eq(*other, command)).nth(1);
    let read = |file: &PathBuf| text::read(&command.cwd.join(file), CAPTURE_LIMIT as u64).ok();
    let copies = command.redirected.iter().filter_map(read).chain(next.and_then(filecheck::input));
    let texts = copies.filter(|bytes| !bytes.contains(&0));
    texts.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

fn program_name(command: &CommandRecord) -> String {
    let name = command.program_argv().first().and_then(|program| Path::new(program).file_name());
    name.unwrap_or_default().to_string_lossy().into_owned()
}
