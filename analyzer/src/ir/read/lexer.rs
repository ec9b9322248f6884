//! Splits textual IR into tokens, one at a time and without allocating.

/// The kinds of token. [`Lexer::text`] leaves out sigils, quotes and a label's colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    End,
    /// One of `= , * [ ] { } < > ( ) ! | : #`.
    Punctuation(u8),
    Ellipsis,
    Word,
    /// `name:` or `"name":`.
    Label,
    /// `7:`.
    NumberLabel,
    String,
    LocalName,
    LocalNumber,
    GlobalName,
    GlobalNumber,
    /// `$name`.
    Comdat,
    /// `!name`.
    MetadataName,
    /// `#7`.
    AttributeGroup,
    /// `^7`.
    Summary,
    /// Decimal digits with an optional minus, or `u0x` or `s0x` and hexadecimal ones.
    Integer,
    Float,
    Invalid(Flaw),
}

/// Why some text is no token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Character,
    OpenComment,
    OpenString,
}

/// The current token, and the place to go on from.
#[derive(Clone)]
pub struct Lexer<'a> {
    pub token: Token,
    pub text: &'a [u8],
    /// Where the current token starts.
    pub offset: usize,
    /// Where the token before it ends.
    pub previous_end: usize,
    source: &'a [u8],
    cursor: usize,
}

