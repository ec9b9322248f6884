//! The flag words of `INLINEASM`: one for the whole statement, and one for each group of operands.

use super::function::{Operand, OperandKind};
use super::tables::RegisterClass;
use crate::support::digits::write_number;

/// The statement's flags, in the order that they are printed.
pub(in crate::mir) const STATEMENT_FLAGS: [(&str, i64); 6] = [
    ("sideeffect", 1),
    ("mayload", MAY_LOAD),
    ("maystore", MAY_STORE),
    ("isconvergent", IS_CONVERGENT),
    ("alignstack", 2),
    ("unwind", 64),
];
pub(in crate::mir) const INTEL_DIALECT: i64 = 4;
pub(in crate::mir) const MAY_LOAD: i64 = 8;
pub(in crate::mir) const MAY_STORE: i64 = 16;
pub(in crate::mir) const IS_CONVERGENT: i64 = 32;

/// The text and the statement's flags come first.
pub(in crate::mir) const FIRST_GROUP: usize = 2;

const KINDS: [&str; 8] = ["", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "mem"];
const MEMORY_CONSTRAINTS: &str = "? es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p";
const TIED: u32 = 1 << 31;
const FOLDABLE: u32 = 1 << 30;

pub(in crate::mir) fn statement_flag_names(flags: i64) -> impl Iterator<Item = &'static str> {
    let names = STATEMENT_FLAGS.into_iter().filter(move |(_, bit)| flags & bit != 0);
    let dialect = if flags & INTEL_DIALECT == 0 { "attdialect" } else { "inteldialect" };
    names.map(|(name, _)| name).chain([dialect])
}

#[derive(Clone, Copy, Debug)]
pub(in crate::mir) struct Group {
    pub word: u32,
    /// The class that the word numbers. Each release has its own numbers, so it may be unknown.
    pub class: Option<&'static RegisterClass>,
}

impl Group {
    /// A group of one operand, from the name of its kind.
    pub fn of_kind(name: &[u8]) -> Option<Self> {
        let kind = KINDS.iter().position(|kind| kind.as_bytes() == name)?;
        Some(Self { word: kind as u32 | 1 << 3, class: None })
    }

    pub fn tied_to(self, group: u16) -> Self {
        Self { word: self.word | TIED | u32::from(group) << 16, ..self }
    }

    /// Adds a memory constraint or a register class, as suits the kind.
    pub fn constrained_by(self, name: &[u8]) -> Option<Self> {
        if self.is_memory() {
            let code = MEMORY_CONSTRAINTS.split(' ').position(|code| code.as_bytes() == name)?;
            return Some(Self { word: self.word | (code as u32) << 16, ..self });
        }
        Some(Self { word: self.word | 1 << 16, class: Some(RegisterClass::titled(name)?) })
    }

    pub fn operand_count(self) -> usize {
        (self.word as usize & 0xffff) >> 3
    }

    pub fn has_kind(self) -> bool {
        !self.kind().is_empty()
    }

    pub fn is_result(self) -> bool {
        matches!(self.kind(), "regdef" | "regdef-ec")
    }

    pub fn class_number(self) -> Option<u32> {
        let has_class = self.word & TIED == 0 && self.kind() != "imm" && !self.is_memory();
        (self.word >> 16 & 0x3fff).checked_sub(1).filter(|_| has_class)
    }

    /// Writes `regdef:VGPR_32`. `assumed` stands in for a class whose number is unknown.
    pub fn write(self, assumed: Option<&RegisterClass>, out: &mut Vec<u8>) {
        out.extend_from_slice(self.kind().as_bytes());
        let data = self.word >> 16 & 0x7fff;
        let constraint = if self.is_memory() {
            MEMORY_CONSTRAINTS.split(' ').nth(data as usize)
        } else {
            self.class_number().and(self.class.or(assumed)).map(|class| class.title)
        };
        if let Some(constraint) = constraint {
            out.push(b':');
            out.extend_from_slice(constraint.as_bytes());
        }
        if self.word & TIED != 0 {
            out.extend_from_slice(b" tiedto:$");
            write_number(data, out);
        } else if self.word & FOLDABLE != 0 && self.kind().starts_with("reg") {
            out.extend_from_slice(b" foldable");
        }
    }

    fn kind(self) -> &'static str {
        KINDS[self.word as usize & 7]
    }

    fn is_memory(self) -> bool {
        self.kind() == "mem"
    }
}

/// Each group among an instruction's operands, with as many of its own as are there.
pub(in crate::mir) fn groups(operands: &[Operand]) -> impl Iterator<Item = (Group, &[Operand])> {
    operands.iter().enumerate().filter_map(|(index, operand)| {
        let OperandKind::AsmGroup(group) = operand.kind else { return None };
        let rest = &operands[index + 1..];
        Some((group, &rest[..rest.len().min(group.operand_count())]))
    })
}
