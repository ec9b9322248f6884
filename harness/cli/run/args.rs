//! The command line of `wavelit run`, which is lit's with a few additions.

use std::num::{NonZeroU32, NonZeroUsize, ParseIntError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use wavelit_lit::{Options, Schedule};

use super::listing::Listing;
use super::select::Selection;
use super::suite::{Loaded, SuiteOptions, parse_seconds};
use super::verbosity::Verbosity;

/// Run tests, as lit does
#[derive(clap::Args)]
#[command(args_override_self = true, infer_long_args = true)]
#[command(after_help = "\
Examples:
  wavelit run llvm/test/Analysis/UniformityAnalysis         with the bundled analyzer
  wavelit run --tools /usr/lib/llvm-22/bin llvm/test/Linker   with an installed LLVM
  wavelit run -sv build/test                                in a build tree

Options in LIT_OPTS are added after these. @FILE stands for the lines of FILE.
Exit status: 0 if all is as expected, 1 on failures, 2 if the tests could not be run.")]
pub struct Args {
    /// Test files, or folders to search for tests
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,

    #[command(flatten)]
    pub(super) suite: SuiteOptions,

    #[command(flatten, next_help_heading = "Selection")]
    pub(super) selection: Selection,

    #[command(flatten, next_help_heading = "Execution")]
    pub(super) execution: Execution,

    #[command(flatten, next_help_heading = "Output")]
    pub(super) verbosity: Verbosity,

    #[command(flatten, next_help_heading = "Listing")]
    pub(super) listing: Listing,

    #[command(flatten)]
    pub(super) gate: crate::gate::Options,

    #[command(flatten)]
    pub(super) refused: Refused,
}

#[derive(clap::Args)]
pub(super) struct Execution {
    /// Stop after N failures
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,

    /// Stop after this long, and fail
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    max_time: Option<Duration>,

    /// Retry a failed test up to N times, unless it or its suite says how often
    #[arg(long, value_name = "N")]
    max_retries_per_test: Option<NonZeroU32>,

    /// Stay, and rerun tests when they are saved or their tools are rebuilt
    #[arg(long, conflicts_with_all = ["baseline", "before", "no_execute"])]
    pub(super) watch: bool,
    /// Exit with status 0 even if tests fail
    #[arg(long)]
    pub(super) ignore_fail: bool,

    /// Count each supported test as passed, without running it
    #[arg(long, conflicts_with = "baseline")]
    pub(super) no_execute: bool,

    /// Give each RUN line its own LLVM_PROFILE_FILE
    #[arg(long)]
    per_test_coverage: bool,

    /// Run each GoogleTest program whole
    #[arg(long, overrides_with = "gtest_sharding")]
    no_gtest_sharding: bool,

    /// Split each GoogleTest program into shards (the default)
    #[arg(long)]
    gtest_sharding: bool,

    /// Do not save how long the tests took
    #[arg(long, conflicts_with = "time_tests")]
    pub(super) skip_test_time_recording: bool,

    /// List the 20 slowest tests, or N, or all, with a histogram of all times
    #[arg(long, value_name = "N|all", value_parser = parse_count)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    pub(super) time_tests: Option<NonZeroUsize>,
}

fn parse_count(text: &str) -> Result<NonZeroUsize, ParseIntError> {
    if text.eq_ignore_ascii_case("all") { Ok(NonZeroUsize::MAX) } else { text.parse() }
}

/// lit's options that we lack. They are known, so that each is refused with its reason.
#[derive(clap::Args)]
pub(super) struct Refused {
    #[arg(long, hide = true)]
    vg: bool,
    #[arg(long, hide = true)]
    vg_leak: bool,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    vg_arg: Option<String>,
    #[arg(long, hide = true)]
    update_tests: bool,
    #[arg(long, hide = true)]
    resultdb_output: Option<PathBuf>,
}

impl Refused {
    pub(super) fn refuse(&self) -> anyhow::Result<()> {
        let valgrind = "put valgrind before the tool with a substitution, or use lit";
        let options = [
            (self.vg, "--vg", valgrind),
            (self.vg_leak, "--vg-leak", valgrind),
            (self.vg_arg.is_some(), "--vg-arg", valgrind),
            (self.update_tests, "--update-tests", "use `wavelit update`"),
            (self.resultdb_output.is_some(), "--resultdb-output", "use -o or --xunit-xml-output"),
        ];
        match options.iter().find(|(is_given, ..)| *is_given) {
            Some((_, name, cure)) => bail!("lit's {name} is not supported: {cure}"),
            None => Ok(()),
        }
    }
}

impl Args {
    pub(super) fn options(&self, suite: &SuiteOptions) -> anyhow::Result<Options> {
        let (mut options, execution) = (suite.options()?, &self.execution);
        options.retries = execution.max_retries_per_test.map(NonZeroU32::get);
        options.no_execute = execution.no_execute;
        options.per_test_coverage = execution.per_test_coverage;
        if execution.no_gtest_sharding {
            options.gtest_shards = None;
        }
        self.selection.apply_to(&mut options);
        Ok(options)
    }

    /// The tests with the tools of `--before`, if that was given.
    pub(super) fn load_old(&self) -> anyhow::Result<Option<Loaded>> {
        let Some(before) = &self.gate.before else { return Ok(None) };
        let suite = before.options(&self.suite);
        let loaded = suite.load_with(&self.paths, self.options(&suite)?, &self.verbosity);
        loaded.map(Some).context("--before")
    }

    pub(super) fn limit(&self, schedule: &mut Schedule) {
        schedule.max_failures = self.execution.max_failures.map(NonZeroUsize::get);
        schedule.max_time = self.execution.max_time.filter(|limit| !limit.is_zero());
    }
}
