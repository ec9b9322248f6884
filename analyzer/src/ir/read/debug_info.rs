//! Debug information nodes. Each field is stored as it prints, or as `Null` if it has its default.

use super::lexer::Token;
use super::{Parser, invalid, require};
use crate::ir::model::attribute::write_mask;
use crate::ir::model::debug_schema::{
    DEFINITION, Field, LOCAL_TO_UNIT, OPTIMIZED, SUBPROGRAM_FLAGS, Schema, Syntax,
};
use crate::ir::model::dwarf;
use crate::ir::model::keyword::Keyword;
use crate::ir::model::metadata::{Metadata, NodeKind};
use crate::ir::model::text::Symbol;
use crate::releases::changes;
use crate::support::digits::{parse_number, write_number};
use crate::support::error::{Fault, Result};

impl Parser<'_> {
    /// `!DIName(...)`.
    pub(super) fn debug_node(&mut self, distinct: bool) -> Result<(NodeKind, Vec<Metadata>)> {
        let offset = self.offset();
        let name = self.take(Token::MetadataName, "metadata type")?;
        self.expect(b'(')?;
        if name == b"DIExpression" {
            return Ok((NodeKind::Expression, self.expression_elements()?));
        }
        let Some(schema) = Schema::parse(name) else {
            return invalid(offset, "expected metadata type");
        };
        let mut operands = self.debug_fields(schema, offset)?;
        let has =
            |name: &[u8]| schema.field_index(name).is_some_and(|at| operands[at] != Metadata::Null);
        let needs_distinct = match schema {
            Schema::Subprogram => self.merge_subprogram_flags(&mut operands),
            Schema::CompileUnit => {
                require(
                    has(b"language") != has(b"sourceLanguageName"),
                    offset,
                    "a compile unit needs exactly one language",
                )?;
                require(
                    has(b"sourceLanguageName") || !has(b"sourceLanguageVersion"),
                    offset,
                    "a language's version needs its name",
                )?;

                true
            }
            Schema::File => {
                require(
                    has(b"checksumkind") == has(b"checksum"),
                    offset,
                    "a checksum and its kind go together",
                )?;
                false
            }
            _ => schema == Schema::AssignId,
        };
        if needs_distinct && !distinct {
            return invalid(offset, format!("missing 'distinct', required for this !{schema}"));
        }
        for (operand, field) in operands.iter_mut().zip(schema.fields()) {
            if field.is_legacy {
                *operand = Metadata::Null;
            }
        }
        Ok((NodeKind::Debug(schema), operands))
    }

    fn debug_fields(&mut self, schema: Schema, node_offset: u32) -> Result<Vec<Metadata>> {
        let fields = schema.fields();
        let (mut operands, mut seen) = (vec![Metadata::Null; fields.len()], 0u64);
        self.each_until(b')', |parser| {
            let offset = parser.offset();
            let name = parser.take(Token::Label, "field label")?;
            let Some(index) =
                schema.field_index(name).filter(|&it| parser.accepts(fields[it].releases))
            else {
                return invalid(offset, format!("invalid field '{}'", name.escape_ascii()));
            };
            require(seen >> index & 1 == 0, offset, "a field cannot be specified more than once")?;
            seen |= 1 << index;
            operands[index] = parser.field_value(&fields[index])?;
            let is_blank = fields[index].is_never_blank && operands[index] == Metadata::Null;
            require(!is_blank, offset, "this field cannot be null or empty")?;
            Ok(())
        })?;
        let is_missing =
            |&(index, field): &(usize, &Field)| field.is_required && seen >> index & 1 == 0;
        if let Some((_, field)) = fields.iter().enumerate().find(is_missing) {
            return invalid(node_offset, format!("missing required field '{}'", field.name));
        }
        Ok(operands)
    }

    fn field_value(&mut self, field: &Field) -> Result<Metadata> {
        let (offset, is_number) = (self.offset(), self.lexer.token == Token::Integer);
        let mut text = Vec::new();
        let word: &[u8] = match field.syntax {
            Syntax::Unsigned(bits) => self.unsigned_field(bits)?,
            Syntax::Size if is_number => self.unsigned_field(64)?,
            Syntax::Bound if is_number => {
                // Only a count is never blank, and -1 says that it is unknown.
                let lowest = if field.is_never_blank { -1 } else { i64::MIN };
                let fits = str::from_utf8(self.lexer.text)
                    .is_ok_and(|digits| digits.parse().is_ok_and(|it: i64| it >= lowest));
                require(fits, offset, "the value is too large for this field")?;
                self.take(Token::Integer, "integer")?
            }
            Syntax::Signed if is_number => self.take(Token::Integer, "integer")?,
            Syntax::Signed => return self.expected("integer"),
            Syntax::Reference | Syntax::Size | Syntax::Bound => return self.metadata_or_null(),
            Syntax::References => {
                let operands = self.tuple()?;
                let list = self.module.nodes.add(NodeKind::ArgumentList, &operands, offset);
                return Ok(if operands.is_empty() { Metadata::Null } else { Metadata::Node(list) });
            }
            Syntax::String => {
                let text = self.string()?;
                let is_default = text == Symbol::EMPTY && field.default.is_some();
                return Ok(if is_default { Metadata::Null } else { Metadata::String(text) });
            }
            Syntax::Boolean if matches!(self.word(), b"true" | b"false") => {
                self.take(Token::Word, "")?
            }
            Syntax::Boolean => return self.expected("'true' or 'false'"),
            Syntax::Dwarf(prefix) if is_number => {
                let digits = self.lexer.text;
                dwarf::name_of(prefix, self.number::<u16>()?.into()).map_or(digits, str::as_bytes)
            }
            Syntax::Dwarf(prefix) => self.dwarf_name(prefix)?,
            Syntax::OneOf(names) => {
                let position = || names.iter().position(|name| name.as_bytes() == self.word());
                let index = if is_number { parse_number(self.lexer.text) } else { position() };
                let Some(name) = index.and_then(|index| names.get(index)) else {
                    return self.expected(&format!("one of {}", names.join(", ")));
                };
                self.lexer.advance();
                name.as_bytes()
            }
            Syntax::Flags(prefix, names) => {
                write_flags(self.flag_mask(prefix, names)?, prefix, names, &mut text);
                &text
            }
        };
        if field.default.map(str::as_bytes) == Some(word) {
            return Ok(Metadata::Null);
        }
        Ok(Metadata::Word(self.module.symbols.intern(word)))
    }

    fn flag_mask(&mut self, prefix: &str, names: &[(&[u8], u64)]) -> Result<u64> {
        let mut mask = 0;
        loop {
            if let Some(wanted) = self.word().strip_prefix(prefix.as_bytes()) {
                match names.iter().find(|(name, _)| *name == wanted) {
                    Some((_, bits)) => mask |= bits,
                    None if wanted == b"Zero" => {}
                    None => return self.expected("debug info flag"),
                }
                self.lexer.advance();
            } else {
                mask |= u64::from(self.number::<u32>()?);
            }
            if !self.eat(b'|') {
                return Ok(mask);
            }
        }
    }

    /// Turns the older separate fields into `spFlags`, and says whether this is a definition.
    fn merge_subprogram_flags(&mut self, operands: &mut [Metadata]) -> bool {
        let index = |name: &str| Schema::Subprogram.field_index(name.as_bytes()).unwrap_or(0);
        let text = |name: &str| self.module.metadata_text(operands[index(name)]);
        if let Some(flags) = text("spFlags") {
            return memchr::memmem::find(flags, b"Definition").is_some();
        }
        let bit = |name, bit, default| {
            if text(name).map_or(default, |it| it == b"true") { bit } else { 0 }
        };
        let mask = bit("isLocal", LOCAL_TO_UNIT, false)
            | bit("isDefinition", DEFINITION, true)
            | bit("isOptimized", OPTIMIZED, false)
            | text("virtuality").and_then(dwarf::code_of).unwrap_or(0);
        let mut flags = Vec::new();
        write_flags(mask, "DISPFlag", SUBPROGRAM_FLAGS, &mut flags);
        operands[index("spFlags")] = Metadata::Word(self.module.symbols.intern(&flags));
        mask & DEFINITION != 0
    }

    /// After the opening parenthesis of a `!DIExpression`.
    fn expression_elements(&mut self) -> Result<Vec<Metadata>> {
        let mut pending_arguments = 0usize;
        self.list_until(b')', |parser| {
            let is_operation = pending_arguments == 0;
            let mut word = parser.lexer.text;
            if parser.lexer.token == Token::Integer {
                let code = parser.number()?;
                let name = is_operation.then(|| dwarf::name_of("DW_OP_", code)).flatten();
                word = name.map_or(word, str::as_bytes);
            } else {
                parser.dwarf_name(if word.starts_with(b"DW_ATE_") {
                    "DW_ATE_"
                } else {
                    "DW_OP_"
                })?;
            }
            pending_arguments =
                pending_arguments.checked_sub(1).unwrap_or(dwarf::argument_count(word));
            Ok(Metadata::Word(parser.module.symbols.intern(word)))
        })
    }
}

