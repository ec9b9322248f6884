//! Rules about single instructions.

use super::{Subject, Verdict, ensure};
use crate::changes;
use crate::ir::instruction::{Detail, Flags, Instruction, MemoryAccess, Opcode, Update};
use crate::ir::module::Clause;
use crate::ir::types::Type;

const AMDGPU_STACK: u32 = 5;

impl Subject<'_> {
    pub(super) fn instruction(&self, instruction: &Instruction, index: usize) -> Verdict {
        let (module, operands) = (self.module, self.body.operands_of(instruction));
        let callees = usize::from(self.body.call_of(instruction).is_some());
        for constant in operands[callees..].iter().filter_map(|operand| operand.constant()) {
            let global = module.constants.global(constant).map(|global| &module.globals[global]);
            let is_intrinsic = global.is_some_and(|it| it.has_reserved_name && !it.is_data());
            let is_bundled =
                self.body.call_of(instruction).is_some_and(|call| !call.bundles.range().is_empty());
            ensure(!is_intrinsic || is_bundled, "cannot take the address of an intrinsic")?;
        }
        for attachment in self.body.attachments_of(instruction) {
            self.attachment(instruction, attachment)?;
        }
        match (instruction.opcode, instruction.detail) {
            (_, Detail::Call(site)) => self.call(instruction, &self.body.calls[site], index),
            (_, Detail::Access(access)) => self.memory_access(instruction, access),
            (_, Detail::Allocation { ty, .. }) => {
                ensure(module.extent(ty).is_some(), "cannot allocate an unsized type")?;
                let is_on_stack = module.types.address_space(instruction.ty) == Some(AMDGPU_STACK);
                ensure(
                    is_on_stack || !module.is_amdgpu(),
                    "alloca on amdgpu must be in addrspace(5)",
                )
            }
            (Opcode::Phi, _) => {
                ensure(instruction.ty != Type::TOKEN, "PHI nodes cannot have token type")
            }
            (Opcode::PtrToAddr, _) => {
                let types = &module.types;
                let space = types.address_space(types.scalar(self.type_of(operands[0])));
                let width = types.integer_width(types.scalar(instruction.ty));
                ensure(
                    space.map(|it| module.layout.index_bits(it)) == width,
                    "ptrtoaddr must give the address width",
                )
            }
            (opcode, _) if opcode.is_pad() || opcode == Opcode::Resume => {
                let is_idle = opcode == Opcode::LandingPad && operands.is_empty();
                ensure(
                    !is_idle || instruction.flags.contains(Flags::CLEANUP),
                    "landingpad needs a clause or to be a cleanup",
                )?;
                ensure(
                    self.function.clause(Clause::Personality).is_some(),
                    "exception handling needs a personality",
                )
            }
            _ => Ok(()),
        }
    }

    fn memory_access(&self, instruction: &Instruction, access: MemoryAccess) -> Verdict {
        let (types, dialect) = (&self.module.types, self.module.dialect);
        let ty = match (instruction.opcode, self.body.operands_of(instruction)) {
            (Opcode::Load, _) => instruction.ty,
            (Opcode::Store, &[value, _]) | (_, &[_, value, ..]) => self.type_of(value),
            _ => return Ok(()),
        };
        let is_elementwise = instruction.flags.contains(Flags::ELEMENTWISE);
        let extent = self.module.extent(ty).ok_or("accessing unsized types is not allowed")?;
        if access.ordering.is_none() {
            return ensure(!is_elementwise, "an elementwise load must be atomic");
        }
        let is_vector = types.lanes(ty).is_some();
        ensure(is_vector || !is_elementwise, "an elementwise access needs a vector")?;
        let (integers, floats, pointers) =
            (types.holds_integers(ty), types.holds_floats(ty), types.holds_pointers(ty));
        let is_primitive = pointers || types.primitive_bits(ty).is_some();
        let takes_vectors = dialect.accepts(changes::INTEGER_VECTOR_ATOMICS);
        let fits = match (instruction.opcode, access.update) {
            (Opcode::CmpXchg, _) => !is_vector && (integers || pointers),
            (_, Some(update)) if update.is_on_floats() => floats,
            (_, Some(Update::Xchg)) => is_primitive && (!is_vector || is_elementwise),
            (_, Some(_)) => integers && (!is_vector || takes_vectors),
            _ => is_primitive && (!is_vector || dialect.accepts(changes::VECTOR_ATOMIC_ACCESS)),
        };
        ensure(fits, "invalid operand type for this atomic operation")?;
        ensure(
            !extent.scalable && extent.bits >= 8 && extent.bits.is_power_of_two(),
            "an atomic access must have a power-of-two size in bytes",
        )
    }
}
