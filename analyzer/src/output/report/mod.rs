//! One function's verdicts and their reasons, as plain data.

mod build;
mod compare;

use std::ops::Range;

pub(crate) use build::build;
pub use compare::Difference;

use crate::analyses::strides::Stride;
use crate::support::source::{DebugLocation, Position};

/// One function's verdicts and their reasons. Its parts refer to each other by index.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The function's name, without `@` or quotes.
    pub name: String,
    /// False where lanes cannot differ: on a CPU target, or in a kernel with a single lane.
    pub can_diverge: bool,
    /// The arguments, then the instructions in the order of the text.
    pub items: Vec<Item>,
    /// The blocks in the order of the text.
    pub blocks: Vec<BlockReport>,
    /// Every cycle, each before the cycles inside it.
    pub cycles: Vec<CycleReport>,
}

/// An argument or an instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// Which of those it is.
    pub kind: ItemKind,
    /// Its text, as LLVM prints it.
    pub text: String,
    /// Where it starts. An argument has the position of its function.
    pub position: Position,
    /// Where debug information places it.
    pub debug_location: Option<DebugLocation>,
    /// The calls that it was inlined at, innermost first.
    pub inlined_at: Vec<DebugLocation>,
    /// How its address changes across a wave, if it accesses memory that is not private.
    pub stride: Option<Stride>,
    /// The values that it defines.
    pub results: Vec<ValueReport>,
    /// Why it is divergent. `None` if it is uniform.
    pub divergence: Option<Reason>,
    /// The target's rule, if one keeps it uniform when an operand is not.
    pub uniform_rule: Option<&'static str>,
}

/// The kinds of [`Item`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemKind {
    /// An argument of the function.
    Argument,
    /// An instruction that is not a terminator.
    Instruction,
    /// A branch, a return or the like.
    Terminator,
}

/// An argument, a result or a register.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValueReport {
    /// As the source spells it: `%x`, `%7`, `$vcc`.
    pub name: String,
    /// A scalar register stays uniform even if its instruction is divergent.
    pub is_divergent: bool,
}

/// One step of divergence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reason {
    /// The kind of step.
    pub kind: ReasonKind,
    /// The item that it comes from: an operand's definition, or a branch. `None` for a source.
    pub from: Option<usize>,
    /// The step in words that complete "because".
    pub explanation: String,
    /// The hole in LLVM's propagation, if LLVM does not take this step.
    pub missed_by_llvm: Option<&'static str>,
}

/// The kinds of [`Reason`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReasonKind {
    /// The target says that it differs between lanes.
    Source,
    /// An operand is divergent.
    Operand,
    /// A phi where the paths from a divergent branch meet.
    Join,
    /// A use, outside a cycle that lanes leave in different iterations, of a value from inside.
    CycleExit,
    /// It lies in an irreducible cycle that lanes enter at different blocks.
    IrreducibleCycle,
}

impl ReasonKind {
    /// A stable name in lower case: `source`, `operand`, `join`, `cycle-exit`, `irreducible-cycle`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Operand => "operand",
            Self::Join => "join",
            Self::CycleExit => "cycle-exit",
            Self::IrreducibleCycle => "irreducible-cycle",
        }
    }
}

/// A basic block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BlockReport {
    /// As LLVM prints it.
    pub label: String,
    /// Its instructions.
    pub items: Range<usize>,
    /// The blocks that it branches to.
    pub successors: Vec<usize>,
    /// Whether lanes can take different successors.
    pub has_divergent_branch: bool,
    /// The innermost cycle that holds it.
    pub cycle: Option<usize>,
}

/// A loop or an irreducible cycle.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CycleReport {
    /// The blocks where it can be entered, the header first. More than one make it irreducible.
    pub entries: Vec<usize>,
    /// The cycle around it.
    pub parent: Option<usize>,
    /// Whether lanes can leave it in different iterations.
    pub has_divergent_exit: bool,
    /// Whether lanes can enter it at different blocks, so that all of it counts as divergent.
    pub is_assumed_divergent: bool,
}

impl Report {
    /// The items on the way from a source of divergence to this one. Empty if it is uniform.
    ///
    /// Under sound rules no such chain is shorter.
    pub fn chain(&self, item: usize) -> Vec<usize> {
        let reason = |item: usize| self.items.get(item)?.divergence.as_ref();
        let first = reason(item).map(|_| item);
        let mut chain: Vec<_> = std::iter::successors(first, |&item| reason(item)?.from).collect();
        chain.reverse();
        chain
    }
}
