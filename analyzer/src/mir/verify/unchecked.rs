//! What LLVM has rules for and we do not, or crashes on. It is refused, so that it can never pass
//! unchecked. None of it comes from compiling a usual kernel for AMDGPU.

use rustc_hash::FxHashSet;

use super::Subject;
use crate::mir::model::function::{Instruction, Operand, OperandKind};
use crate::mir::model::inline_asm;
use crate::mir::model::tables::{OperandRule, Role};
use crate::releases::changes;
use crate::support::error::{Fault, Result};

pub(super) fn refuse_unchecked(subject: &Subject<'_>) -> Result<()> {
    let refuse = |offset, what: &str| {
        Err(Fault::unsupported(offset, format!("the verifier has no rules for {what}")))
    };
    if let Some(register) = subject.body.registers.iter().find(|data| data.ty.is_scalable) {
        return refuse(register.offset, "scalable vectors");
    }
    for block in subject.body.blocks.iter() {
        if let Some(attribute) = block.unchecked_attribute {
            return refuse(block.offset, attribute);
        }
    }
    let mut numbers = FxHashSet::default();
    for instruction in &subject.body.instructions {
        let offset = instruction.offset as usize;
        if is_unchecked(subject, instruction) {
            return refuse(offset, &format!("this use of {}", instruction.name));
        }
        if instruction.debug_number != 0 && !numbers.insert(instruction.debug_number) {
            return refuse(offset, "a repeated debug-instr-number");
        }
    }
    Ok(())
}

fn is_unchecked(subject: &Subject<'_>, instruction: &Instruction<'_>) -> bool {
    let operands = || subject.body.operands_of(instruction);
    match instruction.opcode.role {
        Role::Unchecked => {
            instruction.name != "STATEPOINT" || is_plain_call(operands()) != Some(true)
        }
        Role::InlineAsm => {
            let knows_classes = subject.context.dialect.has(changes::ALL_CLASSES_LISTED);
            inline_asm::groups(operands()).any(|(group, _)| {
                !group.has_kind()
                    || (knows_classes && group.class_number().is_some() != group.class.is_some())
            })
        }
        Role::Copy => operands().iter().take(2).any(|operand| match operand.kind {
            OperandKind::Physical(register) => !register.has_class(),
            OperandKind::NoRegister => {
                operands().iter().any(|o| subject.body.type_of(o).is_present())
            }
            _ => !operand.is_register(),
        }),
        _ if instruction.name == "S_BRANCH" || instruction.name.starts_with("S_CBRANCH_") => {
            let is_target = |rule: &&OperandRule| rule.name == "simm16";
            instruction.opcode.operands.first().is_some_and(is_target)
                && operands()[0].as_block().is_none()
        }
        _ => false,
    }
}

/// Whether a statepoint has no results, and records nothing but its call and some constants.
fn is_plain_call(operands: &[Operand]) -> Option<bool> {
    /// Marks that the next operand is a constant.
    const CONSTANT: i64 = 2;
    let value = |index: usize| operands.get(index)?.as_immediate();
    let arguments = usize::try_from(value(0).and(value(1)).and(value(2))?).ok()?;
    let pairs = operands.get(4..)?.get(arguments..)?.chunks_exact(2);
    let mut constants = pairs.map_while(|pair| {
        pair[1].as_immediate().filter(|_| pair[0].as_immediate() == Some(CONSTANT))
    });
    // The convention, the flags, a list of constants, and three empty lists.
    let listed = usize::try_from(constants.nth(2)?).ok()?;
    Some(constants.skip(listed).take(3).eq([0; 3]))
}
