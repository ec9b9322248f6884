//! A pattern cut into words, so that it can be compared with a line that it does not match.

use crate::pattern::{Pattern, Piece, PieceKind, Shape};
use crate::regex::Fragment;
use crate::source::{Span, is_blank};
use crate::variables::{Values, VariableId};

/// The tokens of one pattern.
pub(crate) struct Template<'a> {
    pub tokens: Vec<Token<'a>>,
    /// Where the pattern starts in its source.
    pub start: usize,
    pub full_line: bool,
    pub ignore_case: bool,
}

pub(crate) struct Token<'a> {
    /// Where it is written.
    pub span: Span,
    pub kind: TokenKind<'a>,
    /// How much of the pattern's identity it carries.
    pub weight: u32,
}

pub(crate) enum TokenKind<'a> {
    /// A word, a blank or one other byte. An open side may lie within a longer word.
    Text { text: &'a [u8], open_left: bool, open_right: bool },
    /// A variable or an expression whose value is known.
    Value { text: Vec<u8>, variable: Option<VariableId> },
    /// A regex, or without one any name. It stands for `variable` if that has no value.
    /// With `is_name` the regex is taken to mean one name, however much more it could match.
    Hole { regex: Option<&'a Fragment>, variable: Option<VariableId>, is_name: bool },
}

/// A variable whose value is not known, and the regex that should have given it one.
pub(crate) type Unknown<'a> = (VariableId, Option<&'a Fragment>);

/// Where a pattern starts, and the value of each piece that is not literal.
pub(super) type Key = (usize, Vec<Option<Vec<u8>>>);

const VALUE_WEIGHT: u32 = 100;
const HOLE_WEIGHT: u32 = 50;
/// A name such as `%sum` tells lines apart better than any keyword, however short it is.
const NAME_WEIGHT: u32 = 280;

impl<'a> Template<'a> {
    pub fn new(
        pattern: Pattern<'a>,
        values: &Values,
        unknown: &[Unknown<'a>],
        input: &[u8],
    ) -> Self {
        let mut tokens = Vec::new();
        for piece in pattern.pieces {
            if let PieceKind::Literal = piece.kind {
                push_words(&mut tokens, pattern.source.text(), piece.span);
            } else {
                let kind = substitute(pattern, piece, values, unknown, input);
                let is_value = matches!(kind, TokenKind::Value { .. });
                let weight = if is_value { VALUE_WEIGHT } else { HOLE_WEIGHT };
                tokens.push(Token { span: piece.span, kind, weight });
            }
        }
        Self {
            start: tokens.first().map_or(0, |token| token.span.start),
            tokens,
            full_line: pattern.shape == Shape::FullLine,
            ignore_case: pattern.checks.options.ignore_case,
        }
    }

    /// A template in which nothing is special.
    pub fn literal(source: &'a [u8], span: Span) -> Self {
        let mut tokens = Vec::new();
        push_words(&mut tokens, source, span);
        Self { tokens, start: span.start, full_line: false, ignore_case: false }
    }

    /// Equal for two templates of one check file if they compare alike with every line.
    pub fn key(&self) -> Key {
        let substituted = self.tokens.iter().filter_map(|token| match &token.kind {
            TokenKind::Text { .. } => None,
            TokenKind::Value { text, .. } => Some(Some(text.clone())),
            TokenKind::Hole { .. } => Some(None),
        });
        (self.start, substituted.collect())
    }

    pub fn weight(&self) -> u32 {
        self.tokens.iter().map(|token| token.weight).sum()
    }
}

fn substitute<'a>(
    pattern: Pattern<'a>,
    piece: &Piece,
    values: &Values,
    unknown: &[Unknown<'a>],
    input: &[u8],
) -> TokenKind<'a> {
    let is_name = |regex: Option<&Fragment>| match regex.map(|regex| &regex.text[..]) {
        _ if matches!(piece.kind, PieceKind::Regex { .. }) => false,
        Some([b'%' | b'@', b'.', b'*' | b'+']) => true,
        Some([b'.', b'*' | b'+']) => pattern.source.text()[..piece.span.start].ends_with(b"%"),
        _ => false,
    };
    if let Some(&(variable, regex)) = unknown.iter().find(|(id, _)| piece.uses().any(|v| v == *id))
    {
        return TokenKind::Hole { regex, variable: Some(variable), is_name: is_name(regex) };
    }
    match pattern.text(piece, values, input) {
        Ok(Some(text)) => {
            TokenKind::Value { text: text.into_owned(), variable: piece.uses().next() }
        }
        // A regex that depends on the rest of its pattern cannot be run alone.
        _ => TokenKind::Hole {
            regex: pattern.fragment(piece).filter(|regex| !regex.depends_on_context),
            variable: None,
            is_name: is_name(pattern.fragment(piece)),
        },
    }
}

fn push_words<'a>(tokens: &mut Vec<Token<'a>>, source: &'a [u8], span: Span) {
    let mut start = span.start;
    while start < span.end {
        let end = token_end(&source[..span.end], start);
        let text = &source[start..end];
        let is_name = start > span.start && b"%@".contains(&source[start - 1]);
        let weight = match text[0] {
            byte if is_name && byte.is_ascii_alphabetic() => NAME_WEIGHT,
            _ => weight_of(text),
        };
        let (open_left, open_right) = (start == span.start, end == span.end);
        let kind = TokenKind::Text { text, open_left, open_right };
        tokens.push(Token { span: Span::new(start, end), kind, weight });
        start = end;
    }
}

/// The weight of a word, a blank or a sign.
pub(super) fn weight_of(token: &[u8]) -> u32 {
    match token[0] {
        byte if is_word_byte(byte) => 40 + 20 * token.len().min(9) as u32,
        byte if is_blank(byte) => 10,
        _ => 30,
    }
}

/// Where the word, or the one other byte, at `start` ends.
pub(crate) fn token_end(text: &[u8], start: usize) -> usize {
    start + text[start..].iter().take_while(|&&byte| is_word_byte(byte)).count().max(1)
}

/// Bytes beyond ASCII count, so that no character is ever cut in two.
pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Whether a byte can be part of a value's, a register's or a symbol's name.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || b".%@$!#-".contains(&byte)
}
