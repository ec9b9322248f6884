//! Looks past malformed directives, at the first of which FileCheck stops.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use super::{Fault, diagnose};
use crate::check_file::Origin;
use crate::{CheckRun, Outcome, ParseError};

/// Every directive that is malformed, and every other that is wrong about `input`.
pub fn diagnose_malformed(error: &ParseError, input: &[u8]) -> Vec<Fault> {
    past_mistakes(error, input)
        .unwrap_or_else(|| error.failures().into_iter().map(Fault::from).collect())
}

/// The check file and its faults, if a command stopped at a malformed directive in it.
pub fn diagnose_outcome(outcome: &Outcome) -> Option<(&Path, Vec<Fault>)> {
    let (error, input) = outcome.unparsed.as_deref()?;
    Some((error.sources.file.name(), past_mistakes(error, input)?))
}

fn past_mistakes(error: &ParseError, input: &[u8]) -> Option<Vec<Fault>> {
    let checks = error.with_stand_ins()?;
    let mut malformed = BTreeMap::new();
    for (_, mistake) in checks.ignored_errors.iter().filter(|(origin, _)| *origin == Origin::File) {
        let fault = Fault::from(error.syntax_failure(Origin::File, mistake));
        malformed.entry(fault.line).or_insert(fault);
    }
    // An empty input is a tool's failure, and says nothing about the other directives.
    let run =
        (!input.is_empty()).then(|| CheckRun::new(checks, "", input, &AtomicBool::new(false)));
    let mut faults = Vec::new();
    for fault in run.iter().flatten().flat_map(diagnose) {
        match malformed.get_mut(&fault.line) {
            Some(cause) => cause.knock_ons.extend(fault.knock_ons),
            None => faults.push(fault),
        }
    }
    faults.extend(malformed.into_values());
    faults.sort_by_key(|fault| fault.line);
    Some(faults)
}
