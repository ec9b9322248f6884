//! The expressions over features in `REQUIRES:`, `UNSUPPORTED:`, `XFAIL:` and `%if`.

use super::Problem;
use crate::pattern::{self, Pattern, PatternError};

/// How deeply `!`, parentheses and `%if` may nest.
pub(super) const NESTING_LIMIT: usize = 200;

/// What is wrong with an expression. `None` is its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Mistake {
    #[error("couldn't parse text: '{0}'")]
    Text(String),
    #[error("expected: {}\nhave: {}", quote(*.0), quote(.1.as_deref()))]
    Expected(Option<&'static str>, Option<String>),
    #[error("expected: '!', '(', '{{{{', or identifier\nhave: {}", quote(.0.as_deref()))]
    NoOperand(Option<String>),
    #[error("nested more than {NESTING_LIMIT} deep")]
    Nesting,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

/// Evaluates `expression`. A name is true if it is one of `features`, or is `true`.
pub(super) fn evaluate<'a>(
    expression: &str,
    features: impl Iterator<Item = &'a str> + Clone,
) -> Result<bool, Problem> {
    let evaluate_tokens = |tokens: Vec<&str>| {
        let mut parser = Parser { tokens: &tokens, features, depth: 0 };
        let value = parser.any()?;
        parser.expect(None).map(|()| value)
    };
    let value = tokenize(expression).and_then(evaluate_tokens);
    value.map_err(|mistake| Problem::Expression(mistake, expression.to_owned()))
}

/// The names and patterns in `expression`.
pub(super) fn operands(expression: &str) -> Vec<&str> {
    let mut tokens = tokenize(expression).unwrap_or_default();
    tokens.retain(|token| !OPERATORS.contains(token));
    tokens
}

const OPERATORS: [&str; 5] = ["(", ")", "&&", "||", "!"];

fn tokenize(expression: &str) -> Result<Vec<&str>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = expression.trim();
    while !rest.is_empty() {
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
        let length = operator.map_or_else(|| operand_length(rest), |operator| operator.len());
        if length == 0 {
            return Err(Mistake::Text(rest.to_owned()));
        }
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn operand_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
        match take_regex(rest) {
            Some((_, after)) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

/// Splits off a leading `{{regex}}`.
fn take_regex(text: &str) -> Option<(&str, &str)> {
    let body = text.strip_prefix("{{")?;
    let first = body.chars().next()?.len_utf8();
    let length = first + body[first..].find("}}")?;
    Some((&body[..length], &body[length + 2..]))
}

/// The pattern for whole features that an operand with `{{regex}}` parts stands for.
fn operand_pattern(operand: &str) -> Pattern {
    let (mut source, mut rest) = (String::from(r"\A"), operand);
    while let Some(start) = rest.find("{{")
        && let Some((regex, after)) = take_regex(&rest[start..])
    {
        source.extend([&pattern::escape(&rest[..start]), "(?:", regex, ")"]);
        rest = after;
    }
    Pattern::new(source + &pattern::escape(rest) + r"\Z")
}

struct Parser<'t, F> {
    tokens: &'t [&'t str],
    features: F,
    depth: usize,
}

impl<'a, F: Iterator<Item = &'a str> + Clone> Parser<'_, F> {
    fn any(&mut self) -> Result<bool, Mistake> {
        let mut value = self.all()?;
        while self.accept("||") {
            value |= self.all()?;
        }
        Ok(value)
    }

    fn all(&mut self) -> Result<bool, Mistake> {
        let mut value = self.unary()?;
        while self.accept("&&") {
            value &= self.unary()?;
        }
        Ok(value)
    }

    fn unary(&mut self) -> Result<bool, Mistake> {
        self.depth += 1;
        if self.depth > NESTING_LIMIT {
            return Err(Mistake::Nesting);
        }
        let value = if self.accept("!") {
            !self.unary()?
        } else if self.accept("(") {
            let value = self.any()?;
            self.expect(Some(")"))?;
            value
        } else {
            self.operand()?
        };
        self.depth -= 1;
        Ok(value)
    }

    fn operand(&mut self) -> Result<bool, Mistake> {
        let next = self.tokens.first().copied();
        let Some(operand) = next.filter(|token| !OPERATORS.contains(token)) else {
            return Err(Mistake::NoOperand(next.map(str::to_owned)));
        };
        self.tokens = &self.tokens[1..];
        let mut features = self.features.clone().chain(["true"]);
        if !operand.contains("{{") {
            return Ok(features.any(|feature| feature == operand));
        }
        let pattern = operand_pattern(operand);
        features.try_fold(false, |found, feature| Ok(found || pattern.is_match(feature)?))
    }

    fn accept(&mut self, token: &str) -> bool {
        let found = self.tokens.first() == Some(&token);
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    /// `None` is the end of the expression.
    fn expect(&mut self, token: Option<&'static str>) -> Result<(), Mistake> {
        let next = self.tokens.split_off_first().copied();
        if next == token { Ok(()) } else { Err(Mistake::Expected(token, next.map(str::to_owned))) }
    }
}

fn quote(token: Option<&str>) -> String {
    token.map_or_else(|| "<end of expression>".to_owned(), |token| format!("'{token}'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(expression: &str) -> Result<bool, Problem> {
        evaluate(expression, ["a", "target=x86_64-linux", "c++"].into_iter())
    }

    #[test]
    fn operators_have_their_usual_precedence() {
        for (expression, value) in [
            ("true", true),
            ("c++ && !b", true),
            ("a || b && b", true),
            ("(a || b) && b", false),
            ("!!a", true),
            ("target={{.*}}-linux", true),
            ("target={{x86|arm}}", false),
            ("{{b|a}}", true),
        ] {
            assert_eq!(check(expression), Ok(value), "{expression}");
        }
    }

    #[test]
    fn malformed_expressions_are_errors() {
        let deep = "(".repeat(100_000);
        for expression in ["", "a b", "a &", "(a", "a)", "a ||", "*", "{{(}}", "{{a", &deep] {
            assert!(check(expression).is_err(), "{expression}");
        }
    }
}
