//! The ways to place a group of `CHECK-DAG`s.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::ordered::{CANDIDATES, LEAST_SIMILARITY, OVERRULING};
use super::{Aligner, Anchor, Choice, FAULT, Fate, KNOCK_ON, Placement, Reading};
use crate::check_file::DirectiveId;
use crate::pattern::Shape;
use crate::source::Span;
use crate::triage::near::WordIndex;

/// After so many scans of a group's range, an index of its words answers instead.
const MOST_SCANS: usize = 32;

/// The output that a group's members have matched so far.
#[derive(Default)]
struct Taken<'a> {
    /// The start of each match, by its end.
    starts: BTreeMap<usize, usize>,
    /// For a fixed text, where its last match ended. All before that is taken.
    resumes: FxHashMap<&'a [u8], usize>,
    /// How many members have had every line weighed for them.
    scans: usize,
    words: Option<WordIndex<'a>>,
}

impl Taken<'_> {
    /// The end of the first match that overlaps `span`.
    fn overlap(&self, span: Span) -> Option<usize> {
        let (&end, &start) = self.starts.range(span.start + 1..).next()?;
        (start < span.end).then_some(end)
    }

    /// Whether one match takes up most of a line, which leaves no room for another member.
    fn fills(&self, line: Span) -> bool {
        self.starts.range(line.start + 1..).next().is_some_and(|(&end, &start)| {
            4 * end.min(line.end).saturating_sub(start.max(line.start)) > 3 * line.len()
        })
    }
}

impl<'a> Aligner<'a> {
    pub(super) fn place_group(&mut self, reading: &Reading, may_doubt: bool) -> Vec<Choice> {
        let mut choices = vec![self.group_without(reading, None)];
        // The member that matches last decides where the next directive starts, and may be wrong.
        let ends = choices[0].placements.iter().filter_map(|placement| match placement.fate {
            Fate::Matched(found) => Some((found.end, placement.directive)),
            _ => None,
        });
        if let Some((_, last)) = ends.max().filter(|_| may_doubt) {
            choices.push(self.group_without(reading, Some(last)));
        }
        choices
    }

    fn group_without(&mut self, reading: &Reading, overruled: Option<DirectiveId>) -> Choice {
        let (members, range) = (&self.plan.units[self.unit].wanted, self.range(reading));
        let mut taken = Taken::default();
        let mut choice = Choice {
            placements: Vec::with_capacity(members.len()),
            cost: overruled.map_or(0, |_| OVERRULING),
            place: None,
            anchor: Anchor::Firm,
            doubts: Vec::new(),
        };
        for &id in members {
            let placement = match Some(id) == overruled {
                true => None,
                false => self.match_member(reading, &choice.placements, id, &mut taken),
            };
            if let Some(found) = placement.as_ref().and_then(Placement::span) {
                if !self.checks.options.allow_deprecated_dag_overlap {
                    taken.starts.insert(found.end, found.start);
                }
                let place = choice.place.get_or_insert(found);
                *place = Span::new(place.start.min(found.start), place.end.max(found.end));
            }
            choice.placements.push(placement.unwrap_or(Placement::new(id, Fate::Missing, range)));
        }
        // Only now is it known which lines are left for the members that failed.
        for (index, &id) in members.iter().enumerate() {
            if let Fate::Missing = choice.placements[index].fate {
                let near = self.near_member(reading, &choice.placements, id, &mut taken);
                choice.cost += near.as_ref().map_or(FAULT, |near| near.cost.max(FAULT * 7 / 10));
                choice.anchor = Anchor::Lost { directive: id, by_choice: overruled.is_some() };
                if let Some(mut near) = near.filter(|near| near.cost > KNOCK_ON) {
                    taken.starts.extend(near.place.map(|place| (place.end, place.start)));
                    choice.placements[index] = near.placements.remove(0);
                }
            }
        }
        choice
    }

    fn match_member(
        &mut self,
        reading: &Reading,
        fresh: &[Placement],
        id: DirectiveId,
        taken: &mut Taken<'a>,
    ) -> Option<Placement> {
        let (range, pattern) = (self.range(reading), self.checks.pattern(id));
        if !self.load(reading, fresh, id).unknown.is_empty() {
            let mut near = self.near_member(reading, fresh, id, taken)?;
            return (near.cost <= KNOCK_ON).then(|| near.placements.remove(0));
        }
        let is_exclusive = !self.checks.options.allow_deprecated_dag_overlap;
        let text = (pattern.shape == Shape::Fixed && is_exclusive)
            .then(|| &pattern.source[self.checks[id].text]);
        let start = text.and_then(|text| taken.resumes.get(text)).copied().unwrap_or(range.start);
        let mut found = self.find(id, Span::new(start, range.end))?;
        while let Some(end) = taken.overlap(found) {
            found = self.find(id, Span::new(end, range.end))?;
        }
        taken.resumes.extend(text.map(|text| (text, found.end)));
        let bindings = self.searcher.bindings().to_vec();
        Some(Placement { bindings, ..Placement::new(id, Fate::Matched(found), range) })
    }

    /// The cheapest place for a member among the lines that no other has taken.
    fn near_member(
        &mut self,
        reading: &Reading,
        fresh: &[Placement],
        id: DirectiveId,
        taken: &mut Taken<'a>,
    ) -> Option<Choice> {
        let (range, scope) = (self.range(reading), self.load(reading, fresh, id));
        taken.scans += 1;
        let mut words = taken.words.take();
        let (template, is_free) = (self.template(id, &scope), |line| !taken.fills(line));
        let mut lines = if taken.scans <= MOST_SCANS {
            self.neighbours.among_free(&template, range, 4 * CANDIDATES, &is_free)
        } else {
            let words = words.get_or_insert_with(|| WordIndex::new(self.input, range));
            let lines = words.candidates(&template, self.input, CANDIDATES, &is_free).into_iter();
            lines.filter_map(|line| self.neighbours.compare(&template, line)).collect()
        };
        taken.words = words;
        lines.retain(|near| {
            near.similarity >= LEAST_SIMILARITY && taken.overlap(near.covered()).is_none()
        });
        let choices = lines.into_iter().map(|near| self.settle(reading, &scope, (id, range), near));
        choices.min_by_key(|choice| choice.cost)
    }
}
