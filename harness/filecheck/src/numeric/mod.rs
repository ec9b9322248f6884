//! Numeric blocks, `[[#%x,NAME:expression]]`: their formats, syntax and arithmetic.
//!
//! Numbers have no fixed width, so nothing overflows.

mod format;
mod parse;

use num_bigint::{BigInt, Sign};

pub(crate) use format::Format;
pub(crate) use parse::{Syntax, parse_block};

use crate::limits::{Limit, MAX_DIGITS};
use crate::source::Span;
use crate::variables::{Values, VariableId};

/// The contents of `[[#...]]` or of `[[@LINE...]]`.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// What lies between the `#` and the closing brackets.
    pub text: Span,
    pub format: Format,
    pub defines: Option<VariableId>,
    /// The number to match. Without one, any number in the format matches.
    pub expression: Option<Expression>,
}

/// An expression in postfix order, so that no length of it takes recursion.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub kind: TermKind,
    /// The text that messages quote for the operand that ends with this term.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum TermKind {
    Literal(BigInt),
    Variable(VariableId),
    /// `@LINE`, which has no value on the command line.
    Line(Option<usize>),
    Operation(Operation),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
}

/// Why a variable or an expression gives no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueError {
    /// The variable named here has no value.
    Undefined(Span),
    /// LLVM's word for a division by zero, and for a negative number in an unsigned format.
    Overflow,
    Limit(Limit),
}

impl Expression {
    /// The value, or every reason that there is none.
    pub fn evaluate(&self, values: &Values) -> Result<BigInt, Vec<ValueError>> {
        let mut operands: Vec<Option<BigInt>> = Vec::new();
        let mut errors = Vec::new();
        for Term { kind, span } in &self.terms {
            let value = match kind {
                TermKind::Literal(value) => Ok(value.clone()),
                TermKind::Variable(id) => {
                    values.number(*id).cloned().ok_or(ValueError::Undefined(*span))
                }
                TermKind::Line(line) => line.map(BigInt::from).ok_or(ValueError::Undefined(*span)),
                TermKind::Operation(operation) => {
                    let (right, left) = (operands.pop().flatten(), operands.pop().flatten());
                    let Some((left, right)) = left.zip(right) else {
                        operands.push(None);
                        continue;
                    };
                    operation.apply(left, right)
                }
            };
            operands.push(value.map_err(|error| errors.push(error)).ok());
        }
        operands.pop().flatten().ok_or(errors)
    }

    /// The variables that it reads.
    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.terms.iter().filter_map(|term| match term.kind {
            TermKind::Variable(id) => Some(id),
            _ => None,
        })
    }
}

impl Operation {
    fn apply(self, left: BigInt, right: BigInt) -> Result<BigInt, ValueError> {
        const BITS_PER_HEX_DIGIT: u64 = 4;
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide if right.sign() == Sign::NoSign => return Err(ValueError::Overflow),
            Self::Divide => left / right,
            Self::Max => left.max(right),
            Self::Min => left.min(right),
        };
        if result.bits() > BITS_PER_HEX_DIGIT * MAX_DIGITS as u64 {
            return Err(ValueError::Limit(Limit::Digits));
        }
        Ok(result)
    }
}

/// The value of digits that are all valid in `radix`.
fn parse_digits(digits: &[u8], radix: u32, negative: bool) -> Result<BigInt, Limit> {
    if digits.len() > MAX_DIGITS {
        return Err(Limit::Digits);
    }
    let magnitude = BigInt::parse_bytes(digits, radix).unwrap_or_default();
    Ok(if negative { -magnitude } else { magnitude })
}

/// The radix that the start of a number asks for, and how many bytes say so.
pub(crate) fn radix_prefix(number: &[u8]) -> (u32, usize) {
    match number {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', b'o', ..] => (8, 2),
        [b'0', b'0'..=b'9', ..] => (8, 1),
        _ => (10, 0),
    }
}
