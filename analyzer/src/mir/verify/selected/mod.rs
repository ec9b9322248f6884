//! AMDGPU's own instructions: what each encoding and each processor has room for.
//!
//! The rules are tables, chosen by an opcode's encoding and then by its name. They find operands by
//! the names in the opcode's row, and match what LLVM's AMDGPU back end verifies.

mod constants;
mod fields;
mod image;

use super::site::{Rule, Site};
use crate::mir::model::function::{Operand, OperandKind};
use crate::mir::model::hardware::Feature;
use crate::mir::model::tables::{Bank, Property};
use crate::releases::changes;
use crate::support::error::Result;

/// The bits of a source's modifiers.
const NEGATE: i64 = 1;
const ABSOLUTE: i64 = 2;
const SELECT_HALVES: i64 = 4 | 8;
const SIGN_EXTEND: i64 = 16;
/// The `dst_unused` that leaves the rest of the result as it was.
const PRESERVES: i64 = 2;

/// Each source, with the operand that holds its modifiers.
const SOURCES: [(&str, &str); 3] =
    [("src0", "src0_modifiers"), ("src1", "src1_modifiers"), ("src2", "src2_modifiers")];

pub(super) fn verify(site: &Site<'_>) -> Result<()> {
    site.described().try_for_each(|(operand, rule)| fields::verify(site, operand, rule))?;
    site.require(reads_exec(site) || !acts_by_lane(site), "'implicit $exec' is missing")?;
    for (encoding, rules) in BY_ENCODING {
        if site.is(encoding) {
            site.obeys(rules)?;
        }
    }
    site.obeys(by_name(site.name))
}

const BY_ENCODING: [(Property, &[Rule]); 8] = [
    (Property::TwoScalarSources, &[constants::ONE_LITERAL]),
    (Property::VectorAlu, constants::BUS),
    (Property::ScalarUnit, SCALAR),
    (Property::Flat, FLAT),
    (Property::Sdwa, SDWA),
    (Property::Loads, ACCESS),
    (Property::Stores, ACCESS),
    (Property::Image, image::RULES),
];

const SCALAR: &[Rule] =
    &[("a 64-bit operation cannot take the high half of the scratch base", |it| {
        let is_wide = |result: &Operand| match result.kind {
            OperandKind::Physical(register) => register.bits() == 64,
            _ => it.body.class_of(result).is_some_and(|class| class.title == "SReg_64"),
        };
        let is_base =
            |input: &Operand| !input.is_def() && input.is_physical("src_flat_scratch_base_hi");
        !(it.processor_has(Feature::Gfx1250)
            && it.subject.enforces(changes::CHECKS_SCRATCH_BASE_READS)
            && it.operands.iter().any(is_base)
            && (it.named("sdst").is_some_and(is_wide)
                || matches!(it.name, "S_BITCMP0_B64" | "S_BITCMP1_B64")))
    })];

const FLAT: &[Rule] = &[("on this processor a flat access has no offset", |it| {
    it.processor_has(Feature::FlatOffsets)
        || it.named("offset").and_then(Operand::as_immediate) == Some(0)
})];

const SDWA: &[Rule] = &[
    ("this processor has no SDWA", |it| it.processor_has(Feature::Sdwa)),
    ("SDWA's sources must be registers", |it| it.sources().all(|(source, _)| source.is_register())),
    ("on this processor SDWA's sources must be VGPRs", |it| {
        it.processor_has(Feature::SdwaScalars)
            || it.sources().all(|(source, _)| it.body.bank_of(source) == Some(Bank::Vgpr))
    }),
    ("on this processor this result cannot be clamped or scaled", |it| {
        match it.processor_has(Feature::SdwaScalars) {
            true => !it.name.starts_with("V_CMP") || it.value("clamp") | it.value("omod") == 0,
            false => it.value("omod") == 0,
        }
    }),
    ("a float of 8 bits takes no modifier", |it| {
        !(it.name.ends_with("_F32_FP8_sdwa") || it.name.ends_with("_F32_BF8_sdwa"))
            || it.value("src0_modifiers") & (NEGATE | ABSOLUTE | SIGN_EXTEND) == 0
    }),
    ("to keep the rest of its result, it must read that as a tied, implicit operand", |it| {
        let is_result = |kept: &Operand| {
            kept.is_implicit()
                && (kept.as_physical().is_none() || kept.shares_register_with(&it.operands[0]))
        };
        it.value("dst_unused") != PRESERVES
            || it.operands.iter().find(|operand| operand.tied_to == Some(0)).is_some_and(is_result)
    }),
];

