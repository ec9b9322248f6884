//! The text of instructions, registers and block labels.

use super::Put;
use crate::graph::Block;
use crate::ir;
use crate::mir::model::delay;
use crate::mir::model::function::{
    Flag, Function, Home, INSTRUCTION_FLAGS, Instruction, Operand, OperandKind, Printed, Virtual,
};
use crate::mir::model::inline_asm::{self, FIRST_GROUP, Group};
use crate::mir::model::tables::{Expects, Property, Role, Subregister};
use crate::releases::Dialect;
use crate::releases::changes;
use crate::support::digits::{write_number, write_signed};
use crate::support::id::Id;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::mir) enum Layout {
    /// As the analysis shows an instruction: every register with its class.
    Alone,
    /// As a file holds it, fit to be read again.
    InFile,
}

#[derive(Clone, Copy)]
pub(in crate::mir) struct Printer<'a> {
    pub function: &'a Function<'a>,
    pub module: &'a ir::Module,
    pub dialect: Dialect,
    pub layout: Layout,
}

/// One instruction while it is printed.
struct Line<'a> {
    instruction: &'a Instruction<'a>,
    operands: &'a [Operand],
    shows_ties: bool,
    /// One bit for each type index that has been shown.
    shown_types: u8,
    asm_groups: u32,
}

const OPERAND_FLAGS: [(Flag, &str); 5] = [
    (Flag::INTERNAL, "internal "),
    (Flag::DEAD, "dead "),
    (Flag::KILLED, "killed "),
    (Flag::UNDEF, "undef "),
    (Flag::EARLY_CLOBBER, "early-clobber "),
];

