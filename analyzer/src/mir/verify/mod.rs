//! Refuses the machine functions that `llc` refuses, so that a broken test fails as it does there.
//!
//! It relies on the reader for names and syntax, and on the tables for what each opcode takes. What
//! is accepted matches LLVM's machine verifier with AMDGPU's hooks. The sentences are ours, and
//! only the first problem is reported.
//!
//! | Looks at | Module |
//! |---|---|
//! | One operand, against its register and its opcode's row | `operands` |
//! | One instruction | `generic`, `pseudo` or `selected`, by the kind of its opcode |
//! | Blocks and paths | `flow`, `frames`, `convergence`, `liveness` |
//! | What has no rules here | `unchecked` |
//!
//! `wavelit analyze` reads code of any release for a processor that it may not have been told, so
//! it skips the rules that depend on either.

mod convergence;
mod flow;
mod frames;
mod generic;
mod liveness;
mod operands;
mod pseudo;
mod selected;
mod site;
mod unchecked;

use std::fmt::Display;

use super::model::function::{Body, Function, Instruction};
use super::model::tables::{Property, Role};
use crate::frontend::Context;
use crate::ir;
use crate::releases::Releases;
use crate::support::error::{Fault, Result, poll};
use site::Site;

pub(super) fn verify(
    function: &Function<'_>,
    module: &ir::Module,
    context: Context<'_>,
) -> Result<()> {
    let subject = &Subject::new(function, module, context)?;
    // Code that selection gave up on is left as it lay.
    if subject.states("failedISel") {
        return Ok(());
    }
    for instruction in &subject.body.instructions {
        poll(context.cancel)?;
        verify_instruction(&subject.site(instruction))?;
    }
    flow::verify_blocks(subject)?;
    liveness::verify_virtual_registers(subject)?;
    if subject.is_strict {
        frames::verify_call_frames(subject)?;
        convergence::verify_tokens(subject)?;
        liveness::verify_physical_registers(subject)?;
        unchecked::refuse_unchecked(subject)?;
    }
    Ok(())
}

fn verify_instruction(site: &Site<'_>) -> Result<()> {
    operands::verify_registers(site)?;
    let (opcode, subject) = (site.opcode, site.subject);
    let verify_kind = match opcode.is(Property::TargetIndependent) {
        _ if opcode.role == Role::Unknown => return Ok(()),
        false if !subject.is_strict => return Ok(()),
        false => selected::verify,
        true if opcode.is(Property::Generic) => generic::verify,
        true => pseudo::verify,
    };
    operands::verify_against_opcode(site).and_then(|()| verify_kind(site))
}

/// A function that is being verified, and how far through compilation it says it is.
struct Subject<'a> {
    function: &'a Function<'a>,
    body: &'a Body<'a>,
    module: &'a ir::Module,
    context: Context<'a>,
    /// Whether to apply the rules that depend on the release or the processor.
    is_strict: bool,
    is_ssa: bool,
    has_phis: bool,
    is_selected: bool,
    has_banks: bool,
    tracks_liveness: bool,
}

impl<'a> Subject<'a> {
    fn new(
        function: &'a Function<'a>,
        module: &'a ir::Module,
        context: Context<'a>,
    ) -> Result<Self> {
        let (header, body) = (function.header(), &function.body);
        // A document may promise that the body lacks something. Unless it speaks, the body decides.
        let lacks = |key: &str, promise: bool, is_found: bool, what: &str| {
            let stated = header.get(key).boolean();
            if stated == Some(promise) && is_found {
                let name = function.name().escape_ascii();
                let message = format!("{name} says '{key}: {promise}', but has {what}");
                return Err(Fault::invalid(header.get(key).offset(), message));
            }
            Ok(stated.map_or(!is_found, |stated| stated == promise))
        };
        let instructions = || body.instructions.iter();
        lacks("noVRegs", true, body.registers.len() != 0, "a virtual register")?;
        lacks("hasFakeUses", false, instructions().any(|it| it.name == "FAKE_USE"), "a FAKE_USE")?;
        let is_rewritten = body.register_outside_ssa().is_some();
        let has_phis = instructions().any(|it| it.opcode.role == Role::Phi);
        Ok(Self {
            function,
            body,
            module,
            context,
            is_strict: !context.dialect.sound,
            is_ssa: lacks("isSSA", true, is_rewritten, "a register written twice or in part")?,
            has_phis: !lacks("noPhis", true, has_phis, "a phi")?,
            is_selected: header.get("selected").is_true(),
            has_banks: header.get("regBankSelected").is_true(),
            tracks_liveness: header.get("tracksRegLiveness").is_true(),
        })
    }

    fn states(&self, key: &str) -> bool {
        self.function.header().get(key).is_true()
    }

    /// Whether a rule that only some releases have applies.
    fn enforces(&self, rule: Releases) -> bool {
        self.is_strict && self.context.dialect.has(rule)
    }

    fn site(&'a self, instruction: &'a Instruction<'a>) -> Site<'a> {
        let (body, Instruction { name, opcode, .. }) = (self.body, instruction);
        let operands = body.operands_of(instruction);
        Site { subject: self, body, instruction, name, opcode, operands }
    }

    /// Tests forbid or expect LLVM's first three words, so those stay.
    #[cold]
    fn fault(&self, offset: usize, problem: impl Display) -> Fault {
        let name = self.function.name().escape_ascii();
        Fault::bad_machine_code(offset, format!("Bad machine code: {problem} (in function {name})"))
    }
}
