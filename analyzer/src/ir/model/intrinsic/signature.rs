//! Matches a function type against an intrinsic's signature, and mangles its name.
//!
//! A signature is `results <- parameters`. Each term is a mangled type (`v4f32`), an overloaded one
//! (`anyint`, `anyvectorfloat`), or one that depends on the Nth overloaded one (`same:N`).
//! `p4*i8` is a pointer whose pointee counts only where pointers are typed.

use smallvec::SmallVec;

use super::Intrinsic;
use crate::ir::model::float::FloatKind;
use crate::ir::model::module::Module;
use crate::ir::model::text::Spelling;
use crate::ir::model::types::{Lanes, Signature, Type, TypeData, Vector};
use crate::support::digits::write_number;

type TypeVec = SmallVec<[Type; 8]>;

impl Intrinsic {
    fn results_and_parameters(self) -> Option<(&'static str, &'static str)> {
        let (results, rest) = self.column(0).split_once('<')?;
        Some((results, rest.strip_prefix('-')?))
    }

    /// The full name for a function of this type, or `None` if the intrinsic cannot have it.
    pub fn mangled_name(self, signature: Signature, module: &Module) -> Option<Vec<u8>> {
        let (results, parameters) = self.results_and_parameters()?;
        let fixed_parameters = parameters.strip_suffix("...").unwrap_or(parameters);
        let mut actual: TypeVec =
            match (results.split_ascii_whitespace().count(), module.types[signature.result]) {
                (0, TypeData::Void) => TypeVec::new(),
                (1, _) => TypeVec::from_slice(&[signature.result]),
                (count @ 2.., TypeData::Struct(fields))
                    if !fields.packed && module.types.lists[fields.types].len() == count =>
                {
                    TypeVec::from_slice(&module.types.lists[fields.types])
                }
                _ => return None,
            };
        actual.extend_from_slice(&module.types.lists[signature.parameters]);
        let terms =
            results.split_ascii_whitespace().chain(fixed_parameters.split_ascii_whitespace());
        if terms.clone().count() != actual.len()
            || signature.variadic != parameters.ends_with("...")
        {
            return None;
        }
        let mut pairs = terms.zip(actual.iter().copied());
        let is_overloaded =
            |(term, _): &(&str, Type)| term.starts_with("any") || term.starts_with("pointers");
        let overloads: TypeVec = pairs.clone().filter(is_overloaded).map(|(_, ty)| ty).collect();
        let mut name = Vec::with_capacity(64);
        if !pairs
            .all(|(term, ty)| matches_term(term, ty, &overloads, module, &mut name) == Some(true))
        {
            return None;
        }
        name.clear();
        name.extend(b"llvm.".iter().chain(self.name.as_bytes()));
        for ty in overloads {
            name.push(b'.');
            mangle(ty, module, &mut name);
        }
        Some(name)
    }

    /// The type of an intrinsic that is not overloaded, if only numbers and pointers make it up.
    pub fn fixed_type(self, module: &mut Module) -> Option<Type> {
        let (result, parameters) = self.results_and_parameters()?;
        let result =
            if result.is_empty() { Type::VOID } else { demangle(result.trim_end(), module)? };
        let parameters = parameters.split_ascii_whitespace().map(|term| demangle(term, module));
        let parameters: TypeVec = parameters.collect::<Option<_>>()?;
        Some(module.types.function(result, &parameters, false))
    }
}

