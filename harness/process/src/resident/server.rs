//! One tool that waits at `main`: starting it, and having it fork.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, MemfdFlags, fstat, memfd_create};
use rustix::io::retry_on_intr;
use rustix::net::{
    self, AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags,
    SocketType,
};
use rustix::process::Pid;

use super::protocol::{self, Greeting, HUGE_PAGE, WORDS};
use super::startup::{self, Seen, proc_folder};
use crate::os::raw;
use crate::{Group, Obstacle, Program, Streams, pipe};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

/// How long a tool may take to reach `main`, or to fork, before it is given up.
const PATIENCE: Duration = Duration::from_secs(10);

/// How soon the cancellation flag is noticed.
const TICK: Duration = Duration::from_millis(20);

/// Dropping it ends the tool, but none of its commands.
#[derive(Debug)]
pub(super) struct Server {
    group: Group,
    socket: OwnedFd,
    /// Every path that its start looked at, and what was there.
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// The streams that its start has found to be pipes.
    pipes: BTreeSet<usize>,
    layout: [u64; protocol::LAYOUT.len()],
}

/// Why a server did not take a command, which has then not run at all.
pub(super) enum Refusal {
    /// It cannot take this one, but may take others.
    Command,
    /// The server has ended, or has been ended for not answering.
    Lost,
}

impl Server {
    /// Starts the tool of `program`, with its name and environment. `None` if that is cancelled.
    pub fn start(program: &Program, cancel: &AtomicBool) -> Result<Option<Self>, Obstacle> {
        let mut tool = program.clone();
        tool.argv.truncate(1);
        tool.env.set("LD_PRELOAD", library().ok_or(Obstacle::Unavailable)?);
        let (family, kind) = (AddressFamily::UNIX, SocketType::SEQPACKET);
        let (socket, its_end) = net::socketpair(family, kind, SocketFlags::CLOEXEC, None)
            .map_err(|_| Obstacle::Unavailable)?;

        let (Ok((_out, stdout)), Ok((_err, stderr))) = (pipe(), pipe()) else { return Ok(None) };

        // Only the thread that starts a process can trace it, and a trace cannot be interrupted.
        let (started, has_started) = mpsc::channel();
        let (followed, has_followed) = mpsc::channel();
        let trace = move || {
            let mut command = tool.command();
            raw::ask_to_be_traced(command.stdin(its_end).stdout(stdout).stderr(stderr));
            let Ok(group) = Group::spawn(&mut command, &tool) else { return };
            let pid = group.0;
            drop((command, started.send(group)));
            drop(followed.send(startup::follow(pid)));
        };
        thread::Builder::new().spawn(trace).map_err(|_| Obstacle::Unavailable)?;
        let group = has_started.recv().map_err(|_| Obstacle::Untraceable)?;
        let deadline = Instant::now() + PATIENCE;
        let Seen { paths, pipes } = loop {
            match has_followed.recv_timeout(TICK) {
                Ok(seen) => break seen?,
                _ if cancel.load(Ordering::Relaxed) => return Ok(None),
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                Err(_) => return Err(Obstacle::Slow),
            }
        };

        let mut greeting = [u8::MAX];
        let _ = retry_on_intr(|| rustix::io::read(&socket, &mut greeting));
        let answers = [
            (Greeting::Ready, Ok(())),
            (Greeting::ReadPerTestVariable, Err(Obstacle::ReadsCommand)),
            (Greeting::KeptArguments, Err(Obstacle::ReadsCommand)),
            (Greeting::ChangedEnvironment, Err(Obstacle::ChangesEnvironment)),
            (Greeting::OldKernel, Err(Obstacle::Unavailable)),
        ];
        let answer = answers.into_iter().find(|(known, _)| [*known as u8] == greeting);
        answer.ok_or(Obstacle::EndsEarly)?.1?;
        startup::check_nothing_shared(group.0)?;
        let paths = paths.into_iter().chain([program.path.clone()]);
        let files = paths.map(|path| (Stamp::of(&path), path)).map(|(stamp, path)| (path, stamp));
        let layout = layout(group.0).unwrap_or_default();
        Ok(Some(Self { group, socket, files: files.collect(), pipes, layout }))
    }

    /// Whether a fresh start would find other files than this one did.
    pub fn is_stale(&self) -> bool {
        self.files.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
    }

    /// Runs `program` in a fork, which is this process's child just as if it had been spawned.
    pub fn fork(
        &self,
        program: &Program,
        streams: &Streams,
        cancel: &AtomicBool,
    ) -> Result<Group, Refusal> {
        let is_pipe = |&index: &usize| {
            let status = streams[index].as_ref().and_then(|stream| fstat(stream).ok());
            status.is_some_and(|it| FileType::from_raw_mode(it.st_mode) == FileType::Fifo)
        };
        if !self.pipes.iter().all(is_pipe) {
            return Err(Refusal::Command);
        }
        let request = self.request(program).ok_or(Refusal::Command)?;
        let (reply, its_end) = pipe().map_err(|_| Refusal::Command)?;
        let null = |index: usize| match streams[index] {
            Some(_) => Ok(None),
            None => File::options().read(index == 0).write(index > 0).open("/dev/null").map(Some),
        };
        let [Ok(input), Ok(output), Ok(errors)] = [0, 1, 2].map(null) else {
            return Err(Refusal::Command);
        };
        let nulls = [input, output, errors].map(|file| file.map(OwnedFd::from));
        let handles = streams.iter().zip(&nulls).flat_map(|(own, null)| own.iter().chain(null));
        let descriptors: Vec<_> = handles.chain([&its_end]).map(AsFd::as_fd).collect();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut rights = SendAncillaryBuffer::new(&mut space);
        rights.push(SendAncillaryMessage::ScmRights(&descriptors));
        let flags = SendFlags::NOSIGNAL | SendFlags::DONTWAIT;
        match net::sendmsg(&self.socket, &[IoSlice::new(&request)], &mut rights, flags) {
            Ok(_) => drop(its_end),
            Err(rustix::io::Errno::PIPE | rustix::io::Errno::CONNRESET) => {
                return Err(Refusal::Lost);
            }
            Err(_) => return Err(Refusal::Command),
        }

        // A request cannot be taken back, but it goes with the server. Either way the pipe then
        // says whether there is a process.
        if !becomes_readable(&reply, cancel) {
            self.group.kill();
        }
        let mut id = [0; 4];
        let _ = retry_on_intr(|| rustix::io::read(&reply, &mut id));
        let id = i32::from_ne_bytes(id);
        let group = Group(Pid::from_raw(id.abs()).ok_or(Refusal::Lost)?);
        if id > 0 { Ok(group) } else { Err(Refusal::Command) }
    }

