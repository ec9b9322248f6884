//! Turns the fit of a pattern to a line into a new pattern, as parts that are kept or new.
//!
//! The fit says what can stay. This module decides where the new pattern starts and ends, which is
//! where a repair most easily comes to check less.

use std::ops::Range;

use super::Reason;
use super::fit::{Item, Kind, Step, Terms, fit};
use super::words::{Class, is_wildcard, open_brackets, spans, words};
use crate::pattern::{Pattern, Shape};
use crate::source::{Source, Span};
use crate::triage::near::line_around;
use crate::variables::{Values, VariableId};

/// The percentage of a pattern's different words, variables and regexes that must stay.
const LEAST_KEPT: usize = 30;

/// A pattern as it is to be. Spans of the output lie in the whole input.
pub(super) struct Rewording {
    pub parts: Vec<Part>,
    /// Each stretch that differs, in order.
    pub hunks: Vec<Hunk>,
    /// What its definitions are to capture.
    pub captures: Vec<(VariableId, Span)>,
    /// The values of the variables that it no longer uses where it did.
    pub dropped_values: Vec<Vec<u8>>,
    /// The literal words that stay.
    pub kept_words: Vec<Vec<u8>>,
    /// The share of the pattern that stays, in percent.
    pub kept_share: usize,
    /// Whether it must match up to the end of its line.
    pub reaches_end: bool,
    /// Where its match ends.
    pub end: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    /// Literal text of the check file.
    Literal(Span),
    /// A regex or a variable of the check file.
    Piece(Span),
    /// Text of the output.
    New(Span),
    LineStart,
    LineEnd,
}

/// Text that the pattern stood for, and what the output has in its place. Either may be empty.
pub(super) struct Hunk {
    pub old: Vec<u8>,
    pub new: Span,
    /// Whether a regex, or the pattern's start or end, is next to it.
    pub is_open: bool,
}

/// A directive's match in the old output.
#[derive(Clone, Copy)]
pub(super) struct OldMatch<'a> {
    pub input: &'a Source,
    pub found: Span,
    pub values: &'a Values,
}

/// A pattern, and the text that it is to match.
pub(super) struct Task<'a> {
    pub pattern: Pattern<'a>,
    pub values: &'a Values,
    pub input: &'a Source,
    /// A line, less what earlier directives have matched of it.
    pub free: Span,
    pub old: Option<OldMatch<'a>>,
    /// Whether a `-SAME` is still to match on this line.
    pub is_continued: bool,
}

impl Task<'_> {
    pub fn reword(&self) -> Result<Rewording, Reason> {
        let mut items =
            Item::all(self.pattern, self.values, self.input.text()).ok_or(Reason::PatternKept)?;
        let is_full_line = self.pattern.shape == Shape::FullLine;
        let terms = Terms {
            is_whole: self.old.is_some() || is_full_line,
            may_edit: true,
            may_drop_values: self.old.is_some(),
            ignore_case: self.pattern.checks.options.ignore_case,
        };
        let (mut line, mut reached_end) = (self.free, is_full_line);
        if let Some(old) = self.old {
            line = line_around(self.input, self.free.start);
            reached_end |= self.add_context(&mut items, old, terms)?;
        }
        let mut steps = fit(&items, &self.input[line], terms).ok_or(Reason::PatternKept)?;
        for step in &mut steps {
            step.actual = Span::new(line.start + step.actual.start, line.start + step.actual.end);
        }
        let mut draft = Draft::new(self, &items, &steps);
        if is_full_line {
            draft.start_at(line.start);
        }
        draft.reclaim_from_regexes();
        draft.close(reached_end);
        draft.finish()
    }

    /// Gives the holes their old text, and surrounds the items with the rest of the old line.
    /// Returns whether the match reached the end of that line.
    fn add_context(
        &self,
        items: &mut Vec<Item>,
        old: OldMatch,
        terms: Terms,
    ) -> Result<bool, Reason> {
        let line = line_around(old.input, old.found.start);
        let was = Item::all(self.pattern, old.values, old.input.text());
        let was = was.filter(|_| old.found.end <= line.end).ok_or(Reason::PatternKept)?;
        let matched = match self.pattern.shape {
            Shape::FullLine if !self.pattern.checks.options.strict_whitespace => {
                old.input[old.found].trim_ascii()
            }
            _ => &old.input[old.found],
        };
        let exact = fit(&was, matched, Terms { may_edit: false, ..terms });
        for step in exact.ok_or(Reason::PatternKept)? {
            if let Some(item) = step.item.map(|index| &mut items[index]) {
                item.text.get_or_insert_with(|| matched[step.actual.range()].to_vec());
            }
        }
        let rest = &old.input[Span::new(old.found.end, line.end)];
        items.splice(..0, Item::context(&old.input[Span::new(line.start, old.found.start)]));
        items.extend(Item::context(rest));
        Ok(rest.trim_ascii().is_empty())
    }
}

