//! The Python process that holds the configurations, for as long as their tests may run.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use wavelit_base::lock;
use wavelit_process::{Env, Limits, Resource, system};

use super::{Error, Process, Report, Role};
use crate::Options;
use crate::config::package;

/// How long a configuration's `atexit` handlers may take.
const TIME_TO_EXIT: Duration = Duration::from_secs(300);

/// Nothing cancels the host's work: ending it would cost every test, not one.
static NEVER: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub(crate) struct Host {
    process: Mutex<Option<Result<Process, Error>>>,
    inherited: Mutex<Inherited>,
}

/// What configurations have changed in their own process, which lit's tests would inherit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inherited {
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) environment: Option<Env>,
    pub(crate) limits: Limits,
}

/// A configuration that Python has loaded.
#[derive(Deserialize)]
pub(crate) struct Loaded {
    /// The number by which the host knows it.
    pub(crate) config: usize,
    pub(crate) attributes: Json,
    /// The major version of the lit package.
    pub(crate) lit: u32,
    changes: Changes,
}

#[derive(Deserialize)]
struct Changes {
    umask: Option<u16>,
    cwd: Option<PathBuf>,
    environment: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    limits: BTreeMap<String, Json>,
}

/// A file or a folder of a suite, with the numbers of its own configuration and the suite's.
#[derive(Serialize)]
pub(crate) struct Place {
    pub(crate) suite: usize,
    /// The suite's name, source root and exec root.
    pub(crate) names: [String; 3],
    pub(crate) root: Option<usize>,
    pub(crate) config: usize,
    pub(crate) path: Vec<String>,
}

/// A test that a format has found.
#[derive(Deserialize)]
pub(crate) struct Found {
    /// The number by which the workers know it.
    pub(crate) number: usize,
    pub(crate) path: String,
    pub(crate) source: PathBuf,
    pub(crate) group: Option<String>,
}

impl Host {
    /// Starts Python unless that has been tried. The tree of `file` may have its own lit package.
    pub(crate) fn start(&self, file: &Path, options: &Options) {
        let start = || {
            let mut process = Process::start(Role::Host, options)?;
            let text = |folder: &PathBuf| folder.to_string_lossy().into_owned();
            let source = crate::config::read(file).unwrap_or_default();
            let arguments = json!({
                "own": package::in_tree(file, &source).as_ref().map(text),
                "fallback": package::installed(options).as_ref().map(text),
                "settings": {
                    "path": options.path.iter().chain(&options.tools).map(text).collect::<Json>(),
                    "params": options.params,
                    "config_prefix": options.config_prefix,
                    "pass_env": options.passed_variables,
                    "noExecute": options.no_execute,
                    "per_test_coverage": options.per_test_coverage,
                    "gtest_sharding": options.gtest_shards.is_some(),
                },
            });
            let version: Option<u32> = process.call("start", arguments, &NEVER, &mut |_, _| {})?;
            version.map(|_| process).ok_or(Error::NoPackage)
        };
        lock(&self.process).get_or_insert_with(start);
    }

    /// Runs `file`, if there is one, on `base`: attributes, a configuration's number, or null for
    /// lit's defaults.
    pub(crate) fn load(
        &self,
        file: Option<&Path>,
        base: Json,
        report: &mut Report<'_>,
    ) -> Result<Loaded, Error> {
        let arguments = json!({ "path": file.map(Path::to_string_lossy), "base": base });
        let loaded: Loaded = self.call("load", arguments, report)?;
        let Changes { umask, cwd, environment, limits } = &loaded.changes;
        // Redirections and built-in commands make their files in this very process.
        umask.inspect(|&mask| system::set_umask(mask));
        let resources = [
            ("RLIMIT_AS", Resource::Memory),
            ("RLIMIT_FSIZE", Resource::FileSize),
            ("RLIMIT_NOFILE", Resource::OpenFiles),
            ("RLIMIT_STACK", Resource::Stack),
        ];
        let limit = |(name, resource)| Some((resource, limits.get(name)?.as_u64()));
        let resources = resources.into_iter().filter_map(limit).collect();
        *lock(&self.inherited) = Inherited {
            cwd: cwd.clone(),
            environment: environment.as_ref().map(Env::from_iter),
            limits: Limits { umask: None, resources },
        };
        Ok(loaded)
    }

    /// Calls the function that a configuration has as its `parallelism_group`.
    pub(crate) fn group(
        &self,
        place: &Place,
        report: &mut Report<'_>,
    ) -> Result<Option<String>, Error> {
        self.call("group", json!({ "place": place }), report)
    }

    /// Asks the format of a place for its tests.
    pub(crate) fn find(&self, place: &Place, report: &mut Report<'_>) -> Result<Vec<Found>, Error> {
        self.call("find", json!({ "place": place }), report)
    }

    pub(crate) fn inherited(&self) -> Inherited {
        lock(&self.inherited).clone()
    }

    /// Lets Python exit as lit does, with its threads and its `atexit` handlers.
    pub(crate) fn finish(&self) {
        if let Some(Ok(mut process)) = lock(&self.process).take() {
            process.send(&json!(["exit", {}]));
            // Its end is the only answer.
            let _ = process.receive::<()>(&NEVER, Some(TIME_TO_EXIT), &mut |_, _| {});
        }
    }

    pub(super) fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Json,
        report: &mut Report<'_>,
    ) -> Result<T, Error> {
        match lock(&self.process).as_mut().ok_or(Error::Ended)? {
            Ok(process) => process.call(method, arguments, &NEVER, report),
            Err(error) => Err(error.clone()),
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.finish();
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}
