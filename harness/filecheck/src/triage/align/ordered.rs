//! The ways to place a directive that follows the one before it: any but `-DAG` and `-NOT`.

use super::scope::Scope;
use super::{Aligner, Anchor, Choice, Excuse, FAULT, Fate, KNOCK_ON, Reading};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::matcher::line_break_ends;
use crate::source::{Source, Span};
use crate::triage::near::{line_around, line_text};

/// A line that is less similar than this is another line, not a changed one.
pub(super) const LEAST_SIMILARITY: u32 = 40;
/// Added for overruling a match, so that in a tie the blame falls where FileCheck puts it.
pub(super) const OVERRULING: u32 = 35;
/// A choice that costs no more than this is a good explanation.
const CONVINCING: u32 = FAULT * 82 / 100;
/// The cost of blaming a label for taking a mention of its name, when the `-NEXT` after it would
/// follow a later one. It is below that of extra lines.
const MENTIONED_LABEL: u32 = FAULT * 65 / 100;
/// How many nearly matching lines are tried.
pub(super) const CANDIDATES: usize = 3;
/// How many matches are tried for a directive whose predecessor has no sure place.
const LOOSE_MATCHES: usize = 6;
/// Up to this many extra lines are likelier than a changed one.
const FEW_LINES: usize = 3;

/// A directive, about to be placed in one reading.
pub(super) struct Attempt<'r, 'a> {
    pub reading: &'r Reading,
    pub id: DirectiveId,
    pub range: Span,
    pub scope: Scope<'a>,
}

