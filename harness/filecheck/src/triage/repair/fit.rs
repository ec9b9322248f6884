//! Lays a pattern against one line, keeping as much of it as can be kept.
//!
//! This is an edit distance with a row for each item of the pattern and a column for each byte of
//! the line. An item may be *kept* at any byte, as in `v[[REG]]`, but tokens are dropped and
//! inserted only whole, which keeps a variable from being glued to new text. A regex is never
//! dropped. If the old line is known, its text around the match takes part as context.

use std::sync::atomic::AtomicBool;

use super::words::{Class, is_sigil, is_wildcard, spans};
use crate::pattern::{Pattern, Piece, PieceKind, Shape};
use crate::regex::{Fragment, Machine, Subject};
use crate::source::Span;
use crate::triage::near::is_word_byte;
use crate::variables::Values;

/// A longer line is not rewritten.
const LONGEST_LINE: usize = 4_000;
const MOST_CELLS: usize = 4_000_000;
const UNREACHED: u32 = u32::MAX / 2;

/// Some of a pattern, or of the old line around its match.
#[derive(Clone)]
pub(super) struct Item<'a> {
    pub kind: Kind<'a>,
    /// What it stands for in the output. For a hole that is what it matched, if that is known.
    pub text: Option<Vec<u8>>,
    /// Where it is written. Context is not.
    pub written: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// A token of the pattern's literal text.
    Literal,
    Context,
    /// A variable or an expression whose value is known.
    Value,
    /// A regex or a definition. Without a regex it takes any one token.
    Hole(&'a Piece, Option<&'a Fragment>),
}

/// One item and the bytes of the line that stand for it, or bytes that stand for none.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub item: Option<usize>,
    pub actual: Span,
    pub is_kept: bool,
}

/// What may be done to the pattern, and to the line.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    /// Whether the items must account for all of the line.
    pub is_whole: bool,
    pub may_edit: bool,
    pub may_drop_values: bool,
    pub ignore_case: bool,
}

impl<'a> Item<'a> {
    /// The items of a pattern. There are none if a variable has no value.
    pub fn all(pattern: Pattern<'a>, values: &Values, input: &[u8]) -> Option<Vec<Self>> {
        let mut items = Vec::new();
        for piece in pattern.pieces {
            let Span { start, .. } = piece.span;
            if let PieceKind::Literal = piece.kind {
                let text = &pattern.source[piece.span];
                items.extend(spans(text).map(|span| Self {
                    kind: Kind::Literal,
                    text: Some(text[span.range()].to_vec()),
                    written: Span::new(start + span.start, start + span.end),
                }));
                continue;
            }
            let text = pattern.text(piece, values, input).ok()?.map(Vec::from);
            let regex = pattern.fragment(piece).filter(|regex| !regex.depends_on_context);
            let kind = match text {
                Some(_) if piece.definition().is_none() => Kind::Value,
                _ => Kind::Hole(piece, regex),
            };
            items.push(Self { kind, text, written: piece.span });
        }
        Some(items).filter(|_| pattern.shape != Shape::EmptyLine)
    }

    pub fn context(text: &[u8]) -> impl Iterator<Item = Self> {
        let item = |span: Span| Self {
            kind: Kind::Context,
            text: Some(text[span.range()].to_vec()),
            written: Span::default(),
        };
        spans(text).map(item)
    }

    pub fn text(&self) -> &[u8] {
        self.text.as_deref().unwrap_or_default()
    }

    fn is_token(&self) -> bool {
        matches!(self.kind, Kind::Literal | Kind::Context)
    }
}

/// The cheapest steps that take `items` through `line`.
pub(super) fn fit(items: &[Item], line: &[u8], terms: Terms) -> Option<Vec<Step>> {
    let width = line.len() + 1;
    if line.len() > LONGEST_LINE || (items.len() + 1) * width > MOST_CELLS {
        return None;
    }
    let folded = terms.ignore_case.then(|| line.to_ascii_lowercase());
    let fitter = Fitter::new(items, folded.as_deref().unwrap_or(line), terms);
    let mut cells =
        vec![Cell { cost: UNREACHED, from: 0, how: How::Start }; (items.len() + 1) * width];
    for column in (0..width).filter(|&column| fitter.may_start(column)) {
        cells[column].cost = 0;
    }
    for index in 0..items.len() {
        let (above, row) = cells[index * width..][..2 * width].split_at_mut(width);
        if index > 0 || terms.is_whole {
            fitter.insert(above);
        }
        fitter.keep(index, above, row);
        if terms.may_edit {
            fitter.change(index, above, row);
        }
    }
    let last = &mut cells[items.len() * width..];
    if terms.is_whole {
        fitter.insert(last);
    }
    let ends = (0..width).filter(|&column| fitter.may_end(column) && last[column].cost < UNREACHED);
    let (mut row, mut column) = (items.len(), ends.min_by_key(|&column| last[column].cost)?);

    let mut steps = Vec::new();
    while let Cell { from, how: how @ (How::Keep | How::Change | How::Insert), .. } =
        cells[row * width + column]
    {
        let item = (how != How::Insert).then(|| row - 1);
        steps.push(Step { item, actual: Span::new(from, column), is_kept: how == How::Keep });
        (row, column) = (item.unwrap_or(row), from);
    }
    steps.reverse();
    Some(steps)
}

