//! The numbers that LLVM prints for attribute groups, metadata nodes, globals and structures.
//!
//! LLVM numbers what the module's globals mention, and then what function bodies do. When it prints
//! one instruction it looks into that function alone, so the same node has different numbers in
//! different functions. The first part is computed once here, and the second for each function.

use std::cell::OnceCell;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attribute::{Attribute, AttributeSet, Attributes, Payload};
use super::body::Body;
use super::constant::{Const, ConstData};
use super::instruction::{Detail, Operand};
use super::metadata::{Metadata, Node, NodeKind};
use super::module::{ClauseValue, Global, GlobalData, GlobalKind, Module};
use super::text::Spelling;
use super::types::{Type, TypeData};

/// Things in the order that they were first added.
pub struct Slots<T> {
    numbers: FxHashMap<T, u32>,
    pub order: Vec<T>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { numbers: FxHashMap::default(), order: Vec::new() }
    }
}

impl<T: Copy + Eq + Hash> Slots<T> {
    fn add(&mut self, item: T) -> bool {
        let next = self.order.len() as u32;
        let is_new = *self.numbers.entry(item).or_insert(next) == next;
        if is_new {
            self.order.push(item);
        }
        is_new
    }

    pub fn get(&self, item: T) -> Option<u32> {
        self.numbers.get(&item).copied()
    }

    /// The number of an item here, or in the slots that continue these.
    pub fn get_or<'a>(&self, item: T, more: impl FnOnce() -> Option<&'a Self>) -> Option<u32>
    where
        T: 'a,
    {
        self.get(item).or_else(|| Some(self.order.len() as u32 + more()?.get(item)?))
    }
}

/// The numbers that do not depend on which function is printed.
#[derive(Default)]
pub struct Numbering {
    pub unnamed_globals: Slots<Global>,
    pub groups: Slots<AttributeSet>,
    nodes: OnceCell<Slots<Node>>,
    structures: OnceCell<Structures>,
    all_functions: LocalNumbering,
}

/// Identified structures, in the order that a walk over the module meets them.
#[derive(Default)]
pub struct Structures {
    pub unnamed: Slots<Type>,
    pub named: Vec<Type>,
}

/// The numbers that one function adds, or by default all of them.
#[derive(Default)]
pub struct LocalNumbering {
    function: Option<Global>,
    groups: OnceCell<Slots<AttributeSet>>,
    nodes: OnceCell<Slots<Node>>,
}

impl LocalNumbering {
    pub fn of(function: Global) -> Self {
        Self { function: Some(function), ..Self::default() }
    }

    fn functions<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = &'a GlobalData> {
        let globals = self.function.as_ref().map_or(&module.order[..], std::slice::from_ref);
        globals.iter().map(|&it| &module.globals[it]).filter(|it| it.kind == GlobalKind::Function)
    }

    pub fn groups(&self, module: &Module) -> &Slots<AttributeSet> {
        self.groups.get_or_init(|| {
            let mut slots = Slots::default();
            for body in self.functions(module).filter_map(|function| function.body.as_ref()) {
                for call in body.instructions.iter().filter_map(|it| body.call_of(it)) {
                    let set = call.attributes.function;
                    if set != AttributeSet::EMPTY && module.numbering().groups.get(set).is_none() {
                        slots.add(set);
                    }
                }
            }
            slots
        })
    }

    pub fn nodes(&self, module: &Module) -> &Slots<Node> {
        self.nodes.get_or_init(|| {
            let mut walk = NodeWalk::new(module, Some(module.global_nodes()));
            for function in self.functions(module) {
                function.attachments.iter().for_each(|attachment| walk.add(attachment.node));
                function.body.iter().for_each(|body| walk.add_body(body));
            }
            walk.slots
        })
    }
}

