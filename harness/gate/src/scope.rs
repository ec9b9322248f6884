//! What tests are called in a baseline, and which of those names a run speaks for.
//!
//! A test of a configured suite goes by lit's name. A plain folder's suite begins wherever the
//! command line does, so its tests go by their paths, from the folder that the baseline knows.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelit_base::files::with_slashes;
use wavelit_lit::{Suite, Test};
use wavelit_process::system;

use crate::BaselineError;

const SEPARATOR: &str = " :: ";

/// The part of the tree that a run searched.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The keys of the files and folders that were named.
    pub(crate) searched: BTreeSet<String>,
    /// The folder that holds all the plain folders of the run, and that their keys start from.
    pub(crate) plain_root: Option<String>,
    /// The files and folders that were named, as absolute paths.
    pub(crate) paths: Vec<String>,
    /// The folder of each configured suite that has tests, by the suite's name.
    pub(crate) suites: BTreeMap<String, String>,
    /// For a suite whose tests lie outside the paths, the key whose search led to it.
    pub(crate) entrances: BTreeMap<String, String>,
}

impl Scope {
    /// The scope of a run that was given `paths`, and found `tests` there.
    pub fn new(paths: &[PathBuf], tests: &[Arc<Test>]) -> Self {
        let mut suites: Vec<&Suite> = Vec::new();
        for test in tests {
            if !suites.iter().rev().any(|suite| std::ptr::eq(*suite, &**test.suite())) {
                suites.push(test.suite());
            }
        }
        let plain = suites.iter().filter(|suite| !suite.is_configured);
        let plain_root = plain.map(|suite| suite.source_root.as_path()).reduce(|common, root| {
            common.ancestors().find(|ancestor| root.starts_with(ancestor)).unwrap_or(common)
        });
        let plain_root = plain_root.map(with_slashes);
        let mut scope = Self { plain_root, ..Self::default() };

        let paths: Vec<_> = paths.iter().map(|path| real(path)).collect();
        scope.paths = paths.iter().map(|path| with_slashes(path)).collect();
        let mut outside = Vec::new();
        for suite in suites {
            let before = scope.searched.len();
            for root in [Some(&suite.source_root), suite.exec_root.as_ref()].into_iter().flatten() {
                let root = real(root);
                for path in &paths {
                    let whole = root.starts_with(path).then_some(Path::new(""));
                    if let Some(part) = whole.or(path.strip_prefix(&root).ok()) {
                        scope.searched.insert(scope.key_in(suite, &with_slashes(part)));
                    }
                }
            }
            if suite.is_configured {
                let root = with_slashes(&real(&suite.source_root));
                let is_first = scope.suites.insert(suite.name.clone(), root).is_none();
                outside.extend((is_first && scope.searched.len() == before).then_some(suite));
            }
        }
        // Such as LLVM's unit tests, which a folder among its other tests configures.
        let entrance = scope.searched.first().filter(|key| !is_plain(key));
        if let Some(entrance) = entrance.filter(|_| paths.len() == 1).cloned() {
            for suite in outside {
                scope.searched.insert(scope.key_in(suite, ""));
                scope.entrances.insert(suite.name.clone(), entrance.clone());
            }
        }
        scope
    }

    /// A test's name in a baseline.
    pub fn key<'a>(&self, test: &'a Test) -> Cow<'a, str> {
        self.plain_key(test).map_or(Cow::Borrowed(test.name()), Cow::Owned)
    }

    /// The key of a test in a plain folder.
    pub fn plain_key(&self, test: &Test) -> Option<String> {
        (!test.suite().is_configured).then(|| self.key_in(test.suite(), test.path_in_suite()))
    }

    fn key_in(&self, suite: &Suite, path: &str) -> String {
        if suite.is_configured {
            return [&suite.name, SEPARATOR, path].concat();
        }
        let root = with_slashes(&suite.source_root);
        let common = self.plain_root.as_deref().unwrap_or_default();
        let folder = root.strip_prefix(common).unwrap_or(&root).trim_start_matches('/');
        if folder.is_empty() { path.to_owned() } else { [folder, "/", path].concat() }
    }

    /// Whether discovery would have found a test with this key, if there were one.
    pub fn covers(&self, key: &str) -> bool {
        self.searched.iter().any(|searched| match key.strip_prefix(searched.as_str()) {
            Some(_) if searched.is_empty() => is_plain(key),
            Some(rest) => {
                rest.is_empty()
                    || rest.starts_with('/')
                    || searched.ends_with('/')
                    || searched.ends_with(SEPARATOR)
            }
            None => false,
        })
    }

    /// What to put before this run's plain keys to get those of a baseline, which may have been
    /// recorded from a folder higher up. That folder is the one in which most of them exist.
    pub fn plain_prefix<'a>(
        &self,
        keys: impl Iterator<Item = &'a str>,
    ) -> Result<String, BaselineError> {
        const SAMPLE_SIZE: usize = 32;
        let Some(root) = self.plain_root.as_deref().map(Path::new) else { return Ok("".into()) };
        let mut keys: Vec<_> = keys.filter(|key| is_plain(key)).collect();
        keys.sort_unstable();
        let sample = keys.iter().step_by(keys.len() / SAMPLE_SIZE + 1);
        let missing =
            |folder: &Path| sample.clone().filter(|key| !folder.join(key).exists()).count();
        let anchor = root.ancestors().min_by_key(|folder| missing(folder)).unwrap_or(root);
        // To go on would take every entry for that of a deleted test.
        if !keys.is_empty() && missing(anchor) == sample.len() && root.is_dir() {
            let nearby = root.ancestors().take(2).flat_map(fs::read_dir).flatten().flatten();
            if let Some(other) = nearby.map(|entry| entry.path()).find(|it| missing(it) == 0) {
                return Err(BaselineError::OtherFolder(other, root.into()));
            }
        }
        let below = root.strip_prefix(anchor).unwrap_or(root);
        Ok(below.iter().map(|name| format!("{}/", name.display())).collect())
    }
}

/// Whether a key is that of a test in a plain folder.
pub fn is_plain(key: &str) -> bool {
    split_name(key).is_none()
}

/// Splits lit's name for a test into the suite and the path. Setting up a substring search would
/// cost more than all else that a report does with a name.
pub fn split_name(name: &str) -> Option<(&str, &str)> {
    let at = name
        .as_bytes()
        .windows(SEPARATOR.len())
        .position(|window| window == SEPARATOR.as_bytes())?;
    Some((&name[..at], &name[at + SEPARATOR.len()..]))
}

/// `path` without links, or at least from the root if it does not exist.
pub fn real(path: &Path) -> PathBuf {
    system::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.to_owned())
}

/// `path` from `folder` if it is within that, with the slashes that reports have on any system.
pub(crate) fn path_from(folder: &Path, path: &Path) -> String {
    let real = system::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let relative = path.strip_prefix(folder).or(real.strip_prefix(folder));
    with_slashes(relative.unwrap_or(path))
}
