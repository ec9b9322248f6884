//! The uses that lie outside a cycle around their value, found for a cycle without a walk over it.
//!
//! A cycle's members are one run of the layout, so with the uses in the order of their definitions,
//! those of its values are one run too. A use is outside the cycle if fewer cycles than its depth
//! hold both ends. A tree of minima over that number leads straight to them, which keeps deeply
//! nested loops from being quadratic.

use std::ops::Range;

use crate::graph::{Block, Cycle, Cycles};
use crate::ssa::{Function, Inst, Value};

#[derive(Clone, Copy)]
pub struct Escape {
    pub value: Value,
    pub user: Inst,
    /// The block that defines the value.
    pub home: Block,
}

pub struct Escapes {
    /// Each with the place in the layout from which it escapes.
    uses: Vec<(u32, Escape)>,
    /// A binary tree with its root at 1. A leaf says how many cycles hold both ends of a use.
    shared_depths: Vec<u32>,
}

impl Escapes {
    /// `varies_to` gives the depth of the innermost cycle in whose iterations a value can change.
    pub fn new(function: &Function, cycles: &Cycles, varies_to: impl Fn(Value) -> u32) -> Self {
        let mut found = Vec::new();
        for home in function.graph.blocks().filter(|&block| cycles.depth(block) > 0) {
            for &value in function.insts_of(home).flat_map(|inst| &function.defs[inst]) {
                for &user in &function.users[value] {
                    let common = cycles.common(home, function.insts[user].block);
                    let shared = common.map_or(0, |cycle| cycles[cycle].depth);
                    if shared == cycles.depth(home) || varies_to(value) <= shared {
                        continue;
                    }
                    let fixed = cycles.outermost(home, |it| cycles[it].depth > varies_to(value));
                    let changing = fixed.and_then(|cycle| cycles[cycle].parent);
                    let from = changing.map_or(home, |cycle| cycles[cycle].header());
                    let escape = Escape { value, user, home };
                    found.extend(cycles.place(from).map(|place| (shared, (place, escape))));
                }
            }
        }
        found.sort_by_key(|&(_, (place, _))| place);
        let leaves = found.len().next_power_of_two();
        let mut shared_depths = vec![u32::MAX; 2 * leaves];
        for (leaf, &(shared, _)) in shared_depths[leaves..].iter_mut().zip(&found) {
            *leaf = shared;
        }
        for node in (1..leaves).rev() {
            shared_depths[node] = shared_depths[2 * node].min(shared_depths[2 * node + 1]);
        }
        Self { uses: found.into_iter().map(|(_, placed)| placed).collect(), shared_depths }
    }

    /// The uses outside `cycle` of what changes in it. With `forget`, no later call has them again.
    pub fn from(&mut self, cycles: &Cycles, cycle: Cycle, forget: bool) -> Vec<Escape> {
        let index = |place| self.uses.partition_point(|&(own, _)| own < place);
        let places = cycles.places(cycle);
        let wanted = index(places.start)..index(places.end);
        let mut search = Search { wanted, depth: cycles[cycle].depth, forget, found: Vec::new() };
        let leaves = self.shared_depths.len() / 2;
        search.visit(&mut self.shared_depths, 1, 0..leaves);
        search.found.into_iter().map(|index| self.uses[index].1).collect()
    }
}

struct Search {
    wanted: Range<usize>,
    depth: u32,
    forget: bool,
    found: Vec<usize>,
}

impl Search {
    /// It recurses only as deep as the tree, which is balanced.
    fn visit(&mut self, tree: &mut [u32], node: usize, leaves: Range<usize>) {
        let is_apart = leaves.end <= self.wanted.start || self.wanted.end <= leaves.start;
        if is_apart || tree[node] >= self.depth {
            return;
        }
        if leaves.len() == 1 {
            self.found.push(leaves.start);
            tree[node] = if self.forget { u32::MAX } else { tree[node] };
            return;
        }
        let middle = leaves.start.midpoint(leaves.end);
        self.visit(tree, 2 * node, leaves.start..middle);
        self.visit(tree, 2 * node + 1, middle..leaves.end);
        tree[node] = tree[2 * node].min(tree[2 * node + 1]);
    }
}
