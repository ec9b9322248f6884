//! Reads a numeric block: `%format, NAME: == expression`, where every part is optional.

use bstr::ByteSlice;

use super::format::{Format, Notation};
use super::{Block, Expression, Operation, Term, TermKind, parse_digits, radix_prefix};
use crate::cursor::{Cursor, ErrorClass, Parsed};
use crate::limits::{Limit, MAX_DIGITS, MAX_NESTING};
use crate::source::Span;
use crate::variables::{Names, VariableId, at_name, parse_name};

/// The two spellings of a numeric block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// `[[#...]]`.
    Full,
    /// `[[@LINE]]`, with at most one decimal offset.
    LegacyLine,
}

/// Reads all of `cursor`. `line` is that of the directive, if the block is in the check file.
pub(crate) fn parse_block<'a>(
    mut cursor: Cursor<'a>,
    syntax: Syntax,
    line: Option<usize>,
    names: &mut Names<'a>,
) -> Parsed<Block> {
    let text = cursor.span();
    let (explicit, precision) = format_specifier(&mut cursor)?;
    let definition = cursor.take_through(b':');
    let parser = ExpressionParser { cursor, syntax, line, names, terms: Vec::new(), depth: 0 };
    let expression = parser.parse()?;
    let format = match (explicit, &expression) {
        (None, Some(expression)) => implicit_format(expression, &cursor, names)?,
        _ => explicit,
    };
    let format = format.unwrap_or(Format { precision, ..Format::default() });
    let defines = definition.map(|name| define(name, format, line, names)).transpose()?;
    Ok(Block { text, format, defines, expression })
}

fn fail<T>(offset: usize, message: impl Into<Vec<u8>>) -> Parsed<T> {
    Err(ErrorClass::Expression.at(offset, message))
}

/// Reads through the comma after a format. Returns the format, and a precision that stands alone.
fn format_specifier(cursor: &mut Cursor) -> Parsed<(Option<Format>, usize)> {
    const MALFORMED: &str = "invalid matching format specification in expression";

    // A comma after a parenthesis separates arguments.
    let has_format = cursor.rest().iter().find(|byte| b",(".contains(byte)) == Some(&b',');
    let Some(mut specifier) = has_format.then(|| cursor.take_through(b',')).flatten() else {
        return Ok((None, 0));
    };
    specifier.skip_blanks();
    specifier.trim_end();
    if !specifier.eat("%") {
        return fail(specifier.offset(), MALFORMED);
    }
    let flag = specifier.offset();
    let prefixed = specifier.eat("#");
    let precision = if specifier.eat(".") { precision(&mut specifier)? } else { 0 };
    let notation = Notation::ALL.into_iter().find(|notation| specifier.eat(notation.letter()));
    if notation.is_none() && !specifier.is_empty() {
        return fail(specifier.offset(), "invalid format specifier in expression");
    }
    if prefixed && notation.is_none_or(|notation| notation.radix() != 16) {
        return fail(flag, "alternate form only supported for hex values");
    }
    specifier.skip_blanks();
    if !specifier.is_empty() {
        return fail(specifier.offset(), MALFORMED);
    }
    Ok((notation.map(|notation| Format { notation, precision, prefixed }), precision))
}

fn precision(cursor: &mut Cursor) -> Parsed<usize> {
    let digits = cursor.take_while(|byte| byte.is_ascii_digit());
    match digits.rest().to_str_lossy().parse() {
        Ok(precision) if precision <= MAX_DIGITS => Ok(precision),
        Ok(_) => Err(Limit::Digits.at(digits.offset())),
        Err(_) => fail(digits.offset(), "invalid precision in format specifier"),
    }
}

/// Part of an expression, while its format is worked out.
#[derive(Clone, Copy, Default)]
struct Operand {
    span: Span,
    format: Option<Format>,
    /// Whether a conflict within it has been reported.
    conflicted: bool,
}

