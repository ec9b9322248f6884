//! Format 1: one line for each test. Users have such files, so nothing here may change.
//!
//! The fields are the test, its result and, for a failure, its first one: the exit, the RUN line
//! and the directives that FileCheck complained of. Format 2 has the same line.

use wavelit_lit::Code;

use super::{Baseline, Damage, Entry, Line, Located, Row, fields};
use crate::{Account, Signature};

pub(super) const VERSION: u64 = 1;

pub(super) const LEGEND: &str =
    "# Written by --update-baseline. Tabs separate: test, result, exit, command, directives.";

const RESULTS: [(&str, Code); 7] = [
    ("PASS", Code::Pass),
    ("UNSUPPORTED", Code::Unsupported),
    ("XFAIL", Code::XFail),
    ("FAIL", Code::Fail),
    ("TIMEOUT", Code::Timeout),
    ("UNRESOLVED", Code::Unresolved),
    ("XPASS", Code::XPass),
];

pub(super) fn read(rows: &[Row<'_>], baseline: &mut Baseline) -> Result<(), Located> {
    rows.iter().try_for_each(|row| {
        let (key, line) = read_row(row)?;
        baseline.add(key, explained(line)?)
    })
}

/// A test's key and its entry, which may yet lack its account.
pub(super) fn read_row(row: &Row<'_>) -> Result<(String, Line), Located> {
    let (key, entry) = parse(row.text).map_err(|damage| (row.number, damage))?;
    Ok((key, Line { number: row.number, comments: row.comments.clone(), ..entry.into() }))
}

pub(super) fn explained(line: Line) -> Result<Line, Located> {
    match line.entry {
        Entry { code, account: None } if code.is_failure() => {
            Err((line.number, Damage::Unexplained(code.name())))
        }
        _ => Ok(line),
    }
}

fn parse(text: &str) -> Result<(String, Entry), Damage> {
    let mut fields = fields::split(text)?.into_iter();
    let (Some(key), Some(result)) = (fields.next().filter(|key| !key.is_empty()), fields.next())
    else {
        return Err(Damage::Expected("a test's name, a tab and its result"));
    };
    let Some(&(name, code)) = RESULTS.iter().find(|(name, _)| *name == result) else {
        let start = result.chars().take(20).collect::<String>().to_uppercase();
        let names = RESULTS.iter().map(|(name, _)| *name);
        let nearest = names.min_by_key(|name| strsim::levenshtein(name, &start));
        return Err(Damage::UnknownResult(result.into_owned(), nearest.unwrap_or_default()));
    };
    let mut fields = fields.map(String::from);
    let account = fields.next().map(|exit| {
        let command = fields.next().unwrap_or_default();
        Account::First(Box::new(Signature { exit, command, directives: fields.collect() }))
    });
    if account.is_some() && !code.is_failure() {
        return Err(Damage::Surplus(name));
    }
    Ok((key.into_owned(), Entry { code, account }))
}

pub(super) fn row(key: &str, entry: &Entry) -> String {
    let result = RESULTS.iter().find(|(_, code)| *code == entry.code);
    let mut fields = vec![key, result.map_or(entry.code.name(), |(name, _)| name)];
    if let Some(Account::First(signature)) = &entry.account {
        let Signature { exit, command, directives } = &**signature;
        let command = Some(command).filter(|it| !it.is_empty() || !directives.is_empty());
        fields.extend([exit].into_iter().chain(command).chain(directives).map(String::as_str));
    }
    fields::join(fields)
}
