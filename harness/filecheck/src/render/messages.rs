//! Describes each step of a run: as printed messages, as annotations for the dump, or both.

use bstr::ByteSlice;

use super::annotation::{Annotation, Marker};
use super::fuzzy::nearest;
use super::painter::{Painter, Severity};
use crate::check_file::DirectiveKind;
use crate::matcher::line_break_ends;
use crate::numeric::ValueError;
use crate::options::Verbosity;
use crate::pattern::{Pattern, Piece};
use crate::report::{Step, StepResult};
use crate::run::CheckRun;
use crate::source::Span;
use crate::variables::Values;

/// Prints the messages, and returns the annotations. With `annotate`, only errors are printed.
pub(super) fn print(painter: &mut Painter, run: &CheckRun, annotate: bool) -> Vec<Annotation> {
    let mut annotations = Vec::new();
    run.report.replay(&run.checks, |step, values| {
        let annotations = annotate.then_some(&mut annotations);
        Describer { painter, run, step, values, annotations }.describe();
    });
    annotations
}

/// The first line of a step's message.
pub(crate) fn headline(run: &CheckRun, step: &Step) -> String {
    let (directive, name) =
        (&run.checks[step.directive], run.checks.directive_name(step.directive));
    if let StepResult::WrongLine(found) = step.result {
        let fault = match (directive.kind, first_skipped_line(run, step, found)) {
            (DirectiveKind::Same, _) => "is not on the same line as the previous match",
            (_, None) => "is on the same line as previous match",
            (_, Some(_)) => "is not on the line after the previous match",
        };
        return format!("{name}: {fault}");
    }
    if let StepResult::Refused(limit) = step.result {
        return format!("{name}: {limit}");
    }
    let modifiers = if directive.literal { "{LITERAL}" } else { "" };
    let role = if directive.kind == DirectiveKind::Not { "excluded" } else { "expected" };
    let outcome = if step.result.found().is_some() { "found" } else { "not found" };
    let mut headline = format!("{name}{modifiers}: {role} string {outcome} in input");
    if directive.count > 1 {
        headline += &format!(" ({} out of {})", step.repetition, directive.count);
    }
    headline
}

/// Where in the directive's source each substitution fails, and why.
pub(crate) fn substitution_errors(
    pattern: Pattern,
    values: &Values,
    input: &[u8],
) -> Vec<(usize, String)> {
    let mut described = Vec::new();
    for piece in pattern.pieces {
        let errors = pattern.text(piece, values, input).err().into_iter().flatten();
        let start = piece.substitution().unwrap_or(piece.span).start;
        described.extend(errors.map(|error| match error {
            ValueError::Undefined(name) => {
                (name.start, format!("undefined variable: {}", pattern.source[name].as_bstr()))
            }
            ValueError::Overflow => (
                start,
                "unable to substitute variable or numeric expression: overflow error".into(),
            ),
            ValueError::Limit(limit) => (start, limit.to_string()),
        }));
    }
    described
}

/// The start of the line after the previous match, unless `found` is on the same line as that.
fn first_skipped_line(run: &CheckRun, step: &Step, found: Span) -> Option<usize> {
    let gap = Span::new(step.searched.start, found.start);
    line_break_ends(&run.input[gap]).next().map(|end| gap.start + end)
}

struct Describer<'a, 'p> {
    painter: &'a mut Painter<'p>,
    run: &'a CheckRun,
    step: &'a Step,
    values: &'a Values,
    annotations: Option<&'a mut Vec<Annotation>>,
}

impl Describer<'_, '_> {
    fn describe(&mut self) {
        let checks = &self.run.checks;
        let verbosity = checks.options.verbosity;
        let needed = match self.step.result {
            StepResult::NotReached => return,
            StepResult::Matched(_) if self.step.directive != checks.end_of_input() => {
                Verbosity::Matches
            }
            result if result.is_failure() => Verbosity::Errors,
            _ => Verbosity::Everything,
        };
        match self.step.result {
            _ if verbosity < needed => {}
            StepResult::WrongLine(found) => self.wrong_line(found),
            StepResult::Overlapped { found, earlier } => {
                self.found(self.step, found);
                if self.annotations.is_none() {
                    self.note(earlier, "match discarded, overlaps earlier DAG match here");
                }
                self.relabel();
            }
            StepResult::Matched(found) | StepResult::Forbidden(found) => {
                self.found(self.step, found)
            }
            _ => self.not_found(),
        }
    }

    /// `step` is this one, as it stood before the match's line was judged.
    fn found(&mut self, step: &Step, found: Span) {
        let mut notes = self.substitutions(found.start);
        notes.extend(self.captures());
        if step.result.is_failure() || self.annotations.is_none() {
            self.headline(step);
            self.note(found, "found here");
            notes.iter().for_each(|(span, note)| self.note(*span, note));
        }
        self.annotate(Marker::of(step.result), found, notes);
    }

