//! lit's built-in substitutions, most of which name a test's files: `%s`, `%t`, `%{/S:real}`.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use wavelit_base::files::with_slashes;
use wavelit_process::system;
use wavelit_shell::protect;

use super::Problem;
use crate::version::{NO_TEMPORARY_FOLDER, PERCENT_T_IS_TEXT, Version};

/// Where one test's files are.
pub(crate) struct Paths<'a> {
    /// `%s`.
    pub(crate) source: &'a Path,
    /// `%S`.
    pub(crate) folder: &'a Path,
    /// `%t`.
    pub(crate) temporary: PathBuf,
    /// It decides what `%T` is.
    pub(crate) version: Version,
}

impl Paths<'_> {
    /// Replaces every built-in substitution in `line`. What is put in is not searched again.
    pub(super) fn substitute(&self, line: &str) -> Result<String, Problem> {
        let mut output = String::with_capacity(line.len() + 256);
        let mut rest = line;
        while let Some((before, after)) = rest.split_once('%') {
            output.push_str(before);
            if after.starts_with('T')
                && self.version.has(NO_TEMPORARY_FOLDER)
                && !self.version.has(PERCENT_T_IS_TEXT)
            {
                return Err(Problem::TemporaryFolder);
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
            "{pathsep}" => OsStr::new(system::PATH_SEPARATOR),
            "{fs-sep}" => OsStr::new(MAIN_SEPARATOR_STR),
            "{fs-src-root}" => self.source.ancestors().last()?.as_os_str(),
            "{fs-tmp-root}" => self.temporary.ancestors().last()?.as_os_str(),
            "{s:basename}" => self.source.file_name()?,
            "{s:stem}" => self.source.file_stem()?,
            "basename_t" | "{t:stem}" => self.temporary.file_stem()?,
            "/et" if cfg!(windows) => {
                let escaped = self.temporary.to_string_lossy().replace('\\', &r"\".repeat(8));
                return Some(Cow::Owned(escaped.into()));
            }
            "/et" => self.temporary.as_os_str(),
            _ => return self.path_variant(name),
        };
        Some(borrowed.into())
    }

    fn path_variant(&self, name: &str) -> Option<Cow<'_, OsStr>> {
        let (name, variant) = match name.strip_prefix('{') {
            Some(braced) => {
                braced.strip_suffix('}')?.split_once(':').filter(|it| !it.1.is_empty())?
            }
            None => (name, ""),
        };
        let (form, letter) = name.split_at(usize::from(name.starts_with(['/', ':'])));
        let path = match (form, variant) {
            ("" | "/", "real") => Cow::Owned(resolve_links(self.path(letter)?)),
            (_, "") | ("/", "regex_replacement") => Cow::Borrowed(self.path(letter)?),
            _ => return None,
        };
        let text = match (form, variant) {
            (_, "regex_replacement") => with_slashes(&path).replace('@', r"\@").replace('&', r"\&"),
            (":", _) if cfg!(windows) => with_slashes(&path).replacen(':', "", 1),
            ("/", _) if cfg!(windows) => with_slashes(&path),
            (":", _) => return Some(self.path(letter)?.strip_prefix("/").ok()?.as_os_str().into()),
            _ => return Some(Cow::Owned(path.into_owned().into())),
        };
        Some(Cow::Owned(text.into()))
    }

    fn path(&self, letter: &str) -> Option<&Path> {
        match letter {
            "s" => Some(self.source),
            "S" | "p" => Some(self.folder),
            "t" => Some(&self.temporary),
            "T" if !self.version.has(NO_TEMPORARY_FOLDER) => self.temporary.parent(),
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
        let mut real = system::real_path(ancestor).ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