impl<'a> Aligner<'a> {
    pub(super) fn attempt<'r>(&mut self, reading: &'r Reading) -> Attempt<'r, 'a> {
        let id = self.plan.units[self.unit].wanted[0];
        let scope = self.load(reading, &[], id);
        Attempt { reading, id, range: self.range(reading), scope }
    }

    pub(super) fn place_ordered(&mut self, reading: &Reading, may_doubt: bool) -> Vec<Choice> {
        let attempt = self.attempt(reading);
        let mut choices = match (self.checks[attempt.id].kind, reading.anchor) {
            (DirectiveKind::EndOfInput, _) => {
                let end = Span::at(self.input.text().len());
                return vec![attempt.choice(Fate::Matched(end), end, 0)];
            }
            (DirectiveKind::Label, _) => self.place_label(&attempt, may_doubt),
            (DirectiveKind::Plain, _) => self.place_plain(&attempt, may_doubt),
            (_, Anchor::Lost { directive, .. }) => self.place_loose(&attempt, directive),
            _ => self.place_relative(&attempt),
        };
        if choices.iter().all(|choice| choice.cost > KNOCK_ON) {
            let by_choice = choices.iter().any(|choice| choice.cost <= CONVINCING);
            choices.push(attempt.left_out(FAULT, by_choice));
        }
        choices
    }

    fn place_plain(&mut self, attempt: &Attempt<'_, 'a>, may_doubt: bool) -> Vec<Choice> {
        let Some(matched) = self.match_in(attempt, attempt.range) else {
            return self.near_choices(attempt, attempt.range);
        };
        let start = matched.place.map_or(attempt.range.start, |place| place.start);
        let skipped = Span::new(attempt.range.start, line_around(self.input, start).start);
        let mut choices = vec![matched];
        let Reading { anchor, label_failed, .. } = attempt.reading;
        if matches!(anchor, Anchor::Lost { by_choice: false, .. }) || *label_failed && may_doubt {
            // The first match may lie before the place where the wrong directive belongs.
            let later = self.matches(attempt).into_iter().skip(1);
            choices.extend(later.map(|choice| Choice { cost: choice.cost + KNOCK_ON, ..choice }));
        }
        if may_doubt && skipped.start + 1 < skipped.end {
            choices.extend(self.near_choices(attempt, skipped).into_iter().map(|mut choice| {
                choice.cost += if choice.cost > KNOCK_ON { OVERRULING } else { 0 };
                choice
            }));
            choices.push(attempt.left_out(FAULT + OVERRULING, true));
        }
        choices
    }

    fn place_label(&mut self, attempt: &Attempt<'_, 'a>, may_doubt: bool) -> Vec<Choice> {
        let (reading, id) = (attempt.reading, attempt.id);
        let mut choices = self.place_plain(attempt, may_doubt);
        let misplaced =
            |meant, taken, cost| attempt.choice(Fate::Misplaced { meant, taken }, meant, cost);
        if let Some(&Choice { place: Some(first), cost: 0, .. }) = choices.first() {
            if reading.passed_label.is_some() {
                choices[0] = misplaced(first, reading.passed_label, 0);
            } else if may_doubt {
                let later = self.matches_before_body(id, first).into_iter();
                choices.extend(later.map(|meant| misplaced(meant, Some(first), MENTIONED_LABEL)));
            }
            return choices;
        }
        // A changed label's line comes before the next label's, not in some later function.
        let next = self.plan.units[self.unit].next_label;
        if self.find_label(next, reading.position).is_some() {
            choices.retain(|choice| {
                choice.place.is_none_or(|place| self.find_label(next, place.end).is_some())
            });
        }
        if let Some(later) = self.find_label(Some(id), reading.position) {
            choices.push(misplaced(later, reading.next_label, FAULT));
        } else if let Some(earlier) = self.find_label(Some(id), 0) {
            choices.push(misplaced(earlier, None, FAULT + OVERRULING));
        }
        choices
    }

    /// A label's matches after its `first`, on whose next line the `-NEXT` after it matches.
    fn matches_before_body(&mut self, label: DirectiveId, first: Span) -> Vec<Span> {
        let body = &self.plan.units[self.unit + 1];
        let (id, mut matches) = (body.wanted[0], Vec::new());
        if self.checks[id].kind != DirectiveKind::Next || !body.forbidden.is_empty() {
            return matches;
        }
        let next_label = self.find_label(body.next_label, first.end);
        let end = next_label.map_or(self.input.text().len(), |next| next.start);
        let mut start = first.end;
        for _ in 0..LOOSE_MATCHES {
            let Some(found) = self.find(label, Span::new(start, end)) else { break };
            let line = line_text(self.input, self.input.line_number(found.end) + 1);
            matches.extend(self.find(id, line).map(|_| found));
            start = found.end;
        }
        matches
    }

    fn place_relative(&mut self, attempt: &Attempt<'_, 'a>) -> Vec<Choice> {
        let range = attempt.range;
        let due = usize::from(self.checks[attempt.id].kind != DirectiveKind::Same);
        let mut choices = Vec::new();
        if let Some(mut choice) = self.match_in(attempt, range)
            && let Some(found) = choice.place
        {
            let gap = &self.input[Span::new(range.start, found.start)];
            let breaks = line_break_ends(gap).take(FEW_LINES + 2).count();
            // The rest of a nearly matching line may well be that directive's own.
            if let Anchor::Near(by) = attempt.reading.anchor {
                choice.placements[0].excuse =
                    Some((Excuse::Displaced, by)).filter(|_| breaks == due);
            }
            if breaks == due {
                return vec![choice];
            }
            choice.placements[0].fate = Fate::WrongLine(found);
            choice.cost = if breaks <= FEW_LINES + due { FAULT * 7 / 10 } else { FAULT };
            choices.push(choice);
        }

        let number = self.input.line_number(range.start) + due;
        let line = line_text(self.input, number);
        let line = Span::new(line.start.max(range.start), line.end.min(range.end));
        if number <= self.input.line_count() && line.start <= line.end {
            choices.extend(self.pinned_choice(attempt, line));
        }
        if choices.iter().all(|choice| choice.cost > CONVINCING) {
            let end = self.input.line(number + FEW_LINES).end.min(range.end);
            for mut choice in self.near_choices(attempt, Span::new(line.end.min(end), end)) {
                if choice.cost > KNOCK_ON {
                    choice.cost += 2 * KNOCK_ON;
                } else if let Some(found) = choice.place {
                    (choice.placements[0].fate, choice.placements[0].excuse) =
                        (Fate::WrongLine(found), None);
                    choice.cost = FAULT * 7 / 10;
                }
                choices.push(choice);
            }
        }
        choices
    }

    /// Puts a relative directive on the line where it is due, however little that is like it.
    fn pinned_choice(&mut self, attempt: &Attempt<'_, 'a>, line: Span) -> Option<Choice> {
        if let Anchor::Near(by) = attempt.reading.anchor
            && self.checks[attempt.id].kind == DirectiveKind::Next
            && let Some(mut choice) = self.match_in(attempt, line)
        {
            choice.placements[0].excuse = Some((Excuse::Displaced, by));
            return Some(choice);
        }
        let comparison =
            self.neighbours.compare(&self.template(attempt.id, &attempt.scope), line)?;
        let is_unlike = comparison.similarity < LEAST_SIMILARITY || comparison.parts.is_empty();
        let target = (attempt.id, attempt.range);
        let mut choice = self.settle(attempt.reading, &attempt.scope, target, comparison);
        if is_unlike {
            choice.cost = FAULT + KNOCK_ON / 2;
        }
        Some(choice)
    }

    /// Places a relative directive whose predecessor has no place, so that any line may be next.
    fn place_loose(&mut self, attempt: &Attempt<'_, 'a>, lost: DirectiveId) -> Vec<Choice> {
        let mut choices = self.matches(attempt);
        for choice in &mut choices {
            choice.placements[0].excuse = Some((Excuse::Displaced, lost));
        }
        let is_matched = !choices.is_empty();
        let next_line = self.input.line_number(attempt.range.start) + 1;
        let is_later = |choice: &Choice, input: &Source| {
            choice.place.is_some_and(|place| input.line_number(place.start) > next_line)
        };
        if choices.first().is_none_or(|first| is_later(first, self.input)) {
            choices.extend(self.near_choices(attempt, attempt.range));
            choices.extend(is_matched.then(|| attempt.left_out(FAULT + OVERRULING, true)));
        }
        for choice in &mut choices {
            if is_later(choice, self.input) {
                choice.cost = choice.cost.max(1) - 1 + KNOCK_ON;
            }
        }
        choices
    }

    /// The directive's first few matches.
    fn matches(&mut self, attempt: &Attempt) -> Vec<Choice> {
        let (mut choices, mut rest) = (Vec::new(), attempt.range);
        while choices.len() < LOOSE_MATCHES
            && rest.start <= rest.end
            && let Some(choice) = self.match_in(attempt, rest)
        {
            rest.start = choice.place.map_or(rest.end, |found| found.end).max(rest.start + 1);
            choices.push(choice);
        }
        choices
    }

    /// The directive's own match, or as many repetitions of it as there are.
    pub(super) fn match_in(&mut self, attempt: &Attempt, range: Span) -> Option<Choice> {
        let (id, due) = (attempt.id, self.checks[attempt.id].count);
        let mut covered = attempt.scope.unknown.is_empty().then(|| self.find(id, range))??;
        let (mut bindings, mut count) = (self.searcher.bindings().to_vec(), 1);
        while count < due
            && let Some(found) = self.find(id, Span::new(covered.end, range.end))
        {
            // A match of no text would be found again for ever.
            count = if found.end == covered.end { due } else { count + 1 };
            (covered.end, bindings) = (found.end, self.searcher.bindings().to_vec());
        }
        let mut choice = match count == due {
            true => attempt.choice(Fate::Matched(covered), covered, 0),
            false => attempt.choice(Fate::TooFew(covered, count), covered, FAULT * 7 / 10),
        };
        choice.placements[0].bindings = bindings;
        Some(choice)
    }

    fn near_choices(&mut self, attempt: &Attempt<'_, 'a>, range: Span) -> Vec<Choice> {
        let Attempt { reading, id, scope, .. } = attempt;
        let count = if scope.unknown.is_empty() { CANDIDATES } else { 2 * CANDIDATES };
        let mut comparisons = self.neighbours.within(&self.template(*id, scope), range, count);
        comparisons.retain(|near| near.similarity >= LEAST_SIMILARITY && !near.parts.is_empty());
        let settle = |near| self.settle(reading, scope, (*id, attempt.range), near);
        comparisons.into_iter().map(settle).collect()
    }
}

impl Attempt<'_, '_> {
    pub fn choice(&self, fate: Fate, place: Span, cost: u32) -> Choice {
        let placements = vec![self.scope.placement(self.id, fate, self.range)];
        Choice { placements, cost, place: Some(place), anchor: Anchor::Firm, doubts: Vec::new() }
    }

    pub fn left_out(&self, cost: u32, by_choice: bool) -> Choice {
        let anchor = Anchor::Lost { directive: self.id, by_choice };
        Choice { place: None, anchor, ..self.choice(Fate::Missing, self.range, cost) }
    }
}
