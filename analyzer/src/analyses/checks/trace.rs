//! The chain from a source of divergence to a branch, into callees and out to callers.

use rustc_hash::FxHashMap;

use super::{Frame, FrameData, Search, Spot, Visit};
use crate::analyses::uniformity::{Step, Uniformity};
use crate::ssa::code::Term;
use crate::ssa::{Function, Inst, Rule};
use crate::support::error::Result;

/// After this many links a chain jumps to where it starts in each function, and later it ends.
/// Otherwise many findings at the end of one long chain would take quadratic time.
const MOST_LINKS_IN_FULL: usize = 128;
const MOST_LINKS: usize = 256;

pub(crate) struct Link {
    pub spot: Spot,
    pub passage: Passage,
}

/// How divergence gets to an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passage {
    Source(Rule),
    Operand,
    /// The instruction is a call, and passes it on.
    Argument,
    /// The instruction is a call, and gets it back.
    Result,
    Join,
    Exit,
    Irreducible,
    /// The instruction is a branch, and threads part there.
    Branch,
}

#[derive(Default)]
pub(super) struct Traces {
    verdicts: FxHashMap<Visit, Uniformity>,
    /// The first instruction of each one's chain within its function.
    starts: FxHashMap<(Visit, Inst), Inst>,
}

impl Search<'_> {
    pub(super) fn chain(&mut self, mut frame: Frame, branch: Inst) -> Result<Vec<Link>> {
        let (mut links, mut inst) = (Vec::new(), branch);
        let mut is_branch = true;
        while links.len() < MOST_LINKS {
            let (visit, unit) = (self.frames[frame].visit, self.unit_of(frame));
            let function = self.solver.units[unit].function;
            self.explain(visit)?;
            if links.len() >= MOST_LINKS_IN_FULL {
                (inst, is_branch) = (self.traces.start(function, visit, inst), false);
            }
            let step = self.traces.verdicts[&visit].causes[inst].map(|cause| cause.step);
            let callee_return = match step {
                Some(Step::Source(_)) => self.returning(frame, inst)?,
                _ => None,
            };
            let passage = match step {
                _ if is_branch => Passage::Branch,
                _ if callee_return.is_some() => Passage::Result,
                Some(Step::Source(rule)) => Passage::Source(rule),
                Some(Step::Join { .. }) => Passage::Join,
                Some(Step::Exit { .. }) => Passage::Exit,
                Some(Step::Assumed { .. }) => Passage::Irreducible,
                _ => Passage::Operand,
            };
            links.push(Link { spot: self.spot(frame, inst), passage });
            let Some(step) = step else { break };
            is_branch = !matches!(step, Step::Source(_) | Step::Operand(_));
            (frame, inst) = match (earlier(function, step), callee_return, step) {
                (Some(earlier), ..) => (frame, earlier),
                (None, Some(place), _) => place,
                (None, None, Step::Operand(argument)) => {
                    let Some((caller, call)) = self.frames[frame].caller else { break };
                    links.push(Link { spot: self.spot(caller, call), passage: Passage::Argument });
                    let unit = &self.solver.units[self.unit_of(caller)];
                    let index = function.arguments.iter().position(|&(it, _)| it == argument);
                    let passed = index.and_then(|index| match unit.code.terms[call][index] {
                        Term::Value(value) => unit.function.values[value].def,
                        _ => None,
                    });
                    let Some(passed) = passed else { break };
                    (caller, passed)
                }
                _ => break,
            };
        }
        links.reverse();
        Ok(links)
    }

    /// If an instruction is a call, the place in the callee that makes its result differ.
    fn returning(&mut self, frame: Frame, call: Inst) -> Result<Option<(Frame, Inst)>> {
        let callees =
            &self.solver.instances[self.visits[self.frames[frame].visit].instance].callees;
        let Ok(at) = callees.binary_search_by_key(&call, |&(inst, _)| inst) else {
            return Ok(None);
        };
        let (callee, unit) = (callees[at].1, self.solver.instances[callees[at].1].unit);
        let function = self.solver.units[unit].function;
        let visit = self.visit(callee, vec![false; function.arguments.len()])?;
        self.explain(visit)?;
        let is_marked = |&inst: &Inst| self.traces.verdicts[&visit].causes[inst].is_some();
        let found = self.solver.returns(unit).find(is_marked);
        Ok(found.map(|it| (self.frames.push(FrameData { visit, caller: Some((frame, call)) }), it)))
    }

    fn explain(&mut self, visit: Visit) -> Result<()> {
        if !self.traces.verdicts.contains_key(&visit) {
            let data = &self.visits[visit];
            let (_, verdicts) = self.solver.explained(data.instance, &data.bases)?;
            self.traces.verdicts.insert(visit, verdicts);
        }
        Ok(())
    }
}

impl Traces {
    fn start(&mut self, function: &Function, visit: Visit, mut inst: Inst) -> Inst {
        let causes = &self.verdicts[&visit].causes;
        let mut passed = Vec::new();
        let start = loop {
            if let Some(&known) = self.starts.get(&(visit, inst)) {
                break known;
            }
            passed.push(inst);
            match causes[inst].and_then(|cause| earlier(function, cause.step)) {
                Some(earlier) => inst = earlier,
                None => break inst,
            }
        };
        self.starts.extend(passed.into_iter().map(|inst| ((visit, inst), start)));
        start
    }
}

fn earlier(function: &Function, step: Step) -> Option<Inst> {
    match step {
        Step::Source(_) => None,
        Step::Operand(value) => function.values[value].def,
        Step::Join { branch } | Step::Exit { branch, .. } | Step::Assumed { branch, .. } => {
            Some(branch)
        }
    }
}
