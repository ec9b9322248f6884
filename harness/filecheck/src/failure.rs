//! Failures as plain data, for programs that present them in their own way.

use std::path::PathBuf;

use bstr::ByteSlice;

use crate::check_file::{Cause, CheckFile, DirectiveId, DirectiveKind, Origin, ParseError};
use crate::cursor::{ErrorClass, SyntaxError};
use crate::options::is_prefix_byte;
use crate::pattern::PieceKind;
use crate::render::{headline, nearest, substitution_errors};
use crate::report::{Step, StepResult};
use crate::run::CheckRun;
use crate::source::{Source, Span};
use crate::variables::Values;

/// Lines of input that are shown on each side of the marked one.
const CONTEXT_LINES: usize = 2;
/// Longer lines of input are cut to this many bytes.
const LONGEST_LINE: usize = 1000;

/// One reason that FileCheck did not pass. Bytes that are not UTF-8 are replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub kind: FailureKind,
    /// One line, in FileCheck's words.
    pub message: String,
    /// The directive at fault, if there is one.
    pub directive: Option<FailedDirective>,
    /// A few lines of the input around the place that is most to the point.
    pub output: Vec<OutputLine>,
    /// Advice that FileCheck's own messages lack.
    pub hint: Option<String>,
}

/// The ways in which FileCheck fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// A pattern did not match.
    NotFound,
    /// The pattern of a `CHECK-NOT` matched.
    Forbidden,
    /// A `-NEXT`, `-SAME` or `-EMPTY` matched on the wrong line.
    WrongLine,
    /// A variable is undefined, or an expression has no value.
    BadSubstitution,
    /// A directive or a `-D` is malformed.
    Syntax,
    /// A prefix has no directive.
    NoChecks,
    /// The input is empty.
    EmptyInput,
    /// A file could not be read.
    Unreadable,
    /// The command line is wrong.
    Usage,
    /// A [`Limit`](crate::Limit) was passed, or a file is UTF-16. This is no verdict on the input.
    Limit,
}

/// Where a failed directive is, and what it says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailedDirective {
    /// The check file as it was named, or `command line` or `Global defines` for an option.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in bytes of the file as it is saved.
    pub column: usize,
    /// From the prefix to the end of the pattern, with blanks as they are matched.
    pub text: String,
    /// Which directive it is, unless it is malformed.
    pub id: Option<DirectiveId>,
    /// What it asks of the input, unless it is malformed.
    pub kind: Option<DirectiveKind>,
    /// Its prefix, if it is written in the file and well formed.
    pub prefix: String,
    /// The pattern of the label that opens its block, which for a label is its own.
    pub label: Option<String>,
}

/// A line of the input, with blanks as they are matched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutputLine {
    /// Its number, from 1.
    pub number: usize,
    /// Its text, without the newline.
    pub text: String,
    /// Whether this is the line that offends, or that is nearest to what was expected.
    pub marked: bool,
}

impl FailureKind {
    /// A name that stays the same from release to release, such as `not-found`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotFound => "not-found",
            Self::Forbidden => "forbidden",
            Self::WrongLine => "wrong-line",
            Self::BadSubstitution => "bad-substitution",
            Self::Syntax => "syntax",
            Self::NoChecks => "no-checks",
            Self::EmptyInput => "empty-input",
            Self::Unreadable => "unreadable",
            Self::Usage => "usage",
            Self::Limit => "limit",
        }
    }
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: String) -> Self {
        Self { kind, message, directive: None, output: Vec::new(), hint: None }
    }

    /// The message without the directive's name, with which FileCheck begins most.
    pub fn complaint(&self) -> &str {
        let text = self.directive.as_ref().map_or("", |directive| &directive.text);
        let parts = self.message.split_once(": ").filter(|(name, _)| text.starts_with(name));
        parts.map_or(&self.message, |(_, rest)| rest)
    }
}

impl FailedDirective {
    fn new(source: &Source, offset: usize, text: Span) -> Self {
        Self {
            file: source.name().to_owned(),
            line: source.line_number(offset),
            column: source.original_column(offset),
            text: source[text].trim_ascii_end().to_str_lossy().into_owned(),
            id: None,
            kind: None,
            prefix: String::new(),
            label: None,
        }
    }
}

impl CheckFile {
    /// Where a directive is, and what it says.
    pub fn describe(&self, id: DirectiveId) -> FailedDirective {
        self.describe_at(id, self[id].text.start)
    }

    fn describe_at(&self, id: DirectiveId, offset: usize) -> FailedDirective {
        let (directive, source) = (&self[id], self.source_of(id));
        let text = if directive.origin == Origin::File { directive.span() } else { source.whole() };
        let mut before = self.directives[..=id.index()].iter();
        let label = before.rfind(|other| other.kind == DirectiveKind::Label);
        FailedDirective {
            id: Some(id),
            kind: Some(directive.kind),
            prefix: source[directive.prefix].to_str_lossy().into_owned(),
            label: label.map(|label| self.source()[label.text].to_str_lossy().into_owned()),
            ..FailedDirective::new(source, offset, text)
        }
    }
}

