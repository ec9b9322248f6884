//! The builtins of lit's internal shell, with its options and messages.

mod cat;
mod diff;
mod echo;
pub(crate) mod escape;
mod files;
mod hunks;
mod options;
mod state;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

pub(crate) use cat::Cat;
pub(crate) use diff::Diff;
pub(crate) use echo::{Echo, check_echo_streams};
pub(crate) use state::{PrintEnv, update_env};

use crate::shell::State;
use crate::{Invocation, platform};

/// A builtin that works on the shell or the file system, given the words after its name.
///
/// It returns its complaints, and fails if there are any. An `Err` is a misuse, which ends the
/// script whatever stands around the command.
pub(crate) type StateBuiltin = fn(&mut State, &[OsString]) -> Result<String, String>;

pub(crate) fn state_builtin(name: &str) -> Option<StateBuiltin> {
    Some(match name {
        ":" => |_, _| Ok(String::new()),
        "cd" => state::cd,
        "export" => state::export,
        "mkdir" => files::mkdir,
        "popd" => state::popd,
        "pushd" => state::pushd,
        "rm" => files::rm,
        "ulimit" => state::ulimit,
        "umask" => state::umask,
        _ => return None,
    })
}

/// Reads the file that an argument names, or standard input for `-`.
pub(crate) fn read_operand(call: &mut Invocation<'_>, operand: &OsStr) -> io::Result<Vec<u8>> {
    if operand == "-" { call.read_stdin() } else { call.read_file(operand.as_ref()) }
}

/// An error about a file, as Python words it.
fn python_error(error: &io::Error, path: &Path) -> String {
    let number = error.raw_os_error().map(|number| format!("[Errno {number}] "));
    format!("{}{}: '{}'", number.unwrap_or_default(), platform::describe(error), path.display())
}
