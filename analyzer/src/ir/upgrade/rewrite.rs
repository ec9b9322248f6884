//! Builds the instructions that replace one outdated call.

use rustc_hash::FxHashSet;

use super::intrinsics::Upgrader;
use crate::ir::model::attribute::Attributes;
use crate::ir::model::body::{Body, Definition, LocalData};
use crate::ir::model::convention::Convention;
use crate::ir::model::instruction::{
    Alignment, Call, Detail, Flags, Instruction, MemoryAccess, Opcode, Operand, Ordering,
    Predicate, Record, RecordKind, Span, Update,
};
use crate::ir::model::metadata::{Attachment, Metadata, NodeKind};
use crate::ir::model::module::{Global, Module};
use crate::ir::model::text::{Spelling, Symbols};
use crate::ir::model::types::Type;

/// Given the old name without `llvm.`, emits the new instructions. `None` if the call is malformed.
pub type Expansion = fn(&mut Rewrite<'_, '_>, &str) -> Option<()>;

/// What becomes of an outdated intrinsic.
pub enum Plan {
    /// The calls stay as they are, but go to this intrinsic.
    Rename(String),
    Expand(Expansion),
}

impl Plan {
    pub fn rename(name: &str) -> Option<Self> {
        Some(Self::Rename(name.to_owned()))
    }

    pub fn expand(expansion: Expansion) -> Option<Self> {
        Some(Self::Expand(expansion))
    }
}

/// The replacement of one instruction.
pub struct Edit {
    index: usize,
    /// The last one takes over the uses of the old result.
    instructions: Vec<Instruction>,
    record: Option<Record>,
    keeps_name: bool,
}

pub struct Rewrite<'a, 'u> {
    upgrader: &'a mut Upgrader<'u>,
    body: &'a mut Body,
    pub old: Instruction,
    pub arguments: Vec<Operand>,
    edit: Edit,
}

impl<'a, 'u> Rewrite<'a, 'u> {
    pub fn new(upgrader: &'a mut Upgrader<'u>, body: &'a mut Body, index: usize) -> Self {
        let old = body.instructions[index];
        let arguments = body.arguments_of(&old).to_vec();
        let edit = Edit { index, instructions: Vec::new(), record: None, keeps_name: false };
        Self { upgrader, body, old, arguments, edit }
    }

    pub fn run(mut self, expand: Expansion, name: &str) -> Option<Edit> {
        expand(&mut self, name)?;
        let ty = self.edit.instructions.last().map_or(Type::VOID, |last| last.ty);
        (self.old.opcode == Opcode::Call && ty == self.old.ty).then_some(self.edit)
    }

    pub fn module(&mut self) -> &mut Module {
        self.upgrader.module
    }

    pub fn argument(&self, index: usize) -> Option<Operand> {
        self.arguments.get(index).copied()
    }

    pub fn constant_argument(&self, index: usize) -> Option<u64> {
        self.upgrader.module.unsigned(self.argument(index)?.constant()?)
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        self.upgrader.module.type_of(operand, self.body)
    }

    pub fn producer_of(&self, operand: Operand) -> Option<(Opcode, &[Operand])> {
        self.body.producer_of(operand).map(|it| (it.opcode, self.body.operands_of(it)))
    }

    pub fn integer(&mut self, ty: Type, value: i64) -> Operand {
        Operand::Constant(self.module().make_integer(ty, value))
    }

    /// Appends an instruction, at the old one's debug location.
    pub fn emit(
        &mut self,
        opcode: Opcode,
        ty: Type,
        operands: &[Operand],
        detail: Detail,
    ) -> Operand {
        let (offset, definition) = (self.old.offset, Definition::Missing);
        let local =
            LocalData { ty, definition, spelling: None, printed: Spelling::Numbered(0), offset };
        let result = self.body.locals.push(local);
        let has_location =
            self.upgrader.module.attached(self.body.attachments_of(&self.old), "dbg").is_some();
        let first = self.old.attachments.range().start;
        self.edit.instructions.push(Instruction {
            result: (ty != Type::VOID).then_some(result),
            operands: Span::append(&mut self.body.operands, operands.iter().copied()),
            attachments: Span::new(first..first + usize::from(has_location)),
            detail,
            ..Instruction::new(opcode, ty, offset)
        });
        Operand::Local(result)
    }

    /// Names the latest result.
    pub fn name(&mut self, name: &str) {
        if let Some(result) = self.edit.instructions.last().and_then(|last| last.result) {
            self.body.locals[result].printed =
                Spelling::Named(self.module().symbols.intern(name.as_bytes()));
        }
    }

