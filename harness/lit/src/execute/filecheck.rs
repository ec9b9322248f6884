//! FileCheck as a tool of the shell, and its failures as part of a test's result.

use std::io::{self, Write};
use std::path::Path;

use wavelit_filecheck::{CheckRun, Command, Failure, FailureKind, Host, Outcome};
use wavelit_shell::{CAPTURE_LIMIT, CommandRecord, Finished, Invocation, Stop, Tool};

use crate::{Mismatch, OutputLine};

pub(super) const NAME: &str = "FileCheck";

pub(super) struct FileCheck {
    /// Whether each call's detail is its `CheckRun`. If not, a pass drops its input at once.
    pub(super) keeps_runs: bool,
}

impl Tool for FileCheck {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let command = Command::new(&call.argv[1..])
            .program(&call.argv[0])
            .environment_options(call.env.get("FILECHECK_OPTS"))
            .cancel(call.cancel)
            .keep_run(self.keeps_runs)
            .keep_unparsed(self.keeps_runs);
        let outcome = command.run(&mut Streams(call)).map_err(|_| Stop::Cancelled)?;
        if outcome.refused() {
            let mut failures = outcome.failures().into_iter();
            let refusal = failures.find(|failure| failure.kind == FailureKind::Limit);
            return Err(Stop::Refused(refusal.map(|failure| failure.message).unwrap_or_default()));
        }
        let finished = Finished::new(outcome.status);
        Ok(match &outcome.run {
            Some(run) if self.keeps_runs => finished.with_detail(run.clone()),
            _ if outcome.status != 0 => finished.with_detail(outcome),
            _ => finished,
        })
    }
}

struct Streams<'a, 'b>(&'a mut Invocation<'b>);

impl Host for Streams<'_, '_> {
    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read_file(path)
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        self.0.read_stdin()
    }

    fn stdout(&mut self) -> &mut dyn Write {
        self.0.stdout()
    }

    fn stderr(&mut self) -> &mut dyn Write {
        self.0.stderr()
    }
}

/// The directives that did not hold in `command`, if it is the built-in FileCheck.
pub(super) fn mismatches(command: &CommandRecord) -> Vec<Mismatch> {
    let failures = match command.detail::<Outcome>() {
        Some(outcome) => outcome.failures(),
        None => command.detail::<CheckRun>().map(|run| run.failures()).unwrap_or_default(),
    };
    failures.into_iter().filter_map(|failure| mismatch(failure, &command.cwd)).collect()
}

/// The end of what `command` was given to check, if it is the built-in FileCheck and failed.
pub(super) fn input(command: &CommandRecord) -> Option<Vec<u8>> {
    let outcome = command.detail::<Outcome>()?;
    let text = outcome.run.as_ref()?.input().text();
    Some(text[text.len().saturating_sub(CAPTURE_LIMIT)..].to_vec())
}

fn mismatch(failure: Failure, cwd: &Path) -> Option<Mismatch> {
    let directive = failure.directive?;
    let file = Some(cwd.join(&directive.file)).filter(|file| file.exists());
    let remark = match failure.kind {
        FailureKind::Forbidden => "forbidden text",
        FailureKind::WrongLine => "expected here",
        _ => "nearest line",
    };
    let output = failure.output.into_iter().map(|line| OutputLine {
        number: line.number,
        text: line.text,
        remark: line.marked.then_some(remark),
    });
    Some(Mismatch {
        line: file.is_some().then_some(directive.line),
        file: file.unwrap_or(directive.file),
        directive: directive.text,
        problem: failure.message,
        output: output.collect(),
        notes: failure.hint.into_iter().collect(),
    })
}
