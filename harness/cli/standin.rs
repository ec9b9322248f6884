//! `wavelit opt` and `wavelit llc`: the stand-in as a program.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Once;

use anyhow::Context;
use wavelit_analyzer::Release;
use wavelit_standin::{StandIn, parse_major};

use crate::helpers;

const USAGE: &str = "\
Run the bundled uniformity analyzer on opt's or llc's own command line

Usage: wavelit opt [--llvm N] -passes='print<uniformity>' (-disable-output | -S) [FILE.ll]
       wavelit opt --llvm 14|15|16 -passes='print<divergence>' (-disable-output | -S) [FILE.ll]
       wavelit opt [--llvm N] -analyze -divergence [FILE.ll]
       wavelit llc [--llvm N] -run-pass=print-machine-uniformity -o - FILE.mir
       wavelit llc [--llvm N] -passes='print<machine-uniformity>' -filetype=null FILE.mir

Both also take -mtriple, -mcpu, -mattr and -o. Any other option is refused, with exit status 2.
The output is that of LLVM release N, its faults included; `wavelit analyze` is sound.
N is 14 to 24. It defaults to WAVELIT_LLVM, and then to the newest release.

Example:
  wavelit opt --llvm 22 -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output kernel.ll
";

/// Runs `wavelit opt` or `wavelit llc`. `argv` begins with that name.
pub fn main(argv: &[OsString]) -> anyhow::Result<ExitCode> {
    if argv.iter().any(|word| word == "--help" || word == "-help" || word == "-h") {
        crate::print(USAGE)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut setting = std::env::var_os("WAVELIT_LLVM").filter(|value| !value.is_empty());
    let mut forwarded = Vec::new();
    let mut words = argv.iter().cloned();
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| word.strip_prefix("--llvm")) {
            Some("") => setting = Some(words.next().context("--llvm needs a release number")?),
            Some(joined) if joined.starts_with('=') => setting = Some(joined[1..].into()),
            _ => forwarded.push(word),
        }
    }
    let release = setting.map(|text| parse_major(&text.to_string_lossy())).transpose()?;
    helpers::run_tool(&acting_as(release), &forwarded)
}

/// The stand-in for a release, or for the nearest that it knows, of which it warns once.
pub fn acting_as(major: Option<u32>) -> StandIn {
    static WARNED: Once = Once::new();
    let release = major.map(Release::nearest);
    if let Some((major, release)) = major.zip(release).filter(|(major, it)| *major != it.major()) {
        let known =
            format!("the bundled analyzer knows LLVM {} to {}", Release::ALL[0], Release::NEWEST);
        WARNED.call_once(|| {
            crate::run::say("warning", &format!("{known}, and acts as {release} for {major}"))
        });
    }
    StandIn::new(release)
}
