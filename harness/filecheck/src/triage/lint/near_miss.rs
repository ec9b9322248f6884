//! A `CHECK-NOT` that nearly matches what is printed, in a way that shows it never will.
//!
//! Most forbidden text is much like some line of the output, and rightly so. Only differences
//! that no change of behaviour brings about count: punctuation, a slip of the pen, or a form that
//! the tool rewrites as it reads the program.

use std::cell::LazyCell;

use bstr::ByteSlice;

use super::{Finding, Rule};
use crate::check_file::DirectiveId;
use crate::pattern::{PieceKind, Shape};
use crate::report::Step;
use crate::run::CheckRun;
use crate::source::{Source, Span};
use crate::triage::near::{
    Comparison, Neighbours, Part, PartKind, Template, is_word_byte, line_around, nearest,
};
use crate::variables::Values;

const CANDIDATES: usize = 4;
/// Shorter text than this is in a program by chance, not because it was copied from there.
const SHORTEST_COPY: usize = 12;
/// How like the copied text a reprinted line must be, to be the same instruction.
const LEAST_SIMILARITY: u32 = 70;

type Lazy<'a, T> = LazyCell<T, Box<dyn FnOnce() -> T + 'a>>;

pub(super) struct NearMisses<'a> {
    /// The test without its comments.
    program: Lazy<'a, Vec<u8>>,
    reprint: Lazy<'a, Option<Source>>,
}

impl<'a> NearMisses<'a> {
    pub fn new(test: &'a Source, reprint: &'a dyn Fn() -> Option<Vec<u8>>) -> Self {
        let is_code = |line: &&[u8]| {
            !matches!(line.trim_ascii(), [b';' | b'#' | b'/', ..]) && !line.contains_str("-NOT:")
        };
        let code = move || bstr::join("\n", test.text().lines().filter(is_code));
        let reprint = move || reprint().map(|text| Source::canonical("", text, false));
        Self { program: LazyCell::new(Box::new(code)), reprint: LazyCell::new(Box::new(reprint)) }
    }

    /// Looks at a `CHECK-NOT` that matches nowhere in its run's input.
    pub fn examine(
        &self,
        run: &CheckRun,
        id: DirectiveId,
        values: &Values,
        neighbours: &mut Neighbours,
    ) -> Option<Finding> {
        let pattern = run.checks.pattern(id);
        let template = Template::new(pattern, values, &[], run.input.text());
        let mut lines = neighbours.within(&template, run.input.whole(), CANDIDATES).into_iter();
        let (message, corrected) = match lines.find(|near| self.is_mistyped(run, near)) {
            Some(near) => {
                let printed = run.input[near.covered()].trim_ascii().as_bstr();
                (
                    format!("it can never match: the output has `{printed}`"),
                    corrected(run, &run.input, id, &near),
                )
            }
            None => self.lacks_colon(run, id).or_else(|| self.is_rewritten(run, id))?,
        };
        let fix = format!("forbid `{}`", corrected.as_bstr());
        Some(Finding { line: run.checks[id].line, rule: Rule::NotNearMiss, message, fix })
    }

    /// `MARKER: %value`, where the output annotates the program and the range lacks that value.
    pub fn subject_elsewhere(&self, run: &CheckRun, step: &Step) -> Option<Finding> {
        let (pattern, input) = (run.checks.pattern(step.directive), &*run.input);
        let text = &pattern.source[run.checks[step.directive].text];
        let (marker, subject) =
            text.split_once_str(": ").filter(|_| pattern.shape == Shape::Fixed)?;
        let name =
            subject.split(|byte| b" ,(".contains(byte)).find(|word| word.starts_with(b"%"))?;
        let within = Span::new(step.searched.start, line_around(input, step.searched.end).end);
        let annotates = marker.iter().all(u8::is_ascii_uppercase)
            && input.text().contains_str([marker, b": %"].concat());
        if !annotates || !name.get(1)?.is_ascii_alphabetic() || input[within].contains_str(subject)
        {
            return None;
        }
        let count = |text: &[u8]| text.find_iter(subject).count();
        let (rule, message, fix) = match (count(&self.program), count(input.text())) {
            (0, 0) => (
                Rule::NotNearMiss,
                "it can never match: neither the program nor the output has",
                "name a value of this function",
            ),
            // With fewer, the one that was meant may be in a function that is not printed.
            (written, printed) if written == printed => (
                Rule::NotOutOfRange,
                "only lines outside its range print",
                "move it between the directives around the line that it means",
            ),
            _ => return None,
        };
        let (line, message) =
            (run.checks[step.directive].line, format!("{message} `{}`", subject.as_bstr()));
        Some(Finding { line, rule, message, fix: fix.to_owned() })
    }

