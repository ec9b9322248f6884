//! The signature of each generic opcode, as a table. It holds the rules of LLVM's GlobalISel.

use super::Clause::{self, Also, Between, Has, In, Is};
use super::{Kind, Relation, Site};
use crate::mir::model::function::{MemoryOperand, OperandKind, Printed};
use crate::mir::model::types::{Element, Type};
use crate::releases::changes::{
    CHECKS_INDEX_WIDTHS, CHECKS_RANGES, MINIMA_REFUSE_POINTERS, SHUFFLES_NEED_VECTORS,
};

const POINTER: Kind = ("one pointer", Type::is_pointer);
const POINTERS: Kind = ("one or more pointers", Type::holds_pointers);
const NUMBER: Kind = ("one number", Type::is_scalar);
const NUMBERS: Kind = ("free of pointers", |it| !it.holds_pointers());
const VECTOR: Kind = ("a vector", Type::is_vector);
const SINGLE: Kind = ("a single value", |it| !it.is_vector());
const INDEX: Kind = ("an index of 32 bits", |it| it.bits() == 32);

const TYPE: Relation = ("the type of", Type::agrees_with);
const LANES: Relation = ("as many lanes as", Type::has_lanes_of);
const WIDER: Relation = ("wider elements than", |a, b| a.element_bits > b.element_bits);
const LARGER: Relation = ("more bits than", |a, b| a.bits() > b.bits());
const ELEMENTS: Relation =
    ("the elements of", |a, b| a.element_type().agrees_with(b.element_type()));

