//! The baseline file: a version line, then one line for each test, sorted by name.
//!
//! A line's fields are separated by tabs: the test, its result code and, for a failure, its
//! [`Signature`]. No line depends on another, so that changes to different tests merge.

use std::borrow::Cow;
use std::collections::hash_map;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{anyhow, bail, ensure};
use rustc_hash::FxHashMap;
use wavelit_lit::Code;

use super::record::{Record, code_named};
use super::signature::Signature;
use crate::files;

const VERSION: u32 = 1;

const HEADER: &str = "wavelit-baseline";

const LEGEND: &str =
    "# Written by --update-baseline. Tabs separate: test, result, exit, command, directives.";

/// About how many bytes an entry has, which saves growing the table step by step.
const TYPICAL_LINE: usize = 32;

/// The codes that an entry may have.
const CODES: [Code; 7] = [
    Code::Pass,
    Code::Unsupported,
    Code::XFail,
    Code::Fail,
    Code::Timeout,
    Code::Unresolved,
    Code::XPass,
];

/// What is known of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub code: Code,
    /// How it fails, if its code is a failure.
    pub signature: Option<Box<Signature>>,
}

impl Entry {
    pub fn of(record: &Record) -> Self {
        let code = match record.code {
            Code::FlakyPass => Code::Pass,
            // A test that skips itself. Those that a halt skips never get an entry.
            Code::Skipped => Code::Unsupported,
            code => code,
        };
        Self {
            code,
            signature: record.fault.as_ref().map(|fault| Box::new(fault.signature.clone())),
        }
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.code.name())?;
        self.signature.iter().try_for_each(|signature| write!(formatter, ", {signature}"))
    }
}

/// An entry as it stands in the file.
#[derive(Clone, Debug)]
pub struct Line {
    pub entry: Entry,
    /// From one. Zero if it has yet to be written.
    pub number: usize,
    /// The comment lines above it, which an update keeps.
    comments: String,
}

#[derive(Debug, Default)]
pub struct Baseline {
    pub lines: FxHashMap<String, Line>,
    /// The comments above the version line, and those below the last entry.
    comments: [String; 2],
}

impl Baseline {
    /// Reads a baseline. If `may_be_new`, a missing or blank file is an empty one.
    pub fn read(path: &Path, may_be_new: bool) -> anyhow::Result<Self> {
        let name = path.display();
        if let Ok(false) = path.try_exists() {
            ensure!(may_be_new, "there is no baseline {name}: record one with --update-baseline");
            return Ok(Self::default());
        }
        let text = files::read_text(path)?;
        if may_be_new && text.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        Self::parse(&text).map_err(|(line, problem)| anyhow!("{name}:{line}: {problem}"))
    }

    fn parse(text: &str) -> Result<Self, (usize, anyhow::Error)> {
        let (mut lines, mut comments, mut heading) = (FxHashMap::default(), String::new(), None);
        lines.reserve((text.len() / TYPICAL_LINE).min(1 << 16));
        for (number, line) in (1..).zip(text.lines().map(str::trim_ascii_end)) {
            if line.is_empty() || line == LEGEND {
                continue;
            } else if line.starts_with('#') {
                comments.extend([line, "\n"]);
            } else if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"]
                .iter()
                .any(|mark| line.starts_with(mark))
            {
                return Err((number, anyhow!("a merge conflict is not resolved")));
            } else if heading.is_none() {
                check_version(line).map_err(|problem| (number, problem))?;
                heading = Some(std::mem::take(&mut comments));
            } else {
                let (key, entry) = parse_entry(line).map_err(|problem| (number, problem))?;
                let line = Line { entry, number, comments: std::mem::take(&mut comments) };
                add(&mut lines, key, line).map_err(|problem| (number, problem))?;
            }
        }
        let heading = heading.ok_or_else(|| {
            (1, anyhow!("the baseline is empty: record it with --update-baseline"))
        })?;
        Ok(Self { lines, comments: [heading, comments] })
    }

    /// The entries in order of name.
    pub fn sorted(&self) -> Vec<(&str, &Line)> {
        let mut lines: Vec<_> = self.lines.iter().map(|(key, line)| (key.as_str(), line)).collect();
        lines.sort_unstable_by_key(|(key, _)| *key);
        lines
    }

