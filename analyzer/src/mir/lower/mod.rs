//! Lowers a machine function to the shared SSA form, one instruction for one.
//!
//! Virtual registers are values. So is each write of a physical register, because LLVM lists it.

mod hidden;
mod rules;
mod sound;
mod syntax;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::model::function::{Body, Function, Instruction, Operand, Virtual};
use super::model::tables::{Bank, Property, Role};
use super::print::{Layout, Printer};
use crate::frontend::{Context, Lowered};
use crate::graph::Block;
use crate::ir;
use crate::releases::Dialect;
use crate::releases::changes;
use crate::ssa::{Builder, Form, InstKind, Seed, Value};
use crate::support::error::{Result, poll};
use crate::support::id::Id;
use sound::Repairs;
use syntax::Text;

pub(super) fn lower<'a>(
    function: &'a Function<'a>,
    module: &'a ir::Module,
    context: Context<'_>,
) -> Result<Lowered<'a>> {
    let (body, dialect) = (&function.body, context.dialect);
    let printer = Printer { function, module, dialect, layout: Layout::Alone };
    let mut lowering = Lowering {
        function,
        dialect,
        builder: Builder::new(Form::Mir, body.registers.len()),
        repairs: dialect.sound.then(|| Repairs::new(function)).transpose()?,
        text: Text { printer, writes: Vec::new(), writers: FxHashMap::default() },
    };
    lowering.pin_scalars();
    for block in body.blocks.ids() {
        poll(context.cancel)?;
        body.blocks[block].instructions.range().for_each(|index| lowering.add(block, index));
        lowering.builder.end_block(function.graph.successors[block].iter().copied());
    }
    let has_one_lane =
        context.honours_single_lane && module.runs_in_one_lane(function.global, context);
    Ok(Lowered {
        function: lowering.builder.finish(),
        code: None,
        syntax: Box::new(lowering.text),
        can_diverge: !has_one_lane,
        warnings: lowering.repairs.map(|repairs| repairs.warnings).unwrap_or_default(),
    })
}

type Values = SmallVec<[Value; 8]>;

struct Lowering<'a> {
    function: &'a Function<'a>,
    dialect: Dialect,
    builder: Builder,
    repairs: Option<Repairs<'a>>,
    text: Text<'a>,
}

impl<'a> Lowering<'a> {
    fn pin_scalars(&mut self) {
        let registers = &self.function.body.registers;
        for register in registers.ids().filter(|&id| registers[id].bank() == Some(Bank::Sgpr)) {
            let is_pinned = match &self.repairs {
                Some(repairs) => repairs.stays_scalar(registers[register].only_writer()),
                None => self.dialect.has(changes::BANKS_DECIDE_UNIFORMITY),
            };
            if is_pinned {
                self.builder.pin_uniform(value_of(register));
            }
        }
    }

    fn add(&mut self, block: Block, index: usize) {
        let body = &self.function.body;
        let instruction = &body.instructions[index];
        let operands = body.operands_of(instruction);
        let (mut uses, mut defs) = (Values::new(), Values::new());
        for input in operands.iter().filter(|operand| !operand.is_def()) {
            if let Some(register) = input.as_virtual() {
                uses.push(value_of(register));
            }
        }
        let seed = match &mut self.repairs {
            Some(repairs) => repairs.seed(block, index, self.dialect, &mut uses),
            // LLVM classes a bundle by its head alone.
            None if instruction.is_bundled => Seed::FromOperands,
            None => rules::seed(self.function, instruction, self.dialect),
        };
        for result in operands.iter().filter(|operand| operand.is_def()) {
            defs.push(self.define(block, index, result));
        }
        let kind = kind_of(body, index, self.dialect);
        self.builder.add_inst(kind, seed, defs.iter().copied(), uses.iter().copied());
    }

    fn define(&mut self, block: Block, index: usize, result: &'a Operand) -> Value {
        if let Some(register) = result.as_virtual() {
            return value_of(register);
        }
        let value = self.builder.add_value();
        let repairs = self.repairs.as_mut();
        if !repairs.is_some_and(|repairs| repairs.follow(block, index, result, value)) {
            self.builder.pin_uniform(value);
        }
        self.text.writes.push(result);
        if let Some(register) = result.as_physical() {
            let writer = self.text.writers.entry(register.units).or_insert(Some(index));
            *writer = writer.filter(|&only| only == index);
        }
        value
    }
}

fn value_of(register: Virtual) -> Value {
    Value::new(register.index())
}

fn kind_of(body: &Body<'_>, index: usize, dialect: Dialect) -> InstKind {
    let instruction = &body.instructions[index];
    if instruction.opcode.role == Role::Phi {
        let inputs =
            body.operands_of(instruction).iter().filter(|operand| operand.reads_register());
        let reads_physical_register = inputs.clone().any(|input| input.as_physical().is_some());
        let single_input = has_single_input(body, instruction, dialect);
        return InstKind::Phi { single_input, reads_physical_register };
    }
    let names_block = || body.operands_of(instruction).iter().any(|o| o.as_block().is_some());
    let is_terminator = body.bundle_is(index, Property::Terminator)
        || (instruction.opcode.role == Role::Unknown && names_block());
    if is_terminator { InstKind::Terminator } else { InstKind::Other }
}

fn has_single_input(body: &Body<'_>, phi: &Instruction<'_>, dialect: Dialect) -> bool {
    let Some((result, rest)) = body.operands_of(phi).split_first() else { return true };
    let ignores_undef = phi.name == "G_PHI" && dialect.has(changes::GENERIC_PHI_IGNORES_UNDEF);
    let is_ignored = |input: &Operand| {
        let writer = input.as_virtual().and_then(|register| body.registers[register].only_writer());
        let name = writer.map_or("", |writer| body.instructions[writer].name);
        input.shares_register_with(result) || matches!(name, "G_IMPLICIT_DEF" | "IMPLICIT_DEF")
    };
    let mut inputs = rest.iter().step_by(2).filter(|input| !(ignores_undef && is_ignored(input)));
    let Some(first) = inputs.next() else { return ignores_undef };
    // LLVM takes different parts of one register for the same input.
    inputs.all(|input| {
        input.shares_register_with(first)
            && (!dialect.sound || input.subregister() == first.subregister())
    })
}
