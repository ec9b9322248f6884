//! Rules about module flags and the other named lists that LLVM knows.

use rustc_hash::FxHashMap;

use super::{Verdict, at, ensure};
use crate::ir::model::metadata::{Metadata, Node, behaviour};
use crate::ir::model::module::Module;
use crate::ir::model::text::Symbol;
use crate::releases::changes;
use crate::support::error::{Fault, Result};

pub fn verify_named_metadata(module: &Module) -> Result<()> {
    let nodes = &module.nodes;
    for (name, entries) in &nodes.named {
        let each = |check: &mut dyn FnMut(Node) -> Verdict| {
            entries.iter().try_for_each(|&entry| at(nodes.data[entry].offset, check(entry)))
        };
        match &module.symbols[*name] {
            b"llvm.ident" | b"llvm.commandline" => each(&mut |entry| {
                let is_string = matches!(nodes.operands_of(entry), [Metadata::String(_)]);
                ensure(is_string, "this entry must be a single string")
            })?,
            b"llvm.errno.tbaa" if module.enforces(changes::CHECKS_OF_22) => {
                if entries.is_empty() {
                    return Err(Fault::invalid(0, "llvm.errno.tbaa must not be empty"));
                }
                each(&mut |tag| module.verify_type_tag(tag))?;
            }
            b"llvm.module.flags" => {
                let mut values = FxHashMap::default();
                each(&mut |flag| verify_flag(module, flag, &mut values))?;
                each(&mut |flag| verify_requirement(module, flag, &values))?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn verify_flag(module: &Module, flag: Node, values: &mut FxHashMap<Symbol, Metadata>) -> Verdict {
    use behaviour::*;
    let [behaviour, Metadata::String(key), value] = *module.nodes.operands_of(flag) else {
        return Err("a module flag needs a behavior, a name and a value");
    };
    let needs_integer = matches!(&module.symbols[key], b"wchar_size" | b"SemanticInterposition");
    ensure(!needs_integer || module.is_integer(value), "this module flag takes an integer")?;
    let suits = match module.metadata_number(behaviour) {
        Some(REQUIRE) => return Ok(()),
        Some(ERROR | WARNING | OVERRIDE) => true,
        Some(APPEND | APPEND_UNIQUE) => value.node().is_some(),
        Some(MAX) => module.is_integer(value),
        Some(MIN) => value.constant().and_then(|it| module.big_integer(it)) >= Some(0.into()),
        _ => return Err("a module flag starts with a behavior from 1 to 8"),
    };
    ensure(suits, "the value of a module flag does not suit its behavior")?;
    ensure(values.insert(key, value).is_none(), "another module flag has this name")
}

fn verify_requirement(
    module: &Module,
    flag: Node,
    values: &FxHashMap<Symbol, Metadata>,
) -> Verdict {
    let (nodes, operands) = (&module.nodes, module.nodes.operands_of(flag));
    if module.metadata_number(operands[0]) != Some(behaviour::REQUIRE) {
        return Ok(());
    }
    let canonical = |it: Metadata| it.node().map_or(it, |it| Metadata::Node(nodes.canonical(it)));
    let is_met = matches!(operands[2].node().map(|it| nodes.operands_of(it)),
        Some(&[Metadata::String(key), wanted])
            if values.get(&key).is_some_and(|&it| canonical(it) == canonical(wanted)));
    ensure(is_met, "a requirement must name another flag, and the value that it has")
}