#[rustfmt::skip]
pub(super) fn of(opcode: &str) -> &'static [Clause] {
    match opcode.strip_prefix("G_").unwrap_or_default() {
        "CONSTANT" => &[Is(0, SINGLE), Also(("operand 1 must be an integer of the result's width", |it| {
            it.operands[1].is_printed(Printed::Integer { bits: it.ty(0).element_bits })
        }))],
        "FCONSTANT" => &[Is(0, SINGLE), Also(("operand 1 must be a float of the result's width", |it| {
            it.operands[1].is_printed(Printed::Float { bits: it.ty(0).element_bits })
        }))],
        "PHI" => &[Also(("every input must have the result's type", |it| {
            let mut registers = it.operands.iter().filter(|operand| operand.is_register());
            it.ty(0).is_present() && registers.all(|input| it.body.type_of(input).agrees_with(it.ty(0)))
        }))],

        // Arithmetic.
        "ICMP" | "FCMP" => &[Has(0, LANES, 2)],
        "SCMP" | "UCMP" => &[Is(0, NUMBERS), Is(1, NUMBERS), Has(0, LANES, 1), Is(0, ("wide enough for three values", |it| it.element_bits > 1))],
        "IS_FPCLASS" => &[Is(0, NUMBERS), Is(1, NUMBERS), Has(0, LANES, 1), Between(2, 0, 1023)],
        "LROUND" | "LLROUND" => &[Is(0, NUMBERS), Is(1, NUMBERS), Has(0, LANES, 1)],
        "SMIN" | "SMAX" | "UMIN" | "UMAX" => &[In(MINIMA_REFUSE_POINTERS, &[Is(0, NUMBERS)])],
        "SELECT" => &[Has(1, ("no lanes, or as many as", |a, b| !a.is_vector() || a.has_lanes_of(b)), 0)],
        "SHL" | "LSHR" | "ASHR" | "ROTR" | "ROTL" => &[Has(2, ("lanes just if there are some in", |a, b| a.is_vector() == b.is_vector()), 1)],
        "BSWAP" => &[Is(0, ("whole pairs of bytes", |it| it.element_bits.is_multiple_of(16)))],
        "SBFX" | "UBFX" => &[Is(0, SINGLE)],
        "VECREDUCE_SEQ_FADD" | "VECREDUCE_SEQ_FMUL" => &[Is(0, NUMBER), Is(1, NUMBER), Is(2, VECTOR)],
        name if name.starts_with("VECREDUCE_") => &[Is(0, NUMBER)],

        // Conversions.
        "SEXT" | "ZEXT" | "ANYEXT" | "FPEXT" => &[Is(0, NUMBERS), Is(1, NUMBERS), Has(0, LANES, 1), Has(0, WIDER, 1)],
        "TRUNC" | "FPTRUNC" | "TRUNC_SSAT_S" | "TRUNC_SSAT_U" | "TRUNC_USAT_U" => &[Is(0, NUMBERS), Is(1, NUMBERS), Has(0, LANES, 1), Has(1, WIDER, 0)],
        "BITCAST" => &[
            Has(0, ("the size and, if it is a pointer, the kind of", |a, b| (a.bits(), a.is_pointer()) == (b.bits(), b.is_pointer())), 1),
            Has(0, ("another type than", |a, b| a.element != b.element || !a.agrees_with(b)), 1),
        ],
        "SEXT_INREG" => &[KEEPS_SOME_BITS],
        "ASSERT_SEXT" | "ASSERT_ZEXT" => &[KEEPS_SOME_BITS, STAYS_IN_PLACE],
        "ASSERT_ALIGN" => &[Between(2, 1, i64::MAX)],

        // Pointers.
        "INTTOPTR" => &[Is(0, POINTERS), Is(1, NUMBERS), Has(0, LANES, 1)],
        "PTRTOINT" => &[Is(0, NUMBERS), Is(1, POINTERS), Has(0, LANES, 1)],
        "ADDRSPACE_CAST" => &[Is(0, POINTERS), Is(1, POINTERS), Has(0, LANES, 1), Has(0, ("another address space than", |a, b| a.element != b.element), 1)],
        "PTRMASK" => &[Is(0, POINTERS), Is(2, NUMBERS), Has(0, LANES, 2)],
        "PTR_ADD" => &[Is(1, POINTERS), Is(2, NUMBERS), In(CHECKS_INDEX_WIDTHS, &[OFFSET_SUITS_SPACE])],
        "DYN_STACKALLOC" => &[Is(0, POINTER), Is(1, NUMBER), Between(2, i64::MIN, i64::MAX)],
        "CONSTANT_POOL" => &[Is(0, POINTER), Also(("operand 1 must be a %const", |it| it.operands[1].is_printed(Printed::PoolConstant)))],
        "JUMP_TABLE" | "BRJT" => &[
            Is(0, POINTER),
            Also(("operand 1 must be a %jump-table", |it| it.operands[1].is_printed(Printed::JumpTable))),
            Is(2, ("an index", |it| !it.is_pointer())),
        ],

        // Wholes and parts.
        "MERGE_VALUES" => &[INPUTS_AGREE, Is(0, SINGLE), Is(1, SINGLE), Also(("the inputs' bits must add up to the result's", |it| {
            it.ty(0).bits() == it.ty(1).bits() * parts(it)
        }))],
        "BUILD_VECTOR" => &[INPUTS_AGREE, Is(0, VECTOR), Is(1, SINGLE), Has(0, ELEMENTS, 1), LANES_ADD_UP],
        "BUILD_VECTOR_TRUNC" => &[INPUTS_AGREE, Is(0, VECTOR), Is(1, SINGLE), Has(1, WIDER, 0)],
        "CONCAT_VECTORS" => &[INPUTS_AGREE, Is(1, VECTOR), Is(2, VECTOR), LANES_ADD_UP],
        "UNMERGE_VALUES" => &[Also(("the results must be equal parts of the input", is_split_evenly))],
        "EXTRACT" => &[Has(1, LARGER, 0), Also((FIELD_FITS, |it| field_fits(it.ty(0), it.immediate(2), it.ty(1))))],
        "INSERT" => &[Has(0, LARGER, 2), Also((FIELD_FITS, |it| field_fits(it.ty(2), it.immediate(3), it.ty(0))))],
        "EXTRACT_VECTOR_ELT" => &[In(CHECKS_INDEX_WIDTHS, &[Is(0, SINGLE), Is(1, VECTOR), Is(2, INDEX)])],
        "INSERT_VECTOR_ELT" => &[In(CHECKS_INDEX_WIDTHS, &[Has(0, TYPE, 1), Is(1, VECTOR), Is(2, SINGLE), Is(3, INDEX)])],
        "SHUFFLE_VECTOR" => &[Has(2, TYPE, 1), Has(0, ELEMENTS, 1), In(SHUFFLES_NEED_VECTORS, &[Is(0, VECTOR), Is(1, VECTOR)]), MASK_FITS],

        // Memory.
        "LOAD" => &[Is(1, POINTER), ONE_ACCESS, ORDERS_A_LOAD, In(CHECKS_RANGES, &[RANGE_FITS])],
        "ZEXTLOAD" | "SEXTLOAD" => &[Is(1, POINTER), ONE_ACCESS, ORDERS_A_LOAD, Also(("the result must be wider than what is loaded", |it| {
            it.memory()[0].ty.bits() < it.ty(0).bits()
        }))],
        "STORE" => &[Is(1, POINTER), ONE_ACCESS, Also(("a store cannot acquire", |it| !is_ordered(it, "acquire")))],
        "MEMCPY" | "MEMMOVE" => &[COPIES_MEMORY, ENDS_IN_FLAG],
        "MEMSET" | "BZERO" => &[FILLS_MEMORY, ENDS_IN_FLAG],
        "MEMCPY_INLINE" => &[COPIES_MEMORY],
        "MEMSET_INLINE" => &[FILLS_MEMORY],
        "PREFETCH" => &[Is(0, POINTER), Between(1, 0, 1), Between(2, 0, 3), Between(3, 0, 1)],

        "UBSANTRAP" => &[Between(0, -128, 127)],
        _ => &[],
    }
}

