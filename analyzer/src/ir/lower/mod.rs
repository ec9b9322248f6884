//! Lowers a function to the shared SSA form, seeded by its target's rules.
//!
//! The values are the arguments, followed by one for each instruction.

mod amdgpu;
mod amdgpu_intrinsics;
mod inline_asm;
mod known_bits;
mod nvptx;
mod syntax;

use super::attribute::Kind;
use super::body::{Body, Definition};
use super::instruction::{Instruction, Opcode, Operand};
use super::intrinsic::Intrinsic;
use super::module::{Global, Module};
use crate::changes;
use crate::error::{Fault, Result, poll};
use crate::frontend::{Context, Lowered};
use crate::id::Id;
use crate::ssa::{Builder, Form, InstKind, Seed, Value};
use crate::target::Architecture;

/// What a target knows about the values of one function.
trait Rules {
    fn argument(&self, index: usize) -> Seed;

    fn instruction(&self, instruction: &Instruction) -> Seed;

    /// An operand whose divergence cannot reach the result.
    fn masked_operand(&self, _instruction: &Instruction) -> Option<Operand> {
        None
    }
}

/// A target on which lanes cannot differ.
struct NoLanes;

impl Rules for NoLanes {
    fn argument(&self, _index: usize) -> Seed {
        Seed::FromOperands
    }

    fn instruction(&self, _instruction: &Instruction) -> Seed {
        Seed::FromOperands
    }
}

/// The function that is being lowered.
#[derive(Clone, Copy)]
struct Subject<'a> {
    module: &'a Module,
    function: Global,
    body: &'a Body,
}

pub fn lower<'a>(
    module: &'a Module,
    function: Global,
    context: Context<'_>,
) -> Result<Lowered<'a>> {
    let body = module.globals[function].body.as_deref().expect("only definitions are lowered");
    let subject = Subject { module, function, body };
    match module.triple.architecture {
        Architecture::Amdgcn if module.has_malformed_size_bounds(function) => {
            let message = "can't parse the integer attribute amdgpu-flat-work-group-size";
            Err(Fault::invalid(module.globals[function].offset as usize, message))
        }
        Architecture::Amdgcn => {
            let can_diverge =
                !(context.honours_single_lane && module.runs_in_one_lane(function, context));
            subject.lower(&amdgpu::Amdgpu::new(subject, context), can_diverge, context)
        }
        Architecture::Nvptx32 | Architecture::Nvptx64 => {
            subject.lower(&nvptx::Nvptx(subject), true, context)
        }
        Architecture::R600 | Architecture::Other => subject.lower(&NoLanes, false, context),
    }
}

