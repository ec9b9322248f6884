//! What MIR asks of the module that is embedded in it.

use super::body::{BlockData, Body, Definition, LocalData};
use super::constant::Const;
use super::convention::Convention;
use super::debug_schema::Schema;
use super::instruction::{Instruction, Opcode, Span};
use super::keyword::Keyword;
use super::metadata::{Node, NodeKind};
use super::module::{Global, GlobalKind, Linkage, Module};
use super::text::Spelling;
use super::types::Type;
use crate::gpu::Triple;

/// A name, already unescaped, or the number that an unnamed thing prints with.
#[derive(Clone, Copy, Debug)]
pub enum Reference<'a> {
    Named(&'a [u8]),
    Numbered(u32),
}

/// An argument, a block or a result.
#[derive(Clone, Copy, Debug)]
pub struct LocalInfo<'a> {
    pub is_block: bool,
    pub is_alloca: bool,
    pub is_pointer: bool,
    pub address_space: u32,
    pub name: Option<&'a [u8]>,
    /// The number that it prints with, if it has no name.
    pub slot: u32,
}

impl Module {
    pub fn triple(&self) -> Triple {
        self.triple
    }

    /// The warnings that LLVM gives while it reads the module.
    pub fn notes(&self) -> &str {
        &self.notes
    }

    fn spelling_of(&self, reference: Reference<'_>) -> Option<Spelling> {
        match reference {
            Reference::Named(name) => self.symbols.find(name).map(Spelling::Named),
            Reference::Numbered(number) => Some(Spelling::Numbered(number)),
        }
    }

    pub fn global(&self, reference: Reference<'_>) -> Option<Global> {
        let global = *self.global_names.get(&self.spelling_of(reference)?)?;
        (self.globals[global].kind != GlobalKind::Missing).then_some(global)
    }

    pub fn global_address_space(&self, global: Global) -> u32 {
        self.constant_address_space(self.globals[global].address).unwrap_or(0)
    }

    pub fn is_function(&self, global: Global) -> bool {
        self.globals[global].kind == GlobalKind::Function
    }

    pub fn is_available_externally(&self, global: Global) -> bool {
        self.globals[global].qualifiers.linkage() == Linkage::AvailableExternally
    }

    pub fn defined_functions(&self) -> &[Global] {
        &self.defined
    }

    pub fn convention(&self, function: Global) -> Convention {
        self.globals[function].convention
    }

    /// Adds `define void @name() { entry: unreachable }`.
    pub(in crate::ir) fn add_stub_function(&mut self, name: &[u8]) -> Global {
        let [name, entry] = [name, b"entry"].map(|text| Spelling::Named(self.symbols.intern(text)));
        let mut body = Body::default();
        let definition = Definition::Missing;
        let label =
            LocalData { ty: Type::LABEL, definition, spelling: None, printed: entry, offset: 0 };
        body.blocks
            .push(BlockData { label: body.locals.push(label), instructions: Span::new(0..1) });
        body.instructions.push(Instruction::new(Opcode::Unreachable, Type::VOID, 0));
        body.renumber();
        let signature = self.types.function(Type::VOID, &[], false);
        let function = self.add_function(name, signature, 0);
        self.globals[function].body = Some(Box::new(body));
        self.defined.push(function);
        self.numbering.take();
        function
    }

    pub fn local(&self, function: Global, reference: Reference<'_>) -> Option<LocalInfo<'_>> {
        let body = self.globals[function].body.as_ref()?;
        let local = body.printed_as(self.spelling_of(reference)?)?;
        let opcode = match local.definition {
            Definition::Instruction(index) => Some(body.instructions[index as usize].opcode),
            _ => None,
        };
        Some(LocalInfo {
            is_block: local.ty == Type::LABEL,
            is_alloca: opcode == Some(Opcode::Alloca),
            is_pointer: self.types.is_pointer(local.ty),
            address_space: self.types.address_space(local.ty).unwrap_or(0),
            name: local.printed.name().map(|name| &self.symbols[name]),
            slot: if let Spelling::Numbered(slot) = local.printed { slot } else { 0 },
        })
    }

    /// The size of a constant's type.
    pub fn constant_bits(&self, constant: Const) -> Option<u64> {
        self.extent(self.constants.type_of(constant)).map(|extent| extent.bits)
    }

    pub fn constant_address_space(&self, constant: Const) -> Option<u32> {
        self.types.address_space(self.constants.type_of(constant))
    }

    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.layout.pointer_bits(address_space)
    }

    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.layout.index_bits(address_space)
    }

    /// The node that the source calls `!number`.
    pub fn metadata(&self, number: u32) -> Option<Node> {
        self.nodes.numbered.get(&number).copied()
    }

    /// The keyword of a debug node, such as `DILocalVariable`. Empty for a tuple.
    pub fn metadata_keyword(&self, node: Node) -> &'static str {
        match self.nodes.data[node].kind {
            NodeKind::Debug(schema) => str::from_utf8(schema.text()).unwrap_or_default(),
            NodeKind::Expression => "DIExpression",
            _ => "",
        }
    }

    /// The width of the integer that is a tuple's first operand, as in `!range`.
    pub fn range_bits(&self, node: Node) -> Option<u32> {
        let first = self.nodes.operands_of(node).first()?.constant()?;
        self.types.integer_width(self.constants.type_of(first))
    }

    pub fn is_debug_location(&self, node: Node) -> bool {
        self.nodes.schema(node) == Some(Schema::Location)
    }
}