const ACCESS: &[Rule] =
    &[("the data must be all in VGPRs or, if the processor can, in AGPRs", |it| {
        let (mut in_agprs, mut elsewhere) = (false, false);
        for (operand, rule) in it.described() {
            if operand.is_register() && matches!(rule.name, "vdst" | "vdata" | "data1") {
                let is_agpr = it.body.bank_of(operand) == Some(Bank::Agpr);
                (in_agprs, elsewhere) = (in_agprs || is_agpr, elsewhere || !is_agpr);
            }
        }
        let is_tied = || it.operands.iter().any(|operand| operand.tied_to.is_some());
        !in_agprs
            || it.name.starts_with("SI_SPILL_")
            || it.processor_has(Feature::UnifiedRegisters) && (!elsewhere || is_tied())
    })];

fn by_name(name: &str) -> &'static [Rule] {
    const INDEXES: &str = "the vector that holds the element must follow as an implicit operand";
    match name {
        "V_DIV_SCALE_F32_e64" | "V_DIV_SCALE_F64_e64" => &[
            ("the first source must repeat one of the others", |it| {
                match SOURCES.map(|(name, _)| it.named(name).filter(|source| source.is_register()))
                {
                    [Some(a), Some(b), Some(c)] => {
                        a.shares_register_with(b) || a.shares_register_with(c)
                    }
                    _ => true,
                }
            }),
            ("this encoding has no room for an absolute value", |it| {
                SOURCES.iter().all(|(_, modifiers)| it.value(modifiers) & ABSOLUTE == 0)
            }),
        ],
        "V_MOVRELS_B32_e32" | "V_MOVRELS_B32_e64" => &[(INDEXES, |it| names_vector(it, false))],
        "V_MOVRELD_B32_e32" | "V_MOVRELD_B32_e64" => &[(INDEXES, |it| names_vector(it, true))],
        "V_ACCVGPR_WRITE_B32_e64" => &[("on this processor an SGPR cannot go to an AGPR", |it| {
            it.processor_has(Feature::UnifiedRegisters) || it.bank("src0") != Some(Bank::Sgpr)
        })],
        "G_AMDGPU_WAVE_ADDRESS" => &[("the input must be a physical register", |it| {
            it.operands[1].is_register() && it.operands[1].as_virtual().is_none()
        })],
        "V_PK_ADD_F32" | "V_PK_MUL_F32" | "V_PK_FMA_F32" => {
            &[("packed arithmetic cannot select a half of a scalar register", |it| {
                let selects = |(source, modifiers): &(&str, &str)| {
                    it.bank(source) == Some(Bank::Sgpr) && it.value(modifiers) & SELECT_HALVES != 0
                };
                it.generation() < 12
                    || !it.subject.enforces(changes::CHECKS_PACKED_SCALAR_HALVES)
                    || !SOURCES.iter().any(selects)
            })]
        }
        _ => &[],
    }
}

/// Whether it does nothing in the lanes that are switched off.
fn acts_by_lane(site: &Site<'_>) -> bool {
    const NAME_THEIR_LANE: [&str; 4] =
        ["V_READLANE_B32", "V_WRITELANE_B32", "SI_RESTORE_S32_FROM_VGPR", "SI_SPILL_S32_TO_VGPR"];
    if site.is(Property::VectorAlu) {
        return !NAME_THEIR_LANE.contains(&site.name);
    }
    !(site.is(Property::Generic)
        || site.is(Property::ScalarUnit)
        || site.is(Property::ScalarMemory))
}

fn reads_exec(site: &Site<'_>) -> bool {
    site.operands.iter().any(|it| it.is_implicit() && !it.is_def() && it.is_physical("exec"))
}

/// After a relative move's usual operands comes its vector: written if it is, and then read.
fn names_vector(site: &Site<'_>, writes: bool) -> bool {
    let usual = site.opcode.operands.len() + site.opcode.implicit.len();
    let Some(vector) = site.operands.get(usual + usize::from(writes)) else { return false };
    let is_inside = |element: &Operand| match (element.as_physical(), vector.as_physical()) {
        (Some(part), Some(whole)) => part != whole && whole.units.contains(part.units),
        _ => element.subregister().is_some() && element.shares_register_with(vector),
    };
    let element = site.named(if writes { "vdst" } else { "src0" });
    (!writes || vector.tied_to == Some(usual as u16))
        && element.is_none_or(|element| is_inside(element) && !vector.is_def())
}
