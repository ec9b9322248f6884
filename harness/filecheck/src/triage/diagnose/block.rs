//! Lays the directives of one label's block beside the output, as a diff.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::{Examiner, Suspect};
use crate::check_file::DirectiveKind;
use crate::triage::align::{Fate, Placement};
use crate::triage::{Block, Excerpt, Row, Side};

/// A block with fewer faults than this reads better as a list of them.
const LEAST_FAULTS: usize = 4;
/// How many lines of output are quoted in one place.
const MOST_GAINED: usize = 200;

impl Examiner<'_> {
    /// Gives the faults of each block that has many their [`Block`]. `suspects` are in order.
    pub(super) fn attach_blocks(&self, mut suspects: &mut [Suspect]) {
        let mut start = 0;
        for block in self.placements.chunk_by(|_, next| !self.is_label(next)) {
            let end = start + block.len();
            let inside;
            (inside, suspects) = suspects.split_at_mut(suspects.partition_point(|s| s.index < end));
            let is_dag = |it: &Placement| self.run.checks[it.directive].kind == DirectiveKind::Dag;
            if inside.len() >= LEAST_FAULTS && !block.iter().any(is_dag) {
                let block = Arc::new(self.block(start..end));
                let body = inside.iter_mut().filter(|s| !self.is_label(&self.placements[s.index]));
                body.for_each(|suspect| suspect.fault.block = Some(block.clone()));
            }
            start = end;
        }
    }

    fn block(&self, indices: Range<usize>) -> Block {
        let (checks, input) = (&self.run.checks, &*self.run.input);
        let first = &self.placements[indices.start];
        let label = self.is_label(first).then(|| &checks.source()[checks[first.directive].text]);
        let mut rows = Vec::new();
        let mut follows_loss = false;
        for index in indices {
            let placement = &self.placements[index];
            let directive = &checks[placement.directive];
            let Some(number) =
                directive.line().filter(|_| placement.directive != checks.end_of_input())
            else {
                continue;
            };
            if directive.kind.is_relative() || follows_loss {
                let row = |text| Row { side: Side::Output, text };
                rows.extend(self.gained(index).into_iter().map(row));
            }
            follows_loss = matches!(placement.fate, Fate::Missing);
            let side = match placement.fate {
                Fate::Near(_) | Fate::Missing if !placement.is_sound() => Side::Checks,
                _ => Side::Both,
            };
            let span = match directive.kind {
                DirectiveKind::Not => directive.span(),
                _ => directive.text,
            };
            rows.push(Row {
                side,
                text: Excerpt { number, ..Excerpt::new(checks.source(), span, []) },
            });
            if let Fate::Near(near) = &placement.fate {
                let text = Excerpt::of_line(input, input.line_number(near.line.start), []);
                rows.push(Row { side: Side::Output, text });
            }
        }
        Block { label: label.map(|text| text.to_str_lossy().into_owned()), rows }
    }

    /// The lines between a directive's own and that of the last one with a place.
    pub(super) fn gained(&self, index: usize) -> Vec<Excerpt> {
        let (placement, input) = (&self.placements[index], &*self.run.input);
        let Some(own) = placement.span() else { return Vec::new() };
        let numbers = input.line_number(placement.searched.start) + 1..input.line_number(own.start);
        numbers.take(MOST_GAINED).map(|number| Excerpt::of_line(input, number, [])).collect()
    }
}
