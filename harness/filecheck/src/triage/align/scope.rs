//! The variables as one directive sees them in one reading, some of them without a value.

use std::rc::Rc;

use super::{Aligner, Anchor, Choice, Doubt, Excuse, FAULT, Fate, Placement, Reading};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::pattern::PieceKind;
use crate::source::Span;
use crate::triage::near::{Comparison, PartKind, Template, Unknown};
use crate::variables::{Binding, Value, VariableId};

/// A line that is this like a directive is surely the one that it meant.
const SURE_SIMILARITY: u32 = 75;

/// What [`Aligner::load`] could not give a value.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub unknown: Vec<Unknown<'a>>,
    /// The first wrong directive that should have defined one of them.
    culprit: Option<DirectiveId>,
    /// The first of them that nothing defines.
    undefined: Option<VariableId>,
}

impl Scope<'_> {
    pub fn excuse(&self) -> Option<(Excuse, DirectiveId)> {
        self.culprit.map(|culprit| (Excuse::Variable, culprit))
    }

    pub fn placement(&self, id: DirectiveId, fate: Fate, searched: Span) -> Placement {
        Placement { undefined: self.undefined, ..Placement::new(id, fate, searched) }
    }
}

impl<'a> Aligner<'a> {
    /// Sets the variables that a directive uses. `fresh` are the placements of the unit at hand.
    pub(super) fn load(
        &mut self,
        reading: &Reading,
        fresh: &[Placement],
        id: DirectiveId,
    ) -> Scope<'a> {
        let (checks, unit) = (self.checks, &self.plan.units[self.unit]);
        // A CHECK-NOT is tried after the directives that follow it, and sees their definitions.
        let limit = match (checks[id].kind, unit.wanted.last()) {
            (DirectiveKind::Not, Some(last)) => DirectiveId(last.0 + 1),
            _ => id,
        };
        let mut scope = Scope::default();
        for variable in checks.pattern(id).pieces.iter().flat_map(|piece| piece.uses()) {
            let is_local = checks.options.enable_var_scope
                && !checks.variables[variable.index()].name.starts_with('$');
            let is_visible = |block| !is_local || block == unit.block;
            let definition = self.plan.definition(variable, limit);
            let definition =
                definition.filter(|found| is_visible(self.plan.units[found.unit].block));
            let value = match definition {
                None => checks.initial_values.get(variable).filter(|_| is_visible(0)).cloned(),
                Some(found) if found.unit == self.unit => bound(fresh, found.directive, variable),
                Some(found) => bound(reading.trail.of_unit(found.unit), found.directive, variable),
            };
            match (value, definition) {
                (Some(value), _) => self.values.set(variable, value),
                (None, Some(found)) => {
                    scope.unknown.push((variable, found.regex));
                    scope.culprit.get_or_insert(found.directive);
                }
                (None, None) => {
                    scope.unknown.push((variable, None));
                    scope.undefined.get_or_insert(variable);
                }
            }
        }
        scope
    }

    /// Takes the values from the variables that a directive uses, because `by` is wrong.
    pub(super) fn distrust(&self, id: DirectiveId, scope: &mut Scope<'a>, by: DirectiveId) {
        for variable in self.checks.pattern(id).pieces.iter().flat_map(|piece| piece.uses()) {
            if let Some(definition) = self.plan.definition(variable, id) {
                scope.unknown.push((variable, definition.regex));
                scope.culprit.get_or_insert(by);
            }
        }
    }

    pub(super) fn template(&self, id: DirectiveId, scope: &Scope<'a>) -> Template<'a> {
        Template::new(self.checks.pattern(id), &self.values, &scope.unknown, self.input.text())
    }

    /// Puts a directive on a line that it does not match as it stands.
    ///
    /// That is no fault of its own if all that differs are variables which others got wrong.
    pub(super) fn settle(
        &mut self,
        reading: &Reading,
        scope: &Scope,
        (id, searched): (DirectiveId, Span),
        comparison: Comparison,
    ) -> Choice {
        let (mut excuse, mut is_excused, mut doubts) = (scope.excuse(), true, Vec::new());
        for part in comparison.differences() {
            let PartKind::Value(Some(variable)) = part.kind else {
                is_excused = false;
                continue;
            };
            let is_same = |doubt: &&Doubt| {
                doubt.variable == variable && self.input[doubt.observed] == self.input[part.actual]
            };
            match reading.doubts.iter().find(is_same) {
                Some(doubt) => excuse = excuse.or(Some((Excuse::Variable, doubt.by))),
                None => {
                    is_excused = false;
                    doubts.push(Doubt { variable, observed: part.actual, by: id });
                }
            }
        }
        let place = Some(Span::new(comparison.covered().start, comparison.resume()));
        let cost = FAULT - 30 * comparison.similarity / 100;
        if is_excused && (excuse.is_some() || scope.undefined.is_some()) {
            let mut placement = scope.placement(id, Fate::Matched(comparison.covered()), searched);
            (placement.excuse, placement.bindings) = (excuse, self.capture(id, &comparison));
            return Choice {
                placements: vec![placement],
                cost: 1,
                place,
                anchor: Anchor::Firm,
                doubts,
            };
        }
        let mut placement = scope.placement(id, Fate::Near(Rc::new(comparison.clone())), searched);
        placement.bindings.extend(self.result_of(id, &comparison));
        Choice { placements: vec![placement], cost, place, anchor: Anchor::Near(id), doubts }
    }

    /// The variable that a wrong directive starts by defining, as in `[[SUM:%.*]] = add`.
    ///
    /// Its other variables stay unknown: if operands have changed places, they would take the
    /// wrong ones, and every use of them would be blamed.
    fn result_of(&self, id: DirectiveId, comparison: &Comparison) -> Option<Binding> {
        let (piece, part) = (self.checks.pattern(id).pieces.first()?, comparison.parts.first()?);
        let PieceKind::Definition { variable, .. } = piece.kind else { return None };
        let is_sure = comparison.similarity >= SURE_SIMILARITY
            && comparison.parts.iter().take(2).all(|part| !part.differs)
            && self.input[Span::new(comparison.line.start, part.actual.start)]
                .trim_ascii()
                .is_empty()
            && self.input[Span::new(part.actual.end, comparison.line.end)].starts_with(b" = ");
        is_sure.then_some(Binding { variable, span: part.actual, number: None })
    }

    /// What a directive would capture if the variables that it uses were as the line has them.
    fn capture(&mut self, id: DirectiveId, comparison: &Comparison) -> Vec<Binding> {
        let mut saved = Vec::new();
        for part in &comparison.parts {
            let (PartKind::Unknown(variable) | PartKind::Value(Some(variable))) = part.kind else {
                continue;
            };
            saved.extend(self.values.get(variable).map(|value| (variable, value.clone())));
            self.values.set(variable, Value::Captured(part.actual));
        }
        let found = self.find(id, comparison.line);
        let bindings = found.map(|_| self.searcher.bindings().to_vec()).unwrap_or_default();
        for (variable, value) in saved.into_iter().rev() {
            self.values.set(variable, value);
        }
        bindings
    }
}

fn bound(placements: &[Placement], directive: DirectiveId, variable: VariableId) -> Option<Value> {
    // The placements of a unit's wanted directives come first, and in order.
    let index = directive.index().checked_sub(placements.first()?.directive.index())?;
    let binding = placements.get(index)?.bindings.iter().rfind(|b| b.variable == variable)?;
    Some(binding.number.clone().map_or(Value::Captured(binding.span), Value::Number))
}
