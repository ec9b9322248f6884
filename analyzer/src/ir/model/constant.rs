//! Interned constants, each in the one form that LLVM keeps it in.

use num_bigint::BigInt;

use super::instruction::{Flags, Opcode};
use super::intern::{Interner, SliceInterner};
use super::module::{Global, Module};
use super::text::{Spelling, Symbol};
use super::types::{Type, TypeData};
use crate::support::id::define_id;

define_id! {
    /// A constant with its type. Equal constants have equal ids.
    pub struct Const;
}

define_id! {
    /// An interned list of constants.
    pub struct ConstList;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstData {
    /// Sign-extended from its type's width.
    Integer(i64),
    /// An integer that needs more than 64 bits, in signed decimal.
    WideInteger(Symbol),
    /// The low and high halves of the bit pattern.
    Float(u64, u64),
    /// `null`, `none` or `zeroinitializer`. Never a number.
    Zero,
    Undef,
    Poison,
    /// An array of `i8`.
    Bytes(Symbol),
    /// A vector with the same number in each lane, or a scalable one with any same constant.
    Splat(Const),
    Aggregate(ConstList),
    Global(Global),
    BlockAddress {
        function: Const,
        block: Spelling,
    },
    LocalEquivalent(Const),
    WithoutCfi(Const),
    SignedPointer(ConstList),
    Expression(Expression),
    InlineAsm(InlineAsm),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    pub opcode: Opcode,
    pub flags: Flags,
    pub operands: ConstList,
    /// What a `getelementptr` indexes.
    pub indexed: Option<Type>,
    /// The bounds in `inrange(...)`.
    pub in_range: Option<(Const, Const)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// `sideeffect` and the like, as they print.
    pub options: Symbol,
    pub text: Symbol,
    pub constraints: Symbol,
}

/// The constants of one module.
pub struct Constants {
    data: Interner<Const, (Type, ConstData)>,
    pub lists: SliceInterner<ConstList, Const>,
}

impl std::ops::Index<Const> for Constants {
    type Output = ConstData;

    #[inline]
    fn index(&self, constant: Const) -> &ConstData {
        &self.data[constant].1
    }
}

impl Constants {
    pub fn new() -> Self {
        Self { data: Interner::new(), lists: SliceInterner::new() }
    }

    #[inline]
    pub fn intern(&mut self, ty: Type, data: ConstData) -> Const {
        self.data.intern((ty, data))
    }

    #[inline]
    pub fn type_of(&self, constant: Const) -> Type {
        self.data[constant].0
    }

    pub fn integer(&self, constant: Const) -> Option<i64> {
        if let ConstData::Integer(value) = self[constant] { Some(value) } else { None }
    }

    /// An integer, or the one in every lane.
    pub fn splat_integer(&self, constant: Const) -> Option<i64> {
        match self[constant] {
            ConstData::Splat(lane) => self.integer(lane),
            ConstData::Zero => Some(0),
            _ => self.integer(constant),
        }
    }

    pub fn global(&self, constant: Const) -> Option<Global> {
        if let ConstData::Global(global) = self[constant] { Some(global) } else { None }
    }

    pub fn is_number(&self, constant: Const) -> bool {
        use ConstData::{Float, Integer, WideInteger};
        matches!(self[constant], Integer(_) | WideInteger(_) | Float(..))
    }

    pub fn is_zero(&self, constant: Const) -> bool {
        matches!(self[constant], ConstData::Zero | ConstData::Integer(0) | ConstData::Float(0, 0))
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(&self, constant: Const) -> bool {
        matches!(self[constant], ConstData::Undef | ConstData::Poison)
    }

    /// Whether `undef` or `poison` occurs anywhere in this constant.
    pub fn has_undefined_part(&self, constant: Const) -> bool {
        self.is_undefined(constant)
            || self.parts(constant).iter().any(|&part| self.has_undefined_part(part))
    }

    /// The constants that this one is directly made of.
    pub fn parts(&self, constant: Const) -> &[Const] {
        match &self[constant] {
            ConstData::Aggregate(list)
            | ConstData::SignedPointer(list)
            | ConstData::Expression(Expression { operands: list, .. }) => &self.lists[*list],
            ConstData::Splat(part)
            | ConstData::LocalEquivalent(part)
            | ConstData::WithoutCfi(part)
            | ConstData::BlockAddress { function: part, .. } => std::slice::from_ref(part),
            _ => &[],
        }
    }
}

impl Module {
    fn width_of(&self, ty: Type) -> u32 {
        self.types.primitive_bits(ty).map_or(64, |bits| bits as u32)
    }

    /// An integer constant, wrapped to its type.
    #[inline]
    pub(in crate::ir) fn make_integer(&mut self, ty: Type, value: i64) -> Const {
        let unused = 64u32.saturating_sub(self.width_of(ty));
        self.constants.intern(ty, ConstData::Integer(value << unused >> unused))
    }

    pub(in crate::ir) fn make_big_integer(&mut self, ty: Type, mut value: BigInt) -> Const {
        let width = u64::from(self.width_of(ty));
        if value.bits() >= width {
            let half = BigInt::from(1) << (width - 1);
            value = ((value + &half) & ((&half << 1u8) - 1u8)) - half;
        }
        let data = match i64::try_from(&value) {
            Ok(small) => ConstData::Integer(small),
            Err(_) => ConstData::WideInteger(self.symbols.intern(value.to_string().as_bytes())),
        };
        self.constants.intern(ty, data)
    }

    /// The signed value of an integer constant of any width.
    pub(in crate::ir) fn big_integer(&self, constant: Const) -> Option<BigInt> {
        match self.constants[constant] {
            ConstData::Integer(value) => Some(value.into()),
            ConstData::WideInteger(digits) => BigInt::parse_bytes(&self.symbols[digits], 10),
            _ => None,
        }
    }

    /// An integer constant, zero-extended.
    pub(in crate::ir) fn unsigned(&self, constant: Const) -> Option<u64> {
        let unused = 64u32.saturating_sub(self.width_of(self.constants.type_of(constant)));
        Some((self.constants.integer(constant)? as u64) << unused >> unused)
    }

    pub(in crate::ir) fn make_float(&mut self, ty: Type, bits: u128) -> Const {
        self.constants.intern(ty, ConstData::Float(bits as u64, (bits >> 64) as u64))
    }

    pub(in crate::ir) fn make_zero(&mut self, ty: Type) -> Const {
        let data = match self.types[ty] {
            TypeData::Integer(_) | TypeData::Byte(_) => ConstData::Integer(0),
            TypeData::Float(_) => ConstData::Float(0, 0),
            _ => ConstData::Zero,
        };
        self.constants.intern(ty, data)
    }

    pub(in crate::ir) fn make_bytes(&mut self, ty: Type, bytes: &[u8]) -> Const {
        if bytes.iter().all(|&byte| byte == 0) {
            return self.make_zero(ty);
        }
        let bytes = self.symbols.intern(bytes);
        self.constants.intern(ty, ConstData::Bytes(bytes))
    }

    /// A structure, array or vector, collapsed if its elements allow.
    pub(in crate::ir) fn make_aggregate(&mut self, ty: Type, elements: &[Const]) -> Const {
        let constants = &self.constants;
        let all_are = |data| elements.iter().all(|&element| constants[element] == data);
        let as_byte = |&element: &Const| constants.integer(element).map(|value| value as u8);
        let data = match self.types[ty] {
            _ if elements.iter().all(|&element| constants.is_zero(element)) => ConstData::Zero,
            _ if all_are(ConstData::Poison) => ConstData::Poison,
            _ if all_are(ConstData::Undef) => ConstData::Undef,
            TypeData::Vector(_)
                if constants.is_number(elements[0]) && all_are(constants[elements[0]]) =>
            {
                ConstData::Splat(elements[0])
            }
            TypeData::Array { element, .. }
                if matches!(self.types[element], TypeData::Integer(8) | TypeData::Byte(8))
                    && let Some(bytes) =
                        elements.iter().map(as_byte).collect::<Option<Vec<_>>>() =>
            {
                ConstData::Bytes(self.symbols.intern(&bytes))
            }
            _ => ConstData::Aggregate(self.constants.lists.intern(elements)),
        };
        self.constants.intern(ty, data)
    }

    pub(in crate::ir) fn make_splat(&mut self, ty: Type, lane: Const) -> Const {
        match self.short_vector_length(ty) {
            _ if self.constants.is_zero(lane) || self.constants.is_undefined(lane) => {
                self.make_aggregate(ty, &[lane])
            }
            Some(count) => self.make_aggregate(ty, &vec![lane; count]),
            None => self.constants.intern(ty, ConstData::Splat(lane)),
        }
    }

    /// The length of a fixed vector that is short enough to spell out.
    fn short_vector_length(&self, ty: Type) -> Option<usize> {
        const LONGEST: u32 = 4096;
        let lanes = self.types.lanes(ty).filter(|lanes| !lanes.scalable && lanes.count <= LONGEST);
        lanes.map(|lanes| lanes.count as usize)
    }

    /// The lanes of a fixed vector that is not an expression.
    pub(in crate::ir) fn lanes_of(&mut self, vector: Const) -> Option<Vec<Const>> {
        let ty = self.constants.type_of(vector);
        let element = self.types.scalar(ty);
        let lane = match self.constants[vector] {
            ConstData::Aggregate(list) => return Some(self.constants.lists[list].to_vec()),
            ConstData::Splat(lane) => lane,
            ConstData::Zero => self.make_zero(element),
            data @ (ConstData::Undef | ConstData::Poison) => self.constants.intern(element, data),
            _ => return None,
        };
        Some(vec![lane; self.short_vector_length(ty)?])
    }
}
