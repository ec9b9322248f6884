//! The worklist that carries divergence from its sources along uses, joins and cycle exits.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::control::{Control, Finding};
use super::{Cause, Repair, Rules, Shape, Step, TemporalUse, Uniformity};
use crate::changes;
use crate::error::{Result, poll};
use crate::graph::{Block, Cycle};
use crate::id::IdVec;
use crate::release::Dialect;
use crate::ssa::{Function, Inst, InstKind, Seed, Value};

/// `shape` may be `None` only for a function without conditional branches.
pub fn run(
    function: &Function,
    shape: Option<&Shape>,
    dialect: Dialect,
    cancel: &AtomicBool,
) -> Result<Uniformity> {
    let sound = dialect.sound;
    let rules = Rules {
        sound,
        labels_skip_every_loop: dialect.has(changes::LABELS_SKIP_EVERY_LOOP),
        exits_are_joins: dialect.has(changes::EXITS_ARE_JOINS),
    };
    let flow = shape.map(|shape| {
        let matters = |block| {
            function.phis_of(block).any(|phi| join_rule(function, shape, sound, phi).is_some())
        };
        Flow {
            shape,
            control: Control::new(&function.graph, shape, rules, matters),
            dominates_exit_of: IdVec::filled(None, function.graph.len()),
        }
    });
    let verdicts = Uniformity::all_uniform(function);
    let mut propagation =
        Propagation { function, sound, flow, verdicts, worklist: VecDeque::new() };
    propagation.seed(dialect.has(changes::SOURCES_SPREAD_FIRST));
    // First in, first out finds the shortest causes. LLVM's order shows in its lists of cycles.
    let next = if sound { VecDeque::pop_front } else { VecDeque::pop_back };
    while let Some(inst) = next(&mut propagation.worklist) {
        poll(cancel)?;
        propagation.spread(inst);
    }
    if sound {
        propagation.credit_exits_of_assumed_cycles();
    }
    Ok(propagation.verdicts)
}

/// Whether a phi is divergent at a join and, if so, the repair that it takes to see that.
fn join_rule(function: &Function, shape: &Shape, sound: bool, phi: Inst) -> Option<Option<Repair>> {
    let data = &function.insts[phi];
    if !matches!(data.kind, InstKind::Phi { single_input: true, .. }) {
        return Some(None);
    }
    let cycle = shape.cycles.innermost(data.block).filter(|_| sound)?;
    let uses = &function.uses[phi];
    let is_own = |value: &Value| function.values[*value].def == Some(phi);
    let changes = |value: &Value| !is_own(value) && is_defined_in(function, shape, cycle, *value);
    (uses.iter().any(is_own) && uses.iter().any(changes)).then_some(Some(Repair::PhiKeepsOldValue))
}

fn is_defined_in(function: &Function, shape: &Shape, cycle: Cycle, value: Value) -> bool {
    function.defining_block(value).is_some_and(|block| shape.cycles.contains(cycle, block))
}

struct Propagation<'a> {
    function: &'a Function,
    sound: bool,
    flow: Option<Flow<'a>>,
    verdicts: Uniformity,
    worklist: VecDeque<Inst>,
}

struct Flow<'a> {
    shape: &'a Shape,
    control: Control<'a>,
    /// The last cycle of which each block was found to dominate an exit.
    dominates_exit_of: IdVec<Block, Option<Cycle>>,
}

