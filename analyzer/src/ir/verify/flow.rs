//! Rules about the control-flow graph: phis, landing pads and dominance.

use std::cell::OnceCell;
use std::sync::atomic::AtomicBool;

use super::{Subject, Verdict, at, ensure};
use crate::graph::{Block, Dominators, Graph, Search};
use crate::ir::model::body::Definition;
use crate::ir::model::instruction::{Instruction, Opcode, Operand};
use crate::support::error::{Fault, Result, poll};
use crate::support::id::Id;

struct Flow<'a> {
    subject: Subject<'a>,
    graph: Graph,
    /// Most uses are in the defining block or come from the entry, and need none.
    dominators: OnceCell<Dominators>,
    /// The block of each instruction.
    homes: Vec<Block>,
}

pub fn verify_flow(subject: Subject<'_>, cancel: &AtomicBool) -> Result<()> {
    let body = subject.body;
    let graph = Graph::new(body.successors());

    let mut homes = Vec::with_capacity(body.instructions.len());
    body.blocks
        .ids()
        .for_each(|block| homes.resize(body.blocks[block].instructions.range().end, block));
    let flow = Flow { subject, graph, dominators: OnceCell::new(), homes };
    let has_clean_entry = flow.graph.predecessors[Block::new(0)].is_empty();
    at(
        subject.function.offset,
        ensure(has_clean_entry, "nothing may branch to a function's first block"),
    )?;
    let (mut entries, mut exception) = (Vec::new(), None);
    for block in body.blocks.ids() {
        poll(cancel)?;
        let mut follows_only_phis = true;
        for index in body.blocks[block].instructions.range() {
            let instruction = &body.instructions[index];
            at(instruction.offset, flow.placement(instruction, block, follows_only_phis))?;
            if instruction.opcode == Opcode::Phi {
                at(instruction.offset, flow.phi(instruction, block, &mut entries))?;
            } else {
                follows_only_phis = false;
            }
            flow.dominance(instruction, index, block)?;
            let ty = match instruction.opcode {
                Opcode::LandingPad => instruction.ty,
                Opcode::Resume => subject.type_of(body.operands_of(instruction)[0]),
                _ => continue,
            };
            let agrees = *exception.get_or_insert(ty) == ty;
            at(instruction.offset, ensure(agrees, "a function's exceptions must have one type"))?;
        }
    }
    Ok(())
}

impl Flow<'_> {
    fn terminator(&self, block: Block) -> &Instruction {
        let body = self.subject.body;
        &body.instructions[body.blocks[block].instructions.range().end - 1]
    }

    fn placement(
        &self,
        instruction: &Instruction,
        block: Block,
        follows_only_phis: bool,
    ) -> Verdict {
        let body = self.subject.body;
        match instruction.opcode {
            Opcode::Phi => ensure(follows_only_phis, "phis must open their block"),
            Opcode::Invoke => {
                let unwind = body.instructions_of(self.graph.successors[block][1]);
                let first = unwind.iter().find(|it| it.opcode != Opcode::Phi);
                ensure(
                    first.is_some_and(|it| it.opcode.is_pad()),
                    "an invoke has to unwind to a pad",
                )
            }
            opcode if opcode.is_pad() => {
                ensure(follows_only_phis, "only phis may precede a pad")?;
                ensure(block.index() != 0, "a function cannot start with a pad")?;
                let unwinds_here = |&from: &Block| match self.terminator(from).opcode {
                    Opcode::Invoke => self.graph.successors[from][0] != block,
                    Opcode::CatchSwitch | Opcode::CleanupRet => opcode != Opcode::LandingPad,
                    _ => false,
                };
                ensure(
                    self.graph.predecessors[block].iter().all(unwinds_here),
                    "a pad must be reached only by unwinding",
                )
            }
            _ => Ok(()),
        }
    }

    /// A phi has an entry for each edge into its block, and one value for each predecessor.
    fn phi(
        &self,
        phi: &Instruction,
        block: Block,
        entries: &mut Vec<(Option<Block>, Operand)>,
    ) -> Verdict {
        let body = self.subject.body;
        entries.clear();
        entries.extend(
            body.operands_of(phi).chunks_exact(2).map(|entry| (body.block_of(entry[1]), entry[0])),
        );
        entries.sort_unstable_by_key(|&(from, _)| from);
        let predecessors = &self.graph.predecessors[block];
        ensure(
            entries.len() == predecessors.len(),
            "a phi needs as many inputs as edges lead to its block",
        )?;
        let agree = entries.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
        ensure(agree, "a phi's inputs from one block have to agree")?;
        let matches =
            entries.iter().zip(predecessors).all(|(&(from, _), &edge)| from == Some(edge));
        ensure(matches, "a phi's inputs have to come along the edges into its block")
    }

    fn dominance(&self, user: &Instruction, index: usize, block: Block) -> Result<()> {
        let body = self.subject.body;
        let operands = body.operands_of(user);
        for (position, operand) in operands.iter().enumerate() {
            let Some(local) = operand.local().map(|local| &body.locals[local]) else { continue };
            let Definition::Instruction(definition) = local.definition else { continue };
            let edge_from = (user.opcode == Opcode::Phi)
                .then(|| body.block_of(operands[position + 1]))
                .flatten();
            if !self.reaches(definition as usize, index, block, edge_from) {
                let name = local
                    .spelling
                    .unwrap_or(local.printed)
                    .display(b'%', &self.subject.module.symbols);
                return Err(Fault::invalid(
                    user.offset as usize,
                    format!("'{name}' does not dominate this use"),
                ));
            }
        }
        Ok(())
    }

    /// Whether a result is available to an instruction, or to a phi on the edge from a block.
    fn reaches(
        &self,
        definition: usize,
        user: usize,
        block: Block,
        edge_from: Option<Block>,
    ) -> bool {
        let (home, place) = (self.homes[definition], edge_from.unwrap_or(block));
        let is_invoke = self.subject.body.instructions[definition].opcode == Opcode::Invoke;
        let comes_first = if home == place {
            edge_from.is_some() || definition < user
        } else {
            home.index() == 0
        };
        if comes_first && !is_invoke {
            return true;
        }
        let dominators =
            self.dominators.get_or_init(|| Dominators::new(&self.graph, &Search::new(&self.graph)));
        if !dominators.is_reachable(place) {
            return true;
        }
        if !dominators.is_reachable(home) {
            return false;
        }
        if is_invoke {
            // The result exists only along the normal edge.
            let normal = self.graph.successors[home][0];
            let is_inside = |&from: &Block| {
                from == home || !dominators.is_reachable(from) || dominators.dominates(normal, from)
            };
            return (edge_from, block) == (Some(home), normal)
                || dominators.dominates(normal, place)
                    && self.graph.predecessors[normal].iter().all(is_inside);
        }
        dominators.strictly_dominates(home, place)
    }
}
