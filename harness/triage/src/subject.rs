//! A test, and the means to try it: as it is, or edited.

use std::io;
use std::path::Path;
use std::sync::Arc;

use wavelit_base::files::{INPUT_LIMIT, describe, read_file};
use wavelit_lit::{Keep, Test, Worker};

use crate::{Saved, Trial, Verdict};

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A test, which a worker of the executor runs by its RUN lines.
    Test { test: &'a Arc<Test>, worker: Worker<'a> },
    /// A check file, which is matched against a saved input.
    Saved { file: &'a Path, saved: &'a Saved },
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read it")]
    Read(#[source] io::Error),
    #[error("cannot write a copy of it")]
    Copy(#[source] io::Error),
}

impl<'a> Subject<'a> {
    /// Its absolute path.
    pub fn file(self) -> &'a Path {
        match self {
            Self::Test { test, .. } => test.source(),
            Self::Saved { file, .. } => file,
        }
    }

    pub fn read(self) -> Result<Vec<u8>, FileError> {
        read_file(self.file(), INPUT_LIMIT).map_err(FileError::Read)
    }

    pub fn run(self) -> Trial {
        match self {
            Self::Test { test, worker } => Trial::of(&worker.run(test, Keep::CheckRuns)),
            Self::Saved { file, saved } => match read_file(file, INPUT_LIMIT) {
                Ok(text) => saved.check(file, text),
                Err(error) => {
                    Trial::not_run(Verdict::Broken(format!("cannot read it: {}", describe(&error))))
                }
            },
        }
    }

    /// Runs it as if `text` were its contents. A test runs from a copy outside its folder.
    pub fn run_edited(self, text: &[u8]) -> Result<Trial, FileError> {
        Ok(match self {
            Self::Test { test, worker } => {
                Trial::of(&worker.run_edited(test, text, Keep::CheckRuns).map_err(FileError::Copy)?)
            }
            Self::Saved { file, saved } => saved.check(file, text.to_vec()),
        })
    }
}
