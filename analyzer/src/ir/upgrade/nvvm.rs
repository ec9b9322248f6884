//! Upgrades of `llvm.nvvm.*` and of `!nvvm.annotations`.

use rustc_hash::FxHashSet;

use super::generic::{half_conversion, with_defaults};
use super::rewrite::{Plan, Rewrite};
use crate::ir::model::attribute::{Attribute, Attributes, Kind, Payload};
use crate::ir::model::convention::Convention;
use crate::ir::model::float::FloatKind;
use crate::ir::model::instruction::{
    Alignment, Detail, Flags, MemoryAccess, Opcode, Ordering, Predicate, Update,
};
use crate::ir::model::intrinsic::Intrinsic;
use crate::ir::model::keyword::Keyword;
use crate::ir::model::metadata::{Metadata, NodeKind};
use crate::ir::model::module::{Global, GlobalKind, Module};
use crate::ir::model::text::Symbol;
use crate::ir::model::types::{Lanes, Signature, Type, TypeData};
use crate::releases::changes;
use crate::support::error::Result;

const SHARED: u32 = 3;

pub fn plan(name: &str, signature: Signature, module: &Module) -> Option<Plan> {
    let has = |change| module.dialect.has(change);
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        "brev32" | "brev64" => Plan::rename("bitreverse"),
        "popc.i" => Plan::rename("ctpop"),
        "max.s" | "max.i" | "max.ll" => Plan::rename("smax"),
        "min.s" | "min.i" | "min.ll" => Plan::rename("smin"),
        "max.us" | "max.ui" | "max.ull" => Plan::rename("umax"),
        "min.us" | "min.ui" | "min.ull" => Plan::rename("umin"),
        "clz.i" => Plan::expand(|call, _| with_defaults(call, "ctlz", 2, Type::I1)),
        "clz.ll" | "popc.ll" => Plan::expand(count_bits),
        "abs.i" | "abs.ll" => Plan::expand(absolute_value),
        "abs.bf16" | "abs.bf16x2" => Plan::expand(bfloat_absolute_value),
        "fabs.f" | "fabs.ftz.f" | "fabs.d" => Plan::expand(drop_type_suffix),
        "ex2.approx.f" | "ex2.approx.ftz.f" | "ex2.approx.d" | "ex2.approx.f16x2" => {
            Plan::expand(drop_type_suffix)
        }
        "tanh.approx.f32" => Plan::expand(|call, _| {
            forward(call, "tanh").map(|()| call.add_flags(Flags::APPROXIMATE))
        }),
        "h2f" if has(changes::HALF_CONVERSIONS_ARE_CASTS) => Plan::expand(half_conversion),
        "h2f" => {
            Plan::expand(|call, _| forward(call, "convert.from.fp16").map(|()| call.name("h2f")))
        }
        "bitcast.f2i" | "bitcast.i2f" | "bitcast.ll2d" | "bitcast.d2ll" => {
            Plan::expand(|call, _| {
                call.cast(Opcode::BitCast, call.argument(0)?, call.old.ty).map(drop)
            })
        }
        "rotate.b32" | "rotate.b64" | "rotate.right.b64" | "swap.lo.hi.b64" => {
            Plan::expand(rotation)
        }
        "barrier0" | "barrier.n" | "bar.sync" | "barrier" | "barrier.sync" | "barrier.sync.cnt" => {
            Plan::expand(barrier)
        }
        "barrier0.popc" | "barrier0.and" | "barrier0.or" => Plan::expand(reducing_barrier),
        _ if has_prefix(&["atomic.load.add.f", "atomic.load.inc.32.p", "atomic.load.dec.32.p"]) => {
            Plan::expand(atomic)
        }
        _ if name.starts_with("atomic.") && name.contains(".gen.") => Plan::expand(atomic),
        _ if has_prefix(&["ldg.global.i.", "ldg.global.f.", "ldg.global.p."]) => {
            Plan::expand(invariant_load)
        }
        _ if name.starts_with("ptr.gen.to.")
            || name.starts_with("ptr.") && name.contains(".to.gen") =>
        {
            Plan::expand(|call, _| {
                call.cast(Opcode::AddrSpaceCast, call.argument(0)?, call.old.ty).map(drop)
            })
        }
        _ if has_outdated_types(name, signature, module) => Plan::expand(convert_types),
        _ => None,
    }
}

