//! `wavelit run`: finds tests, runs them, and prints their results as lit does.

mod args;
mod arguments;
mod diagnosis;
mod listing;
pub mod palette;
mod progress;
mod select;
mod suite;
mod summary;
mod terminal;
mod verbosity;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::bail;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use wavelit_lit::{Event, Halt, History, Outcome, Runner, Schedule, Severity, Test, TestResult};

use crate::gate::Gate;

use self::terminal::Terminal;
use self::verbosity::Verbosity;

pub use self::args::Args;
pub use self::arguments::expand_arguments;
pub use self::suite::{CommonOptions, Loaded, SuiteOptions};
pub use self::verbosity::say;

/// A shell reports a program that a signal ended as this plus the signal's number.
const EXIT_SIGNAL_BASE: u8 = 128;

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    args.refused.refuse()?;
    let verbosity = &args.verbosity;
    let Loaded { tests: discovered, runner } =
        args.suite.load_with(&args.paths, args.options()?, verbosity)?;
    if let Some(text) = args.listing.render(&discovered) {
        crate::print(text)?;
        return Ok(ExitCode::SUCCESS);
    }

    let mut history = History::load(&discovered, runner.options());
    args.selection.warn_of_unknown_names(&discovered, verbosity);
    let selected = args.selection.filter(&discovered, &history)?;
    if selected.is_empty() {
        let problem =
            format!("the filter did not match any tests (of {} discovered)", discovered.len());
        if !args.selection.allow_empty_runs {
            bail!("{problem}; use --allow-empty-runs to allow that");
        }
        verbosity.remark(Severity::Warning, &problem);
    }
    let mut gate = Gate::open(&args.gate)?;
    let selected = gate.select(&args.paths, &discovered, selected)?;
    let selected = args.selection.order(selected, &history);

    let schedule = args.schedule();
    let signal = catch_signals(&schedule)?;
    let mut terminal = Terminal::new(verbosity, selected.len(), discovered.len(), schedule.jobs);
    let mut summary = summary::Summary::default();
    let mut conclude = |result: TestResult| summary.record(&result);

    let start = Instant::now();
    let mut halt = runner.run(&selected, &schedule, &mut |event| match event {
        Event::Finished { result, cases } => {
            terminal.show(&result);
            history.record(&result);
            let results = cases.unwrap_or_else(|| vec![*result]).into_iter();
            results.filter_map(|result| gate.take(result)).for_each(&mut conclude);
        }
        // With nobody left to read the results, there is no point in going on.
        _ => drop(schedule.interrupt.fetch_or(!terminal.flush(), Ordering::Relaxed)),
    })?;
    gate.retry(|tests| rerun(&runner, tests, &schedule, &mut halt))?
        .into_iter()
        .for_each(&mut conclude);
    excluded(&discovered, &selected).filter_map(|result| gate.take(result)).for_each(&mut conclude);
    let elapsed = start.elapsed();

    let printed = terminal.finish(&summary.render(&args, elapsed));
    if !args.execution.skip_test_time_recording && !args.execution.no_execute {
        for error in history.save() {
            verbosity.remark(Severity::Warning, &error);
        }
    }
    let passed = gate.finish(elapsed, halt.is_some())?;
    printed?;
    summary.warn_if_nothing_ran();
    Ok(exit_status(passed, halt, signal.load(Ordering::Relaxed), &args))
}

/// Runs tests again for `--retries`, unless the run has been halted.
fn rerun(
    runner: &Runner,
    tests: &[Arc<Test>],
    schedule: &Schedule,
    halt: &mut Option<Halt>,
) -> anyhow::Result<Vec<TestResult>> {
    let mut results = Vec::new();
    if halt.is_none() {
        *halt = runner.run(tests, schedule, &mut |event| {
            if let Event::Finished { result, .. } = event {
                results.push(*result);
            }
        })?;
    }
    Ok(results)
}

/// Makes Ctrl-C and SIGTERM stop the run in good order. Returns where the signal's number goes.
fn catch_signals(schedule: &Schedule) -> io::Result<Arc<AtomicUsize>> {
    let caught = Arc::new(AtomicUsize::new(0));
    // Commands are in groups of their own, which a terminal that closes does not reach. Under
    // nohup there is no terminal, and the signal stays ignored.
    let has_terminal = io::stdin().is_terminal() || io::stdout().is_terminal();
    for signal in [SIGINT, SIGTERM].into_iter().chain(has_terminal.then_some(SIGHUP)) {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
        signal_hook::flag::register(signal, schedule.interrupt.clone())?;
    }
    Ok(caught)
}

/// Results for the tests that were discovered but not selected.
fn excluded<'a>(
    discovered: &'a [Arc<Test>],
    selected: &[Arc<Test>],
) -> impl Iterator<Item = TestResult> + 'a {
    let selected: rustc_hash::FxHashSet<_> = selected.iter().map(Arc::as_ptr).collect();
    let left_out = discovered.iter().filter(move |test| !selected.contains(&Arc::as_ptr(test)));
    left_out.map(|test| TestResult::without_running(test.clone(), Outcome::Excluded))
}

/// A run that was cut short has not shown that its tests pass, so it never exits with zero.
fn exit_status(passed: bool, halt: Option<Halt>, signal: usize, args: &Args) -> ExitCode {
    let stopped =
        |cause: &str| Verbosity::warn(&format!("{cause}, so the remaining tests were skipped"));
    match halt {
        None => {}
        Some(Halt::MaxFailures) => stopped("reached maximum number of test failures"),
        Some(Halt::MaxTime) => stopped("reached timeout (--max-time)"),
        Some(_) => stopped("interrupted"),
    }
    if signal != 0 {
        ExitCode::from(EXIT_SIGNAL_BASE + signal as u8)
    } else if passed && halt.is_none() {
        ExitCode::SUCCESS
    } else if args.execution.ignore_fail && matches!(halt, None | Some(Halt::MaxFailures)) {
        Verbosity::warn("exiting with status 0 instead of 1 because --ignore-fail was given");
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
