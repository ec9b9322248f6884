//! What LLVM changes in a module as it reads it: outdated intrinsics, metadata and annotations.
//!
//! Tests check the upgraded text, down to names and attribute numbers, so each upgrade applies only
//! in the releases that have it, and in LLVM's order.

mod amdgpu;
mod debug_info;
mod generic;
mod intrinsics;
mod metadata;
mod nvvm;
mod rewrite;

pub use debug_info::verifier_fault;

use super::model::module::{Global, GlobalKind, Module};
use super::verify::refuse_unchecked;
use crate::frontend::Context;
use crate::gpu::TargetOptions;
use crate::releases::changes;
use crate::support::error::Result;

pub fn upgrade(module: &mut Module, context: Context<'_>) -> Result<()> {
    debug_info::refuse_mixed_forms(module)?;
    intrinsics::upgrade_intrinsics(module, context)?;
    refuse_unchecked(module)?;
    if !module.nodes.is_empty() {
        metadata::upgrade_type_tags(module);

        metadata::upgrade_flags(module);
        if context.dialect.has(changes::UPGRADES_ANNOTATIONS) {
            nvvm::upgrade_annotations(module)?;
        }
        module.nodes.merge_equal();
        debug_info::strip_if_unusable(module, context)?;
    }
    Ok(())
}

/// Records `-mcpu` and `-mattr` in a function's attributes, as `opt` and `llc` do.
pub fn apply_target_options(module: &mut Module, function: Global, options: TargetOptions<'_>) {
    if module.globals[function].kind != GlobalKind::Function {
        return;
    }
    let mut set = module.globals[function].attributes.function;
    if !options.cpu.is_empty() && module.string_in(set, "target-cpu").is_none() {
        set = module.with_string(set, b"target-cpu", options.cpu.as_bytes());
    }
    if !options.features.is_empty() {
        let mut features = module.string_in(set, "target-features").unwrap_or_default().to_vec();
        for feature in options.features.split(',').filter(|feature| !feature.is_empty()) {
            features.extend((!features.is_empty()).then_some(b','));
            features.extend((!feature.starts_with(['+', '-'])).then_some(b'+'));
            features.extend_from_slice(feature.as_bytes());
        }
        set = module.with_string(set, b"target-features", &features);
    }
    module.globals[function].attributes.function = set;
}
