//! Finds the lines that a pattern nearly matches, and says which words differ.

mod compare;
mod index;
mod template;

pub(super) use index::{WordIndex, line_around, line_text};
pub(super) use template::{Template, Unknown, is_word_byte};

use rustc_hash::FxHashMap;

use self::compare::Comparer;
use self::index::LineIndex;
use self::template::{Key, Token, TokenKind};
use crate::source::{Source, Span};
use crate::variables::VariableId;

/// A pattern laid beside one line.
#[derive(Clone, Debug)]
pub(super) struct Comparison {
    /// The text that was compared: a line, or what a range holds of it.
    pub line: Span,
    /// From 0, for nothing in common, to 100, for a match.
    pub similarity: u32,
    /// All of the pattern, in order.
    pub parts: Vec<Part>,
}

/// Some of a pattern, and the output that stands in its place. Either may be empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub written: Span,
    pub actual: Span,
    pub kind: PartKind,
    pub differs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PartKind {
    Text,
    /// A substitution, with the first variable that it reads.
    Value(Option<VariableId>),
    Regex,
    /// A use of a variable whose value is not known.
    Unknown(VariableId),
}

impl PartKind {
    fn of(token: &Token) -> Self {
        match token.kind {
            TokenKind::Text { .. } => Self::Text,
            TokenKind::Value { variable, .. } => Self::Value(variable),
            TokenKind::Hole { variable, .. } => variable.map_or(Self::Regex, Self::Unknown),
        }
    }
}

impl Part {
    /// Whether this and the part before it are one run of text.
    fn continues(&self, before: &Self) -> bool {
        (self.kind, before.kind) == (PartKind::Text, PartKind::Text)
            && self.differs == before.differs
    }
}

impl Comparison {
    pub fn differences(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.differs)
    }

    /// The output that the pattern stands for.
    pub fn covered(&self) -> Span {
        match (self.parts.first(), self.parts.last()) {
            (Some(first), Some(last)) => Span::new(first.actual.start, last.actual.end),
            _ => self.line,
        }
    }

    /// Where the next directive may start: after the last word that certainly belongs to this one.
    pub fn resume(&self) -> usize {
        let agreed = self.parts.iter().rfind(|part| !part.differs);
        agreed.map_or(self.covered().end, |part| part.actual.end)
    }

    /// Whether the line has all of the pattern in order, with other words between.
    pub fn only_gains_words(&self) -> bool {
        self.differences().all(|part| part.written.is_empty())
    }

    /// Whether the line lacks the words that the pattern starts with.
    pub fn loses_start(&self) -> bool {
        self.parts.first().is_some_and(|part| part.differs && part.actual.is_empty())
    }
}

/// Compares templates with the lines of one input.
pub(super) struct Neighbours<'a> {
    input: &'a Source,
    index: LineIndex<'a>,
    comparer: Comparer,
    /// Recent answers. Rival readings of an output ask much the same questions.
    known: FxHashMap<(Key, Span), Option<Comparison>>,
}

impl<'a> Neighbours<'a> {
    pub fn new(input: &'a Source) -> Self {
        Self {
            input,
            index: LineIndex::new(input),
            comparer: Comparer::default(),
            known: FxHashMap::default(),
        }
    }

    pub fn compare(&mut self, template: &Template, line: Span) -> Option<Comparison> {
        const MOST_KNOWN: usize = 100_000;
        if self.known.len() > MOST_KNOWN {
            self.known.clear();
        }
        let compare = || self.comparer.compare(template, self.input.text(), line);
        self.known.entry((template.key(), line)).or_insert_with(compare).clone()
    }

    /// Compares about `count` of the likeliest lines in `range`, in the input's order.
    pub fn within(&mut self, template: &Template, range: Span, count: usize) -> Vec<Comparison> {
        let lines = self.index.candidates(template, range, count, None);
        lines.into_iter().filter_map(|line| self.compare(template, line)).collect()
    }

    /// Like [`Self::within`] for a `CHECK-DAG`, which may mean any line that is free, however far.
    pub fn among_free(
        &mut self,
        template: &Template,
        range: Span,
        count: usize,
        is_free: &dyn Fn(Span) -> bool,
    ) -> Vec<Comparison> {
        let lines = self.index.candidates(template, range, count, Some(is_free));
        lines.into_iter().filter_map(|line| self.compare(template, line)).collect()
    }
}

/// The most similar of some comparisons, and of equals the first.
pub(super) fn nearest(comparisons: impl IntoIterator<Item = Comparison>) -> Option<Comparison> {
    comparisons.into_iter().min_by_key(|comparison| std::cmp::Reverse(comparison.similarity))
}
