//! Names every directive of a test that is really wrong, and since when it has been.

mod history;
mod reduce;

use std::path::PathBuf;

pub use self::history::{Onset, examine};
pub use self::reduce::{ReduceError, Reduction, reduce};
use crate::Verdict;
use crate::causes::{Change, Finding, Summary};

/// What is known of one test.
pub struct Examined {
    pub file: PathBuf,
    pub verdict: Verdict,
    pub culprits: Vec<Culprit>,
}

/// A problem, and since when it has been one.
pub struct Culprit {
    pub finding: Finding,
    pub onset: Option<Onset>,
}

/// The causes of all the tests, which it knows by their places in `tests`.
pub fn summarize(tests: &[Examined]) -> Summary {
    let changes = |test: &Examined| -> Vec<Change> {
        test.culprits.iter().flat_map(|culprit| culprit.finding.changes.iter().cloned()).collect()
    };
    let changes: Vec<_> = tests.iter().map(changes).collect();
    Summary::of(&changes.iter().map(Vec::as_slice).collect::<Vec<_>>())
}
