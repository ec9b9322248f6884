//! Global variables, aliases, ifuncs and the headers of functions.

use smallvec::SmallVec;

use super::lexer::Token;
use super::{Parser, claim_number, invalid, require};
use crate::ir::model::attribute::{AttributeSet, Attributes, Kind, Place};
use crate::ir::model::body::Definition;
use crate::ir::model::instruction::Opcode;
use crate::ir::model::keyword::Keyword;
use crate::ir::model::module::{
    Clause, ClauseValue, Global, GlobalKind, Linkage, Qualifiers, Storage, Visibility,
};
use crate::ir::model::text::{Spelling, Symbol};
use crate::ir::model::types::Type;
use crate::support::error::Result;

const CODE_MODELS: [&[u8]; 5] = [b"tiny", b"small", b"kernel", b"medium", b"large"];

impl Parser<'_> {
    /// Linkage, preemption, visibility and storage class.
    fn qualifiers(&mut self) -> Result<Qualifiers> {
        let offset = self.offset();
        let linkage: Option<Linkage> = self.eat_keyword();
        let is_dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        let visibility = self.eat_keyword().filter(|&it| it != Visibility::Default);
        let storage = self.eat_keyword();
        let is_exposed = visibility.is_some() || storage.is_some();
        require(
            !(is_exposed && linkage.is_some_and(Linkage::is_local)),
            offset,
            "symbol with local linkage must have default visibility and storage class",
        )?;
        let is_imported = storage == Some(Storage::Import);
        require(
            !(is_dso_local && is_imported),
            offset,
            "dso_local and DLL storage class mismatch",
        )?;
        Ok(Qualifiers { linkage, is_dso_local, visibility, storage, ..Qualifiers::default() })
    }

    /// Creates a global, or completes the one that earlier text mentions.
    fn define_global(&mut self, spelling: Spelling, pointer: Type, offset: u32) -> Result<Global> {
        let written = Some(spelling).filter(|it| *it != Spelling::Named(Symbol::EMPTY));
        let spelling =
            claim_number(&mut self.next_global_number, written, self.context.dialect, offset)?;
        let module = &mut *self.module;
        let known = module.global_names.get(&spelling).copied();
        let global = known.unwrap_or_else(|| module.add_global(spelling, pointer, offset));
        let data = &mut module.globals[global];
        let name = || spelling.display(b'@', &module.symbols);
        if data.kind != GlobalKind::Missing {
            return invalid(offset, format!("redefinition of global '{}'", name()));
        }
        if module.constants.type_of(data.address) != pointer {
            return invalid(
                data.offset,
                format!("'{}' is defined with another type of address", name()),
            );
        }
        data.offset = offset;
        module.order.push(global);
        Ok(global)
    }

    /// `@name = ...`.
    pub(super) fn global_definition(&mut self) -> Result<()> {
        let offset = self.offset();
        let spelling = self.spelling()?;
        self.expect(b'=')?;
        let mut qualifiers = self.qualifiers()?;
        if self.eat_word("thread_local") {
            let model =
                self.at(b'(').then(|| self.parenthesized(|it| it.keyword("thread-local model")));
            qualifiers.thread_local = Some(model.transpose()?);
        }
        qualifiers.unnamed_address = self.eat_keyword();
        let (value_type, pointer, kind) = match self.word() {
            b"alias" | b"ifunc" => self.indirect_symbol()?,
            _ => self.variable(qualifiers)?,
        };
        let global = self.define_global(spelling, pointer, offset)?;
        let data = &mut self.module.globals[global];
        (data.value_type, data.kind, data.qualifiers) = (value_type, kind, qualifiers);
        let is_variable = matches!(kind, GlobalKind::Variable { .. });
        while self.eat(b',') {
            match Clause::parse(self.word()) {
                Some(clause)
                    if clause == Clause::Partition || is_variable && clause <= Clause::Align =>
                {
                    self.clause(global, clause)?;
                }
                _ if self.lexer.token == Token::MetadataName
                    && !matches!(kind, GlobalKind::Alias(_)) =>
                {
                    self.global_attachment(global)?
                }
                _ => return self.expected("a property of the global"),
            }
        }
        if is_variable {
            self.module.globals[global].attributes.function = self.attributes(Place::Function)?;
        }
        Ok(())
    }

    /// The type of a variable's value, the type of its address, and the rest of it.
    fn variable(&mut self, qualifiers: Qualifiers) -> Result<(Type, Type, GlobalKind)> {
        let space = self.address_space(0)?;
        let is_externally_initialized = self.eat_word("externally_initialized");
        let is_constant = self.eat_word("constant");
        if !is_constant && !self.eat_word("global") {
            return self.expected("'global' or 'constant'");
        }
        let offset = self.offset();
        let ty = self.ty()?;
        let is_valid = !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN)
            && self.module.types.signature(ty).is_none();
        require(is_valid, offset, "invalid type for global variable")?;
        let is_declaration = qualifiers.linkage.is_some_and(Linkage::can_declare);
        let initializer = (!is_declaration).then(|| self.constant(ty)).transpose()?;
        let kind = GlobalKind::Variable { is_constant, is_externally_initialized, initializer };
        Ok((ty, self.module.types.pointer_to(ty, space), kind))
    }

    fn indirect_symbol(&mut self) -> Result<(Type, Type, GlobalKind)> {
        let is_alias = self.word() == b"alias";
        self.lexer.advance();
        let ty = self.ty()?;
        self.expect(b',')?;
        let offset = self.offset();
        let is_untyped = Opcode::parse(self.word()).is_some();
        let target = if is_untyped { self.expression()? } else { self.typed_constant()? };
        let pointer = self.module.constants.type_of(target);
        require(
            self.module.types.is_pointer(pointer),
            offset,
            "an alias or ifunc must have pointer type",
        )?;
        Ok((
            ty,
            pointer,
            if is_alias { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) },
        ))
    }

    fn clause(&mut self, global: Global, clause: Clause) -> Result<()> {
        let offset = self.offset();
        self.require_known_word()?;
        self.lexer.advance();
        let value = match clause {
            Clause::Section | Clause::Partition | Clause::Collector => {
                ClauseValue::Text(self.string()?)
            }
            Clause::CodeModel => {
                require(CODE_MODELS.contains(&self.lexer.text), offset, "expected a code model")?;
                ClauseValue::Text(self.string()?)
            }
            Clause::Align => ClauseValue::Number(self.alignment()?),
            Clause::PreferredAlign => ClauseValue::Number(self.parenthesized(Self::alignment)?),
            Clause::Prefix | Clause::Prologue | Clause::Personality => {
                ClauseValue::Constant(self.typed_constant()?)
            }
            Clause::Comdat => {
                let name = match self.module.globals[global].spelling {
                    _ if self.at(b'(') => {
                        self.parenthesized(|parser| match parser.lexer.token {
                            Token::Comdat => Ok(parser.symbol()),
                            _ => parser.expected("comdat variable"),
                        })?
                    }
                    Spelling::Named(name) => name,
                    Spelling::Numbered(_) => return invalid(offset, "comdat cannot be unnamed"),
                };
                self.references.comdats.push((name, offset));
                ClauseValue::Text(name)
            }
            _ => ClauseValue::None,
        };
        if !matches!(value, ClauseValue::Text(Symbol::EMPTY)) {
            self.module.globals[global].set_clause(clause, value);
        }
        Ok(())
    }

    fn global_attachment(&mut self, global: Global) -> Result<()> {
        let attachment = self.attachment()?;
        let attachments = &mut self.module.globals[global].attachments;
        attachments
            .insert(attachments.partition_point(|it| it.kind <= attachment.kind), attachment);
        Ok(())
    }

    /// From `define` or `declare` on.
    pub(super) fn function(&mut self) -> Result<()> {
        let (offset, is_definition) = (self.offset(), self.word() == b"define");
        self.lexer.advance();
        let mut attachments = Vec::new();
        while !is_definition && self.lexer.token == Token::MetadataName {
            attachments.push(self.attachment()?);
        }
        attachments.sort_by_key(|attachment| attachment.kind);
        let function = self.function_header(offset)?;
        let data = &mut self.module.globals[function];
        data.attachments = attachments;
        let has_valid_linkage = match data.qualifiers.linkage() {
            Linkage::External => true,
            Linkage::ExternWeak => !is_definition,
            Linkage::Common | Linkage::Appending => false,
            _ => is_definition,
        };
        require(has_valid_linkage, offset, "invalid linkage for this function")?;
        if is_definition {
            while self.lexer.token == Token::MetadataName {
                self.global_attachment(function)?;
            }
            self.function_body(function)?;
        }
        self.leave_function(function, is_definition);
        Ok(())
    }

    fn function_header(&mut self, offset: u32) -> Result<Global> {
        let mut qualifiers = self.qualifiers()?;
        let convention = self.convention()?;
        let result = self.attributes(Place::Result)?;
        let result_type = self.type_or_void()?;
        self.require_result_type(result_type, offset)?;
        if !self.at_global() {
            return self.expected("function name");
        }
        let spelling = self.spelling()?;
        let (mut types, mut sets) =
            (SmallVec::<[Type; 8]>::new(), SmallVec::<[AttributeSet; 8]>::new());
        let variadic = self.parameters(|parser| {
            let (offset, ty) = (parser.offset(), parser.parameter_type()?);
            types.push(ty);
            sets.push(parser.attributes(Place::Parameter)?);
            let name = parser.at_local().then(|| parser.spelling()).transpose()?;
            parser.define_local(name, ty, Definition::Argument, offset).map(drop)
        })?;
        self.body.argument_count = types.len();
        qualifiers.unnamed_address = self.eat_keyword();
        let space = self.address_space(self.module.layout.program_space)?;
        let ty = self.module.types.function(result_type, &types, variadic);
        let pointer = self.module.types.pointer_to(ty, space);
        let global = self.define_global(spelling, pointer, offset)?;
        let function = self.attributes(Place::Function)?;
        require(
            !self.module.attributes.has(function, Kind::Builtin),
            offset,
            "'builtin' is only for calls",
        )?;
        let parameters = self.module.attributes.intern_parameters(&sets);
        let data = &mut self.module.globals[global];
        (data.kind, data.qualifiers, data.convention) =
            (GlobalKind::Function, qualifiers, convention);
        data.value_type = ty;
        data.attributes = Attributes { function, result, parameters };
        let mut previous = None;
        while let Some(clause) = Clause::parse(self.word())
            && !(Clause::CodeModel..Clause::Comdat).contains(&clause)
            && previous.replace(clause) < Some(clause)
        {
            self.clause(global, clause)?;
        }
        Ok(global)
    }
}
