//! Searches a range of the input for one directive's pattern.

mod assemble;
mod literal;
mod loose;

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use assemble::{Assembled, assemble};
use literal::LiteralFinder;
use memchr::{memchr, memmem, memrchr};

use crate::check_file::{CheckFile, DirectiveId};
use crate::limits::Stop;
use crate::pattern::{Pattern, Shape};
use crate::regex::{Machine, Program, Reach, Screen, Subject};
use crate::source::{Source, Span};
use crate::variables::{Binding, Values};

/// The answer of one search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Search {
    Found(Span),
    NotFound,
    /// A variable is undefined, or an expression has no value.
    BadSubstitution,
}

/// Searches one input for the patterns of one check file. Keep it, as it learns about the input.
pub(crate) struct Searcher<'a> {
    checks: &'a CheckFile,
    input: &'a [u8],
    /// The input, in lower case if case is ignored.
    text: Cow<'a, [u8]>,
    cancel: &'a AtomicBool,
    literals: LiteralFinder,
    program: Program,
    /// The directive that `program` was made for, unless it depends on variables.
    reusable: Option<DirectiveId>,
    machine: Machine,
    bindings: Vec<Binding>,
}

impl<'a> Searcher<'a> {
    pub fn new(checks: &'a CheckFile, input: &'a Source, cancel: &'a AtomicBool) -> Self {
        let input = input.text();
        Self {
            checks,
            input,
            text: match checks.options.ignore_case {
                true => input.to_ascii_lowercase().into(),
                false => input.into(),
            },
            cancel,
            literals: LiteralFinder::default(),
            program: Program::default(),
            reusable: None,
            machine: Machine::default(),
            bindings: Vec::new(),
        }
    }

    /// Finds the leftmost, longest match within `range`, whose ends count as ends of a line.
    ///
    /// Only the pattern matters here, not the directive's kind or count. No variable is changed:
    /// [`Self::bindings`] has what the match captured.
    pub fn find(&mut self, id: DirectiveId, range: Span, values: &Values) -> Result<Search, Stop> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Stop::Cancelled);
        }
        self.bindings.clear();
        let pattern = self.checks.pattern(id);
        let found = match (pattern.shape, pattern.pieces) {
            (Shape::End, _) => Some(Span::at(range.end)),
            (Shape::EmptyLine, _) => find_empty_line(self.input, range),
            (Shape::Fixed, [piece]) if !self.checks.options.ignore_case => {
                let found = self.literals.find(self.input, range, &pattern.source[piece.span]);
                found.map(|start| Span::new(start, start + piece.span.len()))
            }
            _ => {
                if self.reusable != Some(id) {
                    self.reusable = None;
                    match assemble(pattern, values, self.input, &mut self.program)? {
                        Assembled::Constant => self.reusable = Some(id),
                        Assembled::ForTheseValues => {}
                        Assembled::Unmatchable => return Ok(Search::NotFound),
                        Assembled::BadSubstitution => return Ok(Search::BadSubstitution),
                    }
                }
                let found = self.run_program(range)?;
                if found.is_some() {
                    self.collect_bindings(pattern, range.start)?;
                }
                found
            }
        };
        Ok(found.map_or(Search::NotFound, Search::Found))
    }

    /// The variables that the last search defined, from left to right.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// Tries the program only where a match could start: on the lines that hold its landmark.
    fn run_program(&mut self, range: Span) -> Result<Option<Span>, Stop> {
        let (program, text) = (&self.program, &self.text[range.range()]);
        let exact_text = &self.input[range.range()];
        let subject = Subject { program, text, exact_text, cancel: self.cancel };
        let (landmark, first_bytes) = (program.landmark(), program.first_bytes());
        self.machine.begin(program);

        let (mut untried, mut screen) = (0, None);
        while untried <= text.len() {
            let (first, last) = match landmark {
                None => (untried, text.len()),
                Some(landmark) => {
                    let rest = Span::new(range.start + untried, range.end);
                    let Some(found) = self.literals.find(&self.text, rest, landmark.text) else {
                        break;
                    };
                    let found = found - range.start;
                    (earliest_start(text, Span::new(untried, found), landmark.reach), found)
                }
            };
            let can_start = |start: &usize| {
                first_bytes.is_none_or(|set| text.get(*start).is_some_and(|&b| set.contains(b)))
            };
            for start in (first..last + 1).filter(can_start) {
                if program.has_back_references() && self.machine.has_worked_hard() {
                    let screen = screen.get_or_insert_with(|| Screen::new(program));
                    if !screen.admits(&subject, start)? {
                        continue;
                    }
                }
                if let Some(end) = self.machine.match_at(&subject, start)? {
                    return Ok(Some(Span::new(range.start + start, range.start + end)));
                }
            }
            untried = last + 1;
        }
        Ok(None)
    }

    fn collect_bindings(&mut self, pattern: Pattern, base: usize) -> Result<(), Stop> {
        for (variable, group) in pattern.pieces.iter().filter_map(|piece| piece.definition()) {
            let span = self.machine.group(group).unwrap_or_default();
            let span = Span::new(base + span.start, base + span.end);
            let format = self.checks.variables[variable.index()].format;
            let number = format.map(|format| format.read(&self.input[span.range()])).transpose()?;
            self.bindings.push(Binding { variable, span, number: number.map(Arc::new) });
        }
        Ok(())
    }
}

/// The first position in `before`, the text up to a landmark, at which a match could start.
fn earliest_start(text: &[u8], before: Span, reach: Reach) -> usize {
    match reach {
        Reach::Nowhere => before.end,
        Reach::SameLine => {
            before.start + memrchr(b'\n', &text[before.range()]).map_or(0, |n| n + 1)
        }
        Reach::Anywhere => before.start,
    }
}

/// The place after the first newline that another newline, or the end of the range, follows.
fn find_empty_line(input: &[u8], range: Span) -> Option<Span> {
    let text = &input[range.range()];
    let first = memchr(b'\n', text)?;
    let newline = match text.get(first + 1) {
        None | Some(b'\n') => first,
        _ => memmem::find(text, b"\n\n").or(text.ends_with(b"\n").then_some(text.len() - 1))?,
    };
    Some(Span::at(range.start + newline + 1))
}
