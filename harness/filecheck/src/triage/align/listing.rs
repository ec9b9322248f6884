//! Places a *listing*: a run of directives that spell out the output line by line.
//!
//! Where many lines of one have changed, a search that goes a directive at a time loses its way.
//! So the whole run is first paired with the output as a diff would do it, and each directive is
//! then tried on its partner alone.

use std::ops::Range;
use std::rc::Rc;

use super::ordered::{Attempt, LEAST_SIMILARITY};
use super::{Aligner, Anchor, Choice, Excuse, FAULT, Fate, KNOCK_ON, Placement, Reading};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::source::Span;
use crate::triage::near::{line_around, line_text};
use crate::triage::pairing::{Sketch, pair};

/// With fewer misfits than this, the search is quick, and weighs more kinds of evidence.
const LEAST_MISFITS: usize = 4;
/// How many rival readings are taken through a listing.
const MOST_READINGS: usize = 4;
/// How many new lines a chain is followed across, besides a few for each of its directives.
const MOST_INSERTED: usize = 200;

pub(super) struct Pairing {
    /// For each directive, its line of the output.
    lines: Vec<Option<Span>>,
    misfits: usize,
}

impl<'a> Aligner<'a> {
    /// The readings after the listing in `units`, unless it is better left to the search.
    pub(super) fn through_listing(
        &mut self,
        readings: &[Reading],
        units: Range<usize>,
    ) -> Option<Vec<Reading>> {
        let best = &readings[0];
        if matches!(best.anchor, Anchor::Lost { .. }) {
            return None;
        }
        let pairing = self.pairing(best, units.clone())?;
        // A label that matches too early cuts off the last directives, which only the search sees.
        let next_label = self.plan.units[units.start].next_label;
        let may_be_cut = pairing.lines.ends_with(&[None, None])
            && best
                .next_label
                .is_some_and(|first| self.find_label(next_label, first.end).is_some());
        if pairing.misfits < LEAST_MISFITS || may_be_cut {
            return None;
        }
        let follow = |reading| {
            let pairing = self.pairing(reading, units.clone())?;
            Some(self.follow(reading, units.clone(), &pairing))
        };
        let followed: Vec<_> = readings.iter().take(MOST_READINGS).filter_map(follow).collect();
        // FileCheck has failed here, and a reading without a fault would not say why.
        let placements = units.flat_map(|unit| followed[0].trail.of_unit(unit));
        placements.into_iter().any(|placement| !placement.is_sound()).then_some(followed)
    }

    fn pairing(&mut self, reading: &Reading, units: Range<usize>) -> Option<Rc<Pairing>> {
        let key = (units.start, self.range(reading));
        if !self.pairings.contains_key(&key) {
            let pairing = self.pair_with_output(reading, units).map(Rc::new);
            self.pairings.insert(key, pairing);
        }
        self.pairings[&key].clone()
    }

    fn pair_with_output(&self, reading: &Reading, units: Range<usize>) -> Option<Pairing> {
        let (checks, input, range) = (self.checks, self.input, self.range(reading));
        let directives = self.plan.units[units].iter().map(|unit| &checks[unit.wanted[0]]);
        let is_free: Vec<_> = directives.clone().map(|it| !it.kind.is_relative()).collect();
        let sketch = |(directive, &is_free): (&crate::Directive, _)| {
            Sketch::of_pattern(&checks.source()[directive.text], is_free)
        };
        let patterns: Vec<_> = directives.zip(&is_free).map(sketch).collect();

        let first = input.line_number(range.start) + usize::from(!is_free[0]);
        let end =
            reading.next_label.map_or(input.line_count() + 1, |it| input.line_number(it.start));
        // Where the next label is wrong too, a chain still cannot stretch to the end of the output.
        let reach =
            if is_free.contains(&true) { end } else { first + 4 * patterns.len() + MOST_INSERTED };
        let end = end.min(reach);
        let clipped = |line: Span| Span::new(line.start.max(range.start).min(line.end), line.end);
        let spans: Vec<_> = (first..end).map(|number| clipped(line_text(input, number))).collect();
        let lines: Vec<_> = spans.iter().map(|&span| Sketch::of_line(&input[span])).collect();

        let partners = pair(&patterns, &lines, true)?;
        let (mut misfits, mut due) = (0, 0);
        for ((pattern, is_free), partner) in patterns.iter().zip(is_free).zip(&partners) {
            let fits = |line: usize| (is_free || line == due) && pattern.fits(&lines[line]);
            misfits += usize::from(!partner.is_some_and(fits));
            due = partner.map_or(due, |line| line + 1);
        }
        Some(Pairing { lines: partners.iter().map(|&line| Some(spans[line?])).collect(), misfits })
    }

