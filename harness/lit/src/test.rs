//! A discovered test and the suite that it belongs to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::config::{Config, DiscoveryError};
use crate::process::Unanswered;
use crate::python::Host;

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
    /// Whether it runs on LLVM's defaults instead of on a lit configuration.
    pub(crate) is_preset: bool,
    /// The configuration file that those replace, since it needs a build tree.
    pub skipped_config: Option<PathBuf>,
    /// Its position among the suites of one discovery.
    pub(crate) index: usize,
    /// The Python that they share.
    pub(crate) python: Arc<Host>,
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
    /// The `--gtest_filter` that leaves out some of its cases.
    pub(crate) case_filter: OnceLock<String>,
}

/// How a test is run.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// By its RUN lines.
    Script,
    /// As a program, which passes by exiting with zero.
    Executable,
    /// As a GoogleTest program, or one of so many shards of it. Its cases are `Group.Name`.
    GoogleTest { shard: Option<(usize, usize)>, cases: Arc<[String]> },
    /// Not at all: it stands for a GoogleTest program that did not list its cases.
    Unlisted(Arc<Unanswered>),
    /// As the one case of a GoogleTest program that has this full name.
    GoogleTestCase(String),
    /// By a format written in Python, which knows it by this number.
    Python(usize),
    /// Not at all, for this reason.
    Unusable(DiscoveryError),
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
            case_filter: OnceLock::new(),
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

    /// Whether it is one case of a GoogleTest program.
    pub fn is_case(&self) -> bool {
        matches!(self.kind, Kind::GoogleTestCase(_))
    }

    /// If it runs a GoogleTest program, what the names of that program's cases begin with.
    pub fn prefix_of_cases(&self) -> Option<&str> {
        let dropped = match self.kind {
            Kind::GoogleTest { .. } => 2,
            Kind::Unlisted(_) => 1,
            _ => return None,
        };
        let path = self.path_in_suite();
        let kept = path.rmatch_indices('/').nth(dropped - 1).map_or(0, |(at, _)| at + 1);
        Some(&self.name[..self.name.len() - path.len() + kept])
    }

    /// The full names of the cases of its GoogleTest program, if it runs one.
    pub fn case_names(&self) -> impl Iterator<Item = String> {
        let prefix = self.prefix_of_cases().unwrap_or_default();
        self.cases().iter().map(move |case| format!("{prefix}{}", case.replacen('.', "/", 1)))
    }

    fn cases(&self) -> &[String] {
        if let Kind::GoogleTest { cases, .. } = &self.kind { cases } else { &[] }
    }

    /// Limits it to the cases that are `chosen`, in the order of [`case_names`](Self::case_names).
    /// Returns whether any of those falls to this shard.
    pub fn choose_cases(&self, chosen: &[bool]) -> bool {
        let those = |wanted: bool| {
            let cases = self.cases().iter().zip(chosen).filter(|(_, is)| **is == wanted);
            cases.map(|(case, _)| case.as_str()).collect::<Vec<_>>()
        };
        let (kept, dropped) = (those(true), those(false));
        if !kept.is_empty() && !dropped.is_empty() {
            self.case_filter.get_or_init(|| match kept.len() <= dropped.len() {
                true => kept.join(":"),
                false => format!("-{}", dropped.join(":")),
            });
        }
        // GoogleTest deals the cases that pass its filter to the shards in turn.
        let first = if let Kind::GoogleTest { shard: Some((index, _)), .. } = self.kind {
            index
        } else {
            0
        };
        first < kept.len()
    }

    /// Whether some of its cases are left out.
    pub fn is_narrowed(&self) -> bool {
        self.case_filter.get().is_some()
    }

    /// Whether it is a file with RUN lines, as opposed to a program.
    pub fn has_script(&self) -> bool {
        matches!(self.kind, Kind::Script)
    }
}
