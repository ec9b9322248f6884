//! The tokens of a function's body. They borrow from the source, and offsets are the file's.

use crate::support::error::{Fault, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::mir) enum Kind {
    End,
    Newline,
    /// An opcode, a keyword, a type or `_`.
    Word,
    Integer,
    Hexadecimal,
    Float,
    /// The text keeps its quotes, as do those of the quoted names below.
    String,
    /// An IR constant between backquotes.
    Constant,
    /// `bb.1.name`. The text of this and of the next nine is what follows the prefix.
    Label,
    Block,
    Stack,
    FixedStack,
    PoolConstant,
    JumpTable,
    Subregister,
    IrBlock,
    IrValue,
    Symbol,
    /// `%0` or `%name`. The text of this and of the next four is what follows the sigil.
    Virtual,
    Physical,
    Global,
    External,
    /// `!3`, `!tbaa`, or `!` alone.
    Metadata,
    DoubleColon,
    Mark(u8),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::mir) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub offset: usize,
}

const NAME_BYTE: u8 = 1;
const REGISTER_BYTE: u8 = 2;
const DIGIT: u8 = 4;

static BYTE_CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut index = 0;
    while index < classes.len() {
        classes[index] = match index as u8 {
            b'0'..=b'9' => NAME_BYTE | REGISTER_BYTE | DIGIT,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'-' | b'$' => NAME_BYTE | REGISTER_BYTE,
            b'.' => NAME_BYTE,
            _ => 0,
        };
        index += 1;
    }
    classes
};

