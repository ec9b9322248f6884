//! Version 2 of the keys named `wavelit`: those of version 1, and more beside them. Users have such
//! files: no name or type here may change.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use wavelit_filecheck::census;
use wavelit_filecheck::triage::Excerpt;
use wavelit_triage::causes::{self, Shape};

use super::{Document, ResultsError, Test, Text, v1};
use crate::{Account, Entry, FailedCommand, Record, Run};

pub(super) const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct RunDetails {
    version: u64,
    scope: v1::Scope,
    shard: Option<v1::Shard>,
    filtered: bool,
    halted: bool,
    abridged: bool,
    not_run: Vec<Test<TestDetails>>,
    /// Whether its failures were rerun with the old tools.
    compared: bool,
    paths: Vec<String>,
    suites: BTreeMap<String, String>,
    entrances: BTreeMap<String, String>,
    tested: Option<Provenance>,
}

#[derive(Serialize, Deserialize)]
struct Provenance {
    tests: BTreeMap<String, String>,
    versions: BTreeMap<String, String>,
    options: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TestDetails {
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Box<v1::Fault>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flake: Option<Box<v1::Fault>>,
    /// All that fails in `fault`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    commands: Vec<Command>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    missing_features: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Before>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hides: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    excluded_xfail: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    excused: bool,
    /// What has changed in `fault`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Change>,
    /// lit's code, where the test has one of its suite's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    counts_as: Option<String>,
    /// Whether it is a part of the last test before it that is none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    part: bool,
}

#[derive(Serialize, Deserialize)]
struct Change {
    cause: String,
    specific: bool,
    file: String,
    line: usize,
    /// The check and the output, each with the bytes that are marked in it.
    lines: [(String, Vec<[usize; 2]>); 2],
    repeats: usize,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    summary: String,
    output: Text,
}

#[derive(Serialize, Deserialize)]
struct Before {
    code: String,
    commands: Vec<Command>,
}

#[derive(Serialize, Deserialize)]
struct Command {
    exit: String,
    run: Name,
    line: Option<usize>,
    messages: Vec<String>,
    check_file: String,
    hearsay: bool,
    directives: Vec<Directive>,
}

#[derive(Serialize, Deserialize)]
struct Directive {
    label: Option<Name>,
    name: Name,
    line: Option<usize>,
    #[serde(with = "Miss")]
    miss: census::Miss,
    times: u32,
}

#[derive(Serialize, Deserialize)]
struct Name {
    text: String,
    twins_before: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "census::Miss", rename_all = "kebab-case")]
enum Miss {
    KnockOn,
    Shifted,
    Misplaced,
    OtherValues,
    Missing,
    Forbidden,
}

pub(super) fn document<'a>(run: &Run, records: &[&'a Record]) -> Document<RunDetails, TestDetails> {
    let tests = |is_listed: bool| {
        let records = records.iter().filter(|record| super::is_in_lit(record) == is_listed);
        let test = |record, is_part| Test::new(record, TestDetails::of(record, is_part));
        let with_parts = |&record: &&'a Record| {
            [test(record, false)]
                .into_iter()
                .chain(record.parts.iter().map(move |it| test(it, true)))
        };
        records.flat_map(with_parts).collect()
    };
    let tested = run.provenance.clone().map(|crate::Provenance { tests, versions, options }| {
        Provenance { tests, versions, options }
    });
    let wavelit = RunDetails {
        version: VERSION,
        scope: (&run.scope).into(),
        shard: run.shard.as_ref().map(Into::into),
        filtered: run.is_filtered,
        halted: run.was_halted,
        abridged: records.len() < run.records.len(),
        not_run: tests(false),
        compared: run.is_compared,
        paths: run.scope.paths.clone(),
        suites: run.scope.suites.clone(),
        entrances: run.scope.entrances.clone(),
        tested,
    };
    Document { lit_version: super::LIT_VERSION, elapsed: run.elapsed, tests: tests(true), wavelit }
}

pub(super) fn run(
    document: Document<RunDetails, TestDetails>,
    path: &Path,
) -> Result<Run, ResultsError> {
    let Document { elapsed, tests, wavelit: details, .. } = document;
    if details.abridged {
        return Err(ResultsError::Abridged(path.to_owned()));
    }
    let RunDetails { paths, suites, entrances, .. } = details;
    let mut records = Vec::<Record>::new();
    for mut test in tests.into_iter().chain(details.not_run) {
        let is_part = test.wavelit.as_ref().is_some_and(|details| details.part);
        let counts_as = test.wavelit.as_mut().and_then(|details| details.counts_as.take());
        let own_code = counts_as.map(|code| std::mem::replace(&mut test.code, code));
        let record = test.into_record(path, |record, details| details.add_to(record))?;
        match records.last_mut().filter(|_| is_part) {
            Some(whole) => whole.parts.push(Record { own_code, ..record }),
            None => records.push(Record { own_code, ..record }),
        }
    }
    Ok(Run {
        records,
        scope: crate::Scope { paths, suites, entrances, ..details.scope.into() },
        shard: details.shard.map(Into::into),
        siblings: None,
        provenance: details.tested.map(|Provenance { tests, versions, options }| {
            crate::Provenance { tests, versions, options }
        }),
        elapsed,
        is_filtered: details.filtered,
        is_compared: details.compared,
        was_halted: details.halted,
    })
}

