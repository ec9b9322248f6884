//! How many of an integer's low bits are certainly zero.

use crate::ir::model::body::Body;
use crate::ir::model::instruction::{Opcode, Operand};
use crate::ir::model::module::Module;

/// LLVM looks no further than this through the operands of operands.
const MAX_DEPTH: u32 = 6;

pub fn trailing_zeros(module: &Module, body: &Body, value: Operand) -> u32 {
    at_depth(module, body, value, 0)
}

fn at_depth(module: &Module, body: &Body, value: Operand, depth: u32) -> u32 {
    let number = |operand: Operand| module.unsigned(operand.constant()?);
    if let Some(number) = number(value) {
        return number.trailing_zeros();
    }
    let Some(producer) = body.producer_of(value).filter(|_| depth < MAX_DEPTH) else { return 0 };
    let zeros = |operand| at_depth(module, body, operand, depth + 1);
    let amount = |operand| number(operand).map(|amount| amount.min(u64::BITS.into()) as u32);
    match (producer.opcode, body.operands_of(producer)) {
        (Opcode::And, &[left, right]) => zeros(left).max(zeros(right)),
        (Opcode::Or | Opcode::Xor | Opcode::Add | Opcode::Sub, &[left, right])
        | (Opcode::Select, &[_, left, right]) => zeros(left).min(zeros(right)),
        (Opcode::Mul, &[left, right]) => zeros(left) + zeros(right),
        (Opcode::Shl, &[left, right]) => zeros(left) + amount(right).unwrap_or(0),
        (Opcode::LShr | Opcode::AShr, &[left, right]) => {
            amount(right).map_or(0, |it| zeros(left).saturating_sub(it))
        }
        (Opcode::ZExt | Opcode::SExt | Opcode::Trunc, &[operand]) => zeros(operand),
        // Like LLVM, look only one step past a phi, which keeps the search small.
        (Opcode::Phi, entries) => {
            let inputs = entries.iter().step_by(2).filter(|&&input| input != value);
            let last_step = (depth + 1).max(MAX_DEPTH - 1);
            inputs.map(|&input| at_depth(module, body, input, last_step)).min().unwrap_or(0)
        }
        _ => 0,
    }
}
