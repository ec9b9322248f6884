//! Turns divergent branches into joins and cycles to mark, each reported once.
//!
//! `labels` says where paths collide. What that means depends on the cycles around the place:
//!
//! ```text
//!   b -> x -> j      a join: the phis of `j` are marked
//!   h -> b -> h      an exit: `b` also leads out of the loop, so uses of its values outside are
//!   b -> p <-> q     assumed: `b` also leads to `q`, so lanes are in no known step in {p, q}
//! ```

use super::frontiers::{Frontiers, is_wide};
use super::labels::{Effects, Labels, Pace};
use super::shape::Shape;
use super::{Repair, Rules};
use crate::graph::{Block, Cycle, Graph};
use crate::support::id::IdVec;

/// Most branches settle within this many edges, and then no frontier is ever computed.
const STEPWISE_EDGES: usize = 32;
/// Labels cannot leap in an irreducible cycle. In one with more blocks than this...
const LARGEST_TRACED_CYCLE: usize = 128;
/// ...only this many branches are traced. Then the whole cycle is assumed divergent.
const MOST_TRACED_BRANCHES: u32 = 32;

/// What a divergent branch newly makes divergent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// Lanes arrive here on different edges.
    Join(Block, Option<Repair>),
    /// Lanes enter this irreducible cycle at different entries, so nothing in it can be trusted.
    Assumed(Cycle),
    /// Lanes leave this cycle in different iterations.
    Exit(Cycle, Option<Repair>),
}

pub struct Control<'a> {
    graph: &'a Graph,
    shape: &'a Shape,
    rules: Rules,
    stepwise_edges: usize,
    labels: Labels<'a>,
    frontiers: Option<Frontiers>,
    /// Joins that are reported, or that have no phi to mark.
    is_settled: IdVec<Block, bool>,
    cycles: IdVec<Cycle, CycleState>,
}

#[derive(Default)]
struct CycleState {
    is_in_assumed: bool,
    has_divergent_exit: bool,
    /// The innermost wide cycle among this one and those around it.
    nearest_wide: Option<Cycle>,
    beyond: Beyond,
    /// Counted only in a large irreducible cycle.
    divergent_branches: u32,
}

/// What branches inside a cycle could still cause outside it.
#[derive(Default)]
enum Beyond {
    #[default]
    NotComputed,
    Unbounded,
    AtMost(Effects),
}

impl Beyond {
    fn is_nothing(&self) -> bool {
        matches!(self, Self::AtMost(open) if open.joins.is_empty() && open.exits.is_empty())
    }
}

impl<'a> Control<'a> {
    /// Only the blocks for which `matters` holds are reported as joins.
    pub fn new(
        graph: &'a Graph,
        shape: &'a Shape,
        rules: Rules,
        matters: impl Fn(Block) -> bool,
    ) -> Self {
        let mut cycles: IdVec<Cycle, _> =
            shape.cycles.ids().map(|_| CycleState::default()).collect();
        for cycle in shape.cycles.ids().rev() {
            let inherited =
                shape.cycles[cycle].parent.and_then(|parent| cycles[parent].nearest_wide);
            cycles[cycle].nearest_wide =
                is_wide(&shape.cycles, cycle).then_some(cycle).or(inherited);
        }
        Self {
            graph,
            shape,
            rules,
            // A floor moves with each step, so no label may leap.
            stepwise_edges: if rules.faults.search_has_floor { usize::MAX } else { STEPWISE_EDGES },
            labels: Labels::new(graph, shape, rules),
            frontiers: None,
            is_settled: graph.blocks().map(|block| !matters(block)).collect(),
            cycles,
        }
    }

    pub fn is_in_assumed(&self, cycle: Cycle) -> bool {
        self.cycles[cycle].is_in_assumed
    }

    pub fn has_divergent_exit(&self, cycle: Cycle) -> bool {
        self.cycles[cycle].has_divergent_exit
    }

    /// Has a join that was just reported be reported for later branches too.
    pub fn reopen(&mut self, join: Block) {
        self.is_settled[join] = false;
    }

