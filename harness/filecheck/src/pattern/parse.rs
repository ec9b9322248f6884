//! Cuts a pattern into literals, `{{regexes}}` and `[[variables]]`.

use bstr::ByteSlice;
use memchr::memchr2_iter;
use rustc_hash::FxHashMap;

use super::{FragmentId, Layout, NumericPiece, Piece, PieceKind, Shape};
use crate::cursor::{Cursor, ErrorClass, Parsed, SyntaxError};
use crate::numeric::{Syntax, parse_block};
use crate::regex::{Flavour, Fragment, RegexError};
use crate::source::is_blank;
use crate::variables::{Names, VariableId, parse_name};

/// Reads the patterns of one check file, which share their variables and regexes.
#[derive(Default)]
pub(crate) struct PatternParser<'a> {
    pub names: Names<'a>,
    pub pieces: Vec<Piece>,
    pub fragments: Vec<Fragment>,
    /// If set, mistakes are collected here, and what they spoil is read as well as it can be.
    pub tolerated: Option<Vec<SyntaxError>>,
    fragment_ids: FxHashMap<Box<[u8]>, FragmentId>,
    flavour: Flavour,
    /// The line of the current pattern, if it is in the check file.
    line: Option<usize>,
    /// How many groups the current pattern has so far.
    groups: u32,
    /// For each string variable, the piece and group of its latest definition.
    definitions: Vec<Option<(usize, u32)>>,
    first_piece: usize,
    /// Whether LLVM would be within a group of its own making now.
    within_group: bool,
}

impl<'a> PatternParser<'a> {
    pub fn new(flavour: Flavour) -> Self {
        Self { flavour, ..Self::default() }
    }

    /// Fails with `errors`, unless mistakes are tolerated.
    pub fn tolerate(&mut self, errors: Vec<SyntaxError>) -> Parsed<()> {
        let Some(tolerated) = &mut self.tolerated else { return Err(errors) };
        tolerated.extend(errors);
        Ok(())
    }

    /// A pattern with no pieces.
    pub fn bare(&mut self, shape: Shape) -> Layout {
        self.first_piece = self.pieces.len();
        self.layout(shape)
    }

    /// A pattern in which nothing is special.
    pub fn fixed(&mut self, text: Cursor) -> Layout {
        self.first_piece = self.pieces.len();
        self.pieces.push(Piece { span: text.span(), kind: PieceKind::Literal });
        self.layout(Shape::Fixed)
    }

    pub fn parse(
        &mut self,
        mut cursor: Cursor<'a>,
        line: Option<usize>,
        full_line: bool,
    ) -> Parsed<Layout> {
        (self.line, self.groups, self.first_piece) = (line, 0, self.pieces.len());
        let earlier_mistakes = self.tolerated.as_ref().map(Vec::len);
        let last_bar = cursor.rest().rfind_byte(b'|').map(|bar| cursor.offset() + bar);
        while !cursor.is_empty() {
            let (before, start) = (cursor, cursor.offset());
            self.within_group = false;
            let kind = if cursor.starts_with("{{") {
                self.regex(&mut cursor, last_bar > Some(start))
            } else if cursor.starts_with("[[") && !cursor.starts_with("[[[") {
                self.block(&mut cursor)
            } else {
                Ok(literal(&mut cursor))
            };
            let kind = kind.or_else(|errors| {
                cursor = before;
                self.tolerate(errors).map(|()| literal(&mut cursor))
            })?;
            self.pieces.push(Piece { span: cursor.since(start), kind });
        }
        Ok(self.layout(match &self.pieces[self.first_piece..] {
            // A guess that matched would put the blame on the directives that depend on it.
            _ if self.tolerated.as_ref().map(Vec::len) != earlier_mistakes => Shape::Unmatchable,
            _ if full_line => Shape::FullLine,
            [Piece { kind: PieceKind::Literal, .. }] => Shape::Fixed,
            _ => Shape::Pieces,
        }))
    }

    /// The part of the last pattern before its error, which LLVM goes on with for an option.
    pub fn salvage(&self) -> Layout {
        self.layout(if self.within_group { Shape::Unmatchable } else { Shape::Pieces })
    }

    fn layout(&self, shape: Shape) -> Layout {
        Layout { pieces: self.first_piece as u32..self.pieces.len() as u32, shape }
    }

    fn regex(&mut self, cursor: &mut Cursor<'a>, grouped: bool) -> Parsed<PieceKind> {
        let Some(end) = find_pair(cursor.rest(), b'}', b'}') else {
            let message = "found start of regex string with no end '}}'";
            return Err(ErrorClass::Plain.at(cursor.offset(), message));
        };
        cursor.take(2);
        let regex = cursor.take(end - 2);
        cursor.take(2);
        if grouped {
            self.open_group();
        }
        let fragment = self.fragment(regex.rest(), regex.offset()).or_else(|mut errors| {
            errors[0].hint = suggest_parentheses(regex.rest(), cursor.rest());
            self.wildcard_for(errors)
        })?;
        Ok(PieceKind::Regex { fragment, grouped })
    }

    fn block(&mut self, cursor: &mut Cursor<'a>) -> Parsed<PieceKind> {
        let length = block_length(*cursor).map_err(suggest_literal)?;
        cursor.take(2);
        let mut block = cursor.take(length);
        cursor.take(2);
        if block.eat("#") {
            return self.numeric(block, Syntax::Full);
        }

        let (whole, colon) = (block, block.rest().find_byte(b':'));
        let head = &block.rest()[..colon.unwrap_or(length)];
        if let Some(blank) = head.iter().position(|&byte| is_blank(byte)) {
            let errors = ErrorClass::Plain.at(block.offset() + blank, "unexpected whitespace");
            return Err(suggest_literal(errors));
        }
        let name = parse_name(&mut block).map_err(suggest_literal)?;
        let is_pseudo = name.starts_with("@");
        let role = match colon {
            Some(_) if !is_pseudo && block.eat(":") => return self.definition(name, block),
            Some(_) => "definition",
            None if is_pseudo => return self.numeric(whole, Syntax::LegacyLine),
            None if block.is_empty() => return self.string_use(name),
            None => "use",
        };
        let message = format!("invalid name in string variable {role}");
        Err(suggest_literal(ErrorClass::Plain.at(name.offset(), message)))
    }

