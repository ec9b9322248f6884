//! One instruction: results, flags, opcode, operands, and what may follow them.

use super::Parser;
use super::lexer::Kind;
use crate::ir;
use crate::mir::model::function::{
    Flag, INSTRUCTION_FLAGS, Instruction, Operand, OperandKind, Span,
};
use crate::mir::model::inline_asm::{FIRST_GROUP, Group};
use crate::mir::model::tables::{Opcode, PhysicalRegister, Property, RegisterClass, Role};
use crate::releases::changes;
use crate::support::digits::write_number;
use crate::support::error::{Fault, Result};

/// What may follow the operands, in the order that it must.
const ANNOTATIONS: [&str; 8] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
];

impl<'a> Parser<'a, '_> {
    /// Reads up to the end of the line, or to the `{` that opens a bundle.
    pub(super) fn instruction(&mut self, is_bundled: bool) -> Result<()> {
        let offset = self.token.offset as u32;
        let first = self.body.operands.len();
        self.results()?;
        let flags = self.instruction_flags()?;
        let (name, opcode) = self.opcode()?;
        self.operands(name, opcode, first)?;
        let end_of_operands = self.token.offset;
        let opcode = self.fitting_form(opcode, first);

        let (mut debug_number, mut annotations, mut location) = (0, Span::default(), None);
        if self.token.kind == Kind::Word {
            (debug_number, annotations) = self.capture(Self::annotations)?;
            location = self.location()?;
        }
        let memory = self.memory_operands()?;
        let opens_bundle = self.is_at(b'{') && (memory.is_empty() || name == "BUNDLE");
        if !self.is_at_line_end() && !opens_bundle {
            return Err(self.fault("expected the end of the instruction"));
        }
        self.check_implicit_operands(opcode, first, end_of_operands)?;
        self.arrange_operands(opcode, first, is_bundled)?;
        self.note_writes(first);
        let operands = Span::new(first, self.body.operands.len());
        self.body.instructions.push(Instruction {
            offset,
            name,
            opcode,
            flags,
            is_bundled,
            operands,
            memory,
            annotations,
            debug_number,
            location,
        });
        Ok(())
    }

    fn results(&mut self) -> Result<()> {
        if !self.is_at_register() {
            return Ok(());
        }
        while self.is_at_register() {
            let operand = self.register_operand(Flag::DEF)?;
            self.body.operands.push(operand);
            if !self.eat(b',')? {
                break;
            }
        }
        self.expect(b'=')
    }

    fn instruction_flags(&mut self) -> Result<u32> {
        let mut flags = 0;
        while self.word().first().is_some_and(u8::is_ascii_lowercase) {
            let index = INSTRUCTION_FLAGS.iter().position(|name| name.as_bytes() == self.word());
            let Some(index) = index.filter(|_| self.knows_word()) else { break };
            flags |= 1 << index;
            self.advance()?;
        }
        Ok(flags)
    }

    fn opcode(&mut self) -> Result<(&'a str, &'static Opcode)> {
        let token = self.take(Kind::Word, "a machine instruction")?;
        let dialect = self.context.dialect;
        if let Some(opcode) = Opcode::named(token.text, self.column) {
            return Ok((&opcode.name, opcode));
        }
        let name = str::from_utf8(token.text).unwrap_or_default();
        match dialect.sound.then(|| Opcode::in_any_release(token.text).next()).flatten() {
            Some(opcode) => Ok((name, opcode)),
            None if dialect.sound && token.text[0].is_ascii_uppercase() => {
                Ok((name, Opcode::unknown()))
            }
            None if Opcode::may_exist(token.text) => Err(Fault::unsupported(
                token.offset,
                format!("the opcode {name} is not in our tables"),
            )),
            None => {
                let message = format!("unknown machine instruction name '{name}'");
                Err(Fault::invalid(token.offset, message))
            }
        }
    }

    /// Our own analysis reads any release's code, so it takes the form that has these operands.
    fn fitting_form(&self, opcode: &'static Opcode, first: usize) -> &'static Opcode {
        if !self.context.dialect.sound || opcode.is(Property::Variadic) {
            return opcode;
        }
        let explicit = self.body.operands[first..].iter().filter(|it| !it.is_implicit()).count();
        let fits = |form: &&Opcode| {
            form.operands.len() == explicit && self.missing_implicit_operand(form, first).is_none()
        };
        Opcode::in_any_release(opcode.name.as_bytes()).find(fits).unwrap_or(opcode)
    }

    fn is_past_operands(&self) -> bool {
        match self.token.kind {
            Kind::Newline | Kind::End | Kind::DoubleColon | Kind::Mark(b'{') => true,
            Kind::Word => {
                let word = self.token.text;
                word == b"debug-location" || ANNOTATIONS.iter().any(|name| name.as_bytes() == word)
            }
            _ => false,
        }
    }

    /// Moves past the comma after an operand, unless nothing but memory operands can follow.
    fn separator(&mut self) -> Result<()> {
        if self.eat(b',')? || (self.token.kind != Kind::Word && self.is_past_operands()) {
            return Ok(());
        }
        Err(self.fault("expected ',' before the next machine operand"))
    }

    fn operands(&mut self, name: &str, opcode: &Opcode, first: usize) -> Result<()> {
        while !self.is_past_operands() {
            let operand = self.operand(name, opcode, self.body.operands.len() - first)?;
            self.body.operands.push(operand);
            self.separator()?;
        }
        Ok(())
    }

    /// Returns the `debug-instr-number`, or zero.
    fn annotations(&mut self) -> Result<u32> {
        let (start, mut debug_number) = (self.body.texts.len(), 0);
        for name in ANNOTATIONS {
            if !self.knows_word() || !self.eat_word(name)? {
                continue;
            }
            self.emit(if self.body.texts.len() == start { "" } else { ", " });
            self.emit(name);
            self.emit(" ");
            match name {
                "pre-instr-symbol" | "post-instr-symbol" => self.symbol()?,
                "deactivation-symbol" => self.global_name().map(drop)?,
                "cfi-type" | "debug-instr-number" => {
                    let number: u32 =
                        self.unsigned(&format!("an integer literal after '{name}'"))?;
                    write_number(number, &mut self.body.texts);
                    debug_number = if name == "cfi-type" { 0 } else { number };
                }
                _ => self.numbered_metadata().map(drop)?,
            }
            if matches!(name, "cfi-type" | "debug-instr-number") {
                self.eat(b',')?;
            } else if name != "deactivation-symbol" {
                self.separator()?;
            }
        }
        Ok(debug_number)
    }

    fn location(&mut self) -> Result<Option<ir::Node>> {
        if !self.eat_word("debug-location")? {
            return Ok(None);
        }
        let offset = self.token.offset;
        if self.token.kind != Kind::Metadata {
            return Err(self.fault("expected a metadata node after 'debug-location'"));
        }
        let node = self.module_metadata()?;
        if !self.module.is_debug_location(node) {
            return Err(Fault::invalid(offset, "referenced metadata is not a DILocation"));
        }
        Ok(Some(node))
    }

    fn check_implicit_operands(&self, opcode: &Opcode, first: usize, offset: usize) -> Result<()> {
        let Some((register, is_def)) = self.missing_implicit_operand(opcode, first) else {
            return Ok(());
        };
        let keyword = if is_def { "implicit-def" } else { "implicit" };
        let message = format!("missing implicit register operand '{keyword} ${}'", register.name);
        Err(Fault::invalid(offset, message))
    }

    fn missing_implicit_operand(
        &self,
        opcode: &Opcode,
        first: usize,
    ) -> Option<(&'static PhysicalRegister, bool)> {
        if opcode.is(Property::Variadic) || opcode.is(Property::Call) {
            return None;
        }
        // LLVM cannot read the `$vcc_lo` that it prints for a wave of 32, but we should.
        let stands_for = |given: &PhysicalRegister, wanted: &PhysicalRegister| {
            given == wanted || (self.context.dialect.sound && given.units.overlaps(wanted.units))
        };
        opcode.implicit.iter().copied().find(|&(register, is_def)| {
            !self.body.operands[first..].iter().any(|operand| {
                operand.is_def() == is_def
                    && operand.as_physical().is_some_and(|given| stands_for(given, register))
            })
        })
    }

    /// Puts implicit operands last, and adds what the opcode implies about the others.
    fn arrange_operands(&mut self, opcode: &Opcode, first: usize, is_bundled: bool) -> Result<()> {
        if opcode.role == Role::InlineAsm {
            self.mark_asm_groups(first);
            return check_ties(&self.body.operands[first..]);
        }
        let operands = &mut self.body.operands[first..];
        if !operands.is_sorted_by_key(Operand::is_implicit) {
            operands.sort_by_key(Operand::is_implicit);
        }
        check_ties(operands)?;
        for (operand, rule) in operands.iter_mut().zip(&opcode.operands) {
            if operand.is_register() && !operand.is_implicit() {
                operand.flags |=
                    if rule.is_early_clobber { Flag::EARLY_CLOBBER } else { Flag::empty() };
                operand.tied_to = operand.tied_to.or(rule.tied_to.filter(|_| !operand.is_def()));
            }
        }
        if self.subtarget.wave_size == 32
            && !is_bundled
            && self.context.dialect.has(changes::NARROWS_IMPLICIT_VCC)
        {
            operands.iter_mut().filter(|operand| operand.is_implicit()).for_each(narrow_vcc);
        }
        Ok(())
    }

    /// Turns the numbers that open groups of inline assembly's operands into groups.
    fn mark_asm_groups(&mut self, first: usize) {
        let knows_numbers = !self.context.dialect.has(changes::NEWER_THAN_TABLES);
        let mut index = first + FIRST_GROUP;
        while let Some(operand) = self.body.operands.get_mut(index) {
            if let OperandKind::Immediate(word) = operand.kind {
                let mut group = Group { word: word as u32, class: None };
                let number = group.class_number().filter(|_| knows_numbers);
                group.class =
                    number.and_then(|number| RegisterClass::numbered(number, self.column));
                operand.kind = OperandKind::AsmGroup(group);
            }
            let OperandKind::AsmGroup(group) = operand.kind else { break };
            index += 1 + group.operand_count();
        }
    }

    fn note_writes(&mut self, first: usize) {
        let index = self.body.instructions.len() as u32;
        for operand in self.body.operands[first..].iter().filter(|operand| operand.is_def()) {
            if let OperandKind::Virtual(register, part) = operand.kind {
                let data = &mut self.body.registers[register];
                data.def_count += 1;
                data.writers = Some((data.writers.map_or(index, |(first, _)| first), index));
                data.is_written_in_part |= part.is_some();
            }
        }
    }
}

fn narrow_vcc(operand: &mut Operand) {
    if let OperandKind::Physical(register) = &mut operand.kind
        && &*register.name == "vcc"
    {
        *register = PhysicalRegister::named(b"vcc_lo").unwrap_or(register);
    }
}

fn check_ties(operands: &[Operand]) -> Result<()> {
    for (index, operand) in operands.iter().enumerate() {
        let Some(def) = operand.tied_to else { continue };
        let invalid = format_args!("use of invalid tied-def operand index '{def}'");
        let message = match operands.get(usize::from(def)) {
            None => format!("{invalid}; instruction has only {} operands", operands.len()),
            Some(tied) if !tied.is_def() => {
                format!("{invalid}; the operand #{def} isn't a defined register")
            }
            Some(_) if operands[..index].iter().any(|earlier| earlier.tied_to == Some(def)) => {
                format!("the tied-def operand #{def} is already tied with another register operand")
            }
            Some(_) => continue,
        };
        return Err(Fault::invalid(operand.offset as usize, message));
    }
    Ok(())
}
