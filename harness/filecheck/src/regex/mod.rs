//! POSIX extended regular expressions, as LLVM reads and matches them.
//!
//! The `regex` crate cannot serve: it prefers the first alternative where POSIX prefers the
//! longest, has no back-references, and takes far longer to compile than a CHECK line takes to
//! match. Here each distinct `{{...}}` is compiled once to a [`Fragment`], a directive's
//! [`Program`] is made by copying fragments and literals end to end, and a [`Machine`] runs it.

mod bracket;
mod compile;
mod machine;
mod memo;
mod parse;
mod program;
mod screen;
mod set;

pub(crate) use compile::compile_whole;
pub(crate) use machine::{Machine, Subject};
pub(crate) use parse::{Flavour, RegexError};
pub(crate) use program::{Assertion, Program, Reach};
pub(crate) use screen::Screen;

/// A regex that stands for part of a pattern.
#[derive(Debug)]
pub(crate) struct Fragment {
    /// The regex as it was written.
    pub text: Box<[u8]>,
    /// How many parenthesised groups it has.
    pub groups: usize,
    /// LLVM joins a pattern's parts as text, which can change a part's meaning: `\1` counts the
    /// whole pattern's groups, and a final `{` starts a repetition if a digit comes next.
    pub depends_on_context: bool,
    pub code: Program,
}

impl Fragment {
    pub fn new(text: &[u8], flavour: Flavour) -> Result<Self, RegexError> {
        let parsed = parse::parse(text, flavour)?;
        let mut code = Program::default();
        compile::compile(&parsed.root, &[], &mut code)?;
        let depends_on_context = !parsed.referenced.is_empty() || parsed.ends_in_open_brace;
        Ok(Self { text: text.into(), groups: parsed.groups, depends_on_context, code })
    }
}

/// A byte of a literal to look for it by, and its offset: the last that is not a space.
pub(crate) fn distinctive_byte(literal: &[u8]) -> Option<(usize, u8)> {
    let offset = literal.iter().rposition(|&byte| byte != b' ').unwrap_or(0);
    Some((offset, *literal.get(offset)?))
}

/// Appends a regex that matches exactly `literal`.
pub(crate) fn escape(literal: &[u8], regex: &mut Vec<u8>) {
    for &byte in literal {
        if b"()^$|*+?.[]\\{}\0".contains(&byte) {
            regex.push(b'\\');
        }
        regex.push(byte);
    }
}
