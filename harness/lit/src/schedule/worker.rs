//! What a job can do on its worker: run tests, as they are or edited, with these tools or others.
//!
//! All of it shares one cancellation flag, so Ctrl-C ends follow-up work as it ends a test.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
use std::{fs, io};

use tempfile::TempDir;
use wavelit_process::Pool;

use super::{Control, confirm};
use crate::formats::{Engine, Job};
use crate::{Runner, Test, TestResult};

/// How much of a test's run is wanted beyond its verdict. Each level includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Keep {
    /// The test ends at its first failing RUN line, as under lit.
    Verdict,
    /// A test that fails unexpectedly goes on, for as long as it is FileCheck that fails.
    LaterLines,
    /// So does any test, without retries, and a FileCheck that passes keeps its input too.
    CheckRuns,
}

/// One worker of a run, as its job sees it.
#[derive(Clone, Copy)]
pub struct Worker<'a> {
    pub(super) engine: &'a Engine,
    pub(super) control: &'a Control,
    pub(super) pool: &'a Arc<Pool>,
    /// When the run began.
    pub(super) origin: Instant,
}

impl<'a> Worker<'a> {
    /// Runs `test`, with its whole time limit.
    pub fn run(&self, test: &Arc<Test>, keep: Keep) -> TestResult {
        self.run_file(test, test.source(), keep)
    }

    /// Runs `test` with `file` as its script and its `%s`. `%S` and `%t` are unchanged.
    pub fn run_file(&self, test: &Arc<Test>, file: &Path, keep: Keep) -> TestResult {
        self.execute(test, file, &[], keep)
    }

    /// Runs `test` with the second file of each pair wherever a RUN line names the first, which may
    /// be the test itself.
    pub fn run_replacing(
        &self,
        test: &Arc<Test>,
        stand_ins: &[(PathBuf, PathBuf)],
        keep: Keep,
    ) -> TestResult {
        let copy = stand_ins.iter().find(|(original, _)| original == test.source());
        let file = copy.map_or(test.source(), |(_, copy)| copy);
        self.execute(test, file, stand_ins, keep)
    }

    fn execute(
        &self,
        test: &Arc<Test>,
        file: &Path,
        stand_ins: &[(PathBuf, PathBuf)],
        keep: Keep,
    ) -> TestResult {
        let start = Instant::now();
        let Self { engine, control, pool, .. } = *self;
        let attempt =
            |launcher: &_| engine.execute(&Job { test, file, stand_ins, keep, control, launcher });
        let mut result = confirm::confirmed(test, pool, engine.may_fork(test), attempt, || {
            control.stop_clock();
            // What stays is no more than an earlier run leaves under lit.
            let _ = engine.remove_temporaries(test);
        });
        self.control.stop_clock();
        result.set_times(start - self.origin, start.elapsed());
        result
    }

    /// Runs `test` as if `text` were its contents, from a copy outside its folder.
    pub fn run_edited(&self, test: &Arc<Test>, text: &[u8], keep: Keep) -> io::Result<TestResult> {
        let folder = self.folder()?;
        let copy = folder.path().join(test.source().file_name().unwrap_or_default());
        fs::write(&copy, text)?;
        Ok(self.run_file(test, &copy, keep))
    }

    /// This worker with the tools and settings of another runner, for that runner's tests.
    pub fn with(&self, runner: &'a Runner) -> Self {
        Self { engine: &runner.engine, ..*self }
    }

    /// Removes what earlier runs of `test` have left under its `%t`.
    pub fn remove_temporaries(&self, test: &Test) -> io::Result<()> {
        self.engine.remove_temporaries(test)
    }

    /// Whether `path` is of the kind that a run of `test` makes: under its `%t`, say.
    pub fn is_temporary(&self, test: &Test, path: &Path) -> bool {
        !self.engine.scratch.is_shared(path) || path.starts_with(self.engine.output_folder(test))
    }

    /// How long `test` may take.
    pub fn time_limit(&self, test: &Test) -> Option<Duration> {
        self.engine.timeout(test)
    }

    /// A new folder, which goes with the runner's own even if the job never ends.
    pub fn folder(&self) -> io::Result<TempDir> {
        tempfile::tempdir_in(self.engine.scratch.root()?)
    }

    /// Set when the run is halted. A job that does not end soon after is left behind.
    pub fn cancel(&self) -> &'a AtomicBool {
        &self.control.cancel
    }
}
