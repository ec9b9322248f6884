//! What a command line can say about how tests are found and run.

use std::path::PathBuf;
use std::time::Duration;

use wavelit_shell::Env;

/// Settings for discovery and execution. Every path in them is absolute.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder that relative test paths start from.
    pub cwd: PathBuf,
    /// The caller's environment. Configurations see it all; tests get the part that lit passes on.
    pub(crate) environment: Env,
    /// The values of `-D NAME=VALUE`.
    pub params: Vec<(String, String)>,
    /// Folders to put first on the tests' `PATH`.
    pub path: Vec<PathBuf>,
    /// The variables that tests get besides those that lit passes on.
    pub passed_variables: Vec<String>,
    /// The folder with LLVM's real tools. With it, no bundled tool stands in.
    pub tools: Option<PathBuf>,
    /// The build tree whose site configurations apply to tests that are named by their sources.
    pub build: Option<PathBuf>,
    /// The release for the bundled tools, whatever a suite says.
    pub release: Option<u32>,
    /// What the names of lit's configuration files start with.
    pub config_prefix: String,
    /// Where tests run that would otherwise do so in a temporary folder, or among their sources.
    pub exec_root: Option<PathBuf>,
    /// The time limit for each test, whatever a suite says. Zero is no limit.
    pub timeout: Option<Duration>,
    /// How often to retry a failed test, unless it or its suite says.
    pub retries: Option<u32>,
    /// Whether to spawn the real `FileCheck`, `not`, `count` and `split-file`.
    pub real_helpers: bool,
    /// A program that acts as those four when it is called by their names. Commands that only
    /// another program starts find it at the end of `PATH`.
    pub helper_program: Option<PathBuf>,
    /// Whether to fork commands from resident tools, whatever a suite says.
    pub resident: Option<bool>,
    /// Whether to count each test as passed instead of running its commands.
    pub no_execute: bool,
    /// Whether to give each RUN line its own `LLVM_PROFILE_FILE`.
    pub per_test_coverage: bool,
    /// Tests that are expected to fail, by full name or by path in the suite.
    pub xfail: Vec<String>,
    /// Tests that are not, whatever they say.
    pub xfail_not: Vec<String>,
    /// Tests that are unsupported, named in the same way.
    pub unsupported: Vec<String>,
    /// Tests whose `UNSUPPORTED:` lines do not count.
    pub unsupported_not: Vec<String>,
    /// Whether to exclude the tests that are expected to fail.
    pub exclude_xfail: bool,
    /// Into at least how many shards to split a GoogleTest program. With none, it runs whole.
    pub gtest_shards: Option<usize>,
    /// Whether GoogleTest programs run their cases in random order.
    pub gtest_shuffle: bool,
}

impl Options {
    /// lit's defaults.
    pub fn new(cwd: PathBuf, environment: Env) -> Self {
        Self {
            cwd,
            environment,
            params: Vec::new(),
            path: Vec::new(),
            passed_variables: Vec::new(),
            tools: None,
            build: None,
            release: None,
            config_prefix: "lit".to_owned(),
            exec_root: None,
            timeout: None,
            retries: None,
            real_helpers: false,
            helper_program: None,
            resident: None,
            no_execute: false,
            per_test_coverage: false,
            xfail: Vec::new(),
            xfail_not: Vec::new(),
            unsupported: Vec::new(),
            unsupported_not: Vec::new(),
            exclude_xfail: false,
            gtest_shards: Some(1),
            gtest_shuffle: false,
        }
    }

    /// A variable of the caller's environment, unless it is empty or not text.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name)?.to_str().filter(|value| !value.is_empty())
    }
}
