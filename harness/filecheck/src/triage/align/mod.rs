//! Lays all directives against the output at once, with as few wrong ones as possible.
//!
//! Skipping a failed directive and going on greedily blames the wrong lines: a stale pattern that
//! happens to match far ahead takes the output of all that follow it. So this is a beam search
//! over *readings* of the output. Each directive is matched as FileCheck would match it, which is
//! free; or it is put on a line that it nearly matches, or left out, which each cost about one
//! fault. The cheapest reading of the whole file wins, and one that costs nothing is a pass.

mod group;
mod listing;
mod ordered;
mod plan;
mod scope;
mod trail;

use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashMap;

use self::listing::Pairing;
use self::plan::{Plan, Unit};
use self::trail::Trail;
use super::near::{Comparison, Neighbours, line_around};
use crate::check_file::{CheckFile, DirectiveId, DirectiveKind};
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::{Source, Span};
use crate::variables::{Binding, Values, VariableId};

/// The cost of one wrong directive. All other costs are chosen against it.
const FAULT: u32 = 100;
/// The cost of a failure that another directive's fault explains.
const KNOCK_ON: u32 = 15;
/// The cost of blaming a label for cutting off a directive that matches beyond it. That is likelier
/// than a line that is missing, and less likely than one that has changed a little.
const EARLY_LABEL: u32 = FAULT * 85 / 100;
/// Readings that cost this much more than the best are given up.
const MARGIN: u32 = 3 * FAULT + FAULT / 2;
/// Readings within this much of the best may overrule a match.
const CONTENTION: u32 = FAULT + FAULT / 2;
/// How many units before a fault may have caused it by matching too far ahead.
const DOUBTED_UNITS: usize = 100;

/// What became of one directive in a reading.
#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub directive: DirectiveId,
    pub fate: Fate,
    /// Where it had to match.
    pub searched: Span,
    /// Set if it fails, or could not be tried, only because another directive is wrong.
    pub excuse: Option<(Excuse, DirectiveId)>,
    /// A variable that it uses and that nothing defines.
    pub undefined: Option<VariableId>,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Debug)]
pub(super) enum Fate {
    Matched(Span),
    /// It belongs on this line, but does not match it.
    Near(Rc<Comparison>),
    Missing,
    /// A `-NEXT`, `-SAME` or `-EMPTY` matches on another line.
    WrongLine(Span),
    /// A `-COUNT` matches only so many times.
    TooFew(Span, u32),
    /// A label belongs at `meant`, but FileCheck takes `taken`, if anything.
    Misplaced {
        meant: Span,
        taken: Option<Span>,
    },
    Forbidden(Span),
}

/// How a directive depends on one that is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Excuse {
    /// It uses a variable that the other should have defined.
    Variable,
    /// It is placed by the other's line.
    Displaced,
    /// It is a `CHECK-NOT` whose range the other should have bounded.
    Range,
}

impl Placement {
    fn new(directive: DirectiveId, fate: Fate, searched: Span) -> Self {
        Self { directive, fate, searched, excuse: None, undefined: None, bindings: Vec::new() }
    }

    /// Whether the directive holds, or would if another were repaired.
    pub fn is_sound(&self) -> bool {
        self.undefined.is_none() && (self.excuse.is_some() || matches!(self.fate, Fate::Matched(_)))
    }

    /// The output that the directive accounts for.
    pub fn span(&self) -> Option<Span> {
        match &self.fate {
            Fate::Matched(span) | Fate::WrongLine(span) | Fate::TooFew(span, _) => Some(*span),
            Fate::Misplaced { meant, .. } => Some(*meant),
            Fate::Near(comparison) => Some(comparison.covered()),
            Fate::Missing | Fate::Forbidden(_) => None,
        }
    }
}

/// One way to lay the directives so far against the output.
#[derive(Clone, Default)]
struct Reading {
    trail: Trail,
    cost: u32,
    /// Where the next search starts.
    position: usize,
    anchor: Anchor,
    /// The first match of the next label, at whose end every search stops.
    next_label: Option<Span>,
    /// Whether the last label was wrong, so that `next_label` may be too.
    label_failed: bool,
    /// The match that FileCheck takes for the next label, if this reading has gone past it.
    passed_label: Option<Span>,
    /// The first unit whose `CHECK-NOT`s have not been tried.
    unchecked: usize,
    /// Variables that a directive found with another value than the one they were given.
    doubts: Vec<Doubt>,
}

/// How far [`Reading::position`] can be trusted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Anchor {
    #[default]
    Firm,
    /// It is on the line that this directive nearly matches.
    Near(DirectiveId),
    /// This directive has no place. `by_choice` says that there was one to be had.
    Lost { directive: DirectiveId, by_choice: bool },
}

