//! Convergence tokens: who may use one, and how their regions nest with each other and with cycles.

use rustc_hash::FxHashSet;

use super::{Check, Verifier, require};
use crate::error::{Result, poll};
use crate::graph::{Block, Cycle, Cycles, Dominators, MemberOrder, Search};
use crate::id::Id;
use crate::mir::function::{Instruction, Operand};
use crate::mir::inline_asm::IS_CONVERGENT;
use crate::mir::tables::{Property, Role};

const HEART: &str = "CONVERGENCECTRL_LOOP";

/// A function's tokens, each known by the index of the instruction that defines it.
struct Tokens<'a> {
    verifier: &'a Verifier<'a>,
    /// For each instruction, its block and the token that it uses.
    uses: Vec<(Block, Option<usize>)>,
    dominators: Dominators,
    cycles: Cycles,
    with_heart: FxHashSet<Cycle>,
    /// The blocks through which each token has been followed back.
    visited: FxHashSet<(usize, Block)>,
}

impl Verifier<'_> {
    pub(super) fn convergence(&self) -> Result<()> {
        if self.body.instructions.iter().all(|i| i.opcode.role != Role::Token) {
            return Ok(());
        }
        let mut uses = Vec::with_capacity(self.body.instructions.len());
        for block in self.body.blocks.ids() {
            let mut is_first = true;
            for index in self.body.blocks[block].instructions.range() {
                let instruction = &self.body.instructions[index];
                let token = self.token_used_by(index, block, is_first);
                uses.push((block, token.map_err(|m| self.fault(instruction.offset as usize, m))?));
                is_first &= !self.is_convergent(index);
            }
        }
        let (graph, cancel) = (&self.function.graph, self.context.cancel);
        let search = Search::new(graph);
        let mut tokens = Tokens {
            verifier: self,
            uses,
            dominators: Dominators::new(graph, &search),
            cycles: Cycles::new(graph, &search, MemberOrder::Discovery, cancel)?,
            with_heart: FxHashSet::default(),
            visited: FxHashSet::default(),
        };
        for (user, instruction) in self.body.instructions.iter().enumerate() {
            poll(cancel)?;
            if let (block, Some(token)) = tokens.uses[user]
                && tokens.dominators.is_reachable(block)
            {
                self.at(instruction, tokens.nesting(token, user))?;
                self.at(instruction, tokens.cycle(token, block, instruction))?;
            }
        }
        Ok(())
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

impl Tokens<'_> {
    fn dominates(&self, first: usize, second: usize) -> bool {
        match (self.uses[first].0, self.uses[second].0) {
            (one, other) if one == other => first <= second,
            (one, other) => self.dominators.dominates(one, other),
        }
    }

    /// No path from a token to its user may use an older token, since that ends the region.
    fn nesting(&mut self, token: usize, user: usize) -> Check {
        require(
            token != user && self.dominates(token, user),
            "Convergence control token must dominate all its uses.",
        )?;
        let function = self.verifier.function;
        let mut pending = vec![(self.uses[user].0, user)];
        while let Some((block, end)) = pending.pop() {
            let start = function.body.blocks[block].instructions.range().start;
            let mut used =
                (start..end).rev().map(|at| if at == token { Some(at) } else { self.uses[at].1 });
            // An earlier use of the same token is checked in its own right.
            match used.find_map(|other| other.filter(|&o| o == token || !self.dominates(token, o)))
            {
                Some(other) => require(other == token, "Convergence region is not well-nested.")?,
                None => {
                    for &from in &function.graph.predecessors[block] {
                        if self.dominators.is_reachable(from) && self.visited.insert((token, from))
                        {
                            pending
                                .push((from, function.body.blocks[from].instructions.range().end));
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// A token enters a cycle only through one loop intrinsic, in its header.
    fn cycle(&mut self, token: usize, block: Block, user: &Instruction<'_>) -> Check {
        let (cycles, home) = (&self.cycles, self.uses[token].0);
        let entered = cycles.around(block).take_while(|&cycle| !cycles.contains(cycle, home));
        let Some(cycle) = entered.last() else { return Ok(()) };
        require(
            user.name == HEART && self.with_heart.insert(cycle),
            "Convergence token used by an instruction other than one loop intrinsic in a cycle \
             that does not contain the token's definition.",
        )?;
        require(
            cycles[cycle].is_reducible() && cycles[cycle].header() == block,
            "Cycle heart must dominate all blocks in the cycle.",
        )
    }
}
