//! `wavelit merge`: joins the result files of shards into one run, and gates that.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};

use super::judge::Judge;
use super::options::{BaselineOptions, ReportOptions};
use super::record::Run;
use super::report::{Reports, json, terminal};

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

    #[command(flatten)]
    baseline: BaselineOptions,

    #[command(flatten)]
    reports: ReportOptions,
}

pub fn merge(args: MergeArgs) -> anyhow::Result<ExitCode> {
    let mut judge = Judge::open(&args.baseline)?;
    let parts = args.results.iter().map(|path| Ok((path, json::read_run(path)?)));
    let run = join(parts.collect::<anyhow::Result<_>>()?)?;
    judge.align(&run.scope, run.records.iter().map(|record| record.key().into()))?;
    let reports = Reports::open(&args.reports, judge.baseline_path())?.listing_failures();
    // The exit status and the reports matter even if nobody reads this.
    let _ = crate::print(terminal::totals(&run, args.results.len()));
    let is_whole = !run.was_halted;
    let passes = super::conclude(run, judge, reports)?;
    Ok(if passes && is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Checks that the parts are each shard of one run exactly once.
fn join(parts: Vec<(&PathBuf, Run)>) -> anyhow::Result<Run> {
    let identity =
        |run: &Run| run.shard.as_ref().map(|shard| (shard.count, shard.division.clone()));
    let (first_path, expected) = (parts[0].0.display(), identity(&parts[0].1));
    let count = expected.as_ref().map_or(1, |(count, _)| *count);
    let mut shards = BTreeMap::new();
    for (path, run) in parts {
        let (name, (number, own_count)) = (
            path.display(),
            run.shard.as_ref().map_or((1, 1), |shard| (shard.number, shard.count)),
        );
        ensure!(
            own_count == count,
            "{name} is one of {own_count} shards, but {first_path} is one of {count}"
        );
        ensure!((1..=count).contains(&number), "{name} claims to be shard {number} of {count}");
        ensure!(
            identity(&run) == expected,
            "{name} and {first_path} divide the tests differently: give every shard the same \
             tests, filters and --shard-times"
        );
        if let Some((other, _)) = shards.insert(number, (path, run)) {
            bail!(
                "shard {number} of {count} is repeated: it is in {} and in {name}",
                other.display()
            );
        }
    }
    let missing = (1..=count).filter(|number| !shards.contains_key(number));
    let missing: Vec<_> = missing.take(20).map(|number| number.to_string()).collect();
    match (&missing[..], count - shards.len()) {
        (_, 0) => {}
        ([only], _) => bail!("shard {only} of {count} is missing"),
        (some, total) => bail!("{total} of {count} shards are missing: {}", some.join(", ")),
    }

    let mut whole = Run::default();
    for (_, mut run) in shards.into_values() {
        whole.records.append(&mut run.records);
        whole.elapsed = whole.elapsed.max(run.elapsed);
        whole.is_filtered |= run.is_filtered;
        whole.was_halted |= run.was_halted;
        whole.scope = run.scope;
    }
    Ok(whole)
}