    /// Lets the final result have the old one's name.
    pub fn keep_name(&mut self) {
        self.edit.keeps_name = true;
    }

    /// Gives the old result's name to the latest result, though that is not the final one.
    pub fn pass_name_to_latest(&mut self) {
        if let (Some(old), Some(new)) =
            (self.old.result, self.edit.instructions.last().and_then(|it| it.result))
        {
            self.body.locals[new].printed = self.body.locals[old].printed;
        }
    }

    pub fn forget_name(&mut self) {
        self.edit.keeps_name = false;
    }

    pub fn add_flags(&mut self, flags: Flags) {
        self.edit.instructions.last_mut().into_iter().for_each(|last| last.flags |= flags);
    }

    /// Attaches a tuple to the latest instruction.
    pub fn attach(&mut self, kind: &str, operands: &[Metadata]) {
        let module = &mut *self.upgrader.module;
        let node = module.nodes.add(NodeKind::Tuple, operands, self.old.offset);
        if let Some(last) = self.edit.instructions.last_mut() {
            let mut attachments = self.body.attachments_of(last).to_vec();
            attachments.push(Attachment { kind: module.attachment_kind(kind.as_bytes()), node });
            attachments.sort_by_key(|attachment| attachment.kind);
            last.attachments = Span::append(&mut self.body.attachments, attachments);
        }
    }

    pub fn record(&mut self, kind: RecordKind) -> Option<()> {
        let location = self.upgrader.module.attached(self.body.attachments_of(&self.old), "dbg");
        let location = Operand::Metadata(location.map_or(Metadata::Null, Metadata::Node));
        self.arguments.iter().all(|it| matches!(it, Operand::Metadata(_))).then_some(())?;
        // As an argument, `!{null}` means `!{}`.
        let nodes = &mut self.upgrader.module.nodes;
        if let Some(value) = self.arguments.first_mut()
            && value.node().is_some_and(|it| nodes.operands_of(it) == [Metadata::Null])
        {
            *value =
                Operand::Metadata(Metadata::Node(nodes.add(NodeKind::Tuple, &[], self.old.offset)));
        }
        let operands =
            Span::append(&mut self.body.operands, self.arguments.iter().copied().chain([location]));
        self.edit.record = Some(Record { kind, operands });
        Some(())
    }

    /// A cast, unless the value has the type already.
    pub fn cast(&mut self, opcode: Opcode, value: Operand, ty: Type) -> Option<Operand> {
        let from = self.type_of(value);
        if from == ty {
            return Some(value);
        }
        self.module().is_valid_cast(opcode, from, ty).then_some(())?;
        // The final result has to be an instruction, but LLVM folds those before it.
        Some(match (value.constant(), opcode) {
            (Some(constant), Opcode::ZExt)
                if ty != self.old.ty || self.edit.instructions.is_empty() =>
            {
                let number = self.module().unsigned(constant)?;
                self.integer(ty, number as i64)
            }
            (Some(constant), _) if ty != self.old.ty => Operand::Constant(
                self.module().make_expression(ty, opcode, Flags::empty(), &[constant]),
            ),
            _ => self.emit(opcode, ty, &[value], Detail::None),
        })
    }

    pub fn compare_with_zero(&mut self, predicate: Predicate, value: Operand) -> Operand {
        let known = value.constant().and_then(|it| self.module().constants.integer(it));
        if let (Predicate::Ne, Some(number)) = (predicate, known) {
            return self.integer(Type::I1, (number != 0).into());
        }
        let zero = self.integer(self.type_of(value), 0);
        self.emit(Opcode::ICmp, Type::I1, &[value, zero], Detail::Compare(predicate))
    }

    pub fn call(&mut self, name: &str, result: Type, arguments: &[Operand]) -> Option<Operand> {
        let callee = self.declare(name, result, arguments)?;
        let signature = self.module().globals[callee].value_type;
        let address = Operand::Constant(self.module().globals[callee].address);
        let site = self.body.calls.push(Call {
            signature,
            convention: Convention::C,
            tail: None,
            attributes: Attributes::NONE,
            argument_count: arguments.len() as u32,
            bundles: Span::default(),
        });
        Some(self.emit(Opcode::Call, result, &[&[address], arguments].concat(), Detail::Call(site)))
    }

    fn declare(&mut self, name: &str, result: Type, arguments: &[Operand]) -> Option<Global> {
        let types: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let signature = self.module().types.function(result, &types, false);
        self.upgrader.declare_named(name, signature, self.old.offset)
    }

