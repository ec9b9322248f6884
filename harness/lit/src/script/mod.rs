//! A test file's keywords: its RUN lines, its definitions, and the features that it asks about.
//!
//! As in lit, a keyword counts wherever it stands in a line, and takes the rest of that line.

mod boolean;
mod conditional;
mod error;
mod paths;
mod scan;
mod substitute;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;

use wavelit_base::{files, text};

pub(crate) use self::error::Problem;
pub use self::error::ScriptError;
pub(crate) use self::paths::Paths;
use self::scan::{Found, Keyword};
pub(crate) use self::substitute::{Substitution, expand};

/// The largest test file that is read.
const SIZE_LIMIT: u64 = 1 << 30;

/// What a test file says about how to run it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Script {
    steps: Vec<Step>,
    /// The test is expected to fail if any of these holds.
    pub(crate) xfail: Vec<Condition>,
    /// It runs only if all of these hold.
    pub requires: Vec<Condition>,
    /// It does not run if any of these holds.
    pub unsupported: Vec<Condition>,
    /// From `ALLOW_RETRIES:`.
    pub(crate) allowed_retries: Option<u32>,
    /// The line of the `END.` that stopped the reading.
    pub end: Option<usize>,
    /// The lines after that which hold `RUN:`, and never run.
    pub run_lines_after_end: Vec<usize>,
}

/// An expression over features, or `*`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Condition {
    /// Its line in the test, from one.
    pub line: usize,
    /// The expression.
    pub text: String,
}

/// A command of a test, with its continuation lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunLine {
    /// Its first line in the test, from one. Zero for a command from the configuration.
    pub line: usize,
    /// The command before substitution.
    pub written: String,
    /// The command after substitution, as it would be typed.
    pub expanded: String,
    /// The same for our shell, in which each substituted path stays one word.
    pub(crate) protected: String,
}

/// A `RUN:`, `DEFINE:` or `REDEFINE:`, with its continuation lines joined.
#[derive(Clone, Debug)]
struct Step {
    keyword: Keyword,
    line: usize,
    last_line: usize,
    text: String,
}

impl Script {
    /// Reads and parses a test file.
    pub fn read(path: &Path) -> Result<Self, ScriptError> {
        let unreadable =
            |error| Problem::Unreadable(path.into(), files::describe(&error)).of_file();
        Self::parse(&files::read_regular(path, SIZE_LIMIT).map_err(unreadable)?)
    }

    /// Parses the contents of a test file. It need not have a RUN line.
    pub fn parse(contents: &[u8]) -> Result<Self, ScriptError> {
        let mut script = Self::default();
        for found in scan::keywords(contents) {
            if script.end.is_none() {
                script.add(&found).map_err(|problem| problem.at(found.line))?;
            } else if found.keyword == Keyword::Run {
                script.run_lines_after_end.push(found.line);
            }
        }
        if script.steps.is_empty() && text::is_utf16(contents) {
            return Err(Problem::Utf16(text::Utf16).of_file());
        }
        script.validate()?;
        Ok(script)
    }

    /// Whether it has a RUN line.
    pub fn has_commands(&self) -> bool {
        self.steps.iter().any(|step| step.keyword == Keyword::Run)
    }

