//! Rules about global variables, aliases and the headers of functions.

use super::{Verdict, ensure};
use crate::id::Id;
use crate::ir::attribute::Kind;
use crate::ir::constant::Const;
use crate::ir::convention::Convention;
use crate::ir::instruction::Operand;
use crate::ir::module::{
    Clause, Global, GlobalData, GlobalKind, Linkage, Module, Storage, Visibility,
};
use crate::ir::types::{Signature, Type, TypeData};

pub fn verify_global(module: &Module, global: Global) -> Verdict {
    let data = &module.globals[global];
    let linkage = data.qualifiers.linkage();
    let is_external = data.is_declaration() || linkage == Linkage::AvailableExternally;
    ensure(
        !is_external || data.clause(Clause::Comdat).is_none(),
        "a declaration may not be in a comdat",
    )?;
    ensure(
        is_external || data.qualifiers.storage != Some(Storage::Import),
        "a dllimport global must be external",
    )?;
    let is_hidden = data.qualifiers.visibility == Some(Visibility::Hidden);
    ensure(
        !is_hidden || data.qualifiers.storage.is_none(),
        "a global with a DLL storage class cannot be hidden",
    )?;
    match data.kind {
        GlobalKind::Missing => Ok(()),
        GlobalKind::Function => {
            module.signature_of(global).map_or(Ok(()), |it| verify_header(module, data, it))
        }
        GlobalKind::Variable { is_constant, initializer, .. } => {
            let extent = module.extent(data.value_type);
            ensure(!extent.is_some_and(|it| it.scalable), "globals cannot contain scalable types")?;
            ensure(
                extent.is_some() || initializer.is_none(),
                "a global's initializer must be sized",
            )?;
            let names_intrinsic = |constant| {
                module
                    .constants
                    .global(constant)
                    .is_some_and(|it| module.globals[it].intrinsic.is_some())
            };
            ensure(
                !initializer.is_some_and(names_intrinsic),
                "cannot take the address of an intrinsic",
            )?;
            let is_array = matches!(module.types[data.value_type], TypeData::Array { .. });
            ensure(
                is_array || linkage != Linkage::Appending,
                "only global arrays can have appending linkage",
            )?;
            let is_blank = !is_constant
                && data.clause(Clause::Comdat).is_none()
                && initializer.is_some_and(|it| module.constants.is_zero(it));
            ensure(
                is_blank || linkage != Linkage::Common,
                "a 'common' global must be a variable that starts as zero",
            )?;
            initializer
                .map_or(Ok(()), |initializer| verify_special_list(module, global, initializer))
        }
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
            let has_valid_linkage =
                !matches!(linkage, Linkage::Common | Linkage::Appending | Linkage::ExternWeak);
            ensure(has_valid_linkage, "invalid linkage type for an alias or ifunc")?;
            verify_alias_target(module, target, linkage)
        }
    }
}

/// `llvm.used`, `llvm.global_ctors` and their like.
fn verify_special_list(module: &Module, global: Global, initializer: Const) -> Verdict {
    let (data, types) = (&module.globals[global], &module.types);
    let element = types.parts(data.value_type).next().unwrap_or(Type::VOID);
    let has_right_shape = match module.global_name(global) {
        b"llvm.used" | b"llvm.compiler.used" => {
            let members = module.constants.parts(initializer);
            let is_empty = matches!(types[data.value_type], TypeData::Array { length: 0, .. });
            types.is_pointer(element)
                && (is_empty || !module.constants.is_zero(initializer))
                && members.iter().all(|&it| !module.constants.is_zero(it))
        }
        b"llvm.global_ctors" | b"llvm.global_dtors" => {
            matches!(types.field_types(element), Some(&[Type::I32, code, key]) if types.is_pointer(code) && types.is_pointer(key))
        }
        _ => return Ok(()),
    };
    ensure(
        data.qualifiers.linkage() == Linkage::Appending,
        "invalid linkage for intrinsic global variable",
    )?;
    ensure(has_right_shape, "wrong type or initializer for intrinsic global variable")
}

