//! Reads a regex into a tree. It accepts what LLVM accepts, and fails with LLVM's words.

use super::bracket;
use super::program::Assertion;
use super::set::ByteSet;
use crate::dialect::Dialect;
use crate::limits::{Limit, MAX_NESTING};

/// Why a regex cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RegexError {
    #[error("invalid collating element")]
    CollatingElement,
    #[error("invalid character class")]
    Class,
    #[error("trailing backslash (\\)")]
    TrailingBackslash,
    #[error("invalid backreference number")]
    BackReference,
    #[error("brackets ([ ]) not balanced")]
    Brackets,
    #[error("parentheses not balanced")]
    Parentheses,
    #[error("braces not balanced")]
    Braces,
    #[error("invalid repetition count(s)")]
    Count,
    #[error("invalid character range")]
    Range,
    #[error("repetition-operator operand invalid")]
    Repetition,
    #[error("empty (sub)expression")]
    Empty,
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// A regex as a tree. When case is ignored, it describes lower-case text.
#[derive(Debug)]
pub(super) enum Node {
    Byte(u8),
    Set(ByteSet),
    Assert(Assertion),
    BackReference(usize),
    Group { number: usize, body: Box<Node> },
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    Repeat { body: Box<Node>, min: u8, max: Option<u8> },
}

pub(super) struct Parsed {
    pub root: Node,
    pub groups: usize,
    /// The groups that back-references name.
    pub referenced: Vec<usize>,
    pub ends_in_open_brace: bool,
}

/// The options that decide what a regex means.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flavour {
    pub ignore_case: bool,
    pub dialect: Dialect,
}

pub(super) fn parse(text: &[u8], flavour: Flavour) -> Result<Parsed, RegexError> {
    let mut parser = Parser {
        rest: text,
        ignore_case: flavour.ignore_case,
        dialect: flavour.dialect,
        open_groups: Vec::new(),
        groups: 0,
        referenced: Vec::new(),
        ends_in_open_brace: false,
    };
    let root = parser.alternatives()?;
    let Parser { groups, referenced, ends_in_open_brace, .. } = parser;
    Ok(Parsed { root, groups, referenced, ends_in_open_brace })
}

/// Removes `prefix` from the front of `rest`, if it is there.
pub(super) fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

struct Parser<'a> {
    rest: &'a [u8],
    ignore_case: bool,
    dialect: Dialect,
    open_groups: Vec<usize>,
    groups: usize,
    referenced: Vec<usize>,
    ends_in_open_brace: bool,
}

