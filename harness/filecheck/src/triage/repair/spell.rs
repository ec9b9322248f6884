//! Writes patterns and new directives as text of the check file.
//!
//! Output is quoted so that it never reads as a regex, and a name that a variable holds is written
//! as that variable, as the author would have.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::Edit;
use super::reword::{Part, Rewording};
use super::words::{Class, spans};
use crate::check_file::DirectiveId;
use crate::pattern::Shape;
use crate::run::CheckRun;
use crate::source::Span;
use crate::triage::near::line_text;
use crate::variables::Binding;

#[derive(Clone)]
pub(super) struct Speller<'a> {
    run: &'a CheckRun,
    /// The string variables of the function at hand, with what they hold, oldest first.
    variables: Vec<(String, Span)>,
    /// Those that new directives have defined.
    invented: FxHashSet<String>,
    /// The last line of the output that was looked at for the start of a function.
    line: usize,
}

/// A pattern in the making.
#[derive(Default)]
struct Text {
    done: Vec<u8>,
    /// Literal text that has yet to be quoted.
    literal: Vec<u8>,
    /// Whether the directive is `{LITERAL}`, so that nothing needs quoting.
    is_verbatim: bool,
}

impl Text {
    fn piece(&mut self, piece: &[u8]) {
        let mut literal = std::mem::take(&mut self.literal);
        if !self.is_verbatim {
            literal = literal.replace("{{", "{{[{][{]}}").replace("[[", "{{\\[\\[}}");
            if piece.starts_with(b"{") && literal.pop_if(|last| *last == b'{').is_some() {
                literal.extend(b"{{[{]}}");
            }
        }
        self.done.extend(literal.iter().chain(piece));
    }

    fn finish(mut self, keeps_blanks: bool) -> Vec<u8> {
        self.piece(b"");
        if keeps_blanks { self.done } else { self.done.trim_ascii().to_vec() }
    }
}

impl<'a> Speller<'a> {
    pub fn new(run: &'a CheckRun) -> Self {
        Self { run, variables: Vec::new(), invented: FxHashSet::default(), line: 0 }
    }

    /// Forgets the variables if a label or a function has come since: names start afresh there.
    pub fn advance(&mut self, line: usize, is_label: bool) {
        let input = &self.run.input;
        if is_label
            || (self.line + 1..=line).any(|at| input[input.line(at)].starts_with(b"define "))
        {
            self.variables.clear();
        }
        self.line = self.line.max(line);
    }

    pub fn bind(&mut self, bindings: &[Binding]) {
        for binding in bindings.iter().filter(|binding| binding.number.is_none()) {
            let name = &*self.run.checks.variables[binding.variable.index()].name;
            self.variables.retain(|(known, _)| known != name);
            self.variables.push((name.to_owned(), binding.span));
        }
    }

    /// The edit that gives a directive its new pattern.
    pub fn rewrite(&self, id: DirectiveId, rewording: &Rewording) -> Edit {
        let (directive, source) = (&self.run.checks[id], self.run.checks.source());
        let saved =
            |span: Span| source.original_offset(span.start)..source.original_offset(span.end);
        let mut text = Text { is_verbatim: directive.literal, ..Text::default() };
        for part in &rewording.parts {
            match *part {
                Part::Literal(span) => text.literal.extend(&source.original_text()[saved(span)]),
                Part::Piece(span) => text.piece(&source.original_text()[saved(span)]),
                Part::New(span) => self.output(&mut text, span, &rewording.dropped_values),
                // The rule will find the pattern too loose.
                Part::LineStart | Part::LineEnd if directive.literal => {}
                Part::LineStart => text.piece(b"{{^}}"),
                Part::LineEnd => text.piece(b"{{$}}"),
            }
        }
        let text = text.finish(self.keeps_blanks(id));
        Edit::new(&self.run.checks, id, saved(directive.text), text)
    }

    /// The edit that puts a directive for each of the output's `lines` before the directive `id`,
    /// with its prefix, its indentation and its line end.
    pub fn insert(&mut self, id: DirectiveId, lines: Range<usize>) -> Edit {
        let (run, directive) = (self.run, &self.run.checks[id]);
        let source = run.checks.source();
        let saved = |from: usize, to: usize| {
            &source.original_text()[source.original_offset(from)..source.original_offset(to)]
        };
        let line = source.line(directive.line);
        let start = source.original_offset(line.start);
        let mut leader = saved(line.start, directive.prefix.start);
        // After code, only the sign that starts the comment is repeated.
        if let Some(code) = leader.iter().rposition(u8::is_ascii_alphanumeric) {
            let sign = leader.trim_ascii_end().rfind_byteset(b" \t").unwrap_or(code).max(code);
            leader = &leader[sign + 1..];
        }
        let heading = saved(directive.prefix.end, directive.text.start);
        let gap = Some(&heading[heading.trim_ascii_end().len()..]).filter(|gap| !gap.is_empty());
        let gap = if self.keeps_blanks(id) { &[][..] } else { gap.unwrap_or(b" ") };
        let newline = if source.original_text().contains_str("\r\n") { "\r\n" } else { "\n" };

        let mut text = Vec::new();
        for number in lines {
            text.extend(leader.iter().chain(&source[directive.prefix]));
            let output = line_text(&run.input, number);
            match self.whole_line(id, output) {
                _ if output.is_empty() => text.extend(b"-EMPTY:"),
                blank if blank.is_empty() => {
                    text.extend([b"-NEXT:", gap, b"{{^[[:blank:]]+$}}"].concat())
                }
                pattern => text.extend([b"-NEXT:", gap, &pattern].concat()),
            }
            text.extend(newline.as_bytes());
        }
        Edit::new(&self.run.checks, id, start..start, text)
    }

