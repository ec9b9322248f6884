//! How each release of LLVM classes a machine instruction.

use crate::mir::model::function::{Body, Function, Instruction, Operand};
use crate::mir::model::inline_asm;
use crate::mir::model::tables::{Bank, Property, Role};
use crate::releases::Dialect;
use crate::releases::changes;
use crate::ssa::Seed;

const FLAT_SPACE: u32 = 0;
const PRIVATE_SPACE: u32 = 5;

pub(super) const READS_VECTOR_REGISTER: Seed = Seed::Source("it reads a vector register");
const ATOMIC: Seed = Seed::Source("lanes perform an atomic operation one after another");

pub(super) fn seed(
    function: &Function<'_>,
    instruction: &Instruction<'_>,
    dialect: Dialect,
) -> Seed {
    let body = &function.body;
    let operands = body.operands_of(instruction);
    let reads_vectors = || {
        if dialect.has(changes::BANKS_DECIDE_UNIFORMITY) {
            return operands
                .iter()
                .any(|operand| operand.reads_register() && is_vector(body, operand));
        }
        let opcode = instruction.opcode;
        let mut physical = operands.iter().filter_map(Operand::as_physical);
        !opcode.is(Property::TargetIndependent)
            && !opcode.is(Property::Terminator)
            && physical.any(|register| register.units.bank() == Bank::Vgpr)
    };
    match own_seed(function, instruction, dialect) {
        Some(seed) => seed,
        None if reads_vectors() => READS_VECTOR_REGISTER,
        None => Seed::FromOperands,
    }
}

/// The class that an instruction has whatever registers it reads, if it has one.
pub(super) fn own_seed(
    function: &Function<'_>,
    instruction: &Instruction<'_>,
    dialect: Dialect,
) -> Option<Seed> {
    let body = &function.body;
    let (opcode, operands) = (instruction.opcode, body.operands_of(instruction));
    if opcode.is(Property::NeverUniform) || instruction.name == "V_WRITELANE_B32" {
        return Some(Seed::Source("its result depends on the lane"));
    }
    if opcode.is(Property::Generic) {
        return Some(generic_seed(function, instruction, dialect));
    }
    match (opcode.role, instruction.name) {
        (Role::Copy, _) => Some(match operands.get(1).and_then(Operand::as_physical) {
            Some(register) if register.is_vector() => {
                Seed::Source("it copies a physical vector register")
            }
            Some(_) => Seed::AlwaysUniform("it copies a physical scalar register"),
            None => Seed::FromOperands,
        }),
        (Role::InlineAsm, _) => asm_seed(body, operands, dialect),
        (_, "V_READLANE_B32" | "V_READFIRSTLANE_B32" | "SI_RESTORE_S32_FROM_VGPR") => {
            Some(Seed::AlwaysUniform("it reads a single lane"))
        }
        _ if opcode.is(Property::Atomic) => Some(ATOMIC),
        _ if opcode.is(Property::Flat) && opcode.is(Property::Loads) => {
            Some(load_seed(body, instruction))
        }
        _ => None,
    }
}

pub(super) fn is_vector(body: &Body<'_>, operand: &Operand) -> bool {
    body.bank_of(operand).is_some_and(|bank| bank != Bank::Sgpr)
}

pub(super) fn may_be_private(address_space: u32) -> bool {
    matches!(address_space, FLAT_SPACE | PRIVATE_SPACE)
}

pub(super) fn load_seed(body: &Body<'_>, instruction: &Instruction<'_>) -> Seed {
    let memory = body.memory_of(instruction);
    if memory.is_empty() || memory.iter().any(|access| may_be_private(access.address_space)) {
        return Seed::Source("it may load from a lane's private memory");
    }
    Seed::FromOperands
}

fn asm_seed(body: &Body<'_>, operands: &[Operand], dialect: Dialect) -> Option<Seed> {
    const WRITES_VECTORS: Seed =
        Seed::Source("inline assembly writes a register that is not scalar");
    if dialect.has(changes::ASM_CLASSED_BY_REGISTERS) {
        let writes_vectors =
            operands.iter().any(|operand| operand.is_def() && is_vector(body, operand));
        let scalar = Seed::AlwaysUniform("inline assembly writes only scalar registers");
        return Some(if writes_vectors { WRITES_VECTORS } else { scalar });
    }
    let mut results = inline_asm::groups(operands).filter(|(group, _)| group.is_result());
    let writes_vectors = results.any(|(group, members)| {
        // A class whose number we cannot read is taken from the register.
        let bank =
            group.class.map(|class| class.bank).or(members.first().and_then(|m| body.bank_of(m)));
        !members.is_empty() && (group.class_number().is_none() || bank != Some(Bank::Sgpr))
    });
    (writes_vectors && dialect.has(changes::ASM_CLASSED_BY_CONSTRAINTS)).then_some(WRITES_VECTORS)
}

fn generic_seed(function: &Function<'_>, instruction: &Instruction<'_>, dialect: Dialect) -> Seed {
    let body = &function.body;
    let operands = body.operands_of(instruction);
    let cast_seed = || {
        let space = |operand: Option<&Operand>| body.type_of(operand?).address_space();
        let spaces = (space(operands.last()), space(operands.first()));
        let includes_lane = function.subtarget.globally_addressable_scratch
            && dialect.has(changes::SCRATCH_CASTS_DIVERGE)
            && spaces == (Some(PRIVATE_SPACE), Some(FLAT_SPACE));
        if includes_lane {
            Seed::Source("a flat pointer to private memory includes the lane")
        } else {
            Seed::FromOperands
        }
    };
    if !instruction.opcode.is(Property::TargetIndependent)
        && !dialect.has(changes::TARGET_ATOMICS_DIVERGE)
    {
        return Seed::FromOperands;
    }
    match instruction.name {
        _ if instruction.opcode.role == Role::Intrinsic => {
            match operands.iter().find_map(Operand::as_intrinsic) {
                Some(intrinsic) if intrinsic.name() == "amdgcn.addrspacecast.nonnull" => {
                    cast_seed()
                }
                Some(intrinsic) => match intrinsic.amdgpu_seed(dialect) {
                    Seed::FromOperands if dialect.has(changes::INTRINSICS_IGNORE_OPERANDS) => {
                        Seed::AlwaysUniform("the intrinsic is not a source")
                    }
                    Seed::FromAllOperands(_) => Seed::FromOperands,
                    seed => seed,
                },
                None => Seed::FromOperands,
            }
        }
        "G_ADDRSPACE_CAST" => cast_seed(),
        "G_LOAD" => load_seed(body, instruction),
        "G_ZEXTLOAD" | "G_SEXTLOAD" if dialect.has(changes::EXTENDING_LOADS_DIVERGE) => {
            load_seed(body, instruction)
        }
        "G_DYN_STACKALLOC" if dialect.has(changes::UNIFORM_STACK_ALLOCATION) => {
            Seed::AlwaysUniform("the whole wave shares its stack pointer")
        }
        "G_AMDGPU_WHOLE_WAVE_FUNC_SETUP" if dialect.has(changes::WHOLE_WAVE_SETUP_DIVERGES) => {
            Seed::Source("it tells which lanes were active")
        }
        name if is_generic_atomic(name) => ATOMIC,
        _ => Seed::FromOperands,
    }
}

fn is_generic_atomic(name: &str) -> bool {
    ["G_ATOMIC", "G_AMDGPU_ATOMIC_CMPXCHG", "G_AMDGPU_BUFFER_ATOMIC_"]
        .iter()
        .any(|p| name.starts_with(p))
}
