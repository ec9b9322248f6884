//! Why a check file cannot be used.

use std::fmt;
use std::sync::Arc;

use super::parse::{self, Mistakes};
use super::{CheckFile, Origin, Sources};
use crate::cursor::{ErrorClass, SyntaxError};
use crate::options::Options;
use crate::render::{self, Painter};

/// Why a check file, or an option that it is read with, cannot be used.
///
/// It displays as LLVM's FileCheck would print it.
#[derive(Clone, Debug)]
pub struct ParseError {
    pub(super) options: Box<Options>,
    pub(crate) sources: Arc<Sources>,
    /// Invalid `--implicit-check-not` patterns that were passed over on the way.
    pub(crate) ignored: Vec<(Origin, SyntaxError)>,
    pub(crate) cause: Cause,
}

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Syntax {
        origin: Origin,
        errors: Vec<SyntaxError>,
    },
    /// A prefix is malformed or given twice.
    Prefix(String),
    /// No directive has these prefixes.
    UnusedPrefixes(Vec<String>),
    Utf16,
}

impl ParseError {
    /// The file with a stand-in for each malformed directive, if those are all that is wrong.
    pub(crate) fn with_stand_ins(&self) -> Option<CheckFile> {
        let (name, text) = (self.sources.file.name(), self.sources.file.original_text());
        parse::check_file(name.into(), text.into(), *self.options.clone(), Mistakes::Tolerate).ok()
    }

    pub(crate) fn has_class(&self, class: ErrorClass) -> bool {
        let Cause::Syntax { errors, .. } = &self.cause else { return false };
        errors.iter().any(|error| error.class == class)
    }

    /// The message for a cause that has no location.
    pub(crate) fn summary(&self) -> Option<String> {
        Some(match &self.cause {
            Cause::Syntax { .. } => return None,
            Cause::Prefix(message) => message.clone(),
            Cause::UnusedPrefixes(prefixes) => {
                let plural = if prefixes.len() > 1 { "es" } else { "" };
                format!("no check strings found with prefix{plural} '{}:'", prefixes.join(":', '"))
            }
            Cause::Utf16 => render::utf16_refusal(self.sources.file.name()),
        })
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        render::parse_error(&mut Painter::new(&mut text, false), self);
        formatter.write_str(String::from_utf8_lossy(&text).trim_end())
    }
}

impl std::error::Error for ParseError {}
