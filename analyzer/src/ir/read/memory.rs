//! `alloca`, and the instructions that access memory.

use super::{Parser, invalid, require};
use crate::ir::model::instruction::{
    Alignment, Detail, Flags, Instruction, MemoryAccess, Opcode, Operand, Ordering,
};
use crate::ir::model::layout::Extent;
use crate::ir::model::text::Symbol;
use crate::ir::model::types::Type;
use crate::support::error::Result;

impl Parser<'_> {
    /// Reads those of `flags` that stand here, in this order.
    fn ordered_flags(&mut self, flags: &[Flags], instruction: &mut Instruction) {
        for &flag in flags {
            if self.advance_if(Flags::named(self.word()) == Some(flag) && self.knows_word()) {
                instruction.flags |= flag;
            }
        }
    }

    pub(super) fn allocation(&mut self, instruction: &mut Instruction) -> Result<Type> {
        self.ordered_flags(&[Flags::INALLOCA, Flags::SWIFTERROR], instruction);
        let (offset, ty) = (self.offset(), self.ty()?);

        let mut continues = self.continues();
        if continues && !matches!(self.word(), b"align" | b"addrspace") {
            let (count, _) = self.typed_operand()?;
            let is_integer = self.module.types.integer_width(count).is_some();
            require(is_integer, offset, "element count must have integer type")?;
            continues = self.continues();
        } else {
            self.body.operands.push(Operand::Constant(self.module.make_integer(Type::I32, 1)));
        }
        let mut bytes = self.module.extent(ty).map(|extent| extent.alignments.preferred);
        if continues && self.eat_word("align") {
            bytes = Some(self.alignment()?);
            continues = self.continues();
        }
        if continues && self.word() != b"addrspace" {
            return self.expected("metadata or 'addrspace'");
        }
        let Some(bytes) = bytes else { return invalid(offset, "cannot allocate an unsized type") };
        let space = if continues { self.address_space(0)? } else { 0 };
        instruction.detail = Detail::Allocation { ty, alignment: Alignment::at_least(bytes) };
        Ok(self.module.types.pointer_to(ty, space))
    }

    pub(super) fn memory_access(&mut self, instruction: &mut Instruction) -> Result<Type> {
        let (opcode, offset) = (instruction.opcode, self.offset());
        let flags: &[Flags] = match opcode {
            Opcode::Load => &[Flags::ATOMIC, Flags::VOLATILE, Flags::ELEMENTWISE],
            Opcode::Store => &[Flags::ATOMIC, Flags::VOLATILE],
            Opcode::CmpXchg => &[Flags::WEAK, Flags::VOLATILE],
            Opcode::AtomicRmw => &[Flags::VOLATILE, Flags::ELEMENTWISE],
            _ => &[],
        };
        self.ordered_flags(flags, instruction);
        let mut access = MemoryAccess::default();
        let accessed = self.accessed_operands(opcode, &mut access)?;
        let is_plain_opcode = matches!(opcode, Opcode::Load | Opcode::Store);
        if !is_plain_opcode || instruction.flags.contains(Flags::ATOMIC) {
            self.orderings(opcode, &mut access)?;
        }
        if let Some(ty) = accessed {
            let mut bytes = None;
            while self.continues() {
                self.expect_word("align")?;
                bytes = Some(self.alignment()?);
            }
            let needs_alignment = is_plain_opcode && access.ordering.is_some();
            require(
                bytes.is_some() || !needs_alignment,
                offset,
                "an atomic access needs an explicit alignment",
            )?;
            let default = |extent: Extent| {
                if is_plain_opcode { extent.alignments.required } else { extent.stored_bytes() }
            };
            // The verifier refuses an unsized type, as only then are all structures known.
            access.alignment = Alignment::at_least(
                bytes.or_else(|| self.module.extent(ty).map(default)).unwrap_or(1),
            );
        }
        instruction.detail = Detail::Access(access);
        Ok(match (opcode, accessed) {
            (Opcode::CmpXchg, Some(ty)) => self.module.types.structure(&[ty, Type::I1], false),
            (Opcode::Load | Opcode::AtomicRmw, Some(ty)) => ty,
            _ => Type::VOID,
        })
    }

    /// Reads the operands, and gives the type of the value in memory.
    fn accessed_operands(
        &mut self,
        opcode: Opcode,
        access: &mut MemoryAccess,
    ) -> Result<Option<Type>> {
        let offset = self.offset();
        let (value, pointer) = match opcode {
            Opcode::Fence => return Ok(None),
            Opcode::Load => (self.ty()?, self.next_operand()?.0),
            Opcode::Store => (self.typed_operand()?.0, self.next_operand()?.0),
            _ => {
                if opcode == Opcode::AtomicRmw {
                    access.update = Some(self.keyword("binary operation in atomicrmw")?);
                }
                let (pointer, value) = (self.typed_operand()?.0, self.next_operand()?.0);
                if opcode == Opcode::CmpXchg {
                    let agrees = self.next_operand()?.0 == value;
                    require(agrees, offset, "compare value and new value type do not match")?;
                }
                (value, pointer)
            }
        };
        require(self.module.types.is_pointer(pointer), offset, "the address must be a pointer")?;
        let fits = self.module.types.can_point_to(pointer, value);
        require(fits, offset, "the address points to another type")?;
        Ok(Some(value))
    }

    fn orderings(&mut self, opcode: Opcode, access: &mut MemoryAccess) -> Result<()> {
        use Ordering::{Acquire, AcquireRelease, Monotonic, Release, Unordered};
        const ORDERING: &str = "ordering on atomic instruction";
        if self.eat_word("syncscope") {
            access.scope =
                Some(self.parenthesized(Self::string)?).filter(|&it| it != Symbol::EMPTY);
        }
        let (offset, ordering) = (self.offset(), self.keyword(ORDERING)?);
        access.ordering = Some(ordering);
        if opcode == Opcode::CmpXchg {
            access.failure_ordering = Some(self.keyword(ORDERING)?);
        }
        let is_invalid = matches!(
            (opcode, ordering, access.failure_ordering),
            (Opcode::Load, Release | AcquireRelease, _)
                | (Opcode::Store, Acquire | AcquireRelease, _)
                | (Opcode::Fence, Unordered | Monotonic, _)
                | (Opcode::AtomicRmw | Opcode::CmpXchg, Unordered, _)
                | (_, _, Some(Unordered | Release | AcquireRelease))
        );
        if is_invalid { invalid(offset, format!("invalid ordering for {opcode}")) } else { Ok(()) }
    }
}