pub(in crate::mir) struct Lexer<'a> {
    /// The file, up to the end of the body.
    source: &'a [u8],
    position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8], position: usize) -> Self {
        Self { source, position }
    }

    /// The text from `offset` to the end of its line.
    pub fn line_from(&self, offset: usize) -> &'a [u8] {
        let rest = &self.source[offset..];
        &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
    }

    /// Continues from another place, after text that the IR parser has read.
    pub fn seek(&mut self, position: usize) {
        self.position = position;
    }

    /// Replaces `token` by the next one. Nearly all are of the few kinds that are read here.
    pub fn next(&mut self, token: &mut Token<'a>) -> Result<()> {
        let mut rest = &self.source[self.position..];
        while let [b' ', after @ ..] = rest {
            rest = after;
        }
        let offset = self.source.len() - rest.len();
        let (kind, sigil, text) = match rest {
            [b'\n', ..] => (Kind::Newline, 0, &rest[..1]),
            [mark @ (b',' | b'=' | b'(' | b')' | b'.' | b'{' | b'}' | b'+' | b'>'), ..] => {
                (Kind::Mark(*mark), 0, &rest[..1])
            }
            [b':', next, ..] if *next != b':' => (Kind::Mark(b':'), 0, &rest[..1]),
            [b'%', b'0'..=b'9', ..] => (Kind::Virtual, 1, prefix_in(DIGIT, &rest[1..])),
            [b'$', name @ ..] => (Kind::Physical, 1, prefix_in(REGISTER_BYTE, name)),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] if !rest.starts_with(b"bb.") => {
                (Kind::Word, 0, prefix_in(NAME_BYTE, rest))
            }
            _ => return self.next_of_other_kind(offset, token),
        };
        self.position = offset + sigil + text.len();
        *token = Token { kind, text, offset };
        Ok(())
    }

    #[inline(never)]
    fn next_of_other_kind(&mut self, offset: usize, token: &mut Token<'a>) -> Result<()> {
        let Some(&byte) = self.source.get(offset) else {
            *token = Token { kind: Kind::End, text: b"", offset };
            return Ok(());
        };
        self.position = offset + 1;
        let (kind, start) = match byte {
            b';' | b'/' | b'\t' | b'\r' => {
                self.skip_comments(offset)?;
                return self.next(token);
            }
            b'%' => self.after_percent(offset)?,
            b'b' if self.eat(b"b.") => (Kind::Label, self.numbered_name()?),
            b':' if self.eat(b":") => (Kind::DoubleColon, offset),
            b'0'..=b'9' => (self.number(byte), offset),
            b'-' if self.is_at_digit() => (self.number(byte), offset),
            b'<' if self.eat(b"mcsymbol ") => return self.symbol(offset).map(|read| *token = read),
            b':' | b'-' | b'<' => (Kind::Mark(byte), offset),
            b'@' => (Kind::Global, self.number_or_name()?),
            b'&' => (Kind::External, self.name()?),
            b'!' => (Kind::Metadata, self.skip_class(NAME_BYTE)),
            b'"' => (Kind::String, self.close(offset, b'"')?),
            b'`' => (Kind::Constant, self.close(offset, b'`')?),
            _ => return Err(unexpected(offset, byte)),
        };
        *token = Token { kind, text: &self.source[start..self.position], offset };
        Ok(())
    }

    /// Skips comments and the spaces around them, up to a token or the end of the line.
    fn skip_comments(&mut self, offset: usize) -> Result<()> {
        self.position = offset;
        loop {
            self.position += match &self.source[self.position..] {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b';', ..] => self.line_from(self.position).len(),
                [b'/', b'*', rest @ ..] => {
                    let unterminated = || Fault::invalid(self.position, "unterminated comment");
                    memchr::memmem::find(rest, b"*/").ok_or_else(unterminated)? + 4
                }
                [b'/', ..] => return Err(unexpected(self.position, b'/')),
                _ => return Ok(()),
            };
        }
    }

    /// Skips bytes, and returns where they began.
    #[inline]
    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) -> usize {
        let start = self.position;
        let mut position = start;
        while self.source.get(position).is_some_and(|&byte| accept(byte)) {
            position += 1;
        }
        self.position = position;
        start
    }

    fn skip_class(&mut self, class: u8) -> usize {
        self.skip_while(|byte| is_in(class, byte))
    }

    fn skip_digits(&mut self) -> usize {
        self.skip_while(|byte| byte.is_ascii_digit())
    }

    fn is_at_digit(&self) -> bool {
        self.source.get(self.position).is_some_and(u8::is_ascii_digit)
    }

    #[inline]
    fn eat(&mut self, text: &[u8]) -> bool {
        let is_there = self.source[self.position..].starts_with(text);
        self.position += if is_there { text.len() } else { 0 };
        is_there
    }

    fn after_percent(&mut self, offset: usize) -> Result<(Kind, usize)> {
        let start = self.skip_class(REGISTER_BYTE);
        let end = self.position;
        if start == end {
            return Err(unexpected(offset, b'%'));
        }
        if self.eat(b".") {
            let is_numbered = self.is_at_digit();
            match &self.source[start..end] {
                b"bb" => return Ok((Kind::Block, self.numbered_name()?)),
                b"subreg" => return Ok((Kind::Subregister, self.name()?)),
                b"ir" => return Ok((Kind::IrValue, self.number_or_name()?)),
                b"ir-block" => return Ok((Kind::IrBlock, self.number_or_name()?)),
                b"stack" if is_numbered => return Ok((Kind::Stack, self.numbered_name()?)),
                b"fixed-stack" if is_numbered => return Ok((Kind::FixedStack, self.skip_digits())),
                b"const" if is_numbered => return Ok((Kind::PoolConstant, self.skip_digits())),
                b"jump-table" if is_numbered => return Ok((Kind::JumpTable, self.skip_digits())),
                _ => self.position = end,
            }
        }
        Ok((Kind::Virtual, start))
    }

    /// Skips `3` or `3.name`.
    fn numbered_name(&mut self) -> Result<usize> {
        if !self.is_at_digit() {
            return Err(Fault::invalid(self.position, "expected a number after '%bb.'"));
        }
        let start = self.skip_digits();
        if self.eat(b".") {
            self.skip_class(NAME_BYTE);
        }
        Ok(start)
    }

    fn number_or_name(&mut self) -> Result<usize> {
        if self.is_at_digit() { Ok(self.skip_digits()) } else { self.name() }
    }

    fn name(&mut self) -> Result<usize> {
        let start = self.position;
        if self.eat(b"\"") { self.close(start, b'"') } else { Ok(self.skip_class(NAME_BYTE)) }
    }

    /// Skips to just after the quote that matches the one at `start`.
    fn close(&mut self, start: usize, quote: u8) -> Result<usize> {
        self.skip_while(|byte| byte != quote && byte != b'\n');
        if self.eat(&[quote]) {
            return Ok(start);
        }
        let quote = char::from(quote);
        let message = format!("end of machine instruction reached before the closing '{quote}'");
        Err(Fault::invalid(self.position, message))
    }

    fn symbol(&mut self, offset: usize) -> Result<Token<'a>> {
        let start = self.name()?;
        let text = &self.source[start..self.position];
        if !self.eat(b">") {
            let message = "expected the '<mcsymbol ...' to be closed by a '>'";
            return Err(Fault::invalid(self.position, message));
        }
        Ok(Token { kind: Kind::Symbol, text, offset })
    }

    fn number(&mut self, first: u8) -> Kind {
        if let (b'0', [b'x' | b'X', next, ..]) = (first, &self.source[self.position..]) {
            let is_float = matches!(next, b'H' | b'K' | b'L' | b'M' | b'R');
            if is_float || next.is_ascii_hexdigit() {
                self.position += 2;
                self.skip_while(|byte| byte.is_ascii_hexdigit());
                return if is_float { Kind::Float } else { Kind::Hexadecimal };
            }
        }
        self.skip_digits();
        if !self.eat(b".") {
            return Kind::Integer;
        }
        self.skip_digits();
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
            self.source[self.position..]
        {
            self.position += 2;
            self.skip_digits();
        }
        Kind::Float
    }
}

fn is_in(class: u8, byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & class != 0
}

fn prefix_in(class: u8, text: &[u8]) -> &[u8] {
    &text[..text.iter().position(|&byte| !is_in(class, byte)).unwrap_or(text.len())]
}

fn unexpected(offset: usize, byte: u8) -> Fault {
    Fault::invalid(offset, format!("unexpected character '{}'", byte.escape_ascii()))
}
