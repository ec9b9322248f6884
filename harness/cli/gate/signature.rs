//! How a test fails, in words that survive a move of the checkout and edits elsewhere in the test.
//!
//! Baselines store these words, so a change to them makes every known failure look new.

use std::fmt;

use serde::{Deserialize, Serialize};
use wavelit_lit::{Exit, Failure, Test};

use super::record::Mismatch;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The program and the kind of its end: `FileCheck: exit 1`, `llc: signal 6`.
    pub exit: String,
    /// The RUN line before substitution.
    pub command: String,
    /// The text of each directive that failed.
    pub directives: Vec<String>,
}

impl Signature {
    pub fn new(failure: &Failure, mismatches: &[Mismatch]) -> Self {
        let kind = match failure.exit {
            Exit::Status(_) if let Some(name) = missing_in_bash(failure) => {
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
        let directives = mismatches.iter().map(|mismatch| tidy(&mismatch.directive));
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
    pub fn unresolved(reason: &str, test: &Test) -> Self {
        let root = test.suite().source_root.to_string_lossy();
        let line = reason.trim_start().lines().next().unwrap_or_default().replace(&*root, "/");
        let words = line.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or(word));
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

    pub fn unexpected_pass() -> Self {
        Self { exit: "passed, but is expected to fail".to_owned(), ..Self::default() }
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

/// The program that bash did not find. Its exit status is that of a later command in the pipeline.
fn missing_in_bash(failure: &Failure) -> Option<&str> {
    failure.output.lines().filter(|_| failure.program == "bash").find_map(|line| {
        let (_, complaint) = line.split_once(".sh: line ")?.1.split_once(": ")?;
        let endings = [": command not found", ": No such file or directory"];
        endings.iter().find_map(|ending| complaint.strip_suffix(ending))?.rsplit('/').next()
    })
}

/// One line with single blanks, so that neither indentation nor an editor changes it.
fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The directives that a spawned FileCheck complained of. Each message quotes its line below it:
///
/// ```text
/// /src/a.ll:7:15: error: CHECK-NEXT: expected string not found in input
/// ; CHECK-NEXT: ret void
/// ```
pub fn mismatches_in_messages(output: &str) -> Vec<Mismatch> {
    let mismatch = |(message, quoted): (&str, &str)| {
        let (place, complaint) = message.split_once(": error: ")?;
        let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        let (name, problem) = complaint.split_once(": ").filter(|(name, _)| !name.contains(' '))?;
        let is_implicit = file == "command line";
        let directive = if is_implicit { quoted } else { &quoted[quoted.find(name)?..] };
        Some(Mismatch {
            file: file.to_owned(),
            line: Some(line.parse().ok()?).filter(|_| !is_implicit),
            directive: directive.to_owned(),
            problem: problem.to_owned(),
            ..Mismatch::default()
        })
    };
    output.lines().zip(output.lines().skip(1)).filter_map(mismatch).collect()
}
