//! Format 2: format 1's lines, with all that fails in a test indented below it, and where each
//! suite is. Users have such files, so nothing here may change. With `→` for a tab:
//!
//! ```text
//! demo :: fold.ll→FAIL
//! →FileCheck: exit 1→opt -S %s | FileCheck %s
//! →→under→CHECK-LABEL: @f(
//! →→→missing→CHECK-NEXT: ret i32 4→#2
//! →llc: signal 6→llc %s
//! →→says→LLVM ERROR: out of registers
//! suite "demo" is in "tests"
//! ```

use std::borrow::Cow;
use std::io::{self, Write};

use wavelit_filecheck::census::{Miss, Name, Unmatched};

use super::{Baseline, Damage, HEADER, Home, Line, Located, Row, fields, v1};
use crate::{Account, FailedCommand};

pub(super) const VERSION: u64 = 2;

pub(super) const LEGEND: &str =
    "# Written by --update-baseline. Below a test: each RUN line that fails, and what is wrong.";

const MISSES: [(&str, Miss); 6] = [
    ("knock-on", Miss::KnockOn),
    ("shifted", Miss::Shifted),
    ("misplaced", Miss::Misplaced),
    ("other-values", Miss::OtherValues),
    ("missing", Miss::Missing),
    ("forbidden", Miss::Forbidden),
];

/// In place of a miss, for a directive that a spawned FileCheck complained of.
const REPORTED: &str = "reported";

