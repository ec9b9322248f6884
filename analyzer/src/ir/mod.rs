//! LLVM IR: read, upgraded and verified as LLVM does it, printed as LLVM prints it, and lowered.
//!
//! `parser` builds a [`Module`], `upgrade` rewrites what is outdated, and `verify` refuses what is
//! broken. Nothing changes after that, so `print` and `lower` can rely on a well-formed module.

mod attribute;
mod body;
mod constant;
mod constraints;
mod convention;
mod debug_schema;
mod dwarf;
mod embedding;
mod float;
mod fold;
mod instruction;
mod intern;
mod intrinsic;
mod keyword;
mod layout;
mod lexer;
mod lower;
mod metadata;
mod module;
mod parser;
mod print;
mod table;
mod text;
mod types;
mod typing;
mod upgrade;
mod verify;

pub(crate) use constant::Const;

pub(crate) use embedding::Reference;
pub(crate) use intrinsic::Intrinsic;
pub(crate) use metadata::Node;
pub(crate) use module::{Global, Module};
pub(crate) use text::{unescape, write_name};

use crate::error::Result;
use crate::frontend::{Context, Lowered, Program};
use crate::target::Triple;

/// How deeply types, constants and inline metadata may nest.
const MAX_NESTING: usize = 256;

pub(crate) fn parse<'a>(source: &'a [u8], context: Context<'a>) -> Result<impl Program + 'a> {
    Ok(Source { module: Module::read_as(Tool::Opt, source, context)?, context })
}

/// Whose way of reading is imitated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tool {
    Opt,
    Llc,
}

impl Module {
    /// Parses, upgrades and verifies a module, and applies the target options to it.
    pub fn read(source: &[u8], context: Context<'_>) -> Result<Self> {
        Self::read_as(Tool::Llc, source, context)
    }

    fn read_as(tool: Tool, source: &[u8], context: Context<'_>) -> Result<Self> {
        let no_triple = Triple::parse(b"", context.dialect).expect("the empty triple is valid");
        let mut module = Self::new(context, no_triple);
        parser::Parser::new(source, &mut module, context).whole_module()?;
        if tool == Tool::Opt {
            module.nodes.merge_identified_types();
        }
        upgrade::upgrade(&mut module, context)?;
        verify::verify(&module, context.cancel).map_err(|fault| module.verifier_fault(fault))?;
        for index in 0..module.order.len() {
            module.apply_target_options(module.order[index], context.target);
        }
        Ok(module)
    }
}

/// A module that stands alone, outside any MIR.
struct Source<'a> {
    module: Module,
    context: Context<'a>,
}

impl Program for Source<'_> {
    fn function_count(&self) -> usize {
        self.module.defined.len()
    }

    fn lower(&self, index: usize) -> Result<Lowered<'_>> {
        lower::lower(&self.module, self.module.defined[index], self.context)
    }

    fn write_module(&self, out: &mut Vec<u8>) -> Result<()> {
        self.module.write_cancellable(out, self.context.cancel)
    }

    fn write_reading_notes(&self, out: &mut Vec<u8>) {
        self.module.write_notes(out);
    }
}
