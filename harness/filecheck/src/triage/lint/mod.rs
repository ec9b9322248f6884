//! Finds directives that silently test nothing.
//!
//! `spelling` reads a file's text for what FileCheck passes over. `patterns` reads its parsed
//! directives, and `outputs` compares its `CHECK-NOT`s with what was really printed.

mod captures;
mod forbidden;
mod mutate;
mod near_miss;
mod patterns;
mod spelling;

use std::collections::BTreeMap;

pub use captures::greedy_captures;
pub use forbidden::outputs;
pub use mutate::mutate;
pub use patterns::patterns;
pub use spelling::{Prefixes, spelling};

/// Something in a test that does not do what it seems to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub line: usize,
    pub rule: Rule,
    pub message: String,
    /// What to do about it.
    pub fix: String,
}

/// A kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    MisspeltDirective,
    MissingColon,
    BadSuffix,
    UnusedPrefix,
    NoFileCheck,
    RunAfterEnd,
    MisspeltFeature,
    PerlEscape,
    NotEmptyRange,
    NotOutOfRange,
    NotConsumed,
    NotNearMiss,
    ShadowedSuffix,
    UnboundCapture,
    GreedyCapture,
    NoInput,
    UnknownSubstitution,
    WritesOutside,
    StaleTemporary,
    NeverRun,
    NeverSupported,
    NoticesNothing,
}

impl Rule {
    pub const ALL: [Self; 22] = [
        Self::MisspeltDirective,
        Self::MissingColon,
        Self::BadSuffix,
        Self::UnusedPrefix,
        Self::NoFileCheck,
        Self::RunAfterEnd,
        Self::MisspeltFeature,
        Self::PerlEscape,
        Self::NotEmptyRange,
        Self::NotOutOfRange,
        Self::NotConsumed,
        Self::NotNearMiss,
        Self::ShadowedSuffix,
        Self::UnboundCapture,
        Self::GreedyCapture,
        Self::NoInput,
        Self::UnknownSubstitution,
        Self::WritesOutside,
        Self::StaleTemporary,
        Self::NeverRun,
        Self::NeverSupported,
        Self::NoticesNothing,
    ];

    /// A name that stays the same from release to release.
    pub fn name(self) -> &'static str {
        match self {
            Self::MisspeltDirective => "misspelt-directive",
            Self::MissingColon => "missing-colon",
            Self::BadSuffix => "bad-suffix",
            Self::UnusedPrefix => "unused-prefix",
            Self::NoFileCheck => "no-filecheck",
            Self::RunAfterEnd => "run-after-end",
            Self::MisspeltFeature => "misspelt-feature",
            Self::PerlEscape => "perl-escape",
            Self::NotEmptyRange => "not-empty-range",
            Self::NotOutOfRange => "not-out-of-range",
            Self::NotConsumed => "not-consumed",
            Self::NotNearMiss => "not-near-miss",
            Self::ShadowedSuffix => "shadowed-suffix",
            Self::UnboundCapture => "unbound-capture",
            Self::GreedyCapture => "greedy-capture",
            Self::NoInput => "no-input",
            Self::UnknownSubstitution => "unknown-substitution",
            Self::WritesOutside => "writes-outside",
            Self::StaleTemporary => "stale-temporary",
            Self::NeverRun => "never-run",
            Self::NeverSupported => "never-supported",
            Self::NoticesNothing => "notices-nothing",
        }
    }
}

/// What several calls of FileCheck make of each line. A `CHECK-NOT` that can fail in one is sound.
#[derive(Default)]
struct Votes(BTreeMap<usize, Option<Finding>>);

impl Votes {
    fn is_cleared(&self, line: usize) -> bool {
        matches!(self.0.get(&line), Some(None))
    }

    fn cast(&mut self, line: usize, finding: Option<Finding>) {
        match finding {
            Some(_) => drop(self.0.entry(line).or_insert(finding)),
            None => drop(self.0.insert(line, None)),
        }
    }

    fn unanimous(self) -> impl Iterator<Item = Finding> {
        self.0.into_values().flatten()
    }
}