    fn follow(&mut self, reading: &Reading, units: Range<usize>, pairing: &Pairing) -> Reading {
        let (mut reading, mut upheaval) = (reading.clone(), None);
        for (index, unit) in units.enumerate() {
            self.unit = unit;
            let mut attempt = self.attempt(&reading);
            let choice = match pairing.lines[index] {
                Some(line) => self.place_on(&mut attempt, line, &mut upheaval),
                None => self.place_unpaired(&attempt, &pairing.lines[index..]),
            };
            if choice.place.is_none() {
                upheaval.get_or_insert(attempt.id);
            }
            reading = self.take(&reading, choice);
        }
        reading
    }

    /// `upheaval` is the first directive at which lines came or went.
    fn place_on(
        &mut self,
        attempt: &mut Attempt<'_, 'a>,
        line: Span,
        upheaval: &mut Option<DirectiveId>,
    ) -> Choice {
        let (id, kind) = (attempt.id, self.checks[attempt.id].kind);
        let exact = match kind {
            DirectiveKind::Empty => Some(attempt.choice(Fate::Matched(line), line, 0)),
            _ => self.match_in(attempt, line),
        };
        let Some(mut choice) = exact.or_else(|| self.place_near(attempt, line, *upheaval)) else {
            return attempt.left_out(FAULT, false);
        };
        let is_due = line.start <= line_around(self.input, attempt.range.start).end + 1;
        let is_late = kind.is_relative() && !is_due;
        let Placement { fate, excuse, .. } = &mut choice.placements[0];
        match (&*fate, attempt.reading.anchor) {
            (Fate::Near(near), _) if is_late || near.similarity < LEAST_SIMILARITY => {
                upheaval.get_or_insert(id);
            }
            (Fate::Near(_), _) => {}
            (_, Anchor::Lost { directive, .. }) if kind.is_relative() => {
                *excuse = Some((Excuse::Displaced, directive));
                choice.cost += KNOCK_ON * u32::from(is_late);
            }
            (&Fate::Matched(found), _) if is_late => {
                (*fate, *excuse, choice.cost) = (Fate::WrongLine(found), None, FAULT * 7 / 10);
                upheaval.get_or_insert(id);
            }
            (_, Anchor::Near(by)) if kind.is_relative() => {
                excuse.get_or_insert((Excuse::Displaced, by));
            }
            _ => {}
        }
        choice
    }

    fn place_near(
        &mut self,
        attempt: &mut Attempt<'_, 'a>,
        line: Span,
        upheaval: Option<DirectiveId>,
    ) -> Option<Choice> {
        // Once lines have come or gone, a variable may have its value from a look-alike.
        if let Some(by) = upheaval {
            self.distrust(attempt.id, &mut attempt.scope, by);
        }
        let near = self.neighbours.compare(&self.template(attempt.id, &attempt.scope), line)?;
        Some(self.settle(attempt.reading, &attempt.scope, (attempt.id, attempt.range), near))
    }

    /// A plain directive may share a line with another, which a pairing does not allow for.
    fn place_unpaired(&mut self, attempt: &Attempt<'_, 'a>, later: &[Option<Span>]) -> Choice {
        let range = attempt.range;
        let is_plain = self.checks[attempt.id].kind == DirectiveKind::Plain;
        let room = is_plain.then(|| later.iter().flatten().next().map_or(range.end, |it| it.start));
        room.and_then(|end| self.match_in(attempt, Span::new(range.start, end.max(range.start))))
            .unwrap_or_else(|| attempt.left_out(FAULT, false))
    }
}
