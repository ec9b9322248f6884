//! A run's results as plain data: all that the baseline and the reports see, and all that a shard
//! hands to `wavelit merge`. Nothing here is a stored format: those have types of their own.

use std::collections::BTreeMap;
use std::fmt;

use wavelit_lit::{Code, Mismatch, OutputLine};
use wavelit_triage::causes::Change;

use crate::{FailedCommand, Line, Log, Provenance, Scope, Shard, Siblings, Signature, scope};

/// The results of one run, or of all its shards.
#[derive(Debug, Default)]
pub struct Run {
    /// One for each test.
    pub records: Vec<Record>,
    /// The part of the tree that it searched.
    pub scope: Scope,
    /// Which shard it is, if it is one.
    pub shard: Option<Shard>,
    /// What the other shards run, if this one is to tell which tests are gone.
    pub siblings: Option<Siblings>,
    /// What it has tested. A result file of version 1 does not say.
    pub provenance: Option<Provenance>,
    /// In seconds, as are all times here.
    pub elapsed: f64,
    /// Whether a discovered test was left out, other than by sharding.
    pub is_filtered: bool,
    /// Whether its failures were rerun with the old tools.
    pub is_compared: bool,
    /// Whether it stopped before its end.
    pub was_halted: bool,
}

impl Run {
    /// How many tests have each result.
    pub fn counts(&self) -> impl Iterator<Item = (Code, usize)> {
        let count =
            |code: Code| (code, self.records.iter().filter(|record| record.code == code).count());
        Code::ALL.iter().copied().map(count).filter(|(_, count)| *count > 0)
    }
}

/// One test's result.
#[derive(Clone, Debug)]
pub struct Record {
    /// lit's full name.
    pub name: String,
    /// Its name in a baseline, if that is not `name`.
    pub plain_key: Option<String>,
    /// lit's verdict.
    pub code: Code,
    /// When it started, from the start of the run.
    pub started: f64,
    /// How long it took.
    pub elapsed: f64,
    /// Its commands and their output, or why it did not run. Empty if no report needs it.
    pub log: Log,
    /// Those of its `REQUIRES:` that do not hold.
    pub missing_features: Vec<String>,
    /// How it failed, if its code is a failure.
    pub fault: Option<Box<Fault>>,
    /// How it failed before a retry cleared it.
    pub flake: Option<Box<Fault>>,
    /// Its other attempts, all of which failed.
    pub attempts: Vec<Attempt>,
    /// What happened with the old tools, if it fails and they could run it.
    pub before: Option<Box<Line>>,
    /// If it is a GoogleTest program, how the names begin of the cases that it may have kept from
    /// reporting.
    pub hides: Option<String>,
    /// Whether it is left out only because it is expected to fail.
    pub is_excluded_xfail: bool,
    /// Whether it is unsupported for a reason for which earlier releases failed it.
    pub is_excused: bool,
    /// Its code's name, if that is one of the suite's own, which counts as `code`.
    pub own_code: Option<String>,
    /// What its format has measured.
    pub metrics: Metrics,
    /// The results of its parts, such as microbenchmarks. They are reported, and never judged.
    pub parts: Vec<Record>,
}

/// Measurements by name.
pub type Metrics = BTreeMap<String, serde_json::Value>;

/// A failed attempt that is not the one that counts.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// Its first failure, in a line.
    pub summary: String,
    /// Its commands and their output.
    pub log: Log,
}

impl Record {
    /// The record of a test of which only its result is known.
    pub fn new(name: String, code: Code) -> Self {
        Self {
            name,
            plain_key: None,
            code,
            started: 0.0,
            elapsed: 0.0,
            log: Log::default(),
            missing_features: Vec::new(),
            fault: None,
            flake: None,
            attempts: Vec::new(),
            before: None,
            hides: None,
            is_excluded_xfail: false,
            is_excused: false,
            own_code: None,
            metrics: Metrics::new(),
            parts: Vec::new(),
        }
    }

