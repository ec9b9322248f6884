//! The opcodes that belong to no target and outlive selection: copies, subregisters and assembly.

use super::site::{Rule, Site};
use crate::mir::model::function::{Operand, Printed};
use crate::mir::model::inline_asm::{self, FIRST_GROUP};
use crate::mir::model::tables::{Bank, PhysicalRegister, Subregister};
use crate::mir::model::types::Type;
use crate::releases::changes;
use crate::support::error::Result;

pub(super) fn verify(site: &Site<'_>) -> Result<()> {
    site.obeys(match site.name {
        "COPY" => COPY,
        "INLINEASM" | "INLINEASM_BR" => ASSEMBLY,
        "REG_SEQUENCE" => SEQUENCE,
        "INSERT_SUBREG" => &[("the value must fit in the subregister", |it| {
            subregister(&it.operands[3]).is_some_and(|part| {
                it.body.bits_read_by(&it.operands[2]) <= Some(part.units.bits())
            })
        })],
        _ => &[],
    })
}

const COPY: &[Rule] = &[
    ("outside SSA form, a vector register cannot go to a scalar one", |it| {
        let bank = |index: usize| it.body.bank_of(&it.operands[index]);
        it.subject.is_ssa
            || !it.subject.enforces(changes::CHECKS_VECTOR_COPIES)
            || !matches!((bank(0), bank(1)), (Some(Bank::Sgpr), Some(Bank::Vgpr | Bank::Agpr)))
    }),
    ("both sides need the same type, or the same size where one has none", |it| {
        let (ty, other) = match (it.ty(0), it.ty(1)) {
            (to, from) if to.is_present() == from.is_present() => return to.agrees_with(from),
            (to, _) if to.is_present() => (to, &it.operands[1]),
            (_, from) => (from, &it.operands[0]),
        };
        it.body.bits_read_by(other).is_none_or(|bits| bits == ty.bits() || ty.bits() == 0)
            || it.operands[..2].iter().any(|side| side.subregister().is_some())
            || other.as_physical().is_some_and(|register| holds_narrower(register, ty))
    }),
];

const ASSEMBLY: &[Rule] = &[
    ("the text and then the statement's flags must come first", |it| {
        matches!(it.immediate(1), Some(0..128))
            && it.operands[0].is_printed(Printed::ExternalSymbol)
    }),
    ("each group needs all its operands, and only implicit ones may follow", |it| {
        let grouped = inline_asm::groups(it.operands).map(|(group, _)| 1 + group.operand_count());
        let rest = match it.operands.get(FIRST_GROUP + grouped.sum::<usize>()..) {
            Some([location, rest @ ..]) if location.is_printed(Printed::Metadata) => rest,
            Some(rest) => rest,
            None => return false,
        };
        rest.iter().all(Operand::is_implicit)
    }),
];

const SEQUENCE: &[Rule] = &[
    ("the result must be a whole virtual register", |it| {
        it.operands[0].as_physical().is_none() && it.operands[0].subregister().is_none()
    }),
    ("the inputs must be pairs of a register and a subregister index", |it| {
        it.operands[1..].chunks(2).all(
            |pair| matches!(pair, [value, part] if value.is_register() && subregister(part).is_some()),
        )
    }),
];

fn subregister(index: &Operand) -> Option<&'static Subregister> {
    Subregister::numbered(index.as_immediate()?)
}

/// A scalar register holds a lane mask as `s1`, and any register of one word holds an `s16`.
fn holds_narrower(register: &PhysicalRegister, ty: Type) -> bool {
    match (ty.bits(), register.bits()) {
        (1, 32 | 64) => !register.is_vector() && !register.name.ends_with("_reg"),
        (16, 32) => ty.is_scalar(),
        _ => false,
    }
}
