//! What LLVM changes in a module as it reads it.

mod amdgpu;
mod debug_info;
mod generic;
mod intrinsics;
mod metadata;
mod nvvm;
mod rewrite;

use super::module::{Global, GlobalKind, Module};
use super::verify::refuse_unchecked;
use crate::error::Result;
use crate::frontend::Context;
use crate::target::TargetOptions;

pub fn upgrade(module: &mut Module, context: Context<'_>) -> Result<()> {
    debug_info::refuse_mixed_forms(module)?;
    intrinsics::upgrade_intrinsics(module, context)?;
    refuse_unchecked(module)?;
    if !module.nodes.is_empty() {
        metadata::upgrade_type_tags(module);

        metadata::upgrade_flags(module);
        nvvm::upgrade_annotations(module)?;
        module.nodes.merge_equal();
        debug_info::strip_if_unusable(module, context)?;
    }
    Ok(())
}

impl Module {
    /// Records `-mcpu` and `-mattr` in a function's attributes, as `opt` and `llc` do.
    pub(super) fn apply_target_options(&mut self, function: Global, options: TargetOptions<'_>) {
        if self.globals[function].kind != GlobalKind::Function {
            return;
        }
        let mut set = self.globals[function].attributes.function;
        if !options.cpu.is_empty() && self.string_in(set, "target-cpu").is_none() {
            set = self.with_string(set, b"target-cpu", options.cpu.as_bytes());
        }
        if !options.features.is_empty() {
            let mut features = self.string_in(set, "target-features").unwrap_or_default().to_vec();
            for feature in options.features.split(',').filter(|feature| !feature.is_empty()) {
                features.extend((!features.is_empty()).then_some(b','));
                features.extend((!feature.starts_with(['+', '-'])).then_some(b'+'));
                features.extend_from_slice(feature.as_bytes());
            }
            set = self.with_string(set, b"target-features", &features);
        }
        self.globals[function].attributes.function = set;
    }
}
