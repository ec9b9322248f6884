//! The metadata of alias analysis: type-based tags, and scopes.

use rustc_hash::FxHashSet;

use super::{MAX_CHAIN, Verdict, ensure};
use crate::ir::model::constant::ConstData;
use crate::ir::model::metadata::{Metadata, Node};
use crate::ir::model::module::Module;
use crate::ir::model::types::Type;

/// A node of a type tree that is not its root.
struct TreeType {
    /// Each with its offset, rising. A scalar's only member is its parent.
    members: Vec<(Node, u64)>,
    /// The type of the offsets, if any is written.
    offset_type: Option<Type>,
}

impl Module {
    /// A tag is `base, access, offset`, then a size in the newer format, then a flag if it likes.
    pub(super) fn verify_type_tag(&self, tag: Node) -> Verdict {
        let &[Metadata::Node(base), Metadata::Node(access), offset, ref rest @ ..] =
            self.nodes.operands_of(tag)
        else {
            return Err("a TBAA tag needs a base type, an access type and an offset");
        };
        let has_sizes = matches!(self.nodes.operands_of(access), [Metadata::Node(_), _, _, ..]);
        let flag = match rest {
            [size, flag @ ..] if has_sizes && self.is_integer(*size) => flag,
            _ if has_sizes => return Err("this TBAA tag needs the size of the access"),
            flag => flag,
        };
        ensure(
            flag.len() < 2
                && flag.iter().all(|&it| matches!(self.metadata_number(it), Some(0 | 1))),
            "a TBAA tag can only end in a flag that is 0 or 1",
        )?;
        ensure(
            has_sizes || self.is_scalar_type(access),
            "what a TBAA tag accesses has to be a scalar",
        )?;
        let start = self.typed_number(offset).ok_or("a TBAA offset must be an integer")?;
        self.follow_path(base, self.nodes.canonical(access), start, has_sizes)
    }

    /// Goes from member to member, and must pass the access type with no offset left.
    fn follow_path(
        &self,
        mut node: Node,
        access: Node,
        (offset_type, mut offset): (Type, u64),
        has_sizes: bool,
    ) -> Verdict {
        let (mut path, mut is_scalar) = (FxHashSet::default(), false);
        while self.nodes.operands_of(node).len() >= 2 && !(has_sizes && path.contains(&access)) {
            node = self.nodes.canonical(node);
            ensure(path.insert(node) && path.len() < MAX_CHAIN, "a TBAA type contains itself")?;
            is_scalar = is_scalar || self.is_scalar_type(node);
            if self.nodes.operands_of(node).len() == 2 && !is_scalar {
                // LLVM gives up here without a word.
                return Ok(());
            }
            let ty = self.tree_type(node, has_sizes).ok_or("malformed TBAA type")?;
            ensure(
                offset == 0 || node != access && !is_scalar,
                "a TBAA offset points into a scalar",
            )?;
            ensure(
                ty.offset_type.is_none_or(|it| it == offset_type),
                "the offsets of a TBAA path differ in width",
            )?;
            match ty.members.iter().rfind(|&&(_, start)| start <= offset) {
                Some(&(member, start)) => (node, offset) = (member, offset - start),
                None if has_sizes && node == access => break,
                None => return Err("no member of a TBAA type lies at this offset"),
            }
        }
        ensure(path.contains(&access), "the TBAA path does not lead to the access type")
    }

    /// `name, (member, offset)...`, or with sizes `parent, size, name, (member, offset, size)...`.
    fn tree_type(&self, node: Node, has_sizes: bool) -> Option<TreeType> {
        let only = |parent| Some(TreeType { members: vec![(parent, 0)], offset_type: None });
        let (fields, stride) = match *self.nodes.operands_of(node) {
            [_, Metadata::Node(parent)] => return only(parent),
            [Metadata::Node(parent), size, _] if has_sizes && self.is_integer(size) => {
                return only(parent);
            }
            [_, size, _, ref fields @ ..] if has_sizes && self.is_integer(size) => (fields, 3),
            [Metadata::String(_), ref fields @ ..] if !has_sizes => (fields, 2),
            _ => return None,
        };
        let mut ty = TreeType { members: Vec::new(), offset_type: None };
        for field in fields.chunks(stride) {
            let (width, offset) = self.typed_number(*field.get(1)?)?;
            let fits = *ty.offset_type.get_or_insert(width) == width
                && self.is_integer(*field.get(stride - 1)?);
            ty.members.push((field[0].node().filter(|_| fits)?, offset));
        }
        ty.members.is_sorted_by_key(|&(_, offset)| offset).then_some(ty)
    }

    /// `name, parent` and perhaps a zero, and so on up to a root.
    fn is_scalar_type(&self, node: Node) -> bool {
        let parent = |&node: &Node| match *self.nodes.operands_of(node) {
            [Metadata::String(_), parent] => parent.node(),
            [Metadata::String(_), parent, zero] if self.metadata_number(zero) == Some(0) => {
                parent.node()
            }
            _ => None,
        };
        let top = std::iter::successors(parent(&node), parent).take(MAX_CHAIN).last();
        top.is_some_and(|top| self.nodes.operands_of(top).len() < 2)
    }

    fn typed_number(&self, operand: Metadata) -> Option<(Type, u64)> {
        Some((self.constants.type_of(operand.constant()?), self.metadata_number(operand)?))
    }

    pub(super) fn is_integer(&self, operand: Metadata) -> bool {
        let data = operand.constant().map(|it| self.constants[it]);
        matches!(data, Some(ConstData::Integer(_) | ConstData::WideInteger(_)))
    }

    /// A scope is `name, domain`, and a domain is `name`. Each may end in a description.
    pub(super) fn verify_scope_list(&self, list: Node) -> Verdict {
        let after_name = |operand: Metadata| {
            let (&name, rest) = self.nodes.operands_of(operand.node()?).split_first()?;
            (name == operand || matches!(name, Metadata::String(_))).then_some(rest)
        };
        let is_description = |rest: &[Metadata]| matches!(rest, [] | [Metadata::String(_)]);
        let is_scope = |&scope: &Metadata| {
            matches!(after_name(scope), Some([domain, rest @ ..])
                if is_description(rest) && after_name(*domain).is_some_and(is_description))
        };
        ensure(
            self.nodes.operands_of(list).iter().all(is_scope),
            "each scope in this list needs a name, and a domain that has one",
        )
    }
}
