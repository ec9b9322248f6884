//! A wrong directive as plain data. Bytes that are not UTF-8 are replaced.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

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
    /// The first line of `output` as the directive would have it, if it nearly matches.
    pub expected: Option<Expected>,
    /// The lines that stand where a `-NEXT` or `-EMPTY` is due.
    pub gained: Vec<Excerpt>,
    /// The block that it is in, if that has many faults.
    pub block: Option<Arc<Block>>,
    /// The lines of the smallest set of directives that fails this way, if it takes several.
    pub conflict: Vec<usize>,
    pub knock_ons: Vec<KnockOn>,
}

/// A line of output, with a directive's own words wherever the two differ.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub text: String,
    /// For each byte of `text` and for its end, the offset in [`Fault::directive`] that it is for.
    pub origins: Vec<usize>,
}

/// The directives from one label to the next, as a diff against the output.
#[derive(Debug)]
pub struct Block {
    /// The label's pattern.
    pub label: Option<String>,
    pub rows: Vec<Row>,
}

/// A line of a diff. A directive is given by its pattern and its line in the check file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub side: Side,
    pub text: Excerpt,
}

/// Who has a line of a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Both,
    Checks,
    Output,
}

impl Side {
    /// What a diff puts before such a line.
    pub fn sign(self) -> char {
        match self {
            Self::Both => ' ',
            Self::Checks => '-',
            Self::Output => '+',
        }
    }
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
    /// A label's first match is not the one that the directives around it fit.
    EarlyLabel,
    /// So much of a block has changed that its faults are told as one.
    Rewritten,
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
            Self::EarlyLabel => ("out-of-order", "label matches too early"),
            Self::Rewritten => ("function-rewritten", "function rewritten"),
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
    /// A fault with nothing more to show than its directive.
    pub fn new(line: Option<usize>, cause: Cause, directive: Excerpt) -> Self {
        Self {
            line,
            prefix: String::new(),
            cause,
            directive,
            output: Vec::new(),
            note: None,
            changes: Vec::new(),
            expected: None,
            gained: Vec::new(),
            block: None,
            conflict: Vec::new(),
            knock_ons: Vec::new(),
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
