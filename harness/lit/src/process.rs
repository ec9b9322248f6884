//! Runs a single program through the shell, which bounds its output and can end its process group.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use wavelit_shell::{CommandRecord, Env, Outcome, Shell, Toolbox, protect};

use crate::control::Control;

/// A line for the shell in which each of `argv` is one word.
pub(crate) fn command_line(argv: &[impl AsRef<OsStr>]) -> String {
    let words: Vec<_> = argv.iter().map(|word| protect(word)).collect();
    let words: Vec<_> =
        words.iter().map(|word| if word.is_empty() { "''" } else { word }).collect();
    words.join(" ")
}

/// What a program prints if it succeeds. The error says how it did not.
pub(crate) fn output_of(
    argv: &[impl AsRef<OsStr>],
    cwd: &Path,
    environment: &Env,
    limit: Duration,
) -> Result<String, String> {
    let record = Control::watching(Some(limit), |control| {
        Shell::new(&Toolbox::default(), cwd.to_owned(), environment.clone(), &control.cancel)
            .run_line(&command_line(argv))
    });
    let command = record.commands.first();
    let printed = command.map(printed_by).unwrap_or_default();
    match (record.outcome, command) {
        (Outcome::Exited(0), Some(command)) => {
            Ok(String::from_utf8_lossy(&command.stdout.bytes()).into())
        }
        (Outcome::Exited(status), _) => Err(format!("it exited with status {status}\n{printed}")),
        _ => Err(format!("it did not finish in {} s\n{printed}", limit.as_secs())),
    }
}

/// Both of a command's streams, as text.
pub(crate) fn printed_by(command: &CommandRecord) -> String {
    [&command.stdout, &command.stderr]
        .map(|stream| String::from_utf8_lossy(&stream.bytes()).into_owned())
        .concat()
}
