//! The simplifications that LLVM applies to a constant expression as it builds one.

use num_bigint::BigInt;

use super::MAX_NESTING;
use super::constant::{Const, ConstData, Expression};
use super::instruction::{Flags, Opcode};
use super::module::{GlobalKind, Linkage, Module};
use super::types::{Lanes, Type, TypeData};
use crate::releases::changes;

impl Module {
    /// An expression other than `getelementptr`, whose operands have been type-checked.
    pub(in crate::ir) fn make_expression(
        &mut self,
        ty: Type,
        opcode: Opcode,
        flags: Flags,
        operands: &[Const],
    ) -> Const {
        let folded = match (opcode, operands) {
            (Opcode::ExtractElement, &[vector, index]) => self.fold_extract(ty, vector, index),
            (Opcode::InsertElement, &[vector, lane, index]) => {
                self.fold_insert(ty, vector, lane, index)
            }
            (Opcode::ShuffleVector, &[left, right, mask]) => {
                self.fold_shuffle(ty, left, right, mask)
            }
            (_, &[operand]) => self.fold_cast(ty, opcode, operand),
            (_, &[left, right]) => self.fold_arithmetic(ty, opcode, left, right),
            _ => None,
        };
        folded.unwrap_or_else(|| {
            let operands = self.constants.lists.intern(operands);
            let expression = Expression { opcode, flags, operands, indexed: None, in_range: None };
            self.constants.intern(ty, ConstData::Expression(expression))
        })
    }

    pub(in crate::ir) fn make_address(&mut self, ty: Type, mut address: Expression) -> Const {
        let mut operands = self.constants.lists[address.operands].to_vec();
        let (base, constants) = (operands[0], &self.constants);
        if constants.is_undefined(base) {
            return self.constants.intern(ty, self.constants[base]);
        }
        let is_no_step = |&index: &Const| constants.is_zero(index) || constants.is_undefined(index);
        let keeps_type = !self.types.has_typed_pointers || operands.len() <= 2;
        if address.in_range.is_none() && keeps_type && operands[1..].iter().all(is_no_step) {
            return if constants.type_of(base) == ty { base } else { self.make_splat(ty, base) };
        }
        // In a vector address, field numbers become scalars and all other indices vectors.
        let (lanes, mut indexed) = (self.types.lanes(ty), None);
        for index in operands[1..].iter_mut().filter(|_| lanes.is_some()) {
            let index_type = self.constants.type_of(*index);
            let number = self.constants.splat_integer(*index).unwrap_or(0);
            if indexed.is_some_and(|indexed| self.types.fields(indexed).is_some()) {
                *index = self.make_integer(Type::I32, number);
            } else if self.types.lanes(index_type).is_none() {
                let vector = self.types.widen(index_type, lanes);
                *index = self.make_splat(vector, *index);
            }
            indexed =
                indexed.map_or(address.indexed, |outer| self.indexed_type(outer, Some(*index)));
        }
        if self.dialect.has(changes::FOLDS_CONSTANT_ADDRESSES)
            && self.is_in_bounds(address, &operands)
        {
            address.flags |= Flags::INBOUNDS;
        }
        address.operands = self.constants.lists.intern(&operands);
        self.constants.intern(ty, ConstData::Expression(address))
    }

    /// Whether the indices plainly stay within a variable, or just past its end.
    fn is_in_bounds(&self, address: Expression, operands: &[Const]) -> bool {
        let Some(global) = self.constants.global(operands[0]) else { return false };
        let (variable, numbers) = (&self.globals[global], &operands[1..]);
        let is_variable = matches!(variable.kind, GlobalKind::Variable { .. })
            && variable.qualifiers.linkage() != Linkage::ExternWeak
            && Some(variable.value_type) == address.indexed;
        let numbers: Option<Vec<_>> = numbers.iter().map(|&it| self.unsigned(it)).collect();
        let select = |outer, &index: &u64| match self.types[outer] {
            TypeData::Array { element, length: 0 } if index == 0 => Some(element),
            TypeData::Vector(vector) => Some(vector.element),
            _ => self.types.member(outer, index),
        };
        is_variable
            && match numbers.as_deref() {
                Some([0, inner @ ..]) => {
                    inner.iter().try_fold(variable.value_type, select).is_some()
                }
                Some([1, inner @ ..]) => inner.iter().all(|&index| index == 0),
                _ => false,
            }
    }

