//! Matches a group of `CHECK-DAG`s: each takes its first match that overlaps no earlier one.

use std::collections::BTreeSet;
use std::ops::Bound;

use rustc_hash::FxHashMap;

use super::{Halt, Matcher};
use crate::check_file::DirectiveId;
use crate::options::Verbosity;
use crate::report::StepResult;
use crate::source::Span;

#[derive(Default)]
struct Group {
    /// The end and start of each match so far.
    taken: BTreeSet<(usize, usize)>,
    /// For a regex, a position that a search from the group's start is bound to get to. This keeps
    /// n equal directives from each passing over the matches of all those before.
    shortcuts: FxHashMap<Vec<u8>, usize>,
}

impl Group {
    fn first_overlap(&self, found: Span) -> Option<Span> {
        let ending_later = (Bound::Excluded((found.start, usize::MAX)), Bound::Unbounded);
        let &(end, start) = self.taken.range(ending_later).next()?;
        (start < found.end).then_some(Span::new(start, end))
    }
}

impl Matcher<'_, '_> {
    /// Returns the text from the group's first match to its last.
    pub(super) fn dag_group(&mut self, ids: &[DirectiveId], range: Span) -> Result<Span, Halt> {
        let mut group = Group::default();
        let mut covered = Span::new(range.end, range.start);
        for &id in ids {
            let found = self.dag(id, range, &mut group)?;
            if !self.checks.options.allow_deprecated_dag_overlap {
                group.taken.insert((found.end, found.start));
            }
            covered = Span::new(covered.start.min(found.start), covered.end.max(found.end));
        }
        Ok(covered)
    }

    fn dag(&mut self, id: DirectiveId, range: Span, group: &mut Group) -> Result<Span, Halt> {
        let keeps_discards = self.checks.options.verbosity == Verbosity::Everything;
        let first_step = self.report.steps.len();
        let mut found = self.require(id, range)?;
        if group.first_overlap(found).is_none() {
            return Ok(found);
        }

        let mut key = if keeps_discards { None } else { self.shortcut_key(id) };
        while let Some(earlier) = group.first_overlap(found) {
            self.amend(|step| step.result = StepResult::Overlapped { found, earlier });
            // A later match of the group could come between the two starts, and lead elsewhere.
            key = key.filter(|_| earlier.start <= found.start);
            let mut resume = earlier.end;
            if let Some(key) = &key {
                let known = group.shortcuts.entry(key.clone()).or_default();
                *known = resume.max(*known);
                resume = *known;
            }
            found = self.require(id, Span::new(resume, range.end))?;
        }
        if !keeps_discards {
            self.drop_discards(first_step);
        }
        Ok(found)
    }

    /// What a directive searches for, unless each of its own matches changes that.
    fn shortcut_key(&self, id: DirectiveId) -> Option<Vec<u8>> {
        let pattern = self.checks.pattern(id);
        let defined: Vec<_> =
            pattern.pieces.iter().filter_map(|p| Some(p.definition()?.0)).collect();
        let mut used = pattern.pieces.iter().flat_map(|piece| piece.uses());
        let is_stable = !used.any(|variable| defined.contains(&variable));
        is_stable.then(|| pattern.regex_text(Some((&self.values, self.input.text()))))
    }

    /// Leaves only the last of the steps from `first_step` on.
    fn drop_discards(&mut self, first_step: usize) {
        let (steps, bindings) = (&mut self.report.steps, &mut self.report.bindings);
        let (first_binding, starts_scope) =
            (steps[first_step].bindings.start, steps[first_step].starts_scope);
        steps.drain(first_step..steps.len() - 1);
        let kept = &mut steps[first_step];
        bindings.drain(first_binding as usize..kept.bindings.start as usize);
        kept.bindings = first_binding..bindings.len() as u32;
        kept.starts_scope = starts_scope;
    }
}