const KEEPS_SOME_BITS: Clause =
    Also(("operand 2 must count some of the input's bits, not all", |it| {
        it.immediate(2).is_some_and(|bits| (1..it.ty(1).element_bits.into()).contains(&bits))
    }));

const STAYS_IN_PLACE: Clause = Also(("a bank or class on the result must be the input's", |it| {
    let (body, result, input) = (it.body, &it.operands[0], &it.operands[1]);
    body.bank_of(result).is_none_or(|bank| Some(bank) == body.bank_of(input))
        && body.class_of(result).is_none_or(|class| Some(class) == body.class_of(input))
}));

const OFFSET_SUITS_SPACE: Clause =
    Also(("the offset must be as wide as the data layout says", |it| {
        let width = it.ty(1).address_space().map(|space| it.subject.module.index_bits(space));
        width == Some(it.ty(2).element_bits)
    }));

const INPUTS_AGREE: Clause = Also(("the inputs must have one type", |it| {
    (2..it.operands.len()).all(|index| it.ty(index).agrees_with(it.ty(1)))
}));

const LANES_ADD_UP: Clause = Also(("the inputs' lanes must add up to the result's", |it| {
    u64::from(it.ty(0).lanes) == u64::from(it.ty(1).lanes.max(1)) * parts(it)
}));

const MASK_FITS: Clause =
    Also(("the mask must pick one of the inputs' lanes for each lane", |it| {
        let lanes = |index| it.ty(index).lanes.max(1);
        matches!(it.operands[3].kind, OperandKind::Printed(Printed::Shuffle { len, largest }, _)
        if len == lanes(0).into() && largest < 2 * i32::from(lanes(1)))
    }));

const ONE_ACCESS: Clause = Also((
    "it needs one memory operand, no larger than the value",
    |it| matches!(it.memory(), [only] if only.ty.is_present() && only.ty.bytes() <= it.ty(0).bytes()),
));

const ORDERS_A_LOAD: Clause = Also(("a load cannot release", |it| !is_ordered(it, "release")));

const RANGE_FITS: Clause = Also(("the !range must be of the loaded elements' type", |it| {
    let (value, MemoryOperand { ty, range_bits, .. }) = (it.ty(0), it.memory()[0]);
    range_bits.is_none_or(|bits| {
        ty.element_type().agrees_with(Type::single(Element::Scalar, bits))
            && value.is_scalar() == ty.is_scalar()
            && (!value.is_vector() || value.has_lanes_of(ty))
    })
}));

const FILLS_MEMORY: Clause = Also((
    "it needs one memory operand, a store to operand 0",
    |it| matches!(it.memory(), [to] if !to.loads && to.stores && points_into(it.ty(0), to)),
));

const COPIES_MEMORY: Clause =
    Also(("it needs a store to operand 0 and an equal load from 1", |it| {
        let [to, from] = it.memory() else { return false };
        (to.stores && !to.loads && points_into(it.ty(0), to))
            && (from.loads && !from.stores && points_into(it.ty(1), from))
            && to.ty.bytes() == from.ty.bytes()
    }));

const ENDS_IN_FLAG: Clause =
    Also(("the last operand must say with 0 or 1 if it is a tail call", |it| {
        matches!(it.immediate(it.operands.len() - 1), Some(0 | 1))
    }));

const FIELD_FITS: &str = "the offset must be a number that keeps the part inside the whole";

fn field_fits(part: Type, offset: Option<i64>, whole: Type) -> bool {
    offset.is_some_and(|offset| i128::from(offset) + i128::from(part.bits()) <= whole.bits().into())
}

/// How many operands there are beside the whole.
fn parts(site: &Site<'_>) -> u64 {
    site.operands.len() as u64 - 1
}

fn is_split_evenly(site: &Site<'_>) -> bool {
    let last = site.operands.len() - 1;
    let (part, whole) = (site.ty(0), site.ty(last));
    let keeps_elements = whole.is_vector() && (whole.holds_pointers() || ELEMENTS.1(whole, part));
    (1..last).all(|index| site.ty(index).agrees_with(part))
        && whole.bits() == part.bits() * parts(site)
        && (!part.is_vector() || keeps_elements)
}

fn is_ordered(site: &Site<'_>, half: &str) -> bool {
    [half, "acq_rel"].contains(&site.memory()[0].ordering)
}

fn points_into(pointer: Type, memory: &MemoryOperand) -> bool {
    pointer.is_pointer() && pointer.address_space() == Some(memory.address_space)
}