impl ParseError {
    /// Describes each mistake.
    pub fn failures(&self) -> Vec<Failure> {
        let kind = match &self.cause {
            Cause::Syntax { origin, errors } => {
                return errors.iter().map(|error| self.syntax_failure(*origin, error)).collect();
            }
            Cause::Prefix(_) => FailureKind::Usage,
            Cause::UnusedPrefixes(_) => FailureKind::NoChecks,
            Cause::Utf16 => FailureKind::Limit,
        };
        vec![Failure::new(kind, self.summary().unwrap_or_default())]
    }

    pub(crate) fn syntax_failure(&self, origin: Origin, error: &SyntaxError) -> Failure {
        let source = &self.sources[origin];
        let mut text = source.line(source.line_number(error.offset));
        // Leave out the comment characters before the prefix.
        let before = &source[Span::new(text.start, error.offset)];
        text.start += before.iter().take_while(|&&byte| !is_prefix_byte(byte)).count();
        Failure {
            kind: match error.class {
                ErrorClass::Limit => FailureKind::Limit,
                _ => FailureKind::Syntax,
            },
            message: error.message.to_str_lossy().into_owned(),
            directive: Some(FailedDirective::new(source, error.offset, text)),
            output: Vec::new(),
            hint: error.hint.clone(),
        }
    }
}

pub(crate) fn of_run(run: &CheckRun) -> Vec<Failure> {
    let mut failures = Vec::new();
    run.report.replay(&run.checks, |step, values| failures.extend(of_step(run, step, values)));
    failures
}

fn of_step(run: &CheckRun, step: &Step, values: &Values) -> Option<Failure> {
    let kind = match step.result {
        StepResult::NotFound => FailureKind::NotFound,
        StepResult::Forbidden(_) => FailureKind::Forbidden,
        StepResult::WrongLine(_) => FailureKind::WrongLine,
        StepResult::BadSubstitution => FailureKind::BadSubstitution,
        StepResult::Refused(_) => FailureKind::Limit,
        _ => return None,
    };
    let (directive, pattern) = (&run.checks[step.directive], run.checks.pattern(step.directive));
    let (offset, message) = (kind == FailureKind::BadSubstitution)
        .then(|| substitution_errors(pattern, values, run.input.text()).into_iter().next())
        .flatten()
        .unwrap_or_else(|| (directive.text.start, headline(run, step)));
    let hint = match step.result {
        StepResult::WrongLine(found) => {
            Some(format!("the first match is on line {}", run.input.line_number(found.start)))
        }
        _ => brackets_hint(run, step),
    };
    Some(Failure {
        kind,
        message,
        directive: Some(run.checks.describe_at(step.directive, offset)),
        output: lines_around(&run.input, line_of_interest(run, step, values)),
        hint,
    })
}

/// Advice for a `[[...]]` that stands in the input just as it does in the pattern.
pub(crate) fn brackets_hint(run: &CheckRun, step: &Step) -> Option<String> {
    if !matches!(step.result, StepResult::NotFound | StepResult::BadSubstitution) {
        return None;
    }
    let pattern = run.checks.pattern(step.directive);
    let piece = pattern.pieces.iter().find(|piece| {
        !matches!(piece.kind, PieceKind::Literal | PieceKind::Regex { .. })
            && run.input[step.searched].contains_str(&pattern.source[piece.span])
    })?;
    let directive = &run.checks[step.directive];
    let heading = &pattern.source[Span::new(directive.prefix.start, directive.text.start)];
    let cure = match heading.trim_ascii_end().strip_suffix(b":") {
        Some(name) => format!("write `{}{{LITERAL}}:`", name.as_bstr()),
        None => "write `{{\\[\\[}}`".to_owned(),
    };
    let written = pattern.source[piece.span].as_bstr();
    Some(format!("`{written}` was read as a variable; to match the brackets themselves, {cure}"))
}

fn line_of_interest(run: &CheckRun, step: &Step, values: &Values) -> usize {
    let (input, start) = (run.input(), step.searched.start);
    match (step.result, run.checks[step.directive].kind) {
        (StepResult::Forbidden(found), _) => input.line_number(found.start),
        (_, DirectiveKind::Same) => input.line_number(start),
        (_, DirectiveKind::Next | DirectiveKind::Empty) => input.line_number(start) + 1,
        _ => {
            let pattern = run.checks.pattern(step.directive);
            let mut example = Vec::new();
            for piece in pattern.pieces {
                let text = pattern.text(piece, values, input.text()).ok().flatten();
                example.extend_from_slice(&text.unwrap_or_default());
            }
            let searched = &input[step.searched];
            let guess = searched.find(&example).or_else(|| nearest(&example, searched));
            // A guess at a newline is about the line that follows.
            let guess = guess.unwrap_or(0);
            input.line_number(start + guess) + usize::from(searched.get(guess) == Some(&b'\n'))
        }
    }
}

fn lines_around(input: &Source, line: usize) -> Vec<OutputLine> {
    let (last, line) = (input.line_count(), line.min(input.line_count()));
    let numbers = line.saturating_sub(CONTEXT_LINES).max(1)..=last.min(line + CONTEXT_LINES);
    let describe = |number| {
        let text = &input[input.line(number)];
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        let text = match text.get(..LONGEST_LINE) {
            Some(start) if start.len() < text.len() => format!("{}...", start.as_bstr()),
            _ => text.to_str_lossy().into_owned(),
        };
        OutputLine { number, text, marked: number == line }
    };
    numbers.map(describe).collect()
}
