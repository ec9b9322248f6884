//! Which values and branches can differ between the lanes that execute them together.
//!
//! Everything starts uniform, and divergence spreads from its sources in three ways:
//!
//! ```text
//!   loop:  i = phi [0, entry], [next, latch]
//!          hit = (i == lane)                     by an operand: `lane` is a source
//!          br hit, found, latch
//!   latch: next = i + 1
//!          br next < n, loop, done
//!   found: last = i                              by an exit: `i` is uniform in each iteration,
//!          br done                                 but lanes take it from different ones
//!   done:  r = phi [0, latch], [1, found]        by a join: lanes come on different edges
//! ```
//!
//! `propagate` follows the operands, and asks `control` for the joins and exits of each branch
//! that it marks. The one engine gives both LLVM's verdicts (`GenericUniformityImpl.h`) and sound
//! ones, by the [`Rules`] that it is handed.

mod control;
mod escapes;
mod floor;
mod frontiers;
mod labels;
mod propagate;
mod refine;
mod region;
mod rules;
mod shape;

use std::rc::Rc;
use std::sync::atomic::AtomicBool;

pub(crate) use floor::Floor;
pub(crate) use rules::{Faults, Rules};
pub(crate) use shape::Shape;

use crate::graph::{Block, Cycle};
use crate::ssa::{Function, Inst, Rule, Seeds, Value};
use crate::support::error::Result;
use crate::support::id::IdVec;

/// The verdicts on one function.
pub(crate) struct Uniformity {
    pub is_divergent: IdVec<Value, bool>,
    pub has_divergent_branch: IdVec<Block, bool>,
    /// Why each divergent instruction is. Under sound rules these form the shortest chains.
    pub causes: IdVec<Inst, Option<Cause>>,
    pub assumed_cycles: Vec<Cycle>,
    pub exit_cycles: Vec<Cycle>,
    pub temporal_uses: Vec<TemporalUse>,
    /// `None` if the analysis had no need of it.
    pub shape: Option<Rc<Shape>>,
}

/// A use outside a cycle that lanes leave in different iterations, of a value defined in it.
#[derive(Clone, Copy)]
pub(crate) struct TemporalUse {
    pub value: Value,
    pub user: Inst,
    pub cycle: Cycle,
}

/// The step that made an instruction divergent.
#[derive(Clone, Copy)]
pub(crate) struct Cause {
    pub step: Step,
    /// Set if LLVM does not take this step.
    pub repair: Option<Repair>,
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Source(Rule),
    Operand(Value),
    Join {
        branch: Inst,
    },
    /// `value` is `None` for a physical register.
    Exit {
        branch: Inst,
        cycle: Cycle,
        value: Option<Value>,
    },
    Assumed {
        branch: Inst,
        cycle: Cycle,
    },
}

/// A place where LLVM calls a divergent value uniform, and sound rules do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Repair {
    /// Lanes that leave a loop in different iterations can reach an exit on different edges.
    JoinAtExit,
    /// An exit into another cycle leaves more cycles than their depths suggest.
    ExitIntoSibling,
    /// Lanes that part in a loop's header and come round to it can still leave apart.
    BranchInHeader,
    /// An always-uniform value in an assumed cycle is seen from different iterations.
    UniformInAssumedCycle,
    /// A terminator's result, such as an `invoke`'s, can be divergent.
    TerminatorResult,
    /// A phi of itself and one other value picks between two iterations' results.
    PhiKeepsOldValue,
}

impl Uniformity {
    /// The verdicts on a function whose lanes cannot differ.
    pub fn all_uniform(function: &Function) -> Self {
        Self {
            is_divergent: IdVec::filled(false, function.values.len()),
            has_divergent_branch: IdVec::filled(false, function.graph.len()),
            causes: IdVec::filled(None, function.insts.len()),
            assumed_cycles: Vec::new(),
            exit_cycles: Vec::new(),
            temporal_uses: Vec::new(),
            shape: None,
        }
    }

    /// The verdicts that follow from the function's own seeds.
    pub fn of(function: &Function, rules: Rules, cancel: &AtomicBool) -> Result<Self> {
        let shape = Shape::if_branching(&function.graph, rules.member_order, cancel)?;
        Self::seeded(function, shape, None, rules, cancel)
    }

    /// `shape` may be `None` only for a function without conditional branches.
    pub fn seeded(
        function: &Function,
        shape: Option<Rc<Shape>>,
        seeds: Option<&Seeds>,
        rules: Rules,
        cancel: &AtomicBool,
    ) -> Result<Self> {
        let verdicts = propagate::run(function, shape.as_deref(), seeds, rules, cancel)?;
        Ok(Self { shape, ..verdicts })
    }

    pub fn has_divergence(&self) -> bool {
        self.is_divergent.iter().chain(self.has_divergent_branch.iter()).any(|&divergent| divergent)
    }
}
