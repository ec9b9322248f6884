//! Which physical registers a function never allocates.
//!
//! It relies on `hardware` for the limits. Where LLVM's answer depends on more than we model, such
//! as the use of shared memory, the question is refused.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use crate::mir::model::hardware;
use crate::mir::model::schema::named_register;
use crate::mir::model::tables::{Bank, Column, PhysicalRegister, RegisterMask, Units};
use crate::mir::verify::Subject;
use crate::support::error::{Fault, Result};

/// A frame that is more aligned than this needs a base pointer.
const STACK_ALIGNMENT: i128 = 16;

pub(super) struct Reserved<'a> {
    subject: &'a Subject<'a>,
    /// Most functions never ask.
    facts: OnceCell<Facts>,
}

struct Facts {
    /// Those that the document sets aside.
    named: Vec<Units>,
    /// How many SGPRs, VGPRs and AGPRs may be allocated.
    limits: [RangeInclusive<u64>; 3],
    may_realign: bool,
}

impl<'a> Reserved<'a> {
    pub fn of(subject: &'a Subject<'a>) -> Self {
        Self { subject, facts: OnceCell::new() }
    }

    fn find_facts(&self) -> Facts {
        let (function, header) = (self.subject.function, self.subject.function.header());
        let info = header.get("machineFunctionInfo");
        let named = |(key, default): (&str, &str)| match info.get(key) {
            value if value.is_given() => named_register(value),
            _ => PhysicalRegister::named(default.as_bytes()),
        };
        let mut limits = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr].map(|bank| {
            hardware::allocatable(bank, function.hardware, self.subject.module, function.global)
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
                || self.subject.module.string_attribute(function.global, "stackrealign").is_some());
        Facts { named: named.map(|register| register.units).collect(), limits, may_realign }
    }

    pub fn contains(&self, register: &PhysicalRegister, offset: usize) -> Result<bool> {
        let reserved = self.facts.get_or_init(|| self.find_facts());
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
    pub fn may_read_unwritten(&self, register: &PhysicalRegister, offset: usize) -> Result<bool> {
        let header = self.subject.function.header();
        let objects = self.subject.function.stack_objects();
        let mut saved =
            objects.filter_map(|object| named_register(object.get("callee-saved-register")));
        let knows_saved = header.get("frameInfo").get("isCalleeSavedInfoValid").is_true()
            || saved.clone().next().is_some();
        let is_reserved = self.contains(register, offset)?;
        if is_reserved || !knows_saved || !register.is_numbered() {
            return Ok(is_reserved);
        }
        // What the usual convention preserves and the function does not save is still the caller's.
        let preserved =
            RegisterMask::named(b"csr_amdgpu", Column::of(self.subject.context.dialect));
        let is_untouched = preserved.is_some_and(|mask| mask.preserves(register.units.start))
            && self.subject.module.convention(self.subject.function.global).is_callable()
            && !header.get("calleeSavedRegisters").is_given()
            && !saved.any(|saved| saved.units.overlaps(register.units));
        if is_untouched { Ok(true) } else { Err(undecided(register, offset)) }
    }
}

fn undecided(register: &PhysicalRegister, offset: usize) -> Fault {
    Fault::unsupported(offset, format!("cannot tell whether ${} is reserved", register.name))
}
