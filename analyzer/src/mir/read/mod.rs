//! Reads one function: the keys that its body refers to, and then the body.
//!
//! Messages keep LLVM's wording, since tests check it.

mod block;
mod header;
mod instruction;
pub(super) mod keys;
mod lexer;
mod memory;
mod operand;
mod register;
pub(super) mod yaml;

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::document::{Node, Shape, Value};
use super::model::function::{Body, Function, Span, Virtual};
use super::model::hardware::Hardware;
use super::model::tables::Column;
use crate::frontend::Context;
use crate::gpu::Subtarget;
use crate::graph::Block;
use crate::ir;
use crate::releases::vocabulary;
use crate::support::digits::decimal;
use crate::support::error::{Fault, Result};
use lexer::{Kind, Lexer, Token};

/// Parses the function that a checked document describes.
pub(super) fn function<'a>(
    source: &'a [u8],
    document: Vec<Node<'a>>,
    module: &mut ir::Module,
    global: ir::Global,
    context: Context<'a>,
) -> Result<Function<'a>> {
    let header = Value::root(&document);
    let text = header.get("body");
    if text.shape() != Shape::Block && !text.text().is_empty() {
        return Err(Fault::unsupported(text.offset(), "a body must be a block that follows `|`"));
    }
    let subtarget = module.subtarget(global, context);
    let hardware = Hardware::new(subtarget, module, global, context);
    let mut parser = Parser {
        source,
        lexer: Lexer::new(&source[..text.offset() + text.text().len()], text.offset()),
        token: Token { kind: Kind::End, text: b"", offset: text.offset() },
        context,
        column: Column::of(context.dialect),
        module,
        global,
        subtarget,
        body: Body::default(),
        names: Names::default(),
    };
    parser.reserve(text.text().len());
    parser.header(header)?;
    let graph = parser.blocks()?;
    parser.check_registers(header)?;
    let body = parser.body;
    Ok(Function { document, global, subtarget, hardware, body, graph })
}

struct Parser<'a, 'm> {
    source: &'a [u8],
    lexer: Lexer<'a>,
    token: Token<'a>,
    context: Context<'a>,
    column: Column,
    module: &'m mut ir::Module,
    global: ir::Global,
    subtarget: Subtarget,
    body: Body<'a>,
    names: Names<'a>,
}

/// What the source's numbers and names stand for.
#[derive(Default)]
struct Names<'a> {
    /// By spelling, without leading zeros.
    registers: FxHashMap<&'a [u8], Virtual>,
    blocks: FxHashMap<u32, Block>,
    /// Every mention of a block, to be checked once all are known.
    block_mentions: Vec<Token<'a>>,
    /// The printed number, and the name, of each object in the frame, pool or jump table.
    objects: FxHashMap<(Kind, u32), (usize, Span)>,
    machine_metadata: FxHashSet<u32>,
}