impl<'a> Subject<'a> {
    fn lower(
        self,
        rules: &dyn Rules,
        can_diverge: bool,
        context: Context<'_>,
    ) -> Result<Lowered<'a>> {
        let body = self.body;
        let mut builder = Builder::new(Form::Ir, body.argument_count + body.instructions.len());
        let mut warnings = Vec::new();
        for index in 0..body.argument_count {
            builder.add_argument(Value::new(index), rules.argument(index));
        }
        for block in body.blocks.ids() {
            poll(context.cancel)?;
            for index in body.blocks[block].instructions.range() {
                let instruction = &body.instructions[index];
                let masked = rules.masked_operand(instruction);
                let operands =
                    body.operands_of(instruction).iter().filter(|&&it| Some(it) != masked);
                let uses = operands.filter_map(|&operand| self.value_of(operand));
                let (kind, seed) = (self.kind_of(instruction), self.seed_of(instruction, rules));
                let inst =
                    builder.add_inst(kind, seed, [Value::new(body.argument_count + index)], uses);
                if let Some(name) = self.unknown_intrinsic(instruction).filter(|_| can_diverge) {
                    warnings.push((
                        inst,
                        format!(
                            "unknown intrinsic '{}' is taken as divergent",
                            name.escape_ascii()
                        ),
                    ));
                }
            }
            builder.end_block(body.successors_of(block));
        }
        let syntax = Box::new(syntax::FunctionSyntax::new(self));
        Ok(Lowered { function: builder.finish(), syntax, can_diverge, warnings })
    }

    #[inline]
    fn value_of(self, operand: Operand) -> Option<Value> {
        let local = operand.local()?;
        match self.body.locals[local].definition {
            Definition::Argument => Some(Value::new(local.index())),
            Definition::Instruction(index) => {
                Some(Value::new(self.body.argument_count + index as usize))
            }
            Definition::Block(_) | Definition::Missing => None,
        }
    }

    fn kind_of(self, instruction: &Instruction) -> InstKind {
        let is_undefined = |operand: &Operand| {
            operand.constant().is_some_and(|it| self.module.constants.has_undefined_part(it))
        };
        match instruction.opcode {
            Opcode::Phi => self.phi_kind(instruction),
            opcode if opcode.is_terminator() => InstKind::Terminator,
            opcode
                if opcode.is_pure()
                    && !self.body.operands_of(instruction).iter().any(is_undefined) =>
            {
                InstKind::Pure
            }
            _ => InstKind::Other,
        }
    }

    fn phi_kind(self, instruction: &Instruction) -> InstKind {
        let counts = |input: &&Operand| match **input {
            Operand::Constant(constant) => !self.module.constants.is_undefined(constant),
            other => other.local() != instruction.result,
        };
        let mut inputs = self.body.operands_of(instruction).iter().step_by(2).filter(counts);
        let single_input = inputs.next().is_none_or(|first| inputs.all(|other| other == first));
        InstKind::Phi { single_input, reads_physical_register: false }
    }

    fn seed_of(self, instruction: &Instruction, rules: &dyn Rules) -> Seed {
        let dialect = self.module.dialect;
        if self.unknown_intrinsic(instruction).is_some() {
            return Seed::Source("the intrinsic is unknown or retired");
        }
        if dialect.sound
            && let Some(rule) = self.reads_thread_state(instruction)
        {
            return Seed::Source(rule);
        }
        let seed = rules.instruction(instruction);
        if !self.module.call_has(instruction, self.body, Kind::NoDivergenceSource) {
            return seed;
        }
        match seed {
            _ if dialect.has(changes::NO_DIVERGENCE_SOURCE_OVERRIDES) => {
                Seed::AlwaysUniform("the call is `nodivergencesource`")
            }
            // No attribute can make the lane's own id the same in all lanes.
            _ if dialect.sound && self.intrinsic(instruction).is_some() => seed,
            Seed::Source(_) => Seed::FromOperands,
            _ => seed,
        }
    }

    fn intrinsic(self, instruction: &Instruction) -> Option<Intrinsic> {
        self.module.callee(instruction, self.body)?.intrinsic
    }

    /// The callee's name, if sound rules must treat it as an intrinsic that they know nothing of.
    fn unknown_intrinsic(self, instruction: &Instruction) -> Option<&'a [u8]> {
        let callee = self
            .module
            .dialect
            .sound
            .then(|| self.module.called_global(instruction, self.body))??;
        let data = &self.module.globals[callee];
        (data.has_reserved_name && data.intrinsic.is_none())
            .then(|| self.module.global_name(callee))
    }

    /// What LLVM takes to follow its operands on every target, though each thread has its own.
    fn reads_thread_state(self, instruction: &Instruction) -> Option<&'static str> {
        match instruction.opcode {
            Opcode::VaArg => Some("each thread has its own argument list, which LLVM overlooks"),
            Opcode::LandingPad => Some("each thread has its own exception, which LLVM overlooks"),
            Opcode::Call if self.intrinsic(instruction)?.name() == "threadlocal.address" => {
                Some("each thread has its own copy of the variable, which LLVM overlooks")
            }
            _ => None,
        }
    }

    /// The address space of a pointer, or of a vector of them.
    fn address_space(self, operand: Operand) -> Option<u32> {
        let types = &self.module.types;
        types.address_space(types.scalar(self.module.type_of(operand, self.body)))
    }

    fn first_operand_space(self, instruction: &Instruction) -> Option<u32> {
        self.address_space(*self.body.operands_of(instruction).first()?)
    }
}
