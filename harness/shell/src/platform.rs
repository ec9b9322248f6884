//! Everything that depends on the operating system. Linux is tested; other Unix systems take
//! the portable branches.

#[cfg(not(unix))]
compile_error!("wavelit's shell needs a Unix system: this module is the one to port");

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{self, Pid, Rlimit, Signal, WaitId, WaitIdOptions};

pub(crate) use rustix::process::Resource;

use crate::Status;

/// One end of a pipe, or a file.
pub(crate) type Handle = OwnedFd;

/// Where programs are looked for when there is no `PATH`.
pub(crate) const DEFAULT_PATH: &str = "/bin:/usr/bin";

pub(crate) const SIGABRT: i32 = Signal::ABORT.as_raw();
pub(crate) const SIGPIPE: i32 = Signal::PIPE.as_raw();

const NO_CORE_FILE: Rlimit = Rlimit { current: Some(0), maximum: Some(0) };

pub(crate) fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// An error as the C library words it, without Rust's "(os error 2)".
pub(crate) fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// The C library's name for a signal.
pub(crate) fn describe_signal(signal: i32) -> String {
    let name = match Signal::from_named_raw(signal) {
        Some(Signal::HUP) => "Hangup",
        Some(Signal::INT) => "Interrupt",
        Some(Signal::QUIT) => "Quit",
        Some(Signal::ILL) => "Illegal instruction",
        Some(Signal::TRAP) => "Trace/breakpoint trap",
        Some(Signal::ABORT) => "Aborted",
        Some(Signal::BUS) => "Bus error",
        Some(Signal::FPE) => "Floating point exception",
        Some(Signal::KILL) => "Killed",
        Some(Signal::SEGV) => "Segmentation fault",
        Some(Signal::PIPE) => "Broken pipe",
        Some(Signal::ALARM) => "Alarm clock",
        Some(Signal::TERM) => "Terminated",
        Some(Signal::XFSZ) => "File size limit exceeded",
        Some(Signal::SYS) => "Bad system call",
        _ => return format!("Signal {signal}"),
    };
    name.to_owned()
}

pub(crate) fn is_executable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok() && !path.is_dir()
}

/// Whether a program could not start because it is a script with no `#!` line.
pub(crate) fn is_format_error(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::NOEXEC)
}

pub(crate) fn status_of(status: std::process::ExitStatus) -> Status {
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    signal.map_or(Status::Exited(status.code().unwrap_or(1)), Status::Signaled)
}

/// What `umask` and `ulimit` have set. Both are process-wide, so only children get them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub umask: Option<u16>,
    /// `None` is unlimited.
    pub resources: Vec<(Resource, Option<u64>)>,
}

impl Limits {
    pub fn is_empty(&self) -> bool {
        self.umask.is_none() && self.resources.is_empty()
    }

    #[expect(unsafe_code, reason = "only `pre_exec` can set a limit before the program starts")]
    fn impose(&self, command: &mut Command) {
        let limits = self.clone();
        let impose = move || {
            if let Some(mask) = limits.umask {
                process::umask(Mode::from_raw_mode(mask.into()));
            }
            for &(resource, limit) in &limits.resources {
                process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
            }
            Ok(())
        };
        // SAFETY: the closure makes only system calls. It takes no lock and allocates nothing.
        unsafe { command.pre_exec(impose) };
    }
}

/// Keeps this process's children from writing core files, if it can.
pub(crate) fn prevent_core_files() {
    let _ = process::setrlimit(Resource::Core, NO_CORE_FILE);
}

/// Gives a program another `argv[0]` than its path.
pub(crate) fn set_name(command: &mut Command, name: &OsStr) {
    command.arg0(name);
}

/// A command that runs the file at `path` under the name `name`, in a process group of its own.
pub(crate) fn group_command(path: &Path, name: &OsStr, limits: &Limits) -> Command {
    let mut command = Command::new(path);
    command.arg0(name).process_group(0);
    // `pre_exec` costs a `fork`, so the usual command does without it.
    if !limits.is_empty() {
        limits.impose(&mut command);
    }
    command
}