impl Propagation<'_> {
    fn seed(&mut self, sources_spread_first: bool) {
        let function = self.function;
        for inst in function.insts.ids() {
            if let Seed::Source(rule) = function.insts[inst].seed {
                self.mark(inst, Step::Source(rule), None);
            }
        }
        let sources = self.worklist.len();
        let arguments =
            function.arguments.iter().filter(|(_, seed)| matches!(seed, Seed::Source(_)));
        for &(argument, _) in arguments.clone() {
            self.verdicts.is_divergent[argument] = true;
        }
        for &(argument, _) in arguments {
            self.mark_users(argument, None);
        }
        for index in 0..if sources_spread_first { sources } else { 0 } {
            self.spread_results(self.worklist[index]);
        }
    }

    fn mark(&mut self, inst: Inst, step: Step, repair: Option<Repair>) {
        let function = self.function;
        let data = &function.insts[inst];
        let is_exempt = match data.seed {
            _ if self.verdicts.causes[inst].is_some() => return,
            Seed::AlwaysUniform(_) => true,
            Seed::FromAllOperands(_) => {
                !function.uses[inst].iter().all(|&value| self.is_divergent_in(value, data.block))
            }
            Seed::FromOperands | Seed::Source(_) => false,
        };
        if is_exempt {
            return;
        }
        let is_terminator = data.kind == InstKind::Terminator;
        let mut is_news = is_terminator
            && !std::mem::replace(&mut self.verdicts.has_divergent_branch[data.block], true);
        if !is_terminator || self.sound {
            for &value in
                function.defs[inst].iter().filter(|&&value| !function.values[value].pinned_uniform)
            {
                is_news |= !std::mem::replace(&mut self.verdicts.is_divergent[value], true);
            }
        }
        if is_news {
            self.verdicts.causes[inst] = Some(Cause { step, repair });
            self.worklist.push_back(inst);
        }
    }

    /// Whether lanes can see different results of `value` when they read it in `block`.
    fn is_divergent_in(&self, value: Value, block: Block) -> bool {
        let has_left_apart = |(flow, home): (&Flow<'_>, Block)| {
            let Flow { shape, control, .. } = flow;
            let mut left =
                shape.cycles.around(home).take_while(|&cycle| !shape.cycles.contains(cycle, block));
            left.any(|cycle| {
                control.has_divergent_exit(cycle) || (self.sound && control.is_in_assumed(cycle))
            })
        };
        self.verdicts.is_divergent[value]
            || self
                .flow
                .as_ref()
                .zip(self.function.defining_block(value))
                .is_some_and(has_left_apart)
    }

    fn spread(&mut self, inst: Inst) {
        self.spread_results(inst);
        let Some(flow) = self.flow.as_mut().filter(|_| self.function.is_terminator(inst)) else {
            return;
        };
        let shape = flow.shape;
        for finding in flow.control.diverge(self.function.insts[inst].block) {
            match finding {
                Finding::Join(block, repair) => self.mark_join(shape, inst, block, repair),
                Finding::Assumed(cycle) => self.mark_assumed(shape, inst, cycle),
                Finding::Exit(cycle, repair) => self.mark_exit(inst, cycle, repair),
            }
        }
    }

    fn spread_results(&mut self, inst: Inst) {
        let repair = self.function.is_terminator(inst).then_some(Repair::TerminatorResult);
        for &value in &self.function.defs[inst] {
            if self.verdicts.is_divergent[value] {
                self.mark_users(value, repair);
            }
        }
    }

    fn mark_users(&mut self, value: Value, repair: Option<Repair>) {
        for &user in &self.function.users[value] {
            self.mark(user, Step::Operand(value), repair);
        }
    }

    fn mark_join(&mut self, shape: &Shape, branch: Inst, join: Block, repair: Option<Repair>) {
        for phi in self.function.phis_of(join) {
            if let Some(phi_repair) = join_rule(self.function, shape, self.sound, phi) {
                self.mark(phi, Step::Join { branch }, phi_repair.or(repair));
            }
        }
    }

    fn mark_assumed(&mut self, shape: &Shape, branch: Inst, cycle: Cycle) {
        let function = self.function;
        let step = Step::Assumed { branch, cycle };
        self.verdicts.assumed_cycles.push(cycle);
        let members = shape.cycles.members(cycle).iter();
        let insts = members.flat_map(|&block| function.insts_of(block));
        for inst in insts.clone().filter(|&inst| !function.is_terminator(inst)) {
            self.mark(inst, step, None);
        }
        if !self.sound {
            return;
        }
        // What stayed uniform is so only among the lanes that ran its block together.
        for inst in insts {
            let uniform_defs: Vec<_> = function.defs[inst]
                .iter()
                .filter(|&&value| !self.verdicts.is_divergent[value])
                .collect();
            for &user in uniform_defs.into_iter().flat_map(|&value| &function.users[value]) {
                if function.insts[user].block != function.insts[inst].block {
                    self.mark(user, step, Some(Repair::UniformInAssumedCycle));
                }
            }
        }
    }

    /// LLVM skips the exits of an assumed cycle, if it finds the cycle first.
    fn credit_exits_of_assumed_cycles(&mut self) {
        let Some(flow) = &self.flow else { return };
        for inst in self.function.insts.ids() {
            if let Some(Cause { step: Step::Exit { cycle, .. }, repair }) =
                &mut self.verdicts.causes[inst]
                && flow.control.is_in_assumed(*cycle)
            {
                repair.get_or_insert(Repair::UniformInAssumedCycle);
            }
        }
    }

    /// Temporal divergence: the definitions stay as they are, but lanes take away different ones.
    fn mark_exit(&mut self, branch: Inst, cycle: Cycle, repair: Option<Repair>) {
        let function = self.function;
        self.verdicts.exit_cycles.push(cycle);
        let Some(flow) = self.flow.as_mut().filter(|flow| !flow.control.is_in_assumed(cycle))
        else {
            return;
        };
        let (shape, dominators) = (flow.shape, flow.members_dominating_an_exit(cycle));
        let (sound, invariants) =
            (self.sound, LazyCell::new(|| invariants(function, shape, cycle)));
        let varies = |value: &Value| !(sound && invariants.contains(value));

        for phi in shape.cycles[cycle].exits.iter().flat_map(|&exit| function.phis_of(exit)) {
            let uses = function.uses[phi].iter().copied();
            let value =
                uses.filter(|&value| is_defined_in(function, shape, cycle, value)).find(varies);
            let kind = function.insts[phi].kind;
            if value.is_some()
                || matches!(kind, InstKind::Phi { reads_physical_register: true, .. })
            {
                self.mark(phi, Step::Exit { branch, cycle, value }, repair);
            }
        }
        let insts = dominators.into_iter().flat_map(|block| function.insts_of(block));
        for &value in insts.flat_map(|inst| &function.defs[inst]) {
            for &user in &function.users[value] {
                if !shape.cycles.contains(cycle, function.insts[user].block) && varies(&value) {
                    self.mark(user, Step::Exit { branch, cycle, value: Some(value) }, repair);
                    self.verdicts.temporal_uses.push(TemporalUse { value, user, cycle });
                }
            }
        }
    }
}

