//! Metadata nodes and attachments.

use rustc_hash::FxHashMap;

use super::constant::Const;
use super::debug_schema::Schema;
use super::instruction::{Local, Span};
use super::module::Module;
use super::text::Symbol;
use crate::support::digits::parse_number;
use crate::support::id::{IdVec, define_id};
use crate::support::source::DebugLocation;

define_id! {
    /// A metadata node. [`Nodes::canonical`] gives the one that stands for all that equal it.
    pub struct Node;
}

/// An operand of a node, a debug record or a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    /// `null`, or a field that is left out.
    Null,
    String(Symbol),
    Node(Node),
    Constant(Const),
    Local(Local),
    /// A number, a keyword or some flags in debug information, as they print.
    Word(Symbol),
}

impl Metadata {
    pub fn node(self) -> Option<Node> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    pub fn constant(self) -> Option<Const> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// Mentioned, but not yet defined.
    Missing,
    Tuple,
    Expression,
    ArgumentList,
    /// It has an operand for each field of its schema.
    Debug(Schema),
}

#[derive(Clone, Copy, Debug)]
pub struct NodeData {
    pub kind: NodeKind,
    pub distinct: bool,
    pub operands: Span,
    /// Where it is defined, or else first mentioned.
    pub offset: u32,
}

/// `!kind !7` after an instruction or a global.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    pub kind: AttachmentKind,
    pub node: Node,
}

/// Attachments print in the order of their kinds: LLVM's own, then others as they first appear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AttachmentKind {
    rank: u32,
    pub name: Symbol,
}

/// How a module flag merges with another of its name.
pub mod behaviour {
    pub const ERROR: u64 = 1;
    pub const WARNING: u64 = 2;
    pub const REQUIRE: u64 = 3;
    pub const OVERRIDE: u64 = 4;
    pub const APPEND: u64 = 5;
    pub const APPEND_UNIQUE: u64 = 6;
    pub const MAX: u64 = 7;
    pub const MIN: u64 = 8;
}

const FIXED_KINDS: &str = "dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope \
    noalias nontemporal llvm.mem.parallel_loop_access nonnull dereferenceable \
    dereferenceable_or_null make.implicit unpredictable invariant.group align llvm.loop type \
    section_prefix absolute_symbol associated callees irr_loop llvm.access.group callback \
    llvm.preserve.access.index vcall_visibility noundef annotation nosanitize func_sanitize exclude \
    memprof callsite kcfi_type pcsections DIAssignID coro.outside.frame mmra noalias.addrspace \
    callee_type nofree captures alloc_token implicit.ref nofpclass call_target inline_history \
    elf_section_properties guid mem.cache_hint block.uniformity.profile callgraph";

/// The metadata of one module.
#[derive(Default)]
pub struct Nodes {
    pub data: IdVec<Node, NodeData>,
    pub operands: Vec<Metadata>,
    pub numbered: FxHashMap<u32, Node>,
    /// `!name = !{...}`, in order.
    pub named: Vec<(Symbol, Vec<Node>)>,
    /// Whether composite types with one identifier are one type, as in `opt` but not in `llc`.
    pub merges_identified_types: bool,
    /// What each node that repeats another has been merged into.
    merged: FxHashMap<Node, Node>,
    kinds: FxHashMap<Symbol, u32>,
}

impl Nodes {
    pub fn add(&mut self, kind: NodeKind, operands: &[Metadata], offset: u32) -> Node {
        let operands = Span::append(&mut self.operands, operands.iter().copied());
        self.data.push(NodeData { kind, distinct: false, operands, offset })
    }

    pub fn is_empty(&self) -> bool {
        self.data.len() == 0 && self.named.is_empty()
    }

    pub fn operands_of(&self, node: Node) -> &[Metadata] {
        &self.operands[self.data[node].operands.range()]
    }

    pub fn canonical(&self, node: Node) -> Node {
        self.merged.get(&node).copied().unwrap_or(node)
    }

    pub fn schema(&self, node: Node) -> Option<Schema> {
        if let NodeKind::Debug(schema) = self.data[node].kind { Some(schema) } else { None }
    }

    /// A field of a debug node. `Null` if the node has none of that name.
    pub fn field(&self, node: Node, name: &str) -> Metadata {
        let index = self.schema(node).and_then(|schema| schema.field_index(name.as_bytes()));
        index.map_or(Metadata::Null, |index| self.operands_of(node)[index])
    }

    /// Makes one distinct node of the composite types that share an identifier, as `opt` does.
    pub fn merge_identified_types(&mut self) {
        self.merges_identified_types = true;
        let mut known = FxHashMap::default();
        let mut types: Vec<_> =
            self.data.ids().filter(|&it| self.schema(it) == Some(Schema::CompositeType)).collect();
        types.sort_by_key(|&node| self.data[node].offset);
        for node in types {
            let Metadata::String(identifier) = self.field(node, "identifier") else { continue };
            self.data[node].distinct = true;
            let first = *known.entry(identifier).or_insert(node);
            if first != node && self.field(first, "tag") == self.field(node, "tag") {
                // A definition completes an earlier declaration.
                if self.field(first, "elements") == Metadata::Null {
                    self.data[first].operands = self.data[node].operands;
                }
                self.merged.insert(node, first);
            }
        }
    }

