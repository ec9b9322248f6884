//! Upgrades of metadata: old alias tags, module flags, and debug information without a version.

use crate::ir::debug_schema::Schema;
use crate::ir::instruction::Span;
use crate::ir::metadata::{Attachment, Metadata, Node, NodeKind};
use crate::ir::module::Module;
use crate::ir::types::Type;

const DEBUG_INFO_VERSION: u64 = 3;

/// A `!tbaa` that names only a type becomes an access to that type at offset 0.
pub fn upgrade_type_tags(module: &mut Module) {
    let Some(kind) = module.symbols.find(b"tbaa") else { return };
    module.edit_bodies(|module, _, body| {
        for attachment in body.attachments.iter_mut().filter(|it| it.kind.name == kind) {
            let (node, offset) = (attachment.node, module.nodes.data[attachment.node].offset);
            let zero = Metadata::Constant(module.make_zero(Type::I64));
            let tag = match *module.nodes.operands_of(node) {
                [] | [Metadata::Node(_), _, _, ..] => continue,
                [name, parent, is_constant] => {
                    let ty =
                        Metadata::Node(module.nodes.add(NodeKind::Tuple, &[name, parent], offset));
                    vec![ty, ty, zero, is_constant]
                }
                _ => vec![Metadata::Node(node), Metadata::Node(node), zero],
            };
            attachment.node = module.nodes.add(NodeKind::Tuple, &tag, offset);
        }
    });
}

pub fn upgrade_flags(module: &mut Module) {
    const ERROR: u64 = 1;
    const MAX: u64 = 7;
    const MIN: u64 = 8;
    for flag in module.named_metadata("llvm.module.flags").to_vec() {
        let &[behaviour, key, _] = module.nodes.operands_of(flag) else { continue };
        let first = module.nodes.data[flag].operands.range().start;
        let behaviour = match (
            module.metadata_text(key).unwrap_or_default(),
            module.metadata_number(behaviour),
        ) {
            (b"PIC Level", Some(ERROR | MAX)) => MIN,
            (b"PIE Level", Some(ERROR)) => MAX,
            (b"amdgpu_code_object_version", _) => {
                let renamed = module.symbols.intern(b"amdhsa_code_object_version");
                module.nodes.operands[first + 1] = Metadata::String(renamed);
                continue;
            }
            _ => continue,
        };
        module.nodes.operands[first] =
            Metadata::Constant(module.make_integer(Type::I32, behaviour as i64));
    }
}

/// LLVM drops all debug information, with a warning, unless the module states the right version.
pub fn strip_outdated_debug_info(module: &mut Module, source_name: &str) {
    let version =
        module.flag("Debug Info Version").and_then(|it| module.metadata_number(it)).unwrap_or(0);
    if version != DEBUG_INFO_VERSION && strip_debug_info(module) {
        module.notes += &format!(
            "warning: ignoring debug info with an invalid version ({version}) in {source_name}\n"
        );
    }
}

/// Says whether there was any.
fn strip_debug_info(module: &mut Module) -> bool {
    let (symbols, named_before) = (&module.symbols, module.nodes.named.len());
    module.nodes.named.retain(|(name, _)| {
        !symbols[*name].starts_with(b"llvm.dbg.") && symbols[*name] != *b"llvm.gcov"
    });
    let mut found = module.nodes.named.len() < named_before;
    for global in module.globals.ids() {
        let attachments = &mut module.globals[global].attachments;
        found |= attachments.extract_if(.., |it| symbols[it.kind.name] == *b"dbg").count() > 0;
    }
    module.edit_bodies(|module, _, body| {
        let old = std::mem::take(&mut body.attachments);
        for instruction in &mut body.instructions {
            let mut is_kept = |it: &&Attachment| match &module.symbols[it.kind.name] {
                b"dbg" => {
                    found = true;
                    false
                }
                b"DIAssignID" | b"heapallocsite" => false,
                b"llvm.loop" => strip_loop_locations(module, it.node),
                _ => true,
            };
            let kept = old[instruction.attachments.range()].iter().filter(&mut is_kept).copied();
            instruction.attachments = Span::append(&mut body.attachments, kept);
            instruction.records = Span::default();
        }
    });
    found
}

/// Says whether the loop has anything to say besides where it is.
fn strip_loop_locations(module: &mut Module, node: Node) -> bool {
    let nodes = &mut module.nodes;
    let is_location =
        |it: &Metadata| it.node().and_then(|it| nodes.schema(it)) == Some(Schema::Location);
    let (locations, rest): (Vec<Metadata>, _) =
        nodes.operands_of(node).iter().copied().partition(is_location);
    if !locations.is_empty() && rest.len() <= 1 {
        return false;
    }
    if !locations.is_empty() {
        nodes.data[node].operands = Span::append(&mut nodes.operands, rest);
    }
    true
}
