//! Names and strings: how they are stored, escaped and written.

use std::borrow::Cow;

use super::intern::SliceInterner;
use crate::support::digits::write_number;
use crate::support::id::define_id;

define_id! {
    /// An interned name or string.
    pub struct Symbol;
}

impl Symbol {
    pub const EMPTY: Self = Self(std::num::NonZeroU32::MIN);
}

pub type Symbols = SliceInterner<Symbol, u8>;

/// How the source refers to a value or a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spelling {
    Named(Symbol),
    Numbered(u32),
}

impl Spelling {
    pub fn name(self) -> Option<Symbol> {
        match self {
            Self::Named(name) => Some(name),
            Self::Numbered(_) => None,
        }
    }

    pub fn write(self, sigil: u8, symbols: &Symbols, out: &mut Vec<u8>) {
        out.push(sigil);
        match self {
            Self::Named(name) => write_name(&symbols[name], out),
            Self::Numbered(number) => write_number(number, out),
        }
    }

    pub fn display(self, sigil: u8, symbols: &Symbols) -> String {
        to_string(|out| self.write(sigil, symbols, out))
    }
}

/// What a writer of bytes produces, for use in a message.
pub fn to_string(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8_lossy(&out).into_owned()
}

/// Writes a name without its sigil, in quotes if it needs them.
pub fn write_name(name: &[u8], out: &mut Vec<u8>) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(is_plain) {
        out.extend_from_slice(name);
    } else {
        write_quoted(name, out);
    }
}

pub fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    write_escaped(text, out);
    out.push(b'"');
}

/// Writes the inside of a string literal.
pub fn write_escaped(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            b'\\' => out.extend_from_slice(b"\\\\"),
            b' '..=b'~' if byte != b'"' => out.push(byte),
            _ => write_byte_escape(byte, out),
        }
    }
}

pub fn write_byte_escape(byte: u8, out: &mut Vec<u8>) {
    out.push(b'\\');
    write_hex(byte.into(), 2, out);
}

/// Writes upper-case hexadecimal digits, at least `width` of them.
pub fn write_hex(value: u128, width: u32, out: &mut Vec<u8>) {
    let digits = (u128::BITS - value.leading_zeros()).div_ceil(4).max(width);
    let digit = |place: u32| b"0123456789ABCDEF"[(value >> (4 * place)) as usize & 15];
    out.extend((0..digits).rev().map(digit));
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return Cow::Borrowed(text);
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut decoded = Vec::with_capacity(text.len());
    let mut rest = text;
    loop {
        let (byte, length) = match *rest {
            [] => return Cow::Owned(decoded),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        decoded.push(byte);
        rest = &rest[length..];
    }
}
