//! The rules of LLVM's verifier that the parser has not already applied.
//!
//! Not covered: the fields of debug information, type-based alias trees, funclets, and the special rules of intrinsics that
//! GPU code does not use. `docs/llvm-ir.md` has the list.

mod attributes;
mod calls;
mod flow;
mod globals;
mod instructions;
mod intrinsics;
mod metadata;

use std::sync::atomic::AtomicBool;

use super::body::Body;
use super::instruction::Operand;
use super::module::{GlobalData, Module};
use super::types::Type;
use crate::error::{Fault, Result, poll};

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

pub fn verify(module: &Module, cancel: &AtomicBool) -> Result<()> {
    for &global in &module.order {
        poll(cancel)?;
        at(module.globals[global].offset, globals::verify_global(module, global))?;
    }
    metadata::verify_flags(module)?;
    metadata::verify_string_lists(module)?;
    for (function, body) in module.bodies() {
        let subject = Subject { module, function: &module.globals[function], body };
        for (index, instruction) in body.instructions.iter().enumerate() {
            poll(cancel)?;
            at(instruction.offset, subject.instruction(instruction, index))?;
        }
        subject.convergence_control()?;
        flow::verify_flow(subject, cancel)?;
    }
    Ok(())
}
