//! The cheapest way to edit a pattern's words so that it matches one line.
//!
//! This is an edit distance with a row for each token and a column for each byte of the line,
//! since a regex or a variable can end in the middle of a word. As in a search, the line's text
//! before and after the match is free.

use std::sync::atomic::AtomicBool;

use super::template::{
    Template, Token, TokenKind, is_name_byte, is_word_byte, token_end, weight_of,
};
use super::{Comparison, Part, PartKind};
use crate::regex::{Fragment, Machine, Subject};
use crate::source::{Span, is_blank};

/// A pattern and a line whose table would have more cells than this are not compared.
const MOST_CELLS: usize = 4_000_000;
const UNREACHED: u32 = u32::MAX / 2;

#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    /// The column at which the last step began.
    from: u32,
    step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Start,
    Agree,
    Differ,
    /// A token of the line that the pattern lacks.
    Insert,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edits {
    Any,
    Insertions,
}

/// Compares patterns with lines, and keeps its tables between comparisons.
#[derive(Default)]
pub(crate) struct Comparer {
    cells: Vec<Cell>,
    machine: Machine,
}

/// The line, in the form that is compared.
struct Line<'a> {
    text: &'a [u8],
    ignore_case: bool,
    /// Its words, blanks and signs.
    tokens: Vec<Span>,
}

impl Comparer {
    /// Compares a template with the text in `line`, which holds no newline.
    pub fn compare(&mut self, template: &Template, input: &[u8], line: Span) -> Option<Comparison> {
        if (template.tokens.len() + 1) * (line.len() + 1) > MOST_CELLS {
            return None;
        }
        let folded = template.ignore_case.then(|| input[line.range()].to_ascii_lowercase());
        let text = folded.as_deref().unwrap_or(&input[line.range()]);
        let text = Line::new(text, template.ignore_case);
        let cheapest = self.edit(template, &text, line, Edits::Any)?;
        // Dropping the first word is cheap, but the wrong story if the line has every word.
        let whole =
            cheapest.loses_start().then(|| self.edit(template, &text, line, Edits::Insertions));
        let parts = whole.flatten().map_or(cheapest.parts, |whole| whole.parts);
        Some(Comparison { parts, ..cheapest })
    }

    fn edit(
        &mut self,
        template: &Template,
        text: &Line,
        line: Span,
        edits: Edits,
    ) -> Option<Comparison> {
        let (rows, width) = (template.tokens.len() + 1, line.len() + 1);
        self.cells.clear();
        self.cells.resize(rows * width, Cell { cost: UNREACHED, from: 0, step: Step::Start });

        let indent = text.text.iter().take_while(|&&byte| is_blank(byte)).count();
        let free = if template.full_line { indent + 1 } else { width };
        self.cells[..free].iter_mut().for_each(|cell| cell.cost = 0);
        for (index, token) in template.tokens.iter().enumerate() {
            let (above, row) = self.cells[index * width..][..2 * width].split_at_mut(width);
            if index > 0 || template.full_line {
                text.insert(above);
            }
            text.keep(token, index == 0, above, row, &mut self.machine);
            if edits == Edits::Any {
                text.change(token, index == 0, above, row);
            }
        }
        let last = &mut self.cells[(rows - 1) * width..];
        let end = if template.full_line {
            text.insert(last);
            text.text.trim_ascii_end().len()
        } else {
            cheapest_end(template, last)
        };
        let cost = last[end].cost;
        (cost < UNREACHED).then(|| {
            let similarity = 100u32.saturating_sub((100 * cost).div_ceil(template.weight().max(1)));
            Comparison { line, similarity, parts: self.trace(template, line, end) }
        })
    }

