//! Finds directives in a check file: a prefix that starts a word, a suffix, modifiers and a colon.

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::DirectiveKind;
use crate::cursor::{Cursor, ErrorClass, Parsed};
use crate::options::is_prefix_byte;
use crate::source::Span;

const SUFFIXED_KINDS: [DirectiveKind; 6] = [
    DirectiveKind::Next,
    DirectiveKind::Label,
    DirectiveKind::Not,
    DirectiveKind::Same,
    DirectiveKind::Dag,
    DirectiveKind::Empty,
];
const NOT_COMBINATIONS: [&str; 8] = [
    "DAG-NOT:",
    "NOT-DAG:",
    "NEXT-NOT:",
    "NOT-NEXT:",
    "SAME-NOT:",
    "NOT-SAME:",
    "EMPTY-NOT:",
    "NOT-EMPTY:",
];

/// What stands between a prefix and its colon.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub kind: DirectiveKind,
    pub count: u32,
    pub literal: bool,
}

impl Heading {
    pub fn bare(kind: DirectiveKind) -> Self {
        Self { kind, count: 1, literal: false }
    }
}

/// A directive whose pattern has not been read yet.
pub(super) struct Found<'a> {
    pub heading: Parsed<Heading>,
    pub prefix: Span,
    /// The prefix's place in the list of check prefixes.
    pub prefix_index: usize,
    pub line: usize,
    /// From the colon to the end of the line.
    pub text: Cursor<'a>,
}

struct Prefix<'a> {
    finder: Finder<'a>,
    /// `None` for a comment prefix.
    check_index: Option<usize>,
    /// Where it next occurs, or `usize::MAX`.
    next: usize,
}

pub(super) struct Scanner<'a> {
    text: &'a [u8],
    /// Longest first, since only the longest prefix at a position is tried.
    prefixes: Vec<Prefix<'a>>,
    position: usize,
    /// An offset whose line is known, and that line.
    counted: (usize, usize),
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], checks: &[&'a str], comments: &[&'a str]) -> Self {
        let prefix = |(index, name): (usize, &&'a str)| {
            let finder = Finder::new(*name);
            let next = finder.find(text).unwrap_or(usize::MAX);
            Prefix { finder, check_index: (index < checks.len()).then_some(index), next }
        };
        let mut prefixes: Vec<_> = checks.iter().chain(comments).enumerate().map(prefix).collect();
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.finder.needle().len()));
        Self { text, prefixes, position: 0, counted: (0, 1) }
    }

    /// Where scanning has got to, and the line of that place.
    pub fn position(&mut self) -> (usize, usize) {
        (self.position, self.line_at(self.position))
    }

    pub fn next(&mut self) -> Option<Found<'a>> {
        while let Some((prefix, check_index)) = self.next_prefix() {
            let after_prefix = Cursor::new(self.text, Span::new(prefix.end, self.text.len()));
            let mut cursor = after_prefix;
            let starts_word = !self.text[..prefix.start].last().is_some_and(|&b| is_prefix_byte(b));
            if let Some(prefix_index) = check_index.filter(|_| starts_word)
                && let Some(heading) = heading(&mut cursor, prefix).transpose()
            {
                let (line, text) = (self.line_at(prefix.start), self.rest_of_line(cursor));
                return Some(Found { heading, prefix, prefix_index, line, text });
            }
            cursor = after_prefix;
            if check_index.is_none() && starts_word && cursor.eat(":") {
                self.rest_of_line(cursor);
            } else {
                self.position = cursor.take_while(is_prefix_byte).span().end;
            }
        }
        None
    }

    fn next_prefix(&mut self) -> Option<(Span, Option<usize>)> {
        let (text, position) = (self.text, self.position);
        for prefix in self.prefixes.iter_mut().filter(|prefix| prefix.next < position) {
            let found = prefix.finder.find(&text[position..]);
            prefix.next = found.map_or(usize::MAX, |found| position + found);
        }
        let first = self.prefixes.iter().min_by_key(|prefix| prefix.next)?;
        let end = first.next.checked_add(first.finder.needle().len())?;
        Some((Span::new(first.next, end), first.check_index))
    }

    fn rest_of_line(&mut self, mut cursor: Cursor<'a>) -> Cursor<'a> {
        let rest = cursor.rest();
        let line = cursor.take(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        self.position = cursor.offset();
        line
    }

    fn line_at(&mut self, offset: usize) -> usize {
        let (known, line) = self.counted;
        self.counted =
            (offset, line + memchr::memchr_iter(b'\n', &self.text[known..offset]).count());
        self.counted.1
    }
}

/// Reads from the end of a check prefix through the colon. `None` means that this is just text.
fn heading(cursor: &mut Cursor, prefix: Span) -> Parsed<Option<Heading>> {
    let misspelt = cursor.eat("_");
    let suffix = match misspelt || cursor.eat("-") {
        true => suffix(cursor),
        false => Ok(Some((DirectiveKind::Plain, 1))),
    };
    let heading = suffix.map(|suffix| {
        let (kind, count) = suffix?;
        Some(Heading { kind, count, literal: modifiers(cursor)? })
    });
    let (offset, message) = match heading {
        Ok(Some(_)) | Err(_) if misspelt => {
            let written = cursor.slice(cursor.since(prefix.start)).as_bstr();
            (prefix.start, format!("misspelled directive '{written}'"))
        }
        Ok(heading) => return Ok(heading),
        Err(mistake) => {
            (cursor.offset(), format!("{mistake} on prefix '{}'", cursor.slice(prefix).as_bstr()))
        }
    };
    Err(ErrorClass::Plain.at(offset, message))
}

/// Reads what follows `CHECK-`, and returns the kind and the count.
fn suffix(cursor: &mut Cursor) -> Result<Option<(DirectiveKind, u32)>, &'static str> {
    if cursor.eat("COUNT-") {
        let count = count(cursor).ok_or("invalid count in -COUNT specification")?;
        return Ok(Some((DirectiveKind::Plain, count)));
    }
    let start = *cursor;
    let kind = SUFFIXED_KINDS.into_iter().find(|kind| cursor.eat(&kind.suffix()[1..]));
    if cursor.starts_with("-") && NOT_COMBINATIONS.iter().any(|both| start.starts_with(both)) {
        *cursor = start;
        return Err("unsupported -NOT combo");
    }
    Ok(kind.map(|kind| (kind, 1)))
}

fn count(cursor: &mut Cursor) -> Option<u32> {
    let mut after = *cursor;
    after.eat("-");
    after.take_while(|byte| byte.is_ascii_digit());
    let count: i64 = cursor.slice(after.since(cursor.offset())).to_str_lossy().parse().ok()?;
    *cursor = after;
    let count = i32::try_from(count).ok().filter(|&count| count > 0)?;
    matches!(cursor.peek(), Some(b':' | b'{')).then_some(count.cast_unsigned())
}

/// Reads through the colon, and says whether `{LITERAL}` came before it.
fn modifiers(cursor: &mut Cursor) -> Option<bool> {
    if cursor.eat(":") {
        return Some(false);
    }
    let is_space = |byte| matches!(byte, b' ' | b'\t'..=b'\r');
    let mut separator = "{";
    while cursor.eat(separator) {
        cursor.take_while(is_space);
        cursor.eat("LITERAL").then_some(())?;
        cursor.take_while(is_space);
        if cursor.eat("}:") {
            return Some(true);
        }
        separator = ",";
    }
    None
}
