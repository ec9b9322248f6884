//! LLVM's messages and annotated input dump, byte for byte, made from a report.

mod annotation;
mod dump;
mod fuzzy;
mod messages;
mod painter;

use std::path::Path;

pub(crate) use dump::{DumpFilter, DumpSettings, dump_help};
pub(crate) use fuzzy::nearest;
pub(crate) use messages::{headline, substitution_errors};
pub(crate) use painter::Painter;
use painter::Severity;

use crate::check_file::{Cause, Origin, ParseError, Sources};
use crate::cursor::{ErrorClass, SyntaxError};
use crate::run::CheckRun;
use crate::source::{Source, Span};

/// Prints a run's messages. With `dump`, those that are not errors go into the dump instead.
pub(crate) fn run(painter: &mut Painter, run: &CheckRun, dump: Option<DumpSettings>) {
    let annotations = messages::print(painter, run, dump.is_some());
    if let Some(settings) = dump {
        dump::print(painter, run, annotations, settings);
    }
}

pub(crate) fn parse_error(painter: &mut Painter, error: &ParseError) {
    syntax_errors(painter, &error.sources, &error.ignored);
    if let Cause::Syntax { origin, errors } = &error.cause {
        errors.iter().for_each(|each| syntax_error(painter, &error.sources[*origin], each));
    }
    if let Some(summary) = error.summary() {
        painter.text(format!("error: {summary}\n"));
    }
}

pub(crate) fn syntax_errors(
    painter: &mut Painter,
    sources: &Sources,
    errors: &[(Origin, SyntaxError)],
) {
    errors.iter().for_each(|(origin, error)| syntax_error(painter, &sources[*origin], error));
}

fn syntax_error(painter: &mut Painter, source: &Source, error: &SyntaxError) {
    match error.class {
        ErrorClass::Evaluation => painter.text(&error.message),
        _ => painter.message(source, Span::at(error.offset), Severity::Error, &error.message),
    }
    if matches!(error.class, ErrorClass::Evaluation | ErrorClass::Expression) {
        painter.text("\n");
    }
}

pub(crate) fn utf16_refusal(name: &Path) -> String {
    format!("'{}' is encoded in UTF-16, which is not supported; use UTF-8", name.display())
}