    fn trace(&self, template: &Template, line: Span, mut column: usize) -> Vec<Part> {
        let (mut row, mut parts) = (template.tokens.len(), Vec::<Part>::new());
        loop {
            let cell = self.cells[row * (line.len() + 1) + column];
            let actual = Span::new(line.start + cell.from as usize, line.start + column);
            let token = row.checked_sub(1).map(|index| &template.tokens[index]);
            let (written, kind) = match (cell.step, token) {
                (Step::Insert, _) => {
                    (Span::at(token.map_or(template.start, |token| token.span.end)), PartKind::Text)
                }
                (Step::Agree | Step::Differ, Some(token)) => {
                    row -= 1;
                    (token.span, PartKind::of(token))
                }
                _ => break,
            };
            let part = Part { written, actual, kind, differs: cell.step != Step::Agree };
            match parts.last_mut() {
                Some(next) if next.continues(&part) => {
                    (next.written.start, next.actual.start) = (written.start, actual.start);
                }
                _ => parts.push(part),
            }
            column = cell.from as usize;
        }
        parts.reverse();
        parts
    }
}

/// The first of the cheapest columns, except that a final regex takes all that it can.
fn cheapest_end(template: &Template, row: &[Cell]) -> usize {
    let first = (0..row.len()).min_by_key(|&column| row[column].cost).unwrap_or(0);
    match template.tokens.last().map(|token| &token.kind) {
        Some(TokenKind::Text { .. }) | None => first,
        Some(_) => {
            first + row[first + 1..].iter().take_while(|c| c.cost == row[first].cost).count()
        }
    }
}

fn relax(cell: &mut Cell, cost: u32, from: usize, step: Step) {
    if cost < cell.cost {
        *cell = Cell { cost, from: from as u32, step };
    }
}

impl<'a> Line<'a> {
    fn new(text: &'a [u8], ignore_case: bool) -> Self {
        let token = |start| (start < text.len()).then(|| Span::new(start, token_end(text, start)));
        let tokens = std::iter::successors(token(0), |previous| token(previous.end)).collect();
        Self { text, ignore_case, tokens }
    }

    fn insert(&self, row: &mut [Cell]) {
        for &Span { start, end } in &self.tokens {
            let weight = weight_of(&self.text[start..end]).div_ceil(2);
            for from in start..end {
                let cost = row[from].cost + weight;
                relax(&mut row[end], cost, from, Step::Insert);
            }
        }
    }

    /// Fills the row after a token from the row before it, where the line has that token.
    fn keep(
        &self,
        token: &Token,
        first: bool,
        above: &[Cell],
        row: &mut [Cell],
        machine: &mut Machine,
    ) {
        match &token.kind {
            &TokenKind::Text { text, open_left, open_right } => {
                self.agree(text, (open_left, open_right), above, row);
            }
            TokenKind::Value { text, .. } => self.agree(text, (true, true), above, row),
            &TokenKind::Hole { regex: Some(regex), is_name, .. } => {
                self.absorb_regex(regex, is_name, above, row, machine)
            }
            TokenKind::Hole { regex: None, .. } => {
                self.absorb_name(first, 0, Step::Agree, above, row)
            }
        }
    }

    /// The same where the line has something else, or nothing.
    fn change(&self, token: &Token, first: bool, above: &[Cell], row: &mut [Cell]) {
        match &token.kind {
            &TokenKind::Text { text, open_left, .. } => {
                self.replace(text, token.weight, open_left, above, row)
            }
            TokenKind::Hole { regex: None, .. } => {}
            _ => self.absorb_name(first, token.weight * 9 / 10, Step::Differ, above, row),
        }
        for (column, (before, cell)) in above.iter().zip(row).enumerate() {
            relax(cell, before.cost + token.weight, column, Step::Differ);
        }
    }

    fn within_word(&self, column: usize) -> bool {
        column > 0
            && column < self.text.len()
            && is_word_byte(self.text[column - 1])
            && is_word_byte(self.text[column])
    }

    fn agree(
        &self,
        text: &[u8],
        (open_left, open_right): (bool, bool),
        above: &[Cell],
        row: &mut [Cell],
    ) {
        for (start, before) in above[..above.len().saturating_sub(text.len())].iter().enumerate() {
            let (end, actual) = (start + text.len(), &self.text[start..start + text.len()]);
            let equal = match self.ignore_case {
                true => actual.eq_ignore_ascii_case(text),
                false => actual.first() == text.first() && actual == text,
            };
            if equal
                && (open_left || !self.within_word(start))
                && (open_right || !self.within_word(end))
            {
                relax(&mut row[end], before.cost, start, Step::Agree);
            }
        }
    }

