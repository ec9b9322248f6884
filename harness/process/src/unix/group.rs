//! A child and its process group.

use std::io;
use std::os::fd::OwnedFd;
use std::process::Command;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use crate::{Program, Status};

/// A child and all that it started. Dropping it ends them.
///
/// The child is not reaped until then, so that no other process can be given the group's id.
#[derive(Debug)]
pub struct Group(pub(crate) Pid);

/// What becomes readable when a child ends, where the system has that.
pub(crate) struct Watch(pub(super) Option<OwnedFd>);

impl Group {
    pub(crate) fn spawn(command: &mut Command, program: &Program) -> io::Result<Self> {
        let mut delays = [1, 2, 5, 10, 20, 50, 100, 200].into_iter();
        loop {
            match super::pipes::without_new_pipes(|| command.spawn()) {
                // Another thread's child may hold a script that was just written open for a moment.
                Err(error)
                    if error.kind() == io::ErrorKind::ExecutableFileBusy
                        && let Some(delay) = delays.next() =>
                {
                    std::thread::sleep(Duration::from_millis(delay));
                }
                result => {
                    let group = Self(Pid::from_child(&result?));
                    if !program.dumps_core {
                        group.prevent_core_file();
                    }
                    return Ok(group);
                }
            }
        }
    }

    /// How the child ended, if it has.
    pub(crate) fn status(&self) -> io::Result<Option<Status>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = process::waitid(WaitId::Pid(self.0), options)?;
        // macOS also reports a child that has only been stopped, which has neither.
        Ok(status.and_then(|status| match status.terminating_signal() {
            Some(signal) => Some(Status::Signaled(signal)),
            None => status.exit_status().map(Status::Exited),
        }))
    }

    pub(crate) fn watch(&self) -> Watch {
        #[cfg(target_os = "linux")]
        return Watch(process::pidfd_open(self.0, process::PidfdFlags::empty()).ok());
        #[cfg(not(target_os = "linux"))]
        Watch(None)
    }

    /// To do this before `exec` would cost a `fork`. macOS writes no core files by default.
    fn prevent_core_file(&self) {
        #[cfg(target_os = "linux")]
        let _ = process::prlimit(Some(self.0), process::Resource::Core, super::system::NO_CORE);
    }

    /// Asks the group to end, so that a nested runner can end groups of its own.
    pub(crate) fn terminate(&self) {
        // This fails only if the group is gone already.
        let _ = process::kill_process_group(self.0, Signal::TERM);
    }

    pub(crate) fn kill(&self) {
        let _ = process::kill_process_group(self.0, Signal::KILL);
        // The child itself may be in another group.
        let _ = process::kill_process(self.0, Signal::KILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = retry_on_intr(|| process::waitpid(Some(self.0), WaitOptions::empty()));
    }
}
