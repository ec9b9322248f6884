//! The two analyses that LLVM had before uniformity, and kept up to release 16. They read only IR.
//!
//! Both carry divergence along operands, and differ in what a divergent branch adds:
//! `loops` sends labels through a reducible graph, as `print<divergence>` does, and `influence`
//! marks around the branch's post-dominator, as the legacy pass does. Their faults are kept.

mod influence;
mod loops;

use std::sync::atomic::AtomicBool;

use super::uniformity::{Cause, Step, Uniformity};
use crate::graph::{Block, Cycles, Dominators, MemberOrder, Search};
use crate::ssa::{Function, Inst, InstKind, Seed, Value};
use crate::support::error::{Result, poll};
use influence::Influence;
use loops::Loops;

/// What follows from a divergent branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// Joins and loop exits. All of an irreducible function is divergent.
    Loops,
    /// The same, but post-dominators for an irreducible function.
    LoopsIfReducible,
    PostDominators,
}

pub(crate) fn run(function: &Function, method: Method, cancel: &AtomicBool) -> Result<Uniformity> {
    let graph = &function.graph;
    let search = Search::new(graph);
    let dominators = Dominators::new(graph, &search);
    let cycles = Cycles::new(graph, &search, MemberOrder::Discovery, cancel)?;
    let is_reducible = cycles.ids().all(|cycle| cycles[cycle].is_reducible());
    let verdicts = Uniformity::all_uniform(function);
    let mut marks = Marks { function, dominators: &dominators, verdicts, worklist: Vec::new() };
    match method {
        Method::Loops if !is_reducible => {
            marks.seed(|_| Seed::Source("the function has an irreducible cycle"));
        }
        Method::Loops | Method::LoopsIfReducible if is_reducible => {
            let mut loops = Loops::new(graph, &cycles, cancel)?;
            marks.spread(false, cancel, |marks, branch| loops.diverge(marks, branch))?;
        }
        _ => {
            let influence = Influence::new(graph, cancel)?;
            marks.spread(true, cancel, |marks, branch| influence.diverge(marks, branch))?;
        }
    }
    Ok(marks.verdicts)
}

/// The verdicts so far, and the divergent values whose users are still to be marked.
struct Marks<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    verdicts: Uniformity,
    worklist: Vec<Value>,
}

impl Marks<'_> {
    fn seed(&mut self, adjust: impl Fn(Seed) -> Seed) {
        let function = self.function;
        for inst in function.insts.ids() {
            if let Seed::Source(rule) = adjust(function.insts[inst].seed) {
                self.mark_even_if_uniform(inst, Step::Source(rule));
            }
        }
        for &(argument, seed) in &function.arguments {
            if let Seed::Source(_) = adjust(seed) {
                self.verdicts.is_divergent[argument] = true;
                self.worklist.push(argument);
            }
        }
    }

    fn spread(
        &mut self,
        follows_terminators: bool,
        cancel: &AtomicBool,
        mut diverge: impl FnMut(&mut Self, Inst),
    ) -> Result<()> {
        let function = self.function;
        self.seed(|seed| seed);
        while let Some(value) = self.worklist.pop() {
            poll(cancel)?;
            let terminator = function.values[value].def.filter(|&it| function.is_terminator(it));
            if let Some(branch) = terminator {
                let block = function.insts[branch].block;
                if function.graph.successors[block].len() > 1 && self.dominators.is_reachable(block)
                {
                    diverge(self, branch);
                }
            }
            if terminator.is_none() || follows_terminators {
                for &user in &function.users[value] {
                    self.mark(user, Step::Operand(value));
                }
            }
        }
        Ok(())
    }

    fn mark(&mut self, inst: Inst, step: Step) {
        if !matches!(self.function.insts[inst].seed, Seed::AlwaysUniform(_)) {
            self.mark_even_if_uniform(inst, step);
        }
    }

    fn mark_even_if_uniform(&mut self, inst: Inst, step: Step) {
        if self.verdicts.causes[inst].is_some() {
            return;
        }
        self.verdicts.causes[inst] = Some(Cause { step, repair: None });
        if self.function.is_terminator(inst) {
            self.verdicts.has_divergent_branch[self.function.insts[inst].block] = true;
        }
        for &value in &self.function.defs[inst] {
            self.verdicts.is_divergent[value] = true;
            self.worklist.push(value);
        }
    }

    fn mark_join(&mut self, join: Block, branch: Inst) {
        let function = self.function;
        for phi in function.phis_of(join) {
            if !matches!(function.insts[phi].kind, InstKind::Phi { single_input: true, .. }) {
                self.mark(phi, Step::Join { branch });
            }
        }
    }
}
