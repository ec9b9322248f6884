//! The Unix calls that have no safe form: those made between `fork` and `exec`, and `ptrace`.
#![expect(unsafe_code, reason = "see above")]

use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::fs::Mode;
use rustix::process::{self, Rlimit};

use crate::{Limits, Resource};

/// Sets `limits` in the child, before its program starts.
pub(super) fn impose(limits: Limits, command: &mut Command) {
    let impose = move || {
        if let Some(mask) = limits.umask {
            process::umask(Mode::from_raw_mode(mask as _));
        }
        for &(resource, limit) in &limits.resources {
            let resource = match resource {
                Resource::FileSize => process::Resource::Fsize,
                Resource::OpenFiles => process::Resource::Nofile,
                Resource::Stack => process::Resource::Stack,
                Resource::Memory => process::Resource::As,
            };
            process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
        }
        Ok(())
    };
    // SAFETY: the closure makes only system calls. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(impose) };
}

/// Has the child stop at `exec`, traced by the thread that starts it.
#[cfg(resident)]
pub(crate) fn ask_to_be_traced(command: &mut Command) {
    // SAFETY: the closure makes one system call, which touches no memory.
    unsafe { command.pre_exec(|| checked(libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize))) };
}

/// What a tracer can ask of a child that has stopped.
#[cfg(resident)]
pub(crate) enum Trace {
    /// To mark its stops at system calls as such, and to die with the tracer.
    MarkCalls,
    ToNextCall,
    Detach,
}

#[cfg(resident)]
pub(crate) fn trace(child: process::Pid, request: Trace) -> std::io::Result<()> {
    let (request, data) = match request {
        Trace::MarkCalls => {
            (libc::PTRACE_SETOPTIONS, libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL)
        }
        Trace::ToNextCall => (libc::PTRACE_SYSCALL, 0),
        Trace::Detach => (libc::PTRACE_DETACH, 0),
    };
    // SAFETY: none of these requests reads or writes memory.
    checked(unsafe { libc::ptrace(request, child.as_raw_pid(), 0usize, data as usize) })
}

#[cfg(resident)]
fn checked(result: libc::c_long) -> std::io::Result<()> {
    if result == -1 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
