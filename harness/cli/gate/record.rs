//! A run's results as plain data: all that the baseline and the reports see, and all that a shard
//! hands to `wavelit merge`. The serialized types are part of the result file's format.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use wavelit_lit::{Code, Failure, Outcome, TestResult};

use super::scope::{self, Scope};
use super::shard::Shard;
use super::signature::{self, Signature};

/// How many lines of a check file are shown on each side of a directive.
const CHECK_CONTEXT: usize = 4;

/// How many of a test's mismatches are described. Its signature has them all.
const MISMATCH_LIMIT: usize = 20;

/// How many characters of a line of a check file are kept.
const LINE_LIMIT: usize = 400;

#[derive(Default)]
pub struct Run {
    pub records: Vec<Record>,
    pub scope: Scope,
    pub shard: Option<Shard>,
    /// In seconds, as are all times here.
    pub elapsed: f64,
    /// Whether a discovered test was left out, other than by sharding.
    pub is_filtered: bool,
    /// Whether it stopped before its end.
    pub was_halted: bool,
}

/// One test's result.
pub struct Record {
    /// lit's full name.
    pub name: String,
    /// Its name in a baseline, if that is not `name`.
    pub plain_key: Option<String>,
    pub code: Code,
    pub started: f64,
    pub elapsed: f64,
    /// Its commands and their output, or why it did not run. Empty if no report needs it.
    pub log: String,
    /// How it failed, if its code is a failure.
    pub fault: Option<Box<Fault>>,
    /// How it failed before `--retries` cleared it.
    pub flake: Option<Box<Fault>>,
}

impl Record {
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
#[derive(Clone, Serialize, Deserialize)]
pub struct Fault {
    pub signature: Signature,
    /// The test, from the root of the workspace if it is within it.
    pub file: String,
    /// The line of its RUN command.
    pub line: Option<usize>,
    /// What the failing command printed, or why there is no verdict.
    pub output: String,
    pub mismatches: Vec<Mismatch>,
}

impl Fault {
    /// The file, line and text of each place to blame: its directives, or else its RUN line.
    pub fn places(&self) -> Vec<(&str, Option<usize>, String)> {
        let directives = self.mismatches.iter().map(|mismatch| match mismatch.line {
            Some(_) => (mismatch.file.as_str(), mismatch.line, mismatch.to_string()),
            None => (self.file.as_str(), self.line, mismatch.to_string()),
        });
        let mut places: Vec<_> = directives.collect();
        if places.is_empty() {
            places.push((&self.file, self.line, self.signature.to_string()));
        }
        places
    }
}

/// A directive that did not hold.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mismatch {
    pub file: String,
    pub line: Option<usize>,
    pub directive: String,
    pub problem: String,
    /// The lines of the check file around it.
    pub checks: Vec<Line>,
    /// The lines of the checked output that matter.
    pub output: Vec<Line>,
    pub notes: Vec<String>,
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.directive.as_str() {
            "" => formatter.write_str(&self.problem),
            directive => write!(formatter, "{directive} ({})", self.problem),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Line {
    pub number: usize,
    pub text: String,
    /// Its part in the mismatch, if it is more than context.
    pub remark: Option<String>,
}

/// Whether a test with this code was run to its end.
pub fn has_run(code: Code) -> bool {
    !matches!(code, Code::Excluded | Code::Skipped | Code::Unsupported)
}

/// The code that lit calls `name`.
pub fn code_named(name: &str) -> Option<Code> {
    Code::ALL.iter().copied().find(|code| code.name() == name)
}

/// Turns the runner's results into records.
pub struct Recorder {
    keeps_every_log: bool,
    workspace: OnceCell<PathBuf>,
}

impl Recorder {
    pub fn new(keeps_every_log: bool) -> Self {
        Self { keeps_every_log, workspace: OnceCell::new() }
    }

    pub fn record(&self, result: &TestResult, scope: &Scope) -> Record {
        let code = result.code();
        let log = match &result.outcome {
            Outcome::Unsupported(reason) => reason.clone(),
            _ if self.keeps_every_log || code.is_failure() => result.log(),
            _ => String::new(),
        };
        Record {
            name: result.test.name().to_owned(),
            plain_key: scope.plain_key(&result.test),
            code,
            started: result.started.as_secs_f64(),
            elapsed: result.elapsed.as_secs_f64(),
            log,
            fault: code.is_failure().then(|| Box::new(self.fault(result))),
            flake: None,
        }
    }

    fn fault(&self, result: &TestResult) -> Fault {
        let file = self.in_workspace(result.test.source());
        let Some(failure) = result.failure() else {
            let (signature, output) = match &result.outcome {
                Outcome::Unresolved(reason) => {
                    (Signature::unresolved(reason, &result.test), reason.clone())
                }
                _ => (Signature::unexpected_pass(), String::new()),
            };
            return Fault { signature, file, line: None, output, mismatches: Vec::new() };
        };
        let mut mismatches = mismatches(failure);
        let signature = Signature::new(failure, &mismatches);
        mismatches.truncate(MISMATCH_LIMIT);
        for mismatch in &mut mismatches {
            let path = Path::new(&mismatch.file);
            mismatch.checks =
                mismatch.line.map(|line| lines_around(path, line)).unwrap_or_default();
            mismatch.file = self.in_workspace(path);
        }
        let line = failure.run_line.as_ref().map(|run| run.line).filter(|line| *line > 0);
        Fault { signature, file, line, output: failure.output.clone(), mismatches }
    }

    fn in_workspace(&self, path: &Path) -> String {
        let workspace = self.workspace.get_or_init(|| {
            let root = std::env::var_os("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into());
            Path::new(&root).canonicalize().unwrap_or_else(|_| root.into())
        });
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let relative = path.strip_prefix(workspace).or(real.strip_prefix(workspace));
        relative.unwrap_or(path).to_string_lossy().into_owned()
    }
}

fn mismatches(failure: &Failure) -> Vec<Mismatch> {
    if failure.mismatches.is_empty() {
        return signature::mismatches_in_messages(&failure.output);
    }
    let line = |line: &wavelit_lit::OutputLine| Line {
        number: line.number,
        text: line.text.clone(),
        remark: line.remark.map(str::to_owned),
    };
    let mismatch = |mismatch: &wavelit_lit::Mismatch| Mismatch {
        file: mismatch.file.to_string_lossy().into_owned(),
        line: mismatch.line,
        directive: mismatch.directive.clone(),
        problem: without_name(&mismatch.problem, &mismatch.directive).to_owned(),
        checks: Vec::new(),
        output: mismatch.output.iter().map(line).collect(),
        notes: mismatch.notes.clone(),
    };
    failure.mismatches.iter().map(mismatch).collect()
}

/// FileCheck begins a problem with the directive's name, which the directive itself has too.
fn without_name<'a>(problem: &'a str, directive: &str) -> &'a str {
    let parts = problem.split_once(": ").filter(|(name, _)| directive.starts_with(name));
    parts.map_or(problem, |(_, rest)| rest)
}

/// Nothing, if the file is gone: the directive itself is recorded anyway.
fn lines_around(file: &Path, marked: usize) -> Vec<Line> {
    let text = file.is_file().then(|| crate::files::read(file).ok()).flatten().unwrap_or_default();
    let lines = (1..).zip(text.lines()).take(marked.saturating_add(CHECK_CONTEXT));
    let line = |(number, text): (usize, &[u8])| Line {
        number,
        text: text.chars().take(LINE_LIMIT).collect(),
        remark: (number == marked).then(String::new),
    };
    lines.skip(marked.saturating_sub(CHECK_CONTEXT + 1)).map(line).collect()
}
