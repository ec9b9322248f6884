//! Interned types, and the questions asked of them that need no data layout.

use std::num::NonZeroU32;

use rustc_hash::{FxHashMap, FxHashSet};

use super::float::FloatKind;
use super::intern::{Interner, SliceInterner};
use super::text::{Spelling, Symbol};
use crate::support::id::{define_id, ids};

define_id! {
    /// Equal types have equal ids.
    pub struct Type;
}

define_id! {
    /// An interned list of types.
    pub struct TypeList;
}

define_id! {
    /// An interned list of numbers.
    pub struct NumberList;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Void,
    Label,
    Metadata,
    Token,
    Amx,
    Integer(u32),
    Byte(u32),
    Float(FloatKind),
    /// With its address space. Where pointers are typed, [`Types::pointee`] tells them apart.
    Pointer(u32),
    Vector(Vector),
    Array {
        element: Type,
        length: u64,
    },
    Struct(Fields),
    /// An identified structure, which is opaque until it is given fields.
    Named(Spelling),
    Function(Signature),
    Target {
        kind: TargetKind,
        name: Symbol,
        types: TypeList,
        numbers: NumberList,
    },
}

/// What LLVM knows of a target type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetKind {
    /// A handle of SPIR-V, laid out as a pointer.
    Handle,
    /// A handle that cannot be `zeroinitializer`.
    Image,
    /// AMDGPU's, which only a global can hold.
    NamedBarrier,
    /// Its rules are not checked. It is laid out as a handle.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vector {
    pub element: Type,
    pub lanes: Lanes,
}

/// The length of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    pub count: u32,
    pub scalable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fields {
    pub types: TypeList,
    pub packed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    pub parameters: TypeList,
    pub variadic: bool,
}

/// The types that every module starts with, in the order of the constants of [`Type`].
const BUILT_IN: [TypeData; 11] = [
    TypeData::Void,
    TypeData::Label,
    TypeData::Metadata,
    TypeData::Token,
    TypeData::Integer(1),
    TypeData::Integer(8),
    TypeData::Integer(32),
    TypeData::Integer(64),
    TypeData::Pointer(0),
    TypeData::Float(FloatKind::Float),
    TypeData::Float(FloatKind::Half),
];

impl Type {
    pub const VOID: Self = Self::built_in(0);
    pub const LABEL: Self = Self::built_in(1);
    pub const METADATA: Self = Self::built_in(2);
    pub const TOKEN: Self = Self::built_in(3);
    pub const I1: Self = Self::built_in(4);
    pub const I8: Self = Self::built_in(5);
    pub const I32: Self = Self::built_in(6);
    pub const I64: Self = Self::built_in(7);
    pub const POINTER: Self = Self::built_in(8);
    pub const FLOAT: Self = Self::built_in(9);
    pub const HALF: Self = Self::built_in(10);

    const fn built_in(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }
}

/// The types of one module.
pub struct Types {
    data: Interner<Type, TypeData>,
    pub lists: SliceInterner<TypeList, Type>,
    pub numbers: SliceInterner<NumberList, u32>,
    bodies: FxHashMap<Type, Fields>,
    /// Whether a pointer's type names what it points to, as in LLVM 14.
    pub has_typed_pointers: bool,
    typed_pointers: FxHashMap<(Type, u32), Type>,
    pointees: FxHashMap<Type, Type>,
}

impl std::ops::Index<Type> for Types {
    type Output = TypeData;

    #[inline]
    fn index(&self, ty: Type) -> &TypeData {
        &self.data[ty]
    }
}

impl Types {
    pub fn new() -> Self {
        let mut data = Interner::new();
        for built_in in BUILT_IN {
            data.intern(built_in);
        }
        let (lists, numbers) = (SliceInterner::new(), SliceInterner::new());
        let (bodies, typed_pointers, pointees) = Default::default();
        Self { data, lists, numbers, bodies, has_typed_pointers: false, typed_pointers, pointees }
    }

    #[inline]
    pub fn intern(&mut self, data: TypeData) -> Type {
        self.data.intern(data)
    }

    pub fn len(&self) -> usize {
        self.data.len()
    }

    pub fn pointer(&mut self, address_space: u32) -> Type {
        if address_space == 0 {
            Type::POINTER
        } else {
            self.intern(TypeData::Pointer(address_space))
        }
    }

