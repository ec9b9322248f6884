//! Keeps a substituted path one literal word, wherever in a line it lands.
//!
//! Substitution is textual and cannot know whether it is inside quotes. So each byte that a shell
//! would interpret travels as a private-use character, which only becomes that byte again once
//! the line has been split into words.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt::Write;

/// The private-use character that stands for byte 0. The other bytes follow it.
const FIRST_STAND_IN: u32 = 0x10_FE00;

/// The first byte of every stand-in, in UTF-8.
const STAND_IN_LEAD: u8 = 0xF4;

/// Makes `path` one literal word when it is put into a line, whether bare or inside quotes.
///
/// An ordinary path is returned unchanged. [`reveal`] makes a line readable again.
pub fn protect(path: &(impl AsRef<OsStr> + ?Sized)) -> Cow<'_, str> {
    let path = path.as_ref();
    if let Some(text) = path.to_str().filter(|text| !text.chars().any(is_special)) {
        return Cow::Borrowed(text);
    }
    let mut protected = String::new();
    for chunk in path.as_encoded_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_special(character) {
                protected.extend(character.encode_utf8(&mut [0; 4]).bytes().map(stand_in));
            } else {
                protected.push(character);
            }
        }
        protected.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    Cow::Owned(protected)
}

/// Spells out the protected paths in a line, quoted as bash needs them at each place.
pub fn reveal(line: &str) -> Cow<'_, str> {
    if !may_hold_stand_in(line) {
        return Cow::Borrowed(line);
    }
    let mut revealed = String::with_capacity(line.len());
    let mut quoting = Quoting::default();
    for character in line.chars() {
        match protected_byte(character) {
            Some(byte) => push_quoted(&mut revealed, byte, quoting.quote()),
            None => revealed.push(character),
        }
        quoting.advance(character);
    }
    Cow::Owned(revealed)
}

/// `text` with the slashes of Unix where Windows has backslashes, protected or not.
pub(crate) fn with_slashes(text: &str) -> Cow<'_, str> {
    if cfg!(windows) { text.replace(['\\', stand_in(b'\\')], "/").into() } else { text.into() }
}

/// Like [`reveal`], for bash itself, which as under lit gets Windows' paths with slashes.
pub(crate) fn reveal_to_bash(line: &str) -> String {
    let separator = stand_in(std::path::MAIN_SEPARATOR as u8);
    reveal(&line.replace(separator, "/")).into_owned()
}

/// The bytes that a word stands for.
pub(crate) fn decode(word: &str) -> Vec<u8> {
    if !may_hold_stand_in(word) {
        return word.into();
    }
    let mut bytes = Vec::with_capacity(word.len());
    for character in word.chars() {
        match protected_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn may_hold_stand_in(text: &str) -> bool {
    memchr::memchr(STAND_IN_LEAD, text.as_bytes()).is_some()
}

/// `%` is here because a later substitution must not find its own name in a path.
fn is_special(character: char) -> bool {
    match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '/' | '.' | '-' | '_' => false,
        '+' | ',' | ':' | '=' | '@' | '^' => false,
        _ if character.is_ascii() => true,
        _ => character.is_whitespace() || protected_byte(character).is_some(),
    }
}

fn stand_in(byte: u8) -> char {
    char::from_u32(FIRST_STAND_IN + u32::from(byte)).expect("stand-ins are private-use characters")
}

fn protected_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(FIRST_STAND_IN)?.try_into().ok()
}

fn push_quoted(line: &mut String, byte: u8, quote: Option<char>) {
    let character = char::from(byte);
    if !matches!(byte, b' '..=b'~') {
        line.extend(quote);
        write!(line, "$'\\x{byte:02x}'").expect("a string accepts any write");
        line.extend(quote);
        return;
    }
    match (quote, character) {
        (_, '\\') if cfg!(windows) => line.push(character),
        (Some('\''), '\'') => line.push_str(r"'\''"),
        (None, _) | (Some('"'), '"' | '$' | '\\' | '`') => line.extend(['\\', character]),
        _ => line.push(character),
    }
}

/// Which quotes are open at a place in a line. Command substitution starts afresh within them.
#[derive(Default)]
struct Quoting {
    open: Vec<char>,
    previous: Option<char>,
}

impl Quoting {
    fn quote(&self) -> Option<char> {
        self.open.last().copied().filter(|open| matches!(open, '\'' | '"'))
    }

    fn advance(&mut self, character: char) {
        let (innermost, previous) = (self.open.last().copied(), self.previous.replace(character));
        match (innermost, character) {
            (Some('\''), '\'') => drop(self.open.pop()),
            (Some('\''), _) => self.previous = None,
            _ if previous == Some('\\') => self.previous = None,
            (Some('"'), '"') | (Some('('), ')') | (Some('`'), '`') => drop(self.open.pop()),
            (Some('"'), '(') if previous != Some('$') => {}
            (Some('"'), '\'') => {}
            (_, '\'' | '"' | '(' | '`') => self.open.push(character),
            _ => {}
        }
    }
}
