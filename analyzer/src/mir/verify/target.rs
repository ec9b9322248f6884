//! AMDGPU's own checks of selected instructions: constants, scalar inputs and alignment.

use smallvec::SmallVec;

use super::{Check, Verifier, require};
use crate::mir::function::{Instruction, Operand, OperandKind, Printed};
use crate::mir::tables::{Bank, Expects, Property};

/// 0.5, 1, 2 and 4, and then 1/(2 pi), as half, bfloat, float and double.
const INLINE_FLOATS: [(u32, [u64; 5]); 4] = [
    (16, [0x3800, 0x3c00, 0x4000, 0x4400, 0x3118]),
    (16, [0x3f00, 0x3f80, 0x4000, 0x4080, 0x3e22]),
    (32, [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000, 0x3e22_f983]),
    (64, [0x3fe << 52, 0x3ff << 52, 0x400 << 52, 0x401 << 52, 0x3fc4_5f30_6dc9_c882]),
];

/// Whether an immediate needs no room of its own. The tables do not keep an operand's format, so
/// a constant of any format passes.
fn is_inline_constant(value: i64) -> bool {
    let is_small = |value: i64| (-16..=64).contains(&value);
    let is_float = |&(bits, [halves @ .., inverse]): &(u32, [u64; 5])| {
        let is_narrow = bits != 16 || (-0x8000..=0xffff).contains(&value);
        let pattern = value.cast_unsigned() & u64::MAX >> (64 - bits);
        is_narrow && (pattern == inverse || halves.contains(&(pattern & !(1 << (bits - 1)))))
    };
    is_small((value as i32).into())
        || (u16::try_from(value).is_ok() && is_small((value as i16).into()))
        || INLINE_FLOATS.iter().any(is_float)
}

