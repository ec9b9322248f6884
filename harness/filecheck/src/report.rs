//! What the matcher did, as data. Messages, the input dump and triage are all made from it.

use std::ops::Range;

use crate::check_file::{CheckFile, DirectiveId};
use crate::limits::Limit;
use crate::source::Span;
use crate::variables::{Binding, Values};

/// Every search of one run, in the order in which they were made.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) steps: Vec<Step>,
    pub(crate) bindings: Vec<Binding>,
}

/// One search for one directive's pattern.
///
/// A directive can have several: a `CHECK-COUNT` has one for each repetition, a `CHECK-LABEL` one
/// to find its block and one within it, and an implicit `CHECK-NOT` one for each gap.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The directive whose pattern was sought.
    pub directive: DirectiveId,
    /// Which repetition of a `CHECK-COUNT` this is, from 1.
    pub repetition: u32,
    /// The part of the input that was searched.
    pub searched: Span,
    /// What came of it.
    pub result: StepResult,
    /// What the match captured, in [`Report::bindings`].
    pub(crate) bindings: Range<u32>,
    /// Whether this is the search for the label that ends a block, before the block is checked.
    pub(crate) finds_block: bool,
    /// Whether `--enable-var-scope` forgot the local variables just before this step.
    pub(crate) starts_scope: bool,
}

/// What came of a [`Step`]. Spans lie in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepResult {
    /// The pattern matched, as it should.
    Matched(Span),
    /// The pattern of a `CHECK-NOT` did not match, as it should not.
    Absent,
    /// A `CHECK-DAG` match was dropped, and the search went on. These steps are kept only with
    /// [`Verbosity::Everything`](crate::Verbosity::Everything), or if the directive then fails.
    Overlapped {
        /// The match that was dropped.
        found: Span,
        /// The match of an earlier directive in the group that it overlaps.
        earlier: Span,
    },
    /// The pattern should have matched, and did not.
    NotFound,
    /// The pattern of a `CHECK-NOT` matched.
    Forbidden(Span),
    /// The first match of a `-NEXT`, `-SAME` or `-EMPTY` is not on the line it should be on.
    WrongLine(Span),
    /// A variable is undefined, or an expression has no value.
    BadSubstitution,
    /// The search was given up, and the run ended there.
    Refused(Limit),
    /// An earlier failure kept the directive from being tried. Such steps come last.
    NotReached,
}

impl StepResult {
    /// Whether it makes the run fail.
    pub fn is_failure(self) -> bool {
        !matches!(
            self,
            Self::Matched(_) | Self::Absent | Self::Overlapped { .. } | Self::NotReached
        )
    }

    /// The text that the pattern matched, rightly or not.
    pub fn found(self) -> Option<Span> {
        match self {
            Self::Matched(found)
            | Self::Overlapped { found, .. }
            | Self::Forbidden(found)
            | Self::WrongLine(found) => Some(found),
            _ => None,
        }
    }
}

impl Report {
    /// The steps, in order. Each written directive has at least one.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Whether no step failed.
    pub fn passed(&self) -> bool {
        !self.steps.iter().any(|step| step.result.is_failure())
    }

    /// Whether a search went past a limit, so that there is no verdict.
    pub(crate) fn refused(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.result, StepResult::Refused(_)))
    }

    pub(crate) fn bindings_of(&self, step: &Step) -> &[Binding] {
        &self.bindings[step.bindings.start as usize..step.bindings.end as usize]
    }

    /// Visits each step with the values that the variables had just after it.
    pub(crate) fn replay(&self, checks: &CheckFile, mut visit: impl FnMut(&Step, &Values)) {
        let mut values = checks.initial_values.clone();
        for step in &self.steps {
            if step.starts_scope {
                values.forget_locals(&checks.variables);
            }
            values.bind(self.bindings_of(step));
            visit(step, &values);
        }
    }
}
