//! Puts directives in the order in which their lines now come.
//!
//! Only an unbroken run of directives is reordered, so that no comment and no directive of another
//! prefix is left beside the wrong line. A `CHECK-NOT` keeps both of its neighbours, a `-SAME` its
//! line, and a `-NEXT` its chain.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::follow::Was;
use super::trace::Fate;
use super::{Edit, Proposal, apply};
use crate::check_file::{CheckFile, DirectiveId, DirectiveKind};

/// The matches of one section in another order.
pub(super) struct Moved<'a> {
    pub order: Vec<&'a Was<'a>>,
    /// The directives from the first that moves to the last, `CHECK-NOT`s included, as they are to be.
    directives: Vec<DirectiveId>,
}

pub(super) fn sorted<'a>(checks: &CheckFile, section: &'a [Was<'a>]) -> Option<Moved<'a>> {
    let kind = |index: usize| checks[section[index].step.directive].kind;
    // What has no sure line stays behind the directive before it.
    let lines = section.iter().scan(0, |last, was| {
        if let Fate::Became(line) | Fate::Replaced(line) = was.fate {
            *last = line;
        }
        Some(*last)
    });
    let lines: Vec<_> = lines.collect();
    let ordered = (0..section.len()).filter(|&index| kind(index) != DirectiveKind::Dag);
    let mut ordered: Vec<_> = ordered.map(|index| lines[index]).collect();
    ordered.sort_unstable();
    let mut order: Vec<_> = (0..section.len()).collect();
    // The `-DAG`s between two ordered directives keep the order that they are written in.
    order.sort_by_key(|&index| {
        (ordered.partition_point(|&line| line <= lines[index]), kind(index) == DirectiveKind::Dag)
    });

    let id = |index: usize| section[index].step.directive;
    let is_not =
        |index: usize| checks.directives.get(index).is_some_and(|it| it.kind == DirectiveKind::Not);
    let head = |index: usize| (0..=index).rfind(|&other| !kind(other).is_relative());
    let is_sound = |position: usize| {
        let (index, previous) = (order[position], position.checked_sub(1).map(|at| order[at]));
        let is_tied = matches!(kind(index), DirectiveKind::Same | DirectiveKind::Label)
            || section[index].step.repetition > 1
            || id(index).index().checked_sub(1).is_some_and(is_not);
        let next = order.get(position + 1).copied().unwrap_or(order.len());
        (!is_tied || previous == index.checked_sub(1))
            && (!is_not(id(index).index() + 1) || next == index + 1)
            && (!kind(index).is_relative()
                || previous.is_some_and(|previous| head(previous) == head(index)))
    };
    let first = (0..order.len()).find(|&position| order[position] != position)?;
    let last = (0..order.len()).rfind(|&position| order[position] != position)?;
    if !(0..order.len()).all(is_sound) {
        return None;
    }
    let with_nots = |&index: &usize| {
        let nots = (id(index).index() + 1..).take_while(|&other| is_not(other));
        [id(index)].into_iter().chain(nots.map(|other| DirectiveId(other as u32)))
    };
    let mut directives: Vec<_> = order[first..=last].iter().flat_map(with_nots).collect();
    directives.dedup();
    Some(Moved { order: order.into_iter().map(|index| &section[index]).collect(), directives })
}

impl Moved<'_> {
    /// Makes one edit of the move and of the section's other edits to those lines, which start at
    /// `first_edit`.
    pub fn apply(&self, proposal: &mut Proposal, first_edit: usize) -> Option<()> {
        let (checks, source) = (&proposal.run.checks, proposal.run.checks.source());
        let (&first, &last) = (self.directives.iter().min()?, self.directives.iter().max()?);
        let saved = |id: DirectiveId| -> Range<usize> {
            let line = source.line(checks[id].line);
            source.original_offset(line.start)..source.original_offset(line.end)
        };
        let is_comment = |&id: &DirectiveId| {
            let leader = &source.original_text()
                [saved(id).start..source.original_offset(checks[id].prefix.start)];
            !leader.iter().any(u8::is_ascii_alphanumeric)
                && source.original_text()[saved(id)].ends_with(b"\n")
        };
        let lines = checks[first].line..=checks[last].line;
        if lines.clone().count() != self.directives.len() || !self.directives.iter().all(is_comment)
        {
            return None;
        }

        let mut within = FxHashMap::<_, Vec<_>>::default();
        for edit in proposal.edits.extract_if(first_edit.., |edit| lines.contains(&edit.line)) {
            within.entry(edit.line).or_default().push(edit);
        }
        let edited = |&id: &DirectiveId| {
            let edits = within.get(&checks[id].line).into_iter().flatten();
            let edits: Vec<_> = edits.map(|edit| edit.moved_back(saved(id).start)).collect();
            apply(&source.original_text()[saved(id)], &edits)
        };
        let text = self.directives.iter().flat_map(edited).collect();
        proposal.edits.push(Edit {
            is_move: true,
            ..Edit::new(checks, first, saved(first).start..saved(last).end, text)
        });
        proposal.edits[first_edit..].sort_by_key(|edit| edit.range.start);
        let slots = (first.index()..).map(|slot| DirectiveId(slot as u32));
        proposal.moves.extend(slots.zip(self.directives.iter().copied()));
        Some(())
    }
}
