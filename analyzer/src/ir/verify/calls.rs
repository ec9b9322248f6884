//! Rules about calls: conventions, immediate arguments, tail calls and inline assembly.

use smallvec::SmallVec;

use super::{Subject, Verdict, ensure};
use crate::ir::model::attribute::{Attributes, Kind, Payload};
use crate::ir::model::constant::InlineAsm;
use crate::ir::model::constraints::{Constraint, Role};
use crate::ir::model::convention::Convention;
use crate::ir::model::instruction::{Call, Instruction, Opcode, Operand, Tail};
use crate::ir::model::module::GlobalData;
use crate::ir::model::types::{Signature, Type, TypeData};
use crate::support::digits::parse_number;

/// The attributes that decide how an argument is passed.
const PASSING: [Kind; 7] = [
    Kind::InReg,
    Kind::ByRef,
    Kind::ByVal,
    Kind::StructRet,
    Kind::AlignStack,
    Kind::SwiftSelf,
    Kind::SwiftAsync,
];

impl<'a> Subject<'a> {
    pub(super) fn call(&self, instruction: &Instruction, call: &Call, index: usize) -> Verdict {
        let (module, arguments) = (self.module, self.body.arguments_of(instruction));
        let Some(signature) = module.types.signature(call.signature) else { return Ok(()) };
        ensure(call.convention.is_callable(), "nothing can call a function of this convention")?;
        let callee = module.callee(instruction, self.body);
        let named = self.body.operands_of(instruction)[0].constant();
        let named = named.and_then(|it| module.constants.global(module.without_casts(it)));
        let named = named.map(|it| &module.globals[it]).filter(|it| !it.is_data());
        self.call_attributes(instruction, call, signature, named)?;
        self.immediates(call, callee, arguments)?;
        ensure(self.bundle_count(instruction, b"deopt") < 2, "a call takes at most one 'deopt'")?;
        if call.tail == Some(Tail::Must) {
            self.tail_call(instruction, call, signature, index)?;
        }
        if named.is_some_and(|it| it.has_reserved_name) {
            let callee = callee.ok_or("this call's type is not that of the intrinsic")?;
            let name = callee.intrinsic.map_or("", |it| it.name());
            return self.intrinsic_call(name, instruction, call, index);
        }
        let parameters = &module.types.lists[signature.parameters];
        for &ty in parameters.iter().chain([&signature.result]) {
            ensure(
                !matches!(ty, Type::METADATA | Type::TOKEN),
                "only an intrinsic deals in metadata or tokens",
            )?;
            let is_aligned = module.extent(ty).is_none_or(|it| it.alignments.required <= 1 << 32);
            ensure(is_aligned, "this type is too strictly aligned for a call")?;
        }
        if let Some(asm) = module.inline_asm(instruction, self.body) {
            ensure(
                !signature.variadic && call.tail != Some(Tail::Must),
                "neither '...' nor 'musttail' goes with inline assembly",
            )?;
            return self.inline_asm(instruction, call, asm);
        }
        ensure(
            instruction.opcode != Opcode::CallBr,
            "callbr is only for inline assembly and intrinsics",
        )?;
        let has_type =
            |index| module.attributes.parameter_has(call.attributes, index, Kind::ElementType);
        ensure(
            !(0..parameters.len()).any(has_type),
            "'elementtype' is only for inline assembly and intrinsics",
        )
    }

