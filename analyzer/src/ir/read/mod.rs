//! A recursive-descent parser that checks types as it goes, as LLVM's does.
//!
//! This file holds the parser's state and its helpers for tokens. Each other file reads one part
//! of the language.

mod attributes;
mod calls;
mod constants;
mod debug_info;
mod function;
mod globals;
mod instructions;
pub(super) mod lexer;
mod memory;
mod metadata;
mod pointers;
mod top_level;
mod types;

use rustc_hash::FxHashMap;

use super::model::MAX_NESTING;
use super::model::attribute::Attribute;
use super::model::body::Body;
use super::model::constant::Const;
use super::model::keyword::Keyword;
use super::model::metadata::Node;
use super::model::module::Module;
use super::model::text::{Spelling, Symbol, unescape};
use crate::frontend::Context;
use crate::releases::{Dialect, Releases, changes, vocabulary};
use crate::support::digits::parse_number;
use crate::support::error::{Fault, Result};
use lexer::{Flaw, Lexer, Token};

/// Reads a typed constant from the start of `text`, and says how many bytes it takes.
pub fn read_constant(
    module: &mut Module,
    text: &[u8],
    context: Context<'_>,
) -> Result<(Const, usize)> {
    Parser::new(text, module, context).fragment(Parser::typed_constant)
}

/// The same for a metadata node.
pub fn read_metadata(
    module: &mut Module,
    text: &[u8],
    context: Context<'_>,
) -> Result<(Node, usize)> {
    Parser::new(text, module, context).fragment(Parser::node)
}

