//! Python's regular expressions, which substitutions, features and filters are written in.
//!
//! Nearly all of them are a fixed text, perhaps between word boundaries and one-character
//! look-arounds (lit's `ToolSubst`). Those are matched directly. The rest are translated for
//! `fancy-regex`, and compiled only once a subject holds the text that they cannot match without.

use std::fmt::Write;
use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;
use std::sync::OnceLock;

use fancy_regex::{Captures, Regex};

/// How long a text may grow through replacement.
const LENGTH_LIMIT: usize = 16 << 20;

/// A regular expression in Python's syntax.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    /// Text that every match contains.
    literal: String,
    /// If the literal is the whole match: what must hold at each offset into it.
    assertions: Option<Vec<(usize, Assertion)>>,
    regex: OnceLock<Result<Regex, PatternError>>,
}

/// A regular expression that is malformed, or too costly to match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in the regular expression '{pattern}': {reason}")]
pub struct PatternError {
    pattern: String,
    reason: String,
}

#[derive(Clone, Debug)]
enum Assertion {
    WordBoundary,
    NotPrecededBy(String),
    NotFollowedBy(String),
}

impl Pattern {
    /// A pattern that ignores case, as lit's filters do.
    pub fn ignoring_case(source: &str) -> Result<Self, PatternError> {
        let pattern = Self::new(format!("(?i){source}"));
        match pattern.regex() {
            Ok(_) => Ok(pattern),
            Err(error) => Err(PatternError { pattern: source.to_owned(), ..error }),
        }
    }

