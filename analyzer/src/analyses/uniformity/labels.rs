//! Sync dependence: where lanes that part at a branch meet again, and which exits part them.
//!
//! Each successor of the branch starts a label, and labels flow down the ranks. Where two collide
//! lies a join, which starts a label of its own. A label that comes round to a loop's header stands
//! for every later iteration, so it goes on to the loop's exits; one that collides there marks an
//! exit that lanes take in different iterations. This is section 5 of Rosemann, Moll and Hack,
//! "An abstract interpretation for SPMD divergence on reducible control flow graphs" (POPL 2021).
//!
//! ```text
//!       b          `b` is divergent. `x` and `y` start the labels X and Y. `z` only ever gets Y,
//!      / \         although it has two predecessors, so it is no join of `b`. X and Y collide
//!     x   y - w    in `j`, which is one.
//!     |   |  /
//!     |   z
//!      \ /
//!       j
//! ```

use std::collections::BinaryHeap;

use super::frontiers::{Frontiers, is_wide, level_of};
use super::shape::Shape;
use super::{Floor, Repair, Rules};
use crate::graph::{Block, Cycle, Graph};
use crate::support::id::IdVec;

/// What follows from one divergent branch, each in the order found.
#[derive(Default)]
pub struct Effects {
    pub joins: Vec<Effect>,
    pub exits: Vec<Effect>,
}

#[derive(Clone, Copy)]
pub struct Effect {
    pub block: Block,
    /// Set if LLVM would not have found it this way.
    pub repair: Option<Repair>,
}

/// How labels move.
#[derive(Clone, Copy)]
pub enum Pace<'a> {
    /// Edge by edge, exactly as in LLVM, giving up after this many.
    Stepwise { edges: usize },
    /// From frontier to frontier, giving up in an irreducible cycle, where the route matters.
    /// Nothing outside `horizon`, a cycle around the branch, is reported.
    Leaping { frontiers: &'a Frontiers, horizon: Option<Cycle> },
}

/// The state of one flow of labels, reused from branch to branch.
pub struct Labels<'a> {
    graph: &'a Graph,
    shape: &'a Shape,
    rules: Rules,
    states: IdVec<Block, State>,
    labelled: Vec<Block>,
    pending: BinaryHeap<(u32, Block)>,
    effects: Effects,
    /// The repair without which the flow would not have come this far.
    repair: Option<Repair>,
    floor: Option<Floor>,
}

#[derive(Clone, Copy, Default)]
struct State {
    label: Option<Block>,
    is_pending: bool,
    is_join: bool,
    is_exit: bool,
}

impl<'a> Labels<'a> {
    pub fn new(graph: &'a Graph, shape: &'a Shape, rules: Rules) -> Self {
        Self {
            graph,
            shape,
            rules,
            states: IdVec::filled(State::default(), graph.len()),
            labelled: Vec::new(),
            pending: BinaryHeap::new(),
            effects: Effects::default(),
            repair: None,
            floor: None,
        }
    }

    /// The effects of a divergent branch at the end of `branch`, unless the pace gives up.
    pub fn of_branch(&mut self, branch: Block, pace: Pace<'_>) -> Option<Effects> {
        let cycles = &self.shape.cycles;
        self.reset();
        for &successor in &self.graph.successors[branch] {
            if self.is_beyond(pace, successor) {
                continue;
            }
            self.offer(successor, successor);
            if cycles.innermost(branch).is_some_and(|cycle| !cycles.contains(cycle, successor)) {
                self.add_exit(successor);
            }
        }
        let ranks = self.graph.successors[branch].iter().map(|&it| self.shape.rank[it]);
        self.floor = self.rules.faults.search_has_floor.then(|| Floor::at_lowest(ranks));
        self.flow(branch, pace)?;
        self.compare_irreducible_exits(branch);
        Some(std::mem::take(&mut self.effects))
    }

    /// All that any branch inside a cycle can cause outside it, if those around are reducible.
    pub fn of_every_exit(&mut self, cycle: Cycle, pace: Pace<'_>) -> Option<Effects> {
        let cycle = &self.shape.cycles[cycle];
        self.reset();
        for &exit in &cycle.exits {
            self.offer(exit, exit);
            self.add_join(exit, None);
            self.add_exit(exit);
        }
        self.flow(cycle.header(), pace)?;
        Some(std::mem::take(&mut self.effects))
    }

    fn reset(&mut self) {
        for block in self.labelled.drain(..) {
            self.states[block] = State::default();
        }
        self.pending.clear();
        self.effects = Effects::default();
        self.repair = None;
        self.floor = None;
    }