    fn not_found(&mut self) {
        let (step, input) = (self.step, &self.run.input);
        let (pattern, start) = (self.run.checks.pattern(step.directive), step.searched.start);
        let errors = substitution_errors(pattern, self.values, input.text());
        let substitutions = self.substitutions(start);
        if step.result == StepResult::BadSubstitution {
            for (offset, error) in &errors {
                self.painter.message(pattern.source, Span::at(*offset), Severity::Error, error);
            }
        }
        if step.result.is_failure() || self.annotations.is_none() {
            if step.result != StepResult::BadSubstitution {
                self.headline(step);
                self.note(Span::at(start), "scanning from here");
            }
            substitutions.iter().for_each(|(span, note)| self.note(*span, note));
        }
        let errors = errors.into_iter().map(|(_, error)| (Span::at(start), error.into_bytes()));
        self.annotate(Marker::of(step.result), step.searched, errors.chain(substitutions));

        if self.run.checks[step.directive].kind != DirectiveKind::Not
            && let Some(offset @ 1..) = nearest(&pattern.example(), &input[step.searched])
        {
            self.note(Span::at(start + offset), "possible intended match here");
            self.annotate(Marker::GUESS, Span::at(start + offset), []);
        }
    }

    fn wrong_line(&mut self, found: Span) {
        let step = self.step;
        if self.run.checks.options.verbosity == Verbosity::Errors {
            self.annotate(Marker::of(step.result), found, []);
        } else {
            self.found(&Step { result: StepResult::Matched(found), ..step.clone() }, found);
            self.relabel();
        }
        self.headline(step);
        self.note(Span::at(found.start), "'next' match was here");
        self.note(Span::at(step.searched.start), "previous match ended here");
        if self.run.checks[step.directive].kind != DirectiveKind::Same
            && let Some(line) = first_skipped_line(self.run, step, found)
        {
            self.note(Span::at(line), "non-matching line after previous match is here");
        }
    }

    /// A note at `offset` for each variable or expression that has a value.
    fn substitutions(&self, offset: usize) -> Vec<(Span, Vec<u8>)> {
        let pattern = self.run.checks.pattern(self.step.directive);
        let describe = |piece: &Piece| {
            let name = escaped(&pattern.source[piece.substitution()?]);
            let value = pattern.text(piece, self.values, self.run.input.text()).ok()??;
            let value = match value.iter().all(|byte| matches!(byte, b' ' | b'!' | b'#'..=b'~')) {
                true => format!("\"{}\"", value.as_bstr()),
                false => format!("\"{}\" (escaped value)", escaped(&value)),
            };
            Some((Span::at(offset), format!("with \"{name}\" equal to {value}").into_bytes()))
        };
        pattern.pieces.iter().filter_map(describe).collect()
    }

    /// A note for each variable that the step defined, in order of position.
    fn captures(&self) -> Vec<(Span, Vec<u8>)> {
        let mut bindings: Vec<_> = self.run.report.bindings_of(self.step).iter().rev().collect();
        let name = |index: usize| &self.run.checks.variables[index].name;
        // Of two definitions of one variable, the later counts.
        bindings.sort_by_key(|each| (each.number.is_some(), name(each.variable.index())));
        bindings.dedup_by_key(|each| each.variable);
        bindings.sort_by_key(|each| each.span.start);
        let note = |index| format!("captured var \"{}\"", name(index)).into_bytes();
        bindings.into_iter().map(|each| (each.span, note(each.variable.index()))).collect()
    }

    fn headline(&mut self, step: &Step) {
        let checks = &self.run.checks;
        let severity = if step.result.is_failure() { Severity::Error } else { Severity::Remark };
        let (source, start) = (checks.source_of(step.directive), checks[step.directive].text.start);
        self.painter.message(source, Span::at(start), severity, headline(self.run, step));
    }

    fn note(&mut self, span: Span, note: impl AsRef<[u8]>) {
        self.painter.message(&self.run.input, span, Severity::Note, note);
    }

    fn annotate(
        &mut self,
        marker: Marker,
        span: Span,
        notes: impl IntoIterator<Item = (Span, Vec<u8>)>,
    ) {
        let Some(annotations) = &mut self.annotations else { return };
        let annotation =
            |span, note| Annotation { directive: self.step.directive, marker, span, note };
        annotations.push(annotation(span, None));
        annotations.extend(notes.into_iter().map(|(span, note)| annotation(span, Some(note))));
    }

    /// Gives the directive's latest annotations the marker for what became of the match.
    fn relabel(&mut self) {
        let latest = self.annotations.iter_mut().flat_map(|all| all.iter_mut().rev());
        for annotation in latest.take_while(|each| {
            each.directive == self.step.directive && each.marker == Marker::MATCH
        }) {
            annotation.marker = Marker::of(self.step.result);
        }
    }
}

fn escaped(text: &[u8]) -> String {
    let mut escaped = String::new();
    for &byte in text {
        match byte {
            b'\\' | b'"' | b'\t' | b'\n' => escaped.extend(byte.escape_ascii().map(char::from)),
            b' '..=b'~' => escaped.push(char::from(byte)),
            _ => escaped += &format!("\\{byte:03o}"),
        }
    }
    escaped
}
