//! Lowers a machine function to the shared SSA form, one instruction for one.
//!
//! Virtual registers are values. So is each write of a physical register, because LLVM lists it.

mod hidden;
mod rules;
mod sound;
mod syntax;

use rustc_hash::FxHashMap;

use super::changes;
use super::function::{Body, Function, Instruction, Operand, Virtual};
use super::print::{Layout, Printer};
use super::tables::{Bank, Property, Role};
use crate::error::{Result, poll};
use crate::frontend::{Context, Lowered};
use crate::id::Id;
use crate::ir;
use crate::ssa::{Builder, Form, InstKind, Seed, Value};
use sound::Repairs;
use syntax::Text;

pub(super) fn lower<'a>(
    function: &'a Function<'a>,
    module: &'a ir::Module,
    context: Context<'_>,
) -> Result<Lowered<'a>> {
    let (body, dialect) = (&function.body, context.dialect);
    let mut builder = Builder::new(Form::Mir, body.registers.len());
    let mut repairs = dialect.sound.then(|| Repairs::new(function)).transpose()?;
    for register in body.registers.ids() {
        let is_scalar = body.registers[register].bank() == Some(Bank::Sgpr);
        let is_pinned = match &repairs {
            Some(repairs) => {
                is_scalar && repairs.stays_scalar(body.registers[register].only_writer())
            }
            None => is_scalar && dialect.has(changes::BANKS_DECIDE_UNIFORMITY),
        };
        if is_pinned {
            builder.pin_uniform(value_of(register));
        }
    }

    let (mut writes, mut writers) = (Vec::new(), FxHashMap::default());
    let (mut defs, mut uses) = (Vec::new(), Vec::new());
    for block in body.blocks.ids() {
        poll(context.cancel)?;
        for index in body.blocks[block].instructions.range() {
            let instruction = &body.instructions[index];
            let operands = body.operands_of(instruction);
            let inputs = operands.iter().filter(|operand| !operand.is_def());
            uses.extend(inputs.filter_map(Operand::as_virtual).map(value_of));
            let seed = match &mut repairs {
                Some(repairs) => repairs.seed(block, index, dialect, &mut uses),
                // LLVM classes a bundle by its head alone.
                None if instruction.is_bundled => Seed::FromOperands,
                None => rules::seed(function, instruction, dialect),
            };
            for operand in operands.iter().filter(|operand| operand.is_def()) {
                if let Some(register) = operand.as_virtual() {
                    defs.push(value_of(register));
                    continue;
                }
                let value = builder.add_value();
                if !repairs
                    .as_mut()
                    .is_some_and(|repairs| repairs.follow(block, index, operand, value))
                {
                    builder.pin_uniform(value);
                }
                defs.push(value);
                writes.push(operand);
                if let Some(register) = operand.as_physical() {
                    let writer = writers.entry(register.units).or_insert(Some(index));
                    *writer = writer.filter(|&only| only == index);
                }
            }
            builder.add_inst(kind_of(body, index, context), seed, defs.drain(..), uses.drain(..));
        }
        builder.end_block(function.graph.successors[block].iter().copied());
    }

    let printer = Printer { function, module, dialect, layout: Layout::Alone };
    Ok(Lowered {
        function: builder.finish(),
        syntax: Box::new(Text { printer, writes, writers }),
        can_diverge: !(context.honours_single_lane
            && module.runs_in_one_lane(function.global, context)),
        warnings: repairs.map(|repairs| repairs.warnings).unwrap_or_default(),
    })
}

fn value_of(register: Virtual) -> Value {
    Value::new(register.index())
}

fn kind_of(body: &Body<'_>, index: usize, context: Context<'_>) -> InstKind {
    let instruction = &body.instructions[index];
    if instruction.opcode.role == Role::Phi {
        let inputs =
            body.operands_of(instruction).iter().filter(|operand| operand.reads_register());
        let reads_physical_register = inputs.clone().any(|input| input.as_physical().is_some());
        let single_input = has_single_input(body, instruction, context);
        return InstKind::Phi { single_input, reads_physical_register };
    }
    let names_block = || body.operands_of(instruction).iter().any(|o| o.as_block().is_some());
    let is_terminator = body.bundle_is(index, Property::Terminator)
        || (instruction.opcode.role == Role::Unknown && names_block());
    if is_terminator { InstKind::Terminator } else { InstKind::Other }
}

fn has_single_input(body: &Body<'_>, phi: &Instruction<'_>, context: Context<'_>) -> bool {
    let Some((result, rest)) = body.operands_of(phi).split_first() else { return true };
    let ignores_undef =
        phi.name == "G_PHI" && context.dialect.has(changes::GENERIC_PHI_IGNORES_UNDEF);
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
            && (!context.dialect.sound || input.subregister() == first.subregister())
    })
}
