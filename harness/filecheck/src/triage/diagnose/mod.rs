//! Reads an alignment: which directives are causes, which only follow, and what each cause is.

mod block;
mod describe;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashMap;

use super::align::{Excuse, Fate, Placement, align};
use super::near::Neighbours;
use super::{Cause, Fault, KnockOn, conflict};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::Span;
use crate::variables::Values;

/// How many lines from where it is due a directive's text may be, to count as out of order.
const REACH: usize = 200;
/// A directive that is this like a free line is about that line, not about one that is taken.
const CONVINCING_SIMILARITY: u32 = 60;
/// So many missing lines after a missing label mean that its whole block has gone.
const VANISHED_BLOCK: usize = 3;
/// For how many faults of one run the smallest conflicting set is sought.
const MOST_CONFLICTS: usize = 20;

/// Every directive that is really wrong, in the file's order. Only a run that passed has none.
pub fn diagnose(run: &CheckRun) -> Vec<Fault> {
    if run.passed() {
        return Vec::new();
    }
    let cancel = AtomicBool::new(false);
    let placements = if run.report.refused() { Vec::new() } else { align(run) };
    let faults = Examiner::new(run, &placements, &cancel).faults();
    if faults.is_empty() { run.failures().into_iter().map(Fault::from).collect() } else { faults }
}

struct Examiner<'a> {
    run: &'a CheckRun,
    placements: &'a [Placement],
    /// The start and the placement of each exact match, by its end.
    claims: BTreeMap<usize, (usize, usize)>,
    /// For each placement, the first after it and after its group of `CHECK-DAG`s.
    unit_ends: Vec<usize>,
    searcher: Searcher<'a>,
    neighbours: Neighbours<'a>,
    /// The variables at the placement at hand.
    values: Values,
}

/// A placement that is not sound.
struct Suspect {
    index: usize,
    fault: Fault,
    /// Where its text is, if it is out of order.
    elsewhere: Option<Span>,
    /// The directive whose fault explains this one.
    excuse: Option<(&'static str, DirectiveId)>,
}

impl<'a> Examiner<'a> {
    fn new(run: &'a CheckRun, placements: &'a [Placement], cancel: &'a AtomicBool) -> Self {
        let claims = placements.iter().enumerate().filter_map(|(index, placement)| {
            let span = placement.span().filter(|_| !matches!(placement.fate, Fate::Near(_)))?;
            (!span.is_empty()).then_some((span.end, (span.start, index)))
        });
        let is_dag = |it: &Placement| run.checks[it.directive].kind == DirectiveKind::Dag;
        let mut unit_ends = Vec::with_capacity(placements.len());
        for unit in placements.chunk_by(|one, next| is_dag(one) && is_dag(next)) {
            let end = unit_ends.len() + unit.len();
            unit_ends.resize(end, end);
        }
        Self {
            run,
            unit_ends,
            placements,
            claims: claims.collect(),
            searcher: Searcher::new(&run.checks, &run.input, cancel),
            neighbours: Neighbours::new(&run.input),
            values: run.checks.initial_values.clone(),
        }
    }

    fn faults(mut self) -> Vec<Fault> {
        let mut suspects = Vec::new();
        for (index, placement) in self.placements.iter().enumerate() {
            if !placement.is_sound() {
                suspects.push(self.describe(index));
            }
            self.values.bind(&placement.bindings);
        }
        self.excuse_repeats(&mut suspects);
        self.excuse_displaced(&mut suspects);
        self.excuse_vanished(&mut suspects);

        let (mut causes, excused): (Vec<_>, Vec<_>) =
            suspects.into_iter().partition(|s| s.excuse.is_none());
        self.attach_blocks(&mut causes);
        let mut knock_ons = self.knock_ons(&excused);
        let mut faults = Vec::new();
        for Suspect { index, mut fault, .. } in causes {
            let takes_several = matches!(
                fault.cause,
                Cause::OutOfOrder
                    | Cause::EarlyLabel
                    | Cause::Consumed
                    | Cause::Forbidden
                    | Cause::BoundElsewhere
            );
            if takes_several && faults.len() < MOST_CONFLICTS {
                fault.conflict = conflict::smallest(self.run, self.placements, index);
            }
            fault.knock_ons =
                knock_ons.remove(&self.placements[index].directive).unwrap_or_default();
            faults.push(fault);
        }
        faults.sort_by_key(|fault| fault.line);
        faults
    }

    /// The directives that each cause takes with it, directly or not.
    fn knock_ons(&self, excused: &[Suspect]) -> FxHashMap<DirectiveId, Vec<KnockOn>> {
        let (mut excuses, mut spoilt) = (BTreeMap::new(), FxHashMap::default());
        for placement in self.placements {
            let pieces = self.run.checks.pattern(placement.directive).pieces.iter();
            let giver = pieces.flat_map(|it| it.uses()).find_map(|used| *spoilt.get(&used)?);
            let own = matches!(placement.fate, Fate::Near(_)).then_some(placement.directive);
            spoilt.extend(placement.bindings.iter().map(|binding| (binding.variable, own)));
            let excuse = placement.excuse.or(giver.map(|giver| (Excuse::Variable, giver)));
            let Some((excuse, culprit)) = excuse.filter(|_| placement.is_sound()) else { continue };
            let reason = match excuse {
                Excuse::Variable => "uses its variable",
                Excuse::Displaced => "placed by it",
                Excuse::Range => "bounded by it",
            };
            excuses.insert(placement.directive, (reason, culprit));
        }
        excuses.extend(
            excused.iter().filter_map(|s| Some((self.placements[s.index].directive, s.excuse?))),
        );

        let (mut roots, mut knock_ons) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (id, (reason, culprit)) in excuses {
            let root = roots.get(&culprit).copied().unwrap_or(culprit);
            roots.insert(id, root);
            let line = self.run.checks[id].line();
            knock_ons.entry(root).or_default().extend(line.map(|line| KnockOn { line, reason }));
        }
        knock_ons
    }

