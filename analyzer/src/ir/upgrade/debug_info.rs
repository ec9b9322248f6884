//! LLVM drops a module's debug information, with a warning, if it is outdated or inconsistent.

use crate::frontend::Context;
use crate::ir::model::debug_schema::Schema;
use crate::ir::model::instruction::{Instruction, Span};
use crate::ir::model::metadata::{Attachment, Metadata, Node};
use crate::ir::model::module::Module;
use crate::ir::verify::{Stage, verify_debug_info};
use crate::support::error::{ErrorKind, Fault, Result};

const DEBUG_INFO_VERSION: u64 = 3;

/// A module has either debug records or calls of `llvm.dbg.*`.
pub fn refuse_mixed_forms(module: &Module) -> Result<()> {
    if module.bodies().all(|(_, body)| body.records.is_empty()) {
        return Ok(());
    }
    for (_, body) in module.bodies() {
        let is_old = |it: &&Instruction| {
            module
                .called_global(it, body)
                .is_some_and(|it| module.global_name(it).starts_with(b"llvm.dbg."))
        };
        if let Some(call) = body.instructions.iter().find(is_old) {
            return Err(Fault::invalid(
                call.offset as usize,
                "llvm.dbg intrinsics cannot be mixed with debug records",
            ));
        }
    }
    Ok(())
}

fn debug_info_version(module: &Module) -> u64 {
    module.flag("Debug Info Version").and_then(|it| module.metadata_number(it)).unwrap_or(0)
}

/// LLVM verifies a module with current debug information as it reads it, and aborts there.
pub fn verifier_fault(module: &Module, fault: Fault) -> Fault {
    let aborts = !module.dialect.sound
        && fault.kind() == ErrorKind::Invalid
        && debug_info_version(module) == DEBUG_INFO_VERSION;
    if aborts { fault.with_kind(ErrorKind::Fatal) } else { fault }
}

/// What cannot be stripped, because other metadata mentions it, is an error if it is broken.
pub fn strip_if_unusable(module: &mut Module, context: Context<'_>) -> Result<()> {
    // Our own analysis only shows locations, and those are useful even so.
    if module.dialect.sound {
        return Ok(());
    }
    let (version, name) = (debug_info_version(module), context.source_name);
    if version == DEBUG_INFO_VERSION {
        let reason = match verify_debug_info(module, Stage::AsRead, context.cancel) {
            Err(fault) if fault.kind() == ErrorKind::Invalid => fault.locate(b"").message,
            outcome => return outcome,
        };
        strip_debug_info(module);
        module.notes += &format!("{reason}\nwarning: ignoring invalid debug info in {name}\n");
    } else if strip_debug_info(module) {
        module.notes += &format!(
            "warning: ignoring debug info with an invalid version ({version}) in {name}\n"
        );
    }
    verify_debug_info(module, Stage::Stripped, context.cancel)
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
    let (node, nodes) = (module.nodes.canonical(node), &mut module.nodes);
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
