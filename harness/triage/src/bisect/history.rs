//! Finds the first of several releases, or folders of tools, in which each directive fails.

use std::path::Path;

use wavelit_filecheck::triage::Cause;

use super::{Culprit, Examined};
use crate::causes::{Finding, findings, findings_apart};
use crate::{Problem, Trial, Verdict};

/// Where in a list of versions a directive fails.
pub struct Onset {
    pub first_failing: String,
    pub last_passing: Option<String>,
    /// The versions between those two, which could not tell.
    pub skipped: Vec<String>,
    /// The newest version, if the directive holds there.
    pub passes_again: Option<String>,
}

/// The runs of one test so far.
struct Search<'a> {
    versions: &'a [&'a str],
    try_with: &'a dyn Fn(usize) -> Result<Trial, Verdict>,
    runs: Vec<Option<(Verdict, Vec<Finding>)>>,
}

/// Examines a test with some named versions, oldest first. `try_with` runs it with one of them.
pub fn examine(
    file: &Path,
    versions: &[&str],
    try_with: &dyn Fn(usize) -> Result<Trial, Verdict>,
) -> Examined {
    let mut search = Search { versions, try_with, runs: vec![None; versions.len()] };
    let (file, last) = (file.to_owned(), versions.len() - 1);
    let Some(newest) = (0..=last).rfind(|&version| search.has_verdict(version)) else {
        return Examined { file, verdict: search.run(last).0.clone(), culprits: Vec::new() };
    };
    // If the newest passes there is nothing to search for, so every version is tried.
    let oldest = (0..newest).find(|&version| search.has_verdict(version));
    let is_quiet = search.run(newest).1.is_empty();
    let earlier: Vec<_> =
        if is_quiet { (0..newest).collect() } else { oldest.into_iter().collect() };

    let mut culprits: Vec<Culprit> = Vec::new();
    for version in std::iter::once(newest).chain(earlier) {
        let known = culprits.len();
        for mut finding in search.run(version).1.clone() {
            let problem = &finding.problem;
            if !culprits[..known].iter().any(|other| is_same_line(&other.finding, problem)) {
                let onset = (last > 0).then(|| search.onset(problem, version, newest));
                for (change, onset) in finding.changes.iter_mut().zip(onset.iter().cycle()) {
                    change.shape = change.shape.since(&onset.first_failing);
                }
                culprits.push(Culprit { finding, onset });
            }
        }
    }
    culprits.sort_by_key(|culprit| culprit.finding.problem.line());
    let verdict = if culprits.is_empty() { search.run(newest).0.clone() } else { Verdict::Failed };
    Examined { file, verdict, culprits }
}

impl Search<'_> {
    fn run(&mut self, version: usize) -> &(Verdict, Vec<Finding>) {
        // A function can be rewritten in one version and not in the next, so lines are compared.
        let explain = if self.versions.len() > 1 { findings_apart } else { findings };
        self.runs[version].get_or_insert_with(|| match (self.try_with)(version) {
            Ok(trial) => (trial.verdict.clone(), explain(&trial)),
            Err(verdict) => (verdict, Vec::new()),
        })
    }

    fn has_verdict(&mut self, version: usize) -> bool {
        !matches!(self.run(version).0, Verdict::Unsupported(_) | Verdict::Broken(_))
    }

    /// Whether a directive fails in a version. One that never got to matching cannot tell.
    fn fails(&mut self, problem: &Problem, version: usize) -> Option<bool> {
        self.has_verdict(version).then_some(())?;
        let problems = &self.run(version).1;
        if problems.iter().any(|other| is_same_line(other, problem)) {
            return Some(true);
        }
        let hides = |other: &Finding| {
            matches!(other.problem.fault.cause, Cause::CommandFailed | Cause::NotChecked)
        };
        (!problems.iter().any(hides)).then_some(false)
    }

    /// Bisects the versions before `failing`, taking it that a line stays broken once it breaks.
    fn onset(&mut self, problem: &Problem, mut failing: usize, newest: usize) -> Onset {
        let name = |version: usize| self.versions[version].to_owned();
        let holds_now = failing < newest && self.fails(problem, newest) == Some(false);
        let (mut open, mut passing): (Vec<_>, _) = ((0..failing).collect(), None);
        while !open.is_empty() {
            let middle = open.len() / 2;
            match self.fails(problem, open[middle]) {
                Some(true) => failing = open.drain(middle..).min().unwrap_or(failing),
                Some(false) => passing = open.drain(..=middle).max(),
                None => drop(open.remove(middle)),
            }
        }
        Onset {
            first_failing: name(failing),
            last_passing: passing.map(name),
            skipped: (passing.map_or(0, |passing| passing + 1)..failing).map(name).collect(),
            passes_again: holds_now.then(|| name(newest)),
        }
    }
}

fn is_same_line(Finding { problem: one, .. }: &Finding, other: &Problem) -> bool {
    one.line() == other.line() && one.file == other.file
}
