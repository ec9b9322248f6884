//! Rules about convergence tokens: who makes and takes them, and how their regions nest.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::{Subject, Verdict, at, ensure};
use crate::error::{Result, poll};
use crate::graph::{Block, Cycles, Graph, MemberOrder, Search};
use crate::id::{Id, IdVec};
use crate::ir::attribute::Kind;
use crate::ir::body::Definition;
use crate::ir::instruction::{Instruction, Operand};
use crate::ir::types::Type;

pub fn verify_convergence(subject: Subject<'_>, cancel: &AtomicBool) -> Result<()> {
    let body = subject.body;
    if body.bundles.is_empty() && body.instructions.iter().all(|it| it.ty != Type::TOKEN) {
        return Ok(());
    }
    let mut is_controlled = None;
    for block in body.blocks.ids() {
        let mut is_first = true;
        for instruction in body.instructions_of(block) {
            at(instruction.offset, subject.token_call(instruction, block, is_first))?;
            let has_control =
                subject.control(instruction).is_some() || subject.tokens(instruction).count() > 0;
            let is_convergent = subject.module.call_has(instruction, body, Kind::Convergent);
            let agrees = !(has_control || is_convergent)
                || *is_controlled.get_or_insert(has_control) == has_control;
            let verdict = ensure(agrees, "cannot mix controlled and uncontrolled convergence");
            at(instruction.offset, verdict)?;
            is_first &= !is_convergent;
        }
    }
    if is_controlled == Some(true) { verify_regions(subject, cancel) } else { Ok(()) }
}

impl Subject<'_> {
    /// `entry`, `loop` or `anchor`, for an instruction that makes a token.
    fn control(&self, instruction: &Instruction) -> Option<&'static str> {
        let name = self.module.called_intrinsic(instruction, self.body)?;
        name.strip_prefix("experimental.convergence.")
    }

    fn tokens(&self, instruction: &Instruction) -> impl Iterator<Item = &[Operand]> {
        self.bundles(instruction).filter(|(tag, _)| *tag == b"convergencectrl").map(|(_, it)| it)
    }

    /// `is_first` says that no convergent call precedes this one in its block.
    fn token_call(&self, instruction: &Instruction, block: Block, is_first: bool) -> Verdict {
        let mut tokens = self.tokens(instruction);
        let token = match (tokens.next(), tokens.next()) {
            (None, _) => None,
            (Some(&[token]), None) => Some(token),
            _ => return Err("a call takes exactly one convergence token"),
        };
        ensure(
            token.is_none_or(|it| {
                self.body.producer_of(it).and_then(|it| self.control(it)).is_some()
            }),
            "convergence tokens can only come from the convergence intrinsics",
        )?;
        let Some(kind) = self.control(instruction) else { return Ok(()) };
        ensure(
            token.is_some() == (kind == "loop"),
            "of the convergence intrinsics, just 'loop' takes a token",
        )?;
        ensure(
            is_first || kind == "anchor",
            "this intrinsic must precede the block's other convergent calls",
        )?;
        let is_convergent =
            self.module.attributes.has(self.function.attributes.function, Kind::Convergent);
        ensure(
            kind != "entry" || is_convergent && block.index() == 0,
            "the entry intrinsic belongs in a convergent function's entry block",
        )
    }
}

/// A token's region. Regions are numbered as they open, after the one that they open in.
#[derive(Clone, Copy)]
struct Region {
    outer: usize,
    home: Block,
}

/// The innermost region that encloses both. Region 0 is the whole function.
fn common_region(regions: &[Region], mut left: usize, mut right: usize) -> usize {
    while left != right {
        (left, right) = (left.min(right), regions[left.max(right)].outer);
    }
    left
}

/// Using a token closes the regions inside its own, and a cycle lets only its heart look outside.
fn verify_regions(subject: Subject<'_>, cancel: &AtomicBool) -> Result<()> {
    let (body, graph) = (subject.body, Graph::new(subject.body.successors()));
    let cycles = Cycles::new(&graph, &Search::new(&graph), MemberOrder::Preorder, cancel)?;
    let mut regions = vec![Region { outer: 0, home: Block::new(0) }];
    let mut region_of = vec![0; body.instructions.len()];
    let mut open_on_entry = IdVec::filled(None, graph.len());
    let mut with_heart = FxHashSet::default();
    for block in postorder(&graph).into_iter().rev() {
        let mut open = open_on_entry[block].unwrap_or(0);
        for index in body.blocks[block].instructions.range() {
            poll(cancel)?;
            let instruction = &body.instructions[index];
            let token = subject.tokens(instruction).find_map(|it| it.first()?.local());
            if let Some(Definition::Instruction(maker)) = token.map(|it| body.locals[it].definition)
            {
                let region = region_of[maker as usize];
                open = common_region(&regions, open, region);
                at(instruction.offset, ensure(open == region, "convergence regions must nest"))?;
                let entered = cycles.around(block);
                let entered = entered.take_while(|&it| !cycles.contains(it, regions[region].home));
                let is_allowed = entered.last().is_none_or(|cycle| {
                    subject.control(instruction) == Some("loop")
                        && cycles[cycle].entries == [block]
                        && with_heart.insert(block)
                });
                let rule = "only one loop intrinsic, in the header of a reducible cycle, may use a \
                    token from outside the cycle";
                at(instruction.offset, ensure(is_allowed, rule))?;
            }
            if subject.control(instruction).is_some() {
                regions.push(Region { outer: open, home: block });
                open = regions.len() - 1;
                region_of[index] = open;
            }
        }
        for &next in &graph.successors[block] {
            let known = open_on_entry[next].unwrap_or(open);
            open_on_entry[next] = Some(common_region(&regions, known, open));
        }
    }
    Ok(())
}

fn postorder(graph: &Graph) -> Vec<Block> {
    let (entry, mut order) = (Block::new(0), Vec::new());
    let mut seen = IdVec::filled(false, graph.len());
    let mut path = vec![(entry, graph.successors[entry].iter())];
    while let Some((block, successors)) = path.last_mut() {
        if let Some(&next) = successors.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            path.push((next, graph.successors[next].iter()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order
}
