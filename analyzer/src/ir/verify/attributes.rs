//! Rules about which attributes go with which types, and with each other.

use super::{Verdict, ensure};
use crate::changes;
use crate::ir::attribute::{Attribute, AttributeSet, Attributes, Kind, Payload};
use crate::ir::module::Module;
use crate::ir::text::parse_number;
use crate::ir::types::{Type, TypeData};

/// Of each group, a value or a function may have only one.
const EXCLUSIVE: [&[Kind]; 9] = [
    &[Kind::SanitizeRealtime, Kind::SanitizeBlocking],
    &[Kind::ByVal, Kind::InAlloca, Kind::Preallocated, Kind::InReg, Kind::Nest, Kind::ByRef],
    &[Kind::ByVal, Kind::InAlloca, Kind::Preallocated, Kind::StructRet, Kind::Nest, Kind::ByRef],
    &[Kind::ReadNone, Kind::ReadOnly, Kind::WriteOnly],
    &[Kind::ReadNone, Kind::ReadOnly, Kind::Writable],
    &[Kind::ZeroExt, Kind::SignExt],
    &[Kind::StructRet, Kind::Returned],
    &[Kind::NoInline, Kind::AlwaysInline],
    &[Kind::OptNone, Kind::OptDebug],
];

/// Only one parameter may have each of these.
const UNIQUE: [Kind; 6] = [
    Kind::Nest,
    Kind::Returned,
    Kind::StructRet,
    Kind::SwiftSelf,
    Kind::SwiftAsync,
    Kind::SwiftError,
];

const BOOLEAN_STRINGS: [&[u8]; 8] = [
    b"less-precise-fpmad",
    b"no-infs-fp-math",
    b"no-inline-line-tables",
    b"no-jump-tables",
    b"no-nans-fp-math",
    b"no-signed-zeros-fp-math",
    b"profile-sample-accurate",
    b"use-sample-profile",
];

impl Module {
    /// The attributes of a function or a call, given the types of its result and parameters.
    pub(super) fn verify_attributes(
        &self,
        attributes: Attributes,
        result: Type,
        parameters: impl Iterator<Item = Type>,
    ) -> Verdict {
        if attributes == Attributes::NONE {
            return Ok(());
        }
        self.verify_function_attributes(attributes.function)?;
        self.verify_value_attributes(attributes.result, result)?;
        let sets = &self.attributes.parameters[attributes.parameters];
        let mut seen = [false; UNIQUE.len()];
        for (index, (&set, ty)) in
            sets.iter().zip(parameters).enumerate().filter(|(_, it)| *it.0 != AttributeSet::EMPTY)
        {
            self.verify_value_attributes(set, ty)?;
            let has = |kind| self.attributes.has(set, kind);
            for (seen, _) in seen.iter_mut().zip(UNIQUE).filter(|&(_, kind)| has(kind)) {
                ensure(
                    !std::mem::replace(seen, true),
                    "more than one parameter has an attribute that only one may have",
                )?;
            }
            ensure(
                index < 2 || !has(Kind::StructRet),
                "'sret' is not on the first or second parameter",
            )?;
            let sizes =
                [ty, result].map(|ty| self.types.vector(ty).and(self.types.primitive_bits(ty)));
            let converts = ty == result || sizes[0].is_some() && sizes[0] == sizes[1];
            ensure(
                converts || !has(Kind::Returned),
                "incompatible argument and return types for 'returned'",
            )?;
        }
        Ok(())
    }

    fn verify_exclusions(&self, set: AttributeSet) -> Verdict {
        let count =
            |group: &[Kind]| group.iter().filter(|&&kind| self.attributes.has(set, kind)).count();
        let holds =
            self.attributes.sets[set].len() < 2 || EXCLUSIVE.iter().all(|group| count(group) < 2);
        ensure(holds, "these attributes are incompatible with each other")
    }

    fn verify_value_attributes(&self, set: AttributeSet, ty: Type) -> Verdict {
        for &attribute in &self.attributes.sets[set] {
            if let Attribute::Keyword(kind, payload) = attribute {
                ensure(
                    self.suits_type(kind, payload, ty),
                    "an attribute is applied to an incompatible type",
                )?;
                let is_alone = || {
                    self.attributes.sets[set]
                        .iter()
                        .all(|it| matches!(it, Attribute::Keyword(Kind::ImmArg | Kind::Range, _)))
                };
                ensure(
                    kind != Kind::ImmArg || is_alone(),
                    "'immarg' is incompatible with other attributes",
                )?;
                if let (
                    Kind::ByVal | Kind::ByRef | Kind::InAlloca | Kind::Preallocated,
                    Payload::Type(pointee),
                ) = (kind, payload)
                {
                    let is_small =
                        self.extent(pointee).is_some_and(|extent| extent.stored_bytes() < 1 << 32);
                    ensure(is_small, "the type in this attribute is unsized or huge")?;
                }
            }
        }
        self.verify_exclusions(set)
    }

    fn suits_type(&self, kind: Kind, payload: Payload, ty: Type) -> bool {
        use Kind::*;
        let types = &self.types;
        match (kind, payload) {
            (SignExt | ZeroExt | AllocAlign, _) => {
                matches!(types[ty], TypeData::Integer(_) | TypeData::Byte(_))
            }
            (_, Payload::Range(low, _)) => types.scalar(ty) == self.constants.type_of(low),
            (Align, _) => types.holds_pointers(ty),
            (NoFpClass, _) => types.takes_fast_math(ty),
            (NoUndef, _) => ty != Type::VOID,
            (
                InReg | NoExt | ImmArg | Returned | AlignStack | NoFree | SwiftSelf | SwiftAsync,
                _,
            ) => true,
            _ => types.is_pointer(ty),
        }
    }

    fn verify_function_attributes(&self, set: AttributeSet) -> Verdict {
        let has = |kind| self.attributes.has(set, kind);
        if has(Kind::OptNone) {
            ensure(has(Kind::NoInline), "'optnone' requires 'noinline'")?;
            ensure(
                !has(Kind::OptSize) && !has(Kind::MinSize),
                "'optnone' is incompatible with optimizing for size",
            )?;
        }
        for &attribute in &self.attributes.sets[set] {
            let Attribute::String { key, value } = attribute else { continue };
            let (key, value) = (&self.symbols[key], &self.symbols[value]);
            let is_valid = match key {
                b"frame-pointer" => matches!(
                    value,
                    b"all" | b"non-leaf" | b"none" | b"reserved" | b"non-leaf-no-reserve"
                ),
                b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
                    parse_number::<u32>(value).is_some()
                }
                b"denormal-fp-math" | b"denormal-fp-math-f32" => {
                    value.splitn(2, |&byte| byte == b',').all(|mode| {
                        matches!(
                            mode,
                            b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic"
                        )
                    })
                }
                b"target-features" if self.dialect.has(changes::FEATURES_NEED_SIGNS) => value
                    .split(|&byte| byte == b',')
                    .all(|feature| matches!(feature, [] | [b'+' | b'-', ..])),
                _ => !BOOLEAN_STRINGS.contains(&key) || matches!(value, b"" | b"true" | b"false"),
            };
            ensure(is_valid, "invalid value for a string attribute")?;
        }
        self.verify_exclusions(set)
    }
}
