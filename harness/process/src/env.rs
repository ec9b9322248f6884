//! Environment variables, shared between tests and never copied to change a few.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::Arc;

/// A set of environment variables. Collect one for each suite; clones share it.
#[derive(Clone, Debug, Default)]
pub struct Env {
    shared: Option<Arc<BTreeMap<OsString, OsString>>>,
    /// What differs from `shared`, each name once. `None` removes a variable.
    changes: Vec<(OsString, Option<OsString>)>,
}

impl Env {
    /// The value of a variable.
    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        let name = name.as_ref();
        match self.changes.iter().find(|(changed, _)| is_same(changed, name)) {
            Some((_, value)) => value.as_deref(),
            None if cfg!(windows) => Some(self.iter().find(|(known, _)| is_same(known, name))?.1),
            None => self.shared.as_ref()?.get(name).map(OsString::as_os_str),
        }
    }

    /// Sets a variable in this copy only.
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.change(name.into(), Some(value.into()));
    }

    /// Removes a variable from this copy only.
    pub fn remove(&mut self, name: impl Into<OsString>) {
        self.change(name.into(), None);
    }

    /// Where programs are looked for.
    pub fn search_path(&self) -> &OsStr {
        self.get("PATH").filter(|path| !path.is_empty()).unwrap_or(crate::os::DEFAULT_PATH.as_ref())
    }

    /// Every variable once, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let shared = self.shared.iter().flat_map(|shared| shared.iter());
        let kept =
            shared.filter(|(name, _)| self.changes.iter().all(|change| !is_same(&change.0, name)));
        let set = self.changes.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        kept.chain(set).map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// Whether this copy has another value for a variable than the set that it was cloned from.
    #[cfg(resident)]
    pub(crate) fn is_changed(&self, name: &OsStr) -> bool {
        self.get(name) != self.shared.as_ref().and_then(|it| Some(&**it.get(name)?))
    }

    fn change(&mut self, name: OsString, value: Option<OsString>) {
        match self.changes.iter_mut().find(|(changed, _)| is_same(changed, &name)) {
            Some(change) => change.1 = value,
            None => self.changes.push((name, value)),
        }
    }
}

/// Windows ignores the case of a variable's name.
fn is_same(name: &OsStr, other: &OsStr) -> bool {
    if cfg!(windows) { name.eq_ignore_ascii_case(other) } else { name == other }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let shared = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self { shared: Some(Arc::new(shared.collect())), changes: Vec::new() }
    }
}
