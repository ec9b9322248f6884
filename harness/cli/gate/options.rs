//! The command-line options of the gate.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use wavelit_gate::{Judge, Policy};

use crate::before::Before;

/// The gate's part of `wavelit run`.
#[derive(clap::Args)]
#[group(id = "gate")]
pub struct Options {
    #[command(flatten)]
    pub(super) baseline: BaselineOptions,

    /// Rerun the failures with the tools in this folder, and fail only for what is new
    ///
    /// A number instead of a folder is a release of the bundled opt and llc.
    #[arg(long, value_name = "OLD", value_parser = Before::parse, help_heading = "Gate")]
    #[arg(conflicts_with_all = ["baseline", "no_execute"])]
    pub before: Option<Before>,

    /// Rerun each new failure up to N times from a clean start, and report those that pass as flaky
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Gate")]
    pub(super) retries: u32,

    #[command(flatten)]
    pub(super) shards: ShardOptions,

    #[command(flatten)]
    pub(super) reports: ReportOptions,
}

#[derive(clap::Args)]
pub(super) struct BaselineOptions {
    /// Fail only for what is worse than this file records
    #[arg(long, value_name = "FILE", help_heading = "Gate")]
    pub baseline: Option<PathBuf>,

    /// Record this run's results in the baseline
    #[arg(long, requires = "baseline", help_heading = "Gate")]
    pub update_baseline: bool,

    /// Also fail if the baseline lists tests that are fixed, improved or deleted
    #[arg(long, requires = "baseline", help_heading = "Gate")]
    pub strict: bool,
}

impl BaselineOptions {
    pub fn open(&self, allows_empty: bool) -> anyhow::Result<Judge> {
        let policy = Policy { updates: self.update_baseline, is_strict: self.strict, allows_empty };
        Ok(Judge::open(self.baseline.clone(), policy)?)
    }
}

#[derive(clap::Args)]
pub(super) struct ShardOptions {
    /// Split the tests into N shards, and run only one
    #[arg(long, value_name = "N", env = "LIT_NUM_SHARDS", help_heading = "Shards")]
    pub num_shards: Option<NonZeroUsize>,

    /// The shard to run, from 1 to N
    #[arg(long, value_name = "K", env = "LIT_RUN_SHARD", help_heading = "Shards")]
    pub run_shard: Option<NonZeroUsize>,

    /// Balance the shards by the times in this file, written by an earlier -o
    #[arg(long, value_name = "FILE", help_heading = "Shards")]
    pub shard_times: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct ReportOptions {
    /// Write the results as lit's JSON, which `wavelit merge` reads
    #[arg(short, long, value_name = "FILE", help_heading = "Reports")]
    pub output: Option<PathBuf>,

    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub xunit_xml_output: Option<PathBuf>,

    /// Write the results as one self-contained page
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub html: Option<PathBuf>,

    /// Write when each test ran, in Chrome's trace format
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub time_trace_output: Option<PathBuf>,

    /// Write annotations and a job summary [default under GitHub Actions]
    #[arg(long, overrides_with = "no_github", help_heading = "Reports")]
    pub github: bool,

    /// Write no annotations and no job summary
    #[arg(long, overrides_with = "github", help_heading = "Reports")]
    pub no_github: bool,

    /// Leave all but failures out of the JSON, JUnit and trace files
    #[arg(long, help_heading = "Reports")]
    pub report_failures_only: bool,

    /// Add a random part to the name of each report, so that none is overwritten
    #[arg(long, help_heading = "Reports")]
    pub use_unique_output_file_name: bool,
}
