//! Turns a word into arguments: globs, and lit's `%{readfile:PATH}`.

use std::ffi::OsString;
use std::fs;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use bstr::ByteSlice;
use glob::{MatchOptions, Pattern};
use wavelit_base::files::{describe, read_file};
use wavelit_process::system::os_string;

use crate::lex::Word;
use crate::protect::{decode, with_slashes};

/// Begins the one substitution that is made as a line runs.
pub(crate) const READFILE: &str = "%{readfile:";

/// More than any system accepts in one argument.
const READFILE_LIMIT: u64 = 16 << 20;

/// Why `%{readfile:PATH}` stands for nothing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadFileError {
    #[error("File specified in readfile substitution does not exist: {0}")]
    Missing(PathBuf),
    #[error("File specified in readfile substitution is unreadable ({}): {}", describe(.1), .0.display())]
    Unreadable(PathBuf, std::io::Error),
}

/// The word as one argument, with nothing expanded.
pub(crate) fn literal(word: &Word<'_>) -> OsString {
    os_string(decode(&word.text))
}

/// Appends the arguments that a word stands for in lit's shell.
pub(crate) fn expand(
    word: &Word<'_>,
    cwd: &Path,
    argv: &mut Vec<OsString>,
) -> Result<(), ReadFileError> {
    if word.is_glob {
        argv.extend(glob(word, cwd));
    } else {
        argv.push(os_string(read_files(decode(&word.text), cwd)?));
    }
    Ok(())
}

/// The sorted paths that a word matches, or else the word itself. As in lit, they are absolute.
pub(crate) fn glob(word: &Word<'_>, cwd: &Path) -> Vec<OsString> {
    let text = with_slashes(&word.text);
    let root = Path::new(&*text).ancestors().last().and_then(Path::to_str).unwrap_or_default();
    let mut paths = vec![cwd.to_owned()];
    paths[0].extend((!root.is_empty()).then(|| root.replace('/', MAIN_SEPARATOR_STR)));
    for component in text[root.len()..].split('/') {
        if component.contains(['*', '?', '[']) {
            let pattern = component_pattern(component);
            paths = paths.iter().flat_map(|folder| matches_in(folder, &pattern)).collect();
        } else {
            let name = os_string(decode(component));
            paths.iter_mut().for_each(|path| path.push(&name));
        }
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    let mut matches: Vec<_> = paths.into_iter().map(PathBuf::into_os_string).collect();
    matches.sort();
    if matches.is_empty() { vec![literal(word)] } else { matches }
}

/// Names are matched in their protected form, so that a path's own `*` or `[` is no wildcard.
fn component_pattern(component: &str) -> Pattern {
    let mut pattern = String::new();
    let mut rest = component;
    while let Some(character) = rest.chars().next() {
        let class_end = rest.strip_prefix("[!").or(rest.strip_prefix('[')).and_then(|class| {
            let first = class.chars().next()?.len_utf8();
            Some(rest.len() - class.len() + first + class[first..].find(']')? + 1)
        });
        let (piece, after) = rest.split_at(class_end.unwrap_or(character.len_utf8()));
        match piece {
            // The `glob` crate gives `**` a meaning that Python does not.
            "*" if pattern.ends_with('*') => {}
            "*" | "?" => pattern.push_str(piece),
            _ if class_end.is_some() => pattern.push_str(piece),
            _ => pattern.push_str(&crate::protect(&os_string(decode(piece)))),
        }
        rest = after;
    }
    Pattern::new(&pattern).unwrap_or_default()
}

fn matches_in(folder: &Path, pattern: &Pattern) -> Vec<PathBuf> {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| pattern.matches_with(&crate::protect(&entry.file_name()), options))
        .map(|entry| entry.path())
        .collect()
}

fn read_files(word: Vec<u8>, cwd: &Path) -> Result<Vec<u8>, ReadFileError> {
    if !word.contains(&b'%') {
        return Ok(word);
    }
    let (mut expanded, mut rest) = (Vec::new(), word.as_slice());
    while let Some((before, after)) = rest.split_once_str(READFILE)
        && let Some((name, after)) = after.split_once_str("}")
    {
        expanded.extend_from_slice(before);
        let path = cwd.join(os_string(name.to_vec()));
        expanded.extend(read_file(&path, READFILE_LIMIT).map_err(|error| match path.exists() {
            true => ReadFileError::Unreadable(path, error),
            false => ReadFileError::Missing(path),
        })?);
        rest = after;
    }
    expanded.extend_from_slice(rest);
    Ok(expanded)
}
