//! Gives each directive its line of the new output, and rewrites those that do not match there.
//!
//! With the old output, a directive's line is what became of the one that it matched (`follow`).
//! Without, it
//! is where the alignment of `bisect` puts it, which `evidence` then has to bear out.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::fit::token_count;
use super::follow::follow;
use super::reword::{OldMatch, Rewording, Task};
use super::spell::Speller;
use super::{Place, Proposal, Reason, Refusal};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::report::{Step, StepResult};
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::Span;
use crate::triage::align::{Fate, align};
use crate::triage::near::line_text;
use crate::variables::{Binding, Values, VariableId};

/// The steps of a run in which a written directive matched, with their matches.
pub(super) fn matches(run: &CheckRun) -> impl Iterator<Item = (&Step, Span)> {
    run.report.steps.iter().filter_map(|step| match step.result {
        StepResult::Matched(found) if !step.finds_block => {
            (step.directive != run.checks.end_of_input()).then_some((step, found))
        }
        _ => None,
    })
}

/// The places of a run that passes.
pub(super) fn as_matched(run: &CheckRun) -> Vec<Place> {
    let place = |(step, found): (&Step, Span)| Place {
        directive: step.directive,
        repetition: step.repetition,
        line: run.input.line_number(found.start),
        inserted: 0,
        rewording: None,
    };
    matches(run).map(place).collect()
}

pub(super) fn place_all(proposal: &mut Proposal) -> Result<(), Refusal> {
    let (run, before, cancel) = (proposal.run, proposal.before, AtomicBool::new(false));
    let pieces = run.checks.directives().flat_map(|id| run.checks.pattern(id).pieces);
    let (speller, values) = (Speller::new(run), run.checks.initial_values.clone());
    let mut placer = Placer {
        run,
        searcher: Searcher::new(&run.checks, &run.input, &cancel),
        used: pieces.flat_map(|piece| piece.uses()).map(VariableId::index).collect(),
        state: State { speller, values, cursor: 0, group_end: 0 },
        proposal,
    };
    match before {
        Some(before) => follow(&mut placer, before),
        None => placer.align(),
    }
}

pub(super) struct Placer<'a, 'p> {
    pub run: &'a CheckRun,
    pub searcher: Searcher<'a>,
    /// The indices of the variables that some directive uses.
    used: FxHashSet<usize>,
    pub state: State<'a>,
    pub proposal: &'a mut Proposal<'p>,
}

/// What the directives so far have left for the next.
#[derive(Clone)]
pub(super) struct State<'a> {
    speller: Speller<'a>,
    pub values: Values,
    /// Where the last ordered match ends.
    pub cursor: usize,
    /// Where the matches of the `-DAG`s since then end.
    group_end: usize,
}

/// A directive, and what is known of its match.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub id: DirectiveId,
    pub repetition: u32,
    /// How many line ends its match may hold.
    pub extra_lines: usize,
    pub old: Option<(OldMatch<'a>, &'a [Binding])>,
}

impl Placer<'_, '_> {
    fn align(&mut self) -> Result<(), Refusal> {
        let run = self.run;
        let placements = if run.report.refused() { Vec::new() } else { align(run) };
        for placement in placements {
            let id = placement.directive;
            let refusal = |reason| Refusal::new(reason, run, id);
            let at =
                |reason, span: Span| refusal(reason).at(run, run.input.line_number(span.start));
            let span = match placement.fate {
                Fate::Forbidden(found) if placement.excuse.is_none() => {
                    return Err(at(Reason::Forbidden, found));
                }
                _ if matches!(
                    run.checks[id].kind,
                    DirectiveKind::Not | DirectiveKind::EndOfInput
                ) =>
                {
                    continue;
                }
                Fate::Matched(found) => found,
                Fate::Near(_) if run.checks[id].count == 1 => placement.span().unwrap_or_default(),
                Fate::WrongLine(found) => return Err(at(Reason::ExtraLine, found)),
                Fate::Misplaced { meant, .. } => return Err(at(Reason::OutOfOrder, meant)),
                _ => return Err(refusal(Reason::LineMissing)),
            };
            let (line, last) = (run.input.line_number(span.start), run.input.line_number(span.end));
            self.start(id);
            self.place(Wanted { id, repetition: 1, extra_lines: last - line, old: None }, line)?;
            if run.checks[id].count > 1 {
                self.state.cursor = self.state.cursor.max(span.end);
            }
        }
        Ok(())
    }

    /// Ends a group of `-DAG`s, unless this directive is one more.
    pub fn start(&mut self, id: DirectiveId) {
        if self.run.checks[id].kind != DirectiveKind::Dag {
            self.state.cursor = self.state.cursor.max(self.state.group_end);
        }
    }

