//! Rewrites the file that a failing `diff` expected, as lit's `--update-tests` does.
//!
//! lit goes by the files' names. Here the expected side is the one that is checked in, or is a
//! `split-file` part of the test, and that the test uses for nothing else.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wavelit_base::files::{INPUT_LIMIT, read_file};
use wavelit_lit::Transcript;
use wavelit_shell::{CommandRecord, Status, StdinOfDiff};

use super::draft::{Draft, commands};
use super::{Reason, Remark, written};
use crate::Trial;

/// The options of `diff` whose value is the next word.
const TAKE_A_VALUE: [&str; 2] = ["-I", "-U"];

/// Mends the `diff` that has ended `trial`, and returns whether there was one.
pub(super) fn rewrite(draft: &mut Draft, trial: &Trial) -> Result<bool, Remark> {
    let last = trial.transcript.iter().flat_map(Transcript::lines).last();
    let Some((line, run_line)) = last.filter(|_| !trial.obstacles.is_empty()) else {
        return Ok(false);
    };
    let has_differed = |command: &&CommandRecord| {
        is_comparison(command) && !command.negated && command.status == Status::Exited(1)
    };
    let Some(diff) = line.culprit().filter(has_differed) else { return Ok(false) };
    let Ok(sides) = <[_; 2]>::try_from(sides(diff)) else { return Ok(false) };
    let read = |side: &Option<PathBuf>| match side {
        Some(path) => read_file(path, INPUT_LIMIT).ok(),
        None => diff.detail::<StdinOfDiff>().map(|input| input.0.clone()),
    };
    let [Some(left), Some(right)] = sides.each_ref().map(read) else { return Ok(false) };

    let test = draft.subject.file();
    let refusal = |reason| Remark::new(reason, test).at(run_line.line);
    let mut candidates = Vec::new();
    for (side, expected, actual) in [(&sides[0], &left, &right), (&sides[1], &right, &left)] {
        // To rewrite an input would turn a broken round trip into a pass.
        let Some(path) = side.as_ref().filter(|path| !has_other_use(path, trial)) else { continue };
        let home = draft.home(path, trial);
        let home = home.filter(|home| !draft.is_test(home) && draft.text(home) == *expected);
        candidates.extend(home.map(|home| (home, path, actual)));
    }
    if candidates.len() > 1 {
        candidates.retain(|(_, path, _)| path.extension().is_some_and(|it| it == "expected"));
    }
    let [(home, _, actual)] = &candidates[..] else { return Err(refusal(Reason::NotCheckedIn)) };
    let ignores_line_ends = diff.argv.iter().any(|word| {
        word == "--strip-trailing-cr"
            || short_options(word).iter().any(|letter| b"bw".contains(letter))
    });
    let text = match ignores_line_ends {
        true => written::saved_like(draft.text(home), actual),
        false => actual.to_vec(),
    };
    if text.trim_ascii().is_empty() {
        return Err(refusal(Reason::NoOutput));
    } else if !draft.rewrites_once(home) {
        return Err(refusal(Reason::StillFails)
            .with("the output differs from one run or RUN line to the next"));
    }
    draft.replace(home, &text);
    Ok(true)
}

pub(super) fn is_comparison(command: &CommandRecord) -> bool {
    matches!(command.program_name().as_str(), "diff" | "cmp")
}

fn short_options(word: &OsString) -> &[u8] {
    word.as_encoded_bytes()
        .strip_prefix(b"-")
        .filter(|rest| !rest.starts_with(b"-"))
        .unwrap_or_default()
}

/// The files that are compared. Standard input is `None`.
fn sides(diff: &CommandRecord) -> Vec<Option<PathBuf>> {
    let (mut words, mut sides) = (diff.program_argv().iter().skip(1), Vec::new());
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("-" | "/dev/stdin") => sides.push(None),
            Some(option) if TAKE_A_VALUE.contains(&option) => drop(words.next()),
            Some(option) if option.starts_with('-') => {}
            _ => sides.push(Some(diff.cwd.join(word))),
        }
    }
    sides
}

/// Whether a command that is no comparison names a file, as an argument or after `<`.
fn has_other_use(path: &Path, trial: &Trial) -> bool {
    let names_it = |command: &CommandRecord| {
        command.argv.iter().any(|word| {
            let value = word.to_str().and_then(|word| word.split_once('='));
            command.cwd.join(word) == path
                || value.is_some_and(|(_, value)| command.cwd.join(value) == path)
        })
    };
    let mut run_lines = trial.transcript.iter().flat_map(|transcript| &transcript.run_lines);
    let redirects = |command: &str| {
        let mut sources =
            command.split('<').skip(1).filter_map(|rest| rest.split_whitespace().next());
        sources.any(|source| Path::new(source.trim_matches(['"', '\''])) == path)
    };
    commands(trial).filter(|command| !is_comparison(command)).any(names_it)
        || run_lines.any(|run_line| redirects(&run_line.expanded))
}
