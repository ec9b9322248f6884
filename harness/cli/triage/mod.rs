//! `wavelit bisect`, `lint` and `update`: commands that read FileCheck's results, and change none.

mod bisect;
mod lint;
mod saved;
mod session;
mod show;
mod trial;
mod update;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Context;

pub use bisect::{BisectArgs, bisect};
pub use lint::{LintArgs, lint};
pub use saved::accept_single_dashes;
pub use update::{UpdateArgs, update};

/// The version of the JSON that `bisect` and `lint` print. New fields do not change it.
const JSON_VERSION: u32 = 1;

/// How a report is printed.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Replaces a file in one step. A symbolic link to it and its permissions stay as they are.
fn save(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let replace = || {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return fs::write(path, contents);
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        draft.write_all(contents)?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.as_file().sync_all()?;
        Ok(draft.persist(&target).map(drop)?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

fn print_json(report: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(crate::print(serde_json::to_string_pretty(report)? + "\n")?)
}
