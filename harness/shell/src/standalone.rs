//! Runs a tool as a program of its own, on the process's real streams.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use wavelit_base::files::{INPUT_LIMIT, describe, read_file, read_within};

use crate::helpers::{self, not};
use crate::record::code_of;
use crate::tool::{self, Reading, Streams};
use crate::{Claim, Dialect, Env, Invocation, Outcome, Tool, withhold_verdict};

const BUFFER_SIZE: usize = 64 << 10;

/// Runs `tool` in the current directory. `argv` begins with its name.
///
/// A crash is reported as shells do, by 128 plus the signal's number.
/// Output that cannot be written leaves the outcome unresolved, unless its reader has just left.
pub fn run_standalone(tool: &dyn Tool, argv: &[OsString], env: &Env) -> Outcome {
    match tool.claim(argv) {
        Claim::Accept => {}
        Claim::Refuse(reason) => return Outcome::Refused(reason),
        Claim::Spawn => {
            let name = argv[0].display();
            return Outcome::Refused(format!("the built-in {name} does not take these arguments"));
        }
    }
    let mut streams =
        ProcessStreams { stdout: Stream::new(io::stdout()), stderr: Stream::new(io::stderr()) };
    let cancel = AtomicBool::new(false);
    let mut call = Invocation::new(argv, Path::new(""), env, &cancel, &mut streams);
    let result = tool::run_guarded(tool, &mut call);
    streams.stdout.settle();
    streams.stderr.settle();
    let error = streams.stdout.error.or(streams.stderr.error);
    match (result, error.filter(|error| error.kind() != io::ErrorKind::BrokenPipe)) {
        (Err(outcome), _) => outcome,
        (Ok(_), Some(error)) => {
            Outcome::Unresolved(format!("cannot write the output: {}", describe(&error)))
        }
        (Ok(finished), None) => Outcome::Exited(code_of(finished.status, Dialect::Bash)),
    }
}

/// Runs the helper that `argv` names: `not`, `count` or `split-file`.
pub fn run_helper(argv: &[OsString], env: &Env) -> Outcome {
    let name = argv.first().and_then(|name| name.to_str()).unwrap_or_default();
    let outcome = match helpers::find(name) {
        _ if name == "not" => run_standalone(&not::Standalone, argv, env),
        Some(helper) => run_standalone(helper, argv, env),
        None => Outcome::Refused(format!("there is no helper named '{name}'")),
    };
    if let Outcome::Unresolved(reason) | Outcome::Panicked(reason) = &outcome {
        withhold_verdict(env, reason);
    }
    outcome
}

struct ProcessStreams {
    stdout: Stream<io::Stdout>,
    stderr: Stream<io::Stderr>,
}

/// Each stream is flushed when the other is asked for, so that `2>&1` keeps their order.
impl Streams for ProcessStreams {
    fn read_stdin(&mut self) -> Reading {
        self.stdout.settle();
        self.stderr.settle();
        Ok(read_within(io::stdin(), 0, INPUT_LIMIT))
    }

    fn read_file(&mut self, path: &Path) -> Reading {
        Ok(read_file(path, INPUT_LIMIT))
    }

    fn stdout(&mut self) -> &mut dyn Write {
        self.stderr.settle();
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        self.stdout.settle();
        &mut self.stderr
    }
}

/// A buffered stream that remembers its first error.
struct Stream<W: Write> {
    writer: BufWriter<W>,
    error: Option<io::Error>,
}

impl<W: Write> Stream<W> {
    fn new(writer: W) -> Self {
        Self { writer: BufWriter::with_capacity(BUFFER_SIZE, writer), error: None }
    }

    fn attempt(
        &mut self,
        action: impl FnOnce(&mut BufWriter<W>) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.error.is_none() {
            self.error = action(&mut self.writer).err();
        }
        self.error.as_ref().map_or(Ok(()), |error| Err(error.kind().into()))
    }

    fn settle(&mut self) {
        // The error is remembered.
        let _ = self.flush();
    }
}

impl<W: Write> Write for Stream<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|writer| writer.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(BufWriter::flush)
    }
}
