//! Checks of control flow: the order within a block, its successors, and phis against predecessors.

use super::{Check, Verifier, require};
use crate::error::{Result, poll};
use crate::graph::Block;
use crate::id::IdVec;
use crate::mir::function::{Instruction, Operand, flag};
use crate::mir::tables::{Property, Role};

/// Where a block's branches go, if LLVM can tell.
struct Branches {
    conditional: Option<Block>,
    unconditional: Option<Block>,
}

impl Verifier<'_> {
    pub(super) fn blocks(&self) -> Result<()> {
        let graph = &self.function.graph;
        // The last block of which each block was found to be a successor, and a predecessor.
        let mut successor_of = IdVec::filled(None, graph.len());
        let mut predecessor_of = successor_of.clone();
        for block in graph.blocks() {
            poll(self.context.cancel)?;
            let at_block = |message| self.fault(self.body.blocks[block].offset, message);
            if graph.successors[block]
                .iter()
                .any(|&to| successor_of[to].replace(block) == Some(block))
            {
                return Err(at_block("MBB has duplicate entries in its successor list."));
            }
            let first_terminator = self.order(block)?;
            self.successors(block, first_terminator).map_err(at_block)?;

            graph.predecessors[block].iter().for_each(|&from| predecessor_of[from] = Some(block));
            let is_predecessor = |from: Block| predecessor_of[from] == Some(block);
            for phi in self.phis_of(block) {
                self.at(phi, check_phi(self.body.operands_of(phi), is_predecessor))?;
            }
        }
        Ok(())
    }

    pub(super) fn phis_of(&self, block: Block) -> impl Iterator<Item = &Instruction<'_>> {
        self.body.instructions_of(block).iter().take_while(|i| i.opcode.role == Role::Phi)
    }

    /// Checks that phis come first and terminators last, and returns where those begin.
    fn order(&self, block: Block) -> Result<usize> {
        let range = self.body.blocks[block].instructions.range();
        let (mut first_terminator, mut is_past_phis) = (None, false);
        for index in range.clone() {
            let instruction = &self.body.instructions[index];
            let is_phi = instruction.opcode.role == Role::Phi;
            self.at(
                instruction,
                require(!(is_phi && is_past_phis), "Found PHI instruction after non-PHI"),
            )?;
            is_past_phis |= !is_phi;
            if instruction.name == "INLINEASM_BR" {
                let mut targets =
                    self.body.operands_of(instruction).iter().filter_map(Operand::as_block);
                let are_listed =
                    targets.all(|to| self.function.graph.successors[block].contains(&to));
                let message = "INLINEASM_BR indirect target missing from successor list";
                self.at(instruction, require(are_listed, message))?;
            }
            if instruction.is_bundled || instruction.opcode.role == Role::Unknown {
                continue;
            }
            if self.body.bundle_is(index, Property::Terminator) {
                first_terminator.get_or_insert(index);
            } else if first_terminator.is_some() {
                self.at(instruction, Err("Non-terminator instruction after the first terminator"))?;
            }
        }
        Ok(first_terminator.unwrap_or(range.end))
    }

    fn branches(&self, terminators: &[Instruction<'_>]) -> Option<Branches> {
        let target = |branch: &Instruction<'_>| self.body.operands_of(branch).first()?.as_block();
        let is_conditional = |branch: &Instruction<'_>| {
            let condition = branch.name.strip_prefix("S_CBRANCH_").unwrap_or_default();
            matches!(condition, "SCC0" | "SCC1" | "VCCZ" | "VCCNZ" | "EXECZ" | "EXECNZ")
        };
        let writes_exec = terminators.iter().take_while(|i| i.name.ends_with("_term")).count();
        let (conditional, unconditional) = match &terminators[writes_exec..] {
            [] => (None, None),
            [jump, ..] if jump.name == "S_BRANCH" => (None, Some(target(jump)?)),
            [branch] if is_conditional(branch) => (Some(target(branch)?), None),
            [branch, jump, ..] if is_conditional(branch) && jump.name == "S_BRANCH" => {
                (Some(target(branch)?), Some(target(jump)?))
            }
            _ => return None,
        };
        Some(Branches { conditional, unconditional })
    }

    fn successors(&self, block: Block, first_terminator: usize) -> Check {
        let range = self.body.blocks[block].instructions.range();
        let terminators = &self.body.instructions[first_terminator..range.end];
        let last = self.body.instructions_of(block).last();
        let is_unknown = last.is_some_and(|last| last.opcode.role == Role::Unknown);
        let Some(Branches { conditional, unconditional }) =
            self.branches(terminators).filter(|_| !is_unknown)
        else {
            return Ok(());
        };
        let successors = &self.function.graph.successors[block];
        let next = self.body.block_after(block).filter(|_| unconditional.is_none());
        let ends_in_barrier = last.is_some_and(|last| last.opcode.is(Property::Barrier));
        require(
            unconditional.is_some() || !ends_in_barrier,
            "MBB exits via unconditional fall-through but ends with a barrier instruction!",
        )?;
        require(
            unconditional.is_none() || ends_in_barrier,
            "MBB exits via unconditional branch but doesn't end with a barrier instruction!",
        )?;
        require(
            conditional.iter().chain(&unconditional).all(|target| successors.contains(target)),
            "MBB exits via jump or conditional branch, but its target isn't a CFG successor!",
        )?;
        if conditional.is_some() && unconditional.is_none() {
            let next = next.ok_or("MBB conditionally falls through out of function!")?;
            require(
                successors.contains(&next),
                "MBB exits via conditional branch/fall-through but the CFG successors don't \
                 match the actual successors!",
            )?;
        }
        let is_expected = |&successor: &Block| {
            [conditional, unconditional, next].contains(&Some(successor))
                || self.body.blocks[successor].is_entered_indirectly
        };
        require(
            successors.iter().all(is_expected),
            "MBB has unexpected successors which are not branch targets, fallthrough, EHPads, \
             or inlineasm_br targets.",
        )
    }
}

fn check_phi(operands: &[Operand], is_predecessor: impl Fn(Block) -> bool) -> Check {
    const UNEXPECTED: u16 = flag::IMPLICIT | flag::INTERNAL | flag::EARLY_CLOBBER | flag::DEBUG;
    let (result, inputs) = operands.split_first().ok_or("Too few operands")?;
    require(
        result.is_def() && result.as_virtual().is_some(),
        "Expected first PHI operand to be a virtual register",
    )?;
    let has_flags = |operand: &Operand| operand.has(UNEXPECTED) || operand.tied_to.is_some();
    require(!operands.iter().any(has_flags), "Unexpected flag on PHI operand")?;
    inputs.chunks(2).try_for_each(|input| {
        require(input[0].is_register(), "Expected PHI operand to be a register")?;
        let from = input.get(1).and_then(Operand::as_block);
        let from = from.ok_or("Expected PHI operand to be a basic block")?;
        require(is_predecessor(from), "PHI operand is not in the CFG")
    })
}
