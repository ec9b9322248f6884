//! Instructions whose lanes can differ although every operand is uniform, and that LLVM misses.

use super::rules::{self, may_be_private};
use crate::mir::model::function::{Body, Instruction, Operand};
use crate::mir::model::tables::{Bank, Opcode, Property, Role};
use crate::ssa::{Rule, Seed};

/// Parts of the names of opcodes that read the lane's number or another lane's data.
const LANE_DEPENDENT: [&str; 30] = [
    "ADDTID",
    "_dpp",
    "_DPP",
    "PERMLANE",
    "PERMUTE",
    "SWIZZLE",
    "INTERP",
    "LDS_PARAM",
    "LDS_DIRECT",
    "DS_PARAM",
    "DS_DIRECT",
    "MFMA",
    "WMMA",
    "SWMMAC",
    "_TR_",
    "_TR4_",
    "_TR6_",
    "_TR8_",
    "_TR16_",
    "DS_ORDERED",
    "DS_APPEND",
    "DS_CONSUME",
    "_RTN",
    "BVH_STACK",
    "SET_INACTIVE",
    "INVERSE_BALLOT",
    "LIVE",
    "WHOLE_WAVE",
    "SCRATCH_",
    "_RESTORE",
];

const READS_MASK_BIT: Rule = "it gives each lane its bit of a mask";

pub(super) fn hidden_source(body: &Body<'_>, instruction: &Instruction<'_>) -> Option<Rule> {
    let (opcode, name) = (instruction.opcode, instruction.name);
    let operands = body.operands_of(instruction);
    if matches!(name, "S_CBRANCH_EXECZ" | "S_CBRANCH_EXECNZ" | "SI_WATERFALL_LOOP") {
        return Some("lanes that are masked off skip code here");
    }
    if !operands.iter().any(|operand| operand.is_def() && body.bank_of(operand) != Some(Bank::Sgpr))
    {
        return None;
    }
    let is_targets = !opcode.is(Property::TargetIndependent);
    match opcode.role {
        Role::InlineAsm => Some("inline assembly can do anything to a vector register"),
        Role::Copy => unpacks_mask(body, operands).then_some(READS_MASK_BIT),
        _ if opcode.is(Property::Call) || name == "G_SI_CALL" => {
            Some("a callee can return a different value in each lane")
        }
        _ if name == "G_READ_REGISTER" => Some("it may read a vector register"),
        _ if is_targets && LANE_DEPENDENT.iter().any(|part| name.contains(part)) => {
            Some("it reads the lane's number or another lane's data")
        }
        _ if is_atomic(name, operands) => {
            Some("lanes perform an atomic operation one after another")
        }
        _ if may_read_private_memory(body, instruction) => {
            Some("it may read a lane's private memory")
        }
        _ => reads_lane_mask(opcode).then_some(READS_MASK_BIT),
    }
}

/// Whether a copy turns a scalar register into one flag for each lane.
fn unpacks_mask(body: &Body<'_>, operands: &[Operand]) -> bool {
    let [to, from, ..] = operands else { return false };
    let is_flag = body.type_of(to).is_boolean() || body.class_of(to).is_some_and(|c| c.bits == 1);
    is_flag
        && body.bank_of(from) == Some(Bank::Sgpr)
        && !body.type_of(from).is_boolean()
        && from.as_physical().is_none_or(|register| register.bits() > 1)
}

fn is_atomic(name: &str, operands: &[Operand]) -> bool {
    let mut intrinsics = operands.iter().filter_map(Operand::as_intrinsic);
    name.contains("ATOMIC") || intrinsics.any(|i| i.name().starts_with("amdgcn.image.atomic"))
}

fn may_read_private_memory(body: &Body<'_>, instruction: &Instruction<'_>) -> bool {
    let (opcode, operands) = (instruction.opcode, body.operands_of(instruction));
    // The stack is a buffer too, unless the memory operand says that this is another.
    if opcode.is(Property::Buffer) || instruction.name.starts_with("G_AMDGPU_BUFFER_LOAD") {
        return matches!(rules::load_seed(body, instruction), Seed::Source(_));
    }
    let loads = match opcode.role {
        Role::Intrinsic => {
            operands.iter().filter_map(Operand::as_intrinsic).any(|i| i.accesses_memory())
        }
        _ => opcode.is(Property::Loads),
    };
    let inputs = operands.iter().filter(|operand| !operand.is_def());
    loads && inputs.filter_map(|input| body.type_of(input).address_space()).any(may_be_private)
}

fn reads_lane_mask(opcode: &Opcode) -> bool {
    let mut inputs = opcode.operands.iter().skip(opcode.result_count);
    let reads_vcc = opcode.implicit.iter().any(|(register, is_def)| register.is_vcc() && !is_def);
    reads_vcc || inputs.any(|rule| rule.is_lane_mask())
}
