//! What to run, how it is found, and how it ended. The search matches `lit.util.which`.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use wavelit_base::files::describe;

use crate::pump::{Child, Drain, Halt, Pump, Use};
use crate::{Conversation, Env, Group, Handle, os, pipe, system};

/// A program's standard input, output and error. `None` is the null device.
pub type Streams = [Option<Handle>; 3];

/// A file to run, with all that its process starts from.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) path: PathBuf,
    /// Never empty: it begins with the name that the program sees as its own.
    pub(crate) argv: Vec<OsString>,
    pub(crate) cwd: PathBuf,
    pub(crate) env: Env,
    #[cfg_attr(windows, expect(dead_code))]
    pub(crate) limits: Limits,
    pub(crate) has_own_group: bool,
    #[cfg_attr(windows, expect(dead_code))]
    pub(crate) dumps_core: bool,
}

impl Program {
    /// The file at `path`, whose `argv` begins with its name.
    pub fn new(
        path: &Path,
        argv: impl IntoIterator<Item = impl AsRef<OsStr>>,
        cwd: &Path,
        env: &Env,
    ) -> Self {
        let mut argv: Vec<_> = argv.into_iter().map(|word| word.as_ref().to_owned()).collect();
        argv.extend(argv.is_empty().then(|| path.into()));
        let (path, cwd, env) = (path.into(), cwd.into(), env.clone());
        Self {
            path,
            argv,
            cwd,
            env,
            limits: Limits::default(),
            has_own_group: true,
            dumps_core: true,
        }
    }

    /// The program that `argv` begins with, looked for on the `PATH` of `env`, even an empty one.
    pub fn find(argv: &[impl AsRef<OsStr>], cwd: &Path, env: &Env) -> Result<Self, Error> {
        let name = argv.first().map(AsRef::as_ref).unwrap_or_default();
        let path = find_program(name, env.get("PATH").unwrap_or(env.search_path()), cwd);
        Ok(Self::new(&path.ok_or_else(|| Error::NotFound(name.into()))?, argv, cwd, env))
    }

    /// Runs it under `limits`.
    pub fn limited(self, limits: &Limits) -> Self {
        Self { limits: limits.clone(), ..self }
    }

    /// Spares a program that is expected to crash the time and space of a core file, if it can.
    pub fn expecting_crash(self, is_expected: bool) -> Self {
        Self { dumps_core: !is_expected, ..self }
    }

    /// Lets a terminal's Ctrl-C reach it. What it starts is then no longer ended with it.
    pub fn in_our_group(self) -> Self {
        Self { has_own_group: false, ..self }
    }

    /// Runs it on `input`, and then ends whatever it has left running.
    pub fn run(
        &self,
        input: &[u8],
        cancel: &AtomicBool,
        limit: Option<Duration>,
    ) -> Result<Output, Error> {
        let ((its_input, stdin), (stdout, its_output), (stderr, its_errors)) =
            (pipe()?, pipe()?, pipe()?);
        let group = self.spawn([its_input, its_output, its_errors].map(Some));
        let mut child = Child::new(0, group.map_err(|error| self.not_started(error))?, None);
        child.pipe = Some(Drain::new(stdout, Use::Whole));
        child.report = Some(Drain::new(stderr, Use::Whole));
        let mut pump = Pump::new(cancel).within(limit);
        pump.children.push(child);
        pump.feed(stdin, input.to_vec())?;

        let finished = pump.finish().inspect_err(|_| pump.stop());
        let child = pump.children.remove(0);
        let [stdout, stderr] =
            [child.pipe, child.report].map(|drain| drain.map(|it| it.whole).unwrap_or_default());
        let output = Output { status: child.status.unwrap_or(Status::Stopped), stdout, stderr };
        match finished {
            Ok(()) => Ok(output),
            Err(halt) => Err(Error::halted(halt, limit, output)),
        }
    }

    /// Starts it for a long exchange over its standard input and output. It shares our standard
    /// error.
    pub fn converse(&self) -> Result<Conversation, Error> {
        let ((its_input, requests), (replies, its_output)) = (pipe()?, pipe()?);
        let mut command = self.command();
        let group = Group::spawn(command.stdin(its_input).stdout(its_output), self);
        Ok(Conversation::new(group.map_err(|error| self.not_started(error))?, requests, replies))
    }

    /// Runs it on this process's own streams, and leaves alone what it starts.
    pub fn run_attached(self) -> io::Result<Status> {
        self.in_our_group().command().status().map(os::status_of)
    }

