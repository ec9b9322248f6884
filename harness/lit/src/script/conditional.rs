//! `%if CONDITION %{ TEXT %} %else %{ TEXT %}`.

use std::collections::BTreeSet;

use super::Problem;
use super::boolean::{self, NESTING_LIMIT};

const IF: &str = "%if ";
const OPEN: &str = "%{";
const CLOSE: &str = "%}";

/// Replaces each conditional in `line` by the branch that `features` select.
pub(super) fn resolve(line: String, features: &BTreeSet<String>) -> Result<String, Problem> {
    if !line.contains(IF) {
        return Ok(line);
    }
    Resolver { rest: &line, features }.text(0)
}

struct Resolver<'a> {
    rest: &'a str,
    features: &'a BTreeSet<String>,
}

impl Resolver<'_> {
    /// Reads to the end of the line or, within a branch, up to the `%}` that closes it.
    fn text(&mut self, depth: usize) -> Result<String, Problem> {
        if depth > NESTING_LIMIT {
            return Err(Problem::Nesting);
        }
        let mut output = String::new();
        loop {
            let (plain, rest) = self.rest.split_at(self.rest.find('%').unwrap_or(self.rest.len()));
            output.push_str(plain);
            self.rest = rest;
            if rest.is_empty() || (depth > 0 && rest.starts_with(CLOSE)) {
                return Ok(output);
            } else if let Some(rest) = rest.strip_prefix(IF) {
                output.push_str(&self.conditional(rest, depth)?);
            } else {
                output.push('%');
                self.rest = &rest[1..];
            }
        }
    }

    fn conditional(&mut self, after_if: &str, depth: usize) -> Result<String, Problem> {
        let length =
            after_if.find(OPEN).ok_or(Problem::MissingBrace { token: OPEN, keyword: "%if" })?;
        self.rest = &self.rest[IF.len() + length..];
        let then = self.branch("%if", depth)?;
        let mut otherwise = String::new();
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest.trim_start();
            otherwise = self.branch("%else", depth)?;
        }
        let features = self.features.iter().map(String::as_str);
        Ok(if boolean::evaluate(&after_if[..length], features)? { then } else { otherwise })
    }

    fn branch(&mut self, keyword: &'static str, depth: usize) -> Result<String, Problem> {
        let missing = |token| Problem::MissingBrace { token, keyword };
        self.rest = self.rest.strip_prefix(OPEN).ok_or_else(|| missing(OPEN))?;
        let text = self.text(depth + 1)?;
        self.rest = self.rest.strip_prefix(CLOSE).ok_or_else(|| missing(CLOSE))?;
        Ok(text)
    }
}
