//! Stand-ins for the small programs that lit spawns: LLVM's helpers, and `echo`, `true`, `false`.

mod count;
mod echo;
pub(crate) mod not;
mod split_file;

use std::ffi::OsString;

use crate::{Claim, Finished, Invocation, Stop, Tool};

/// The helper of this name. `not` is none: the shell reads it as a prefix.
pub(crate) fn find(name: &str) -> Option<&'static dyn Tool> {
    Some(match name {
        "count" => &count::Count,
        "echo" => &echo::Echo,
        "false" => &Exit(1),
        "split-file" => &split_file::SplitFile,
        "true" => &Exit(0),
        _ => return None,
    })
}

/// Writes a line to standard error, and ends with `code`.
pub(crate) fn fail(call: &mut Invocation<'_>, code: u8, message: &str) -> Result<Finished, Stop> {
    // The shell remembers a failed write.
    let _ = writeln!(call.stderr(), "{message}");
    Ok(Finished::new(code))
}

struct Exit(u8);

impl Tool for Exit {
    fn claim(&self, argv: &[OsString]) -> Claim {
        claim_unless_asked_about_itself(argv)
    }

    fn run(&self, _call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        Ok(Finished::new(self.0))
    }
}

fn claim_unless_asked_about_itself(argv: &[OsString]) -> Claim {
    match argv {
        [_, only] if only == "--help" || only == "--version" => Claim::Spawn,
        _ => Claim::Accept,
    }
}