/// A child and all that it started. Dropping it ends them.
///
/// The child is not reaped until then, so that no other process can be given the group's id.
#[derive(Debug)]
pub(crate) struct Group(Child);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // Another thread's child may hold a script that was just written open for a moment.
        for delay in [1, 2, 5, 10, 20, 50, 100, 200] {
            match command.spawn() {
                Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                    std::thread::sleep(Duration::from_millis(delay));
                }
                result => return result.map(Self),
            }
        }
        command.spawn().map(Self)
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.0)
    }

    /// How the child ended, if it has.
    pub fn status(&self) -> io::Result<Option<Status>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = process::waitid(WaitId::Pid(self.pid()), options)?;
        Ok(status.map(|status| match status.terminating_signal() {
            Some(signal) => Status::Signaled(signal),
            None => Status::Exited(status.exit_status().unwrap_or(1)),
        }))
    }

    /// A handle that becomes readable when the child ends, where the system has those.
    pub fn exit_handle(&self) -> Option<Handle> {
        #[cfg(target_os = "linux")]
        return process::pidfd_open(self.pid(), process::PidfdFlags::empty()).ok();
        #[cfg(not(target_os = "linux"))]
        None
    }

    /// Spares a child that is expected to crash the time and space of a core file, if it can.
    pub fn prevent_core_file(&self) {
        #[cfg(target_os = "linux")]
        let _ = process::prlimit(Some(self.pid()), Resource::Core, NO_CORE_FILE);
    }

    /// Asks the group to end, so that a nested runner can end groups of its own.
    pub fn terminate(&self) {
        // This fails only if the group is gone already.
        let _ = process::kill_process_group(self.pid(), Signal::TERM);
    }

    pub fn kill(&mut self) {
        let _ = process::kill_process_group(self.pid(), Signal::KILL);
        // The child itself may have moved to another group.
        let _ = self.0.kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = self.0.wait();
    }
}

/// A pipe's ends: the one to read, then the one to write.
pub(crate) fn pipe() -> io::Result<(Handle, Handle)> {
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

/// Opens a file for reading, even a named pipe that has no writer yet.
pub(crate) fn open_without_waiting(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

pub(crate) fn set_nonblocking(handle: &Handle) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(handle, true)?)
}

/// Reads into the spare capacity of `buffer`.
pub(crate) fn read(handle: &Handle, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let read = || rustix::io::read(handle, rustix::buffer::spare_capacity(buffer));
    Ok(rustix::io::retry_on_intr(read)?)
}

pub(crate) fn write(handle: &Handle, bytes: &[u8]) -> io::Result<usize> {
    Ok(rustix::io::retry_on_intr(|| rustix::io::write(handle, bytes))?)
}

/// Handles to wait for, each with a key of the caller's.
pub(crate) struct Waiter<'a, K> {
    handles: Vec<PollFd<'a>>,
    keys: Vec<K>,
}

impl<'a, K> Waiter<'a, K> {
    pub fn new() -> Self {
        Self { handles: Vec::new(), keys: Vec::new() }
    }

    pub fn readable(&mut self, handle: &'a Handle, key: K) {
        self.add(handle.as_fd(), PollFlags::IN, key);
    }

    pub fn writable(&mut self, handle: &'a Handle, key: K) {
        self.add(handle.as_fd(), PollFlags::OUT, key);
    }

    fn add(&mut self, handle: BorrowedFd<'a>, flags: PollFlags, key: K) {
        self.handles.push(PollFd::from_borrowed_fd(handle, flags));
        self.keys.push(key);
    }

    /// The keys of the handles that are ready or closed, after at most `timeout`.
    pub fn wait(mut self, timeout: Duration) -> io::Result<Vec<K>> {
        let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
        match rustix::event::poll(&mut self.handles, Some(&timeout)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let pairs = self.handles.iter().zip(self.keys);
        Ok(pairs.filter(|(handle, _)| !handle.revents().is_empty()).map(|(_, key)| key).collect())
    }
}