const DIGIT: u8 = 1;
const HEX_DIGIT: u8 = 2;
const WORD: u8 = 4;
const NAME: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'0'..=b'9' => DIGIT | HEX_DIGIT | WORD | NAME,
            b'a'..=b'f' | b'A'..=b'F' => HEX_DIGIT | WORD | NAME,
            b'g'..=b'z' | b'G'..=b'Z' | b'_' => WORD | NAME,
            b'-' | b'$' | b'.' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let mut lexer =
            Self { token: Token::End, text: &[], offset: 0, previous_end: 0, source, cursor: 0 };
        lexer.advance();
        lexer
    }

    /// Whether the current name or label is in quotes, which is the only way for it to have escapes.
    #[inline]
    pub fn is_quoted(&self) -> bool {
        self.at(self.offset) == b'"' || self.at(self.offset + 1) == b'"'
    }

    pub fn advance(&mut self) {
        self.previous_end = self.cursor;
        let mut start = self.cursor;
        self.token = loop {
            self.offset = start;
            let Some(&byte) = self.source.get(start) else {
                break self.take(Token::End, start, start);
            };
            match byte {
                b' ' | b'\n' | b'\t' | b'\r' | 0 => start += 1,
                b';' => {
                    let rest = &self.source[start..];
                    start += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                }
                b'/' if self.at(start + 1) == b'*' => {
                    match memchr::memmem::find(&self.source[start + 2..], b"*/") {
                        Some(length) => start += length + 4,
                        None => break Token::Invalid(Flaw::OpenComment),
                    }
                }
                _ => break self.scan(byte, start),
            }
        };
    }

    #[inline]
    fn scan(&mut self, byte: u8, start: usize) -> Token {
        let next = start + 1;
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(start),
            b'%' => self.variable(next, Token::LocalName, Token::LocalNumber),
            b'@' => self.variable(next, Token::GlobalName, Token::GlobalNumber),
            b'0'..=b'9' | b'-' | b'+' => self.number(start),
            b'"' => self.string_or_label(start),
            b'#' if self.is(next, DIGIT) => self.run(Token::AttributeGroup, next, DIGIT),
            b'^' if self.is(next, DIGIT) => self.run(Token::Summary, next, DIGIT),
            b'!' if self.is(next, NAME) && !self.is(next, DIGIT) || self.at(next) == b'\\' => {
                let mut end = self.skip(next, NAME);
                while self.at(end) == b'\\' {
                    end = self.skip(end + 1, NAME);
                }
                self.take(Token::MetadataName, next, end)
            }
            b'$' => self.label(start, next).unwrap_or_else(|| {
                self.variable(next, Token::Comdat, Token::Invalid(Flaw::Character))
            }),
            b'.' => match self.label(start, next) {
                Some(label) => label,
                None if self.source[start..].starts_with(b"...") => {
                    self.take(Token::Ellipsis, start, start + 3)
                }
                None => Token::Invalid(Flaw::Character),
            },
            b'=' | b',' | b'*' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'(' | b')' | b'!'
            | b'|' | b':' | b'#' => self.take(Token::Punctuation(byte), start, next),
            _ => Token::Invalid(Flaw::Character),
        }
    }

    #[inline]
    fn at(&self, offset: usize) -> u8 {
        self.source.get(offset).copied().unwrap_or(0)
    }

    #[inline]
    fn is(&self, offset: usize, class: u8) -> bool {
        CLASSES[usize::from(self.at(offset))] & class != 0
    }

    #[inline]
    fn skip(&self, mut offset: usize, class: u8) -> usize {
        while self.is(offset, class) {
            offset += 1;
        }
        offset
    }

    #[inline]
    fn take(&mut self, token: Token, start: usize, end: usize) -> Token {
        self.text = &self.source[start..end];
        self.cursor = end;
        token
    }

    #[inline]
    fn run(&mut self, token: Token, start: usize, class: u8) -> Token {
        self.take(token, start, self.skip(start, class))
    }

    /// A label, if the name that starts at `start` and reaches at least `known` ends in a colon.
    #[inline]
    fn label(&mut self, start: usize, known: usize) -> Option<Token> {
        let end = self.skip(known, NAME);
        (self.at(end) == b':').then(|| {
            self.text = &self.source[start..end];
            self.cursor = end + 1;
            if self.skip(start, DIGIT) == end { Token::NumberLabel } else { Token::Label }
        })
    }

    #[inline]
    fn word(&mut self, start: usize) -> Token {
        let end = self.skip(start + 1, WORD);
        if let Some(label) = self.label(start, end) {
            return label;
        }
        match self.source[start..end] {
            [b'u' | b's', b'0', b'x', _, ..] => self.take(Token::Integer, start, end),
            [b'f', b'0', b'x', _, ..] => self.take(Token::Float, start, end),
            // An integer type ends with its digits, and `cc` before them.
            [b'i', b'0'..=b'9', ..] => self.take(Token::Word, start, self.skip(start + 1, DIGIT)),
            [b'c', b'c', b'0'..=b'9', ..] => self.take(Token::Word, start, start + 2),
            _ => self.take(Token::Word, start, end),
        }
    }

    #[inline]
    fn variable(&mut self, start: usize, named: Token, numbered: Token) -> Token {
        if self.is(start, DIGIT) {
            self.run(numbered, start, DIGIT)
        } else if self.is(start, NAME) {
            self.run(named, start, NAME)
        } else if self.at(start) == b'"' {
            self.quoted(named, start)
        } else {
            Token::Invalid(Flaw::Character)
        }
    }

    fn quoted(&mut self, token: Token, quote: usize) -> Token {
        let Some(length) = memchr::memchr(b'"', &self.source[quote + 1..]) else {
            return Token::Invalid(Flaw::OpenString);
        };
        self.text = &self.source[quote + 1..][..length];
        self.cursor = quote + length + 2;
        token
    }

    fn string_or_label(&mut self, quote: usize) -> Token {
        let token = self.quoted(Token::String, quote);
        if token == Token::String && self.at(self.cursor) == b':' {
            self.cursor += 1;
            return Token::Label;
        }
        token
    }

    fn number(&mut self, start: usize) -> Token {
        let is_positive = self.at(start) == b'+';
        if !is_positive && let Some(label) = self.label(start, start + 1) {
            return label;
        }
        let first = if self.is(start, DIGIT) { start } else { start + 1 };
        let mut end = self.skip(first, DIGIT);
        if end == first {
            return self.special_float(start);
        }
        let is_hex = self.source[first..].starts_with(b"0x");
        if is_hex {
            end = self.skip(first + 2, WORD);
        } else if self.at(end) != b'.' {
            let token = if is_positive { Token::Invalid(Flaw::Character) } else { Token::Integer };
            return self.take(token, start, end);
        }
        if self.at(end) == b'.' {
            let (digits, marker) = if is_hex { (HEX_DIGIT, b'p') } else { (DIGIT, b'e') };
            end = self.skip(end + 1, digits);
            let exponent = end + 1 + usize::from(matches!(self.at(end + 1), b'+' | b'-'));
            if self.at(end).to_ascii_lowercase() == marker && self.is(exponent, DIGIT) {
                end = self.skip(exponent, DIGIT);
            }
        }
        self.take(Token::Float, start, end)
    }

    /// `+inf`, `-qnan`, `+nan(0x1)` or `+snan(0x1)`.
    fn special_float(&mut self, start: usize) -> Token {
        let end = self.skip(start + 1, WORD);
        let close = self.skip(end + 1, WORD);
        match &self.source[start + 1..end] {
            b"inf" | b"qnan" => self.take(Token::Float, start, end),
            b"nan" | b"snan" if self.at(end) == b'(' && self.at(close) == b')' => {
                self.take(Token::Float, start, close + 1)
            }
            _ => Token::Invalid(Flaw::Character),
        }
    }
}
