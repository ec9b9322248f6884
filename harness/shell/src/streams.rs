//! The standard streams of a tool that runs inside a pipeline: buffers, not pipes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use wavelit_base::files::{read_within, too_large};
use wavelit_process::pump::Pump;
use wavelit_process::{PIPE_LIMIT, system};

use crate::Captured;
use crate::redirect::Target;
use crate::tool::{Reading, Streams};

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
                *overflowed |= (bytes.len() + data.len()) as u64 >= PIPE_LIMIT;
                if *overflowed {
                    return Err(too_large(PIPE_LIMIT));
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
}

impl PipelineStreams<'_, '_> {
    fn read(&mut self, file: File) -> Reading {
        match file.metadata() {
            Ok(found) if found.is_file() || found.is_dir() => {
                Ok(read_within(file, found.len(), PIPE_LIMIT))
            }
            // The writer of a named pipe may be a child that waits for us, or may never come.
            _ => Ok(Ok(self.pump.read_stream(file.into())?)),
        }
    }
}

impl Streams for PipelineStreams<'_, '_> {
    fn read_stdin(&mut self) -> Reading {
        match std::mem::replace(&mut self.input, Input::Buffer(Vec::new())) {
            Input::Buffer(bytes) => Ok(Ok(bytes)),
            Input::File(file) => self.read(file),
            Input::Child(stage) => Ok(Ok(self.pump.read_output(stage)?)),
        }
    }

    fn read_file(&mut self, path: &Path) -> Reading {
        match system::open_without_waiting(path) {
            Ok(file) => self.read(file),
            Err(error) => Ok(Err(error)),
        }
    }

    fn stdout(&mut self) -> &mut dyn Write {
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        self.stderr.as_mut().unwrap_or(&mut self.stdout)
    }
}
