//! `wavelit run`: finds tests, runs them, and prints their results as lit does.

mod args;
mod arguments;
mod diagnosis;
mod driver;
mod listing;
pub mod palette;
mod progress;
mod resident;
mod select;
mod suite;
mod summary;
mod terminal;
mod verbosity;
mod watch;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::bail;
use wavelit_lit::{Event, Halt, Outcome, Severity, Test, TestResult, Worker};

use crate::gate::Gate;

use self::palette::{FAINT, paint};
use self::terminal::Terminal;
use self::verbosity::Verbosity;
use self::watch::{Due, Watcher};

pub use self::args::Args;
pub use self::arguments::expand_arguments;
pub use self::driver::{Driver, Interrupted};
pub use self::suite::{CommonOptions, Loaded, SuiteOptions};
pub use self::verbosity::say;

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    args.refused.refuse()?;
    let verbosity = &args.verbosity;
    let loaded = args.suite.load_with(&args.paths, args.options(&args.suite)?, verbosity)?;
    if let Some(text) = args.listing.render(&loaded.tests) {
        crate::print(text)?;
        return Ok(ExitCode::SUCCESS);
    }
    args.selection.warn_of_unknown_names(&loaded.tests, verbosity);
    let mut driver = Driver::new(&args.suite, loaded)?;
    args.limit(&mut driver.schedule);
    if let Some(problem) = driver.lack_of_tests() {
        if !args.selection.allow_empty_runs {
            bail!("{problem}; use --allow-empty-runs to allow that");
        }
        verbosity.remark(Severity::Warning, &problem);
    }
    if args.execution.watch {
        return watch(&args, driver);
    }
    let (discovered, selected) = (driver.discovered.clone(), driver.selected.clone());
    run(&args, &mut driver, &discovered, selected, &mut |_| {})
}

/// Runs the tests, and then those that each change concerns, until a signal ends it.
fn watch(args: &Args, mut driver: Driver) -> anyhow::Result<ExitCode> {
    let (mut watcher, mut due) = (Watcher::new()?, driver.selected.clone());
    loop {
        watcher.add_tests(driver.tests())?;
        if !due.is_empty() {
            let mut programs = BTreeSet::new();
            run(args, &mut driver, &due, due.clone(), &mut |it| {
                programs.append(&mut it.programs())
            })?;
            driver.check_signals()?;
            driver.history.begin_again();
            watcher.add_tools(programs)?;
            watcher.end_run(&driver);
            crate::print(format!("\n{}\n", paint(FAINT, "Watching for changes. Ctrl-C ends it.")))?;
        }
        due = match watcher.wait(&driver)? {
            Due::Tests(tests) => tests,
            Due::Reload { runs_all } => {
                let known: BTreeSet<_> =
                    driver.tests().iter().map(|it| it.name().to_owned()).collect();
                let loaded =
                    args.suite.load_with(&args.paths, args.options(&args.suite)?, &args.verbosity);
                if let Err(error) = loaded.and_then(|loaded| driver.reload(&args.suite, loaded)) {
                    say("error", &format!("{error:#}"));
                    Vec::new()
                } else {
                    let is_due = |test: &&Arc<Test>| runs_all || !known.contains(test.name());
                    driver.tests().iter().filter(is_due).cloned().collect()
                }
            }
        };
    }
}

/// Runs `selected`, which is some or all of `discovered`. `observe` sees each result first.
fn run(
    args: &Args,
    driver: &mut Driver,
    discovered: &[Arc<Test>],
    selected: Vec<Arc<Test>>,
    observe: &mut dyn FnMut(&TestResult),
) -> anyhow::Result<ExitCode> {
    let verbosity = &args.verbosity;
    let mut gate = Gate::open(&args.gate, args.selection.allow_empty_runs, args.load_old()?)?;
    let Driver { runner, history, schedule, .. } = driver;
    let selected = gate.select(&args.paths, discovered, selected, runner)?;
    let selected = args.selection.order(selected, history);
    gate.examiner.explains |= !verbosity.terse_summary;
    let examiner = gate.examiner.clone();
    let job = move |worker: &Worker<'_>, test: &Arc<Test>| {
        examiner.examine(worker, worker.run(test, examiner.keep))
    };

    let mut terminal = Terminal::new(verbosity, selected.len(), discovered.len(), schedule.jobs);
    let mut summary = summary::Summary::default();
    let mut conclude = |result: TestResult| summary.record(result);

    let (start, mut launched) = (Instant::now(), Vec::new());
    let mut halt = runner.run_with(&selected, schedule, job, &mut |event| match event {
        Event::Finished { result, cases } => {
            observe(&result);
            terminal.show(&result);
            history.record(&result);
            let results = cases.unwrap_or_else(|| vec![*result]).into_iter();
            results.filter_map(|result| gate.take(result)).for_each(&mut conclude);
        }
        Event::Launched(usage) => launched = usage,
        // With nobody left to read the results, there is no point in going on.
        _ => drop(schedule.interrupt.fetch_or(!terminal.flush(), Ordering::Relaxed)),
    })?;
    gate.settle(runner, schedule, &mut halt)?.into_iter().for_each(&mut conclude);
    excluded(discovered, &selected).filter_map(|result| gate.take(result)).for_each(&mut conclude);
    let elapsed = start.elapsed();

    summary.residents.usage = launched;
    let printed = terminal.finish(&summary.render(args, elapsed));
    if !args.execution.skip_test_time_recording && !args.execution.no_execute {
        for error in history.save() {
            verbosity.remark(Severity::Warning, &format!("cannot save the test times: {error}"));
        }
    }
    let passed = gate.finish(elapsed, halt.is_some())?;
    printed?;
    summary.warn_if_nothing_ran();
    Ok(exit_status(passed, halt, driver, args))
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
fn exit_status(passed: bool, halt: Option<Halt>, driver: &Driver, args: &Args) -> ExitCode {
    let stopped =
        |cause: &str| Verbosity::warn(&format!("{cause}, so the remaining tests were skipped"));
    match halt {
        None => {}
        Some(Halt::MaxFailures) => stopped("reached maximum number of test failures"),
        Some(Halt::MaxTime) => stopped("reached timeout (--max-time)"),
        Some(_) => stopped("interrupted"),
    }
    if let Err(Interrupted(status)) = driver.check_signals() {
        status
    } else if passed && halt.is_none() {
        ExitCode::SUCCESS
    } else if args.execution.ignore_fail && matches!(halt, None | Some(Halt::MaxFailures)) {
        Verbosity::warn("exiting with status 0 instead of 1 because --ignore-fail was given");
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
