//! The rules of LLVM's verifier that the parser has not already applied.
//!
//! Under a release's rules nothing passes that it would refuse: a construct whose rules are not
//! here is named in `unchecked`, and refused as unsupported. Our own analysis reads it regardless.
//! The rules are LLVM's, but their order and sentences are ours. Only one problem is told.

mod aliasing;
mod amdgpu;
mod attachments;
mod attributes;
mod calls;
mod convergence;
mod debug_nodes;
mod debug_uses;
mod flow;
mod globals;
mod instructions;
mod intrinsics;
mod named_metadata;
mod unchecked;

use std::sync::atomic::AtomicBool;

pub use debug_uses::{Stage, verify_debug_info};
pub use unchecked::refuse_unchecked;

use super::model::body::Body;
use super::model::instruction::Operand;
use super::model::module::{GlobalData, Module};
use super::model::types::Type;
use crate::releases::Releases;
use crate::releases::changes;
use crate::support::error::{Fault, Result, poll};

/// A longer chain of aliases, scopes, types or inlined calls is taken for a cycle.
const MAX_CHAIN: usize = 10_000;

/// Nothing, or the rule that is broken.
type Verdict = std::result::Result<(), &'static str>;

#[inline]
fn ensure(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

#[inline]
fn at(offset: u32, verdict: Verdict) -> Result<()> {
    verdict.map_err(|rule| Fault::invalid(offset as usize, rule))
}

/// A function that is being verified.
#[derive(Clone, Copy)]
struct Subject<'a> {
    module: &'a Module,
    function: &'a GlobalData,
    body: &'a Body,
}

impl Subject<'_> {
    fn type_of(&self, operand: Operand) -> Type {
        self.module.type_of(operand, self.body)
    }
}

impl Module {
    /// Whether a rule that only some releases have applies. Our own analysis reads every release.
    fn enforces(&self, rule: Releases) -> bool {
        !self.dialect.sound && self.dialect.has(rule)
    }

    fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        self.bodies().map(|(it, body)| Subject { module: self, function: &self.globals[it], body })
    }
}

pub fn verify(module: &Module, cancel: &AtomicBool) -> Result<()> {
    for &global in &module.order {
        poll(cancel)?;
        at(module.globals[global].offset, globals::verify_global(module, global))?;
        at(module.globals[global].offset, amdgpu::verify_required_sizes(module, global))?;
    }
    for subject in module.subjects() {
        for (index, instruction) in subject.body.instructions.iter().enumerate() {
            poll(cancel)?;
            at(instruction.offset, subject.instruction(instruction, index))?;
        }
        flow::verify_flow(subject, cancel)?;
        if module.dialect.has(changes::CHECKS_CONVERGENCE) {
            convergence::verify_convergence(subject, cancel)?;
        }
    }
    if !module.nodes.is_empty() {
        named_metadata::verify_named_metadata(module)?;
        attachments::verify_attachments(module, cancel)?;
    }
    Ok(())
}
