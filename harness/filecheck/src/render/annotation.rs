//! The marks that the input dump puts under the input.

use super::painter::Style;
use crate::check_file::DirectiveId;
use crate::report::StepResult;
use crate::source::Span;

/// A remark of one directive on some of the input.
pub(super) struct Annotation {
    pub directive: DirectiveId,
    pub marker: Marker,
    pub span: Span,
    /// Replaces the marker's own note.
    pub note: Option<Vec<u8>>,
}

/// How one kind of result is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Marker {
    pub lead: u8,
    pub style: Style,
    pub note: &'static str,
    /// Whether `--dump-input-filter=error` shows it.
    pub is_error: bool,
}

impl Marker {
    pub const MATCH: Self = Self { lead: b'^', style: Style::GREEN, note: "", is_error: false };
    pub const GUESS: Self =
        Self { lead: b'?', style: Style::MAGENTA, note: "possible intended match", is_error: true };

    pub fn of(result: StepResult) -> Self {
        let error = |lead, note| Self { lead, style: Style::RED, note, is_error: true };
        match result {
            StepResult::Matched(_) => Self::MATCH,
            StepResult::Absent | StepResult::NotReached => Self { lead: b'X', ..Self::MATCH },
            StepResult::Overlapped { .. } => {
                let note = "discard: overlaps earlier match";
                Self { lead: b'!', style: Style::CYAN, note, is_error: false }
            }
            StepResult::NotFound => error(b'X', "error: no match found"),
            StepResult::Forbidden(_) => error(b'!', "error: no match expected"),
            StepResult::WrongLine(_) => error(b'!', "error: match on wrong line"),
            StepResult::BadSubstitution => error(b'X', "error: match failed for invalid pattern"),
            StepResult::Refused(_) => error(b'X', "error: search given up"),
        }
    }
}