#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    /// The column at which the last step began.
    from: usize,
    how: How,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum How {
    Start,
    Keep,
    Change,
    Insert,
}

impl Cell {
    fn relax(&mut self, cost: u32, from: usize, how: How) {
        if cost < self.cost {
            *self = Self { cost, from, how };
        }
    }
}

/// Inserting checks more and dropping checks less, so the two do not cost the same.
fn insertion_cost(class: Class) -> u32 {
    if class.is_wordlike() { 4 } else { 2 }
}

fn dropping_cost(class: Class) -> u32 {
    match class {
        Class::Blank => 3,
        Class::Sign => 8,
        _ => 16,
    }
}

const REPLACING_ALIKE: u32 = 12;
const REPLACING: u32 = 15;
const DROPPING_VALUE: u32 = 30;
/// For each token by which a capture grows or shrinks. It is more than inserting one costs.
const STRETCHING_CAPTURE: u32 = 9;

struct Fitter<'a> {
    items: &'a [Item<'a>],
    line: &'a [u8],
    terms: Terms,
    /// For each byte, its token.
    tokens: Vec<Span>,
    /// For each column, how many tokens start before it, blanks aside.
    counts: Vec<u32>,
}

impl<'a> Fitter<'a> {
    fn new(items: &'a [Item<'a>], line: &'a [u8], terms: Terms) -> Self {
        let (mut tokens, mut counts) = (Vec::new(), vec![0]);
        for span in spans(line) {
            let count =
                counts[span.start] + u32::from(Class::of(&line[span.range()]) != Class::Blank);
            tokens.resize(span.end, span);
            counts.resize(span.end + 1, count);
        }
        Self { items, line, terms, tokens, counts }
    }

    fn is_boundary(&self, column: usize) -> bool {
        self.tokens.get(column).is_none_or(|token| token.start == column)
    }

    /// Whether a token can be taken apart here, as `v|12`, `%|x` and `v_add|_f32` can.
    fn is_joint(&self, column: usize) -> bool {
        self.is_boundary(column) || {
            let (before, after) = (self.line[column - 1], self.line[column]);
            is_sigil(before)
                || [before, after].iter().any(|byte| b"_.".contains(byte))
                || before.is_ascii_digit() != after.is_ascii_digit()
        }
    }

    fn may_start(&self, column: usize) -> bool {
        match self.terms.is_whole {
            true => column == 0,
            false => self.is_boundary(column) || !self.line[column - 1].is_ascii_alphanumeric(),
        }
    }

    fn may_end(&self, column: usize) -> bool {
        match self.terms.is_whole {
            true => column == self.line.len(),
            false => self.is_boundary(column) || !self.line[column].is_ascii_alphanumeric(),
        }
    }

    fn insert(&self, row: &mut [Cell]) {
        let starts = (0..self.line.len()).filter(|&column| self.is_boundary(column));
        for token in starts.map(|column| self.tokens[column]).filter(|_| self.terms.may_edit) {
            let cost = row[token.start].cost + insertion_cost(Class::of(&self.line[token.range()]));
            row[token.end].relax(cost, token.start, How::Insert);
        }
    }

    fn keep(&self, index: usize, above: &[Cell], row: &mut [Cell]) {
        let item = &self.items[index];
        for (start, cell) in above.iter().enumerate().filter(|(_, cell)| cell.cost < UNREACHED) {
            if let Kind::Hole(piece, regex) = item.kind {
                for end in self.hole_ends(index, regex, start) {
                    let cost = self.hole_cost(index, piece, regex, Span::new(start, end));
                    row[end].relax(cell.cost + cost, start, How::Keep);
                }
            } else if self.reads(item.text(), Span::new(start, start + item.text().len())) {
                row[start + item.text().len()].relax(cell.cost, start, How::Keep);
            }
        }
    }

    fn reads(&self, text: &[u8], span: Span) -> bool {
        self.line.get(span.range()).is_some_and(|actual| {
            actual == text || (self.terms.ignore_case && actual.eq_ignore_ascii_case(text))
        })
    }

    /// Where a hole that starts at `start` can end.
    fn hole_ends(&self, index: usize, regex: Option<&Fragment>, start: usize) -> Vec<usize> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        let Some(regex) = regex else {
            let known = self.items[index].text.as_ref().map(|text| start + text.len());
            let ends = known.into_iter().chain(self.tokens.get(start).map(|token| token.end));
            return ends.filter(|&end| end <= self.line.len()).collect();
        };
        let (program, mut machine) = (&regex.code, Machine::default());
        if program
            .first_bytes()
            .is_some_and(|set| !self.line.get(start).is_some_and(|&b| set.contains(b)))
        {
            return Vec::new();
        }
        let mut longest_before = |end: usize| {
            let text = &self.line[..end];
            machine.begin(program);
            machine
                .match_at(&Subject { program, text, exact_text: text, cancel: &NEVER }, start)
                .ok()?
        };
        let Some(longest) = longest_before(self.line.len()) else { return Vec::new() };
        // FileCheck gives a last regex all that it can take, and `$` holds only at the real end.
        if (index + 1 == self.items.len() && !self.terms.is_whole) || regex.text.ends_with(b"$") {
            return vec![longest];
        }
        let mut is_match = |end: &usize| longest_before(*end) == Some(*end);
        match is_wildcard(&regex.text) {
            true => (start..=longest).skip_while(|end| !is_match(end)).collect(),
            false => (start..=longest).filter(is_match).collect(),
        }
    }

    fn hole_cost(&self, index: usize, piece: &Piece, regex: Option<&Fragment>, span: Span) -> u32 {
        let is_inside = !span.is_empty() && !self.is_boundary(span.start);
        let count = self.counts[span.end] - self.counts[span.start] + u32::from(is_inside);
        let each = if piece.definition().is_some() { STRETCHING_CAPTURE } else { 1 };
        let is_open = regex.is_some_and(|regex| is_wildcard(&regex.text));
        match &self.items[index].text {
            Some(old) if self.reads(old, span) => 0,
            Some(old) => 1 + each * count.abs_diff(token_count(old)),
            None if !is_open || index + 1 == self.items.len() => 0,
            None => each * count.abs_diff(1),
        }
    }

    /// Drops an item, or puts a token of the line in its place.
    fn change(&self, index: usize, above: &[Cell], row: &mut [Cell]) {
        let item = &self.items[index];
        let class = Class::of(item.text());
        let dropping = match item.kind {
            Kind::Literal | Kind::Context => dropping_cost(class),
            Kind::Value if self.terms.may_drop_values => DROPPING_VALUE,
            _ => return,
        };
        let neighbour = |other: Option<usize>| other.and_then(|other| self.items.get(other));
        let is_glued = |other: Option<&Item>, edge: fn(&[u8]) -> Option<&u8>| {
            other.is_some_and(|other| {
                !other.is_token() || edge(other.text()).is_some_and(|&b| is_word_byte(b))
            })
        };
        let is_part = item.is_token() && (class.is_wordlike() || is_sigil(item.text()[0]));
        let glued_left = is_part && is_glued(neighbour(index.checked_sub(1)), <[u8]>::last);
        let glued_right = is_part && is_glued(neighbour(Some(index + 1)), <[u8]>::first);

        for (start, cell) in above.iter().enumerate().filter(|(_, cell)| cell.cost < UNREACHED) {
            if self.is_boundary(start) {
                row[start].relax(cell.cost + dropping, start, How::Change);
            }
            let Some(token) = self.tokens.get(start).filter(|_| is_part) else { continue };
            let theirs = Class::of(&self.line[token.range()]);
            if !theirs.is_wordlike() || !(self.is_boundary(start) || glued_left) {
                continue;
            }
            let may_end = |&end: &usize| {
                if end == token.end {
                    class.is_wordlike()
                } else {
                    glued_right && self.is_joint(end)
                }
            };
            for end in (start + 1..=token.end).filter(may_end) {
                let cost = if theirs == class { REPLACING_ALIKE } else { REPLACING };
                row[end].relax(cell.cost + cost, start, How::Change);
            }
        }
    }
}

/// How many tokens `text` has, blanks aside.
pub(super) fn token_count(text: &[u8]) -> u32 {
    spans(text).filter(|span| Class::of(&text[span.range()]) != Class::Blank).count() as u32
}
