//! The typing rules that instructions and constant expressions share.

use super::constant::{Const, ConstData};
use super::instruction::Opcode;
use super::module::Module;
use super::types::{Lanes, Type, TypeData};

/// A result's type, or what is wrong with the operands.
pub type Typed = Result<Type, &'static str>;

/// An operand's type, and its value if it is constant.
pub type Argument = (Type, Option<Const>);

impl Module {
    pub(in crate::ir) fn is_valid_cast(&self, opcode: Opcode, from: Type, to: Type) -> bool {
        use TypeData::{Float, Integer, Pointer};
        let types = &self.types;
        let same_lanes = types.lanes(from) == types.lanes(to);
        match (opcode, types[types.scalar(from)], types[types.scalar(to)]) {
            (Opcode::BitCast, Pointer(from_space), Pointer(to_space)) => {
                let lanes = |ty| types.lanes(ty).unwrap_or(Lanes { count: 1, scalable: false });
                from_space == to_space && lanes(from) == lanes(to)
            }
            (Opcode::BitCast, Pointer(_), TypeData::Byte(_))
            | (Opcode::BitCast, TypeData::Byte(_), Pointer(_)) => true,
            (Opcode::BitCast, TypeData::Target { .. }, _) => from == to,
            (Opcode::BitCast, ..) => {
                let is_scalable = |ty| types.lanes(ty).is_some_and(|lanes| lanes.scalable);
                let size = |ty| Some((types.primitive_bits(ty)?, is_scalable(ty)));
                size(from).is_some() && size(from) == size(to)
            }
            _ if !same_lanes => false,
            (Opcode::Trunc, Integer(from), Integer(to)) => from > to,
            (Opcode::ZExt | Opcode::SExt, Integer(from), Integer(to)) => from < to,
            (Opcode::FpTrunc, Float(from), Float(to)) => from.bits() > to.bits(),
            (Opcode::FpExt, Float(from), Float(to)) => from.bits() < to.bits(),
            (Opcode::AddrSpaceCast, Pointer(from), Pointer(to)) => from != to,
            (Opcode::UiToFp | Opcode::SiToFp, Integer(_), Float(_))
            | (Opcode::FpToUi | Opcode::FpToSi, Float(_), Integer(_))
            | (Opcode::PtrToInt | Opcode::PtrToAddr, Pointer(_), Integer(_))
            | (Opcode::IntToPtr, Integer(_), Pointer(_)) => true,
            _ => false,
        }
    }

    /// What one index of a `getelementptr`, other than the first, selects.
    pub(in crate::ir) fn indexed_type(&self, outer: Type, index: Option<Const>) -> Option<Type> {
        match self.types[outer] {
            TypeData::Array { element, .. } => Some(element),
            TypeData::Vector(vector) => Some(vector.element),
            _ => {
                let is_i32 = |&index: &Const| {
                    let ty = self.constants.type_of(index);
                    self.types.scalar(ty) == Type::I32
                        && self.types.lanes(ty).is_none_or(|it| !it.scalable)
                };
                let field = self.constants.splat_integer(index.filter(is_i32)?)?;
                self.types.member(outer, field as u64)
            }
        }
    }

    pub(in crate::ir) fn address_type(
        &mut self,
        indexed: Type,
        base: Type,
        indices: &[Argument],
    ) -> Typed {
        if !self.types.holds_pointers(base) {
            return Err("base of getelementptr must be a pointer");
        }
        let pointer = self.types.scalar(base);
        if !self.types.can_point_to(pointer, indexed) {
            return Err("the base of getelementptr points to another type");
        }
        let (mut lanes, mut selected) = (self.types.lanes(base), indexed);
        for &(index, _) in indices {
            if !self.types.holds_integers(index) {
                return Err("getelementptr index must be an integer");
            }
            if let Some(index_lanes) = self.types.lanes(index)
                && *lanes.get_or_insert(index_lanes) != index_lanes
            {
                return Err("getelementptr vector index has a wrong number of elements");
            }
        }
        if let Some((_, inner)) = indices.split_first() {
            let extent =
                self.extent(indexed).ok_or("base element of getelementptr must be sized")?;
            if extent.scalable && self.types.fields(indexed).is_some() {
                return Err("getelementptr cannot index a structure of scalable vectors");
            }
            let select = |outer, &(_, index): &Argument| self.indexed_type(outer, index);
            selected =
                inner.iter().try_fold(indexed, select).ok_or("invalid getelementptr indices")?;
        }
        let result =
            self.types.pointer_to(selected, self.types.address_space(pointer).unwrap_or(0));
        Ok(self.types.widen(result, lanes))
    }

    /// The type of an `extractelement`, `insertelement` or `shufflevector`.
    pub(in crate::ir) fn vector_operation_type(
        &mut self,
        opcode: Opcode,
        operands: &[Argument],
    ) -> Typed {
        let is_index = |ty| self.types.integer_width(ty).is_some();
        let vector = operands.first().and_then(|&(ty, _)| self.types.vector(ty));
        match (opcode, vector, operands) {
            (Opcode::ExtractElement, Some(vector), &[_, (index, _)]) if is_index(index) => {
                Ok(vector.element)
            }
            (Opcode::ExtractElement, ..) => Err("invalid extractelement operands"),
            (Opcode::InsertElement, Some(vector), &[(ty, _), (lane, _), (index, _)])
                if lane == vector.element && is_index(index) =>
            {
                Ok(ty)
            }
            (Opcode::InsertElement, ..) => Err("invalid insertelement operands"),
            (_, Some(vector), &[(left, _), (right, _), (mask_type, Some(mask))])
                if left == right && self.is_shuffle_mask(mask, vector.lanes) =>
            {
                Ok(self.types.widen(vector.element, self.types.lanes(mask_type)))
            }
            _ => Err("invalid shufflevector operands"),
        }
    }

    fn is_shuffle_mask(&self, mask: Const, source: Lanes) -> bool {
        let Some(vector) = self.types.vector(self.constants.type_of(mask)) else { return false };
        let selects = |&lane: &Const| {
            self.constants.is_undefined(lane)
                || self.unsigned(lane).is_some_and(|index| index < 2 * u64::from(source.count))
        };
        let has_valid_lanes = match self.constants[mask] {
            ConstData::Zero | ConstData::Undef | ConstData::Poison => true,
            ConstData::Splat(_) | ConstData::Aggregate(_) => {
                !source.scalable && self.constants.parts(mask).iter().all(selects)
            }
            _ => false,
        };
        vector.element == Type::I32 && vector.lanes.scalable == source.scalable && has_valid_lanes
    }
}
