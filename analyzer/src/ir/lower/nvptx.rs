//! NVPTX's rules for IR.

use super::{Rules, Subject};
use crate::ir::convention::Convention;
use crate::ir::instruction::{Detail, Instruction, Opcode};
use crate::ir::intrinsic::Intrinsic;
use crate::ssa::Seed;

const GENERIC: u32 = 0;
const LOCAL: u32 = 5;
const PARAMETERS: u32 = 101;

/// Special registers that are the same throughout a block of threads.
const BLOCK_REGISTERS: [&str; 4] = ["ctaid.", "nctaid.", "ntid.", "warpsize"];

pub struct Nvptx<'a>(pub(super) Subject<'a>);

impl Nvptx<'_> {
    fn is_kernel(&self) -> bool {
        self.0.module.convention(self.0.function) == Convention::PTX_KERNEL
    }
}

impl Rules for Nvptx<'_> {
    fn argument(&self, _index: usize) -> Seed {
        if self.is_kernel() {
            Seed::FromOperands
        } else {
            Seed::Source("it is an argument of a function that is no kernel")
        }
    }

    fn instruction(&self, instruction: &Instruction) -> Seed {
        const CALL: Seed = Seed::Source("it calls a function, which may depend on the thread");
        let is_sound = self.0.module.dialect.sound;
        match (instruction.opcode, instruction.detail) {
            (Opcode::Load, _) => match self.0.first_operand_space(instruction) {
                Some(LOCAL) => Seed::Source("it loads from local memory"),
                Some(GENERIC) => {
                    Seed::Source("it loads through a generic pointer, which may be local")
                }
                Some(PARAMETERS) if is_sound && !self.is_kernel() => {
                    Seed::Source("it loads the thread's own parameter, which LLVM overlooks")
                }
                _ => Seed::FromOperands,
            },
            (_, Detail::Access(access)) if access.ordering.is_some() => {
                Seed::Source("it is atomic, so threads take turns")
            }
            (Opcode::Call, _) => match self.0.intrinsic(instruction) {
                Some(intrinsic) if is_sound && ignores_thread(intrinsic) => Seed::FromOperands,
                Some(intrinsic) if intrinsic.name().contains("sreg.tid") => {
                    Seed::Source("it reads the thread id")
                }
                _ => CALL,
            },
            (Opcode::Invoke | Opcode::CallBr, _) if is_sound => CALL,
            _ => Seed::FromOperands,
        }
    }
}

/// Whether an intrinsic is plain arithmetic, or describes the launch. LLVM takes neither as such.
fn ignores_thread(intrinsic: Intrinsic) -> bool {
    let name = intrinsic.name();
    match name.strip_prefix("nvvm.read.ptx.sreg.") {
        Some(register) => BLOCK_REGISTERS.iter().any(|prefix| register.starts_with(prefix)),
        None => {
            let is_of_target =
                ["nvvm.", "amdgcn.", "r600.", "spv."].iter().any(|it| name.starts_with(it));
            !is_of_target
                && intrinsic.is_speculatable()
                && !intrinsic.accesses_memory()
                && !intrinsic.is_convergent()
        }
    }
}
