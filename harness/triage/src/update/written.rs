//! Reads a test's text as LLVM's scripts do, without running or expanding anything.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;
use wavelit_base::text::{MARK, without_mark};

static PREFIX_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"-check-prefix(?:es)?[= ]+["']?([\w,-]+)"#).expect("it is valid")
});
const SUFFIXES: [&str; 6] = ["-NEXT", "-SAME", "-EMPTY", "-NOT", "-DAG", "-LABEL"];

/// A comment that has the form of a directive.
pub(super) struct Directive<'a> {
    pub prefix: &'a str,
    pub suffix: &'static str,
    pub pattern: &'a str,
}

impl<'a> Directive<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let comment = line.trim_start().trim_start_matches([';', '#', '/', '@', '!', '*']);
        let (heading, pattern) = comment.split_once(':')?;
        let heading = heading.trim_start().trim_end_matches("{LITERAL}");
        let heading = heading.split_once("-COUNT-").map_or(heading, |(prefix, _)| prefix);
        let suffix = SUFFIXES.into_iter().find(|suffix| heading.ends_with(suffix)).unwrap_or("");
        let prefix = &heading[..heading.len() - suffix.len()];
        let is_word =
            prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (is_word && !prefix.is_empty()).then(|| Self { prefix, suffix, pattern: pattern.trim() })
    }
}

/// How often `text` has `prefix` as FileCheck would take it, wherever in a line that is.
pub(super) fn count_directives(text: &[u8], prefix: &str) -> usize {
    let is_directive = |&start: &usize| {
        let is_within = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
        let rest = text[start..].lines().next().unwrap_or_default().to_str_lossy();
        !text[..start].last().is_some_and(is_within)
            && Directive::of(&rest).is_some_and(|it| it.prefix == prefix)
    };
    text.find_iter(prefix).filter(is_directive).count()
}

/// The prefixes of each FileCheck that a command names.
pub(super) fn prefix_sets(command: &str) -> impl Iterator<Item = Vec<&str>> {
    command.split("FileCheck").skip(1).map(|arguments| {
        let arguments = arguments.split('|').next().unwrap_or_default();
        let lists = PREFIX_OPTION.captures_iter(arguments).filter_map(|option| option.get(1));
        let named: Vec<_> = lists.flat_map(|list| list.as_str().split(',')).collect();
        if named.is_empty() { vec!["CHECK"] } else { named }
    })
}

/// The text of a test's RUN lines and definitions, with their continuations joined.
pub(super) fn commands(text: &[u8]) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    let mut starts: Vec<_> = ["RUN:", "DEFINE:"]
        .into_iter()
        .flat_map(|keyword| text.find_iter(keyword).map(move |start| start + keyword.len()))
        .collect();
    starts.sort_unstable();
    for line in starts.into_iter().filter_map(|start| text[start..].lines().next()) {
        match commands.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.replace_range(last.len() - 1.., &line.trim_ascii_end().to_str_lossy())
            }
            None => commands.push(line.trim_ascii_end().to_str_lossy().into_owned()),
        }
    }
    commands
}

/// The name and the contents of each part that `split-file` makes of a text.
pub(super) fn parts(text: &[u8]) -> impl Iterator<Item = (&[u8], Range<usize>)> {
    let (mut parts, mut end) = (Vec::<(_, Range<usize>)>::new(), 0);
    for line in text.lines_with_terminator() {
        end += line.len();
        let after_comment = line.strip_prefix(b"//").or(line.get(1..));
        if let Some(name) = after_comment.and_then(|rest| rest.strip_prefix(b"--- ")) {
            if let Some((_, previous)) = parts.last_mut() {
                previous.end = end - line.len();
            }
            parts.push((name.trim_ascii_end(), end..text.len()));
        }
    }
    parts.into_iter()
}

/// Whether every line of a text ends as on Windows.
pub(super) fn has_crlf(text: &[u8]) -> bool {
    text.contains(&b'\n') && text.find_iter("\n").all(|at| text[..at].ends_with(b"\r"))
}

/// `new` with the line ends and the byte-order mark that `old` was saved with.
pub(super) fn saved_like(old: &[u8], new: &[u8]) -> Vec<u8> {
    let mark = if old.starts_with(MARK) { MARK } else { &[] };
    let new = without_mark(new);
    match has_crlf(old) && !new.contains(&b'\r') {
        true => [mark, &new.replace("\n", "\r\n")].concat(),
        false => [mark, new].concat(),
    }
}
