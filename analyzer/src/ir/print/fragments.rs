//! The pieces of IR that MIR prints in its operands.

use super::Printer;
use crate::ir::model::constant::Const;
use crate::ir::model::metadata::{Metadata, Node};
use crate::ir::model::module::{Global, Module};

pub fn write_global(module: &Module, global: Global, out: &mut Vec<u8>) {
    Printer::new(module, out).global(global);
}

/// Writes a constant with its type.
pub fn write_constant(module: &Module, constant: Const, out: &mut Vec<u8>) {
    Printer::new(module, out).typed_constant(constant);
}

/// Writes a reference to a node, with its number in the printed module.
pub fn write_metadata(module: &Module, node: Node, out: &mut Vec<u8>) {
    Printer::new(module, out).node_reference(node);
}

/// Writes `file:line:column`, followed by ` @[ ... ]` for each call that it was inlined at.
pub fn write_debug_place(module: &Module, location: Node, out: &mut Vec<u8>) {
    let field = |node: Option<Node>, name| {
        node.map_or(Metadata::Null, |node| module.nodes.field(node, name))
    };
    let callers = std::iter::successors(Some(location), |&it| field(Some(it), "inlinedAt").node());
    let places: Vec<_> = callers.take(module.nodes.data.len()).map(Some).collect();
    for (index, &place) in places.iter().enumerate() {
        let file = field(field(place, "scope").node(), "file").node();
        let column = module.metadata_text(field(place, "column"));
        out.extend_from_slice(if index == 0 { b"" } else { b" @[ " });
        out.extend_from_slice(module.metadata_text(field(file, "filename")).unwrap_or_default());
        out.extend(b":".iter().chain(module.metadata_text(field(place, "line")).unwrap_or(b"0")));
        out.extend(column.into_iter().flat_map(|column| b":".iter().chain(column)));
    }
    out.extend(b" ]".repeat(places.len() - 1));
}
