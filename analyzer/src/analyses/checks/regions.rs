//! The blocks that only some threads may reach, or that they reach in different iterations.
//!
//! These lie between a divergent branch and its nearest post-dominator, where all paths meet again.
//!
//! ```text
//!   head:  br x < i, head, wait      Every path from `head` passes `wait`, but not in the same
//!   wait:  barrier                   iteration. So going round a cycle is drawn as a node of its
//!          br i < n, head, done      own, which may also lead to any exit of the cycle.
//! ```
//!
//! A path that ends in `unreachable`, as after a trap or a failed assertion, parts no threads.

use crate::analyses::uniformity::{Shape, Uniformity};
use crate::graph::{Block, Cycle, Dominators, Graph, Search};
use crate::ssa::Function;
use crate::ssa::code::{Code, Op};
use crate::support::id::{Id, IdVec, Lists};

/// For each such block, the block of the outermost branch that is to blame.
pub fn partial_blocks(
    function: &Function,
    code: &Code,
    shape: &Shape,
    verdicts: &Uniformity,
) -> IdVec<Block, Option<Block>> {
    let splits = |&block: &Block| {
        verdicts.has_divergent_branch[block]
            && function.graph.successors[block].len() > 1
            && shape.dominators.is_reachable(block)
    };
    let mut branches: Vec<_> = function.graph.blocks().filter(splits).collect();
    if branches.is_empty() {
        return IdVec::filled(None, function.graph.len());
    }
    let backwards = backwards(function, code, shape);
    let meetings = Dominators::new(&backwards, &Search::new(&backwards));
    let meeting_of = |branch| meetings.parent(node_of(branch));
    // The regions that end last come first, so a later one never has to cross an earlier one.
    branches.sort_by_key(|&branch| {
        let end = meeting_of(branch).and_then(|node| meetings.preorder_number(node));
        (end, shape.dominators.preorder_number(branch))
    });
    let mut blamed = IdVec::<Block, _>::filled(None, backwards.len());
    for branch in branches {
        let mut stack = vec![node_of(branch)];
        while let Some(node) = stack.pop() {
            for &next in &backwards.predecessors[node] {
                if Some(next) != meeting_of(branch) && blamed[next].is_none() {
                    blamed[next] = Some(branch);
                    stack.push(next);
                }
            }
        }
    }
    function.graph.blocks().map(|block| blamed[node_of(block)]).collect()
}

/// Node 0 is the end of the function. The blocks follow, and then one node for each cycle.
fn node_of(block: Block) -> Block {
    Block::new(block.index() + 1)
}

/// The graph of those nodes with every edge reversed.
fn backwards(function: &Function, code: &Code, Shape { cycles, .. }: &Shape) -> Graph {
    let (graph, end) = (&function.graph, Block::new(0));
    let round = |cycle: Cycle| Block::new(1 + graph.len() + cycle.index());
    let step = |from: Block, to: Block| {
        let repeated = cycles.headed_by(to).filter(|&cycle| cycles.contains(cycle, from));
        repeated.map_or(node_of(to), round)
    };
    let mut edges = Vec::new();
    let mut can_end = IdVec::filled(false, graph.len());
    let mut flood = |start: Block| {
        let (is_new, mut stack) = (!can_end[start], vec![start]);
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut can_end[block], true) {
                stack.extend(&graph.predecessors[block]);
            }
        }
        is_new
    };
    for block in graph.blocks() {
        edges.extend(graph.successors[block].iter().map(|&to| (step(block, to), node_of(block))));
        if function.insts_of(block).any(|inst| matches!(code.ops[inst], Op::Return | Op::Exit)) {
            edges.push((end, node_of(block)));
            flood(block);
        }
    }
    for cycle in cycles.ids() {
        let header = cycles[cycle].header();
        edges.push((node_of(header), round(cycle)));
        edges.extend(cycles[cycle].exits.iter().map(|&exit| (step(header, exit), round(cycle))));
    }
    // An endless loop is given an end, or none of its blocks would have a post-dominator.
    for cycle in graph.postorder().into_iter().filter_map(|block| cycles.headed_by(block)) {
        if cycles[cycle].parent.is_none() && flood(cycles[cycle].header()) {
            edges.push((end, round(cycle)));
        }
    }
    Graph::new(Lists::group(1 + graph.len() + cycles.len(), edges.iter().copied()))
}
