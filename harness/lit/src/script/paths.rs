//! lit's built-in substitutions, most of which name a test's files: `%s`, `%t`, `%{/S:real}`.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use wavelit_shell::protect;

const NO_TEMPORARY_FOLDER: &str = "%T is no longer supported since LLVM 22: create a directory \
    named after %t, or pass --llvm 21";

/// Where one test's files are.
pub(crate) struct Paths<'a> {
    /// `%s`.
    pub(crate) source: &'a Path,
    /// `%S`.
    pub(crate) folder: &'a Path,
    /// `%t`.
    pub(crate) temporary: PathBuf,
    /// Whether there is a `%T`, as there was before LLVM 22.
    pub(crate) has_temporary_folder: bool,
}

impl Paths<'_> {
    /// Replaces every built-in substitution in `line`. What is put in is not searched again.
    pub(super) fn substitute(&self, line: &str) -> Result<String, String> {
        let mut output = String::with_capacity(line.len() + 256);
        let mut rest = line;
        while let Some((before, after)) = rest.split_once('%') {
            output.push_str(before);
            if after.starts_with('T') && !self.has_temporary_folder {
                return Err(NO_TEMPORARY_FOLDER.to_owned());
            }
            let name = &after[..name_length(after)];
            match self.value(name) {
                Some(value) => {
                    output.push_str(&protect(&value));
                    rest = &after[name.len()..];
                }
                None => {
                    output.push('%');
                    rest = after;
                }
            }
        }
        Ok(output + rest)
    }

    /// The value of the substitution that is spelt `%` and then `name`.
    pub(super) fn value(&self, name: &str) -> Option<Cow<'_, OsStr>> {
        let borrowed = match name {
            "{pathsep}" => OsStr::new(if cfg!(windows) { ";" } else { ":" }),
            "{fs-sep}" => OsStr::new(MAIN_SEPARATOR_STR),
            "{fs-src-root}" => self.source.ancestors().last()?.as_os_str(),
            "{fs-tmp-root}" => self.temporary.ancestors().last()?.as_os_str(),
            "{s:basename}" => self.source.file_name()?,
            "{s:stem}" => self.source.file_stem()?,
            "basename_t" | "{t:stem}" => self.temporary.file_stem()?,
            "/et" => self.temporary.as_os_str(),
            _ => return self.path_variant(name),
        };
        Some(borrowed.into())
    }

    fn path_variant(&self, name: &str) -> Option<Cow<'_, OsStr>> {
        if let Some(letter) = name.strip_prefix(':') {
            return Some(self.path(letter)?.strip_prefix("/").ok()?.as_os_str().into());
        }
        let Some(braced) = name.strip_prefix('{') else {
            return Some(self.path(name.strip_prefix('/').unwrap_or(name))?.as_os_str().into());
        };
        let (letter, variant) = braced.strip_suffix('}')?.split_once(':')?;
        let path = self.path(letter.strip_prefix('/').unwrap_or(letter))?;
        match variant {
            "real" => Some(resolve_links(path).into_os_string().into()),
            "regex_replacement" if letter.starts_with('/') => {
                let escaped = path.to_string_lossy().replace('@', r"\@").replace('&', r"\&");
                Some(Cow::Owned(escaped.into()))
            }
            _ => None,
        }
    }

    fn path(&self, letter: &str) -> Option<&Path> {
        match letter {
            "s" => Some(self.source),
            "S" | "p" => Some(self.folder),
            "t" => Some(&self.temporary),
            "T" if self.has_temporary_folder => self.temporary.parent(),
            _ => None,
        }
    }
}

/// How much of the text after a `%` could be the name of a built-in substitution.
fn name_length(text: &str) -> usize {
    const LONGEST: usize = "{/s:regex_replacement}".len();
    if let Some(name) = ["basename_t", "/et"].iter().find(|name| text.starts_with(**name)) {
        return name.len();
    }
    match text.as_bytes() {
        [b'{', ..] => text.bytes().take(LONGEST).position(|c| c == b'}').map_or(0, |end| end + 1),
        [b'/' | b':', letter, ..] if letter.is_ascii() => 2,
        [letter, ..] if letter.is_ascii() => 1,
        _ => 0,
    }
}

/// Resolves the symbolic links in as much of `path` as exists.
fn resolve_links(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|ancestor| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
