//! The depth-first search that dominators and cycles are both built on.

use super::{Block, Graph};
use crate::support::id::IdVec;

/// A depth-first spanning tree from the entry.
///
/// The last successor is explored first, as in LLVM: that picks an irreducible cycle's header.
pub(crate) struct Search {
    /// The reachable blocks.
    pub preorder: Vec<Block>,
    nodes: IdVec<Block, Option<Node>>,
}

#[derive(Clone, Copy)]
struct Node {
    number: u32,
    parent_number: u32,
    /// One past the number of the last descendant.
    end: u32,
}

impl Search {
    pub fn new(graph: &Graph) -> Self {
        let mut search = Self {
            preorder: Vec::with_capacity(graph.len()),
            nodes: IdVec::filled(None, graph.len()),
        };
        let mut path = Vec::new();
        if let Some(entry) = graph.blocks().next() {
            path.push((entry, search.enter(entry, 0), graph.successors[entry].iter()));
        }
        while let Some((block, number, successors)) = path.last_mut() {
            if let Some(&next) = successors.rfind(|&&next| search.nodes[next].is_none()) {
                let number = search.enter(next, *number);
                path.push((next, number, graph.successors[next].iter()));
            } else {
                if let Some(node) = &mut search.nodes[*block] {
                    node.end = search.preorder.len() as u32;
                }
                path.pop();
            }
        }
        search
    }

    fn enter(&mut self, block: Block, parent_number: u32) -> u32 {
        let number = self.preorder.len() as u32;
        self.nodes[block] = Some(Node { number, parent_number, end: number });
        self.preorder.push(block);
        number
    }

    /// A block's place in `preorder`, if it is reachable.
    pub fn number(&self, block: Block) -> Option<u32> {
        self.nodes[block].map(|node| node.number)
    }

    /// The number of the block from which this one was first reached; 0 for the entry.
    pub fn parent_number(&self, block: Block) -> u32 {
        self.nodes[block].map_or(0, |node| node.parent_number)
    }

    /// Whether `block` is `root` or lies below it in the tree.
    pub fn is_in_subtree(&self, root: Block, block: Block) -> bool {
        let both = self.nodes[root].zip(self.nodes[block]);
        both.is_some_and(|(root, node)| (root.number..root.end).contains(&node.number))
    }
}
