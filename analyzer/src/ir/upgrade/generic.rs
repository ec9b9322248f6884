//! Upgrades of intrinsics that belong to no target.

use super::rewrite::{Plan, Rewrite};
use crate::ir::model::attribute::{Attribute, Attributes, Kind, Payload};
use crate::ir::model::instruction::{Detail, Opcode, Operand, RecordKind};
use crate::ir::model::keyword::Keyword;
use crate::ir::model::module::{Global, Module};
use crate::ir::model::types::{Signature, Type};
use crate::releases::changes;

/// Prefixes of old names, with the intrinsics that took their place.
const RENAMED: [(&str, &str); 11] = [
    ("experimental.vector.extract.", "vector.extract"),
    ("experimental.vector.insert.", "vector.insert"),
    ("experimental.vector.reverse.", "vector.reverse"),
    ("experimental.vector.interleave2.", "vector.interleave2"),
    ("experimental.vector.deinterleave2.", "vector.deinterleave2"),
    ("experimental.vector.partial.reduce.add", "vector.partial.reduce.add"),
    ("experimental.vector.reduce.v2.fadd.", "vector.reduce.fadd"),
    ("experimental.vector.reduce.v2.fmul.", "vector.reduce.fmul"),
    ("experimental.stepvector.", "stepvector"),
    ("flt.rounds", "get.rounding"),
    ("invariant.group.barrier", "launder.invariant.group"),
];

pub fn plan(name: &str, signature: Signature, module: &Module) -> Option<Plan> {
    let has = |change| module.dialect.has(change);
    let mut parts = name.split('.');
    let mut part = || parts.next().unwrap_or("");
    match (part(), part(), part(), module.types.lists[signature.parameters].len()) {
        ("dbg", "value" | "declare" | "assign" | "label" | "addr", "", _) => {
            Plan::expand(debug_record)
        }
        ("ctlz" | "cttz", _, _, 1) => {
            Plan::expand(|call, name| with_defaults(call, &name[..4], 2, Type::I1))
        }
        ("objectsize", _, _, 2 | 3) => {
            Plan::expand(|call, _| with_defaults(call, "objectsize", 4, Type::I1))
        }
        ("ptr" | "var", "annotation", _, 4) => Plan::expand(|call, name| {
            with_defaults(call, name.get(.."ptr.annotation".len())?, 5, Type::POINTER)
        }),
        ("coro", "end", "", 2) => {
            Plan::expand(|call, name| with_defaults(call, name, 3, Type::TOKEN))
        }
        ("memcpy" | "memmove" | "memset", _, _, 5) => Plan::expand(aligned_transfer),
        ("lifetime", "start" | "end", _, 2) => Plan::expand(lifetime_marker),
        ("masked", "load" | "gather" | "store" | "scatter", _, 4) => Plan::expand(masked_access),
        ("convert", "to" | "from", "fp16", 1) => Plan::expand(half_conversion),
        ("lifetime", "start" | "end", "i64", 1) if has(changes::DROPS_SIZE_ONLY_LIFETIME) => {
            Plan::expand(|_, _| Some(()))
        }
        ("stackprotectorcheck", "", _, _) => Plan::expand(|_, _| Some(())),
        ("vector", "splice", side, 3) if !matches!(side, "left" | "right") => Plan::expand(splice),
        ("experimental", "vector", "splice", 3) => Plan::expand(splice),
        ("experimental", "vector", "reduce", 1) => {
            Plan::rename(&format!("vector.reduce.{}", part()))
        }
        ("experimental", ..) if name.starts_with("experimental.vector.extract.last.active") => None,
        _ => Plan::rename(RENAMED.iter().find(|(old, _)| name.starts_with(old))?.1),
    }
}

/// The name and type of the intrinsic that is declared for an old one, even if nothing calls it.
pub fn successor(module: &mut Module, old: Global, ty: Type) -> Option<(String, Type)> {
    let signature = module.types.signature(ty)?;
    let mut parameters = module.types.lists[signature.parameters].to_vec();
    let mut parts = str::from_utf8(module.global_name(old)).ok()?.split('.').skip(1);
    let (family, operation) = (parts.next()?, parts.next()?);
    let (suffix, dropped) = match (family, operation) {
        ("lifetime", _) if module.dialect.has(changes::LIFETIME_UPGRADE_DECLARES_I64) => {
            (".i64", 1)
        }
        ("lifetime", _) => ("", 0),
        ("masked", "load" | "gather") => ("", 1),
        ("masked", _) => ("", 2),
        _ => return None,
    };
    let name = format!("{family}.{operation}{suffix}");
    (parameters.len() > 1).then(|| parameters.remove(dropped))?;
    Some((name, module.types.function(signature.result, &parameters, false)))
}

