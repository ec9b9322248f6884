//! Text as people save it, and the words of counts and suggestions.

use std::borrow::Cow;
use std::io;

/// The UTF-8 byte order mark.
pub const MARK: &[u8] = "\u{feff}".as_bytes();

/// The refusal of UTF-16, in which no pattern would match and every `CHECK-NOT` would hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the file is UTF-16; save it as UTF-8")]
pub struct Utf16;

impl From<Utf16> for io::Error {
    fn from(refusal: Utf16) -> Self {
        Self::new(io::ErrorKind::InvalidData, refusal)
    }
}

/// `bytes`, less any byte order mark.
pub fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(MARK).unwrap_or(bytes)
}

/// Whether `bytes` are UTF-16. Binary data is not, since FileCheck may be given that.
pub fn is_utf16(bytes: &[u8]) -> bool {
    /// Fewer code units than this can look like UTF-16 by chance.
    const LEAST_WITHOUT_MARK: usize = 4;
    const SAMPLE: usize = 256;

    let (units, []) = bytes.as_chunks::<2>() else { return false };
    let sample = &units[..units.len().min(SAMPLE)];
    let is_text = |unit: u16| matches!(unit, 0x09..=0x0d | 0x20..=0x7e);
    let is_mostly_text = |read: fn([u8; 2]) -> u16| {
        let others = sample.iter().filter(|&&unit| !is_text(read(unit)));
        others.take(sample.len() / 8 + 1).count() <= sample.len() / 8
    };
    matches!(units, [[0xFF, 0xFE] | [0xFE, 0xFF], ..])
        || units.len() >= LEAST_WITHOUT_MARK
            && (is_mostly_text(u16::from_le_bytes) || is_mostly_text(u16::from_be_bytes))
}

/// The text of a file, less any byte order mark.
///
/// A line that is not UTF-8 is read as Latin-1, so that a comment survives when its file is
/// rewritten.
pub fn decode(bytes: &[u8]) -> Result<String, Utf16> {
    if is_utf16(bytes) {
        return Err(Utf16);
    }
    let lines = without_mark(bytes).split_inclusive(|&byte| byte == b'\n');
    let latin_1 = |line: &[u8]| line.iter().copied().map(char::from).collect();
    Ok(lines.map(|line| str::from_utf8(line).map_or_else(|_| latin_1(line), Cow::from)).collect())
}

/// `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most about `limit` bytes of `text`: its beginning and its end.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let (head, tail) =
        (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    format!("{} [{} bytes omitted] {}", &text[..head], tail - head, &text[tail..]).into()
}

/// The candidate that `word` most likely is a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|known| (strsim::jaro_winkler(word, known), known));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_is_told_from_binary_data() {
        let accented: Vec<u8> =
            "; café au lait".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(is_utf16(&accented));
        assert!(is_utf16(b"\xFF\xFEa\0"));
        assert!(is_utf16(b"\0t\0e\0x\0t\0\n"));
        assert!(!is_utf16(b"a\0"));
        assert!(!is_utf16(b"\x01\0\x02\0\x03\0\x04\0"));
    }

    #[test]
    fn a_latin_1_line_leaves_the_others_alone() {
        assert_eq!(decode(b"\xEF\xBB\xBFcaf\xE9\ncaf\xC3\xA9\n").unwrap(), "café\ncafé\n");
    }
}