impl Module {
    /// The globals of each kind, in the order that LLVM keeps them.
    pub(in crate::ir) fn globals_by_kind(&self) -> [impl Iterator<Item = Global>; 4] {
        std::array::from_fn(move |wanted| {
            self.order.iter().copied().filter(move |&global| match self.globals[global].kind {
                GlobalKind::Variable { .. } => wanted == 0,
                GlobalKind::Alias(_) => wanted == 1,
                GlobalKind::IFunc(_) => wanted == 2,
                GlobalKind::Function => wanted == 3,
                GlobalKind::Missing => false,
            })
        })
    }

    pub(in crate::ir) fn numbering(&self) -> &Numbering {
        self.numbering.get_or_init(|| {
            let mut numbering = Numbering::default();
            for global in self.globals_by_kind().into_iter().flatten() {
                let data = &self.globals[global];
                if data.spelling.name().is_none() {
                    numbering.unnamed_globals.add(global);
                }
                if data.attributes.function != AttributeSet::EMPTY {
                    numbering.groups.add(data.attributes.function);
                }
            }
            numbering
        })
    }

    pub(in crate::ir) fn all_functions(&self) -> &LocalNumbering {
        &self.numbering().all_functions
    }

    /// The nodes of global variables and of named metadata.
    pub(in crate::ir) fn global_nodes(&self) -> &Slots<Node> {
        self.numbering().nodes.get_or_init(|| {
            let mut walk = NodeWalk::new(self, None);
            let [variables, _, ifuncs, _] = self.globals_by_kind();
            let attached = |global| self.globals[global].attachments.iter().map(|it| it.node);
            let named = self.nodes.named.iter().flat_map(|(_, nodes)| nodes.iter().copied());
            let roots = variables.flat_map(attached).chain(named).chain(ifuncs.flat_map(attached));
            roots.for_each(|node| walk.add(node));
            walk.slots
        })
    }

    pub(in crate::ir) fn structures(&self) -> &Structures {
        self.numbering().structures.get_or_init(|| {
            let mut walk = TypeWalk::new(self);
            if self.types.has_identified_structures() {
                walk.add_module();
            }
            walk.found
        })
    }

    /// A node's operands, in the order that LLVM stores them. Some may come twice.
    fn stored_operands(&self, node: Node) -> impl DoubleEndedIterator<Item = Metadata> {
        let first =
            self.nodes.schema(node).map_or(&[][..], |schema| schema.fields_numbered_first());
        let first = first.iter().map(move |name| self.nodes.field(node, name));
        first.chain(self.nodes.operands_of(node).iter().copied())
    }
}

/// Numbers nodes in preorder.
struct NodeWalk<'a> {
    module: &'a Module,
    known: Option<&'a Slots<Node>>,
    slots: Slots<Node>,
    stack: Vec<Node>,
}

impl<'a> NodeWalk<'a> {
    fn new(module: &'a Module, known: Option<&'a Slots<Node>>) -> Self {
        Self { module, known, slots: Slots::default(), stack: Vec::new() }
    }

    fn add(&mut self, root: Node) {
        self.stack.push(root);
        while let Some(node) = self.stack.pop() {
            let node = self.module.nodes.canonical(node);
            let is_entered = match self.module.nodes.data[node].kind {
                NodeKind::Expression | NodeKind::ArgumentList => true,
                _ => {
                    self.known.is_none_or(|known| known.get(node).is_none()) && self.slots.add(node)
                }
            };
            if is_entered {
                self.stack
                    .extend(self.module.stored_operands(node).rev().filter_map(Metadata::node));
            }
        }
    }

    fn add_operands(&mut self, operands: &[Operand]) {
        for operand in operands {
            if let Operand::Metadata(Metadata::Node(node)) = *operand {
                self.add(node);
            }
        }
    }

    fn add_body(&mut self, body: &Body) {
        for instruction in &body.instructions {
            for record in body.records_of(instruction) {
                self.add_operands(&body.operands[record.operands.range()]);
            }
            self.add_operands(body.operands_of(instruction));
            body.attachments_of(instruction)
                .iter()
                .for_each(|attachment| self.add(attachment.node));
        }
    }
}

