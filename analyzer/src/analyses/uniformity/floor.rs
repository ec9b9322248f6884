//! The rule by which LLVM, up to release 20, ends its search for joins. It ends some too early.
//!
//! Labels are followed only down to a rank, the floor. It starts at the branch's lowest successor,
//! and sinks to the targets of a block whose label collides, or differs from the last that sank it.
//! So when two blocks in a row pass on the same label, the second's targets may never be visited:
//!
//! ```text
//!   branch -> a1 -> a2 -> a3 -> join      `a1` sinks the floor to `a2`, which does not sink it.
//!   branch -> b  -------------> join      If `b` ranks above them, `join` gets only `b`'s label.
//! ```

use crate::graph::Block;

/// The lowest rank at which a label is still passed on.
pub(crate) struct Floor {
    rank: u32,
    label: Option<Block>,
}

impl Floor {
    /// The floor for a branch whose successors have these ranks.
    pub fn at_lowest(ranks: impl Iterator<Item = u32>) -> Self {
        Self { rank: ranks.min().unwrap_or(0), label: None }
    }

    pub fn is_above(&self, rank: u32) -> bool {
        self.rank > rank
    }

    /// Notes that a label was offered to blocks of these ranks.
    pub fn follow(&mut self, label: Block, has_collided: bool, ranks: impl Iterator<Item = u32>) {
        if has_collided || self.label.replace(label) != Some(label) {
            self.rank = ranks.fold(self.rank, u32::min);
        }
    }
}