    /// A malformed pattern is reported when it is first needed.
    pub(crate) fn new(source: String) -> Self {
        let (literal, assertions) = match parse_fixed(&source) {
            Some((literal, assertions)) => (literal, Some(assertions)),
            None => (required_prefix(&source), None),
        };
        Self { source, literal, assertions, regex: OnceLock::new() }
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> Result<bool, PatternError> {
        self.regex()?.is_match(text).map_err(|error| self.error(error))
    }

    /// Python's `re.sub`. `None` if nothing matched.
    pub(crate) fn replace(
        &self,
        text: &str,
        replacement: Replacement<'_>,
    ) -> Result<Option<String>, PatternError> {
        if !text.contains(&self.literal) {
            return Ok(None);
        }
        let (mut output, mut copied) = (None::<String>, 0);
        let mut splice = |found: Range<usize>, with: &str| {
            let output = output.get_or_insert_default();
            output.push_str(&text[copied..found.start]);
            output.push_str(with);
            copied = found.end;
            match output.len() > LENGTH_LIMIT {
                true => Err(self.error(format!("the text grows past {} MiB", LENGTH_LIMIT >> 20))),
                false => Ok(()),
            }
        };
        if let (Some(assertions), Replacement::Text(with)) = (&self.assertions, replacement) {
            let mut from = 0;
            while let Some(start) = text[from..].find(&self.literal).map(|offset| from + offset) {
                if assertions.iter().all(|(offset, check)| check.holds(text, start + offset)) {
                    from = start + self.literal.len();
                    splice(start..from, with)?;
                } else {
                    from = text.ceil_char_boundary(start + 1);
                }
            }
        } else {
            for captures in self.regex()?.captures_iter(text) {
                let captures = captures.map_err(|error| self.error(error))?;
                let Some(found) = captures.get(0) else { continue };
                match replacement {
                    Replacement::Text(with) => splice(found.range(), with)?,
                    Replacement::Template(template) => {
                        let with = expand(template, &captures).map_err(|why| self.error(why))?;
                        splice(found.range(), &with)?;
                    }
                }
            }
        }
        Ok(output.map(|output| output + &text[copied..]))
    }

    fn regex(&self) -> Result<&Regex, PatternError> {
        let compile = || Regex::new(&translate(&self.source)).map_err(|error| self.error(error));
        self.regex.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    fn error(&self, reason: impl ToString) -> PatternError {
        PatternError { pattern: self.source.clone(), reason: reason.to_string() }
    }
}

/// What takes the place of a match.
#[derive(Clone, Copy)]
pub(crate) enum Replacement<'a> {
    /// This text.
    Text(&'a str),
    /// This text, with `\1`, `\g<name>` and the like expanded.
    Template(&'a str),
}

/// Python's `re.escape`.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "()[]{}?*+-|^$\\.&~# \t\n\r".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

impl Assertion {
    fn holds(&self, text: &str, at: usize) -> bool {
        let (before, after) = (text[..at].chars().next_back(), text[at..].chars().next());
        let is_word = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || c == '_');
        match self {
            Self::WordBoundary => is_word(before) != is_word(after),
            Self::NotPrecededBy(set) => !before.is_some_and(|c| set.contains(c)),
            Self::NotFollowedBy(set) => !after.is_some_and(|c| set.contains(c)),
        }
    }
}

/// Splits a pattern that matches one fixed text into that text and its assertions.
fn parse_fixed(source: &str) -> Option<(String, Vec<(usize, Assertion)>)> {
    let (literal, assertions, rest) = parse_fixed_prefix(source);
    (rest.is_empty() && !literal.is_empty()).then_some((literal, assertions))
}

fn parse_fixed_prefix(source: &str) -> (String, Vec<(usize, Assertion)>, &str) {
    let (mut literal, mut assertions, mut rest) = (String::new(), Vec::new(), source);
    loop {
        if let Some((assertion, after)) = take_assertion(rest) {
            assertions.push((literal.len(), assertion));
            rest = after;
        } else if let Some((c, after)) = take_literal(rest) {
            literal.push(c);
            rest = after;
        } else {
            return (literal, assertions, rest);
        }
    }
}

/// The fixed text that a pattern starts with, unless an alternative can do without it.
fn required_prefix(source: &str) -> String {
    let (mut literal, _, rest) = parse_fixed_prefix(source);
    if rest.contains('|') {
        return String::new();
    }
    // A quantifier may follow the last character.
    literal.pop();
    literal
}

fn take_assertion(text: &str) -> Option<(Assertion, &str)> {
    if let Some(rest) = text.strip_prefix(r"\b") {
        return Some((Assertion::WordBoundary, rest));
    }
    let (make, mut rest): (fn(String) -> Assertion, _) = match text.strip_prefix("(?<!(") {
        Some(rest) => (Assertion::NotPrecededBy, rest),
        None => (Assertion::NotFollowedBy, text.strip_prefix("(?!(")?),
    };
    let mut set = String::new();
    loop {
        let (c, after) = take_literal(rest)?;
        set.push(c);
        match after.strip_prefix("))") {
            Some(after) => return Some((make(set), after)),
            None => rest = after.strip_prefix('|')?,
        }
    }
}

fn take_literal(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    let c = match chars.next()? {
        '\\' => chars.next().filter(|c| !c.is_ascii_alphanumeric())?,
        '{' if quantifier_length(text).is_some() => return None,
        '.' | '^' | '$' | '*' | '+' | '?' | '[' | '(' | ')' | '|' => return None,
        c => c,
    };
    Some((c, chars.as_str()))
}

/// The length of a leading `{m,n}`. Any other brace is an ordinary character in Python.
fn quantifier_length(text: &str) -> Option<usize> {
    let body = text.strip_prefix('{')?;
    let length = body.find(|c: char| !c.is_ascii_digit() && c != ',')?;
    let is_count = length > 0 && body[..length].matches(',').count() <= 1;
    (is_count && body[length..].starts_with('}')).then_some(length + 2)
}

/// Respells what Python and `fancy-regex` read differently.
fn translate(source: &str) -> String {
    let mut output = String::with_capacity(source.len());
    let mut rest = source;
    while let Some(c) = rest.chars().next() {
        if let Some(length) = quantifier_length(rest) {
            output.push_str(&rest[..length].replace("{,", "{0,"));
            rest = &rest[length..];
            continue;
        }
        let mut chars = rest[c.len_utf8()..].chars();
        match c {
            '\\' => match chars.next() {
                Some('Z') => output.push_str(r"\z"),
                escaped => push_escape(&mut output, escaped),
            },
            '{' | '}' | ']' => push_literal(&mut output, c),
            '[' => translate_class(&mut output, &mut chars),
            _ => output.push(c),
        }
        rest = chars.as_str();
    }
    output
}

fn translate_class(output: &mut String, chars: &mut Chars<'_>) {
    output.push('[');
    if chars.as_str().starts_with('^') {
        output.extend(chars.next());
    }
    let start = output.len();
    while let Some(c) = chars.next() {
        match c {
            ']' if output.len() > start => return output.push(']'),
            '\\' => match chars.next() {
                Some('b') => push_literal(output, '\u{8}'),
                escaped => push_escape(output, escaped),
            },
            '-' if output.len() == start || output.ends_with('-') => push_literal(output, c),
            '[' | ']' | '&' | '~' | '^' => push_literal(output, c),
            _ => output.push(c),
        }
    }
}

fn push_escape(output: &mut String, escaped: Option<char>) {
    match escaped {
        Some(c) if !c.is_ascii_alphanumeric() => push_literal(output, c),
        _ => {
            output.push('\\');
            output.extend(escaped);
        }
    }
}

fn push_literal(output: &mut String, c: char) {
    // Writing to a string cannot fail.
    let _ = write!(output, r"\x{{{:x}}}", u32::from(c));
}

#[derive(Debug, thiserror::Error)]
enum BadTemplate {
    #[error("there is no group {0} to refer to")]
    Group(usize),
    #[error("bad escape in the replacement '{0}'")]
    Escape(String),
}

fn expand(template: &str, captures: &Captures<'_, str>) -> Result<String, BadTemplate> {
    let mut output = String::new();
    let mut chars = template.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            output.push(c);
            continue;
        }
        match chars.next() {
            Some('\\') => output.push('\\'),
            Some('n') => output.push('\n'),
            Some('t') => output.push('\t'),
            Some('r') => output.push('\r'),
            Some(first @ ('1'..='9' | 'g')) => {
                let name = group_name(first, &mut chars);
                let group = match name.parse::<usize>() {
                    Ok(index) if index < captures.len() => captures.get(index),
                    Ok(index) => return Err(BadTemplate::Group(index)),
                    Err(_) => captures.name(&name),
                };
                output.push_str(group.map_or("", |group| group.as_str()));
            }
            Some(c) if !c.is_ascii_alphanumeric() => output.extend(['\\', c]),
            _ => return Err(BadTemplate::Escape(template.to_owned())),
        }
    }
    Ok(output)
}