impl Printer<'_> {
    /// Writes `bb.1`, `bb.1.name` or `bb.1 (%ir-block.0)`.
    pub fn block(&self, block: Block, out: &mut Vec<u8>) {
        let body = &self.function.body;
        out.put("bb.");
        write_number(block.index() as u64, out);
        out.put(body.text(body.blocks[block].ir_name));
    }

    #[inline]
    pub fn virtual_register(&self, register: Virtual, out: &mut Vec<u8>) {
        let data = &self.function.body.registers[register];
        out.push(b'%');
        if data.is_named() {
            out.put(data.spelling)
        } else {
            write_number(register.index() as u64, out)
        }
    }

    /// Writes the name of a register operand, and nothing for another.
    #[inline]
    pub fn register(&self, operand: &Operand, out: &mut Vec<u8>) {
        match operand.kind {
            OperandKind::Virtual(register, _) => self.virtual_register(register, out),
            OperandKind::Physical(register) => {
                out.push(b'$');
                out.put(&*register.name);
            }
            OperandKind::NoRegister => out.put("$noreg"),
            _ => {}
        }
    }

    pub fn instruction(&self, instruction: &Instruction<'_>, out: &mut Vec<u8>) {
        let operands = self.function.body.operands_of(instruction);
        let shows_ties = self.layout == Layout::Alone || has_unusual_ties(instruction, operands);
        let mut line = Line { instruction, operands, shows_ties, shown_types: 0, asm_groups: 0 };

        let results = operands.iter().take_while(|o| o.is_def() && !o.is_implicit()).count();
        for index in 0..results {
            self.register_operand(&mut line, index, true, out);
            if index + 1 == results { out.put(" = ") } else { out.put(", ") }
        }
        self.flags(instruction, out);
        out.put(instruction.name);
        let is_asm = instruction.opcode.role == Role::InlineAsm;
        for index in results..operands.len() {
            // Alone, the statement's flags follow its text, and the first group follows those.
            if !(is_asm && index == 1 && self.layout == Layout::Alone) {
                if index == results { out.put(" ") } else { out.put(", ") }
            }
            self.operand(&mut line, index, out);
        }
        self.trailer(instruction, results < operands.len(), out);
    }

    fn flags(&self, instruction: &Instruction<'_>, out: &mut Vec<u8>) {
        let mut flags = instruction.flags;
        if self.layout == Layout::Alone {
            flags &= !Instruction::UNPREDICTABLE;
            if !self.dialect.has(changes::ANALYSIS_SHOWS_NOCONVERGENT) {
                flags &= !Instruction::NO_CONVERGENT;
            }
            if !self.dialect.has(changes::ANALYSIS_SHOWS_NUSW) {
                flags &= !Instruction::NO_UNSIGNED_SIGNED_WRAP;
            }
        }
        while flags != 0 {
            out.put(INSTRUCTION_FLAGS[flags.trailing_zeros() as usize]);
            out.push(b' ');
            flags &= flags - 1;
        }
    }

    fn trailer(&self, instruction: &Instruction<'_>, has_operands: bool, out: &mut Vec<u8>) {
        let body = &self.function.body;
        let mut separator = if has_operands { ", " } else { " " };
        if !instruction.annotations.is_empty() {
            out.put(separator);
            out.put(body.text(instruction.annotations));
            separator = if self.layout == Layout::InFile { ", " } else { separator };
        }
        if let Some(location) = instruction.location {
            out.put(separator);
            out.put("debug-location ");
            ir::write_metadata(self.module, location, out);
        }
        for (index, memory) in body.memory_of(instruction).iter().enumerate() {
            out.put(if index == 0 { " :: " } else { ", " });
            out.put(body.text(memory.text));
        }
        if let Some(location) = instruction.location.filter(|_| self.layout == Layout::Alone) {
            out.put("; ");
            ir::write_debug_place(self.module, location, out);
        }
    }

    fn operand(&self, line: &mut Line<'_>, index: usize, out: &mut Vec<u8>) {
        let body = &self.function.body;
        let operand = &line.operands[index];
        if operand.is_register() {
            return self.register_operand(line, index, false, out);
        }
        if !operand.target_flags.is_empty() {
            out.put(body.text(operand.target_flags));
        }
        match operand.kind {
            OperandKind::Immediate(value) => self.immediate(line.instruction, index, value, out),
            OperandKind::Block(block) => {
                out.put("%bb.");
                write_number(block.index() as u64, out);
            }
            OperandKind::Intrinsic(intrinsic) => {
                out.put("intrinsic(@llvm.");
                out.put(intrinsic.name());
                out.push(b')');
            }
            OperandKind::AsmGroup(group) => self.asm_group(line, index, group, out),
            OperandKind::Mask(mask) if self.layout == Layout::Alone => out.put(mask.listing),
            OperandKind::Mask(mask) => out.put(mask.name),
            OperandKind::Printed(Printed::CustomMask, text) if self.layout == Layout::Alone => {
                write_custom_mask(body.text(text), out);
            }
            OperandKind::Printed(_, text) => out.put(body.text(text)),
            OperandKind::Virtual(..) | OperandKind::Physical(_) | OperandKind::NoRegister => {}
        }
    }

    fn register_operand(&self, line: &mut Line<'_>, index: usize, leads: bool, out: &mut Vec<u8>) {
        let operand = &line.operands[index];
        match (operand.is_implicit(), operand.is_def()) {
            (true, true) => out.put("implicit-def "),
            (true, false) => out.put("implicit "),
            (false, true) if !leads => out.put("def "),
            _ => {}
        }
        if operand.has(!(Flag::DEF | Flag::IMPLICIT)) {
            for (_, name) in OPERAND_FLAGS.iter().filter(|(flag, _)| operand.has(*flag)) {
                out.put(name);
            }
            if operand.is_renamable(line.instruction.opcode) {
                out.put("renamable ");
            }
        }
        self.register(operand, out);
        let data = operand.as_virtual().map(|register| &self.function.body.registers[register]);
        if let Some(part) = operand.subregister() {
            out.push(b'.');
            out.put(part.name);
        }
        if let Some(data) = data
            && (self.layout == Layout::Alone || leads || data.def_count == 0)
        {
            match data.home {
                Home::Unassigned => out.put(":_"),
                home => {
                    out.push(b':');
                    out.put(home.name());
                }
            }
        }
        if let Some(def) = operand.tied_to.filter(|_| line.shows_ties) {
            out.put("(tied-def ");
            write_number(def, out);
            out.push(b')');
        }
        if let Some(data) = data.filter(|data| data.ty.is_present() && line.claim_type(index)) {
            out.push(b'(');
            data.ty.write(out);
            out.push(b')');
        }
    }

    fn immediate(
        &self,
        instruction: &Instruction<'_>,
        index: usize,
        value: i64,
        out: &mut Vec<u8>,
    ) {
        match instruction.opcode.role {
            Role::InlineAsm if index + 1 == FIRST_GROUP => self.asm_statement_flags(value, out),
            Role::Subregisters if is_subregister_index(instruction.name, index) => {
                out.put("%subreg.");
                match Subregister::numbered(value) {
                    Some(part) => out.put(part.name),
                    None => write_signed(value, out),
                }
            }
            _ if instruction.name == "S_DELAY_ALU" => delay::write(value, out),
            _ => write_signed(value, out),
        }
    }

    fn asm_statement_flags(&self, flags: i64, out: &mut Vec<u8>) {
        let names = inline_asm::statement_flag_names(flags);
        if self.layout == Layout::Alone {
            return names.for_each(|name| out.put([" [", name, "]"].concat()));
        }
        self.asm_word(flags as u32, |out| out.put(names.collect::<Vec<_>>().join(" ")), out);
    }

    fn asm_group(&self, line: &mut Line<'_>, index: usize, group: Group, out: &mut Vec<u8>) {
        let first = line.operands.get(index + 1);
        let assumed = first.and_then(|operand| self.function.body.class_of(operand));
        if self.layout == Layout::InFile {
            return self.asm_word(group.word, |out| group.write(assumed, out), out);
        }
        out.push(b'$');
        write_number(line.asm_groups, out);
        line.asm_groups += 1;
        out.put(":[");
        group.write(assumed, out);
        out.push(b']');
    }

    /// Writes a flag word in a file: its meaning, or its number with the meaning in a comment.
    fn asm_word(&self, word: u32, meaning: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) {
        if self.dialect.has(changes::SYMBOLIC_ASM_FLAGS) {
            return meaning(out);
        }
        write_number(word, out);
        out.put(" /* ");
        meaning(out);
        out.put(" */");
    }
}

