//! Every register holds a value where it is read, and a reserved one is not treated as free.
//!
//! It relies on `flow` for well-formed phis. As in LLVM, reads are followed only in a function that
//! says `tracksRegLiveness`.

mod physical;
mod reserved;
mod virtuals;

pub(super) use virtuals::verify_virtual_registers;

use super::Subject;
use crate::mir::model::function::Flag;
use crate::support::error::Result;
use reserved::Reserved;

const NOT_AT_END: &str = "a phi's input holds no value at the end of its block";

pub(super) fn verify_physical_registers(subject: &Subject<'_>) -> Result<()> {
    let (body, reserved) = (subject.body, &Reserved::of(subject));
    if subject.tracks_liveness && subject.has_phis {
        verify_live_ins(subject, reserved)?;
    }
    let names_any = || body.operands.iter().any(|operand| operand.as_physical().is_some());
    if subject.tracks_liveness && (!body.live_ins.is_empty() || names_any()) {
        physical::verify_reads(subject, reserved)?;
    }
    if body.operands.iter().any(|operand| operand.has(Flag::RENAMABLE)) {
        verify_renamable(subject, reserved)?;
    }
    Ok(())
}

/// While there are phis, values pass between blocks in virtual registers.
fn verify_live_ins(subject: &Subject<'_>, reserved: &Reserved<'_>) -> Result<()> {
    let body = subject.body;
    for block in body.blocks.iter().skip(1).filter(|block| !block.is_entered_indirectly) {
        for (register, _) in &body.live_ins[block.live_ins.range()] {
            if &*register.name != "scc" && !reserved.contains(register, block.offset)? {
                let problem = "while there are phis, only reserved registers live across an edge";
                return Err(subject.fault(block.offset, problem));
            }
        }
    }
    Ok(())
}

fn verify_renamable(subject: &Subject<'_>, reserved: &Reserved<'_>) -> Result<()> {
    for site in subject.body.instructions.iter().map(|instruction| subject.site(instruction)) {
        for operand in site.operands.iter().filter(|operand| operand.is_renamable(site.opcode)) {
            let Some(register) = operand.as_physical() else { continue };
            let is_free = !reserved.contains(register, operand.offset as usize)?;
            site.require_of(operand, is_free, "a reserved register cannot be 'renamable'")?;
        }
    }
    Ok(())
}
