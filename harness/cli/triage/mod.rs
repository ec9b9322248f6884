//! `wavelit bisect`, `debug`, `lint` and `update`: commands that read FileCheck's results, and change none.

mod bisect;
mod debug;
mod lint;
mod overview;
mod saved;
pub mod show;
mod subjects;
mod update;

pub use bisect::{BisectArgs, bisect};
pub use debug::{DebugArgs, debug};
pub use lint::{LintArgs, lint};
pub use saved::accept_single_dashes;
pub use update::{UpdateArgs, update};

/// The version of the JSON that these commands print. New fields do not change it.
const JSON_VERSION: u32 = 1;

/// How a report is printed.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

fn print_json(report: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(crate::print(serde_json::to_string_pretty(report)? + "\n")?)
}
