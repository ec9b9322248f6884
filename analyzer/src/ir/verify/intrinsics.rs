//! The rules that single intrinsics add to their signatures.

use super::{Subject, Verdict, ensure};
use crate::id::Id;
use crate::ir::attribute::Kind;
use crate::ir::constant::ConstData;
use crate::ir::convention::Convention;
use crate::ir::instruction::{Call, Instruction, Opcode, Operand};
use crate::ir::module::Clause;
use crate::ir::types::Type;

impl Subject<'_> {
    pub(super) fn intrinsic_call(
        &self,
        name: &str,
        instruction: &Instruction,
        call: &Call,
        index: usize,
    ) -> Verdict {
        let (module, arguments) = (self.module, self.body.arguments_of(instruction));
        let may_invoke = name == "donothing"
            || name.starts_with("experimental.")
            || name.starts_with("coro.")
            || name.starts_with("seh.");
        match instruction.opcode {
            Opcode::Invoke => ensure(may_invoke, "cannot invoke this intrinsic")?,
            Opcode::CallBr => {
                ensure(name == "amdgcn.kill", "callbr supports only the intrinsic amdgcn.kill")?
            }
            _ => {}
        }
        if let Some(name) = name.strip_prefix("amdgcn.") {
            return self.amdgpu_call(name, arguments, call, index);
        }
        match (name, arguments) {
            ("lifetime.start" | "lifetime.end", &[pointer]) => {
                let is_poison =
                    pointer.constant().is_some_and(|it| module.constants[it] == ConstData::Poison);
                let is_alloca =
                    self.body.producer_of(pointer).is_some_and(|it| it.opcode == Opcode::Alloca);
                ensure(
                    is_poison || is_alloca,
                    "a lifetime marker can only be used on alloca or poison",
                )
            }
            ("va_start", _) => {
                let signature = module.types.signature(self.function.value_type);
                ensure(
                    signature.is_some_and(|it| it.variadic),
                    "va_start called in a non-varargs function",
                )
            }
            ("threadlocal.address", &[variable]) => {
                let global = variable.constant().and_then(|it| module.constants.global(it));
                ensure(
                    global.is_some_and(|it| module.globals[it].qualifiers.thread_local.is_some()),
                    "the operand must be a thread-local global",
                )
            }
            ("ptrmask", &[pointer, mask]) => {
                let (types, pointer, mask) =
                    (&module.types, self.type_of(pointer), self.type_of(mask));
                let index_bits = types
                    .address_space(types.scalar(pointer))
                    .map(|it| module.layout.index_bits(it));
                let fits = index_bits == types.integer_width(types.scalar(mask))
                    && types.lanes(pointer) == types.lanes(mask);
                ensure(fits, "ptrmask takes pointers, and masks as wide as their indices")
            }
            ("scmp" | "ucmp", &[operand, _]) => {
                let same_lanes =
                    module.types.lanes(self.type_of(operand)) == module.types.lanes(instruction.ty);
                ensure(
                    same_lanes && module.types.scalar(instruction.ty) != Type::I1,
                    "the result must have two bits for each operand lane",
                )
            }
            ("vector.extract", &[vector, index]) => {
                self.subvector(self.type_of(vector), instruction.ty, index)
            }
            ("vector.insert", &[_, part, index]) => {
                self.subvector(instruction.ty, self.type_of(part), index)
            }
            ("gcroot" | "gcread" | "gcwrite", _) => ensure(
                self.function.clause(Clause::Collector).is_some(),
                "the enclosing function does not use GC",
            ),
            ("fptrunc.round", &[_, mode]) => {
                ensure(self.word(mode).is_some_and(is_static_rounding), "unsupported rounding mode")
            }
            (_, &[.., last]) if name.starts_with("experimental.constrained.") => {
                let is_known = matches!(
                    self.word(last),
                    Some(b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict")
                );
                ensure(is_known, "invalid exception behavior argument")?;
                let mut modes = arguments
                    .iter()
                    .filter_map(|&it| self.word(it))
                    .filter(|it| it.starts_with(b"round."));
                ensure(
                    modes.all(|it| it == b"round.dynamic" || is_static_rounding(it)),
                    "invalid rounding mode argument",
                )
            }
            ("bswap", _) => {
                let width = module.types.integer_width(module.types.scalar(instruction.ty));
                ensure(
                    width.is_some_and(|width| width % 16 == 0),
                    "bswap needs an even number of bytes",
                )
            }
            ("is.fpclass", &[_, mask]) => {
                ensure(self.number(mask) < 1 << 10, "unsupported bits in the test mask")
            }
            (
                "nvvm.setmaxnreg.inc.sync.aligned.u32" | "nvvm.setmaxnreg.dec.sync.aligned.u32",
                &[count],
            ) => ensure(
                self.number(count).is_multiple_of(8),
                "the register count must be a multiple of 8",
            ),
            ("experimental.convergence.entry", _) => {
                let is_convergent =
                    module.attributes.has(self.function.attributes.function, Kind::Convergent);
                let is_in_entry = self
                    .body
                    .blocks
                    .iter()
                    .take(1)
                    .any(|it| it.instructions.range().contains(&index));
                ensure(
                    is_convergent && is_in_entry,
                    "the entry intrinsic belongs in a convergent function's entry block",
                )
            }
            _ => Ok(()),
        }
    }

    fn subvector(&self, whole: Type, part: Type, index: Operand) -> Verdict {
        let (Some(whole), Some(part)) =
            (self.module.types.vector(whole), self.module.types.vector(part))
        else {
            return Ok(());
        };
        let (index, length) = (self.number(index), u64::from(part.lanes.count));
        let is_inside = whole.lanes.scalable != part.lanes.scalable
            || index.saturating_add(length) <= whole.lanes.count.into();
        ensure(
            whole.element == part.element && index.is_multiple_of(length) && is_inside,
            "the subvector does not fit at this index",
        )
    }

    /// A metadata string.
    fn word(&self, operand: Operand) -> Option<&[u8]> {
        let Operand::Metadata(metadata) = operand else { return None };
        self.module.metadata_text(metadata)
    }

    fn number(&self, immediate: Operand) -> u64 {
        immediate.constant().and_then(|constant| self.module.unsigned(constant)).unwrap_or(0)
    }

    /// Whether an operand is one of the function's arguments, and if so whether it is `inreg`.
    fn argument_is_in_register(&self, operand: Operand) -> Option<bool> {
        let index = operand.local().map(Id::index).filter(|&it| it < self.body.argument_count)?;
        Some(self.module.attributes.parameter_has(self.function.attributes, index, Kind::InReg))
    }

    fn amdgpu_call(&self, name: &str, arguments: &[Operand], call: &Call, index: usize) -> Verdict {
        let (module, convention) = (self.module, self.function.convention);
        let is_in_register =
            |index| module.attributes.parameter_has(call.attributes, index, Kind::InReg);
        let space = |pointer| module.types.address_space(self.type_of(pointer));
        match (name, arguments) {
            ("cs.chain", _) => {
                let is_allowed = convention.is_shader() && convention != Convention::AMDGPU_PS;
                ensure(is_allowed, "cs.chain cannot be called under this calling convention")?;
                ensure(
                    is_in_register(2) && !is_in_register(3),
                    "just the SGPR arguments must be 'inreg'",
                )?;
                let ends = self.body.instructions.get(index + 1).is_some_and(|next| {
                    next.opcode == Opcode::Unreachable
                        || module.called_intrinsic(next, self.body) == Some("amdgcn.unreachable")
                });
                ensure(ends, "cs.chain must be followed by unreachable")
            }
            ("init.exec.from.input", &[input, ..]) => ensure(
                self.argument_is_in_register(input) == Some(true),
                "the input must be an 'inreg' argument",
            ),
            ("set.inactive.chain.arg", &[_, inactive]) => {
                ensure(
                    convention.is_chain(),
                    "set.inactive.chain.arg is only for chain functions",
                )?;
                let is_vector =
                    self.argument_is_in_register(inactive) == Some(false) && !is_in_register(1);
                ensure(is_vector, "the value for inactive lanes must be a VGPR argument")
            }
            ("call.whole.wave", [callee, rest @ ..]) => {
                let callee = callee.constant().and_then(|callee| module.constants.global(callee));
                let callee =
                    callee.filter(|&it| module.convention(it) == Convention::AMDGPU_GFX_WHOLE_WAVE);
                let signature = callee
                    .and_then(|it| module.signature_of(it))
                    .ok_or("the callee must be a whole wave function")?;
                let parameters = module.types.lists[signature.parameters].iter().copied().skip(1);
                ensure(
                    parameters.eq(rest.iter().map(|&it| self.type_of(it))),
                    "the arguments must match the callee's",
                )
            }
            ("s.prefetch.data", &[pointer, ..]) => ensure(
                matches!(space(pointer), Some(0 | 1 | 4 | 6 | 10..)),
                "s.prefetch.data is only for global or constant memory",
            ),
            (_, &[pointer, ..]) if name.starts_with("cooperative.atomic.") => ensure(
                matches!(space(pointer), Some(0 | 1)),
                "cooperative atomics need a generic or global pointer",
            ),
            _ if name.ends_with(".f8f6f4") => self.matrix_formats(name, arguments),
            _ => Ok(()),
        }
    }

    /// Each matrix must be a vector that is long enough for the format given beside it.
    fn matrix_formats(&self, name: &str, arguments: &[Operand]) -> Verdict {
        let (pairs, scale) = match name {
            _ if name.starts_with("mfma.scale") => ([(0, 3), (1, 4)], 1),
            _ if name.contains("16x16x128") => ([(1, 0), (3, 2)], 2),
            _ => return Ok(()),
        };
        pairs.into_iter().try_for_each(|(matrix, format)| {
            let needed = [8, 8, 6, 6, 4]
                .get(self.number(arguments[format]) as usize)
                .ok_or("invalid matrix format")?;
            let vector = self
                .module
                .types
                .vector(self.type_of(arguments[matrix]))
                .filter(|it| it.element == Type::I32);
            let fits =
                |length: u32| [4, 6, 8].iter().any(|it| it * scale == length && it >= needed);
            ensure(
                vector.is_some_and(|it| fits(it.lanes.count)),
                "invalid vector type for the matrix format",
            )
        })
    }
}

fn is_static_rounding(mode: &[u8]) -> bool {
    matches!(
        mode.strip_prefix(b"round."),
        Some(b"tonearest" | b"tonearestaway" | b"downward" | b"upward" | b"towardzero")
    )
}
