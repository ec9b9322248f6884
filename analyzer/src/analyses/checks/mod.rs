//! Finds the barriers, shuffles and votes that only some of the threads they need may reach.
//!
//! The search starts at each kernel and goes down its calls. A *visit* is an instance of a function
//! with the arguments that differ there, and all kernels share the visits.

mod regions;
mod trace;

use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use trace::{Link, Passage};

use super::calls::{Instance, Solver, Unit};
use super::uniformity::Uniformity;
use crate::ssa::Inst;
use crate::ssa::code::{Collective, Launch, Level, Need, Proviso, Term, signed};
use crate::support::error::{Result, poll};
use crate::support::id::{Id, IdVec, define_id};

/// Beyond this many visits of a function, all its arguments are taken to differ.
const MOST_VISITS: u32 = 128;

/// A place is given with at most this many calls, which keeps findings in deep calls small.
const MOST_CALLS: usize = 64;

/// Tried in turn, to tell the user if a shape would settle a finding.
const USUAL_SIZES: [[u32; 3]; 3] = [[256, 1, 1], [64, 1, 1], [32, 1, 1]];

/// An instruction of a unit, and then the calls that lead to it, innermost first.
pub(crate) type Spot = Vec<(usize, Inst)>;

pub(crate) struct Problem {
    pub kernel: usize,
    pub level: Level,
    pub collective: Collective,
    pub spot: Spot,
    /// From a source of divergence to the branch that parts the threads.
    pub chain: Vec<Link>,
    /// A work-group size with which there is no such problem, if the kernel has none.
    pub settled_by: Option<[u32; 3]>,
}

/// The problems of these kernels, in their order.
pub(crate) fn check(
    units: &[Unit<'_>],
    kernels: &[usize],
    cancel: &AtomicBool,
) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for level in [Level::Group, Level::Wave] {
        if !units.iter().flat_map(|unit| &unit.code.needs).any(|need| need.level == level) {
            continue;
        }
        let mut search = Search::new(units, level, cancel)?;
        let mut trials = None;
        for &kernel in kernels {
            let launch = units[kernel].code.launch;
            let start = problems.len();
            for found in search.kernel(kernel, launch)? {
                let (collective, spot) = search.need_at(found.frame, found.site);
                let chain = search.chain(found.frame, found.branch)?;
                problems.push(Problem { kernel, level, collective, spot, chain, settled_by: None });
            }
            let is_allowed = |sizes: &[u32; 3]| launch.most_threads.is_none_or(|it| sizes[0] <= it);
            for sizes in USUAL_SIZES.into_iter().filter(is_allowed) {
                let open = problems[start..].iter_mut().filter(|it| it.settled_by.is_none());
                let open: Vec<_> = open.collect();
                if open.is_empty() || launch.sizes.is_some() {
                    break;
                }
                let trials = match &mut trials {
                    Some(trials) => trials,
                    None => trials.insert(Search::new(units, level, cancel)?),
                };
                let found = trials.kernel(kernel, Launch { sizes: Some(sizes), ..launch })?;
                let left: FxHashSet<_> =
                    found.iter().map(|it| trials.need_at(it.frame, it.site).1[0]).collect();
                for problem in open.into_iter().filter(|it| !left.contains(&it.spot[0])) {
                    problem.settled_by = Some(sizes);
                }
            }
        }
    }
    problems.sort_by_key(|problem| (problem.kernel, problem.spot.last().copied()));
    Ok(problems)
}

define_id! {
    /// An instance, with the arguments whose base is divergent.
    struct Visit;
}

define_id! {
    /// A visit, with the calls that led to it.
    struct Frame;
}

struct VisitData {
    instance: Instance,
    bases: Uniformity,
    /// The sites that only some threads may reach, each with the branch to blame.
    partial: Vec<(Site, Inst)>,
    /// The calls that all threads make, with the arguments that differ.
    calls: Vec<(Inst, Instance, Vec<bool>)>,
    /// No kernel finds anything here or below.
    is_clean: bool,
}

struct FrameData {
    visit: Visit,
    caller: Option<(Frame, Inst)>,
}

/// An instruction that needs all threads, itself or through a call.
#[derive(Clone, Copy)]
struct Site {
    inst: Inst,
    /// Of the first such instruction that it leads to.
    collective: Collective,
    callee: Option<Instance>,
}

struct Found {
    frame: Frame,
    site: Site,
    branch: Inst,
}

/// What an instance does that concerns the search.
struct Interest {
    /// Recursive calls are left out.
    sites: Rc<[Site]>,
    /// It leads to a recursive call, behind which there may be more.
    recurses: bool,
}

struct Search<'a> {
    solver: Solver<'a>,
    cancel: &'a AtomicBool,
    interests: IdVec<Instance, Interest>,
    visits: IdVec<Visit, VisitData>,
    known: FxHashMap<(Instance, Vec<bool>), Visit>,
    counts: Vec<u32>,
    frames: IdVec<Frame, FrameData>,
    traces: trace::Traces,
}

