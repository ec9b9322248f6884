//! The fields that modify an instruction: offsets, cache policies, and SDWA's and DPP's selectors.

use super::{ABSOLUTE, Check, NEGATE, SIGN_EXTEND, Selected, require};
use crate::mir::function::Operand;
use crate::mir::hardware::Feature;
use crate::mir::tables::{Bank, OperandRule, Property};

/// The bit of a cache policy that multiplies the offset by the size of the access.
const SCALES_OFFSET: i64 = 1 << 11;
/// The `dst_unused` that leaves the rest of the result as it was.
const PRESERVES: i64 = 2;

impl Selected<'_> {
    /// Checks one operand by what its name says it is.
    pub(super) fn modifier(&self, operand: &Operand, rule: &OperandRule) -> Check {
        let (opcode, hardware) = (self.opcode, self.hardware);
        let value = operand.as_immediate().unwrap_or(0);
        match rule.name {
            "soffset" if opcode.is(Property::ScalarMemory) && opcode.is(Property::Stores) => {
                require(
                    hardware.generation != 8 || operand.is_physical("m0"),
                    "scalar stores must use m0 as offset register",
                )
            }
            "gds" => require(
                value == 0 || hardware.has(Feature::Gds),
                "GDS is not supported on this subtarget",
            ),
            "cpol" if value & SCALES_OFFSET != 0 && self.has_rules_of_22() => self.scaled_offset(),
            "simm16" if opcode.is(Property::ShortConstant) => self.short_constant(operand),
            "sel" => require((0..=6).contains(&value), "Invalid SDWA selection"),
            "dpp_ctrl" => self.lane_pattern(value as u32),
            _ => Ok(()),
        }
    }

    fn scaled_offset(&self) -> Check {
        require(self.hardware.has(Feature::Gfx1250), "Subtarget does not support offset scaling")?;
        let has = |name| self.named(name).is_some();
        let can_scale = match self.opcode.is(Property::Flat) {
            true => has("vaddr") && (has("saddr") || self.name.starts_with("SCRATCH_")),
            false => self.opcode.is(Property::ScalarMemory) && !self.name.contains("_BUFFER"),
        };
        require(can_scale, "Instruction does not support offset scaling")
    }

    fn short_constant(&self, operand: &Operand) -> Check {
        if self.opcode.is(Property::Branch) {
            let message = "invalid branch target for SOPK instruction";
            return require(operand.as_block().is_some(), message);
        }
        let is_unsigned = self.name.starts_with("S_GETREG_")
            || (self.name.starts_with("S_CMPK_") && self.name.ends_with("_U32"));
        let range = if is_unsigned { 0..=0xffff } else { -0x8000..=0x7fff };
        require(
            operand.as_immediate().is_some_and(|value| range.contains(&value)),
            "invalid immediate for SOPK instruction",
        )
    }

    fn lane_pattern(&self, pattern: u32) -> Check {
        let (hardware, shares_row) = (self.hardware, (0x150..0x160).contains(&pattern));
        let exists = match pattern {
            // Permutations of four lanes, shifts within a row, and mirrors.
            ..0x100 | 0x140 | 0x141 => true,
            0x100..0x130 => !pattern.is_multiple_of(16),
            // Shifts of the whole wave, and broadcasts.
            0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => hardware.generation < 10,
            0x150..0x160 => hardware.generation >= 10 || hardware.has(Feature::UnifiedRegisters),
            0x160..0x170 => hardware.generation >= 10,
            _ => false,
        };
        require(exists, "Invalid dpp_ctrl value")?;
        let is_pair = |(_, rule): (&Operand, &OperandRule)| {
            let title = self.verifier.class_for(rule).map_or("", |class| class.title);
            matches!(title, "VReg_64" | "VReg_64_Align2")
        };
        let multiplies = ["V_MUL_LO_U32_", "V_MUL_HI_U32_e", "V_MUL_HI_I32_e", "V_MAD_U32_e"];
        let is_wide = || {
            self.explicit().any(is_pair)
                || (hardware.has(Feature::Gfx1250)
                    && multiplies.iter().any(|prefix| self.name.starts_with(prefix)))
        };
        require(
            shares_row
                || !hardware.has(Feature::WideDpp)
                || self.name == "V_MOV_B64_DPP_PSEUDO"
                || !is_wide(),
            "Invalid dpp_ctrl value: DP ALU dpp only support row_newbcast",
        )
    }

    pub(super) fn sdwa(&self) -> Check {
        require(self.hardware.has(Feature::Sdwa), "SDWA is not supported on this target")?;
        if self.hardware.has(Feature::SdwaScalars) {
            require(
                self.sources().all(|(source, _)| source.is_register()),
                "Only reg allowed as operands in SDWA instructions on GFX9+",
            )?;
            require(
                !self.name.starts_with("V_CMP") || self.value("clamp") | self.value("omod") == 0,
                "Clamp not allowed in VOPC SDWA instructions",
            )?;
        } else {
            require(
                self.sources().all(|(source, _)| self.body.bank_of(source) == Some(Bank::Vgpr)),
                "Only VGPRs allowed as operands in SDWA instructions on VI",
            )?;
            require(self.value("omod") == 0, "OMod not allowed in SDWA instructions on VI")?;
        }
        require(
            !(self.name.ends_with("_F32_FP8_sdwa") || self.name.ends_with("_F32_BF8_sdwa"))
                || self.value("src0_modifiers") & (NEGATE | ABSOLUTE | SIGN_EXTEND) == 0,
            "sext, abs and neg are not allowed on this instruction",
        )?;
        if self.value("dst_unused") != PRESERVES {
            return Ok(());
        }
        let kept = self.operands.iter().find(|operand| operand.tied_to == Some(0));
        let kept = kept.ok_or("Dst register should have tied register")?;
        let message = "Dst register should be tied to implicit use of preserved register";
        require(kept.is_implicit(), message)?;
        require(
            kept.as_physical().is_none() || kept.shares_register_with(&self.operands[0]),
            "Dst register should use same physical register as preserved",
        )
    }
}
