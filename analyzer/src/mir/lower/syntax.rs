//! The text of a lowered machine function, as the printed analysis shows it.

use rustc_hash::FxHashMap;

use crate::frontend::Syntax;
use crate::graph::Block;
use crate::ir;
use crate::mir::model::function::{Instruction, Operand, Virtual};
use crate::mir::model::tables::Units;
use crate::mir::print::{Printer, Put};
use crate::releases::changes;
use crate::ssa::{Inst, Value};
use crate::support::id::Id;
use crate::support::source::DebugLocation;

pub(super) struct Text<'a> {
    pub printer: Printer<'a>,
    /// The values that follow the virtual registers.
    pub writes: Vec<&'a Operand>,
    /// The instruction that writes each physical register, or `None` if several do.
    pub writers: FxHashMap<Units, Option<usize>>,
}

impl Text<'_> {
    fn instruction(&self, inst: Inst) -> &Instruction<'_> {
        &self.printer.function.body.instructions[inst.index()]
    }

    fn physical_write(&self, value: Value) -> Option<&Operand> {
        let index = value.index().checked_sub(self.printer.function.body.registers.len())?;
        Some(self.writes[index])
    }

    fn has_blank_lines(&self) -> bool {
        self.printer.dialect.has(changes::BLANK_LINE_AFTER_INSTRUCTIONS)
    }
}

impl Syntax for Text<'_> {
    fn name(&self) -> &[u8] {
        self.printer.module.global_name(self.printer.function.global)
    }

    fn write_header(&self, out: &mut Vec<u8>) {
        out.put("MachineUniformityInfo for function: ");
        if self.printer.dialect.has(changes::HEADER_HAS_SIGIL) {
            ir::write_global(self.printer.module, self.printer.function.global, out);
        } else {
            out.put(self.name());
        }
        out.push(b'\n');
    }

    fn write_block(&self, block: Block, out: &mut Vec<u8>) {
        self.printer.block(block, out);
    }

    fn write_definition(&self, value: Value, out: &mut Vec<u8>) {
        let writer = if let Some(operand) = self.physical_write(value) {
            self.printer.register(operand, out);
            operand.as_physical().and_then(|register| self.writers[&register.units])
        } else {
            let register = Virtual::new(value.index());
            self.printer.virtual_register(register, out);
            self.printer.function.body.registers[register].only_writer()
        };
        if let Some(writer) = writer {
            out.put(": ");
            self.write_inst(Inst::new(writer), out);
            out.push(b'\n');
        }
        if self.has_blank_lines() {
            out.push(b'\n');
        }
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        self.printer.instruction(self.instruction(inst), out);
    }

    fn inst_line_end(&self) -> &'static [u8] {
        if self.has_blank_lines() { b"\n\n" } else { b"\n" }
    }

    fn write_value_name(&self, value: Value, out: &mut Vec<u8>) {
        if let Some(operand) = self.physical_write(value) {
            return self.printer.register(operand, out);
        }
        out.push(b'%');
        out.put(self.printer.function.body.registers[Virtual::new(value.index())].spelling);
    }

    fn inst_offset(&self, inst: Inst) -> Option<usize> {
        Some(self.instruction(inst).offset as usize)
    }

    fn function_offset(&self) -> usize {
        self.printer.function.header().get("name").key_offset()
    }

    fn debug_locations(&self, inst: Inst) -> Vec<DebugLocation> {
        self.printer.module.debug_locations(self.instruction(inst).location)
    }
}
