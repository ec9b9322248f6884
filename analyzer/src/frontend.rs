//! What the IR and MIR front ends are given, and what they give back.

use std::sync::atomic::AtomicBool;

use crate::gpu::TargetOptions;
use crate::graph::Block;
use crate::releases::Dialect;
use crate::ssa::code::Code;
use crate::ssa::{Function, Inst, Value};
use crate::support::error::Result;
use crate::support::source::DebugLocation;

/// Everything that reading a source depends on, besides its text.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// The source's path as it was given, or `<stdin>`: LLVM's module id.
    pub source_name: &'a str,
    pub dialect: Dialect,
    pub target: TargetOptions<'a>,
    /// False for `llc -run-pass`, which analyzes even a function that runs in a single lane.
    pub honours_single_lane: bool,
    /// Whether a phi of one value and `undef` counts as having a single input.
    pub joins_ignore_undef: bool,
    /// `-opaque-pointers`, reversed.
    pub typed_pointers: Option<bool>,
    /// For the kernels that state none.
    pub workgroup_size: Option<[u32; 3]>,
    pub cancel: &'a AtomicBool,
}

/// A parsed and verified source.
pub(crate) trait Program {
    /// How many functions have a body.
    fn function_count(&self) -> usize;

    /// Lowers a function with a body, counted in the order that LLVM prints them.
    fn lower(&self, index: usize) -> Result<Lowered<'_>>;

    /// Writes the whole module, as `opt -S` or `llc -run-pass` does.
    fn write_module(&self, out: &mut Vec<u8>) -> Result<()>;

    /// Writes what the real tool prints to standard error while it reads, such as warnings.
    fn write_reading_notes(&self, _out: &mut Vec<u8>) {}
}

/// One function, ready for the analysis.
pub(crate) struct Lowered<'a> {
    pub function: Function,
    /// Only IR under sound rules has it.
    pub code: Option<Code>,
    pub syntax: Box<dyn Syntax + 'a>,
    /// False where lanes cannot differ: on a CPU target, or with a single lane.
    pub can_diverge: bool,
    /// Guesses that the user should know about, such as an unknown intrinsic.
    pub warnings: Vec<(Inst, String)>,
}

/// The text and the source places of one lowered function.
pub(crate) trait Syntax {
    /// The function's name, without `@` or quotes.
    fn name(&self) -> &[u8];

    /// The line that opens the function in LLVM's printed analysis, with its line end.
    fn write_header(&self, out: &mut Vec<u8>);

    /// A block's label as the printed analysis shows it: `loop`, `3`, `bb.1.name`.
    fn write_block(&self, block: Block, out: &mut Vec<u8>);

    /// A value as the printed analysis lists it, with whatever line ends LLVM puts after it.
    fn write_definition(&self, value: Value, out: &mut Vec<u8>);

    /// An instruction as LLVM prints it, with IR's leading spaces and without a line end.
    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>);

    /// What LLVM's printed analysis puts after an instruction.
    fn inst_line_end(&self) -> &'static [u8] {
        b"\n"
    }

    /// Whether this is a call of `llvm.dbg.*` or the like, which the oldest layouts leave out.
    fn is_debug_marker(&self, _inst: Inst) -> bool {
        false
    }

    /// A value's name as *the source* spells it: `%x`, `%7`, `$vcc`. Nothing for a void result.
    fn write_value_name(&self, value: Value, out: &mut Vec<u8>);

    /// Where an instruction starts in the source. `None` for one that lowering made up.
    fn inst_offset(&self, inst: Inst) -> Option<usize>;

    /// Where the function is defined in the source.
    fn function_offset(&self) -> usize;

    /// Whether sound rules have made an instruction up. It borrows the text of a real one.
    fn is_hidden(&self, _inst: Inst) -> bool {
        false
    }

    /// Likewise for a value.
    fn is_hidden_value(&self, _value: Value) -> bool {
        false
    }

    /// Where an instruction starts, or the one that it stands for.
    fn nearest_offset(&self, inst: Inst) -> usize {
        self.inst_offset(inst).unwrap_or(self.function_offset())
    }

    /// Where debug information places an instruction, and then each call that it was inlined at.
    fn debug_locations(&self, inst: Inst) -> Vec<DebugLocation>;
}
