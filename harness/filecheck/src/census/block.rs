//! The directives between two labels: FileCheck's matching, and where it resumes after a failure.

use std::collections::BTreeSet;

use memchr::memchr;
use rustc_hash::FxHashMap;

use super::{Boundary, Census, Miss};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::limits::Cancelled;
use crate::matcher::line_break_ends;
use crate::source::Span;

struct Block<'c, 'a> {
    census: &'c mut Census<'a>,
    /// As in FileCheck, it includes the label that ends it.
    region: Span,
    /// The end of the last match.
    cursor: usize,
    /// How many lines the directives that were given up since then may have taken.
    slack: Option<usize>,
    /// The `CHECK-NOT`s whose gap has no end yet, each with its label.
    waiting: Vec<(Option<DirectiveId>, DirectiveId)>,
    /// Whether the implicit ones wait too. They do not between `CHECK-DAG`s and what follows.
    implicit_wait: bool,
}

/// Checks the input from `start` up to `closing`. Any label among `directives` was not found.
pub(super) fn check(
    census: &mut Census<'_>,
    directives: &[DirectiveId],
    start: usize,
    closing: Option<&Boundary>,
) -> Result<(), Cancelled> {
    let end = closing.map_or(census.input.text().len(), |closing| closing.found.end);
    let (region, waiting) = (Span::new(start, end), Vec::new());
    let mut block =
        Block { census, region, cursor: start, slack: None, waiting, implicit_wait: true };
    block.match_all(directives)?;
    let mut gap_end = end;
    if let Some(closing) = closing {
        let found = block.census.find(closing.label, block.rest())?;
        if found.is_none() {
            block.census.note(closing.label, Miss::Misplaced, 1);
        }
        gap_end = found.map_or(block.cursor, |found| found.start);
    }
    block.advance(Span::at(gap_end))
}

impl Block<'_, '_> {
    fn match_all(&mut self, mut rest: &[DirectiveId]) -> Result<(), Cancelled> {
        let (checks, mut resumed) = (self.census.checks, None);
        while let Some(&id) = rest.first() {
            let resumes_at = resumed.take();
            let taken = match checks[id].kind {
                DirectiveKind::Not => self.pass_over(id).map(|()| 1)?,
                DirectiveKind::Dag => {
                    let is_dag = |id: &&DirectiveId| checks[**id].kind == DirectiveKind::Dag;
                    let length = rest.iter().take_while(is_dag).count();
                    self.match_group(&rest[..length]).map(|()| length)?
                }
                _ if self.match_ordered(id, resumes_at)? => 1,
                _ => {
                    let (skipped, range) = self.resumption(rest)?;
                    rest[..skipped].iter().try_for_each(|&id| self.pass_over(id))?;
                    if skipped == 0 {
                        // FileCheck has taken an earlier match for it than the one that is due.
                        self.census.note(id, Miss::Shifted, 1);
                    }
                    resumed = Some(range);
                    skipped
                }
            };
            rest = &rest[taken..];
        }
        Ok(())
    }

    /// Returns whether the directive has a place. Where matching resumes, any line will do.
    fn match_ordered(
        &mut self,
        id: DirectiveId,
        resumes_at: Option<Span>,
    ) -> Result<bool, Cancelled> {
        let range = resumes_at.unwrap_or(self.rest());
        let Some(mut found) = self.candidate(id, range)? else { return Ok(false) };
        let directive = &self.census.checks[id];
        if let Some(due) = line_breaks_due(directive.kind) {
            let gap = &self.census.input[Span::new(self.cursor, found.start)];
            let breaks = line_break_ends(gap).count();
            let off = match self.slack {
                None => breaks.abs_diff(due),
                Some(slack) => breaks.saturating_sub(slack.saturating_add(due)),
            };
            match (off, resumes_at) {
                (0, _) => {}
                (_, Some(_)) => {
                    self.census.note(id, Miss::Shifted, off.try_into().unwrap_or(u32::MAX))
                }
                (_, None) => return Ok(false),
            }
        }
        self.accept(id);
        for matched in 1..directive.count {
            match self.census.find(id, Span::new(found.end, self.region.end))? {
                Some(again) if again.end == found.end => break,
                Some(again) => found.end = again.end,
                None => {
                    self.census.note(id, Miss::Missing, directive.count - matched);
                    break;
                }
            }
            self.census.keep_captures();
        }
        self.advance(found)?;
        self.implicit_wait = true;
        Ok(true)
    }

