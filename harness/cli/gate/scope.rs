//! What tests are called in a baseline, and which of those names a run speaks for.
//!
//! A test of a configured suite goes by lit's name. A plain folder's suite begins wherever the
//! command line does, so its tests go by their paths, from the folder that the baseline knows.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;
use serde::{Deserialize, Serialize};
use wavelit_lit::{Suite, Test};

const SEPARATOR: &str = " :: ";

/// The part of the tree that a run searched.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scope {
    /// The keys of the files and folders that were named.
    searched: BTreeSet<String>,
    /// The folder that holds all the plain folders of the run, and that their keys start from.
    plain_root: Option<String>,
}

impl Scope {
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
        let plain_root = plain_root.map(|root| root.to_string_lossy().into_owned());
        let mut scope = Self { searched: BTreeSet::new(), plain_root };

        let paths: Vec<_> = paths.iter().map(|path| real(path)).collect();
        for suite in suites {
            for root in [Some(&suite.source_root), suite.exec_root.as_ref()].into_iter().flatten() {
                let root = real(root);
                for path in &paths {
                    let whole = root.starts_with(path).then_some(Path::new(""));
                    if let Some(part) = whole.or(path.strip_prefix(&root).ok()) {
                        scope.searched.insert(scope.key_in(suite, &part.to_string_lossy()));
                    }
                }
            }
        }
        scope
    }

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
        let root = suite.source_root.to_string_lossy();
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
    pub fn plain_prefix<'a>(&self, keys: impl Iterator<Item = &'a str>) -> anyhow::Result<String> {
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
                bail!(
                    "the baseline was recorded in {}, and has none of the tests of {}: record \
                     one from a folder that holds both, or keep one for each",
                    other.display(),
                    root.display()
                );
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

pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}