/// Finds identified structures.
struct TypeWalk<'a> {
    module: &'a Module,
    types: FxHashSet<Type>,
    constants: FxHashSet<Const>,
    nodes: FxHashSet<Node>,
    found: Structures,
}

impl<'a> TypeWalk<'a> {
    fn new(module: &'a Module) -> Self {
        let (types, constants, nodes) = Default::default();
        Self { module, types, constants, nodes, found: Structures::default() }
    }

    fn add_module(&mut self) {
        let module = self.module;
        for global in module.globals_by_kind().into_iter().flatten() {
            let data = &module.globals[global];
            self.add_type(data.value_type);
            if let GlobalKind::Variable { initializer: Some(value), .. }
            | GlobalKind::Alias(value) = data.kind
            {
                self.add_constant(value);
            }
            self.add_attributes(data.attributes);
            for (_, value) in &data.clauses {
                if let ClauseValue::Constant(constant) = *value {
                    self.add_constant(constant);
                }
            }
            data.body.iter().for_each(|body| self.add_body(body));
        }
        let named = module.nodes.named.iter().flat_map(|(_, nodes)| nodes);
        named.for_each(|&node| self.add_metadata(Metadata::Node(node)));
    }

    fn add_body(&mut self, body: &Body) {
        for instruction in &body.instructions {
            self.add_type(instruction.ty);
            let records = body
                .records_of(instruction)
                .iter()
                .flat_map(|it| &body.operands[it.operands.range()]);
            for operand in body.operands_of(instruction).iter().chain(records) {
                match *operand {
                    Operand::Constant(constant) => self.add_constant(constant),
                    Operand::Metadata(metadata) => self.add_metadata(metadata),
                    Operand::Local(_) => {}
                }
            }
            match instruction.detail {
                Detail::Address(ty) | Detail::Allocation { ty, .. } => self.add_type(ty),
                Detail::Call(site) => self.add_attributes(body.calls[site].attributes),
                _ => {}
            }
            let attachments = body.attachments_of(instruction).iter();
            attachments.for_each(|attachment| self.add_metadata(Metadata::Node(attachment.node)));
        }
    }

    fn add_attributes(&mut self, attributes: Attributes) {
        let tables = &self.module.attributes;
        let sets = [&attributes.function, &attributes.result].into_iter();
        for &set in sets.chain(&tables.parameters[attributes.parameters]) {
            for attribute in &tables.sets[set] {
                if let Attribute::Keyword(_, Payload::Type(ty)) = *attribute {
                    self.add_type(ty);
                }
            }
        }
    }

    fn add_metadata(&mut self, root: Metadata) {
        let mut stack = vec![root];
        while let Some(metadata) = stack.pop() {
            match metadata {
                Metadata::Constant(constant) => self.add_constant(constant),
                Metadata::Node(node) if self.nodes.insert(node) => {
                    stack.extend(self.module.stored_operands(node).rev());
                }
                _ => {}
            }
        }
    }

    fn add_constant(&mut self, constant: Const) {
        let constants = &self.module.constants;
        if self.constants.insert(constant) {
            self.add_type(constants.type_of(constant));
            if let ConstData::Expression(expression) = constants[constant] {
                expression.indexed.into_iter().for_each(|indexed| self.add_type(indexed));
            }
            constants.parts(constant).iter().for_each(|&part| self.add_constant(part));
        }
    }

    fn add_type(&mut self, root: Type) {
        let mut stack = Vec::from_iter(self.types.insert(root).then_some(root));
        while let Some(ty) = stack.pop() {
            match self.module.types[ty] {
                TypeData::Named(Spelling::Named(_)) => self.found.named.push(ty),
                TypeData::Named(Spelling::Numbered(_)) => _ = self.found.unnamed.add(ty),
                _ => {}
            }
            stack.extend(
                self.module.types.mentioned_in(ty).rev().filter(|&part| self.types.insert(part)),
            );
        }
    }
}
