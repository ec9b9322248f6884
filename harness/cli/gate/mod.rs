//! What CI needs around a run: shards, retries, the baseline and the reports.
//!
//! Each result becomes a [`Record`]. A finished [`Run`] of them, whether it comes from the runner
//! or from the files of its shards, is judged once and then given to every report.

mod baseline;
mod judge;
mod judgement;
mod merge;
mod options;
mod record;
mod report;
mod scope;
mod shard;
mod signature;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use wavelit_lit::{Code, Test, TestResult};

pub use merge::{MergeArgs, merge};
pub use options::Options;

use baseline::Entry;
use judge::{Judge, Verdict};
use record::{Record, Recorder, Run};
use report::Reports;
use scope::Scope;
use shard::Sharding;

/// Follows one run, from the choice of its tests to its exit status.
pub struct Gate {
    judge: Judge,
    reports: Reports,
    sharding: Option<Sharding>,
    /// The tests of this shard, if it is one.
    own_tests: Option<FxHashSet<*const Test>>,
    retries: u32,
    recorder: Recorder,
    run: Run,
    to_retry: Vec<TestResult>,
    /// How each test that a retry cleared had failed at first, by name.
    flakes: FxHashMap<String, Record>,
    has_failure: bool,
}

impl Gate {
    /// Reads the baseline and checks the reports' paths, so that a mistake costs no run.
    pub fn open(options: &Options) -> anyhow::Result<Self> {
        let sharding = Sharding::new(&options.shards)?;
        let judge = Judge::open(&options.baseline)?;
        let reports = Reports::open(&options.reports, judge.baseline_path())?;
        let recorder = Recorder::new(reports.wants_every_log());
        let (run, to_retry, flakes) = Default::default();
        let retries = options.retries;
        Ok(Self {
            judge,
            reports,
            sharding,
            own_tests: None,
            retries,
            recorder,
            run,
            to_retry,
            flakes,
            has_failure: false,
        })
    }

    /// Keeps this shard's part of `selected`, which is what the filters left of `discovered`.
    pub fn select(
        &mut self,
        paths: &[PathBuf],
        discovered: &[Arc<Test>],
        selected: Vec<Arc<Test>>,
    ) -> anyhow::Result<Vec<Arc<Test>>> {
        if self.is_idle() && self.sharding.is_none() {
            return Ok(selected);
        }
        self.run.scope = Scope::new(paths, discovered);
        self.run.records.reserve(discovered.len());
        self.run.is_filtered = selected.len() < discovered.len();
        let scope = &self.run.scope;
        self.judge.align(scope, discovered.iter().map(|test| scope.key(test)))?;
        let Some(sharding) = &self.sharding else { return Ok(selected) };
        let (shard, tests) = sharding.select(selected, scope)?;
        self.run.shard = Some(shard);
        self.own_tests = Some(tests.iter().map(Arc::as_ptr).collect());
        Ok(tests)
    }

    /// Records a result and gives it back, unless it is a new failure that is kept for a retry.
    pub fn take(&mut self, result: TestResult) -> Option<TestResult> {
        if self.retries > 0 && result.code().is_failure() && self.verdict(&result).is_regression() {
            self.to_retry.push(result);
            return None;
        }
        self.record(&result);
        Some(result)
    }

    /// Reruns the failures that were kept, while they last and retries are left. Returns the
    /// results that count, which for a test that never did better is its first.
    pub fn retry(
        &mut self,
        mut rerun: impl FnMut(&[Arc<Test>]) -> anyhow::Result<Vec<TestResult>>,
    ) -> anyhow::Result<Vec<TestResult>> {
        let mut failures = std::mem::take(&mut self.to_retry);
        let mut cleared = Vec::new();
        for _ in 0..self.retries {
            if failures.is_empty() {
                break;
            }
            let tests: Vec<_> = failures.iter().map(|failure| failure.test.clone()).collect();
            let results = rerun(&tests)?.into_iter();
            let mut results: FxHashMap<_, _> =
                results.map(|result| (Arc::as_ptr(&result.test), result)).collect();
            failures.retain_mut(|first| {
                let again = results.remove(&Arc::as_ptr(&first.test));
                let Some(mut again) = again.filter(|again| record::has_run(again.code())) else {
                    return true;
                };
                first.attempts += again.attempts;
                first.allowed_attempts = first.allowed_attempts.max(first.attempts);
                if self.verdict(&again).is_regression() {
                    return true;
                }
                let record = self.recorder.record(first, &self.run.scope);
                self.flakes.insert(record.name.clone(), record);
                (again.attempts, again.allowed_attempts) = (first.attempts, first.allowed_attempts);
                cleared.push(again);
                false
            });
        }
        cleared.append(&mut failures);
        cleared.iter().for_each(|result| self.record(result));
        Ok(cleared)
    }

    fn record(&mut self, result: &TestResult) {
        let code = result.code();
        self.has_failure |= code.is_failure();
        // As in lit, a shard leaves out the tests of the others.
        let is_foreign = |own: &FxHashSet<_>| {
            code == Code::Excluded && !own.contains(&Arc::as_ptr(&result.test))
        };
        if self.is_idle() || self.own_tests.as_ref().is_some_and(is_foreign) {
            return;
        }
        self.run.is_filtered |= code == Code::Excluded;
        let mut record = self.recorder.record(result, &self.run.scope);
        record.flake = self.flakes.remove(&record.name).and_then(|first| first.fault);
        self.run.records.push(record);
    }

    /// Judges the run, writes the reports, and returns whether the run passes.
    pub fn finish(mut self, elapsed: Duration, was_halted: bool) -> anyhow::Result<bool> {
        if self.is_idle() {
            return Ok(!self.has_failure);
        }
        (self.run.elapsed, self.run.was_halted) = (elapsed.as_secs_f64(), was_halted);
        conclude(self.run, self.judge, self.reports)
    }

    /// Whether nothing needs the results, as in most runs on a developer's machine.
    fn is_idle(&self) -> bool {
        self.judge.baseline_path().is_none() && self.reports.is_empty() && self.retries == 0
    }

    fn verdict(&self, result: &TestResult) -> Verdict {
        let record = self.recorder.record(result, &self.run.scope);
        self.judge.verdict(record.key(), &Entry::of(&record))
    }
}

/// Everything is attempted before an error is returned, so that one bad path loses nothing else.
fn conclude(mut run: Run, judge: Judge, reports: Reports) -> anyhow::Result<bool> {
    // They arrive nearly in order, which the stable sort makes use of.
    run.records.sort_by(|left, right| left.name.cmp(&right.name));
    let mut judgement = judge.judge(&run);
    let updated = judge.update(&mut judgement);
    let written = reports.write(&judgement);
    let passes = judgement.passes();
    // The process is about to end, which frees a large run at no cost.
    std::mem::forget((run, judge));
    updated.and(written).map(|()| passes)
}
