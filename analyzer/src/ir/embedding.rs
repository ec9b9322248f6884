//! What MIR asks of the module that is embedded in it.

use std::sync::atomic::AtomicBool;

use super::body::{BlockData, Body, Definition, LocalData};
use super::constant::Const;
use super::convention::Convention;
use super::debug_schema::Schema;
use super::instruction::{Instruction, Opcode, Span};
use super::keyword::Keyword;
use super::metadata::{Metadata, Node, NodeKind};
use super::module::{Global, GlobalKind, Linkage, Module};
use super::parser::Parser;
use super::print::Printer;
use super::text::Spelling;
use super::types::Type;
use crate::error::Result;
use crate::frontend::Context;
use crate::target::Triple;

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

    /// Writes the module as `opt -S` does.
    pub fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        self.write_cancellable(out, &AtomicBool::new(false))
    }

    /// Writes the warnings that LLVM gives while it reads the module.
    pub fn write_notes(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.notes.as_bytes());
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

    pub fn write_global(&self, global: Global, out: &mut Vec<u8>) {
        Printer::new(self, out).global(global);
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
    pub fn add_stub_function(&mut self, name: &[u8], context: Context<'_>) -> Global {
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
        self.apply_target_options(function, context.target);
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

    /// Reads a typed constant from the start of `text`, and says how many bytes it takes.
    pub fn parse_constant(&mut self, text: &[u8], context: Context<'_>) -> Result<(Const, usize)> {
        Parser::new(text, self, context).fragment(Parser::typed_constant)
    }

    /// Writes a constant with its type.
    pub fn write_constant(&self, constant: Const, out: &mut Vec<u8>) {
        Printer::new(self, out).typed_constant(constant);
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

    /// Reads a node from the start of `text`, and says how many bytes it takes.
    pub fn parse_metadata(&mut self, text: &[u8], context: Context<'_>) -> Result<(Node, usize)> {
        Parser::new(text, self, context).fragment(Parser::node)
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

    /// Writes `file:line:column`, followed by ` @[ ... ]` for each call that it was inlined at.
    pub fn write_debug_place(&self, location: Node, out: &mut Vec<u8>) {
        let field = |node: Option<Node>, name| {
            node.map_or(Metadata::Null, |node| self.nodes.field(node, name))
        };
        let callers =
            std::iter::successors(Some(location), |&it| field(Some(it), "inlinedAt").node());
        let places: Vec<_> = callers.take(self.nodes.data.len()).map(Some).collect();
        for (index, &place) in places.iter().enumerate() {
            let file = field(field(place, "scope").node(), "file").node();
            let column = self.metadata_text(field(place, "column"));
            out.extend_from_slice(if index == 0 { b"" } else { b" @[ " });
            out.extend_from_slice(self.metadata_text(field(file, "filename")).unwrap_or_default());
            out.extend(b":".iter().chain(self.metadata_text(field(place, "line")).unwrap_or(b"0")));
            out.extend(column.into_iter().flat_map(|column| b":".iter().chain(column)));
        }
        out.extend(b" ]".repeat(places.len() - 1));
    }

    /// Writes a reference to a node, with its number in the printed module.
    pub fn write_metadata(&self, node: Node, out: &mut Vec<u8>) {
        Printer::new(self, out).node_reference(node);
    }
}
