//! A module: its globals, and the tables that everything else in it is interned in.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::attribute::{AttributeSets, Attributes, Kind};
use super::body::{Body, LocalData};
use super::constant::{Const, ConstData, Constants, InlineAsm};
use super::convention::Convention;
use super::instruction::{Instruction, Operand};
use super::intrinsic::Intrinsic;
use super::keyword::keywords;
use super::layout::{DataLayout, Extent};
use super::metadata::{Attachment, Nodes};
use super::numbering::Numbering;
use super::text::{Spelling, Symbol, Symbols};
use super::types::{Signature, Type, Types};
use crate::frontend::Context;
use crate::gpu::{Architecture, Triple};
use crate::releases::Dialect;
use crate::support::id::{Id, IdVec, define_id};

define_id! {
    /// A function, variable, alias or ifunc, numbered by first mention.
    pub struct Global;
}

/// A module that has been read, upgraded and verified. It borrows nothing from its source.
pub struct Module {
    pub(in crate::ir) dialect: Dialect,
    pub(in crate::ir) symbols: Symbols,
    pub(in crate::ir) types: Types,
    pub(in crate::ir) constants: Constants,
    pub(in crate::ir) attributes: AttributeSets,
    pub(in crate::ir) nodes: Nodes,
    pub(in crate::ir) header: Header,
    pub(in crate::ir) triple: Triple,
    pub(in crate::ir) layout: DataLayout,
    pub(in crate::ir) globals: IdVec<Global, GlobalData>,
    pub(in crate::ir) global_names: FxHashMap<Spelling, Global>,
    /// The globals that print, in order.
    pub(in crate::ir) order: Vec<Global>,
    /// The functions with a body, in order.
    pub(in crate::ir) defined: Vec<Global>,
    pub(in crate::ir) comdats: FxHashMap<Symbol, Selection>,
    /// What LLVM warns of while reading.
    pub(in crate::ir) notes: String,
    pub(in crate::ir) numbering: OnceCell<Numbering>,
}

/// What a module says about itself.
#[derive(Default)]
pub struct Header {
    /// The name of the input.
    pub id: Vec<u8>,
    pub source_name: Option<Symbol>,
    pub triple: Vec<u8>,
    /// `None` if it is up to a triple whose layout we do not know.
    pub layout: Option<Vec<u8>>,
    /// Each `module asm`, with its properties as they print.
    pub assembly: Vec<(Vec<u8>, Vec<u8>)>,
}

keywords! {
    /// How a global is linked.
    pub enum Linkage {
        External = b"external", ExternWeak = b"extern_weak", Private = b"private",
        Internal = b"internal", AvailableExternally = b"available_externally",
        LinkOnce = b"linkonce", LinkOnceOdr = b"linkonce_odr", Weak = b"weak", WeakOdr = b"weak_odr",
        Common = b"common", Appending = b"appending",
    }
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may choose a different definition.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::Weak | Self::LinkOnce | Self::Common | Self::ExternWeak)
    }

    pub fn can_declare(self) -> bool {
        matches!(self, Self::External | Self::ExternWeak)
    }
}

keywords! {
    /// Who can see a global.
    pub enum Visibility { Default = b"default", Hidden = b"hidden", Protected = b"protected", }
}

keywords! {
    /// A global's DLL storage class.
    pub enum Storage { Import = b"dllimport", Export = b"dllexport", }
}

keywords! {
    /// The models of `thread_local(...)`.
    pub enum ThreadModel {
        LocalDynamic = b"localdynamic", InitialExec = b"initialexec", LocalExec = b"localexec",
    }
}

keywords! {
    /// How little a global's address matters.
    pub enum UnnamedAddress { Global = b"unnamed_addr", Local = b"local_unnamed_addr", }
}

keywords! {
    /// How the linker chooses among comdats.
    pub enum Selection {
        Any = b"any", ExactMatch = b"exactmatch", Largest = b"largest",
        NoDeduplicate = b"nodeduplicate", SameSize = b"samesize",
    }
}

