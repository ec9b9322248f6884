//! The settings that apply to the tests of one folder, and where they come from.
//!
//! A [`Loader`] builds each folder's attributes from its parent's. A lit configuration file goes
//! to the native evaluator in `subset` first, and to real Python only if that refuses it.

mod build;
mod defaults;
mod error;
mod loader;
pub(crate) mod package;
mod probe;
mod release;
mod resolve;
mod subset;
mod toml;
mod tree;
mod value;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use wavelit_shell::{Dialect, Env};

use crate::script::Substitution;
use crate::version::Version;

pub use self::error::DiscoveryError;
pub(crate) use self::error::Fault;
pub(crate) use self::loader::{Files, Layer, Loader, Root};
pub(crate) use self::tree::is_llvm_test_folder;

/// The largest configuration file that is read natively.
const SIZE_LIMIT: u64 = 16 << 20;

pub(crate) fn read(file: &Path) -> io::Result<String> {
    crate::decode(wavelit_base::files::read_regular(file, SIZE_LIMIT)?)
}

/// The settings for the tests of one folder.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) format: Format,
    pub(crate) suffixes: Vec<String>,
    pub(crate) excludes: Vec<String>,
    pub(crate) standalone_tests: bool,
    pub(crate) unsupported: bool,
    pub(crate) features: BTreeSet<String>,
    pub(crate) limit_to_features: BTreeSet<String>,
    pub(crate) environment: Env,
    pub(crate) substitutions: Vec<Arc<Substitution>>,
    pub(crate) recursion_limit: Option<u32>,
    /// Commands that run before each test's own.
    pub(crate) preamble: Vec<String>,
    pub(crate) pipefail: bool,
    pub(crate) resident: bool,
    pub(crate) retries: Option<u32>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) per_test_coverage: bool,
    /// A name, and how many tests of that name may run at once.
    pub(crate) parallelism_group: Option<(String, usize)>,
    /// The lit whose rules its scripts follow.
    pub(crate) version: Version,
    pub(crate) release: Option<u32>,
    pub(crate) tools: Tools,
}

impl Config {
    /// The release of LLVM that the command line, a `wavelit.toml`, the checkout, the tools or the
    /// build tree names, in that order.
    pub fn release(&self) -> Option<u32> {
        self.release
    }

    /// The features that `REQUIRES:` and the like can ask about, in order.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().map(String::as_str)
    }

    /// Whether it leaves out the file or folder of this name.
    pub fn excludes(&self, name: &str) -> bool {
        self.excludes.iter().any(|excluded| excluded == name)
    }

    /// Whether none of its tests can run here.
    pub fn is_unsupported(&self) -> bool {
        self.unsupported
    }

    /// The variables that its tests start with.
    pub fn environment(&self) -> &Env {
        &self.environment
    }

    /// Each pattern with its replacement, in the order in which they apply.
    pub fn substitutions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.substitutions.iter().map(|each| (each.pattern.source(), each.replacement.as_str()))
    }
}

/// Which `opt` and `llc` a test gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tools {
    /// The real programs.
    Real,
    /// The bundled ones, as this release of LLVM or else as the newest.
    Bundled(Option<u32>),
}

impl Tools {
    /// The programs that the bundled tools stand in for.
    pub(crate) const BUNDLED: [&str; 2] = ["opt", "llc"];
}

/// How a folder's tests are found and run.
#[derive(Clone, Debug)]
pub(crate) enum Format {
    /// The configuration sets none, so the folder has no tests.
    Missing,
    Script(Dialect),
    Executable,
    GoogleTest(GoogleTestFormat),
    /// Python finds and executes the tests.
    Python,
    /// The folder's tests cannot be run, for this reason.
    Unusable(DiscoveryError),
}

#[derive(Clone, Debug)]
pub(crate) struct GoogleTestFormat {
    pub(crate) folders: Vec<String>,
    pub(crate) suffixes: Vec<String>,
    pub(crate) prefixes: Vec<String>,
    /// The words that come before the program.
    pub(crate) run_under: Vec<String>,
    /// The interpreter for programs that end in `.py`.
    pub(crate) python: String,
}

/// How much a remark matters that does not stop discovery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// It traces how the configuration was loaded.
    Debug,
    /// It is for information.
    Note,
    /// Something is probably wrong.
    Warning,
}