impl Line<'_> {
    /// Whether the operand shows its type. Of those that must share one, only the first does.
    fn claim_type(&mut self, index: usize) -> bool {
        let opcode = self.instruction.opcode;
        match opcode.operands.get(index).map(|rule| rule.expects) {
            Some(Expects::Typed(type_index)) if !opcode.is(Property::Variadic) => {
                let is_first = self.shown_types & 1 << type_index == 0;
                self.shown_types |= 1 << type_index;
                is_first
            }
            _ => true,
        }
    }
}

/// Whether reading the instruction again needs its ties spelt out.
fn has_unusual_ties(instruction: &Instruction<'_>, operands: &[Operand]) -> bool {
    let usual = |index: usize| instruction.opcode.operands.get(index).and_then(|rule| rule.tied_to);
    let mut uses = operands.iter().enumerate().filter(|(_, o)| o.is_register() && !o.is_def());
    uses.any(|(index, operand)| operand.tied_to != usual(index))
}

fn is_subregister_index(opcode: &str, index: usize) -> bool {
    match opcode {
        "REG_SEQUENCE" => index > 1 && index.is_multiple_of(2),
        "EXTRACT_SUBREG" => index == 2,
        // `SUBREG_TO_REG` and `INSERT_SUBREG`.
        _ => index == 3,
    }
}

/// Turns `CustomRegMask($a,$b)` into `<regmask $a $b>`.
fn write_custom_mask(text: &[u8], out: &mut Vec<u8>) {
    const SHOWN: usize = 33;
    let mut registers = text.split(|byte| b"(,)".contains(byte)).filter(|r| r.starts_with(b"$"));
    out.put("<regmask");
    for register in registers.by_ref().take(SHOWN) {
        out.push(b' ');
        out.put(register);
    }
    if let hidden @ 1.. = registers.count() {
        out.put(format!(" and {hidden} more..."));
    }
    out.push(b'>');
}
