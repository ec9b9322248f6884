//! Checks that each virtual register holds a value wherever it is read.
//!
//! A register that is written once and never killed needs only dominance. For the others we walk
//! back from each read, which costs as much as the register's live range is long.

use rustc_hash::{FxHashMap, FxHashSet};

use super::NOT_AT_END;
use crate::graph::{Block, Dominators, Search};
use crate::mir::model::function::{Flag, Instruction, Operand, Virtual};
use crate::mir::model::tables::Role;
use crate::mir::verify::Subject;
use crate::mir::verify::flow::phis_of;
use crate::support::error::{Result, poll};
use crate::support::id::{Id, IdVec};

/// What a block has so far done to a register.
#[derive(Clone, Copy, Default)]
struct State {
    is_live: bool,
    is_killed: bool,
}

/// A register that must be live at one end of a block.
struct Need {
    register: Virtual,
    block: Block,
    /// True for a phi's input, which is read at the end of a predecessor.
    is_at_end: bool,
    offset: u32,
}

struct Liveness {
    /// The last block to touch each register, and what that left.
    latest: IdVec<Virtual, Option<(Block, State)>>,
    /// What earlier blocks left.
    earlier: FxHashMap<(Virtual, Block), State>,
    /// The register is written several times, killed or dead.
    is_irregular: IdVec<Virtual, bool>,
    needs: Vec<Need>,
}

impl Liveness {
    fn state(&self, register: Virtual, block: Block) -> State {
        match self.latest[register] {
            Some((latest, state)) if latest == block => state,
            Some((latest, _)) if latest > block => {
                self.earlier.get(&(register, block)).copied().unwrap_or_default()
            }
            _ => State::default(),
        }
    }

    fn update(&mut self, register: Virtual, block: Block, change: impl FnOnce(&mut State)) {
        let mut state = self.state(register, block);
        change(&mut state);
        self.is_irregular[register] |= !state.is_live;
        if let Some((latest, left)) = self.latest[register].replace((block, state))
            && latest != block
        {
            self.earlier.insert((register, latest), left);
            self.is_irregular[register] = true;
        }
    }
}

pub(in crate::mir::verify) fn verify_virtual_registers(subject: &Subject<'_>) -> Result<()> {
    let tracks = subject.tracks_liveness;
    if !tracks && !subject.has_phis {
        return Ok(());
    }
    let count = subject.body.registers.len();
    let mut liveness = Liveness {
        latest: IdVec::filled(None, count),
        earlier: FxHashMap::default(),
        is_irregular: IdVec::filled(false, count),
        needs: Vec::with_capacity(count),
    };
    for block in subject.body.blocks.ids().filter(|_| tracks) {
        poll(subject.context.cancel)?;
        let bundles = subject.body.instructions_of(block).chunk_by(|_, next| next.is_bundled);
        for bundle in bundles {
            step(subject, &mut liveness, block, bundle)?;
        }
    }
    if liveness.needs.is_empty() && !subject.has_phis {
        return Ok(());
    }
    let graph = &subject.function.graph;
    let dominators = Dominators::new(graph, &Search::new(graph));
    phi_inputs(subject, &mut liveness.needs, &dominators)?;
    let mut visited = FxHashSet::default();
    liveness
        .needs
        .iter()
        .try_for_each(|need| meet(subject, need, &liveness, &dominators, &mut visited))
}

