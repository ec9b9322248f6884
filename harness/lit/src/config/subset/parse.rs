//! Parses the subset of Python that short configuration files are written in.

use std::mem;

use super::lex::{Line, Token};
use super::{Refusal, Unknown};
use crate::config::value::{Shape, Value};

/// How deeply blocks and expressions may nest. Anything deeper is left to Python.
const NESTING_LIMIT: usize = 60;

const KEYWORDS: &str = "and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while \
    with yield";

#[derive(Debug)]
pub(super) struct Statement<'a> {
    pub(super) line: usize,
    pub(super) kind: StatementKind<'a>,
}

#[derive(Debug)]
pub(super) enum StatementKind<'a> {
    /// Each local name with the dotted name that it stands for, and the module to import.
    Import(Vec<(&'a str, String, String)>),
    /// A function's name. Its body is left unread, and a call to it is refused.
    Define(&'a str),
    Assign(Expression<'a>, Expression<'a>),
    /// `+=` or `|=`.
    Update(Expression<'a>, &'a str, Expression<'a>),
    Evaluate(Expression<'a>),
    /// Each condition with its block. That of `else` is `True`.
    If(Vec<(Expression<'a>, Vec<Statement<'a>>)>),
    For(&'a str, Expression<'a>, Vec<Statement<'a>>),
}

#[derive(Debug)]
pub(super) enum Expression<'a> {
    Constant(Value),
    Name(&'a str),
    Collection(Shape, Vec<Self>),
    Dict(Vec<(Self, Self)>),
    Attribute(Box<Self>, &'a str),
    Index(Box<Self>, Box<Self>),
    /// Each argument has its keyword, if any.
    Call(Box<Self>, Vec<(Option<&'a str>, Self)>),
    Not(Box<Self>),
    Binary(Box<Self>, &'a str, Box<Self>),
    /// The condition, then the value if it holds, then the value if not.
    Choice(Box<[Self; 3]>),
}

type Parsed<T> = Result<T, Unknown>;

pub(super) fn file<'a>(lines: &[Line<'a>]) -> Result<Vec<Statement<'a>>, Refusal> {
    let mut parser = Parser { lines, tokens: &[], number: 1, depth: 0 };
    parser.block("").map_err(|Unknown(what)| Refusal { line: parser.number, what })
}

struct Parser<'t, 'a> {
    /// The lines after the current one.
    lines: &'t [Line<'a>],
    /// What is left of the current line.
    tokens: &'t [Token<'a>],
    number: usize,
    depth: usize,
}

impl<'t, 'a> Parser<'t, 'a> {
    fn block(&mut self, indent: &str) -> Parsed<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        while self.lines.first().is_some_and(|line| line.indent.len() >= indent.len()) {
            if self.next_line().indent != indent {
                return Err("this indentation".into());
            }
            statements.push(self.statement(indent)?);
        }
        Ok(statements)
    }

    fn next_line(&mut self) -> &'t Line<'a> {
        let line = &self.lines[0];
        (self.lines, self.tokens, self.number) = (&self.lines[1..], &line.tokens, line.number);
        line
    }

    /// The `:` of a compound statement, and its block.
    fn body(&mut self, outer: &str) -> Parsed<Vec<Statement<'a>>> {
        self.expect(":")?;
        if !self.tokens.is_empty() {
            return Ok(vec![Statement { line: self.number, kind: self.simple_statement()? }]);
        }
        let first = self.lines.first().filter(|line| line.indent.len() > outer.len());
        let indent = first.ok_or("an empty block")?.indent;
        self.nested(|parser| parser.block(indent))
    }

    fn statement(&mut self, indent: &str) -> Parsed<Statement<'a>> {
        let line = self.number;
        let kind = if self.accept("if") {
            self.conditional(indent)?
        } else if self.accept("for") {
            let name = self.name()?;
            self.expect("in")?;
            StatementKind::For(name, self.expression()?, self.body(indent)?)
        } else if self.accept("def") {
            let name = self.name()?;
            let body = self.lines.iter().take_while(|line| line.indent.len() > indent.len());
            self.lines = &self.lines[body.count()..];
            StatementKind::Define(name)
        } else {
            self.simple_statement()?
        };
        Ok(Statement { line, kind })
    }

    fn conditional(&mut self, indent: &str) -> Parsed<StatementKind<'a>> {
        let mut branches = vec![(self.expression()?, self.body(indent)?)];
        while let Some(line) = self.lines.first().filter(|line| line.indent == indent)
            && let Token::Word(keyword @ ("elif" | "else")) = line.tokens[0]
        {
            self.tokens = &self.next_line().tokens[1..];
            if keyword == "else" {
                branches.push((Expression::Constant(true.into()), self.body(indent)?));
                break;
            }
            branches.push((self.expression()?, self.body(indent)?));
        }
        Ok(StatementKind::If(branches))
    }

    fn simple_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let kind = if self.accept("pass") {
            StatementKind::Evaluate(Expression::Constant(Value::None))
        } else if self.accept("import") {
            self.imports(None)?
        } else if self.accept("from") {
            let module = self.dotted_name()?.1;
            self.expect("import")?;
            self.imports(Some(&module))?
        } else {
            let left = self.expression()?;
            match self.accept_any(&["=", "+=", "|="]) {
                Some("=") => StatementKind::Assign(left, self.expression()?),
                Some(operator) => StatementKind::Update(left, &operator[..1], self.expression()?),
                None => StatementKind::Evaluate(left),
            }
        };
        if self.tokens.is_empty() { Ok(kind) } else { Err(self.unexpected()) }
    }

    fn imports(&mut self, from: Option<&str>) -> Parsed<StatementKind<'a>> {
        let mut imports = Vec::new();
        while imports.is_empty() || self.accept(",") {
            let (first, dotted) = self.dotted_name()?;
            imports.push(match from {
                Some(module) => (first, format!("{module}.{dotted}"), format!("{module}.{dotted}")),
                None => (first, first.to_owned(), dotted),
            });
        }
        Ok(StatementKind::Import(imports))
    }

    /// A name like `os.path`, and its first part.
    fn dotted_name(&mut self) -> Parsed<(&'a str, String)> {
        let first = self.name()?;
        let mut dotted = first.to_owned();
        while self.accept(".") {
            dotted.extend([".", self.name()?]);
        }
        Ok((first, dotted))
    }

    fn expression(&mut self) -> Parsed<Expression<'a>> {
        self.nested(|parser| {
            let value = parser.disjunction()?;
            if !parser.accept("if") {
                return Ok(value);
            }
            let condition = parser.disjunction()?;
            parser.expect("else")?;
            Ok(Expression::Choice(Box::new([condition, value, parser.expression()?])))
        })
    }

    fn disjunction(&mut self) -> Parsed<Expression<'a>> {
        self.chain("or", |parser| parser.chain("and", Self::negation))
    }

    fn negation(&mut self) -> Parsed<Expression<'a>> {
        if self.accept("not") {
            return Ok(Expression::Not(self.nested(Self::negation)?.into()));
        }
        let left = self.arithmetic()?;
        let (operator, negated) = match self.accept_any(&["==", "!=", "in", "not", "is"]) {
            None => return Ok(left),
            Some("!=") => ("==", true),
            Some("not") => self.expect("in").map(|()| ("in", true))?,
            Some("is") => ("is", self.accept("not")),
            Some(operator) => (operator, false),
        };
        let comparison = Expression::Binary(left.into(), operator, self.arithmetic()?.into());
        Ok(if negated { Expression::Not(comparison.into()) } else { comparison })
    }

    fn arithmetic(&mut self) -> Parsed<Expression<'a>> {
        self.chain("|", |parser| parser.chain("+", |parser| parser.chain("%", Self::postfix)))
    }

    /// Operands joined by one operator, from the left. Each makes the tree one level deeper.
    fn chain(
        &mut self,
        operator: &'static str,
        operand: fn(&mut Self) -> Parsed<Expression<'a>>,
    ) -> Parsed<Expression<'a>> {
        let (depth, mut left) = (self.depth, operand(self)?);
        while self.accept(operator) {
            self.descend()?;
            left = Expression::Binary(left.into(), operator, operand(self)?.into());
        }
        self.depth = depth;
        Ok(left)
    }

    fn postfix(&mut self) -> Parsed<Expression<'a>> {
        let (depth, mut value) = (self.depth, self.atom()?);
        while let Some(opener) = self.accept_any(&[".", "(", "["]) {
            self.descend()?;
            value = match opener {
                "." => Expression::Attribute(value.into(), self.name()?),
                "(" => Expression::Call(value.into(), self.list(")", Self::argument)?),
                _ => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    Expression::Index(value.into(), index.into())
                }
            };
        }
        self.depth = depth;
        Ok(value)
    }

    fn argument(&mut self) -> Parsed<(Option<&'a str>, Expression<'a>)> {
        let mut keyword = None;
        if let [Token::Word(name), Token::Word("="), rest @ ..] = self.tokens {
            (keyword, self.tokens) = (Some(*name), rest);
        }
        Ok((keyword, self.expression()?))
    }

    fn atom(&mut self) -> Parsed<Expression<'a>> {
        match self.accept_any(&["(", "[", "{", "True", "False", "None"]) {
            Some("(") => self.parenthesised(),
            Some("[") => Ok(Expression::Collection(Shape::List, self.list("]", Self::expression)?)),
            Some("{") => self.braced(),
            Some("None") => Ok(Expression::Constant(Value::None)),
            Some(truth) => Ok(Expression::Constant((truth == "True").into())),
            None => self.literal().map_or_else(|| self.name().map(Expression::Name), Ok),
        }
    }

    fn literal(&mut self) -> Option<Expression<'a>> {
        if let [Token::Word(digits), rest @ ..] = self.tokens {
            let number =
                digits.parse().ok().filter(|_| *digits == "0" || !digits.starts_with('0'))?;
            self.tokens = rest;
            return Some(Expression::Constant(Value::Int(number)));
        }
        let mut text = None::<String>;
        while let [Token::Str(piece), rest @ ..] = self.tokens {
            text.get_or_insert_default().push_str(piece);
            self.tokens = rest;
        }
        Some(Expression::Constant(text?.into()))
    }

    fn parenthesised(&mut self) -> Parsed<Expression<'a>> {
        let before = self.tokens;
        let mut items = self.list(")", Self::expression)?;
        let ends_in_comma =
            before[..before.len() - self.tokens.len() - 1].last() == Some(&Token::Word(","));
        Ok(match items.len() {
            1 if !ends_in_comma => items.remove(0),
            _ => Expression::Collection(Shape::Tuple, items),
        })
    }

    fn braced(&mut self) -> Parsed<Expression<'a>> {
        let entries = self.list("}", |parser| {
            let key = parser.expression()?;
            Ok((key, parser.accept(":").then(|| parser.expression()).transpose()?))
        })?;
        if !entries.is_empty() && entries.iter().all(|(_, value)| value.is_none()) {
            let items = entries.into_iter().map(|(item, _)| item);
            return Ok(Expression::Collection(Shape::Set, items.collect()));
        }
        let entries = entries.into_iter().map(|(key, value)| Some((key, value?)));
        Ok(Expression::Dict(entries.collect::<Option<_>>().ok_or("this dictionary")?))
    }

    /// Items with commas between them, and the bracket that closes them.
    fn list<T>(
        &mut self,
        closer: &'static str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(closer) {
            items.push(item(self)?);
            if !self.accept(",") {
                self.expect(closer)?;
                break;
            }
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.descend()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    /// Goes one level deeper, and returns the depth before.
    fn descend(&mut self) -> Parsed<usize> {
        let deeper = self.depth + 1;
        if deeper > NESTING_LIMIT {
            return Err("nesting this deep".into());
        }
        Ok(mem::replace(&mut self.depth, deeper))
    }

    fn name(&mut self) -> Parsed<&'a str> {
        match self.tokens {
            [Token::Word(word), rest @ ..]
                if word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                    && !KEYWORDS.split(' ').any(|keyword| keyword == *word) =>
            {
                self.tokens = rest;
                Ok(word)
            }
            _ => Err(self.unexpected()),
        }
    }

    fn accept_any(&mut self, words: &[&'static str]) -> Option<&'static str> {
        words.iter().copied().find(|word| self.accept(word))
    }

    fn accept(&mut self, word: &'static str) -> bool {
        let found = self.tokens.first() == Some(&Token::Word(word));
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expect(&mut self, word: &'static str) -> Parsed<()> {
        if self.accept(word) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Unknown {
        match self.tokens.first() {
            Some(Token::Word(word)) => Unknown(format!("`{word}`")),
            Some(_) => "this string".into(),
            None => "an unfinished statement".into(),
        }
    }
}
