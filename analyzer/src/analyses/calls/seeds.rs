//! Turns an instance's facts into seeds for the engine, and into its summary.
//!
//! The engine runs twice. The run on the bases decides what is uniform. The run on the values is
//! told where a pattern was proved to drop out, and gives the chains back to the thread ids.

use std::rc::Rc;

use super::facts::{Evaluation, fact_of};
use super::{Context, Fact, Instance, InstanceData, Solver, Summary, Unit};
use crate::analyses::threads::{Arithmetic, Form};
use crate::analyses::uniformity::Uniformity;
use crate::ssa::code::{Level, Op, Term};
use crate::ssa::{Inst, Seed, Seeds, Value};
use crate::support::error::Result;
use crate::support::id::IdVec;

/// Each argument costs a run of the engine. Those after this many are taken to matter.
const MOST_TRIED_ARGUMENTS: usize = 16;

/// The bits of `shfl`'s last operand that cut a warp into segments and clamp the lane.
const SEGMENTS_AND_CLAMP: u64 = 0x1f1f;
const WHOLE_WARP: u64 = 0x1f;

pub const PASSED: Seed = Seed::Source("a caller passes a value that differs");
const CALLEE_DIFFERS: Seed =
    Seed::Source("the function that it calls gives threads different results");

impl Solver<'_> {
    pub(super) fn seeded(&mut self, context: &Context, state: Evaluation) -> Result<InstanceData> {
        let Unit { function, code, .. } = self.units[context.unit];
        let Evaluation { arithmetic, facts, carries, callees } = state;
        let mut data = InstanceData {
            unit: context.unit,
            launch: context.launch,
            arithmetic,
            facts,
            callees: callees.ids().filter_map(|it| Some((it, callees[it]?))).collect(),
            base_seeds: IdVec::default(),
            own_seeds: IdVec::default(),
            result: None,
            summary: None,
        };
        for inst in function.insts.ids() {
            let value = function.defs[inst][0];
            let (own, base) = match callees[inst] {
                Some(callee) if self.returns_a_value(callee) => {
                    self.call_seeds(&data, inst, callee, carries[inst])?
                }
                _ => {
                    let own = self.own_seed(&data, inst);
                    (
                        own,
                        if carries[inst] {
                            Seed::FromOperands
                        } else {
                            self.exposed(&data, inst, own)
                        },
                    )
                }
            };
            let is_exact = data.facts[value].is_some_and(|fact| fact.form.is_exact());
            data.own_seeds.push(own);
            data.base_seeds.push(if is_exact { Seed::AlwaysUniform("") } else { base });
        }
        data.result = self.result_of(&data).filter(|_| !code.is_replaceable);
        Ok(data)
    }

    /// Runs the engine on the values, given its run on the bases.
    pub fn explained(&self, instance: Instance, bases: &Uniformity) -> Result<(Seeds, Uniformity)> {
        let data = &self.instances[instance];
        let Unit { function, code, .. } = self.units[data.unit];
        let differs = |value: Value| bases.is_divergent[value] || self.varies(data, value);
        let inst_seed = |inst: Inst| {
            let (own, op) = (data.own_seeds[inst], code.ops[inst]);
            let is_proved = matches!(op, Op::Phi)
                || matches!(own, Seed::Source(_))
                || function.uses[inst].iter().any(|&value| differs(value));
            Seed::AlwaysUniform(match op {
                _ if !is_proved || differs(function.defs[inst][0]) => return own,
                _ if matches!(own, Seed::AlwaysUniform(_)) => return own,
                Op::Other | Op::Broadcast | Op::Ballot => return own,
                Op::Phi if !matches!(data.base_seeds[inst], Seed::AlwaysUniform(_)) => return own,
                Op::Phi => "every path brings it the same number",
                Op::Call(_) => "the callee's result does not depend on what differs",
                Op::Query(_) => "the work-group's shape gives these threads the same id",
                _ => "it drops the part of the thread's id that differs",
            })
        };
        let argument_seed =
            |&(value, _): &(Value, Seed)| if differs(value) { PASSED } else { Seed::FromOperands };
        let seeds = Seeds {
            arguments: function.arguments.iter().map(argument_seed).collect(),
            insts: function.insts.ids().map(inst_seed).collect(),
        };
        let uniformity = self.propagate(data.unit, &seeds)?;
        Ok((seeds, uniformity))
    }

    /// For each argument of a call, whether its base is divergent as the callee sees it.
    pub fn passed(
        &self,
        caller: Instance,
        bases: &Uniformity,
        call: Inst,
        callee: Instance,
    ) -> Vec<bool> {
        let data = &self.instances[caller];
        let terms = self.units[data.unit].code.terms[call].iter().enumerate();
        let is_divergent = |(index, &term): (usize, &Term)| {
            matches!(term, Term::Value(value)
                if bases.is_divergent[value] || self.is_lost(data, value, callee, index))
        };
        terms.map(is_divergent).collect()
    }

    pub fn fact(&self, instance: Instance, term: Term, bits: u8) -> Fact {
        fact_of(&self.instances[instance].facts, term, bits).unwrap_or(Fact::ANYTHING)
    }

    pub fn arithmetic(&self, instance: Instance) -> &Arithmetic {
        &self.arithmetics[self.instances[instance].arithmetic]
    }

    pub fn returns(&self, unit: usize) -> impl Iterator<Item = Inst> + Clone + use<'_> {
        let Unit { function, code, .. } = self.units[unit];
        let last = |block| function.insts_of(block).next_back();
        function.graph.blocks().filter_map(last).filter(|&inst| code.ops[inst] == Op::Return)
    }

    fn returns_a_value(&self, instance: Instance) -> bool {
        let unit = self.instances[instance].unit;
        self.returns(unit).any(|inst| !self.units[unit].code.terms[inst].is_empty())
    }

    fn varies(&self, data: &InstanceData, value: Value) -> bool {
        data.facts[value].is_some_and(|fact| self.arithmetics[data.arithmetic].varies(fact.form))
    }

    /// Whether an argument has a pattern that the callee was not told of.
    fn is_lost(&self, caller: &InstanceData, value: Value, callee: Instance, index: usize) -> bool {
        let callee = &self.instances[callee];
        let (parameter, _) = self.units[callee.unit].function.arguments[index];
        self.varies(caller, value) && !self.varies(callee, parameter)
    }

    fn own_seed(&self, data: &InstanceData, inst: Inst) -> Seed {
        let Unit { function, code, .. } = self.units[data.unit];
        let is_wave = self.level != Level::Group || data.launch.is_one_wave();
        let seed = if is_wave { function.insts[inst].seed } else { code.group_seeds[inst] };
        let first =
            |bits| fact_of(&data.facts, code.terms[inst][0], bits).unwrap_or(Fact::ANYTHING);
        let is_whole_warp = |control| control & SEGMENTS_AND_CLAMP == WHOLE_WARP;
        match code.ops[inst] {
            Op::Load { .. } if first(0).may_be_private => {
                Seed::Source("it may load from the thread's private memory")
            }
            Op::Broadcast if !first(32).form.as_number().is_some_and(is_whole_warp) => {
                Seed::Source("each segment of the warp may read another lane")
            }
            _ => seed,
        }
    }

    /// The base seed of an instruction that has no form: a pattern that reaches it is a source.
    fn exposed(&self, data: &InstanceData, inst: Inst, own: Seed) -> Seed {
        let uses = &self.units[data.unit].function.uses[inst];
        let varying = (0..uses.len()).filter(|&at| self.varies(data, uses[at]));
        let is_exposed = match own {
            Seed::FromOperands => varying.count() > 0,
            Seed::FromSome(mask) => varying.into_iter().any(|at| at >= 64 || mask >> at & 1 == 1),
            Seed::FromAllOperands(_) => {
                let varying: Vec<_> = varying.collect();
                if !varying.is_empty() && varying.len() < uses.len() {
                    return Seed::FromSome(!varying.iter().fold(0, |mask, at| mask | 1 << at));
                }
                !varying.is_empty()
            }
            Seed::AlwaysUniform(_) | Seed::Source(_) => false,
        };
        if is_exposed { Seed::Source("") } else { own }
    }

    /// The seeds of a call's result and of its base.
    fn call_seeds(
        &mut self,
        data: &InstanceData,
        call: Inst,
        callee: Instance,
        carries: bool,
    ) -> Result<(Seed, Seed)> {
        let summary = if carries { self.summary(callee)? } else { None };
        let Unit { function, code, .. } = self.units[data.unit];
        let (mut matters, mut varying, mut is_lost) = (0u64, 0u64, false);
        let values = code.terms[call].iter().enumerate().filter_map(|(index, &term)| match term {
            Term::Value(value) => Some((index, value)),
            _ => None,
        });
        for (at, (index, value)) in values.enumerate() {
            let bit = 1 << at.min(63);
            if summary.as_ref().is_some_and(|summary| summary[index]) {
                matters |= bit;
                is_lost |= self.is_lost(data, value, callee, index);
            }
            varying |= if self.varies(data, value) { bit } else { 0 };
        }
        let is_source = summary.is_none() || is_lost;
        let base = if is_source { CALLEE_DIFFERS } else { Seed::FromSome(matters) };
        let own = match is_source || self.varies(data, function.defs[call][0]) {
            // Such an argument is sure to be marked, and more often than not it is the reason.
            true if varying != 0 && function.uses[call].len() < 64 => Seed::FromSome(varying),
            true => CALLEE_DIFFERS,
            false => base,
        };
        Ok((own, base))
    }

    fn result_of(&mut self, data: &InstanceData) -> Option<Fact> {
        let Unit { function, code, .. } = self.units[data.unit];
        let returns: Vec<_> = self.returns(data.unit).map(|inst| function.defs[inst][0]).collect();
        let mut facts = returns.iter().filter_map(|&value| data.facts[value]);
        let first = facts.next().unwrap_or(Fact::of(Form::UNKNOWN));
        facts.try_fold(first, |all, fact| {
            let bits = code.types[returns[0]].bits;
            let form = self.arithmetics[data.arithmetic].join(all.form, fact.form, bits)?;
            Some(Fact { form, ..all.tainted_by(fact) })
        })
    }

    /// Tries the arguments in turn, each on top of those that were found not to matter.
    fn summary(&mut self, instance: Instance) -> Result<Summary> {
        if let Some(known) = &self.instances[instance].summary {
            return Ok(known.clone());
        }
        let unit = self.instances[instance].unit;
        let function = self.units[unit].function;
        let has_several_returns = self.returns(unit).nth(1).is_some();
        let is_uniform = |divergent: &[bool]| -> Result<bool> {
            let bases = self.bases(instance, divergent)?;
            let splits = |block| {
                bases.has_divergent_branch[block] && function.graph.successors[block].len() > 1
            };
            Ok(self.returns(unit).all(|inst| bases.causes[inst].is_none())
                && !(has_several_returns && function.graph.blocks().any(splits)))
        };
        let mut is_idle = vec![false; function.arguments.len()];
        let mut summary = None;
        if is_uniform(&is_idle)? {
            for index in 0..is_idle.len().min(MOST_TRIED_ARGUMENTS) {
                is_idle[index] = true;
                is_idle[index] = is_uniform(&is_idle)?;
            }
            summary = Some(is_idle.iter().map(|is_idle| !is_idle).collect::<Rc<[bool]>>());
        }
        self.instances[instance].summary = Some(summary.clone());
        Ok(summary)
    }
}