    /// Sets a test's entry, keeping the comments above it.
    pub fn set(&mut self, key: &str, entry: Entry) {
        match self.lines.get_mut(key) {
            Some(line) => line.entry = entry,
            None => drop(
                self.lines
                    .insert(key.to_owned(), Line { entry, number: 0, comments: String::new() }),
            ),
        }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}{HEADER} {VERSION}\n{LEGEND}", self.comments[0])?;
        for (key, Line { entry, comments, .. }) in self.sorted() {
            // A name must not read as a comment or a conflict.
            let guard = if key.starts_with(['#', '<', '=', '>', '|']) { "\\" } else { "" };
            write!(out, "{comments}{guard}{}\t{}", escape(key), entry.code.name())?;
            if let Some(Signature { exit, command, directives }) = entry.signature.as_deref() {
                let command = Some(command).filter(|it| !it.is_empty() || !directives.is_empty());
                for field in [exit].into_iter().chain(command).chain(directives) {
                    write!(out, "\t{}", escape(field))?;
                }
            }
            writeln!(out)?;
        }
        out.write_all(self.comments[1].as_bytes())
    }
}

/// A merge may repeat a line, which does no harm unless the two disagree.
fn add(lines: &mut FxHashMap<String, Line>, key: String, line: Line) -> anyhow::Result<()> {
    match lines.entry(key) {
        hash_map::Entry::Vacant(place) => drop(place.insert(line)),
        hash_map::Entry::Occupied(first) => ensure!(
            first.get().entry == line.entry,
            "'{}' has another result on line {}",
            escape(first.key()),
            first.get().number
        ),
    }
    Ok(())
}

fn check_version(line: &str) -> anyhow::Result<()> {
    match line.strip_prefix(HEADER).and_then(|version| version.trim().parse::<u64>().ok()) {
        Some(version) if version > VERSION.into() => {
            bail!("this baseline has version {version}, newer than {VERSION}: upgrade wavelit")
        }
        Some(1..) => Ok(()),
        _ => bail!("not a baseline: expected '{HEADER} {VERSION}'"),
    }
}

fn parse_entry(line: &str) -> anyhow::Result<(String, Entry)> {
    let mut fields = line.split('\t').map(unescape);
    let mut next = || fields.next().transpose();
    let (Some(key), Some(name)) = (next()?.filter(|key| !key.is_empty()), next()?) else {
        bail!("expected a test's name, a tab and its result");
    };
    let Some(code) = code_named(&name).filter(|code| CODES.contains(code)) else {
        let distance = |known: &&str| {
            strsim::levenshtein(known, &name.chars().take(20).collect::<String>().to_uppercase())
        };
        let nearest = CODES.map(Code::name).into_iter().min_by_key(distance).unwrap_or_default();
        bail!("unknown result '{}': did you mean {nearest}?", escape(&name));
    };
    let signature = match (code.is_failure(), next()?) {
        (false, None) => None,
        (false, Some(_)) => bail!("nothing may follow {name}"),
        (true, None) => bail!("{name} must be followed by how the test fails"),
        (true, Some(exit)) => {
            let command = next()?.unwrap_or_default().into_owned();
            let directives = fields.map(|field| field.map(Cow::into_owned));
            let directives = directives.collect::<Result<_, _>>()?;
            Some(Box::new(Signature { exit: exit.into_owned(), command, directives }))
        }
    };
    Ok((key.into_owned(), Entry { code, signature }))
}

fn escape(field: &str) -> Cow<'_, str> {
    if !field.bytes().any(|byte| byte == b'\\' || byte.is_ascii_control()) {
        return Cow::Borrowed(field);
    }
    let escaped = field.chars().map(|character| match character {
        '\\' => r"\\".to_owned(),
        _ if character.is_ascii_control() => format!(r"\x{:02x}", u32::from(character)),
        _ => character.to_string(),
    });
    Cow::Owned(escaped.collect())
}

fn unescape(field: &str) -> anyhow::Result<Cow<'_, str>> {
    ensure!(
        !field.bytes().any(|byte| byte.is_ascii_control()),
        "a control character is not escaped"
    );
    if !field.contains('\\') {
        return Ok(Cow::Borrowed(field));
    }
    let (mut text, mut rest) = (String::new(), field);
    while let Some((before, after)) = rest.split_once('\\') {
        let hexadecimal = after.strip_prefix('x').and_then(|digits| digits.get(..2));
        let (byte, length) = match (
            hexadecimal.map(|digits| u8::from_str_radix(digits, 16)),
            after.bytes().next(),
        ) {
            (Some(Ok(byte)), _) => (byte, 3),
            (_, Some(byte)) if byte.is_ascii_punctuation() => (byte, 1),
            _ => bail!(
                "a backslash must be followed by punctuation, or by x and two hexadecimal digits"
            ),
        };
        text.push_str(before);
        text.push(byte.into());
        rest = &after[length..];
    }
    Ok(Cow::Owned(text + rest))
}