    /// A cast to the first part of a pointee becomes its address. A cast to another address space
    /// changes the pointee first.
    fn fold_typed_pointer_cast(
        &mut self,
        ty: Type,
        opcode: Opcode,
        operand: Const,
    ) -> Option<Const> {
        let source = self.constants.type_of(operand);
        let (from, to) = (self.types.pointee(source)?, self.types.pointee(ty)?);
        if opcode == Opcode::AddrSpaceCast && from != to {
            let between = self.types.pointer_to(to, self.types.address_space(source)?);
            let cast = self.make_expression(between, Opcode::BitCast, Flags::empty(), &[operand]);
            return Some(self.make_expression(ty, opcode, Flags::empty(), &[cast]));
        }
        if opcode != Opcode::BitCast {
            return None;
        }
        if let ConstData::Expression(inner) = self.constants[operand] {
            let (&base, indices) = self.constants.lists[inner.operands].split_first()?;
            let is_same_address = inner.opcode == Opcode::BitCast
                || inner.opcode == Opcode::GetElementPtr
                    && indices.iter().all(|&index| self.constants.is_zero(index));
            if is_same_address {
                return Some(self.make_expression(ty, opcode, Flags::empty(), &[base]));
            }
        }
        self.extent(from)?;
        let firsts = std::iter::successors(Some(from), |&it| self.types.parts(it).next());
        let depth = firsts.take(MAX_NESTING).position(|it| it == to)?;
        let mut operands = vec![self.make_zero(Type::I32); depth + 2];
        operands[0] = operand;
        let (opcode, operands) = (Opcode::GetElementPtr, self.constants.lists.intern(&operands));
        let (flags, indexed) = (Flags::INBOUNDS, Some(from));
        Some(self.make_address(ty, Expression { opcode, flags, operands, indexed, in_range: None }))
    }

    fn make_poison(&mut self, ty: Type) -> Const {
        self.constants.intern(ty, ConstData::Poison)
    }

    fn fold_cast(&mut self, ty: Type, opcode: Opcode, operand: Const) -> Option<Const> {
        let (source, data) = (self.constants.type_of(operand), self.constants[operand]);
        if self.constants.is_undefined(operand) {
            return Some(self.constants.intern(ty, data));
        }
        if self.constants.is_zero(operand) && opcode != Opcode::AddrSpaceCast {
            return Some(self.make_zero(ty));
        }
        if source == ty {
            return Some(operand);
        }
        if let Some(folded) = self.fold_typed_pointer_cast(ty, opcode, operand) {
            return Some(folded);
        }
        if let ConstData::Expression(inner) = data {
            return self.fold_cast_pair(ty, opcode, inner);
        }
        let element = self.types.scalar(ty);
        if element != ty && self.types.lanes(ty) == self.types.lanes(source) {
            let lanes = self.lanes_of(operand)?.into_iter();
            let cast = |lane| self.make_expression(element, opcode, Flags::empty(), &[lane]);
            let lanes: Vec<_> = lanes.map(cast).collect();
            return Some(self.make_aggregate(ty, &lanes));
        }
        match opcode {
            Opcode::Trunc => Some(self.make_big_integer(ty, self.big_integer(operand)?)),
            Opcode::BitCast => self.fold_bitcast(ty, operand),
            _ => None,
        }
    }

    fn fold_bitcast(&mut self, ty: Type, operand: Const) -> Option<Const> {
        let element = self.types.scalar(ty);
        if self.constants.splat_integer(operand) == Some(-1) {
            let ones = match self.types[element] {
                TypeData::Float(kind) => self.make_float(element, u128::MAX >> (128 - kind.bits())),
                _ => self.make_integer(element, -1),
            };
            return Some(if element == ty { ones } else { self.make_splat(ty, ones) });
        }
        match (self.constants[operand], self.types[ty]) {
            (_, TypeData::Vector(vector)) if self.constants.is_number(operand) => {
                let lanes = Lanes { count: 1, ..vector.lanes };
                let single = self.types.widen(self.constants.type_of(operand), Some(lanes));
                let single = self.make_splat(single, operand);
                Some(self.make_expression(ty, Opcode::BitCast, Flags::empty(), &[single]))
            }
            (ConstData::Float(low, high), TypeData::Integer(_)) => {
                Some(self.make_big_integer(ty, BigInt::from(high) << 64u8 | BigInt::from(low)))
            }
            (_, TypeData::Float(kind)) => {
                let mask = BigInt::from(u128::MAX >> (128 - kind.bits()));
                Some(self.make_float(ty, (self.big_integer(operand)? & mask).try_into().ok()?))
            }
            _ => None,
        }
    }

