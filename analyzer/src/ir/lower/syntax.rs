//! The text and the source places of a lowered function.

use super::Subject;
use crate::frontend::Syntax;
use crate::graph::Block;
use crate::id::Id;
use crate::ir::instruction::{Instruction, Local, Operand};
use crate::ir::print::{LocalNumbering, Printer};
use crate::ir::text::{Spelling, write_number};
use crate::source::DebugLocation;
use crate::ssa::{Inst, Value};

pub struct FunctionSyntax<'a> {
    subject: Subject<'a>,
    numbering: LocalNumbering,
}

impl<'a> FunctionSyntax<'a> {
    pub(super) fn new(subject: Subject<'a>) -> Self {
        Self { subject, numbering: LocalNumbering::of(subject.function) }
    }

    fn printer<'p>(&'p self, out: &'p mut Vec<u8>) -> Printer<'p> {
        Printer::new(self.subject.module, out).within(self.subject.body, &self.numbering)
    }

    /// `None` for an argument.
    fn definition(&self, value: Value) -> Option<Inst> {
        value.index().checked_sub(self.subject.body.argument_count).map(Inst::new)
    }

    fn instruction(&self, inst: Inst) -> &Instruction {
        &self.subject.body.instructions[inst.index()]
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
            Spelling::Numbered(number) => write_number(number.into(), out),
        }
    }

    fn write_definition(&self, value: Value, out: &mut Vec<u8>) {
        match self.definition(value) {
            Some(inst) => self.write_inst(inst, out),
            None => _ = self.printer(out).typed_operand(Operand::Local(Local::new(value.index()))),
        }
        out.push(b'\n');
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        self.printer(out).lone_instruction(self.instruction(inst), self.subject.body);
    }

    fn write_value_name(&self, value: Value, out: &mut Vec<u8>) {
        let argument = Some(Local::new(value.index()));
        let local = self.definition(value).map_or(argument, |inst| self.instruction(inst).result);
        if let Some(spelling) = local.and_then(|local| self.subject.body.locals[local].spelling) {
            spelling.write(b'%', &self.subject.module.symbols, out);
        }
    }

    fn inst_offset(&self, inst: Inst) -> Option<usize> {
        let instruction = self.instruction(inst);
        let is_made_up =
            instruction.result.is_some_and(|it| self.subject.body.locals[it].spelling.is_none());
        (!is_made_up).then_some(instruction.offset as usize)
    }

    fn function_offset(&self) -> usize {
        self.subject.module.globals[self.subject.function].offset as usize
    }

    fn debug_location(&self, inst: Inst) -> Option<DebugLocation> {
        let Subject { module, body, .. } = self.subject;
        module.debug_location(module.attached(body.attachments_of(self.instruction(inst)), "dbg")?)
    }
}
