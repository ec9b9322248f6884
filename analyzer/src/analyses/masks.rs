//! Explains a branch of selected MIR that takes a lane mask, such as `SI_IF`.
//!
//! The mask is one value for the wave, so the engine stops at it and counts the branch as a source.
//! A reader wants to know what the mask was compared from.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::uniformity::{Cause, Step, Uniformity};
use crate::ssa::{Function, Inst};
use crate::support::id::IdVec;

/// The search from one branch gives up after this many instructions.
const MOST_SEARCHED: usize = 64;

/// The causes of `verdicts`, with each such branch led back to the nearest divergent value.
pub(crate) fn causes_through_masks(
    function: &Function,
    verdicts: &Uniformity,
) -> IdVec<Inst, Option<Cause>> {
    let mut causes = verdicts.causes.clone();
    let is_source =
        |&inst: &Inst| matches!(verdicts.causes[inst], Some(Cause { step: Step::Source(_), .. }));
    for branch in
        function.insts.ids().filter(|&inst| function.is_terminator(inst)).filter(is_source)
    {
        // Each instruction that was reached, with its user and the value between them.
        let (mut reached, mut waiting) = (FxHashMap::default(), VecDeque::from([branch]));
        let mut step = None;
        while let Some(inst) =
            waiting.pop_front().filter(|_| step.is_none() && reached.len() < MOST_SEARCHED)
        {
            let uses = &function.uses[inst];
            step = uses
                .iter()
                .find(|&&value| verdicts.is_divergent[value])
                .map(|&value| (inst, value));
            for &value in uses {
                if let Some(def) = function.values[value]
                    .def
                    .filter(|&def| causes[def].is_none() && !reached.contains_key(&def))
                {
                    reached.insert(def, (inst, value));
                    waiting.push_back(def);
                }
            }
        }
        // A chain that came back to the branch would never end.
        let leads_back = |mut value| loop {
            match function.values[value].def.and_then(|def| causes[def]).map(|cause| cause.step) {
                Some(Step::Operand(earlier)) => value = earlier,
                step => break !matches!(step, None | Some(Step::Source(_))),
            }
        };
        let step = step.filter(|&(_, value)| !leads_back(value));
        for (inst, value) in std::iter::successors(step, |(inst, _)| reached.get(inst).copied()) {
            causes[inst] = Some(Cause { step: Step::Operand(value), repair: None });
        }
    }
    causes
}
