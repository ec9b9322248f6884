//! The marks that the input dump puts under the input.

use super::painter::Style;
use crate::check_file::DirectiveId;
use crate::dialect::Dialect;
use crate::report::StepResult;
use crate::source::Span;

/// A remark of one directive on some of the input.
pub(super) struct Annotation {
    pub directive: DirectiveId,
    pub marker: Marker,
    pub place: Place,
    /// Replaces the marker's own note.
    pub note: Option<Vec<u8>>,
}

/// Where an annotation is drawn.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// Under this text.
    Under(Span),
    /// On the line of this offset, with no mark: it is about no text in particular.
    At(usize),
    /// A brace just before this text.
    Before(Span),
    /// A brace just after it.
    After(Span),
    /// Both braces, for text on one line.
    Around(Span),
}

impl Place {
    pub fn span(self) -> Span {
        match self {
            Self::At(offset) => Span::at(offset),
            Self::Under(span) | Self::Before(span) | Self::After(span) | Self::Around(span) => span,
        }
    }
}

/// How one kind of result is drawn.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub lead: u8,
    pub style: Style,
    pub note: &'static str,
    /// Whether `--dump-input-filter=error` shows it.
    pub is_error: bool,
    /// Whether `-v --color` counts the text under it as matched.
    pub is_match: bool,
}

impl Marker {
    const GOOD: Self =
        Self { lead: b'^', style: Style::GREEN, note: "", is_error: false, is_match: false };
    const BAD: Self = Self { lead: b'!', style: Style::RED, is_error: true, ..Self::GOOD };
    pub const GUESS: Self =
        Self { lead: b'?', style: Style::MAGENTA, note: "possible intended match", ..Self::BAD };

    pub fn of(result: StepResult, dialect: Dialect) -> Self {
        let error = |lead, note| Self { lead, note, ..Self::BAD };
        match result {
            StepResult::Matched(_) => Self { is_match: true, ..Self::GOOD },
            StepResult::Absent | StepResult::NotReached => Self { lead: b'X', ..Self::GOOD },
            StepResult::Overlapped { .. } => {
                let note = "discard: overlaps earlier match";
                Self { lead: b'!', style: Style::CYAN, note, ..Self::GOOD }
            }
            StepResult::NotFound if dialect.brackets_searches() => {
                error(b'X', "error: no match found in search range")
            }
            StepResult::NotFound => error(b'X', "error: no match found"),
            StepResult::Forbidden(_) => error(b'!', "error: no match expected"),
            StepResult::WrongLine(_) => error(b'!', "error: match on wrong line"),
            StepResult::BadSubstitution => error(b'X', "error: match failed for invalid pattern"),
            StepResult::Refused(_) => error(b'X', "error: search given up"),
        }
    }

    /// The marker for the notes that go with a result.
    pub fn of_notes(result: StepResult, dialect: Dialect) -> Self {
        match dialect.brackets_searches() {
            true if result.is_failure() => Self::BAD,
            true => Self::GOOD,
            false => Self::of(result, dialect),
        }
    }
}
