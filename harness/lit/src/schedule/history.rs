//! How long each test took last time and whether it failed, in lit's `.lit_test_times.txt` form.
//!
//! A suite with a build folder keeps the file there, as under lit. For any other, nothing is added
//! to the source tree: its times go to the user's cache, and only when they are worth having.

use std::hash::BuildHasher;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelit_base::files::{self, FileError, Placement};

use super::times::Times;
use crate::{Code, Options, Suite, Test, TestResult};

const FILE_NAME: &str = ".lit_test_times.txt";

/// The cache holds at most this many suites. One that lands on another's slot replaces it.
const CACHE_SLOTS: u64 = 251;

/// Where all tests pass and none takes this long, their order does not matter.
const WORTH_ORDERING: Duration = Duration::from_millis(250);

/// The earlier results of the tests of some suites, and the new ones to add to them.
pub struct History {
    suites: FxHashMap<usize, Record>,
}

struct Record {
    file: Option<PathBuf>,
    /// The first line of a file in the cache, which says whose it is. Otherwise empty.
    header: String,
    earlier: Times,
    new: Vec<(Arc<Test>, f64)>,
}

impl History {
    /// Reads what is known of the suites of `tests`. Lines that make no sense are skipped.
    pub fn load(tests: &[Arc<Test>], options: &Options) -> Self {
        let mut suites = FxHashMap::default();
        for test in tests {
            suites.entry(test.suite.index).or_insert_with(|| Record::load(&test.suite, options));
        }
        Self { suites }
    }

    /// Whether `test` failed when it last ran, and how long it took. Zero if it has never run.
    pub fn previous(&self, test: &Test) -> (bool, Duration) {
        let record = self.suites.get(&test.suite.index);
        let seconds =
            record.and_then(|record| record.earlier.0.get(test.path_in_suite())).unwrap_or(&0.0);
        (*seconds < 0.0, Duration::try_from_secs_f64(seconds.abs()).unwrap_or_default())
    }

    /// Notes a result, unless the test did not reach its end.
    pub fn record(&mut self, result: &TestResult) {
        let (code, seconds) = (result.code(), result.elapsed.as_secs_f64());
        if let Some(record) =
            self.suites.get_mut(&result.test.suite.index).filter(|_| code > Code::Skipped)
        {
            record.new.push((
                result.test.clone(),
                if code.is_failure() { -seconds.max(1e-6) } else { seconds },
            ));
        }
    }

    /// Makes the new results the earlier ones, for another run in this process.
    pub fn begin_again(&mut self) {
        for Record { earlier, new, .. } in self.suites.values_mut() {
            earlier.0.extend(new.drain(..).map(|(test, time)| (test.path_in_suite().into(), time)));
        }
    }

    /// Adds the new results to each suite's file, keeping what other runs have added meanwhile.
    /// Returns the files that could not be written.
    pub fn save(&self) -> Vec<FileError> {
        let mut errors = Vec::new();
        for record in self.suites.values().filter(|record| record.is_worth_saving()) {
            if let Some(file) = &record.file
                && let Err(reason) = record.save(file)
                // Nobody asked for the cache, so nobody needs to hear that it is out of reach.
                && record.header.is_empty()
            {
                errors.push(reason);
            }
        }
        errors
    }
}

impl Record {
    fn load(suite: &Suite, options: &Options) -> Self {
        let beside_sources = suite.source_root.join(FILE_NAME);
        let own = suite.exec_root.as_ref().map(|root| root.join(FILE_NAME));
        let (file, header) = match own.filter(|file| *file != beside_sources || file.exists()) {
            Some(file) => (Some(file), String::new()),
            None => (cache_file(suite, options), format!("# {:?}\n", suite.source_root)),
        };
        let earlier = file.as_deref().and_then(|file| read(file, &header));
        let earlier = earlier.or_else(|| read(&beside_sources, "")).unwrap_or_default();
        Self { file, header, earlier, new: Vec::new() }
    }

    fn is_worth_saving(&self) -> bool {
        let matters = |seconds: &f64| !(0.0..WORTH_ORDERING.as_secs_f64()).contains(seconds);
        let mut changes = self.new.iter().flat_map(|(test, seconds)| {
            [Some(seconds), self.earlier.0.get(test.path_in_suite())].into_iter().flatten()
        });
        changes.any(|seconds| self.header.is_empty() || matters(seconds))
    }

    fn save(&self, file: &Path) -> Result<(), FileError> {
        files::prepare(file)?;
        // Without the lock, the later of two runs would only lose the other's times.
        let _lock = files::lock(file);
        let mut times = read(file, &self.header).unwrap_or_else(|| self.earlier.clone());
        times.0.extend(
            self.new.iter().map(|(test, seconds)| (test.path_in_suite().to_owned(), *seconds)),
        );
        files::write(file, Placement::Replace, |out| write!(out, "{}{times}", self.header))
    }
}

fn cache_file(suite: &Suite, options: &Options) -> Option<PathBuf> {
    let default = || match cfg!(windows) {
        true => options.variable("LOCALAPPDATA").map(PathBuf::from),
        false => Some(Path::new(options.variable("HOME")?).join(".cache")),
    };
    let cache = options.variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(default)?;
    let slot = FxBuildHasher.hash_one(&suite.source_root) % CACHE_SLOTS;
    Some(cache.join(format!("wavelit/times/{slot}")))
}

fn read(file: &Path, header: &str) -> Option<Times> {
    let bytes = files::read_regular(file, files::INPUT_LIMIT).ok()?;
    Some(Times::parse(String::from_utf8_lossy(&bytes).strip_prefix(header)?))
}
