//! Watches a tool's system calls from its start until it reaches `main`.
//!
//! What happens there happens once for all commands, so it must not depend on the command. Calls
//! that are known to be harmless pass, files are noted so that a change to them is seen, and at any
//! other call the tool is given up, before the call has had an effect.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};

use crate::Obstacle;
use crate::os::raw::{self, Trace};

/// What a stop at a system call reports, under [`Trace::MarkCalls`].
const AT_CALL: i32 = Signal::TRAP.as_raw() | 0x80;

const PATH_MAX: usize = 4096;

/// The parts of `/proc/self` that are the same for a server and its commands.
const SAME_IN_PROC: [&str; 7] = ["exe", "auxv", "maps", "status", "cgroup", "mounts", "mountinfo"];

/// What a start has depended on, which must then be the same for a command.
#[derive(Debug, Default)]
pub(super) struct Seen {
    pub paths: BTreeSet<PathBuf>,
    /// The output streams that it has found to be pipes, as LLVM's `errs()` does.
    pub pipes: BTreeSet<usize>,
}

/// Follows a tool that has asked to be traced, and lets it go as it is about to send its greeting.
pub(super) fn follow(tool: Pid) -> Result<Seen, Obstacle> {
    let mut tracer = Tracer::attach(tool).map_err(|_| Obstacle::Untraceable)?;
    loop {
        let (number, arguments) = tracer.next_call().map_err(|_| Obstacle::EndsEarly)?;
        if number == libc::SYS_sendto && arguments[0] == 0 {
            raw::trace(tool, Trace::Detach).map_err(|_| Obstacle::EndsEarly)?;
            return Ok(tracer.seen);
        }
        tracer.judge(number, arguments)?;
    }
}

/// What a tool that waits at `main` has that its forks would share instead of copy.
pub(super) fn check_nothing_shared(tool: Pid) -> Result<(), Obstacle> {
    let folder = proc_folder(tool);
    let maps = fs::read(folder.join("maps")).map_err(|_| Obstacle::EndsEarly)?;
    let shares_memory = memchr::memmem::find(&maps, b" rw-s ").is_some();
    let is_inherited = |entry: fs::DirEntry| {
        let ours = Path::new("/proc/self/fd").join(entry.file_name());
        ["0", "1", "2"].iter().any(|stream| entry.file_name() == *stream)
            || fs::read_link(ours).ok() == fs::read_link(entry.path()).ok()
    };
    let descriptors = fs::read_dir(folder.join("fd")).map_err(|_| Obstacle::EndsEarly)?;
    if shares_memory || !descriptors.flatten().all(is_inherited) {
        return Err(Obstacle::KeepsOpen);
    }
    Ok(())
}

pub(super) fn proc_folder(process: Pid) -> PathBuf {
    format!("/proc/{}", process.as_raw_pid()).into()
}

struct Tracer {
    tool: Pid,
    /// Shows the call at which it has stopped.
    call: File,
    memory: File,
    seen: Seen,
}

impl Tracer {
    fn attach(tool: Pid) -> io::Result<Self> {
        next_stop(tool)?;
        raw::trace(tool, Trace::MarkCalls)?;
        let open = |name| File::open(proc_folder(tool).join(name));
        Ok(Self { tool, call: open("syscall")?, memory: open("mem")?, seen: Seen::default() })
    }