    /// Adds a retry's record. It takes this one's place if it `clears` the failure.
    pub fn add_retry(&mut self, mut other: Self, clears: bool) {
        if clears {
            std::mem::swap(self, &mut other);
            (self.flake, self.before) = (other.fault.clone(), other.before.take());
            self.code = if self.code == Code::Pass { Code::FlakyPass } else { self.code };
        }
        let summary = other.fault.map(|fault| fault.signature.to_string()).unwrap_or_default();
        if !other.log.text().is_empty() {
            let heading = if clears { "Before the retry" } else { "A retry" };
            self.log = Log::new(&format!("{}\n{heading}:\n{}", self.log.text(), other.log.text()));
        }
        self.attempts.push(Attempt { summary, log: other.log });
        self.attempts.append(&mut other.attempts);
    }

    /// Its code in a baseline.
    pub(crate) fn lasting_code(&self) -> Code {
        match self.code {
            Code::FlakyPass => Code::Pass,
            // A test that skips itself. Those that a halt skips never get an entry.
            Code::Skipped => Code::Unsupported,
            Code::Excluded if self.is_excluded_xfail => Code::XFail,
            code => code,
        }
    }

    /// Its name in a baseline, which does not depend on where the checkout is.
    pub fn key(&self) -> &str {
        self.plain_key.as_deref().unwrap_or(&self.name)
    }

    /// The suite's name, and the test's path in it.
    pub fn suite_and_path(&self) -> (&str, &str) {
        scope::split_name(&self.name).unwrap_or(("", &self.name))
    }
}

/// How a test failed.
#[derive(Clone, Debug, Default)]
pub struct Fault {
    /// Its first failure, in a few words.
    pub signature: Signature,
    /// The test, from the root of the workspace if it is within it.
    pub file: String,
    /// The line of its RUN command.
    pub line: Option<usize>,
    /// What the failing command printed, or why there is no verdict.
    pub output: Log,
    /// The first of the directives that FileCheck complained of.
    pub excerpts: Vec<Excerpt>,
    /// All that fails in the test. Empty if only its first failure is known.
    pub commands: Vec<FailedCommand>,
    /// What has changed, for reports. No verdict depends on it.
    pub changes: Vec<Change>,
}

impl Fault {
    /// Each place to blame: its directives, or else its RUN line.
    pub fn places(&self) -> Vec<Place<'_>> {
        let command = |text: String| Place { file: &self.file, line: self.line, text };
        let directives = self.excerpts.iter().map(|excerpt| match excerpt.mismatch.line {
            None => command(excerpt.to_string()),
            line => Place { file: excerpt.file(), line, text: excerpt.to_string() },
        });
        let mut places: Vec<_> = directives.collect();
        if places.is_empty() {
            let first = self.commands.first().map(ToString::to_string);
            places.push(command(first.unwrap_or_else(|| self.signature.to_string())));
        }
        places
    }
}

/// A line to blame. It displays as `file:line: text`.
#[derive(Clone)]
pub struct Place<'a> {
    /// From the root of the workspace, if it is within it.
    pub file: &'a str,
    /// From one.
    pub line: Option<usize>,
    /// What is wrong there.
    pub text: String,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", location(self.file, self.line), self.text)
    }
}

/// A failed directive among its neighbours, so that a report needs no checkout.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    /// The directive. Its file is given from the root of the workspace, and is text.
    pub mismatch: Mismatch,
    /// The lines of the check file around it.
    pub checks: Vec<OutputLine>,
}

impl Excerpt {
    /// The check file.
    pub fn file(&self) -> &str {
        self.mismatch.file.to_str().unwrap_or_default()
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.mismatch {
            Mismatch { directive, complaint, .. } if directive.is_empty() => {
                complaint.fmt(formatter)
            }
            Mismatch { directive, complaint, .. } => write!(formatter, "{directive} ({complaint})"),
        }
    }
}

/// Whether a test with this code was run to its end.
pub fn has_run(code: Code) -> bool {
    !matches!(code, Code::Excluded | Code::Skipped | Code::Unsupported)
}

/// The code that lit calls `name`.
pub(crate) fn code_named(name: &str) -> Option<Code> {
    Code::ALL.iter().copied().find(|code| code.name() == name)
}

/// `file:line`, or the file alone.
pub(crate) fn location(file: &str, line: Option<usize>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}
