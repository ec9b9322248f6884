//! Function bodies: flat arrays of instructions, with their operands, blocks and local names.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::instruction::{
    Bundle, Call, CallSite, Detail, Instruction, Local, Operand, Record, Span,
};
use super::metadata::Attachment;
use super::text::Spelling;
use super::types::Type;
use crate::graph::Block;
use crate::support::id::{Id, IdVec, Lists, ids};

#[derive(Clone, Copy, Debug)]
pub struct LocalData {
    pub ty: Type,
    pub definition: Definition,
    /// How the source refers to it. `None` for one that an upgrade made up.
    pub spelling: Option<Spelling>,
    /// How it prints. Numbers are final once the body has been renumbered.
    pub printed: Spelling,
    /// Where it is first mentioned.
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Missing,
    Argument,
    Block(Block),
    /// With the instruction's index.
    Instruction(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct BlockData {
    pub label: Local,
    pub instructions: Span,
}

/// The body of a function.
#[derive(Default)]
pub struct Body {
    pub argument_count: usize,
    pub locals: IdVec<Local, LocalData>,
    pub blocks: IdVec<Block, BlockData>,
    pub instructions: Vec<Instruction>,
    pub operands: Vec<Operand>,
    pub calls: IdVec<CallSite, Call>,
    pub bundles: Vec<Bundle>,
    pub attachments: Vec<Attachment>,
    pub records: Vec<Record>,
    by_spelling: LocalIndex,
    by_print: LocalIndex,
}

/// Built on first use, since few functions are ever searched by name.
type LocalIndex = OnceCell<FxHashMap<Spelling, Local>>;

impl Body {
    /// Skips the first few reallocations, which are much of the cost of a short function.
    pub fn reserve_for_small_function(&mut self) {
        self.instructions.reserve(16);
        self.operands.reserve(32);
    }

    /// The local that the source spells this way.
    pub fn spelt(&self, spelling: Spelling) -> Option<&LocalData> {
        self.indexed(&self.by_spelling, spelling, |local| local.spelling)
    }

    /// The local that prints this way.
    pub fn printed_as(&self, spelling: Spelling) -> Option<&LocalData> {
        let is_present = |local: &LocalData| local.definition != Definition::Missing;
        self.indexed(&self.by_print, spelling, |local| is_present(local).then_some(local.printed))
    }

    fn indexed(
        &self,
        index: &LocalIndex,
        wanted: Spelling,
        key: impl Fn(&LocalData) -> Option<Spelling>,
    ) -> Option<&LocalData> {
        let entries =
            self.locals.ids().filter_map(|local| Some((key(&self.locals[local])?, local)));
        index.get_or_init(|| entries.collect()).get(&wanted).map(|&local| &self.locals[local])
    }

    pub fn arguments(&self) -> impl Iterator<Item = Local> + use<> {
        ids(0..self.argument_count)
    }

    pub fn instructions_of(&self, block: Block) -> &[Instruction] {
        &self.instructions[self.blocks[block].instructions.range()]
    }

    #[inline]
    pub fn operands_of(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.operands.range()]
    }

    pub fn attachments_of(&self, instruction: &Instruction) -> &[Attachment] {
        &self.attachments[instruction.attachments.range()]
    }

    pub fn records_of(&self, instruction: &Instruction) -> &[Record] {
        &self.records[instruction.records.range()]
    }

    pub fn call_of(&self, instruction: &Instruction) -> Option<&Call> {
        if let Detail::Call(site) = instruction.detail { Some(&self.calls[site]) } else { None }
    }

    /// A call's arguments. Other instructions have none.
    pub fn arguments_of(&self, instruction: &Instruction) -> &[Operand] {
        let arguments =
            |call: &Call| &self.operands_of(instruction)[1..][..call.argument_count as usize];
        self.call_of(instruction).map_or(&[], arguments)
    }

    /// The block that an operand names.
    #[inline]
    pub fn block_of(&self, operand: Operand) -> Option<Block> {
        match self.locals[operand.local()?].definition {
            Definition::Block(block) => Some(block),
            _ => None,
        }
    }

    /// The instruction whose result an operand is.
    pub fn producer_of(&self, operand: Operand) -> Option<&Instruction> {
        match self.locals[operand.local()?].definition {
            Definition::Instruction(index) => Some(&self.instructions[index as usize]),
            _ => None,
        }
    }

    /// Whether two instructions with results are in the same block.
    pub fn are_in_one_block(&self, first: &Instruction, second: &Instruction) -> bool {
        let block_of = |instruction: &Instruction| {
            let Definition::Instruction(index) = self.locals[instruction.result?].definition else {
                return None;
            };
            let blocks = self.blocks.iter().as_slice();
            Some(blocks.partition_point(|block| block.instructions.range().end <= index as usize))
        };
        block_of(first) == block_of(second)
    }

    pub fn successors_of(&self, block: Block) -> impl Iterator<Item = Block> {
        let terminator = &self.instructions[self.blocks[block].instructions.range().end - 1];
        let operands = &self.operands_of(terminator)[self.arguments_of(terminator).len()..];
        operands.iter().filter_map(|&operand| self.block_of(operand))
    }

    pub fn successors(&self) -> Lists<Block, Block> {
        let mut successors = Lists::default();
        for block in self.blocks.ids() {
            successors.push(self.successors_of(block));
        }
        successors
    }

    /// Numbers the unnamed locals from 0 in order, and ties each result to its instruction.
    pub fn renumber(&mut self) {
        let mut next = 0..;
        let mut define = |local: &mut LocalData, definition| {
            local.definition = definition;
            if let Spelling::Numbered(number) = &mut local.printed {
                *number = next.next().unwrap_or(0);
            }
        };
        for argument in self.arguments() {
            define(&mut self.locals[argument], Definition::Argument);
        }
        for (block, data) in self.blocks.iter().enumerate() {
            define(&mut self.locals[data.label], Definition::Block(Block::new(block)));
            for index in data.instructions.range() {
                if let Some(result) = self.instructions[index].result {
                    define(&mut self.locals[result], Definition::Instruction(index as u32));
                }
            }
        }
    }
}
