//! The `wavelit` command: picks a subcommand by the program's name or its first argument.

mod filecheck;
mod gate;
mod helpers;
mod run;
mod triage;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// The exit status for bad usage and for anything that kept a command from doing its job.
const EXIT_ERROR: u8 = 2;

/// LLVM's lit and FileCheck as one fast binary, with a GPU uniformity analyzer.
#[derive(Parser)]
#[command(name = "wavelit", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Args>),
    Bisect(Box<triage::BisectArgs>),
    Lint(Box<triage::LintArgs>),
    Update(Box<triage::UpdateArgs>),
    Merge(Box<gate::MergeArgs>),
}

fn main() -> ExitCode {
    match dispatch(std::env::args_os().collect()) {
        Ok(code) => code,
        Err(error) => {
            // There is nowhere left to report a failure of standard error itself.
            let _ = writeln!(io::stderr(), "wavelit: error: {error:#}");
            ExitCode::from(EXIT_ERROR)
        }
    }
}

fn dispatch(mut argv: Vec<OsString>) -> anyhow::Result<ExitCode> {
    let program = argv.first().and_then(|path| Path::new(path).file_stem());
    let subcommand = match program.and_then(|name| name.to_str()) {
        Some("FileCheck") => Some("filecheck"),
        Some("lit" | "llvm-lit") => Some("run"),
        Some("not") => Some("not"),
        Some("count") => Some("count"),
        Some("split-file") => Some("split-file"),
        _ => None,
    };
    if let Some(subcommand) = subcommand {
        argv.insert(1, subcommand.into());
    }
    // LLVM's tools have their own option syntax, and start too often to pay for building ours.
    match argv.get(1).and_then(|name| name.to_str()) {
        Some("filecheck") => return filecheck::main(&argv[2..]),
        Some("not" | "count" | "split-file") => return helpers::main(&argv[1..]),
        Some("run") => argv.extend(run::arguments_from_environment()?),
        _ => {}
    }
    match Cli::parse_from(argv).command {
        Command::Run(args) => run::main(*args),
        Command::Bisect(args) => triage::bisect(*args),
        Command::Lint(args) => triage::lint(*args),
        Command::Update(args) => triage::update(*args),
        Command::Merge(args) => gate::merge(*args),
    }
}
