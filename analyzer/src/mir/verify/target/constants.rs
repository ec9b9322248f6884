//! Constants: which fit in an operand's own bits, and how many others an instruction has room for.

use smallvec::SmallVec;

use super::{Check, Selected, require};
use crate::mir::function::{Operand, OperandKind, Printed};
use crate::mir::hardware::Feature;
use crate::mir::tables::{Expects, Format, OperandRule, Property};

/// The bits of 0.5, 1, 2 and 4, which may also be negated, then of 1/(2 pi), and of the sign.
type Floats = ([u64; 4], u64, u64);
const HALF: Floats = ([0x3800, 0x3c00, 0x4000, 0x4400], 0x3118, 1 << 15);
const BRAIN: Floats = ([0x3f00, 0x3f80, 0x4000, 0x4080], 0x3e22, 1 << 15);
const SINGLE: Floats = ([0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000], 0x3e22_f983, 1 << 31);
const DOUBLE: Floats =
    ([0x3fe << 52, 0x3ff << 52, 0x400 << 52, 0x401 << 52], 0x3fc4_5f30_6dc9_c882, 1 << 63);

impl Selected<'_> {
    /// Whether an operand is a constant that needs no room of its own.
    fn is_inline(&self, operand: &Operand, format: Format) -> bool {
        let Some(value) = operand.as_immediate() else { return false };
        let is_recent = self.hardware.has(Feature::InversePi);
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
            Format::EqualHalves if self.hardware.generation >= 11 => {
                is_small((value as i32).into())
                    || ((value >> 16) as u16 == value as u16 && is_one_of(HALF, value as u16 as _))
            }
            Format::Halves | Format::EqualHalves => word(HALF),
            Format::Words => [value, value >> 32]
                .into_iter()
                .all(|v| is_small((v as i32).into()) || is_one_of(SINGLE, v as u32 as _)),
        }
    }

    pub(super) fn constant(&self, operand: &Operand, rule: &OperandRule) -> Check {
        require(
            !matches!(operand.kind, OperandKind::Printed(Printed::Float { .. }, _)),
            "FPImm Machine Operands are not supported. ISel should bitcast all fp values to \
             integers.",
        )?;
        match rule.expects {
            Expects::RegisterOrInlineConstant => require(
                operand.is_register() || self.is_inline(operand, rule.format),
                "Illegal immediate value for operand.",
            ),
            Expects::InlineConstant => require(
                self.is_inline(operand, rule.format),
                "Expected inline constant for operand.",
            ),
            Expects::Immediate | Expects::Literal => require(
                operand.as_immediate().is_some()
                    || operand.is_printed(Printed::StackObject)
                    || operand.is_printed(Printed::Counters),
                "Expected immediate, but got non-immediate",
            ),
            _ => Ok(()),
        }
    }

    /// Whether any constant needs room of its own. There is room for one, however often it is used.
    fn has_literal(&self) -> Result<bool, &'static str> {
        let is_literal = |(operand, rule): &(&Operand, &OperandRule)| {
            !operand.is_register()
                && !operand.is_printed(Printed::StackObject)
                && !self.is_inline(operand, rule.format)
        };
        let mut literals = self.sources().filter(is_literal).map(|(operand, _)| operand);
        let own = self.named("imm").filter(|_| self.opcode.is(Property::VectorAlu));
        let Some(first) = own.or_else(|| literals.next()) else { return Ok(false) };
        let text = |operand: &Operand| match operand.kind {
            OperandKind::Printed(_, text) => self.body.text(text),
            _ => b"",
        };
        let identity = |o: &Operand| (o.as_immediate(), text(o), self.body.text(o.target_flags));
        match literals.all(|other| identity(other) == identity(first)) {
            true => Ok(true),
            false if self.opcode.is(Property::VectorAlu) => {
                Err("VOP2/VOP3 instruction uses more than one literal")
            }
            false => Err("SOP2/SOPC instruction requires too many immediate constants"),
        }
    }

    /// A vector instruction has one bus, or two, for all its scalar registers and literals.
    pub(super) fn constant_bus(&self) -> Check {
        if self.opcode.is(Property::TwoScalarSources) {
            return self.has_literal().map(drop);
        } else if !self.opcode.is(Property::VectorAlu) {
            return Ok(());
        }
        let writes_lane = self.name == "V_WRITELANE_B32";
        let is_free = |source: &Operand| {
            ["sgpr_null", "sgpr_null64", "lds_direct"].iter().any(|name| source.is_physical(name))
                || (writes_lane && source.is_physical("m0"))
        };
        let mut scalars = SmallVec::<[&Operand; 4]>::new();
        for (source, _) in self.sources().filter(|(source, _)| self.is_scalar(source)) {
            if !is_free(source) && !scalars.iter().any(|seen| seen.shares_register_with(source)) {
                scalars.push(source);
            }
        }
        let is_wide_shift = ["V_LSHL", "V_LSHR", "V_ASHR"].iter().any(|shift| {
            let rest = self.name.strip_prefix(shift).map(|rest| rest.trim_start_matches("REV"));
            matches!(rest, Some("_B64_e64" | "_I64_e64"))
        });
        let limit = if self.hardware.generation >= 10 && !is_wide_shift { 2 } else { 1 };
        if writes_lane {
            let message = "WRITELANE instruction violates constant bus restriction";
            return require(scalars.len() <= limit, message);
        }
        let implicit = self.operands.iter().filter(|o| o.is_implicit() && !o.is_def());
        let implicit = (implicit.filter_map(Operand::as_physical))
            .find(|r| matches!(&*r.name, "vcc" | "vcc_lo" | "vcc_hi" | "m0" | "flat_scr"))
            .filter(|register| {
                let mut physical = scalars.iter().filter_map(|operand| operand.as_physical());
                !physical.any(|seen| seen.units.overlaps(register.units))
            });
        let has_literal = self.has_literal()?;
        require(
            scalars.len() + usize::from(has_literal) + usize::from(implicit.is_some()) <= limit,
            "VOP* instruction violates constant bus restriction",
        )?;
        require(
            !has_literal
                || !self.opcode.is(Property::Vop3)
                || self.hardware.has(Feature::Vop3Literals),
            "VOP3 instruction uses literal",
        )
    }
}
