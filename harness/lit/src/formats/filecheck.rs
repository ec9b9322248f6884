//! FileCheck as a tool of the shell, and what it leaves in the shell's record.

use std::io::{self, Write};
use std::path::Path;

use wavelit_filecheck::{CheckRun, Command, Dialect, FailureKind, Host, Outcome};
use wavelit_shell::{CommandRecord, Finished, Invocation, Stop, Tool};

pub(super) const NAME: &str = "FileCheck";

#[derive(Clone, Copy)]
pub(super) struct FileCheck {
    /// Whether each call's detail is its `CheckRun`. If not, a pass drops its input at once.
    pub(super) keeps_runs: bool,
    /// That of the release which the suite names.
    pub(super) dialect: Dialect,
}

impl Tool for FileCheck {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let command = Command::new(&call.argv[1..])
            .program(&call.argv[0])
            .environment_options(call.env.get("FILECHECK_OPTS"))
            .dialect(self.dialect)
            .cancel(call.cancel)
            .keep_run(self.keeps_runs)
            .keep_unparsed(self.keeps_runs);
        let outcome = command.run(&mut Streams(call)).map_err(|_| Stop::Cancelled)?;
        self.conclude(outcome)
    }
}

impl FileCheck {
    pub(super) fn conclude(&self, outcome: Outcome) -> Result<Finished, Stop> {
        if outcome.refused() {
            let mut failures = outcome.failures().into_iter();
            let refusal = failures.find(|failure| failure.kind == FailureKind::Limit);
            // It is a fault in the test or its output, and must fail the run.
            return Err(Stop::Unresolved(
                refusal.map(|failure| failure.message).unwrap_or_default(),
            ));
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

/// The run of `command`, if it is the built-in FileCheck and either failed or was to keep it.
pub(super) fn run_of(command: &CommandRecord) -> Option<CheckRun> {
    let kept = command.detail::<CheckRun>().map(|run| CheckRun::clone(&run));
    kept.or_else(|| command.detail::<Outcome>()?.run.clone())
}
