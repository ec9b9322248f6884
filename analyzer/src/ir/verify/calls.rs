//! Rules about calls: conventions, immediate arguments, inline assembly and convergence tokens.

use super::{Subject, Verdict, at, ensure};
use crate::error::Result;
use crate::ir::attribute::{Kind, Payload};
use crate::ir::constant::InlineAsm;
use crate::ir::constraints::{Constraint, Role};
use crate::ir::convention::Convention;
use crate::ir::instruction::{Bundle, Call, Instruction, Opcode, Operand, Tail};
use crate::ir::module::{GlobalData, GlobalKind};
use crate::ir::text::parse_number;
use crate::ir::types::{Type, TypeData};

impl Subject<'_> {
    pub(super) fn call(&self, instruction: &Instruction, call: &Call, index: usize) -> Verdict {
        let (module, arguments) = (self.module, self.body.arguments_of(instruction));
        ensure(call.convention.is_callable(), "calling convention does not permit calls")?;
        let types = arguments.iter().map(|&it| self.type_of(it));
        if module.called_intrinsic(instruction, self.body) != Some("experimental.gc.statepoint") {
            module.verify_attributes(call.attributes, instruction.ty, types)?;
        }
        let callee = module.callee(instruction, self.body);
        let named =
            module.called_global(instruction, self.body).map(|global| &module.globals[global]);
        ensure(
            !module.attributes.has(call.attributes.function, Kind::Align),
            "'align' does not apply to a call",
        )?;
        self.unique_bundles(call)?;
        if module.attributes.has(call.attributes.function, Kind::Speculatable) {
            let agrees = named.is_some_and(|it| {
                module.attributes.has(it.attributes.function, Kind::Speculatable)
            });
            ensure(agrees, "'speculatable' may not apply to a call site alone")?;
        }
        self.immediates(call, callee, arguments)?;
        self.convergence_token(instruction, call)?;
        if call.tail == Some(Tail::Must) {
            self.tail_call(instruction, call, index)?;
        }
        if let Some(asm) = module.inline_asm(instruction, self.body) {
            return self.inline_asm(instruction, call, asm);
        }

        if named.is_some_and(|it| it.has_reserved_name && !it.is_data()) {
            let callee = callee.filter(|it| it.kind == GlobalKind::Function);
            let callee = callee.ok_or("intrinsic called with incompatible signature")?;
            return callee
                .intrinsic
                .map_or(Ok(()), |it| self.intrinsic_call(it.name(), instruction, call, index));
        }
        ensure(
            instruction.opcode != Opcode::CallBr,
            "callbr is only for inline assembly and intrinsics",
        )?;
        let is_special = |&it: &Operand| matches!(self.type_of(it), Type::METADATA | Type::TOKEN);
        ensure(
            instruction.ty != Type::TOKEN && !arguments.iter().any(is_special),
            "only an intrinsic deals in metadata or tokens",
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
                    !tables.parameter_has(call.attributes, index, Kind::ImmArg),
                    "'immarg' may not apply only to call sites",
                )?;
                continue;
            };
            let number =
                argument.constant().filter(|&constant| module.constants.is_number(constant));
            let number = number.ok_or("immarg operand has non-immediate parameter")?;
            if let Some(Payload::Range(low, high)) = tables.get(declared, Kind::Range) {
                let [low, value, high] = [low, number, high].map(|it| module.unsigned(it));
                let is_within = if low < high {
                    (low..high).contains(&value)
                } else {
                    !(high..low).contains(&value)
                };
                ensure(is_within, "immarg value out of range")?;
            }
        }
        Ok(())
    }

    fn unique_bundles(&self, call: &Call) -> Verdict {
        const UNIQUE: [&[u8]; 7] = [
            b"deopt",
            b"funclet",
            b"gc-live",
            b"gc-transition",
            b"kcfi",
            b"preallocated",
            b"ptrauth",
        ];
        let bundles = &self.body.bundles[call.bundles.range()];
        let count =
            |tag: &[u8]| bundles.iter().filter(|it| self.module.symbols[it.tag] == *tag).count();
        ensure(
            bundles.len() < 2 || UNIQUE.iter().all(|tag| count(tag) < 2),
            "this operand bundle may appear only once",
        )
    }

    /// Convergent calls either all have tokens or none does, and a token's own call comes first.
    pub(super) fn convergence_control(&self) -> Result<()> {
        let (module, body) = (self.module, self.body);
        let control = |it: &Instruction| {
            module.called_intrinsic(it, body)?.strip_prefix("experimental.convergence.")
        };
        if body.bundles.is_empty() && body.instructions.iter().all(|it| it.ty != Type::TOKEN) {
            return Ok(());
        }
        let mut is_controlled = None;
        for block in body.blocks.ids() {
            let mut is_first = true;
            for instruction in body.instructions_of(block) {
                let Some(call) = body.call_of(instruction) else { continue };
                let is_token = |bundle: &Bundle| module.symbols[bundle.tag] == *b"convergencectrl";
                let has_control = control(instruction).is_some()
                    || body.bundles[call.bundles.range()].iter().any(is_token);
                let is_convergent = module.call_has(instruction, body, Kind::Convergent);
                let is_placed = is_first || !matches!(control(instruction), Some("entry" | "loop"));
                at(
                    instruction.offset,
                    ensure(
                        is_placed,
                        "this intrinsic must precede the block's other convergent calls",
                    ),
                )?;
                let agrees = !(has_control || is_convergent)
                    || *is_controlled.get_or_insert(has_control) == has_control;
                at(
                    instruction.offset,
                    ensure(agrees, "cannot mix controlled and uncontrolled convergence"),
                )?;
                is_first &= !is_convergent;
            }
        }
        Ok(())
    }

    fn convergence_token(&self, instruction: &Instruction, call: &Call) -> Verdict {
        let (module, body) = (self.module, self.body);
        let mut position = 1 + call.argument_count as usize;
        let mut has_token = false;
        for bundle in &body.bundles[call.bundles.range()] {
            if module.symbols[bundle.tag] == *b"convergencectrl" {
                ensure(
                    !has_token && bundle.operand_count == 1,
                    "a call takes exactly one convergence token",
                )?;
                let producer = body.producer_of(body.operands_of(instruction)[position]);
                let name = producer.and_then(|producer| module.called_intrinsic(producer, body));
                let is_control =
                    name.is_some_and(|name| name.starts_with("experimental.convergence."));
                ensure(
                    is_control,
                    "convergence tokens can only come from the convergence intrinsics",
                )?;

                has_token = true;
            }
            position += bundle.operand_count as usize;
        }
        match module
            .called_intrinsic(instruction, body)
            .and_then(|it| it.strip_prefix("experimental.convergence."))
        {
            Some(kind) => ensure(
                has_token == (kind == "loop"),
                "of the convergence intrinsics, just 'loop' takes a token",
            ),
            None => Ok(()),
        }
    }

    fn tail_call(&self, instruction: &Instruction, call: &Call, index: usize) -> Verdict {
        let rest = &self.body.instructions[index + 1..];
        let returns = rest.iter().take(2).find(|it| it.opcode != Opcode::BitCast);
        ensure(
            returns.is_some_and(|it| it.opcode == Opcode::Ret),
            "musttail call must precede a ret",
        )?;
        ensure(
            call.convention == self.function.convention,
            "musttail call has a mismatched calling convention",
        )?;
        let is_lenient = matches!(call.convention, Convention::TAIL | Convention::SWIFT_TAIL)
            || self
                .module
                .callee(instruction, self.body)
                .is_some_and(|callee| callee.has_reserved_name);
        ensure(
            is_lenient || call.signature == self.function.value_type,
            "musttail call has a mismatched type",
        )
    }

    fn inline_asm(&self, instruction: &Instruction, call: &Call, asm: InlineAsm) -> Verdict {
        let module = self.module;
        let (mut outputs, mut inputs, mut labels, mut stage) = (0, 0, 0, Role::Output);
        for constraint in Constraint::each(&module.symbols[asm.constraints]) {
            let constraint =
                constraint.ok_or("failed to parse the constraints of inline assembly")?;
            let is_in_order = match constraint.role {
                Role::Output => stage == Role::Output,
                role => stage != Role::Clobber || role == Role::Clobber,
            };
            ensure(is_in_order, "constraints must be in the order outputs, inputs, clobbers")?;
            stage = constraint.role;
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
                    let tied = constraint.codes().find_map(parse_number::<usize>);
                    ensure(
                        tied.is_none_or(|output| output < outputs + inputs),
                        "a constraint is tied to no output",
                    )?;
                    inputs += 1;
                }
            }
        }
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