fn verify_alias_target(module: &Module, mut target: Const, linkage: Linkage) -> Verdict {
    /// A longer chain of aliases and expressions is taken for a cycle.
    const LONGEST_CHAIN: usize = 10_000;
    for _ in 0..LONGEST_CHAIN {
        let global = module.constants.global(target).map(|global| &module.globals[global]);
        target = match (global, module.constants.parts(target)) {
            (Some(&GlobalData { kind: GlobalKind::Alias(next), .. }), _) | (None, &[next, ..]) => {
                next
            }
            (Some(global), _) => {
                let may_be_external = linkage == Linkage::AvailableExternally;
                return ensure(
                    may_be_external || !global.is_declaration(),
                    "an alias must point to a definition",
                );
            }
            (None, []) => return Ok(()),
        };
    }
    Err("aliases cannot form a cycle")
}

fn verify_header(module: &Module, function: &GlobalData, signature: Signature) -> Verdict {
    if function.intrinsic.is_some() {
        return Ok(());
    }
    let parameters = &module.types.lists[signature.parameters];
    let (tables, attributes) = (&module.attributes, function.attributes);
    module.verify_attributes(attributes, signature.result, parameters.iter().copied())?;
    let any_has =
        |kind| tables.parameters[attributes.parameters].iter().any(|&set| tables.has(set, kind));
    ensure(
        signature.result == Type::VOID || !any_has(Kind::StructRet),
        "a function with 'sret' must return void",
    )?;
    let is_for_calls = tables.has(attributes.function, Kind::Builtin) || any_has(Kind::ElementType);
    ensure(!is_for_calls, "'builtin' and 'elementtype' can only be applied to a call site")?;
    if function.has_reserved_name {
        return ensure(function.body.is_none(), "llvm intrinsics cannot be defined");
    }
    ensure(!any_has(Kind::ImmArg), "'immarg' only applies to intrinsics")?;
    let is_special = |&ty: &Type| {
        matches!(module.types[ty], TypeData::Metadata | TypeData::Token | TypeData::Amx)
    };
    ensure(
        !parameters.iter().chain([&signature.result]).any(is_special),
        "only an intrinsic can have this type",
    )?;
    let is_unnamed = function.qualifiers.unnamed_address.is_some();
    ensure(
        is_unnamed || !tables.has(attributes.function, Kind::JumpTable),
        "'jumptable' requires 'unnamed_addr'",
    )?;
    if let Some(body) =
        function.body.as_ref().filter(|_| tables.has(attributes.function, Kind::Naked))
    {
        let is_argument =
            |operand: &Operand| operand.local().is_some_and(|it| it.index() < body.argument_count);
        ensure(!body.operands.iter().any(is_argument), "cannot use argument of naked function")?;
    }
    let has_personality = function.clause(Clause::Personality).is_some();
    ensure(
        function.body.is_some() || !has_personality,
        "a function declaration cannot have a personality",
    )?;
    verify_convention(module, function, signature)
}

fn verify_convention(module: &Module, function: &GlobalData, signature: Signature) -> Verdict {
    let convention = function.convention;
    let parameters = &module.types.lists[signature.parameters];
    let has = |index, kind| module.attributes.parameter_has(function.attributes, index, kind);
    if convention.is_amdgpu_kernel() || convention.is_chain() {
        ensure(signature.result == Type::VOID, "calling convention requires void return type")?;
    }
    let is_entry = convention.is_amdgpu_kernel()
        || convention.is_shader()
            && !matches!(convention, Convention::AMDGPU_LS | Convention::AMDGPU_ES);
    for (index, &ty) in parameters.iter().enumerate().filter(|_| is_entry) {
        ensure(!has(index, Kind::StructRet), "calling convention does not allow sret")?;
        let is_on_stack =
            [Kind::ByVal, Kind::Preallocated, Kind::InAlloca].iter().any(|&kind| has(index, kind))
                || has(index, Kind::ByRef)
                    && module.types.address_space(ty) == Some(module.layout.stack_space);
        ensure(
            !is_on_stack || convention == Convention::SPIR_KERNEL,
            "calling convention disallows arguments on the stack",
        )?;
    }
    let is_whole_wave = convention == Convention::AMDGPU_GFX_WHOLE_WAVE;
    let has_mask = parameters.first() == Some(&Type::I1) && !has(0, Kind::InReg);
    ensure(
        !is_whole_wave || has_mask,
        "calling convention requires an i1 without 'inreg' as first argument",
    )?;
    let others =
        [Convention::FAST, Convention::COLD, Convention::PTX_KERNEL, Convention::PTX_DEVICE];
    let is_fixed = is_entry || is_whole_wave || others.contains(&convention);
    ensure(!(is_fixed && signature.variadic), "calling convention does not support varargs")
}
