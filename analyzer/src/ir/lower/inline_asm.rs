//! Whether the outputs of AMDGPU inline assembly are in scalar registers.

use crate::gpu::Processor;
use crate::ir::model::constraints::{Constraint, Role};
use crate::ir::model::float::FloatKind;
use crate::ir::model::module::Module;
use crate::ir::model::types::{Type, TypeData};
use crate::releases::changes;
use crate::support::digits::parse_number;

const SCALAR_REGISTERS: u64 = 106;
const FIRST_WITH_16_BIT_INSTRUCTIONS: u8 = 8;

const NAMED_SCALAR_REGISTERS: [&[u8]; 12] = [
    b"vcc",
    b"vcc_lo",
    b"vcc_hi",
    b"exec",
    b"exec_lo",
    b"exec_hi",
    b"m0",
    b"scc",
    b"flat_scr",
    b"flat_scr_lo",
    b"flat_scr_hi",
    b"sgpr_null",
];

/// Asks about one output, or about all of them.
pub fn has_scalar_outputs(
    module: &Module,
    processor: Processor,
    constraints: &[u8],
    result: Type,
    only: Option<u32>,
) -> bool {
    let mut types =
        module.types.field_types(result).unwrap_or(std::slice::from_ref(&result)).iter();
    let outputs = Constraint::each(constraints).flatten().filter(|it| it.role == Role::Output);
    // LLVM counts outputs to memory too, though they are no part of the result.
    let outputs = outputs.filter(|it| !(module.dialect.sound && only.is_some() && it.is_indirect));
    outputs.zip(0..).all(|(output, index)| {
        let ty = output.is_direct_output().then(|| types.next()).flatten();
        only.is_some_and(|only| only != index)
            || ty.is_some_and(|&ty| is_scalar(module, processor, output, ty))
    })
}

fn is_scalar(module: &Module, processor: Processor, output: Constraint<'_>, ty: Type) -> bool {
    let bits = module.extent(ty).map_or(0, |extent| extent.bits);
    let is_scalar_code = |code: &[u8]| match code {
        b"s" | b"r" if ty == Type::I1 => module.dialect.has(changes::BOOLEAN_ASM_IS_SCALAR),
        b"s" | b"r" => fits_scalar_class(module, processor, ty, bits),
        [b'{', name @ .., b'}'] => {
            is_scalar_register(&name.to_ascii_lowercase(), bits, module.types.vector(ty).is_some())
        }
        _ => false,
    };
    if module.dialect.sound {
        // An `i1` in a scalar register is a mask, with a bit for each lane.
        return ty != Type::I1 && output.codes().filter(|&code| code != b"|").all(is_scalar_code);
    }
    let is_class = |code: &&[u8]| matches!(*code, b"s" | b"r" | b"v" | b"a" | b"^VA");
    let is_register = |code: &&[u8]| code.starts_with(b"{");
    output.codes().find(is_class).or(output.codes().find(is_register)).is_some_and(is_scalar_code)
}

/// Whether a class of scalar registers holds this type.
fn fits_scalar_class(module: &Module, processor: Processor, ty: Type, bits: u64) -> bool {
    let types = &module.types;
    let needs_16_bit_instructions = match types[types.scalar(ty)] {
        TypeData::Float(FloatKind::BFloat) => true,
        TypeData::Float(FloatKind::Half) | TypeData::Integer(16) => types.vector(ty).is_some(),
        _ => false,
    };
    if needs_16_bit_instructions && processor.major < FIRST_WITH_16_BIT_INSTRUCTIONS {
        return false;
    }
    let Some(vector) = types.vector(ty) else {
        return matches!(bits, 16 | 32 | 64)
            || bits == 128 && !matches!(types[ty], TypeData::Float(_));
    };
    let element_bits = module.extent(vector.element).map_or(0, |extent| extent.bits);
    matches!(
        (element_bits, vector.lanes.count),
        (16, 2 | 4 | 8 | 16 | 32) | (32, 2..=12 | 16 | 32) | (64, 2..=4 | 8 | 16)
    )
}

fn is_scalar_register(name: &[u8], bits: u64, is_vector: bool) -> bool {
    let (first, last) = match name {
        [b's', b'[', range @ .., b']'] => {
            let mut bounds = range.split(|&byte| byte == b':').map(parse_number::<u64>);
            let first = bounds.next().flatten();
            (first, bounds.next().flatten().filter(|&last| Some(last) != first))
        }
        [b's', digits @ ..] if digits.first().is_some_and(u8::is_ascii_digit) => {
            (parse_number(digits), parse_number(digits))
        }
        _ => return NAMED_SCALAR_REGISTERS.contains(&name) || name.starts_with(b"ttmp"),
    };
    let Some((first, last)) =
        first.zip(last).filter(|&(first, last)| first <= last && last < SCALAR_REGISTERS)
    else {
        return false;
    };
    match last - first + 1 {
        1 => !is_vector || bits == 32,
        count => count * 32 == bits && first.is_multiple_of(count.next_power_of_two().min(4)),
    }
}
