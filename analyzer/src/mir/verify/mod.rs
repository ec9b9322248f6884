//! The checks of LLVM's machine verifier, which `llc` runs on whatever it reads.
//!
//! A test whose program is broken must fail as it does there. Only the first problem is reported,
//! in LLVM's words. `wavelit analyze` reads code of any release for a processor that it may not
//! have been told, so it skips the checks that depend on either.

mod blocks;
mod convergence;
mod frames;
mod generic;
mod instruction;
mod physical;
mod reserved;
mod target;
mod unchecked;
mod virtuals;

use std::cell::OnceCell;

use super::function::{Body, Function, Instruction, flag};
use super::tables::Role;
use super::yaml::Value;
use crate::error::{Fault, Result, poll};
use crate::frontend::Context;
use crate::ir;

/// A failed check's message.
type Check = std::result::Result<(), &'static str>;

fn require(holds: bool, message: &'static str) -> Check {
    if holds { Ok(()) } else { Err(message) }
}

struct Verifier<'a> {
    function: &'a Function<'a>,
    body: &'a Body<'a>,
    module: &'a ir::Module,
    context: Context<'a>,
    /// Whether to check what depends on the release or the processor.
    is_strict: bool,
    is_ssa: bool,
    has_phis: bool,
    is_selected: bool,
    has_banks: bool,
    tracks_liveness: bool,
    reserved: OnceCell<reserved::Reserved>,
}

pub(super) fn verify(
    function: &Function<'_>,
    module: &ir::Module,
    context: Context<'_>,
) -> Result<()> {
    let (header, body) = (function.header(), &function.body);
    let is_ssa = body.register_outside_ssa().is_none();
    let has_phis = body.instructions.iter().any(|i| i.opcode.role == Role::Phi);
    let contradicts = |value: Value<'_>, how: &str| {
        let message = format!("{} has explicit property {how}", function.name().escape_ascii());
        Fault::invalid(value.offset(), message)
    };
    let property = |key: &str, holds: bool, how: &str| match header.get(key).boolean() {
        Some(true) if !holds => Err(contradicts(header.get(key), how)),
        stated => Ok(stated.unwrap_or(holds)),
    };
    property("noVRegs", body.registers.len() == 0, "NoVRegs, but contains virtual registers")?;
    let fake_uses = header.get("hasFakeUses");
    if fake_uses.boolean() == Some(false) && body.instructions.iter().any(|i| i.name == "FAKE_USE")
    {
        return Err(contradicts(fake_uses, "hasFakeUses=false, but contains fake uses"));
    }
    let verifier = Verifier {
        function,
        body,
        module,
        context,
        is_strict: !context.dialect.sound,
        is_ssa: property("isSSA", is_ssa, "IsSSA, but is not valid SSA")?,
        has_phis: !property("noPhis", !has_phis, "NoPhi, but contains at least one PHI")?,
        is_selected: header.get("selected").is_true(),
        has_banks: header.get("regBankSelected").is_true(),
        tracks_liveness: header.get("tracksRegLiveness").is_true(),
        reserved: OnceCell::new(),
    };
    if header.get("failedISel").is_true() {
        return Ok(());
    }
    verifier.run()
}

impl Verifier<'_> {
    fn run(&self) -> Result<()> {
        for instruction in &self.body.instructions {
            poll(self.context.cancel)?;
            self.instruction(instruction)?;
        }
        self.blocks()?;
        self.virtual_liveness()?;
        if !self.is_strict {
            return Ok(());
        }
        self.call_frames()?;
        self.convergence()?;
        if self.tracks_liveness && self.has_phis {
            self.live_ins()?;
        }
        let names_physical = self.body.operands.iter().any(|o| o.as_physical().is_some());
        if self.tracks_liveness && (names_physical || !self.body.live_ins.is_empty()) {
            self.physical_liveness()?;
        }
        if self.body.operands.iter().any(|operand| operand.has(flag::RENAMABLE)) {
            self.renamable_registers()?;
        }
        self.refuse_unchecked()
    }

    fn fault(&self, offset: usize, message: &str) -> Fault {
        let function = self.function.name().escape_ascii();
        Fault::bad_machine_code(
            offset,
            format!("Bad machine code: {message} (in function {function})"),
        )
    }

    fn at(&self, instruction: &Instruction<'_>, check: Check) -> Result<()> {
        check.map_err(|message| self.fault(instruction.offset as usize, message))
    }
}