    /// Merges equal nodes, children first, and makes a node that contains itself distinct.
    pub fn merge_equal(&mut self) {
        let mut known = FxHashMap::default();
        let mut entered = IdVec::filled(false, self.data.len());
        let mut stack = Vec::new();
        for root in self.data.ids() {
            stack.push((root, false));
            while let Some((node, children_done)) = stack.pop() {
                let range = self.data[node].operands.range();
                let children = self.operands[range.clone()].iter().filter_map(|it| it.node());
                if !children_done {
                    if !std::mem::replace(&mut entered[node], true) {
                        stack.push((node, true));
                        // A distinct node is equal only to itself, so it need not come first.
                        let is_due = |&child: &Node| !entered[child] && !self.data[child].distinct;
                        stack.extend(children.filter(is_due).map(|child| (child, false)));
                    }
                    continue;
                }
                self.data[node].distinct |= children.clone().any(|child| child == node);
                if !self.data[node].distinct {
                    let canonical = |&operand: &Metadata| match operand {
                        Metadata::Node(child) => Metadata::Node(self.canonical(child)),
                        other => other,
                    };
                    let operands: Vec<_> = self.operands[range].iter().map(canonical).collect();
                    let first = *known.entry((self.data[node].kind, operands)).or_insert(node);
                    if first != node {
                        self.merged.insert(node, first);
                    }
                }
            }
        }
    }
}

impl Module {
    pub(in crate::ir) fn attachment_kind(&mut self, text: &[u8]) -> AttachmentKind {
        let name = self.symbols.intern(text);
        let next = (FIXED_KINDS.len() + self.nodes.kinds.len()) as u32;
        let fixed = || FIXED_KINDS.split(' ').position(|kind| kind.as_bytes() == text);
        let rank =
            self.nodes.kinds.entry(name).or_insert_with(|| fixed().map_or(next, |at| at as u32));
        AttachmentKind { rank: *rank, name }
    }

    pub(in crate::ir) fn attached(&self, attachments: &[Attachment], kind: &str) -> Option<Node> {
        let is_wanted = |it: &&Attachment| self.symbols[it.kind.name] == *kind.as_bytes();
        attachments.iter().find(is_wanted).map(|attachment| attachment.node)
    }

    pub(in crate::ir) fn named_metadata(&self, name: &str) -> &[Node] {
        let found = self.nodes.named.iter().find(|(it, _)| self.symbols[*it] == *name.as_bytes());
        found.map_or(&[], |(_, nodes)| nodes)
    }

    /// The text of a string or a word.
    pub(in crate::ir) fn metadata_text(&self, metadata: Metadata) -> Option<&[u8]> {
        match metadata {
            Metadata::String(text) | Metadata::Word(text) => Some(&self.symbols[text]),
            _ => None,
        }
    }

    pub(in crate::ir) fn metadata_number(&self, metadata: Metadata) -> Option<u64> {
        match metadata {
            Metadata::Word(digits) => parse_number(&self.symbols[digits]),
            _ => self.unsigned(metadata.constant()?),
        }
    }

    /// The value of an entry in `!llvm.module.flags`.
    pub(in crate::ir) fn flag(&self, name: &str) -> Option<Metadata> {
        self.named_metadata("llvm.module.flags").iter().find_map(|&flag| {
            match *self.nodes.operands_of(flag) {
                [_, key, value, ..] if self.metadata_text(key) == Some(name.as_bytes()) => {
                    Some(value)
                }
                _ => None,
            }
        })
    }

    /// A place, and then each call that it was inlined at. Those without a line are left out.
    pub fn debug_locations(&self, location: Option<Node>) -> Vec<DebugLocation> {
        const DEEPEST: usize = 64;
        let places =
            std::iter::successors(location, |&it| self.nodes.field(it, "inlinedAt").node());
        places.take(DEEPEST).filter_map(|place| self.debug_location(place)).collect()
    }

    fn debug_location(&self, location: Node) -> Option<DebugLocation> {
        let number = |name| self.metadata_number(self.nodes.field(location, name));
        let scope = self.nodes.field(location, "scope").node()?;
        let file = self.nodes.field(scope, "file").node()?;
        let name = self.metadata_text(self.nodes.field(file, "filename"))?;
        let directory = self.metadata_text(self.nodes.field(file, "directory"));
        Some(DebugLocation {
            file: String::from_utf8_lossy(name).into_owned(),
            directory: String::from_utf8_lossy(directory.unwrap_or_default()).into_owned(),
            line: number("line").filter(|&line| line != 0)? as u32,
            column: number("column").unwrap_or(0) as u32,
        })
    }
}
