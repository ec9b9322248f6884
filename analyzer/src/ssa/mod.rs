//! The one SSA form that IR and MIR are lowered to. It holds only what the analysis needs.

pub(crate) mod code;

use crate::graph::{Block, Graph};
use crate::support::id::{Id, IdVec, Lists, define_id, ids};

define_id! {
    /// An instruction, numbered in the order of the text.
    pub(crate) struct Inst;
}

define_id! {
    /// An argument or a result. Constants and globals are uniform, so they are not values.
    pub(crate) struct Value;
}

/// The language that a function came from. It decides the orders that LLVM's output exposes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Every instruction defines one value, a void one too. Users and predecessors come latest
    /// first, and a terminator's result is not listed among its block's definitions.
    Ir,
    /// Users and predecessors come in the order of the text, and an instruction uses a value once.
    Mir,
}

/// A target's rule in a few words that complete "because": "it reads the work-item id".
pub(crate) type Rule = &'static str;

/// What a target knows about an instruction or argument before any propagation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seed {
    /// Divergent if any operand is.
    FromOperands,
    /// Divergent only if all its uses are. With a constant operand, use `AlwaysUniform`.
    FromAllOperands(Rule),
    /// Divergent if one of the uses with a bit in this mask is. Those after the 64th all count.
    FromSome(u64),
    AlwaysUniform(Rule),
    Source(Rule),
}

/// Seeds that replace a function's own, once its launch and its callers are known.
#[derive(Clone)]
pub(crate) struct Seeds {
    pub arguments: Vec<Seed>,
    pub insts: IdVec<Inst, Seed>,
}

/// Two operands with the same identity have the same value wherever both can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Value(Value),
    Constant(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstKind {
    Phi {
        /// Its inputs are all the same, apart from those that the form lets it ignore.
        single_input: bool,
        /// It counts as using a value of any cycle, as LLVM cannot tell where one is defined.
        reads_physical_register: bool,
    },
    Terminator,
    /// The same operands always give it the same result.
    Pure,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    pub block: Block,
    pub kind: InstKind,
    pub seed: Seed,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ValueData {
    /// `None` for an argument, and for a register that nothing defines.
    pub def: Option<Inst>,
    /// It stays uniform when its instruction is divergent: a scalar or physical register.
    pub pinned_uniform: bool,
}

/// A function in SSA form. Block 0 is the entry.
pub(crate) struct Function {
    pub form: Form,
    pub graph: Graph,
    pub arguments: Vec<(Value, Seed)>,
    pub insts: IdVec<Inst, InstData>,
    pub values: IdVec<Value, ValueData>,
    pub defs: Lists<Inst, Value>,
    pub uses: Lists<Inst, Value>,
    /// In the order of LLVM's use lists.
    pub users: Lists<Value, Inst>,
    /// What each phi receives on each edge, apart from `undef`, if the front end tells.
    pub incoming: Option<Lists<Inst, (Block, Identity)>>,
    /// The index of each block's first instruction, and the end of the last block.
    block_bounds: Vec<u32>,
}

impl Function {
    pub fn insts_of(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + Clone + use<> {
        let index = block.index();
        ids(self.block_bounds[index] as usize..self.block_bounds[index + 1] as usize)
    }

    pub fn phis_of(&self, block: Block) -> impl Iterator<Item = Inst> {
        let is_phi = |inst: &Inst| matches!(self.insts[*inst].kind, InstKind::Phi { .. });
        self.insts_of(block).take_while(is_phi)
    }

    /// The block's first terminator and everything after it.
    pub fn terminators_of(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts_of(block).skip_while(|&inst| !self.is_terminator(inst))
    }

    pub fn is_terminator(&self, inst: Inst) -> bool {
        self.insts[inst].kind == InstKind::Terminator
    }

    pub fn defining_block(&self, value: Value) -> Option<Block> {
        self.values[value].def.map(|inst| self.insts[inst].block)
    }
}

/// Builds a [`Function`] block by block, in the order of the text.
pub(crate) struct Builder {
    form: Form,
    successors: Lists<Block, Block>,
    arguments: Vec<(Value, Seed)>,
    insts: IdVec<Inst, InstData>,
    values: IdVec<Value, ValueData>,
    defs: Lists<Inst, Value>,
    uses: Lists<Inst, Value>,
    block_bounds: Vec<u32>,
}

impl Builder {
    /// Starts with values `0..value_count`, so that a front end can keep its own numbering.
    pub fn new(form: Form, value_count: usize) -> Self {
        Self {
            form,
            successors: Lists::default(),
            arguments: Vec::new(),
            // Most instructions define one value and use at most two.
            insts: Vec::with_capacity(value_count).into(),
            values: IdVec::filled(ValueData::default(), value_count),
            defs: Lists::with_capacity(value_count, value_count),
            uses: Lists::with_capacity(value_count, 2 * value_count),
            block_bounds: vec![0],
        }
    }

    pub fn add_value(&mut self) -> Value {
        self.values.push(ValueData::default())
    }

    pub fn pin_uniform(&mut self, value: Value) {
        self.values[value].pinned_uniform = true;
    }

    pub fn add_argument(&mut self, value: Value, seed: Seed) {
        self.arguments.push((value, seed));
    }

    /// Appends an instruction to the open block. `uses` has an entry for each operand.
    pub fn add_inst(
        &mut self,
        kind: InstKind,
        seed: Seed,
        defs: impl IntoIterator<Item = Value>,
        uses: impl IntoIterator<Item = Value>,
    ) -> Inst {
        let block = Block::new(self.successors.len());
        let inst = self.insts.push(InstData { block, kind, seed });
        self.defs.push(defs);
        self.uses.push(uses);
        for &value in &self.defs[inst] {
            self.values[value].def.get_or_insert(inst);
        }
        inst
    }

    /// Closes the open block. A successor that is named twice is listed twice.
    pub fn end_block(&mut self, successors: impl IntoIterator<Item = Block>) {
        self.successors.push(successors);
        self.block_bounds.push(self.insts.len() as u32);
    }

    pub fn finish(self) -> Function {
        let (users, incoming) = (self.users(), None);
        let Self { form, successors, arguments, insts, values, defs, uses, block_bounds } = self;
        let graph = match form {
            Form::Ir => Graph::with_latest_predecessor_first(successors),
            Form::Mir => Graph::new(successors),
        };
        Function {
            form,
            graph,
            arguments,
            insts,
            values,
            defs,
            uses,
            users,
            incoming,
            block_bounds,
        }
    }

    fn users(&self) -> Lists<Value, Inst> {
        let insts = ids::<Inst>(0..self.insts.len());
        let uses_of = |user: Inst| self.uses[user].iter().map(move |&value| (value, user));
        match self.form {
            Form::Ir => {
                // Resolving a forward reference reverses its uses, and they end up last.
                let is_forward =
                    |&(value, user): &(Value, Inst)| self.values[value].def >= Some(user);
                let backward =
                    insts.clone().rev().flat_map(uses_of).filter(|pair| !is_forward(pair));
                let forward = insts.flat_map(uses_of).filter(is_forward);
                Lists::group(self.values.len(), backward.chain(forward))
            }
            Form::Mir => {
                let mut last_user = IdVec::<Value, Option<Inst>>::filled(None, self.values.len());
                let is_first =
                    |&(value, user): &(Value, Inst)| last_user[value].replace(user) != Some(user);
                let pairs: Vec<_> = insts.flat_map(uses_of).filter(is_first).collect();
                Lists::group(self.values.len(), pairs.iter().copied())
            }
        }
    }
}
