//! The shape of each block: phis first, terminators last, and both in step with its edges.
//!
//! Successors are compared with branches only where LLVM can follow those: plain jumps, and
//! branches on `$scc`, `$vcc` and `$exec`.

use super::Subject;
use super::site::{Rule, Site};
use crate::graph::Block;
use crate::mir::model::function::{Body, Flag, Instruction, Operand};
use crate::mir::model::tables::{Property, Role};
use crate::support::error::{Result, poll};
use crate::support::id::IdVec;

const PHI: [Rule; 3] = [
    ("the result must be a virtual register", |it| {
        it.operands.first().is_some_and(|result| result.is_def() && result.as_virtual().is_some())
    }),
    ("the inputs must be pairs of a register and a block", |it| {
        it.operands[1..].chunks(2).all(
            |pair| matches!(pair, [value, from] if value.is_register() && from.as_block().is_some()),
        )
    }),
    ("no operand can be tied, implicit, internal, early-clobber or debug-use", |it| {
        let flags = Flag::IMPLICIT | Flag::INTERNAL | Flag::EARLY_CLOBBER | Flag::DEBUG;
        it.operands.iter().all(|operand| !operand.has(flags) && operand.tied_to.is_none())
    }),
];

pub(super) fn verify_blocks(subject: &Subject<'_>) -> Result<()> {
    let (body, graph) = (subject.body, &subject.function.graph);
    // Each block is marked with the last one that it was found to follow, and to lead to.
    let mut follows = IdVec::filled(None, graph.len());
    let mut leads_to = follows.clone();
    for block in graph.blocks() {
        poll(subject.context.cancel)?;
        let terminators = verify_order(subject, block)?;
        let mut successors = graph.successors[block].iter();
        let problem = match successors.any(|&to| follows[to].replace(block) == Some(block)) {
            true => Some("a successor is listed twice"),
            false => Exits::of(body, block, terminators).and_then(|it| it.mismatch(subject, block)),
        };
        if let Some(problem) = problem {
            return Err(subject.fault(body.blocks[block].offset, problem));
        }
        graph.predecessors[block].iter().for_each(|&from| leads_to[from] = Some(block));
        for phi in phis_of(body, block).map(|phi| subject.site(phi)) {
            phi.obeys(&PHI)?;
            let are_edges = blocks_named(&phi).all(|from| leads_to[from] == Some(block));
            phi.require(are_edges, "an input comes from a block that does not lead here")?;
        }
    }
    Ok(())
}

pub(super) fn phis_of<'a>(
    body: &'a Body<'a>,
    block: Block,
) -> impl Iterator<Item = &'a Instruction<'a>> {
    body.instructions_of(block).iter().take_while(|it| it.opcode.role == Role::Phi)
}

fn blocks_named(site: &Site<'_>) -> impl Iterator<Item = Block> {
    site.operands.iter().filter_map(Operand::as_block)
}

/// Returns the block's instructions from its first terminator on.
fn verify_order<'a>(subject: &Subject<'a>, block: Block) -> Result<&'a [Instruction<'a>]> {
    let body = subject.body;
    let range = body.blocks[block].instructions.range();
    let (first_plain, mut terminators) = (range.start + phis_of(body, block).count(), range.end);
    for index in range.clone() {
        let site = subject.site(&body.instructions[index]);
        let role = site.opcode.role;
        site.require(role != Role::Phi || index < first_plain, "phis must open their block")?;
        if site.name == "INLINEASM_BR" {
            let successors = &subject.function.graph.successors[block];
            let are_listed = blocks_named(&site).all(|to| successors.contains(&to));
            site.require(are_listed, UNLISTED)?;
        }
        if site.instruction.is_bundled || role == Role::Unknown {
            continue;
        }
        match body.bundle_is(index, Property::Terminator) {
            true => terminators = terminators.min(index),
            false => {
                site.require(index < terminators, "only terminators may follow a terminator")?
            }
        }
    }
    Ok(&body.instructions[terminators..range.end])
}

const UNLISTED: &str = "control can go to a block that is not among the successors";

/// Where a block's terminators send control. Without a jump, it goes on to the next block.
struct Exits {
    branch: Option<Block>,
    jump: Option<Block>,
}

impl Exits {
    fn of(body: &Body<'_>, block: Block, terminators: &[Instruction<'_>]) -> Option<Self> {
        if body.instructions_of(block).last().is_some_and(|it| it.opcode.role == Role::Unknown) {
            return None;
        }
        let target = |it: &Instruction<'_>| body.operands_of(it).first()?.as_block();
        let is_branch = |it: &&Instruction<'_>| {
            let condition = it.name.strip_prefix("S_CBRANCH_").unwrap_or_default();
            matches!(condition, "SCC0" | "SCC1" | "VCCZ" | "VCCNZ" | "EXECZ" | "EXECNZ")
        };
        // Those that only write `$exec` come first.
        let mut rest = terminators.iter().skip_while(|it| it.name.ends_with("_term")).peekable();
        let branch = match rest.next_if(is_branch) {
            Some(branch) => Some(target(branch)?),
            None => None,
        };
        let jump = match rest.next() {
            Some(jump) => Some(target(jump).filter(|_| jump.name == "S_BRANCH")?),
            None => None,
        };
        Some(Self { branch, jump })
    }

    fn mismatch(&self, subject: &Subject<'_>, block: Block) -> Option<&'static str> {
        let (body, &Self { branch, jump }) = (subject.body, self);
        let successors = &subject.function.graph.successors[block];
        let last = body.instructions_of(block).last();
        let onward = jump.or(body.block_after(block));
        // A block without any branch may also be a dead end.
        let needed = [branch, jump, branch.and(onward)];
        let is_reached = |&to: &Block| {
            [branch, onward].contains(&Some(to)) || body.blocks[to].is_entered_indirectly
        };
        if last.is_some_and(|last| last.opcode.is(Property::Barrier)) != jump.is_some() {
            Some("a block ends in a barrier just if it jumps")
        } else if branch.is_some() && onward.is_none() {
            Some("the last block needs a jump for when its branch is not taken")
        } else if !needed.iter().flatten().all(|to| successors.contains(to)) {
            Some(UNLISTED)
        } else {
            (!successors.iter().all(is_reached)).then_some("nothing leads to one of the successors")
        }
    }
}
