//! What `wavelit bisect`, `lint` and `update` need from the matcher. Not a stable interface.
//!
//! `near` compares a pattern with a line, `align` lays all directives against an output, and
//! `diagnose` names the cause of each misfit. `lint` looks for directives that cannot fail.

mod align;
mod conflict;
mod diagnose;
mod fault;
pub mod lint;
mod malformed;
mod minimize;
mod near;
mod pairing;
pub mod repair;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use crate::command::line::CommandLine;
pub use diagnose::diagnose;
pub use fault::{Block, Cause, Excerpt, Expected, Fault, KnockOn, Row, Side};
pub use malformed::{diagnose_malformed, diagnose_outcome};
pub use minimize::minimize;
pub use pairing::{first_hole, pair_patterns};

use crate::{CheckFile, CheckRun, Report, matcher};

/// Matches another text of the check file against the same input, with the same options.
///
/// Returns `None` if the text is malformed.
pub fn recheck(run: &CheckRun, text: Vec<u8>) -> Option<CheckRun> {
    let checks =
        CheckFile::parse(run.checks.source().name(), text, run.checks.options.clone()).ok()?;
    let report = match_only(&checks, &checks.directives().collect::<Vec<_>>(), run);
    Some(CheckRun { checks: Arc::new(checks), input: run.input.clone(), report: Arc::new(report) })
}

/// The check file of a run, byte for byte as it was read.
pub fn check_text(run: &CheckRun) -> &[u8] {
    run.checks.source().original_text()
}

/// The input of a run, likewise.
pub fn input_text(run: &CheckRun) -> &[u8] {
    run.input.original_text()
}

fn match_only(checks: &CheckFile, directives: &[crate::DirectiveId], run: &CheckRun) -> Report {
    matcher::run(checks, directives, &run.input, &AtomicBool::new(false))
        .expect("nothing cancels it")
}
