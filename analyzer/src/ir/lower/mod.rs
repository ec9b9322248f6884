//! Lowers a function to the shared SSA form, seeded by its target's rules.
//!
//! The values are the arguments, followed by one for each instruction.

mod amdgpu;
mod amdgpu_intrinsics;
mod inline_asm;
mod known_bits;
mod meaning;
mod nvptx;
mod syntax;

pub use meaning::Overview;

use super::model::attribute::Kind;
use super::model::body::{Body, Definition};
use super::model::instruction::{Instruction, Opcode, Operand};
use super::model::intrinsic::Intrinsic;
use super::model::module::{Global, Module};
use crate::frontend::{Context, Lowered};
use crate::gpu::Architecture;
use crate::releases::changes;
use crate::ssa::{Builder, Form, InstKind, Seed, Value};
use crate::support::error::{Fault, Result, poll};
use crate::support::id::Id;

/// What a target knows about the values of one function.
trait Rules {
    fn argument(&self, index: usize) -> Seed;

    fn instruction(&self, instruction: &Instruction) -> Seed;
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

/// Sound rules, and only those, are given an `overview`.
pub fn lower<'a>(
    module: &'a Module,
    function: Global,
    overview: Option<&Overview>,
    context: Context<'_>,
) -> Result<Lowered<'a>> {
    let body = module.globals[function].body.as_deref().expect("only definitions are lowered");
    let subject = Subject { module, function, body };
    let lower = |rules: &dyn Rules, can_diverge| match overview {
        Some(overview) => meaning::lower(subject, rules, can_diverge, overview, context),
        None => subject.lower(rules, can_diverge, context),
    };
    match module.triple.architecture {
        Architecture::Amdgcn if module.has_malformed_size_bounds(function) => {
            let message = "can't parse the integer attribute amdgpu-flat-work-group-size";
            Err(Fault::invalid(module.globals[function].offset as usize, message))
        }
        Architecture::Amdgcn => {
            let can_diverge =
                !(context.honours_single_lane && module.runs_in_one_lane(function, context));
            lower(&amdgpu::Amdgpu::new(subject, context), can_diverge)
        }
        Architecture::Nvptx32 | Architecture::Nvptx64 => lower(&nvptx::Nvptx(subject), true),
        // Its calls are all to the library, and the rest is as on NVPTX.
        Architecture::Spir if overview.is_some() => lower(&nvptx::Nvptx(subject), true),
        Architecture::R600 | Architecture::Spir | Architecture::Other => lower(&NoLanes, false),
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
        for index in 0..body.argument_count {
            builder.add_argument(Value::new(index), rules.argument(index));
        }
        for block in body.blocks.ids() {
            poll(context.cancel)?;
            for index in body.blocks[block].instructions.range() {
                let instruction = &body.instructions[index];
                let operands = body.operands_of(instruction).iter();
                let uses = operands.filter_map(|&operand| self.value_of(operand));
                let (kind, seed) =
                    (self.kind_of(instruction, context), self.seed_of(instruction, rules));
                builder.add_inst(kind, seed, [Value::new(body.argument_count + index)], uses);
            }
            builder.end_block(body.successors_of(block));
        }
        let syntax = Box::new(syntax::FunctionSyntax::new(self, Vec::new()));
        Ok(Lowered {
            function: builder.finish(),
            code: None,
            syntax,
            can_diverge,
            warnings: Vec::new(),
        })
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

    fn kind_of(self, instruction: &Instruction, context: Context<'_>) -> InstKind {
        let is_undefined = |operand: &Operand| {
            operand.constant().is_some_and(|it| self.module.constants.has_undefined_part(it))
        };
        match instruction.opcode {
            Opcode::Phi => self.phi_kind(instruction, context.joins_ignore_undef),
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

    fn phi_kind(self, instruction: &Instruction, ignores_undef: bool) -> InstKind {
        let counts = |input: &&Operand| match **input {
            Operand::Constant(constant) => {
                !(ignores_undef && self.module.constants.is_undefined(constant))
            }
            other => other.local() != instruction.result,
        };
        let mut inputs = self.body.operands_of(instruction).iter().step_by(2).filter(counts);
        let single_input = inputs.next().is_none_or(|first| inputs.all(|other| other == first));
        InstKind::Phi { single_input, reads_physical_register: false }
    }

    fn seed_of(self, instruction: &Instruction, rules: &dyn Rules) -> Seed {
        let dialect = self.module.dialect;
        if dialect.sound && self.warning(instruction).is_some() {
            return Seed::Source("the intrinsic is unknown, retired or another target's");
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

    /// What to tell the user, if sound rules know nothing of an intrinsic that is called.
    fn warning(self, instruction: &Instruction) -> Option<String> {
        let callee = self.module.called_global(instruction, self.body)?;
        let (data, name) = (&self.module.globals[callee], self.module.global_name(callee));
        let is_at_home = match (
            data.intrinsic.and_then(|it| it.name().split_once('.')),
            self.module.triple.architecture,
        ) {
            (Some(("amdgcn" | "r600", _)), architecture) => architecture == Architecture::Amdgcn,
            (Some(("nvvm", _)), architecture) => {
                matches!(architecture, Architecture::Nvptx32 | Architecture::Nvptx64)
            }
            (name, _) => !matches!(name, Some(("spv", _))),
        };
        let kind = match data.intrinsic {
            None if data.has_reserved_name => "unknown",
            _ if !is_at_home => "another target's",
            _ => return None,
        };
        Some(format!("{kind} intrinsic '{}' is taken as divergent", name.escape_ascii()))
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