    /// The tag and the operands of each of an instruction's bundles.
    pub(super) fn bundles(
        &self,
        instruction: &Instruction,
    ) -> impl Iterator<Item = (&'a [u8], &'a [Operand])> + use<'a> {
        let body = self.body;
        let bundles =
            body.call_of(instruction).map_or(&[][..], |it| &body.bundles[it.bundles.range()]);
        let (module, operands) = (self.module, body.operands_of(instruction));
        let mut end = 1 + body.arguments_of(instruction).len();
        bundles.iter().map(move |bundle| {
            let start = end;
            end += bundle.operand_count as usize;
            (&module.symbols[bundle.tag], &operands[start..end])
        })
    }

    pub(super) fn bundle_count(&self, instruction: &Instruction, tag: &[u8]) -> usize {
        self.bundles(instruction).filter(|it| it.0 == tag).count()
    }

    fn call_attributes(
        &self,
        instruction: &Instruction,
        call: &Call,
        signature: Signature,
        named: Option<&GlobalData>,
    ) -> Verdict {
        let (module, name) = (self.module, named.and_then(|it| it.intrinsic).map(|it| it.name()));
        // A statepoint's attributes are those of the call that it wraps.
        if call.attributes == Attributes::NONE || name == Some("experimental.gc.statepoint") {
            return Ok(());
        }
        let types = self.body.arguments_of(instruction).iter().map(|&it| self.type_of(it));
        module.verify_attributes(call.attributes, signature, types)?;
        let has = |attributes: Attributes, kind| module.attributes.has(attributes.function, kind);
        ensure(
            !has(call.attributes, Kind::Align) && !has(call.attributes, Kind::JumpTable),
            "'align' and 'jumptable' describe functions, not calls",
        )?;
        ensure(
            !has(call.attributes, Kind::Speculatable)
                || named.is_some_and(|it| has(it.attributes, Kind::Speculatable)),
            "a call is 'speculatable' only if its callee is",
        )
    }

    fn immediates(
        &self,
        call: &Call,
        callee: Option<&GlobalData>,
        arguments: &[Operand],
    ) -> Verdict {
        let (module, tables) = (self.module, &self.module.attributes);
        for (index, argument) in arguments.iter().enumerate() {
            let declared = callee.map(|callee| tables.parameter(callee.attributes, index));
            let Some(declared) = declared.filter(|&set| tables.has(set, Kind::ImmArg)) else {
                ensure(
                    // Another release may declare it.
                    !tables.parameter_has(call.attributes, index, Kind::ImmArg)
                        || module.dialect.sound,
                    "an argument is 'immarg' only if the callee declares it so",
                )?;
                continue;
            };
            let number =
                argument.constant().filter(|&constant| module.constants.is_number(constant));
            let number = number.ok_or("an 'immarg' parameter takes a literal number")?;
            let own = tables.get(tables.parameter(call.attributes, index), Kind::Range);
            if let Some(Payload::Range(low, high)) = own.or(tables.get(declared, Kind::Range)) {
                let [low, value, high] = [low, number, high].map(|it| module.unsigned(it));
                let is_within = if low <= high {
                    (low..high).contains(&value)
                } else {
                    !(high..low).contains(&value)
                };
                ensure(is_within, "this number lies outside its parameter's 'range'")?;
            }
        }
        Ok(())
    }

    fn tail_call(
        &self,
        instruction: &Instruction,
        call: &Call,
        signature: Signature,
        index: usize,
    ) -> Verdict {
        let (module, body, function) = (self.module, self.body, self.function);
        let (mut result, mut next) = (instruction.result, &body.instructions[index + 1]);
        if next.opcode == Opcode::BitCast && body.operands_of(next)[0].local() == result {
            (result, next) = (next.result, &body.instructions[index + 2]);
        }
        let is_result = |it: &Operand| {
            it.constant().map_or(it.local() == result, |it| module.constants.is_undefined(it))
        };
        ensure(
            next.opcode == Opcode::Ret && body.operands_of(next).iter().all(is_result),
            "the result of a musttail call has to be returned at once",
        )?;
        ensure(
            call.convention == function.convention,
            "a musttail call keeps its caller's convention",
        )?;
        let Some(own) = module.types.signature(function.value_type) else { return Ok(()) };
        let is_guaranteed = matches!(call.convention, Convention::TAIL | Convention::SWIFT_TAIL);
        let takes_any = is_guaranteed || module.called_intrinsic(instruction, body).is_some();
        ensure(
            own == Signature {
                parameters: if takes_any { own.parameters } else { signature.parameters },
                ..signature
            },
            "a musttail call keeps its caller's type",
        )?;
        let tables = &module.attributes;
        if is_guaranteed {
            let mut sets = [function.attributes, call.attributes]
                .into_iter()
                .flat_map(|it| &tables.parameters[it.parameters]);
            let is_plain =
                sets.all(|&it| !tables.has(it, Kind::InReg) && !tables.has(it, Kind::ByRef));
            return ensure(
                is_plain && !own.variadic,
                "a guaranteed tail call takes no 'inreg', 'byref' or '...'",
            );
        }
        let passing = |attributes, index| {
            let set = tables.parameter(attributes, index);
            let is_in_memory = tables.has(set, Kind::ByVal) || tables.has(set, Kind::ByRef);
            (
                PASSING.map(|it| tables.get(set, it)),
                tables.get(set, Kind::Align).filter(|_| is_in_memory),
            )
        };
        ensure(
            (0..body.argument_count)
                .all(|it| passing(function.attributes, it) == passing(call.attributes, it)),
            "musttail call passes its arguments in another way than its caller",
        )
    }

    fn inline_asm(&self, instruction: &Instruction, call: &Call, asm: InlineAsm) -> Verdict {
        let module = self.module;
        let (mut outputs, mut inputs, mut labels, mut stage) = (0, 0, 0, Role::Output);
        // For each constraint so far, whether it is an output that no input is tied to.
        let mut is_free = SmallVec::<[bool; 16]>::new();
        for constraint in Constraint::each(&module.symbols[asm.constraints]) {
            let constraint =
                constraint.ok_or("a constraint of this inline assembly is malformed")?;
            let is_in_order = match constraint.role {
                Role::Output => stage == Role::Output,
                role => stage != Role::Clobber || role == Role::Clobber,
            };
            ensure(is_in_order, "constraints must be in the order outputs, inputs, clobbers")?;
            stage = constraint.role;
            let tied = || constraint.codes().filter_map(parse_number::<usize>);
            ensure(
                tied().all(|it| is_free.get(it) == Some(&true)),
                "a constraint is tied to no free output",
            )?;
            tied().for_each(|it| is_free[it] = constraint.has_alternatives());
            is_free.push(stage == Role::Output);
            match constraint.role {
                Role::Clobber => {}
                Role::Label => labels += 1,
                _ if constraint.is_direct_output() => outputs += 1,
                _ => {
                    let has_type =
                        module.attributes.parameter_has(call.attributes, inputs, Kind::ElementType);
                    ensure(
                        has_type == constraint.is_indirect,
                        "just the indirect operands must have 'elementtype'",
                    )?;
                    inputs += 1;
                }
            }
        }
        ensure(
            instruction.opcode != Opcode::CallBr
                || !module.symbols[asm.options].ends_with(b"unwind "),
            "callbr cannot unwind",
        )?;
        let results = match module.types[instruction.ty] {
            TypeData::Void => Some(0),
            TypeData::Struct(_) | TypeData::Named(_) => {
                module.types.field_types(instruction.ty).map(<[_]>::len).filter(|&count| count > 1)
            }
            _ => Some(1),
        };
        ensure(results == Some(outputs), "the output constraints do not match the result")?;
        ensure(
            inputs == call.argument_count as usize,
            "the input constraints do not match the arguments",
        )?;
        let targets = self
            .body
            .operands_of(instruction)
            .iter()
            .filter(|&&it| self.body.block_of(it).is_some())
            .count();
        let indirect_targets = if instruction.opcode == Opcode::CallBr { targets - 1 } else { 0 };
        ensure(
            labels == indirect_targets,
            "the label constraints do not match the callbr's destinations",
        )
    }
}
