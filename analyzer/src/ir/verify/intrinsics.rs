//! The rules that generic and NVVM intrinsics add to their signatures.

use super::{Subject, Verdict, ensure};
use crate::ir::model::attribute::{Kind, Payload, Place};
use crate::ir::model::constant::ConstData;
use crate::ir::model::instruction::{Call, Instruction, Opcode, Operand, Predicate};
use crate::ir::model::keyword::Keyword;
use crate::ir::model::types::Type;
use crate::releases::changes;
use crate::support::digits::parse_number;

/// The beginnings of the names of the intrinsics that `invoke` takes.
const INVOCABLE: [&str; 8] = [
    "coro.",
    "donothing",
    "experimental.gc.statepoint",
    "experimental.patchpoint",
    "fake.use",
    "seh.try.",
    "seh.scope.",
    "wasm.",
];

impl Subject<'_> {
    /// `name` is empty for a function that only has a reserved name.
    pub(super) fn intrinsic_call(
        &self,
        name: &str,
        instruction: &Instruction,
        call: &Call,
        index: usize,
    ) -> Verdict {
        let arguments = self.body.arguments_of(instruction);
        match instruction.opcode {
            Opcode::Invoke => {
                let callee = self.module.called_global(instruction, self.body);
                let full_name =
                    callee.map_or(&[][..], |it| &self.module.global_name(it)["llvm.".len()..]);
                let may_invoke = INVOCABLE.iter().any(|it| full_name.starts_with(it.as_bytes()));
                ensure(may_invoke, "cannot invoke this intrinsic")?;
            }
            Opcode::CallBr => self.kill_branch(name, instruction, call)?,
            _ => {}
        }
        match name.split_once('.').unwrap_or((name, "")) {
            ("amdgcn", rest) => self.amdgpu_call(rest, arguments, call, index),
            ("assume", _) => self
                .bundles(instruction)
                .try_for_each(|(tag, operands)| self.assumption(arguments[0], tag, operands)),
            ("matrix", rest) => self.matrix_call(rest, arguments, instruction.ty),
            ("vector", rest) => self.vector_call(rest, arguments, instruction.ty),
            ("vp", rest) => self.wrapped_operation(rest, arguments, instruction.ty),
            ("experimental", "deoptimize") => self.deoptimization(instruction, index),
            ("experimental", rest) if let Some(rest) = rest.strip_prefix("constrained.") => {
                self.constraints(rest, arguments, instruction.ty)?;
                // Here the name is that of the rounding function, not of the cast.
                if rest == "trunc" {
                    Ok(())
                } else {
                    self.wrapped_operation(rest, arguments, instruction.ty)
                }
            }
            ("memcpy" | "memmove" | "memset", "element.unordered.atomic") => {
                let (size, pointers) =
                    (self.number(arguments[3]), if name.starts_with("memset") { 1 } else { 2 });
                let tables = &self.module.attributes;
                let is_aligned = |index| {
                    let alignment =
                        tables.get(tables.parameter(call.attributes, index), Kind::Align);
                    matches!(alignment, Some(Payload::Number(bytes)) if bytes >= size)
                };
                ensure(
                    size.is_power_of_two() && (0..pointers).all(is_aligned),
                    "each pointer has to be aligned to the element size, a power of two",
                )
            }
            ("preserve", "array.access.index" | "struct.access.index") => ensure(
                self.module.attributes.parameter_has(call.attributes, 0, Kind::ElementType),
                "the first argument needs 'elementtype'",
            ),
            _ => {
                ensure(
                    self.suits_types(name, arguments, instruction.ty),
                    "this intrinsic does not take these types",
                )?;
                ensure(
                    self.suits_immediates(name, arguments),
                    "an immediate argument is out of range",
                )?;
                self.special_arguments(name, arguments)
            }
        }
    }

    fn suits_types(&self, name: &str, arguments: &[Operand], result: Type) -> bool {
        let (module, types) = (self.module, &self.module.types);
        let argument = |index: usize| self.type_of(arguments[index]);
        let width = types.integer_width(types.scalar(result)).unwrap_or(0);
        let keeps_lanes = || types.lanes(argument(0)) == types.lanes(result);
        match name {
            "bswap" => width.is_multiple_of(16),
            "scmp" | "ucmp" => keeps_lanes() && width >= 2,
            "lrint" | "llrint" | "lround" | "llround" => keeps_lanes(),
            "ptrmask" => module.is_index_for(argument(0), argument(1)),
            "stepvector" => width >= 8,
            "get.active.lane.mask" => width == 1,
            "get.dynamic.area.offset" => {
                types.integer_width(result) == Some(module.pointer_bits(module.layout.stack_space))
            }
            "thread.pointer" => types.address_space(result) == Some(module.layout.global_space),
            "experimental.memset.pattern" => module.extent(argument(1)).is_some(),
            _ => true,
        }
    }

    fn suits_immediates(&self, name: &str, arguments: &[Operand]) -> bool {
        let number = |index: usize| self.number(arguments[index]);
        let width = || {
            let types = &self.module.types;
            types.integer_width(types.scalar(self.type_of(arguments[0]))).map_or(0, u64::from)
        };
        match name {
            "is.fpclass" => number(1) < 1 << 10,
            "prefetch" => number(1) < 2 && number(2) < 4 && number(3) < 2,
            "invariant.start" => number(0) as i64 >= -1,
            "experimental.get.vector.length" => number(1) as i32 > 0,
            "smul.fix" | "smul.fix.sat" | "sdiv.fix" | "sdiv.fix.sat" => number(2) < width(),
            "umul.fix" | "umul.fix.sat" | "udiv.fix" | "udiv.fix.sat" => number(2) <= width(),
            _ => !name.starts_with("nvvm.setmaxnreg.") || number(0).is_multiple_of(8),
        }
    }

    fn special_arguments(&self, name: &str, arguments: &[Operand]) -> Verdict {
        let module = self.module;
        match (name, arguments) {
            ("lifetime.start" | "lifetime.end", &[pointer]) => {
                let is_poison =
                    pointer.constant().is_some_and(|it| module.constants[it] == ConstData::Poison);
                let is_alloca =
                    self.body.producer_of(pointer).is_some_and(|it| it.opcode == Opcode::Alloca);
                ensure(is_poison || is_alloca, "only an alloca, or poison, has a lifetime to mark")
            }
            ("va_start", _) => {
                let signature = module.types.signature(self.function.value_type);
                ensure(
                    signature.is_some_and(|it| it.variadic),
                    "va_start needs a function that takes '...'",
                )
            }
            ("threadlocal.address", &[variable]) => {
                let global = variable.constant().and_then(|it| module.constants.global(it));
                ensure(
                    global.is_some_and(|it| module.globals[it].qualifiers.thread_local.is_some()),
                    "the operand must be a thread-local global",
                )
            }
            ("fptrunc.round", &[_, mode]) => ensure(
                self.word(mode).is_some_and(is_static_rounding),
                "fptrunc.round takes a fixed way to round",
            ),
            ("reloc.none", &[symbol]) => {
                ensure(self.word(symbol).is_some(), "the symbol must be a metadata string")
            }
            ("experimental.noalias.scope.decl", &[list]) => {
                let list = list.node().filter(|&it| module.nodes.operands_of(it).len() == 1);
                module.verify_scope_list(list.ok_or("a declaration needs a list of one scope")?)
            }
            _ => Ok(()),
        }
    }

    /// A bundle of `llvm.assume`: an attribute, with its subject and its number if it has them.
    fn assumption(&self, condition: Operand, tag: &[u8], operands: &[Operand]) -> Verdict {
        let (module, types) = (self.module, &self.module.types);
        let is_true = self.number(condition) == 1 || !module.enforces(changes::CHECKS_OF_22);
        ensure(is_true, "an assumption with bundles must have the condition 'true'")?;
        let is_pointer = |&it: &Operand| types.is_pointer(self.type_of(it));
        let is_integer = |&it: &Operand| types.integer_width(self.type_of(it)).is_some();
        let fits = match (Kind::parse(tag), operands) {
            (None, _) if tag == b"separate_storage" => {
                operands.len() == 2 && operands.iter().all(is_pointer)
            }
            (None, _) => tag == b"ignore" && operands.len() <= 2,
            (Some(kind @ (Kind::Align | Kind::Dereferenceable)), [pointer, numbers @ ..]) => {
                let most = if kind == Kind::Align { 2 } else { 1 };
                is_pointer(pointer)
                    && (1..=most).contains(&numbers.len())
                    && numbers.iter().all(is_integer)
            }
            (Some(kind), _) if (Kind::Align..Kind::Range).contains(&kind) => {
                let is_fixed = |it: &Operand| {
                    it.constant().is_some_and(|it| module.constants.is_number(it))
                        || module.dialect.accepts(changes::LENIENCE_OF_23)
                };
                matches!(operands, [_, number] if is_integer(number) && is_fixed(number))
            }
            (Some(kind), _) => operands.len() == usize::from(kind.applies_to(Place::Parameter)),
        };
        ensure(fits, "an assumption needs an attribute's name, and operands that suit it")
    }

    fn deoptimization(&self, instruction: &Instruction, index: usize) -> Verdict {
        let (next, result) =
            (&self.body.instructions[index + 1], instruction.result.map(Operand::Local));
        let returns =
            next.opcode == Opcode::Ret && self.body.operands_of(next) == result.as_slice();
        ensure(
            returns && self.bundle_count(instruction, b"deopt") == 1,
            "deoptimize needs a 'deopt' bundle, and its result must be returned",
        )
    }

    /// A predicated or constrained intrinsic has the rules of the instruction that it stands for.
    fn wrapped_operation(&self, name: &str, arguments: &[Operand], result: Type) -> Verdict {
        let predicate = || Predicate::parse(self.word(arguments[2])?);
        let cast = match name {
            "icmp" => {
                return ensure(
                    predicate().is_some_and(|it| it <= Predicate::Ule),
                    "this comparison has no such predicate",
                );
            }
            "fcmp" | "fcmps" => {
                let is_valid =
                    |it| it >= Predicate::Ugt && !matches!(it, Predicate::False | Predicate::True);
                return ensure(
                    predicate().is_some_and(is_valid),
                    "this comparison has no such predicate",
                );
            }
            "is.fpclass" => {
                return ensure(
                    self.suits_immediates(name, arguments),
                    "a mask of float classes has ten bits",
                );
            }

            _ => Opcode::parse(name.as_bytes()).filter(|it| it.is_cast()),
        };
        ensure(
            cast.is_none_or(|it| self.module.is_valid_cast(it, self.type_of(arguments[0]), result)),
            "this conversion does not lead from the one type to the other",
        )
    }

    /// The strings after the operands of a constrained intrinsic, and its predicate if it has one.
    fn constraints(&self, name: &str, arguments: &[Operand], result: Type) -> Verdict {
        let types = [self.type_of(arguments[0]), result];
        let is_vector = types.iter().any(|&it| self.module.types.vector(it).is_some());
        ensure(
            !(is_vector && matches!(name, "lrint" | "llrint" | "lround" | "llround"))
                || self.module.dialect.accepts(changes::LENIENCE_OF_23),
            "the constrained form rounds only scalars",
        )?;
        let mut words = arguments
            .iter()
            .rev()
            .filter(|it| matches!(it, Operand::Metadata(_)))
            .map(|&it| self.word(it).unwrap_or_default());
        ensure(
            matches!(
                words.next(),
                Some(b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict")
            ),
            "the last argument is one of the three 'fpexcept' strings",
        )?;
        ensure(
            name.starts_with("fcmp")
                || words.all(|it| it == b"round.dynamic" || is_static_rounding(it)),
            "this string names no way to round",
        )
    }

    fn vector_call(&self, name: &str, arguments: &[Operand], result: Type) -> Verdict {
        let (module, types) = (self.module, &self.module.types);
        let length = |ty| types.lanes(ty).map_or(1, |it| u64::from(it.count));
        match (name, arguments) {
            ("extract", &[vector, index]) => self.subvector(self.type_of(vector), result, index),
            ("insert", &[_, part, index]) => self.subvector(result, self.type_of(part), index),
            ("partial.reduce.add" | "partial.reduce.fadd", &[_, input]) => ensure(
                [self.type_of(input), result].iter().all(|&it| types.vector(it).is_some())
                    && length(self.type_of(input)).is_multiple_of(length(result)),
                "the input's length must be a multiple of the result's",
            ),
            ("splice.left" | "splice.right", &[_, _, index])
                if !module.dialect.accepts(changes::LENIENCE_OF_23) =>
            {
                let lanes = length(result) * self.least_scale(result);
                ensure(
                    self.number(index) < lanes + u64::from(name == "splice.right"),
                    "the index is beyond the vector",
                )
            }
            // LLVM 22 does not check the types of these two.
            ("reduce.fmaximum" | "reduce.fminimum", _) => Ok(()),
            (_, &[.., vector]) if let Some(operation) = name.strip_prefix("reduce.") => {
                let ty = self.type_of(vector);
                let fits = if operation.starts_with('f') {
                    types.holds_floats(ty)
                } else {
                    types.holds_integers(ty)
                };
                ensure(fits, "this reduction does not take these elements")
            }
            _ => Ok(()),
        }
    }

    /// The least that the function's `vscale_range` multiplies a vector's length by.
    fn least_scale(&self, vector: Type) -> u64 {
        let module = self.module;
        match module.attributes.get(self.function.attributes.function, Kind::VScaleRange) {
            Some(Payload::Text(range))
                if module.types.lanes(vector).is_some_and(|it| it.scalable) =>
            {
                module.symbols[range]
                    .split(|&byte| byte == b',')
                    .find_map(parse_number)
                    .unwrap_or(1)
            }
            _ => 1,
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

    fn matrix_call(&self, name: &str, arguments: &[Operand], result: Type) -> Verdict {
        let (module, types) = (self.module, &self.module.types);
        let (ty, number) =
            (|at: usize| self.type_of(arguments[at]), |at: usize| self.number(arguments[at]));
        // Each matrix, with the arguments that give its rows and columns; then that of the stride.
        let (matrices, stride): (&[(Type, usize, usize)], _) = match name {
            "multiply" => (&[(result, 2, 4), (ty(0), 2, 3), (ty(1), 3, 4)], None),
            "transpose" => (&[(result, 1, 2)], None),
            "column.major.load" => (&[(result, 3, 4)], Some(1)),
            "column.major.store" => (&[(ty(0), 4, 5)], Some(2)),
            _ => return Ok(()),
        };
        let (element, rows) = (types.scalar(matrices[0].0), number(matrices[0].1));
        let has_shape = |&(ty, rows, columns): &(Type, usize, usize)| {
            types.vector(ty).is_some_and(|it| {
                it.element == element && u64::from(it.lanes.count) == number(rows) * number(columns)
            })
        };
        ensure(
            !types.is_pointer(element) && matrices.iter().all(has_shape),
            "a matrix does not have the given shape",
        )?;
        let stride = stride
            .and_then(|at: usize| arguments[at].constant())
            .filter(|&it| module.constants.is_number(it));
        let fits = |it| {
            types.integer_width(module.constants.type_of(it)) <= Some(64)
                && (module.unsigned(it) >= Some(rows)
                    || module.dialect.accepts(changes::LENIENCE_OF_23))
        };
        ensure(stride.is_none_or(fits), "the stride must fit in 64 bits, and span a column")
    }

    /// A metadata string.
    fn word(&self, operand: Operand) -> Option<&[u8]> {
        let Operand::Metadata(metadata) = operand else { return None };
        self.module.metadata_text(metadata)
    }

    pub(super) fn number(&self, immediate: Operand) -> u64 {
        immediate.constant().and_then(|constant| self.module.unsigned(constant)).unwrap_or(0)
    }
}

fn is_static_rounding(mode: &[u8]) -> bool {
    matches!(
        mode.strip_prefix(b"round."),
        Some(b"tonearest" | b"tonearestaway" | b"downward" | b"upward" | b"towardzero")
    )
}
