//! One operand of a selected instruction: what its field in the encoding can hold.

use std::ops::RangeInclusive;

use super::constants::is_inline;
use crate::mir::model::function::{Operand, OperandKind, Printed};
use crate::mir::model::hardware::Feature;
use crate::mir::model::tables::{Bank, Expects, OperandRule, Property};
use crate::mir::verify::site::Site;
use crate::releases::changes;
use crate::support::error::Result;

/// The bit of a cache policy that multiplies the offset by the size of the access.
const SCALES_OFFSET: i64 = 1 << 11;
/// The DPP patterns that give one lane's value to its whole row.
const SHARES_ROW: RangeInclusive<u32> = 0x150..=0x15f;

pub(super) fn verify(site: &Site<'_>, operand: &Operand, rule: &OperandRule) -> Result<()> {
    let require = |holds, words: &str| site.require_of(operand, holds, words);
    let is_float = matches!(operand.kind, OperandKind::Printed(Printed::Float { .. }, _));
    require(!is_float, "after selection a float is written as its bits")?;
    let is_inline = || is_inline(site, operand, rule.format);
    match rule.expects {
        Expects::RegisterOrInlineConstant if operand.is_register() => {}
        Expects::RegisterOrInlineConstant | Expects::InlineConstant => {
            require(is_inline(), "a constant here must be an inline one")?;
        }
        Expects::Immediate | Expects::Literal => require(
            operand.as_immediate().is_some()
                || operand.is_printed(Printed::StackObject)
                || operand.is_printed(Printed::Counters),
            "a number belongs here",
        )?,
        _ => {}
    }
    require(
        is_aligned(site, operand, rule),
        "on this processor it must start at an even register",
    )?;
    let exists = has_encoding(site, operand, rule.name);
    site.require_of(operand, exists, format_args!("this processor has no such '{}'", rule.name))
}

fn has_encoding(site: &Site<'_>, operand: &Operand, field: &str) -> bool {
    let value = operand.as_immediate().unwrap_or(0);
    match field {
        "soffset" if site.is(Property::ScalarMemory) && site.is(Property::Stores) => {
            site.generation() != 8 || operand.is_physical("m0")
        }
        "gds" => value == 0 || site.processor_has(Feature::Gds),
        "cpol" if site.subject.enforces(changes::CHECKS_OFFSET_SCALING) => {
            value & SCALES_OFFSET == 0 || can_scale_offset(site)
        }
        "simm16" if site.is(Property::ShortConstant) => match site.is(Property::Branch) {
            true => operand.as_block().is_some(),
            false => operand.as_immediate().is_some() && short_range(site.name).contains(&value),
        },
        "sel" => (0..=6).contains(&value),
        "dpp_ctrl" => has_lane_pattern(site, value as u32),
        _ => true,
    }
}

fn can_scale_offset(site: &Site<'_>) -> bool {
    let has = |name| site.named(name).is_some();
    site.processor_has(Feature::Gfx1250)
        && match site.is(Property::Flat) {
            true => has("vaddr") && (has("saddr") || site.name.starts_with("SCRATCH_")),
            false => site.is(Property::ScalarMemory) && !site.name.contains("_BUFFER"),
        }
}

fn short_range(opcode: &str) -> RangeInclusive<i64> {
    let is_unsigned = opcode.starts_with("S_GETREG_")
        || opcode.starts_with("S_CMPK_") && opcode.ends_with("_U32");
    if is_unsigned { 0..=0xffff } else { -0x8000..=0x7fff }
}

fn has_lane_pattern(site: &Site<'_>, pattern: u32) -> bool {
    let is_recent = site.generation() >= 10;
    match pattern {
        _ if SHARES_ROW.contains(&pattern) => {
            is_recent || site.processor_has(Feature::UnifiedRegisters)
        }
        _ if uses_wide_unit(site) => false,
        // Permutations of four lanes, mirrors, and shifts within a row.
        ..0x100 | 0x140 | 0x141 => true,
        0x100..0x130 => !pattern.is_multiple_of(16),
        // Shifts of the whole wave, and broadcasts.
        0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => !is_recent,
        0x160..0x170 => is_recent,
        _ => false,
    }
}

/// Whether it runs on the unit for 64 bits, which can only share within a row.
fn uses_wide_unit(site: &Site<'_>) -> bool {
    const MULTIPLIES: [&str; 4] =
        ["V_MUL_LO_U32_", "V_MUL_HI_U32_e", "V_MUL_HI_I32_e", "V_MAD_U32_e"];
    let mut classes = site.described().filter_map(|(_, rule)| site.class_for(rule));
    site.processor_has(Feature::WideDpp)
        && site.name != "V_MOV_B64_DPP_PSEUDO"
        && (classes.any(|class| matches!(class.title, "VReg_64" | "VReg_64_Align2"))
            || site.processor_has(Feature::Gfx1250)
                && MULTIPLIES.iter().any(|prefix| site.name.starts_with(prefix)))
}

/// Some processors reach a tuple of vector registers only at an even one.
fn is_aligned(site: &Site<'_>, operand: &Operand, rule: &OperandRule) -> bool {
    if !site.subject.function.hardware.aligns_tuples() || matches!(rule.expects, Expects::Typed(_))
    {
        return true;
    }
    let is_even = match (operand.as_physical(), site.body.class_of(operand)) {
        (Some(register), _) if !register.has_class() => return false,
        _ if !matches!(site.body.bank_of(operand), Some(Bank::Vgpr | Bank::Agpr)) => true,
        (Some(register), _) => register.units.start.is_multiple_of(4),
        (_, Some(class)) => class.is_even_at(operand.subregister().map_or(0, |it| it.units.start)),
        _ => true,
    };
    // These take a single register, but read the pair that it begins.
    let reads_pair = || match rule.name {
        "vdata" => site.name.starts_with("DS_GWS_"),
        "vaddr" => site.is(Property::Image) && site.named("srsrc").is_some(),
        _ => false,
    };
    is_even
        || site.body.bits_read_by(operand).is_none_or(|bits| bits <= 32) && !reads_pair()
        || site.name == "AV_MOV_B64_IMM_PSEUDO"
}
