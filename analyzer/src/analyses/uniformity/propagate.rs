//! The worklist that carries divergence from its sources along uses, joins and cycle exits.
//!
//! An instruction is marked at most once, with the step that reached it first. Marking a branch
//! brings the findings of `control`, which mark phis and users in turn.

use std::cell::OnceCell;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashMap;

use super::control::{Control, Finding};
use super::escapes::{Escape, Escapes};
use super::refine::{Invariance, Paths};
use super::{Cause, Repair, Rules, Shape, Step, TemporalUse, Uniformity, region};
use crate::graph::{Block, Cycle};
use crate::ssa::{Function, Inst, InstKind, Seed, Seeds, Value};
use crate::support::error::{Result, poll};

/// A join's phis are looked at again for this many branches, and then marked.
const MOST_REPRIEVES: u32 = 8;

/// `shape` may be `None` only for a function without conditional branches.
pub fn run(
    function: &Function,
    shape: Option<&Shape>,
    seeds: Option<&Seeds>,
    rules: Rules,
    cancel: &AtomicBool,
) -> Result<Uniformity> {
    let flow = shape.map(|shape| {
        let matters = |block| {
            function.phis_of(block).any(|phi| join_rule(function, shape, rules, phi).is_some())
        };
        Flow { shape, control: Control::new(&function.graph, shape, rules, matters) }
    });
    let mut propagation = Propagation {
        function,
        seeds,
        rules,
        flow,
        invariance: OnceCell::new(),
        escapes: None,
        reprieves: FxHashMap::default(),
        verdicts: Uniformity::all_uniform(function),
        worklist: Vec::new(),
    };
    propagation.seed();
    let mut round = Vec::new();
    while !propagation.worklist.is_empty() {
        propagation.take_round(&mut round);
        for inst in round.drain(..) {
            poll(cancel)?;
            propagation.spread(inst);
        }
    }
    if rules.repairs_holes {
        propagation.credit_exits_of_assumed_cycles();
    }
    Ok(propagation.verdicts)
}

/// Whether a phi is divergent at a join and, if so, the repair that it takes to see that.
fn join_rule(
    function: &Function,
    shape: &Shape,
    rules: Rules,
    phi: Inst,
) -> Option<Option<Repair>> {
    let data = &function.insts[phi];
    if !matches!(data.kind, InstKind::Phi { single_input: true, .. }) {
        return Some(None);
    }
    let cycle = shape.cycles.innermost(data.block).filter(|_| rules.repairs_holes)?;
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
    seeds: Option<&'a Seeds>,
    rules: Rules,
    flow: Option<Flow<'a>>,
    invariance: OnceCell<Invariance>,
    escapes: Option<Escapes>,
    /// How many branches each join has had that brought some phi the same value on all paths.
    reprieves: FxHashMap<Block, u32>,
    verdicts: Uniformity,
    worklist: Vec<Inst>,
}

struct Flow<'a> {
    shape: &'a Shape,
    control: Control<'a>,
}

