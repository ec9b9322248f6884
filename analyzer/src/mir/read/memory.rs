//! Memory operands: `:: (volatile load (s32) from %ir.p + 4, align 8, addrspace 1)`.

use super::lexer::Kind;
use super::{Parser, look_up};
use crate::ir;
use crate::mir::model::function::{MemoryOperand, Span};
use crate::mir::model::types::{Element, Type};
use crate::support::digits::write_number;
use crate::support::error::{Fault, Result};

/// In the order that they are printed, as are the next.
const FLAGS: [&str; 8] = [
    "volatile",
    "non-temporal",
    "dereferenceable",
    "invariant",
    "\"amdgpu-noclobber\"",
    "\"amdgpu-last-use\"",
    "\"amdgpu-cooperative\"",
    "\"amdgpu-thread-private\"",
];
const METADATA: [&str; 5] = ["tbaa", "alias.scope", "noalias", "noalias.addrspace", "range"];
const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

const CONSTANT_SPACE: u32 = 4;
const PRIVATE_SPACE: u32 = 5;

impl Parser<'_, '_> {
    pub(super) fn memory_operands(&mut self) -> Result<Span> {
        let start = self.body.memory.len();
        if self.token.kind == Kind::DoubleColon {
            self.advance()?;
            while !self.is_at_line_end() {
                let (operand, text) = self.capture(Self::memory_operand)?;
                self.body.memory.push(MemoryOperand { text, ..operand });
                if self.is_at_line_end() || self.is_at(b'{') {
                    break;
                }
                if !self.eat(b',')? {
                    return Err(self.fault("expected ',' before the next machine memory operand"));
                }
            }
        }
        Ok(Span::new(start, self.body.memory.len()))
    }

    fn memory_operand(&mut self) -> Result<MemoryOperand> {
        self.expect(b'(')?;
        self.emit("(");
        self.memory_flags()?;
        let (loads, stores) = (self.eat_word("load")?, self.eat_word("store")?);
        let (access, preposition) = match (loads, stores) {
            (true, true) => ("load store ", "on"),
            (true, false) => ("load ", "from"),
            (false, true) => ("store ", "into"),
            (false, false) => return Err(self.fault("expected 'load' or 'store' memory operation")),
        };
        self.emit(access);
        let ordering = self.atomicity()?;
        let ty = self.memory_type()?;
        let mut operand = MemoryOperand { loads, stores, ordering, ty, ..MemoryOperand::default() };
        let mut offset = 0;
        if self.token.kind == Kind::Word {
            (operand.address_space, offset) = self.address(preposition)?;
        }
        self.memory_properties(&mut operand, offset)?;
        self.emit(")");
        self.expect(b')')?;
        Ok(operand)
    }

    fn memory_flags(&mut self) -> Result<()> {
        let mut given = [false; FLAGS.len()];
        while let Some(index) = FLAGS.iter().position(|flag| flag.as_bytes() == self.token.text)
            && matches!(self.token.kind, Kind::Word | Kind::String)
            && self.knows_word()
        {
            if std::mem::replace(&mut given[index], true) {
                return Err(self.fault(format!("duplicate '{}' memory operand flag", FLAGS[index])));
            }
            self.advance()?;
        }
        for (flag, _) in FLAGS.iter().zip(given).filter(|&(_, is_given)| is_given) {
            self.emit(flag);
            self.emit(" ");
        }
        Ok(())
    }

