//! Turns divergent branches into joins and cycles to mark, each reported once.

use super::frontiers::{Frontiers, is_wide};
use super::labels::{Effects, Labels, Pace};
use super::shape::Shape;
use super::{Repair, Rules};
use crate::graph::{Block, Cycle, Graph};
use crate::id::IdVec;

/// Most branches settle within this many edges, and then no frontier is ever computed.
const STEPWISE_EDGES: usize = 32;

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
}

/// What branches inside a wide cycle could still cause outside it.
#[derive(Default)]
enum Beyond {
    #[default]
    NotComputed,
    Unbounded,
    AtMost(Effects),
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
            stepwise_edges: STEPWISE_EDGES,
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

    /// Takes the branch that ends a block as divergent. Findings come in LLVM's order.
    pub fn diverge(&mut self, branch: Block) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.graph.successors[branch].len() < 2 || !self.shape.dominators.is_reachable(branch) {
            return findings;
        }
        let effects = self.effects(branch);
        let mut assumed = Vec::new();
        for join in effects.joins {
            if let Some(cycle) = self.cycle_entered_apart(branch, join.block) {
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

    fn effects(&mut self, branch: Block) -> Effects {
        if let Some(effects) =
            self.labels.of_branch(branch, Pace::Stepwise { edges: self.stepwise_edges })
        {
            return effects;
        }
        let frontiers =
            self.frontiers.take().unwrap_or_else(|| Frontiers::new(self.graph, self.shape));
        let wide =
            self.shape.cycles.innermost(branch).and_then(|cycle| self.cycles[cycle].nearest_wide);
        let horizon = wide.filter(|&cycle| self.is_all_settled_beyond(cycle, &frontiers));
        let effects =
            self.labels.of_branch(branch, Pace::Leaping { frontiers: &frontiers, horizon });
        self.frontiers = Some(frontiers);
        effects
            .or_else(|| self.labels.of_branch(branch, Pace::Stepwise { edges: usize::MAX }))
            .unwrap_or_default()
    }

    /// Whether no branch in a cycle can cause anything new outside it. Without this test, each
    /// break from a loop would send a label to every other exit of that loop.
    fn is_all_settled_beyond(&mut self, cycle: Cycle, frontiers: &Frontiers) -> bool {
        let (cycles, header) = (&self.shape.cycles, self.shape.cycles[cycle].header());
        let mut open = match std::mem::replace(&mut self.cycles[cycle].beyond, Beyond::Unbounded) {
            Beyond::Unbounded => return false,
            Beyond::AtMost(effects) => effects,
            Beyond::NotComputed => match self.labels.of_every_exit(cycle, frontiers) {
                Some(effects) => effects,
                None => return false,
            },
        };
        // For an exit into a cycle this deep, LLVM's choice of cycle depends on the branch.
        let is_ambiguous = |exit| !self.rules.sound && cycles.depth(exit) >= cycles[cycle].depth;
        let is_reported = |exit| {
            self.cycle_left(header, exit).is_some_and(|(left, _)| self.has_divergent_exit(left))
        };
        while open.joins.pop_if(|join| self.is_settled[join.block]).is_some() {}
        while open
            .exits
            .pop_if(|exit| !is_ambiguous(exit.block) && is_reported(exit.block))
            .is_some()
        {}
        let is_settled = open.joins.is_empty() && open.exits.is_empty();
        self.cycles[cycle].beyond = Beyond::AtMost(open);
        is_settled
    }

    /// The outermost cycle that lanes leave on their way from `branch` to `exit`.
    fn cycle_left(&self, branch: Block, exit: Block) -> Option<(Cycle, Option<Repair>)> {
        let cycles = &self.shape.cycles;
        let deeper =
            cycles.around(branch).take_while(|&cycle| cycles[cycle].depth > cycles.depth(exit));
        let by_depth = deeper.last().or(cycles.innermost(branch))?;
        if !self.rules.sound {
            return Some((by_depth, None));
        }
        let left =
            cycles.around(branch).take_while(|&cycle| !cycles.contains(cycle, exit)).last()?;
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
        inside
            .or_else(|| cycles.around(join).take_while(lacks_branch).last().filter(is_irreducible))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::graph::{MemberOrder, random};

    #[test]
    fn leaping_finds_what_stepping_finds() {
        let mut horizons = 0;
        for seed in 0..30_000 {
            let graph = random::graph(seed);
            let shape =
                Shape::new(&graph, MemberOrder::Discovery, &AtomicBool::new(false)).unwrap();
            let age = seed / 4 % 4;
            let rules = Rules {
                sound: age == 0,
                exits_are_joins: age < 2,
                labels_skip_every_loop: age < 3,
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
            let is_horizon = |state: &&CycleState| matches!(&state.beyond, Beyond::AtMost(open) if open.joins.len() + open.exits.len() == 0);
            horizons += leaping.cycles.iter().filter(is_horizon).count();
        }
        assert!(horizons > 500, "only {horizons} graphs had a horizon");
    }
}
