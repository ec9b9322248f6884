//! What `--check` finds, in words and source positions.

use crate::analyses::checks::{Link, Passage, Problem, Spot};
use crate::frontend::Lowered;
use crate::ssa::code::{Collective, Level};
use crate::support::source::{DebugLocation, Position};

/// What a check of a module has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The names of the kernels, from which the search started.
    pub kernels: Vec<String>,
    /// In the order of the kernels.
    pub findings: Vec<Finding>,
    /// What had to be guessed, such as an unknown intrinsic, and where.
    pub warnings: Vec<(Position, String)>,
}

/// An operation that needs all threads of a work-group or a wave, and that only some may reach.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The kernel in which that can happen, without `@` or quotes.
    pub kernel: String,
    /// A stable name: `divergent-barrier`, `divergent-shuffle`, `divergent-vote` or
    /// `divergent-collective`.
    pub rule: &'static str,
    /// What is wrong, as a sentence without a full stop.
    pub message: String,
    /// The operation, then each call that leads to it, up to the kernel.
    pub frames: Vec<Frame>,
    /// From a source of divergence to the branch that parts the threads.
    pub chain: Vec<Hop>,
    /// A work-group size with which the finding goes, if the kernel has none.
    pub settled_by: Option<[u32; 3]>,
}

/// One step of a [`Finding`]'s chain.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hop {
    /// The instruction, then each call that leads to it.
    pub frames: Vec<Frame>,
    /// What happens there, as a sentence without a full stop.
    pub explanation: String,
    /// Whether it only computes with a value that differs.
    pub is_plain: bool,
}

/// An instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// Its text, as LLVM prints it.
    pub text: String,
    /// Where it starts.
    pub position: Position,
    /// Where debug information places it, then each call that it was inlined at.
    pub locations: Vec<DebugLocation>,
}

pub(crate) fn build(
    problem: Problem,
    functions: &[Lowered<'_>],
    position: &dyn Fn(usize) -> Position,
) -> Finding {
    let frames = |spot: Spot| {
        let frame = |(unit, inst): (usize, _)| {
            let (syntax, mut text) = (&functions[unit].syntax, Vec::new());
            syntax.write_inst(inst, &mut text);
            Frame {
                text: String::from_utf8_lossy(text.trim_ascii()).into_owned(),
                position: position(syntax.nearest_offset(inst)),
                locations: syntax.debug_locations(inst),
            }
        };
        spot.into_iter().map(frame).collect()
    };
    let hop = |Link { spot, passage }| Hop {
        frames: frames(spot),
        explanation: match passage {
            Passage::Source(rule) => format!("threads differ here, because {rule}"),
            Passage::Operand => "this is computed from it".to_owned(),
            Passage::Argument => "this call passes it on".to_owned(),
            Passage::Result => "this call returns it".to_owned(),
            Passage::Join => "threads that parted bring different values here".to_owned(),
            Passage::Exit => "threads leave the loop in different iterations".to_owned(),
            Passage::Irreducible => "threads enter a cycle at different blocks".to_owned(),
            Passage::Branch => "threads part at this branch".to_owned(),
        },
        is_plain: passage == Passage::Operand,
    };
    let (rule, operation) = match problem.collective {
        Collective::Barrier => ("divergent-barrier", "barrier"),
        Collective::Shuffle => ("divergent-shuffle", "shuffle"),
        Collective::Vote => ("divergent-vote", "vote"),
        Collective::Other => ("divergent-collective", "collective operation"),
    };
    Finding {
        kernel: String::from_utf8_lossy(functions[problem.kernel].syntax.name()).into_owned(),
        rule,
        message: match problem.level {
            Level::Group => format!("only part of the work-group may reach this {operation}"),
            _ => format!("this {operation} needs lanes that may be inactive"),
        },
        frames: frames(problem.spot),
        chain: problem.chain.into_iter().map(hop).collect(),
        settled_by: problem.settled_by,
    }
}