    /// Each call is met twice, on its way in and out, which does no harm.
    fn next_call(&mut self) -> io::Result<(i64, [u64; 3])> {
        raw::trace(self.tool, Trace::ToNextCall)?;
        if next_stop(self.tool)? != AT_CALL {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let mut line = [0; 256];
        let length = self.call.read_at(&mut line, 0)?;
        let line = String::from_utf8_lossy(&line[..length]);
        let mut words = line.split(' ');
        let number = words.next().and_then(|word| word.parse().ok());
        let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
        let mut call = || Some((number?, [argument()?, argument()?, argument()?]));
        call().ok_or(io::ErrorKind::InvalidData.into())
    }

    fn judge(&mut self, number: i64, [first, second, third]: [u64; 3]) -> Result<(), Obstacle> {
        use libc::*;
        let descriptor = || match first as i32 {
            0..=2 => Err(Obstacle::UsesStreams),
            _ => Ok(()),
        };
        let only_writes = |flags: u64| flags as i32 & O_ACCMODE == O_WRONLY;
        #[expect(non_upper_case_globals, reason = "they are the kernel's names")]
        match number {
            SYS_lseek | SYS_fstat | SYS_newfstatat | SYS_statx | SYS_ioctl
                if matches!(first as i32, 1 | 2) =>
            {
                self.seen.pipes.insert(first as i32 as usize);
                Ok(())
            }
            SYS_brk | SYS_mmap | SYS_munmap | SYS_mremap | SYS_mprotect | SYS_madvise => Ok(()),
            SYS_set_tid_address | SYS_set_robust_list | SYS_get_robust_list | SYS_rseq => Ok(()),
            SYS_rt_sigaction | SYS_rt_sigprocmask | SYS_sigaltstack | SYS_futex => Ok(()),
            SYS_getuid | SYS_geteuid | SYS_getgid | SYS_getegid | SYS_capget => Ok(()),
            SYS_getpid | SYS_gettid | SYS_getppid | SYS_getrandom | SYS_umask => Ok(()),
            SYS_uname | SYS_sysinfo | SYS_sched_getaffinity | SYS_get_mempolicy => Ok(()),
            SYS_clock_gettime | SYS_clock_getres | SYS_gettimeofday | SYS_getrusage => Ok(()),
            SYS_nanosleep | SYS_clock_nanosleep | SYS_prlimit64 | SYS_prctl => Ok(()),
            SYS_read | SYS_pread64 | SYS_write | SYS_writev | SYS_lseek | SYS_close => descriptor(),
            SYS_fstat | SYS_fstatfs | SYS_fcntl | SYS_ioctl | SYS_getdents64 => descriptor(),
            SYS_statfs => self.look_at(first, false),
            SYS_openat | SYS_newfstatat | SYS_statx | SYS_readlinkat | SYS_faccessat
            | SYS_faccessat2 => match first as i32 {
                AT_FDCWD => self.look_at(second, number == SYS_openat && only_writes(third)),
                _ => descriptor(),
            },
            #[cfg(target_arch = "x86_64")]
            SYS_arch_prctl | SYS_time => Ok(()),
            #[cfg(target_arch = "x86_64")]
            SYS_open | SYS_stat | SYS_lstat | SYS_access | SYS_readlink => {
                self.look_at(first, number == SYS_open && only_writes(second))
            }
            SYS_getcwd | SYS_chdir | SYS_fchdir => Err(Obstacle::UsesFolder),
            SYS_clone | SYS_clone3 => Err(Obstacle::StartsThreads),
            SYS_exit | SYS_exit_group => Err(Obstacle::EndsEarly),
            _ => Err(Obstacle::MakesCall(number)),
        }
    }

    fn look_at(&mut self, address: u64, only_writes: bool) -> Result<(), Obstacle> {
        let mut bytes = [0; PATH_MAX];
        // A read ends early at the end of the tool's memory, and the rest stays zero.
        let _ = self.memory.read_at(&mut bytes, address);
        let path =
            Path::new(OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or(&[])));
        let own = path.strip_prefix("/proc/self").or(path.strip_prefix(proc_folder(self.tool)));
        if path.is_relative() {
            return Err(Obstacle::UsesFolder);
        } else if own.is_ok_and(|name| !SAME_IN_PROC.iter().any(|same| name == *same)) {
            return Err(Obstacle::ReadsCommand);
        } else if path.starts_with("/dev/fd") || bytes.starts_with(b"/dev/std") {
            return Err(Obstacle::UsesStreams);
        }
        if !only_writes && !["/proc", "/sys", "/dev"].iter().any(|live| path.starts_with(live)) {
            self.seen.paths.insert(path.into());
        }
        Ok(())
    }
}

/// The signal that a traced child stops with next. One that has ended is left to be reaped.
fn next_stop(tool: Pid) -> io::Result<i32> {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let status = retry_on_intr(|| waitid(WaitId::Pid(tool), options))?;
    status.and_then(|status| status.trapping_signal()).ok_or(io::ErrorKind::NotFound.into())
}