impl<'a> Parser<'a, '_> {
    /// Makes room for a body of this many bytes. It is capped, as tests are mostly comments.
    fn reserve(&mut self, bytes: usize) {
        let instructions = (bytes / 40).min(256);
        self.body.instructions.reserve(instructions);
        self.body.operands.reserve(3 * instructions);
        self.body.texts.reserve(4 * instructions);
        self.body.registers = Vec::with_capacity(instructions).into();
        self.names.registers.reserve(instructions);
        self.body.blocks = Vec::with_capacity(instructions / 3).into();
        self.names.blocks.reserve(instructions / 3);
        self.names.block_mentions.reserve(instructions / 2);
    }

    /// Moves on, and returns the token that it leaves.
    #[inline]
    fn advance(&mut self) -> Result<Token<'a>> {
        let left = self.token;
        self.lexer.next(&mut self.token)?;
        Ok(left)
    }

    /// Moves on to the first token at or after an offset.
    fn resume_at(&mut self, offset: usize) -> Result<()> {
        self.lexer.seek(offset);
        self.advance().map(drop)
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::invalid(self.token.offset, message)
    }

    fn is_at(&self, mark: u8) -> bool {
        matches!(self.token.kind, Kind::Mark(own) if own == mark)
    }

    fn is_at_line_end(&self) -> bool {
        matches!(self.token.kind, Kind::Newline | Kind::End)
    }

    /// The current token if it is a word, and otherwise nothing.
    fn word(&self) -> &'a [u8] {
        if self.token.kind == Kind::Word { self.token.text } else { b"" }
    }

    #[inline]
    fn eat(&mut self, mark: u8) -> Result<bool> {
        if self.is_at(mark) { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn eat_word(&mut self, word: &str) -> Result<bool> {
        if self.word() == word.as_bytes() { self.advance().map(|_| true) } else { Ok(false) }
    }

    #[inline]
    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark)? { Ok(()) } else { Err(self.missing(mark)) }
    }

    #[cold]
    fn missing(&self, mark: u8) -> Fault {
        self.fault(format!("expected '{}'", char::from(mark)))
    }

    /// Takes a token of one kind, or fails with "expected `what`".
    fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.token.kind == kind {
            self.advance()
        } else {
            Err(self.fault(format!("expected {what}")))
        }
    }

    /// Takes a decimal number that is not negative.
    fn unsigned<T: TryFrom<u64>>(&mut self, what: &str) -> Result<T> {
        match self.token.kind {
            Kind::Integer => self.bit_pattern(what),
            _ => Err(self.fault(format!("expected {what}"))),
        }
    }

    /// Takes a decimal or hexadecimal number that is not negative.
    fn bit_pattern<T: TryFrom<u64>>(&mut self, what: &str) -> Result<T> {
        let text = self.token.text;
        let number = match self.token.kind {
            Kind::Integer if !text.starts_with(b"-") => decimal(text),
            Kind::Hexadecimal => {
                str::from_utf8(&text[2..]).ok().and_then(|hex| u64::from_str_radix(hex, 16).ok())
            }
            _ => return Err(self.fault(format!("expected {what}"))),
        };
        let number = fit(number, self.token.offset)?;
        self.advance()?;
        Ok(number)
    }

    /// Whether the release knows the current keyword.
    fn knows_word(&self) -> bool {
        self.context.dialect.accepts(vocabulary::mir_keyword(self.token.text))
    }

    fn emit(&mut self, text: impl AsRef<[u8]>) {
        self.body.texts.extend_from_slice(text.as_ref());
    }

    /// The text that `write` emits, and its result.
    fn capture<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Span)> {
        let start = self.body.texts.len();
        let result = write(self)?;
        Ok((result, Span::new(start, self.body.texts.len())))
    }
}

fn fit<T: TryFrom<u64>>(number: Option<u64>, offset: usize) -> Result<T> {
    number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
        Fault::invalid(offset, format!("expected {}-bit integer (too large)", 8 * size_of::<T>()))
    })
}

/// Splits the `3.name` of a block or a stack object.
fn number_and_name(token: Token<'_>) -> Result<(u32, &[u8])> {
    let digits = token.text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let number = fit(decimal(&token.text[..digits]), token.offset)?;
    Ok((number, token.text.get(digits + 1..).unwrap_or_default()))
}

/// A name without its quotes and escapes.
fn unquote(text: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    match text {
        [b'"', inner @ .., b'"'] => ir::unescape(inner),
        _ => text.into(),
    }
}

/// Looks up the IR value that a token such as `%ir.3` or `@"a b"` refers to.
fn look_up<T>(token: Token<'_>, find: impl FnOnce(ir::Reference<'_>) -> Option<T>) -> Option<T> {
    match decimal(token.text) {
        Some(number) => find(ir::Reference::Numbered(number.try_into().ok()?)),
        None => find(ir::Reference::Named(&unquote(token.text))),
    }
}
