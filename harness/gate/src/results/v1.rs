//! Version 1 of the keys named `wavelit`. Users have such files: no name or type here may change.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use wavelit_lit::OutputLine;

use super::{Document, ResultsError, Test, Text};
use crate::{Excerpt, Record, Run};

pub(super) const VERSION: u64 = 1;

#[derive(Deserialize)]
pub(super) struct RunDetails {
    scope: Scope,
    shard: Option<Shard>,
    filtered: bool,
    halted: bool,
    /// Whether `--report-failures-only` left tests out.
    abridged: bool,
    /// The excluded and skipped tests, which lit leaves out of `tests`.
    not_run: Vec<Test<TestDetails>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scope {
    searched: BTreeSet<String>,
    plain_root: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Shard {
    number: usize,
    count: usize,
    division: String,
}

#[derive(Default, Deserialize)]
pub(super) struct TestDetails {
    /// Absent if it is the name.
    key: Option<String>,
    fault: Option<Box<Fault>>,
    flake: Option<Box<Fault>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fault {
    signature: Signature,
    file: String,
    line: Option<usize>,
    output: Text,
    mismatches: Vec<Mismatch>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    exit: String,
    command: String,
    directives: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Mismatch {
    file: String,
    line: Option<usize>,
    directive: String,
    problem: String,
    checks: Vec<Line>,
    output: Vec<Line>,
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    number: usize,
    text: String,
    remark: Option<String>,
}

/// The values of a line's `remark`. The empty one only marks the line.
const REMARKS: [&str; 4] = ["", "forbidden text", "expected here", "nearest line"];

pub(super) fn run(
    document: Document<RunDetails, TestDetails>,
    path: &Path,
) -> Result<Run, ResultsError> {
    let Document { elapsed, tests, wavelit: details, .. } = document;
    if details.abridged {
        return Err(ResultsError::Abridged(path.to_owned()));
    }
    let complete = |record: &mut Record, TestDetails { key, fault, flake }| {
        let [fault, flake] = [fault, flake].map(|fault| Some(Box::new((*fault?).into())));
        (record.plain_key, record.fault, record.flake) = (key, fault, flake);
    };
    let records = tests.into_iter().chain(details.not_run);
    Ok(Run {
        records: records.map(|test| test.into_record(path, complete)).collect::<Result<_, _>>()?,
        scope: details.scope.into(),
        shard: details.shard.map(Into::into),
        elapsed,
        is_filtered: details.filtered,
        was_halted: details.halted,
        ..Run::default()
    })
}

impl From<&crate::Scope> for Scope {
    fn from(scope: &crate::Scope) -> Self {
        Self { searched: scope.searched.clone(), plain_root: scope.plain_root.clone() }
    }
}

impl From<Scope> for crate::Scope {
    fn from(Scope { searched, plain_root }: Scope) -> Self {
        Self { searched, plain_root, ..Self::default() }
    }
}

impl From<&crate::Shard> for Shard {
    fn from(shard: &crate::Shard) -> Self {
        Self { number: shard.number, count: shard.count, division: shard.division.clone() }
    }
}

impl From<Shard> for crate::Shard {
    fn from(Shard { number, count, division }: Shard) -> Self {
        Self { number, count, division }
    }
}

impl From<&crate::Fault> for Fault {
    fn from(fault: &crate::Fault) -> Self {
        let crate::Signature { exit, command, directives } = fault.signature.clone();
        let line = |line: &OutputLine| Line {
            number: line.number,
            text: line.text.clone(),
            remark: line.remark.map(str::to_owned),
        };
        let mismatch = |excerpt: &Excerpt| Mismatch {
            file: excerpt.file().to_owned(),
            line: excerpt.mismatch.line,
            directive: excerpt.mismatch.directive.clone(),
            problem: excerpt.mismatch.complaint.clone(),
            checks: excerpt.checks.iter().map(line).collect(),
            output: excerpt.mismatch.output.iter().map(line).collect(),
            notes: excerpt.mismatch.notes.clone(),
        };
        Self {
            signature: Signature { exit, command, directives },
            file: fault.file.clone(),
            line: fault.line,
            output: Text(fault.output.clone()),
            mismatches: fault.excerpts.iter().map(mismatch).collect(),
        }
    }
}

impl From<Fault> for crate::Fault {
    fn from(fault: Fault) -> Self {
        let Signature { exit, command, directives } = fault.signature;
        let line = |Line { number, text, remark }| {
            let known = |remark| REMARKS.into_iter().find(|known| *known == remark).unwrap_or("");
            OutputLine::new(number, text, remark.map(known))
        };
        let excerpt = |stored: Mismatch| {
            let mut mismatch = wavelit_lit::Mismatch::default();
            (mismatch.file, mismatch.line) = (stored.file.into(), stored.line);
            (mismatch.directive, mismatch.complaint) = (stored.directive, stored.problem);
            mismatch.output = stored.output.into_iter().map(line).collect();
            mismatch.notes = stored.notes;
            Excerpt { mismatch, checks: stored.checks.into_iter().map(line).collect() }
        };
        Self {
            signature: crate::Signature { exit, command, directives },
            file: fault.file,
            line: fault.line,
            output: fault.output.0,
            excerpts: fault.mismatches.into_iter().map(excerpt).collect(),
            commands: Vec::new(),
            changes: Vec::new(),
        }
    }
}
