//! The reports that were asked for, by option or by the CI system's variables, and their output.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use wavelit_gate::report::{self, Format, github};
use wavelit_gate::{Judgement, Logs, real};

use super::options::ReportOptions;
use super::terminal;
use crate::files::{self, Placement};

pub struct Reports {
    files: Vec<report::File>,
    has_github: bool,
    /// Keeps GitHub from obeying what tests print, for as long as it lives.
    quarantine: Option<Quarantine>,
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
        let wanted = wanted.into_iter().filter_map(|(format, path, placement)| {
            Some(report::File { format, path: path?, placement })
        });
        let files: Vec<_> = wanted.collect();
        for report::File { path, .. } in &files {
            let is_baseline = baseline.is_some_and(|baseline| real(baseline) == real(path));
            ensure!(!is_baseline, "a report would overwrite the baseline {}", path.display());
            files::prepare(path)?;
        }
        let is_on_github = options.github
            || files::variable("GITHUB_ACTIONS").is_some_and(|value| value == "true");
        Ok(Self {
            files,
            has_github: is_on_github && !options.no_github,
            quarantine: is_on_github.then(Quarantine::begin),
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

    /// Whether one of them is a result file that `wavelit merge` would take.
    pub fn can_be_merged(&self) -> bool {
        !self.failures_only && self.files.iter().any(|file| file.format == Format::Json)
    }

    pub fn logs(&self) -> Logs {
        match self.files.iter().any(|file| file.format != Format::Trace) {
            true if self.can_be_merged() => Logs::All,
            true => Logs::OfFailures,
            false => Logs::None,
        }
    }

    /// Writes every report that can be written, and returns the first error.
    pub fn write(mut self, judgement: &Judgement<'_>) -> anyhow::Result<()> {
        let mut result =
            report::write(&self.files, judgement, self.failures_only).map_err(Into::into);
        print(&terminal::verdicts(judgement, self.lists_failures));
        self.quarantine = None;
        if self.has_github {
            print(&github::annotations(judgement, &workspace()));
            result = result.and(write_job_summary(judgement));
        }
        result
    }
}

/// The folder from which reports name files.
pub fn workspace() -> PathBuf {
    files::variable("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into()).into()
}

/// Adds to the file that `GITHUB_STEP_SUMMARY` names, if it names one.
fn write_job_summary(judgement: &Judgement<'_>) -> anyhow::Result<()> {
    let Some(path) = files::variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(github::summary(judgement).as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// While this lives, GitHub takes no line of the log for a command.
struct Quarantine {
    token: String,
}

impl Quarantine {
    fn begin() -> Self {
        // The token must be one that no test can guess.
        let [high, low] = [0, 1].map(|half| RandomState::new().hash_one(half));
        let token = format!("wavelit-{high:016x}{low:016x}");
        print(&format!("::stop-commands::{token}\n"));
        Self { token }
    }
}

impl Drop for Quarantine {
    fn drop(&mut self) {
        print(&format!("\n::{}::\n", self.token));
    }
}

/// The exit status and the files matter even if standard output is closed.
fn print(text: &str) {
    let _ = crate::print(text);
}
