//! The rules of `wavelit analyze`: LLVM's, with what they miss repaired.
//!
//! LLVM finds divergence in selected code mostly by calling every reader of a vector register a
//! source. That misses instructions that depend on the lane in other ways: through a lane mask, a
//! neighbour's value or private memory. Those are sources here (see `hidden`). In return,
//! readers of virtual vector registers follow their operands while control flow is still explicit.
//!
//! A scalar register holds one value for the wave, so it stays uniform, unless the function moves
//! per-lane values into scalar registers, as it does until such copies have been legalized. Then
//! divergence passes through scalar registers too, physical ones included.

use super::Values;
use super::hidden::hidden_source;
use super::rules::{self, READS_VECTOR_REGISTER, is_vector};
use crate::graph::Block;
use crate::mir::model::function::{Body, Function, Instruction, Operand, OperandKind, Printed};
use crate::mir::model::tables::{Bank, PhysicalRegister, Property, Role, Units};
use crate::releases::Dialect;
use crate::ssa::{Inst, Seed, Value};
use crate::support::error::{Fault, Result};
use crate::support::id::Id;

pub(super) struct Repairs<'a> {
    function: &'a Function<'a>,
    /// The function changes `$exec` itself, so its branches no longer show where lanes part.
    masks_lanes: bool,
    scalars_hold_lanes: bool,
    /// For each unit of a physical register, the latest write that may be divergent.
    latest_writes: Vec<Option<(Block, Option<Value>)>>,
    /// The units that such a write can reach from another block.
    may_hold_lanes: Vec<bool>,
    pub warnings: Vec<(Inst, String)>,
}

impl<'a> Repairs<'a> {
    pub fn new(function: &'a Function<'a>) -> Result<Self> {
        let body = &function.body;
        if let Some(register) = body.register_outside_ssa() {
            let message = format!(
                "the function {} is not in SSA form: %{} is written {}",
                function.name().escape_ascii(),
                register.spelling.escape_ascii(),
                if register.def_count > 1 { "more than once" } else { "in parts" },
            );
            return Err(Fault::unsupported(register.offset, message));
        }
        let mut repairs = Self {
            function,
            masks_lanes: body.instructions.iter().any(|i| masks_lanes(body, i)),
            scalars_hold_lanes: body.instructions.iter().any(|i| moves_lanes_to_scalar(body, i)),
            latest_writes: Vec::new(),
            may_hold_lanes: Vec::new(),
            warnings: Vec::new(),
        };
        if repairs.scalars_hold_lanes {
            repairs.latest_writes = vec![None; Units::LIMIT];
            repairs.may_hold_lanes = vec![false; Units::LIMIT];
            for instruction in body.instructions.iter().filter(|i| !yields_scalars(i)) {
                let defs = body.operands_of(instruction).iter().filter(|operand| operand.is_def());
                for register in defs.filter_map(Operand::as_physical).filter(|r| !r.is_exec()) {
                    repairs.may_hold_lanes[register.units.indices()].fill(true);
                }
            }
        }
        Ok(repairs)
    }

    /// Whether a scalar register that this instruction writes is uniform whatever its operands.
    pub fn stays_scalar(&self, writer: Option<usize>) -> bool {
        !self.scalars_hold_lanes
            || writer.is_none_or(|index| yields_scalars(&self.function.body.instructions[index]))
    }

    /// Notes a write of a physical register, and says whether its value can be divergent.
    pub fn follow(&mut self, block: Block, index: usize, operand: &Operand, value: Value) -> bool {
        let Some(register) = operand.as_physical() else { return false };
        let can_diverge =
            register.is_vector() || !(register.is_exec() || self.stays_scalar(Some(index)));
        if let Some(units) = self.latest_writes.get_mut(register.units.indices()) {
            units.fill(Some((block, can_diverge.then_some(value))));
        }
        can_diverge
    }

