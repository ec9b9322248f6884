//! LLVM's releases as data. What differs between them is listed in `changes`.

use std::fmt;

/// A release of LLVM that the analyzer can imitate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(u32);

impl Release {
    /// Every known release, oldest first.
    pub const ALL: &[Self] = &[Self(16), Self(21), Self(22), Self(23), Self(24)];

    /// The newest known release.
    pub const NEWEST: Self = Self::ALL[Self::ALL.len() - 1];

    /// The release with this major version, if it is known.
    pub fn new(major: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|release| release.0 == major)
    }

    /// The major version.
    pub fn major(self) -> u32 {
        self.0
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The releases in which some behaviour holds, both ends included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Releases {
    first: u32,
    last: u32,
}

pub(crate) const fn between(first: u32, last: u32) -> Releases {
    Releases { first, last }
}

pub(crate) const fn since(first: u32) -> Releases {
    between(first, u32::MAX)
}

pub(crate) const fn until(last: u32) -> Releases {
    between(0, last)
}

/// Whose language and rules apply.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub release: Release,
    /// Our own rules: the release's, with its holes repaired, reading every release's syntax.
    pub sound: bool,
}

impl Dialect {
    /// Whether the release behaves this way.
    pub fn has(self, behaviour: Releases) -> bool {
        (behaviour.first..=behaviour.last).contains(&self.release.0)
    }

    /// Whether this syntax may be read.
    pub fn accepts(self, syntax: Releases) -> bool {
        self.sound || self.has(syntax)
    }
}
