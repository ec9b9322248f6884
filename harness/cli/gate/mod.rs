//! What CI needs around a run: shards, reruns, the baseline and the reports.
//!
//! `wavelit-gate` does the work. Here are its options, the CI systems' variables, and its text.

mod examiner;
mod merge;
mod options;
mod reports;
mod reruns;
mod sharding;
mod terminal;
mod versions;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;
use wavelit_gate::{Judge, Logs, Provenance, Record, Recorder, Run, Scope, Siblings};
use wavelit_lit::{Code, Halt, Keep, Runner, Schedule, Test, TestResult};
use wavelit_triage::causes::Change;

pub use examiner::Examiner;
pub use merge::{MergeArgs, merge};
pub use options::Options;

use crate::run::Loaded;
use reports::Reports;
use reruns::{Held, Reruns};
use sharding::Sharding;
use versions::Versions;

/// Follows one run, from the choice of its tests to its exit status.
pub struct Gate {
    /// What each test's job does for the gate. It is settled by [`select`](Self::select).
    pub examiner: Examiner,
    judge: Judge,
    reports: Reports,
    sharding: Option<Sharding>,
    /// The tests of this shard, if it is one.
    own_tests: Option<FxHashSet<*const Test>>,
    versions: Option<Versions>,
    retries: u32,
    /// The same tests with the tools of `--before`.
    old: Option<Loaded>,
    run: Run,
    held: Vec<Held>,
    has_failure: bool,
}

impl Gate {
    /// Reads the baseline and checks the reports' paths, so that a mistake costs no run.
    pub fn open(
        options: &Options,
        allows_empty: bool,
        old: Option<Loaded>,
    ) -> anyhow::Result<Self> {
        let sharding = Sharding::new(&options.shards)?;
        let judge = options.baseline.open(allows_empty)?;
        let reports = Reports::open(&options.reports, judge.baseline_path())?;
        let is_thorough =
            judge.baseline_path().is_some() || old.is_some() || reports.can_be_merged();
        let keep = if is_thorough { Keep::LaterLines } else { Keep::Verdict };
        Ok(Self {
            examiner: Examiner {
                keep,
                explains: reports.logs() > Logs::None,
                recorder: None,
                notes_programs: false,
            },
            judge,
            reports,
            sharding,
            own_tests: None,
            versions: None,
            retries: options.retries,
            run: Run { is_compared: old.is_some(), ..Run::default() },
            old,
            held: Vec::new(),
            has_failure: false,
        })
    }

    /// Keeps this shard's part of `selected`, which is what the filters left of `discovered`.
    pub fn select(
        &mut self,
        paths: &[PathBuf],
        discovered: &[Arc<Test>],
        mut selected: Vec<Arc<Test>>,
        runner: &Runner,
    ) -> anyhow::Result<Vec<Arc<Test>>> {
        let is_thorough = self.examiner.keep > Keep::Verdict;
        let is_idle = !is_thorough && self.reports.is_empty() && self.retries == 0;
        if is_idle && self.sharding.is_none() {
            return Ok(selected);
        }
        let scope = Scope::new(paths, discovered);
        self.judge.align(&scope, discovered.iter().map(|test| scope.key(test)))?;
        self.run.records.reserve(discovered.len());
        self.run.is_filtered =
            selected.len() < discovered.len() || selected.iter().any(|test| test.is_narrowed());

        let mut provenance = self.provenance(runner);
        if let Some(sharding) = &self.sharding {
            if self.reports.can_be_merged() {
                provenance.add_tests(&selected, &scope);
                self.versions = Some(Versions::new(&selected, runner.options()));
                self.examiner.notes_programs = true;
            }
            let shard = sharding.select(&mut selected, &scope)?;
            // Where each shard is its own gate, one of them must speak for the tests that are gone.
            self.run.siblings = (shard.number == 1).then(|| Siblings::new(discovered, &scope));
            self.run.shard = Some(shard);
            self.own_tests = Some(selected.iter().map(Arc::as_ptr).collect());
        }
        if !is_idle {
            let (workspace, logs) = (reports::workspace(), self.reports.logs());
            let recorder = Recorder::new(&workspace, scope.clone(), logs);
            self.examiner.recorder = Some(Arc::new(recorder));
        }
        (self.run.scope, self.run.provenance) = (scope, Some(provenance));
        Ok(selected)
    }

    fn provenance(&self, runner: &Runner) -> Provenance {
        let mut provenance = Provenance::new(runner.options());
        let settings = crate::files::variable("FILECHECK_OPTS");
        let ours = [
            ("--retries", (self.retries > 0).then(|| self.retries.to_string())),
            ("--before", self.old.is_some().then(String::new)),
            ("FILECHECK_OPTS", settings.map(|it| it.to_string_lossy().into_owned())),
        ];
        let given = ours.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        provenance.options.extend(given);
        provenance
    }

    /// Records a result and gives it back, unless it is a failure that is held for a rerun.
    pub fn take(&mut self, mut result: TestResult) -> Option<TestResult> {
        let code = result.code();
        let is_foreign = |own: &FxHashSet<_>| !own.contains(&Arc::as_ptr(&result.test));
        // As in lit, a shard leaves out the tests of the others.
        if code == Code::Excluded && self.own_tests.as_ref().is_some_and(is_foreign) {
            return Some(result);
        }
        self.versions.iter_mut().for_each(|versions| versions.note(&mut result));
        let Some(record) = self.examiner.record_of(&mut result) else {
            self.has_failure |= code.is_failure();
            return Some(result);
        };
        let has_reruns = self.retries > 0 || self.old.is_some();
        if code.is_failure() && !self.judge.objects_to(&record) {
            // A known failure is no part of what has happened.
            result.detach::<Vec<Change>>();
        } else if has_reruns && code.is_failure() {
            self.held.push(Held::new(result, record));
            return None;
        }
        self.record(record);
        Some(result)
    }

    /// Reruns the failures that were held. Returns the results that count, which for a test that
    /// never did better is its first.
    pub fn settle(
        &mut self,
        runner: &Runner,
        schedule: &Schedule,
        halt: &mut Option<Halt>,
    ) -> anyhow::Result<Vec<TestResult>> {
        let mut failures = std::mem::take(&mut self.held);
        let mut reruns = Reruns { examiner: &self.examiner, runner, schedule, halt };
        if let Some(old) = self.old.take() {
            reruns.compare(&mut failures, &old)?;
        }
        reruns.retry(&mut failures, &self.judge, self.retries)?;
        if let (Some(versions), Some(provenance)) = (&self.versions, &mut self.run.provenance) {
            provenance.versions.extend(versions.ask(runner.options(), &schedule.interrupt));
        }
        let release = |Held { result, record }| {
            self.record(record);
            result
        };
        Ok(failures.into_iter().map(release).collect())
    }

    fn record(&mut self, record: Record) {
        self.run.is_filtered |= record.code == Code::Excluded && !record.is_excluded_xfail;
        self.run.records.push(record);
    }

    /// Judges the run, writes the reports, and returns whether the run passes.
    pub fn finish(mut self, elapsed: Duration, was_halted: bool) -> anyhow::Result<bool> {
        if self.examiner.recorder.is_none() {
            return Ok(!self.has_failure);
        }
        (self.run.elapsed, self.run.was_halted) = (elapsed.as_secs_f64(), was_halted);
        conclude(self.run, self.judge, self.reports)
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
    updated?;
    written.map(|()| passes)
}
