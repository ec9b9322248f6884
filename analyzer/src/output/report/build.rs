//! Puts the engine's verdicts into words and source positions.

use super::{BlockReport, CycleReport, Item, ItemKind, Reason, ReasonKind, Report, ValueReport};
use crate::analyses::masks::causes_through_masks;
use crate::analyses::strides::Stride;
use crate::analyses::uniformity::{Cause, Repair, Step};
use crate::graph::{Block, Cycle, Cycles};
use crate::output::Analyzed;
use crate::ssa::{Form, Inst, Seed, Value};
use crate::support::id::{Id, IdVec};
use crate::support::source::Position;

/// `position` turns an offset in the source into a line and a column.
pub fn build(
    analysis: &Analyzed<'_>,
    cycles: &Cycles,
    strides: &[(Inst, Stride)],
    position: &dyn Fn(usize) -> Position,
) -> Report {
    let Analyzed { lowered, uniformity, .. } = analysis;
    let (function, syntax) = (&lowered.function, &lowered.syntax);

    let mut next_index = function.arguments.len()..;
    let item_of: IdVec<Inst, _> = function
        .insts
        .ids()
        .map(|inst| syntax.inst_offset(inst).and_then(|_| next_index.next()))
        .collect();
    let mut argument_of = IdVec::filled(None, function.values.len());
    for (index, &(value, _)) in function.arguments.iter().enumerate() {
        argument_of[value] = Some(index);
    }
    let causes = match function.form {
        Form::Ir => uniformity.causes.clone(),
        Form::Mir => causes_through_masks(function, uniformity),
    };
    let builder = Builder { analysis, cycles, strides, causes, position, item_of, argument_of };

    let mut items: Vec<_> =
        function.arguments.iter().map(|&(value, seed)| builder.argument(value, seed)).collect();
    let mut blocks = Vec::new();
    for block in function.graph.blocks() {
        let start = items.len();
        items.extend(function.insts_of(block).filter_map(|inst| builder.instruction(inst)));
        blocks.push(BlockReport {
            label: builder.label(block),
            items: start..items.len(),
            successors: function.graph.successors[block].iter().map(|next| next.index()).collect(),
            has_divergent_branch: uniformity.has_divergent_branch[block],
            cycle: cycles.innermost(block).map(|cycle| builder.cycle_index(cycle)),
        });
    }
    Report {
        name: String::from_utf8_lossy(syntax.name()).into_owned(),
        can_diverge: lowered.can_diverge,
        items,
        blocks,
        cycles: builder.cycle_reports(),
    }
}

struct Builder<'a> {
    analysis: &'a Analyzed<'a>,
    position: &'a dyn Fn(usize) -> Position,
    cycles: &'a Cycles,
    strides: &'a [(Inst, Stride)],
    causes: IdVec<Inst, Option<Cause>>,
    /// `None` for an instruction that lowering made up.
    item_of: IdVec<Inst, Option<usize>>,
    argument_of: IdVec<Value, Option<usize>>,
}

