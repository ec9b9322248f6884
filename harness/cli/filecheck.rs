//! `wavelit filecheck`.

use std::ffi::OsString;
use std::process::ExitCode;

pub fn main(_arguments: &[OsString]) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not available yet")
}
