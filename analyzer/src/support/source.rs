//! Places in a source text.

use wavelit_base::text;

use crate::support::error::{ErrorKind, Fault, Result};

/// A line and a column, both counted from 1. Columns count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// Where debug information places an instruction in the program that it was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugLocation {
    /// The file, as the compiler named it.
    pub file: String,
    /// The folder that `file` is relative to, or nothing.
    pub directory: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, or 0 if unknown.
    pub column: u32,
}

/// Turns byte offsets into positions.
pub(crate) struct LineIndex {
    starts: Vec<usize>,
}

impl LineIndex {
    pub fn new(source: &[u8]) -> Self {
        let after_newlines = memchr::memchr_iter(b'\n', source).map(|newline| newline + 1);
        Self { starts: std::iter::once(0).chain(after_newlines).collect() }
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset);
        Position { line, column: offset - self.starts[line - 1] + 1 }
    }
}

/// Ids and offsets are 32 bits wide.
const LARGEST_SOURCE: usize = 1 << 31;

/// The text of a source, without a byte order mark. Whatever is not such text is refused.
pub(crate) fn text_of(source: &[u8]) -> Result<&[u8]> {
    let refusal = match source {
        _ if text::is_utf16(source) => &text::Utf16.to_string(),
        _ if is_bitcode(source) => "the file is LLVM bitcode: turn it into text with llvm-dis",
        _ if source.len() >= LARGEST_SOURCE => "the file is larger than the limit of 2 GiB",
        _ => return Ok(text::without_mark(source)),
    };
    Err(Fault::new(ErrorKind::Unsupported, None, refusal))
}

/// Whether these bytes begin as LLVM bitcode does, bare or wrapped.
pub fn is_bitcode(source: &[u8]) -> bool {
    source.starts_with(b"BC\xC0\xDE") || source.starts_with(b"\xDE\xC0\x17\x0B")
}

/// The triple on a source's `target triple` line, found without parsing.
pub(crate) fn declared_triple(source: &[u8]) -> Option<&[u8]> {
    memchr::memmem::find_iter(source, b"triple").find_map(|offset| {
        let (before, after) = source.split_at(offset);
        let line = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let value = after[b"triple".len()..].trim_ascii_start().strip_prefix(b"=")?;
        let quoted = value
            .trim_ascii_start()
            .strip_prefix(b"\"")
            .filter(|_| line.trim_ascii() == b"target")?;
        quoted.split(|&byte| byte == b'"').next()
    })
}
