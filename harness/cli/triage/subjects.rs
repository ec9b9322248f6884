//! What a command was given: tests, which go to the executor, or check files and a saved input.

use std::path::{self, Path, PathBuf};

use wavelit_triage::{Saved, Subject};

use super::saved::SavedOptions;
use crate::run::{Driver, SuiteOptions};

pub enum Subjects {
    Tests(Box<Driver>),
    /// These start no program, so they need no worker.
    Saved(Vec<PathBuf>, Box<Saved>),
}

impl Subjects {
    pub fn open(
        paths: &[PathBuf],
        suite: &SuiteOptions,
        saved: &SavedOptions,
    ) -> anyhow::Result<Self> {
        Ok(match saved.read(&suite.common.params)? {
            None => Self::Tests(Driver::open(suite, paths)?.into()),
            Some(saved) => {
                let files = paths.iter().map(path::absolute).collect::<Result<_, _>>()?;
                Self::Saved(files, saved.into())
            }
        })
    }

    pub fn files(&self) -> Vec<&Path> {
        match self {
            Self::Tests(driver) => driver.tests().iter().map(|test| test.source()).collect(),
            Self::Saved(files, _) => files.iter().map(PathBuf::as_path).collect(),
        }
    }

    /// Does `work` for each of [`files`](Self::files), and keeps their order.
    pub fn map<T: Send + Sync + 'static>(
        &self,
        work: impl Fn(Subject) -> T + Send + Sync + 'static,
    ) -> anyhow::Result<Vec<T>> {
        match self {
            Self::Tests(driver) => {
                driver.map(move |worker, test| work(Subject::Test { test, worker: *worker }))
            }
            Self::Saved(files, saved) => {
                Ok(files.iter().map(|file| work(Subject::Saved { file, saved })).collect())
            }
        }
    }
}
