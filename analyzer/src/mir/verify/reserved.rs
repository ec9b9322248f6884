//! Which physical registers a function never allocates, and what follows from that.

use std::ops::RangeInclusive;

use super::Verifier;
use crate::error::{Fault, Result};
use crate::id::Id;
use crate::mir::hardware;
use crate::mir::schema::named_register;
use crate::mir::tables::{Bank, Column, PhysicalRegister, RegisterMask, Units};

/// A frame that is more aligned than this needs a base pointer.
const STACK_ALIGNMENT: i128 = 16;

pub(super) struct Reserved {
    /// Those that the document sets aside.
    named: Vec<Units>,
    /// How many SGPRs, VGPRs and AGPRs may be allocated.
    limits: [RangeInclusive<u64>; 3],
    may_realign: bool,
}

impl Verifier<'_> {
    fn find_reserved(&self) -> Reserved {
        let (function, header) = (self.function, self.function.header());
        let info = header.get("machineFunctionInfo");
        let named = |(key, default): (&str, &str)| match info.get(key) {
            value if value.is_given() => named_register(value),
            _ => PhysicalRegister::named(default.as_bytes()),
        };
        let mut limits = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr].map(|bank| {
            hardware::allocatable(bank, function.hardware, self.module, function.global)
        });
        let mut copy = None;
        if function.hardware.needs_copy_register() {
            copy = named_register(info.get("vgprForAGPRCopy"));
            let less = |limit: &u64| limit.saturating_sub(copy.is_none().into());
            limits[1] = less(limits[1].start())..=less(limits[1].end());
        }
        let keys = [
            ("scratchRSrcReg", "private_rsrc_reg"),
            ("frameOffsetReg", "fp_reg"),
            ("stackPtrOffsetReg", "sp_reg"),
            ("sgprForEXECCopy", ""),
            ("longBranchReservedReg", ""),
        ];
        let whole_wave = info.get("wwmReservedRegs").children().map(named_register);
        let named = keys.into_iter().map(named).chain([copy]).chain(whole_wave).flatten();
        let may_realign = !info.get("isEntryFunction").is_true()
            && (function.frame_alignment() > STACK_ALIGNMENT
                || self.module.string_attribute(function.global, "stackrealign").is_some());
        Reserved { named: named.map(|register| register.units).collect(), limits, may_realign }
    }

    /// Refuses where the answer depends on more than we model.
    pub(super) fn is_reserved(&self, register: &PhysicalRegister, offset: usize) -> Result<bool> {
        let reserved = self.reserved.get_or_init(|| self.find_reserved());
        let units = register.units;
        if register.is_always_reserved || reserved.named.iter().any(|own| own.overlaps(units)) {
            return Ok(true);
        } else if !register.is_numbered() {
            return Ok(false);
        }
        let (limit, index) = (&reserved.limits[units.bank() as usize], units.last_index().into());
        if *limit.end() <= index {
            Ok(true)
        } else if *limit.start() <= index
            || (reserved.may_realign && units.overlaps(Units::BASE_POINTER))
        {
            Err(undecided(register, offset))
        } else {
            Ok(false)
        }
    }

    /// Whether the function reserves the register, or keeps it for its caller.
    pub(super) fn may_read_unwritten(
        &self,
        register: &PhysicalRegister,
        offset: usize,
    ) -> Result<bool> {
        let header = self.function.header();
        let objects = self.function.stack_objects();
        let mut saved =
            objects.filter_map(|object| named_register(object.get("callee-saved-register")));
        let knows_saved = header.get("frameInfo").get("isCalleeSavedInfoValid").is_true()
            || saved.clone().next().is_some();
        let is_reserved = self.is_reserved(register, offset)?;
        if is_reserved || !knows_saved || !register.is_numbered() {
            return Ok(is_reserved);
        }
        // What the usual convention preserves and the function does not save is still the caller's.
        let preserved = RegisterMask::named(b"csr_amdgpu", Column::of(self.context.dialect));
        let is_untouched = preserved.is_some_and(|mask| mask.preserves(register.units.start))
            && self.module.convention(self.function.global).is_callable()
            && !header.get("calleeSavedRegisters").is_given()
            && !saved.any(|saved| saved.units.overlaps(register.units));
        if is_untouched { Ok(true) } else { Err(undecided(register, offset)) }
    }

    pub(super) fn renamable_registers(&self) -> Result<()> {
        for instruction in &self.body.instructions {
            for operand in self.body.operands_of(instruction) {
                let offset = operand.offset as usize;
                if operand.is_renamable(instruction.opcode)
                    && let Some(register) = operand.as_physical()
                    && self.is_reserved(register, offset)?
                {
                    return Err(self.fault(offset, "isRenamable set on reserved register"));
                }
            }
        }
        Ok(())
    }

    /// While there are phis, a register that could be allocated may enter only from outside.
    pub(super) fn live_ins(&self) -> Result<()> {
        for block in self.body.blocks.ids().filter(|block| block.index() != 0) {
            let data = &self.body.blocks[block];
            for (register, _) in &self.body.live_ins[data.live_ins.range()] {
                if !data.is_entered_indirectly
                    && &*register.name != "scc"
                    && !self.is_reserved(register, data.offset)?
                {
                    let message = "MBB has allocatable live-in, but isn't entry, landing-pad, or \
                                   inlineasm-br-indirect-target.";
                    return Err(self.fault(data.offset, message));
                }
            }
        }
        Ok(())
    }
}

fn undecided(register: &PhysicalRegister, offset: usize) -> Fault {
    Fault::unsupported(offset, format!("cannot tell whether ${} is reserved", register.name))
}
