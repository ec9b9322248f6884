//! Convergence tokens: who makes and who takes them.
//!
//! In a function that has tokens, each convergent instruction takes exactly one. How their regions
//! nest is the same in IR, and left to `graph`.

use super::Subject;
use super::site::Site;
use crate::graph::{Block, TokenRole, misused_token};
use crate::mir::model::function::{Instruction, Operand};
use crate::mir::model::inline_asm::IS_CONVERGENT;
use crate::mir::model::tables::{Property, Role};
use crate::support::error::Result;
use crate::support::id::Id;

pub(super) fn verify_tokens(subject: &Subject<'_>) -> Result<()> {
    let body = subject.body;
    if body.instructions.iter().all(|it| it.opcode.role != Role::Token) {
        return Ok(());
    }
    let indices = |block: Block| body.blocks[block].instructions.range();
    let mut roles = Vec::with_capacity(body.instructions.len());
    for block in body.blocks.ids() {
        let mut is_first = true;
        for index in indices(block) {
            let site = &subject.site(&body.instructions[index]);
            let is_convergent = site.has_asm_flag(IS_CONVERGENT)
                || body.bundle_is(index, Property::Convergent)
                    && site.instruction.flags & Instruction::NO_CONVERGENT == 0;
            // Whether it takes a token, and whether it may stand here.
            let (takes_one, is_in_place) = match site.name.strip_prefix("CONVERGENCECTRL_") {
                Some("ENTRY") => (false, is_first && block.index() == 0),
                Some("LOOP") => (true, is_first),
                Some("ANCHOR") => (false, true),
                _ => (is_convergent, true),
            };
            site.require(is_in_place, "it must open the convergent code of its function or loop")?;
            roles.push(role_of(site, takes_one)?);
            is_first &= !is_convergent;
        }
    }
    match misused_token(&subject.function.graph, indices, &roles, subject.context.cancel)? {
        Some((index, rule)) => subject.site(&body.instructions[index]).require(false, rule),
        None => Ok(()),
    }
}

fn role_of(site: &Site<'_>, takes_one: bool) -> Result<TokenRole> {
    let (body, makes_one) = (site.body, site.opcode.role == Role::Token);
    let writer = |operand: &Operand| body.registers[operand.as_virtual()?].only_writer();
    let writers = site.operands.iter().filter(|operand| !operand.is_def()).filter_map(writer);
    let mut tokens = writers.filter(|&at| body.instructions[at].opcode.role == Role::Token);
    let uses = tokens.next();
    site.require(
        uses.is_some() == takes_one && tokens.next().is_none(),
        if takes_one { "it must take one convergence token" } else { "it takes no token" },
    )?;
    site.require(
        !makes_one
            || writer(&site.operands[0]).is_some()
                && !site.operands[1..].iter().any(Operand::is_def),
        "the token must be its only result, and written nowhere else",
    )?;
    Ok(TokenRole { uses, makes_one })
}
