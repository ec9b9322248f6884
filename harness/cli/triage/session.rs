//! The files that a command was given, and the means to try them: as they are, or edited.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use rayon::prelude::*;
use wavelit_lit::{Runner, Test};

use super::saved::{Saved, SavedOptions};
use super::trial::Trial;
use crate::run::{Loaded, SuiteOptions};

pub enum Session {
    /// Tests, which run by their RUN lines.
    Suite { tests: Vec<Arc<Test>>, runner: Runner },
    /// Check files, which are all matched against one input.
    Saved { files: Vec<PathBuf>, saved: Saved },
}

impl Session {
    pub fn open(
        paths: &[PathBuf],
        suite: &SuiteOptions,
        saved: &SavedOptions,
    ) -> anyhow::Result<Self> {
        if let Some(saved) = saved.read(&suite.common.params)? {
            let files = paths.iter().map(path::absolute).collect::<Result<_, _>>()?;
            return Ok(Self::Saved { files, saved });
        }
        let Loaded { tests, runner } = suite.load(paths)?;
        Ok(Self::Suite { tests, runner })
    }

    /// The absolute path of each test, in order. The other methods take an index into these.
    pub fn files(&self) -> Vec<&Path> {
        match self {
            Self::Suite { tests, .. } => tests.iter().map(|test| test.source()).collect(),
            Self::Saved { files, .. } => files.iter().map(PathBuf::as_path).collect(),
        }
    }

    pub fn file(&self, index: usize) -> &Path {
        match self {
            Self::Suite { tests, .. } => tests[index].source(),
            Self::Saved { files, .. } => &files[index],
        }
    }

    pub fn run(&self, index: usize) -> Trial {
        self.run_file(index, self.file(index))
    }

    /// Runs a test as if `text` were its contents, from a copy outside its folder.
    pub fn run_edited(&self, index: usize, text: &[u8]) -> anyhow::Result<Trial> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let copy = folder.path().join(self.file(index).file_name().unwrap_or_default());
        fs::write(&copy, text).with_context(|| format!("cannot write {}", copy.display()))?;
        Ok(self.run_file(index, &copy))
    }

    fn run_file(&self, index: usize, file: &Path) -> Trial {
        match self {
            Self::Suite { tests, runner } => Trial::of(&runner.inspect(&tests[index], file), file),
            Self::Saved { saved, .. } => saved.check(file),
        }
    }
}

/// Does some work for each of `count` tests, `jobs` at a time, and keeps the order.
pub fn for_each_test<T: Send>(
    count: usize,
    jobs: usize,
    work: impl Fn(usize) -> T + Sync + Send,
) -> anyhow::Result<Vec<T>> {
    if count.min(jobs) <= 1 {
        return Ok((0..count).map(work).collect());
    }
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(count.min(jobs)).stack_size(crate::STACK_SIZE);
    Ok(pool.build()?.install(|| (0..count).into_par_iter().with_max_len(1).map(work).collect()))
}