    fn flow(&mut self, branch: Block, mut pace: Pace<'_>) -> Option<()> {
        let (shape, cycles) = (self.shape, &self.shape.cycles);
        let is_leaping = matches!(pace, Pace::Leaping { .. });
        if is_leaping && shape.is_in_irreducible_cycle(branch) {
            return None;
        }
        let irreducible =
            cycles.around(branch).take_while(|&cycle| !cycles[cycle].is_reducible()).last();
        while let Some((rank, block)) = self.pending.pop() {
            if is_leaping && shape.is_in_irreducible_cycle(block) {
                return None;
            }
            // A last label has nothing to collide with, unless it can come round to earlier ones.
            let is_last = || {
                self.pending.is_empty()
                    && !irreducible.is_some_and(|cycle| cycles.contains(cycle, block))
            };
            if self.floor.as_ref().map_or_else(is_last, |floor| floor.is_above(rank)) {
                break;
            }
            self.states[block].is_pending = false;
            self.pass_on(block, branch, &mut pace)?;
        }
        Some(())
    }

    /// Offers a block's label to whatever comes after it.
    fn pass_on(&mut self, block: Block, branch: Block, pace: &mut Pace<'_>) -> Option<()> {
        let cycles = &self.shape.cycles;
        let label = self.states[block].label?;
        let headed = cycles.headed_by(block).filter(|&cycle| cycles[cycle].is_reducible());
        let repeats = headed.is_some_and(|cycle| cycles.contains(cycle, branch));
        if block == branch {
            if !(repeats && self.rules.repairs_holes) {
                return Some(());
            }
            self.repair = Some(Repair::BranchInHeader);
        }
        let mut targets = match headed {
            Some(cycle) if repeats || self.rules.labels_skip_every_loop => &cycles[cycle].exits,
            _ => &self.graph.successors[block],
        };
        match *pace {
            Pace::Stepwise { ref mut edges } => *edges = edges.checked_sub(targets.len())?,
            Pace::Leaping { horizon, .. } if repeats && headed == horizon => return Some(()),
            Pace::Leaping { .. } if repeats => {}
            Pace::Leaping { frontiers, horizon } => {
                let level = level_of(cycles, block);
                let is_complete =
                    level == horizon || !level.is_some_and(|level| is_wide(cycles, level));
                let step = headed.map_or(targets, |cycle| &cycles[cycle].exits);
                targets = frontiers.of(block).filter(|_| is_complete).unwrap_or(step);
            }
        }
        if let Some(floor) = &mut self.floor {
            let collides = |it: &Block| self.states[*it].label.is_some_and(|held| held != label);
            let ranks = targets.iter().map(|&it| self.shape.rank[it]);
            floor.follow(label, targets.iter().any(collides), ranks);
        }
        for &target in targets {
            if self.is_beyond(*pace, target) || !self.offer(target, label) {
                continue;
            }
            if !repeats {
                self.add_join(target, None);
                continue;
            }
            self.add_exit(target);
            if self.rules.exits_are_joins {
                self.add_join(target, Some(Repair::JoinAtExit));
            }
        }
        Some(())
    }

    fn is_beyond(&self, pace: Pace<'_>, block: Block) -> bool {
        matches!(pace, Pace::Leaping { horizon: Some(cycle), .. } if !self.shape.cycles.contains(cycle, block))
    }

    /// Returns whether the label collides with another.
    fn offer(&mut self, block: Block, label: Block) -> bool {
        let state = &mut self.states[block];
        let held = state.label;
        if held == Some(label) {
            return false;
        }
        state.label = Some(if held.is_some() { block } else { label });
        if held.is_none() {
            self.labelled.push(block);
        }
        if state.label != held && !std::mem::replace(&mut state.is_pending, true) {
            self.pending.push((self.shape.rank[block], block));
        }
        held.is_some()
    }

    /// An irreducible cycle's header hands no label to the exits, so they are compared at the end.
    fn compare_irreducible_exits(&mut self, branch: Block) {
        if !self.shape.is_in_irreducible_cycle(branch) {
            return;
        }
        let cycles = &self.shape.cycles;
        for cycle in
            cycles.around(branch).map(|cycle| &cycles[cycle]).filter(|cycle| !cycle.is_reducible())
        {
            for &exit in &cycle.exits {
                if self.states[exit].label != self.states[cycle.header()].label {
                    self.labelled.push(exit);
                    self.add_exit(exit);
                }
            }
        }
    }

    fn add_join(&mut self, block: Block, repair: Option<Repair>) {
        if !std::mem::replace(&mut self.states[block].is_join, true) {
            self.effects.joins.push(Effect { block, repair: self.repair.or(repair) });
        }
    }

    fn add_exit(&mut self, block: Block) {
        if !std::mem::replace(&mut self.states[block].is_exit, true) {
            self.effects.exits.push(Effect { block, repair: self.repair });
        }
    }
}
