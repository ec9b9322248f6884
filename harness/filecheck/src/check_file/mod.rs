//! A parsed check file: its directives, with those that the options add.

mod defines;
mod directive;
mod error;
mod parse;
mod scan;

use std::ops::Index;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

pub(crate) use directive::Origin;
pub use directive::{Directive, DirectiveId, DirectiveKind};
pub(crate) use error::Cause;
pub use error::ParseError;

use crate::cursor::SyntaxError;
use crate::options::Options;
use crate::pattern::{Pattern, Piece};
use crate::regex::Fragment;
use crate::source::Source;
use crate::variables::{Values, Variable};

/// The directives of a check file, ready to be matched against any number of inputs.
///
/// Index it with a [`DirectiveId`] to get a [`Directive`].
#[derive(Debug)]
pub struct CheckFile {
    pub(crate) options: Options,
    pub(crate) sources: Arc<Sources>,
    /// The implicit `CHECK-NOT`s, then the written directives, then the end of input.
    pub(crate) directives: Vec<Directive>,
    pieces: Vec<Piece>,
    pub(crate) fragments: Vec<Fragment>,
    pub(crate) variables: Vec<Variable>,
    /// The values given with `-D`.
    pub(crate) initial_values: Values,
    /// Errors in `--implicit-check-not` patterns, which LLVM prints and then passes over.
    pub(crate) ignored_errors: Vec<(Origin, SyntaxError)>,
}

/// Every text that directives and errors can point into.
#[derive(Debug)]
pub(crate) struct Sources {
    pub file: Source,
    implicit: Vec<Source>,
    defines: Source,
}

impl Index<Origin> for Sources {
    type Output = Source;

    fn index(&self, origin: Origin) -> &Source {
        match origin {
            Origin::File => &self.file,
            Origin::Implicit(index) => &self.implicit[index as usize],
            Origin::Defines => &self.defines,
        }
    }
}

impl CheckFile {
    /// Reads the directives in `text`. Messages call the file `name`.
    pub fn parse(
        name: impl Into<PathBuf>,
        text: impl Into<Vec<u8>>,
        options: Options,
    ) -> Result<Self, ParseError> {
        parse::check_file(name.into(), text.into(), options, parse::Mistakes::Fail)
    }

    /// The check file's name and text.
    pub fn source(&self) -> &Source {
        &self.sources.file
    }

    /// The directives that are written in the file, in order.
    pub fn directives(&self) -> impl ExactSizeIterator<Item = DirectiveId> + use<> {
        (self.sources.implicit.len() as u32..self.end_of_input().0).map(DirectiveId)
    }

    /// The directives that `--implicit-check-not` adds.
    pub(crate) fn implicit_directives(&self) -> impl Iterator<Item = DirectiveId> + use<> {
        (0..self.sources.implicit.len() as u32).map(DirectiveId)
    }

    pub(crate) fn end_of_input(&self) -> DirectiveId {
        DirectiveId(self.directives.len() as u32 - 1)
    }

    /// The text that a directive's spans lie in.
    pub(crate) fn source_of(&self, id: DirectiveId) -> &Source {
        &self.sources[self[id].origin]
    }

    pub(crate) fn pattern(&self, id: DirectiveId) -> Pattern<'_> {
        let layout = &self[id].layout;
        let pieces = &self.pieces[layout.pieces()];
        Pattern { checks: self, source: self.source_of(id), pieces, shape: layout.shape }
    }

    /// The prefix and suffix, as in `CHECK-NEXT`.
    pub(crate) fn directive_name(&self, id: DirectiveId) -> String {
        let directive = &self[id];
        let suffix = if directive.count > 1 { "-COUNT" } else { directive.kind.suffix() };
        match directive.origin {
            _ if directive.kind == DirectiveKind::EndOfInput => "implicit EOF".to_owned(),
            Origin::File => format!("{}{suffix}", self.source()[directive.prefix].as_bstr()),
            _ => format!("IMPLICIT-CHECK{suffix}"),
        }
    }
}

impl Index<DirectiveId> for CheckFile {
    type Output = Directive;

    fn index(&self, id: DirectiveId) -> &Directive {
        &self.directives[id.index()]
    }
}
