//! Lit's JSON, and reading it back.
//!
//! What `wavelit merge` needs beyond lit's fields is under keys named `wavelit`, which tools
//! written for lit ignore.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wavelit_lit::Code;

use crate::files;
use crate::gate::judgement::Case;
use crate::gate::record::{Fault, Record, Run, code_named};
use crate::gate::scope::Scope;
use crate::gate::shard::Shard;

/// The release of lit whose format this is.
const LIT_VERSION: [u32; 3] = [22, 1, 0];

/// The version of what is under the `wavelit` keys.
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Document<'a> {
    #[serde(rename = "__version__", skip_deserializing)]
    lit_version: [u32; 3],
    elapsed: f64,
    tests: Vec<Test<'a>>,
    wavelit: Option<RunDetails<'a>>,
}

#[derive(Serialize, Deserialize)]
struct RunDetails<'a> {
    version: u64,
    scope: Cow<'a, Scope>,
    shard: Cow<'a, Option<Shard>>,
    filtered: bool,
    halted: bool,
    /// Whether `--report-failures-only` left tests out.
    abridged: bool,
    /// The excluded and skipped tests, which lit leaves out of `tests`.
    not_run: Vec<Test<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Test<'a> {
    code: Cow<'a, str>,
    elapsed: Option<f64>,
    name: Cow<'a, str>,
    #[serde(default)]
    output: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "TestDetails::is_empty")]
    wavelit: TestDetails<'a>,
}

#[derive(Default, Serialize, Deserialize)]
struct TestDetails<'a> {
    /// Absent if it is the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Cow<'a, Box<Fault>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flake: Option<Cow<'a, Box<Fault>>>,
}

impl TestDetails<'_> {
    fn is_empty(&self) -> bool {
        self.key.is_none() && self.fault.is_none() && self.flake.is_none()
    }
}

impl<'a> Test<'a> {
    fn new(record: &'a Record) -> Self {
        Self {
            code: record.code.name().into(),
            elapsed: Some(record.elapsed),
            name: record.name.as_str().into(),
            output: record.log.as_str().into(),
            wavelit: TestDetails {
                key: record.plain_key.as_deref().map(Cow::Borrowed),
                fault: record.fault.as_ref().map(Cow::Borrowed),
                flake: record.flake.as_ref().map(Cow::Borrowed),
            },
        }
    }

    fn into_record(self) -> anyhow::Result<Record> {
        let Self { code, elapsed, name, output, wavelit: TestDetails { key, fault, flake } } = self;
        let code = code_named(&code)
            .with_context(|| format!("{name:?} has the unknown result {code:?}"))?;
        ensure!(
            code.is_failure() == fault.is_some(),
            "the details of {name:?} do not fit its result"
        );
        Ok(Record {
            plain_key: key.map(Cow::into_owned),
            name: name.into_owned(),
            code,
            started: 0.0,
            elapsed: elapsed.unwrap_or_default(),
            log: output.into_owned(),
            fault: fault.map(Cow::into_owned),
            flake: flake.map(Cow::into_owned),
        })
    }
}

pub fn write(out: &mut impl Write, run: &Run, cases: &[&Case<'_>]) -> io::Result<()> {
    let tests = |is_listed: bool| {
        let records = cases.iter().map(|case| case.record);
        let is_in_lit = |record: &Record| !matches!(record.code, Code::Excluded | Code::Skipped);
        records.filter(|record| is_in_lit(record) == is_listed).map(Test::new).collect()
    };
    let details = RunDetails {
        version: VERSION,
        scope: Cow::Borrowed(&run.scope),
        shard: Cow::Borrowed(&run.shard),
        filtered: run.is_filtered,
        halted: run.was_halted,
        abridged: cases.len() < run.records.len(),
        not_run: tests(false),
    };
    let document = Document {
        lit_version: LIT_VERSION,
        elapsed: run.elapsed,
        tests: tests(true),
        wavelit: Some(details),
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

/// The run that [`write()`] wrote.
pub fn read_run(path: &Path) -> anyhow::Result<Run> {
    let (document, name) = (read(path)?, path.display());
    let details =
        document.wavelit.with_context(|| format!("{name} was not written by `wavelit run -o`"))?;
    ensure!(
        !details.abridged,
        "{name} holds only failures: write it without --report-failures-only"
    );
    let records = document.tests.into_iter().chain(details.not_run).map(Test::into_record);
    Ok(Run {
        records: records.collect::<Result<_, _>>().with_context(|| format!("{name} is damaged"))?,
        scope: details.scope.into_owned(),
        shard: details.shard.into_owned(),
        elapsed: document.elapsed,
        is_filtered: details.filtered,
        was_halted: details.halted,
    })
}

/// Each test's time by its key, from our file or from lit's own.
pub fn read_times(path: &Path) -> anyhow::Result<FxHashMap<String, f64>> {
    let time =
        |test: Test<'_>| Some((test.wavelit.key.unwrap_or(test.name).into_owned(), test.elapsed?));
    Ok(read(path)?.tests.into_iter().filter_map(time).collect())
}

fn read(path: &Path) -> anyhow::Result<Document<'static>> {
    #[derive(Deserialize)]
    struct Heading {
        wavelit: Option<Version>,
    }
    #[derive(Deserialize)]
    struct Version {
        version: u64,
    }

    let (text, name) = (files::read_text(path)?, path.display());
    let damaged =
        |error: serde_json::Error| anyhow!("{name}:{}: not a result file: {error}", error.line());
    // A newer file may not fit these types at all, so its version is read alone.
    let heading: Heading = serde_json::from_str(&text).map_err(damaged)?;
    let version = heading.wavelit.map_or(VERSION, |details| details.version);
    ensure!(
        version <= VERSION,
        "{name} has version {version}, and this wavelit reads only {VERSION}: upgrade wavelit"
    );
    serde_json::from_str(&text).map_err(damaged)
}
