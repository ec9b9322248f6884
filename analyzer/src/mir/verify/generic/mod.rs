//! Generic instructions: the rules that all share, and the reading of each opcode's signature.
//!
//! The tables say which operands share a type. `signatures` says the rest, as clauses about
//! numbered operands, and a clause that fails words its own message.

mod signatures;

use super::site::{Rule, Site};
use crate::mir::model::function::{Operand, Printed};
use crate::mir::model::tables::{Expects, Property, Role};
use crate::mir::model::types::Type;
use crate::releases::{Releases, changes};
use crate::support::error::Result;

/// A set of types, with the words that follow "must be".
type Kind = (&'static str, fn(Type) -> bool);
/// What one type is to another, with the words between "must have" and the other.
type Relation = (&'static str, fn(Type, Type) -> bool);

/// Operands are numbered from the first result. A clause may rely on those before it.
enum Clause {
    Is(usize, Kind),
    Has(usize, Relation, usize),
    /// An immediate within these bounds, both included.
    Between(usize, i64, i64),
    /// Clauses that only some releases have.
    In(Releases, &'static [Clause]),
    Also(Rule),
}

const OF_ANY_OPCODE: [Rule; 3] = [
    ("once 'selected', no generic opcode may be left", |it| !it.subject.is_selected),
    ("a generic opcode takes only virtual registers", |it| {
        it.operands.iter().all(|operand| operand.as_physical().is_none())
    }),
    ("a direct branch must name a block", |it| {
        !it.is(Property::Branch)
            || it.is(Property::IndirectBranch)
            || it.operands.iter().any(|operand| operand.as_block().is_some())
    }),
];

pub(super) fn verify(site: &Site<'_>) -> Result<()> {
    site.obeys(&OF_ANY_OPCODE)?;
    let mut first_of_group = [None; 6];
    for (index, (operand, rule)) in site.described().enumerate() {
        if let Expects::Typed(group) = rule.expects {
            let ty = site.body.type_of(operand);
            site.require_of(operand, ty.is_present(), "a register with a type belongs here")?;
            let (first, shared) = *first_of_group[usize::from(group)].get_or_insert((index, ty));
            let words = format_args!("operand {index} must have the type of operand {first}");
            site.require(shared.agrees_with(ty), words)?;
        }
    }
    match site.opcode.role {
        Role::Intrinsic => verify_intrinsic(site),
        _ => satisfies(site, signatures::of(site.name)),
    }
}

fn satisfies(site: &Site<'_>, clauses: &[Clause]) -> Result<()> {
    clauses.iter().try_for_each(|clause| match *clause {
        Clause::Is(index, (kind, holds)) => {
            site.require(holds(site.ty(index)), format_args!("operand {index} must be {kind}"))
        }
        Clause::Has(index, (relation, holds), other) => site.require(
            holds(site.ty(index), site.ty(other)),
            format_args!("operand {index} must have {relation} operand {other}"),
        ),
        Clause::Between(index, least, most) => site.require(
            site.immediate(index).is_some_and(|value| (least..=most).contains(&value)),
            format_args!("operand {index} must be a number from {least} to {most}"),
        ),
        Clause::In(releases, clauses) if site.subject.enforces(releases) => {
            satisfies(site, clauses)
        }
        Clause::In(..) => Ok(()),
        Clause::Also(rule) => site.obeys(&[rule]),
    })
}

/// Of the four opcodes, an intrinsic's attributes choose one.
fn verify_intrinsic(site: &Site<'_>) -> Result<()> {
    let callee = site.operands.iter().find(|operand| !operand.is_def());
    let Some(intrinsic) = callee.and_then(Operand::as_intrinsic) else {
        let is_unknown = callee.is_some_and(|it| it.is_printed(Printed::UnknownIntrinsic));
        return site.require(is_unknown, "the first input must name an intrinsic");
    };
    if !site.subject.enforces(changes::INTRINSIC_FORMS_KNOWN) {
        return Ok(());
    }
    let opcode = match (intrinsic.is_convergent(), intrinsic.accesses_memory()) {
        (false, false) => "G_INTRINSIC",
        (false, true) => "G_INTRINSIC_W_SIDE_EFFECTS",
        (true, false) => "G_INTRINSIC_CONVERGENT",
        (true, true) => "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS",
    };
    site.require(site.name == opcode, format_args!("this intrinsic needs the opcode {opcode}"))
}
