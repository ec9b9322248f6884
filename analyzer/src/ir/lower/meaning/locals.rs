//! Turns the local variables whose address does not escape into values, as at -O0 they all are.
//!
//! A variable is cut into *cells* at the ends of its accesses, and a cell holds the value of the
//! instruction that last wrote it. Phis go where Cytron et al. put them (TOPLAS 1991). A variable
//! that is indexed at run time is one cell, in which each write mixes with what was there.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::graph::{Block, Dominators, Graph, Search};
use crate::ir::model::attribute::Kind;
use crate::ir::model::instruction::{Flags, Instruction, Opcode, Operand};
use crate::ssa::Value;
use crate::ssa::code::{Space, ValueType};
use crate::support::error::{Result, poll};
use crate::support::id::{Id, IdVec};

/// A longer chain of casts and offsets counts as an escape.
const LONGEST_ADDRESS: usize = 32;
const MOST_CELLS: usize = 48;
/// Placing phis may take this many steps for each instruction. Beyond that nothing is promoted.
const STEPS_PER_INSTRUCTION: usize = 64;

type Inputs = Vec<(Block, Value)>;

#[derive(Default)]
pub(super) struct Locals {
    /// By the index of each instruction that accesses a promoted variable.
    pub roles: FxHashMap<usize, Role>,
    /// Each phi's value and inputs. The values follow those of the instructions.
    pub phis: FxHashMap<Block, Vec<(Value, Inputs)>>,
    pub phi_types: Vec<ValueType>,
    pub has_escapes: bool,
    /// By the value of its address.
    variables: FxHashMap<Value, Variable>,
}

pub(super) struct Role {
    /// The values of the cells that it reads, apart from those that nothing has written.
    pub held: Vec<Value>,
    /// It is a load or a store of just one whole cell.
    pub is_exact: bool,
    /// The pointer that it copies from, if that is to no promoted variable.
    pub foreign_source: Option<Operand>,
}

#[derive(Default)]
struct Variable {
    escapes: bool,
    is_written: bool,
    is_indexed: bool,
    /// The offsets at which its accesses begin and end.
    bounds: BTreeSet<i64>,
    first_cell: usize,
}

/// Some bytes of a variable. Which ones is not known if it is indexed at run time.
#[derive(Clone)]
struct Place {
    variable: Value,
    bytes: Option<Range<i64>>,
}

/// An instruction that reads or writes promoted variables.
struct Transfer {
    index: usize,
    reads: Vec<usize>,
    writes: Range<usize>,
}

impl Locals {
    pub fn new(subject: Subject<'_>, cancel: &AtomicBool) -> Result<Self> {
        let Subject { module, function, body } = subject;
        let is_copy = |&it: &usize| {
            module.attributes.parameter_has(module.globals[function].attributes, it, Kind::ByVal)
        };
        let allocas =
            body.instructions.iter().enumerate().filter(|(_, it)| it.opcode == Opcode::Alloca);
        let addresses = (0..body.argument_count)
            .filter(is_copy)
            .chain(allocas.map(|it| body.argument_count + it.0));
        let variables =
            addresses.map(|address| (Value::new(address), Variable::default())).collect();
        let mut locals = Self { variables, ..Self::default() };
        if !locals.variables.is_empty() {
            body.instructions.iter().for_each(|instruction| locals.note_uses(subject, instruction));
            locals.has_escapes = locals.variables.values().any(|variable| variable.escapes);
            if locals.promote(subject, cancel)?.is_none() {
                (locals.roles, locals.phis, locals.phi_types) = Default::default();
            }
        }
        Ok(locals)
    }

    /// Whether nothing can write the copy that an argument points to.
    pub fn is_only_read(&self, argument: usize) -> bool {
        self.variables.get(&Value::new(argument)).is_some_and(|it| !it.escapes && !it.is_written)
    }

    pub fn is_local(&self, subject: Subject<'_>, pointer: Operand) -> bool {
        self.place(subject, pointer, None).is_some()
    }

    fn place(
        &self,
        subject: Subject<'_>,
        mut pointer: Operand,
        size: Option<u64>,
    ) -> Option<Place> {
        let mut start = Some(0i64);
        for _ in 0..if self.variables.is_empty() { 0 } else { LONGEST_ADDRESS } {
            let variable = subject.value_of(pointer)?;
            if self.variables.contains_key(&variable) {
                let end =
                    |(start, size): (i64, u64)| Some(start..start.checked_add_unsigned(size)?);
                return Some(Place { variable, bytes: start.zip(size).and_then(end) });
            }
            let step = subject
                .body
                .producer_of(pointer)
                .filter(|it| subject.module.types.is_pointer(it.ty))?;
            match step.opcode {
                Opcode::AddrSpaceCast | Opcode::BitCast => {}
                Opcode::GetElementPtr => {
                    let offset = subject.offset(step).filter(|offset| offset.steps.is_empty());
                    start = start
                        .zip(offset)
                        .and_then(|(start, offset)| start.checked_add(offset.bytes));
                }
                _ => return None,
            }
            pointer = subject.body.operands_of(step)[0];
        }
        None
    }