impl Verifier<'_> {
    pub(super) fn target_instruction(
        &self,
        instruction: &Instruction<'_>,
        operands: &[Operand],
    ) -> Check {
        let opcode = instruction.opcode;
        let accesses_memory = opcode.is(Property::Loads) || opcode.is(Property::Stores);
        require(
            !(opcode.is(Property::Image) && accesses_memory && instruction.memory.is_empty()),
            "missing memory operand from image instruction.",
        )?;
        for (operand, rule) in operands.iter().zip(&opcode.operands) {
            check_constant(operand, rule.expects)?;
            if self.function.aligns_tuples() && instruction.name != "AV_MOV_B64_IMM_PSEUDO" {
                require(
                    self.is_aligned(operand),
                    "Subtarget requires even aligned vector registers",
                )?;
            }
        }
        self.memory_modifiers(instruction, operands)?;
        require(
            !instruction.name.ends_with("_gfx90a")
                || !opcode.is(Property::Image)
                || self.has_even_address(operands),
            "Subtarget requires even aligned vector registers for vaddr operand of image \
             instructions",
        )?;
        if opcode.is(Property::VectorAlu) && !accesses_memory {
            self.scalar_inputs(instruction, operands)
        } else if opcode.is(Property::ScalarUnit) && !accesses_memory {
            let message = "SOP2/SOPC instruction requires too many immediate constants";
            require(self.literal_count(instruction, operands) <= 1, message)
        } else {
            Ok(())
        }
    }

    /// A flat access's first immediate is its offset; a shared one's last of several selects GDS.
    fn memory_modifiers(&self, instruction: &Instruction<'_>, operands: &[Operand]) -> Check {
        let generation = self.function.subtarget.processor.major;
        let mut immediates = operands.iter().filter_map(Operand::as_immediate);
        let first = immediates.next().unwrap_or(0);
        require(
            !(instruction.opcode.is(Property::Flat) && generation < 9 && first != 0),
            "subtarget does not support offsets in flat instructions",
        )?;
        let selects_gds = instruction.opcode.is(Property::SharedMemory)
            && immediates.next_back().unwrap_or(0) != 0;
        require(!(selects_gds && generation >= 12), "GDS is not supported on this subtarget")?;
        let name = instruction.name;
        let has_scalar_offset =
            name.starts_with("S_") && name.contains("_STORE_") && name.ends_with("_SGPR");
        let is_m0 =
            || operands.get(2).and_then(Operand::as_physical).is_some_and(|r| &*r.name == "m0");
        require(
            !(generation == 8 && has_scalar_offset) || is_m0(),
            "scalar stores must use m0 as offset register",
        )
    }

    /// An image's address, its last vector operand, must be even even if it is a single register.
    fn has_even_address(&self, operands: &[Operand]) -> bool {
        let is_vector = |operand: &&Operand| {
            !operand.is_implicit() && self.body.bank_of(operand) == Some(Bank::Vgpr)
        };
        operands.iter().rfind(is_vector).is_none_or(|address| match self.body.class_of(address) {
            Some(class) => {
                class.is_even_at(address.subregister().map_or(0, |part| part.units.start))
            }
            None => address.as_physical().is_none_or(|r| r.units.start.is_multiple_of(4)),
        })
    }

    fn is_aligned(&self, operand: &Operand) -> bool {
        if !matches!(self.body.bank_of(operand), Some(Bank::Vgpr | Bank::Agpr)) {
            return true;
        }
        match (operand.as_physical(), self.body.class_of(operand), operand.subregister()) {
            (Some(register), ..) => {
                register.units.len <= 2 || register.units.start.is_multiple_of(4)
            }
            (_, Some(class), Some(part)) => {
                part.units.len <= 2 || class.is_even_at(part.units.start)
            }
            (_, Some(class), None) => class.bits <= 32 || class.is_even_at(0),
            _ => true,
        }
    }

    /// How many different constants need room in the encoding.
    fn literal_count(&self, instruction: &Instruction<'_>, operands: &[Operand]) -> usize {
        let mut literals = SmallVec::<[i64; 4]>::new();
        for (operand, rule) in operands.iter().zip(&instruction.opcode.operands) {
            let literal = operand.as_immediate().filter(|&value| match rule.expects {
                Expects::RegisterOrLiteral => !is_inline_constant(value),
                expects => expects == Expects::Literal,
            });
            literals.extend(literal.filter(|value| !literals.contains(value)));
        }
        literals.len()
    }

    /// A vector instruction has one bus, or two, for all its scalar registers and literals.
    fn scalar_inputs(&self, instruction: &Instruction<'_>, operands: &[Operand]) -> Check {
        let (opcode, name) = (instruction.opcode, instruction.name);
        let is_pseudo =
            !name.starts_with("V_") || name.contains("PSEUDO") || name.contains("INDIRECT");
        if is_pseudo || name == "V_WRITELANE_B32" {
            return Ok(());
        }
        let literals = self.literal_count(instruction, operands);
        require(literals <= 1, "VOP2/VOP3 instruction uses more than one literal")?;
        let explicit = &operands[opcode.result_count..opcode.operands.len()];
        let mut scalars = SmallVec::<[&Operand; 4]>::new();
        for operand in explicit {
            let is_free = |name: &str| name.starts_with("sgpr_null") || name == "lds_direct";
            let bypasses_bus =
                operand.as_physical().is_some_and(|register| is_free(&register.name));
            let is_scalar = matches!(self.body.bank_of(operand), Some(Bank::Sgpr | Bank::Vcc));
            if is_scalar
                && !bypasses_bus
                && !scalars.iter().any(|seen| seen.shares_register_with(operand))
            {
                scalars.push(operand);
            }
        }
        let reads = operands[opcode.operands.len()..].iter().filter(|operand| !operand.is_def());
        let implicit =
            reads.filter_map(Operand::as_physical).find(|r| r.is_vcc() || &*r.name == "m0");
        let implicit = implicit.filter(|register| {
            let mut physical = scalars.iter().filter_map(|operand| operand.as_physical());
            !physical.any(|seen| seen.units.overlaps(register.units))
        });

        let is_modern = self.function.subtarget.processor.major >= 10;
        let is_wide_shift =
            matches!(name, "V_LSHLREV_B64_e64" | "V_LSHRREV_B64_e64" | "V_ASHRREV_I64_e64");
        let limit = if is_modern && !is_wide_shift { 2 } else { 1 };
        require(
            scalars.len() + literals + usize::from(implicit.is_some()) <= limit,
            "VOP* instruction violates constant bus restriction",
        )?;
        require(
            is_modern || literals == 0 || !opcode.is(Property::Vop3),
            "VOP3 instruction uses literal",
        )
    }
}

fn check_constant(operand: &Operand, expects: Expects) -> Check {
    require(
        !matches!(operand.kind, OperandKind::Printed(Printed::Float { .. }, _)),
        "FPImm Machine Operands are not supported. ISel should bitcast all fp values to integers.",
    )?;
    match expects {
        Expects::RegisterOrInlineConstant => require(
            operand.is_register() || operand.as_immediate().is_some_and(is_inline_constant),
            "Illegal immediate value for operand.",
        ),
        Expects::Immediate => require(
            operand.as_immediate().is_some()
                || operand.is_printed(Printed::StackObject)
                || operand.is_printed(Printed::Counters),
            "Expected immediate, but got non-immediate",
        ),
        _ => Ok(()),
    }
}
