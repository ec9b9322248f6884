//! Finds new text that would pass a second run here, and fail on any other day or machine.

use std::path::Path;
use std::sync::LazyLock;
use std::time::SystemTime;

use bstr::ByteSlice;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::Rewrite;

static ABSOLUTE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:^|[^\w./}\]])((?:[A-Za-z]:)?[/\\][\w.+~-]+(?:[/\\][\w.+~-]+)+)"#)
        .expect("it is valid")
});
/// A year as part of a date, or beside a time of day or a month.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let month = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
    let before = format!(
        r"\d\d:\d\d:\d\d(?: [A-Z]+)? |(?:{month})[a-z]* (?: ?\d\d?,? )?|\d\d?[/.]\d\d?[/.]"
    );
    Regex::new(&format!(r"(?-u)\b(\d{{4}})[-/]\d\d[-/]\d\d|(?:{before})(\d{{4}})\b"))
        .expect("it is valid")
});

/// The first such text that a file gains, with its line. `known` is what else counts as local.
pub(super) fn first_gained(rewrite: &Rewrite, known: &[String]) -> Option<(usize, String)> {
    let old_lines: FxHashSet<_> = rewrite.old.lines().collect();
    let is_new = |text: &&[u8]| !rewrite.old.contains_str(text);
    let mut new_lines =
        (1..).zip(rewrite.new.lines()).filter(|(_, line)| !old_lines.contains(line));
    new_lines.find_map(|(number, line)| {
        let paths =
            ABSOLUTE_PATH.captures_iter(line).filter_map(|found| Some(found.get(1)?.as_bytes()));
        let dates = DATE.captures_iter(line).filter_map(|found| {
            is_this_year(found.get(1).or(found.get(2))?.as_bytes())
                .then(|| found.get_match().as_bytes())
        });
        let named = known.iter().map(String::as_bytes).filter(|text| has_whole(line, text));
        let mut local = paths.filter(|path| is_here(path)).chain(named).chain(dates);
        Some((number, local.find(is_new)?.to_str_lossy().into_owned()))
    })
}

fn has_whole(line: &[u8], text: &[u8]) -> bool {
    let is_edge =
        |byte: Option<&u8>| byte.is_none_or(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    line.find_iter(text).any(|at| is_edge(line[..at].last()) && is_edge(line.get(at + text.len())))
}

/// Whether a path, or the folder that it would be made in, exists on this machine.
fn is_here(path: &[u8]) -> bool {
    let Ok(path) = path.to_path() else { return false };
    let is_deep = |folder: &&Path| folder.components().count() > 2;
    !path.starts_with("/dev") && path.ancestors().take(2).filter(is_deep).any(Path::exists)
}

fn is_this_year(digits: &[u8]) -> bool {
    const DAY: u64 = 24 * 60 * 60;
    const YEAR: u64 = 31_556_952;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    // Two days either way make up for time zones and leap years.
    let years = [now.saturating_sub(2 * DAY), now + 2 * DAY].map(|time| 1970 + time / YEAR);
    digits.to_str_lossy().parse().is_ok_and(|year| years.contains(&year))
}
