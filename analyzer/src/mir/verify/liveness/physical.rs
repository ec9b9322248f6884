//! Checks that each physical register is live, or reserved, wherever it is read.

use super::NOT_AT_END;
use super::reserved::Reserved;
use crate::graph::Block;
use crate::mir::model::function::{Flag, Instruction, Operand, OperandKind, Printed};
use crate::mir::model::tables::{PhysicalRegister, Role, Units};
use crate::mir::verify::Subject;
use crate::mir::verify::flow::phis_of;
use crate::support::error::{Result, poll};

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

pub(super) fn verify_reads(subject: &Subject<'_>, reserved: &Reserved<'_>) -> Result<()> {
    let mut live = Live { units: [0; _], wholes: Vec::new() };
    let mut needs = needs_at_ends(subject).into_iter().peekable();
    for block in subject.body.blocks.ids() {
        poll(subject.context.cancel)?;
        live.units.fill(0);
        live.wholes.clear();
        for (register, _) in &subject.body.live_ins[subject.body.blocks[block].live_ins.range()] {
            live.add(register.units);
        }
        for bundle in subject.body.instructions_of(block).chunk_by(|_, next| next.is_bundled) {
            bundle
                .iter()
                .try_for_each(|instruction| check_reads(subject, reserved, instruction, &live))?;
            apply_writes(subject, bundle, &mut live);
        }
        while let Some((_, register, offset, message)) = needs.next_if(|need| need.0 == block) {
            if !register.indices().all(|unit| live.has(unit)) {
                return Err(subject.fault(offset, message));
            }
        }
    }
    Ok(())
}

/// What must be live at the end of a block, in their order: the inputs of phis, and `$scc`
/// where a successor has it live. Each comes with the place and the message of its fault.
fn needs_at_ends(subject: &Subject<'_>) -> Vec<(Block, Units, usize, &'static str)> {
    let mut needs = Vec::new();
    for block in subject.body.blocks.ids() {
        let data = &subject.body.blocks[block];
        let mut live_ins = subject.body.live_ins[data.live_ins.range()].iter();
        if let Some((scc, _)) = live_ins.find(|(register, _)| &*register.name == "scc") {
            let message = "$scc is listed as live, but a predecessor does not leave it so";
            let predecessors = subject.function.graph.predecessors[block].iter();
            needs.extend(predecessors.map(|&from| (from, scc.units, data.offset, message)));
        }
        for phi in phis_of(subject.body, block) {
            for input in subject.body.operands_of(phi)[1..].chunks_exact(2) {
                if let Some((register, from)) = input[0].as_physical().zip(input[1].as_block())
                    && !input[0].has(Flag::UNDEF)
                {
                    needs.push((from, register.units, phi.offset as usize, NOT_AT_END));
                }
            }
        }
    }
    needs.sort_by_key(|&(block, ..)| block);
    needs
}

fn check_reads(
    subject: &Subject<'_>,
    reserved: &Reserved<'_>,
    instruction: &Instruction<'_>,
    live: &Live,
) -> Result<()> {
    let operands = subject.body.operands_of(instruction);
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
        if !reserved.may_read_unwritten(register, offset)? {
            let message = format_args!("${} holds no value here", register.name);
            return Err(subject.fault(offset, message));
        }
    }
    Ok(())
}

fn apply_writes(subject: &Subject<'_>, bundle: &[Instruction<'_>], live: &mut Live) {
    let operands = bundle.iter().flat_map(|instruction| subject.body.operands_of(instruction));
    for operand in operands.clone() {
        let ends =
            operand.has(Flag::DEAD) || (operand.has(Flag::KILLED) && operand.reads_register());
        match operand.kind {
            OperandKind::Physical(register) if ends => live.remove(register.units),
            OperandKind::Mask(mask) => live.keep(|unit| mask.preserves(unit as u16)),
            OperandKind::Printed(Printed::CustomMask, text) => {
                let names = subject.body.text(text).split(|byte| b"$,)".contains(byte));
                let kept: Vec<_> = names.filter_map(PhysicalRegister::named).collect();
                live.keep(|unit| kept.iter().any(|kept| kept.units.indices().contains(&unit)));
            }
            _ => {}
        }
    }
    let writes = operands.filter(|operand| operand.is_def() && !operand.has(Flag::DEAD));
    writes.filter_map(Operand::as_physical).for_each(|register| live.add(register.units));
}