    /// Replacing a token costs less than dropping it, and much less if it is only respelt.
    fn replace(&self, text: &[u8], weight: u32, open_left: bool, above: &[Cell], row: &mut [Cell]) {
        for &Span { start, end } in &self.tokens {
            if is_word_byte(self.text[start]) == is_word_byte(text[0])
                && is_blank(self.text[start]) == is_blank(text[0])
            {
                let cost = weight * (90 - likeness(text, &self.text[start..end]) * 65 / 100) / 100;
                relax(&mut row[end], above[start].cost + cost, start, Step::Differ);
                for from in (start + 1..end).filter(|_| open_left) {
                    relax(&mut row[end], above[from].cost + weight * 9 / 10, from, Step::Differ);
                }
            }
        }
    }

    fn absorb_name(&self, first: bool, cost: u32, step: Step, above: &[Cell], row: &mut [Cell]) {
        let mut best: Option<usize> = None;
        for (column, &byte) in self.text.iter().enumerate() {
            if !is_name_byte(byte) {
                best = None;
                continue;
            }
            let start = best.filter(|&best| first || above[best].cost <= above[column].cost);
            let start = *best.insert(start.unwrap_or(column));
            relax(&mut row[column + 1], above[start].cost + cost, start, step);
        }
    }

    /// Lets a regex end anywhere within its longest match, which is true of nearly all in use.
    fn absorb_regex(
        &self,
        regex: &Fragment,
        is_name: bool,
        above: &[Cell],
        row: &mut [Cell],
        machine: &mut Machine,
    ) {
        static NEVER: AtomicBool = AtomicBool::new(false);
        let (program, text) = (&regex.code, self.text);
        let subject = Subject { program, text, exact_text: text, cancel: &NEVER };
        let first_bytes = program.first_bytes();
        let mut running: Option<Span> = None;
        for (column, before) in above.iter().enumerate() {
            running = running.filter(|span| column <= span.end);
            if let Some(span) =
                running.filter(|span| !is_name || column == span.end || text[column] == b'.')
            {
                relax(&mut row[column], above[span.start].cost, span.start, Step::Agree);
            }
            let is_covered = running
                .is_some_and(|span| column < span.end && above[span.start].cost <= before.cost);
            let can_start =
                first_bytes.is_none_or(|set| text.get(column).is_some_and(|&b| set.contains(b)));
            if is_covered || !can_start || before.cost >= UNREACHED {
                continue;
            }
            machine.begin(program);
            let Ok(Some(mut end)) = machine.match_at(&subject, column) else { continue };
            if is_name {
                end = column + name_length(&text[column..end]);
            }
            if end == column || first_bytes.is_none() {
                relax(&mut row[column], before.cost, column, Step::Agree);
            }
            running = Some(Span::new(column, end));
        }
    }
}

/// The length of the name that `text` starts with, which can have a part in quotes.
fn name_length(text: &[u8]) -> usize {
    let mut is_quoted = false;
    let is_inside = |&&byte: &&u8| {
        is_quoted ^= byte == b'"';
        is_quoted || byte == b'"' || is_name_byte(byte)
    };
    text.iter().take_while(is_inside).count()
}

/// The percentage of the longer word that the two share at their ends, if that is a good part.
fn likeness(one: &[u8], other: &[u8]) -> u32 {
    let same = |(a, b): &(&u8, &u8)| a.eq_ignore_ascii_case(b);
    let head = one.iter().zip(other).take_while(same).count();
    let tail = one[head..].iter().rev().zip(other[head..].iter().rev()).take_while(same).count();
    let share = (100 * (head + tail) / one.len().max(other.len())) as u32;
    if share >= 30 { share } else { 0 }
}
