//! The settings that decide how a check file is read and matched.

use crate::dialect::Dialect;
use crate::regex::Flavour;

/// How to read a check file and match it. Each field is the FileCheck option of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The prefixes of directives. Empty means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// The prefixes that turn the rest of a line into a comment. Empty means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// Patterns that are forbidden wherever no positive directive matches them.
    pub implicit_check_not: Vec<Vec<u8>>,
    /// Variables as given to `-D`: `NAME=text` or `#NAME=expression`.
    pub defines: Vec<Vec<u8>>,
    /// Accepts a check prefix that no directive uses, as long as another is used.
    pub allow_unused_prefixes: bool,
    /// Lets the matches of one `CHECK-DAG` group overlap.
    pub allow_deprecated_dag_overlap: bool,
    /// Forgets variables whose names lack a `$` at each `CHECK-LABEL`.
    pub enable_var_scope: bool,
    /// Treats upper and lower case ASCII letters alike.
    pub ignore_case: bool,
    /// Makes positive patterns cover whole lines.
    pub match_full_lines: bool,
    /// Keeps runs of spaces and tabs instead of reading each as one space.
    pub strict_whitespace: bool,
    /// How much the report must be able to tell.
    pub verbosity: Verbosity,
    /// Whose FileCheck to behave as. It has no option.
    pub dialect: Dialect,
}

/// Which steps of a run are described.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verbosity {
    /// Failures only.
    #[default]
    Errors,
    /// Also each match (`-v`).
    Matches,
    /// Also discarded matches and forbidden patterns that were absent (`-vv`).
    Everything,
}

impl Options {
    pub(crate) fn flavour(&self) -> Flavour {
        Flavour { ignore_case: self.ignore_case, dialect: self.dialect }
    }

    /// The check prefixes in force.
    pub(crate) fn effective_check_prefixes(&self) -> Vec<&str> {
        or_defaults(&self.check_prefixes, &["CHECK"])
    }

    /// The comment prefixes in force.
    pub(crate) fn effective_comment_prefixes(&self) -> Vec<&str> {
        or_defaults(&self.comment_prefixes, &["COM", "RUN"])
    }

    /// Says what is wrong with the first unusable prefix.
    pub(crate) fn validate_prefixes(&self) -> Result<(), String> {
        let mut seen = Vec::new();
        if self.check_prefixes.is_empty() {
            seen.extend(self.effective_check_prefixes());
        }
        if self.comment_prefixes.is_empty() {
            seen.extend(self.effective_comment_prefixes());
        }
        let checks = self.check_prefixes.iter().map(|prefix| ("check", prefix));
        let comments = self.comment_prefixes.iter().map(|prefix| ("comment", prefix));
        for (kind, prefix) in checks.chain(comments) {
            let rule = if prefix.is_empty() {
                "not be the empty string".to_owned()
            } else if !prefix.bytes().all(is_prefix_byte) {
                format!(
                    "start with a letter and contain only alphanumeric characters, hyphens, \
                     and underscores: '{prefix}'"
                )
            } else if seen.contains(&prefix.as_str()) {
                format!("be unique among check and comment prefixes: '{prefix}'")
            } else {
                seen.push(prefix);
                continue;
            };
            return Err(format!("supplied {kind} prefix must {rule}"));
        }
        Ok(())
    }
}

/// Whether a byte can be part of a prefix, and so of the word that a directive starts with.
pub(crate) fn is_prefix_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn or_defaults<'a>(given: &'a [String], defaults: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { defaults.to_vec() } else { given.iter().map(String::as_str).collect() }
}
