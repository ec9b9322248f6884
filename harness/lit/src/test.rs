//! A discovered test and the suite that it belongs to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Config;

/// A tree of tests with one root configuration.
#[derive(Debug)]
#[non_exhaustive]
pub struct Suite {
    /// The first part of its tests' names.
    pub name: String,
    /// The folder that holds its tests.
    pub source_root: PathBuf,
    /// The folder that its tests run in. With none, they run in a temporary one.
    pub exec_root: Option<PathBuf>,
    /// Whether a file or a checkout's layout fixes its root. If not, the root is the folder that
    /// was asked for, and the names of its tests change with the request.
    pub is_configured: bool,
    /// The configuration of its root folder.
    pub config: Arc<Config>,
    /// Its position among the suites of one discovery.
    pub(crate) index: usize,
}

/// One test.
#[derive(Debug)]
pub struct Test {
    name: String,
    source: PathBuf,
    /// The folder in which it was found, from the suite's source root.
    pub(crate) folder_in_suite: Arc<Path>,
    pub(crate) suite: Arc<Suite>,
    pub(crate) config: Arc<Config>,
    pub(crate) kind: Kind,
}

/// How a test is run.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// By its RUN lines.
    Script,
    /// As a program, which passes by exiting with zero.
    Executable,
    /// As a GoogleTest program, or one of so many shards of it.
    GoogleTest { shard: Option<(usize, usize)> },
    /// Not at all: it stands for a GoogleTest program that did not list its cases.
    Unlisted(String),
    /// As the one case of a GoogleTest program that has this full name.
    GoogleTestCase(String),
    /// Not at all, for this reason.
    Unusable(Arc<str>),
}

const SEPARATOR: &str = " :: ";

impl Test {
    pub(crate) fn new(
        suite: &Arc<Suite>,
        config: &Arc<Config>,
        folder_in_suite: Arc<Path>,
        path_in_suite: &str,
        source: PathBuf,
        kind: Kind,
    ) -> Arc<Self> {
        let name = [&suite.name, SEPARATOR, path_in_suite].concat();
        Arc::new(Self {
            name,
            source,
            folder_in_suite,
            suite: suite.clone(),
            config: config.clone(),
            kind,
        })
    }

    /// lit's full name: `LLVM :: Transforms/SROA/basictest.ll`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The part of the name after the suite's.
    pub fn path_in_suite(&self) -> &str {
        &self.name[self.suite.name.len() + SEPARATOR.len()..]
    }

    /// The absolute path of its file.
    pub fn source(&self) -> &Path {
        &self.source
    }

    /// Its suite.
    pub fn suite(&self) -> &Arc<Suite> {
        &self.suite
    }

    /// The configuration of its folder.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Whether `names` has its full name or its path in the suite.
    pub(crate) fn is_among(&self, names: &[String]) -> bool {
        names.iter().any(|name| [self.name(), self.path_in_suite()].contains(&name.as_str()))
    }

    /// Whether it is a file with RUN lines, as opposed to a program.
    pub fn has_script(&self) -> bool {
        matches!(self.kind, Kind::Script)
    }
}
