//! The rule that no edit checks less, as far as it concerns one call of FileCheck.
//!
//! The edited file is read and matched by FileCheck's own code, and what that does is compared with
//! what was meant. So a mistake in proposing an edit ends as a refusal.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashMap;

use super::locate::matches;
use super::reword::Rewording;
use super::words::{Class, is_sigil, spans, words};
use super::{Place, Proposal, Reason, Refusal};
use crate::check_file::DirectiveId;
use crate::pattern::{Pattern, Piece, PieceKind};
use crate::report::{Step, StepResult};
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::{Source, Span};
use crate::triage::near::is_word_byte;
use crate::triage::near::{line_around, line_text};
use crate::triage::recheck;
use crate::variables::Values;

impl Proposal<'_> {
    /// Holds `text`, the check file with the edits of every call that reads it, to the rule.
    pub fn verify(&self, text: &[u8]) -> Result<(), Refusal> {
        let run = self.run;
        let mut written = run.checks.directives();
        let Some(first) = self.first_edited().or(written.next()) else { return Ok(()) };
        let whole = |reason| Refusal::new(reason, run, first);
        let edited = recheck(run, text.to_vec()).ok_or_else(|| whole(Reason::PatternKept))?;
        let ids = self.new_ids(&edited).ok_or_else(|| whole(Reason::Disagreement))?;
        if !edited.passed() {
            return Err(self.failure(&edited, &ids).unwrap_or_else(|| whole(Reason::Unclear)));
        }
        self.check_places(&edited, &ids)?;
        let accepts = |old: &CheckRun| recheck(old, text.to_vec()).is_some_and(|old| old.passed());
        match self.before.filter(|old| !self.edits.is_empty() && accepts(old)) {
            Some(_) => Err(whole(Reason::AcceptsOld)),
            None => Ok(()),
        }
    }

    fn first_edited(&self) -> Option<DirectiveId> {
        let is_edited = |place: &&Place| place.inserted > 0 || place.rewording.is_some();
        self.places.iter().find(is_edited).map(|place| place.directive).or(self
            .moves
            .keys()
            .min()
            .copied())
    }

    /// What each directive is in the edited file, which must have just those that were meant.
    fn new_ids(&self, edited: &CheckRun) -> Option<FxHashMap<DirectiveId, DirectiveId>> {
        let places = self.places.iter().filter(|place| place.inserted > 0);
        let inserted: FxHashMap<_, _> =
            places.map(|place| (place.directive, place.inserted)).collect();
        let (mut new, mut ids) = (edited.checks.directives(), FxHashMap::default());
        for slot in self.run.checks.directives() {
            let old = self.moves.get(&slot).copied().unwrap_or(slot);
            let id = new.nth(inserted.get(&old).copied().unwrap_or(0))?;
            let heading = |run: &CheckRun, id| (run.checks[id].kind, run.checks[id].count);
            (heading(edited, id) == heading(self.run, old)).then(|| ids.insert(old, id))?;
        }
        new.next().is_none().then_some(ids)
    }

    /// Why the edited file does not pass.
    fn failure(
        &self,
        edited: &CheckRun,
        ids: &FxHashMap<DirectiveId, DirectiveId>,
    ) -> Option<Refusal> {
        let step = edited.report.steps.iter().find(|step| step.result.is_failure())?;
        let later = ids.iter().filter(|(_, new)| **new >= step.directive);
        let is_written = edited.checks[step.directive].line().is_some();
        let id = if is_written { *later.min()?.0 } else { step.directive };
        let reason = match step.result {
            _ if self.edits.is_empty() && self.run.passed() => Reason::Disagreement,
            StepResult::Forbidden(_) => Reason::Forbidden,
            _ if is_written && self.is_edited_by_others(id, edited, ids) => Reason::Disagreement,
            _ => Reason::MatchesElsewhere,
        };
        let refusal = Refusal::new(reason, self.run, id);
        Some(match step.result.found() {
            Some(found) => refusal.at(self.run, edited.input.line_number(found.start)),
            None => refusal,
        })
    }

    fn is_edited_by_others(
        &self,
        id: DirectiveId,
        edited: &CheckRun,
        ids: &FxHashMap<DirectiveId, DirectiveId>,
    ) -> bool {
        let (old, new) = (&self.run.checks, &edited.checks);
        old.source()[old[id].text] != new.source()[new[ids[&id]].text]
            && !self.places.iter().any(|place| place.directive == id && place.rewording.is_some())
    }

    fn check_places(
        &self,
        edited: &CheckRun,
        ids: &FxHashMap<DirectiveId, DirectiveId>,
    ) -> Result<(), Refusal> {
        let keyed = self.places.iter().map(|it| ((ids[&it.directive], it.repetition), it));
        let places: FxHashMap<_, _> = keyed.collect();
        let (run, cancel) = (self.run, AtomicBool::new(false));
        let (old_lines, mut ranges) = self.old_lines();
        let mut searcher = Searcher::new(&edited.checks, &old_lines, &cancel);
        let mut values = edited.checks.initial_values.clone();
        for (step, found) in matches(edited) {
            if let Some(place) = places.get(&(step.directive, step.repetition)) {
                let id = place.directive;
                let refusal = |reason| Refusal::new(reason, run, id).at(run, place.line);
                let is_on_its_line = run.input.line_number(found.start) == place.line;
                let (old, new) = (run.checks.pattern(id), edited.checks.pattern(step.directive));
                if let Some(rewording) = &place.rewording {
                    if !is_on_its_line {
                        return Err(refusal(Reason::MatchesElsewhere));
                    }
                    let checked = Checked { edited, step, found, old, new, rewording };
                    checked.no_less(self.before.is_some()).map_err(refusal)?;
                    let own = ranges.remove(&(id, place.repetition)).unwrap_or_default();
                    if own.into_iter().any(|line| is_found(&mut searcher, step, line, &values)) {
                        return Err(refusal(Reason::LosesWords));
                    }
                } else if !is_on_its_line && (place.inserted > 0 || self.moves.contains_key(&id)) {
                    return Err(refusal(Reason::MatchesElsewhere));
                } else if self.is_edited_by_others(id, edited, ids) {
                    // This call's line has not changed, so the new text would accept both.
                    return Err(refusal(Reason::Disagreement));
                }
            }
            values.bind(edited.report.bindings_of(step));
        }
        Ok(())
    }

    /// The lines that each new pattern must reject: its line as it was, and with each lost stretch
    /// put back. They follow a copy of the output, in which the variables' values lie.
    fn old_lines(&self) -> (Source, FxHashMap<(DirectiveId, u32), Vec<Span>>) {
        let input = &*self.run.input;
        let (mut text, mut ranges) = (input.text().to_vec(), FxHashMap::<_, Vec<_>>::default());
        for place in &self.places {
            let Some(rewording) = &place.rewording else { continue };
            let is_loss = |&index: &usize| {
                let hunk = &rewording.hunks[index];
                hunk.is_open
                    && input[hunk.new].trim_ascii().is_empty()
                    && words(&hunk.old).next().is_some()
            };
            let losses = (0..rewording.hunks.len()).filter(is_loss);
            let lines = losses.map(|lost| rewording.undone(input, |index| index == lost));
            for line in lines.chain([rewording.undone(input, |_| true)]) {
                let span = Span::new(text.len() + 1, text.len() + 1 + line.len());
                ranges.entry((place.directive, place.repetition)).or_default().push(span);
                text.extend([b'\n'].into_iter().chain(line));
            }
        }
        (Source::verbatim("", text), ranges)
    }
}

