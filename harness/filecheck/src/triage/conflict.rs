//! The smallest set of directives that fails as one of them does among all the others.

use std::mem::discriminant;

use super::align::{Fate, Placement};
use super::{match_only, minimize};
use crate::check_file::{DirectiveId, DirectiveKind, Origin};
use crate::{CheckRun, StepResult};

/// How many directives before the failing one are considered, besides its label and definitions.
const MOST_BEFORE: usize = 200;

/// The lines of the set that `placements[index]` belongs to, or none if it fails alone.
///
/// A `-NEXT` has no such set: it needs every directive back to the start of its chain.
pub(super) fn smallest(run: &CheckRun, placements: &[Placement], index: usize) -> Vec<usize> {
    let (checks, target) = (&run.checks, &placements[index]);
    let directive = &checks[target.directive];
    if directive.kind.is_relative() || directive.origin != Origin::File {
        return Vec::new();
    }
    let expected = match target.fate {
        Fate::Forbidden(found) => StepResult::Forbidden(found),
        _ => StepResult::NotFound,
    };
    let with_target = |others: &[DirectiveId]| {
        let mut set = [others, &[target.directive]].concat();
        set.sort_unstable();
        set
    };
    let fails_alike = |others: &[DirectiveId]| {
        let set = with_target(others);
        let mut kinds = set.iter().map(|&id| checks[id].kind);
        let first = kinds.find(|kind| !matches!(kind, DirectiveKind::Not | DirectiveKind::Dag));
        let report = match_only(checks, &set, run);
        let mut failed = report.steps().iter().filter(|step| step.result.is_failure());
        !first.is_some_and(DirectiveKind::is_relative)
            && failed.find(|step| checks[step.directive].origin == Origin::File).is_some_and(
                |step| {
                    step.directive == target.directive
                        && discriminant(&step.result) == discriminant(&expected)
                        && step.result.found() == expected.found()
                },
            )
    };
    let others = suspects(run, placements, index);
    if !fails_alike(&others) {
        return Vec::new();
    }
    let set = with_target(&minimize(others, fails_alike));
    let lines: Vec<_> = set.into_iter().filter_map(|id| checks[id].line()).collect();
    if lines.len() > 1 { lines } else { Vec::new() }
}

/// The directives that hold and that could bear on the failing one.
fn suspects(run: &CheckRun, placements: &[Placement], index: usize) -> Vec<DirectiveId> {
    let (checks, target) = (&run.checks, placements[index].directive);
    let holding = placements.iter().filter(|placement| {
        matches!(placement.fate, Fate::Matched(_)) && placement.directive != checks.end_of_input()
    });
    let holding = holding.map(|placement| placement.directive).filter(|&id| id != target);
    let (before, after): (Vec<_>, Vec<_>) = holding.partition(|&id| id < target);
    let is_label = |id: &&DirectiveId| checks[**id].kind == DirectiveKind::Label;

    let mut suspects = before[before.len().saturating_sub(MOST_BEFORE)..].to_vec();
    suspects.extend(before.iter().rfind(is_label));
    for variable in checks.pattern(target).pieces.iter().flat_map(|piece| piece.uses()) {
        suspects.extend(before.iter().rfind(|&&id| {
            let mut defined =
                checks.pattern(id).pieces.iter().filter_map(|piece| piece.definition());
            defined.any(|(defined, _)| defined == variable)
        }));
    }
    suspects.extend(after.first());
    suspects.extend(after.iter().find(is_label));
    suspects.sort_unstable();
    suspects.dedup();
    suspects
}