keywords! {
    /// The trailing clauses of a global, in the order that they print.
    pub enum Clause {
        Section = b"section", Partition = b"partition", CodeModel = b"code_model",
        NoSanitizeAddress = b"no_sanitize_address", NoSanitizeHwAddress = b"no_sanitize_hwaddress",
        SanitizeMemTag = b"sanitize_memtag", DynamicInit = b"sanitize_address_dyninit",
        Comdat = b"comdat", Align = b"align", PreferredAlign = b"prefalign", Collector = b"gc",
        Prefix = b"prefix", Prologue = b"prologue", Personality = b"personality",
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ClauseValue {
    None,
    Text(Symbol),
    Number(u64),
    Constant(Const),
}

/// The keywords in front of a global.
#[derive(Clone, Copy, Debug, Default)]
pub struct Qualifiers {
    pub linkage: Option<Linkage>,
    pub is_dso_local: bool,
    pub visibility: Option<Visibility>,
    pub storage: Option<Storage>,
    pub thread_local: Option<Option<ThreadModel>>,
    pub unnamed_address: Option<UnnamedAddress>,
}

impl Qualifiers {
    pub fn linkage(self) -> Linkage {
        self.linkage.unwrap_or(Linkage::External)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    /// Mentioned, but not defined; or removed by an upgrade.
    Missing,
    Variable {
        is_constant: bool,
        is_externally_initialized: bool,
        initializer: Option<Const>,
    },
    Alias(Const),
    IFunc(Const),
    Function,
}

pub struct GlobalData {
    pub spelling: Spelling,
    pub kind: GlobalKind,
    /// The pointer to it.
    pub address: Const,
    pub value_type: Type,
    pub qualifiers: Qualifiers,
    pub convention: Convention,
    pub attributes: Attributes,
    /// In order, each at most once.
    pub clauses: Vec<(Clause, ClauseValue)>,
    pub attachments: Vec<Attachment>,
    pub body: Option<Box<Body>>,
    /// Its name starts with `llvm.`.
    pub has_reserved_name: bool,
    pub intrinsic: Option<Intrinsic>,
    /// Where it is defined, or else first mentioned.
    pub offset: u32,
}

impl GlobalData {
    pub fn clause(&self, wanted: Clause) -> Option<ClauseValue> {
        self.clauses.iter().find(|(clause, _)| *clause == wanted).map(|&(_, value)| value)
    }

    pub fn set_clause(&mut self, clause: Clause, value: ClauseValue) {
        self.clauses.retain(|(other, _)| *other != clause);
        self.clauses.push((clause, value));
        self.clauses.sort_by_key(|&(clause, _)| clause);
    }

    /// Whether this is a variable, an alias or an ifunc.
    pub fn is_data(&self) -> bool {
        !matches!(self.kind, GlobalKind::Function | GlobalKind::Missing)
    }

    /// Its initializer, or what it is another name for.
    pub fn definition(&self) -> Option<Const> {
        match self.kind {
            GlobalKind::Variable { initializer, .. } => initializer,
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => Some(target),
            _ => None,
        }
    }

    pub fn is_declaration(&self) -> bool {
        match self.kind {
            GlobalKind::Variable { initializer, .. } => initializer.is_none(),
            GlobalKind::Function => self.body.is_none(),
            _ => false,
        }
    }
}

impl Module {
    pub(in crate::ir) fn new(context: Context<'_>, triple: Triple) -> Self {
        Self {
            dialect: context.dialect,
            symbols: Symbols::new(),
            types: Types::new(),
            constants: Constants::new(),
            attributes: AttributeSets::new(),
            nodes: Nodes::default(),
            header: Header { id: context.source_name.into(), ..Header::default() },
            triple,
            layout: DataLayout::default(),
            globals: IdVec::default(),
            global_names: FxHashMap::default(),
            order: Vec::new(),
            defined: Vec::new(),
            comdats: FxHashMap::default(),
            notes: String::new(),
            numbering: OnceCell::new(),
        }
    }

    /// Adds a global that is yet to be defined. `pointer` is the type of its address.
    pub(in crate::ir) fn add_global(
        &mut self,
        spelling: Spelling,
        pointer: Type,
        offset: u32,
    ) -> Global {
        let global = Global::new(self.globals.len());
        let name = spelling.name().map_or(&[][..], |name| &self.symbols[name]);
        self.global_names.insert(spelling, global);
        self.globals.push(GlobalData {
            spelling,
            kind: GlobalKind::Missing,
            address: self.constants.intern(pointer, ConstData::Global(global)),
            value_type: Type::VOID,
            qualifiers: Qualifiers::default(),
            convention: Convention::C,
            attributes: Attributes::NONE,
            clauses: Vec::new(),
            attachments: Vec::new(),
            body: None,
            has_reserved_name: name.starts_with(b"llvm."),
            intrinsic: None,
            offset,
        })
    }

    /// Appends a function's declaration.
    pub(in crate::ir) fn add_function(
        &mut self,
        spelling: Spelling,
        ty: Type,
        offset: u32,
    ) -> Global {
        let pointer = self.types.pointer_to(ty, self.layout.program_space);
        let function = self.add_global(spelling, pointer, offset);
        (self.globals[function].kind, self.globals[function].value_type) =
            (GlobalKind::Function, ty);
        self.order.push(function);
        function
    }

    pub fn string_attribute(&self, function: Global, key: &str) -> Option<&[u8]> {
        self.string_in(self.globals[function].attributes.function, key)
    }

    /// Whether a call or its callee has a function attribute.
    pub(in crate::ir) fn call_has(
        &self,
        instruction: &Instruction,
        body: &Body,
        kind: Kind,
    ) -> bool {
        let own = body.call_of(instruction).map(|call| call.attributes);
        let inherited = self.callee(instruction, body).map(|callee| callee.attributes);
        own.into_iter().chain(inherited).any(|it| self.attributes.has(it.function, kind))
    }

    pub(in crate::ir) fn inline_asm(
        &self,
        instruction: &Instruction,
        body: &Body,
    ) -> Option<InlineAsm> {
        body.call_of(instruction)?;
        match self.constants[body.operands_of(instruction)[0].constant()?] {
            ConstData::InlineAsm(asm) => Some(asm),
            _ => None,
        }
    }

    /// The functions with a body, and their bodies.
    pub(in crate::ir) fn bodies(&self) -> impl Iterator<Item = (Global, &Body)> {
        self.defined.iter().filter_map(|&it| Some((it, self.globals[it].body.as_deref()?)))
    }

    /// Runs `edit` on each body, which is out of the module meanwhile.
    pub(in crate::ir) fn edit_bodies(
        &mut self,
        mut edit: impl FnMut(&mut Self, Global, &mut Body),
    ) {
        for index in 0..self.defined.len() {
            let function = self.defined[index];
            if let Some(mut body) = self.globals[function].body.take() {
                edit(self, function, &mut body);
                self.globals[function].body = Some(body);
            }
        }
    }

    pub(in crate::ir) fn signature_of(&self, function: Global) -> Option<Signature> {
        self.types.signature(self.globals[function].value_type)
    }

    pub(in crate::ir) fn extent(&self, ty: Type) -> Option<Extent> {
        self.layout.extent(ty, &self.types)
    }

    pub(in crate::ir) fn is_scalable(&self, ty: Type) -> bool {
        self.extent(ty).map_or_else(|| self.types.holds_scalable_vector(ty), |it| it.scalable)
    }

    #[inline]
    pub(in crate::ir) fn type_of(&self, operand: Operand, body: &Body) -> Type {
        match operand {
            Operand::Local(local) => body.locals[local].ty,
            Operand::Constant(constant) => self.constants.type_of(constant),
            Operand::Metadata(_) => Type::METADATA,
        }
    }

    /// The global that a call, invoke or callbr names, whatever its type.
    pub(in crate::ir) fn called_global(
        &self,
        instruction: &Instruction,
        body: &Body,
    ) -> Option<Global> {
        body.call_of(instruction)?;
        self.constants.global(body.operands_of(instruction)[0].constant()?)
    }

    /// The function that is called, if the call gives it its own type.
    pub(in crate::ir) fn callee(
        &self,
        instruction: &Instruction,
        body: &Body,
    ) -> Option<&GlobalData> {
        let callee = &self.globals[self.called_global(instruction, body)?];
        let matches = callee.value_type == body.call_of(instruction)?.signature;
        (callee.kind == GlobalKind::Function && matches).then_some(callee)
    }

    /// The name of the known intrinsic that is called, without `llvm.` and suffixes.
    pub(in crate::ir) fn called_intrinsic(
        &self,
        instruction: &Instruction,
        body: &Body,
    ) -> Option<&'static str> {
        self.callee(instruction, body)?.intrinsic.map(Intrinsic::name)
    }

    /// The local that a `blockaddress` names.
    pub(in crate::ir) fn addressed_block(
        &self,
        function: Const,
        block: Spelling,
    ) -> Option<&LocalData> {
        self.globals[self.constants.global(function)?].body.as_ref()?.spelt(block)
    }

    pub(in crate::ir) fn is_amdgpu(&self) -> bool {
        matches!(self.triple.architecture, Architecture::Amdgcn | Architecture::R600)
    }

    /// Empty for an unnamed global.
    pub fn global_name(&self, global: Global) -> &[u8] {
        self.globals[global].spelling.name().map_or(&[], |name| &self.symbols[name])
    }
}