    fn definition(&mut self, name: Cursor<'a>, regex: Cursor) -> Parsed<PieceKind> {
        let variable = self.names.define_string(name, ErrorClass::Plain)?;
        let group = self.open_group();
        self.definitions.resize(self.names.variables.len(), None);
        self.definitions[variable.index()] = Some((self.pieces.len(), group));
        let fragment = (!regex.is_empty()).then(|| {
            self.fragment(regex.rest(), regex.offset()).or_else(|errors| self.wildcard_for(errors))
        });
        Ok(PieceKind::Definition { variable, group, fragment: fragment.transpose()? })
    }

    fn string_use(&mut self, name: Cursor<'a>) -> Parsed<PieceKind> {
        let variable = self.names.use_string(name.rest());
        let last = self.flavour.dialect.last_referable_group();
        match self.group_in_this_pattern(variable) {
            None => Ok(PieceKind::Use { variable }),
            Some(group) if group <= last => Ok(PieceKind::BackReference { group }),
            Some(_) => {
                let message = format!("Can't back-reference more than {last} variables");
                Err(ErrorClass::Plain.at(name.offset(), message))
            }
        }
    }

    fn group_in_this_pattern(&self, variable: VariableId) -> Option<u32> {
        let (piece, group) = (*self.definitions.get(variable.index())?)?;
        (piece >= self.first_piece).then_some(group)
    }

    fn numeric(&mut self, text: Cursor<'a>, syntax: Syntax) -> Parsed<PieceKind> {
        let block = parse_block(text, syntax, self.line, &mut self.names)?;
        let group = if block.defines.is_some() { self.open_group() } else { 0 };
        let wildcard = match block.expression {
            Some(_) => None,
            None => Some(self.fragment(block.format.wildcard().as_bytes(), text.offset())?),
        };
        Ok(PieceKind::Numeric(Box::new(NumericPiece { block, group, wildcard })))
    }

    fn open_group(&mut self) -> u32 {
        self.within_group = true;
        self.groups += 1;
        self.groups
    }

    /// What stands in for a malformed regex, if that is tolerated.
    fn wildcard_for(&mut self, errors: Vec<SyntaxError>) -> Parsed<FragmentId> {
        self.tolerate(errors)?;
        self.fragment(b".*", 0)
    }

    /// Compiles a regex the first time it is seen.
    fn fragment(&mut self, text: &[u8], offset: usize) -> Parsed<FragmentId> {
        let id = match self.fragment_ids.get(text) {
            Some(&id) => id,
            None => {
                let fragment = Fragment::new(text, self.flavour).map_err(|error| match error {
                    RegexError::Limit(limit) => limit.at(offset),
                    _ => ErrorClass::Plain.at(offset, format!("invalid regex: {error}")),
                })?;
                let id = FragmentId(self.fragments.len() as u32);
                self.fragments.push(fragment);
                self.fragment_ids.insert(text.into(), id);
                id
            }
        };
        self.groups += self.fragments[id.0 as usize].groups as u32;
        Ok(id)
    }
}

/// Reads up to the next `{{` or `[[`, or to the end. The first byte is always literal.
fn literal(cursor: &mut Cursor) -> PieceKind {
    let text = cursor.rest();
    cursor.take(find_pair(&text[1..], b'{', b'[').map_or(text.len(), |found| found + 1));
    PieceKind::Literal
}

/// The first place where either byte stands twice in a row.
fn find_pair(text: &[u8], one: u8, other: u8) -> Option<usize> {
    memchr2_iter(one, other, text).find(|&index| text.get(index + 1) == Some(&text[index]))
}

/// The length of what lies between the `[[` at the cursor and its `]]`.
fn block_length(cursor: Cursor) -> Parsed<usize> {
    let text = &cursor.rest()[2..];
    let (mut index, mut depth) = (0, 0usize);
    while let Some(byte) = text.get(index) {
        match byte {
            b'\\' => index += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(index + 1) == Some(&b']') => return Ok(index),
            b']' => {
                let message = "missing closing \"]\" for regex variable";
                return Err(ErrorClass::StrayBracket.at(cursor.offset() + 2 + index, message));
            }
            _ => {}
        }
        index += 1;
    }
    Err(ErrorClass::Plain.at(cursor.offset(), "Invalid substitution block, no ]] found"))
}

/// Advice for a regex that was cut short because it ends in a brace of its own.
fn suggest_parentheses(regex: &[u8], after: &[u8]) -> Option<String> {
    let intended = [regex, b"}"].concat();
    (after.starts_with(b"}") && Fragment::new(&intended, Flavour::default()).is_ok()).then(|| {
        format!(
            "the first `}}}}` ends a regex, so put parentheses around one that ends in `}}`: \
             `{{{{({})}}}}`",
            intended.as_bstr()
        )
    })
}

/// Adds advice to an error in `[[...]]` that suggests it was not meant as a variable.
fn suggest_literal(mut errors: Vec<SyntaxError>) -> Vec<SyntaxError> {
    let hint = "`[[` starts a variable; to match the brackets themselves, add `{LITERAL}` before \
                the directive's colon";
    errors[0].hint = Some(hint.to_owned());
    errors
}
