//! Gathers the words of a command line from `FILECHECK_OPTS`, the arguments and `@FILE`s.

use std::ffi::{OsStr, OsString};
use std::io;

use bstr::ByteSlice;

use super::{Host, describe};
use crate::limits::MAX_RESPONSE_FILES;

pub(super) fn gather(
    environment: Option<&OsStr>,
    arguments: &[OsString],
    host: &mut dyn Host,
) -> Result<Vec<Vec<u8>>, String> {
    let mut unread = split(environment.unwrap_or_default().as_encoded_bytes());
    unread.extend(arguments.iter().map(|argument| argument.as_encoded_bytes().to_vec()));
    if !unread.iter().any(|word| word.starts_with(b"@")) {
        return Ok(unread);
    }
    unread.reverse();
    let (mut words, mut files) = (Vec::new(), 0);
    while let Some(word) = unread.pop() {
        let Some(path) = word.strip_prefix(b"@").map(|path| path.to_path_lossy()) else {
            words.push(word);
            continue;
        };
        match host.read_file(&path) {
            Ok(_) if files == MAX_RESPONSE_FILES => {
                return Err(format!("more than {files} response files, at '{}'", path.display()));
            }
            Ok(text) => {
                files += 1;
                let text = wavelit_base::text::without_mark(&text);
                unread.extend(split(text).into_iter().rev());
            }
            // A word such as `@main` is more often a pattern than a file.
            Err(error) if error.kind() == io::ErrorKind::NotFound => words.push(word),
            Err(error) => {
                return Err(format!("cannot open file '{}': {}", path.display(), describe(&error)));
            }
        }
    }
    Ok(words)
}

/// Splits at whitespace. Both kinds of quote group, and a backslash escapes even within them.
pub(super) fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
