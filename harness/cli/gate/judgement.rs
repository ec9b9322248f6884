//! A run with a verdict on each test, and what they come to.

use std::path::Path;

use super::baseline::Line;
use super::judge::Verdict;
use super::record::{Fault, Record, Run, has_run};
use crate::run::palette::count;

/// A judged run: what every report is made from.
pub struct Judgement<'a> {
    pub run: &'a Run,
    /// In order of name.
    pub cases: Vec<Case<'a>>,
    /// The baseline's entries for tests that no longer exist.
    pub deleted: Vec<(&'a str, &'a Line)>,
    pub baseline: Option<&'a Path>,
    pub is_strict: bool,
    /// Whether an update was asked for.
    pub updates: bool,
    pub was_updated: bool,
}

pub struct Case<'a> {
    pub record: &'a Record,
    pub verdict: Verdict,
    pub known: Option<&'a Line>,
}

impl<'a> Case<'a> {
    /// The failure to show: for a flake, that of its first attempt.
    pub fn fault(&self) -> Option<&'a Fault> {
        self.record.flake.as_deref().or(self.record.fault.as_deref())
    }
}

impl<'a> Judgement<'a> {
    pub fn passes(&self) -> bool {
        self.was_updated || (self.regressions() == 0 && !self.is_stale() && !self.is_incomplete())
    }

    /// The cases with a verdict, in order of name.
    pub fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Case<'a>> + Clone {
        self.cases.iter().filter(move |case| case.verdict == verdict)
    }

    /// The verdicts worth listing that some test has, each with a heading and its count.
    pub fn groups(&self) -> Vec<(Verdict, &'static str, usize)> {
        let headings = [
            (
                Verdict::NewFailure,
                if self.baseline.is_some() { "New failures" } else { "Failures" },
            ),
            (Verdict::ChangedFailure, "Failing in another way"),
            (Verdict::NowUnsupported, "No longer running"),
            (Verdict::Flaky, "Flaky"),
            (Verdict::Fixed, "Fixed"),
            (Verdict::KnownFailure, "Known failures"),
        ];
        let groups =
            headings.map(|(verdict, heading)| (verdict, heading, self.with(verdict).count()));
        groups.into_iter().filter(|(.., count)| *count > 0).collect()
    }

    /// One sentence that says whether the run passes, and why.
    pub fn conclusion(&self) -> String {
        let regressions = self.regressions();
        let failures = self.cases.iter().filter(|case| case.record.code.is_failure()).count();
        let known = count(failures, "known failure");
        match self.baseline {
            None if regressions > 0 => format!("{} failed", count(regressions, "test")),
            None if self.run.was_halted => "The run stopped early".to_owned(),
            None if !self.cases.iter().any(|case| has_run(case.record.code)) => {
                "No test ran".to_owned()
            }
            None => "No test failed".to_owned(),
            Some(path) if self.was_updated => {
                format!("Updated {}: {known} in this run", path.display())
            }
            Some(_) if self.is_incomplete() && self.updates => {
                "Gate failed: the run stopped early, so the baseline is unchanged".to_owned()
            }
            Some(_) if regressions > 0 => {
                format!("Gate failed: {}", count(regressions, "regression"))
            }
            Some(_) if self.is_incomplete() => "Gate failed: the run stopped early".to_owned(),
            Some(_) if self.is_stale() => {
                "Gate failed: the baseline lists fixed or deleted tests (--strict)".to_owned()
            }
            Some(_) => format!("Gate passed: no regressions, {known}"),
        }
    }

    fn regressions(&self) -> usize {
        self.cases.iter().filter(|case| case.verdict.is_regression()).count()
    }

    fn is_stale(&self) -> bool {
        self.is_strict && (!self.deleted.is_empty() || self.with(Verdict::Fixed).next().is_some())
    }

    /// Tests that did not run may hide regressions.
    fn is_incomplete(&self) -> bool {
        self.baseline.is_some() && self.run.was_halted
    }
}
