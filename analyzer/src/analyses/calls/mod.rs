//! The functions of a module, analyzed together.
//!
//! An *instance* is a function with a launch and with what is known of its arguments apart from
//! their divergence: their forms, and whether they may point to private memory. It has a summary:
//! the form of its result, and the arguments that make the result's base divergent.
//!
//! ```text
//!   int half(int n) { return n / 2; }       half(count)    no pattern: as uniform as `count`
//!                                           half(x)        the pattern x / 2
//! ```
//!
//! A function has a bounded number of instances, so the work stays linear. Beyond that, and in
//! recursion, a call uses the *plain* instance, which knows nothing of its arguments.

mod callers;
mod facts;
mod order;
mod seeds;

use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashMap;

pub(crate) use callers::{Verdicts, verdicts};
pub(crate) use facts::Fact;
use order::Order;

use super::threads::{Arithmetic, Form};
use super::uniformity::{Rules, Shape, Uniformity};
use crate::ssa::code::{Code, Launch, Level, Op, Space};
use crate::ssa::{Function, Inst, Seed, Seeds, Value};
use crate::support::error::Result;
use crate::support::id::{IdVec, define_id};

/// Numbers and patterns in arguments are told apart for this many instances of a function.
const MOST_EXACT_INSTANCES: u32 = 24;
const MOST_INSTANCES: u32 = 48;

/// Instances are made by recursion, so a function with deeper calls below it is always plain.
const MOST_HEIGHT: u32 = 40;

/// One function of the module. Calls name their callee by its index among these.
pub(crate) struct Unit<'a> {
    pub function: &'a Function,
    pub code: &'a Code,
    pub shape: Option<Rc<Shape>>,
}

define_id! {
    /// A function in one context.
    pub(crate) struct Instance;
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Context {
    unit: usize,
    launch: Launch,
    arguments: Vec<Fact>,
}

pub(crate) struct InstanceData {
    pub unit: usize,
    launch: Launch,
    /// Its index in `Solver::arithmetics`.
    arithmetic: usize,
    /// `None` in a block that cannot be reached.
    facts: IdVec<Value, Option<Fact>>,
    /// Each call that is not recursive, in order.
    pub callees: Vec<(Inst, Instance)>,
    /// The seeds under which the engine marks the values whose *base* is divergent.
    base_seeds: IdVec<Inst, Seed>,
    /// The seeds of the values themselves, before anything is proved of thread ids.
    own_seeds: IdVec<Inst, Seed>,
    /// `None` if no one form covers every return.
    result: Option<Fact>,
    summary: Option<Summary>,
}

/// Which arguments make the base of the result divergent. `None` if it is so anyway.
type Summary = Option<Rc<[bool]>>;

/// The instances of one module at one level.
pub(crate) struct Solver<'a> {
    pub units: &'a [Unit<'a>],
    pub level: Level,
    pub instances: IdVec<Instance, InstanceData>,
    cancel: &'a AtomicBool,
    order: Order,
    /// A pointer that is loaded from shared memory may point to private memory.
    has_leaks: bool,
    arithmetics: Vec<Arithmetic>,
    launches: FxHashMap<Launch, usize>,
    known: FxHashMap<Context, Instance>,
    counts: Vec<u32>,
}