    fn is_mistyped(&self, run: &CheckRun, near: &Comparison) -> bool {
        let source = run.checks.source();
        let is_separator = |text: &[u8]| text.iter().all(|byte| b":,'\" \t".contains(byte));
        let is_slip = |(index, part): (usize, &Part)| {
            let (written, actual) = (&source[part.written], &run.input[part.actual]);
            let is_inside = index > 0 && index + 1 < near.parts.len();
            part.kind == PartKind::Text
                && (is_inside && is_separator(written) && is_separator(actual)
                    || is_misspelling(written, actual)
                        && !run.input.text().contains_str(written)
                        && !self.program.contains_str(written))
        };
        let mut differences =
            near.parts.iter().enumerate().filter(|(_, part)| part.differs).peekable();
        differences.peek().is_some() && differences.all(is_slip)
    }

    /// `MARKER text`, where the output has `MARKER:` on other lines and `text` without it.
    fn lacks_colon(&self, run: &CheckRun, id: DirectiveId) -> Option<(String, Vec<u8>)> {
        let (source, output) = (run.checks.source(), run.input.text());
        let first = run
            .checks
            .pattern(id)
            .pieces
            .first()
            .filter(|piece| matches!(piece.kind, PieceKind::Literal))?;
        let (marker, rest) = source[first.span].split_once_str(" ")?;
        let with_colon = [marker, b": "].concat();
        let is_missing = marker.iter().all(u8::is_ascii_uppercase)
            && output.contains_str([&with_colon, rest.get(..1)?].concat())
            && !output.contains_str(&source[first.span][..marker.len() + 2])
            && output.contains_str(rest);
        let message = format!("it can never match: `{}` is printed with a colon", marker.as_bstr());
        is_missing.then(|| {
            (message, [&with_colon, &source[run.checks[id].text][marker.len() + 1..]].concat())
        })
    }

    /// Text that was copied from the program, but that the tool never prints that way.
    fn is_rewritten(&self, run: &CheckRun, id: DirectiveId) -> Option<(String, Vec<u8>)> {
        let source = run.checks.source();
        let literals = run
            .checks
            .pattern(id)
            .pieces
            .iter()
            .filter(|piece| matches!(piece.kind, PieceKind::Literal));
        let whole = literals.map(|piece| piece.span).max_by_key(|span| span.len())?;
        let starts = (whole.start..whole.end)
            .filter(|&at| at == whole.start || source.text()[at - 1] == b' ');
        let mut tails = starts
            .map(|start| Span::new(start, whole.end))
            .take_while(|tail| tail.len() >= SHORTEST_COPY);
        let copied = tails.find(|&tail| self.program.contains_str(&source[tail]))?;
        if run.input.text().contains_str(&source[copied]) {
            return None;
        }
        let reprint = self
            .reprint
            .as_ref()
            .filter(|reprint| !reprint.text().contains_str(&source[copied]))?;
        let template = Template::literal(source.text(), copied);
        let near =
            nearest(Neighbours::new(reprint).within(&template, reprint.whole(), CANDIDATES))?;
        let printed = reprint[near.line].trim_ascii().as_bstr();
        (near.similarity >= LEAST_SIMILARITY).then(|| {
            (
                format!("it can never match: the tool prints this as `{printed}`"),
                corrected(run, reprint, id, &near),
            )
        })
    }
}

/// A directive's pattern with the words of the line that it was compared with.
fn corrected(run: &CheckRun, printed: &Source, id: DirectiveId, near: &Comparison) -> Vec<u8> {
    let (source, whole) = (run.checks.source(), run.checks[id].text);
    let (mut text, mut position) = (Vec::new(), whole.start);
    for part in near.differences() {
        text.extend(
            [&source[Span::new(position, part.written.start)], &printed[part.actual]].concat(),
        );
        position = part.written.end;
    }
    [&text, &source[Span::new(position, whole.end)]].concat()
}

/// Whether two long words differ only in case, in a doubled letter or in two swapped ones.
fn is_misspelling(one: &[u8], other: &[u8]) -> bool {
    const SHORTEST: usize = 6;
    let letters = |word: &[u8]| {
        let mut letters = word.to_ascii_lowercase();
        letters.sort_unstable();
        letters.dedup();
        letters
    };
    let is_word = |word: &[u8]| {
        word.len() >= SHORTEST && word.iter().all(|&b| is_word_byte(b) && !b.is_ascii_digit())
    };
    let lower = |word: &[u8]| word.to_str_lossy().to_lowercase();
    is_word(one)
        && is_word(other)
        && letters(one) == letters(other)
        && strsim::osa_distance(&lower(one), &lower(other)) <= 1
}
