//! Function bodies: blocks, local names and operands.

use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::{Parser, claim_number, invalid, require};
use crate::graph::Block;
use crate::ir::model::body::{BlockData, Definition, LocalData};
use crate::ir::model::instruction::{Instruction, Local, Operand, Record, RecordKind, Span};
use crate::ir::model::metadata::{Metadata, NodeKind};
use crate::ir::model::module::Global;
use crate::ir::model::text::Spelling;
use crate::ir::model::types::{Signature, Type};
use crate::ir::model::typing::Argument;
use crate::support::error::{Result, poll};
use crate::support::id::Id;

/// The local names of the function that is being read.
#[derive(Default)]
pub struct Scope {
    /// By the index of the name's symbol.
    named: Vec<Option<Local>>,
    numbered: FxHashMap<u32, Local>,
    next_number: u32,
    /// The function's type, while its body is being read.
    pub signature: Option<Signature>,
}

impl Parser<'_> {
    /// The local with this spelling, which is made if this is its first mention.
    #[inline]
    fn mention(&mut self, spelling: Spelling, ty: Type, offset: u32) -> Result<Local> {
        let definition = Definition::Missing;
        let data =
            LocalData { ty, definition, spelling: Some(spelling), printed: spelling, offset };
        let add = || self.body.locals.push(data);
        let local = match spelling {
            Spelling::Named(name) => {
                if name.index() >= self.scope.named.len() {
                    self.scope.named.resize(self.module.symbols.len() + 64, None);
                }
                *self.scope.named[name.index()].get_or_insert_with(add)
            }
            Spelling::Numbered(number) => *self.scope.numbered.entry(number).or_insert_with(add),
        };
        let found = self.body.locals[local].ty;
        if found != ty {
            return self.wrong_type(
                &spelling.display(b'%', &self.module.symbols),
                found,
                ty,
                offset,
            );
        }
        Ok(local)
    }

    pub(super) fn define_local(
        &mut self,
        written: Option<Spelling>,
        ty: Type,
        definition: Definition,
        offset: u32,
    ) -> Result<Local> {
        let spelling =
            claim_number(&mut self.scope.next_number, written, self.context.dialect, offset)?;
        let local = self.mention(spelling, ty, offset)?;
        if std::mem::replace(&mut self.body.locals[local].definition, definition)
            != Definition::Missing
        {
            let name = spelling.display(b'%', &self.module.symbols);
            return invalid(offset, format!("multiple definition of local value '{name}'"));
        }
        Ok(local)
    }

    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Result<Operand> {
        if !self.at_local() {
            return self.constant(ty).map(Operand::Constant);
        }
        let offset = self.offset();
        require(self.scope.signature.is_some(), offset, "invalid use of function-local name")?;
        let spelling = self.spelling()?;
        self.mention(spelling, ty, offset).map(Operand::Local)
    }

    pub(super) fn typed_value(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// Reads a value of a known type into the current instruction's operands.
    #[inline]
    pub(super) fn operand(&mut self, ty: Type) -> Result<Argument> {
        let operand = self.value(ty)?;
        self.body.operands.push(operand);
        Ok((ty, operand.constant()))
    }

    #[inline]
    pub(super) fn typed_operand(&mut self) -> Result<Argument> {
        let ty = self.ty()?;
        self.operand(ty)
    }

    /// `, type value`.
    #[inline]
    pub(super) fn next_operand(&mut self) -> Result<Argument> {
        self.expect(b',')?;
        self.typed_operand()
    }

    /// `label %name`.
    pub(super) fn label_operand(&mut self) -> Result<()> {
        self.expect_word("label")?;
        self.operand(Type::LABEL).map(drop)
    }

    /// Reads a comma that continues the instruction, as opposed to one before an attachment.
    #[inline]
    pub(super) fn continues(&mut self) -> bool {
        if self.has_pending_comma || !self.eat(b',') {
            return false;
        }
        self.has_pending_comma = self.lexer.token == Token::MetadataName;
        !self.has_pending_comma
    }

    pub(super) fn function_body(&mut self, function: Global) -> Result<()> {
        self.scope.signature = self.module.signature_of(function);
        self.expect(b'{')?;
        require(!self.at(b'}'), self.offset(), "function body requires at least one basic block")?;
        self.body.reserve_for_small_function();
        while !self.at(b'}') && self.word() != b"uselistorder" {
            self.block()?;
        }
        while self.word() == b"uselistorder" {
            poll(self.context.cancel)?;
            self.use_list_order()?;
        }
        self.expect(b'}')?;
        match self.body.locals.iter().find(|local| local.definition == Definition::Missing) {
            Some(local) => {
                let name = local.printed.display(b'%', &self.module.symbols);
                invalid(local.offset, format!("use of undefined value '{name}'"))
            }
            None => Ok(()),
        }
    }

    /// Forgets the function's names, and gives it its body if it has one.
    pub(super) fn leave_function(&mut self, function: Global, is_definition: bool) {
        let mut body = std::mem::take(&mut self.body);
        for local in body.locals.iter() {
            match local.printed {
                Spelling::Named(name) => self.scope.named[name.index()] = None,
                Spelling::Numbered(number) => _ = self.scope.numbered.remove(&number),
            }
        }
        (self.scope.next_number, self.scope.signature) = (0, None);
        if is_definition {
            body.renumber();
            self.module.globals[function].body = Some(Box::new(body));
            self.module.defined.push(function);
        }
    }

    fn block(&mut self) -> Result<()> {
        let (offset, first) = (self.offset(), self.body.instructions.len());
        let is_labelled = matches!(self.lexer.token, Token::Label | Token::NumberLabel);
        let name = is_labelled.then(|| self.spelling()).transpose()?;
        let block = Definition::Block(Block::new(self.body.blocks.len()));
        let label = self.define_local(name, Type::LABEL, block, offset)?;
        loop {
            poll(self.context.cancel)?;
            let instruction = self.statement()?;
            self.body.instructions.push(instruction);
            if instruction.opcode.is_terminator() {
                break;
            }
        }
        let instructions = Span::new(first..self.body.instructions.len());
        self.body.blocks.push(BlockData { label, instructions });
        Ok(())
    }

    /// An instruction, with the debug records before it, its name and its attachments.
    fn statement(&mut self) -> Result<Instruction> {
        let first_record = self.body.records.len();
        while self.eat(b'#') {
            self.debug_record()?;
        }
        let offset = self.offset();
        let name = self.at_local().then(|| self.spelling()).transpose()?;
        if name.is_some() {
            self.expect(b'=')?;
        }
        let mut instruction = self.instruction(offset)?;
        instruction.records = Span::new(first_record..self.body.records.len());
        instruction.attachments = self.instruction_attachments()?;
        if instruction.ty == Type::VOID {
            require(name.is_none(), offset, "instructions returning void cannot have a name")?;
        } else {
            let definition = Definition::Instruction(self.body.instructions.len() as u32);
            instruction.result =
                Some(self.define_local(name, instruction.ty, definition, offset)?);
        }
        Ok(instruction)
    }

    fn instruction_attachments(&mut self) -> Result<Span> {
        let first = self.body.attachments.len();
        while std::mem::take(&mut self.has_pending_comma) || self.eat(b',') {
            let attachment = self.attachment()?;
            let attachments = &mut self.body.attachments;
            match attachments[first..].binary_search_by_key(&attachment.kind, |other| other.kind) {
                Ok(same) => attachments[first + same] = attachment,
                Err(place) => attachments.insert(first + place, attachment),
            }
        }
        Ok(Span::new(first..self.body.attachments.len()))
    }

    /// After the `#`.
    fn debug_record(&mut self) -> Result<()> {
        let offset = self.offset();
        let kind = self.keyword("debug record type")?;
        self.expect(b'(')?;
        let operands = self.list_until(b')', Self::local_metadata)?;
        let (count, values): (_, &[usize]) = match kind {
            RecordKind::Label => (2, &[]),
            RecordKind::Assign => (7, &[0, 4]),
            _ => (4, &[0]),
        };
        let fits = |(index, operand): (usize, &Metadata)| {
            values.contains(&index)
                || operand
                    .node()
                    .is_some_and(|it| self.module.nodes.data[it].kind != NodeKind::ArgumentList)
        };
        let is_valid = operands.len() == count && operands.iter().enumerate().all(fits);
        require(is_valid, offset, "invalid operands of a debug record")?;
        let operands =
            Span::append(&mut self.body.operands, operands.into_iter().map(Operand::Metadata));
        self.body.records.push(Record { kind, operands });
        Ok(())
    }
}