/// Whether `bfloat` is still passed as an integer, or a cluster's memory as plain shared memory.
fn has_outdated_types(name: &str, signature: Signature, module: &Module) -> bool {
    let types = &module.types;
    let parameters = &types.lists[signature.parameters];
    let is_shared =
        |ty: Option<&Type>| ty.is_some_and(|&ty| types.address_space(ty) == Some(SHARED));
    match name {
        "mapa.shared.cluster" => is_shared(Some(&signature.result)),
        "cp.async.bulk.global.to.shared.cluster" | "cp.async.bulk.shared.cta.to.cluster" => {
            is_shared(parameters.first())
        }
        _ if name.starts_with("cp.async.bulk.tensor.g2s.") && !name.contains(".cta.") => {
            is_shared(parameters.first()) || parameters.last() == Some(&Type::I1)
        }
        _ => {
            ["fma.rn.", "fmax.", "fmin.", "neg."].iter().any(|prefix| name.starts_with(prefix))
                && (name.ends_with(".bf16") || name.ends_with(".bf16x2"))
                && types.holds_integers(signature.result)
        }
    }
}

/// Calls the same intrinsic with its present type, converting on the way in and out.
fn convert_types(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let module = call.module();
    let ty = Intrinsic::named(name.as_bytes(), module.dialect)?.fixed_type(module)?;
    let signature = module.types.signature(ty)?;
    let opcode = if name.contains("bf16") { Opcode::BitCast } else { Opcode::AddrSpaceCast };
    let mut arguments = Vec::new();
    let types = module.types.lists[signature.parameters].to_vec();
    for (index, ty) in types.into_iter().enumerate() {
        arguments.push(match call.argument(index) {
            Some(argument) => call.cast(opcode, argument, ty)?,
            None => call.integer(ty, 0),
        });
    }
    let result = call.call(name, signature.result, &arguments)?;
    if opcode == Opcode::AddrSpaceCast && signature.result != Type::VOID {
        call.pass_name_to_latest();
    }
    call.cast(opcode, result, call.old.ty).map(drop)
}

fn forward(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    call.call(name, call.old.ty, &call.arguments.clone()).map(drop)
}

fn drop_type_suffix(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    forward(call, name.rsplit_once('.')?.0)
}

fn count_bits(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let arguments = [call.argument(0)?, call.integer(Type::I1, 0)];
    let (name, arguments) =
        if name == "nvvm.clz.ll" { ("ctlz", &arguments[..]) } else { ("ctpop", &arguments[..1]) };
    let count = call.call(name, Type::I64, arguments)?;
    call.name(name);
    call.cast(Opcode::Trunc, count, Type::I32)?;
    call.name(&format!("{name}.trunc"));
    Some(())
}

fn absolute_value(call: &mut Rewrite<'_, '_>, _: &str) -> Option<()> {
    let (value, ty) = (call.argument(0)?, call.old.ty);
    call.module().types.integer_width(ty)?;
    if call.module().dialect.has(changes::NVVM_ABS_IS_GENERIC) {
        let minimum_is_poison = call.integer(Type::I1, 1);
        call.call("abs", ty, &[value, minimum_is_poison])?;
    } else {
        let zero = call.integer(ty, 0);
        let negated = call.emit(Opcode::Sub, ty, &[zero, value], Detail::None);
        call.name("neg");
        let is_positive = call.compare_with_zero(Predicate::Sge, value);
        call.name("abs.cond");
        call.emit(Opcode::Select, ty, &[is_positive, value, negated], Detail::None);
    }
    call.name("abs");
    Some(())
}