    /// How many of `directives` to give up, the first of which does not hold, and where to seek
    /// the next. As in a diff, the fewest edits win, and a changed line is one edit.
    fn resumption(&mut self, directives: &[DirectiveId]) -> Result<(usize, Span), Cancelled> {
        let (checks, input) = (self.census.checks, self.census.input);
        let first_line = input.line_number(self.cursor);
        let (mut best, mut least) = ((directives.len(), self.rest()), (usize::MAX, 0));
        let mut forgotten = Vec::new();
        let positive =
            directives.iter().enumerate().filter(|(_, id)| checks[**id].kind != DirectiveKind::Not);
        for (skipped, (index, &id)) in positive.enumerate() {
            if (skipped, 0) >= least {
                break;
            }
            let (kind, mut range) = (checks[id].kind, self.rest());
            let due = line_breaks_due(kind).unwrap_or(1);
            let line = |offset: usize| input.line(first_line + offset + due).start;
            if kind.is_relative() && least.0 < usize::MAX {
                range.end = self.line_end(line(least.0));
            }
            let mut found = self.candidate(id, range)?;
            // A twin among the changed lines must not keep it from its own.
            if kind == DirectiveKind::Next && found.is_some_and(|it| it.start < line(skipped)) {
                let own = Span::new(line(skipped).min(range.end), self.line_end(line(skipped)));
                if let Some(on_own) = self.candidate(id, own)?.filter(|_| !own.is_empty()) {
                    (found, range) = (Some(on_own), own);
                }
            }
            if let Some(found) = found {
                let lines = (input.line_number(found.start) - first_line).saturating_sub(due);
                let cost = (lines.max(skipped), lines.abs_diff(skipped));
                if cost < least {
                    (best, least) = ((index, range), cost);
                }
                // It may skip any number of lines, so nothing after it has a better claim.
                if !kind.is_relative() {
                    break;
                }
            }
            for (variable, _) in checks.pattern(id).pieces.iter().filter_map(|it| it.definition()) {
                forgotten.extend(self.census.values.take(variable).map(|value| (variable, value)));
            }
        }
        for (variable, value) in forgotten {
            self.census.values.set(variable, value);
        }
        Ok(best)
    }

    fn candidate(&mut self, id: DirectiveId, range: Span) -> Result<Option<Span>, Cancelled> {
        match self.census.checks[id].kind {
            DirectiveKind::Label => Ok(None),
            _ => self.census.find(id, range),
        }
    }

    /// Goes past a directive that takes no text.
    fn pass_over(&mut self, id: DirectiveId) -> Result<(), Cancelled> {
        let kind = self.census.checks[id].kind;
        match kind {
            DirectiveKind::Not => {
                self.waiting.push((self.census.label, id));
                return Ok(());
            }
            DirectiveKind::Label => self.census.pass_label(id),
            _ => self.census.give_up(id, self.region)?,
        }
        let lines = line_breaks_due(kind).unwrap_or(usize::MAX);
        self.slack = Some(self.slack.unwrap_or(0).saturating_add(lines));
        Ok(())
    }

    fn match_group(&mut self, group: &[DirectiveId]) -> Result<(), Cancelled> {
        let (checks, input) = (self.census.checks, self.census.input);
        // The end and start of each match, and for a pattern that had to give way, its last end.
        let (mut taken, mut ends) = (BTreeSet::new(), FxHashMap::default());
        let (mut covered, mut is_whole) = (None::<Span>, true);
        for &id in group {
            let (mut found, mut pattern) = (self.census.find(id, self.rest())?, None);
            while let Some(span) = found
                && let Some(&(end, start)) = taken.range((span.start + 1, 0)..).next()
                && start < span.end
                && !checks.options.allow_deprecated_dag_overlap
            {
                let values = Some((&self.census.values, input.text()));
                let pattern = pattern.get_or_insert_with(|| checks.pattern(id).regex_text(values));
                let resume = ends.get(pattern).map_or(end, |&known: &usize| known.max(end));
                found = self.census.find(id, Span::new(resume, self.region.end))?;
            }
            let Some(found) = found else {
                self.pass_over(id)?;
                is_whole = false;
                continue;
            };
            self.accept(id);
            taken.insert((found.end, found.start));
            ends.extend(pattern.map(|pattern| (pattern, found.end)));
            let so_far = covered.unwrap_or(found);
            covered = Some(Span::new(so_far.start.min(found.start), so_far.end.max(found.end)));
        }
        if let Some(covered) = covered {
            self.advance(covered)?;
            (self.implicit_wait, self.slack) = (false, (!is_whole).then_some(usize::MAX));
        }
        Ok(())
    }

    /// Takes the match that the last search found.
    fn accept(&mut self, id: DirectiveId) {
        if self.census.lacks_value(id) {
            self.census.note(id, Miss::KnockOn, 1);
        }
        self.census.keep_captures();
    }

    /// Tries the waiting `CHECK-NOT`s on the text before `matched`, and goes on after it.
    fn advance(&mut self, matched: Span) -> Result<(), Cancelled> {
        let own_label = self.census.label;
        if self.implicit_wait {
            self.waiting.extend(self.census.checks.implicit_directives().map(|id| (own_label, id)));
        }
        for (label, id) in std::mem::take(&mut self.waiting) {
            let (mut start, mut lines) = (self.cursor, 0);
            while start <= matched.start
                && let Some(found) = self.census.find(id, Span::new(start, matched.start))?
            {
                (start, lines) = (self.line_end(found.end) + 1, lines + 1);
            }
            self.census.label = label;
            if lines > 0 {
                self.census.note(id, Miss::Forbidden, lines);
            } else if self.census.lacks_value(id) {
                self.census.note(id, Miss::KnockOn, 1);
            }
        }
        (self.census.label, self.cursor, self.slack) = (own_label, matched.end, None);
        Ok(())
    }

    fn rest(&self) -> Span {
        Span::new(self.cursor, self.region.end)
    }

    /// The end of the line that holds `offset`, or of the block.
    fn line_end(&self, offset: usize) -> usize {
        let rest = Span::new(offset.min(self.region.end), self.region.end);
        memchr(b'\n', &self.census.input[rest]).map_or(rest.end, |length| rest.start + length)
    }
}

fn line_breaks_due(kind: DirectiveKind) -> Option<usize> {
    kind.is_relative().then_some(usize::from(kind != DirectiveKind::Same))
}
