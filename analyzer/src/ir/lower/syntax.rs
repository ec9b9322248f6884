//! The text and the source places of a lowered function.

use super::Subject;
use crate::frontend::Syntax;
use crate::graph::Block;
use crate::ir::model::instruction::{Instruction, Local, Operand};
use crate::ir::model::numbering::LocalNumbering;
use crate::ir::model::text::Spelling;
use crate::ir::print::Printer;
use crate::ssa::{Inst, Value};
use crate::support::digits::write_number;
use crate::support::id::Id;
use crate::support::source::DebugLocation;

pub struct FunctionSyntax<'a> {
    subject: Subject<'a>,
    numbering: LocalNumbering,
    /// Empty if each instruction is the one with its own index.
    origins: Vec<Origin>,
}

/// The instruction of the text that a lowered one is, or stands next to.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub instruction: usize,
    is_hidden: bool,
}

impl Origin {
    pub fn shown(instruction: usize) -> Self {
        Self { instruction, is_hidden: false }
    }

    pub fn hidden(instruction: usize) -> Self {
        Self { instruction, is_hidden: true }
    }
}

impl<'a> FunctionSyntax<'a> {
    pub(super) fn new(subject: Subject<'a>, origins: Vec<Origin>) -> Self {
        Self { subject, numbering: LocalNumbering::of(subject.function), origins }
    }

    fn printer<'p>(&'p self, out: &'p mut Vec<u8>) -> Printer<'p> {
        Printer::new(self.subject.module, out).within(self.subject.body, &self.numbering)
    }

    /// `None` for an argument.
    fn definition(&self, value: Value) -> Option<&Instruction> {
        self.subject
            .body
            .instructions
            .get(value.index().checked_sub(self.subject.body.argument_count)?)
    }

    fn instruction(&self, inst: Inst) -> &Instruction {
        let index = self.origins.get(inst.index()).map_or(inst.index(), |it| it.instruction);
        &self.subject.body.instructions[index]
    }
}

impl Syntax for FunctionSyntax<'_> {
    fn name(&self) -> &[u8] {
        self.subject.module.global_name(self.subject.function)
    }

    fn write_header(&self, out: &mut Vec<u8>) {
        for part in [b"UniformityInfo for function '", self.name(), b"':\n"] {
            out.extend_from_slice(part);
        }
    }

    fn write_block(&self, block: Block, out: &mut Vec<u8>) {
        let Subject { module, body, .. } = self.subject;
        match body.locals[body.blocks[block].label].printed {
            Spelling::Named(name) => out.extend_from_slice(&module.symbols[name]),
            Spelling::Numbered(number) => write_number(number, out),
        }
    }

    fn write_definition(&self, value: Value, out: &mut Vec<u8>) {
        match self.definition(value) {
            Some(own) => _ = self.printer(out).lone_instruction(own, self.subject.body),
            None => _ = self.printer(out).typed_operand(Operand::Local(Local::new(value.index()))),
        }
        out.push(b'\n');
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        self.printer(out).lone_instruction(self.instruction(inst), self.subject.body);
    }

    fn is_debug_marker(&self, inst: Inst) -> bool {
        let Subject { module, body, .. } = self.subject;
        let name = module.called_intrinsic(self.instruction(inst), body);
        name.is_some_and(|name| name.starts_with("dbg.") || name == "pseudoprobe")
    }

    fn write_value_name(&self, value: Value, out: &mut Vec<u8>) {
        let argument = Some(Local::new(value.index())).filter(|_| !self.is_hidden_value(value));
        let local = self.definition(value).map_or(argument, |own| own.result);
        if let Some(spelling) = local.and_then(|local| self.subject.body.locals[local].spelling) {
            spelling.write(b'%', &self.subject.module.symbols, out);
        }
    }

    fn inst_offset(&self, inst: Inst) -> Option<usize> {
        let instruction = self.instruction(inst);
        let is_made_up =
            instruction.result.is_some_and(|it| self.subject.body.locals[it].spelling.is_none());
        (!is_made_up && !self.is_hidden(inst)).then_some(instruction.offset as usize)
    }

    fn function_offset(&self) -> usize {
        self.subject.module.globals[self.subject.function].offset as usize
    }

    fn is_hidden(&self, inst: Inst) -> bool {
        self.origins.get(inst.index()).is_some_and(|origin| origin.is_hidden)
    }

    fn is_hidden_value(&self, value: Value) -> bool {
        value.index() >= self.subject.body.argument_count + self.subject.body.instructions.len()
    }

    fn nearest_offset(&self, inst: Inst) -> usize {
        self.instruction(inst).offset as usize
    }

    fn debug_locations(&self, inst: Inst) -> Vec<DebugLocation> {
        let Subject { module, body, .. } = self.subject;
        module.debug_locations(module.attached(body.attachments_of(self.instruction(inst)), "dbg"))
    }
}
