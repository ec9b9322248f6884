//! What each result means against the baseline, and updating the baseline from a run.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::bail;
use rustc_hash::{FxBuildHasher, FxHashSet};
use wavelit_lit::Code;

use super::baseline::{Baseline, Entry, Line};
use super::judgement::{Case, Judgement};
use super::options::BaselineOptions;
use super::record::{Record, Run};
use super::scope::{self, Scope};
use crate::files::{self, Placement};

/// What a result means. The order is that of the reports: the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    NewFailure,
    ChangedFailure,
    NowUnsupported,
    Flaky,
    Fixed,
    KnownFailure,
    AsExpected,
    /// It was not selected, or the run stopped before its end.
    NotJudged,
}

impl Verdict {
    pub fn is_regression(self) -> bool {
        self <= Self::NowUnsupported
    }
}

pub struct Judge {
    path: Option<PathBuf>,
    /// Empty if there is none, so that every failure is new.
    baseline: Baseline,
    plain_prefix: String,
    updates: bool,
    is_strict: bool,
}

impl Judge {
    pub fn open(options: &BaselineOptions) -> anyhow::Result<Self> {
        let (path, updates) = (options.baseline.clone(), options.update_baseline);
        let mut baseline = Baseline::default();
        if let Some(path) = &path {
            baseline = Baseline::read(path, updates)?;
            if updates {
                files::prepare(path)?;
            }
        }
        Ok(Self { path, baseline, plain_prefix: String::new(), updates, is_strict: options.strict })
    }

    pub fn baseline_path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Finds where a run's tests are in the baseline, and checks that it can tell them apart.
    pub fn align<'a>(
        &mut self,
        scope: &Scope,
        keys: impl Iterator<Item = Cow<'a, str>>,
    ) -> anyhow::Result<()> {
        if self.path.is_none() {
            return Ok(());
        }
        self.plain_prefix = scope.plain_prefix(self.baseline.lines.keys().map(String::as_str))?;
        let mut seen = FxHashSet::with_capacity_and_hasher(keys.size_hint().0, FxBuildHasher);
        if let Some(key) = keys.filter_map(|key| seen.replace(key)).next() {
            bail!(
                "two tests are named '{key}', and a baseline cannot tell them apart: \
                 name their suites differently, or gate them in separate runs"
            );
        }
        Ok(())
    }

    pub fn verdict(&self, key: &str, now: &Entry) -> Verdict {
        compare(self.known(key).map(|line| &line.entry), now)
    }

    pub fn judge<'a>(&'a self, run: &'a Run) -> Judgement<'a> {
        let case = |record: &'a Record| {
            let known = self.known(record.key());
            let verdict = match compare(known.map(|line| &line.entry), &Entry::of(record)) {
                _ if record.code == Code::Excluded => Verdict::NotJudged,
                _ if record.code == Code::Skipped && run.was_halted => Verdict::NotJudged,
                Verdict::AsExpected if record.code == Code::FlakyPass => Verdict::Flaky,
                verdict if record.flake.is_some() && !verdict.is_regression() => Verdict::Flaky,
                verdict => verdict,
            };
            Case { record, verdict, known }
        };
        let cases: Vec<_> = run.records.iter().map(case).collect();
        let is_all_present =
            cases.iter().filter(|case| case.known.is_some()).count() == self.baseline.lines.len();
        let deleted = if is_all_present { Vec::new() } else { self.deleted(run) };
        let (baseline, is_strict) = (self.baseline_path(), self.is_strict);
        Judgement {
            run,
            cases,
            deleted,
            baseline,
            is_strict,
            updates: self.updates,
            was_updated: false,
        }
    }

    /// Records the run, if that was asked for and the run came to its end.
    pub fn update(&self, judgement: &mut Judgement<'_>) -> anyhow::Result<()> {
        let Some(path) = self.path.as_deref().filter(|_| self.updates && !judgement.run.was_halted)
        else {
            return Ok(());
        };
        // Another shard may have written the file since this run read it.
        let _lock = files::lock(path);
        let mut baseline = Baseline::read(path, true)?;
        for (key, _) in &judgement.deleted {
            baseline.lines.remove(*key);
        }
        for case in judgement.cases.iter().filter(|case| case.verdict != Verdict::NotJudged) {
            baseline.set(&self.stored_key(case.record.key()), Entry::of(case.record));
        }
        files::write(path, Placement::ReplaceDurably, |out| baseline.write(out))?;
        judgement.was_updated = true;
        Ok(())
    }

    fn known(&self, key: &str) -> Option<&Line> {
        self.baseline.lines.get(&*self.stored_key(key))
    }

    fn stored_key<'a>(&self, key: &'a str) -> Cow<'a, str> {
        if self.plain_prefix.is_empty() || !scope::is_plain(key) {
            return Cow::Borrowed(key);
        }
        Cow::Owned([&self.plain_prefix, key].concat())
    }

    /// Only a run of everything below its paths can tell that a test is gone.
    fn deleted(&self, run: &Run) -> Vec<(&str, &Line)> {
        if run.is_filtered || run.was_halted || run.shard.is_some() {
            return Vec::new();
        }
        let present: FxHashSet<_> = run.records.iter().map(|record| record.key()).collect();
        let is_deleted = |stored: &str| {
            let prefix = if self.plain_prefix.is_empty() || !scope::is_plain(stored) {
                ""
            } else {
                &self.plain_prefix
            };
            stored
                .strip_prefix(prefix)
                .is_some_and(|key| !present.contains(key) && run.scope.covers(key))
        };
        self.baseline.sorted().into_iter().filter(|(key, _)| is_deleted(key)).collect()
    }
}

fn compare(before: Option<&Entry>, now: &Entry) -> Verdict {
    let failed_before = before.is_some_and(|before| before.code.is_failure());
    let ran_before = before.is_some_and(|before| before.code != Code::Unsupported);
    match (now.code.is_failure(), failed_before) {
        (true, true) if before == Some(now) => Verdict::KnownFailure,
        (true, true) => Verdict::ChangedFailure,
        (true, false) => Verdict::NewFailure,
        _ if now.code == Code::Unsupported && ran_before => Verdict::NowUnsupported,
        (false, true) => Verdict::Fixed,
        (false, false) => Verdict::AsExpected,
    }
}
