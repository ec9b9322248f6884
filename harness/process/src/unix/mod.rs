//! Linux, macOS and their like: a process group for each command, and `poll` for the pipes.

mod group;
mod pipes;
pub(crate) mod raw;
pub mod system;

use std::io::{self, IsTerminal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use group::Group;
pub(crate) use group::Watch;
pub(crate) use pipes::{Feed, Reader, Waiter};
pub use pipes::{Handle, pipe};

use crate::{Program, Status};

/// Where programs are looked for when there is no `PATH`.
pub(crate) const DEFAULT_PATH: &str = "/bin:/usr/bin";

/// A command with the name, arguments, group and limits of `program`.
pub(crate) fn command(program: &Program) -> Command {
    let mut command = Command::new(&program.path);
    command.arg0(&program.argv[0]).args(&program.argv[1..]);
    if program.has_own_group {
        command.process_group(0);
    }
    // This costs a `fork`, so the usual command does without it.
    if !program.limits.is_empty() {
        raw::impose(program.limits.clone(), &mut command);
    }
    command
}

pub(crate) fn status_of(status: ExitStatus) -> Status {
    status.signal().map_or(Status::Exited(status.code().unwrap_or(1)), Status::Signaled)
}

/// The signals that ask a run to stop.
pub(crate) fn stop_signals() -> impl Iterator<Item = i32> {
    // Commands are in groups of their own, which a terminal that closes does not reach. Under
    // nohup there is no terminal, and the signal stays ignored.
    let has_terminal = io::stdin().is_terminal() || io::stdout().is_terminal();
    [SIGINT, SIGTERM].into_iter().chain(has_terminal.then_some(SIGHUP))
}
