//! Finds the first of several releases, or folders of tools, in which each directive fails.

use std::sync::OnceLock;

use wavelit_filecheck::triage::Cause;

use super::{BisectArgs, Culprit, Examined};
use crate::run::SuiteOptions;
use crate::triage::session::Session;
use crate::triage::trial::{Problem, Verdict};

/// One release or folder of tools.
pub struct Version {
    pub name: String,
    pub suite: SuiteOptions,
}

/// Where in a list of versions a directive fails.
pub struct Onset {
    /// `--llvm` or `--tools`.
    pub option: &'static str,
    pub first_failing: String,
    pub last_passing: Option<String>,
    /// The versions between those two, which could not tell.
    pub skipped: Vec<String>,
    /// The newest version, if the directive holds there.
    pub passes_again: Option<String>,
}

/// The versions, each of which is set up when it is first needed.
pub struct History<'a> {
    versions: &'a [Version],
    args: &'a BisectArgs,
    newest: &'a Session,
    older: Vec<OnceLock<Result<Session, String>>>,
}

/// The runs of one test so far.
struct Search<'a> {
    history: &'a History<'a>,
    test: usize,
    runs: Vec<Option<(Verdict, Vec<Problem>)>>,
}

impl<'a> History<'a> {
    pub fn new(versions: &'a [Version], args: &'a BisectArgs, newest: &'a Session) -> Self {
        Self {
            versions,
            args,
            newest,
            older: versions[1..].iter().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn examine(&self, test: usize) -> Examined {
        let mut search = Search { history: self, test, runs: vec![None; self.versions.len()] };
        let (file, last) = (self.newest.file(test).to_owned(), self.versions.len() - 1);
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
            for problem in search.run(version).1.clone() {
                if !culprits[..known].iter().any(|other| is_same_line(&other.problem, &problem)) {
                    let onset = (last > 0).then(|| search.onset(&problem, version, newest));
                    culprits.push(Culprit { problem, onset });
                }
            }
        }
        culprits.sort_by_key(|culprit| culprit.problem.line());
        let verdict =
            if culprits.is_empty() { search.run(newest).0.clone() } else { Verdict::Failed };
        Examined { file, verdict, culprits }
    }

    fn run(&self, version: usize, test: usize) -> (Verdict, Vec<Problem>) {
        let open = || {
            Session::open(&self.args.paths, &self.versions[version].suite, &self.args.saved)
                .map_err(|error| format!("{error:#}"))
        };
        let trial = match self.older.get(version).map(|session| session.get_or_init(open)) {
            None => self.newest.run(test),
            Some(Err(reason)) => return (Verdict::Broken(reason.clone()), Vec::new()),
            Some(Ok(session)) => {
                match session.files().iter().position(|file| *file == self.newest.file(test)) {
                    Some(index) => session.run(index),
                    None => {
                        return (
                            Verdict::Unsupported("it is no test there".to_owned()),
                            Vec::new(),
                        );
                    }
                }
            }
        };
        let problems = trial.problems();
        (trial.verdict, problems)
    }
}

impl Search<'_> {
    fn run(&mut self, version: usize) -> &(Verdict, Vec<Problem>) {
        self.runs[version].get_or_insert_with(|| self.history.run(version, self.test))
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
        let hides =
            |other: &Problem| matches!(other.fault.cause, Cause::CommandFailed | Cause::NotChecked);
        (!problems.iter().any(hides)).then_some(false)
    }

    /// Bisects the versions before `failing`, taking it that a line stays broken once it breaks.
    fn onset(&mut self, problem: &Problem, mut failing: usize, newest: usize) -> Onset {
        let name = |version: usize| self.history.versions[version].name.clone();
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
            option: if self.history.args.tools.is_empty() { "--llvm" } else { "--tools" },
            first_failing: name(failing),
            last_passing: passing.map(name),
            skipped: (passing.map_or(0, |passing| passing + 1)..failing).map(name).collect(),
            passes_again: holds_now.then(|| name(newest)),
        }
    }
}

fn is_same_line(one: &Problem, other: &Problem) -> bool {
    one.line() == other.line() && one.file == other.file
}
