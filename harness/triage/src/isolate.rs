//! Cuts a test down to one RUN line, or to one function with its checks.
//!
//! What is cut leaves empty lines, so every line keeps its number.

use bstr::ByteSlice;
use wavelit_lit::RunLine;

use crate::outline::{Outline, is_comment, symbols};

#[derive(Debug, thiserror::Error)]
pub enum IsolateError {
    #[error("line {0} is no RUN line; those are on {1}")]
    NoRunLine(usize, String),
    #[error("it has no function `{0}`")]
    NoFunction(String),
}

/// `text` with the RUN line on line `number`, and the earlier ones that this may depend on.
pub fn run_line(text: &[u8], all: &[RunLine], number: usize) -> Result<Vec<u8>, IsolateError> {
    let lines: Vec<_> = text.lines_with_terminator().collect();
    let owner = |number: usize| {
        let is_command = lines.get(number.wrapping_sub(1))?.contains_str("RUN:");
        all.iter().rfind(|run_line| is_command && run_line.line <= number)
    };
    let starts = || crate::words::lines(all.iter().map(|run_line| run_line.line));
    let chosen = owner(number).ok_or_else(|| IsolateError::NoRunLine(number, starts()))?;
    let sets_state = |run_line: &RunLine| {
        let mut words = run_line.expanded.split_whitespace();
        words.any(|word| ["cd", "export", "ulimit", "umask"].contains(&word))
    };
    let uses_files =
        |run_line: &RunLine| run_line.expanded.contains(".tmp") || sets_state(run_line);
    let earlier = || all.iter().filter(|run_line| run_line.line < chosen.line);
    let needs_earlier = uses_files(chosen) || earlier().any(sets_state);
    let is_kept = |run_line: &RunLine| {
        run_line.line == chosen.line
            || (needs_earlier && run_line.line < chosen.line && uses_files(run_line))
    };
    // Both are comments to FileCheck.
    let edited = (1..).zip(&lines).flat_map(|(number, line)| match owner(number) {
        Some(run_line) if !is_kept(run_line) => line.replacen("RUN:", "COM:", 1),
        _ => line.to_vec(),
    });
    Ok(edited.collect())
}

/// `text` with the function `name`, and those that it or the rest of the module refers to.
pub fn function(text: &[u8], name: &str) -> Result<Vec<u8>, IsolateError> {
    let Outline { lines, functions } = Outline::new(text);
    let chosen = functions.get(name.trim_start_matches('@').as_bytes());
    let chosen = *chosen.ok_or_else(|| IsolateError::NoFunction(name.to_owned()))?;
    let (mut is_kept, mut waiting) = (vec![false; functions.len()], vec![None, Some(chosen)]);
    is_kept[chosen] = true;
    while let Some(owner) = waiting.pop() {
        let code = lines.iter().filter(|line| line.function == owner && !is_comment(line.text));
        for &used in code.flat_map(|line| symbols(line.text)).filter_map(|it| functions.get(it)) {
            if !std::mem::replace(&mut is_kept[used], true) {
                waiting.push(Some(used));
            }
        }
    }
    let edited = lines.iter().flat_map(|line| match line.function {
        Some(function) if !is_kept[function] => &b"\n"[..],
        _ => line.text,
    });
    Ok(edited.copied().collect())
}
