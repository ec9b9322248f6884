//! Two proofs that a join or a cycle cannot part lanes, neither of which LLVM attempts.
//!
//! ```text
//!   u ------+      If only `b` is divergent, lanes that parted there reach `j` from `b` or
//!   b ---+  |      from `t`. So `phi [1, b], [1, t], [2, u]` is uniform: whoever comes from
//!   t    |  |      `u` comes with the whole wave.
//!   j <--+--+
//! ```
//!
//! And what a cycle computes from outside values alone is the same in every iteration, so it does
//! not matter in which one a lane leaves.

use rustc_hash::FxHashSet;

use super::Shape;
use crate::graph::Block;
use crate::ssa::{Function, Inst, InstKind, Value};
use crate::support::id::IdVec;

/// The search for a join's edges gives up after this many, which keeps the analysis linear.
const MOST_EDGES: usize = 128;

/// The blocks through which lanes that part at a branch may pass before they meet at a join.
pub struct Paths(FxHashSet<Block>);

impl Paths {
    pub fn between(function: &Function, shape: &Shape, branch: Block, join: Block) -> Option<Self> {
        if function.incoming.is_none() || shape.is_in_irreducible_cycle(join) {
            return None;
        }
        let (mut passed, mut stack) = (FxHashSet::from_iter([branch]), vec![branch]);
        let mut edges_left = MOST_EDGES;
        while let Some(block) = stack.pop() {
            let successors = &function.graph.successors[block];
            edges_left = edges_left.checked_sub(successors.len())?;
            // What ranks lower leads to the join only in a later iteration.
            let before_join = |next: &&Block| shape.rank[**next] > shape.rank[join];
            stack.extend(successors.iter().filter(before_join).filter(|&&it| passed.insert(it)));
        }
        Some(Self(passed))
    }

    /// Whether all these paths bring a phi the same value.
    pub fn agree_on(&self, function: &Function, phi: Inst) -> bool {
        let edges = function.incoming.iter().flat_map(|incoming| &incoming[phi]);
        let mut inputs = edges.filter(|(from, _)| self.0.contains(from)).map(|&(_, input)| input);
        inputs.next().is_none_or(|first| inputs.all(|input| input == first))
    }
}

/// For each value, the depth of the innermost cycle in whose iterations it can change.
pub struct Invariance(IdVec<Value, u32>);

impl Invariance {
    pub fn new(function: &Function, shape: &Shape) -> Self {
        let cycles = &shape.cycles;
        let mut depths = IdVec::filled(u32::MAX, function.values.len());
        let mut blocks: Vec<_> =
            function.graph.blocks().filter(|&block| cycles.depth(block) > 0).collect();
        blocks.sort_unstable_by_key(|&block| shape.dominators.preorder_number(block));
        for inst in blocks.into_iter().flat_map(|block| function.insts_of(block)) {
            let data = &function.insts[inst];
            if !matches!(data.kind, InstKind::Pure | InstKind::Phi { single_input: true, .. }) {
                continue;
            }
            let depth_of = |&operand: &Value| {
                let home = function.defining_block(operand)?;
                let shared = cycles.common(home, data.block)?;
                Some(depths[operand].min(cycles[shared].depth))
            };
            let is_own = |value: &&Value| function.values[**value].def == Some(inst);
            let operands = function.uses[inst].iter().filter(|it| !is_own(it));
            let depth = operands.filter_map(depth_of).max().unwrap_or(0);
            // A phi of itself can keep an old value unless its input is fixed in all cycles.
            let keeps_old = depth > 0 && function.uses[inst].iter().any(|it| is_own(&it));
            for &value in function.defs[inst].iter().filter(|_| !keeps_old) {
                depths[value] = depth;
            }
        }
        Self(depths)
    }

    pub fn varies_to(&self, value: Value) -> u32 {
        self.0[value]
    }
}
