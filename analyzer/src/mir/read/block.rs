//! Blocks: their labels and lists, bundles, and the edges between them.

use super::lexer::Kind;
use super::{Parser, look_up, number_and_name};
use crate::graph::{Block, Graph};
use crate::ir;
use crate::mir::model::function::{BlockData, OperandKind, Span};
use crate::support::digits::write_number;
use crate::support::error::{Fault, Result, poll};
use crate::support::id::{Id, Lists};

/// A block's attributes, in the order that they are printed.
const ATTRIBUTES: [&str; 10] = [
    "machine-block-address-taken",
    "ir-block-address-taken",
    "landing-pad",
    "inlineasm-br-indirect-target",
    "ehfunclet-entry",
    "ehscope-entry",
    "align",
    "bbsections",
    "bb_id",
    "call-frame-size",
];

const MISPLACED_LABEL: &str = "basic block definition should be located at the start of the line";

impl Parser<'_, '_> {
    pub(super) fn blocks(&mut self) -> Result<Graph> {
        self.advance()?;
        while self.token.kind == Kind::Newline {
            self.advance()?;
        }
        if !matches!(self.token.kind, Kind::Label | Kind::End) {
            return Err(self.fault("expected a basic block definition before instructions"));
        }
        while self.token.kind == Kind::Label {
            poll(self.context.cancel)?;
            let mut block = self.label()?;
            self.lists(&mut block)?;
            block.instructions = self.instructions()?;
            self.body.blocks.push(block);
        }
        self.resolve_blocks()?;
        Ok(self.connect_blocks())
    }

    fn label(&mut self) -> Result<BlockData> {
        let label = self.advance()?;
        let (number, name) = number_and_name(label)?;
        let mut block = BlockData { offset: label.offset, ..BlockData::default() };
        if self.eat(b'(')? {
            self.attributes(&mut block)?;
        }
        self.expect(b':')?;
        if self.token.kind == Kind::Label {
            return Err(self.fault(MISPLACED_LABEL));
        }
        if !name.is_empty() {
            let local = self.module.local(self.global, ir::Reference::Named(name));
            if !local.is_some_and(|local| local.is_block) {
                let function = self.module.global_name(self.global).escape_ascii();
                let name = name.escape_ascii();
                let message =
                    format!("basic block '{name}' is not defined in the function '{function}'");
                return Err(Fault::invalid(label.offset, message));
            }
            let start = self.body.texts.len();
            self.emit(".");
            self.emit(name);
            block.ir_name = Span::new(start, self.body.texts.len());
        }
        if self.names.blocks.insert(number, Block::new(self.body.blocks.len())).is_some() {
            let message = format!("redefinition of machine basic block with id #{number}");
            return Err(Fault::invalid(label.offset, message));
        }
        Ok(block)
    }

    fn attributes(&mut self, block: &mut BlockData) -> Result<()> {
        let mut texts = [Span::default(); ATTRIBUTES.len()];
        loop {
            if self.token.kind == Kind::IrBlock {
                let wrappers = [(".", ""), (" (%ir-block.", ")")];
                ((), block.ir_name) =
                    self.capture(|parser| parser.ir_block(parser.global, wrappers))?;
            } else if let Some(index) = ATTRIBUTES.iter().position(|a| a.as_bytes() == self.word())
            {
                let name = ATTRIBUTES[index];
                let (is_shown, text) = self.capture(|parser| parser.attribute(name, block))?;
                texts[index] = if is_shown { text } else { Span::default() };
            }
            if !self.eat(b',')? {
                break;
            }
        }
        let start = self.body.texts.len();
        for (index, text) in texts.into_iter().filter(|text| !text.is_empty()).enumerate() {
            self.emit(if index == 0 { "" } else { ", " });
            self.body.texts.extend_from_within(text.range());
        }
        block.attributes = Span::new(start, self.body.texts.len());
        self.expect(b')')
    }

    /// Emits an attribute, and says whether it differs from the default.
    fn attribute(&mut self, name: &'static str, block: &mut BlockData) -> Result<bool> {
        self.advance()?;
        self.emit(name);
        block.is_entered_indirectly |=
            matches!(name, "landing-pad" | "inlineasm-br-indirect-target");
        if matches!(name, "ir-block-address-taken" | "landing-pad" | "bbsections" | "bb_id") {
            block.unchecked_attribute = Some(name);
        }
        let (value, default) = match name {
            "align" => (self.alignment()?, 1),
            "call-frame-size" => {
                block.call_frame_size = self.unsigned("a call frame size")?;
                (block.call_frame_size.into(), 0)
            }
            "ir-block-address-taken" => {
                self.ir_block(self.global, [(" %ir-block.", ""); 2])?;
                return Ok(true);
            }
            "bbsections" | "bb_id" => {
                while matches!(self.token.kind, Kind::Word | Kind::Integer | Kind::Float) {
                    let text = self.advance()?.text;
                    self.emit(" ");
                    self.emit(text);
                }
                return Ok(true);
            }
            _ => return Ok(true),
        };
        self.emit(" ");
        write_number(value, &mut self.body.texts);
        Ok(value != default)
    }

    /// Emits the name or else the number of a block of the IR, each between its own two texts.
    pub(super) fn ir_block(
        &mut self,
        function: ir::Global,
        wrappers: [(&str, &str); 2],
    ) -> Result<()> {
        let token = self.take(Kind::IrBlock, "an IR block reference")?;
        let local = look_up(token, |reference| self.module.local(function, reference));
        let Some(local) = local.filter(|local| local.is_block) else {
            let message =
                format!("use of undefined IR block '%ir-block.{}'", token.text.escape_ascii());
            return Err(Fault::invalid(token.offset, message));
        };
        let (before, after) = wrappers[usize::from(local.name.is_none())];
        let out = &mut self.body.texts;
        out.extend_from_slice(before.as_bytes());
        match local.name {
            Some(name) => out.extend_from_slice(name),
            None => write_number(local.slot, out),
        }
        out.extend_from_slice(after.as_bytes());
        Ok(())
    }

