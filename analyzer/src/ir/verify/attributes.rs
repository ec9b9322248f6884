//! Rules about which attributes go with which types, and with each other.

use super::{Verdict, ensure};
use crate::ir::model::attribute::{Access, Attribute, AttributeSet, Attributes, Kind, Payload};
use crate::ir::model::module::Module;
use crate::ir::model::types::{Signature, Type, TypeData};
use crate::releases::changes;
use crate::support::digits::parse_number;

/// Of each group, a value or a function may have only one.
const EXCLUSIVE: [&[Kind]; 11] = [
    &[Kind::SanitizeRealtime, Kind::SanitizeBlocking],
    &[Kind::ByVal, Kind::InAlloca, Kind::Preallocated, Kind::InReg, Kind::Nest, Kind::ByRef],
    &[Kind::ByVal, Kind::InAlloca, Kind::Preallocated, Kind::StructRet, Kind::Nest, Kind::ByRef],
    &[Kind::ReadNone, Kind::ReadOnly, Kind::WriteOnly],
    &[Kind::ReadNone, Kind::ReadOnly, Kind::Writable],
    &[Kind::ZeroExt, Kind::SignExt],
    &[Kind::StructRet, Kind::Returned],
    &[Kind::NoInline, Kind::AlwaysInline],
    &[Kind::OptNone, Kind::OptDebug, Kind::OptSize],
    &[Kind::OptNone, Kind::OptDebug, Kind::MinSize],
    &[Kind::InAlloca, Kind::ReadOnly],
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

const BOOLEAN_STRINGS: [&[u8]; 11] = [
    b"allow_direct_access_in_hot_patch_function",
    b"less-precise-fpmad",
    b"loader-replaceable",
    b"marked_for_windows_hot_patching",
    b"no-infs-fp-math",
    b"no-inline-line-tables",
    b"no-jump-tables",
    b"no-nans-fp-math",
    b"no-signed-zeros-fp-math",
    b"profile-sample-accurate",
    b"use-sample-profile",
];

impl Module {
    /// The attributes of a function or a call, given its type and those of all its arguments.
    pub(super) fn verify_attributes(
        &self,
        attributes: Attributes,
        signature: Signature,
        parameters: impl Iterator<Item = Type>,
    ) -> Verdict {
        if attributes == Attributes::NONE {
            return Ok(());
        }
        let result = signature.result;
        self.verify_function_attributes(attributes.function, signature)?;
        self.verify_value_attributes(attributes.result, result)?;
        let sets = &self.attributes.parameters[attributes.parameters];
        let mut seen = [false; UNIQUE.len()];
        let keeps_arguments =
            self.attributes.effects(attributes.function).locations[0] < Access::Write;
        for (index, (&set, ty)) in
            sets.iter().zip(parameters).enumerate().filter(|(_, it)| *it.0 != AttributeSet::EMPTY)
        {
            self.verify_value_attributes(set, ty)?;
            let has = |kind| self.attributes.has(set, kind);
            for (seen, _) in seen.iter_mut().zip(UNIQUE).filter(|&(_, kind)| has(kind)) {
                ensure(
                    !std::mem::replace(seen, true),
                    "two parameters share an attribute that singles one out",
                )?;
            }
            ensure(
                index < self.types.lists[signature.parameters].len().min(2)
                    || !has(Kind::StructRet),
                "'sret' belongs on one of the first two parameters",
            )?;
            ensure(
                !keeps_arguments || !has(Kind::Writable),
                "'writable' needs leave to write to argument memory",
            )?;
            let sizes = [ty, result].map(|ty| {
                self.types.lanes(ty).map(|it| (it.scalable, self.types.primitive_bits(ty)))
            });
            let converts = ty == result || sizes[0].is_some() && sizes[0] == sizes[1];
            ensure(
                converts || !has(Kind::Returned),
                "a 'returned' parameter has to convert to the result without loss",
            )?;
        }
        Ok(())
    }

    /// The rules that hold wherever a set stands.
    fn verify_set(&self, set: AttributeSet) -> Verdict {
        let is_valid = |attribute: &Attribute| match *attribute {
            Attribute::String { key, value } => {
                matches!(&self.symbols[value], b"" | b"true" | b"false")
                    || !BOOLEAN_STRINGS.contains(&&self.symbols[key])
            }
            _ => true,
        };
        ensure(self.attributes.sets[set].iter().all(is_valid), "this attribute is true or false")?;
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
                    "a value of this type cannot have one of these attributes",
                )?;
                let is_alone = || {
                    self.attributes.sets[set]
                        .iter()
                        .all(|it| matches!(it, Attribute::Keyword(Kind::ImmArg | Kind::Range, _)))
                };
                ensure(
                    kind != Kind::ImmArg || is_alone(),
                    "only 'range' can stand beside 'immarg'",
                )?;
                if let (
                    Kind::ByVal | Kind::ByRef | Kind::InAlloca | Kind::Preallocated,
                    Payload::Type(pointee),
                ) = (kind, payload)
                {
                    let is_small = self.extent(pointee).is_some_and(|extent| {
                        extent.allocated_bytes() < 1 << 32
                            && !(extent.global_only && kind == Kind::ByVal)
                    });
                    ensure(
                        is_small,
                        "the type in this attribute is unsized, huge or only for globals",
                    )?;
                }
            }
        }
        self.verify_set(set)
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
                InReg | NoExt | ImmArg | Returned | AlignStack | NoFree | SwiftSelf | SwiftAsync
                | WriteOnly,
                _,
            ) => true,
            _ => types.is_pointer(ty),
        }
    }

    fn verify_function_attributes(&self, set: AttributeSet, signature: Signature) -> Verdict {
        let has = |kind| self.attributes.has(set, kind);
        ensure(!has(Kind::OptNone) || has(Kind::NoInline), "'optnone' comes only with 'noinline'")?;
        if let Some(Payload::Text(indices)) = self.attributes.get(set, Kind::AllocSize) {
            let parameters = &self.types.lists[signature.parameters];
            let width =
                |index| self.types.integer_width(*parameters.get(parse_number::<usize>(index)?)?);
            let mut indices = self.symbols[indices].split(|&byte| byte == b',');
            ensure(
                indices.all(|it| width(it).is_some()),
                "'allocsize' must name integer parameters",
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
                b"patchable-function-entry-section" => !value.is_empty(),
                b"denormal-fp-math" | b"denormal-fp-math-f32" => {
                    value.splitn(2, |&byte| byte == b',').all(|mode| {
                        matches!(
                            mode,
                            b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic"
                        )
                    })
                }
                b"target-features" if self.enforces(changes::CHECKS_OF_22) => {
                    value.is_empty()
                        || value
                            .split(|&byte| byte == b',')
                            .all(|feature| matches!(feature, [b'+' | b'-', ..]))
                }
                _ => true,
            };
            ensure(is_valid, "a string attribute has a value that it does not know")?;
        }
        self.verify_set(set)
    }
}
