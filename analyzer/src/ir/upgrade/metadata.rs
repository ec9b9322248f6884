//! Upgrades of metadata: old alias tags and module flags.

use crate::ir::model::metadata::behaviour::{ERROR, MAX, MIN};
use crate::ir::model::metadata::{Metadata, NodeKind};
use crate::ir::model::module::Module;
use crate::ir::model::types::Type;
use crate::releases::changes;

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
    for flag in module.named_metadata("llvm.module.flags").to_vec() {
        let &[behaviour, key, _] = module.nodes.operands_of(flag) else { continue };
        let first = module.nodes.data[flag].operands.range().start;
        let behaviour = match (
            module.metadata_text(key).unwrap_or_default(),
            module.metadata_number(behaviour),
        ) {
            (b"PIC Level", Some(ERROR | MAX))
                if module.dialect.has(changes::PIC_LEVEL_IS_MINIMAL) =>
            {
                MIN
            }
            (b"PIC Level" | b"PIE Level", Some(ERROR)) => MAX,
            (b"amdgpu_code_object_version", _)
                if module.dialect.has(changes::RENAMES_CODE_OBJECT_FLAG) =>
            {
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
