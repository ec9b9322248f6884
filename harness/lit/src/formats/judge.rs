//! Reads the shell's record of a script as a test's outcome.

use std::path::PathBuf;
use std::ptr;

use wavelit_shell::{
    CAPTURE_LIMIT, CommandRecord, Execution, LineRecord, Outcome as Ended, Status,
};

use super::{CheckCall, excuses, filecheck, mismatch};
use crate::schedule::Control;
use crate::{Exit, Failure, Outcome, RunLine, process};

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
        Ended::Refused(reason) => Outcome::Unsupported(located(reason)),
        Ended::Panicked(reason) | Ended::Unresolved(reason) => Outcome::Unresolved(located(reason)),
        _ => Outcome::Unresolved(located("the shell gave no verdict")),
    }
}

pub(super) fn ended_in_filecheck(line: &LineRecord) -> bool {
    matches!(line.outcome, Ended::Exited(_))
        && line.culprit().is_some_and(|command| command.program_name() == filecheck::NAME)
}

fn failure(exit: Exit, line: &LineRecord, run_line: Option<&RunLine>) -> Box<Failure> {
    let mut failure = Failure::new(exit, "", "");
    failure.run_line = run_line.cloned();
    if let Some(command) = line.culprit() {
        failure.program = command.program_name();
        failure.output = last_words(command, line);
        failure.hint = excuses::shell_hint(command, &line.commands);
        failure.is_negated = command.negated;
        let prefix = &command.argv[..command.argv.len() - command.program_argv().len()];
        failure.had_to_crash = command.negated && prefix.iter().any(|word| word == "--crash");
        failure.missing_program = match command.execution {
            Execution::Bash => command.missing_in_bash.clone(),
            _ => (exit == Exit::NotStarted).then(|| failure.program.clone()),
        };
        if let Some(run_line) = run_line {
            failure.mismatches = mismatch::of_command(command, &failure.output, run_line.line);
            failure.check = CheckCall::of(command, run_line);
        }
    }
    failure
}

/// What a failed command printed. If that all went to a file or to FileCheck, it is taken there.
fn last_words(command: &CommandRecord, line: &LineRecord) -> String {
    let printed = process::printed_by(command);
    if !printed.is_empty() {
        return printed;
    }
    let next = line.commands.iter().skip_while(|other| !ptr::eq(*other, command)).nth(1);
    let read = |file: &PathBuf| {
        wavelit_base::files::read_regular(&command.cwd.join(file), CAPTURE_LIMIT as u64).ok()
    };
    let piped = next
        .and_then(filecheck::run_of)
        .filter(|run| command.negated || !run.passed())
        .map(|run| {
            let text = run.input().text();
            text[text.len().saturating_sub(CAPTURE_LIMIT)..].to_vec()
        });
    let copies = command.redirected.iter().filter_map(read).chain(piped);
    let texts = copies.filter(|bytes| !bytes.contains(&0));
    texts.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}
