//! `wavelit link`: puts this binary in a folder under the names of the LLVM tools that it replaces.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use wavelit_process::system;

use crate::files;
use crate::launcher::SCRIPT;

/// Each name that the binary answers to, with the subcommand that it then runs.
pub const ALIASES: [(&str, &str); 6] = [
    ("FileCheck", "filecheck"),
    ("lit", "run"),
    ("llvm-lit", "run"),
    ("not", "not"),
    ("count", "count"),
    ("split-file", "split-file"),
];

/// For `LLVM_EXTERNAL_LIT` where Python cannot start the binary itself, as if it is not stripped.
const LAUNCHER_NAME: &str = "llvm-lit.py";

/// Make FileCheck, lit, llvm-lit, not, count and split-file links to this binary
///
/// It also writes llvm-lit.py, for CMake's LLVM_EXTERNAL_LIT.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavelit link ~/.local/llvm-tools")]
pub struct Args {
    /// Where to make them; created if missing. Nothing in it is overwritten
    folder: PathBuf,
}

pub fn main(Args { folder }: &Args) -> anyhow::Result<ExitCode> {
    let binary = std::env::current_exe()
        .and_then(system::canonicalize)
        .context("cannot find this binary")?;
    let links = ALIASES.map(|(name, _)| folder.join([name, EXE_SUFFIX].concat()));
    let is_ours = |link: &PathBuf| system::is_link_to(&binary, link);
    let launcher = folder.join(LAUNCHER_NAME);
    let has_launcher =
        launcher.is_file() && files::read_text(&launcher).is_ok_and(|text| text == SCRIPT);
    let taken: Vec<_> = links
        .iter()
        .filter(|link| !is_ours(link))
        .chain((!has_launcher).then_some(&launcher))
        .filter(|link| link.symlink_metadata().is_ok())
        .map(|link| link.display().to_string())
        .collect();
    if !taken.is_empty() {
        bail!("made no links, as these already exist: {}", taken.join(", "));
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for link in &links {
        if !is_ours(link) {
            system::link(&binary, link)
                .with_context(|| format!("cannot create {}", link.display()))?;
        }
        crate::print(format!("{} -> {}\n", link.display(), binary.display()))?;
    }
    if !has_launcher {
        File::create_new(&launcher)
            .and_then(|mut file| file.write_all(SCRIPT.as_bytes()))
            .with_context(|| format!("cannot create {}", launcher.display()))?;
    }
    crate::print(format!("{} starts llvm-lit from Python\n", launcher.display()))?;
    Ok(ExitCode::SUCCESS)
}
