//! Lit's `mkdir` and `rm`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::options::Arguments;
use super::{Misuse, python_error};
use crate::shell::State;

pub(super) fn mkdir(state: &mut State, words: &[OsString]) -> Result<String, Misuse> {
    let arguments = parse("mkdir", words, "p", None)?;
    let mut complaints = String::new();
    for operand in &arguments.operands {
        let path = resolve(state, operand);
        let made = fs::DirBuilder::new().recursive(arguments.has("p")).create(&path);
        // Lit accepts a folder that exists even without `-p`.
        if let Err(error) = made
            && !path.is_dir()
        {
            complaints += &failure("mkdir", &error, &path);
        }
    }
    Ok(complaints)
}

pub(super) fn rm(state: &mut State, words: &[OsString]) -> Result<String, Misuse> {
    let arguments = parse("rm", words, "frR", Some("recursive"))?;
    let is_recursive = arguments.options.iter().any(|(name, _)| *name != "f");
    let mut complaints = String::new();
    for operand in &arguments.operands {
        let path = resolve(state, operand);
        let removed = match path.symlink_metadata() {
            Ok(found) if found.is_dir() && !is_recursive => {
                complaints += &format!("Error: {} is a directory\n", path.display());
                continue;
            }
            Ok(found) if found.is_dir() => fs::remove_dir_all(&path),
            Ok(_) => fs::remove_file(&path),
            Err(error) => Err(error),
        };
        let is_absent = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
        match removed {
            Err(error) if arguments.has("f") && is_absent(error.kind()) => {}
            Err(error) => complaints += &failure("rm", &error, &path),
            Ok(()) => {}
        }
    }
    Ok(complaints)
}

fn parse<'a>(
    name: &'static str,
    words: &'a [OsString],
    short: &'static str,
    long: Option<&'static str>,
) -> Result<Arguments<'a>, Misuse> {
    let arguments =
        Arguments::parse(words, short, long).map_err(|problem| Misuse::Option(name, problem))?;
    if arguments.operands.is_empty() {
        return Err(Misuse::NoOperand(name));
    }
    Ok(arguments)
}

/// An empty word names no file. Joined to the directory, it would name that.
fn resolve(state: &State, operand: &OsStr) -> PathBuf {
    if operand.is_empty() { PathBuf::new() } else { state.cwd.join(operand) }
}

fn failure(name: &str, error: &io::Error, path: &Path) -> String {
    format!("Error: '{name}' command failed, {}\n", python_error(error, path))
}
