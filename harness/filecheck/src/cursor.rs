//! A position in part of a source, for the parsers, and the errors that they report.

use bstr::ByteSlice;

use crate::limits::Limit;
use crate::source::{Span, is_blank};

/// A mistake at one place in a check file or an option.
#[derive(Clone, Debug)]
pub(crate) struct SyntaxError {
    pub offset: usize,
    pub message: Vec<u8>,
    pub class: ErrorClass,
    /// Advice beyond LLVM's message.
    pub hint: Option<String>,
}

/// The kinds of error that LLVM prints or exits on differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorClass {
    Plain,
    /// In a variable's name or an expression. An empty line follows the message.
    Expression,
    /// Computing a `-D` value failed. The message has no location.
    Evaluation,
    /// A `]` too many in a variable. The exit status is 1.
    StrayBracket,
    Limit,
}

/// Several errors at once are rare: an expression can have more than one conflict of formats.
pub(crate) type Parsed<T> = Result<T, Vec<SyntaxError>>;

impl ErrorClass {
    pub fn at(self, offset: usize, message: impl Into<Vec<u8>>) -> Vec<SyntaxError> {
        vec![SyntaxError { offset, message: message.into(), class: self, hint: None }]
    }
}

impl Limit {
    pub(crate) fn at(self, offset: usize) -> Vec<SyntaxError> {
        ErrorClass::Limit.at(offset, self.to_string())
    }
}

/// The unread part of a span of text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    text: &'a [u8],
    offset: usize,
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], unread: Span) -> Self {
        Self { text, offset: unread.start, rest: &text[unread.range()] }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn span(&self) -> Span {
        Span::new(self.offset, self.offset + self.rest.len())
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Any part of the source, read or not.
    pub fn slice(&self, span: Span) -> &'a [u8] {
        &self.text[span.range()]
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    #[inline]
    pub fn starts_with(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix.as_bytes())
    }

    #[inline]
    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.starts_with(prefix);
        if found {
            self.take(prefix.len());
        }
        found
    }

    /// Reads the next `length` bytes.
    #[inline]
    pub fn take(&mut self, length: usize) -> Self {
        let (taken, rest) = self.rest.split_at(length);
        let taken = Self { rest: taken, ..*self };
        (self.offset, self.rest) = (self.offset + length, rest);
        taken
    }

    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> Self {
        self.take(self.rest().iter().take_while(|&&byte| accept(byte)).count())
    }

    /// Reads through the first `separator`, if there is one, and returns what came before it.
    pub fn take_through(&mut self, separator: u8) -> Option<Self> {
        let before = self.take(self.rest().find_byte(separator)?);
        self.take(1);
        Some(before)
    }

    pub fn skip_blanks(&mut self) {
        self.take_while(is_blank);
    }

    pub fn trim_end(&mut self) {
        while let [kept @ .., b' ' | b'\t'] = self.rest {
            self.rest = kept;
        }
    }

    /// What has been read since `start`.
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.offset())
    }
}
