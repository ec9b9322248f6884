//! What a divergent branch means to LLVM's legacy pass, which knows no loops.
//!
//! Lanes are taken to meet again at the branch's nearest post-dominator and nowhere sooner. The
//! phis there are divergent. So is any use, beyond the blocks in between, of a value that those
//! blocks define on the way to the branch.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::Marks;
use crate::analyses::uniformity::Step;
use crate::graph::{Block, Dominators, Graph, Search};
use crate::ssa::Inst;
use crate::support::error::{Result, poll};
use crate::support::id::{Id, Lists};

pub struct Influence<'a> {
    graph: &'a Graph,
    /// Of the reversed graph. Its blocks are numbered one higher, and block 0 leads to every end.
    post_dominators: Dominators,
}

fn reversed(block: &Block) -> Block {
    Block::new(block.index() + 1)
}

impl<'a> Influence<'a> {
    pub fn new(graph: &'a Graph, cancel: &AtomicBool) -> Result<Self> {
        let mut edges = Lists::default();
        edges.push(ends(graph, cancel)?.iter().map(reversed));
        for block in graph.blocks() {
            edges.push(graph.predecessors[block].iter().map(reversed));
        }
        let backwards = Graph::new(edges);
        Ok(Self { graph, post_dominators: Dominators::new(&backwards, &Search::new(&backwards)) })
    }

    pub fn diverge(&self, marks: &mut Marks<'_>, branch: Inst) {
        let (function, dominators) = (marks.function, marks.dominators);
        let home = function.insts[branch].block;
        let meeting = self.post_dominators.parent(reversed(&home));
        let Some(meeting) = meeting.and_then(|it| it.index().checked_sub(1)).map(Block::new) else {
            return;
        };
        marks.mark_join(meeting, branch);
        let mut between = FxHashSet::from_iter([meeting]);
        flood(&self.graph.successors, &self.graph.successors[home], &mut between);
        between.remove(&meeting);
        let above = std::iter::successors(Some(home), |&block| dominators.parent(block));
        let insts =
            above.take_while(|it| between.contains(it)).flat_map(|it| function.insts_of(it));
        for &value in insts.flat_map(|inst| &function.defs[inst]) {
            if marks.verdicts.is_divergent[value] {
                continue;
            }
            for &user in &function.users[value] {
                if !between.contains(&function.insts[user].block) {
                    marks.mark_even_if_uniform(user, Step::Join { branch });
                }
            }
        }
    }
}

/// Adds to `seen` all that can be reached from `starts` without passing a block already in it.
fn flood(edges: &Lists<Block, Block>, starts: &[Block], seen: &mut FxHashSet<Block>) {
    let mut stack = starts.to_vec();
    while let Some(block) = stack.pop() {
        if seen.insert(block) {
            stack.extend(&edges[block]);
        }
    }
}

/// The blocks without successors, and one block of each part that never reaches such a block.
fn ends(graph: &Graph, cancel: &AtomicBool) -> Result<Vec<Block>> {
    let mut ends: Vec<_> = graph.blocks().filter(|&it| graph.successors[it].is_empty()).collect();
    let mut reaches_an_end = FxHashSet::default();
    flood(&graph.predecessors, &ends, &mut reaches_an_end);
    for block in graph.blocks() {
        if !reaches_an_end.contains(&block) {
            poll(cancel)?;
            let end = furthest_from(graph, block);
            let mut before = FxHashSet::default();
            flood(&graph.predecessors, &[end], &mut before);
            ends.retain(|earlier| !before.contains(earlier));
            ends.push(end);
            reaches_an_end.extend(before);
        }
    }
    Ok(ends)
}

/// LLVM's choice of an end: the last block that a search meets, if it takes late blocks first.
fn furthest_from(graph: &Graph, start: Block) -> Block {
    let (mut seen, mut stack, mut last) = (FxHashSet::default(), vec![start], start);
    while let Some(block) = stack.pop() {
        if seen.insert(block) {
            let first = stack.len();
            stack.extend(&graph.successors[block]);
            stack[first..].sort_unstable();
            last = block;
        }
    }
    last
}