/// Reads the rest of `\12` or `\g<name>`.
fn group_name(first: char, chars: &mut Peekable<Chars<'_>>) -> String {
    match first {
        'g' => chars.by_ref().skip(1).take_while(|&c| c != '>').collect(),
        _ => [Some(first), chars.next_if(char::is_ascii_digit)].into_iter().flatten().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sub(pattern: &str, replacement: Replacement<'_>, text: &str) -> String {
        let replaced = Pattern::new(pattern.to_owned()).replace(text, replacement).unwrap();
        replaced.unwrap_or_else(|| text.to_owned())
    }

    const TOOL: &str = r"(?<!(\.|\-|\^|/|\\|<))\bopt\b(?!(\-|\.))";

    #[test]
    fn tool_names_are_matched_without_a_regex() {
        assert!(Pattern::new(TOOL.to_owned()).assertions.is_some());
        let text = "opt x.opt -opt opt-viewer adopt <opt |opt";
        assert_eq!(
            sub(TOOL, Replacement::Text("X"), text),
            "X x.opt -opt opt-viewer adopt <opt |X"
        );
    }

    #[test]
    fn the_direct_matcher_agrees_with_the_regex() {
        let mut random = fastrand::Rng::with_seed(1);
        let words = ["opt", "o", "%", "{a}", "-", ".", " ", "/", "é", "_", "| ", "not"];
        for pattern in [TOOL, r"%\bopt\b(?!(\.))", r"\| \bnot\b", "%{a}", "oo", "opt?", "o|not"] {
            for _ in 0..300 {
                let text: String = (0..8).map(|_| words[random.usize(..words.len())]).collect();
                let regex = Regex::new(&translate(pattern)).unwrap();
                let expected = regex.replace_all(&text, "X");
                assert_eq!(sub(pattern, Replacement::Text("X"), &text), expected, "{pattern}");
            }
        }
    }

    #[test]
    fn python_spellings_keep_their_meaning() {
        for (pattern, text, expected) in [
            (r"%{a}.", "%{a}b", "X"),
            (r"\<a.\>", "<ab>", "X"),
            (r"[][&&]+", "a[&]", "aX"),
            (r"ba{,2}", "baaa", "Xa"),
            (r"a\Z", "aa", "aX"),
            (r"\ \#.", " #a", "X"),
        ] {
            assert_eq!(sub(pattern, Replacement::Text("X"), text), expected, "{pattern}");
        }
    }

    #[test]
    fn damaged_patterns_do_not_panic() {
        let seed = format!(r"{TOOL}(?P<n>[^]a-]{{1,2}}é)\Z");
        for damaged in crate::mutation::damage(seed.as_bytes(), 300) {
            let damaged = String::from_utf8_lossy(&damaged);
            let pattern = Pattern::new(damaged.clone().into());
            for replacement in [Replacement::Text("é"), Replacement::Template(&damaged)] {
                if let Err(error) = pattern.replace("opt é <opt opté", replacement) {
                    assert!(error.to_string().contains(&*damaged));
                }
            }
        }
    }

    #[test]
    fn only_templates_refer_to_groups() {
        let pattern = r"(?P<stem>\w+)\.(c)";
        assert_eq!(sub(pattern, Replacement::Template(r"\2\g<stem>\\$1"), "a.c"), r"ca\$1");
        assert_eq!(sub(pattern, Replacement::Text(r"\2"), "a.c"), r"\2");
    }
}
