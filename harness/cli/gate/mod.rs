//! The regression gate.

use std::process::ExitCode;

/// Join the results of shards
#[derive(clap::Args)]
pub struct MergeArgs {}

pub fn merge(_args: MergeArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not available yet")
}
