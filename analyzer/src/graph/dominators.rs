//! The dominator tree, by the simple form of Lengauer and Tarjan's algorithm (TOPLAS 1979).
//!
//! Semi-NCA is shorter, but quadratic on deeply nested branches.

use super::{Block, Graph, Search};
use crate::support::id::IdVec;

/// Which blocks lie on every path from the entry to another block.
pub(crate) struct Dominators {
    nodes: IdVec<Block, Option<Node>>,
}

/// A reachable block. It dominates those whose `number` is in `number..end`.
#[derive(Clone, Copy)]
struct Node {
    parent: Option<Block>,
    number: u32,
    end: u32,
}

impl Dominators {
    pub fn new(graph: &Graph, search: &Search) -> Self {
        let parents = immediate_dominators(graph, search);
        let mut sizes = vec![1; parents.len()];
        for index in (1..parents.len()).rev() {
            sizes[parents[index] as usize] += sizes[index];
        }
        // A dominator precedes its children in the search, so one pass can share out the numbers.
        let mut next_free = vec![0; parents.len()];
        let mut nodes = IdVec::filled(None, graph.len());
        for (index, &block) in search.preorder.iter().enumerate() {
            let parent = parents[index] as usize;
            let number = next_free[parent];
            next_free[parent] += sizes[index];
            next_free[index] = number + 1;
            let parent = (index > 0).then(|| search.preorder[parent]);
            nodes[block] = Some(Node { parent, number, end: number + sizes[index] });
        }
        Self { nodes }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].is_some()
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block]?.parent
    }

    /// Sorting by this puts every reachable block after its dominators.
    pub fn preorder_number(&self, block: Block) -> Option<u32> {
        self.nodes[block].map(|node| node.number)
    }

    /// A block dominates itself and, as in LLVM, every unreachable block.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let Some(node) = self.nodes[block] else { return true };
        self.nodes[dominator].is_some_and(|above| (above.number..above.end).contains(&node.number))
    }

    pub fn strictly_dominates(&self, dominator: Block, block: Block) -> bool {
        dominator != block && self.dominates(dominator, block)
    }
}

/// For each preorder number, that of the immediate dominator.
fn immediate_dominators(graph: &Graph, search: &Search) -> Vec<u32> {
    let count = search.preorder.len();
    let mut forest = Forest::new(search);
    let mut dominators = vec![0; count];
    // Linked lists of the blocks that share a semidominator.
    let mut bucket: Vec<Option<u32>> = vec![None; count];
    let mut next_in_bucket = bucket.clone();
    for (number, &block) in search.preorder.iter().enumerate().rev() {
        while let Some(waiting) = bucket[number] {
            bucket[number] = next_in_bucket[waiting as usize];
            let best = forest.lowest_above(waiting, number as u32);
            let is_lower = forest.semi[best as usize] < number as u32;
            dominators[waiting as usize] = if is_lower { best } else { number as u32 };
        }
        if number == 0 {
            break;
        }
        for from in graph.predecessors[block].iter().filter_map(|&from| search.number(from)) {
            let best = forest.lowest_above(from, number as u32);
            forest.semi[number] = forest.semi[number].min(forest.semi[best as usize]);
        }
        next_in_bucket[number] = bucket[forest.semi[number] as usize].replace(number as u32);
    }
    for number in 1..count {
        if dominators[number] != forest.semi[number] {
            dominators[number] = dominators[dominators[number] as usize];
        }
    }
    dominators
}

/// The search tree with compressed paths, indexed by preorder number.
struct Forest {
    semi: Vec<u32>,
    ancestor: Vec<u32>,
    lowest: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    fn new(search: &Search) -> Self {
        let numbers: Vec<u32> = (0..search.preorder.len() as u32).collect();
        let ancestor = search.preorder.iter().map(|&block| search.parent_number(block)).collect();
        Self { semi: numbers.clone(), ancestor, lowest: numbers, path: Vec::new() }
    }

    /// Of `node` and its ancestors numbered above `current`, the one with the lowest semidominator.
    fn lowest_above(&mut self, node: u32, current: u32) -> u32 {
        let mut top = node as usize;
        while self.ancestor[top] > current {
            self.path.push(top);
            top = self.ancestor[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.lowest[top] as usize] < self.semi[self.lowest[below] as usize] {
                self.lowest[below] = self.lowest[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.lowest[node as usize]
    }
}
