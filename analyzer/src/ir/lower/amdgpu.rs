//! AMDGPU's rules for IR.

use super::inline_asm::has_scalar_outputs;
use super::known_bits::trailing_zeros;
use super::{Rules, Subject};
use crate::frontend::Context;
use crate::gpu::Subtarget;
use crate::ir::model::attribute::Kind;
use crate::ir::model::convention::Convention;
use crate::ir::model::instruction::{Detail, Instruction, Opcode, Operand};
use crate::ir::model::intrinsic::Intrinsic;
use crate::ir::model::metadata::Metadata;
use crate::ir::model::types::Type;
use crate::releases::changes;
use crate::ssa::Seed;

const FLAT: u32 = 0;
const PRIVATE: u32 = 5;
/// Memory that is kept in vector registers.
const REGISTERS: u32 = 13;

pub struct Amdgpu<'a> {
    subject: Subject<'a>,
    subtarget: Subtarget,
    required_sizes: Option<[u64; 3]>,
}

impl Rules for Amdgpu<'_> {
    fn argument(&self, index: usize) -> Seed {
        let Subject { module, function, .. } = self.subject;
        let convention = module.convention(function);
        let has = |kind| {
            module.attributes.parameter_has(module.globals[function].attributes, index, kind)
        };
        let is_graphics = convention.is_shader() || convention == Convention::AMDGPU_GFX;
        let may_be_scalar = is_graphics || module.dialect.has(changes::INREG_IS_ALWAYS_SCALAR);
        if convention.is_amdgpu_kernel()
            || may_be_scalar && has(Kind::InReg)
            || is_graphics && has(Kind::ByVal)
        {
            return Seed::FromOperands;
        }
        Seed::Source("it is an argument in a vector register")
    }

    fn instruction(&self, instruction: &Instruction) -> Seed {
        let subject = self.subject;
        match instruction.opcode {
            Opcode::Load => match subject.first_operand_space(instruction) {
                Some(PRIVATE) => Seed::Source("it loads from private memory"),
                Some(FLAT) => Seed::Source("it loads through a flat pointer, which may be private"),
                Some(REGISTERS) if self.is_sound() => {
                    Seed::Source("it loads from vector registers, which LLVM overlooks")
                }
                _ => Seed::FromOperands,
            },
            Opcode::AtomicRmw | Opcode::CmpXchg => {
                Seed::Source("it is atomic, so lanes take turns")
            }
            Opcode::Invoke => Seed::Source("it calls a function, which may depend on the lane"),
            Opcode::Call => self.call(instruction),
            Opcode::CallBr
                if self.is_sound() && self.asm_is_scalar(instruction, None) == Some(false) =>
            {
                Seed::Source(
                    "the assembly writes a vector register, which LLVM overlooks in `callbr`",
                )
            }
            Opcode::AddrSpaceCast => {
                self.cast(instruction, subject.body.operands_of(instruction)[0])
            }
            Opcode::ExtractValue => self.extracted(instruction).unwrap_or(Seed::FromOperands),
            Opcode::LShr | Opcode::AShr | Opcode::And => match self.drops_lane_bits(instruction) {
                Some(true) => Seed::AlwaysUniform(
                    "it drops the bits of the work-item id that differ within a wave",
                ),
                _ => Seed::FromOperands,
            },
            _ => Seed::FromOperands,
        }
    }
}

impl<'a> Amdgpu<'a> {
    pub(super) fn new(subject: Subject<'a>, context: Context<'_>) -> Self {
        let Subject { module, function, .. } = subject;
        Self {
            subject,
            subtarget: module.subtarget(function, context),
            // Sound rules have their own account of thread ids, which allows for a narrower last group.
            required_sizes: module.required_sizes(function).filter(|_| !module.dialect.sound),
        }
    }

    fn is_sound(&self) -> bool {
        self.subject.module.dialect.sound
    }

    fn has_shape_rules(&self) -> bool {
        self.subject.module.dialect.has(changes::WORK_GROUP_SHAPE_RULES)
    }

    fn call(&self, call: &Instruction) -> Seed {
        let Subject { module, body, .. } = self.subject;
        match (self.asm_is_scalar(call, None), module.callee(call, body)) {
            (Some(true), _) => Seed::AlwaysUniform("the assembly writes only scalar registers"),
            (Some(false), _) => Seed::Source("the assembly writes a vector register"),
            (None, Some(callee)) if callee.has_reserved_name => callee
                .intrinsic
                .map_or(Seed::FromOperands, |intrinsic| self.intrinsic(call, intrinsic)),
            (None, _) => Seed::Source("it calls a function, which may depend on the lane"),
        }
    }