    /// The conditions of `XFAIL:`, `REQUIRES:` and `UNSUPPORTED:`.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.xfail.iter().chain(&self.requires).chain(&self.unsupported)
    }

    fn add(&mut self, &Found { keyword, line, text }: &Found<'_>) -> Result<(), Problem> {
        if keyword == Keyword::End {
            self.end = text.trim_ascii().is_empty().then_some(line);
            return Ok(());
        }
        let text = str::from_utf8(text).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or(Problem::NotText(keyword))?;
        match keyword {
            Keyword::XFail => add_conditions(&mut self.xfail, line, text),
            Keyword::Requires => add_conditions(&mut self.requires, line, text),
            Keyword::Unsupported => add_conditions(&mut self.unsupported, line, text),
            Keyword::AllowRetries => {
                let count = text.trim().parse().map_err(|_| Problem::NoCount(text.to_owned()))?;
                if self.allowed_retries.replace(count).is_some() {
                    return Err(Problem::SecondCount);
                }
            }
            _ => self.add_step(keyword, line, substitute_line_numbers(text, line).trim_end())?,
        }
        Ok(())
    }

    fn add_step(&mut self, keyword: Keyword, line: usize, text: &str) -> Result<(), Problem> {
        let continued = |step: &&mut Step| step.keyword == keyword && step.text.ends_with('\\');
        let Some(step) = self.steps.last_mut().filter(continued) else {
            self.steps.push(Step { keyword, line, last_line: line, text: text.to_owned() });
            return Ok(());
        };
        step.last_line = line;
        step.text.pop();
        if keyword == Keyword::Run {
            step.text.push_str(text);
        } else if text.is_empty() {
            return Err(Problem::EmptyContinuation);
        } else {
            step.text.truncate(step.text.trim_end().len());
            step.text.extend([" ", text.trim_start()]);
        }
        Ok(())
    }

    fn validate(&self) -> Result<(), ScriptError> {
        for step in &self.steps {
            if step.text.ends_with('\\') {
                return Err(Problem::Unterminated(step.keyword).at(step.last_line));
            } else if step.keyword != Keyword::Run {
                step.definition().map_err(|problem| problem.at(step.line))?;
            }
        }
        for condition in self.conditions().filter(|condition| !condition.is_wildcard()) {
            if condition.text.ends_with('\\') {
                return Err(Problem::UnterminatedFeatures.at(condition.line));
            }
            condition.holds(&BTreeSet::new())?;
        }
        Ok(())
    }
}

impl Condition {
    /// The feature names, and the patterns with `{{...}}`, that it asks about.
    pub fn features(&self) -> Vec<&str> {
        boolean::operands(&self.text)
    }

    pub(crate) fn is_wildcard(&self) -> bool {
        self.text == "*"
    }

    /// Whether the expression is true when these features are available.
    pub fn holds(&self, features: &BTreeSet<String>) -> Result<bool, ScriptError> {
        boolean::evaluate(&self.text, features.iter().map(String::as_str))
            .map_err(|problem| problem.at(self.line))
    }
}

impl Step {
    /// The name and value of a `DEFINE:` or `REDEFINE:`.
    fn definition(&self) -> Result<(&str, &str), Problem> {
        let (name, value) = self.text.split_once('=').ok_or(Problem::NoValue)?;
        let name = name.trim();
        let inner = name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).unwrap_or("");
        if inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        {
            return Ok((name, value.trim()));
        }
        Err(Problem::MalformedName(name.to_owned()))
    }
}

fn add_conditions(conditions: &mut Vec<Condition>, line: usize, text: &str) {
    let mut parts = text.split(',').map(str::trim).filter(|part| !part.is_empty());
    if let Some(last) = conditions.last_mut().filter(|last| last.text.ends_with('\\'))
        && let Some(first) = parts.next()
    {
        last.text.pop();
        last.text.push_str(first);
    }
    conditions.extend(parts.map(|part| Condition { line, text: part.to_owned() }));
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn substitute_line_numbers(text: &str, line: usize) -> String {
    const OPEN: &str = "%(line";
    let number = |offset: &str| {
        if offset.is_empty() {
            return Some(line as i64);
        }
        let (sign, digits) = offset.trim_start_matches(' ').split_at_checked(1)?;
        let digits = digits.trim_start_matches(' ');
        let distance = digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+'))?;
        match sign {
            "+" => Some(line as i64 + i64::from(distance)),
            "-" => Some(line as i64 - i64::from(distance)),
            _ => None,
        }
    };
    let mut pieces = text.split(OPEN);
    let mut output = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(')').and_then(|(offset, rest)| Some((number(offset)?, rest))) {
            Some((number, rest)) => output.extend([&number.to_string(), rest]),
            None => output.extend([OPEN, piece]),
        }
    }
    output
}
