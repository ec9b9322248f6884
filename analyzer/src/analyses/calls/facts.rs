//! What is known of each value apart from its divergence, by sweeps over the blocks.
//!
//! The first sweep leaves out what comes round a loop, and later ones take it in. Facts only get
//! weaker, and after a few sweeps the phis are given up, so the number of sweeps is bounded.

use super::{Context, Instance, Solver, Unit};
use crate::analyses::threads::{Arithmetic, Base, Form};
use crate::ssa::code::{Launch, Level, Op, Space, Term, wrapped};
use crate::ssa::{Inst, Seed, Value};
use crate::support::error::{Result, poll};
use crate::support::id::IdVec;

/// From this sweep on, a phi that still changes loses its alignment.
const WIDENING_SWEEP: u32 = 2;
const LAST_SWEEP: u32 = 8;

/// A smaller alignment of an argument seldom proves anything, and is not worth an instance.
const LEAST_USEFUL_ZEROS: u8 = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub form: Form,
    /// It may point to private memory, or be made from such a pointer.
    pub may_be_private: bool,
    /// It is made from a mask of the active lanes.
    pub follows_ballot: bool,
}

impl Fact {
    pub const ANYTHING: Self = Self { may_be_private: true, ..Self::of(Form::UNKNOWN) };

    pub const fn of(form: Form) -> Self {
        Self { form, may_be_private: false, follows_ballot: false }
    }

    /// This fact, with the origins of another too.
    pub fn tainted_by(self, other: Self) -> Self {
        Self {
            form: self.form,
            may_be_private: self.may_be_private || other.may_be_private,
            follows_ballot: self.follows_ballot || other.follows_ballot,
        }
    }
}

pub type Facts = IdVec<Value, Option<Fact>>;

/// `bits` is the width of the term, if it is a number.
pub fn fact_of(facts: &Facts, term: Term, bits: u8) -> Option<Fact> {
    match term {
        Term::Value(value) => facts[value],
        Term::Number(_) if bits == 0 => Some(Fact::of(Form::UNKNOWN)),
        Term::Number(number) => Some(Fact::of(Form::number(wrapped(number as u64, bits)))),
        Term::Constant { may_be_private } => Some(Fact { may_be_private, ..Fact::ANYTHING }),
    }
}

pub struct Evaluation {
    pub arithmetic: usize,
    pub facts: Facts,
    /// Whether an instruction's form accounts for the patterns of its operands.
    pub carries: IdVec<Inst, bool>,
    pub callees: IdVec<Inst, Option<Instance>>,
}