    fn keeps_blanks(&self, id: DirectiveId) -> bool {
        let options = &self.run.checks.options;
        options.strict_whitespace
            && (options.match_full_lines || self.run.checks[id].layout.shape == Shape::FullLine)
    }

    /// A pattern for a new line. Where values have variables, so does the one that it defines.
    fn whole_line(&mut self, id: DirectiveId, mut line: Span) -> Vec<u8> {
        let (input, mut text) = (&self.run.input, Text::default());
        let indent = input[line].len() - input[line].trim_ascii_start().len();
        let first = spans(&input[line][indent..]).next().unwrap_or_default();
        let value = Span::new(line.start + indent, line.start + indent + first.end);
        let rest = &input[Span::new(value.end, line.end)];
        let is_value =
            |span: &Span| input.text()[span.start.saturating_sub(1)..span.end].contains(&b'%');
        let mut defined = None;
        if input[value].starts_with(b"%")
            && rest.rfind(" = ") == Some(0)
            && self.variables.iter().any(|(_, span)| is_value(span))
        {
            let name = self.invent(&input[value][1..]);
            text.literal.extend(&input[line][..indent]);
            text.piece(format!("[[{name}:%.*]]").as_bytes());
            (defined, line.start) = (Some((name, value)), value.end);
        }
        self.output(&mut text, line, &[]);
        self.variables.extend(defined);
        text.finish(self.keeps_blanks(id))
    }

    /// A name for the variable of a value, which the check file does not have yet.
    fn invent(&mut self, value: &[u8]) -> String {
        let letter = |&byte: &u8| {
            if byte.is_ascii_alphanumeric() { char::from(byte.to_ascii_uppercase()) } else { '_' }
        };
        let start = if value.first().is_some_and(u8::is_ascii_alphabetic) { "" } else { "TMP" };
        let stem: String = start.chars().chain(value.iter().map(letter)).collect();
        let is_free = |name: &String| {
            !self.invented.contains(name)
                && !self.run.checks.source().text().contains_str(format!("[[{name}"))
        };
        let numbered = (1..).map(|number| format!("{stem}_{number}"));
        let name = [stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        self.invented.insert(name.clone());
        name
    }

    /// Adds text of the output. A register is used again for other things, so it is written as a
    /// variable only if it is one of the values that this pattern has `dropped` elsewhere.
    fn output(&self, text: &mut Text, span: Span, dropped: &[Vec<u8>]) {
        let (input, mut position) = (&self.run.input, 0);
        let (output, is_verbatim) = (&input[span], text.is_verbatim);
        let holder = |value: &[u8]| {
            let mut holders = self.variables.iter().rev().filter(|_| !is_verbatim);
            Some(&holders.find(|(_, held)| input[*held] == *value)?.0)
        };
        let ends: Vec<_> = spans(output).map(|token| token.end).collect();
        for token in spans(output) {
            if token.start < position {
                continue;
            }
            let (word, rest) = (&output[token.range()], &output[token.start..]);
            let is_whole = |value: &&Vec<u8>| {
                rest.starts_with(value) && ends.contains(&(token.start + value.len()))
            };
            let moved = dropped.iter().filter(|value| !value.is_empty()).find(is_whole);
            let is_name = Class::of(word) == Class::Name;
            let bare = |name| {
                let is_value = |(known, held): &(String, Span)| {
                    known == name && input.text()[..held.start].last() == word.first()
                };
                self.variables.iter().any(is_value)
            };
            let (sigil, name, length) =
                match moved.and_then(|value| Some((holder(value)?, value.len()))) {
                    Some((name, length)) => (&word[..0], Some(name), length),
                    None if !is_name => (word, None, word.len()),
                    None => match (holder(word), holder(&word[1..]).filter(|name| bare(*name))) {
                        (Some(name), _) => (&word[..0], Some(name), word.len()),
                        (_, Some(name)) => (&word[..1], Some(name), word.len()),
                        _ => (word, None, word.len()),
                    },
                };
            text.literal.extend(sigil);
            if let Some(name) = name {
                text.piece(format!("[[{name}]]").as_bytes());
            }
            position = token.start + length;
        }
    }
}
