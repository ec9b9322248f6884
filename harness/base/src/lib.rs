//! Text, files and errors, as every part of wavelit handles them.
//!
//! Whatever two crates would otherwise each write for themselves stands here once. This crate
//! serves the `wavelit` binary, and depends on no other part of it.

pub mod escape;
pub mod files;
pub mod text;