impl Propagation<'_> {
    fn seed_of(&self, inst: Inst) -> Seed {
        self.seeds.map_or(self.function.insts[inst].seed, |seeds| seeds.insts[inst])
    }

    fn seed(&mut self) {
        let (function, seeds) = (self.function, self.seeds);
        for inst in function.insts.ids() {
            if let Seed::Source(rule) = self.seed_of(inst) {
                self.mark(inst, Step::Source(rule), None);
            }
        }
        let sources = self.worklist.len();
        let arguments = function.arguments.iter().enumerate().filter(|&(index, &(_, own))| {
            matches!(seeds.map_or(own, |seeds| seeds.arguments[index]), Seed::Source(_))
        });
        for (_, &(argument, _)) in arguments.clone() {
            self.verdicts.is_divergent[argument] = true;
        }
        for (_, &(argument, _)) in arguments {
            self.mark_users(argument, None);
        }
        for index in 0..if self.rules.sources_spread_first { sources } else { 0 } {
            self.spread_results(self.worklist[index]);
        }
    }

    /// Moves the instructions that spread next from the worklist to `round`.
    fn take_round(&mut self, round: &mut Vec<Inst>) {
        if !self.rules.finds_shortest_causes {
            round.extend(self.worklist.pop());
            return;
        }
        round.append(&mut self.worklist);
        // All are equally far from a source. Once the branches of outer loops are done, the labels
        // of inner ones need not leave their own loop, so that a deep nest is not quadratic.
        if let Some(Flow { shape, .. }) = self.flow {
            let function = self.function;
            round.sort_by_key(|&inst| {
                function.is_terminator(inst).then(|| shape.cycles.depth(function.insts[inst].block))
            });
        }
    }

    fn mark(&mut self, inst: Inst, step: Step, repair: Option<Repair>) {
        let function = self.function;
        let data = &function.insts[inst];
        let is_exempt = match self.seed_of(inst) {
            _ if self.verdicts.causes[inst].is_some() => return,
            Seed::AlwaysUniform(_) => {
                !(self.rules.faults.assumed_cycles_spare_nothing
                    && matches!(step, Step::Assumed { .. }))
            }
            Seed::FromAllOperands(_) => {
                !function.uses[inst].iter().all(|&value| self.is_divergent_in(value, data.block))
            }
            Seed::FromSome(mask) => match step {
                Step::Operand(value) | Step::Exit { value: Some(value), .. } => {
                    let is_ignored = |at: usize| at < 64 && mask >> at & 1 == 0;
                    let mut uses = function.uses[inst].iter().enumerate();
                    uses.all(|(at, &used)| used != value || is_ignored(at))
                }
                _ => false,
            },
            Seed::FromOperands | Seed::Source(_) => false,
        };
        if is_exempt {
            return;
        }
        let is_terminator = data.kind == InstKind::Terminator;
        let mut is_news = is_terminator
            && !std::mem::replace(&mut self.verdicts.has_divergent_branch[data.block], true);
        if !is_terminator || self.rules.repairs_holes {
            for &value in
                function.defs[inst].iter().filter(|&&value| !function.values[value].pinned_uniform)
            {
                is_news |= !std::mem::replace(&mut self.verdicts.is_divergent[value], true);
            }
        }
        if is_news {
            self.verdicts.causes[inst] = Some(Cause { step, repair });
            self.worklist.push(inst);
        }
    }

    /// Whether lanes can see different results of `value` when they read it in `block`.
    fn is_divergent_in(&self, value: Value, block: Block) -> bool {
        let has_left_apart = |(flow, home): (&Flow<'_>, Block)| {
            let Flow { shape, control, .. } = flow;
            let mut left =
                shape.cycles.around(home).take_while(|&cycle| !shape.cycles.contains(cycle, block));
            left.any(|cycle| {
                control.has_divergent_exit(cycle)
                    || (self.rules.repairs_holes && control.is_in_assumed(cycle))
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
        let function = self.function;
        let may_spare =
            self.rules.refines && self.reprieves.get(&join).is_none_or(|&it| it < MOST_REPRIEVES);
        let from = function.insts[branch].block;
        let paths = may_spare.then(|| Paths::between(function, shape, from, join)).flatten();
        let mut is_spared = false;
        for phi in function.phis_of(join) {
            let Some(phi_repair) = join_rule(function, shape, self.rules, phi) else { continue };
            if paths.as_ref().is_some_and(|paths| paths.agree_on(function, phi)) {
                is_spared |= self.verdicts.causes[phi].is_none();
            } else {
                self.mark(phi, Step::Join { branch }, phi_repair.or(repair));
            }
        }
        if let Some(flow) = self.flow.as_mut().filter(|_| is_spared) {
            *self.reprieves.entry(join).or_default() += 1;
            flow.control.reopen(join);
        }
    }

    /// Whether a value that is defined in a cycle may change from one iteration to the next.
    fn varies(&self, shape: &Shape, cycle: Cycle, value: Value) -> bool {
        self.varies_to(shape, value) >= shape.cycles[cycle].depth
    }

    fn varies_to(&self, shape: &Shape, value: Value) -> u32 {
        let invariance = || self.invariance.get_or_init(|| Invariance::new(self.function, shape));
        if self.rules.refines { invariance().varies_to(value) } else { u32::MAX }
    }

    fn mark_assumed(&mut self, shape: &Shape, branch: Inst, cycle: Cycle) {
        let function = self.function;
        let step = Step::Assumed { branch, cycle };
        self.verdicts.assumed_cycles.push(cycle);
        let members = shape.cycles.members(cycle).iter();
        let is_fixed = |&inst: &Inst| {
            let defs = &function.defs[inst];
            !defs.is_empty() && defs.iter().all(|&value| !self.varies(shape, cycle, value))
        };
        let insts = members.flat_map(|&block| function.insts_of(block));
        let insts: Vec<_> = insts.filter(|inst| !is_fixed(inst)).collect();
        for &inst in insts.iter().filter(|&&inst| !function.is_terminator(inst)) {
            self.mark(inst, step, None);
        }
        if !self.rules.repairs_holes {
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
        let Some(flow) = self.flow.as_ref().filter(|flow| !flow.control.is_in_assumed(cycle))
        else {
            return;
        };
        let shape = flow.shape;
        if self.rules.faults.exits_search_a_region {
            for user in region::insts_after(function, &shape.cycles, cycle) {
                let mut uses = function.uses[user].iter().copied();
                let value = uses.find(|&value| is_defined_in(function, shape, cycle, value));
                if value.is_some() {
                    self.mark(user, Step::Exit { branch, cycle, value }, repair);
                }
            }
            return;
        }

        for phi in shape.cycles[cycle].exits.iter().flat_map(|&exit| function.phis_of(exit)) {
            if self.verdicts.causes[phi].is_some() {
                continue;
            }
            let value = function.uses[phi].iter().copied().find(|&value| {
                is_defined_in(function, shape, cycle, value) && self.varies(shape, cycle, value)
            });
            let kind = function.insts[phi].kind;
            if value.is_some()
                || matches!(kind, InstKind::Phi { reads_physical_register: true, .. })
            {
                self.mark(phi, Step::Exit { branch, cycle, value }, repair);
            }
        }
        self.mark_escapes(shape, branch, cycle, repair);
    }

    fn mark_escapes(&mut self, shape: &Shape, branch: Inst, cycle: Cycle, repair: Option<Repair>) {
        let Shape { cycles, dominators, .. } = shape;
        let mut escapes = self.escapes.take().unwrap_or_else(|| {
            Escapes::new(self.function, cycles, |value| self.varies_to(shape, value))
        });
        let mut exits = cycles[cycle].exits.clone();
        exits.sort_unstable_by_key(|&exit| dominators.preorder_number(exit));
        // What dominates no exit can be used outside only by an exit's phi, or in dead code.
        let dominates_an_exit = |escape: &Escape| {
            let own = dominators.preorder_number(escape.home);
            let next = exits.partition_point(|&exit| dominators.preorder_number(exit) < own);
            exits.get(next).is_some_and(|&exit| dominators.dominates(escape.home, exit))
        };
        let found = escapes.from(cycles, cycle, self.rules.bounds_effort);
        for Escape { value, user, .. } in found.into_iter().filter(dominates_an_exit) {
            self.mark(user, Step::Exit { branch, cycle, value: Some(value) }, repair);
            self.verdicts.temporal_uses.push(TemporalUse { value, user, cycle });
        }
        self.escapes = Some(escapes);
    }
}
