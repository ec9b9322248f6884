//! Reads the text files that users write, and suggests a known word for a misspelt one.

use std::io;
use std::path::Path;

/// The largest test file that is read.
pub(crate) const TEST_SIZE_LIMIT: u64 = 1 << 30;

/// The largest configuration file that is read natively.
const CONFIG_SIZE_LIMIT: u64 = 16 << 20;

/// Reads a regular file of less than `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would wait for a writer, so look first.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    wavelit_shell::read_file(path, limit)
}

pub(crate) fn read_config(path: &Path) -> io::Result<String> {
    decode(read(path, CONFIG_SIZE_LIMIT)?)
}

/// The text of a file as people save it, less any byte order mark.
///
/// A line that is not UTF-8 is taken to be Latin-1. UTF-16 is refused by name.
pub fn decode(mut bytes: Vec<u8>) -> io::Result<String> {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    if is_utf16(&bytes) {
        return Err(io::Error::other(UTF16_REFUSAL));
    } else if bytes.starts_with(MARK) {
        bytes.drain(..MARK.len());
    }
    String::from_utf8(bytes).or_else(|error| {
        let lines = error.as_bytes().split_inclusive(|&byte| byte == b'\n');
        let decode_line = |line: &[u8]| match str::from_utf8(line) {
            Ok(line) => line.to_owned(),
            Err(_) => line.iter().map(|&byte| char::from(byte)).collect(),
        };
        Ok(lines.map(decode_line).collect())
    })
}

pub(crate) const UTF16_REFUSAL: &str = "the file is UTF-16; save it as UTF-8";

/// Whether text starts with a UTF-16 byte order mark, or with ASCII in two bytes a character.
pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=127, 0, 1..=127, 0, 1..=127, 0, ..]
            | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..]
    )
}

/// The candidate that `word` most likely is a misspelling of.
pub(crate) fn closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|known| (strsim::jaro_winkler(word, known), known));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