/// The steps that belong to the new pattern.
struct Draft<'a> {
    task: &'a Task<'a>,
    items: &'a [Item<'a>],
    /// Never empty.
    steps: Vec<Step>,
    reaches_end: bool,
}

impl<'a> Draft<'a> {
    /// Takes the pattern's own steps, and what stands in the place of a first or last that changed.
    fn new(task: &'a Task<'a>, items: &'a [Item<'a>], all: &[Step]) -> Self {
        let is_own =
            |step: &Step| step.item.is_some_and(|it| !matches!(items[it].kind, Kind::Context));
        let first = all.iter().position(is_own).unwrap_or(0);
        let last = all.iter().rposition(is_own).unwrap_or(0);
        let mut draft = Self { task, items, steps: all[first..=last].to_vec(), reaches_end: false };
        let is_inserted = |step: &&Step| step.item.is_none();
        if !all[first].is_kept
            && let Some(step) = all[..first].iter().rev().take_while(is_inserted).last()
        {
            draft.start_at(step.actual.start.max(task.free.start));
        }
        if !all[last].is_kept
            && let Some(step) = all[last + 1..].iter().take_while(is_inserted).last()
        {
            draft.end_at(step.actual.end);
        }
        draft
    }

    fn covered(&self) -> Span {
        Span::new(self.steps[0].actual.start, self.steps[self.steps.len() - 1].actual.end)
    }

    fn line(&self) -> Span {
        line_around(self.task.input, self.task.free.start)
    }

    /// What is left of the line, without the blanks at its end.
    fn rest(&self) -> &'a [u8] {
        self.task.input[Span::new(self.covered().end, self.line().end)].trim_ascii_end()
    }

    fn start_at(&mut self, start: usize) {
        if start < self.covered().start {
            let actual = Span::new(start, self.covered().start);
            self.steps.insert(0, Step { item: None, actual, is_kept: false });
        }
    }

    fn end_at(&mut self, end: usize) {
        if end > self.covered().end {
            let actual = Span::new(self.covered().end, end);
            self.steps.push(Step { item: None, actual, is_kept: false });
        }
    }

    fn item(&self, step: &Step) -> Option<&'a Item<'a>> {
        step.item.map(|index| &self.items[index])
    }

    /// The text that a step stood for.
    fn old_text(&self, step: &Step) -> &'a [u8] {
        match step.is_kept {
            true => &self.task.input[step.actual],
            false => self.item(step).map_or(&[], Item::text),
        }
    }

    fn is_word_or_piece(&self, step: &Step) -> bool {
        self.item(step).is_some_and(|item| {
            !matches!(item.kind, Kind::Literal) || Class::of(item.text()).is_wordlike()
        })
    }

    /// Where `{{.*}}` follows changed text, it keeps to what it had, and the rest of the change is
    /// spelt out.
    fn reclaim_from_regexes(&mut self) {
        for index in 1..self.steps.len() {
            let (step, is_after_change) = (self.steps[index], !self.steps[index - 1].is_kept);
            if let Some(Item { kind: Kind::Hole(piece, _), text: Some(old), .. }) = self.item(&step)
                && is_after_change
                && piece.definition().is_none()
                && &self.task.pattern.source[piece.span] == b"{{.*}}"
                && let Some(gained) = self.task.input[step.actual].strip_suffix(&old[..])
                && spans(&self.task.input[step.actual]).any(|token| token.end == gained.len())
            {
                self.steps[index].actual.start += gained.len();
                self.steps[index - 1].actual.end += gained.len();
            }
        }
    }

    /// Moves the end to where the pattern checks as much of the line as it did.
    fn close(&mut self, reached_end: bool) {
        self.reaches_end = reached_end || (self.task.old.is_none() && self.has_open_end());
        if self.reaches_end {
            self.end_at(self.covered().end + self.rest().len());
        }
        let old: isize = self.steps.iter().map(|step| open_brackets(self.old_text(step))).sum();
        let excess = open_brackets(&self.task.input[self.covered()]) - old;
        let rest = self.rest();
        let closing = (1..=rest.len()).find(|&length| excess + open_brackets(&rest[..length]) == 0);
        if let Some(length) = closing.filter(|_| excess > 0 && !self.task.is_continued) {
            self.end_at(self.covered().end + length);
        }
    }

    /// Without the old line, nothing says where a changed ending stops, unless one number has
    /// become another.
    fn has_open_end(&self) -> bool {
        let is_firm = |step: &&Step| step.is_kept && self.is_word_or_piece(step);
        let tail = self.steps.iter().rev().take_while(|step| !is_firm(step));
        let is_number = |text: &[u8]| Class::of(text) == Class::Number;
        let is_renumbered = |step: &Step| {
            is_number(self.old_text(step)) && is_number(&self.task.input[step.actual])
        };
        let is_ended = self.rest().first().is_none_or(|byte| b",;:)]".contains(byte));
        let mut changes = tail.filter(|step| !step.is_kept).peekable();
        !self.task.is_continued
            && changes.peek().is_some()
            && !(is_ended && changes.all(is_renumbered))
    }

    /// The runs of steps that differ. A blank between two does not part them.
    fn hunk_ranges(&self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (index, _) in self.steps.iter().enumerate().filter(|(_, step)| !step.is_kept) {
            let is_blank = |step: &Step| {
                self.item(step).is_some_and(|item| matches!(item.kind, Kind::Literal))
                    && self.old_text(step).trim_ascii().is_empty()
            };
            match ranges.last_mut() {
                Some(last) if self.steps[last.end..index].iter().all(is_blank) => {
                    last.end = index + 1
                }
                _ => ranges.push(index..index + 1),
            }
        }
        ranges
    }

    fn finish(self) -> Result<Rewording, Reason> {
        let (input, ranges) = (self.task.input, self.hunk_ranges());
        let is_solid = |step: &&Step| {
            !input[step.actual].trim_ascii().is_empty() || self.is_word_or_piece(step)
        };
        let is_open = |neighbour: Option<&Step>| {
            neighbour
                .and_then(|step| self.item(step))
                .is_none_or(|item| matches!(item.kind, Kind::Hole(..)))
        };
        let hunk = |range: &Range<usize>| Hunk {
            is_open: is_open(self.steps[..range.start].iter().rfind(is_solid))
                || is_open(self.steps[range.end..].iter().find(is_solid)),
            old: self.steps[range.clone()]
                .iter()
                .flat_map(|step| self.old_text(step))
                .copied()
                .collect(),
            new: Span::new(
                self.steps[range.start].actual.start,
                self.steps[range.end - 1].actual.end,
            ),
        };
        let hunks: Vec<_> = ranges.iter().map(hunk).collect();
        let mut rewording = Rewording {
            parts: Vec::new(),
            hunks,
            captures: Vec::new(),
            dropped_values: Vec::new(),
            kept_words: Vec::new(),
            kept_share: self.kept_share(),
            reaches_end: self.reaches_end,
            end: self.covered().end,
        };
        for step in &self.steps {
            self.add_part(&mut rewording, step);
        }
        if rewording.kept_share < LEAST_KEPT {
            return Err(Reason::TooDifferent);
        } else if self.task.old.is_none() && ranges.iter().any(|it| self.may_hide_loss(it)) {
            return Err(Reason::LosesWords);
        } else if self.task.pattern.shape == Shape::FullLine {
            return Ok(rewording);
        }

        let texts = |hunk: &'_ Hunk| (hunk.old.trim_ascii().to_vec(), input[hunk.new].trim_ascii());
        if ranges.first().is_some_and(|range| range.start == 0)
            && let (old, new) = texts(&rewording.hunks[0])
            && !old.is_empty()
            && old.ends_with(new)
        {
            // A lost `DIVERGENT:` is a lost fact. A lost `.set` beside a new `=` is a new spelling.
            let gains = rewording.hunks.iter().any(|hunk| !texts(hunk).1.is_empty());
            if words(&old).next().is_some() && (self.task.old.is_none() || !gains) {
                return Err(Reason::LosesWords);
            }
            rewording.parts.splice(..0, self.start_pin());
        }
        if let Some(last) = rewording.hunks.last()
            && ranges[ranges.len() - 1].end == self.steps.len()
            && let (old, new) = texts(last)
            && !old.is_empty()
            && old.starts_with(new)
        {
            rewording.parts.extend(self.end_pin());
        }
        Ok(rewording)
    }

    /// Whether a word has given way to one that a wildcard beside it may have matched all along.
    fn may_hide_loss(&self, hunk: &Range<usize>) -> bool {
        let is_solid = |step: &&Step| {
            self.is_word_or_piece(step) || !self.old_text(step).trim_ascii().is_empty()
        };
        let is_wild = |step: &Step| {
            self.item(step).is_some_and(|item| {
                matches!(item.kind, Kind::Hole(piece, Some(regex)) if piece.definition().is_none() && is_wildcard(&regex.text))
            })
        };
        let neighbours = [
            self.steps[..hunk.start].iter().rfind(is_solid),
            self.steps[hunk.end..].iter().find(is_solid),
        ];
        let is_word = |step: &Step| !step.is_kept && Class::of(self.old_text(step)) == Class::Word;
        neighbours.into_iter().flatten().any(is_wild)
            && self.steps[hunk.clone()].iter().any(is_word)
    }

    fn add_part(&self, rewording: &mut Rewording, step: &Step) {
        let Some(item) = self.item(step).filter(|_| step.is_kept) else {
            if let Some(item @ Item { kind: Kind::Value, .. }) = self.item(step) {
                rewording.dropped_values.push(item.text().to_vec());
            }
            match rewording.parts.last_mut() {
                Some(Part::New(span)) => span.end = step.actual.end,
                _ => rewording.parts.push(Part::New(step.actual)),
            }
            return;
        };
        if let Kind::Hole(piece, _) = item.kind {
            rewording.captures.extend(piece.definition().map(|(id, _)| (id, step.actual)));
        }
        rewording.parts.push(match item.kind {
            Kind::Literal => {
                rewording.kept_words.extend(words(item.text()).map(Vec::from));
                Part::Literal(item.written)
            }
            _ => Part::Piece(item.written),
        });
    }

    fn kept_share(&self) -> usize {
        let different = |wanted: &dyn Fn(&Step) -> bool| {
            let steps =
                self.steps.iter().filter(|step| self.is_word_or_piece(step) && wanted(step));
            let written = |step| Some(&self.task.pattern.source[self.item(step)?.written]);
            steps.filter_map(written).collect::<rustc_hash::FxHashSet<_>>().len()
        };
        100 * different(&|step| step.is_kept) / different(&|_| true).max(1)
    }

    /// What precedes a pattern that has lost its start, to keep it from matching the old line too.
    fn start_pin(&self) -> Vec<Part> {
        let (line, start) = (self.line(), self.covered().start);
        let head = &self.task.input[Span::new(line.start, start)];
        match spans(head.trim_ascii_end()).last() {
            Some(token) => vec![Part::New(Span::new(line.start + token.start, start))],
            None => vec![Part::LineStart, Part::New(Span::new(line.start, start))],
        }
    }

    /// The same for a pattern that has lost its end.
    fn end_pin(&self) -> Vec<Part> {
        let (rest, end) = (self.rest(), self.covered().end);
        match spans(rest).find(|span| Class::of(&rest[span.range()]) != Class::Blank) {
            // A sign by itself, such as the `#` of a comment, would look like a line cut short.
            Some(token) if token.start > 0 && Class::of(&rest[token.range()]) == Class::Sign => {
                vec![Part::New(Span::new(end, end + rest.len()))]
            }
            Some(token) => vec![Part::New(Span::new(end, end + token.end))],
            None => vec![Part::New(Span::new(end, self.line().end)), Part::LineEnd],
        }
    }
}

