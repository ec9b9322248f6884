//! One instruction as the rules see it, and the form that a rule takes in a table.
//!
//! Its operands are found by place or by the name that the opcode's row gives them. Those that go
//! by name rely on `operands` having counted them.

use std::fmt::Display;

use super::Subject;
use crate::mir::model::function::{Body, Instruction, MemoryOperand, Operand};
use crate::mir::model::hardware::Feature;
use crate::mir::model::tables::{Bank, Opcode, OperandRule, Property, RegisterClass, Role};
use crate::mir::model::types::Type;
use crate::support::error::{Fault, Result};

/// What must hold, in words and as a test. A table's rules may rely on those above them.
pub(super) type Rule = (&'static str, fn(&Site<'_>) -> bool);

pub(super) struct Site<'a> {
    pub subject: &'a Subject<'a>,
    pub body: &'a Body<'a>,
    pub instruction: &'a Instruction<'a>,
    pub name: &'a str,
    pub opcode: &'static Opcode,
    pub operands: &'a [Operand],
}

impl<'a> Site<'a> {
    #[inline]
    pub fn obeys(&self, rules: &[Rule]) -> Result<()> {
        rules.iter().try_for_each(|(words, holds)| self.require(holds(self), words))
    }

    #[inline]
    pub fn require(&self, holds: bool, words: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.fault(self.instruction.offset, words)) }
    }

    #[inline]
    pub fn require_of(&self, operand: &Operand, holds: bool, words: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.fault(operand.offset, words)) }
    }

    #[cold]
    pub fn fault(&self, offset: u32, words: impl Display) -> Fault {
        self.subject.fault(offset as usize, format_args!("{}: {words}", self.name))
    }

    pub fn is(&self, property: Property) -> bool {
        self.opcode.is(property)
    }

    pub fn processor_has(&self, feature: Feature) -> bool {
        self.subject.function.hardware.has(feature)
    }

    pub fn generation(&self) -> u8 {
        self.subject.function.hardware.generation
    }

    pub fn memory(&self) -> &'a [MemoryOperand] {
        self.body.memory_of(self.instruction)
    }

    /// Whether this is inline assembly with one of the statement's flags set.
    pub fn has_asm_flag(&self, flag: i64) -> bool {
        self.opcode.role == Role::InlineAsm && self.immediate(1).is_some_and(|it| it & flag != 0)
    }

    /// Absent unless a virtual register with a type stands there.
    pub fn ty(&self, index: usize) -> Type {
        self.operands.get(index).map(|operand| self.body.type_of(operand)).unwrap_or_default()
    }

    pub fn immediate(&self, index: usize) -> Option<i64> {
        self.operands.get(index)?.as_immediate()
    }

    /// The operands that the opcode's row describes, each with its description.
    pub fn described(&self) -> impl Iterator<Item = (&'a Operand, &'static OperandRule)> + use<'a> {
        self.operands.iter().zip(self.opcode.operands.iter().copied())
    }

    pub fn sources(&self) -> impl Iterator<Item = (&'a Operand, &'static OperandRule)> + use<'a> {
        self.described().filter(|(_, rule)| matches!(rule.name, "src0" | "src1" | "src2"))
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.opcode.operands.iter().position(|rule| rule.name == name)
    }

    pub fn named(&self, name: &str) -> Option<&'a Operand> {
        self.index_of(name).map(|index| &self.operands[index])
    }

    /// The value of an immediate, or zero if there is none.
    pub fn value(&self, name: &str) -> i64 {
        self.named(name).and_then(Operand::as_immediate).unwrap_or(0)
    }

    pub fn bank(&self, name: &str) -> Option<Bank> {
        self.body.bank_of(self.named(name)?)
    }

    /// The class that an operand needs on this processor, at this wave size.
    pub fn class_for(&self, rule: &OperandRule) -> Option<&'static RegisterClass> {
        let function = self.subject.function;
        rule.class(function.subtarget.wave_size == 32, function.hardware.aligns_tuples())
    }
}
