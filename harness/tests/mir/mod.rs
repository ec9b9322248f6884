//! Tests of the analyzer's machine IR front end.

mod input;
mod oracle;
mod sound;
mod verifier;

use std::path::{Path, PathBuf};

use crate::support::{Finish, Finished, files_below, wavelit};

const PRINT_UNIFORMITY: [&str; 3] = ["-run-pass=print-machine-uniformity", "-o", "-"];

/// Runs `wavelit llc` for gfx900 on standard input.
fn llc(release: &str, source: impl AsRef<[u8]>) -> Finished {
    let mut command = wavelit(["llc", "--llvm", release, "-mtriple=amdgcn--", "-mcpu=gfx900"]);
    command.args(["-x", "mir"]).args(PRINT_UNIFORMITY).feed(source)
}

/// A file with one function, whose first instruction is on line 6.
fn function(instructions: &str) -> String {
    let lines: String = instructions.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{lines}...\n")
}

fn mir_files(folder: &Path) -> Vec<PathBuf> {
    let is_mir = |file: &PathBuf| file.extension().is_some_and(|suffix| suffix == "mir");
    files_below(folder).into_iter().filter(is_mir).collect()
}
