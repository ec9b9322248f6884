//! The joins and loop exits of a divergent branch, as `print<divergence>` finds them.
//!
//! The idea is that of `uniformity/labels.rs`, for reducible graphs only: each successor starts a
//! label, a loop's header hands its label straight to the loop's exits, and collisions are joins
//! or divergent exits. One sweep goes down the ranks, as far as the [`Floor`].

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Marks;
use crate::analyses::uniformity::{Floor, Step};
use crate::graph::{Block, Cycle, Cycles, Graph};
use crate::ssa::Inst;
use crate::support::error::{Result, poll};
use crate::support::id::IdVec;

pub struct Loops<'a> {
    graph: &'a Graph,
    cycles: &'a Cycles,
    rank: IdVec<Block, u32>,
    /// The exits whose uses are marked, each with the loop that it leaves.
    followed: FxHashSet<(Block, Cycle)>,
}

impl<'a> Loops<'a> {
    pub fn new(graph: &'a Graph, cycles: &'a Cycles, cancel: &AtomicBool) -> Result<Self> {
        let rank = rank(graph, cycles, cancel)?;
        Ok(Self { graph, cycles, rank, followed: FxHashSet::default() })
    }

    pub fn diverge(&mut self, marks: &mut Marks<'_>, branch: Inst) {
        let (graph, cycles) = (self.graph, self.cycles);
        let home = marks.function.insts[branch].block;
        let successors = graph.successors[home].iter().copied();
        let leaves = |block| cycles.innermost(home).is_some_and(|it| !cycles.contains(it, block));
        let mut exits: Vec<_> = successors.clone().filter(|&block| leaves(block)).collect();
        let mut labels: FxHashMap<_, _> = successors.clone().map(|it| (it, it)).collect();
        let mut pending: BTreeMap<_, _> = successors.map(|it| (self.rank[it], it)).collect();
        let mut floor = Floor::at_lowest(pending.keys().copied());
        while let Some((rank, block)) = pending.pop_last().filter(|it| !floor.is_above(it.0)) {
            let (label, headed) = (labels[&block], cycles.headed_by(block));
            let targets = headed.map_or(&graph.successors[block], |cycle| &cycles[cycle].exits);
            let repeats = headed.is_some_and(|cycle| cycles.contains(cycle, home));
            let mut has_collided = false;
            for &target in targets {
                if self.rank[target] < rank {
                    pending.insert(self.rank[target], target);
                }
                let held = labels.entry(target).or_insert(label);
                if *held == label {
                    continue;
                }
                (*held, has_collided) = (target, true);
                if repeats { exits.push(target) } else { marks.mark_join(target, branch) }
            }
            floor.follow(label, has_collided, targets.iter().map(|&target| self.rank[target]));
        }
        for exit in exits {
            let deeper =
                cycles.around(home).take_while(|&it| cycles[it].depth > cycles.depth(exit));
            if let Some(cycle) = deeper.last().or(cycles.innermost(home))
                && self.followed.insert((exit, cycle))
            {
                self.mark_uses_after(marks, branch, exit, cycle);
            }
        }
    }

    /// Marks the uses of a loop's values from `exit` on, for as long as its header dominates.
    fn mark_uses_after(&self, marks: &mut Marks<'_>, branch: Inst, exit: Block, cycle: Cycle) {
        let function = marks.function;
        let is_inside = |block| self.cycles.contains(cycle, block);
        let (mut seen, mut stack) = (FxHashSet::from_iter([exit]), vec![exit]);
        while let Some(block) = stack.pop() {
            let is_dominated = marks.dominators.dominates(self.cycles[cycle].header(), block);
            let count = if is_dominated { usize::MAX } else { function.phis_of(block).count() };
            for inst in function.insts_of(block).take(count) {
                let mut uses = function.uses[inst].iter().copied();
                let value = uses.find(|&it| function.defining_block(it).is_some_and(is_inside));
                if value.is_some() {
                    marks.mark(inst, Step::Exit { branch, cycle, value });
                }
            }
            if is_dominated {
                stack.extend(self.graph.successors[block].iter().filter(|&&it| seen.insert(it)));
            }
        }
    }
}

/// A postorder in which a loop is one node, and its header the lowest of its blocks.
///
/// A header that waits twice on the stack is ranked twice and keeps the higher rank, so that a
/// label can reach it too late. The verdicts show this, which is why `Shape::rank` will not do.
fn rank(graph: &Graph, cycles: &Cycles, cancel: &AtomicBool) -> Result<IdVec<Block, u32>> {
    let finish_times = finish_times(graph);
    let exits_of = |cycle| {
        let mut members = cycles.members(cycle).to_vec();
        members.sort_unstable_by_key(|&block| Reverse(finish_times[block]));
        let mut seen = FxHashSet::default();
        let targets = members.iter().flat_map(|&block| &graph.successors[block]).copied();
        targets.filter(|&it| !cycles.contains(cycle, it) && seen.insert(it)).collect()
    };
    let exits: IdVec<Cycle, Vec<Block>> = cycles.ids().map(exits_of).collect();
    let (mut ranks, mut last) = (IdVec::filled(0, graph.len()), 0);
    let mut stack: Vec<_> = graph.blocks().take(1).map(|entry| (None, entry)).collect();
    while let Some(&(level, block)) = stack.last() {
        poll(cancel)?;
        let (nested, waiting) = (cycles.headed_by(block), stack.len());
        let targets = nested.map_or(&graph.successors[block], |cycle| &exits[cycle]);
        let is_open = |it| ranks[it] == 0 && level.is_none_or(|level| cycles.contains(level, it));
        stack.extend(targets.iter().filter(|&&it| is_open(it)).map(|&it| (level, it)));
        if stack.len() > waiting {
            continue;
        }
        stack.pop();
        if ranks[block] == 0 || nested.is_some() {
            last += 1;
            ranks[block] = last;
        }
        if let Some(cycle) = nested {
            let is_body = |it: &&Block| **it != block && cycles.contains(cycle, **it);
            stack.extend(graph.successors[block].iter().filter(is_body).map(|&it| (nested, it)));
        }
    }
    Ok(ranks)
}

/// When a search that takes first successors first leaves each block. It orders a loop's blocks.
fn finish_times(graph: &Graph) -> IdVec<Block, u32> {
    let (mut times, mut seen) = (IdVec::filled(0, graph.len()), IdVec::filled(false, graph.len()));
    let mut path: Vec<_> = graph.blocks().take(1).map(|entry| (entry, 0)).collect();
    let mut now = 0;
    while let Some((block, done)) = path.pop() {
        seen[block] = true;
        if let Some(&next) = graph.successors[block].get(done) {
            path.push((block, done + 1));
            path.extend((!seen[next]).then_some((next, 0)));
        } else {
            now += 1;
            times[block] = now;
        }
    }
    times
}
