//! Runs one test, of any format.

mod excuses;
mod filecheck;
pub(crate) mod googletest;
mod judge;
mod mismatch;
mod program;
mod python;
mod python_filecheck;
mod scratch;
mod shtest;
mod stand_ins;
mod toolboxes;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use wavelit_process::Launcher;
use wavelit_shell::Tool;

pub use self::mismatch::{CheckCall, Mismatch, OutputLine};
pub use self::python::Reported;
use self::scratch::Scratch;
use self::toolboxes::Toolboxes;
use crate::config::Tools;
use crate::python::Pool;
use crate::schedule::{Control, Keep};
use crate::test::Kind;
use crate::{
    Exit, Failure, Options, Outcome, RunLine, Script, ScriptError, Test, TestResult, Unsupported,
};

/// Runs tests. When it is dropped, its temporary files are removed and its tests' Python exits.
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
            if !toolboxes.has(&test.config) {
                let stand_in = match test.config.tools {
                    Tools::Bundled(asked) => Some(bundled(asked, test)?),
                    Tools::Real => None,
                };
                toolboxes.add(&test.config, stand_in);
            }
        }
        let python = tests.first().map(|test| Pool::new(test.suite.python.clone()));
        let engine = Engine { scratch: Scratch::new(&options), toolboxes, python, options };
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
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.engine.python.iter().for_each(Pool::finish);
        self.engine.scratch.remove();
    }
}

/// Everything that tests share.
pub(crate) struct Engine {
    options: Options,
    toolboxes: Toolboxes,
    python: Option<Pool>,
    pub(crate) scratch: Scratch,
}

/// Why a test has no verdict.
#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error(transparent)]
    Script(#[from] ScriptError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Python(#[from] crate::python::Error),
    #[error(transparent)]
    Unusable(crate::DiscoveryError),
    #[error("the program's JSON report cannot be read: {0}")]
    Report(io::Error),
}

/// One request to run a test.
pub(crate) struct Job<'a> {
    pub(crate) test: &'a Arc<Test>,
    /// The script to read, which is the test's own unless an edited copy is being tried.
    pub(crate) file: &'a Path,
    /// Files that RUN lines name, each with the one to use instead.
    pub(crate) stand_ins: &'a [(PathBuf, PathBuf)],
    pub(crate) keep: Keep,
    pub(crate) control: &'a Control,
    pub(crate) launcher: &'a Launcher,
}

impl Job<'_> {
    fn result(&self, outcome: Outcome) -> TestResult {
        let copy = (self.file != self.test.source()).then(|| self.file.to_owned());
        TestResult { copy, ..TestResult::without_running(self.test.clone(), outcome) }
    }

    fn unsupported(&self, reason: Unsupported) -> TestResult {
        let outcome = Outcome::Unsupported(reason.to_string());
        TestResult { unsupported: Some(reason), ..self.result(outcome) }
    }
}

impl Engine {
    pub(crate) fn execute(&self, job: &Job<'_>) -> TestResult {
        let options = &self.options;
        if job.test.is_among(&options.unsupported) && !job.test.is_among(&options.unsupported_not) {
            return job.unsupported(Unsupported::Listed);
        }
        let result = match &job.test.kind {
            Kind::Script => self.run_script(job),
            Kind::Executable => Ok(self.run_executable(job)),
            Kind::GoogleTest { .. } | Kind::GoogleTestCase(_) => self.run_googletest(job),
            Kind::Python(number) => self.run_in_python(job, *number),
            Kind::Unlisted(reason) => {
                let output =
                    format!("{} did not list its tests: {reason}", job.test.source().display());
                Ok(job.result(Outcome::Failed(Failure::new(Exit::NotStarted, "", &output))))
            }
            Kind::Unusable(reason) => Err(Obstacle::Unusable(reason.clone())),
        };
        result.unwrap_or_else(|obstacle| job.result(Outcome::Unresolved(obstacle.to_string())))
    }

    /// Whether the commands of `test` may be forks of resident tools.
    pub(crate) fn may_fork(&self, test: &Test) -> bool {
        self.options.resident.unwrap_or(test.config.resident)
    }

    pub(crate) fn timeout(&self, test: &Test) -> Option<Duration> {
        self.options.timeout.or(test.config.timeout).filter(|limit| !limit.is_zero())
    }

    /// Whether `test` is expected to fail, given whether it says so itself.
    fn expects_failure(&self, test: &Test, says_so: bool) -> bool {
        (says_so || test.is_among(&self.options.xfail)) && !test.is_among(&self.options.xfail_not)
    }
}
