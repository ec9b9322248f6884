//! Windows: a job object for each command, and a thread for each pipe, since there is no `poll`.
//!
//! Arguments are quoted as lit's `quote_windows_command` does. A crash is what LLVM's `sys::Wait`
//! takes for one.

mod group;
mod pipes;
mod raw;
pub mod system;

use std::ffi::{OsStr, OsString};
use std::iter::repeat_n;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};

use signal_hook::consts::{SIGBREAK, SIGINT, SIGTERM};
use windows_sys::Win32::Foundation as code;

pub use group::Group;
pub(crate) use group::Watch;
pub(crate) use pipes::{Feed, Reader, Waiter};
pub use pipes::{Handle, pipe};

use crate::signals::{SIGABRT, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
use crate::{Program, Status};

/// Where programs are looked for when there is no `PATH`.
pub(crate) const DEFAULT_PATH: &str = r".;C:\bin";

const QUOTE: u16 = b'"' as u16;
const BACKSLASH: u16 = b'\\' as u16;

/// A command with the arguments of `program`. Its name is always its path, and it has no limits.
pub(crate) fn command(program: &Program) -> Command {
    let mut command = Command::new(&program.path);
    let extension = program.path.extension().unwrap_or_default();
    // cmd.exe reads a batch file's arguments as commands, which the standard library guards against.
    if ["bat", "cmd"].iter().any(|batch| extension.eq_ignore_ascii_case(batch)) {
        command.args(&program.argv[1..]);
    } else {
        for word in &program.argv[1..] {
            command.raw_arg(quoted(word));
        }
    }
    command
}

/// MSYS's tools need more words in quotes than the C runtime does.
fn quoted(word: &OsStr) -> OsString {
    if !word.is_empty() && !word.as_encoded_bytes().iter().any(|byte| b" \t\"[;".contains(byte)) {
        return word.into();
    }
    let (mut units, mut backslashes) = (vec![QUOTE], 0);
    for unit in word.encode_wide() {
        // Backslashes are escapes only before a quote.
        units.extend(repeat_n(BACKSLASH, if unit == QUOTE { backslashes + 1 } else { 0 }));
        backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
        units.push(unit);
    }
    units.extend(repeat_n(BACKSLASH, backslashes).chain([QUOTE]));
    OsString::from_wide(&units)
}

/// An exception becomes the signal that Linux sends for it, so that baselines hold on both.
pub(crate) fn status_of(status: ExitStatus) -> Status {
    let status = status.code().unwrap_or(1);
    Status::Signaled(match status {
        code::STATUS_ACCESS_VIOLATION | code::STATUS_STACK_OVERFLOW => SIGSEGV,
        code::STATUS_ILLEGAL_INSTRUCTION | code::STATUS_PRIVILEGED_INSTRUCTION => SIGILL,
        code::STATUS_FLOAT_DENORMAL_OPERAND..=code::STATUS_INTEGER_OVERFLOW => SIGFPE,
        code::STATUS_BREAKPOINT => SIGTRAP,
        code::STATUS_CONTROL_C_EXIT => SIGINT,
        // The loader's failures are no crash of the tool's, which `not --crash` would accept.
        code::STATUS_DLL_NOT_FOUND | code::STATUS_ENTRYPOINT_NOT_FOUND => {
            return Status::NotStarted;
        }
        // Any other warning or error of the system's own.
        _ if status as u32 & 0xBFFF_0000 == 0x8000_0000 => SIGABRT,
        _ => return Status::Exited(status),
    })
}

/// Ctrl-C, Ctrl-Break, and a request from within this process.
pub(crate) fn stop_signals() -> impl Iterator<Item = i32> {
    [SIGINT, SIGBREAK, SIGTERM].into_iter()
}