    /// Reads a scope and up to two orderings, and returns the first of those.
    fn atomicity(&mut self) -> Result<&'static str> {
        if self.eat_word("syncscope")? {
            self.expect(b'(')?;
            let scope = self.take(Kind::String, "string constant")?.text;
            self.expect(b')')?;
            if scope != b"\"\"" {
                self.emit([b"syncscope(", scope, b") "].concat());
            }
        }
        let mut orderings = [""; 2];
        for ordering in &mut orderings {
            if let Some(name) = ORDERINGS.iter().find(|name| name.as_bytes() == self.word()) {
                *ordering = name;
                self.advance()?;
                self.emit(name);
                self.emit(" ");
            }
        }
        Ok(orderings[0])
    }

    fn memory_type(&mut self) -> Result<Type> {
        if self.eat_word("unknown-size")? {
            self.emit("unknown-size");
            return Ok(Type::default());
        }
        let ty = if self.eat(b'(')? {
            let ty = self.low_level_type()?;
            self.expect(b')')?;
            ty
        } else {
            let bytes: u32 = self.unsigned(
                "memory LLT, the size integer literal or 'unknown-size' after memory operation",
            )?;
            Type::single(Element::Scalar, bytes.wrapping_mul(8))
        };
        self.emit("(");
        ty.write(&mut self.body.texts);
        self.emit(")");
        Ok(ty)
    }

    /// Reads `from %ir.p + 4`, and returns the address space and the offset.
    fn address(&mut self, preposition: &str) -> Result<(u32, i64)> {
        if !self.eat_word(preposition)? {
            return Err(self.fault(format!("expected '{preposition}'")));
        }
        let start = self.body.texts.len();
        self.emit(" ");
        self.emit(preposition);
        self.emit(" ");
        let is_unknown = self.word() == b"unknown-address";
        let address_space = self.base_address()?;
        let offset = self.offset()?;
        if is_unknown && offset == 0 {
            self.body.texts.truncate(start);
        }
        Ok((address_space, offset))
    }

    /// Emits what an access is relative to, and returns its address space.
    fn base_address(&mut self) -> Result<u32> {
        let token = self.token;
        let address_space = match token.kind {
            Kind::Word => return self.pseudo_address(),
            Kind::Stack | Kind::FixedStack => return self.object().map(|()| PRIVATE_SPACE),
            Kind::Global => {
                let global = self.global_name()?;
                return Ok(self.module.global_address_space(global));
            }
            Kind::IrValue => {
                let local = look_up(token, |reference| self.module.local(self.global, reference));
                let local = local.ok_or_else(|| {
                    self.fault(format!(
                        "use of undefined IR value '%ir.{}'",
                        token.text.escape_ascii()
                    ))
                })?;
                let out = &mut self.body.texts;
                out.extend_from_slice(b"%ir.");
                match local.name {
                    Some(name) => ir::write_name(name, out),
                    None => write_number(local.slot, out),
                }
                local.is_pointer.then_some(local.address_space)
            }
            Kind::Constant => self.constant_address()?,
            _ => return Err(self.fault("expected an IR value reference")),
        };
        self.advance()?;
        address_space.ok_or_else(|| Fault::invalid(token.offset, "expected a pointer IR value"))
    }

    fn constant_address(&mut self) -> Result<Option<u32>> {
        let text = &self.token.text[1..self.token.text.len() - 1];
        let start = self.body.texts.len();
        self.emit("`");
        let (constant, len) = self.constant(text, self.token.offset + 1)?;
        // A global needs no quotes, and no type.
        let printed = &self.body.texts[start..];
        let sigil = memchr::memchr(b'@', printed).filter(|_| !printed.ends_with(b")"));
        match sigil {
            Some(sigil) => drop(self.body.texts.drain(start..start + sigil)),
            None => self.emit("`"),
        }
        if !text[len..].trim_ascii().is_empty() {
            return Err(Fault::invalid(self.token.offset + 1 + len, "expected end of string"));
        }
        Ok(self.module.constant_address_space(constant))
    }

    fn pseudo_address(&mut self) -> Result<u32> {
        let word = self.word();
        let address_space = match word {
            b"unknown-address" | b"custom" => 0,
            b"stack" => PRIVATE_SPACE,
            b"got" | b"jump-table" | b"constant-pool" | b"call-entry" => CONSTANT_SPACE,
            _ => return Err(self.fault("expected an IR value reference")),
        };
        self.advance()?;
        self.emit(word);
        if matches!(word, b"custom" | b"call-entry") {
            self.emit(" ");
            match (word, self.token.kind) {
                (b"custom", _) if self.token.text != b"\"GWSResource\"" => {
                    return Err(self.fault("unknown custom pseudo source value"));
                }
                (b"custom", _) => self.advance().map(|name| self.emit(name.text))?,
                (_, Kind::Global) => drop(self.global_name()?),
                _ => self.external_symbol()?,
            }
        }
        Ok(address_space)
    }

    /// Reads the alignment, metadata and address space, which may come in any order.
    fn memory_properties(&mut self, operand: &mut MemoryOperand, offset: i64) -> Result<()> {
        let start = self.body.texts.len();
        let size = operand.ty.bytes();
        let mut base_alignment = size.next_power_of_two();
        let mut metadata = [Span::default(); METADATA.len()];
        while self.eat(b',')? {
            let token = self.advance()?;
            match (token.kind, token.text) {
                (Kind::Word, b"addrspace") => {
                    operand.address_space =
                        self.unsigned("an integer literal after 'addrspace'")?;
                }
                (Kind::Word, b"basealign") => base_alignment = self.alignment()?,
                (Kind::Word, b"align") => {
                    base_alignment = self.alignment()?;
                    if offset.cast_unsigned() & (base_alignment - 1) != 0 {
                        return Err(self.fault("specified alignment is more aligned than offset"));
                    }
                }
                (Kind::Metadata, name)
                    if let Some(index) = METADATA.iter().position(|m| m.as_bytes() == name) =>
                {
                    let (node, text) = self.capture(Self::numbered_metadata)?;
                    metadata[index] = text;
                    if name == b"range" {
                        let bits = node.and_then(|node| self.module.range_bits(node));
                        operand.range_bits = Some(bits.unwrap_or(0));
                    }
                }
                _ => {
                    let message = "expected 'align' or '!tbaa' or '!alias.scope' or '!noalias' \
                                   or '!range' or '!noalias.addrspace'";
                    return Err(Fault::invalid(token.offset, message));
                }
            }
        }

        let unordered = start..self.body.texts.len();
        let alignment = 1 << (base_alignment | offset.cast_unsigned()).trailing_zeros();
        if !operand.ty.is_present() || (size != 0 && alignment != size) {
            self.emit_property(", align ", alignment);
        }
        if alignment != base_alignment {
            self.emit_property(", basealign ", base_alignment);
        }
        for (name, node) in METADATA.iter().zip(metadata).filter(|(_, node)| !node.is_empty()) {
            self.emit([", !", name, " "].concat());
            self.body.texts.extend_from_within(node.range());
        }
        if operand.address_space != 0 {
            self.emit_property(", addrspace ", operand.address_space.into());
        }
        self.body.texts.drain(unordered);
        Ok(())
    }

    fn emit_property(&mut self, name: &str, value: u64) {
        self.emit(name);
        write_number(value, &mut self.body.texts);
    }

    pub(super) fn alignment(&mut self) -> Result<u64> {
        let alignment: u64 = self.unsigned("an integer literal after 'align'")?;
        if alignment.is_power_of_two() {
            return Ok(alignment);
        }
        Err(self.fault("expected a power-of-2 literal after 'align'"))
    }
}