fn bfloat_absolute_value(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let types = &mut call.module().types;
    let bfloat = types.intern(TypeData::Float(FloatKind::BFloat));
    let pair = Lanes { count: 2, scalable: false };
    let ty = types.widen(bfloat, name.ends_with("x2").then_some(pair));
    let value = call.cast(Opcode::BitCast, call.argument(0)?, ty)?;
    let result = call.call("nvvm.fabs", ty, &[value])?;
    call.cast(Opcode::BitCast, result, call.old.ty).map(drop)
}

fn rotation(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let (value, ty) = (call.argument(0)?, call.old.ty);
    let amount = match call.argument(1) {
        Some(amount) => call.cast(Opcode::ZExt, amount, ty)?,
        None => call.integer(Type::I64, 32),
    };
    call.call(if name.contains("right") { "fshr" } else { "fshl" }, ty, &[value, value, amount])
        .map(drop)
}

fn barrier(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    if call.arguments.is_empty() {
        call.arguments = vec![call.integer(Type::I32, 0)];
    }
    let aligned = if name.starts_with("nvvm.barrier.sync") { "" } else { ".aligned" };
    let threads = if call.arguments.len() == 1 { "all" } else { "count" };
    forward(call, &format!("nvvm.barrier.cta.sync{aligned}.{threads}"))
}

fn reducing_barrier(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let operation = name.rsplit_once('.')?.1;
    let arguments =
        [call.integer(Type::I32, 0), call.compare_with_zero(Predicate::Ne, call.argument(0)?)];
    let ty = if operation == "popc" { Type::I32 } else { Type::I1 };
    let result =
        call.call(&format!("nvvm.barrier.cta.red.{operation}.aligned.all"), ty, &arguments)?;
    call.cast(Opcode::ZExt, result, call.old.ty).map(drop)
}

fn atomic(call: &mut Rewrite<'_, '_>, name: &str) -> Option<()> {
    let (ordering, scope) = match call.module().dialect.has(changes::NVVM_ATOMICS_HAVE_SCOPES) {
        false => (Ordering::Sequential, ""),
        true if name.contains(".load.") => (Ordering::Monotonic, "device"),
        true => (Ordering::Monotonic, if name.contains(".cta.") { "block" } else { "" }),
    };
    let ty = call.old.ty;
    let update = match name.split('.').skip(2).find(|&part| part != "load")? {
        "cas" => None,
        "add" if call.module().types.holds_floats(ty) => Some(Update::FAdd),
        "inc" => Some(Update::UIncWrap),
        "dec" => Some(Update::UDecWrap),
        "exch" => Some(Update::Xchg),
        other => Some(Update::parse(other.as_bytes())?),
    };
    let values = call.arguments.get(1..if update.is_some() { 2 } else { 3 })?.to_vec();
    let result = call.atomic(update, &values, ordering, scope)?;
    if update.is_none() {
        let first = call.module().types.numbers.intern(&[0]);
        call.emit(Opcode::ExtractValue, ty, &[result], Detail::Members(first));
    }
    Some(())
}

fn invariant_load(call: &mut Rewrite<'_, '_>, _: &str) -> Option<()> {
    let global = call.module().types.pointer(1);
    let pointer = call.cast(Opcode::AddrSpaceCast, call.argument(0)?, global)?;
    let access = MemoryAccess {
        alignment: Alignment::at_least(call.constant_argument(1)?),
        ..Default::default()
    };
    call.emit(Opcode::Load, call.old.ty, &[pointer], Detail::Access(access));
    call.attach("invariant.load", &[]);
    Some(())
}