    /// Merges two casts where that needs no data layout.
    fn fold_cast_pair(&mut self, ty: Type, outer: Opcode, inner: Expression) -> Option<Const> {
        let &[operand] = &self.constants.lists[inner.operands] else { return None };
        let merged = match (inner.opcode, outer) {
            (Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::Trunc, _)
                if inner.opcode == outer =>
            {
                outer
            }
            (Opcode::PtrToInt, Opcode::Trunc) => Opcode::PtrToInt,
            _ => return None,
        };
        if self.constants.type_of(operand) == ty {
            return Some(operand);
        }
        Some(self.make_expression(ty, merged, Flags::empty(), &[operand]))
    }

    fn fold_arithmetic(
        &mut self,
        ty: Type,
        opcode: Opcode,
        left: Const,
        right: Const,
    ) -> Option<Const> {
        let both = [left, right].map(|operand| self.constants[operand]);
        if self.constants.is_zero(right) {
            return Some(left);
        }
        if self.constants.is_zero(left) && opcode != Opcode::Sub {
            return Some(right);
        }
        if both.contains(&ConstData::Poison) {
            return Some(self.make_poison(ty));
        }
        if both == [ConstData::Undef; 2] && opcode == Opcode::Xor {
            return Some(self.make_zero(ty));
        }
        if both.contains(&ConstData::Undef) {
            return Some(self.constants.intern(ty, ConstData::Undef));
        }
        let element = self.types.scalar(ty);
        if element != ty {
            let pairs = self.lanes_of(left)?.into_iter().zip(self.lanes_of(right)?);
            let apply = |(left, right)| {
                self.make_expression(element, opcode, Flags::empty(), &[left, right])
            };
            let lanes: Vec<_> = pairs.map(apply).collect();
            return Some(self.make_aggregate(ty, &lanes));
        }
        let (left, right) = (self.big_integer(left)?, self.big_integer(right)?);
        let value = match opcode {
            Opcode::Add => left + right,
            Opcode::Sub => left - right,
            _ => left ^ right,
        };
        Some(self.make_big_integer(ty, value))
    }

    fn fold_extract(&mut self, ty: Type, vector: Const, index: Const) -> Option<Const> {
        if self.constants.is_undefined(index) {
            return Some(self.make_poison(ty));
        }
        let index = usize::try_from(self.unsigned(index)?).ok()?;
        let lane = self.lanes_of(vector)?.get(index).copied();
        Some(lane.unwrap_or_else(|| self.make_poison(ty)))
    }

    fn fold_insert(&mut self, ty: Type, vector: Const, lane: Const, index: Const) -> Option<Const> {
        if self.constants.is_undefined(index) {
            return Some(self.make_poison(ty));
        }
        let mut lanes = self.lanes_of(vector)?;
        let Some(place) = lanes.get_mut(usize::try_from(self.unsigned(index)?).ok()?) else {
            return Some(self.make_poison(ty));
        };
        *place = lane;
        Some(self.make_aggregate(ty, &lanes))
    }

    fn fold_shuffle(&mut self, ty: Type, left: Const, right: Const, mask: Const) -> Option<Const> {
        if self.constants.is_undefined(mask) {
            return Some(self.make_poison(ty));
        }
        if let ConstData::Expression(insert) = self.constants[left]
            && let (Opcode::InsertElement, &[_, lane, index]) =
                (insert.opcode, &self.constants.lists[insert.operands])
            && self.constants.is_zero(index)
            && self.constants.is_zero(mask)
        {
            return Some(self.make_splat(ty, lane));
        }
        let choices = [self.lanes_of(left)?, self.lanes_of(right)?].concat();
        let undefined = self.constants.intern(self.types.scalar(ty), ConstData::Undef);
        let mask = self.lanes_of(mask)?;
        let choose = |&index: &Const| choices.get(self.unsigned(index)? as usize).copied();
        let lanes: Vec<_> = mask.iter().map(|index| choose(index).unwrap_or(undefined)).collect();
        Some(self.make_aggregate(ty, &lanes))
    }
}
