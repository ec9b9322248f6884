//! Checks that each physical register is live, or reserved, wherever it is read.

use super::Verifier;
use super::virtuals::NOT_LIVE_OUT;
use crate::error::{Result, poll};
use crate::graph::Block;
use crate::mir::function::{Instruction, Operand, OperandKind, Printed, flag};
use crate::mir::tables::{PhysicalRegister, Role, Units};

/// The live units within one block.
struct Live {
    units: [u64; Units::LIMIT / 64],
    /// Registers written and not killed as a whole. LLVM keeps these when their parts are killed.
    wholes: Vec<Units>,
}

impl Live {
    fn has(&self, unit: usize) -> bool {
        self.units[unit / 64] >> (unit % 64) & 1 != 0
    }

    fn has_part_of(&self, register: Units) -> bool {
        register.indices().any(|unit| self.has(unit))
            || (register.len > 2 && self.wholes.iter().any(|whole| whole.contains(register)))
    }

    fn add(&mut self, register: Units) {
        register.indices().for_each(|unit| self.units[unit / 64] |= 1 << (unit % 64));
        if register.len > 2 && !self.wholes.contains(&register) {
            self.wholes.push(register);
        }
    }

    /// Applies a call's mask.
    fn keep(&mut self, is_preserved: impl Fn(usize) -> bool) {
        for unit in 0..Units::LIMIT {
            if self.has(unit) && !is_preserved(unit) {
                self.units[unit / 64] &= !(1 << (unit % 64));
            }
        }
        self.wholes.clear();
    }

    fn remove(&mut self, register: Units) {
        register.indices().for_each(|unit| self.units[unit / 64] &= !(1 << (unit % 64)));
        self.wholes.retain(|&whole| !register.contains(whole));
    }
}

impl Verifier<'_> {
    pub(super) fn physical_liveness(&self) -> Result<()> {
        let mut live = Live { units: [0; _], wholes: Vec::new() };
        let mut needs = self.needs_at_ends().into_iter().peekable();
        for block in self.body.blocks.ids() {
            poll(self.context.cancel)?;
            live.units.fill(0);
            live.wholes.clear();
            for (register, _) in &self.body.live_ins[self.body.blocks[block].live_ins.range()] {
                live.add(register.units);
            }
            for bundle in self.body.instructions_of(block).chunk_by(|_, next| next.is_bundled) {
                bundle.iter().try_for_each(|instruction| self.check_reads(instruction, &live))?;
                self.apply_writes(bundle, &mut live);
            }
            while let Some((_, register, offset, message)) = needs.next_if(|need| need.0 == block) {
                if !register.indices().all(|unit| live.has(unit)) {
                    return Err(self.fault(offset, message));
                }
            }
        }
        Ok(())
    }

    /// What must be live at the end of a block, in their order: the inputs of phis, and `$scc`
    /// where a successor has it live. Each comes with the place and the message of its fault.
    fn needs_at_ends(&self) -> Vec<(Block, Units, usize, &'static str)> {
        let mut needs = Vec::new();
        for block in self.body.blocks.ids() {
            let data = &self.body.blocks[block];
            let mut live_ins = self.body.live_ins[data.live_ins.range()].iter();
            if let Some((scc, _)) = live_ins.find(|(register, _)| &*register.name == "scc") {
                let message = "Live in register not found to be live out from predecessor.";
                let predecessors = self.function.graph.predecessors[block].iter();
                needs.extend(predecessors.map(|&from| (from, scc.units, data.offset, message)));
            }
            for phi in self.phis_of(block) {
                for input in self.body.operands_of(phi)[1..].chunks_exact(2) {
                    if let Some((register, from)) = input[0].as_physical().zip(input[1].as_block())
                        && !input[0].has(flag::UNDEF)
                    {
                        needs.push((from, register.units, phi.offset as usize, NOT_LIVE_OUT));
                    }
                }
            }
        }
        needs.sort_by_key(|&(block, ..)| block);
        needs
    }

    fn check_reads(&self, instruction: &Instruction<'_>, live: &Live) -> Result<()> {
        let operands = self.body.operands_of(instruction);
        for operand in operands {
            let Some(register) = operand.as_physical().filter(|_| operand.reads_register()) else {
                continue;
            };
            // A read of the whole is checked in its own right.
            let reads_whole = |other: &Operand| {
                let whole = other.as_physical().filter(|_| other.is_implicit());
                whole.is_some_and(|whole| whole != register && whole.units.contains(register.units))
            };
            if register.is_always_reserved
                || live.has_part_of(register.units)
                || instruction.opcode.role == Role::Debug
                || operands.iter().any(reads_whole)
            {
                continue;
            }
            let offset = operand.offset as usize;
            if !self.may_read_unwritten(register, offset)? {
                return Err(self.fault(offset, "Using an undefined physical register"));
            }
        }
        Ok(())
    }

    fn apply_writes(&self, bundle: &[Instruction<'_>], live: &mut Live) {
        let operands = bundle.iter().flat_map(|instruction| self.body.operands_of(instruction));
        for operand in operands.clone() {
            let ends =
                operand.has(flag::DEAD) || (operand.has(flag::KILLED) && operand.reads_register());
            match operand.kind {
                OperandKind::Physical(register) if ends => live.remove(register.units),
                OperandKind::Mask(mask) => live.keep(|unit| mask.preserves(unit as u16)),
                OperandKind::Printed(Printed::CustomMask, text) => {
                    let names = self.body.text(text).split(|byte| b"$,)".contains(byte));
                    let kept: Vec<_> = names.filter_map(PhysicalRegister::named).collect();
                    live.keep(|unit| kept.iter().any(|kept| kept.units.indices().contains(&unit)));
                }
                _ => {}
            }
        }
        let writes = operands.filter(|operand| operand.is_def() && !operand.has(flag::DEAD));
        writes.filter_map(Operand::as_physical).for_each(|register| live.add(register.units));
    }
}
