//! `wavelit not`, `count` and `split-file`, and running any in-process tool as a program.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::bail;
use wavelit_shell::{Env, Outcome, Tool};

/// Runs the helper that `argv` begins with.
pub fn main(argv: &[OsString]) -> anyhow::Result<ExitCode> {
    exit_code(wavelit_shell::run_helper(argv, &environment()))
}

/// Runs `tool` on this process's streams. `argv` begins with the tool's name.
pub fn run_tool(tool: &dyn Tool, argv: &[OsString]) -> anyhow::Result<ExitCode> {
    exit_code(wavelit_shell::run_standalone(tool, argv, &environment()))
}

fn environment() -> Env {
    std::env::vars_os().collect()
}

fn exit_code(outcome: Outcome) -> anyhow::Result<ExitCode> {
    match outcome {
        Outcome::Exited(code) => Ok(ExitCode::from(u8::try_from(code)?)),
        Outcome::Refused(reason) | Outcome::Unresolved(reason) => bail!(reason),
        Outcome::Panicked(report) => bail!("{report} (this is a bug in wavelit)"),
        other => bail!("the tool did not finish: {other:?}"),
    }
}
