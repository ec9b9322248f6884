//! Rules about convergence tokens: who makes and takes them, and how their regions nest.

use std::sync::atomic::AtomicBool;

use super::{Subject, Verdict, at, ensure};
use crate::graph::{Block, Graph, TokenRole, misused_token};
use crate::ir::model::attribute::Kind;
use crate::ir::model::body::Definition;
use crate::ir::model::instruction::{Instruction, Operand};
use crate::ir::model::types::Type;
use crate::support::error::Result;
use crate::support::id::Id;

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
            let verdict =
                ensure(agrees, "a function's convergent calls all have tokens, or none has");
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

fn verify_regions(subject: Subject<'_>, cancel: &AtomicBool) -> Result<()> {
    let body = subject.body;
    let role = |instruction| {
        let token = subject.tokens(instruction).find_map(|it| it.first()?.local());
        let uses = match token.map(|it| body.locals[it].definition) {
            Some(Definition::Instruction(maker)) => Some(maker as usize),
            _ => None,
        };
        TokenRole { uses, makes_one: subject.control(instruction).is_some() }
    };
    let roles: Vec<_> = body.instructions.iter().map(role).collect();
    let instructions_of = |block: Block| body.blocks[block].instructions.range();
    let misuse = misused_token(&Graph::new(body.successors()), instructions_of, &roles, cancel)?;
    misuse.map_or(Ok(()), |(index, rule)| at(body.instructions[index].offset, Err(rule)))
}
