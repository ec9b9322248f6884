//! LLVM IR: read, upgraded and verified as LLVM does it, printed as LLVM prints it, and lowered.
//!
//! `read` builds a [`Module`], `upgrade` rewrites what is outdated, and `verify` refuses what is
//! broken. Nothing changes after that, so `print` and `lower` can rely on a well-formed module.

mod lower;
mod model;
mod print;
mod read;
mod upgrade;
mod verify;

// What MIR needs of the module that is embedded in it.
pub(crate) use model::constant::Const;
pub(crate) use model::embedding::Reference;
pub(crate) use model::intrinsic::Intrinsic;
pub(crate) use model::metadata::Node;
pub(crate) use model::module::{Global, Module};
pub(crate) use model::text::{unescape, write_name};
pub(crate) use print::{
    write_constant, write_debug_place, write_global, write_metadata, write_module,
};
pub(crate) use read::{read_constant, read_metadata};

use crate::frontend::{Context, Lowered, Program};
use crate::gpu::Triple;
use crate::releases::changes;
use crate::support::error::Result;

pub(crate) fn parse<'a>(source: &'a [u8], context: Context<'a>) -> Result<impl Program + 'a> {
    let module = read_as(Tool::Opt, source, context)?;
    let overview = context.dialect.sound.then(|| lower::Overview::of(&module));
    Ok(Source { module, overview, context })
}

/// Whose way of reading is imitated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tool {
    Opt,
    Llc,
}

/// Reads the module that opens a MIR file.
pub(crate) fn read_embedded(source: &[u8], context: Context<'_>) -> Result<Module> {
    read_as(Tool::Llc, source, context)
}

/// Adds the empty function that stands for a machine function in a file without IR.
pub(crate) fn add_stub_function(module: &mut Module, name: &[u8], context: Context<'_>) -> Global {
    let function = module.add_stub_function(name);
    upgrade::apply_target_options(module, function, context.target);
    function
}

/// Parses, upgrades and verifies a module, and applies the target options to it.
fn read_as(tool: Tool, source: &[u8], context: Context<'_>) -> Result<Module> {
    let no_triple = Triple::parse(b"", context.dialect).expect("the empty triple is valid");
    let mut module = Module::new(context, no_triple);
    let implies_layout = tool == Tool::Llc || context.dialect.has(changes::OPT_IMPLIES_LAYOUT);
    read::Parser::new(source, &mut module, context).whole_module(implies_layout)?;
    if tool == Tool::Opt {
        module.nodes.merge_identified_types();
    }
    upgrade::upgrade(&mut module, context)?;
    verify::verify(&module, context.cancel)
        .map_err(|fault| upgrade::verifier_fault(&module, fault))?;
    for function in module.order.clone() {
        upgrade::apply_target_options(&mut module, function, context.target);
    }
    Ok(module)
}

/// A module that stands alone, outside any MIR.
struct Source<'a> {
    module: Module,
    overview: Option<lower::Overview>,
    context: Context<'a>,
}

impl Program for Source<'_> {
    fn function_count(&self) -> usize {
        self.module.defined.len()
    }

    fn lower(&self, index: usize) -> Result<Lowered<'_>> {
        lower::lower(&self.module, self.module.defined[index], self.overview.as_ref(), self.context)
    }

    fn write_module(&self, out: &mut Vec<u8>) -> Result<()> {
        write_module(&self.module, out, self.context.cancel)
    }

    fn write_reading_notes(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.module.notes().as_bytes());
    }
}
