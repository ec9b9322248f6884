//! What each result means against what was known, and updating the baseline from a run.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use wavelit_base::files::{self, Placement};
use wavelit_lit::Code;

use crate::account::Comparison;
use crate::baseline::{Baseline, BaselineError, Entry, Line};
use crate::homes::{self, Homes};
use crate::scope::{self, Scope};
use crate::{Case, Judgement, Place, Record, Run};

/// What a result means. The order is that of the reports: the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It fails, and was not known to.
    NewFailure,
    /// It fails in a way that was not known.
    ChangedFailure,
    /// It used to pass, and an `XFAIL` now covers it.
    NowExpectedToFail,
    /// It used to run.
    NowUnsupported,
    /// A retry cleared it.
    Flaky,
    /// It no longer fails.
    Fixed,
    /// Only part of its known failure is left.
    Improved,
    /// It fails as the baseline has it.
    KnownFailure,
    /// There is nothing to say of it.
    AsExpected,
    /// It was not selected, or the run stopped before its end.
    NotJudged,
}

impl Verdict {
    /// Whether it fails the gate.
    pub fn is_regression(self) -> bool {
        self <= Self::NowUnsupported
    }
}

/// What is asked of a gate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    /// Whether the run is to be recorded in the baseline.
    pub updates: bool,
    /// Whether a baseline that lists more than is wrong fails the gate.
    pub is_strict: bool,
    /// Whether the gate passes although no test ran.
    pub allows_empty: bool,
}

/// Compares runs with one baseline, or with what the old tools did.
pub struct Judge {
    path: Option<PathBuf>,
    /// Empty if there is none.
    baseline: Baseline,
    plain_prefix: String,
    policy: Policy,
}

impl Judge {
    /// Reads the baseline, if there is one.
    pub fn open(path: Option<PathBuf>, policy: Policy) -> Result<Self, BaselineError> {
        let mut baseline = Baseline::default();
        if let Some(path) = &path {
            baseline = Baseline::read(path, policy.updates)?;
            if policy.updates {
                files::prepare(path)?;
            }
        }
        Ok(Self { path, baseline, plain_prefix: String::new(), policy })
    }

