//! Says which function each line of an IR or MIR test belongs to, its checks included.
//!
//! It reads no more than line starts, so it serves for any target and for IR of any release.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use rustc_hash::FxHashMap;

/// A line that lit reads, which is kept whatever it stands near.
static SCRIPT_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|ALLOW_RETRIES):|END\.\s*$|^\W*--- \S")
        .unwrap()
});
static SYMBOL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"@("[^"]*"|[-\w.$]+)"#).unwrap());

pub struct Outline<'a> {
    /// Each line, with its line end.
    pub lines: Vec<Line<'a>>,
    /// The number of each function. A MIR document and its embedded IR count as one.
    pub functions: FxHashMap<&'a [u8], usize>,
}

pub struct Line<'a> {
    pub text: &'a [u8],
    pub function: Option<usize>,
    /// Whether it is a comment that stands outside every function.
    pub is_loose_comment: bool,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let texts: Vec<_> = text.lines_with_terminator().collect();
        let line = |text| Line { text, function: None, is_loose_comment: false };
        let mut lines: Vec<_> = texts.iter().copied().map(line).collect();
        let (mut names, mut start) = (FxHashMap::default(), 0);
        while start < texts.len() {
            let Some((name, length)) = function_at(&texts[start..]) else {
                start += 1;
                continue;
            };
            let next = names.len();
            let function = *names.entry(name).or_insert(next);
            lines[start..start + length].iter_mut().for_each(|line| line.function = Some(function));
            start += length;
        }
        assign_comments(&mut lines, &names);
        for line in
            lines.iter_mut().filter(|line| is_comment(line.text) && SCRIPT_LINE.is_match(line.text))
        {
            (line.function, line.is_loose_comment) = (None, false);
        }
        Self { lines, functions: names }
    }
}

/// The name and the number of lines of the IR function or MIR document that starts these lines.
fn function_at<'a>(lines: &[&'a [u8]]) -> Option<(&'a [u8], usize)> {
    let first = lines[0].trim_ascii();
    if first.starts_with(b"define ") {
        let is_last = |(index, line): (usize, &&[u8])| {
            let code = line.split_str(";").next().unwrap_or_default().trim_ascii();
            code == b"}" || index == 0 && code.ends_with(b"}")
        };
        return Some((symbols(first).next()?, lines.iter().enumerate().position(is_last)? + 1));
    }
    if lines[0].trim_ascii_end() != b"---" {
        return None;
    }
    let end =
        lines[1..].iter().position(|line| line.starts_with(b"---") || line.starts_with(b"..."));
    let length = end.map_or(lines.len(), |end| end + 1 + usize::from(lines[end + 1][0] == b'.'));
    let name = lines[..length].iter().find_map(|line| line.strip_prefix(b"name:"))?;
    Some((unquoted(name.trim_ascii()), length))
}

/// Gives each comment to the function that the label above it names, or else to the next one.
fn assign_comments(lines: &mut [Line], names: &FxHashMap<&[u8], usize>) {
    let is_loose = |line: &Line| {
        line.function.is_none() && (is_comment(line.text) || line.text.trim_ascii().is_empty())
    };
    let mut start = 0;
    while start < lines.len() {
        let end = start + lines[start..].iter().take_while(|line| is_loose(line)).count();
        let mut owner = lines.get(end).and_then(|line| line.function);
        for line in &mut lines[start..end] {
            if let Some((_, pattern)) = line.text.split_once_str("-LABEL:") {
                let words = pattern.fields_with(|c| !c.is_alphanumeric() && !"_.$-".contains(c));
                owner = words.filter_map(|word| names.get(word).copied()).last().or(owner);
            }
            (line.function, line.is_loose_comment) = (owner, is_comment(line.text));
        }
        start = end + 1;
    }
}

pub fn is_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [b';' | b'#', ..] | [b'/', b'/', ..])
}

/// Each `@name` in a line.
pub fn symbols(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    SYMBOL.find_iter(line).map(|found| unquoted(&found.as_bytes()[1..]))
}

fn unquoted(name: &[u8]) -> &[u8] {
    name.trim_with(|c| c == '"' || c == '\'')
}