/// Adds zero arguments, up to `count` in all.
pub fn with_defaults(call: &mut Rewrite<'_, '_>, name: &str, count: usize, ty: Type) -> Option<()> {
    let zero = Operand::Constant(call.module().make_zero(ty));
    call.arguments.resize(count, zero);
    call.call_again(name)
}

fn debug_record(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    // `dbg.addr` would need its expression rewritten, and is refused.
    let kind = RecordKind::parse(name.replace('.', "_").as_bytes())?;
    if kind == RecordKind::Value && call.arguments.len() == 4 {
        // The second argument was an offset. A record cannot have any but zero.
        if call.constant_argument(1) != Some(0) {
            return Some(());
        }
        call.arguments.remove(1);
    }
    call.record(kind)
}

/// Turns the argument at `index` into an `align` attribute on the given pointer arguments.
fn alignment_attributes(
    call: &mut Rewrite<'_, '_>,
    mut attributes: Attributes,
    index: usize,
    pointers: &[usize],
) -> Option<Attributes> {
    let bytes = call.constant_argument(index)?;
    let count = call.arguments.len();
    call.arguments.remove(index);
    let module = call.module();
    let kept = (0..count).filter(|&other| other != index);
    let mut sets: Vec<_> =
        kept.map(|other| module.attributes.parameter(attributes, other)).collect();
    for &pointer in pointers.iter().filter(|_| bytes != 0) {
        let alignment = Attribute::Keyword(Kind::Align, Payload::Number(bytes));
        sets[pointer] = module.edit_attributes(sets[pointer], |list| list.push(alignment));
    }
    attributes.parameters = module.attributes.intern_parameters(&sets);
    (bytes == 0 || bytes.is_power_of_two()).then_some(attributes)
}

fn aligned_transfer(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let name = name.split('.').next()?;
    let pointers: &[usize] = if name == "memset" { &[0] } else { &[0, 1] };
    let attributes = alignment_attributes(call, call.old_attributes(), 3, pointers)?;
    call.call_again(name)?;
    call.inherit(attributes)
}

fn masked_access(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let operation = name.split('.').nth(1)?;
    let pointer = usize::from(matches!(operation, "store" | "scatter"));
    let may_be_zero = matches!(operation, "gather" | "scatter");
    (may_be_zero || call.constant_argument(pointer + 1)? != 0).then_some(())?;
    let attributes = alignment_attributes(call, Attributes::NONE, pointer + 1, &[pointer])?;
    call.call_again(&format!("masked.{operation}"))?;
    call.inherit(attributes)
}

/// Drops the size, and the whole marker unless it is on an `alloca`.
fn lifetime_marker(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    const MAX_CASTS: usize = 32;
    let name = if name.starts_with("lifetime.start") { "lifetime.start" } else { "lifetime.end" };
    let mut pointer = call.argument(1)?;

    for _ in 0..MAX_CASTS {
        let Some((opcode, operands)) = call.producer_of(pointer) else { break };
        let operands = operands.to_vec();
        let constants = &call.module().constants;
        let is_zero =
            |index: &Operand| index.constant().is_some_and(|index| constants.is_zero(index));
        match opcode {
            Opcode::Alloca => return call.call(name, Type::VOID, &[pointer]).map(drop),
            Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr
                if operands[1..].iter().all(is_zero) =>
            {
                pointer = operands[0];
            }
            _ => break,
        }
    }
    Some(())
}

pub fn half_conversion(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let [first, second] = match name.starts_with("convert.to") {
        true => [Opcode::FpTrunc, Opcode::BitCast],
        false => [Opcode::BitCast, Opcode::FpExt],
    };
    let half = call.emit(first, Type::HALF, &[call.argument(0)?], Detail::None);
    call.cast(second, half, call.old.ty).map(drop)
}

fn splice(call: &mut Rewrite<'_, '_>, _: &str) -> Option<()> {
    let offset = call.constant_argument(2)? as i32;
    call.arguments[2] = call.integer(Type::I32, i64::from(offset).abs());
    let name = if offset < 0 { "vector.splice.right" } else { "vector.splice.left" };
    call.call(name, call.old.ty, &call.arguments.clone()).map(drop)
}