impl Solver<'_> {
    pub(super) fn evaluate(&mut self, context: &Context) -> Result<Evaluation> {
        let Unit { function, code, .. } = self.units[context.unit];
        let mut state = Evaluation {
            arithmetic: self.arithmetic_of(context.launch),
            facts: IdVec::filled(None, function.values.len()),
            carries: IdVec::filled(false, function.insts.len()),
            callees: IdVec::filled(None, function.insts.len()),
        };
        for (index, (&(value, _), &fact)) in
            function.arguments.iter().zip(&context.arguments).enumerate()
        {
            let is_private = code.private_arguments[index];
            state.facts[value] =
                Some(Fact { may_be_private: fact.may_be_private || is_private, ..fact });
        }
        let blocks = function.graph.postorder();
        for sweep in 0..=LAST_SWEEP {
            let mut is_open = false;
            for inst in blocks.iter().rev().flat_map(|&block| function.insts_of(block)) {
                poll(self.cancel)?;
                let value = function.defs[inst][0];
                let (mut fact, carries) = match code.ops[inst] {
                    Op::Phi if sweep == LAST_SWEEP => (Fact::ANYTHING, false),
                    Op::Phi => {
                        let is_late = |&input: &Value| state.facts[input].is_none();
                        let is_early = sweep == 0 && function.uses[inst].iter().any(is_late);
                        is_open |= is_early;
                        self.phi(context.unit, &state, inst, is_early, sweep)
                    }
                    Op::Call(callee) => self.call(context, &mut state, inst, callee)?,
                    _ => self.operation(context.unit, &state, inst),
                };
                fact.may_be_private &= code.types[value].space != Space::Shared;
                state.carries[inst] = carries;
                is_open |= state.facts[value].replace(fact).is_some_and(|old| old != fact);
            }
            if !is_open {
                break;
            }
        }
        Ok(state)
    }

    fn phi(
        &mut self,
        unit: usize,
        state: &Evaluation,
        phi: Inst,
        is_early: bool,
        sweep: u32,
    ) -> (Fact, bool) {
        let Unit { function, code, .. } = self.units[unit];
        let arithmetic = &mut self.arithmetics[state.arithmetic];
        let value = function.defs[phi][0];
        let bits = code.types[value].bits;
        let inputs = code.terms[phi].iter().filter_map(|&term| {
            let fact = fact_of(&state.facts, term, bits)?;
            let fits = !matches!(term, Term::Value(input) if code.types[input].bits != bits);
            Some((fact, fits))
        });
        let old = state.facts[value];
        let mut fact = old.unwrap_or(Fact::of(Form::UNKNOWN));
        let (mut form, mut carries) = (old.map(|old| old.form), true);
        for (input, fits) in inputs {
            fact = fact.tainted_by(input);
            let joined = form.map_or(Some(input.form), |it| arithmetic.join(it, input.form, bits));
            carries &= fits && joined.is_some();
            form = joined.or(Some(Form::UNKNOWN));
        }
        fact.form = form.filter(|_| carries).unwrap_or(Form::UNKNOWN);
        if is_early {
            fact.form = arithmetic.loosened(fact.form);
        } else if sweep >= WIDENING_SWEEP && old != Some(fact) {
            fact.form = Form { base: Base::Aligned(0), ..arithmetic.loosened(fact.form) };
        }
        (fact, carries)
    }

    fn call(
        &mut self,
        context: &Context,
        state: &mut Evaluation,
        call: Inst,
        callee: usize,
    ) -> Result<(Fact, bool)> {
        if self.order.is_recursive(context.unit, callee) {
            return Ok((Fact::ANYTHING, false));
        }
        let Unit { function, code, .. } = self.units[callee];
        let argument = |(&term, &(parameter, _)): (&Term, &(Value, Seed))| {
            let fact = fact_of(&state.facts, term, code.types[parameter].bits);
            let mut fact = fact.unwrap_or(Fact::ANYTHING);
            if matches!(fact.form.base, Base::Aligned(zeros) if zeros < LEAST_USEFUL_ZEROS) {
                fact.form.base = Base::Aligned(0);
            }
            fact
        };
        let terms = &self.units[context.unit].code.terms[call];
        let arguments = terms.iter().zip(&function.arguments).map(argument).collect();
        let instance = self.callee(callee, context.launch, arguments)?;
        state.callees[call] = Some(instance);
        Ok(self
            .result_for(context.launch, instance)
            .map_or((Fact::ANYTHING, false), |it| (it, true)))
    }

    /// A callee's result, unless it has a pattern that means nothing under the caller's launch.
    fn result_for(&self, launch: Launch, callee: Instance) -> Option<Fact> {
        let callee = &self.instances[callee];
        callee.result.filter(|result| callee.launch == launch || result.form.pattern.is_none())
    }

    fn operation(&mut self, unit: usize, state: &Evaluation, inst: Inst) -> (Fact, bool) {
        let Unit { function, code, .. } = self.units[unit];
        let (op, ty) = (code.ops[inst], code.types[function.defs[inst][0]]);
        let known = |term| fact_of(&state.facts, term, 0).unwrap_or(Fact::ANYTHING);
        let uses = function.uses[inst].iter().map(|&value| Term::Value(value));
        let operands = uses.chain(code.terms[inst].iter().copied()).map(known);
        let mut fact = operands.fold(Fact::of(Form::UNKNOWN), Fact::tainted_by);
        let is_private_type = ty.space == Space::Private;
        fact.may_be_private = match op {
            Op::Local => true,
            Op::Address => known(code.terms[inst][0]).may_be_private,
            Op::Copy | Op::Select | Op::Return => fact.may_be_private,
            Op::Mixture => code.terms[inst].iter().any(|&term| known(term).may_be_private),
            Op::Query(_) => false,
            Op::Load { is_constant } => {
                fact.may_be_private || is_private_type || self.has_leaks && !is_constant
            }
            _ => {
                let is_unknown = matches!(function.insts[inst].seed, Seed::Source(_));
                fact.may_be_private || is_private_type || is_unknown
            }
        };
        fact.follows_ballot |= op == Op::Ballot;
        let arithmetic = &mut self.arithmetics[state.arithmetic];
        let form = form_of(arithmetic, self.level, &self.units[unit], &state.facts, inst);
        (Fact { form: form.unwrap_or(Form::UNKNOWN), ..fact }, form.is_some())
    }
}

fn form_of(
    arithmetic: &mut Arithmetic,
    level: Level,
    Unit { function, code, .. }: &Unit<'_>,
    facts: &Facts,
    inst: Inst,
) -> Option<Form> {
    let (terms, bits) = (&code.terms[inst], code.types[function.defs[inst][0]].bits);
    let width =
        |term| if let Term::Value(value) = term { Some(code.types[value].bits) } else { None };
    // A local variable may be read as another type than was stored.
    let form = |term, bits| {
        let fits = bits > 0 && width(term).is_none_or(|width| width == bits);
        fact_of(facts, term, bits).filter(|_| fits).map(|fact| fact.form)
    };
    match (code.ops[inst], terms) {
        _ if bits == 0 => None,
        (Op::Copy | Op::Return, &[term]) => form(term, bits),
        (Op::Binary(op), &[left, right]) => {
            arithmetic.binary(op, form(left, bits)?, form(right, bits)?, bits)
        }
        (Op::Compare(op, bits), &[left, right]) => {
            arithmetic.compare(op, form(left, bits)?, form(right, bits)?, bits)
        }
        (Op::Resize { from, is_signed }, &[term]) => {
            arithmetic.resize(form(term, from)?, from, bits, is_signed)
        }
        (Op::Select, &[condition, chosen, other]) => match form(condition, 1)? {
            condition if arithmetic.varies(condition) => None,
            condition if condition == Form::number(1) => form(chosen, bits),
            condition if condition == Form::number(0) => form(other, bits),
            _ => arithmetic.join(form(chosen, bits)?, form(other, bits)?, bits),
        },
        (Op::Address, &[pointer, ref steps @ ..]) if level == Level::Row => {
            let pointer = arithmetic.loosened(fact_of(facts, pointer, 0)?.form);
            let start = Form { base: Base::Aligned(0), ..pointer };
            steps.chunks(2).try_fold(start, |sum, step| match *step {
                [index, Term::Number(scale)] => {
                    let bits = width(index).unwrap_or(64);
                    arithmetic.offset(sum, form(index, bits)?, bits, scale as u64)
                }
                _ => None,
            })
        }
        (Op::Query(query), terms) => {
            let axis = terms.first().map_or(Some(0), |&term| form(term, 32)?.as_number())?;
            arithmetic.query(query, axis, bits)
        }
        (Op::LanesBelow { first }, &[addend]) => {
            arithmetic.lanes_below(first, form(addend, bits)?, bits)
        }
        _ => None,
    }
}