    /// Reads the `successors:` and `liveins:` lines that open a block.
    fn lists(&mut self, block: &mut BlockData) -> Result<()> {
        let (successors, live_ins) = (self.body.successors.len(), self.body.live_ins.len());
        loop {
            if self.eat_word("successors")? {
                block.lists_successors = true;
                self.list(Self::successor)?;
            } else if self.eat_word("liveins")? {
                self.list(Self::live_in)?;
            } else if self.token.kind == Kind::Newline {
                self.advance()?;
            } else {
                break;
            }
        }
        block.successors = Span::new(successors, self.body.successors.len());
        block.live_ins = Span::new(live_ins, self.body.live_ins.len());
        Ok(())
    }

    fn list(&mut self, item: fn(&mut Self) -> Result<()>) -> Result<()> {
        self.expect(b':')?;
        let mut has_more = !self.is_at_line_end();
        while has_more {
            item(self)?;
            has_more = self.eat(b',')?;
        }
        if self.is_at_line_end() {
            return Ok(());
        }
        Err(self.fault("expected line break at the end of a list"))
    }

    fn successor(&mut self) -> Result<()> {
        let block = self.block_mention()?;
        let mut weight = 0;
        if self.eat(b'(')? {
            weight = self.bit_pattern("an integer literal after '('")?;
            self.expect(b')')?;
        }
        self.body.successors.push((block, weight));
        Ok(())
    }

    fn live_in(&mut self) -> Result<()> {
        let register = self.named_register()?;
        let lanes = if self.eat(b':')? { self.bit_pattern("a lane mask")? } else { u64::MAX };
        self.body.live_ins.push((register, lanes));
        Ok(())
    }

    /// Takes `%bb.3`. Until `resolve_blocks` has run, the result numbers the mention.
    pub(super) fn block_mention(&mut self) -> Result<Block> {
        let token = self.take(Kind::Block, "a machine basic block reference")?;
        self.names.block_mentions.push(token);
        Ok(Block::new(self.names.block_mentions.len() - 1))
    }

    fn instructions(&mut self) -> Result<Span> {
        let start = self.body.instructions.len();
        let mut is_in_bundle = false;
        loop {
            match self.token.kind {
                Kind::Newline => {}
                Kind::Label | Kind::End if is_in_bundle => return Err(self.fault("expected '}'")),
                Kind::Label | Kind::End => {
                    return Ok(Span::new(start, self.body.instructions.len()));
                }
                Kind::Mark(b'}') if is_in_bundle => {
                    is_in_bundle = false;
                    self.close_bundle()?;
                    continue;
                }
                Kind::Mark(b'}') => return Err(self.fault("extraneous closing brace ('}')")),
                _ => {
                    poll(self.context.cancel)?;
                    self.instruction(is_in_bundle)?;
                    if self.is_at(b'{') && std::mem::replace(&mut is_in_bundle, true) {
                        return Err(self.fault("nested instruction bundles are not allowed"));
                    }
                }
            }
            self.advance()?;
        }
    }

    fn close_bundle(&mut self) -> Result<()> {
        if !self.body.instructions.last().is_some_and(|last| last.is_bundled) {
            let message = "Bad machine code: a bundle has no members";
            return Err(Fault::bad_machine_code(self.token.offset, message));
        }
        self.advance()?;
        if self.token.kind == Kind::Label {
            return Err(self.fault(MISPLACED_LABEL));
        }
        Ok(())
    }

    fn resolve_blocks(&mut self) -> Result<()> {
        let resolve = |&token| {
            let (number, name) = number_and_name(token)?;
            let fail = |message| Err(Fault::invalid(token.offset, message));
            let Some(&block) = self.names.blocks.get(&number) else {
                return fail(format!("use of undefined machine basic block #{number}"));
            };
            let own_name = self.body.text(self.body.blocks[block].ir_name).strip_prefix(b".");
            if !name.is_empty() && own_name != Some(name) {
                let name = name.escape_ascii();
                return fail(format!("the name of machine basic block #{number} isn't '{name}'"));
            }
            Ok(block)
        };
        let mut blocks = Vec::with_capacity(self.names.block_mentions.len());
        for mention in &self.names.block_mentions {
            blocks.push(resolve(mention)?);
        }
        for operand in &mut self.body.operands {
            if let OperandKind::Block(block) = &mut operand.kind {
                *block = blocks[block.index()];
            }
        }
        for (block, _) in &mut self.body.successors {
            *block = blocks[block.index()];
        }
        Ok(())
    }

    fn connect_blocks(&self) -> Graph {
        let body = &self.body;
        let mut successors = Lists::with_capacity(body.blocks.len(), 2 * body.blocks.len());
        let mut last_source = vec![None; body.blocks.len()];
        for block in body.blocks.ids() {
            let data = &body.blocks[block];
            if data.lists_successors {
                successors.push(body.successors[data.successors.range()].iter().map(|&(to, _)| to));
            } else {
                let is_new = |to: &Block| last_source[to.index()].replace(block) != Some(block);
                successors.push(body.implied_successors(block).filter(is_new));
            }
        }
        Graph::new(successors)
    }
}
