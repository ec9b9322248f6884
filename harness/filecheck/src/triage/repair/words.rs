//! The tokens that repairs work in. A name such as `%vec.ind` is one, so that no edit cuts it.

use crate::source::{Span, is_blank};
use crate::triage::near::is_word_byte;

const SIGILS: &[u8] = b"%@!#$";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Blank,
    Sign,
    Number,
    Word,
    /// A word after a sigil: a value, a symbol, a register or a node.
    Name,
}

impl Class {
    pub fn of(token: &[u8]) -> Self {
        match token {
            [first, _, ..] if SIGILS.contains(first) => Self::Name,
            [first, ..] if first.is_ascii_digit() => Self::Number,
            [first, ..] if is_word_byte(*first) => Self::Word,
            [first, ..] if is_blank(*first) => Self::Blank,
            _ => Self::Sign,
        }
    }

    pub fn is_wordlike(self) -> bool {
        !matches!(self, Self::Blank | Self::Sign)
    }
}

pub(super) fn is_sigil(byte: u8) -> bool {
    SIGILS.contains(&byte)
}

/// Where the tokens of `text` lie. They cover all of it.
pub(super) fn spans(text: &[u8]) -> impl Iterator<Item = Span> {
    let token = |start: usize| {
        let first = *text.get(start)?;
        let is_word_at = |at: usize| text.get(at).is_some_and(|&byte| is_word_byte(byte));
        let continues = |&at: &usize| match first {
            _ if is_word_byte(first) => is_word_at(at),
            _ if is_sigil(first) => is_word_at(at) || (text[at] == b'.' && is_word_at(at + 1)),
            _ => false,
        };
        Some(Span::new(start, start + 1 + (start + 1..text.len()).take_while(continues).count()))
    };
    std::iter::successors(token(0), move |previous| token(previous.end))
}

pub(super) fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    spans(text).map(|span| &text[span.range()])
}

/// The words, numbers and names.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    tokens(text).filter(|token| Class::of(token).is_wordlike())
}

/// How many more brackets `text` opens than it closes.
pub(super) fn open_brackets(text: &[u8]) -> isize {
    let depth = |byte: &u8| isize::from(b"([{".contains(byte)) - isize::from(b")]}".contains(byte));
    text.iter().map(depth).sum()
}

/// Whether a regex takes any text at all, once its start has matched.
pub(super) fn is_wildcard(regex: &[u8]) -> bool {
    matches!(regex, [.., before, b'.', b'*' | b'+'] if *before != b'\\' && !regex.contains(&b'|'))
        || matches!(regex, b".*" | b".+")
}
