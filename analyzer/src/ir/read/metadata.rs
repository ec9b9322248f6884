//! Metadata: tuples, references, attachments and named lists.

use super::lexer::Token;
use super::{Parser, invalid, require};
use crate::ir::model::instruction::{Operand, Span};
use crate::ir::model::metadata::{Attachment, Metadata, Node, NodeData, NodeKind};
use crate::ir::model::text::unescape;
use crate::ir::model::types::Type;
use crate::support::error::Result;

impl Parser<'_> {
    /// `!7 = ...`.
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let offset = self.offset();
        self.lexer.advance();
        let node = self.numbered_node(offset)?;
        self.expect(b'=')?;
        let distinct = self.eat_word("distinct");
        let (kind, operands) = match self.lexer.token {
            Token::MetadataName => {
                self.require_known_word().and_then(|()| self.debug_node(distinct))?
            }
            _ => (NodeKind::Tuple, self.expect(b'!').and_then(|()| self.tuple())?),
        };
        let nodes = &mut self.module.nodes;
        require(nodes.data[node].kind == NodeKind::Missing, offset, "metadata id is already used")?;
        let operands = Span::append(&mut nodes.operands, operands);
        nodes.data[node] = NodeData { kind, distinct, operands, offset };
        Ok(())
    }

    /// `!name = !{...}`.
    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let name = self.symbol();
        for punctuation in *b"=!{" {
            self.expect(punctuation)?;
        }
        let mut nodes = self.list_until(b'}', |parser| {
            let offset = parser.offset();
            match parser.lexer.text {
                b"DIExpression" => parser.node(),
                _ => parser.expect(b'!').and_then(|()| parser.numbered_node(offset)),
            }
        })?;
        let named = &mut self.module.nodes.named;
        match named.iter_mut().find(|(other, _)| *other == name) {
            Some((_, earlier)) => earlier.append(&mut nodes),
            None => named.push((name, nodes)),
        }
        Ok(())
    }

    fn numbered_node(&mut self, offset: u32) -> Result<Node> {
        let number = self.number()?;
        let nodes = &mut self.module.nodes;
        let missing = NodeData {
            kind: NodeKind::Missing,
            distinct: false,
            operands: Span::default(),
            offset,
        };
        Ok(*nodes.numbered.entry(number).or_insert_with(|| nodes.data.push(missing)))
    }

    /// `{a, null, b}`.
    pub(super) fn tuple(&mut self) -> Result<Vec<Metadata>> {
        self.expect(b'{')?;
        self.list_until(b'}', Self::metadata_or_null)
    }

    pub fn node(&mut self) -> Result<Node> {
        let offset = self.offset();
        if !self.at(b'!') && self.lexer.token != Token::MetadataName {
            return self.expected("metadata node");
        }
        self.metadata()?.node().map_or_else(|| invalid(offset, "expected metadata node"), Ok)
    }

    pub(super) fn metadata_or_null(&mut self) -> Result<Metadata> {
        if self.eat_word("null") { Ok(Metadata::Null) } else { self.metadata() }
    }

    /// Metadata that belongs to no function.
    fn metadata(&mut self) -> Result<Metadata> {
        let offset = self.offset();
        let (kind, operands) = if self.lexer.token == Token::MetadataName {
            self.nested(|parser| parser.debug_node(false))?
        } else if !self.eat(b'!') {
            return self.typed_constant().map(Metadata::Constant);
        } else if self.lexer.token == Token::String {
            return Ok(Metadata::String(self.symbol()));
        } else if self.at(b'{') {
            (NodeKind::Tuple, self.nested(Self::tuple)?)
        } else {
            return self.numbered_node(offset).map(Metadata::Node);
        };
        Ok(Metadata::Node(self.module.nodes.add(kind, &operands, offset)))
    }

    /// The operand of a call or a debug record, which may mention the function's values.
    pub(super) fn local_metadata(&mut self) -> Result<Metadata> {
        let offset = self.offset();
        match self.lexer.token {
            Token::MetadataName if self.lexer.text == b"DIArgList" => {
                self.lexer.advance();
                self.expect(b'(')?;
                let values = self.list_until(b')', Self::value_as_metadata)?;
                Ok(Metadata::Node(self.module.nodes.add(NodeKind::ArgumentList, &values, offset)))
            }
            Token::MetadataName | Token::Punctuation(b'!') => self.metadata(),
            _ => self.value_as_metadata(),
        }
    }

    fn value_as_metadata(&mut self) -> Result<Metadata> {
        let (offset, ty) = (self.offset(), self.ty()?);
        require(ty != Type::METADATA, offset, "invalid metadata-value-metadata roundtrip")?;
        Ok(match self.value(ty)? {
            Operand::Local(local) => Metadata::Local(local),
            Operand::Constant(constant) => Metadata::Constant(constant),
            Operand::Metadata(metadata) => metadata,
        })
    }

    /// `!kind !7`.
    pub(super) fn attachment(&mut self) -> Result<Attachment> {
        let name = unescape(self.take(Token::MetadataName, "metadata after comma")?);
        Ok(Attachment { kind: self.module.attachment_kind(&name), node: self.node()? })
    }
}