impl<'a> Search<'a> {
    fn new(units: &'a [Unit<'a>], level: Level, cancel: &'a AtomicBool) -> Result<Self> {
        Ok(Self {
            solver: Solver::new(units, level, cancel)?,
            cancel,
            interests: IdVec::default(),
            visits: IdVec::default(),
            known: FxHashMap::default(),
            counts: vec![0; units.len()],
            frames: IdVec::default(),
            traces: trace::Traces::default(),
        })
    }

    fn kernel(&mut self, kernel: usize, launch: Launch) -> Result<Vec<Found>> {
        if launch.threads() == Some(1) {
            return Ok(Vec::new());
        }
        let instance = self.solver.root(kernel, launch)?;
        let arguments = self.solver.units[kernel].function.arguments.len();
        let visit = self.visit(instance, vec![false; arguments])?;
        let mut stack = vec![self.frames.push(FrameData { visit, caller: None })];
        let (mut seen, mut found) = (FxHashSet::from_iter([visit]), Vec::new());
        while let Some(frame) = stack.pop() {
            poll(self.cancel)?;
            let data = &self.visits[self.frames[frame].visit];
            found.extend(data.partial.iter().map(|&(site, branch)| Found { frame, site, branch }));
            for (call, callee, divergent) in data.calls.clone() {
                let visit = self.visit(callee, divergent)?;
                if !self.visits[visit].is_clean && seen.insert(visit) {
                    stack.push(self.frames.push(FrameData { visit, caller: Some((frame, call)) }));
                }
            }
        }
        for visit in seen.into_iter().filter(|_| found.is_empty()) {
            self.visits[visit].is_clean = true;
        }
        Ok(found)
    }

    fn visit(&mut self, instance: Instance, divergent: Vec<bool>) -> Result<Visit> {
        let unit = self.solver.instances[instance].unit;
        let mut key = (instance, divergent);
        let is_kernel = self.solver.units[unit].code.is_kernel;
        if self.counts[unit] >= MOST_VISITS && !is_kernel && !self.known.contains_key(&key) {
            key.1.fill(true);
        }
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let mut callees = self.solver.instances[instance].callees.clone();
        let direct = callees.len();
        for (call, callee) in self.solver.recursive_calls(unit).collect::<Vec<_>>() {
            callees.push((call, self.solver.plain(callee)?));
        }
        self.take_interest();
        let recursive = callees[direct..].iter().filter_map(|&it| self.call_site(it));
        let sites: Vec<_> =
            self.interests[instance].sites.iter().copied().chain(recursive).collect();

        let bases = self.solver.bases(instance, &key.1)?;
        let Unit { function, code, ref shape } = self.solver.units[unit];
        let shape = shape.as_ref().filter(|_| !sites.is_empty());
        let blamed = shape.map(|shape| regions::partial_blocks(function, code, shape, &bases));
        let branch_over = |inst: Inst| {
            function.insts_of(blamed.as_ref()?[function.insts[inst].block]?).next_back()
        };
        let partial = sites.iter().filter_map(|&it| Some((it, branch_over(it.inst)?))).collect();
        let matters = |&(call, callee): &(Inst, Instance)| {
            let Interest { sites, recurses } = &self.interests[callee];
            if sites.is_empty() { *recurses } else { branch_over(call).is_none() }
        };
        let passed =
            |(call, callee)| (call, callee, self.solver.passed(instance, &bases, call, callee));
        let calls = callees.into_iter().filter(matters).map(passed).collect();
        let visit =
            self.visits.push(VisitData { instance, bases, partial, calls, is_clean: false });
        self.counts[unit] += 1;
        self.known.insert(key, visit);
        Ok(visit)
    }

    /// Catches up with the solver, which makes an instance after those that it calls.
    fn take_interest(&mut self) {
        for instance in (self.interests.len()..self.solver.instances.len()).map(Instance::new) {
            let data = &self.solver.instances[instance];
            let needs = self.solver.units[data.unit].code.needs.iter();
            let own = needs.filter(|need| self.holds(instance, need));
            let own = own.map(|it| Site { inst: it.inst, collective: it.collective, callee: None });
            let mut sites: Vec<_> =
                own.chain(data.callees.iter().filter_map(|&it| self.call_site(it))).collect();
            sites.sort_by_key(|site| site.inst);
            let recurses = self.solver.recursive_calls(data.unit).next().is_some()
                || data.callees.iter().any(|&(_, callee)| self.interests[callee].recurses);
            self.interests.push(Interest { sites: sites.into(), recurses });
        }
    }

    fn call_site(&self, (inst, callee): (Inst, Instance)) -> Option<Site> {
        let first = self.interests[callee].sites.first()?;
        Some(Site { inst, collective: first.collective, callee: Some(callee) })
    }

    fn holds(&self, instance: Instance, need: &Need) -> bool {
        let code = self.solver.units[self.solver.instances[instance].unit].code;
        need.level == self.solver.level
            && match need.proviso {
                Proviso::Always => true,
                Proviso::FullMask(mask) => {
                    let bits = if let Term::Value(it) = mask { code.types[it].bits } else { 64 };
                    let number = self.solver.fact(instance, mask, bits).form.as_number();
                    number.is_some_and(|number| signed(number, bits) == -1)
                }
                Proviso::BlindLane(lane) => !self.solver.fact(instance, lane, 0).follows_ballot,
            }
    }

    /// The first instruction behind a site that needs all threads.
    fn need_at(&self, frame: Frame, site: Site) -> (Collective, Spot) {
        let inner = |&(_, site): &(usize, Site)| {
            let callee = site.callee?;
            Some((self.solver.instances[callee].unit, *self.interests[callee].sites.first()?))
        };
        let below = std::iter::successors(Some((0, site)), inner).skip(1).take(MOST_CALLS);
        let mut spot: Spot = below.map(|(unit, site)| (unit, site.inst)).collect();
        spot.reverse();
        spot.extend(self.spot(frame, site.inst));
        (site.collective, spot)
    }

    fn spot(&self, frame: Frame, inst: Inst) -> Spot {
        let callers = std::iter::successors(Some((frame, inst)), |&(it, _)| self.frames[it].caller);
        callers.take(MOST_CALLS).map(|(frame, inst)| (self.unit_of(frame), inst)).collect()
    }

    fn unit_of(&self, frame: Frame) -> usize {
        self.solver.instances[self.visits[self.frames[frame].visit].instance].unit
    }
}
