//! Programs that run inside this process, and what they are given in place of a process.

// With MinGW, clippy does not see that the initializers are `const`.
#![cfg_attr(windows, allow(clippy::missing_const_for_thread_local))]

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind::{FileTooLarge, OutOfMemory};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

use crate::{Env, Outcome, Status};

/// A program that runs inside this process, on many threads at once.
///
/// It must reach its directory, environment and streams only through the [`Invocation`].
pub trait Tool: Send + Sync {
    /// Decides, before anything in the pipeline has run, what to do with a command line.
    fn claim(&self, _argv: &[OsString]) -> Claim {
        Claim::Accept
    }

    /// Runs a command line that it accepted. A long loop should poll [`Invocation::cancel`].
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop>;
}

/// What a [`Tool`] does with a command line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Claim {
    /// Runs it.
    Accept,
    /// Leaves it to the real program.
    Spawn,
    /// Ends the test as unsupported, for this reason.
    Refuse(String),
}

/// Why a [`Tool`] has no exit status to give.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It met something that it does not support. The test ends as unsupported.
    Refused(String),
    /// The test or its output is past a limit. The test ends as unresolved.
    Unresolved(String),
    /// It saw the cancellation flag.
    Cancelled,
}

/// How a [`Tool`] ended.
#[derive(Debug)]
pub struct Finished {
    pub(crate) status: Status,
    pub(crate) detail: Option<Arc<dyn Any + Send + Sync>>,
}

impl Finished {
    /// With this exit status.
    pub fn new(code: u8) -> Self {
        Self { status: Status::Exited(code.into()), detail: None }
    }

    /// As a program that calls `abort` does, for a tool that stands in for one.
    pub fn aborted() -> Self {
        Self { status: Status::Signaled(wavelit_process::system::SIGABRT), detail: None }
    }

    /// Adds a value for [`CommandRecord::detail`](crate::CommandRecord::detail) to return.
    pub fn with_detail(self, detail: impl Any + Send + Sync) -> Self {
        Self { detail: Some(Arc::new(detail)), ..self }
    }
}

/// The detail of a tool that has warned in other words than the program that it stands in for.
pub struct OwnWords;

/// One call of a [`Tool`].
///
/// A tool may ignore failed writes: the shell remembers them, and the command cannot succeed.
pub struct Invocation<'a> {
    /// The command line, beginning with the program's name as it was written.
    pub argv: &'a [OsString],
    /// The directory that relative paths start from.
    pub(crate) cwd: &'a Path,
    /// The environment variables.
    pub env: &'a Env,
    /// Set when the test has timed out or the run is interrupted.
    pub cancel: &'a AtomicBool,
    streams: &'a mut dyn Streams,
    /// What kept the tool from its input. It overrides whatever the tool makes of that.
    stopped: Option<Outcome>,
}

impl<'a> Invocation<'a> {
    pub(crate) fn new(
        argv: &'a [OsString],
        cwd: &'a Path,
        env: &'a Env,
        cancel: &'a AtomicBool,
        streams: &'a mut dyn Streams,
    ) -> Self {
        Self { argv, cwd, env, cancel, streams, stopped: None }
    }

    /// Takes all of standard input. Another tool's output is moved, not copied.
    pub fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        let read = self.streams.read_stdin();
        self.settle("standard input".as_ref(), read)
    }

    /// Takes all of a file that the command line names.
    pub fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        // This process's own standard input is not the command's.
        if matches!(path.to_str(), Some("/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0")) {
            return self.read_stdin();
        }
        let read = self.streams.read_file(&self.resolve(path));
        self.settle(path, read)
    }

    /// A limit or a cancellation is no failure of the tool's, which `not` would accept.
    fn settle(&mut self, name: &Path, read: Reading) -> io::Result<Vec<u8>> {
        self.stopped = Some(match read {
            Ok(Err(error)) if matches!(error.kind(), FileTooLarge | OutOfMemory) => {
                Outcome::Unresolved(format!("cannot read {}: {error}", name.display()))
            }
            Ok(read) => return read,
            Err(outcome) => outcome,
        });
        Err(io::Error::other("the command was stopped"))
    }

    /// Standard output. After `2>&1`, it and standard error are one ordered stream.
    pub fn stdout(&mut self) -> &mut dyn Write {
        self.streams.stdout()
    }

    /// Standard error.
    pub fn stderr(&mut self) -> &mut dyn Write {
        self.streams.stderr()
    }

    /// Where a path from the command line is.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.cwd.join(path)
    }
}

/// What a tool has read or why it could not, unless its pipeline was stopped meanwhile.
pub(crate) type Reading = Result<io::Result<Vec<u8>>, Outcome>;

/// The inputs and outputs of an [`Invocation`].
pub(crate) trait Streams {
    fn read_stdin(&mut self) -> Reading;
    fn read_file(&mut self, path: &Path) -> Reading;
    fn stdout(&mut self) -> &mut dyn Write;
    fn stderr(&mut self) -> &mut dyn Write;
}

/// The programs that a shell runs in-process. Build one for a run or a suite, and share it.
#[derive(Clone, Default)]
pub struct Toolbox {
    tools: Vec<(OsString, Arc<dyn Tool>)>,
    pub(crate) helpers: bool,
}

impl Toolbox {
    /// A toolbox with `not`, `count` and `split-file`. The default one spawns the real programs.
    pub fn with_helpers() -> Self {
        Self { helpers: true, ..Self::default() }
    }

    /// Offers `tool` every command whose program is `name`, alone or at an absolute path.
    pub fn add(&mut self, name: impl Into<OsString>, tool: Arc<dyn Tool>) {
        let name = name.into();
        self.tools.retain(|(known, _)| *known != name);
        self.tools.push((name, tool));
    }

    pub(crate) fn find(&self, name: &OsStr) -> Option<&dyn Tool> {
        self.tools.iter().find(|(known, _)| known == name).map(|(_, tool)| tool.as_ref())
    }
}

thread_local! {
    static IN_TOOL: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs a tool, and turns each way in which it can give no exit status into an outcome.
pub(crate) fn run_guarded(tool: &dyn Tool, call: &mut Invocation<'_>) -> Result<Finished, Outcome> {
    static HOOK: Once = Once::new();
    HOOK.call_once(record_panics_of_tools);

    let was_in_tool = IN_TOOL.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(|| tool.run(call)));
    IN_TOOL.set(was_in_tool);
    match result {
        Ok(_) if let Some(outcome) = call.stopped.take() => Err(outcome),
        Ok(Ok(finished)) => Ok(finished),
        Ok(Err(Stop::Refused(reason))) => Err(Outcome::Refused(reason)),
        Ok(Err(Stop::Unresolved(reason))) => Err(Outcome::Unresolved(reason)),
        Ok(Err(Stop::Cancelled)) => Err(Outcome::Cancelled),
        Err(_) => {
            let report = LAST_PANIC.take().unwrap_or_else(|| "panicked".to_owned());
            Err(Outcome::Panicked(format!("{} {report}", call.argv[0].display())))
        }
    }
}

/// Keeps a tool's panic for its test's report. Other panics are printed as before.
fn record_panics_of_tools() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if IN_TOOL.get() {
            LAST_PANIC.set(Some(info.to_string().replacen(":\n", ": ", 1)));
        } else {
            previous(info);
        }
    }));
}