    fn note_uses(&mut self, subject: Subject<'_>, instruction: &Instruction) {
        let (write, read, size) = subject.transfer(instruction);
        let intrinsic = subject.module.called_intrinsic(instruction, subject.body);
        let is_marker = intrinsic.is_some_and(|name| name.starts_with("lifetime."));
        let is_address =
            instruction.result.is_some_and(|result| self.is_local(subject, Operand::Local(result)));
        for (position, &operand) in subject.body.operands_of(instruction).iter().enumerate() {
            let Some(Place { variable, bytes }) = self.place(subject, operand, size) else {
                continue;
            };
            let variable = self.variables.entry(variable).or_default();
            if [write, read].contains(&Some(position)) {
                variable.is_written |= write == Some(position);
                variable.is_indexed |= bytes.is_none();
                variable
                    .bounds
                    .extend(bytes.into_iter().flat_map(|bytes| [bytes.start, bytes.end]));
            } else {
                variable.escapes |= !is_marker && !is_address;
            }
        }
    }

    /// The cells of a place, and whether it covers them entirely. None if it is not promoted.
    fn cells(&self, subject: Subject<'_>, place: Place) -> Option<(Range<usize>, bool)> {
        let Variable { escapes, is_indexed, bounds, first_cell, .. } =
            &self.variables[&place.variable];
        let cell = |offset| first_cell + bounds.range(..offset).count();
        match place.bytes {
            _ if *escapes || place.variable.index() < subject.body.argument_count => None,
            Some(bytes) if !is_indexed => Some((cell(bytes.start)..cell(bytes.end), true)),
            _ => Some((*first_cell..first_cell + 1, false)),
        }
    }

    /// Numbers the cells, and finds what each instruction does to them.
    fn transfers(&mut self, subject: Subject<'_>) -> (Vec<Transfer>, usize) {
        let (body, mut cells, mut transfers) = (subject.body, 0, Vec::new());
        for variable in self.variables.values_mut() {
            variable.is_indexed |= variable.bounds.len() > MOST_CELLS;
            variable.first_cell = cells;
            cells += if variable.is_indexed { 1 } else { variable.bounds.len() };
        }
        for (index, instruction) in body.instructions.iter().enumerate() {
            let (write, read, size) = subject.transfer(instruction);
            let pointer = |position: Option<usize>| Some(body.operands_of(instruction)[position?]);
            let cells_at =
                |position| self.cells(subject, self.place(subject, pointer(position)?, size)?);
            let (written, source) = (cells_at(write), cells_at(read));
            let Some((own, is_whole)) = written.clone().or(source.clone()) else { continue };
            let mixed = written.clone().filter(|(_, is_whole)| !is_whole);
            let reads = source.iter().chain(&mixed).flat_map(|(cells, _)| cells.clone()).collect();
            let is_exact = is_whole && own.len() == 1 && instruction.opcode != Opcode::Call;
            let foreign_source = pointer(read).filter(|_| source.is_none());
            self.roles.insert(index, Role { held: Vec::new(), is_exact, foreign_source });
            transfers.push(Transfer { index, reads, writes: written.map_or(0..0, |it| it.0) });
        }
        (transfers, cells)
    }

