//! `wavelit bisect`, `lint` and `update`.

mod causes;
mod commands;
mod debug;
mod lint;
mod lost_lines;
mod regenerate;
mod seeded;
mod update;
mod upstream;

use serde_json::Value;

use crate::support::{Finish, Finished, Scratch};

/// Runs a command on `check.txt` with `input.txt` as its saved input.
fn on_saved(
    scratch: &Scratch,
    command: &str,
    checks: &str,
    input: &str,
    options: &[&str],
) -> Finished {
    scratch.write("check.txt", checks);
    scratch.write("input.txt", input);
    scratch.wavelit([command, "check.txt", "--input-file", "input.txt"]).args(options).finish()
}

fn json(finished: &Finished) -> Value {
    let report: Value =
        serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"));
    assert_eq!(report["version"], 1);
    report
}

/// The line and one other field of each item of a list in a report.
fn lines_with(items: &Value, field: &str) -> Vec<(u64, String)> {
    let item =
        |item: &Value| (item["line"].as_u64().unwrap(), item[field].as_str().unwrap().to_owned());
    items.as_array().unwrap().iter().map(item).collect()
}

#[track_caller]
fn assert_lines(items: &Value, field: &str, expected: &[(u64, &str)]) {
    let expected: Vec<_> = expected.iter().map(|&(line, text)| (line, text.to_owned())).collect();
    assert_eq!(lines_with(items, field), expected, "{items:#}");
}