#[derive(Clone, Copy)]
struct Doubt {
    variable: VariableId,
    observed: Span,
    by: DirectiveId,
}

/// A way to place one unit.
struct Choice {
    placements: Vec<Placement>,
    cost: u32,
    /// From the start of its text to where the next search starts. None if it has no place.
    place: Option<Span>,
    anchor: Anchor,
    doubts: Vec<Doubt>,
}

struct Aligner<'a> {
    checks: &'a CheckFile,
    input: &'a Source,
    plan: &'a Plan<'a>,
    searcher: Searcher<'a>,
    neighbours: Neighbours<'a>,
    /// The values of the variables that the directive at hand uses.
    values: Values,
    /// The listings that have been paired, by their first unit and their range.
    pairings: FxHashMap<(usize, Span), Option<Rc<Pairing>>>,
    /// The unit at hand.
    unit: usize,
}

/// Places every directive but the `CHECK-NOT`s that hold, in the order of matching.
pub(super) fn align(run: &CheckRun) -> Vec<Placement> {
    let (checks, input) = (&*run.checks, &*run.input);
    let (plan, cancel) = (Plan::new(checks, &run.report), AtomicBool::new(false));
    let mut aligner = Aligner {
        checks,
        input,
        plan: &plan,
        searcher: Searcher::new(checks, input, &cancel),
        neighbours: Neighbours::new(input),
        values: Values::default(),
        pairings: FxHashMap::default(),
        unit: 0,
    };
    // Doubting matches is most of the work, and pays only shortly before something goes wrong.
    let trusting = aligner.search(&|_| false);
    let is_faulty = |&unit: &usize| !trusting.of_unit(unit).iter().all(Placement::is_sound);
    let faulty: Vec<_> = (0..plan.units.len()).filter(is_faulty).collect();
    let precedes_fault = |unit: usize| {
        let next = faulty.get(faulty.partition_point(|&faulty| faulty <= unit));
        next.is_some_and(|next| next - unit <= DOUBTED_UNITS)
    };
    let trail = aligner.search(&precedes_fault);
    (0..plan.units.len()).flat_map(|unit| trail.of_unit(unit)).cloned().collect()
}

/// Keeps the cheapest of the readings that have reached the same place, cheapest first.
fn cheapest(mut readings: Vec<Reading>) -> Vec<Reading> {
    readings.sort_by_key(|reading| (reading.cost, reading.position));
    let best = readings[0].cost;
    // Where nearly everything is wrong, a wide search buys nothing and takes long.
    let (width, margin) = match best / FAULT {
        0..20 => (16, MARGIN),
        20..200 => (4, CONTENTION),
        _ => (2, KNOCK_ON),
    };
    let place = |reading: &Reading| {
        let is_lost = matches!(reading.anchor, Anchor::Lost { .. });
        (reading.position, reading.next_label, is_lost)
    };
    let mut kept: Vec<Reading> = Vec::new();
    for reading in readings.into_iter().take_while(|reading| reading.cost <= best + margin) {
        if kept.len() < width && kept.iter().all(|other| place(other) != place(&reading)) {
            kept.push(reading);
        }
    }
    kept
}

