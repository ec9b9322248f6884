//! `wavelit link`: puts this binary in a folder under the names of the LLVM tools that it replaces.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};

/// Each name that the binary answers to, with the subcommand that it then runs.
pub const ALIASES: [(&str, &str); 6] = [
    ("FileCheck", "filecheck"),
    ("lit", "run"),
    ("llvm-lit", "run"),
    ("not", "not"),
    ("count", "count"),
    ("split-file", "split-file"),
];

/// Make FileCheck, lit, llvm-lit, not, count and split-file links to this binary
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavelit link ~/.local/llvm-tools")]
pub struct Args {
    /// Where to make them; created if missing. Nothing in it is overwritten
    folder: PathBuf,
}

pub fn main(Args { folder }: &Args) -> anyhow::Result<ExitCode> {
    let binary =
        std::env::current_exe().and_then(fs::canonicalize).context("cannot find this binary")?;
    let links = ALIASES.map(|(name, _)| folder.join(name));
    let is_ours = |link: &PathBuf| fs::canonicalize(link).is_ok_and(|target| target == binary);
    let taken: Vec<_> = links
        .iter()
        .filter(|link| link.symlink_metadata().is_ok() && !is_ours(link))
        .map(|link| link.display().to_string())
        .collect();
    if !taken.is_empty() {
        bail!("made no links, as these already exist: {}", taken.join(", "));
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for link in &links {
        if !is_ours(link) {
            std::os::unix::fs::symlink(&binary, link)
                .with_context(|| format!("cannot create {}", link.display()))?;
        }
        crate::print(format!("{} -> {}\n", link.display(), binary.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}
