//! Checks that each physical register is live, or reserved, wherever it is read.

use super::{Check, Verifier, require};
use crate::error::{Fault, Result, poll};
use crate::graph::Block;
use crate::id::Id;
use crate::mir::function::{Instruction, Operand, OperandKind, flag};
use crate::mir::lexer::decimal;
use crate::mir::schema;
use crate::mir::tables::{Column, PhysicalRegister, RegisterLimits, RegisterMask, Role, Units};

/// Attributes that change how many registers a function may allocate.
const LIMITING_ATTRIBUTES: [&str; 6] = [
    "amdgpu-agpr-alloc",
    "amdgpu-flat-work-group-size",
    "amdgpu-num-sgpr",
    "amdgpu-num-vgpr",
    "amdgpu-waves-per-eu",
    "target-features",
];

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

    fn remove(&mut self, register: Units) {
        register.indices().for_each(|unit| self.units[unit / 64] &= !(1 << (unit % 64)));
        self.wholes.retain(|&whole| !register.contains(whole));
    }
}

impl Verifier<'_> {
    pub(super) fn physical_liveness(&self) -> Result<()> {
        let mut live = Live { units: [0; _], wholes: Vec::new() };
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
        }
        Ok(())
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
            match self.may_read_unwritten(register) {
                Some(true) => {}
                Some(false) => {
                    return Err(self.fault(offset, "Using an undefined physical register"));
                }
                None => {
                    let message = format!("cannot tell whether ${} is reserved", register.name);
                    return Err(Fault::unsupported(offset, message));
                }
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
                OperandKind::Mask(mask) => {
                    for unit in 0..Units::LIMIT {
                        if live.has(unit) && !mask.preserves(unit as u16) {
                            live.units[unit / 64] &= !(1 << (unit % 64));
                        }
                    }
                    live.wholes.clear();
                }
                _ => {}
            }
        }
        let writes = operands.filter(|operand| operand.is_def() && !operand.has(flag::DEAD));
        writes.filter_map(Operand::as_physical).for_each(|register| live.add(register.units));
    }

    /// Whether the function reserves the register or keeps it for its caller. `None` if that
    /// depends on more than we model.
    fn may_read_unwritten(&self, register: &PhysicalRegister) -> Option<bool> {
        let header = self.function.header();
        let objects = header.get("stack").children().chain(header.get("fixedStack").children());
        let mut saved = objects
            .filter_map(|object| schema::named_register(object.get("callee-saved-register")));
        let knows_saved = header.get("frameInfo").get("isCalleeSavedInfoValid").is_true()
            || saved.clone().next().is_some();
        let is_reserved = self.is_reserved(register);
        if is_reserved == Some(true) || !knows_saved || !register.is_numbered() {
            return is_reserved;
        }
        // What the usual convention preserves and the function does not save is still the caller's.
        let preserved = RegisterMask::named(b"csr_amdgpu", Column::of(self.context.dialect))?;
        let is_untouched = preserved.preserves(register.units.start)
            && !saved.any(|saved| saved.units.overlaps(register.units));
        is_untouched.then_some(true)
    }

    pub(super) fn is_reserved(&self, register: &PhysicalRegister) -> Option<bool> {
        let info = self.function.header().get("machineFunctionInfo");
        let named = |key, default: &str| match info.get(key) {
            value if value.is_given() => schema::named_register(value),
            _ => PhysicalRegister::named(default.as_bytes()),
        };
        let own = [
            named("scratchRSrcReg", "private_rsrc_reg"),
            named("frameOffsetReg", "fp_reg"),
            named("stackPtrOffsetReg", "sp_reg"),
            named("sgprForEXECCopy", ""),
            named("longBranchReservedReg", ""),
            named("vgprForAGPRCopy", ""),
        ];
        let whole_wave = info.get("wwmReservedRegs").children().map(schema::named_register);
        let mut own = own.into_iter().chain(whole_wave).flatten();
        if register.is_always_reserved || own.any(|own| own.units.overlaps(register.units)) {
            return Some(true);
        }
        if !register.is_numbered() {
            return Some(false);
        }
        let global = self.function.global;
        let has = |key: &&str| self.module.string_attribute(global, key).is_some();
        let limits = RegisterLimits::of(
            self.function.subtarget.processor,
            Column::of(self.context.dialect),
        )?;
        let waves = self.module.string_attribute(global, "amdgpu-waves-per-eu");
        let waves = waves.and_then(|range| decimal(range.split(|&byte| byte == b',').next()?));
        if waves.is_some_and(|waves| self.is_crowded_out(register, waves, limits)) {
            return Some(true);
        }
        let is_exceeded = limits.are_exceeded_by(register.units);
        let is_certain = !LIMITING_ATTRIBUTES.iter().any(has);
        is_certain.then_some(is_exceeded)
    }

    /// Whether a vector register lies beyond a wave's share, when so many must fit in one unit.
    fn is_crowded_out(
        &self,
        register: &PhysicalRegister,
        waves: u64,
        limits: &RegisterLimits,
    ) -> bool {
        let shared = if self.function.aligns_tuples() { 512 } else { 256 };
        self.function.subtarget.processor.major <= 9
            && (1..=limits.occupancy.into()).contains(&waves)
            && register
                .units
                .last_vector_index()
                .is_some_and(|index| u64::from(index) >= shared / waves)
    }

    pub(super) fn live_ins(&self, block: Block) -> Check {
        let data = &self.body.blocks[block];
        let applies = self.is_strict
            && self.has_phis
            && self.tracks_liveness
            && block.index() != 0
            && !data.is_entered_indirectly;
        let is_allocatable = |(register, _): &(&PhysicalRegister, u64)| {
            (register.is_numbered() || register.is_vcc())
                && self.is_reserved(register) == Some(false)
        };
        require(
            !applies || !self.body.live_ins[data.live_ins.range()].iter().any(is_allocatable),
            "MBB has allocatable live-in, but isn't entry, landing-pad, or \
             inlineasm-br-indirect-target.",
        )
    }
}
