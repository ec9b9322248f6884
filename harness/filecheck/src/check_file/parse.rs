//! Builds a [`CheckFile`]: reads the options' patterns, then the file's, and checks their order.

use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

use wavelit_base::text::is_utf16;

use super::scan::{Found, Heading, Scanner};
use super::{Cause, CheckFile, Directive, DirectiveKind, Origin, ParseError, Sources, defines};
use crate::cursor::{Cursor, ErrorClass, Parsed, SyntaxError};
use crate::options::Options;
use crate::pattern::{Layout, PatternParser, PieceKind, Shape};
use crate::source::{Source, Span};
use crate::variables::Values;

/// Messages show an implicit pattern within the option that gave it.
const IMPLICIT_OPENING: &[u8] = b"-implicit-check-not='";

/// What a malformed directive in the file does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mistakes {
    Fail,
    /// It gets a stand-in, and its error joins the ignored ones. No verdict may rest on that.
    Tolerate,
}

pub(super) fn check_file(
    name: PathBuf,
    text: Vec<u8>,
    options: Options,
    mistakes: Mistakes,
) -> Result<CheckFile, ParseError> {
    let implicit = options.implicit_check_not.iter().map(|pattern| {
        Source::verbatim("command line", [IMPLICIT_OPENING, pattern, b"'"].concat())
    });
    let (defines, define_spans) = defines::listing(&options.defines);
    let file = Source::with_original(name, text, options.strict_whitespace);
    let sources = Arc::new(Sources { file, implicit: implicit.collect(), defines });

    let mut parser = Parser {
        options: &options,
        sources: &sources,
        patterns: PatternParser::new(options.flavour()),
        directives: Vec::new(),
        ignored: Vec::new(),
        has_anchor: false,
    };
    let parsed = parser.parse(&define_spans, mistakes);
    let Parser { patterns, directives, mut ignored, .. } = parser;
    ignored.extend(patterns.tolerated.into_iter().flatten().map(|error| (Origin::File, error)));
    let (pieces, fragments) = (patterns.pieces, patterns.fragments);
    let variables = patterns.names.variables;
    match parsed {
        Err(cause) => Err(ParseError { options: options.into(), sources, ignored, cause }),
        Ok(initial_values) => Ok(CheckFile {
            options,
            sources,
            directives,
            pieces,
            fragments,
            variables,
            initial_values,
            ignored_errors: ignored,
        }),
    }
}

struct Parser<'a> {
    options: &'a Options,
    sources: &'a Sources,
    patterns: PatternParser<'a>,
    directives: Vec<Directive>,
    ignored: Vec<(Origin, SyntaxError)>,
    /// Whether there is a directive yet that `CHECK-NEXT` can follow.
    has_anchor: bool,
}

impl<'a> Parser<'a> {
    /// Returns the values of the `-D` variables.
    fn parse(&mut self, defines: &[Span], mistakes: Mistakes) -> Result<Values, Cause> {
        let within = |origin| move |errors| Cause::Syntax { origin, errors };
        self.options.validate_prefixes().map_err(Cause::Prefix)?;
        if is_utf16(self.sources.file.original_text()) {
            return Err(Cause::Utf16);
        }
        let values = defines::parse(&self.sources.defines, defines, &mut self.patterns.names)
            .map_err(within(Origin::Defines))?;
        for origin in (0..self.sources.implicit.len() as u32).map(Origin::Implicit) {
            self.implicit_directive(origin).map_err(within(origin))?;
        }
        self.patterns.tolerated = (mistakes == Mistakes::Tolerate).then(Vec::new);
        let prefixes = self.options.effective_check_prefixes();
        let used = self.written_directives(&prefixes).map_err(within(Origin::File))?;
        self.require_prefixes(&prefixes, &used)?;
        Ok(values)
    }

    fn implicit_directive(&mut self, origin: Origin) -> Parsed<()> {
        let source = self.sources[origin].text();
        let mut text = Cursor::new(source, Span::new(IMPLICIT_OPENING.len(), source.len() - 1));
        let heading = Heading::bare(DirectiveKind::Not);
        let layout = match self.pattern(&mut text, heading, b"IMPLICIT-CHECK", None) {
            Ok(layout) => layout,
            Err(errors)
                if matches!(errors[0].class, ErrorClass::StrayBracket | ErrorClass::Limit) =>
            {
                return Err(errors);
            }
            Err(errors) => {
                self.ignored.extend(errors.into_iter().map(|error| (origin, error)));
                match text.is_empty() {
                    true => self.patterns.bare(Shape::Unmatchable),
                    false => self.patterns.salvage(),
                }
            }
        };
        let (Heading { kind, count, literal }, text) = (heading, text.span());
        let prefix = Span::at(text.start);
        let directive = Directive { kind, origin, count, literal, line: 1, prefix, text, layout };
        self.directives.push(directive);
        Ok(())
    }