    /// The baseline's file.
    pub fn baseline_path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Finds where a run's tests are in the baseline, and checks that it can tell them apart.
    pub fn align<'a>(
        &mut self,
        scope: &Scope,
        keys: impl Iterator<Item = Cow<'a, str>>,
    ) -> Result<(), BaselineError> {
        if self.path.is_none() {
            return Ok(());
        }
        self.plain_prefix = scope.plain_prefix(self.baseline.lines.keys().map(String::as_str))?;
        let mut seen = FxHashSet::with_capacity_and_hasher(keys.size_hint().0, FxBuildHasher);
        let twin = keys.filter_map(|key| seen.replace(key)).next();
        twin.map_or(Ok(()), |key| Err(BaselineError::Twins(key.into_owned())))
    }

    /// Whether one result would fail the gate.
    pub fn objects_to(&self, record: &Record) -> bool {
        compare(self.known(record), record).0.is_regression()
    }

    /// What each result means.
    pub fn judge<'a>(&'a self, run: &'a Run) -> Judgement<'a> {
        let case = |record: &'a Record| {
            let known = self.known(record);
            let (verdict, news) = compare(known, record);
            let verdict = match (verdict, record.code) {
                (Verdict::NowExpectedToFail, _) => verdict,
                (_, Code::Excluded) => Verdict::NotJudged,
                (_, Code::Skipped) if run.was_halted => Verdict::NotJudged,
                (Verdict::AsExpected, Code::FlakyPass) => Verdict::Flaky,
                _ if record.flake.is_some() && !verdict.is_regression() => Verdict::Flaky,
                _ => verdict,
            };
            Case { record, verdict, known, news }
        };
        let cases: Vec<_> = run.records.iter().map(case).collect();
        let matched = cases.iter().filter(|case| case.known.is_some()).count();
        let mut judgement = Judgement {
            run,
            cases,
            deleted: Vec::new(),
            undiscovered: Vec::new(),
            baseline: self.baseline_path(),
            policy: self.policy,
            is_foreign: matched == 0 && self.knows_no_suite_of(run),
            was_updated: false,
        };
        if let Some(path) = self.path.as_deref().filter(|_| matched < self.baseline.lines.len()) {
            self.find_deleted(&Homes::new(&self.baseline, path, &run.scope), &mut judgement);
        }
        judgement
    }

    /// Records the run, if that was asked for and the run came to its end.
    pub fn update(&self, judgement: &mut Judgement<'_>) -> Result<(), BaselineError> {
        let is_due = self.policy.updates && !judgement.run.was_halted;
        let Some(path) = self.path.as_deref().filter(|_| is_due) else { return Ok(()) };
        // Another shard may have written the file since this run read it.
        let _lock = files::lock(path);
        let mut baseline = Baseline::read(path, true)?;
        for (key, _) in &judgement.deleted {
            baseline.lines.remove(*key);
        }
        for case in judgement.cases.iter().filter(|case| case.verdict != Verdict::NotJudged) {
            baseline.set(&self.stored_key(case.record.key()), Entry::of(case.record));
        }
        homes::update(&mut baseline, path, &judgement.run.scope);
        files::write(path, Placement::ReplaceDurably, |out| baseline.write(out))?;
        judgement.was_updated = true;
        Ok(())
    }

    fn known<'a>(&'a self, record: &'a Record) -> Option<&'a Line> {
        match self.path {
            Some(_) => self.baseline.lines.get(&*self.stored_key(record.key())),
            None => record.before.as_deref(),
        }
    }

    fn stored_key<'a>(&self, key: &'a str) -> Cow<'a, str> {
        if self.plain_prefix.is_empty() || !scope::is_plain(key) {
            return Cow::Borrowed(key);
        }
        Cow::Owned([&self.plain_prefix, key].concat())
    }

    fn knows_no_suite_of<'a>(&'a self, run: &'a Run) -> bool {
        let suite = |key: &'a str| scope::split_name(key).map(|(suite, _)| suite);
        let known: FxHashSet<_> = self.baseline.lines.keys().map(|key| suite(key)).collect();
        let mut suites = run.records.iter().map(|record| suite(record.key()));
        !known.is_empty() && !run.records.is_empty() && !suites.any(|it| known.contains(&it))
    }

    /// Only a run that knows of every test below its paths can tell that one is gone.
    fn find_deleted<'a>(&'a self, homes: &Homes<'_>, judgement: &mut Judgement<'a>) {
        let run = judgement.run;
        if run.is_filtered || run.was_halted || (run.shard.is_some() && run.siblings.is_none()) {
            return;
        }
        let mut present: FxHashSet<_> = run.records.iter().map(Record::key).collect();
        let mut silent: Vec<_> = run.records.iter().filter_map(|it| it.hides.as_deref()).collect();
        if let Some(siblings) = &run.siblings {
            present.extend(siblings.keys.iter().map(String::as_str));
            silent.extend(siblings.case_prefixes.iter().map(String::as_str));
        }
        let mut missed_suites = FxHashMap::default();
        for (stored, line) in self.baseline.sorted() {
            let in_suite = scope::split_name(stored);
            let prefix = if in_suite.is_some() { "" } else { &self.plain_prefix };
            let Some(key) = stored.strip_prefix(prefix).filter(|key| !present.contains(key)) else {
                continue;
            };
            let is_searched = run.scope.covers(key)
                || in_suite.is_some_and(|(suite, _)| {
                    *missed_suites.entry(suite).or_insert_with(|| homes.is_missed(suite))
                });
            if !is_searched || silent.iter().any(|prefix| key.starts_with(prefix)) {
                continue;
            }
            let file = match in_suite {
                Some((suite, path)) => homes.root(suite).map(|root| root.join(path)),
                None => run.scope.plain_root.as_ref().map(|root| Path::new(root).join(key)),
            };
            let had_run = line.entry.code != Code::Unsupported;
            if had_run && file.is_some_and(|file| file.is_file()) {
                judgement.undiscovered.push(stored);
            }
            judgement.deleted.push((stored, line));
        }
    }
}

/// The verdict, and for a changed failure what is new in it.
fn compare<'a>(known: Option<&Line>, record: &'a Record) -> (Verdict, Vec<Place<'a>>) {
    let (known, now) = (known.map(|line| &line.entry), record.lasting_code());
    let (before, account) = (known.map(|it| it.code), known.and_then(|it| it.account.as_ref()));
    let verdict = match (record.fault.as_deref(), account) {
        (Some(fault), Some(account)) => match account.compare(fault) {
            Comparison::Worse(news) => return (Verdict::ChangedFailure, news),
            _ if before != Some(now) => Verdict::ChangedFailure,
            Comparison::Better => Verdict::Improved,
            Comparison::Same => Verdict::KnownFailure,
        },
        (Some(_), None) => Verdict::NewFailure,
        _ if record.is_excused && before.is_some_and(|it| it.is_failure() || it == Code::XFail) => {
            Verdict::AsExpected
        }
        _ if now == Code::Unsupported && before.is_some_and(|before| before != now) => {
            Verdict::NowUnsupported
        }
        _ if now == Code::XFail && before == Some(Code::Pass) => Verdict::NowExpectedToFail,
        (None, Some(_)) => Verdict::Fixed,
        (None, None) => Verdict::AsExpected,
    };
    (verdict, Vec::new())
}
