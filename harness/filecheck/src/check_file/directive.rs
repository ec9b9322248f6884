//! One `CHECK` line, or one check that the options imply.

use crate::pattern::Layout;
use crate::source::Span;

/// A directive of one [`CheckFile`](crate::CheckFile).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DirectiveId(pub(crate) u32);

impl DirectiveId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a directive asks of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DirectiveKind {
    /// `CHECK` and `CHECK-COUNT-n`: matches after the previous match.
    Plain,
    /// `CHECK-NEXT`: matches on the line after the previous match.
    Next,
    /// `CHECK-SAME`: matches on the line of the previous match.
    Same,
    /// `CHECK-EMPTY`: the line after the previous match is empty.
    Empty,
    /// `CHECK-NOT` and `--implicit-check-not`: does not match between its neighbours.
    Not,
    /// `CHECK-DAG`: matches in any order among its neighbours of the same kind.
    Dag,
    /// `CHECK-LABEL`: divides the input into blocks that are checked apart.
    Label,
    /// The end of the input, which bounds `CHECK-NOT` and `CHECK-DAG` lines that come last.
    EndOfInput,
}

impl DirectiveKind {
    /// What follows the prefix.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Plain | Self::EndOfInput => "",
            Self::Next => "-NEXT",
            Self::Same => "-SAME",
            Self::Empty => "-EMPTY",
            Self::Not => "-NOT",
            Self::Dag => "-DAG",
            Self::Label => "-LABEL",
        }
    }

    /// Whether it is placed by the previous match's line.
    pub(crate) fn is_relative(self) -> bool {
        matches!(self, Self::Next | Self::Same | Self::Empty)
    }
}

/// The text that a directive or an error is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    File,
    /// The `--implicit-check-not` with this index.
    Implicit(u32),
    /// The list of `-D` options.
    Defines,
}

/// One `CHECK` line, or one check that the options imply.
#[derive(Clone, Debug)]
pub struct Directive {
    pub(crate) kind: DirectiveKind,
    pub(crate) origin: Origin,
    /// How many times it must match: the `n` of `CHECK-COUNT-n`.
    pub(crate) count: u32,
    /// Whether it has the `{LITERAL}` modifier.
    pub(crate) literal: bool,
    pub(crate) line: usize,
    /// Empty for the directives that nobody wrote.
    pub(crate) prefix: Span,
    /// The pattern, without the blanks around it unless they count.
    pub(crate) text: Span,
    pub(crate) layout: Layout,
}

impl Directive {
    /// What it asks of the input.
    pub fn kind(&self) -> DirectiveKind {
        self.kind
    }

    /// Its line in the check file, from 1. `--implicit-check-not` patterns have none.
    pub fn line(&self) -> Option<usize> {
        (self.origin == Origin::File).then_some(self.line)
    }

    /// All of it, from the prefix to the end of the pattern.
    pub(crate) fn span(&self) -> Span {
        Span::new(self.prefix.start, self.text.end)
    }
}
