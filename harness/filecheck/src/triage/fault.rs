//! A wrong directive as plain data. Bytes that are not UTF-8 are replaced.

use std::ops::Range;

use bstr::ByteSlice;

use super::Edit;
use super::near::line_text;
use crate::source::{Source, Span};
use crate::{Failure, FailureKind};

/// A directive that is wrong in itself, and not because another is.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Its line in the check file. An `--implicit-check-not` has that of the directive after it.
    pub line: Option<usize>,
    /// The prefix alone, as in `CHECK`.
    pub prefix: String,
    pub cause: Cause,
    /// From the prefix to the end of the pattern, with the words at fault marked.
    pub directive: Excerpt,
    /// The lines of output that are most to the point.
    pub output: Vec<Excerpt>,
    /// What the excerpts do not show.
    pub note: Option<String>,
    /// What was expected and what is there, which is the same wherever one change shows.
    pub changes: Vec<(String, String)>,
    /// The lines of the smallest set of directives that fails this way, if it takes several.
    pub conflict: Vec<usize>,
    pub knock_ons: Vec<KnockOn>,
    /// The edits that make it match, or the reason that there are none.
    pub repair: Result<Vec<Edit>, &'static str>,
}

/// A directive that fails, or cannot be tried, only because of a [`Fault`].
#[derive(Clone, Debug)]
pub struct KnockOn {
    pub line: usize,
    pub reason: &'static str,
}

/// Why a directive does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    TextChanged,
    LineMissing,
    ExtraLine,
    /// A `-SAME` matches on a later line, or a `-NEXT` on the same one.
    WrongLine,
    OutOfOrder,
    Consumed,
    Forbidden,
    BoundElsewhere,
    BracketsAsVariable,
    UndefinedVariable,
    Malformed,
    /// FileCheck had no input, no directives or a bad command line, or gave up at a limit.
    NotChecked,
    /// A command other than FileCheck failed.
    CommandFailed,
}

impl Cause {
    /// A name that stays the same from release to release.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// The same in words.
    pub fn phrase(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::TextChanged => ("text-changed", "text changed"),
            Self::LineMissing => ("line-missing", "line missing"),
            Self::ExtraLine => ("extra-line", "extra line"),
            Self::WrongLine => ("wrong-line", "on the wrong line"),
            Self::OutOfOrder => ("out-of-order", "out of order"),
            Self::Consumed => ("consumed-by-earlier-match", "consumed by an earlier match"),
            Self::Forbidden => ("forbidden-text-present", "forbidden text present"),
            Self::BoundElsewhere => ("variable-bound-elsewhere", "variable bound elsewhere"),
            Self::BracketsAsVariable => {
                ("brackets-read-as-variable", "brackets read as a variable")
            }
            Self::UndefinedVariable => ("undefined-variable", "undefined variable"),
            Self::Malformed => ("malformed-directive", "malformed directive"),
            Self::NotChecked => ("not-checked", "nothing could be checked"),
            Self::CommandFailed => ("command-failed", "command failed"),
        }
    }
}

/// One line of text, with blanks as they are matched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    /// Its number in the output, or zero.
    pub number: usize,
    pub text: String,
    /// The parts of `text` to point at, in order. An empty one points between two characters.
    pub marks: Vec<Range<usize>>,
}

impl Excerpt {
    /// Text with nothing marked.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn new(source: &Source, span: Span, marks: impl IntoIterator<Item = Span>) -> Self {
        let (mut excerpt, mut position) = (Self::default(), span.start);
        let mut advance = |text: &mut String, to: usize| {
            let to = to.clamp(position, span.end);
            text.push_str(&source[Span::new(position, to)].to_str_lossy());
            position = to;
            text.len()
        };
        for mark in marks {
            let range =
                advance(&mut excerpt.text, mark.start)..advance(&mut excerpt.text, mark.end);
            excerpt.marks.push(range);
        }
        advance(&mut excerpt.text, span.end);
        excerpt
    }

    pub(super) fn of_line(
        input: &Source,
        number: usize,
        marks: impl IntoIterator<Item = Span>,
    ) -> Self {
        Self { number, ..Self::new(input, line_text(input, number), marks) }
    }

    /// The first line of some output, with that output marked.
    pub(super) fn of_match(input: &Source, found: Span) -> Self {
        Self::of_line(input, input.line_number(found.start), [found])
    }
}

impl Fault {
    /// A fault that no edit of a pattern repairs.
    pub fn new(line: Option<usize>, cause: Cause, directive: Excerpt) -> Self {
        Self {
            line,
            prefix: String::new(),
            cause,
            directive,
            output: Vec::new(),
            note: None,
            changes: Vec::new(),
            conflict: Vec::new(),
            knock_ons: Vec::new(),
            repair: Err(super::repair::obstacle(cause)),
        }
    }
}

impl From<Failure> for Fault {
    /// For a failure that leaves nothing to align, such as a malformed directive.
    fn from(Failure { kind, message, directive, hint, .. }: Failure) -> Self {
        let cause = if kind == FailureKind::Syntax { Cause::Malformed } else { Cause::NotChecked };
        let (line, text) = directive.map(|directive| (directive.line, directive.text)).unzip();
        let note = Some(hint.iter().fold(message.clone(), |note, hint| format!("{note}\n{hint}")));
        let changes = vec![(message, String::new())];
        Self { note, changes, ..Self::new(line, cause, Excerpt::plain(text.unwrap_or_default())) }
    }
}
