//! Finds all that fails in a test: each RUN line, with its directives or its messages.
//!
//! Baselines of format 2 store this, so a change here makes known failures look new.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;
use wavelit_base::files;
use wavelit_filecheck::census::{self, Miss, Name, Namer, Unmatched};
use wavelit_lit::{Exit, Failure, Mismatch, Outcome, RunLine, TestResult};

use crate::{FailedCommand, Signature, message};

/// What fails in `result`, whose code is a failure. `shown` gives a file its name in reports.
pub(crate) fn of(
    result: &TestResult,
    shown: impl Fn(&Path) -> String,
    cancel: &AtomicBool,
) -> Vec<FailedCommand> {
    let whole = |exit| FailedCommand { exit, ..FailedCommand::default() };
    let describe = |outcome: &Outcome| match outcome {
        Outcome::Failed(failure) => {
            let check_file = failure.check.as_ref().map(|call| &call.file);
            let in_files = || failure.mismatches.iter().find(|it| it.line.is_some());
            let check_file = check_file.or_else(|| in_files().map(|it| &it.file));
            FailedCommand {
                check_file: check_file.map(|file| shown(file)).unwrap_or_default(),
                ..failed_command(result, failure, cancel)
            }
        }
        Outcome::TimedOut(failure) => whole(Signature::of_failure(failure).exit),
        Outcome::Unresolved(reason) | Outcome::Unsupported(reason) => {
            whole(Signature::unresolved(reason, &result.test).exit)
        }
        _ => whole(Signature::of(result).exit),
    };
    std::iter::once(&result.outcome).chain(&result.later).map(describe).collect()
}

fn failed_command(result: &TestResult, failure: &Failure, cancel: &AtomicBool) -> FailedCommand {
    let run_line = failure.run_line.as_ref();
    let mut command = FailedCommand {
        exit: Signature::of_failure(failure).exit,
        name: run_line.map(|run_line| name_of(run_line, result)).unwrap_or_default(),
        line: run_line.map(|run_line| run_line.line).filter(|line| *line > 0),
        ..FailedCommand::default()
    };
    if let Some(call) = &failure.check {
        // Only a halt cancels this, and a run that was halted passes no gate.
        command.directives = census::unmatched(&call.run, cancel).unwrap_or_default();
    } else if !failure.mismatches.is_empty() {
        command.directives = failure.mismatches.iter().map(hearsay).collect();
        command.is_hearsay = true;
    } else if failure.missing_program.is_none() && !succeeded_under_not(failure) {
        command.messages = message::reasons(failure, &result.test);
    }
    command
}

/// What such a program prints is its ordinary output, not a reason.
fn succeeded_under_not(failure: &Failure) -> bool {
    failure.exit == Exit::Status(0)
}

fn name_of(run_line: &RunLine, result: &TestResult) -> Name {
    let all = result.transcript.iter().flat_map(|transcript| &transcript.run_lines);
    let mut namer = Namer::default();
    for earlier in all.take_while(|other| other.line < run_line.line) {
        namer.name(&earlier.written);
    }
    namer.name(&run_line.written)
}

/// Names a directive with no parsed check file to go by: its label is the nearest line above it
/// that has `-LABEL:`, with its own prefix if any has.
fn hearsay(mismatch: &Mismatch) -> Unmatched {
    let text =
        mismatch.line.and_then(|_| files::read_regular(&mismatch.file, files::INPUT_LIMIT).ok());
    let text = text.unwrap_or_default();
    let above = text.lines().take(mismatch.line.unwrap_or(0).saturating_sub(1));
    let above: Vec<_> = above.map(|line| line.to_str_lossy()).collect();

    let heading = mismatch.directive.split(':').next().unwrap_or_default();
    let prefixes = [heading, heading.rsplit_once('-').map_or("", |(prefix, _)| prefix), ""];
    let marks = prefixes.map(|prefix| format!("{prefix}-LABEL:"));
    let mark = marks.iter().find(|mark| above.iter().any(|line| line.contains(*mark)));

    let (mut labels, mut others, mut label) = (Namer::default(), Namer::default(), None);
    for line in &above {
        if let Some(start) = mark.and_then(|mark| line.find(mark)) {
            let word = line[..start].rsplit(|it: char| !it.is_alphanumeric() && !"-_".contains(it));
            let start = start - word.take(1).map(str::len).sum::<usize>();
            (label, others) = (Some(labels.name(&line[start..])), Namer::default());
        } else if let Some(start) = line.find(heading) {
            others.name(&line[start..]);
        }
    }
    let directive = others.name(&mismatch.directive);
    Unmatched { label, directive, line: mismatch.line, miss: Miss::Missing, times: 1 }
}