    /// None if it would take too long.
    fn promote(&mut self, subject: Subject<'_>, cancel: &AtomicBool) -> Result<Option<()>> {
        let (body, (transfers, cells)) = (subject.body, self.transfers(subject));
        if transfers.is_empty() {
            return Ok(Some(()));
        }
        let graph = Graph::new(body.successors());
        let dominators = Dominators::new(&graph, &Search::new(&graph));
        let within = |block: Block| {
            let range = body.blocks[block].instructions.range();
            let at = |index| transfers.partition_point(|transfer| transfer.index < index);
            &transfers[at(range.start)..at(range.end)]
        };
        let mut blocks: Vec<_> = graph.blocks().filter(|&it| dominators.is_reachable(it)).collect();
        blocks.sort_unstable_by_key(|&block| dominators.preorder_number(block));

        // A cell that no block reads before writing it needs no phi.
        let (mut writers, mut is_live) = (vec![Vec::new(); cells], vec![false; cells]);
        let mut types = vec![ValueType { bits: 0, space: Space::Generic }; cells];
        for (block, transfer) in
            blocks.iter().flat_map(|&it| within(it).iter().map(move |own| (it, own)))
        {
            transfer
                .reads
                .iter()
                .for_each(|&cell| is_live[cell] |= writers[cell].last() != Some(&block));
            for cell in transfer.writes.clone() {
                writers[cell].push(block);
                types[cell].bits = subject
                    .value_type(subject.carried_type(&body.instructions[transfer.index]))
                    .bits;
            }
        }
        let mut budget = STEPS_PER_INSTRUCTION * body.instructions.len();
        let Some(frontiers) = frontiers(&graph, &dominators, &mut budget) else { return Ok(None) };
        let mut phi_cells = FxHashMap::<Block, Vec<usize>>::default();
        for (cell, mut waiting) in writers.into_iter().enumerate().filter(|it| is_live[it.0]) {
            poll(cancel)?;
            let mut has_phi = FxHashSet::default();
            while let Some(block) = waiting.pop() {
                for &join in frontiers[block].iter().filter(|&&join| has_phi.insert(join)) {
                    let value =
                        body.argument_count + body.instructions.len() + self.phi_types.len();
                    self.phis.entry(join).or_default().push((Value::new(value), Vec::new()));
                    self.phi_types.push(types[cell]);
                    phi_cells.entry(join).or_default().push(cell);
                    waiting.push(join);
                    budget = budget.saturating_sub(graph.predecessors[join].len());
                }
                budget = budget.saturating_sub(frontiers[block].len());
                if budget == 0 {
                    return Ok(None);
                }
            }
        }

        // Down the dominator tree, with a log by which a block's writes are taken back.
        let (mut held, mut log, mut path) =
            (vec![None; cells], Vec::new(), Vec::<(Block, usize)>::new());
        let cells_of = |block| phi_cells.get(&block).into_iter().flatten().copied();
        for block in blocks {
            while let Some((_, length)) =
                path.pop_if(|(above, _)| !dominators.dominates(*above, block))
            {
                log.drain(length..).rev().for_each(|(cell, old)| held[cell] = old);
            }
            path.push((block, log.len()));
            for (cell, (phi, _)) in cells_of(block).zip(self.phis.get(&block).into_iter().flatten())
            {
                log.push((cell, held[cell].replace(*phi)));
            }
            for Transfer { index, reads, writes } in within(block) {
                let values = reads.iter().filter_map(|&cell| held[cell]).collect();
                self.roles.entry(*index).and_modify(|role| role.held = values);
                let value = Value::new(body.argument_count + index);
                log.extend(writes.clone().map(|cell| (cell, held[cell].replace(value))));
            }
            for &next in &graph.successors[block] {
                for (cell, (_, inputs)) in
                    cells_of(next).zip(self.phis.get_mut(&next).into_iter().flatten())
                {
                    inputs.extend(held[cell].map(|value| (block, value)));
                }
            }
        }
        Ok(Some(()))
    }
}

fn frontiers(
    graph: &Graph,
    dominators: &Dominators,
    budget: &mut usize,
) -> Option<IdVec<Block, Vec<Block>>> {
    let mut frontiers = IdVec::<Block, Vec<Block>>::filled(Vec::new(), graph.len());
    for join in graph.blocks().filter(|&block| graph.predecessors[block].len() > 1) {
        for &from in graph.predecessors[join].iter().filter(|&&it| dominators.is_reachable(it)) {
            let above = std::iter::successors(Some(from), |&block| dominators.parent(block));
            for block in above.take_while(|&block| Some(block) != dominators.parent(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                *budget = budget.checked_sub(1)?;
                frontiers[block].push(join);
            }
        }
    }
    Some(frontiers)
}

impl Subject<'_> {
    /// Which operands an instruction plainly writes and reads through, and how many bytes.
    fn transfer(self, instruction: &Instruction) -> (Option<usize>, Option<usize>, Option<u64>) {
        let Self { module, body, .. } = self;
        let size = || {
            module
                .extent(self.carried_type(instruction))
                .filter(|it| !it.scalable)
                .map(|it| it.stored_bytes())
        };
        let length = || module.unsigned(body.arguments_of(instruction)[2].constant()?);
        match (instruction.opcode, module.called_intrinsic(instruction, body)) {
            _ if instruction.flags.contains(Flags::ATOMIC) => (None, None, None),
            (Opcode::Load, _) => (None, Some(0), size()),
            (Opcode::Store, _) => (Some(1), None, size()),
            (Opcode::Call, Some("memcpy" | "memmove" | "memcpy.inline")) => {
                (Some(1), Some(2), length())
            }
            (Opcode::Call, Some("memset" | "memset.inline")) => (Some(1), None, length()),
            _ => (None, None, None),
        }
    }
}