    /// Calls an intrinsic on [`Self::arguments`], in place of the old call and under its name.
    pub fn call_again(&mut self, name: &str) -> Option<()> {
        self.keep_name();
        self.call(name, self.old.ty, &self.arguments.clone()).map(drop)
    }

    /// The attributes of the old call.
    pub fn old_attributes(&self) -> Attributes {
        self.body.call_of(&self.old).map_or(Attributes::NONE, |call| call.attributes)
    }

    /// Gives the latest call these attributes, and the old one's other properties.
    pub fn inherit(&mut self, attributes: Attributes) -> Option<()> {
        let Call { tail, convention, .. } = *self.body.call_of(&self.old)?;
        let last = self.edit.instructions.last_mut()?;
        last.attachments = self.old.attachments;
        let Detail::Call(site) = last.detail else { return None };
        self.body.calls[site] = Call { tail, convention, attributes, ..self.body.calls[site] };
        Some(())
    }

    /// An `atomicrmw` on the first argument, or without `update` a `cmpxchg`.
    pub fn atomic(
        &mut self,
        update: Option<Update>,
        values: &[Operand],
        ordering: Ordering,
        scope: &str,
    ) -> Option<Operand> {
        let (pointer, ty) = (self.argument(0)?, self.type_of(*values.first()?));
        let pointer_type = self.type_of(pointer);
        let module = self.module();
        module.types.address_space(pointer_type)?;
        let access = MemoryAccess {
            alignment: Alignment::at_least(module.extent(ty)?.stored_bytes()),
            update,
            ordering: Some(ordering),
            failure_ordering: update.is_none().then_some(ordering),
            scope: (!scope.is_empty()).then(|| module.symbols.intern(scope.as_bytes())),
        };
        let (opcode, result) = match update {
            Some(_) => (Opcode::AtomicRmw, ty),
            None => (Opcode::CmpXchg, module.types.structure(&[ty, Type::I1], false)),
        };
        Some(self.emit(opcode, result, &[&[pointer], values].concat(), Detail::Access(access)))
    }
}

/// Puts a function's replacements in place.
pub fn splice(body: &mut Body, mut edits: Vec<Edit>, symbols: &mut Symbols) {
    let mut names = Names::of(body);
    for edit in &mut edits {
        if let Some(old) = body.instructions[edit.index].result.filter(|_| !edit.keeps_name) {
            names.taken.remove(&body.locals[old].printed);
        }
        edit.instructions
            .iter()
            .filter_map(|it| it.result)
            .for_each(|it| names.make_unique(&mut body.locals[it], symbols));
        if let (Some(old), Some(last)) =
            (body.instructions[edit.index].result, edit.instructions.last_mut())
            && let Some(new) = last.result.replace(old)
            && !edit.keeps_name
        {
            body.locals[old].printed = body.locals[new].printed;
        }
    }
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.index));
    let (old_instructions, old_records) =
        (std::mem::take(&mut body.instructions), std::mem::take(&mut body.records));
    for block in body.blocks.ids() {
        let (first, mut first_record) = (body.instructions.len(), body.records.len());
        for index in body.blocks[block].instructions.range() {
            body.records.extend_from_slice(&old_records[old_instructions[index].records.range()]);
            let edit = edits.pop_if(|edit| edit.index == index);
            body.records.extend(edit.as_ref().and_then(|edit| edit.record));
            for &instruction in
                edit.as_ref().map_or(&old_instructions[index..=index], |edit| &edit.instructions)
            {
                let records = Span::new(first_record..body.records.len());
                first_record = body.records.len();
                body.instructions.push(Instruction { records, ..instruction });
            }
        }
        body.blocks[block].instructions = Span::new(first..body.instructions.len());
    }
    body.renumber();
}

/// The names that a function uses. A clash gets a number that counts up through the function.
struct Names {
    taken: FxHashSet<Spelling>,
    last_suffix: u32,
}

impl Names {
    fn of(body: &Body) -> Self {
        Self {
            taken: body.locals.iter().filter_map(|local| local.spelling).collect(),
            last_suffix: 0,
        }
    }

    fn make_unique(&mut self, local: &mut LocalData, symbols: &mut Symbols) {
        let Some(stem) = local.printed.name() else { return };
        while !self.taken.insert(local.printed) {
            self.last_suffix += 1;
            let name = [&symbols[stem], self.last_suffix.to_string().as_bytes()].concat();
            local.printed = Spelling::Named(symbols.intern(&name));
        }
    }
}
