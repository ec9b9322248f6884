//! `wavelit merge`: joins the result files of shards into one run, and gates that.

use std::path::PathBuf;
use std::process::ExitCode;

use wavelit_gate::{merge, results};

use super::options::{BaselineOptions, ReportOptions};
use super::reports::Reports;
use super::terminal;
use crate::run::say;

/// Join the results of shards, and judge them as one run
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  wavelit run test --num-shards 2 --run-shard 1 --ignore-fail -o shard-1.json
  wavelit run test --num-shards 2 --run-shard 2 --ignore-fail -o shard-2.json
  wavelit merge shard-*.json --baseline test/wavelit.baseline --html report.html")]
pub struct MergeArgs {
    /// The files that `wavelit run -o` wrote, one for each shard
    #[arg(required = true, value_name = "RESULTS")]
    results: Vec<PathBuf>,

    /// Merge shards although they differ in their tests, their tools' versions or their options
    #[arg(long)]
    allow_mismatch: bool,

    /// Pass the gate even if no test ran
    #[arg(long)]
    allow_empty_runs: bool,

    #[command(flatten)]
    baseline: BaselineOptions,

    #[command(flatten)]
    reports: ReportOptions,
}

pub fn merge(args: MergeArgs) -> anyhow::Result<ExitCode> {
    let mut judge = args.baseline.open(args.allow_empty_runs)?;
    let parts = args.results.iter().map(|path| Ok((path.clone(), results::read(path)?)));
    let parts: Vec<_> = parts.collect::<anyhow::Result<_>>()?;
    for (path, _) in parts.iter().filter(|(_, run)| run.provenance.is_none()) {
        let path = path.display();
        say(
            "note",
            &format!(
                "{path} has version 1: it has only each test's first failure, and does not say what it tested"
            ),
        );
    }
    let run = merge::join(parts, args.allow_mismatch)?;
    judge.align(&run.scope, run.records.iter().map(|record| record.key().into()))?;
    let reports = Reports::open(&args.reports, judge.baseline_path())?.listing_failures();
    // The exit status and the reports matter even if nobody reads this.
    let _ = crate::print(terminal::totals(&run, args.results.len()));
    let is_whole = !run.was_halted;
    let passes = super::conclude(run, judge, reports)?;
    Ok(if passes && is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
