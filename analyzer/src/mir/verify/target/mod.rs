//! AMDGPU's own checks of its instructions. They find operands by the names in the tables.

mod constants;
mod image;
mod modifiers;

use super::{Check, Verifier, require};
use crate::changes;
use crate::mir::function::{Body, Instruction, Operand, OperandKind};
use crate::mir::hardware::{Feature, Hardware};
use crate::mir::tables::{Bank, Expects, Opcode, OperandRule, PhysicalRegister, Property};

/// The bits of a source's modifiers.
const NEGATE: i64 = 1;
const ABSOLUTE: i64 = 2;
const SELECT_HALVES: i64 = 4 | 8;
const SIGN_EXTEND: i64 = 16;

/// Each source, with the operand that holds its modifiers.
const SOURCES: [(&str, &str); 3] =
    [("src0", "src0_modifiers"), ("src1", "src1_modifiers"), ("src2", "src2_modifiers")];

/// One of the target's instructions, which has all the operands its opcode needs.
struct Selected<'a> {
    verifier: &'a Verifier<'a>,
    body: &'a Body<'a>,
    hardware: Hardware,
    name: &'a str,
    opcode: &'static Opcode,
    operands: &'a [Operand],
}

impl Verifier<'_> {
    pub(super) fn target(&self, instruction: &Instruction<'_>, operands: &[Operand]) -> Check {
        let (name, opcode, hardware) =
            (instruction.name, instruction.opcode, self.function.hardware);
        let selected =
            Selected { verifier: self, body: self.body, hardware, name, opcode, operands };
        for (operand, rule) in selected.explicit() {
            selected.constant(operand, rule)?;
            selected.alignment(operand, rule)?;
            selected.modifier(operand, rule)?;
        }
        selected.constant_bus()?;
        selected.reads_exec()?;
        if opcode.is(Property::Flat) && !hardware.has(Feature::FlatOffsets) {
            let offset = selected.named("offset").and_then(Operand::as_immediate);
            require(offset == Some(0), "subtarget does not support offsets in flat instructions")?;
        }
        if opcode.is(Property::Sdwa) {
            selected.sdwa()?;
        }
        if opcode.is(Property::Loads) || opcode.is(Property::Stores) {
            require(
                !opcode.is(Property::Image) || !instruction.memory.is_empty(),
                "missing memory operand from image instruction.",
            )?;
            selected.data_registers()?;
        }
        if opcode.is(Property::Image) {
            selected.image()?;
        }
        selected.peculiarities()
    }
}

impl<'a> Selected<'a> {
    fn explicit(&self) -> impl Iterator<Item = (&'a Operand, &'static OperandRule)> + Clone {
        self.operands.iter().zip(self.opcode.operands.iter().copied())
    }

    fn sources(&self) -> impl Iterator<Item = (&'a Operand, &'static OperandRule)> + Clone {
        self.explicit().filter(|(_, rule)| matches!(rule.name, "src0" | "src1" | "src2"))
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.opcode.operands.iter().position(|rule| rule.name == name)
    }