impl Parser<'_> {
    fn alternatives(&mut self) -> Result<Node, RegexError> {
        let first = self.sequence()?;
        if !self.rest.starts_with(b"|") {
            return Ok(first);
        }
        let mut branches = vec![first];
        while eat(&mut self.rest, b"|") {
            branches.push(self.sequence()?);
        }
        Ok(Node::Alternatives(branches))
    }

    fn sequence(&mut self) -> Result<Node, RegexError> {
        let mut items = Vec::new();
        while let [byte, after @ ..] = self.rest {
            if *byte == b'|' || *byte == b')' && !self.open_groups.is_empty() {
                break;
            }
            self.rest = after;
            let atom = self.atom(*byte)?;
            match self.repeated(atom)? {
                Node::Repeat { max: Some(0), .. } => {}
                item => items.push(item),
            }
        }
        match items.len() {
            0 => Err(RegexError::Empty),
            1 => Ok(items.remove(0)),
            _ => Ok(Node::Sequence(items)),
        }
    }

    fn atom(&mut self, first: u8) -> Result<Node, RegexError> {
        Ok(match first {
            b'(' => self.group()?,
            b')' => return Err(RegexError::Parentheses),
            b'*' | b'+' | b'?' => return Err(RegexError::Repetition),
            b'{' if self.at_digit() => return Err(RegexError::Repetition),
            b'^' => Node::Assert(Assertion::LineStart),
            b'$' => Node::Assert(Assertion::LineEnd),
            b'.' => Node::Set(ByteSet::NOT_NEWLINE),
            b'[' if eat(&mut self.rest, b"[:<:]]") => Node::Assert(Assertion::WordStart),
            b'[' if eat(&mut self.rest, b"[:>:]]") => Node::Assert(Assertion::WordEnd),
            b'[' => Node::Set(bracket::parse(&mut self.rest, self.ignore_case)?),
            b'\\' => self.escaped()?,
            _ => {
                self.ends_in_open_brace = first == b'{' && self.rest.is_empty();
                self.byte(first)
            }
        })
    }

    fn byte(&self, byte: u8) -> Node {
        Node::Byte(if self.ignore_case { byte.to_ascii_lowercase() } else { byte })
    }

    fn escaped(&mut self) -> Result<Node, RegexError> {
        let &byte = self.rest.split_off_first().ok_or(RegexError::TrailingBackslash)?;
        let group = match byte {
            b'1'..=b'9' => usize::from(byte - b'0'),
            b'g' if self.dialect.has_braced_references() => self.braced_number()?,
            _ => return Ok(self.byte(byte)),
        };
        let last = self.groups.min(self.dialect.last_referable_group() as usize);
        if !(1..=last).contains(&group) || self.open_groups.contains(&group) {
            return Err(RegexError::BackReference);
        }
        if !self.referenced.contains(&group) {
            self.referenced.push(group);
        }
        Ok(Node::BackReference(group))
    }

    fn braced_number(&mut self) -> Result<usize, RegexError> {
        let inner = self.rest.strip_prefix(b"{").ok_or(RegexError::Repetition)?;
        let (digits, after) =
            inner.split_at(inner.iter().take_while(|b| b.is_ascii_digit()).count());
        self.rest = after.strip_prefix(b"}").ok_or(RegexError::Repetition)?;
        String::from_utf8_lossy(digits).parse().map_err(|_| RegexError::BackReference)
    }

    fn group(&mut self) -> Result<Node, RegexError> {
        if self.open_groups.len() == MAX_NESTING {
            return Err(Limit::Nesting.into());
        }
        self.groups += 1;
        let number = self.groups;
        self.open_groups.push(number);
        let body = match self.rest {
            [] | [b')', ..] => Node::Sequence(Vec::new()),
            _ => self.alternatives()?,
        };
        self.open_groups.pop();
        if !eat(&mut self.rest, b")") {
            return Err(RegexError::Parentheses);
        }
        Ok(Node::Group { number, body: Box::new(body) })
    }

    fn repeated(&mut self, atom: Node) -> Result<Node, RegexError> {
        let Some(operator) = self.repetition_operator() else { return Ok(atom) };
        if matches!(atom, Node::Assert(Assertion::LineStart)) {
            return Err(RegexError::Repetition);
        }
        let (min, max) = match operator {
            b'*' => (0, None),
            b'+' => (1, None),
            b'?' => (0, Some(1)),
            _ => self.bounds()?,
        };
        match self.repetition_operator() {
            Some(_) => Err(RegexError::Repetition),
            None => Ok(Node::Repeat { body: Box::new(atom), min, max }),
        }
    }

    fn repetition_operator(&mut self) -> Option<u8> {
        match self.rest {
            [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..] => {
                self.rest.split_off_first().copied()
            }
            _ => None,
        }
    }

    fn bounds(&mut self) -> Result<(u8, Option<u8>), RegexError> {
        let min = self.count()?;
        let max = match eat(&mut self.rest, b",") {
            true if self.at_digit() => Some(self.count()?),
            true => None,
            false => Some(min),
        };
        if max.is_some_and(|max| max < min) {
            Err(RegexError::Count)
        } else if eat(&mut self.rest, b"}") {
            Ok((min, max))
        } else if self.rest.contains(&b'}') {
            Err(RegexError::Count)
        } else {
            Err(RegexError::Braces)
        }
    }

    /// POSIX allows counts up to 255.
    fn count(&mut self) -> Result<u8, RegexError> {
        let mut count = 0u8;
        while let [digit @ b'0'..=b'9', after @ ..] = self.rest {
            let longer = count.checked_mul(10).and_then(|tens| tens.checked_add(digit - b'0'));
            count = longer.ok_or(RegexError::Count)?;
            self.rest = after;
        }
        Ok(count)
    }

    fn at_digit(&self) -> bool {
        self.rest.first().is_some_and(u8::is_ascii_digit)
    }
}
