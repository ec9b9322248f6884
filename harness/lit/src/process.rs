//! Runs a single program, for its answer or as a test.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use wavelit_process::{Error, Output, Program};
use wavelit_shell::{CommandRecord, Env, protect};

/// Why a program that was asked something gave no answer.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unanswered {
    #[error("it {}\n{}", .0.status, .0.printed())]
    Failed(Output),
    #[error(transparent)]
    Unfinished(#[from] Error),
}

/// A line for the shell in which each of `argv` is one word.
pub(crate) fn command_line(argv: &[impl AsRef<OsStr>]) -> String {
    let words: Vec<_> = argv.iter().map(|word| protect(word)).collect();
    let words: Vec<_> =
        words.iter().map(|word| if word.is_empty() { "''" } else { word }).collect();
    words.join(" ")
}

/// What a program prints if it succeeds.
pub(crate) fn output_of(
    argv: &[impl AsRef<OsStr>],
    cwd: &Path,
    environment: &Env,
    limit: Duration,
) -> Result<String, Unanswered> {
    let program = Program::find(argv, cwd, environment)?;
    match program.run(&[], &AtomicBool::new(false), Some(limit))? {
        output if output.succeeded() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        output => Err(Unanswered::Failed(output)),
    }
}

/// Both of a command's streams, as text.
pub(crate) fn printed_by(command: &CommandRecord) -> String {
    [&command.stdout, &command.stderr]
        .map(|stream| String::from_utf8_lossy(&stream.bytes()).into_owned())
        .concat()
}