    fn named(&self, name: &str) -> Option<&'a Operand> {
        self.index_of(name).map(|index| &self.operands[index])
    }

    /// The value of an immediate, or zero if there is none.
    fn value(&self, name: &str) -> i64 {
        self.named(name).and_then(Operand::as_immediate).unwrap_or(0)
    }

    fn bank(&self, name: &str) -> Option<Bank> {
        self.body.bank_of(self.named(name)?)
    }

    fn is_scalar(&self, operand: &Operand) -> bool {
        matches!(self.body.bank_of(operand), Some(Bank::Sgpr | Bank::Vcc))
    }

    fn has_rules_of_22(&self) -> bool {
        self.verifier.context.dialect.has(changes::VERIFIER_OF_22)
    }

    fn alignment(&self, operand: &Operand, rule: &OperandRule) -> Check {
        const MESSAGE: &str = "Subtarget requires even aligned vector registers";
        if !self.hardware.aligns_tuples() || matches!(rule.expects, Expects::Typed(_)) {
            return Ok(());
        }
        require(operand.as_physical().is_none_or(PhysicalRegister::has_class), MESSAGE)?;
        if !matches!(self.body.bank_of(operand), Some(Bank::Vgpr | Bank::Agpr))
            || self.name == "AV_MOV_B64_IMM_PSEUDO"
        {
            return Ok(());
        }
        // These take a single register, but read the pair that it begins.
        let reads_pair = match rule.name {
            "vdata" => self.name.starts_with("DS_GWS_"),
            "vaddr" => self.opcode.is(Property::Image) && self.named("srsrc").is_some(),
            _ => false,
        };
        let start = operand.subregister().map_or(0, |part| part.units.start);
        let is_even = match (operand.as_physical(), self.body.class_of(operand)) {
            (Some(register), _) => register.units.start.is_multiple_of(4),
            (_, class) => class.is_none_or(|class| class.is_even_at(start)),
        };
        let is_single = self.body.bits_read_by(operand).is_none_or(|bits| bits <= 32);
        require(is_even || (is_single && !reads_pair), MESSAGE)
    }

    fn reads_exec(&self) -> Check {
        let is_exempt = match self.opcode.is(Property::VectorAlu) {
            true => matches!(
                self.name,
                "V_READLANE_B32"
                    | "V_WRITELANE_B32"
                    | "SI_RESTORE_S32_FROM_VGPR"
                    | "SI_SPILL_S32_TO_VGPR"
            ),
            false => [Property::Generic, Property::ScalarUnit, Property::ScalarMemory]
                .into_iter()
                .any(|property| self.opcode.is(property)),
        };
        let is_read = |o: &Operand| o.is_implicit() && !o.is_def() && o.is_physical("exec");
        require(
            is_exempt || self.operands.iter().any(is_read),
            "VALU instruction does not implicitly read exec mask",
        )
    }

    /// What an access loads and stores is all in VGPRs or, on some processors, all in AGPRs.
    fn data_registers(&self) -> Check {
        if self.name.starts_with("SI_SPILL_") {
            return Ok(());
        }
        let is_tied = self.operands.iter().any(|operand| operand.tied_to.is_some());
        let data = self.explicit().filter(|(operand, rule)| {
            operand.is_register() && matches!(rule.name, "vdst" | "vdata" | "data1")
        });
        let mut in_agprs = data.map(|(operand, _)| self.body.bank_of(operand) == Some(Bank::Agpr));
        if !self.hardware.has(Feature::UnifiedRegisters) {
            let message = "Invalid register class: agpr loads and stores not supported on this GPU";
            return require(!in_agprs.any(|is_agpr| is_agpr), message);
        }
        let first = in_agprs.next();
        require(
            is_tied || in_agprs.all(|is_agpr| Some(is_agpr) == first),
            "Invalid register class: vdata and vdst should be both VGPR or AGPR",
        )
    }

    /// The rules of single opcodes.
    fn peculiarities(&self) -> Check {
        match self.name {
            "V_DIV_SCALE_F32_e64" | "V_DIV_SCALE_F64_e64" => self.division_scale(),
            "V_MOVRELS_B32_e32" | "V_MOVRELS_B32_e64" => self.relative_move(false),
            "V_MOVRELD_B32_e32" | "V_MOVRELD_B32_e64" => self.relative_move(true),
            "V_ACCVGPR_WRITE_B32_e64" => require(
                self.hardware.has(Feature::UnifiedRegisters)
                    || self.bank("src0") != Some(Bank::Sgpr),
                "Invalid register class: v_accvgpr_write with an SGPR is not supported on this GPU",
            ),
            "G_AMDGPU_WAVE_ADDRESS" => require(
                self.operands[1].is_register() && self.operands[1].as_virtual().is_none(),
                "pseudo expects only physical SGPRs",
            ),
            "V_PK_ADD_F32" | "V_PK_MUL_F32" | "V_PK_FMA_F32" => require(
                self.hardware.generation < 12
                    || !self.has_rules_of_22()
                    || SOURCES.iter().all(|(source, modifiers)| {
                        self.bank(source) != Some(Bank::Sgpr)
                            || self.value(modifiers) & SELECT_HALVES == 0
                    }),
                "packed arithmetic cannot select a half of a scalar register",
            ),
            _ if self.opcode.is(Property::ScalarUnit) => self.scratch_base(),
            _ => Ok(()),
        }
    }

    fn division_scale(&self) -> Check {
        if let [Some(first), Some(second), Some(third)] =
            SOURCES.map(|(name, _)| self.named(name).filter(|source| source.is_register()))
        {
            require(
                first.shares_register_with(second) || first.shares_register_with(third),
                "v_div_scale_{f32|f64} require src0 = src1 or src2",
            )?;
        }
        require(
            SOURCES.iter().all(|(_, modifiers)| self.value(modifiers) & ABSOLUTE == 0),
            "ABS not allowed in VOP3B instructions",
        )
    }

    /// After its usual operands come the vector that it indexes: written if it is, and then read.
    fn relative_move(&self, writes: bool) -> Check {
        let usual = self.opcode.operands.len() + self.opcode.implicit.len();
        let vector = self.operands.get(usual + usize::from(writes));
        let vector = vector.ok_or("missing implicit register operands")?;
        require(
            !writes || vector.tied_to == Some(usual as u16),
            "movrel implicit operands should be tied",
        )?;
        let Some(element) = self.named(if writes { "vdst" } else { "src0" }) else { return Ok(()) };
        let is_part = match (element.as_physical(), vector.as_physical()) {
            (Some(part), Some(whole)) => part != whole && whole.units.contains(part.units),
            _ => element.subregister().is_some() && element.shares_register_with(vector),
        };
        require(is_part && !vector.is_def(), "src0 should be subreg of implicit vector use")
    }

    fn scratch_base(&self) -> Check {
        if !self.hardware.has(Feature::Gfx1250) || !self.has_rules_of_22() {
            return Ok(());
        }
        let is_wide = |result: &Operand| match result.kind {
            OperandKind::Physical(register) => register.bits() == 64,
            _ => self.body.class_of(result).is_some_and(|class| class.title == "SReg_64"),
        };
        let has_hazard = self.named("sdst").is_some_and(is_wide)
            || matches!(self.name, "S_BITCMP0_B64" | "S_BITCMP1_B64");
        let is_read = |o: &Operand| !o.is_def() && o.is_physical("src_flat_scratch_base_hi");
        require(
            !has_hazard || !self.operands.iter().any(is_read),
            "Instruction cannot read flat_scratch_base_hi",
        )
    }
}
