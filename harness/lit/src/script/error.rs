//! Why a test's script cannot be used. Where lit's own tests check the words, they are lit's.

use std::fmt;
use std::path::PathBuf;

use wavelit_base::text::Utf16;

use super::boolean::{self, NESTING_LIMIT};
use super::scan::Keyword;
use crate::PatternError;

/// Why a test's script cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ScriptError {
    /// The line at fault, if it is one line.
    pub(super) line: Option<usize>,
    pub(super) problem: Problem,
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.problem),
            None => self.problem.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, String),
    #[error(transparent)]
    Utf16(Utf16),
    #[error("Test has no 'RUN:' line")]
    NoRunLine,
    #[error("the {0} line is not UTF-8 text")]
    NotText(Keyword),
    #[error("ALLOW_RETRIES: needs a count, not '{0}'")]
    NoCount(String),
    #[error("Test has more than one ALLOW_RETRIES lines")]
    SecondCount,
    #[error("Test has unterminated '{0}' directive (with '\\')")]
    Unterminated(Keyword),
    #[error("Test has an unterminated list of features (with '\\')")]
    UnterminatedFeatures,
    #[error("{0}\nin expression: '{1}'")]
    Expression(boolean::Mistake, String),
    #[error("Substitution's continuation is empty")]
    EmptyContinuation,
    #[error("Substitution's definition does not contain '='")]
    NoValue,
    #[error(
        "Substitution name '{0}' is malformed: between '%{{' and '}}' it needs a letter or \
         underscore, and then only letters, digits, hyphens, underscores and colons"
    )]
    MalformedName(String),
    #[error("{keyword} '{name}' {clash}{}", existing_patterns(.existing))]
    Definition { keyword: Keyword, name: String, clash: &'static str, existing: Vec<String> },
    #[error("Recursive substitution did not complete in the provided recursion limit ({0})")]
    Recursion(u32),
    #[error("'{token}' is missing for {keyword} substitution")]
    MissingBrace { token: &'static str, keyword: &'static str },
    #[error("%if is nested more than {NESTING_LIMIT} deep")]
    Nesting,
    #[error(
        "%T is no longer supported since LLVM 22: create a directory named after %t, or pass \
         --llvm 21"
    )]
    TemporaryFolder,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl Problem {
    /// Line zero is a command of the configuration.
    pub(crate) fn at(self, line: usize) -> ScriptError {
        ScriptError { line: Some(line).filter(|&line| line > 0), problem: self }
    }

    pub(crate) fn of_file(self) -> ScriptError {
        self.at(0)
    }
}

fn existing_patterns(patterns: &[String]) -> String {
    patterns.iter().map(|pattern| format!("\nExisting pattern: {pattern}")).collect()
}
