//! Options in the style of GNU `getopt`, with the messages of Python's version of it.

use std::ffi::{OsStr, OsString};

#[derive(Debug, thiserror::Error)]
pub(crate) enum OptionError {
    #[error("option --{0} not recognized")]
    UnknownName(String),
    #[error("option -{0} not recognized")]
    UnknownLetter(char),
    #[error("option -{0} requires argument")]
    NoValue(char),
}

/// A command line, split into options and operands.
pub(super) struct Arguments<'a> {
    /// Each option's name, without dashes, and its value if it takes one.
    pub options: Vec<(&'static str, String)>,
    pub operands: Vec<&'a OsStr>,
}

impl<'a> Arguments<'a> {
    /// `short` lists letters, each followed by a colon if it takes a value. `long` takes none.
    pub fn parse(
        words: &'a [OsString],
        short: &'static str,
        long: Option<&'static str>,
    ) -> Result<Self, OptionError> {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = words.iter().map(OsString::as_os_str);
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if text == "--" {
                operands.extend(words.by_ref());
            } else if let Some(name) = text.strip_prefix("--") {
                let known = long.filter(|long| long.starts_with(name));
                options.push((known.ok_or(OptionError::UnknownName(name.into()))?, String::new()));
            } else if let Some(letters) = text.strip_prefix('-').filter(|rest| !rest.is_empty()) {
                for (offset, letter) in letters.char_indices() {
                    let at = short.find(letter).filter(|_| letter != ':');
                    let at = at.ok_or(OptionError::UnknownLetter(letter))?;
                    if !short[at + 1..].starts_with(':') {
                        options.push((&short[at..=at], String::new()));
                        continue;
                    }
                    let value = match &letters[offset + 1..] {
                        "" => words.next().map(|word| word.to_string_lossy().into_owned()),
                        joined => Some(joined.to_owned()),
                    };
                    let value = value.ok_or(OptionError::NoValue(letter))?;
                    options.push((&short[at..=at], value));
                    break;
                }
            } else {
                operands.push(word);
            }
        }
        Ok(Self { options, operands })
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// The last value given for an option.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.options.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value.as_str())
    }
}
