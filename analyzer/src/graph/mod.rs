//! Control-flow graphs, their dominators and their cycles. No walk here recurses.

mod cycles;
mod dominators;
#[cfg(test)]
pub(crate) mod random;
mod regions;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use cycles::{Cycle, Cycles, MemberOrder};
pub(crate) use dominators::Dominators;
pub(crate) use regions::{TokenRole, misused_token};
pub(crate) use search::Search;

use crate::support::id::{Id, IdVec, Lists, define_id, ids};

define_id! {
    /// A basic block, numbered in the order of the text. Block 0 is the entry.
    pub(crate) struct Block;
}

/// The edges between a function's blocks. Their order shows in LLVM's output.
pub(crate) struct Graph {
    pub successors: Lists<Block, Block>,
    pub predecessors: Lists<Block, Block>,
}

impl Graph {
    /// A graph whose predecessors are in the order of the text.
    pub fn new(successors: Lists<Block, Block>) -> Self {
        let edges_from = |from: Block| successors[from].iter().map(move |&to| (to, from));
        let edges = ids(0..successors.len()).flat_map(edges_from);
        let predecessors = Lists::group(successors.len(), edges);
        Self { successors, predecessors }
    }

    pub fn with_latest_predecessor_first(successors: Lists<Block, Block>) -> Self {
        let mut graph = Self::new(successors);
        for block in graph.blocks() {
            graph.predecessors[block].reverse();
        }
        graph
    }

    pub fn len(&self) -> usize {
        self.successors.len()
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + Clone + use<> {
        ids(0..self.len())
    }

    /// The reachable blocks, each after its successors unless the edge closes a cycle.
    pub fn postorder(&self) -> Vec<Block> {
        let (entry, mut order) = (Block::new(0), Vec::new());
        let mut seen = IdVec::filled(false, self.len());
        let mut path = vec![(entry, self.successors[entry].iter())];
        while let Some((block, successors)) = path.last_mut() {
            if let Some(&next) = successors.find(|&&it| !std::mem::replace(&mut seen[it], true)) {
                path.push((next, self.successors[next].iter()));
            } else {
                order.push(*block);
                path.pop();
            }
        }
        order
    }
}
