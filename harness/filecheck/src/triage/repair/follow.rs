//! Follows each directive from its line of the old output to what became of that line.

use std::sync::atomic::AtomicBool;

use super::evidence::{Doubt, Unsure};
use super::locate::{Placer, Wanted, matches};
use super::reword::OldMatch;
use super::trace::{Block, Fate, Trace};
use super::{Reason, Refusal, reorder};
use crate::check_file::DirectiveKind;
use crate::report::Step;
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::Span;
use crate::triage::Excerpt;
use crate::triage::near::line_text;
use crate::variables::{Value, Values, VariableId};

/// One match of the old run.
pub(super) struct Was<'a> {
    pub step: &'a Step,
    found: Span,
    line: usize,
    /// The values of the variables that it used.
    values: Vec<(VariableId, Value)>,
    block: &'a Block,
    pub fate: Fate,
}

pub(super) fn follow(placer: &mut Placer, before: &CheckRun) -> Result<(), Refusal> {
    let (checks, trace) = (&*before.checks, Trace::new(&before.input, &placer.run.input));
    let is_label = |step: &Step| checks[step.directive].kind == DirectiveKind::Label;
    let labels = matches(before).filter(|(step, _)| is_label(step));
    let blocks = trace.blocks(labels.map(|(_, found)| before.input.line_number(found.start)));

    let (mut values, mut all) = (checks.initial_values.clone(), Vec::new());
    for (step, found) in matches(before) {
        let line = before.input.line_number(found.start);
        let block = &blocks[blocks.partition_point(|block| block.old.end <= line)];
        let used = checks.pattern(step.directive).pieces.iter().flat_map(|piece| piece.uses());
        let used = used.filter_map(|variable| Some((variable, values.get(variable)?.clone())));
        all.push(Was {
            step,
            found,
            line,
            values: used.collect(),
            block,
            fate: trace.fate(line, block),
        });
        values.bind(before.report.bindings_of(step));
    }

    let cancel = AtomicBool::new(false);
    let searcher = Searcher::new(checks, &before.input, &cancel);
    let mut follower = Follower { placer, before, searcher };
    for section in all.chunk_by(|_, next| !is_label(next.step)) {
        follower.section(section, &mut values)?;
    }
    Ok(())
}

struct Follower<'a, 'b, 'p> {
    placer: &'a mut Placer<'b, 'p>,
    before: &'a CheckRun,
    /// Of the old output.
    searcher: Searcher<'a>,
}

impl Follower<'_, '_, '_> {
    /// Places a label and what follows it: as they are written, or else as their lines now come.
    fn section(&mut self, section: &[Was], values: &mut Values) -> Result<(), Refusal> {
        let (state, proposal) = (self.placer.state.clone(), &*self.placer.proposal);
        let (places, edits, doubts) =
            (proposal.places.len(), proposal.edits.len(), proposal.doubts.len());
        let refusal = match section.iter().try_for_each(|was| self.place(was, values)) {
            Err(refusal) if refusal.reason == Reason::OutOfOrder => refusal,
            result => return result,
        };
        let Some(moved) = reorder::sorted(&self.before.checks, section) else {
            return Err(refusal);
        };
        self.placer.state = state;
        self.placer.proposal.places.truncate(places);
        self.placer.proposal.edits.truncate(edits);
        self.placer.proposal.doubts.truncate(doubts);
        moved.order.iter().try_for_each(|was| self.place(was, values))?;
        moved.apply(self.placer.proposal, edits).ok_or(refusal)
    }

    fn place(&mut self, was: &Was, values: &mut Values) -> Result<(), Refusal> {
        let (run, input, id) = (self.placer.run, &*self.before.input, was.step.directive);
        was.values.iter().for_each(|(variable, value)| values.set(*variable, value.clone()));
        let old = OldMatch { input, found: was.found, values };
        let wanted = Wanted {
            id,
            repetition: was.step.repetition,
            extra_lines: input.line_number(was.found.end) - was.line,
            old: Some((old, self.before.report.bindings_of(was.step))),
        };
        self.placer.start(id);
        let mut chosen = self.choose(wanted, was.fate.clone());
        if !chosen.is_ok_and(|(line, _)| self.placer.free(line).is_some())
            && let Some(line) = self.any_of_its_kind(wanted, old, was.block)
        {
            chosen = Ok((line, true));
        }
        let quoting = |refusal| Refusal {
            before: Some(Excerpt::of_line(input, was.line, []).into()),
            ..refusal
        };
        let (line, is_sure) = chosen.map_err(|reason| quoting(Refusal::new(reason, run, id)))?;
        if self.placer.place(wanted, line).map_err(quoting)? && !is_sure {
            self.placer.proposal.doubts.push(Doubt::new(Unsure::Replaced, run, id, Some(line)));
        }
        Ok(())
    }

    /// A directive's line, given the fate of its old one, and whether that is sure.
    fn choose(&mut self, wanted: Wanted, fate: Fate) -> Result<(usize, bool), Reason> {
        let (input, kind) = (&*self.placer.run.input, self.placer.run.checks[wanted.id].kind);
        let due =
            input.line_number(self.placer.state.cursor) + usize::from(kind != DirectiveKind::Same);
        let due = Some(due).filter(|_| kind.is_relative());
        match fate {
            Fate::Gone => Err(Reason::LineMissing),
            Fate::Replaced(line) => Ok((line, false)),
            Fate::Became(line) => {
                let is_twin = |&due: &usize| input[input.line(due)] == input[input.line(line)];
                Ok((due.filter(is_twin).unwrap_or(line), true))
            }
            // Which line it is does not matter to a pattern that stays as it is.
            Fate::Unclear(lines) => {
                let mut lines = due.filter(|due| lines.contains(due)).into_iter().chain(lines);
                let line = lines.find(|&line| self.placer.find(wanted, line).is_some());
                line.map(|line| (line, true)).ok_or(Reason::Unclear)
            }
        }
    }

    /// A pattern such as `v_mov_b32` is content with any of many lines, which scheduling shuffles.
    /// Its line is not gone for as long as its block has no fewer of them.
    fn any_of_its_kind(&mut self, wanted: Wanted, old: OldMatch, block: &Block) -> Option<usize> {
        let Placer { run, searcher, state, .. } = &mut *self.placer;
        if run.checks[wanted.id].kind.is_relative() {
            return None;
        }
        let is_on = |searcher: &mut Searcher, input, values, line| {
            matches!(searcher.find(wanted.id, line_text(input, line), values), Ok(Search::Found(_)))
        };
        let had = block
            .old
            .clone()
            .filter(|&line| is_on(&mut self.searcher, old.input, old.values, line))
            .count();
        let has =
            block.new.clone().filter(|&line| is_on(searcher, &run.input, &state.values, line));
        let has = Some(has.collect::<Vec<_>>()).filter(|has| had > 0 && has.len() >= had)?;
        has.into_iter().find(|&line| self.placer.find(wanted, line).is_some())
    }
}
