//! LLVM's two ways of printing machine code: an instruction alone, and a whole file.

mod document;
mod instruction;
mod module;

pub(super) use instruction::{Layout, Printer};
pub(super) use module::write_module;

pub(super) use crate::support::digits::Put;
