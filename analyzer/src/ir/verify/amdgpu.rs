//! The rules that AMDGPU adds to its intrinsics' signatures, and to a kernel's sizes.

use super::{Subject, Verdict, ensure};
use crate::ir::model::attribute::Kind;
use crate::ir::model::convention::Convention;
use crate::ir::model::instruction::{Call, Instruction, Opcode, Operand};
use crate::ir::model::metadata::Metadata;
use crate::ir::model::module::{Global, Module};
use crate::ir::model::types::Type;
use crate::releases::changes;
use crate::support::id::Id;

pub(super) fn verify_required_sizes(module: &Module, function: Global) -> Verdict {
    let applies = module.enforces(changes::CHECKS_REQUIRED_SIZES) && module.is_amdgpu();
    let sizes = applies.then(|| module.required_sizes(function)).flatten();
    let items = sizes.and_then(|sizes| sizes.into_iter().try_fold(1, u64::checked_mul));
    ensure(
        items.is_none_or(|items| module.flat_size_bounds(function) == Some(Some((items, items)))),
        "with !reqd_work_group_size, both bounds of amdgpu-flat-work-group-size are its product",
    )
}

impl Subject<'_> {
    /// Whether an operand is one of the function's arguments, and if so whether it is `inreg`.
    fn argument_is_in_register(&self, operand: Operand) -> Option<bool> {
        let index = operand.local().map(Id::index).filter(|&it| it < self.body.argument_count)?;
        Some(self.module.attributes.parameter_has(self.function.attributes, index, Kind::InReg))
    }

    /// The one intrinsic that `callbr` takes, whose only other destination is where lanes die.
    pub(super) fn kill_branch(
        &self,
        name: &str,
        instruction: &Instruction,
        call: &Call,
    ) -> Verdict {
        let body = self.body;
        let mut labels = body.operands_of(instruction).iter().filter_map(|&it| body.block_of(it));
        ensure(
            name == "amdgcn.kill" && call.bundles.range().is_empty(),
            "callbr supports only the intrinsic amdgcn.kill",
        )?;
        let is_dead = |block| match body.instructions_of(block) {
            [.., before, last]
                if self.module.dialect.accepts(changes::LENIENCE_OF_23)
                    && (self.is_unreachable(before) || self.is_unreachable(last)) =>
            {
                true
            }
            all => self.is_unreachable(&all[0]),
        };
        ensure(
            matches!((labels.nth(1), labels.next()), (Some(block), None) if is_dead(block)),
            "amdgcn.kill needs one indirect destination, which is unreachable",
        )
    }

    fn is_unreachable(&self, instruction: &Instruction) -> bool {
        instruction.opcode == Opcode::Unreachable
            || self.module.called_intrinsic(instruction, self.body) == Some("amdgcn.unreachable")
    }

    pub(super) fn amdgpu_call(
        &self,
        name: &str,
        arguments: &[Operand],
        call: &Call,
        index: usize,
    ) -> Verdict {
        let (module, convention) = (self.module, self.function.convention);
        let is_in_register =
            |index| module.attributes.parameter_has(call.attributes, index, Kind::InReg);
        let space = |pointer| module.types.address_space(self.type_of(pointer));
        match (name, arguments) {
            ("cs.chain", _) => {
                let is_allowed = convention.is_shader() && convention != Convention::AMDGPU_PS;
                ensure(is_allowed, "only a shader other than a pixel shader may chain")?;
                ensure(
                    is_in_register(2) && !is_in_register(3),
                    "just the SGPR arguments must be 'inreg'",
                )?;
                let ends =
                    self.body.instructions.get(index + 1).is_some_and(|it| self.is_unreachable(it));
                ensure(ends, "cs.chain never returns, so 'unreachable' comes next")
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
                ensure(is_vector, "inactive lanes take an argument that is not 'inreg'")
            }
            ("call.whole.wave", [callee, rest @ ..]) => {
                let callee = callee.constant().and_then(|callee| module.constants.global(callee));
                let callee =
                    callee.filter(|&it| module.convention(it) == Convention::AMDGPU_GFX_WHOLE_WAVE);
                let (callee, signature) = callee
                    .and_then(|it| Some((&module.globals[it], module.signature_of(it)?)))
                    .ok_or("the callee must be a whole wave function")?;
                let agrees = |it| {
                    is_in_register(it)
                        == module.attributes.parameter_has(callee.attributes, it, Kind::InReg)
                };
                let parameters = module.types.lists[signature.parameters].iter().copied().skip(1);
                ensure(
                    parameters.eq(rest.iter().map(|&it| self.type_of(it)))
                        && (1..arguments.len()).all(agrees),
                    "the arguments must match the callee's",
                )
            }
            ("s.prefetch.data", &[pointer, ..]) => ensure(
                matches!(space(pointer), Some(0 | 1 | 4 | 6 | 10..)),
                "s.prefetch.data cannot reach this address space",
            ),
            (_, &[pointer, .., scope]) if name.starts_with("cooperative.atomic.") => {
                ensure(
                    matches!(space(pointer), Some(0 | 1)),
                    "a cooperative atomic works in address space 0 or 1",
                )?;
                let scope = scope.node().map(|it| module.nodes.operands_of(it));
                ensure(
                    matches!(scope, Some([Metadata::String(_)])),
                    "the scope must be a node with one string",
                )
            }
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
                .ok_or("a matrix's format is a number from 0 to 4")?;
            let vector = self
                .module
                .types
                .vector(self.type_of(arguments[matrix]))
                .filter(|it| it.element == Type::I32 && !it.lanes.scalable);
            let fits =
                |length: u32| [4, 6, 8].iter().any(|it| it * scale == length && it >= needed);
            ensure(
                vector.is_some_and(|it| fits(it.lanes.count)),
                "this vector cannot hold a matrix of the given format",
            )
        })
    }
}