    /// Starts it on `streams`, as a new process.
    pub fn spawn(&self, streams: Streams) -> io::Result<Group> {
        let [stdin, stdout, stderr] = streams.map(|it| it.map_or_else(Stdio::null, Stdio::from));
        Group::spawn(self.command().stdin(stdin).stdout(stdout).stderr(stderr), self)
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = os::command(self);
        command.env_clear().envs(self.env.iter());
        if !self.cwd.as_os_str().is_empty() {
            command.current_dir(&self.cwd);
        }
        command
    }

    fn not_started(&self, error: io::Error) -> Error {
        Error::Start(self.path.clone(), error)
    }
}

/// The absolute path of a program, as a test with this `PATH` and working directory finds it.
pub fn find_program(name: &OsStr, search_path: &OsStr, cwd: &Path) -> Option<PathBuf> {
    let path = if name.as_encoded_bytes().iter().any(|&byte| path::is_separator(byte.into())) {
        let path = cwd.join(name);
        system::executable(&path).or_else(|| path.is_file().then_some(path))
    } else {
        let mut folders = std::env::split_paths(search_path);
        folders.find_map(|folder| system::executable(&cwd.join(folder).join(name)))
    };
    // The child changes its directory before the path is used.
    path.and_then(|path| path::absolute(path).ok())
}

/// What a program is called on every system: its file's name, without `.exe`.
pub fn program_name(program: &(impl AsRef<Path> + ?Sized)) -> &OsStr {
    let path = program.as_ref();
    let is_exe = cfg!(windows) && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("exe"));
    if is_exe { path.file_stem() } else { path.file_name() }.unwrap_or_default()
}

/// What `umask` and `ulimit` have set. Both are process-wide, so only children get them.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The permissions that new files lack.
    pub umask: Option<u16>,
    /// Each resource once. `None` is unlimited.
    pub resources: Vec<(Resource, Option<u64>)>,
}

impl Limits {
    /// Whether nothing has been set.
    pub fn is_empty(&self) -> bool {
        self.umask.is_none() && self.resources.is_empty()
    }
}

/// What `ulimit` can limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The bytes in a file.
    FileSize,
    /// The number of open files.
    OpenFiles,
    /// The bytes of the stack.
    Stack,
    /// The bytes of the address space.
    Memory,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// With this exit status.
    Exited(i32),
    /// By this signal. On Windows, by an exception that is the like of it.
    Signaled(i32),
    /// It could not be started. Its standard error says why.
    NotStarted,
    /// It did not reach its end, because whoever ran it gave up.
    Stopped,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Exited(code) => write!(formatter, "exited with status {code}"),
            Self::Signaled(signal) => {
                write!(formatter, "was ended by a signal ({})", system::describe_signal(signal))
            }
            Self::NotStarted => write!(formatter, "did not start"),
            Self::Stopped => write!(formatter, "was stopped"),
        }
    }
}

/// What a program has left behind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub status: Status,
    /// All of its standard output.
    pub stdout: Vec<u8>,
    /// All of its standard error.
    pub stderr: Vec<u8>,
}

impl Output {
    /// Whether it exited with status zero.
    pub fn succeeded(&self) -> bool {
        self.status == Status::Exited(0)
    }

    /// Both streams, as text.
    pub fn printed(&self) -> String {
        [&self.stdout, &self.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat()
    }
}

/// Why a program gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no program of this name.
    #[error("{} was not found", .0.display())]
    NotFound(OsString),
    /// The system would not start this file.
    #[error("cannot start {}: {}", .0.display(), describe(.1))]
    Start(PathBuf, io::Error),
    /// The cancellation flag was set.
    #[error("it was stopped")]
    Cancelled,
    /// It ran past this limit, having printed that much.
    #[error("it did not finish in {} s", .0.as_secs_f64())]
    TimedOut(Duration, Output),
    /// It ended in the middle of a [`Conversation`].
    #[error("it {0}")]
    Ended(Status),
    /// The system denied a pipe or a wait, or the output is past its limit.
    #[error("{}", describe(.0))]
    System(io::Error),
}

impl Error {
    pub(crate) fn halted(halt: Halt, limit: Option<Duration>, output: Output) -> Self {
        match halt {
            Halt::Cancelled => Self::Cancelled,
            Halt::TimedOut => Self::TimedOut(limit.unwrap_or_default(), output),
            Halt::Overflow => Self::System(wavelit_base::files::too_large(crate::PIPE_LIMIT)),
            Halt::System(error) => Self::System(error),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::System(error)
    }
}
