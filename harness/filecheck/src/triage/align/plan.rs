//! The directives in the order of matching, and where each variable gets its value.

use rustc_hash::FxHashSet;

use crate::check_file::{CheckFile, DirectiveId, DirectiveKind};
use crate::regex::Fragment;
use crate::report::{Report, StepResult};
use crate::variables::VariableId;

/// One ordered directive or one group of `CHECK-DAG`s, with the `CHECK-NOT`s before it.
pub(super) struct Unit {
    pub forbidden: Vec<DirectiveId>,
    pub wanted: Vec<DirectiveId>,
    /// How many labels come before it.
    pub block: usize,
    /// The first label after it.
    pub next_label: Option<DirectiveId>,
    /// The unit after the listing that starts with this one, if FileCheck did not get through it.
    pub listing: Option<usize>,
}

/// A directive that gives a variable its value.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub unit: usize,
    pub directive: DirectiveId,
    pub regex: Option<&'a Fragment>,
}

pub(super) struct Plan<'a> {
    /// The last is the end of the input.
    pub units: Vec<Unit>,
    /// For each variable, its definitions in order.
    definitions: Vec<Vec<Definition<'a>>>,
}

impl<'a> Plan<'a> {
    pub fn new(checks: &'a CheckFile, report: &Report) -> Self {
        let mut units = units(checks);
        mark_listings(&mut units, checks, report);
        let mut definitions = vec![Vec::new(); checks.variables.len()];
        for (unit, Unit { wanted, .. }) in units.iter().enumerate() {
            for &directive in wanted {
                let pattern = checks.pattern(directive);
                for piece in pattern.pieces {
                    let Some((variable, _)) = piece.definition() else { continue };
                    let regex = pattern.fragment(piece).filter(|regex| !regex.depends_on_context);
                    definitions[variable.index()].push(Definition { unit, directive, regex });
                }
            }
        }
        Self { units, definitions }
    }

    /// The last definition of a variable by a directive before `limit`.
    pub fn definition(&self, variable: VariableId, limit: DirectiveId) -> Option<Definition<'a>> {
        let all = &self.definitions[variable.index()];
        all[..all.partition_point(|definition| definition.directive < limit)].last().copied()
    }
}

fn units(checks: &CheckFile) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    let mut forbidden: Vec<_> = checks.implicit_directives().collect();
    let (mut block, mut previous) = (0, DirectiveKind::Plain);
    for id in checks.directives().chain([checks.end_of_input()]) {
        let kind = checks[id].kind;
        match (kind, units.last_mut()) {
            (DirectiveKind::Not, _) => forbidden.push(id),
            (DirectiveKind::Dag, Some(group)) if previous == kind => group.wanted.push(id),
            _ => {
                let forbidden = std::mem::take(&mut forbidden);
                units.push(Unit {
                    forbidden,
                    wanted: vec![id],
                    block,
                    next_label: None,
                    listing: None,
                });
            }
        }
        if !matches!(kind, DirectiveKind::Not | DirectiveKind::Dag) {
            forbidden.extend(checks.implicit_directives());
        }
        block += usize::from(kind == DirectiveKind::Label);
        previous = kind;
    }
    let mut next_label = None;
    for unit in units.iter_mut().rev() {
        unit.next_label = next_label;
        if checks[unit.wanted[0]].kind == DirectiveKind::Label {
            next_label = Some(unit.wanted[0]);
        }
    }
    units
}

/// A listing is a run of directives that each stand for a line, most of them for the next one.
fn mark_listings(units: &mut [Unit], checks: &CheckFile, report: &Report) {
    let failed = report
        .steps()
        .iter()
        .filter(|step| step.result.is_failure() || step.result == StepResult::NotReached);
    let failed: FxHashSet<_> = failed.map(|step| step.directive).collect();
    let is_line = |unit: &Unit| {
        let directive = &checks[unit.wanted[0]];
        matches!(directive.kind, DirectiveKind::Plain | DirectiveKind::Next | DirectiveKind::Empty)
            && directive.count == 1
            && unit.forbidden.is_empty()
    };
    let mut end = 0;
    for run in units.chunk_by_mut(|one, next| is_line(one) && is_line(next)) {
        end += run.len();
        let relative = run.iter().filter(|unit| checks[unit.wanted[0]].kind.is_relative()).count();
        let is_listing = relative > 1 && 2 * relative >= run.len();
        if is_listing && run.iter().any(|unit| failed.contains(&unit.wanted[0])) {
            run[0].listing = Some(end);
        }
    }
}