impl<'a> Solver<'a> {
    pub fn new(units: &'a [Unit<'a>], level: Level, cancel: &'a AtomicBool) -> Result<Self> {
        let mut solver = Self {
            units,
            level,
            instances: IdVec::default(),
            cancel,
            order: Order::of(units),
            has_leaks: units.iter().any(|unit| unit.code.leaks_locals),
            arithmetics: Vec::new(),
            launches: FxHashMap::default(),
            known: FxHashMap::default(),
            counts: vec![0; units.len()],
        };
        for unit in solver.order.callees_first.clone() {
            if solver.order.heights[unit] > MOST_HEIGHT {
                solver.plain(unit)?;
            }
        }
        Ok(solver)
    }

    /// A function as the host launches it, or as code that we cannot see calls it.
    pub fn root(&mut self, unit: usize, launch: Launch) -> Result<Instance> {
        let arguments = self.unknown_arguments(unit, self.units[unit].code.is_kernel);
        self.instance(Context { unit, launch, arguments })
    }

    pub fn plain(&mut self, unit: usize) -> Result<Instance> {
        let launch = self.units[unit].code.launch.without_shape();
        self.instance(Context { unit, launch, arguments: self.unknown_arguments(unit, false) })
    }

    /// The callee of each call that closes a circle.
    pub fn recursive_calls(&self, unit: usize) -> impl Iterator<Item = (Inst, usize)> {
        let ops = &self.units[unit].code.ops;
        ops.ids().filter_map(move |inst| match ops[inst] {
            Op::Call(callee) if self.order.is_recursive(unit, callee) => Some((inst, callee)),
            _ => None,
        })
    }

    /// Runs the engine on the bases, given the arguments whose base is divergent.
    pub fn bases(&self, instance: Instance, divergent: &[bool]) -> Result<Uniformity> {
        let data = &self.instances[instance];
        let seed = |&is_divergent| if is_divergent { seeds::PASSED } else { Seed::FromOperands };
        let arguments = divergent.iter().map(seed).collect();
        self.propagate(data.unit, &Seeds { arguments, insts: data.base_seeds.clone() })
    }

    fn propagate(&self, unit: usize, seeds: &Seeds) -> Result<Uniformity> {
        let Unit { function, shape, .. } = &self.units[unit];
        Uniformity::seeded(function, shape.clone(), Some(seeds), Rules::SOUND, self.cancel)
    }

    fn unknown_arguments(&self, unit: usize, are_from_host: bool) -> Vec<Fact> {
        let Unit { function, code, .. } = self.units[unit];
        let fact = |&(value, _): &(Value, Seed)| Fact {
            may_be_private: match code.types[value].space {
                Space::Generic => !are_from_host,
                space => space == Space::Private,
            },
            ..Fact::of(Form::UNKNOWN)
        };
        function.arguments.iter().map(fact).collect()
    }

    /// The instance that a call uses.
    fn callee(&mut self, unit: usize, launch: Launch, arguments: Vec<Fact>) -> Result<Instance> {
        if self.order.heights[unit] > MOST_HEIGHT || self.units[unit].code.launch.is_whole_wave {
            return self.plain(unit);
        }
        let mut context = Context { unit, launch, arguments };
        let is_beyond = |context: &Context, most| {
            self.counts[unit] >= most && !self.known.contains_key(context)
        };
        if is_beyond(&context, MOST_EXACT_INSTANCES) {
            // A full mask is kept, since without it a shuffle would go unchecked.
            let is_mask = |fact: &&mut Fact| fact.form.as_number() == Some(u32::MAX.into());
            for fact in context.arguments.iter_mut().filter(|fact| !is_mask(fact)) {
                fact.form = Form::UNKNOWN;
            }
        }
        if is_beyond(&context, MOST_INSTANCES) { self.plain(unit) } else { self.instance(context) }
    }

    fn instance(&mut self, context: Context) -> Result<Instance> {
        if let Some(&known) = self.known.get(&context) {
            return Ok(known);
        }
        let evaluation = self.evaluate(&context)?;
        let data = self.seeded(&context, evaluation)?;
        let instance = self.instances.push(data);
        self.counts[context.unit] += 1;
        self.known.insert(context, instance);
        Ok(instance)
    }

    fn arithmetic_of(&mut self, launch: Launch) -> usize {
        *self.launches.entry(launch).or_insert_with(|| {
            self.arithmetics.push(Arithmetic::new(launch, self.level));
            self.arithmetics.len() - 1
        })
    }
}
