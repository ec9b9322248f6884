//! Where PyPI's lower-case `filecheck`, a clone in Python, may judge otherwise than LLVM's.
//!
//! From the clone's documentation, and from running its version 1.0: it has Python's regexes, lacks
//! several options and all arithmetic, gives `CHECK-NOT` and `CHECK-DAG` other ranges, and lets
//! `CHECK-NEXT` take the last match on its line. It also accepts files that LLVM's rejects, so only
//! a pass can stand for its verdict.

use std::path::PathBuf;

use crate::check_file::{CheckFile, DirectiveKind};
use crate::options::Verbosity;
use crate::pattern::PieceKind;
use crate::report::Step;
use crate::run::CheckRun;

/// A regex that means something else in Python, such as `\d`.
#[derive(Debug, thiserror::Error)]
#[error("{}:{line}: this regex needs PyPI's filecheck, as FileCheck would read it otherwise", file.display())]
pub struct ForeignRegex {
    file: PathBuf,
    line: usize,
}

/// Fails if FileCheck's verdict on these checks says nothing of the clone's.
pub fn check_regexes(checks: &CheckFile) -> Result<(), ForeignRegex> {
    let is_foreign = |&id: &_| {
        let pattern = checks.pattern(id);
        let mut fragments = pattern.pieces.iter().filter_map(|piece| pattern.fragment(piece));
        fragments.any(|fragment| has_foreign_escape(&fragment.text))
    };
    let Some(id) = checks.directives().find(is_foreign) else { return Ok(()) };
    Err(ForeignRegex { file: checks.source().name().to_owned(), line: checks[id].line })
}

/// Whether the clone is sure to pass the same check file and input.
pub fn passes_too(run: &CheckRun) -> bool {
    let (checks, options) = (run.checks(), &run.checks().options);
    let lacks_option = !options.implicit_check_not.is_empty()
        || options.defines.iter().any(|define| define.starts_with(b"#"))
        || options.allow_unused_prefixes
        || options.allow_deprecated_dag_overlap
        || options.ignore_case
        || options.verbosity != Verbosity::Errors;
    let differs = |id| {
        let mut pieces = checks.pattern(id).pieces.iter();
        matches!(checks[id].kind, DirectiveKind::Not | DirectiveKind::Dag)
            || pieces.any(|piece| matches!(piece.kind, PieceKind::Numeric(_)))
    };
    run.passed()
        && run.input().text() != b"\n"
        && !lacks_option
        && !checks.directives().any(differs)
        && check_regexes(checks).is_ok()
        && !run.report().steps().array_windows().any(|[step, next]| place_matters(run, step, next))
}

/// Whether `step` is a `CHECK-NEXT` on whose place within its line something depends.
fn place_matters(run: &CheckRun, step: &Step, next: &Step) -> bool {
    let (Some(found), Some(following)) = (step.result.found(), next.result.found()) else {
        return false;
    };
    let line = |offset| run.input().line_number(offset);
    run.checks()[step.directive].kind == DirectiveKind::Next
        && (!step.bindings.is_empty()
            || !following.is_empty() && line(found.end) == line(following.start))
}

/// POSIX reads `\d` as `d`, and a backslash within brackets as itself.
fn has_foreign_escape(regex: &[u8]) -> bool {
    let (mut bytes, mut brackets) = (regex.iter(), 0_usize);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if brackets > 0 || bytes.next().is_some_and(u8::is_ascii_alphanumeric) => {
                return true;
            }
            b'[' => brackets += 1,
            b']' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
    }
    false
}
