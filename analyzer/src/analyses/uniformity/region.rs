//! Where release 16 looks for the uses of a cycle's values, once lanes leave that cycle apart.
//!
//! Later releases follow each value to its users. This one grows a region from the exits, of blocks
//! that can be reached only from the cycle and from each other. It sees every instruction there and
//! the phis just beyond, and so misses a use in or after a second loop.

use rustc_hash::FxHashMap;

use crate::graph::{Block, Cycle, Cycles};
use crate::ssa::{Function, Inst};

/// The instructions that are checked for operands from `cycle`.
pub fn insts_after(function: &Function, cycles: &Cycles, cycle: Cycle) -> Vec<Inst> {
    let graph = &function.graph;
    let edges_from_outside = |block: Block| {
        graph.predecessors[block].iter().filter(|&&from| !cycles.contains(cycle, from)).count()
    };
    let mut reached = cycles[cycle].exits.clone();
    // For each block reached, how many edges into it come from neither the cycle nor the region.
    let mut open_edges: FxHashMap<_, _> =
        reached.iter().map(|&exit| (exit, edges_from_outside(exit))).collect();
    let mut inside: Vec<_> = reached.iter().copied().filter(|it| open_edges[it] == 0).collect();
    while let Some(block) = inside.pop() {
        for &next in &graph.successors[block] {
            let open = open_edges.entry(next).or_insert_with(|| {
                reached.push(next);
                edges_from_outside(next)
            });
            *open -= 1;
            inside.extend((*open == 0).then_some(next));
        }
    }
    let mut insts = Vec::new();
    for block in reached {
        match open_edges[&block] {
            0 => insts.extend(function.insts_of(block)),
            _ => insts.extend(function.phis_of(block)),
        }
    }
    insts
}