    fn intrinsic(&self, call: &Instruction, intrinsic: Intrinsic) -> Seed {
        let Subject { module, body, .. } = self.subject;
        let arguments = body.arguments_of(call);
        let seed = intrinsic.amdgpu_seed(module.dialect);
        match intrinsic.name() {
            "read_register" if module.dialect.has(changes::VECTOR_REGISTER_READS_DIVERGE) => {
                self.register(call, arguments[0])
            }
            "read_volatile_register" if self.is_sound() => self.register(call, arguments[0]),
            "amdgcn.addrspacecast.nonnull" => self.cast(call, arguments[0]),
            "amdgcn.workitem.id.y" if self.is_same_across_wave(1) => Seed::FromOperands,
            "amdgcn.workitem.id.z" if self.is_same_across_wave(2) => Seed::FromOperands,
            "amdgcn.wave.shuffle" if module.dialect.has(changes::SHUFFLE_FROM_ALL_OPERANDS) => {
                const RULE: &str = "a shuffle is uniform if its value or its index is";
                let has_constant = arguments.iter().any(|argument| argument.constant().is_some());
                if has_constant { Seed::AlwaysUniform(RULE) } else { Seed::FromAllOperands(RULE) }
            }
            _ if seed == Seed::FromOperands
                && self.is_sound()
                && self.reads_private_memory(call, intrinsic) =>
            {
                Seed::Source("it may read private memory, which LLVM overlooks in an intrinsic")
            }
            _ => seed,
        }
    }

    fn reads_private_memory(&self, call: &Instruction, intrinsic: Intrinsic) -> bool {
        let is_private = |&it: &Operand| {
            matches!(self.subject.address_space(it), Some(FLAT | PRIVATE | REGISTERS))
        };
        let is_marker = matches!(
            intrinsic.name(),
            "invariant.start" | "launder.invariant.group" | "ptr.annotation" | "annotation"
        );
        call.ty != Type::VOID
            && intrinsic.accesses_memory()
            && !is_marker
            && self.subject.body.arguments_of(call).iter().any(is_private)
    }

    fn register(&self, call: &Instruction, register: Operand) -> Seed {
        let module = self.subject.module;
        let name = match register {
            Operand::Metadata(Metadata::Node(node)) => module.nodes.operands_of(node).first(),
            _ => None,
        };
        let name = name.and_then(|&name| module.metadata_text(name)).unwrap_or_default();
        let is_vector = matches!(name, [b'v' | b'a', ..]) && !name.starts_with(b"vcc");
        if is_vector || call.ty == Type::I1 {
            Seed::Source("it reads a register that differs by lane")
        } else {
            Seed::FromOperands
        }
    }

    fn cast(&self, cast: &Instruction, pointer: Operand) -> Seed {
        let module = self.subject.module;
        let adds_lane = self.subtarget.globally_addressable_scratch
            && module.dialect.has(changes::SCRATCH_CASTS_DIVERGE)
            && self.subject.address_space(pointer) == Some(PRIVATE)
            && module.types.address_space(module.types.scalar(cast.ty)) == Some(FLAT);
        if adds_lane {
            Seed::Source("a flat pointer to private memory includes the lane")
        } else {
            Seed::FromOperands
        }
    }

    /// `None` unless the instruction is inline assembly.
    fn asm_is_scalar(&self, call: &Instruction, output: Option<u32>) -> Option<bool> {
        let Subject { module, body, .. } = self.subject;
        let constraints = &module.symbols[module.inline_asm(call, body)?.constraints];
        Some(has_scalar_outputs(module, self.subtarget.processor, constraints, call.ty, output))
    }

    /// A scalar part of a result that is otherwise divergent.
    fn extracted(&self, extract: &Instruction) -> Option<Seed> {
        let Subject { module, body, .. } = self.subject;
        let Detail::Members(indices) = extract.detail else { return None };
        let &[index] = &module.types.numbers[indices] else { return None };
        let call = body
            .producer_of(body.operands_of(extract)[0])
            .filter(|it| it.opcode == Opcode::Call)?;
        let is_scalar = match module.called_intrinsic(call, body) {
            Some(name) => matches!(name, "amdgcn.if" | "amdgcn.else") && index == 1,
            None => self.asm_is_scalar(call, Some(index))?,
        };
        // In another block, lanes may have left a loop with the results of different iterations.
        let is_apart = self.is_sound() && !body.are_in_one_block(call, extract);
        (is_scalar && !is_apart)
            .then_some(Seed::AlwaysUniform("that part of the result is in a scalar register"))
    }

    /// Whether all lanes of a wave have the same id in dimension y or z.
    fn is_same_across_wave(&self, dimension: usize) -> bool {
        self.required_sizes.filter(|_| self.has_shape_rules()).is_some_and(|sizes @ [x, y, z]| {
            let fills_waves = x.is_power_of_two() && x >= self.subtarget.wave_size.into();
            sizes[dimension] == 1 || y <= 1 && z <= 1 || fills_waves
        })
    }

    /// Whether a shift or a mask of the x id leaves none of its lane bits.
    fn drops_lane_bits(&self, instruction: &Instruction) -> Option<bool> {
        let Subject { module, body, .. } = self.subject;
        let [x, y, z] = self
            .required_sizes
            .filter(|_| module.dialect.has(changes::DROPPED_LANE_BITS_ARE_UNIFORM))?;
        let is_aligned = y <= 1 && z <= 1 || x.is_power_of_two() && self.has_shape_rules();
        let is_id = |it| {
            body.producer_of(it).and_then(|it| module.called_intrinsic(it, body))
                == Some("amdgcn.workitem.id.x")
        };
        let other = match *body.operands_of(instruction) {
            [id, other] if is_id(id) => other,
            [other, id] if instruction.opcode == Opcode::And && is_id(id) => other,
            _ => return None,
        };
        let dropped = match instruction.opcode {
            Opcode::And => trailing_zeros(module, body, other).into(),
            _ => module.unsigned(other.constant()?)?,
        };
        Some(is_aligned && dropped >= self.subtarget.wave_size.ilog2().into())
    }
}
