//! Runs one test, of any format.

mod filecheck;
mod judge;
mod program;
mod scratch;
mod shtest;
mod toolboxes;

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wavelit_shell::Tool;

use self::scratch::Scratch;
use self::toolboxes::Toolboxes;
use crate::config::Tools;
use crate::control::Control;
use crate::test::Kind;
use crate::{Exit, Failure, Options, Outcome, RunLine, Script, ScriptError, Test, TestResult};

/// Runs tests. Its temporary files are removed when it is dropped.
pub struct Runner {
    /// Shared with the workers, one of which may outlive the run.
    pub(crate) engine: Arc<Engine>,
}

impl Runner {
    /// A runner that has the bundled `opt` and `llc` for those of `tests` that are to use them.
    ///
    /// `bundled` is called once for each release that is asked for, `None` being the newest, with
    /// a test that asks for it. It returns the tool and the release that the tool acts as.
    pub fn new<E>(
        options: Options,
        tests: &[Arc<Test>],
        mut bundled: impl FnMut(Option<u32>, &Test) -> Result<(Arc<dyn Tool>, u32), E>,
    ) -> Result<Self, E> {
        let mut toolboxes = Toolboxes::new(&options);
        for test in tests {
            if let Tools::Bundled(asked) = test.config.tools
                && !toolboxes.has(test.config.tools)
            {
                let (tool, release) = bundled(asked, test)?;
                toolboxes.add_bundled(test.config.tools, tool, release);
            }
        }
        let engine = Engine { scratch: Scratch::new(&options), toolboxes, options };
        Ok(Self { engine: Arc::new(engine) })
    }

    /// The settings that it was made with.
    pub fn options(&self) -> &Options {
        &self.engine.options
    }

    /// The commands that `test` runs if `script` is its script. Nothing is run or written.
    pub fn expand(&self, test: &Test, script: &Script) -> Result<Vec<RunLine>, ScriptError> {
        self.engine.expand(test, script, test.source())
    }

    /// Runs `test` once on this thread, going on past each line that fails in FileCheck.
    /// `file` is its script and its `%s`; `%S` is unchanged.
    ///
    /// In the transcript, every call of the built-in FileCheck has its `CheckRun` as its detail.
    /// One that did not get as far as matching has FileCheck's `Outcome` instead.
    pub fn inspect(&self, test: &Arc<Test>, file: &Path) -> TestResult {
        let start = Instant::now();
        let executed = Control::watching(self.engine.timeout(test), |control| {
            self.engine.guarded(&Job { test, control, inspected: Some(file) })
        });
        TestResult { elapsed: start.elapsed(), ..executed.result }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.engine.scratch.remove();
    }
}

/// Everything that tests share.
pub(crate) struct Engine {
    options: Options,
    toolboxes: Toolboxes,
    scratch: Scratch,
}

/// One request to run a test.
struct Job<'a> {
    test: &'a Arc<Test>,
    control: &'a Control,
    /// The script to read, if the test is being inspected.
    inspected: Option<&'a Path>,
}

impl Job<'_> {
    fn result(&self, outcome: Outcome) -> TestResult {
        TestResult::without_running(self.test.clone(), outcome)
    }
}

/// A test's result, and those of the cases that it reported.
pub(crate) struct Executed {
    pub(crate) result: TestResult,
    pub(crate) cases: Option<Vec<TestResult>>,
}

impl From<TestResult> for Executed {
    fn from(result: TestResult) -> Self {
        Self { result, cases: None }
    }
}

impl Executed {
    pub(crate) fn set_times(&mut self, started: Duration, elapsed: Duration) {
        (self.result.started, self.result.elapsed) = (started, elapsed);
        let mut clock = started;
        for case in self.cases.iter_mut().flatten() {
            if Arc::ptr_eq(&case.test, &self.result.test) {
                (case.started, case.elapsed) = (started, elapsed);
            } else {
                case.started = clock;
                clock = clock.saturating_add(case.elapsed);
            }
        }
    }
}

impl Engine {
    pub(crate) fn execute(&self, test: &Arc<Test>, control: &Control) -> Executed {
        self.guarded(&Job { test, control, inspected: None })
    }

    /// A bug of ours costs one test, and is never taken for that test's own failure.
    fn guarded(&self, job: &Job<'_>) -> Executed {
        panic::catch_unwind(AssertUnwindSafe(|| self.dispatch(job))).unwrap_or_else(|_| {
            job.result(Outcome::Unresolved("wavelit panicked while running this test".into()))
                .into()
        })
    }

    fn dispatch(&self, job: &Job<'_>) -> Executed {
        let unresolved = |reason: String| job.result(Outcome::Unresolved(reason)).into();
        let options = &self.options;
        if job.test.is_among(&options.unsupported) && !job.test.is_among(&options.unsupported_not) {
            return job
                .result(Outcome::Unsupported("Test is listed in --unsupported".into()))
                .into();
        }
        match &job.test.kind {
            Kind::Script => match self.run_script(job) {
                Ok(result) => result.into(),
                Err(error) => unresolved(error.to_string()),
            },
            Kind::Executable => self.run_executable(job).into(),
            Kind::GoogleTest { .. } | Kind::GoogleTestCase(_) => {
                self.run_googletest(job).unwrap_or_else(unresolved)
            }
            Kind::Unlisted(reason) => {
                let output =
                    format!("{} did not list its tests: {reason}", job.test.source().display());
                job.result(Outcome::Failed(Failure::new(Exit::NotStarted, "", &output))).into()
            }
            Kind::Unusable(reason) => unresolved(reason.to_string()),
        }
    }

    fn timeout(&self, test: &Test) -> Option<Duration> {
        self.options.timeout.or(test.config.timeout).filter(|limit| !limit.is_zero())
    }

    /// Whether `test` is expected to fail, given whether it says so itself.
    fn expects_failure(&self, test: &Test, says_so: bool) -> bool {
        (says_so || test.is_among(&self.options.xfail)) && !test.is_among(&self.options.xfail_not)
    }
}