/// Reads text into a module.
pub struct Parser<'a> {
    lexer: Lexer<'a>,
    module: &'a mut Module,
    context: Context<'a>,
    depth: usize,
    /// The function that is being read.
    body: Body,
    scope: function::Scope,
    type_names: FxHashMap<Spelling, types::TypeName>,
    attribute_groups: FxHashMap<u32, Vec<Attribute>>,
    /// Reused for each list of attributes.
    attribute_buffer: Vec<Attribute>,
    references: top_level::References,
    next_global_number: u32,
    /// An instruction's last comma turned out to introduce an attachment.
    has_pending_comma: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a [u8], module: &'a mut Module, context: Context<'a>) -> Self {
        Self {
            lexer: Lexer::new(text),
            module,
            context,
            depth: 0,
            body: Body::default(),
            scope: function::Scope::default(),
            type_names: FxHashMap::default(),
            attribute_groups: FxHashMap::default(),
            attribute_buffer: Vec::new(),
            references: top_level::References::default(),
            next_global_number: 0,
            has_pending_comma: false,
        }
    }

    /// Reads one item that may mention only what the module has, and says where it ends.
    fn fragment<T>(mut self, parse: fn(&mut Self) -> Result<T>) -> Result<(T, usize)> {
        let known = |module: &Module| (module.globals.len(), module.nodes.numbered.len());
        let before = known(self.module);
        let parsed = parse(&mut self)?;
        require(known(self.module) == before, 0, "use of an undefined value or metadata node")?;
        Ok((parsed, self.lexer.previous_end))
    }

    fn offset(&self) -> u32 {
        self.lexer.offset as u32
    }

    fn accepts(&self, syntax: Releases) -> bool {
        self.context.dialect.accepts(syntax)
    }

    /// Whether the release has the current keyword.
    fn knows_word(&self) -> bool {
        self.accepts(vocabulary::ir_keyword(self.lexer.text))
    }

    /// Refuses the current keyword if the release does not have it.
    fn require_known_word(&self) -> Result<()> {
        self.require_release(vocabulary::ir_keyword(self.lexer.text))
    }

    fn require_release(&self, syntax: Releases) -> Result<()> {
        if self.accepts(syntax) {
            return Ok(());
        }
        let (word, release) = (self.lexer.text.escape_ascii(), self.context.dialect.release);
        invalid(self.offset(), format!("LLVM {release} does not know '{word}'"))
    }

    #[cold]
    fn expected<T>(&self, what: &str) -> Result<T> {
        let message = match self.lexer.token {
            Token::Invalid(Flaw::OpenComment) => "unterminated comment".to_owned(),
            Token::Invalid(Flaw::OpenString) => "end of file in string constant".to_owned(),
            _ => format!("expected {what}"),
        };
        invalid(self.offset(), message)
    }

    /// Runs `parse` one level deeper, within the limit that keeps the stack small.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(self.offset()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    #[inline]
    fn at(&self, punctuation: u8) -> bool {
        self.lexer.token == Token::Punctuation(punctuation)
    }

    #[inline]
    fn advance_if(&mut self, matches: bool) -> bool {
        if matches {
            self.lexer.advance();
        }
        matches
    }

    #[inline]
    fn eat(&mut self, punctuation: u8) -> bool {
        self.advance_if(self.at(punctuation))
    }

    #[inline]
    fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) {
            return Ok(());
        }
        self.expected(&format!("'{}'", char::from(punctuation)))
    }

    /// The current word, or nothing.
    #[inline]
    fn word(&self) -> &'a [u8] {
        if self.lexer.token == Token::Word { self.lexer.text } else { b"" }
    }

    #[inline]
    fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word.as_bytes())
    }

    #[inline]
    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("'{word}'")) }
    }

    #[inline]
    fn eat_keyword<K: Keyword>(&mut self) -> Option<K> {
        K::parse(self.word()).inspect(|_| self.lexer.advance())
    }

    fn keyword<K: Keyword>(&mut self, what: &str) -> Result<K> {
        self.require_known_word()?;
        self.eat_keyword().map_or_else(|| self.expected(what), Ok)
    }

    /// The text of the current token, which must be of the given kind.
    #[inline]
    fn take(&mut self, token: Token, what: &str) -> Result<&'a [u8]> {
        let text = self.lexer.text;
        if self.advance_if(self.lexer.token == token) { Ok(text) } else { self.expected(what) }
    }

    /// The digits of the current token, whatever its kind.
    #[inline]
    fn digits<N: TryFrom<u64>>(&mut self) -> Result<N> {
        let Some(number) = parse_number(self.lexer.text) else {
            return self.expected("a number that is neither negative nor too large");
        };
        self.lexer.advance();
        Ok(number)
    }

    #[inline]
    fn number<N: TryFrom<u64>>(&mut self) -> Result<N> {
        match self.lexer.text {
            _ if self.lexer.token != Token::Integer => self.expected("integer"),
            [b'u', ..] => {
                let (offset, value) = (self.offset(), self.big_integer()?);
                let number = u64::try_from(value).ok().and_then(|it| N::try_from(it).ok());
                number.map_or_else(|| invalid(offset, "this number is too large"), Ok)
            }
            _ => self.digits(),
        }
    }

    /// The text of the current token, unescaped and interned.
    #[inline]
    fn symbol(&mut self) -> Symbol {
        let symbol = self.module.symbols.intern(&unescape(self.lexer.text));
        self.lexer.advance();
        symbol
    }

    fn string(&mut self) -> Result<Symbol> {
        if self.lexer.token != Token::String {
            return self.expected("string constant");
        }
        Ok(self.symbol())
    }

    /// The current local, global or label.
    #[inline]
    fn spelling(&mut self) -> Result<Spelling> {
        match self.lexer.token {
            Token::LocalNumber | Token::GlobalNumber | Token::NumberLabel => {
                Ok(Spelling::Numbered(self.digits()?))
            }
            _ if !self.lexer.is_quoted() => {
                let name = self.module.symbols.intern(self.lexer.text);
                self.lexer.advance();
                Ok(Spelling::Named(name))
            }
            _ if unescape(self.lexer.text).contains(&0) => {
                invalid(self.offset(), "NUL character is not allowed in names")
            }
            _ => Ok(Spelling::Named(self.symbol())),
        }
    }

    fn at_local(&self) -> bool {
        matches!(self.lexer.token, Token::LocalName | Token::LocalNumber)
    }

    fn at_global(&self) -> bool {
        matches!(self.lexer.token, Token::GlobalName | Token::GlobalNumber)
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let parsed = parse(self)?;
        self.expect(b')')?;
        Ok(parsed)
    }

    /// Reads items with commas between them, up to and including `close`.
    #[inline]
    fn each_until(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }

    fn list_until<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each_until(close, |parser| item(parser).map(|parsed| items.push(parsed)))?;
        Ok(items)
    }
}

#[cold]
fn invalid<T>(offset: u32, message: impl Into<String>) -> Result<T> {
    Err(Fault::invalid(offset as usize, message))
}

#[inline]
fn require(condition: bool, offset: u32, message: &str) -> Result<()> {
    if condition { Ok(()) } else { invalid(offset, message) }
}

#[cold]
fn too_deep(offset: u32) -> Fault {
    Fault::unsupported(offset as usize, format!("nested more than {MAX_NESTING} levels deep"))
}

/// Takes the next number for an unnamed value. The source may not go back.
fn claim_number(
    next: &mut u32,
    written: Option<Spelling>,
    dialect: Dialect,
    offset: u32,
) -> Result<Spelling> {
    let number = match written {
        Some(named @ Spelling::Named(_)) => return Ok(named),
        Some(Spelling::Numbered(number)) if number < *next => {
            return invalid(offset, format!("value expected to be numbered '{next}' or greater"));
        }
        Some(Spelling::Numbered(number))
            if number > *next && !dialect.accepts(changes::GAPS_IN_NUMBERS) =>
        {
            return invalid(offset, format!("value expected to be numbered '{next}'"));
        }
        Some(Spelling::Numbered(number)) => number,
        None => *next,
    };
    *next = number.saturating_add(1);
    Ok(Spelling::Numbered(number))
}