/// A bundle reads all that it reads before it writes anything.
fn step(
    subject: &Subject<'_>,
    liveness: &mut Liveness,
    block: Block,
    bundle: &[Instruction<'_>],
) -> Result<()> {
    let instructions = bundle.iter().filter(|i| i.opcode.role != Role::Debug);
    let mut kills = false;
    for instruction in instructions.clone() {
        for operand in subject.body.operands_of(instruction) {
            let Some(register) = operand.as_virtual().filter(|_| operand.reads_register()) else {
                continue;
            };
            let (state, offset) = (liveness.state(register, block), operand.offset);
            kills |= operand.has(Flag::KILLED);
            if state.is_live {
                continue;
            } else if subject.body.registers[register].def_count == 0 {
                let message = "nothing writes this register";
                return Err(subject.fault(offset as usize, message));
            } else if state.is_killed {
                return Err(
                    subject.fault(offset as usize, "this register is read after it is killed")
                );
            } else if instruction.opcode.role != Role::Phi {
                liveness.needs.push(Need { register, block, is_at_end: false, offset });
            }
        }
    }
    let operands = instructions.flat_map(|instruction| subject.body.operands_of(instruction));
    if kills {
        let killed = operands.clone().filter(|o| o.reads_register() && o.has(Flag::KILLED));
        for register in killed.filter_map(Operand::as_virtual) {
            liveness.update(register, block, |state| {
                *state = State { is_live: false, is_killed: true }
            });
        }
    }
    operands.filter(|operand| operand.is_def()).for_each(|operand| {
        if let Some(register) = operand.as_virtual() {
            liveness.update(register, block, |state| state.is_live = !operand.has(Flag::DEAD));
        }
    });
    Ok(())
}

/// Checks that reachable phis have an input for every predecessor, and adds those as needs.
fn phi_inputs(subject: &Subject<'_>, needs: &mut Vec<Need>, dominators: &Dominators) -> Result<()> {
    let graph = &subject.function.graph;
    let mut last_phi = IdVec::filled(None, graph.len());
    for block in graph.blocks().filter(|&block| dominators.is_reachable(block)) {
        for phi in phis_of(subject.body, block) {
            poll(subject.context.cancel)?;
            for input in subject.body.operands_of(phi)[1..].chunks_exact(2) {
                let (value, Some(from)) = (&input[0], input[1].as_block()) else { continue };
                last_phi[from] = Some(phi.offset);
                if value.has(Flag::UNDEF) || !dominators.is_reachable(from) {
                    continue;
                }
                match value.as_virtual() {
                    Some(register) if subject.tracks_liveness => {
                        needs.push(Need {
                            register,
                            block: from,
                            is_at_end: true,
                            offset: value.offset,
                        });
                    }
                    // Where liveness is not tracked, LLVM finds nothing to be live.
                    _ if subject.is_strict
                        && !(subject.tracks_liveness && value.as_physical().is_some()) =>
                    {
                        return Err(subject.fault(value.offset as usize, NOT_AT_END));
                    }
                    _ => {}
                }
            }
            if graph.predecessors[block].iter().any(|&from| last_phi[from] != Some(phi.offset)) {
                return Err(subject.site(phi).fault(phi.offset, "a predecessor has no input"));
            }
        }
    }
    Ok(())
}

fn meet(
    subject: &Subject<'_>,
    need: &Need,
    liveness: &Liveness,
    dominators: &Dominators,
    visited: &mut FxHashSet<(Virtual, Block)>,
) -> Result<()> {
    let Need { register, block, is_at_end, offset } = *need;
    if let Some((home, _)) = liveness.latest[register].filter(|_| !liveness.is_irregular[register])
        && (!dominators.is_reachable(block)
            || (dominators.dominates(home, block) && (is_at_end || home != block)))
    {
        return Ok(());
    }
    let predecessors = &subject.function.graph.predecessors;
    let mut pending = if is_at_end { vec![block] } else { predecessors[block].to_vec() };
    while let Some(block) = pending.pop() {
        poll(subject.context.cancel)?;
        let state = liveness.state(register, block);
        if state.is_live || !visited.insert((register, block)) {
            continue;
        }
        let message = match (state.is_killed, block.index() == 0) {
            (true, _) => "this register is killed on a path to here",
            (_, true) if is_at_end => NOT_AT_END,
            (_, true) => "this register is not written on every path to here",
            _ => {
                pending.extend(&predecessors[block]);
                continue;
            }
        };
        return Err(subject.fault(offset as usize, message));
    }
    Ok(())
}
