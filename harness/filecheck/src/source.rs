//! Named text in the form that patterns are matched in, and positions within it.
//!
//! That canonical form has `\n` for each `\r\n` and, unless whitespace is strict, one space for
//! each run of spaces and tabs. No line is added or lost, so line numbers hold in both forms.

use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use memchr::memmem::{self, Finder};
use memchr::{memchr, memchr_iter, memchr2, memrchr2};

/// A range of bytes in the text of a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset after the last byte.
    pub end: usize,
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The empty span at an offset.
    pub(crate) fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    pub(crate) fn len(self) -> usize {
        self.end - self.start
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// A check file or an input, in canonical form. Index it with a [`Span`] to get the bytes.
#[derive(Debug)]
pub struct Source {
    name: PathBuf,
    text: Vec<u8>,
    /// The text as it was read, if that differs. Inputs can be huge, so only check files keep it.
    original: Option<Original>,
    line_starts: OnceLock<Vec<usize>>,
}

#[derive(Debug)]
struct Original {
    text: Vec<u8>,
    collapsed_blanks: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Text that is used as it is.
    pub(crate) fn verbatim(name: impl Into<PathBuf>, text: Vec<u8>) -> Self {
        Self { name: name.into(), text, original: None, line_starts: OnceLock::new() }
    }

    /// Brings `text` into canonical form within its own buffer.
    pub(crate) fn canonical(name: impl Into<PathBuf>, mut text: Vec<u8>, strict: bool) -> Self {
        drop_carriage_returns(&mut text);
        if !strict {
            collapse_blanks(&mut text);
        }
        Self::verbatim(name, text)
    }

    /// Like [`Self::canonical`], but offsets can be mapped back to the text as it was read.
    pub(crate) fn with_original(name: impl Into<PathBuf>, text: Vec<u8>, strict: bool) -> Self {
        if memmem::find(&text, b"  ").is_none() && memchr2(b'\t', b'\r', &text).is_none() {
            return Self::verbatim(name, text);
        }
        let source = Self::canonical(name, text.clone(), strict);
        let original = Original { text, collapsed_blanks: !strict, line_starts: OnceLock::new() };
        Self { original: Some(original), ..source }
    }

    /// The name that messages use.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The canonical text, which all spans refer to.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The number, from 1, of the line that holds `offset`.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    pub(crate) fn whole(&self) -> Span {
        Span::new(0, self.text.len())
    }

    /// How many lines there are, counting a last one that lacks its newline.
    pub(crate) fn line_count(&self) -> usize {
        self.line_starts().len() - usize::from(self.text.ends_with(b"\n"))
    }

    /// A line with its newline, if it has one. Lines past the last are empty.
    pub(crate) fn line(&self, number: usize) -> Span {
        let start = |index| self.line_starts().get(index).copied().unwrap_or(self.text.len());
        Span::new(start(number - 1), start(number))
    }

    /// The column, from 1, that LLVM reports: a lone `\r` starts the count again.
    pub(crate) fn column(&self, offset: usize) -> usize {
        memrchr2(b'\n', b'\r', &self.text[..offset]).map_or(offset + 1, |found| offset - found)
    }

    /// The text as it was read, where it was kept, and the canonical text otherwise.
    pub(crate) fn original_text(&self) -> &[u8] {
        self.original.as_ref().map_or(&self.text, |original| &original.text)
    }

    /// Where `offset` lies in [`Self::original_text`]. A space maps to the start of its run.
    pub(crate) fn original_offset(&self, offset: usize) -> usize {
        let Some(original) = &self.original else { return offset };
        let line = self.line_number(offset);
        let mut mapped = original.line_starts.get_or_init(|| line_starts(&original.text))[line - 1];
        for &byte in &self.text[self.line(line).start..offset] {
            mapped += match byte {
                b' ' if original.collapsed_blanks => {
                    original.text[mapped..].iter().take_while(|&&byte| is_blank(byte)).count()
                }
                _ => 1,
            };
        }
        mapped
    }

    /// The column, from 1, that an editor shows for `offset`.
    pub(crate) fn original_column(&self, offset: usize) -> usize {
        let line_start = self.line(self.line_number(offset)).start;
        self.original_offset(offset) - self.original_offset(line_start) + 1
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| line_starts(&self.text))
    }
}

impl Index<Span> for Source {
    type Output = [u8];

    fn index(&self, span: Span) -> &[u8] {
        &self.text[span.range()]
    }
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn line_starts(text: &[u8]) -> Vec<usize> {
    std::iter::once(0).chain(memchr_iter(b'\n', text).map(|newline| newline + 1)).collect()
}

fn drop_carriage_returns(text: &mut Vec<u8>) {
    let Some(mut read) = memchr(b'\r', text) else { return };
    let mut written = read;
    while read < text.len() {
        let end = memchr(b'\r', &text[read + 1..]).map_or(text.len(), |next| read + 1 + next);
        let start = read + usize::from(text.get(read + 1) == Some(&b'\n'));
        text.copy_within(start..end, written);
        written += end - start;
        read = end;
    }
    text.truncate(written);
}

fn collapse_blanks(text: &mut Vec<u8>) {
    if let Some(first_tab) = memchr(b'\t', text) {
        for byte in &mut text[first_tab..] {
            *byte = if *byte == b'\t' { b' ' } else { *byte };
        }
    }
    let two_spaces = Finder::new(b"  ");
    let Some(first) = two_spaces.find(text) else { return };
    let (mut read, mut written) = (first + 1, first + 1);
    while let Some(surplus) = text[read..].iter().position(|&byte| byte != b' ') {
        let start = read + surplus;
        read = two_spaces.find(&text[start..]).map_or(text.len(), |found| start + found + 1);
        text.copy_within(start..read, written);
        written += read - start;
    }
    text.truncate(written);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The canonical bytes, each with the offset it came from.
    fn plainly_canonical(text: &[u8], strict: bool) -> Vec<(usize, u8)> {
        let mut kept = Vec::new();
        for (offset, &byte) in text.iter().enumerate() {
            if !strict && is_blank(byte) {
                if offset == 0 || !is_blank(text[offset - 1]) {
                    kept.push((offset, b' '));
                }
            } else if text[offset..].starts_with(b"\r\n") {
                kept.push((offset, b'\n'));
            } else if !text[..=offset].ends_with(b"\r\n") {
                kept.push((offset, byte));
            }
        }
        kept
    }

    #[test]
    fn canonical_text_and_its_offsets_equal_a_plain_version() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let length = random.usize(..40);
            let text: Vec<u8> =
                (0..length).map(|_| *random.choice(b"  \t\r\nab\xA0\x89\0").unwrap()).collect();
            let strict = random.bool();
            let source = Source::with_original("text", text.clone(), strict);
            let actual = source.text().iter().enumerate();
            let actual: Vec<_> = actual.map(|(at, &b)| (source.original_offset(at), b)).collect();
            assert_eq!(actual, plainly_canonical(&text, strict), "{text:?}");
        }
    }
}
