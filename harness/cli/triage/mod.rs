//! `wavelit bisect`, `lint` and `update`.

use std::process::ExitCode;

/// Name every CHECK line that is really wrong
#[derive(clap::Args)]
pub struct BisectArgs {}

pub fn bisect(_args: BisectArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not available yet")
}

/// Find checks that cannot fail
#[derive(clap::Args)]
pub struct LintArgs {}

pub fn lint(_args: LintArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not available yet")
}

/// Repair stale CHECK lines
#[derive(clap::Args)]
pub struct UpdateArgs {}

pub fn update(_args: UpdateArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not available yet")
}
