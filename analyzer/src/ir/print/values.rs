//! Types, constants and operands.

use super::Printer;
use crate::ir::model::constant::{Const, ConstData, Expression};
use crate::ir::model::instruction::{Flags, Local, Opcode, Operand};
use crate::ir::model::module::Global;
use crate::ir::model::text::Spelling;
use crate::ir::model::types::{Fields, Type, TypeData};
use crate::releases::changes;
use crate::support::digits::write_signed;

/// Only a vector too long to spell out in any text stays a splat where LLVM has none.
const LONGEST_SPELT_OUT: usize = 1 << 20;

impl Printer<'_> {
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        let types = &self.module.types;
        match types[ty] {
            TypeData::Integer(32) => self.put("i32"),
            TypeData::Integer(width) => self.put("i").number(width),
            TypeData::Byte(width) => self.put("b").number(width),
            TypeData::Void => self.put("void"),
            TypeData::Label => self.put("label"),
            TypeData::Metadata => self.put("metadata"),
            TypeData::Token => self.put("token"),
            TypeData::Amx => self.put("x86_amx"),
            TypeData::Float(kind) => self.keyword(kind),
            TypeData::Pointer(space) if let Some(pointee) = types.pointee(ty) => match space {
                0 => self.ty(pointee).put("*"),
                _ => self.ty(pointee).put(" ").address_space(space).put("*"),
            },
            TypeData::Pointer(0) => self.put("ptr"),
            TypeData::Pointer(space) => self.put("ptr ").address_space(space),
            TypeData::Vector(vector) => {
                self.put("<").put_if(vector.lanes.scalable, "vscale x ").number(vector.lanes.count);
                self.put(" x ").ty(vector.element).put(">")
            }
            TypeData::Array { element, length } => {
                self.put("[").number(length).put(" x ").ty(element).put("]")
            }
            TypeData::Struct(fields) => self.fields(fields),
            TypeData::Named(Spelling::Numbered(number)) if !self.is_for_message => {
                let number = self.module.structures().unnamed.get(ty).unwrap_or(number);
                self.put("%").number(number)
            }
            TypeData::Named(spelling) => self.spelling(b'%', spelling),
            TypeData::Function(signature) => {
                let parameters = &types.lists[signature.parameters];
                self.ty(signature.result).put(" (").list(parameters.iter().copied(), Self::ty);
                self.ellipsis(signature.variadic, parameters.len()).put(")")
            }
            TypeData::Target { name, numbers, .. } => {
                self.put("target(").quoted(name);
                for parameter in types.parts(ty) {
                    self.put(", ").ty(parameter);
                }
                for &number in &types.numbers[numbers] {
                    self.put(", ").number(number);
                }
                self.put(")")
            }
        }
    }

    pub(super) fn ellipsis(&mut self, variadic: bool, parameter_count: usize) -> &mut Self {
        self.put_if(variadic && parameter_count > 0, ", ").put_if(variadic, "...")
    }

    pub(super) fn address_space(&mut self, space: u32) -> &mut Self {
        self.put("addrspace(").number(space).put(")")
    }

    pub(super) fn fields(&mut self, fields: Fields) -> &mut Self {
        let types = &self.module.types.lists[fields.types];
        self.put_if(fields.packed, "<").put("{").put_if(!types.is_empty(), " ");
        self.list(types.iter().copied(), Self::ty);
        self.put_if(!types.is_empty(), " ").put("}").put_if(fields.packed, ">")
    }

    pub(super) fn spelling(&mut self, sigil: u8, spelling: Spelling) -> &mut Self {
        spelling.write(sigil, &self.module.symbols, self.out);
        self
    }

    pub fn global(&mut self, global: Global) -> &mut Self {
        let spelling = match self.module.globals[global].spelling {
            Spelling::Numbered(number) => Spelling::Numbered(
                self.module.numbering().unnamed_globals.get(global).unwrap_or(number),
            ),
            named => named,
        };
        self.spelling(b'@', spelling)
    }

    pub(super) fn local(&mut self, local: Local) -> &mut Self {
        match self.body {
            Some(body) => self.spelling(b'%', body.locals[local].printed),
            None => self.put("<badref>"),
        }
    }

    pub(super) fn operand(&mut self, operand: Operand) -> &mut Self {
        match operand {
            Operand::Local(local) => self.local(local),
            Operand::Constant(constant) => self.constant(constant),
            Operand::Metadata(metadata) => self.metadata(metadata),
        }
    }

    pub(super) fn type_of(&mut self, operand: Operand) -> &mut Self {
        match self.body {
            Some(body) => self.ty(self.module.type_of(operand, body)),
            None => self,
        }
    }

    pub fn typed_operand(&mut self, operand: Operand) -> &mut Self {
        self.type_of(operand).put(" ").operand(operand)
    }

    pub fn typed_constant(&mut self, constant: Const) -> &mut Self {
        self.ty(self.module.constants.type_of(constant)).put(" ").constant(constant)
    }

    pub(super) fn signed(&mut self, value: i64) -> &mut Self {
        write_signed(value, self.out);
        self
    }

    pub(super) fn constant(&mut self, constant: Const) -> &mut Self {
        let module = self.module;
        let ty = module.constants.type_of(constant);
        match module.constants[constant] {
            ConstData::Integer(value) if ty == Type::I1 => {
                self.put(if value == 0 { "false" } else { "true" })
            }
            ConstData::Integer(value) => self.signed(value),
            ConstData::WideInteger(digits) => self.symbol(digits),
            ConstData::Float(low, high) => {
                let exact_notation = module.dialect.has(changes::EXACT_FLOAT_LITERALS);
                if let Some(kind) = module.types.float_kind(ty) {
                    kind.write_literal(
                        u128::from(high) << 64 | u128::from(low),
                        exact_notation,
                        self.out,
                    );
                }
                self
            }
            ConstData::Zero => self.zero(ty),
            ConstData::Undef => self.put("undef"),
            ConstData::Poison => self.put("poison"),
            ConstData::Bytes(bytes) => self.put("c").quoted(bytes),
            ConstData::Splat(lane)
                if !module.dialect.has(changes::PRINTS_SPLATS)
                    && let Some(count @ ..=LONGEST_SPELT_OUT) =
                        module.types.lanes(ty).map(|lanes| lanes.count as usize) =>
            {
                self.put("<").list(std::iter::repeat_n(lane, count), Self::typed_constant).put(">")
            }
            ConstData::Splat(lane) => self.put("splat (").typed_constant(lane).put(")"),
            ConstData::Aggregate(_) => {
                let (open, close) = match module.types[ty] {
                    TypeData::Array { .. } => ("[", "]"),
                    TypeData::Vector(_) => ("<", ">"),
                    _ if module.types.fields(ty).is_some_and(|fields| fields.packed) => {
                        ("<{ ", " }>")
                    }
                    _ => ("{ ", " }"),
                };
                self.put(open).parts(constant).put(close)
            }
            ConstData::Global(global) => self.global(global),
            ConstData::BlockAddress { function, block } => {
                let label =
                    module.addressed_block(function, block).map_or(block, |label| label.printed);
                self.put("blockaddress(")
                    .constant(function)
                    .put(", ")
                    .spelling(b'%', label)
                    .put(")")
            }
            ConstData::LocalEquivalent(function) => {
                self.put("dso_local_equivalent ").constant(function)
            }
            ConstData::WithoutCfi(function) => self.put("no_cfi ").constant(function),
            ConstData::SignedPointer(_) => self.put("ptrauth (").parts(constant).put(")"),
            ConstData::Expression(expression) => self.expression(expression, ty),
            ConstData::InlineAsm(asm) => self
                .put("asm ")
                .symbol(asm.options)
                .quoted(asm.text)
                .put(", ")
                .quoted(asm.constraints),
        }
    }

    fn parts(&mut self, constant: Const) -> &mut Self {
        self.list(self.module.constants.parts(constant).iter().copied(), Self::typed_constant)
    }

    fn zero(&mut self, ty: Type) -> &mut Self {
        let types = &self.module.types;
        match types[ty] {
            TypeData::Pointer(_) => self.put("null"),
            TypeData::Token => self.put("none"),
            _ if types.holds_pointers(ty)
                && self.module.dialect.has(changes::NULL_POINTER_SPLATS) =>
            {
                self.put("splat (").ty(types.scalar(ty)).put(" null)")
            }
            _ => self.put("zeroinitializer"),
        }
    }

    fn expression(&mut self, expression: Expression, ty: Type) -> &mut Self {
        self.keyword(expression.opcode).flags(expression.flags);
        if let Some((low, high)) = expression.in_range {
            self.put(" inrange(").constant(low).put(", ").constant(high).put(")");
        }
        self.put(" (");
        if let Some(indexed) = expression.indexed {
            self.ty(indexed).put(", ");
        }
        match &self.module.constants.lists[expression.operands] {
            &[left, right, mask] if expression.opcode == Opcode::ShuffleVector => {
                self.list([left, right], Self::typed_constant).put(", ").shuffle_mask(mask)
            }
            operands => self.list(operands.iter().copied(), Self::typed_constant),
        };
        if expression.opcode.is_cast() {
            self.put(" to ").ty(ty);
        }
        self.put(")")
    }

    /// A mask has only one kind of undefined lane, and no `splat`.
    pub(super) fn shuffle_mask(&mut self, mask: Const) -> &mut Self {
        let constants = &self.module.constants;
        let (ty, parts) = (constants.type_of(mask), constants.parts(mask));
        let undefined =
            if self.module.dialect.has(changes::POISON_IN_MASKS) { "poison" } else { "undef" };
        self.ty(ty).put(" ");
        if constants.is_zero(mask) {
            return self.put("zeroinitializer");
        }
        if parts.iter().all(|&lane| constants.is_undefined(lane)) {
            return self.put(undefined);
        }
        let count = self.module.types.lanes(ty).map_or(0, |lanes| lanes.count as usize);
        if count > LONGEST_SPELT_OUT.max(parts.len()) {
            return self.constant(mask);
        }
        self.put("<").list(parts.iter().cycle().take(count), |this, &lane| {
            match constants.integer(lane) {
                Some(index) => this.put("i32 ").signed(index),
                None => this.put("i32 ").put(undefined),
            }
        });
        self.put(">")
    }

    /// Each with a space before it.
    #[inline]
    pub(super) fn flags(&mut self, mut flags: Flags) -> &mut Self {
        for (name, flag) in &Flags::NAMES {
            if flags.is_empty() {
                break;
            }
            if flags.contains(*flag) {
                flags.remove(*flag);
                self.put(" ").bytes(name);
            }
        }
        self
    }
}
