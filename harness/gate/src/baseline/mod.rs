//! What is known of each test, and the file that holds it. docs/baselines.md has the formats.
//!
//! This module reads the lines that all versions share: comments and the version. Each version's
//! own lines are in its module, and `fields` has their escapes.

mod fields;
#[cfg(test)]
mod tests;
mod v1;
mod v2;

use std::collections::{BTreeMap, hash_map};
use std::fmt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use wavelit_base::escape::visible_line;
use wavelit_base::files::{self, FileError};
use wavelit_lit::Code;

use crate::{Account, Record};

const HEADER: &str = "wavelit-baseline";

const CONFLICT_MARKS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];

/// About how many bytes an entry has, which saves growing the table step by step.
const TYPICAL_LINE: usize = 32;

/// Why a baseline cannot serve.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// It cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// It does not exist.
    #[error("there is no baseline {}: record one with --update-baseline", .0.display())]
    Absent(PathBuf),
    /// It is damaged at this line.
    #[error("{}:{}: {}", .0.display(), .1, .2)]
    Damaged(PathBuf, usize, Damage),
    /// The run has two tests of this name.
    #[error(
        "two tests are named '{0}', and a baseline cannot tell them apart: name their suites \
         differently, or gate them in separate runs"
    )]
    Twins(String),
    /// It is that of the first plain folder, and the run is of the second.
    #[error(
        "the baseline was recorded in {}, and has none of the tests of {}: record one from a \
         folder that holds both, or keep one for each", .0.display(), .1.display()
    )]
    OtherFolder(PathBuf, PathBuf),
}

/// What is wrong with a line of a baseline.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Damage {
    #[error("the baseline is empty: record it with --update-baseline")]
    Empty,
    #[error("not a baseline: expected '{HEADER} {}'", v2::VERSION)]
    Foreign,
    #[error("this baseline has version {}, newer than {}: upgrade wavelit", .0, v2::VERSION)]
    Newer(u64),
    #[error("a merge conflict is not resolved")]
    Conflict,
    #[error("'{}' has another result on line {}", visible_line(.0), .1)]
    Contradiction(String, usize),
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("unknown result '{}': did you mean {}?", visible_line(.0), .1)]
    UnknownResult(String, &'static str),
    #[error("nothing may follow {0}")]
    Surplus(&'static str),
    #[error("{0} must be followed by how the test fails")]
    Unexplained(&'static str),
    #[error("this line is indented, but the line that it belongs to is not above it")]
    Orphan,
    #[error("a control character is not escaped")]
    Control,
    #[error("a backslash must be followed by punctuation, or by x and two hexadecimal digits")]
    Escape,
}

/// What is known of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its result.
    pub code: Code,
    /// How it fails, if its code is a failure.
    pub account: Option<Account>,
}

impl Entry {
    /// What `record` would leave in a baseline.
    pub fn of(record: &Record) -> Self {
        let account = record.fault.as_deref().map(Account::of);
        Self { code: record.lasting_code(), account }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.code.name())?;
        self.account.iter().try_for_each(|account| write!(formatter, ", {account}"))
    }
}

/// An entry as it stands in the file.
#[derive(Clone, Debug)]
pub struct Line {
    /// What it says.
    pub entry: Entry,
    /// From one. Zero if it is in no file.
    pub number: usize,
    /// The comment lines above it, which an update keeps.
    comments: String,
    /// Those among its indented lines, each with the line below it.
    inner_comments: Vec<(String, String)>,
}

impl From<Entry> for Line {
    fn from(entry: Entry) -> Self {
        Self { entry, number: 0, comments: String::new(), inner_comments: Vec::new() }
    }
}

/// Where a suite was, so that it is missed when a run no longer finds it there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Home {
    /// A key in the suite around it, or else a folder from that of the baseline.
    pub place: String,
    comments: String,
}

#[derive(Debug, Default)]
pub(crate) struct Baseline {
    pub lines: FxHashMap<String, Line>,
    /// By the suite's name.
    pub homes: BTreeMap<String, Home>,
    /// The comments above the version line, and those below the last line.
    comments: [String; 2],
}

/// A line that says something, with the comments above it.
struct Row<'a> {
    number: usize,
    text: &'a str,
    comments: String,
}

/// A line's number, and what is wrong with it.
type Located = (usize, Damage);

impl Baseline {
    /// Reads a baseline. If `may_be_new`, a missing or blank file is an empty one.
    pub fn read(path: &Path, may_be_new: bool) -> Result<Self, BaselineError> {
        if let Ok(false) = path.try_exists() {
            return may_be_new.then(Self::default).ok_or(BaselineError::Absent(path.into()));
        }
        let text = files::read_text(path)?;
        if may_be_new && text.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        Self::parse(&text)
            .map_err(|(line, damage)| BaselineError::Damaged(path.into(), line, damage))
    }

    fn parse(text: &str) -> Result<Self, Located> {
        let (mut rows, mut comments) = (Vec::new(), String::new());
        for (number, text) in (1..).zip(text.lines().map(str::trim_ascii_end)) {
            if text.is_empty() || text == v1::LEGEND || text == v2::LEGEND {
                continue;
            } else if text.trim_start_matches('\t').starts_with('#') {
                comments.extend([text, "\n"]);
            } else if CONFLICT_MARKS.iter().any(|mark| text.starts_with(mark)) {
                return Err((number, Damage::Conflict));
            } else {
                rows.push(Row { number, text, comments: std::mem::take(&mut comments) });
            }
        }
        let (first, rows) = rows.split_first().ok_or((1, Damage::Empty))?;
        let mut baseline = Self { comments: [first.comments.clone(), comments], ..Self::default() };
        baseline.lines.reserve((text.len() / TYPICAL_LINE).min(1 << 16));
        match first.text.strip_prefix(HEADER).and_then(|version| version.trim().parse().ok()) {
            Some(v1::VERSION) => v1::read(rows, &mut baseline)?,
            Some(v2::VERSION) => v2::read(rows, &mut baseline)?,
            Some(0) | None => return Err((first.number, Damage::Foreign)),
            Some(version) => return Err((first.number, Damage::Newer(version))),
        }
        Ok(baseline)
    }

    /// A merge may repeat an entry, which does no harm unless the two disagree.
    fn add(&mut self, key: String, line: Line) -> Result<(), Located> {
        match self.lines.entry(key) {
            hash_map::Entry::Vacant(place) => drop(place.insert(line)),
            hash_map::Entry::Occupied(first) if first.get().entry == line.entry => {}
            hash_map::Entry::Occupied(first) => {
                let damage = Damage::Contradiction(first.key().clone(), first.get().number);
                return Err((line.number, damage));
            }
        }
        Ok(())
    }

    /// The entries in order of name.
    pub fn sorted(&self) -> Vec<(&str, &Line)> {
        let mut lines: Vec<_> = self.lines.iter().map(|(key, line)| (key.as_str(), line)).collect();
        lines.sort_unstable_by_key(|(key, _)| *key);
        lines
    }

    /// Sets a test's entry, keeping its comments.
    pub fn set(&mut self, key: &str, entry: Entry) {
        match self.lines.get_mut(key) {
            Some(line) => line.entry = entry,
            None => drop(self.lines.insert(key.to_owned(), entry.into())),
        }
    }

    /// Writes the newest format.
    pub fn write(&self, out: &mut impl std::io::Write) -> std::io::Result<()> {
        v2::write(self, out)
    }
}
