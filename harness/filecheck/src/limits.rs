//! The bounds on work and memory, all far above real use, and the two ways a search can stop early.

/// Groups within groups in a regex, and parentheses or calls within each other in an expression.
pub(crate) const MAX_NESTING: usize = 200;
/// Instructions of one regex once its counted repetitions are written out.
pub(crate) const MAX_REGEX_SIZE: usize = 100_000;
/// Steps that any one search may take.
pub(crate) const BASE_STEPS: usize = 50_000_000;
/// Further steps that a search earns for each byte of input it gets past.
pub(crate) const STEPS_PER_BYTE: usize = 64;
/// Bytes in each of the tables that one search keeps.
pub(crate) const MAX_SEARCH_MEMORY: usize = 256 << 20;
/// Digits in a number, and the precision of a format.
pub(crate) const MAX_DIGITS: usize = 10_000;
/// Repetitions of one `CHECK-COUNT` that match no text.
pub(crate) const MAX_EMPTY_REPETITIONS: u32 = 1_000_000;
/// Response files (`@FILE`) that one command line may read.
pub(crate) const MAX_RESPONSE_FILES: usize = 1_000;

/// A bound that a pattern or a search went past. It is always an error, never a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// A regex or a numeric expression is nested too deeply.
    #[error("pattern is nested more than {MAX_NESTING} levels deep")]
    Nesting,
    /// Counted repetitions multiply to too large a regex.
    #[error("regex repetitions expand to more than {MAX_REGEX_SIZE} elements")]
    RegexSize,
    /// A search, usually one with back-references, tried too many alternatives.
    #[error(
        "search takes more than {BASE_STEPS} steps plus {STEPS_PER_BYTE} for each byte of input"
    )]
    Steps,
    /// A search had to remember too many alternatives.
    #[error("search needs more than {} MiB of memory", MAX_SEARCH_MEMORY >> 20)]
    Memory,
    /// A number or a precision is too long.
    #[error("number has more than {MAX_DIGITS} digits")]
    Digits,
    /// A `CHECK-COUNT` keeps matching without moving forward.
    #[error("pattern matches the empty string more than {MAX_EMPTY_REPETITIONS} times")]
    EmptyRepetitions,
}

/// The caller's cancel flag was set before the work was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Cancelled,
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}
