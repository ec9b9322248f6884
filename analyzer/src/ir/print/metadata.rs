//! Metadata.

use super::Printer;
use crate::ir::model::MAX_NESTING;
use crate::ir::model::debug_schema::{Field, Schema, Syntax};
use crate::ir::model::instruction::Operand;
use crate::ir::model::metadata::{Attachment, Metadata, Node, NodeKind};
use crate::ir::model::text::{Symbol, write_byte_escape};

impl Printer<'_> {
    pub(super) fn metadata(&mut self, metadata: Metadata) -> &mut Self {
        match metadata {
            Metadata::Null => self.put("null"),
            Metadata::String(text) => self.put("!").quoted(text),
            Metadata::Word(word) => self.symbol(word),
            Metadata::Constant(constant) => self.typed_constant(constant),
            Metadata::Local(local) => self.typed_operand(Operand::Local(local)),
            Metadata::Node(node) => self.node_reference(node),
        }
    }

    /// The number that a node prints with. Expressions, and nodes that nothing mentions, have none.
    pub fn node_number(&self, node: Node) -> Option<u32> {
        let module = self.module;
        let local =
            self.numbering.filter(|_| !self.numbers_all_nodes).unwrap_or(module.all_functions());
        module.global_nodes().get_or(module.nodes.canonical(node), || Some(local.nodes(module)))
    }

    /// `!7`, or the whole node if it has no number.
    pub fn node_reference(&mut self, node: Node) -> &mut Self {
        match (self.module.nodes.data[node].kind, self.node_number(node)) {
            (_, Some(number)) => self.put("!").number(number),
            (NodeKind::Expression | NodeKind::ArgumentList, None) => self.node(node),
            // MIR writes locations inline. The limit stops one that is inlined at itself.
            (NodeKind::Debug(Schema::Location), None) if self.inline_depth < MAX_NESTING => {
                self.inline_depth += 1;
                self.node(node).inline_depth -= 1;
                self
            }
            // Only MIR can mention such a node, and LLVM shows its address there.
            _ => self.put("<badref>"),
        }
    }

    pub fn node(&mut self, node: Node) -> &mut Self {
        let data = self.module.nodes.data[node];
        self.put_if(data.distinct && data.kind != NodeKind::Expression, "distinct ");
        match data.kind {
            NodeKind::Missing | NodeKind::Tuple => self.put("!{").node_operands(node).put("}"),
            NodeKind::Expression => self.put("!DIExpression(").node_operands(node).put(")"),
            NodeKind::ArgumentList => self.put("!DIArgList(").node_operands(node).put(")"),
            NodeKind::Debug(schema) => {
                self.put("!").keyword(schema).put("(").debug_fields(node, schema).put(")")
            }
        }
    }

    fn node_operands(&mut self, node: Node) -> &mut Self {
        self.list(self.module.nodes.operands_of(node).iter().copied(), Self::metadata)
    }

    fn debug_fields(&mut self, node: Node, schema: Schema) -> &mut Self {
        let module = self.module;
        let text = |name| module.metadata_text(module.nodes.field(node, name)).unwrap_or_default();
        let is_printed = |&(field, &value): &(&Field, &Metadata)| match field.name {
            _ if value != Metadata::Null || field.is_always_printed => true,
            "virtualIndex" => memchr::memmem::find(text("spFlags"), b"Virtual").is_some(),
            "ptrAuthIsAddressDiscriminated"
            | "ptrAuthIsaPointer"
            | "ptrAuthAuthenticatesNullValues" => !text("ptrAuthKey").is_empty(),
            _ => false,
        };
        let fields = schema.fields().iter().zip(module.nodes.operands_of(node)).filter(is_printed);
        self.list(fields, |this, (field, &value)| {
            this.put(field.name).put(": ");
            match (field.syntax, value) {
                (_, Metadata::Null) => this.put(field.default.unwrap_or("null")),
                (Syntax::String, Metadata::String(text)) => this.quoted(text),
                (Syntax::References, Metadata::Node(list)) => {
                    this.put("{").node_operands(list).put("}")
                }
                _ => this.metadata(value),
            }
        })
    }

    pub(super) fn metadata_name(&mut self, name: Symbol) -> &mut Self {
        self.put("!");
        for (index, &byte) in self.module.symbols[name].iter().enumerate() {
            if byte.is_ascii_alphabetic()
                || b"-$._".contains(&byte)
                || byte.is_ascii_digit() && index > 0
            {
                self.out.push(byte);
            } else {
                write_byte_escape(byte, self.out);
            }
        }
        self
    }

    pub(super) fn attachments(&mut self, attachments: &[Attachment], separator: &str) -> &mut Self {
        for attachment in attachments {
            self.put(separator)
                .metadata_name(attachment.kind.name)
                .put(" ")
                .node_reference(attachment.node);
        }
        self
    }
}
