//! The arguments that lit takes from `LIT_OPTS` and from `@FILE`.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, bail};

/// How deeply argument files may name further ones.
const NESTING_LIMIT: usize = 16;

/// Adds the words of `LIT_OPTS` to `argv`, and replaces each `@FILE` by the lines of that file.
pub fn expand_arguments(argv: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    let mut expanded = Vec::with_capacity(argv.len());
    for word in argv.into_iter().chain(arguments_from_environment()?) {
        add_argument(&mut expanded, word, 0)?;
    }
    Ok(expanded)
}

fn add_argument(expanded: &mut Vec<OsString>, word: OsString, depth: usize) -> anyhow::Result<()> {
    let Some(file) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
        expanded.push(word);
        return Ok(());
    };
    if depth == NESTING_LIMIT {
        bail!("{file}: argument files are nested more than {NESTING_LIMIT} deep");
    }
    let text = crate::files::read_text(Path::new(file))?;
    let mut lines = text.lines().filter(|line| !line.is_empty());
    lines.try_for_each(|line| add_argument(expanded, line.into(), depth + 1))
}

fn arguments_from_environment() -> anyhow::Result<Vec<OsString>> {
    let text = std::env::var_os("LIT_OPTS").unwrap_or_default();
    let words =
        shlex::split(&text.to_string_lossy()).context("LIT_OPTS has an unclosed quotation")?;
    Ok(words.into_iter().map(OsString::from).collect())
}
