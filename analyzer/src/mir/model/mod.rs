//! A machine function as data.

pub(crate) mod delay;
pub(crate) mod document;
pub(crate) mod function;
pub(crate) mod hardware;
pub(crate) mod inline_asm;
pub(crate) mod schema;
pub(crate) mod tables;
pub(crate) mod types;