    /// A variable that nothing defines is one mistake, however often it is used.
    fn excuse_repeats(&self, suspects: &mut [Suspect]) {
        let mut first_uses = FxHashMap::default();
        for suspect in suspects.iter_mut().filter(|s| s.fault.cause == Cause::UndefinedVariable) {
            let placement = &self.placements[suspect.index];
            let first = *first_uses.entry(placement.undefined).or_insert(placement.directive);
            suspect.excuse = (first != placement.directive).then_some(("uses its variable", first));
        }
    }

    /// A line that has moved is missing in one place and in the way in another.
    fn excuse_displaced(&self, suspects: &mut [Suspect]) {
        for moved in 0..suspects.len() {
            let Suspect { index, elsewhere: Some(text), excuse: None, .. } = suspects[moved] else {
                continue;
            };
            let is_in_the_way = |suspect: &&mut Suspect| {
                let placement = &self.placements[suspect.index];
                let taken = match &placement.fate {
                    Fate::WrongLine(found) => Span::new(placement.searched.start, found.start),
                    Fate::Near(near) if suspect.elsewhere.is_some() => near.line,
                    Fate::Near(near) if near.similarity < CONVINCING_SIMILARITY => near.line,
                    _ => return false,
                };
                suspect.index != index && taken.start <= text.start && text.end <= taken.end
            };
            if let Some(suspect) = suspects.iter_mut().find(is_in_the_way) {
                suspect.excuse = Some(("displaced by it", self.placements[index].directive));
            }
        }
    }

    /// When a function is no longer printed, its label is the cause and its body follows.
    fn excuse_vanished(&self, suspects: &mut [Suspect]) {
        for at in 0..suspects.len() {
            let (index, label) = (suspects[at].index, &self.placements[suspects[at].index]);
            if !self.is_label(label) || !matches!(label.fate, Fate::Missing) {
                continue;
            }
            let is_inside = |placement: &&Placement| {
                !self.is_label(placement) && placement.directive != self.run.checks.end_of_input()
            };
            let block = self.placements[index + 1..].iter().take_while(is_inside);
            let (size, placed) =
                (block.clone().count(), block.filter(|p| p.span().is_some()).count());
            let has_output = self.run.input[self.gap(index)].trim_ascii().contains(&b'\n');
            if 4 * placed <= size && (size >= VANISHED_BLOCK || !has_output) {
                for suspect in suspects[at + 1..].iter_mut().take_while(|s| s.index <= index + size)
                {
                    suspect.excuse = Some(("in its block", label.directive));
                }
            }
        }
    }

    fn is_label(&self, placement: &Placement) -> bool {
        self.run.checks[placement.directive].kind == DirectiveKind::Label
    }

    /// The output between the directives around one that have a place.
    fn gap(&self, index: usize) -> Span {
        let searched = self.placements[index].searched;
        let later = self.placements[self.unit_ends[index]..].iter();
        let end =
            later.take(REACH).find_map(Placement::span).map_or(searched.end, |span| span.start);
        Span::new(searched.start, end.clamp(searched.start, searched.end))
    }

    /// Where a directive that has no exact place does match, within its label's block.
    ///
    /// Text that no directive accounts for comes first. Other text comes with its taker.
    fn match_elsewhere(&mut self, index: usize) -> Option<(Span, Option<usize>)> {
        let (placement, input) = (&self.placements[index], &*self.run.input);
        let label =
            self.placements[..index].iter().rev().take(REACH).find(|other| self.is_label(other));
        let block_start = label.map_or(0, |label| label.span().unwrap_or(label.searched).start);
        let line = input.line_number(placement.searched.start);
        let end = input.line(line + REACH).end.min(placement.searched.end);
        let mut start = input.line(line.saturating_sub(REACH).max(1)).start.max(block_start);
        let mut taken = None;
        while start <= end
            && let Ok(Search::Found(found)) =
                self.searcher.find(placement.directive, Span::new(start, end), &self.values)
        {
            let claim = self.claims.range(found.start + 1..).next();
            match claim.map(|(_, claim)| *claim).filter(|&(start, _)| start < found.end) {
                None if found.is_empty() => return None,
                None => return Some((found, None)),
                Some((_, taker)) if taker < index => taken = Some((found, Some(taker))),
                Some(_) => {}
            }
            start = found.end.max(start + 1);
        }
        let is_convincing =
            matches!(&placement.fate, Fate::Near(near) if near.similarity >= CONVINCING_SIMILARITY);
        // A `-NEXT` cannot have meant a line that lies further back than the last match.
        let is_pinned = self.run.checks[placement.directive].kind.is_relative();
        let is_within_reach = |found: Span| !is_pinned || input.line_number(found.end) >= line;
        taken.filter(|&(found, _)| !is_convincing && is_within_reach(found))
    }
}
