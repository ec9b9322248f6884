//! The top level of a module, and the references that can only be checked at its end.

use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::{Parser, invalid, require};
use crate::gpu::Triple;
use crate::ir::model::attribute::{Attribute, AttributeSet, Kind, Payload};
use crate::ir::model::body::Definition;
use crate::ir::model::constant::Const;
use crate::ir::model::instruction::{Local, Opcode};
use crate::ir::model::layout::{DataLayout, implied_layout};
use crate::ir::model::metadata::NodeKind;
use crate::ir::model::module::{Clause, ClauseValue, GlobalKind, Module};
use crate::ir::model::text::{Spelling, Symbol, unescape, write_quoted};
use crate::ir::model::types::Type;
use crate::releases::changes;
use crate::support::error::{Fault, Result, poll};
use crate::support::id::Id;

/// Mentions of things that may be defined later, with their offsets.
#[derive(Default)]
pub struct References {
    pub comdats: Vec<(Symbol, u32)>,
    /// The function and the block of each `blockaddress`.
    pub blocks: Vec<(Const, Spelling, u32)>,
}

impl Parser<'_> {
    /// Reads the whole text. Undeclared intrinsics are left for the upgrade to declare.
    ///
    /// With `implies_layout`, a module that has no data layout gets that of its triple.
    pub fn whole_module(&mut self, implies_layout: bool) -> Result<()> {
        self.module.types.has_typed_pointers = self.has_typed_pointers();
        self.target_definitions(implies_layout)?;
        while self.lexer.token != Token::End {
            poll(self.context.cancel)?;
            self.entity()?;
        }
        self.resolve_attribute_groups();
        self.check_type_names()?;
        self.check_references()
    }

    fn target_definitions(&mut self, implies_layout: bool) -> Result<()> {
        let (mut triple, mut layout) = ((&b""[..], 0), (&b""[..], 0));
        loop {
            if self.eat_word("source_filename") {
                self.source_filename()?;
            } else if self.eat_word("target") {
                let setting = if self.eat_word("triple") {
                    &mut triple
                } else {
                    self.expect_word("datalayout")?;
                    &mut layout
                };
                self.expect(b'=')?;
                let offset = self.offset();
                *setting = (self.take(Token::String, "string constant")?, offset);
            } else {
                self.set_triple(triple.0, triple.1)?;
                return self.set_layout(layout.0, layout.1, implies_layout);
            }
        }
    }

    fn source_filename(&mut self) -> Result<()> {
        self.expect(b'=')?;
        self.module.header.source_name = Some(self.string()?);
        Ok(())
    }

    fn set_triple(&mut self, written: &[u8], offset: u32) -> Result<()> {
        let text = match self.context.target.triple {
            "" => unescape(written).into_owned(),
            given => normalize_triple(given).into_bytes(),
        };
        let Some(triple) = Triple::parse(&text, self.context.dialect) else {
            let message = format!("unknown architecture in the triple '{}'", text.escape_ascii());
            return Err(Fault::unsupported(offset as usize, message));
        };
        self.module.triple = triple;
        self.module.header.triple = text;
        Ok(())
    }

    fn set_layout(&mut self, written: &[u8], offset: u32, may_imply: bool) -> Result<()> {
        let module = &mut *self.module;
        let is_implied = may_imply && written.is_empty() && !module.header.triple.is_empty();
        module.header.layout = match is_implied {
            true => {
                implied_layout(module.triple.architecture, module.dialect).map(String::into_bytes)
            }
            false => Some(unescape(written).into_owned()),
        };
        module.layout =
            DataLayout::parse(module.header.layout.as_deref().unwrap_or_default(), module.dialect)
                .or_else(|part| {
                    invalid(offset, format!("malformed data layout: '{}'", part.escape_ascii()))
                })?;
        Ok(())
    }

    fn entity(&mut self) -> Result<()> {
        match self.lexer.token {
            Token::GlobalName | Token::GlobalNumber => self.global_definition(),
            Token::LocalName | Token::LocalNumber => self.type_definition(),
            Token::Punctuation(b'!') => self.node_definition(),
            Token::MetadataName => self.named_metadata(),
            Token::Comdat => self.comdat_definition(),
            Token::Summary => self.skip_summary(),
            _ => match self.word() {
                b"define" | b"declare" => self.function(),
                b"uselistorder" | b"uselistorder_bb" if self.knows_word() => self.use_list_order(),
                _ if self.eat_word("attributes") => self.attribute_group(),
                _ if self.eat_word("module") => self.module_assembly(),
                _ => self.expected("top-level entity"),
            },
        }
    }

    fn comdat_definition(&mut self) -> Result<()> {
        let offset = self.offset();
        let name = self.symbol();
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let selection = self.keyword("selection kind")?;
        require(
            self.module.comdats.insert(name, selection).is_none(),
            offset,
            "redefinition of comdat",
        )
    }

    /// After the word `module`.
    fn module_assembly(&mut self) -> Result<()> {
        self.expect_word("asm")?;
        let is_grouped = self.accepts(changes::GROUPED_MODULE_ASM);
        let (mut properties, mut text) = (Vec::new(), Vec::new());
        if is_grouped && self.eat(b'(') {
            self.each_until(b')', |parser| {
                properties.extend_from_slice(if properties.is_empty() { b"" } else { b", " });
                properties.extend(parser.take(Token::Label, "property name")?.iter().chain(b": "));
                write_quoted(
                    &unescape(parser.take(Token::String, "string constant")?),
                    &mut properties,
                );
                Ok(())
            })?;
        }
        loop {
            text.extend_from_slice(&unescape(self.take(Token::String, "string constant")?));
            if is_grouped || text.last().is_some_and(|&last| last != b'\n') {
                text.push(b'\n');
            }
            if !is_grouped || self.lexer.token != Token::String {
                break;
            }
        }
        match self.module.header.assembly.last_mut() {
            Some((same, earlier)) if *same == properties => earlier.append(&mut text),
            _ if text.is_empty() => {}
            _ => self.module.header.assembly.push((properties, text)),
        }
        Ok(())
    }

    /// `^7 = gv: (...)`. `opt` reads no summary either.
    fn skip_summary(&mut self) -> Result<()> {
        self.module.unchecked(self.offset(), "summaries")?;
        self.lexer.advance();
        self.expect(b'=')?;
        self.take(Token::Label, "a kind of summary")?;
        let mut depth = 0usize;
        loop {
            match self.lexer.token {
                Token::End | Token::Invalid(_) => return self.expected("the end of the summary"),
                Token::Punctuation(b'(') => depth += 1,
                Token::Punctuation(b')') => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.lexer.advance();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Checks a `uselistorder` directive. It has no effect on any verdict, and is not applied.
    pub(super) fn use_list_order(&mut self) -> Result<()> {
        let offset = self.offset();
        let value = if self.eat_word("uselistorder_bb") {
            self.constant(Type::POINTER)?;
            self.expect(b',')?;
            self.take(Token::LocalName, "basic block name").map(|_| None)?
        } else {
            self.lexer.advance();
            self.typed_value()?.local()
        };
        self.expect(b',')?;
        self.expect(b'{')?;
        let mut order: Vec<usize> = self.list_until(b'}', Self::number)?;
        require(!order.is_sorted(), offset, "expected uselistorder indexes to change the order")?;
        order.sort_unstable();
        require(
            order.iter().copied().eq(0..order.len()),
            offset,
            "expected distinct uselistorder indexes",
        )?;
        // What uses a constant, or a block whose address is taken, may lie anywhere in the module.
        match value.filter(|&it| {
            self.body.locals[it].ty != Type::LABEL || self.references.blocks.is_empty()
        }) {
            Some(local) => require(
                order.len() == self.use_count(local),
                offset,
                "uselistorder needs an index for each use",
            ),
            None => self.module.unchecked(offset, "this 'uselistorder'"),
        }
    }

    /// How often the function that is being read uses a local. A phi does not use its blocks.
    fn use_count(&self, local: Local) -> usize {
        let is_label = self.body.locals[local].ty == Type::LABEL;
        let users =
            self.body.instructions.iter().filter(|it| !is_label || it.opcode != Opcode::Phi);
        users
            .flat_map(|it| self.body.operands_of(it))
            .filter(|it| it.local() == Some(local))
            .count()
    }

    fn resolve_attribute_groups(&mut self) {
        let mut resolved = FxHashMap::default();
        let groups = &self.attribute_groups;
        let mut resolve = |module: &mut Module, set: AttributeSet| {
            if !matches!(module.attributes.sets[set].last(), Some(Attribute::Group(_))) {
                return set;
            }
            *resolved.entry(set).or_insert_with(|| {
                let expand = |attribute: &Attribute| match attribute {
                    Attribute::Group(number) => groups.get(number).cloned().unwrap_or_default(),
                    _ => vec![*attribute],
                };
                module.edit_attributes(set, |list| *list = list.iter().flat_map(expand).collect())
            })
        };
        let module = &mut *self.module;
        for global in module.globals.ids() {
            let mut set = resolve(module, module.globals[global].attributes.function);
            if let Some(Payload::Number(bytes)) = module.attributes.get(set, Kind::Align)
                && module.is_function(global)
            {
                module.globals[global].set_clause(Clause::Align, ClauseValue::Number(bytes));
                let is_kept = |it: &Attribute| !matches!(it, Attribute::Keyword(Kind::Align, _));
                set = module.edit_attributes(set, |list| list.retain(is_kept));
            }
            module.globals[global].attributes.function = set;
        }
        module.edit_bodies(|module, _, body| {
            for site in body.calls.ids() {
                let set = &mut body.calls[site].attributes.function;
                *set = resolve(module, *set);
            }
        });
    }

    fn check_references(&self) -> Result<()> {
        let module = &*self.module;
        let declares_intrinsics = self.accepts(changes::UNDECLARED_INTRINSICS);
        for global in module.globals.iter() {
            if global.kind == GlobalKind::Missing
                && !(global.has_reserved_name && declares_intrinsics)
            {
                let name = global.spelling.display(b'@', &module.symbols);
                return invalid(global.offset, format!("use of undefined value '{name}'"));
            }
        }
        for &(name, offset) in &self.references.comdats {
            require(module.comdats.contains_key(&name), offset, "use of undefined comdat")?;
        }
        for &(function, block, offset) in &self.references.blocks {
            let label = module.addressed_block(function, block).map(|label| label.definition);
            let Some(Definition::Block(block)) = label else {
                return invalid(offset, "blockaddress must name a block of a defined function");
            };
            require(
                block.index() != 0,
                offset,
                "blockaddress may not be used with the entry block",
            )?;
        }
        let is_missing =
            |&(_, &node): &(&u32, _)| module.nodes.data[node].kind == NodeKind::Missing;
        match module.nodes.numbered.iter().filter(is_missing).min() {
            Some((number, &node)) => invalid(
                module.nodes.data[node].offset,
                format!("use of undefined metadata '!{number}'"),
            ),
            None => Ok(()),
        }
    }
}

/// Spells out the parts of a triple that `-mtriple` leaves empty or leaves out before the system.
fn normalize_triple(triple: &str) -> String {
    const SYSTEMS: [&str; 6] = ["amdhsa", "amdpal", "mesa3d", "cuda", "nvcl", "linux"];
    let mut parts: Vec<_> = triple.split('-').collect();
    if parts.get(1).is_some_and(|part| SYSTEMS.contains(part)) {
        parts.insert(1, "");
        if parts.get(3) == Some(&"") {
            parts.remove(3);
        }
    }
    let spelt = parts.into_iter().map(|part| if part.is_empty() { "unknown" } else { part });
    spelt.collect::<Vec<_>>().join("-")
}