impl Rewording {
    /// The line as it would be with the hunks that `is_undone` picks as they were.
    pub fn undone(&self, input: &Source, is_undone: impl Fn(usize) -> bool) -> Vec<u8> {
        let line = line_around(input, self.hunks[0].new.start);
        let (mut text, mut position) = (Vec::new(), line.start);
        for (_, hunk) in self.hunks.iter().enumerate().filter(|(index, _)| is_undone(*index)) {
            text.extend_from_slice(&input[Span::new(position, hunk.new.start)]);
            text.extend_from_slice(&hunk.old);
            position = hunk.new.end;
        }
        text.extend_from_slice(&input[Span::new(position, line.end)]);
        text
    }

    /// The words that the pattern had and that its new text lacks, each once.
    pub fn lost_words<'a>(&'a self, input: &Source) -> Vec<&'a [u8]> {
        let is_still_there = |word: &&[u8]| {
            self.kept_words.iter().any(|kept| kept == word)
                || self.hunks.iter().any(|hunk| words(&input[hunk.new]).any(|new| new == *word))
        };
        let old = self.hunks.iter().flat_map(|hunk| words(&hunk.old));
        let mut lost: Vec<_> = old.filter(|word| !is_still_there(word)).collect();
        lost.sort_unstable();
        lost.dedup();
        lost
    }
}
