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

use wavelit_base::files::describe;

pub(crate) use cat::Cat;
pub(crate) use diff::Diff;
pub use diff::StdinOfDiff;
pub(crate) use echo::{Echo, check_echo_streams};
pub(crate) use state::{PrintEnv, update_env};

use crate::Invocation;
use crate::shell::State;

const NOT_HERE: &str = "not supported on this system";

/// A builtin that was called wrongly, in lit's words. It ends the script whatever stands around
/// the command.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Misuse {
    #[error("Unsupported: '{0}':  {1}")]
    Option(&'static str, options::OptionError),
    #[error("Error: '{0}' is missing an operand")]
    NoOperand(&'static str),
    /// The builtin, and what it says of the arguments that it takes.
    #[error("'{0}' {1}")]
    Arguments(&'static str, &'static str),
    #[error("popd: directory stack empty")]
    EmptyStack,
    #[error("Error: 'umask': '{0}' is not an octal number")]
    Mask(String),
    #[error("Error: 'ulimit': '{0}' is not a number")]
    Limit(String),
    #[error("'ulimit' does not support option: {}", .0.display())]
    Resource(OsString),
    #[error("stdin and stderr redirects not supported for {}", .0.display())]
    Redirected(OsString),
}

/// A builtin that works on the shell or the file system, given the words after its name.
///
/// It returns its complaints, and fails if there are any.
pub(crate) type StateBuiltin = fn(&mut State, &[OsString]) -> Result<String, Misuse>;

pub(crate) fn state_builtin(name: &str) -> Option<StateBuiltin> {
    Some(match name {
        ":" => |_, _| Ok(String::new()),
        "cd" => state::cd,
        "export" => state::export,
        "mkdir" => files::mkdir,
        "popd" => state::popd,
        "pushd" => state::pushd,
        "rm" => files::rm,
        "ulimit" if cfg!(windows) => |_, _| Err(Misuse::Arguments("ulimit", NOT_HERE)),
        "umask" if cfg!(windows) => |_, _| Err(Misuse::Arguments("umask", NOT_HERE)),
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
    format!("{}{}: '{}'", number.unwrap_or_default(), describe(error), path.display())
}
