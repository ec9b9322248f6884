//! Constants: which fit in an operand's own bits, and how many others an instruction has room for.
//!
//! A vector instruction gets its literal and its scalar registers over one bus, or two.

use smallvec::SmallVec;

use crate::mir::model::function::{Operand, OperandKind, Printed};
use crate::mir::model::hardware::Feature;
use crate::mir::model::tables::{Bank, Format, Property};
use crate::mir::verify::site::{Rule, Site};

/// The bits of 0.5, 1, 2 and 4, which may also be negated, then of 1/(2 pi), and of the sign.
type Floats = ([u64; 4], u64, u64);
const HALF: Floats = ([0x3800, 0x3c00, 0x4000, 0x4400], 0x3118, 1 << 15);
const BRAIN: Floats = ([0x3f00, 0x3f80, 0x4000, 0x4080], 0x3e22, 1 << 15);
const SINGLE: Floats = ([0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000], 0x3e22_f983, 1 << 31);
const DOUBLE: Floats =
    ([0x3fe << 52, 0x3ff << 52, 0x400 << 52, 0x401 << 52], 0x3fc4_5f30_6dc9_c882, 1 << 63);

pub(super) const ONE_LITERAL: Rule = ("there is room for one literal, and these differ", |it| {
    let identity = |literal: &Operand| {
        let text = match literal.kind {
            OperandKind::Printed(_, text) => it.body.text(text),
            _ => b"",
        };
        (literal.as_immediate(), text, it.body.text(literal.target_flags))
    };
    let mut all = literals(it).map(identity);
    all.next().is_none_or(|first| all.all(|other| other == first))
});

pub(super) const BUS: &[Rule] = &[
    (ONE_LITERAL.0, |it| writes_lane(it) || ONE_LITERAL.1(it)),
    ("it reads more scalar registers and literals than the bus carries", |it| {
        let load = bus_load(it);
        load < 2 || load == 2 && it.generation() >= 10 && !is_wide_shift(it.name)
    }),
    ("on this processor the long encoding has no literal", |it| {
        !it.is(Property::Vop3)
            || it.processor_has(Feature::Vop3Literals)
            || writes_lane(it)
            || literals(it).next().is_none()
    }),
];

/// Whether an operand is a constant that needs no room of its own.
pub(super) fn is_inline(site: &Site<'_>, operand: &Operand, format: Format) -> bool {
    let Some(value) = operand.as_immediate() else { return false };
    let is_recent = site.processor_has(Feature::InversePi);
    let is_small = |value: i64| (-16..=64).contains(&value);
    let is_one_of = |(floats, inverse_pi, sign): Floats, bits: u64| {
        floats.contains(&(bits & !sign)) || (is_recent && bits == inverse_pi)
    };
    let word = |floats| is_small((value as i32).into()) || is_one_of(floats, value as u32 as _);
    let half = |floats| {
        (is_recent && (-0x8000..=0xffff).contains(&value))
            && (is_small((value as i16).into()) || is_one_of(floats, value as u16 as _))
    };
    match format {
        Format::Any => true,
        Format::Never => false,
        Format::SmallInteger => is_small(value),
        Format::Half => half(HALF),
        Format::Brain => half(BRAIN),
        Format::Word => word(SINGLE),
        Format::Double => is_small(value) || is_one_of(DOUBLE, value.cast_unsigned()),
        Format::Brains => word(BRAIN),
        Format::EqualHalves if site.generation() >= 11 => {
            is_small((value as i32).into())
                || ((value >> 16) as u16 == value as u16 && is_one_of(HALF, value as u16 as _))
        }
        Format::Halves | Format::EqualHalves => word(HALF),
        Format::Words => [value, value >> 32]
            .into_iter()
            .all(|v| is_small((v as i32).into()) || is_one_of(SINGLE, v as u32 as _)),
    }
}

/// The constants that need a word of their own.
fn literals<'a>(site: &Site<'a>) -> impl Iterator<Item = &'a Operand> {
    let built_in = site.named("imm").filter(|_| site.is(Property::VectorAlu));
    let among_sources = site.sources().filter(|(source, rule)| {
        !source.is_register()
            && !source.is_printed(Printed::StackObject)
            && !is_inline(site, source, rule.format)
    });
    built_in.into_iter().chain(among_sources.map(|(source, _)| source))
}

/// How many different values come over the bus.
fn bus_load(site: &Site<'_>) -> usize {
    let mut scalars = SmallVec::<[&Operand; 4]>::new();
    for (source, _) in site.sources() {
        let is_free = || match source.as_physical().map(|register| &*register.name) {
            Some("sgpr_null" | "sgpr_null64" | "lds_direct") => true,
            Some("m0") => writes_lane(site),
            _ => false,
        };
        let is_scalar = matches!(site.body.bank_of(source), Some(Bank::Sgpr | Bank::Vcc));
        if is_scalar && !is_free() && !scalars.iter().any(|it| it.shares_register_with(source)) {
            scalars.push(source);
        }
    }
    if writes_lane(site) {
        return scalars.len();
    }
    let implicit = site.operands.iter().filter(|it| it.is_implicit() && !it.is_def());
    let adds_implicit = (implicit.filter_map(Operand::as_physical))
        .find(|it| matches!(&*it.name, "vcc" | "vcc_lo" | "vcc_hi" | "m0" | "flat_scr"))
        .is_some_and(|register| {
            let mut named = scalars.iter().filter_map(|operand| operand.as_physical());
            !named.any(|it| it.units.overlaps(register.units))
        });
    scalars.len() + usize::from(adds_implicit) + usize::from(literals(site).next().is_some())
}

/// Its literals are not counted, and it may name its lane in `$m0` for nothing.
fn writes_lane(site: &Site<'_>) -> bool {
    site.name == "V_WRITELANE_B32"
}

fn is_wide_shift(opcode: &str) -> bool {
    let rest = ["V_LSHL", "V_LSHR", "V_ASHR"].iter().find_map(|shift| opcode.strip_prefix(shift));
    matches!(rest.map(|rest| rest.trim_start_matches("REV")), Some("_B64_e64" | "_I64_e64"))
}