    /// Classes an instruction, and adds the physical registers that it reads to its uses.
    pub fn seed(
        &mut self,
        block: Block,
        index: usize,
        dialect: Dialect,
        uses: &mut Values,
    ) -> Seed {
        let body = &self.function.body;
        let instruction = &body.instructions[index];
        let operands = body.operands_of(instruction);
        if let Some(unknown) = unknown_part(body, instruction) {
            self.warnings
                .push((Inst::new(index), format!("unknown {unknown} is taken to be divergent")));
            return Seed::Source("we do not know what it does");
        }
        let own = rules::own_seed(self.function, instruction, dialect);
        let is_copy = instruction.opcode.role == Role::Copy;
        match own {
            Some(seed @ Seed::Source(_)) => return seed,
            Some(seed @ Seed::AlwaysUniform(_)) if !is_copy => return seed,
            _ => {}
        }
        if let Some(rule) = hidden_source(body, instruction) {
            return Seed::Source(rule);
        }
        let mut seed = Seed::FromOperands;
        for operand in operands.iter().filter(|operand| operand.reads_register()) {
            let is_source = match operand.kind {
                OperandKind::Physical(register) if register.is_vector() => true,
                OperandKind::Physical(register) => {
                    if self.link(block, register, uses) {
                        seed = Seed::Source(
                            "another block may leave a per-lane value in a register that it reads",
                        );
                    }
                    false
                }
                OperandKind::Virtual(register, _) if body.registers[register].def_count == 0 => {
                    body.bank_of(operand) != Some(Bank::Sgpr)
                }
                _ => self.masks_lanes && !is_copy && is_vector(body, operand),
            };
            if is_source {
                return READS_VECTOR_REGISTER;
            }
        }
        seed
    }

    /// Adds the writes in this block that a read sees, and says whether it may see another's.
    fn link(&self, block: Block, register: &PhysicalRegister, uses: &mut Values) -> bool {
        let is_entered = !self.function.graph.predecessors[block].is_empty();
        let mut sees_other_block = false;
        for unit in register.units.indices().filter(|_| self.scalars_hold_lanes) {
            match self.latest_writes[unit] {
                Some((writer, value)) if writer == block => {
                    uses.extend(value.filter(|v| uses.last() != Some(v)))
                }
                _ => sees_other_block |= is_entered && self.may_hold_lanes[unit],
            }
        }
        sees_other_block
    }
}

fn unknown_part(body: &Body<'_>, instruction: &Instruction<'_>) -> Option<String> {
    if instruction.opcode.role == Role::Unknown {
        return Some(format!("opcode {}", instruction.name));
    }
    body.operands_of(instruction).iter().find_map(|operand| match operand.kind {
        OperandKind::Printed(Printed::UnknownIntrinsic, text) => {
            Some(body.text(text).escape_ascii().to_string())
        }
        _ => None,
    })
}

/// Whether the scalar results are lane masks or otherwise made for the wave as a whole.
fn yields_scalars(instruction: &Instruction<'_>) -> bool {
    let opcode = instruction.opcode;
    opcode.is(Property::VectorAlu)
        || opcode.is(Property::Call)
        || opcode.role == Role::InlineAsm
        || ["SI_IF", "SI_ELSE", "SI_END_CF", "SI_LOOP", "G_AMDGPU_READANYLANE", "G_AMDGPU_COPY_SCC"]
            .iter()
            .any(|name| instruction.name.starts_with(name))
        || instruction.name.starts_with("WAVE_REDUCE")
}

fn masks_lanes(body: &Body<'_>, instruction: &Instruction<'_>) -> bool {
    // The pseudo-instructions of structured control flow write it too, but they say how.
    let mut defs = body.operands_of(instruction).iter().filter(|operand| operand.is_def());
    !["SI_IF", "SI_ELSE", "SI_LOOP", "SI_END_CF", "G_SI_"]
        .iter()
        .any(|n| instruction.name.starts_with(n))
        && defs.any(|def| def.as_physical().is_some_and(PhysicalRegister::is_exec))
}

fn moves_lanes_to_scalar(body: &Body<'_>, instruction: &Instruction<'_>) -> bool {
    let operands = body.operands_of(instruction);
    let is_scalar = |operand: &Operand| body.bank_of(operand) == Some(Bank::Sgpr);
    // A copy of a lane mask to a scalar register is the mask itself.
    let holds_lanes = |operand: &Operand| {
        operand.reads_register()
            && matches!(body.bank_of(operand), None | Some(Bank::Vgpr | Bank::Agpr))
            && !matches!(operand.kind, OperandKind::NoRegister)
    };
    operands.iter().any(|operand| operand.is_def() && is_scalar(operand))
        && operands.iter().any(holds_lanes)
        && !yields_scalars(instruction)
}