impl TestDetails {
    /// Nothing, if lit's own fields say it all.
    fn of(record: &Record, part: bool) -> Option<Self> {
        let fault = |fault: &Option<Box<crate::Fault>>| Some(Box::new(fault.as_deref()?.into()));
        let commands = |all: &[FailedCommand]| all.iter().cloned().map(Into::into).collect();
        let attempt = |attempt: &crate::Attempt| Attempt {
            summary: attempt.summary.clone(),
            output: Text(attempt.log.clone()),
        };
        let before = record.before.as_ref().map(|line| Before {
            code: line.entry.code.name().to_owned(),
            commands: match &line.entry.account {
                Some(Account::Whole(all)) => commands(all),
                _ => Vec::new(),
            },
        });
        let details = Self {
            key: record.plain_key.clone(),
            fault: fault(&record.fault),
            flake: fault(&record.flake),
            commands: record.fault.as_ref().map(|it| commands(&it.commands)).unwrap_or_default(),
            attempts: record.attempts.iter().map(attempt).collect(),
            missing_features: record.missing_features.clone(),
            before,
            hides: record.hides.clone(),
            excluded_xfail: record.is_excluded_xfail,
            counts_as: record.own_code.as_ref().map(|_| record.code.name().to_owned()),
            part,
            excused: record.is_excused,
            changes: record.fault.iter().flat_map(|it| &it.changes).map(Into::into).collect(),
        };
        let Self { key, fault, flake, before, hides, attempts, missing_features, .. } = &details;
        let is_empty = matches!((key, fault, flake, before, hides), (None, None, None, None, None))
            && attempts.is_empty()
            && missing_features.is_empty()
            && details.counts_as.is_none()
            && !(details.excluded_xfail || details.excused || part);
        (!is_empty).then_some(details)
    }

    fn add_to(self, record: &mut Record) {
        let commands = |all: Vec<Command>| all.into_iter().map(Into::into).collect::<Vec<_>>();
        let attempt = |Attempt { summary, output }| crate::Attempt { summary, log: output.0 };
        let changes = self.changes.into_iter().map(Into::into).collect();
        (record.plain_key, record.is_excused) = (self.key, self.excused);
        record.fault = (self.fault).map(|it| {
            Box::new(crate::Fault { commands: commands(self.commands), changes, ..(*it).into() })
        });
        record.flake = self.flake.map(|flake| Box::new((*flake).into()));
        record.attempts = self.attempts.into_iter().map(attempt).collect();
        record.missing_features = self.missing_features;
        record.before = self.before.and_then(|before| {
            let code = crate::record::code_named(&before.code)?;
            let account = code.is_failure().then(|| Account::Whole(commands(before.commands)));
            Some(Box::new(Entry { code, account }.into()))
        });
        (record.hides, record.is_excluded_xfail) = (self.hides, self.excluded_xfail);
    }
}

impl From<&causes::Change> for Change {
    fn from(change: &causes::Change) -> Self {
        let line = |it: &Excerpt| {
            (it.text.clone(), it.marks.iter().map(|mark| [mark.start, mark.end]).collect())
        };
        Self {
            cause: change.shape.to_string(),
            specific: change.shape.is_specific(),
            file: wavelit_base::files::with_slashes(&change.file),
            line: change.line,
            lines: [&change.old, &change.new].map(line),
            repeats: change.repeats,
        }
    }
}

impl From<Change> for causes::Change {
    fn from(Change { cause, specific, file, line, lines, repeats }: Change) -> Self {
        let [old, new] = lines.map(|(text, marks)| {
            let marks = marks.into_iter().map(|[start, end]| start..end);
            let marks = marks.filter(|mark| text.get(mark.clone()).is_some()).collect();
            Excerpt { marks, ..Excerpt::plain(text) }
        });
        let shape = if specific { Shape::specific(cause) } else { Shape::vague(cause) };
        Self { repeats, ..Self::new(shape, file.into(), line, old, new) }
    }
}

impl From<FailedCommand> for Command {
    fn from(command: FailedCommand) -> Self {
        let name = |census::Name { text, twins_before }| Name { text, twins_before };
        let directive = |census::Unmatched { label, directive, line, miss, times }| Directive {
            label: label.map(name),
            name: name(directive),
            line,
            miss,
            times,
        };
        Self {
            exit: command.exit,
            run: name(command.name),
            line: command.line,
            messages: command.messages,
            check_file: command.check_file,
            hearsay: command.is_hearsay,
            directives: command.directives.into_iter().map(directive).collect(),
        }
    }
}

impl From<Command> for FailedCommand {
    fn from(command: Command) -> Self {
        let named = |Name { text, twins_before }| census::Name { text, twins_before };
        let directive = |Directive { label, name, line, miss, times }| census::Unmatched {
            label: label.map(named),
            directive: named(name),
            line,
            miss,
            times,
        };
        Self {
            exit: command.exit,
            name: named(command.run),
            line: command.line,
            messages: command.messages,
            check_file: command.check_file,
            is_hearsay: command.hearsay,
            directives: command.directives.into_iter().map(directive).collect(),
        }
    }
}