impl Aligner<'_> {
    /// The cheapest reading. Matches are overruled only in the units that are `suspect`.
    fn search(&mut self, suspect: &dyn Fn(usize) -> bool) -> Trail {
        let checks = self.checks;
        let first_label = checks.directives().find(|&id| checks[id].kind == DirectiveKind::Label);
        let mut readings =
            vec![Reading { next_label: self.find_label(first_label, 0), ..Reading::default() }];
        let mut unit = 0;
        while let Some(&Unit { listing, .. }) = self.plan.units.get(unit) {
            if let Some(end) = listing
                && let Some(mut followed) = self.through_listing(&readings, unit..end)
            {
                // Its faults took no search, and are no reason to narrow the one that follows.
                let added = followed.iter().map(|it| it.cost - readings[0].cost).min();
                followed.iter_mut().for_each(|reading| reading.cost -= added.unwrap_or(0));
                (readings, unit) = (cheapest(followed), end);
                continue;
            }
            self.unit = unit;
            let mut next = Vec::new();
            for reading in &readings {
                let may_doubt = reading.cost <= readings[0].cost + CONTENTION && suspect(unit);
                self.extend(reading, may_doubt, &mut next);
            }
            (readings, unit) = (cheapest(next), unit + 1);
        }
        readings.swap_remove(0).trail
    }

    /// Adds every reading that follows from placing the unit at hand. There is at least one.
    fn extend(&mut self, reading: &Reading, may_doubt: bool, readings: &mut Vec<Reading>) {
        let choices = self.place(reading, may_doubt);
        let is_stuck = choices.iter().all(|choice| choice.cost > KNOCK_ON);
        readings.extend(choices.into_iter().map(|choice| self.take(reading, choice)));

        if is_stuck && let Some(beyond) = self.past_next_label(reading) {
            let choices = self.place(&beyond, false);
            let sound = choices.into_iter().filter(|choice| choice.cost <= KNOCK_ON);
            readings.extend(sound.map(|choice| self.take(&beyond, choice)));
        }
    }

    fn place(&mut self, reading: &Reading, may_doubt: bool) -> Vec<Choice> {
        match self.checks[self.plan.units[self.unit].wanted[0]].kind {
            DirectiveKind::Dag => self.place_group(reading, may_doubt),
            _ => self.place_ordered(reading, may_doubt),
        }
    }

    /// The reading in which the next label's first match is not the one that was meant.
    fn past_next_label(&mut self, reading: &Reading) -> Option<Reading> {
        let unit = &self.plan.units[self.unit];
        if self.checks[unit.wanted[0]].kind == DirectiveKind::Label {
            return None;
        }
        let taken = reading.next_label?;
        let next_label = Some(self.find_label(unit.next_label, taken.end)?);
        let passed_label = reading.passed_label.or((!reading.label_failed).then_some(taken));
        let cost = reading.cost + if reading.label_failed { 1 } else { EARLY_LABEL };
        Some(Reading { next_label, passed_label, cost, ..reading.clone() })
    }

    fn take(&mut self, reading: &Reading, mut choice: Choice) -> Reading {
        let unit = &self.plan.units[self.unit];
        let mut next = Reading { anchor: choice.anchor, ..reading.clone() };
        if let Some(place) = choice.place {
            self.forbid(reading, place.start, &mut choice);
            (next.position, next.unchecked) = (place.end, self.unit + 1);
        }
        if self.checks[unit.wanted[0]].kind == DirectiveKind::Label {
            next.next_label = self.find_label(unit.next_label, next.position);
            next.label_failed = choice.anchor != Anchor::Firm;
            next.passed_label = None;
            next.doubts.clear();
        }
        next.doubts.extend(choice.doubts);
        next.cost += choice.cost;
        next.trail = reading.trail.with(choice.placements);
        next
    }

    /// Tries the waiting `CHECK-NOT`s on the output between the reading's place and `end`.
    fn forbid(&mut self, reading: &Reading, end: usize, choice: &mut Choice) {
        let units = &self.plan.units[reading.unchecked..=self.unit];
        let mut waiting: Vec<_> = units.iter().flat_map(|unit| &unit.forbidden).copied().collect();
        if waiting.is_empty() {
            return;
        }
        waiting.sort_unstable();
        waiting.dedup();
        // It is not known how much of its line a nearly matching directive was meant to cover.
        let mut range = Span::new(reading.position, end);
        if let Anchor::Near(_) = reading.anchor {
            range.start = line_around(self.input, range.start).end;
        }
        if let Anchor::Near(_) = choice.anchor {
            range.end = line_around(self.input, range.end).start;
        }
        if range.start > range.end {
            return;
        }
        let lost = [reading.anchor, choice.anchor].into_iter().find_map(|anchor| match anchor {
            Anchor::Lost { directive, by_choice } => Some((directive, by_choice)),
            _ => None,
        });
        for id in waiting {
            let scope = self.load(reading, &choice.placements, id);
            let found = scope.unknown.is_empty().then(|| self.find(id, range)).flatten();
            let fate = match found {
                Some(found) => Fate::Forbidden(found),
                None if scope.unknown.is_empty() => continue,
                None => Fate::Missing,
            };
            let mut placement = scope.placement(id, fate, range);
            placement.excuse = scope.excuse().or(lost.map(|(by, _)| (Excuse::Range, by)));
            choice.cost += match lost {
                _ if found.is_none() => 0,
                Some((_, false)) => KNOCK_ON,
                _ => FAULT,
            };
            choice.placements.push(placement);
        }
    }

    /// Where the unit at hand may match.
    fn range(&self, reading: &Reading) -> Span {
        let end = reading.next_label.map_or(self.input.text().len(), |label| label.end);
        Span::new(reading.position.min(end), end)
    }

    fn find(&mut self, id: DirectiveId, range: Span) -> Option<Span> {
        match self.searcher.find(id, range, &self.values) {
            Ok(Search::Found(found)) => Some(found),
            _ => None,
        }
    }

    fn find_label(&mut self, label: Option<DirectiveId>, start: usize) -> Option<Span> {
        self.find(label?, Span::new(start, self.input.text().len()))
    }
}
