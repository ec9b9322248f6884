//! Rules about global variables, aliases and the headers of functions.

use super::{MAX_CHAIN, Verdict, ensure};
use crate::ir::model::attribute::Kind;
use crate::ir::model::constant::{Const, ConstData};
use crate::ir::model::convention::Convention;
use crate::ir::model::instruction::Operand;
use crate::ir::model::module::{
    Clause, ClauseValue, Global, GlobalData, GlobalKind, Linkage, Module, Storage, UnnamedAddress,
    Visibility,
};
use crate::ir::model::types::{Signature, Type, TypeData};
use crate::support::id::Id;

pub fn verify_global(module: &Module, global: Global) -> Verdict {
    let data = &module.globals[global];
    let linkage = data.qualifiers.linkage();
    let is_external = data.is_declaration() || linkage == Linkage::AvailableExternally;
    ensure(
        !is_external || data.clause(Clause::Comdat).is_none(),
        "a comdat holds only definitions",
    )?;
    ensure(
        is_external || data.qualifiers.storage != Some(Storage::Import),
        "a dllimport global must be external",
    )?;
    let is_visible = !matches!(
        (data.qualifiers.storage, data.qualifiers.visibility),
        (Some(Storage::Import), Some(_)) | (Some(_), Some(Visibility::Hidden))
    );
    ensure(is_visible, "this visibility does not suit the DLL storage class")?;
    for (_, value) in &data.clauses {
        if let ClauseValue::Constant(constant) = *value {
            module.verify_constant(constant)?;
        }
    }
    match data.kind {
        GlobalKind::Missing | GlobalKind::IFunc(_) => Ok(()),
        GlobalKind::Function => {
            module.signature_of(global).map_or(Ok(()), |it| verify_header(module, data, it))
        }
        GlobalKind::Variable { is_constant, initializer, .. } => {
            let extent = module.extent(data.value_type);
            ensure(
                !module.is_scalable(data.value_type),
                "a global's size cannot depend on vscale",
            )?;
            ensure(
                extent.is_some() || initializer.is_none(),
                "a type without a size has no initial value",
            )?;
            initializer.map_or(Ok(()), |it| module.verify_constant(it))?;
            let is_array = matches!(module.types[data.value_type], TypeData::Array { .. });
            ensure(
                is_array || linkage != Linkage::Appending,
                "'appending' needs an array to append to",
            )?;
            let is_blank = !is_constant
                && data.clause(Clause::Comdat).is_none()
                && initializer.is_some_and(|it| module.constants.is_zero(it));
            ensure(
                is_blank || linkage != Linkage::Common,
                "a 'common' global must be a variable that starts as zero",
            )?;
            module
                .special_list(global)
                .map_or(Ok(()), |list| verify_special_list(module, data, list, initializer))
        }
        GlobalKind::Alias(target) => {
            let has_valid_linkage =
                !matches!(linkage, Linkage::Common | Linkage::Appending | Linkage::ExternWeak);
            ensure(has_valid_linkage, "an alias is never 'common', 'appending' or 'extern_weak'")?;
            module.verify_constant(target)?;
            verify_alias_target(module, target, linkage)
        }
    }
}

/// The variables in which LLVM keeps lists.
#[derive(Clone, Copy)]
pub enum SpecialList {
    Used,
    Structors,
}

impl Module {
    pub(super) fn special_list(&self, global: Global) -> Option<SpecialList> {
        match self.global_name(global) {
            b"llvm.used" | b"llvm.compiler.used" => Some(SpecialList::Used),
            b"llvm.global_ctors" | b"llvm.global_dtors" => Some(SpecialList::Structors),
            _ => None,
        }
    }
}

fn verify_special_list(
    module: &Module,
    data: &GlobalData,
    list: SpecialList,
    initializer: Option<Const>,
) -> Verdict {
    let (types, constants) = (&module.types, &module.constants);
    ensure(
        initializer.is_none() || data.qualifiers.linkage() == Linkage::Appending,
        "a list that LLVM keeps has to be 'appending'",
    )?;
    let TypeData::Array { element, .. } = types[data.value_type] else { return Ok(()) };
    let is_named = |&member: &Const| {
        constants
            .global(module.without_casts(member))
            .is_some_and(|it| !module.global_name(it).is_empty())
    };
    let is_list = |it: Const| {
        matches!(constants[it], ConstData::Aggregate(_)) && constants.parts(it).iter().all(is_named)
    };
    let is_code = |ty| types.address_space(ty) == Some(module.layout.program_space);
    let has_right_shape = match list {
        SpecialList::Used => types.is_pointer(element) && initializer.is_none_or(is_list),
        SpecialList::Structors => match types.field_types(element) {
            Some(&[Type::I32, code, key]) => is_code(code) && types.is_pointer(key),
            _ => false,
        },
    };
    ensure(has_right_shape, "the members of this list are not of the form that LLVM keeps in it")
}

