//! LLVM's releases as data.
//!
//! Each difference between them is a named row in `changes`, or a name in `vocabulary`. Only this
//! folder can make a range of releases, so other code can ask [`Dialect::has`] and nothing else.

pub(crate) mod changes;
pub(crate) mod vocabulary;

use std::fmt;

/// A release of LLVM that the analyzer can imitate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(u32);

impl Release {
    /// Every known release, oldest first.
    pub const ALL: &[Self] = &[
        Self(14),
        Self(15),
        Self(16),
        Self(17),
        Self(18),
        Self(19),
        Self(20),
        Self(21),
        Self(22),
        Self(23),
        Self(24),
    ];

    /// The newest known release.
    pub const NEWEST: Self = Self::ALL[Self::ALL.len() - 1];

    /// The release with this major version, if it is known.
    pub fn new(major: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|release| release.0 == major)
    }

    /// The known release that is closest to this major version.
    pub fn nearest(major: u32) -> Self {
        Self(major.clamp(Self::ALL[0].0, Self::NEWEST.0))
    }

    /// Whether this release's `opt` or `llc` still has, or already has, a pass or an option.
    ///
    /// It is false only for names that came or went with an analysis, such as `print<divergence>`.
    pub fn knows(self, name: &str) -> bool {
        Dialect { release: self, sound: false }.has(vocabulary::tool_word(name))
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

impl Releases {
    pub const ALL: Self = since(0);
}

const fn between(first: u32, last: u32) -> Releases {
    Releases { first, last }
}

const fn since(first: u32) -> Releases {
    between(first, u32::MAX)
}

const fn until(last: u32) -> Releases {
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

    /// What this release has of a thing that has changed several times.
    pub fn choose<T: Copy, const N: usize>(self, rows: &[(Releases, T); N]) -> T {
        rows.iter().find(|(releases, _)| self.has(*releases)).expect("rows cover every release").1
    }

    /// Whether this syntax may be read.
    pub fn accepts(self, syntax: Releases) -> bool {
        self.sound || self.has(syntax)
    }
}
