//! One set of verdicts for each function, which holds for all its callers at once.

use std::sync::atomic::AtomicBool;

use super::{Context, Fact, Instance, Solver, Unit};
use crate::analyses::threads::Form;
use crate::analyses::uniformity::Uniformity;
use crate::ssa::code::{Launch, Level, Term};
use crate::ssa::{Seed, Seeds};
use crate::support::error::Result;

const UNSEEN_CALLER: Seed = Seed::Source("it is an argument, and not every caller is known");

pub(crate) struct Verdicts {
    /// The seeds that gave them, which hold the rules.
    pub seeds: Seeds,
    pub uniformity: Uniformity,
}

/// What one caller passes.
#[derive(Clone)]
struct Passed {
    launch: Launch,
    facts: Vec<Fact>,
    divergent: Vec<bool>,
}

/// The verdicts on each unit, in their order.
pub(crate) fn verdicts(
    units: &[Unit<'_>],
    level: Level,
    cancel: &AtomicBool,
) -> Result<Vec<Verdicts>> {
    Solver::new(units, level, cancel)?.for_all_callers(|solver, instance, bases, is_open| {
        let (mut seeds, uniformity) = solver.explained(instance, bases)?;
        let unit = solver.instances[instance].unit;
        for (seed, own) in seeds.arguments.iter_mut().zip(solver.root_seeds(unit)) {
            if is_open && matches!(own, Seed::Source(_)) {
                *seed = own;
            }
        }
        Ok(Verdicts { seeds, uniformity })
    })
}

impl Solver<'_> {
    /// Analyzes each function after its callers. `read` is also told whether it has unseen ones.
    pub fn for_all_callers<T>(
        &mut self,
        mut read: impl FnMut(&Self, Instance, &Uniformity, bool) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut passed: Vec<Option<Passed>> = vec![None; self.units.len()];
        let mut results: Vec<_> = self.units.iter().map(|_| None).collect();
        for unit in self.order.callees_first.clone().into_iter().rev() {
            let code = self.units[unit].code;
            let is_reentered = self.order.is_reentered[unit];
            let is_open = code.is_exported || is_reentered || passed[unit].is_none();
            if is_open {
                let is_source = |seed| is_reentered || matches!(seed, Seed::Source(_));
                let unseen = Passed {
                    launch: if is_reentered { code.launch.without_shape() } else { code.launch },
                    facts: self.unknown_arguments(unit, code.is_kernel && !is_reentered),
                    divergent: self.root_seeds(unit).map(is_source).collect(),
                };
                self.merge(unit, &mut passed[unit], unseen);
            }
            let Some(Passed { launch, facts, divergent }) = passed[unit].take() else { continue };
            let instance = self.instance(Context { unit, launch, arguments: facts })?;
            let bases = self.bases(instance, &divergent)?;
            for (call, callee) in self.instances[instance].callees.clone() {
                let data = &self.instances[callee];
                let parameters = self.units[data.unit].function.arguments.iter();
                let new = Passed {
                    launch: data.launch,
                    facts: parameters
                        .map(|&(it, _)| self.fact(callee, Term::Value(it), 0))
                        .collect(),
                    divergent: self.passed(instance, &bases, call, callee),
                };
                let callee = data.unit;
                self.merge(callee, &mut passed[callee], new);
            }
            results[unit] = Some(read(self, instance, &bases, is_open)?);
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// The seeds of the arguments of a function whose callers are not known.
    fn root_seeds(&self, unit: usize) -> impl Iterator<Item = Seed> {
        let Unit { function, code, .. } = self.units[unit];
        let is_per_wave = self.level == Level::Group && !code.is_kernel;
        function.arguments.iter().map(move |&(_, seed)| match seed {
            Seed::Source(_) => UNSEEN_CALLER,
            _ if is_per_wave => UNSEEN_CALLER,
            seed => seed,
        })
    }

    fn merge(&mut self, unit: usize, all: &mut Option<Passed>, new: Passed) {
        let Some(all) = all else { return *all = Some(new) };
        let Unit { function, code, .. } = self.units[unit];
        let (ours, theirs) = (self.arithmetic_of(all.launch), self.arithmetic_of(new.launch));
        for (index, &(value, _)) in function.arguments.iter().enumerate() {
            let (left, right) = (all.facts[index].form, new.facts[index].form);
            let bits = code.types[value].bits;
            let joined = (ours == theirs).then(|| self.arithmetics[ours].join(left, right, bits));
            let varies =
                self.arithmetics[ours].varies(left) || self.arithmetics[theirs].varies(right);
            all.divergent[index] |= new.divergent[index] || varies && joined.flatten().is_none();
            let form = joined.flatten().unwrap_or(Form::UNKNOWN);
            all.facts[index] = Fact { form, ..all.facts[index].tainted_by(new.facts[index]) };
        }
        if ours != theirs {
            all.launch = code.launch.without_shape();
        }
    }
}
