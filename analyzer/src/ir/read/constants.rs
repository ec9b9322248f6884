//! Constants and constant expressions.

use num_bigint::BigInt;

use super::lexer::Token;
use super::{Parser, invalid, require};
use crate::ir::model::constant::{Const, ConstData, Expression};
use crate::ir::model::instruction::{Flags, Opcode};
use crate::ir::model::keyword::Keyword;
use crate::ir::model::text::unescape;
use crate::ir::model::types::{Lanes, TargetKind, Type, TypeData};
use crate::ir::model::typing::{Argument, Typed};
use crate::ir::print::type_name;
use crate::releases::{changes, vocabulary};
use crate::support::digits::parse_number;
use crate::support::error::{Fault, Result};

/// Converting decimal digits takes quadratic time. This many cover integers of 300,000 bits.
const MAX_INTEGER_DIGITS: usize = 100_000;

impl Parser<'_> {
    pub fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Const> {
        let offset = self.offset();
        let constant = match self.lexer.token {
            Token::Integer => return self.integer(ty),
            Token::Float => return self.float(ty),
            Token::GlobalName | Token::GlobalNumber => return self.global_address(ty),
            Token::Word => self.nested(|parser| parser.keyword_constant(ty))?,
            _ => self.nested(|parser| parser.aggregate(ty))?,
        };
        let found = self.module.constants.type_of(constant);
        if found != ty {
            let (found, ty) = (type_name(self.module, found), type_name(self.module, ty));
            let message = format!("constant type mismatch: got type '{found}' but expected '{ty}'");
            return invalid(offset, message);
        }
        Ok(constant)
    }

    pub(super) fn integer(&mut self, ty: Type) -> Result<Const> {
        let is_integer = matches!(self.module.types[ty], TypeData::Integer(_) | TypeData::Byte(_));
        require(is_integer, self.offset(), "integer constant must have integer type")?;
        let small = match self.lexer.text {
            [b'-', digits @ ..] => parse_number::<i64>(digits).map(|value| -value),
            digits => parse_number(digits),
        };
        if let Some(value) = small.filter(|_| self.lexer.token == Token::Integer) {
            self.lexer.advance();
            return Ok(self.module.make_integer(ty, value));
        }
        let value = self.big_integer()?;
        Ok(self.module.make_big_integer(ty, value))
    }

    pub(super) fn big_integer(&mut self) -> Result<BigInt> {
        let offset = self.offset();
        let value = match self.take(Token::Integer, "integer")? {
            text if text.len() > MAX_INTEGER_DIGITS => {
                let message = format!("an integer has more than {MAX_INTEGER_DIGITS} digits");
                return Err(Fault::unsupported(offset as usize, message));
            }
            [b'u', _, _, digits @ ..] => BigInt::parse_bytes(digits, 16),
            // The highest set bit is the sign.
            [b's', _, _, digits @ ..] => BigInt::parse_bytes(digits, 16).map(|value| {
                let modulus = BigInt::from(u8::from(value.bits() > 0)) << value.bits();
                value - modulus
            }),
            digits => BigInt::parse_bytes(digits, 10),
        };
        value.map_or_else(|| invalid(offset, "malformed integer"), Ok)
    }

    fn float(&mut self, ty: Type) -> Result<Const> {
        let exact_notation = self.context.dialect.has(changes::EXACT_FLOAT_LITERALS);
        let kind = self.module.types.float_kind(ty);
        let Some(bits) = kind.and_then(|kind| kind.parse_literal(self.lexer.text, exact_notation))
        else {
            return invalid(self.offset(), "floating point constant invalid for type");
        };
        self.lexer.advance();
        Ok(self.module.make_float(ty, bits))
    }

    pub(super) fn global_address(&mut self, ty: Type) -> Result<Const> {
        let offset = self.offset();
        if !self.at_global() {
            return self.expected("a global value");
        }
        let is_pointer = self.module.types.is_pointer(ty);
        require(is_pointer, offset, "global variable reference must have pointer type")?;
        let spelling = self.spelling()?;
        let known = self.module.global_names.get(&spelling).copied();
        let global = known.unwrap_or_else(|| self.module.add_global(spelling, ty, offset));
        let address = self.module.globals[global].address;
        let found = self.module.constants.type_of(address);
        if found != ty {
            return self.wrong_type(
                &spelling.display(b'@', &self.module.symbols),
                found,
                ty,
                offset,
            );
        }
        Ok(address)
    }

    #[cold]
    pub(super) fn wrong_type<T>(
        &self,
        name: &str,
        found: Type,
        wanted: Type,
        offset: u32,
    ) -> Result<T> {
        let (found, wanted) = (type_name(self.module, found), type_name(self.module, wanted));
        invalid(offset, format!("'{name}' defined with type '{found}' but expected '{wanted}'"))
    }

    fn keyword_constant(&mut self, ty: Type) -> Result<Const> {
        let (offset, word, start) = (self.offset(), self.word(), self.lexer.clone());
        let types = &self.module.types;
        let is_value_type = types.is_first_class(ty) && !matches!(ty, Type::LABEL | Type::METADATA);
        let has_zero = !matches!(
            types[ty],
            TypeData::Target { kind: TargetKind::Image | TargetKind::NamedBarrier, .. }
        );
        self.require_known_word()?;
        self.lexer.advance();
        let data = match word {
            b"true" | b"false" => {
                return Ok(self.module.make_integer(Type::I1, (word == b"true").into()));
            }
            b"undef" if is_value_type => ConstData::Undef,
            b"poison" if is_value_type => ConstData::Poison,
            b"zeroinitializer" if is_value_type && has_zero => {
                return Ok(self.module.make_zero(ty));
            }
            b"null" if types.is_pointer(ty) => ConstData::Zero,
            b"none" if ty == Type::TOKEN => ConstData::Zero,
            b"undef" | b"poison" | b"zeroinitializer" | b"null" | b"none" => {
                return invalid(
                    offset,
                    format!("invalid type for {} constant", word.escape_ascii()),
                );
            }
            b"c" => return self.byte_string(ty),
            b"splat" => {
                let lane = self.parenthesized(Self::typed_constant)?;
                let element = self.module.types.vector(ty).map(|vector| vector.element);
                let fits = element == Some(self.module.constants.type_of(lane));
                require(fits, offset, "splat must have the element type of a vector")?;
                return Ok(self.module.make_splat(ty, lane));
            }
            b"blockaddress" => self.parenthesized(|parser| parser.block_address(ty))?,
            b"dso_local_equivalent" => ConstData::LocalEquivalent(self.global_address(ty)?),
            b"no_cfi" => ConstData::WithoutCfi(self.global_address(ty)?),
            b"ptrauth" => self.signed_pointer(ty)?,
            _ => {
                self.lexer = start;
                return self.expression();
            }
        };
        Ok(self.module.constants.intern(ty, data))
    }

    fn byte_string(&mut self, expected: Type) -> Result<Const> {
        let bytes = unescape(self.take(Token::String, "string constant")?);
        let types = &mut self.module.types;
        let of_bytes =
            types.parts(expected).next().filter(|&part| types[part] == TypeData::Byte(8));
        let element = of_bytes.unwrap_or(Type::I8);
        let ty = types.intern(TypeData::Array { element, length: bytes.len() as u64 });
        Ok(self.module.make_bytes(ty, &bytes))
    }

    fn block_address(&mut self, ty: Type) -> Result<ConstData> {
        let offset = self.offset();
        let function = self.addressed_function(ty)?;
        self.expect(b',')?;
        if !self.at_local() {
            return self.expected("basic block name in blockaddress");
        }
        let block = self.spelling()?;
        self.references.blocks.push((function, block, offset));
        Ok(ConstData::BlockAddress { function, block })
    }

    fn signed_pointer(&mut self, ty: Type) -> Result<ConstData> {
        let offset = self.offset();
        self.module.unchecked(offset, "'ptrauth'")?;
        self.expect(b'(')?;
        let mut operands = self.list_until(b')', Self::typed_constant)?;
        let constants = &self.module.constants;
        let types = [ty, Type::I32, Type::I64, Type::POINTER, Type::POINTER];
        let fits = |(&operand, ty): (&Const, Type)| match self.module.types.is_pointer(ty) {
            true => self.module.types.is_pointer(constants.type_of(operand)),
            false => constants.type_of(operand) == ty && constants.is_number(operand),
        };
        let is_valid = (2..=types.len()).contains(&operands.len())
            && self.module.types.is_pointer(ty)
            && operands.iter().zip(types).all(fits);
        require(is_valid, offset, "invalid operands of a ptrauth constant")?;
        while operands.len() > 2 && operands.pop_if(|last| constants.is_zero(*last)).is_some() {}
        Ok(ConstData::SignedPointer(self.module.constants.lists.intern(&operands)))
    }

    fn aggregate(&mut self, expected: Type) -> Result<Const> {
        let offset = self.offset();
        let is_array = self.eat(b'[');
        let is_angled = !is_array && self.eat(b'<');
        if !is_array && self.eat(b'{') {
            return self.struct_constant(expected, is_angled, offset);
        }
        if !is_array && !is_angled {
            return self.expected("value token");
        }
        let elements = self.list_until(if is_array { b']' } else { b'>' }, Self::typed_constant)?;
        let Some(&first) = elements.first() else {
            let is_empty = matches!(self.module.types[expected], TypeData::Array { length: 0, .. });
            require(is_array && is_empty, offset, "invalid empty array or vector")?;
            return Ok(self.module.constants.intern(expected, ConstData::Poison));
        };
        let element = self.module.constants.type_of(first);
        let is_uniform = elements.iter().all(|&it| self.module.constants.type_of(it) == element);
        require(is_uniform, offset, "the elements are not all of the same type")?;
        let types = &mut self.module.types;
        let ty = match is_array {
            true => types.intern(TypeData::Array { element, length: elements.len() as u64 }),
            false => {
                types.widen(element, Some(Lanes { count: elements.len() as u32, scalable: false }))
            }
        };
        Ok(self.module.make_aggregate(ty, &elements))
    }

    fn struct_constant(&mut self, ty: Type, packed: bool, offset: u32) -> Result<Const> {
        let elements = self.list_until(b'}', Self::typed_constant)?;
        if packed {
            self.expect(b'>')?;
        }
        let found = elements.iter().map(|&element| self.module.constants.type_of(element));
        let fits = self.module.types.fields(ty).is_some_and(|fields| {
            fields.packed == packed
                && found.eq(self.module.types.lists[fields.types].iter().copied())
        });
        require(fits, offset, "struct initializer doesn't match the struct type")?;
        Ok(self.module.make_aggregate(ty, &elements))
    }

    /// A constant expression, which says its own type.
    pub(super) fn expression(&mut self) -> Result<Const> {
        use Opcode::*;
        let offset = self.offset();
        let Some(opcode) = Opcode::parse(self.word()) else { return self.expected("value token") };
        self.require_known_word()?;
        if vocabulary::retired_expression(self.word())
            .is_some_and(|it| self.context.dialect.has(it))
        {
            return Err(Fault::unsupported(
                offset as usize,
                format!("the constant expression '{opcode}'"),
            ));
        }
        self.lexer.advance();
        let mut flags = Flags::empty();
        let (ty, operands) = match opcode {
            GetElementPtr => return self.address_expression(offset),
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => self
                .parenthesized(|parser| {
                    let operand = parser.typed_constant()?;
                    let from = parser.module.constants.type_of(operand);
                    Ok((parser.cast_target(opcode, from, offset)?, vec![operand]))
                })?,
            Add | Sub | Xor | ExtractElement | InsertElement | ShuffleVector => {
                flags = self.flags(opcode);
                self.expect(b'(')?;
                let operands = self.list_until(b')', Self::typed_constant)?;
                (typed(self.operation_type(opcode, &operands), offset)?, operands)
            }
            _ => return invalid(offset, format!("{opcode} constexprs are no longer supported")),
        };
        Ok(self.module.make_expression(ty, opcode, flags, &operands))
    }

    fn as_arguments(&self, operands: &[Const]) -> Vec<Argument> {
        operands.iter().map(|&it| (self.module.constants.type_of(it), Some(it))).collect()
    }

    fn operation_type(&mut self, opcode: Opcode, operands: &[Const]) -> Typed {
        let arguments = self.as_arguments(operands);
        match arguments[..] {
            _ if !opcode.is_binary() => self.module.vector_operation_type(opcode, &arguments),
            [(left, _), (right, _)] if left == right && self.module.types.holds_integers(left) => {
                Ok(left)
            }
            _ => Err("constexpr requires two integer operands of the same type"),
        }
    }

    fn address_expression(&mut self, offset: u32) -> Result<Const> {
        let opcode = Opcode::GetElementPtr;
        let flags = self.flags(opcode);
        let in_range =
            self.eat_word("inrange").then(|| self.parenthesized(Self::offset_range)).transpose()?;
        self.expect(b'(')?;
        let indexed = self.ty()?;
        self.expect(b',')?;
        let operands = self.list_until(b')', Self::typed_constant)?;
        let arguments = self.as_arguments(&operands);
        let base = arguments.first().map_or(Type::VOID, |&(ty, _)| ty);
        let indices = arguments.get(1..).unwrap_or_default();
        let ty = typed(self.module.address_type(indexed, base, indices), offset)?;
        let is_scalable = self.module.is_scalable(indexed);
        require(!is_scalable, offset, "a constant getelementptr cannot index a scalable type")?;
        let operands = self.module.constants.lists.intern(&operands);
        let address = Expression { opcode, flags, operands, indexed: Some(indexed), in_range };
        Ok(self.module.make_address(ty, address))
    }

    /// `low, high`, in bytes.
    pub(super) fn offset_range(&mut self) -> Result<(Const, Const)> {
        let offset = self.offset();
        let low = self.integer(Type::I64)?;
        self.expect(b',')?;
        let high = self.integer(Type::I64)?;
        let [start, end] = [low, high].map(|bound| self.module.constants.integer(bound));
        require(start < end, offset, "expected end to be larger than start")?;
        Ok((low, high))
    }
}

/// Places a typing error.
pub(super) fn typed(result: Typed, offset: u32) -> Result<Type> {
    result.or_else(|message| invalid(offset, message))
}
