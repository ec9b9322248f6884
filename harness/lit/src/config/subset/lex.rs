//! Splits Python source into logical lines of tokens.

use super::Refusal;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A name, a keyword, a number or an operator.
    Word(&'a str),
    Str(String),
    /// A string that only Python can read. It does no harm in a function that is never called.
    OtherStr,
}

/// A statement's tokens, with continuation lines joined and comments dropped.
#[derive(Debug)]
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) indent: &'a str,
    pub(super) tokens: Vec<Token<'a>>,
}

const OPERATORS: [&str; 6] = ["==", "!=", "+=", "|=", "<=", ">="];

pub(super) fn lines(source: &str) -> Result<Vec<Line<'_>>, Refusal> {
    let mut lexer = Lexer { rest: source, number: 1 };
    let mut lines = Vec::new();
    while !lexer.rest.is_empty() {
        let (number, indent) = (lexer.number, lexer.take_while(|c| c == ' ' || c == '\t'));
        let tokens =
            lexer.tokens().map_err(|what| Refusal { line: number, what: what.to_owned() })?;
        if !tokens.is_empty() {
            lines.push(Line { number, indent, tokens });
        }
    }
    Ok(lines)
}

struct Lexer<'a> {
    rest: &'a str,
    number: usize,
}

impl<'a> Lexer<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.number += taken.matches('\n').count();
        taken
    }

    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !accept(c)).unwrap_or(self.rest.len()))
    }

    fn tokens(&mut self) -> Result<Vec<Token<'a>>, &'static str> {
        let (mut tokens, mut open_brackets) = (Vec::new(), 0_usize);
        while let Some(c) = self.rest.chars().next() {
            match c {
                '\n' if open_brackets == 0 => {
                    self.take(1);
                    break;
                }
                ' ' | '\t' | '\r' | '\n' => drop(self.take(1)),
                '#' => drop(self.take_while(|c| c != '\n')),
                '\\' if self.rest.starts_with("\\\n") => drop(self.take(2)),
                '\\' if self.rest.starts_with("\\\r\n") => drop(self.take(3)),
                '"' | '\'' => tokens.push(self.string("")?),
                _ if is_word(c) => {
                    let word = self.take_while(is_word);
                    let is_prefix = word.len() <= 2 && word.chars().all(|c| "rbfuRBFU".contains(c));
                    match is_prefix && self.rest.starts_with(['"', '\'']) {
                        true => tokens.push(self.string(word)?),
                        false => tokens.push(Token::Word(word)),
                    }
                }
                _ => {
                    open_brackets += usize::from("([{".contains(c));
                    open_brackets = open_brackets.saturating_sub(usize::from(")]}".contains(c)));
                    let is_pair = OPERATORS.iter().any(|operator| self.rest.starts_with(operator));
                    tokens.push(Token::Word(self.take(if is_pair { 2 } else { c.len_utf8() })));
                }
            }
        }
        Ok(tokens)
    }

    fn string(&mut self, prefix: &str) -> Result<Token<'a>, &'static str> {
        let is_triple = self.rest.starts_with("\"\"\"") || self.rest.starts_with("'''");
        let quote = self.take(if is_triple { 3 } else { 1 });
        let mut chars = self.rest.char_indices();
        let length = loop {
            match chars.next() {
                Some((at, _)) if self.rest[at..].starts_with(quote) => break at,
                Some((_, '\\')) => drop(chars.next()),
                Some((_, c)) if c != '\n' || is_triple => {}
                _ => return Err("an unterminated string"),
            }
        };
        let body = self.take(length).replace("\r\n", "\n");
        self.take(quote.len());
        let text = match prefix {
            "" => unescape(&body),
            "r" | "R" => Some(body),
            _ => None,
        };
        Ok(text.map_or(Token::OtherStr, Token::Str))
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn unescape(body: &str) -> Option<String> {
    let (mut text, mut chars) = (String::with_capacity(body.len()), body.chars());
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        match chars.next()? {
            '\n' => {}
            'n' => text.push('\n'),
            't' => text.push('\t'),
            c @ ('\\' | '"' | '\'') => text.push(c),
            '0'..='7' | 'a' | 'b' | 'f' | 'r' | 'v' | 'x' | 'N' | 'u' | 'U' => return None,
            c => text.extend(['\\', c]),
        }
    }
    Some(text)
}
