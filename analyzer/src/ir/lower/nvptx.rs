//! NVPTX's rules for IR.

use super::{Rules, Subject};
use crate::ir::model::instruction::{Detail, Instruction, Opcode};
use crate::ir::model::intrinsic::Intrinsic;
use crate::ssa::Seed;

const GENERIC: u32 = 0;
const LOCAL: u32 = 5;

pub struct Nvptx<'a>(pub(super) Subject<'a>);

impl Nvptx<'_> {
    fn is_kernel(&self) -> bool {
        self.0.module.is_kernel(self.0.function)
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
                _ => Seed::FromOperands,
            },
            (_, Detail::Access(access)) if access.ordering.is_some() => {
                Seed::Source("it is atomic, so threads take turns")
            }
            (Opcode::Call, _) => match self.0.intrinsic(instruction) {
                Some(intrinsic) if is_sound && is_generic(intrinsic) => Seed::FromOperands,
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

/// Whether an intrinsic is plain arithmetic. LLVM takes none as such here.
fn is_generic(intrinsic: Intrinsic) -> bool {
    !intrinsic.name().starts_with("nvvm.")
        && intrinsic.is_speculatable()
        && !intrinsic.accesses_memory()
}
