//! What every command that runs tests shares: loading, the filters, progress and signals.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::bail;
use rustc_hash::FxHashMap;
use wavelit_lit::{Event, History, Outcome, Runner, Schedule, Test, TestResult, Worker};
use wavelit_process::Signals;

use super::progress::Progress;
use super::suite::{Loaded, SuiteOptions};

/// A shell reports a program that a signal ended as this plus the signal's number.
const EXIT_SIGNAL_BASE: u8 = 128;

/// The tests that a command was given, ready to be run.
pub struct Driver {
    pub runner: Runner,
    pub(super) discovered: Vec<Arc<Test>>,
    /// What the filters leave of them, sorted by name.
    pub(super) selected: Vec<Arc<Test>>,
    pub(super) history: History,
    pub(super) schedule: Schedule,
    signals: Signals,
}

/// A signal has stopped a command, which has ended its tools and has no result to give.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted(pub ExitCode);

impl Driver {
    /// Finds the tests under `paths` and filters them. To be left with none is an error.
    pub fn open(suite: &SuiteOptions, paths: &[PathBuf]) -> anyhow::Result<Self> {
        let driver = Self::new(suite, suite.load(paths)?)?;
        if let Some(problem) = driver.lack_of_tests() {
            bail!(problem);
        }
        Ok(driver)
    }

    /// From here on Ctrl-C and SIGTERM stop the work in good order, and no longer end the process.
    pub(super) fn new(suite: &SuiteOptions, loaded: Loaded) -> anyhow::Result<Self> {
        let Loaded { tests: discovered, runner } = loaded;
        let history = History::load(&discovered, runner.options());
        let selected = suite.common.filters.apply(&discovered, &history)?;
        let schedule = Schedule::new(suite.jobs());
        let signals = Signals::catch(&schedule.interrupt)?;
        Ok(Self { runner, discovered, selected, history, schedule, signals })
    }

    /// Takes the tests of a later load of the same paths.
    pub(super) fn reload(&mut self, suite: &SuiteOptions, loaded: Loaded) -> anyhow::Result<()> {
        self.history = History::load(&loaded.tests, loaded.runner.options());
        self.selected = suite.common.filters.apply(&loaded.tests, &self.history)?;
        (self.discovered, self.runner) = (loaded.tests, loaded.runner);
        Ok(())
    }

    pub(super) fn lack_of_tests(&self) -> Option<String> {
        let count = self.discovered.len();
        let problem = || format!("the filter did not match any tests (of {count} discovered)");
        self.selected.is_empty().then(problem)
    }

    /// Every test under the paths, whatever the filters say.
    pub fn discovered(&self) -> &[Arc<Test>] {
        &self.discovered
    }

    /// The tests that the filters have left, sorted by name.
    pub fn tests(&self) -> &[Arc<Test>] {
        &self.selected
    }

    /// Does `work` for each of [`tests`](Self::tests) on the workers, and keeps their order.
    pub fn map<T: Send + Sync + 'static>(
        &self,
        work: impl Fn(&Worker<'_>, &Arc<Test>) -> T + Send + Sync + 'static,
    ) -> anyhow::Result<Vec<T>> {
        let job = move |worker: &Worker<'_>, test: &Arc<Test>| {
            let mut carrier = TestResult::without_running(test.clone(), Outcome::Passed);
            carrier.attach(work(worker, test));
            carrier
        };
        let (mut progress, mut results) = (Progress::new(None), FxHashMap::default());
        let ran =
            self.runner.run_with(&self.selected, &self.schedule, job, &mut |event| match event {
                Event::Finished { result, .. } => {
                    drop(results.insert(Arc::as_ptr(&result.test), result))
                }
                _ => progress.update(results.len(), self.selected.len(), 0),
            });
        progress.finish();
        ran?;
        self.check_signals()?;
        let ordered = self.selected.iter().filter_map(|test| results.remove(&Arc::as_ptr(test)));
        let value = |mut result: Box<TestResult>| match result.detach() {
            Some(value) => Ok(value),
            None => bail!("{}: {}", result.test.name(), result.log().trim_end()),
        };
        ordered.map(value).collect()
    }

    /// Fails if a signal has asked the command to stop.
    pub fn check_signals(&self) -> Result<(), Interrupted> {
        match self.signals.caught() {
            None => Ok(()),
            Some(signal) => Err(Interrupted(ExitCode::from(EXIT_SIGNAL_BASE + signal))),
        }
    }
}
