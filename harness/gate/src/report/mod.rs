//! The reports, each a function of one [`Judgement`].
//!
//! Whatever a test printed is text in all of them: `markup` has the escapes for each format.

pub mod github;
mod html;
mod junit;
mod markup;
mod overview;
mod trace;

use std::path::PathBuf;

use rayon::prelude::*;
use wavelit_base::files::{self, FileError, Placement};

use crate::{Case, Judgement, results};

/// From this many tests on, writing the files side by side is worth starting threads for.
const PARALLEL_FROM: usize = 2000;

/// A kind of report file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// lit's JSON, which is also the [result file](results).
    Json,
    /// JUnit XML.
    Junit,
    /// One self-contained page.
    Html,
    /// Chrome's trace format.
    Trace,
}

/// A report file that was asked for.
pub struct File {
    /// What it holds.
    pub format: Format,
    /// Where it goes.
    pub path: PathBuf,
    /// Whether it replaces a file of that name.
    pub placement: Placement,
}

/// Writes every file that can be written, and returns the first error.
pub fn write(
    files: &[File],
    judgement: &Judgement<'_>,
    failures_only: bool,
) -> Result<(), FileError> {
    let is_listed = |case: &&Case<'_>| {
        !failures_only || case.record.code.is_failure() || case.verdict.is_regression()
    };
    let cases: Vec<_> = judgement.cases.iter().filter(is_listed).collect();
    let records: Vec<_> = cases.iter().map(|case| case.record).collect();
    let write = |file: &File| {
        files::write(&file.path, file.placement, |out| match file.format {
            Format::Json => results::write(out, judgement.run, &records),
            Format::Junit => junit::write(out, judgement, &cases),
            Format::Html => html::write(out, judgement),
            Format::Trace => trace::write(out, &cases),
        })
    };
    let results: Vec<_> = if cases.len() < PARALLEL_FROM {
        files.iter().map(write).collect()
    } else {
        files.par_iter().map(write).collect()
    };
    results.into_iter().collect()
}
