//! Reads the text files that users write, and suggests a known word for a misspelt one.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The largest test file that is read.
pub(crate) const TEST_SIZE_LIMIT: u64 = 1 << 30;

/// The largest configuration file that is read natively.
pub(crate) const CONFIG_SIZE_LIMIT: u64 = 16 << 20;

/// Reads a regular file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would wait for a writer, so look first.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            limit >> 20
        )));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a configuration file. A line that is not UTF-8 is taken to be Latin-1.
pub(crate) fn read_config(path: &Path) -> io::Result<String> {
    let bytes = read(path, CONFIG_SIZE_LIMIT)?;
    if is_utf16(&bytes) {
        return Err(io::Error::other(UTF16_REFUSAL));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let mut text = String::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match str::from_utf8(line) {
            Ok(line) => text.push_str(line),
            Err(_) => text.extend(line.iter().map(|&byte| char::from(byte))),
        }
    }
    Ok(text)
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
