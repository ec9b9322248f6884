//! The standard streams of a tool that runs inside a pipeline: buffers, not pipes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::rc::Rc;

use crate::capture::pipe_limit_message;
use crate::pump::Pump;
use crate::redirect::Target;
use crate::tool::Streams;
use crate::{Captured, Outcome, PIPE_LIMIT};

/// How much is gathered before it is written to a file.
const FILE_BUFFER: usize = 64 << 10;

/// A tool's standard input.
pub(crate) enum Input {
    Buffer(Vec<u8>),
    File(File),
    /// The output of the child at this position in the pipeline.
    Child(usize),
}

/// One of a tool's output streams.
pub(crate) enum Output {
    /// For the next command.
    Buffer {
        bytes: Vec<u8>,
        overflowed: bool,
    },
    Report(Captured),
    File {
        file: Rc<File>,
        pending: Vec<u8>,
        error: Option<io::Error>,
    },
    Null,
}

impl Output {
    pub fn new(target: &Target, has_reader: bool) -> Self {
        match target {
            Target::Pipe if has_reader => Self::Buffer { bytes: Vec::new(), overflowed: false },
            Target::Pipe | Target::Report => Self::Report(Captured::default()),
            Target::Null => Self::Null,
            Target::File(file) => Self::File { file: file.clone(), pending: vec![], error: None },
        }
    }
}

impl Write for Output {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        match self {
            Self::Buffer { bytes, overflowed } => {
                *overflowed |= bytes.len() + data.len() > PIPE_LIMIT;
                if *overflowed {
                    return Err(io::Error::other(pipe_limit_message()));
                }
                bytes.extend_from_slice(data);
            }
            Self::Report(captured) => captured.push(data),
            Self::File { pending, .. } => {
                pending.extend_from_slice(data);
                if pending.len() >= FILE_BUFFER {
                    self.flush()?;
                }
            }
            Self::Null => {}
        }
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let Self::File { file, pending, error } = self else { return Ok(()) };
        if error.is_none() {
            *error = file.as_ref().write_all(pending).err();
        }
        pending.clear();
        error.as_ref().map_or(Ok(()), |error| Err(error.kind().into()))
    }
}

pub(crate) struct PipelineStreams<'a, 'b> {
    pub input: Input,
    pub stdout: Output,
    /// `None` when it goes where standard output does.
    pub stderr: Option<Output>,
    pub pump: &'a mut Pump<'b>,
    /// What kept the tool from its input. It overrides whatever the tool makes of that.
    pub stopped: Option<Outcome>,
}

impl Streams for PipelineStreams<'_, '_> {
    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        let outcome = match std::mem::replace(&mut self.input, Input::Buffer(Vec::new())) {
            Input::Buffer(bytes) => return Ok(bytes),
            Input::File(file) => match read_bounded(file)? {
                Some(bytes) => return Ok(bytes),
                None => Outcome::Unresolved(pipe_limit_message()),
            },
            Input::Child(stage) => match self.pump.read_output(stage) {
                Ok(bytes) => return Ok(bytes),
                Err(outcome) => outcome,
            },
        };
        self.stopped = Some(outcome);
        Err(io::Error::other("the pipeline was stopped"))
    }

    fn overflow(&mut self) {
        self.stopped = Some(Outcome::Unresolved(pipe_limit_message()));
    }

    fn stdout(&mut self) -> &mut dyn Write {
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        self.stderr.as_mut().unwrap_or(&mut self.stdout)
    }
}

/// Reads all of a file, unless it passes [`PIPE_LIMIT`].
pub(crate) fn read_bounded(file: File) -> io::Result<Option<Vec<u8>>> {
    let size = file.metadata()?.len();
    if size > PIPE_LIMIT as u64 {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(PIPE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= PIPE_LIMIT).then_some(bytes))
}
