//! What a FileCheck command line asks for, for those who read RUN lines without running them.

use bstr::ByteSlice;

use super::arguments::Arguments;
use super::words;
use crate::{Dialect, Options};

/// The settings in FileCheck's arguments.
#[derive(Clone, Debug)]
pub struct CommandLine {
    /// How the check file is read and matched.
    pub options: Options,
    /// The words that are no options. In a valid call, that is the check file alone.
    pub files: Vec<String>,
    /// `--input-file`.
    pub input_file: Option<String>,
    /// `--allow-empty`.
    pub allow_empty: bool,
}

impl CommandLine {
    /// Reads arguments that are quoted as in a shell, and passes over any that FileCheck rejects.
    pub fn read(arguments: &str) -> Self {
        let words = words::split(arguments.as_bytes());
        let (Arguments { options, input_file, allow_empty, .. }, files, _) =
            Arguments::read(&words, "", Dialect::of(None));
        let text = |word: &[u8]| word.to_str_lossy().into_owned();
        let (files, input_file) =
            (files.into_iter().map(text).collect(), input_file.as_deref().map(text));
        Self { options, files, input_file, allow_empty }
    }
}
