//! Convergence tokens: who may use one, and how their regions nest with each other and with cycles.

use super::{Verifier, require};
use crate::error::Result;
use crate::graph::{Block, TokenRole, misused_token};
use crate::id::Id;
use crate::mir::function::{Instruction, Operand};
use crate::mir::inline_asm::IS_CONVERGENT;
use crate::mir::tables::{Property, Role};

const HEART: &str = "CONVERGENCECTRL_LOOP";

impl Verifier<'_> {
    pub(super) fn convergence(&self) -> Result<()> {
        if self.body.instructions.iter().all(|i| i.opcode.role != Role::Token) {
            return Ok(());
        }
        let mut roles = Vec::with_capacity(self.body.instructions.len());
        for block in self.body.blocks.ids() {
            let mut is_first = true;
            for index in self.body.blocks[block].instructions.range() {
                let instruction = &self.body.instructions[index];
                let token = self.token_used_by(index, block, is_first);
                let uses = token.map_err(|m| self.fault(instruction.offset as usize, m))?;
                roles.push(TokenRole { uses, makes_one: instruction.opcode.role == Role::Token });
                is_first &= !self.is_convergent(index);
            }
        }
        let instructions_of = |block: Block| self.body.blocks[block].instructions.range();
        let misuse =
            misused_token(&self.function.graph, instructions_of, &roles, self.context.cancel)?;
        misuse.map_or(Ok(()), |(index, rule)| self.at(&self.body.instructions[index], Err(rule)))
    }

    fn is_convergent(&self, index: usize) -> bool {
        let instruction = &self.body.instructions[index];
        self.asm_flags(instruction) & IS_CONVERGENT != 0
            || (self.body.bundle_is(index, Property::Convergent)
                && instruction.flags & Instruction::NO_CONVERGENT == 0)
    }

    /// Checks the rules that need no graph. `is_first` holds until a block's first convergent one.
    fn token_used_by(
        &self,
        index: usize,
        block: Block,
        is_first: bool,
    ) -> std::result::Result<Option<usize>, &'static str> {
        let instruction = &self.body.instructions[index];
        let operands = self.body.operands_of(instruction);
        let writer = |operand: &Operand| self.body.registers[operand.as_virtual()?].only_writer();
        let writers = operands.iter().filter(|operand| !operand.is_def()).filter_map(writer);
        let mut tokens =
            writers.filter(|&at| self.body.instructions[at].opcode.role == Role::Token);
        let token = tokens.next();
        require(
            tokens.next().is_none(),
            "An operation can use at most one convergence control token.",
        )?;
        if instruction.opcode.role != Role::Token {
            return match (self.is_convergent(index), token) {
                (true, None) => {
                    Err("Cannot mix controlled and uncontrolled convergence in the same function.")
                }
                (false, Some(_)) => {
                    Err("Convergence control tokens can only be used by convergent operations.")
                }
                _ => Ok(token),
            };
        }
        require(
            writer(&operands[0]).is_some() && !operands[1..].iter().any(Operand::is_def),
            "Convergence control tokens must have unique, explicit definitions.",
        )?;
        require(
            token.is_some() == (instruction.name == HEART),
            "Loop intrinsic, and no other, must have a convergencectrl token operand.",
        )?;
        require(
            is_first || instruction.name.ends_with("_ANCHOR"),
            "Entry or loop intrinsic cannot be preceded by a convergent operation in the same \
             basic block.",
        )?;
        require(
            block.index() == 0 || !instruction.name.ends_with("_ENTRY"),
            "Entry intrinsic can occur only in the entry block.",
        )?;
        Ok(token)
    }
}