impl Builder<'_> {
    fn argument(&self, value: Value, seed: Seed) -> Item {
        let syntax = &self.analysis.lowered.syntax;
        let source = |rule: &str| Reason {
            kind: ReasonKind::Source,
            from: None,
            explanation: rule.to_owned(),
            missed_by_llvm: None,
        };
        Item {
            kind: ItemKind::Argument,
            text: text(|out| syntax.write_definition(value, out)),
            position: (self.position)(syntax.function_offset()),
            debug_location: None,
            inlined_at: Vec::new(),
            stride: None,
            results: self.results(&[value]),
            divergence: if let Seed::Source(rule) = seed { Some(source(rule)) } else { None },
            uniform_rule: uniform_rule(seed),
        }
    }

    fn instruction(&self, inst: Inst) -> Option<Item> {
        let (function, syntax) = (&self.analysis.lowered.function, &self.analysis.lowered.syntax);
        let position = (self.position)(syntax.inst_offset(inst)?);
        let defs = &function.defs[inst];
        let is_pinned =
            !defs.is_empty() && defs.iter().all(|&value| function.values[value].pinned_uniform);
        let pinned_rule = is_pinned.then_some("its result is a scalar or physical register");
        let mut locations = syntax.debug_locations(inst).into_iter();
        let stride = self.strides.binary_search_by_key(&inst, |it| it.0).ok();
        Some(Item {
            kind: if function.is_terminator(inst) {
                ItemKind::Terminator
            } else {
                ItemKind::Instruction
            },
            text: text(|out| syntax.write_inst(inst, out)),
            position,
            debug_location: locations.next(),
            inlined_at: locations.collect(),
            stride: stride.map(|at| self.strides[at].1),
            results: self.results(defs),
            divergence: self.reason(inst),
            uniform_rule: uniform_rule(function.insts[inst].seed).or(pinned_rule),
        })
    }

    fn results(&self, values: &[Value]) -> Vec<ValueReport> {
        let report = |&value| ValueReport {
            name: self.name(value),
            is_divergent: self.analysis.uniformity.is_divergent[value],
        };
        values.iter().map(report).filter(|result| !result.name.is_empty()).collect()
    }

    /// Follows causes through made-up instructions, keeping the step that says the most.
    fn reason(&self, inst: Inst) -> Option<Reason> {
        let lowered = &self.analysis.lowered;
        let mut cause = self.causes[inst]?;
        let mut telling = cause;
        let from = loop {
            let origin = match cause.step {
                Step::Source(_) => break None,
                Step::Operand(value) => match lowered.function.values[value].def {
                    Some(def) => def,
                    None => break self.argument_of[value],
                },
                Step::Join { branch }
                | Step::Exit { branch, .. }
                | Step::Assumed { branch, .. } => branch,
            };
            match (self.item_of[origin], self.causes[origin]) {
                (None, Some(earlier)) => cause = earlier,
                (item, _) => break item,
            }
            if !matches!(cause.step, Step::Operand(_)) || matches!(telling.step, Step::Operand(_)) {
                telling = cause;
            }
        };
        let (kind, explanation) = self.explain(telling.step);
        Some(Reason { kind, from, explanation, missed_by_llvm: telling.repair.map(describe) })
    }

    fn explain(&self, step: Step) -> (ReasonKind, String) {
        let block_of = |inst| self.label(self.analysis.lowered.function.insts[inst].block);
        let header_of = |cycle: Cycle| self.label(self.cycles[cycle].header());
        let named = |value| {
            Some(self.name(value))
                .filter(|it| !it.is_empty())
                .unwrap_or("a variable's value".to_owned())
        };
        match step {
            Step::Source(rule) => (ReasonKind::Source, rule.to_owned()),
            Step::Operand(value) => (ReasonKind::Operand, format!("it uses {}", named(value))),
            Step::Join { branch } => (
                ReasonKind::Join,
                format!(
                    "lanes that parted at the end of {} arrive on different edges",
                    block_of(branch)
                ),
            ),
            Step::Exit { cycle, value, .. } => {
                let name = value.map_or("a physical register".to_owned(), named);
                let header = header_of(cycle);
                (
                    ReasonKind::CycleExit,
                    format!(
                        "it uses {name} from the cycle at {header}, which lanes leave in different iterations"
                    ),
                )
            }
            Step::Assumed { cycle, .. } => (
                ReasonKind::IrreducibleCycle,
                format!(
                    "lanes enter the irreducible cycle at {} through different blocks",
                    header_of(cycle)
                ),
            ),
        }
    }

    fn cycle_reports(&self) -> Vec<CycleReport> {
        let report = |cycle| CycleReport {
            entries: self.cycles[cycle].entries.iter().map(|entry| entry.index()).collect(),
            parent: self.cycles[cycle].parent.map(|parent| self.cycle_index(parent)),
            has_divergent_exit: false,
            is_assumed_divergent: false,
        };
        let mut reports: Vec<_> = self.cycles.ids().rev().map(report).collect();
        for &cycle in &self.analysis.uniformity.exit_cycles {
            reports[self.cycle_index(cycle)].has_divergent_exit = true;
        }
        for &cycle in &self.analysis.uniformity.assumed_cycles {
            reports[self.cycle_index(cycle)].is_assumed_divergent = true;
        }
        reports
    }

    /// Ids put children first, and a report puts them last.
    fn cycle_index(&self, cycle: Cycle) -> usize {
        self.cycles.len() - 1 - cycle.index()
    }

    fn label(&self, block: Block) -> String {
        text(|out| self.analysis.lowered.syntax.write_block(block, out))
    }

    fn name(&self, value: Value) -> String {
        text(|out| self.analysis.lowered.syntax.write_value_name(value, out))
    }
}

fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes);
    String::from_utf8_lossy(bytes.trim_ascii()).into_owned()
}

fn uniform_rule(seed: Seed) -> Option<&'static str> {
    match seed {
        Seed::AlwaysUniform(rule) | Seed::FromAllOperands(rule) => Some(rule),
        Seed::FromSome(_) => Some("its result does not depend on the operands that differ"),
        Seed::FromOperands | Seed::Source(_) => None,
    }
}

fn describe(repair: Repair) -> &'static str {
    match repair {
        Repair::JoinAtExit => "hole A: LLVM does not treat a divergent exit of a loop as a join",
        Repair::ExitIntoSibling => {
            "hole B: LLVM picks the wrong cycle when an exit lands in a sibling cycle"
        }
        Repair::BranchInHeader => {
            "hole C: LLVM misses the exits of a loop whose header branches to two blocks inside it"
        }
        Repair::UniformInAssumedCycle => {
            "hole D: LLVM trusts an always-uniform value from an irreducible cycle"
        }
        Repair::TerminatorResult => {
            "hole E: LLVM does not pass divergence on from a terminator's result"
        }
        Repair::PhiKeepsOldValue => {
            "hole F: LLVM ignores that a phi of itself can keep an earlier iteration's value"
        }
    }
}
