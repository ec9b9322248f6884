//! `opt`'s and `llc`'s command lines on top of wavelit's analyzer.
//!
//! [`StandIn`] is a tool for the shell. It prints what the chosen LLVM release prints, faults
//! included, and refuses every command line that it does not fully understand.

mod command_line;
mod release;
mod source_error;
mod tool;

pub use release::{UnknownRelease, parse_major, parse_release};
pub use source_error::quote_error;
pub use tool::StandIn;
