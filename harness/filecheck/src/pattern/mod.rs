//! A directive's pattern: a list of pieces, and what they stand for given the variables' values.

mod parse;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use parse::PatternParser;

use crate::check_file::CheckFile;
use crate::numeric::{Block, ValueError};
use crate::regex::{Fragment, escape};
use crate::source::{Source, Span};
use crate::variables::{Values, VariableId};

/// A distinct regex of one check file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FragmentId(u32);

/// Where a pattern's pieces are kept, and how they are matched.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pieces: Range<u32>,
    pub shape: Shape,
}

impl Layout {
    /// Its place among all the pieces of its check file.
    pub fn pieces(&self) -> Range<usize> {
        self.pieces.start as usize..self.pieces.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// One literal piece.
    Fixed,
    /// Pieces, matched one after the other.
    Pieces,
    /// Pieces that must cover a line, because of `--match-full-lines`.
    FullLine,
    /// No pieces: `CHECK-EMPTY`.
    EmptyLine,
    /// No pieces: matches at the end of any range.
    End,
    /// What is left of an invalid `--implicit-check-not`, which LLVM reports and then ignores.
    Unmatchable,
}

/// Part of a pattern.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    /// All of it, brackets included, in the directive's source.
    pub span: Span,
    pub kind: PieceKind,
}

/// Groups are numbered as in the one regex that LLVM would make of the pattern.
#[derive(Clone, Debug)]
pub(crate) enum PieceKind {
    Literal,
    /// `{{regex}}`. LLVM adds a group if a `|` comes anywhere later in the pattern.
    Regex {
        fragment: FragmentId,
        grouped: bool,
    },
    /// `[[NAME:regex]]`, where the regex may be empty.
    Definition {
        variable: VariableId,
        group: u32,
        fragment: Option<FragmentId>,
    },
    /// `[[NAME]]`, with a value from an earlier directive or from `-D`.
    Use {
        variable: VariableId,
    },
    /// `[[NAME]]` after a definition in the same pattern.
    BackReference {
        group: u32,
    },
    /// `[[#...]]` or `[[@LINE...]]`.
    Numeric(Box<NumericPiece>),
}

#[derive(Clone, Debug)]
pub(crate) struct NumericPiece {
    pub block: Block,
    /// Counts only if the block defines a variable.
    group: u32,
    /// Any number in the block's format, if it has no expression.
    wildcard: Option<FragmentId>,
}

impl Piece {
    /// The variable that the piece defines, and the group that captures it.
    pub fn definition(&self) -> Option<(VariableId, usize)> {
        match &self.kind {
            PieceKind::Definition { variable, group, .. } => Some((*variable, *group as usize)),
            PieceKind::Numeric(number) => Some((number.block.defines?, number.group as usize)),
            _ => None,
        }
    }

    /// The name or expression that is replaced by a value before each search.
    pub fn substitution(&self) -> Option<Span> {
        match &self.kind {
            PieceKind::Use { .. } => Some(Span::new(self.span.start + 2, self.span.end - 2)),
            PieceKind::Numeric(number) if number.wildcard.is_none() => Some(number.block.text),
            _ => None,
        }
    }

    /// The variables whose earlier values the piece needs.
    pub fn uses(&self) -> impl Iterator<Item = VariableId> {
        let (string, expression) = match &self.kind {
            PieceKind::Use { variable } => (Some(*variable), None),
            PieceKind::Numeric(number) => (None, number.block.expression.as_ref()),
            _ => (None, None),
        };
        string.into_iter().chain(expression.into_iter().flat_map(|found| found.variables()))
    }

    pub fn fragment(&self) -> Option<FragmentId> {
        match self.kind {
            PieceKind::Regex { fragment, .. } => Some(fragment),
            PieceKind::Definition { fragment, .. } => fragment,
            PieceKind::Numeric(ref number) => number.wildcard,
            _ => None,
        }
    }
}

/// A directive's pattern, with everything that its pieces refer to.
#[derive(Clone, Copy)]
pub(crate) struct Pattern<'a> {
    pub checks: &'a CheckFile,
    /// What the pieces' spans lie in.
    pub source: &'a Source,
    pub pieces: &'a [Piece],
    pub shape: Shape,
}

impl<'a> Pattern<'a> {
    pub fn fragment(&self, piece: &Piece) -> Option<&'a Fragment> {
        piece.fragment().map(|id| &self.checks.fragments[id.0 as usize])
    }

    /// The text that a piece must match, if it is a literal or a substitution.
    #[inline]
    pub fn text<'v>(
        &self,
        piece: &Piece,
        values: &'v Values,
        input: &'v [u8],
    ) -> Result<Option<Cow<'v, [u8]>>, Vec<ValueError>>
    where
        'a: 'v,
    {
        Ok(match &piece.kind {
            PieceKind::Literal => Some(self.source[piece.span].into()),
            PieceKind::Use { variable } => match values.string(*variable, input) {
                Some(value) => Some(value.into()),
                None => {
                    return Err(piece
                        .substitution()
                        .map(ValueError::Undefined)
                        .into_iter()
                        .collect());
                }
            },
            PieceKind::Numeric(number) => match &number.block.expression {
                Some(expression) => {
                    let spelt = number.block.format.spell(&expression.evaluate(values)?);
                    Some(spelt.map_err(|error| vec![error])?.into_bytes().into())
                }
                None => None,
            },
            _ => None,
        })
    }

    /// The one regex that LLVM makes of the pattern. Substitutions with no value are left out.
    pub fn regex_text(&self, substitute: Option<(&Values, &[u8])>) -> Vec<u8> {
        self.regex_around(substitute, b"")
    }

    /// The same, with the regex `unknown` for each substitution that has no value.
    pub fn regex_around(&self, substitute: Option<(&Values, &[u8])>, unknown: &[u8]) -> Vec<u8> {
        let padding = if self.checks.options.strict_whitespace { "" } else { " *" };
        let mut regex = Vec::new();
        match self.shape {
            Shape::EmptyLine => regex.extend(b"(\n$)"),
            Shape::FullLine => regex.extend(b"^".iter().chain(padding.as_bytes())),
            _ => {}
        }
        for piece in self.pieces {
            let grouped = piece.definition().is_some()
                || matches!(piece.kind, PieceKind::Regex { grouped: true, .. });
            regex.extend(grouped.then_some(b'('));
            match (&piece.kind, self.fragment(piece), substitute) {
                (PieceKind::Literal, ..) => escape(&self.source[piece.span], &mut regex),
                (PieceKind::BackReference { group: group @ ..=9 }, ..) => {
                    regex.extend(format!("\\{group}").bytes())
                }
                (PieceKind::BackReference { group }, ..) => {
                    regex.extend(format!("\\g{{{group}}}").bytes())
                }
                (_, Some(fragment), _) => regex.extend(&fragment.text),
                (_, None, Some((values, input))) => match self.text(piece, values, input) {
                    Ok(text) => escape(&text.unwrap_or_default(), &mut regex),
                    Err(_) => regex.extend(unknown),
                },
                (_, None, None) => {}
            }
            regex.extend(grouped.then_some(b')'));
        }
        if self.shape == Shape::FullLine {
            regex.extend(padding.as_bytes().iter().chain(b"$"));
        }
        regex
    }

    /// What LLVM compares the input with when it guesses at the intended match.
    pub fn example(&self) -> Cow<'a, [u8]> {
        match (self.shape, self.pieces) {
            (Shape::Fixed, [piece]) => self.source[piece.span].into(),
            _ => self.regex_text(None).into(),
        }
    }
}
