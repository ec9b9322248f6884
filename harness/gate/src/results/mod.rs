//! The result file: lit's JSON, and reading it back.
//!
//! What `wavelit merge` needs beyond lit's fields is under keys named `wavelit`, which tools
//! written for lit ignore. Those keys have a version, and each version has a module of wire types.

#[cfg(test)]
mod tests;
mod v1;
mod v2;

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wavelit_base::files::{self, FileError};
use wavelit_lit::Code;

use crate::record::Metrics;
use crate::{Log, Record, Run};

/// The release of lit whose format this is.
const LIT_VERSION: [u32; 3] = [22, 1, 0];

/// A larger file is read as a stream, which is slower but holds one log at a time.
const STREAMED_FROM: u64 = 24 << 20;

/// A file that does not hold a run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResultsError {
    /// It cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// It is not JSON of the right shape.
    #[error("{}:{}: not a result file: {}", .0.display(), .1.line(), .1)]
    Syntax(PathBuf, serde_json::Error),
    /// It has only lit's fields.
    #[error("{} was not written by `wavelit run -o`", .0.display())]
    Foreign(PathBuf),
    /// It has this later version.
    #[error("{} has version {}, newer than {}: upgrade wavelit", .0.display(), .1, v2::VERSION)]
    Newer(PathBuf, u64),
    /// It leaves tests out.
    #[error("{} holds only failures: write it without --report-failures-only", .0.display())]
    Abridged(PathBuf),
    /// This test has an unknown result, or details that do not fit it.
    #[error("{} is damaged: the details of {:?} do not fit its result", .0.display(), .1)]
    Damaged(PathBuf, String),
}

/// lit's document, with our details of the run and of each test.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "OfRun: Deserialize<'de>, OfTest: Default + Deserialize<'de>"))]
struct Document<OfRun, OfTest> {
    #[serde(rename = "__version__", skip_deserializing)]
    lit_version: [u32; 3],
    elapsed: f64,
    tests: Vec<Test<OfTest>>,
    wavelit: OfRun,
}

#[derive(Serialize, Deserialize)]
struct Test<Details> {
    code: String,
    elapsed: Option<f64>,
    #[serde(default, skip_serializing_if = "Metrics::is_empty")]
    metrics: Metrics,
    name: String,
    #[serde(default)]
    output: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wavelit: Option<Details>,
}

impl<Details: Default> Test<Details> {
    fn new(record: &Record, details: Option<Details>) -> Self {
        Self {
            code: record.own_code.as_deref().unwrap_or(record.code.name()).to_owned(),
            metrics: record.metrics.clone(),
            elapsed: Some(record.elapsed),
            name: record.name.clone(),
            output: Text(record.log.clone()),
            wavelit: details,
        }
    }

    /// `complete` adds what the details say.
    fn into_record(
        self,
        path: &Path,
        complete: impl Fn(&mut Record, Details),
    ) -> Result<Record, ResultsError> {
        let damaged = |name: String| ResultsError::Damaged(path.to_owned(), name);
        let Some(code) = crate::record::code_named(&self.code) else {
            return Err(damaged(self.name));
        };
        let elapsed = self.elapsed.unwrap_or_default();
        let mut record = Record {
            elapsed,
            log: self.output.0,
            metrics: self.metrics,
            ..Record::new(self.name, code)
        };
        complete(&mut record, self.wavelit.unwrap_or_default());
        if code.is_failure() == record.fault.is_some() {
            Ok(record)
        } else {
            Err(damaged(record.name))
        }
    }
}

/// A string that is in memory only while it is read or written.
#[derive(Default)]
struct Text(Log);

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.text())
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(Log::new(&text)))
    }
}

/// Whether lit has such a test among its `tests`.
fn is_in_lit(record: &Record) -> bool {
    !matches!(record.code, Code::Excluded | Code::Skipped)
}

/// Writes `records`, which are some or all of those of `run`.
pub fn write(out: &mut impl Write, run: &Run, records: &[&Record]) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &v2::document(run, records))?;
    writeln!(out)
}

/// The run that [`write()`] wrote, in this release or an earlier one.
pub fn read(path: &Path) -> Result<Run, ResultsError> {
    #[derive(Deserialize)]
    struct Heading {
        wavelit: Option<Version>,
    }
    #[derive(Deserialize)]
    struct Version {
        version: u64,
    }

    let source = Source::open(path)?;
    match source.parse::<Heading>()?.wavelit.map(|details| details.version) {
        None => Err(ResultsError::Foreign(path.to_owned())),
        Some(..=v1::VERSION) => v1::run(source.parse()?, path),
        Some(v2::VERSION) => v2::run(source.parse()?, path),
        Some(version) => Err(ResultsError::Newer(path.to_owned(), version)),
    }
}

/// Each test's time by its key, from our file or from lit's own.
pub fn read_times(path: &Path) -> Result<FxHashMap<String, f64>, ResultsError> {
    #[derive(Deserialize)]
    struct Times {
        tests: Vec<Time>,
    }
    #[derive(Deserialize)]
    struct Time {
        name: String,
        elapsed: Option<f64>,
        wavelit: Option<Key>,
    }
    #[derive(Deserialize)]
    struct Key {
        key: Option<String>,
    }

    let time = |test: Time| {
        Some((test.wavelit.and_then(|details| details.key).unwrap_or(test.name), test.elapsed?))
    };
    Ok(Source::open(path)?.parse::<Times>()?.tests.into_iter().filter_map(time).collect())
}

struct Source<'a> {
    path: &'a Path,
    /// Absent if the file is large.
    text: Option<String>,
}

impl<'a> Source<'a> {
    fn open(path: &'a Path) -> Result<Self, FileError> {
        let is_large = path.metadata().is_ok_and(|found| found.len() >= STREAMED_FROM);
        Ok(Self { path, text: (!is_large).then(|| files::read_text(path)).transpose()? })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, ResultsError> {
        let parsed = match &self.text {
            Some(text) => serde_json::from_str(text),
            None => {
                let unreadable = |error| FileError::Read(self.path.to_owned(), error);
                serde_json::from_reader(BufReader::new(File::open(self.path).map_err(unreadable)?))
            }
        };
        parsed.map_err(|error| ResultsError::Syntax(self.path.to_owned(), error))
    }
}