fn verify_alias_target(module: &Module, target: Const, linkage: Linkage) -> Verdict {
    let constants = &module.constants;
    ensure(
        matches!(constants[target], ConstData::Global(_) | ConstData::Expression(_)),
        "an alias stands for a global or an expression",
    )?;
    let mut pending = vec![target];
    for _ in 0..MAX_CHAIN {
        let Some(part) = pending.pop() else { return Ok(()) };
        let global = constants.global(part).map(|it| &module.globals[it]);
        let other = global.map(|it| it.qualifiers.linkage());
        let is_elsewhere = |it: Linkage| it == Linkage::AvailableExternally;
        ensure(
            other.is_some_and(is_elsewhere) == is_elsewhere(linkage)
                && !global.is_some_and(GlobalData::is_declaration),
            "an alias stands for a definition, and both or neither are available_externally",
        )?;
        if let Some(GlobalKind::Alias(next)) = global.map(|it| it.kind) {
            ensure(
                !other.is_some_and(Linkage::is_interposable),
                "this alias goes through another that the linker may replace",
            )?;
            pending.push(next);
        }
        pending.extend(constants.parts(part));
    }
    Err("this alias leads back to itself")
}

fn verify_header(module: &Module, function: &GlobalData, signature: Signature) -> Verdict {
    verify_convention(module, function, signature)?;
    if let Some(intrinsic) = function.intrinsic {
        let is_alike = |other: &GlobalData| {
            other.convention == function.convention
                || other.intrinsic.is_none_or(|it| it.name() != intrinsic.name())
        };
        return ensure(
            intrinsic.name() != "experimental.deoptimize" || module.globals.iter().all(is_alike),
            "the overloads of deoptimize differ in their conventions",
        );
    }
    let parameters = &module.types.lists[signature.parameters];
    let (tables, attributes) = (&module.attributes, function.attributes);
    module.verify_attributes(attributes, signature, parameters.iter().copied())?;
    let any_has =
        |kind| tables.parameters[attributes.parameters].iter().any(|&set| tables.has(set, kind));
    ensure(
        signature.result == Type::VOID || !any_has(Kind::StructRet),
        "'sret' leaves no other result but void",
    )?;
    let is_for_calls = tables.has(attributes.function, Kind::Builtin) || any_has(Kind::ElementType);
    ensure(!is_for_calls, "'builtin' and 'elementtype' describe calls, not functions")?;
    if function.has_reserved_name {
        return ensure(
            function.body.is_none(),
            "a function whose name starts with 'llvm.' has no body",
        );
    }
    ensure(!any_has(Kind::ImmArg), "an ordinary function cannot ask for 'immarg'")?;
    let is_special = |&ty: &Type| {
        matches!(module.types[ty], TypeData::Metadata | TypeData::Token | TypeData::Amx)
    };
    ensure(
        !parameters.iter().chain([&signature.result]).any(is_special),
        "only an intrinsic can have this type",
    )?;
    let is_unnamed = function.qualifiers.unnamed_address == Some(UnnamedAddress::Global);
    ensure(
        is_unnamed || !tables.has(attributes.function, Kind::JumpTable),
        "'jumptable' comes only with 'unnamed_addr'",
    )?;
    if let Some(body) =
        function.body.as_ref().filter(|_| tables.has(attributes.function, Kind::Naked))
    {
        let is_argument =
            |operand: &Operand| operand.local().is_some_and(|it| it.index() < body.argument_count);
        ensure(
            !body.operands.iter().any(is_argument),
            "a 'naked' body has no access to its arguments",
        )?;
    }
    let has_personality = function.clause(Clause::Personality).is_some();
    ensure(function.body.is_some() || !has_personality, "a personality needs a body")
}

fn verify_convention(module: &Module, function: &GlobalData, signature: Signature) -> Verdict {
    let convention = function.convention;
    let parameters = &module.types.lists[signature.parameters];
    let has = |index, kind| module.attributes.parameter_has(function.attributes, index, kind);
    if convention.is_amdgpu_kernel() || convention.is_chain() {
        ensure(signature.result == Type::VOID, "a kernel or a chain function returns nothing")?;
    }
    let is_entry = convention.is_amdgpu_kernel()
        || convention.is_shader()
            && !matches!(convention, Convention::AMDGPU_LS | Convention::AMDGPU_ES);
    for (index, &ty) in parameters.iter().enumerate().filter(|_| is_entry) {
        ensure(!has(index, Kind::StructRet), "an entry point has no caller to give it 'sret'")?;
        let is_on_stack =
            [Kind::ByVal, Kind::Preallocated, Kind::InAlloca].iter().any(|&kind| has(index, kind))
                || has(index, Kind::ByRef)
                    && module.types.address_space(ty) == Some(module.layout.stack_space);
        ensure(
            !is_on_stack || convention == Convention::SPIR_KERNEL,
            "an entry point has no stack to take arguments from",
        )?;
    }
    let is_whole_wave = convention == Convention::AMDGPU_GFX_WHOLE_WAVE;
    let has_mask = parameters.first() == Some(&Type::I1) && !has(0, Kind::InReg);
    ensure(
        !is_whole_wave || has_mask,
        "a whole wave function first takes its mask, an i1 without 'inreg'",
    )?;
    ensure(
        convention != Convention::X86_INTERRUPT || parameters.is_empty() || has(0, Kind::ByVal),
        "an interrupt handler takes its frame 'byval'",
    )?;
    let others = [
        Convention::FAST,
        Convention::COLD,
        Convention::PTX_KERNEL,
        Convention::PTX_DEVICE,
        Convention::INTEL_OPENCL,
    ];
    let is_fixed = is_entry || is_whole_wave || others.contains(&convention);
    ensure(!(is_fixed && signature.variadic), "a function of this convention cannot take '...'")
}