    /// `None` if it is too large, or holds a zero byte.
    fn request(&self, program: &Program) -> Option<Vec<u8>> {
        // In the order in which a spawned program finds them.
        let mut variables: Vec<_> = program.env.iter().collect();
        variables.sort_unstable();
        let counts = [program.argv.len(), variables.len(), (!program.dumps_core).into()];
        let counts = counts.map(|count| count as u64);
        let mut request = header(&[&[protocol::RUN][..], &counts, &self.layout].concat());
        let words =
            [program.cwd.as_os_str()].into_iter().chain(program.argv.iter().map(|it| &**it));
        for word in words {
            request.extend([word.as_bytes(), b"\0"].concat());
        }
        for (name, value) in &variables {
            request.extend([name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat());
        }
        let strings = program.argv.len() + variables.len();
        let fits = strings <= protocol::STRING_LIMIT && request.len() <= protocol::REQUEST_LIMIT;
        let zeros = memchr::memchr_iter(0, &request[WORDS * 8..]).count();
        (fits && zeros == 1 + strings).then_some(request)
    }

    /// Has the tool move its code and constants to huge pages, for as long as `take` grants bytes.
    pub fn enlarge(&self, take: impl Fn(usize) -> bool) {
        let maps = fs::read(proc_folder(self.group.0).join("maps")).unwrap_or_default();
        let range = |line: &str| {
            let (range, rest) = line.split_once(' ')?;
            let rights = match rest.get(..4).filter(|_| rest.contains('/'))? {
                "r--p" => libc::PROT_READ,
                "r-xp" => libc::PROT_READ | libc::PROT_EXEC,
                _ => return None,
            };
            let address = |text| usize::from_str_radix(text, 16).ok();
            let (start, end) = range.split_once('-')?;
            let start = address(start)?.next_multiple_of(HUGE_PAGE);
            let length = address(end)?.checked_sub(start)? / HUGE_PAGE * HUGE_PAGE;
            (length > 0 && take(length)).then_some([start as u64, length as u64, rights as u64])
        };
        for range in String::from_utf8_lossy(&maps).lines().filter_map(range) {
            let request = header(&[&[protocol::ENLARGE][..], &range].concat());
            // The next command finds out if the tool has ended.
            let _ = net::send(&self.socket, &request, SendFlags::NOSIGNAL | SendFlags::DONTWAIT);
        }
    }
}

fn header(words: &[u64]) -> Vec<u8> {
    let mut bytes: Vec<_> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
    bytes.resize(WORDS * 8, 0);
    bytes
}

/// After a cancellation, there is still a moment for a server that is only busy.
fn becomes_readable(pipe: &OwnedFd, cancel: &AtomicBool) -> bool {
    let tick = Timespec::try_from(TICK).unwrap_or_default();
    let mut left = PATIENCE;
    while !left.is_zero() {
        if poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&tick)) == Ok(1) {
            return true;
        }
        left = left.saturating_sub(if cancel.load(Ordering::Relaxed) { TICK * 20 } else { TICK });
    }
    false
}

/// The library's path. It is a file in this process's memory, so nothing is installed or left over.
fn library() -> Option<&'static Path> {
    static FILE: OnceLock<io::Result<(File, PathBuf)>> = OnceLock::new();
    let create = || {
        let mut file = File::from(memfd_create("wavelit-resident", MemfdFlags::CLOEXEC)?);
        file.write_all(LIBRARY)?;
        let path = fs::canonicalize("/proc/self")?.join(format!("fd/{}", file.as_raw_fd()));
        Ok((file, path))
    };
    FILE.get_or_init(create).as_ref().ok().filter(|_| !LIBRARY.is_empty()).map(|(_, path)| &**path)
}

fn layout(tool: Pid) -> Option<[u64; protocol::LAYOUT.len()]> {
    let status = fs::read(proc_folder(tool).join("stat")).ok()?;
    let status = String::from_utf8_lossy(&status);
    // The second field is the name, which may hold anything.
    let fields: Vec<_> = status.rsplit_once(") ")?.1.split(' ').collect();
    let values = protocol::LAYOUT.iter().map(|field| fields.get(field - 3)?.parse().ok());
    values.collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// Tells one version of a file from the next.
#[derive(Debug, PartialEq, Eq)]
struct Stamp {
    identity: (u64, u64),
    /// None for a folder, whose entries change for many reasons.
    contents: Option<(u64, i64, i64)>,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        let contents = (!file.is_dir()).then(|| (file.len(), file.ctime(), file.ctime_nsec()));
        Some(Self { identity: (file.dev(), file.ino()), contents })
    }
}
