//! A run with a verdict on each test, and what they come to.

use std::path::Path;

use wavelit_base::text::count;
use wavelit_lit::Code;

use crate::{Entry, Fault, Line, Place, Policy, Record, Run, Verdict, has_run};

/// How many places are named for one test.
const PLACE_LIMIT: usize = 3;

/// A judged run: what every report is made from.
pub struct Judgement<'a> {
    /// What happened.
    pub run: &'a Run,
    /// In order of name.
    pub cases: Vec<Case<'a>>,
    /// The baseline's entries for tests that the run should have found, in order of name.
    pub deleted: Vec<(&'a str, &'a Line)>,
    /// Those of them that used to run, and whose files are still there. Each is a regression.
    pub undiscovered: Vec<&'a str>,
    /// The baseline's file.
    pub baseline: Option<&'a Path>,
    /// What was asked of the gate.
    pub policy: Policy,
    /// Whether the baseline has tests, but of none of the run's suites.
    pub is_foreign: bool,
    /// Whether the baseline was updated.
    pub was_updated: bool,
}

/// One test's part of a judgement.
pub struct Case<'a> {
    /// What happened.
    pub record: &'a Record,
    /// What that means.
    pub verdict: Verdict,
    /// What the baseline has, or what happened with the old tools.
    pub known: Option<&'a Line>,
    /// What a changed failure has that the known one does not, where that can be told.
    pub news: Vec<Place<'a>>,
}

impl<'a> Case<'a> {
    /// The failure to show: for a flake, that of its first attempt.
    pub fn fault(&self) -> Option<&'a Fault> {
        self.record.flake.as_deref().or(self.record.fault.as_deref())
    }

    /// The lines to blame for its verdict.
    pub fn places(&self) -> Vec<Place<'a>> {
        match self.fault() {
            Some(fault) if self.news.is_empty() => fault.places(),
            _ => self.news.clone(),
        }
    }
}

impl<'a> Judgement<'a> {
    /// Whether the gate is green.
    pub fn passes(&self) -> bool {
        self.was_updated || (self.regressions() == 0 && self.objection().is_none())
    }

    /// Whether failures are held against a baseline or the old tools, and not simply counted.
    pub fn is_gate(&self) -> bool {
        self.baseline.is_some() || self.run.is_compared
    }

    /// The cases with a verdict, in order of name.
    pub fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Case<'a>> + Clone {
        self.cases.iter().filter(move |case| case.verdict == verdict)
    }

    /// The verdicts worth listing that some test has, each with a heading and its count.
    pub fn groups(&self) -> Vec<(Verdict, &'static str, usize)> {
        let headings = [
            (Verdict::NewFailure, if self.is_gate() { "New failures" } else { "Failures" }),
            (Verdict::ChangedFailure, "Failing in another way"),
            (Verdict::NowExpectedToFail, "Now expected to fail"),
            (Verdict::NowUnsupported, "No longer running"),
            (Verdict::Flaky, "Flaky"),
            (Verdict::Fixed, "Fixed"),
            (Verdict::Improved, "Improved"),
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
        match (self.baseline, self.objection()) {
            _ if !self.is_gate() && regressions > 0 => {
                format!("{} failed", count(regressions, "test"))
            }
            _ if !self.is_gate() && self.run.was_halted => "The run stopped early".to_owned(),
            _ if !self.is_gate() && !self.ran_any() => "No test ran".to_owned(),
            _ if !self.is_gate() => "No test failed".to_owned(),
            (Some(path), _) if self.was_updated => {
                format!("Updated {}: {known} in this run", path.display())
            }
            _ if self.run.was_halted && self.policy.updates => {
                "Gate failed: the run stopped early, so the baseline is unchanged".to_owned()
            }
            _ if regressions > 0 => format!("Gate failed: {}", count(regressions, "regression")),
            (_, Some(objection)) => format!("Gate failed: {objection}"),
            (_, None) => format!("Gate passed: no regressions, {known}"),
        }
    }

    /// Where a test fails, and what was known of it.
    pub fn details(&self, case: &Case<'_>) -> Vec<String> {
        let (record, verdict) = (case.record, case.verdict);
        let places = if verdict == Verdict::Improved { Vec::new() } else { case.places() };
        let mut lines: Vec<_> = places.iter().take(PLACE_LIMIT).map(Place::to_string).collect();
        if places.len() > PLACE_LIMIT {
            lines.push(format!("and {} more", places.len() - PLACE_LIMIT));
        }
        let now = Entry::of(record);
        lines.push(match verdict {
            Verdict::NowUnsupported => {
                format!("now {}: {}", record.code.name(), record.log.text().trim())
            }
            Verdict::ChangedFailure | Verdict::Improved => format!("now {now}"),
            Verdict::NowExpectedToFail | Verdict::Fixed if now.code == Code::XFail => {
                format!("now {now}")
            }
            _ => return lines,
        });
        lines.extend(case.known.map(|known| match self.baseline {
            Some(path) => format!("was {} ({}:{})", known.entry, path.display(), known.number),
            None => format!("was {} (with the old tools)", known.entry),
        }));
        lines
    }

    /// What to say of one of [`deleted`](Self::deleted), besides its name.
    pub fn remark_on_deleted(&self, key: &str) -> Option<&'static str> {
        let remark = "its file is still there, but is no longer found as this test";
        self.undiscovered.binary_search(&key).is_ok().then_some(remark)
    }

    /// Whether the gate fails, and no case is the reason.
    pub(crate) fn fails_as_a_whole(&self) -> bool {
        !self.passes() && !self.cases.iter().any(|case| case.verdict.is_regression())
    }

    fn regressions(&self) -> usize {
        let cases = self.cases.iter().filter(|case| case.verdict.is_regression());
        cases.count() + self.undiscovered.len()
    }

    /// What fails a gate that has no regression.
    fn objection(&self) -> Option<&'static str> {
        let is_better =
            |case: &Case<'_>| matches!(case.verdict, Verdict::Fixed | Verdict::Improved);
        let is_stale = || !self.deleted.is_empty() || self.cases.iter().any(is_better);
        if !self.is_gate() {
            None
        } else if self.run.was_halted {
            Some("the run stopped early")
        } else if !self.ran_any() && !self.policy.allows_empty && !self.is_empty_shard() {
            Some("no test ran (--allow-empty-runs allows that)")
        } else if self.is_foreign {
            Some("the baseline has none of this run's suites (--update-baseline adds them)")
        } else if self.policy.is_strict && is_stale() {
            Some("the baseline lists fixed or deleted tests (--strict)")
        } else {
            None
        }
    }

    fn ran_any(&self) -> bool {
        self.cases.iter().any(|case| has_run(case.record.code))
    }

    /// By chance, a shard may get only tests that are known not to run.
    fn is_empty_shard(&self) -> bool {
        let is_foreseen = |case: &Case<'_>| case.known.is_some() || self.baseline.is_none();
        self.run.shard.as_ref().is_some_and(|shard| shard.count > 1)
            && self.cases.iter().all(is_foreseen)
    }
}