    /// `pointee*` where pointers are typed, and otherwise `ptr`.
    pub fn pointer_to(&mut self, pointee: Type, address_space: u32) -> Type {
        if !self.has_typed_pointers {
            return self.pointer(address_space);
        }
        *self.typed_pointers.entry((pointee, address_space)).or_insert_with(|| {
            let pointer = self.data.add_apart(TypeData::Pointer(address_space));
            self.pointees.insert(pointer, pointee);
            pointer
        })
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(&self, pointer: Type) -> Option<Type> {
        self.has_typed_pointers.then(|| self.pointees.get(&pointer).copied())?
    }

    /// Whether a value of type `ty` can be reached through this pointer without a cast.
    pub fn can_point_to(&self, pointer: Type, ty: Type) -> bool {
        self.pointee(pointer).is_none_or(|pointee| pointee == ty)
    }

    /// The types that spelling out this one names: its parts, or its pointee.
    pub fn mentioned_in(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        self.parts(ty).chain(self.pointee(ty))
    }

    pub fn structure(&mut self, fields: &[Type], packed: bool) -> Type {
        let types = self.lists.intern(fields);
        self.intern(TypeData::Struct(Fields { types, packed }))
    }

    pub fn function(&mut self, result: Type, parameters: &[Type], variadic: bool) -> Type {
        let parameters = self.lists.intern(parameters);
        self.intern(TypeData::Function(Signature { result, parameters, variadic }))
    }

    /// A vector of `element`, or `element` itself without `lanes`.
    pub fn widen(&mut self, element: Type, lanes: Option<Lanes>) -> Type {
        lanes.map_or(element, |lanes| self.intern(TypeData::Vector(Vector { element, lanes })))
    }

    pub fn has_identified_structures(&self) -> bool {
        ids::<Type>(0..self.len()).any(|ty| matches!(self[ty], TypeData::Named(_)))
    }

    pub fn set_fields(&mut self, named: Type, fields: Fields) {
        self.bodies.insert(named, fields);
    }

    /// The fields of a structure that is not opaque.
    pub fn fields(&self, ty: Type) -> Option<Fields> {
        match self[ty] {
            TypeData::Struct(fields) => Some(fields),
            TypeData::Named(_) => self.bodies.get(&ty).copied(),
            _ => None,
        }
    }

    pub fn field_types(&self, ty: Type) -> Option<&[Type]> {
        self.fields(ty).map(|fields| &self.lists[fields.types])
    }

    /// The types that this one is directly made of.
    pub fn parts(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        let (first, rest) = match self[ty] {
            TypeData::Vector(Vector { element, .. }) | TypeData::Array { element, .. } => {
                (Some(element), None)
            }
            TypeData::Function(signature) => (Some(signature.result), Some(signature.parameters)),
            TypeData::Target { types, .. } => (None, Some(types)),
            _ => (None, self.fields(ty).map(|fields| fields.types)),
        };
        first.into_iter().chain(rest.map_or(&[][..], |list| &self.lists[list]).iter().copied())
    }

    /// Whether a type, sized or not, holds a scalable vector.
    pub fn holds_scalable_vector(&self, ty: Type) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            match self[ty] {
                TypeData::Vector(vector) if vector.lanes.scalable => return true,
                TypeData::Target { .. } => {}
                _ => pending.extend(self.parts(ty).filter(|&part| seen.insert(part))),
            }
        }
        false
    }

    /// What `extractvalue` finds at an index.
    pub fn member(&self, aggregate: Type, index: u64) -> Option<Type> {
        match self[aggregate] {
            TypeData::Array { element, length } => (index < length).then_some(element),
            _ => self.field_types(aggregate)?.get(usize::try_from(index).ok()?).copied(),
        }
    }

    pub fn signature(&self, ty: Type) -> Option<Signature> {
        if let TypeData::Function(signature) = self[ty] { Some(signature) } else { None }
    }

    #[inline]
    pub fn vector(&self, ty: Type) -> Option<Vector> {
        if let TypeData::Vector(vector) = self[ty] { Some(vector) } else { None }
    }

    #[inline]
    pub fn lanes(&self, ty: Type) -> Option<Lanes> {
        self.vector(ty).map(|vector| vector.lanes)
    }

    /// A vector's element, or the type itself.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        self.vector(ty).map_or(ty, |vector| vector.element)
    }

    #[inline]
    pub fn integer_width(&self, ty: Type) -> Option<u32> {
        if let TypeData::Integer(width) = self[ty] { Some(width) } else { None }
    }

    #[inline]
    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        if let TypeData::Float(kind) = self[ty] { Some(kind) } else { None }
    }

    #[inline]
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        if let TypeData::Pointer(space) = self[ty] { Some(space) } else { None }
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        self.address_space(ty).is_some()
    }

    /// Whether this is an integer or a vector of them.
    pub fn holds_integers(&self, ty: Type) -> bool {
        self.integer_width(self.scalar(ty)).is_some()
    }

    pub fn holds_floats(&self, ty: Type) -> bool {
        self.float_kind(self.scalar(ty)).is_some()
    }

    pub fn holds_pointers(&self, ty: Type) -> bool {
        self.is_pointer(self.scalar(ty))
    }

    /// Whether a phi, select or call of this type can carry fast-math flags.
    pub fn takes_fast_math(&self, mut ty: Type) -> bool {
        if let TypeData::Struct(fields) = self[ty] {
            let types = &self.lists[fields.types];
            return types.first().is_some_and(|&first| {
                self.holds_floats(first) && types.iter().all(|&other| other == first)
            });
        }
        while let TypeData::Array { element, .. } = self[ty] {
            ty = element;
        }
        self.holds_floats(ty)
    }

    /// Whether a value can have this type.
    pub fn is_first_class(&self, ty: Type) -> bool {
        match self[ty] {
            TypeData::Void | TypeData::Function(_) => false,
            TypeData::Named(_) => self.bodies.contains_key(&ty),
            _ => true,
        }
    }

    /// The width of an integer, a byte, a float or a vector of them.
    pub fn primitive_bits(&self, ty: Type) -> Option<u64> {
        match self[ty] {
            TypeData::Integer(width) | TypeData::Byte(width) => Some(width.into()),
            TypeData::Float(kind) => Some(kind.bits().into()),
            TypeData::Amx => Some(8192),
            TypeData::Vector(Vector { element, lanes }) => {
                Some(self.primitive_bits(element)? * u64::from(lanes.count))
            }
            _ => None,
        }
    }
}
