//! The reports, each a function of one [`Judgement`].
//!
//! Whatever a test printed is text in all of them: `text` has the escapes for each format.

mod github;
mod html;
pub mod json;
mod junit;
pub mod terminal;
mod text;
mod trace;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use rayon::prelude::*;

use super::judgement::{Case, Judgement};
use super::options::ReportOptions;
use super::scope::real;
use crate::files::{self, Placement};

/// From this many tests on, writing the files side by side is worth starting threads for.
const PARALLEL_FROM: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Junit,
    Html,
    Trace,
}

/// The reports that were asked for.
pub struct Reports {
    files: Vec<(Format, PathBuf, Placement)>,
    has_github: bool,
    /// Keeps GitHub from obeying what tests print, for as long as it lives.
    quarantine: Option<github::Quarantine>,
    failures_only: bool,
    lists_failures: bool,
}

impl Reports {
    pub fn open(options: &ReportOptions, baseline: Option<&Path>) -> anyhow::Result<Self> {
        let placement = if options.use_unique_output_file_name {
            Placement::Beside
        } else {
            Placement::Replace
        };
        let wanted = [
            (Format::Json, options.output.clone(), placement),
            (Format::Junit, options.xunit_xml_output.clone(), placement),
            (Format::Html, options.html.clone(), placement),
            (Format::Trace, options.time_trace_output.clone(), placement),
            (Format::Junit, files::variable("XML_OUTPUT_FILE").map(Into::into), Placement::Replace),
        ];
        let wanted = wanted
            .into_iter()
            .filter_map(|(format, path, placement)| Some((format, path?, placement)));
        let files: Vec<_> = wanted.collect();
        for (_, path, _) in &files {
            let is_baseline = baseline.is_some_and(|baseline| real(baseline) == real(path));
            ensure!(!is_baseline, "a report would overwrite the baseline {}", path.display());
            files::prepare(path)?;
        }
        let is_on_github = options.github
            || files::variable("GITHUB_ACTIONS").is_some_and(|value| value == "true");
        Ok(Self {
            files,
            has_github: is_on_github && !options.no_github,
            quarantine: is_on_github.then(github::Quarantine::begin),
            failures_only: options.report_failures_only,
            lists_failures: false,
        })
    }

    /// Names the failures on the terminal even with no baseline, since no runner has done so.
    pub fn listing_failures(self) -> Self {
        Self { lists_failures: true, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.has_github
    }

    /// Whether a report shows the logs of tests that passed.
    pub fn wants_every_log(&self) -> bool {
        !self.failures_only && self.files.iter().any(|(format, ..)| *format == Format::Json)
    }

    /// Writes every report that can be written, and returns the first error.
    pub fn write(mut self, judgement: &Judgement<'_>) -> anyhow::Result<()> {
        let is_listed = |case: &&Case<'_>| {
            !self.failures_only || case.record.code.is_failure() || case.verdict.is_regression()
        };
        let cases: Vec<_> = judgement.cases.iter().filter(is_listed).collect();
        let write = |(format, path, placement): &(Format, PathBuf, Placement)| {
            files::write(path, *placement, |out| match format {
                Format::Json => json::write(out, judgement.run, &cases),
                Format::Junit => junit::write(out, judgement.run, &cases),
                Format::Html => html::write(out, judgement),
                Format::Trace => trace::write(out, &cases),
            })
        };
        let results: Vec<_> = if cases.len() < PARALLEL_FROM {
            self.files.iter().map(write).collect()
        } else {
            self.files.par_iter().map(write).collect()
        };
        let mut result = results.into_iter().collect::<anyhow::Result<()>>();
        print(&terminal::verdicts(judgement, self.lists_failures));
        self.quarantine = None;
        if self.has_github {
            print(&github::annotations(judgement));
            result = result.and(github::write_job_summary(judgement));
        }
        result
    }
}

/// The exit status and the files matter even if standard output is closed.
fn print(text: &str) {
    let _ = crate::print(text);
}