/// The format that an expression's variables share.
fn implicit_format(
    expression: &Expression,
    text: &Cursor,
    names: &Names,
) -> Parsed<Option<Format>> {
    let (mut operands, mut errors) = (Vec::<Operand>::new(), Vec::new());
    for &Term { ref kind, span } in &expression.terms {
        let (format, conflicted) = match *kind {
            TermKind::Literal(_) => (None, false),
            TermKind::Variable(id) => (names.format_of(id), false),
            TermKind::Line(_) => (Some(Format::default()), false),
            TermKind::Operation(_) => {
                let (right, left) = operands.pop().zip(operands.pop()).unwrap_or_default();
                let inherited = left.conflicted || right.conflicted;
                let conflict = describe_conflict(left, right, text).filter(|_| !inherited);
                let conflicted = inherited || conflict.is_some();
                if let Some(message) = conflict {
                    errors.extend(ErrorClass::Expression.at(span.start, message));
                }
                (left.format.or(right.format), conflicted)
            }
        };
        operands.push(Operand { span, format, conflicted });
    }
    if errors.is_empty() { Ok(operands.pop().and_then(|whole| whole.format)) } else { Err(errors) }
}

fn describe_conflict(left: Operand, right: Operand, text: &Cursor) -> Option<String> {
    let (one, other) = left.format.zip(right.format).filter(|(one, other)| one != other)?;
    let quote = |span, format: Format| {
        format!("'{}' (%{})", text.slice(span).as_bstr(), format.notation.letter())
    };
    Some(format!(
        "implicit format conflict between {} and {}, need an explicit format specifier",
        quote(left.span, one),
        quote(right.span, other)
    ))
}

fn define<'a>(
    mut cursor: Cursor<'a>,
    format: Format,
    line: Option<usize>,
    names: &mut Names<'a>,
) -> Parsed<VariableId> {
    cursor.skip_blanks();
    let name = parse_name(&mut cursor)?;
    if name.starts_with("@") {
        return fail(name.offset(), "definition of pseudo numeric variable unsupported");
    }
    names.reserve_for_number(name)?;
    cursor.skip_blanks();
    if !cursor.is_empty() {
        return fail(cursor.offset(), "unexpected characters after numeric variable name");
    }
    let id = names.number(name.rest(), format, line);
    if names.format_of(id) != Some(format) {
        return fail(cursor.offset(), "format different from previous variable definition");
    }
    Ok(id)
}

struct ExpressionParser<'a, 'n> {
    cursor: Cursor<'a>,
    syntax: Syntax,
    line: Option<usize>,
    names: &'n mut Names<'a>,
    terms: Vec<Term>,
    depth: usize,
}