    /// Says for each prefix whether it is used.
    fn written_directives(&mut self, prefixes: &[&'a str]) -> Parsed<Vec<bool>> {
        let comments = self.options.effective_comment_prefixes();
        let mut scanner = Scanner::new(self.sources.file.text(), prefixes, &comments);
        let mut used = vec![false; prefixes.len()];
        while let Some(found) = scanner.next() {
            used[found.prefix_index] = true;
            self.written_directive(found)?;
        }
        let (end, line) = scanner.position();
        self.directives.push(Directive {
            kind: DirectiveKind::EndOfInput,
            origin: Origin::File,
            count: 1,
            literal: false,
            line,
            prefix: Span::at(end),
            text: Span::at(end),
            layout: self.patterns.bare(Shape::End),
        });
        Ok(used)
    }

    fn written_directive(&mut self, found: Found<'a>) -> Parsed<()> {
        let Found { heading, prefix, line, mut text, .. } = found;
        let name = text.slice(prefix).as_bstr();
        if !self.outer_blanks_count() {
            text.skip_blanks();
        }
        let (Heading { mut kind, count, literal }, layout) = match heading {
            Ok(heading) => (heading, self.pattern(&mut text, heading, name, Some(line))),
            Err(errors) => (Heading::bare(DirectiveKind::Plain), Err(errors)),
        };
        let layout = layout.or_else(|errors| {
            self.patterns.tolerate(errors).map(|()| self.patterns.bare(Shape::Unmatchable))
        })?;

        if kind == DirectiveKind::Label && self.has_variable(&layout) {
            let message = format!("found '{name}-LABEL:' with variable definition or use");
            self.patterns.tolerate(ErrorClass::Plain.at(prefix.start, message))?;
            kind = DirectiveKind::Plain;
        }
        if kind.is_relative() && !self.has_anchor {
            let message = format!("found '{name}{}' without previous '{name}: line", kind.suffix());
            self.patterns.tolerate(ErrorClass::Plain.at(prefix.start, message))?;
            kind = DirectiveKind::Plain;
        }
        self.has_anchor |= !matches!(kind, DirectiveKind::Dag | DirectiveKind::Not);
        let (origin, text) = (Origin::File, text.span());
        self.directives.push(Directive {
            kind,
            origin,
            count,
            literal,
            line,
            prefix,
            text,
            layout,
        });
        Ok(())
    }

    /// Trims `text`, and reads it.
    fn pattern(
        &mut self,
        text: &mut Cursor<'a>,
        Heading { kind, literal, .. }: Heading,
        prefix: &[u8],
        line: Option<usize>,
    ) -> Parsed<Layout> {
        if !self.outer_blanks_count() {
            text.trim_end();
        }
        let mistake = match (kind, text.is_empty()) {
            (DirectiveKind::Empty, true) => return Ok(self.patterns.bare(Shape::EmptyLine)),
            (DirectiveKind::Empty, false) => "non-empty check string for empty check",
            (_, true) => "empty check string",
            _ if literal => return Ok(self.patterns.fixed(*text)),
            _ => {
                let full_line = self.options.match_full_lines && kind != DirectiveKind::Not;
                return self.patterns.parse(*text, line, full_line);
            }
        };
        let message = format!("found {mistake} with prefix '{}:'", prefix.as_bstr());
        Err(ErrorClass::Plain.at(text.offset(), message))
    }

    fn outer_blanks_count(&self) -> bool {
        self.options.strict_whitespace && self.options.match_full_lines
    }

    /// As in LLVM, a numeric definition does not count.
    fn has_variable(&self, layout: &Layout) -> bool {
        self.patterns.pieces[layout.pieces()].iter().any(|piece| {
            piece.substitution().is_some() || matches!(piece.kind, PieceKind::Definition { .. })
        })
    }

    fn require_prefixes(&self, prefixes: &[&str], used: &[bool]) -> Result<(), Cause> {
        let options = self.options;
        let implicit_suffices =
            options.check_prefixes.is_empty() && !options.implicit_check_not.is_empty();
        let enough_used =
            !used.contains(&false) || options.allow_unused_prefixes && used.contains(&true);
        if enough_used || implicit_suffices {
            return Ok(());
        }
        let unused = prefixes.iter().zip(used).filter(|(_, used)| !**used);
        let mut unused: Vec<_> = unused.map(|(prefix, _)| (*prefix).to_owned()).collect();
        unused.sort();
        Err(Cause::UnusedPrefixes(unused))
    }
}