fn matches_term(
    term: &str,
    ty: Type,
    overloads: &[Type],
    module: &Module,
    scratch: &mut Vec<u8>,
) -> Option<bool> {
    let types = &module.types;
    if let Some(constraint) = term.strip_prefix("any") {
        let is_vector = types.vector(ty).is_some();
        let has_shape = !constraint.starts_with(if is_vector { "scalar" } else { "vector" });
        return Some(
            has_shape
                && (!constraint.ends_with("int") || types.holds_integers(ty))
                && (!constraint.ends_with("float") || types.holds_floats(ty))
                && (!constraint.ends_with("ptr") || types.holds_pointers(ty)),
        );
    }
    if let Some((space, pointee)) = term.strip_prefix('p').and_then(|it| it.split_once('*')) {
        let fits = |found| matches_term(pointee, found, overloads, module, scratch);
        let is_in_space = types.address_space(ty)? == space.parse::<u32>().ok()?;
        return Some(is_in_space && types.pointee(ty).map_or(Some(true), fits)?);
    }
    let Some((relation, rest)) = term.split_once(':') else {
        scratch.clear();
        mangle(ty, module, scratch);
        return Some(match term {
            "token" => ty == Type::TOKEN,
            "metadata" => ty == Type::METADATA,
            "{}" => scratch == b"sl_s",
            _ => scratch == term.as_bytes(),
        });
    };
    let (index, detail) = rest.split_once(':').unwrap_or((rest, ""));
    let model = *overloads.get(index.parse::<usize>().ok()?)?;
    let same_lanes = types.lanes(ty) == types.lanes(model);
    Some(match relation {
        "same" => ty == model,
        "element" => ty == types.vector(model)?.element,
        "width" => {
            same_lanes && matches_term(detail, types.scalar(ty), overloads, module, scratch)?
        }
        "pointers" => same_lanes && types.is_pointer(types.vector(ty)?.element),
        _ => {
            let Vector { element, lanes } = types.vector(ty)?;
            let lanes = Lanes { count: lanes.count.checked_mul(detail.parse().ok()?)?, ..lanes };
            types.vector(model)? == Vector { element, lanes }
        }
    })
}

const FLOAT_NAMES: [(FloatKind, &str); 7] = [
    (FloatKind::Half, "f16"),
    (FloatKind::BFloat, "bf16"),
    (FloatKind::Float, "f32"),
    (FloatKind::Double, "f64"),
    (FloatKind::X87, "f80"),
    (FloatKind::Quad, "f128"),
    (FloatKind::DoubleDouble, "ppcf128"),
];

fn mangle(ty: Type, module: &Module, out: &mut Vec<u8>) {
    let (prefix, number, suffix): (&str, Option<u64>, &str) = match module.types[ty] {
        TypeData::Void => ("isVoid", None, ""),
        TypeData::Metadata => ("Metadata", None, ""),
        TypeData::Amx => ("x86amx", None, ""),
        TypeData::Label => ("label", None, ""),
        TypeData::Token => ("token", None, ""),
        TypeData::Float(kind) => (FLOAT_NAMES[kind as usize].1, None, ""),
        TypeData::Integer(width) => ("i", Some(width.into()), ""),
        TypeData::Byte(width) => ("b", Some(width.into()), ""),
        TypeData::Pointer(space) => ("p", Some(space.into()), ""),
        TypeData::Array { length, .. } => ("a", Some(length), ""),
        TypeData::Vector(Vector { lanes, .. }) => {
            (if lanes.scalable { "nxv" } else { "v" }, Some(lanes.count.into()), "")
        }
        TypeData::Struct(_) => ("sl_", None, "s"),
        TypeData::Function(signature) => {
            ("f_", None, if signature.variadic { "varargf" } else { "f" })
        }
        TypeData::Named(spelling) => {
            out.extend_from_slice(b"s_");
            if let Spelling::Named(name) = spelling {
                out.extend_from_slice(&module.symbols[name]);
            }
            return out.push(b's');
        }
        TypeData::Target { name, types, numbers, .. } => {
            out.extend(b"t".iter().chain(&module.symbols[name]));
            for &parameter in &module.types.lists[types] {
                out.push(b'_');
                mangle(parameter, module, out);
            }
            for &number in &module.types.numbers[numbers] {
                out.push(b'_');
                write_number(number, out);
            }
            return out.push(b't');
        }
    };
    out.extend_from_slice(prefix.as_bytes());
    if let Some(number) = number {
        write_number(number, out);
    }
    module.types.mentioned_in(ty).for_each(|part| mangle(part, module, out));
    out.extend_from_slice(suffix.as_bytes());
}

fn demangle(term: &str, module: &mut Module) -> Option<Type> {
    let data = match term.split_at_checked(1)? {
        ("i", width) => TypeData::Integer(width.parse().ok()?),
        ("p", rest) => TypeData::Pointer(rest.split('*').next()?.parse().ok()?),
        ("v", rest) => {
            let (count, element) = rest.split_at(rest.find(char::is_alphabetic)?);
            let lanes = Lanes { count: count.parse().ok()?, scalable: false };
            TypeData::Vector(Vector { element: demangle(element, module)?, lanes })
        }
        _ => TypeData::Float(FLOAT_NAMES.iter().find(|(_, name)| *name == term)?.0),
    };
    Some(module.types.intern(data))
}
