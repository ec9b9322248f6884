//! Which values and branches can differ between the lanes that execute them together.
//!
//! One engine gives both LLVM's verdicts and sound ones: the difference is a few [`Repair`]s.

mod control;
mod frontiers;
mod labels;
mod propagate;
mod shape;

use std::sync::atomic::AtomicBool;

pub(crate) use shape::Shape;

use crate::changes;
use crate::error::Result;
use crate::graph::{Block, Cycle, MemberOrder};
use crate::id::IdVec;
use crate::release::Dialect;
use crate::ssa::{Function, Inst, Rule, Value};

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
    pub shape: Option<Shape>,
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

#[derive(Clone, Copy)]
struct Rules {
    sound: bool,
    labels_skip_every_loop: bool,
    exits_are_joins: bool,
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

    pub fn of(function: &Function, dialect: Dialect, cancel: &AtomicBool) -> Result<Self> {
        let has_branches =
            function.graph.blocks().any(|block| function.graph.successors[block].len() > 1);
        let shape = has_branches.then(|| shape_of(function, dialect, cancel)).transpose()?;
        let verdicts = propagate::run(function, shape.as_ref(), dialect, cancel)?;
        Ok(Self { shape, ..verdicts })
    }

    pub fn has_divergence(&self) -> bool {
        self.is_divergent.iter().chain(self.has_divergent_branch.iter()).any(|&divergent| divergent)
    }
}

pub(crate) fn shape_of(
    function: &Function,
    dialect: Dialect,
    cancel: &AtomicBool,
) -> Result<Shape> {
    let in_preorder = dialect.has(changes::CYCLE_MEMBERS_IN_PREORDER);
    let order = if in_preorder { MemberOrder::Preorder } else { MemberOrder::Discovery };
    Shape::new(&function.graph, order, cancel)
}
