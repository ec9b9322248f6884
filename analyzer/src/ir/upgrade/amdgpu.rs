//! Upgrades of `llvm.amdgcn.*`.

use super::generic::with_defaults;
use super::rewrite::{Plan, Rewrite};
use crate::ir::model::float::FloatKind;
use crate::ir::model::instruction::{Flags, Opcode, Ordering, Update};
use crate::ir::model::intrinsic::Intrinsic;
use crate::ir::model::metadata::Metadata;
use crate::ir::model::module::Module;
use crate::ir::model::types::{Signature, Type, TypeData};

const FLAT: u32 = 0;
const LOCAL: u32 = 3;
const PRIVATE: i64 = 5;

/// The matrix products that lost their first and third arguments, which were modifiers.
const UNMODIFIED_PRODUCTS: [&str; 6] = [
    "wmma.f32.16x16x4.f32",
    "wmma.f32.16x16x32.bf16",
    "wmma.f32.16x16x32.f16",
    "wmma.f16.16x16x32.f16",
    "wmma.bf16.16x16x32.bf16",
    "wmma.bf16f32.16x16x32.bf16",
];

pub fn plan(name: &str, signature: Signature, module: &Module) -> Option<Plan> {
    let count = module.types.lists[signature.parameters].len();
    let gained_clamp = count == 7 && name.starts_with("wmma.i32.16x16x64.iu8")
        || count == 8 && name.starts_with("swmmac.i32.16x16x128.iu8");
    let lost_modifiers = count == 8 && UNMODIFIED_PRODUCTS.iter().any(|old| name.starts_with(old));
    match atomic_update(name) {
        Some(_) => Plan::expand(atomic),
        None if name == "alignbit" => Plan::rename("fshr"),
        None if name.starts_with("ldexp.") => Plan::rename("ldexp"),
        None if gained_clamp => Plan::expand(add_clamp),
        None if lost_modifiers => Plan::expand(drop_modifiers),
        None => None,
    }
}

/// The `atomicrmw` that replaced an intrinsic.
fn atomic_update(name: &str) -> Option<Update> {
    use Update::{FAdd, FMax, FMin, UDecWrap, UIncWrap, USubCond, USubSat};
    let on_floats =
        ["ds.", "global.atomic.", "flat.atomic."].iter().find_map(|it| name.strip_prefix(it));
    let (operation, updates): (_, &[_]) = match on_floats {
        Some(operation) if operation.get(4..8) == Some(".num") => return None,
        Some(operation) => (operation, &[("fadd", FAdd), ("fmin", FMin), ("fmax", FMax)]),
        None => (
            name.strip_prefix("atomic.")?,
            &[("inc", UIncWrap), ("dec", UDecWrap), ("cond.sub", USubCond), ("csub", USubSat)],
        ),
    };
    updates.iter().find(|(prefix, _)| operation.starts_with(prefix)).map(|&(_, update)| update)
}

/// The arguments were a pointer, a value, and optionally an ordering, a scope and `volatile`.
fn atomic(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let (update, ty) = (atomic_update(name.strip_prefix("amdgcn.")?)?, call.old.ty);
    let ordering = match call.constant_argument(2) {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcquireRelease,
        _ => Ordering::Sequential,
    };
    let pointer = call.type_of(call.argument(0)?);
    let types = &mut call.module().types;
    let space = types.address_space(pointer)?;
    // Before there was a `bfloat`, pairs of them were passed as integers.
    let lanes = types.lanes(ty).filter(|_| types.integer_width(types.scalar(ty)) == Some(16));
    let bfloat = types.intern(TypeData::Float(FloatKind::BFloat));
    let stored = if lanes.is_some() { types.widen(bfloat, lanes) } else { ty };
    let value = call.cast(Opcode::BitCast, call.argument(1)?, stored)?;
    let result = call.atomic(Some(update), &[value], ordering, "agent")?;
    if call.arguments.len() > 4 && call.constant_argument(4) != Some(0) {
        call.add_flags(Flags::VOLATILE);
    }
    if space != LOCAL {
        call.attach("amdgpu.no.fine.grained.memory", &[]);
        if update == Update::FAdd && ty == Type::FLOAT {
            call.attach("amdgpu.ignore.denormal.mode", &[]);
        }
    }
    if space == FLAT {
        let bounds = [PRIVATE, PRIVATE + 1]
            .map(|it| Metadata::Constant(call.module().make_integer(Type::I32, it)));
        call.attach("noalias.addrspace", &bounds);
    }
    call.cast(Opcode::BitCast, result, ty).map(drop)
}

fn base_name(call: &mut Rewrite<'_, '_>, name: &str) -> Option<&'static str> {
    Intrinsic::find(format!("llvm.{name}").as_bytes(), call.module().dialect).map(Intrinsic::name)
}

fn add_clamp(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let name = base_name(call, name)?;
    with_defaults(call, name, call.arguments.len() + 1, Type::I1)?;
    call.forget_name();
    call.inherit(call.old_attributes())
}

fn drop_modifiers(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    for index in [2, 0] {
        call.constant_argument(index).filter(|&modifier| modifier == 0)?;
        call.arguments.remove(index);
    }
    let name = base_name(call, name)?;
    call.call_again(name)?;
    call.inherit(call.old_attributes())
}