/// Turns the annotations that have an attribute or a convention into that, and keeps the rest.
pub fn upgrade_annotations(module: &mut Module) -> Result<()> {
    let is_annotations = |(name, _): &(Symbol, _)| module.symbols[*name] == *b"nvvm.annotations";
    let Some(list) = module.nodes.named.iter().position(is_annotations) else { return Ok(()) };
    let is_plain = |module: &Module, value: Metadata| {
        module.metadata_number(value).is_some()
            || !module.dialect.has(changes::UPGRADES_GRID_CONSTANTS)
    };
    let mut seen = FxHashSet::default();
    for node in std::mem::take(&mut module.nodes.named[list].1) {
        let operands = module.nodes.operands_of(node).to_vec();
        let global = operands.first().and_then(|first| module.constants.global(first.constant()?));
        let Some(global) = global.filter(|_| seen.insert(operands.clone())) else { continue };
        let mut kept = vec![operands[0]];
        for pair in operands[1..].chunks(2) {
            match *pair {
                [key, value] if apply_annotation(module, global, key, value).is_some() => {}
                // LLVM keeps a key that it does not know, and may crash on anything else.
                [Metadata::String(key), value]
                    if module.symbols[key] != *b"align" && is_plain(module, value) =>
                {
                    kept.extend_from_slice(pair)
                }
                _ => module.unchecked(
                    module.nodes.data[node].offset,
                    "this entry of 'nvvm.annotations'",
                )?,
            }
        }
        if kept.len() > 1 {
            let node = module.nodes.add(NodeKind::Tuple, &kept, module.nodes.data[node].offset);
            module.nodes.named[list].1.push(node);
        }
    }
    Ok(())
}

fn apply_annotation(
    module: &mut Module,
    function: Global,
    key: Metadata,
    value: Metadata,
) -> Option<()> {
    (module.globals[function].kind == GlobalKind::Function).then_some(())?;
    let key = str::from_utf8(module.metadata_text(key)?).ok()?.to_owned();
    if key == "grid_constant" && module.dialect.has(changes::UPGRADES_GRID_CONSTANTS) {
        let attribute = Attribute::String {
            key: module.symbols.intern(b"nvvm.grid_constant"),
            value: Symbol::EMPTY,
        };
        for position in module.nodes.operands_of(value.node()?).to_vec() {
            add_at_position(module, function, module.metadata_number(position)?, attribute)?;
        }
        return Some(());
    }
    let (number, set) =
        (module.metadata_number(value)?, module.globals[function].attributes.function);
    let (name, text) = match key.as_str() {
        "kernel" => {
            if number != 0 {
                module.globals[function].convention = Convention::PTX_KERNEL;
            }
            return Some(());
        }
        "align" => {
            let attribute = Attribute::Keyword(Kind::AlignStack, Payload::Number(number & 0xffff));
            return add_at_position(module, function, number >> 16, attribute);
        }
        "cluster_max_blocks" => ("nvvm.maxclusterrank".to_owned(), number.to_string().into_bytes()),
        "maxclusterrank" | "minctasm" | "maxnreg" => {
            (format!("nvvm.{key}"), number.to_string().into_bytes())
        }
        _ => {
            let (stem, axis) = key.split_at_checked(key.len().checked_sub(1)?)?;
            matches!(stem, "maxntid" | "reqntid" | "cluster_dim_").then_some(())?;
            let (name, axis) = (format!("nvvm.{}", stem.trim_end_matches('_')), "xyz".find(axis)?);
            let known = module
                .string_in(set, &name)
                .into_iter()
                .flat_map(|it| it.split(|&byte| byte == b','));
            let (mut sizes, size) = (Vec::from_iter(known), number.to_string());
            sizes.resize(sizes.len().max(axis + 1), b"1");
            sizes[axis] = size.as_bytes();
            (name, sizes.join(&b','))
        }
    };
    module.globals[function].attributes.function = module.with_string(set, name.as_bytes(), &text);
    Some(())
}

/// Position 0 is the result, and the parameters follow.
fn add_at_position(
    module: &mut Module,
    function: Global,
    position: u64,
    attribute: Attribute,
) -> Option<()> {
    let attributes = module.globals[function].attributes;
    let count = module.types.lists[module.signature_of(function)?.parameters].len();
    let parameters = (0..count).map(|index| module.attributes.parameter(attributes, index));
    let mut sets: Vec<_> = std::iter::once(attributes.result).chain(parameters).collect();
    let set = sets.get_mut(usize::try_from(position).ok()?)?;
    *set = module.edit_attributes(*set, |list| list.push(attribute));
    let parameters = module.attributes.intern_parameters(&sets[1..]);
    module.globals[function].attributes = Attributes { result: sets[0], parameters, ..attributes };
    Some(())
}