impl<'a> Parser<'a> {
    fn unsigned_field(&mut self, bits: u32) -> Result<&'a [u8]> {
        let (offset, digits) = (self.offset(), self.lexer.text);
        let value = self.number::<u64>()?;
        require(u128::from(value) >> bits == 0, offset, "the value is too large for this field")?;
        // Other than a hexadecimal number, it prints without its leading zeros.
        let zeros = digits[..digits.len() - 1].iter().take_while(|&&digit| digit == b'0').count();
        Ok(&digits[zeros..])
    }

    fn dwarf_name(&mut self, prefix: &str) -> Result<&'a [u8]> {
        let name = self.word();
        if !name.starts_with(prefix.as_bytes()) {
            return self.expected(&format!("a number, or a name that starts with {prefix}"));
        }
        if dwarf::code_of(name).is_none() && !self.context.dialect.sound {
            let message = format!("unknown DWARF name '{}'", name.escape_ascii());
            // The table is release 22's, and later ones may know more.
            let is_unsure = self.accepts(changes::MORE_DWARF_NAMES);
            let fault = if is_unsure { Fault::unsupported } else { Fault::invalid };
            return Err(fault(self.lexer.offset, message));
        }
        self.lexer.advance();
        Ok(name)
    }
}

fn write_flags(mask: u64, prefix: &str, names: &[(&[u8], u64)], out: &mut Vec<u8>) {
    let unnamed = names.iter().fold(mask, |rest, (_, bits)| rest & !bits);
    if mask != unnamed {
        out.extend_from_slice(prefix.as_bytes());
        write_mask(mask & !unnamed, names, [" | ", prefix].concat().as_bytes(), out);
        out.extend_from_slice(if unnamed == 0 { b"" } else { b" | " });
    }
    if unnamed != 0 || mask == 0 {
        write_number(unnamed, out);
    }
}
