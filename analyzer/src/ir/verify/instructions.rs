//! Rules about single instructions.

use super::{Subject, Verdict, ensure};
use crate::ir::model::constant::{Const, ConstData};
use crate::ir::model::instruction::{Detail, Flags, Instruction, MemoryAccess, Opcode, Update};
use crate::ir::model::module::{Clause, Module};
use crate::ir::model::types::Type;
use crate::releases::changes;

const AMDGPU_STACK: u32 = 5;

impl Subject<'_> {
    pub(super) fn instruction(&self, instruction: &Instruction, index: usize) -> Verdict {
        let (module, operands) = (self.module, self.body.operands_of(instruction));
        for (position, operand) in operands.iter().enumerate() {
            let Some(constant) = operand.constant() else { continue };
            let is_call = self.body.call_of(instruction).is_some();
            let is_callee = is_call
                && position == 0
                && module
                    .constants
                    .global(constant)
                    .is_some_and(|it| !module.globals[it].is_data());
            // This bundle names the intrinsic that is to follow the call.
            let is_attached =
                is_call && self.bundle_count(instruction, b"clang.arc.attachedcall") > 0;
            if !is_callee && !is_attached {
                module.verify_constant(constant)?;
            }
        }
        match (instruction.opcode, instruction.detail) {
            (_, Detail::Call(site)) => self.call(instruction, &self.body.calls[site], index),
            (_, Detail::Access(access)) => self.memory_access(instruction, access),
            (_, Detail::Allocation { ty, .. }) => {
                let fits = module.extent(ty).is_some_and(|it| !it.global_only);
                ensure(fits, "a value of this type cannot live on the stack")?;
                let is_on_stack = module.types.address_space(instruction.ty) == Some(AMDGPU_STACK);
                let is_checked = module.is_amdgpu() && module.enforces(changes::CHECKS_STACK_SPACE);
                ensure(is_on_stack || !is_checked, "AMDGPU's stack is address space 5")
            }
            (Opcode::Phi, _) => {
                ensure(instruction.ty != Type::TOKEN, "a token cannot pass through a phi")
            }
            (Opcode::PtrToAddr, _) => {
                module.verify_address_width(self.type_of(operands[0]), instruction.ty)
            }
            (Opcode::GetElementPtr, Detail::Address(ty)) => ensure(
                operands.len() > 1
                    || module
                        .extent(ty)
                        .is_some_and(|it| !it.scalable || module.types.fields(ty).is_none()),
                "getelementptr cannot index this type",
            ),
            (opcode, _) if opcode.is_pad() || opcode == Opcode::Resume => {
                let is_idle = opcode == Opcode::LandingPad && operands.is_empty();
                ensure(
                    !is_idle || instruction.flags.contains(Flags::CLEANUP),
                    "this landingpad neither catches, filters nor cleans up",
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
        let extent =
            self.module.extent(ty).ok_or("a type without a size cannot be read or written")?;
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
            (_, Some(update)) if update.is_on_floats() => {
                floats && (!is_vector || dialect.accepts(changes::FLOAT_VECTOR_ATOMICS))
            }
            (_, Some(Update::Xchg)) if pointers && !dialect.accepts(changes::POINTER_EXCHANGE) => {
                false
            }
            (_, Some(Update::Xchg)) => is_primitive && (!is_vector || is_elementwise),
            (_, Some(_)) => integers && (!is_vector || takes_vectors),
            _ => is_primitive && (!is_vector || dialect.accepts(changes::VECTOR_ATOMIC_ACCESS)),
        };
        ensure(fits, "this atomic operation does not work on this type")?;
        ensure(
            !extent.scalable && extent.bits >= 8 && extent.bits.is_power_of_two(),
            "an atomic access covers 1, 2, 4, 8... bytes",
        )
    }
}

impl Module {
    /// A constant that is an operand, an initializer or an alias's target.
    pub(super) fn verify_constant(&self, constant: Const) -> Verdict {
        let constants = &self.constants;
        match constants[constant] {
            ConstData::Global(global) if self.globals[global].has_reserved_name => ensure(
                self.globals[global].is_data() && self.special_list(global).is_none(),
                "neither an intrinsic nor a list that LLVM keeps has an address",
            )?,
            ConstData::Expression(expression) if expression.opcode == Opcode::PtrToAddr => {
                let pointer = constants.type_of(constants.parts(constant)[0]);
                self.verify_address_width(pointer, constants.type_of(constant))?;
            }
            _ => {}
        }
        constants.parts(constant).iter().try_for_each(|&part| self.verify_constant(part))
    }

    fn verify_address_width(&self, pointer: Type, integer: Type) -> Verdict {
        ensure(
            self.is_index_for(pointer, integer),
            "ptrtoaddr gives an integer as wide as the pointer's index",
        )
    }

    /// Whether a type has an integer as wide as an index for each pointer of another.
    pub(super) fn is_index_for(&self, pointers: Type, integers: Type) -> bool {
        let types = &self.types;
        let bits = types.address_space(types.scalar(pointers)).map(|it| self.layout.index_bits(it));
        bits == types.integer_width(types.scalar(integers))
            && types.lanes(pointers) == types.lanes(integers)
    }

    /// The pointer that casts, and offsets of zero, were applied to.
    pub(super) fn without_casts(&self, mut pointer: Const) -> Const {
        while let ConstData::Expression(expression) = self.constants[pointer]
            && let Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr =
                expression.opcode
            && let [inner, indices @ ..] = self.constants.parts(pointer)
            && indices.iter().all(|&it| self.constants.is_zero(it))
        {
            pointer = *inner;
        }
        pointer
    }
}
