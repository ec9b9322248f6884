//! Turns the runner's results into records, which hold no tool's input and no long text.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;
use wavelit_base::files;
use wavelit_lit::{Code, Mismatch, Outcome, OutputLine, Reported, TestResult, Unsupported};
use wavelit_triage::causes::Change;

use crate::{Attempt, Excerpt, Fault, Log, Record, Scope, Signature, findings, real, scope};

/// How many lines of a check file are shown on each side of a directive.
const CHECK_CONTEXT: usize = 4;

/// How many of a test's mismatches are described. Its signature has them all.
const EXCERPT_LIMIT: usize = 20;

/// How many of its changes are.
const CHANGE_LIMIT: usize = 40;
/// How many characters of a line of a check file are kept.
const LINE_LIMIT: usize = 400;

/// Whose logs the reports show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Logs {
    /// Nobody's.
    None,
    /// Those of tests that failed, if only in one attempt.
    OfFailures,
    /// Everybody's.
    All,
}

/// Makes the records of one run. Workers share it.
pub struct Recorder {
    /// The folder from which files within it are named.
    workspace: PathBuf,
    logs: Logs,
    /// The part of the tree that the run searches.
    scope: Scope,
}

impl Recorder {
    /// Files within `workspace` are named from there.
    pub fn new(workspace: &Path, scope: Scope, logs: Logs) -> Self {
        Self { workspace: real(workspace), logs, scope }
    }

    /// The record of `result`. This matches directives anew, so it is work for a worker.
    pub fn record(&self, result: &TestResult, cancel: &AtomicBool) -> Record {
        let code = result.code();
        let has_failed = code.is_failure() || !result.earlier.is_empty();
        let log = match &result.outcome {
            Outcome::Unsupported(reason) => Log::new(reason),
            _ => self.log(result, if has_failed { Logs::OfFailures } else { Logs::All }),
        };
        let missing_features = match &result.unsupported {
            Some(Unsupported::Requires(features)) => features.clone(),
            _ => Vec::new(),
        };
        let attempt = |earlier: &TestResult| Attempt {
            summary: Signature::of(earlier).to_string(),
            log: self.log(earlier, Logs::OfFailures),
        };
        let flake = result.earlier.first().filter(|_| code == Code::FlakyPass);
        let mut fault = code.is_failure().then(|| Box::new(self.fault(result)));
        if let Some(fault) = &mut fault {
            fault.commands = findings::of(result, |path| self.in_workspace(path), cancel);
            let changes = result.attached::<Vec<Change>>().into_iter().flatten().take(CHANGE_LIMIT);
            let kept = |it: &Change| Change {
                file: self.in_workspace(&it.file).into(),
                diff: Vec::new(),
                ..it.clone()
            };
            fault.changes = changes.map(kept).collect();
        }
        Record {
            plain_key: self.scope.plain_key(&result.test),
            started: result.started.as_secs_f64(),
            elapsed: result.elapsed.as_secs_f64(),
            log,
            missing_features,
            fault,
            flake: flake.map(|first| Box::new(self.fault(first))),
            attempts: result.earlier.iter().map(attempt).collect(),
            hides: result.test.prefix_of_cases().map(str::to_owned),
            is_excused: matches!(
                result.unsupported,
                Some(Unsupported::Absent(_) | Unsupported::Reworded)
            ),
            is_excluded_xfail: code == Code::Excluded && result.is_expected_to_fail(),
            ..match &result.reported {
                Some(reported) => as_reported(result.test.name().to_owned(), code, reported),
                None => Record::new(result.test.name().to_owned(), code),
            }
        }
    }

    fn log(&self, result: &TestResult, least: Logs) -> Log {
        if self.logs >= least { Log::new(&result.log()) } else { Log::default() }
    }

    fn fault(&self, result: &TestResult) -> Fault {
        let (signature, file) = (Signature::of(result), self.in_workspace(result.test.source()));
        let Some(failure) = result.failure() else {
            let reason =
                if let Outcome::Unresolved(reason) = &result.outcome { reason } else { "" };
            return Fault { signature, file, output: Log::new(reason), ..Fault::default() };
        };
        let excerpts = failure.mismatches.iter().take(EXCERPT_LIMIT);
        Fault {
            signature,
            file,
            line: failure.run_line.as_ref().map(|run| run.line).filter(|line| *line > 0),
            output: Log::new(&failure.output),
            commands: Vec::new(),
            changes: Vec::new(),
            excerpts: excerpts.map(|mismatch| self.excerpt(mismatch)).collect(),
        }
    }

    fn excerpt(&self, mismatch: &Mismatch) -> Excerpt {
        let checks = mismatch.line.map(|line| lines_around(&mismatch.file, line));
        let mut mismatch = mismatch.clone();
        mismatch.file = self.in_workspace(&mismatch.file).into();
        Excerpt { mismatch, checks: checks.unwrap_or_default() }
    }

    fn in_workspace(&self, path: &Path) -> String {
        scope::path_from(&self.workspace, path)
    }
}

/// What only a format written in Python can say of a test.
fn as_reported(name: String, code: Code, reported: &Reported) -> Record {
    let part = |(own_name, part): (&String, &Reported)| Record {
        elapsed: part.seconds.unwrap_or_default(),
        log: Log::new(&part.output),
        ..as_reported(format!("{name}:{own_name}"), Code::Pass, part)
    };
    Record {
        own_code: (reported.name != code.name()).then(|| reported.name.clone()),
        metrics: reported.metrics.clone(),
        parts: reported.micro_results.iter().map(part).collect(),
        ..Record::new(name, code)
    }
}

/// Nothing, if the file is gone: the directive itself is recorded anyway.
fn lines_around(file: &Path, marked: usize) -> Vec<OutputLine> {
    let text = files::read_regular(file, files::INPUT_LIMIT).unwrap_or_default();
    let lines = (1..).zip(text.lines()).take(marked.saturating_add(CHECK_CONTEXT));
    let line = |(number, text): (usize, &[u8])| {
        OutputLine::new(
            number,
            text.chars().take(LINE_LIMIT).collect(),
            (number == marked).then_some(""),
        )
    };
    lines.skip(marked.saturating_sub(CHECK_CONTEXT + 1)).map(line).collect()
}