    /// Takes the branch that ends a block as divergent. Findings come in LLVM's order.
    pub fn diverge(&mut self, branch: Block) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.graph.successors[branch].len() < 2 || !self.shape.dominators.is_reachable(branch) {
            return findings;
        }
        let (effects, mut assumed) = match self.count_in_large_cycle(branch) {
            Some((_, earlier)) if earlier > MOST_TRACED_BRANCHES => return findings,
            Some((cycle, MOST_TRACED_BRANCHES)) => {
                let worst = self.labels.of_every_exit(cycle, Pace::Stepwise { edges: usize::MAX });
                (worst.unwrap_or_default(), vec![cycle])
            }
            _ => (self.effects(branch), Vec::new()),
        };
        for join in effects.joins {
            // Each join would otherwise cost a walk through all the cycles around it.
            let is_lost = |all: Cycle| self.is_in_assumed(all) || assumed.last() == Some(&all);
            let tangle = self.shape.outermost_irreducible(join.block);
            if self.rules.bounds_effort && tangle.is_some_and(is_lost) {
                continue;
            } else if let Some(cycle) = self.cycle_entered_apart(branch, join.block) {
                assumed.push(cycle);
            } else if !std::mem::replace(&mut self.is_settled[join.block], true) {
                findings.push(Finding::Join(join.block, join.repair));
            }
        }
        let cycles = &self.shape.cycles;
        assumed.sort_by_key(|&cycle| std::cmp::Reverse(cycles[cycle].depth));
        for cycle in assumed {
            if !self.is_in_assumed(cycle) {
                for inner in
                    cycles.members(cycle).iter().filter_map(|&block| cycles.headed_by(block))
                {
                    self.cycles[inner].is_in_assumed = true;
                }
                findings.push(Finding::Assumed(cycle));
            }
        }
        for exit in effects.exits {
            let Some((cycle, repair)) = self.cycle_left(branch, exit.block) else { continue };
            if !std::mem::replace(&mut self.cycles[cycle].has_divergent_exit, true) {
                findings.push(Finding::Exit(cycle, exit.repair.or(repair)));
            }
        }
        findings
    }

    /// The large irreducible cycle around a branch, and how many in it were divergent before.
    fn count_in_large_cycle(&mut self, branch: Block) -> Option<(Cycle, u32)> {
        let is_large =
            |&cycle: &Cycle| self.shape.cycles.members(cycle).len() > LARGEST_TRACED_CYCLE;
        let cycle = self.shape.outermost_irreducible(branch).filter(|_| self.rules.bounds_effort);
        let cycle = cycle.filter(is_large)?;
        // Once all of it is assumed, there is little left for tracing to save.
        let least = if self.is_in_assumed(cycle) { MOST_TRACED_BRANCHES } else { 0 };
        let earlier = self.cycles[cycle].divergent_branches.max(least);
        self.cycles[cycle].divergent_branches = earlier + 1;
        Some((cycle, earlier))
    }

    fn effects(&mut self, branch: Block) -> Effects {
        if let Some(effects) =
            self.labels.of_branch(branch, Pace::Stepwise { edges: self.stepwise_edges })
        {
            return effects;
        }
        let frontiers =
            self.frontiers.take().unwrap_or_else(|| Frontiers::new(self.graph, self.shape));
        let cycles = &self.shape.cycles;
        let own = cycles.innermost(branch);
        let wide = own.and_then(|cycle| self.cycles[cycle].nearest_wide);
        let mut candidates = wide.into_iter().chain(own.and_then(|cycle| cycles[cycle].parent));
        let horizon = candidates.find(|&cycle| self.is_all_settled_beyond(cycle, &frontiers));
        let effects =
            self.labels.of_branch(branch, Pace::Leaping { frontiers: &frontiers, horizon });
        self.frontiers = Some(frontiers);
        effects
            .or_else(|| self.labels.of_branch(branch, Pace::Stepwise { edges: usize::MAX }))
            .unwrap_or_default()
    }

    /// Whether no branch in a cycle can cause anything new outside it. Without this test, each
    /// break from a loop would send a label to every other exit, and through every loop around.
    fn is_all_settled_beyond(&mut self, cycle: Cycle, frontiers: &Frontiers) -> bool {
        let (cycles, header) = (&self.shape.cycles, self.shape.cycles[cycle].header());
        let mut open = match std::mem::replace(&mut self.cycles[cycle].beyond, Beyond::Unbounded) {
            Beyond::Unbounded => return false,
            Beyond::AtMost(effects) => effects,
            Beyond::NotComputed => {
                let horizon =
                    cycles[cycle].parent.filter(|&it| self.cycles[it].beyond.is_nothing());
                match self.labels.of_every_exit(cycle, Pace::Leaping { frontiers, horizon }) {
                    Some(effects) => effects,
                    None => return false,
                }
            }
        };
        // For an exit into a cycle this deep, LLVM's choice of cycle depends on the branch.
        let is_ambiguous =
            |exit| !self.rules.repairs_holes && cycles.depth(exit) >= cycles[cycle].depth;
        let is_reported = |exit| {
            self.cycle_left(header, exit).is_some_and(|(left, _)| self.has_divergent_exit(left))
        };
        while open.joins.pop_if(|join| self.is_settled[join.block]).is_some() {}
        while open
            .exits
            .pop_if(|exit| !is_ambiguous(exit.block) && is_reported(exit.block))
            .is_some()
        {}
        self.cycles[cycle].beyond = Beyond::AtMost(open);
        self.cycles[cycle].beyond.is_nothing()
    }

    /// The outermost cycle that lanes leave on their way from `branch` to `exit`.
    fn cycle_left(&self, branch: Block, exit: Block) -> Option<(Cycle, Option<Repair>)> {
        let cycles = &self.shape.cycles;
        let deeper = cycles.outermost(branch, |cycle| cycles[cycle].depth > cycles.depth(exit));
        let by_depth = deeper.or(cycles.innermost(branch))?;
        if !self.rules.repairs_holes {
            return Some((by_depth, None));
        }
        let left = cycles.outermost_without(branch, exit)?;
        Some((left, (left != by_depth).then_some(Repair::ExitIntoSibling)))
    }

    /// The irreducible cycle, if any, whose entries the paths from `branch` to `join` may split over.
    fn cycle_entered_apart(&self, branch: Block, join: Block) -> Option<Cycle> {
        if !self.shape.is_in_irreducible_cycle(join) {
            return None;
        }
        let Shape { cycles, dominators, .. } = self.shape;
        let is_irreducible = |cycle: &Cycle| !cycles[*cycle].is_reducible();
        let lacks_branch = |cycle: &Cycle| !cycles.contains(*cycle, branch);
        let bypasses_header =
            |cycle: &Cycle| !dominators.strictly_dominates(cycles[*cycle].header(), join);

        let mut common = cycles.around(join).skip_while(lacks_branch).peekable();
        let from_inside = common.peek().is_some_and(is_irreducible)
            && !dominators.strictly_dominates(branch, join);
        let inside = common.take_while(|cycle| from_inside && bypasses_header(cycle)).last();
        let outside = || {
            let outermost = cycles.outermost_without(join, branch)?;
            let judged = if self.rules.faults.loops_shield_joins {
                cycles.innermost(join)?
            } else {
                outermost
            };
            is_irreducible(&judged).then_some(outermost)
        };
        inside.or_else(outside)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::graph::{MemberOrder, random};

    fn has_two_ways_in(graph: &Graph, from: Block, join: Block) -> bool {
        let (mut reached, mut pending) = (IdVec::filled(false, graph.len()), vec![from]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                pending.extend(&graph.successors[block]);
            }
        }
        let mut ways = graph.predecessors[join].iter().filter(|&&it| reached[it]);
        ways.next().is_some_and(|first| ways.any(|other| other != first))
    }

    #[test]
    fn giving_up_on_a_cycle_loses_nothing_outside_it() {
        let mut given_up = 0;
        for seed in 0..10_000 {
            let graph = random::graph(seed);
            let shape = Shape::new(&graph, MemberOrder::Preorder, &AtomicBool::new(false)).unwrap();
            let Some(cycle) = graph.blocks().find_map(|it| shape.outermost_irreducible(it)) else {
                continue;
            };
            let mut labels = Labels::new(&graph, &shape, Rules::SOUND);
            let pace = Pace::Stepwise { edges: usize::MAX };
            let worst = labels.of_every_exit(cycle, pace).unwrap();
            for &branch in shape.cycles.members(cycle) {
                let mut traced = labels.of_branch(branch, pace).unwrap();
                // A label that comes round a later irreducible cycle also collides with its own past.
                traced.joins.retain(|join| has_two_ways_in(&graph, branch, join.block));
                for (found, bound) in [(traced.joins, &worst.joins), (traced.exits, &worst.exits)] {
                    for effect in found.iter().filter(|it| !shape.cycles.contains(cycle, it.block))
                    {
                        assert!(bound.iter().any(|it| it.block == effect.block), "seed {seed}");
                    }
                }
            }
            given_up += 1;
        }
        assert!(given_up > 500, "only {given_up} graphs were irreducible");
    }

    #[test]
    fn leaping_finds_what_stepping_finds() {
        let mut horizons = 0;
        for seed in 0..30_000 {
            let graph = random::graph(seed);
            let shape =
                Shape::new(&graph, MemberOrder::Discovery, &AtomicBool::new(false)).unwrap();
            let age = seed / 4 % 4;
            let rules = Rules {
                repairs_holes: age == 0,
                exits_are_joins: age < 2,
                labels_skip_every_loop: age < 3,
                ..Rules::SOUND
            };
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut branches: Vec<_> = graph.blocks().collect();
            rng.shuffle(&mut branches);
            let has_phis: IdVec<Block, _> =
                graph.blocks().map(|_| rng.u64(..4) <= seed % 4).collect();
            let [mut stepping, mut leaping] = [usize::MAX, 0].map(|stepwise_edges| Control {
                stepwise_edges,
                ..Control::new(&graph, &shape, rules, |block| has_phis[block])
            });
            for branch in branches {
                let [mut expected, mut found] = [stepping.diverge(branch), leaping.diverge(branch)];
                expected.sort();
                found.sort();
                assert_eq!(found, expected, "seed {seed}, {branch:?}");
            }
            horizons += leaping.cycles.iter().filter(|it| it.beyond.is_nothing()).count();
        }
        assert!(horizons > 500, "only {horizons} graphs had a horizon");
    }
}
