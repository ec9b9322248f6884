//! Which tools a shard has tested, for `wavelit merge` to compare.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use wavelit_lit::{Options, Test, TestResult};
use wavelit_process::system::executable;

use super::examiner::Programs;

/// Tools that are asked even if no test of this shard runs them, so that any two shards share one.
const MAIN_TOOLS: [&str; 5] = ["opt", "llc", "clang", "mlir-opt", "ld.lld"];

/// Where CI systems name the commit. Two builds between releases have one version, but not that.
const COMMIT_VARIABLES: [&str; 2] = ["GITHUB_SHA", "CI_COMMIT_SHA"];

#[derive(Default)]
pub(super) struct Versions {
    /// Each with a test whose environment it runs in.
    programs: BTreeMap<PathBuf, Arc<Test>>,
    /// The releases that the bundled tools acted as, by the folder of the tests that had them.
    bundled: BTreeMap<String, u32>,
}

impl Versions {
    pub fn new(tests: &[Arc<Test>], options: &Options) -> Self {
        let mut versions = Self::default();
        for of_suite in tests.chunk_by(|left, right| Arc::ptr_eq(left.suite(), right.suite())) {
            let folders = of_suite[0].config().tool_folders(options);
            for name in MAIN_TOOLS.map(|name| [name, std::env::consts::EXE_SUFFIX].concat()) {
                let found = folders.iter().find_map(|it| executable(&it.join(&name)));
                versions.programs.extend(found.map(|file| (file, of_suite[0].clone())));
            }
        }
        versions
    }

    pub fn note(&mut self, result: &mut TestResult) {
        if let Some(release) = result.stand_in {
            let name = result.test.name();
            let folder = name.rsplit_once('/').map_or(&*result.test.suite().name, |it| it.0);
            self.bundled.insert(format!("the bundled tools in {folder}"), release);
        }
        for program in result.detach::<Programs>().into_iter().flat_map(|it| it.0) {
            self.programs.entry(program).or_insert_with(|| result.test.clone());
        }
    }

    /// Asks only the tools under test: a test's own script might do anything with `--version`.
    pub fn ask(&self, options: &Options, cancel: &AtomicBool) -> BTreeMap<String, String> {
        let mut versions = BTreeMap::new();
        for (program, test) in &self.programs {
            let name = program.file_stem().unwrap_or_default().to_string_lossy();
            let folders = test.config().tool_folders(options);
            if MAIN_TOOLS.contains(&&*name) || folders.iter().any(|it| program.parent() == Some(it))
            {
                let version = test.config().version_of(program, cancel);
                versions.extend(version.map(|version| (name.into_owned(), version)));
            }
        }
        versions.extend(self.bundled.iter().map(|(name, it)| (name.clone(), it.to_string())));
        let commit = COMMIT_VARIABLES.into_iter().find_map(crate::files::variable);
        versions.extend(commit.map(|it| ("the commit".to_owned(), it.to_string_lossy().into())));
        versions
    }
}
