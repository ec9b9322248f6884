//! A module of LLVM IR as data, with the questions that it can answer of itself.
//!
//! Types, constants and attributes are interned in the one form that LLVM keeps them in, so equal
//! things have equal ids. Nothing here reads, verifies or prints a module.

pub(crate) mod attribute;
pub(crate) mod body;
pub(crate) mod constant;
pub(crate) mod constraints;
pub(crate) mod convention;
pub(crate) mod debug_schema;
pub(crate) mod dwarf;
pub(crate) mod embedding;
pub(crate) mod float;
pub(crate) mod fold;
pub(crate) mod instruction;
pub(crate) mod intern;
pub(crate) mod intrinsic;
pub(crate) mod keyword;
pub(crate) mod launch;
pub(crate) mod layout;
pub(crate) mod metadata;
pub(crate) mod module;
pub(crate) mod numbering;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod types;
pub(crate) mod typing;

/// How deeply types, constants and inline metadata may nest.
pub const MAX_NESTING: usize = 256;