/// The values of a cycle that are the same in every iteration, so that no exit can part them.
fn invariants(function: &Function, shape: &Shape, cycle: Cycle) -> FxHashSet<Value> {
    let mut blocks = shape.cycles.members(cycle).to_vec();
    blocks.sort_unstable_by_key(|&block| shape.dominators.preorder_number(block));
    let mut invariants = FxHashSet::default();
    for inst in blocks.into_iter().flat_map(|block| function.insts_of(block)) {
        let is_fixed =
            |value| invariants.contains(value) || !is_defined_in(function, shape, cycle, *value);
        if function.insts[inst].kind == InstKind::Pure && function.uses[inst].iter().all(is_fixed) {
            invariants.extend(&function.defs[inst]);
        }
    }
    invariants
}

impl Flow<'_> {
    /// Only these can define a value that is used outside the cycle, other than by an exit's phi.
    fn members_dominating_an_exit(&mut self, cycle: Cycle) -> Vec<Block> {
        let Shape { cycles, dominators, rank, .. } = self.shape;
        // A cycle's ranks are consecutive, and whatever leads into it ranks higher still.
        let highest_rank = rank[cycles[cycle].header()] as usize + cycles.members(cycle).len();
        for &exit in &cycles[cycle].exits {
            for block in
                std::iter::successors(dominators.parent(exit), |&block| dominators.parent(block))
            {
                if rank[block] as usize >= highest_rank
                    || self.dominates_exit_of[block].replace(cycle) == Some(cycle)
                {
                    break;
                }
            }
        }
        let dominates_an_exit = |block: &Block| self.dominates_exit_of[*block] == Some(cycle);
        cycles.members(cycle).iter().copied().filter(dominates_an_exit).collect()
    }
}
