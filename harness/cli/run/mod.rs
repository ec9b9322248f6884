//! `wavelit run`.

use std::process::ExitCode;

/// Run tests, as lit does
#[derive(clap::Args)]
pub struct Args {}

pub fn main(_args: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not available yet")
}

pub fn arguments_from_environment() -> anyhow::Result<Vec<std::ffi::OsString>> {
    Ok(Vec::new())
}
