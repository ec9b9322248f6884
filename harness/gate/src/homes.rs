//! Where a baseline's suites are, so that a run can tell one that has vanished or changed its
//! name from one that it was not asked to run.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::baseline::Baseline;
use crate::scope::{Scope, real, split_name};

/// More suites than this within each other are a circle in a damaged file.
const NESTING_LIMIT: usize = 16;

/// A baseline's suites, as one run sees them.
pub(crate) struct Homes<'a> {
    baseline: &'a Baseline,
    /// The folder that holds the baseline.
    folder: PathBuf,
    scope: &'a Scope,
}

impl<'a> Homes<'a> {
    pub fn new(baseline: &'a Baseline, file: &Path, scope: &'a Scope) -> Self {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        Self { baseline, folder: real(folder.unwrap_or(Path::new("."))), scope }
    }

    /// Whether the run would have found `suite`, which it has not.
    pub fn is_missed(&self, suite: &str) -> bool {
        let homes = std::iter::successors(self.place(suite), |it| self.place(split_name(it)?.0));
        let mut keys = homes.take(NESTING_LIMIT).filter(|place| split_name(place).is_some());
        let is_searched = |root: PathBuf| self.scope.paths.iter().any(|it| root.starts_with(it));
        !self.scope.suites.contains_key(suite)
            && (keys.any(|key| self.scope.covers(key)) || self.root(suite).is_some_and(is_searched))
    }

    /// The folder that holds the tests of `suite`, or held them.
    pub fn root(&self, suite: &str) -> Option<PathBuf> {
        let (mut suite, mut below) = (suite, PathBuf::new());
        for _ in 0..NESTING_LIMIT {
            if let Some(root) = self.scope.suites.get(suite) {
                return Some(Path::new(root).join(below));
            }
            let place = self.place(suite)?;
            let Some((outer, path)) = split_name(place) else {
                return Some(self.beside_the_others(place).join(below));
            };
            (suite, below) = (outer, Path::new(path).join(below));
        }
        None
    }

    /// The tests may have moved as a whole, or have run in another checkout.
    fn beside_the_others(&self, place: &str) -> PathBuf {
        let recorded = |place: &str| normal(&self.folder.join(place));
        let moved = self.scope.suites.iter().find_map(|(suite, root)| {
            let other = self.place(suite).filter(|place| split_name(place).is_none())?;
            Some(normal(&Path::new(root).join(relative(&recorded(other), &recorded(place))?)))
        });
        moved.unwrap_or_else(|| recorded(place))
    }

    fn place(&self, suite: &str) -> Option<&'a str> {
        self.baseline.homes.get(suite).map(|home| &*home.place)
    }

    /// Where to record that `suite` is, unless the baseline knows better than this run.
    fn found(&self, suite: &str, root: &Path) -> Option<String> {
        let others = self.scope.suites.iter().filter(|(_, other)| Path::new(other) != root);
        let around =
            others.filter_map(|(name, other)| Some((root.strip_prefix(other).ok()?, name)));
        if let Some((path, outer)) = around.min_by_key(|(path, _)| path.as_os_str().len()) {
            return Some(format!("{outer} :: {}", with_slashes(path)));
        } else if let Some(key) = self.scope.entrances.get(suite) {
            return Some(key.clone());
        }
        let outer = self.place(suite).and_then(split_name).map(|(outer, _)| outer);
        let is_unseen = |outer| !self.scope.suites.contains_key(outer) && !self.is_missed(outer);
        let path = relative(&self.folder, root).filter(|_| root.is_dir());
        path.filter(|_| !outer.is_some_and(is_unseen)).map(|path| with_slashes(&path))
    }
}

/// Notes where the run's suites are, and forgets those that have no entry left.
pub(crate) fn update(baseline: &mut Baseline, file: &Path, scope: &Scope) {
    let homes = Homes::new(baseline, file, scope);
    let found = |(suite, root): (&String, &String)| {
        Some((suite.clone(), homes.found(suite, Path::new(root))?))
    };
    for (suite, place) in scope.suites.iter().filter_map(found).collect::<Vec<_>>() {
        baseline.homes.entry(suite).or_default().place = place;
    }
    let listed: FxHashSet<_> =
        baseline.lines.keys().filter_map(|key| Some(split_name(key)?.0)).collect();
    baseline.homes.retain(|suite, _| listed.contains(&**suite));
}

/// The way from one absolute path to another, unless it leads through the top.
fn relative(from: &Path, to: &Path) -> Option<PathBuf> {
    let (ups, common) = from.ancestors().enumerate().find(|(_, above)| to.starts_with(above))?;
    let down = to.strip_prefix(common).ok().filter(|_| ups == 0 || common.parent().is_some())?;
    Some(std::iter::repeat_n(Component::ParentDir, ups).chain(down.components()).collect())
}

fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

fn with_slashes(path: &Path) -> String {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
    if names.is_empty() { ".".to_owned() } else { names.join("/") }
}
