//! Describes each step of a run: as printed messages, as annotations for the dump, or both.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::annotation::{Annotation, Marker, Place};
use super::fuzzy::nearest;
use super::painter::{Painter, Severity};
use crate::check_file::DirectiveKind;
use crate::dialect::Dialect;
use crate::matcher::line_break_ends;
use crate::numeric::ValueError;
use crate::options::Verbosity;
use crate::pattern::{Pattern, Piece, PieceKind};
use crate::report::{Step, StepResult};
use crate::run::CheckRun;
use crate::source::Span;
use crate::variables::Values;

/// Prints the messages, and returns the annotations. With `annotate`, only errors are printed.
pub(super) fn print(painter: &mut Painter, run: &CheckRun, annotate: bool) -> Vec<Annotation> {
    let mut annotations = Vec::new();
    run.report.replay(&run.checks, |step, values| {
        let annotations = annotate.then_some(&mut annotations);
        Describer { painter, run, dialect: run.checks.options.dialect, step, values, annotations }
            .describe();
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

type Note = (Place, Vec<u8>);

struct Describer<'a, 'p> {
    painter: &'a mut Painter<'p>,
    run: &'a CheckRun,
    dialect: Dialect,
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
        if verbosity < needed {
            return;
        }
        let closing = self.open_search();
        match self.step.result {
            StepResult::WrongLine(found) => self.wrong_line(found),
            StepResult::Overlapped { found, earlier } => {
                self.found(self.step, found);
                if self.annotations.is_none() {
                    self.note(earlier, "match discarded, overlaps earlier DAG match here");
                }
            }
            StepResult::Matched(found) | StepResult::Forbidden(found) => {
                self.found(self.step, found)
            }
            _ => self.not_found(),
        }
        self.add_notes(closing);
    }

    /// Marks the start of the searched range, if that is drawn. Returns what is to mark its end.
    fn open_search(&mut self) -> Option<Note> {
        let Step { searched, result, .. } = *self.step;
        if !self.dialect.brackets_searches() || result.found().is_some() && !result.is_failure() {
            return None;
        }
        let line = |offset| self.run.input.line_number(offset);
        if searched.is_empty() || line(searched.start) == line(searched.end - 1) {
            self.add_notes([(Place::Around(searched), "search range (exclusive bounds)".into())]);
            return None;
        }
        self.add_notes([(Place::Before(searched), "search range start (exclusive)".into())]);
        Some((Place::After(searched), "search range end (exclusive)".into()))
    }

    /// `step` is this one, as it stood before the match's line was judged.
    fn found(&mut self, step: &Step, found: Span) {
        let mut notes = self.substitutions(found.start);
        notes.extend(self.captures());
        if step.result.is_failure() || self.annotations.is_none() {
            self.headline(step);
            self.note(found, "found here");
            notes.iter().for_each(|(place, note)| self.note(place.span(), note));
        }
        self.add_result(Place::Under(found));
        self.add_notes(notes);
    }

    fn not_found(&mut self) {
        let (step, input) = (self.step, &self.run.input);
        let (pattern, start) = (self.run.checks.pattern(step.directive), step.searched.start);
        let errors = substitution_errors(pattern, self.values, input.text());
        let mut notes = self.substitutions(start);
        notes.extend(self.missed_captures(start));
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
            notes.iter().for_each(|(place, note)| self.note(place.span(), note));
        }
        if !self.dialect.brackets_searches() {
            self.add_result(Place::Under(step.searched));
        } else if step.result.is_failure() {
            self.add_result(Place::At(start));
        }
        self.add_notes(errors.into_iter().map(|(_, error)| (Place::At(start), error.into_bytes())));
        self.add_notes(notes);

        if self.run.checks[step.directive].kind != DirectiveKind::Not
            && let Some(offset @ 1..) = nearest(&pattern.example(), &input[step.searched])
        {
            self.note(Span::at(start + offset), "possible intended match here");
            self.add(Marker::GUESS, Place::Under(Span::at(start + offset)), None);
        }
    }

    fn wrong_line(&mut self, found: Span) {
        let step = self.step;
        if self.run.checks.options.verbosity == Verbosity::Errors {
            self.add_result(Place::Under(found));
        } else {
            self.found(&Step { result: StepResult::Matched(found), ..step.clone() }, found);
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
    fn substitutions(&self, offset: usize) -> Vec<Note> {
        let pattern = self.run.checks.pattern(self.step.directive);
        let describe = |piece: &Piece| {
            let name = escaped(&pattern.source[piece.substitution()?]);
            let value = pattern.text(piece, self.values, self.run.input.text()).ok()??;
            let value = match value.iter().all(|byte| matches!(byte, b' ' | b'!' | b'#'..=b'~')) {
                true => format!("\"{}\"", value.as_bstr()),
                false => format!("\"{}\" (escaped value)", escaped(&value)),
            };
            Some((Place::At(offset), format!("with \"{name}\" equal to {value}").into_bytes()))
        };
        pattern.pieces.iter().filter_map(describe).collect()
    }

    /// A note for each variable that the step defined, in order of position.
    fn captures(&self) -> Vec<Note> {
        let mut bindings: Vec<_> = self.run.report.bindings_of(self.step).iter().rev().collect();
        let name = |index: usize| &self.run.checks.variables[index].name;
        // Of two definitions of one variable, the later counts.
        bindings.sort_by_key(|each| (each.number.is_some(), name(each.variable.index())));
        bindings.dedup_by_key(|each| each.variable);
        bindings.sort_by_key(|each| each.span.start);
        let note = |index| format!("captured var \"{}\"", name(index)).into_bytes();
        bindings
            .into_iter()
            .map(|each| (Place::Under(each.span), note(each.variable.index())))
            .collect()
    }

    /// A note at `offset` that names the string variables that the pattern defines, then the others.
    fn missed_captures(&self, offset: usize) -> Option<Note> {
        let checks = &self.run.checks;
        let defined = |piece: &Piece| {
            let name = &checks.variables[piece.definition()?.0.index()].name;
            Some((matches!(piece.kind, PieceKind::Numeric(_)), name))
        };
        let pieces = checks.pattern(self.step.directive).pieces.iter();
        let defined: BTreeSet<_> = pieces.filter_map(defined).collect();
        let names: Vec<_> = defined.iter().map(|(_, name)| format!("\"{name}\"")).collect();
        let note = format!("pattern attempts to capture variables: {}", names.join(", "));
        (self.dialect.names_missed_captures() && !names.is_empty())
            .then(|| (Place::At(offset), note.into_bytes()))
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

    fn add_result(&mut self, place: Place) {
        self.add(Marker::of(self.step.result, self.dialect), place, None);
    }

    fn add_notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        let marker = Marker::of_notes(self.step.result, self.dialect);
        notes.into_iter().for_each(|(place, note)| self.add(marker, place, Some(note)));
    }

    fn add(&mut self, marker: Marker, place: Place, note: Option<Vec<u8>>) {
        if let Some(annotations) = &mut self.annotations {
            annotations.push(Annotation { directive: self.step.directive, marker, place, note });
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
