//! How a test fails, in words that survive a move of the checkout and edits elsewhere in the test.
//!
//! Baselines store these words, so a change to them makes every known failure look new.

use std::fmt;

use wavelit_lit::{Exit, Failure, Outcome, Test, TestResult};

/// A test's first failure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The program and the kind of its end: `FileCheck: exit 1`, `llc: signal 6`.
    pub exit: String,
    /// The RUN line before substitution.
    pub command: String,
    /// The text of each directive that failed.
    pub directives: Vec<String>,
}

impl Signature {
    /// That of a result whose code is a failure.
    pub(crate) fn of(result: &TestResult) -> Self {
        match (result.failure(), &result.outcome) {
            (Some(failure), _) => Self::of_failure(failure),
            (_, Outcome::Unresolved(reason)) => Self::unresolved(reason, &result.test),
            _ => Self { exit: "passed, but is expected to fail".to_owned(), ..Self::default() },
        }
    }

    pub(crate) fn of_failure(failure: &Failure) -> Self {
        let kind = match failure.exit {
            Exit::Status(_) if let Some(name) = &failure.missing_program => {
                format!("{name} not started")
            }
            Exit::Status(status) => format!("exit {status}"),
            Exit::Signal(signal) => format!("signal {signal}"),
            Exit::NotStarted => "not started".to_owned(),
            Exit::Timeout(_) => "timeout".to_owned(),
            other => other.to_string(),
        };
        // Which command a deadline catches is a matter of chance.
        if matches!(failure.exit, Exit::Timeout(_)) {
            return Self { exit: kind, ..Self::default() };
        }
        let directives = failure.mismatches.iter().map(|mismatch| tidy(&mismatch.directive));
        Self {
            exit: if failure.program.is_empty() {
                kind
            } else {
                tidy(&format!("{}: {kind}", failure.program))
            },
            command: failure.run_line.as_ref().map(|run| tidy(&run.written)).unwrap_or_default(),
            directives: directives.filter(|directive| !directive.is_empty()).collect(),
        }
    }

    /// The reason's first line, without the folders and line numbers in it.
    pub(crate) fn unresolved(reason: &str, test: &Test) -> Self {
        let root = test.suite().source_root.to_string_lossy();
        let line = reason.trim_start().lines().next().unwrap_or_default().replace(&*root, "/");
        let words = line
            .split_whitespace()
            .map(|word| word.rsplit(std::path::is_separator).next().unwrap_or(word));
        let mut exit = tidy(&words.collect::<Vec<_>>().join(" "));
        exit = exit.replace(|character: char| character.is_ascii_digit(), "#");
        while exit.contains("##") {
            exit = exit.replace("##", "#");
        }
        Self {
            exit: if exit.is_empty() { "no verdict".to_owned() } else { exit },
            ..Self::default()
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.exit)?;
        if !self.command.is_empty() {
            write!(formatter, " in RUN: {}", self.command)?;
        }
        self.directives.iter().try_for_each(|directive| write!(formatter, " at {directive}"))
    }
}

/// One line with single blanks, so that neither indentation nor an editor changes it.
fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