impl<'a> ExpressionParser<'a, '_> {
    fn parse(mut self) -> Parsed<Option<Expression>> {
        self.cursor.skip_blanks();
        let constrained = self.cursor.eat("==");
        self.cursor.skip_blanks();
        match self.cursor.is_empty() {
            true if constrained => {
                return self.fail("empty numeric expression should not have a constraint");
            }
            true => return Ok(None),
            false => self.cursor.trim_end(),
        }
        let start = self.cursor.offset();
        self.operand(if constrained { "" } else { "matching constraint or " })?;
        while !self.cursor.is_empty() {
            self.cursor.skip_blanks();
            self.operation(start)?;
            if self.syntax == Syntax::LegacyLine && !self.cursor.is_empty() {
                let rest = self.cursor.rest();
                return self
                    .fail([b"unexpected characters at end of expression '", rest, b"'"].concat());
            }
        }
        Ok(Some(Expression { terms: self.terms }))
    }

    /// Reads `+` or `-` and the operand after it. Messages quote the result from `start` on.
    fn operation(&mut self, start: usize) -> Parsed<()> {
        let operation = if self.cursor.eat("+") {
            Operation::Add
        } else if self.cursor.eat("-") {
            Operation::Subtract
        } else {
            return self
                .fail([b"unsupported operation '", &self.cursor.rest()[..1], b"'"].concat());
        };
        self.require_operand()?;
        match self.syntax {
            Syntax::Full => self.operand("")?,
            Syntax::LegacyLine if self.cursor.starts_with("(") => {
                return self.fail("parenthesized expression not permitted here");
            }
            Syntax::LegacyLine => self.literal("")?,
        }
        self.push(TermKind::Operation(operation), self.cursor.since(start));
        Ok(())
    }

    /// `or_else` names what else was allowed here, for the message if there is no operand.
    fn operand(&mut self, or_else: &str) -> Parsed<()> {
        if self.cursor.eat("(") {
            return self.nested(Self::parenthesized);
        }
        if !at_name(&self.cursor) {
            return self.literal(or_else);
        }
        let name = parse_name(&mut self.cursor)?;
        let mut after = self.cursor;
        after.skip_blanks();
        if !after.eat("(") {
            return self.variable(name);
        }
        if self.syntax == Syntax::LegacyLine {
            return fail(name.offset(), "unexpected function call");
        }
        self.cursor = after;
        self.nested(|this| this.call(name))
    }

    fn variable(&mut self, name: Cursor<'a>) -> Parsed<()> {
        let kind = match name.rest() {
            b"@LINE" => TermKind::Line(self.line),
            pseudo @ [b'@', ..] => {
                let message = format!("invalid pseudo numeric variable '{}'", pseudo.as_bstr());
                return fail(name.offset(), message);
            }
            _ => TermKind::Variable(self.names.use_number(name, self.line)?),
        };
        self.push(kind, name.span());
        Ok(())
    }

    fn literal(&mut self, or_else: &str) -> Parsed<()> {
        let start = self.cursor.offset();
        let negative = self.cursor.eat("-");
        let unsigned = self.cursor.offset();
        let (radix, prefix) = match self.syntax {
            Syntax::Full => radix_prefix(self.cursor.rest()),
            Syntax::LegacyLine => (10, 0),
        };
        self.cursor.take(prefix);
        // As in LLVM, a prefix with no digits is 0, provided that something follows it.
        let at_end = self.cursor.is_empty();
        let digits = self.cursor.take_while(|byte| char::from(byte).is_digit(radix));
        if at_end || self.cursor.offset() == unsigned {
            return fail(start, format!("invalid {or_else}operand format"));
        }
        let value =
            parse_digits(digits.rest(), radix, negative).map_err(|limit| limit.at(start))?;
        self.push(TermKind::Literal(value), self.cursor.since(start));
        Ok(())
    }

    fn parenthesized(&mut self) -> Parsed<()> {
        self.require_operand()?;
        self.operand("")?;
        while !self.at_any(b")") {
            self.operation(self.cursor.offset())?;
        }
        match self.cursor.eat(")") {
            true => Ok(()),
            false => self.fail("missing ')' at end of nested expression"),
        }
    }

    fn call(&mut self, function: Cursor<'a>) -> Parsed<()> {
        let name = function.rest().as_bstr();
        let operation = match function.rest() {
            b"add" => Operation::Add,
            b"sub" => Operation::Subtract,
            b"mul" => Operation::Multiply,
            b"div" => Operation::Divide,
            b"max" => Operation::Max,
            b"min" => Operation::Min,
            _ => return fail(function.offset(), format!("call to undefined function '{name}'")),
        };
        let count = self.arguments()?;
        if !self.cursor.eat(")") {
            return self.fail("missing ')' at end of call expression");
        }
        if count != 2 {
            let message = format!("function '{name}' takes 2 arguments but {count} given");
            return fail(function.offset(), message);
        }
        // LLVM's messages quote the text after a call in place of the call.
        self.push(TermKind::Operation(operation), self.cursor.span());
        Ok(())
    }

    fn arguments(&mut self) -> Parsed<usize> {
        let mut count = 0;
        let mut more = !self.at_any(b")");
        while more {
            if matches!(self.cursor.peek(), Some(b',' | b')')) {
                return self.fail("missing argument");
            }
            let start = self.cursor.offset();
            self.operand("")?;
            while !self.at_any(b",)") {
                self.operation(start)?;
            }
            count += 1;
            more = self.cursor.eat(",") && !self.at_any(b"");
        }
        Ok(count)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.depth == MAX_NESTING {
            return Err(Limit::Nesting.at(self.cursor.offset()));
        }
        self.depth += 1;
        parse(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn require_operand(&mut self) -> Parsed<()> {
        if self.at_any(b"") { self.fail("missing operand in expression") } else { Ok(()) }
    }

    /// Skips blanks, and says whether the end or one of `bytes` comes next.
    fn at_any(&mut self, bytes: &[u8]) -> bool {
        self.cursor.skip_blanks();
        self.cursor.peek().is_none_or(|byte| bytes.contains(&byte))
    }

    fn push(&mut self, kind: TermKind, span: Span) {
        self.terms.push(Term { kind, span });
    }

    fn fail<T>(&self, message: impl Into<Vec<u8>>) -> Parsed<T> {
        fail(self.cursor.offset(), message)
    }
}
