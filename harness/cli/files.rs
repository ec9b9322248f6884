//! This process's own environment and standard input, beside the files that every crate reads.

use std::ffi::OsString;
use std::io;

pub use wavelit_base::files::*;

/// A variable of this process's environment, unless it is empty.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub fn read_stdin() -> io::Result<Vec<u8>> {
    read_within(io::stdin(), 0, INPUT_LIMIT)
}