    /// Puts a directive on a line, and returns whether it had to be reworded.
    pub fn place(&mut self, wanted: Wanted, line: usize) -> Result<bool, Refusal> {
        let (run, Wanted { id, repetition, .. }) = (self.run, wanted);
        let refusal = |reason| Refusal::new(reason, run, id).at(run, line);
        let (kind, previous) = (run.checks[id].kind, run.input.line_number(self.state.cursor));
        let inserted = match kind {
            _ if line < previous => return Err(refusal(Reason::OutOfOrder)),
            DirectiveKind::Same if line > previous => return Err(refusal(Reason::ExtraLine)),
            DirectiveKind::Next | DirectiveKind::Empty => {
                (line - previous).checked_sub(1).ok_or_else(|| refusal(Reason::OutOfOrder))?
            }
            _ => 0,
        };
        if inserted > 0 && wanted.old.is_none() {
            return Err(refusal(Reason::ExtraLine));
        } else if inserted > 0 {
            self.proposal.edits.push(self.state.speller.insert(id, previous + 1..line));
        }
        self.state.speller.advance(line, kind == DirectiveKind::Label);

        let found = self.find(wanted, line).map(|found| (found, self.searcher.bindings().to_vec()));
        let reworded = match &found {
            Some((_, bindings)) if self.captures_as_before(wanted, bindings) => None,
            _ => Some(self.reword(wanted, line)),
        };
        let (end, bindings, rewording) = match (found, reworded) {
            (_, Some(Ok(rewording))) if !rewording.hunks.is_empty() => {
                let edit = self.state.speller.rewrite(id, &rewording);
                match self.proposal.edits.last() {
                    Some(last) if repetition > 1 && *last == edit => {}
                    _ if repetition > 1 => return Err(refusal(Reason::Unclear)),
                    _ => self.proposal.edits.push(edit),
                }
                let bindings =
                    self.bindings(&rewording).ok_or_else(|| refusal(Reason::PatternKept))?;
                (rewording.end, bindings, Some(rewording))
            }
            (Some((found, bindings)), _) => (found.end, bindings, None),
            (None, reworded) => {
                return Err(refusal(reworded.and_then(Result::err).unwrap_or(Reason::OutOfOrder)));
            }
        };
        self.state.values.bind(&bindings);
        self.state.speller.bind(&bindings);
        self.state.group_end = self.state.group_end.max(end);
        if kind != DirectiveKind::Dag {
            self.state.cursor = end;
        }
        let is_reworded = rewording.is_some();
        self.proposal.places.push(Place { directive: id, repetition, line, inserted, rewording });
        Ok(is_reworded)
    }

    /// What is left of a line for the next match.
    pub fn free(&self, line: usize) -> Option<Span> {
        let line = line_text(&self.run.input, line);
        (self.state.cursor <= line.end)
            .then(|| Span::new(line.start.max(self.state.cursor), line.end))
    }

    /// Where a directive matches on a line as it is.
    pub fn find(&mut self, wanted: Wanted, line: usize) -> Option<Span> {
        let (input, free) = (&*self.run.input, self.free(line)?);
        if self.run.checks[wanted.id].kind == DirectiveKind::Empty {
            // The search only clears the bindings of the last one.
            let _ = self.searcher.find(wanted.id, free, &self.state.values);
            return line_text(input, line).is_empty().then_some(free);
        }
        let range = Span::new(free.start, line_text(input, line + wanted.extra_lines).end);
        match self.searcher.find(wanted.id, range, &self.state.values) {
            Ok(Search::Found(found)) if found.start <= free.end => Some(found),
            _ => None,
        }
    }

    /// A last `[[X:%.*]]` still matches a line that has grown, but holds more than the value.
    fn captures_as_before(&self, wanted: Wanted, bindings: &[Binding]) -> bool {
        let Some((old, old_bindings)) = wanted.old else { return true };
        bindings.iter().zip(old_bindings).all(|(new, was)| {
            !self.used.contains(&new.variable.index())
                || token_count(&old.input[was.span]) != 1
                || token_count(&self.run.input[new.span]) == 1
        })
    }

    fn reword(&self, wanted: Wanted, line: usize) -> Result<Rewording, Reason> {
        let checks = &self.run.checks;
        let later = checks.directives[wanted.id.index() + 1..].iter();
        let mut kinds = later.map(|directive| directive.kind);
        Task {
            pattern: checks.pattern(wanted.id),
            values: &self.state.values,
            input: &self.run.input,
            free: self.free(line).ok_or(Reason::OutOfOrder)?,
            old: wanted.old.map(|(old, _)| old),
            is_continued: kinds.find(|&kind| kind != DirectiveKind::Not)
                == Some(DirectiveKind::Same),
        }
        .reword()
    }

    fn bindings(&self, rewording: &Rewording) -> Option<Vec<Binding>> {
        let binding = |&(variable, span): &(VariableId, Span)| {
            let format = self.run.checks.variables[variable.index()].format;
            let number =
                format.map(|format| format.read(&self.run.input[span])).transpose().ok()?;
            Some(Binding { variable, span, number: number.map(Arc::new) })
        };
        rewording.captures.iter().map(binding).collect()
    }
}