pub(super) fn read(rows: &[Row<'_>], baseline: &mut Baseline) -> Result<(), Located> {
    for group in rows.chunk_by(|_, below| below.text.starts_with('\t')) {
        let (row, indented) = (&group[0], &group[1..]);
        let home = parse_home(row.text);
        if let Some(orphan) = group.iter().find(|row| row.text.starts_with('\t'))
            && (home.is_some() || orphan.number == row.number)
        {
            return Err((orphan.number, Damage::Orphan));
        } else if let Some((suite, place)) = home {
            baseline.homes.insert(suite, Home { place, comments: row.comments.clone() });
            continue;
        }
        let (key, mut line) = v1::read_row(row)?;
        if let Some(first) = indented.first() {
            if !line.entry.code.is_failure() || line.entry.account.is_some() {
                return Err((first.number, Damage::Orphan));
            }
            line.entry.account = Some(Account::Whole(read_commands(indented)?));
            let commented = indented.iter().filter(|row| !row.comments.is_empty());
            line.inner_comments.extend(commented.map(|it| (it.comments.clone(), it.text.into())));
        }
        baseline.add(key, v1::explained(line)?)?;
    }
    Ok(())
}

fn parse_home(text: &str) -> Option<(String, String)> {
    let mut strings = serde_json::Deserializer::from_str(text.strip_prefix("suite ")?).into_iter();
    let suite = strings.next()?.ok()?;
    let place = text["suite ".len() + strings.byte_offset()..].strip_prefix(" is in ")?;
    Some((suite, serde_json::from_str(place).ok()?))
}

fn read_commands(rows: &[Row<'_>]) -> Result<Vec<FailedCommand>, Located> {
    let (mut commands, mut label) = (Vec::new(), None);
    for row in rows {
        read_indented(row.text, &mut commands, &mut label).map_err(|it| (row.number, it))?;
    }
    Ok(commands)
}

fn read_indented(
    text: &str,
    commands: &mut Vec<FailedCommand>,
    label: &mut Option<Name>,
) -> Result<(), Damage> {
    let rest = text.trim_start_matches('\t');
    let (depth, fields) = (text.len() - rest.len(), fields::split(rest)?);
    let (word, (name, times)) = (&*fields[0], parse_name(&fields[1..])?);
    if depth == 1 {
        commands.push(FailedCommand { exit: word.into(), name, ..FailedCommand::default() });
        *label = None;
        return Ok(());
    }
    let command = commands.last_mut().ok_or(Damage::Orphan)?;
    let miss = MISSES.iter().find(|(known, _)| *known == word).map(|(_, miss)| *miss);
    match (depth, word) {
        _ if name.text.is_empty() => return Err(Damage::Expected("a word, a tab and a text")),
        (2, "says") => command.messages.push(name.text),
        (2, "under") => *label = Some(name),
        (3, _) if label.is_none() => return Err(Damage::Orphan),
        (2 | 3, _) if miss.is_some() || word == REPORTED => {
            let (label, miss) =
                (label.clone().filter(|_| depth == 3), miss.unwrap_or(Miss::Missing));
            command.is_hearsay |= word == REPORTED;
            command.directives.push(Unmatched { label, directive: name, line: None, miss, times });
        }
        _ => return Err(Damage::Expected("`says`, `under`, or how a directive fails to match")),
    }
    Ok(())
}

/// A text, then `#2` if it is the second of its kind, and `x3` for a count.
fn parse_name(fields: &[Cow<'_, str>]) -> Result<(Name, u32), Damage> {
    let Some((text, numbers)) = fields.split_first() else { return Ok((Name::default(), 1)) };
    let (mut name, mut times) = (Name { text: text.to_string(), twins_before: 0 }, 1);
    for field in numbers {
        match field.split_at_checked(1).map(|(mark, digits)| (mark, digits.parse())) {
            Some(("#", Ok(place @ 1..))) => name.twins_before = place - 1,
            Some(("x", Ok(count))) => times = count,
            _ => return Err(Damage::Expected("a place such as #2, or a count such as x2")),
        }
    }
    Ok((name, times))
}

pub(super) fn write(baseline: &Baseline, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}{HEADER} {VERSION}\n{LEGEND}", baseline.comments[0])?;
    for (key, Line { entry, comments, inner_comments, .. }) in baseline.sorted() {
        let mut rows = Vec::new();
        if let Some(Account::Whole(commands)) = &entry.account {
            commands.iter().for_each(|command| add_rows(command, &mut rows));
        }
        out.write_all(comments.as_bytes())?;
        let mut next = 0;
        for (comment, below) in inner_comments {
            // A comment whose line is gone moves above its test.
            match rows[next..].iter().position(|row| row == below) {
                Some(offset) => {
                    rows[next + offset].insert_str(0, comment);
                    next += offset + 1;
                }
                None => out.write_all(comment.as_bytes())?,
            }
        }
        writeln!(out, "{}", v1::row(key, entry))?;
        rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
    }
    for (suite, Home { place, comments }) in &baseline.homes {
        let [suite, place] = [suite, place].map(|text| serde_json::Value::from(&**text));
        writeln!(out, "{comments}suite {suite} is in {place}")?;
    }
    out.write_all(baseline.comments[1].as_bytes())
}

fn add_rows(command: &FailedCommand, rows: &mut Vec<String>) {
    rows.push(row(1, &command.exit, &command.name, 1));
    let says = |message: &String| format!("\t\t{}", fields::join(["says", message]));
    rows.extend(command.messages.iter().map(says));
    for group in command.directives.chunk_by(|above, below| above.label == below.label) {
        let label = group[0].label.as_ref();
        rows.extend(label.map(|label| row(2, "under", label, 1)));
        for Unmatched { directive, miss, times, .. } in group {
            let word = MISSES.iter().find(|(_, known)| known == miss && !command.is_hearsay);
            let depth = 2 + usize::from(label.is_some());
            rows.push(row(depth, word.map_or(REPORTED, |(word, _)| word), directive, *times));
        }
    }
}

fn row(depth: usize, word: &str, name: &Name, times: u32) -> String {
    let place = (name.twins_before > 0).then(|| format!("#{}", u64::from(name.twins_before) + 1));
    let count = (times != 1).then(|| format!("x{times}"));
    let text = Some(&*name.text).filter(|text| !text.is_empty() || place.is_some());
    let fields = [Some(word), text, place.as_deref(), count.as_deref()];
    "\t".repeat(depth) + &fields::join(fields.into_iter().flatten())
}