fn is_found(searcher: &mut Searcher, step: &Step, line: Span, values: &Values) -> bool {
    matches!(searcher.find(step.directive, line, values), Ok(Search::Found(_)))
}

/// A reworded directive, as FileCheck has matched it.
struct Checked<'a> {
    edited: &'a CheckRun,
    step: &'a Step,
    found: Span,
    old: Pattern<'a>,
    new: Pattern<'a>,
    rewording: &'a Rewording,
}

impl Checked<'_> {
    fn no_less(&self, knows_old_line: bool) -> Result<(), Reason> {
        let input = &*self.edited.input;
        let line = line_text(input, input.line_number(self.found.start));
        let is_cut_short =
            !input[Span::new(self.found.end.min(line.end), line.end)].trim_ascii().is_empty();
        if !self.keeps_pieces() {
            Err(Reason::PatternKept)
        } else if !self.captures_whole_tokens() {
            Err(Reason::CutsToken)
        } else if (self.rewording.reaches_end && is_cut_short)
            || !self.keeps_words(line, knows_old_line)
        {
            Err(Reason::LosesWords)
        } else {
            Ok(())
        }
    }

    /// Every regex and definition stays, in order, and no fewer variables are used.
    fn keeps_pieces(&self) -> bool {
        let is_use =
            |piece: &&Piece| piece.substitution().is_some() && piece.definition().is_none();
        let holes = |pattern: Pattern<'_>| -> Vec<Vec<u8>> {
            let pieces =
                pattern.pieces.iter().filter(|piece| !matches!(piece.kind, PieceKind::Literal));
            pieces
                .filter(|piece| !is_use(piece))
                .map(|piece| pattern.source[piece.span].to_vec())
                .collect()
        };
        let uses = |pattern: Pattern| pattern.pieces.iter().filter(is_use).count();
        let mut new = holes(self.new).into_iter();
        holes(self.old).iter().all(|old| new.any(|new| new == *old))
            && uses(self.new) >= uses(self.old)
    }

    /// Each variable captures what it was meant to, and is glued only to what it was glued to.
    fn captures_whole_tokens(&self) -> bool {
        let input = &*self.edited.input;
        let captured = self.edited.report.bindings_of(self.step).iter().map(|binding| binding.span);
        let pieces =
            self.old.pieces.iter().enumerate().filter(|(_, piece)| piece.definition().is_some());
        let mut captures = captured.zip(&self.rewording.captures).zip(pieces);
        captures.all(|((span, (_, meant)), (index, _))| {
            let line = line_around(input, span.start);
            let is_boundary = |at: usize| {
                at >= line.end || spans(&input[line]).any(|token| line.start + token.start == at)
            };
            let was_glued = |other: Option<usize>, edge: fn(&[u8]) -> Option<&u8>| {
                other.and_then(|other| self.old.pieces.get(other)).is_none_or(|piece| {
                    let is_part = |&byte: &u8| is_word_byte(byte) || is_sigil(byte) || byte == b'.';
                    !matches!(piece.kind, PieceKind::Literal)
                        || edge(&self.old.source[piece.span]).is_some_and(is_part)
                })
            };
            input[span].trim_ascii() == input[*meant].trim_ascii()
                && (is_boundary(span.start) || was_glued(index.checked_sub(1), <[u8]>::last))
                && (is_boundary(span.end) || was_glued(Some(index + 1), <[u8]>::first))
        })
    }

    /// No word of the old pattern is still printed and no longer checked. If the old line is known,
    /// so is what lay outside the match.
    fn keeps_words(&self, line: Span, knows_old_line: bool) -> bool {
        let input = &*self.edited.input;
        let printed = &input[if knows_old_line { self.found } else { line }];
        let is_checked = |word: &[u8]| {
            let spelt = self.new.pieces.iter().map(|piece| &self.new.source[piece.span]);
            let hunks = self.rewording.hunks.iter().map(|hunk| &input[hunk.new]);
            spelt.chain(hunks).any(|text| words(text).any(|other| other == word))
        };
        let dropped = self.rewording.hunks.iter().flat_map(|hunk| words(&hunk.old));
        let mut dropped = dropped.filter(|word| Class::of(word) != Class::Number);
        dropped.all(|word| is_checked(word) || words(printed).all(|other| other != word))
    }
}
