//! Dominance frontiers within one level of the cycle forest, which let a label leap over a region.
//!
//! A level is the function or one reducible cycle, with each child cycle drawn as a single node:
//! its header, whose successors are its exits. Only one label can enter the region that a node
//! dominates, so nothing joins there, and the label can go straight to the edges that leave it.
//!
//! ```text
//!   b1 -> b2 -> b3 -> j3 -> j2 -> j1     Nested branches, each `bN` also leading to `jN`. Edge by
//!                                        edge, the label of `b2` passes every inner block, as in
//!                                        LLVM. But the frontier of `b2` is just {j1}.
//! ```

use smallvec::SmallVec;

use super::shape::Shape;
use crate::graph::{Block, Cycle, Cycles, Graph};
use crate::support::id::IdVec;

/// Larger frontiers are not kept, since all of them together can be quadratic.
const LARGEST_FRONTIER: usize = 8;

/// Whether a cycle has so many exits that the frontiers of its level leave them out.
pub fn is_wide(cycles: &Cycles, cycle: Cycle) -> bool {
    cycles[cycle].exits.len() > LARGEST_FRONTIER / 2
}

/// The level in which a block is a node. A header stands for its cycle in the level above.
pub fn level_of(cycles: &Cycles, block: Block) -> Option<Cycle> {
    cycles.headed_by(block).map_or(cycles.innermost(block), |cycle| cycles[cycle].parent)
}

pub struct Frontiers {
    /// `None` where the frontier is too large.
    frontiers: IdVec<Block, Option<SmallVec<[Block; 4]>>>,
    /// A dominator in the same level: the nearest, apart from any that have no frontier.
    above: IdVec<Block, Option<Block>>,
}

impl Frontiers {
    pub fn new(graph: &Graph, shape: &Shape) -> Self {
        let Shape { cycles, dominators, .. } = shape;
        let is_node = |&block: &Block| {
            let level_header = level_of(cycles, block).map(|level| cycles[level].header());
            dominators.is_reachable(block)
                && !level_header.is_some_and(|header| shape.is_in_irreducible_cycle(header))
        };
        let mut this = Self {
            frontiers: IdVec::filled(Some(SmallVec::new()), graph.len()),
            above: IdVec::filled(None, graph.len()),
        };
        for node in graph.blocks().filter(is_node) {
            this.above[node] = dominating_node(shape, node);
        }
        for node in graph.blocks().filter(is_node) {
            let level = level_of(cycles, node);
            let successors = cycles
                .headed_by(node)
                .map_or(&graph.successors[node], |cycle| &cycles[cycle].exits);
            for &target in successors {
                let left_level = level.filter(|&level| !cycles.contains(level, target));
                if !left_level.is_some_and(|level| is_wide(cycles, level)) {
                    let holds_target = |above| {
                        left_level.is_none() && dominators.strictly_dominates(above, target)
                    };
                    this.add(node, target, holds_target);
                }
            }
        }
        this
    }

    /// Where a label that reaches `node` comes out, if that is known.
    pub fn of(&self, node: Block) -> Option<&[Block]> {
        self.frontiers[node].as_deref()
    }

    /// Adds `target` to the frontier of `node` and of its dominators, up to one that holds it.
    fn add(&mut self, node: Block, target: Block, holds_target: impl Fn(Block) -> bool) {
        let mut next = self.nearest_with_frontier(Some(node));
        while let Some(node) = next.filter(|&node| !holds_target(node)) {
            match &mut self.frontiers[node] {
                Some(frontier) if frontier.contains(&target) => return,
                Some(frontier) if frontier.len() < LARGEST_FRONTIER => frontier.push(target),
                too_large => *too_large = None,
            }
            next = self.nearest_with_frontier(self.above[node]);
        }
    }

    fn nearest_with_frontier(&mut self, start: Option<Block>) -> Option<Block> {
        let mut nearest = start;
        while let Some(node) = nearest.filter(|&node| self.frontiers[node].is_none()) {
            nearest = self.above[node];
        }
        let mut next = start;
        while let Some(node) = next.filter(|_| next != nearest) {
            next = std::mem::replace(&mut self.above[node], nearest);
        }
        nearest
    }
}

/// The node of the same level that holds `node`'s immediate dominator, unless that is the header.
fn dominating_node(shape: &Shape, node: Block) -> Option<Block> {
    let cycles = &shape.cycles;
    let level = level_of(cycles, node);
    let dominator = shape.dominators.parent(node)?;
    let above =
        cycles.child_holding(level, dominator).map_or(dominator, |child| cycles[child].header());
    level.is_none_or(|level| cycles[level].header() != above).then_some(above)
}
