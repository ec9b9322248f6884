//! The rules that every instruction shares: each operand suits its register, and its place in the
//! opcode's row of the tables.

use super::site::{Rule, Site};
use crate::mir::model::function::{
    Flag, Home, Instruction, Operand, OperandKind, Printed, VirtualData,
};
use crate::mir::model::inline_asm::{MAY_LOAD, MAY_STORE};
use crate::mir::model::tables::{Expects, OperandRule, Property, Role};
use crate::support::error::Result;

const OF_ANY_OPCODE: [Rule; 5] = [
    ("operands are missing", |it| it.operands.len() >= it.opcode.operands.len()),
    ("'noconvergent' is for an opcode that is otherwise convergent", |it| {
        it.instruction.flags & Instruction::NO_CONVERGENT == 0 || it.is(Property::Convergent)
    }),
    ("a variable's value needs a debug-location", |it| {
        it.operands.len() != 4 || it.name != "DBG_VALUE" || it.instruction.location.is_some()
    }),
    ("what emits no code takes no debug-instr-number", |it| {
        it.instruction.debug_number == 0 || !it.is(Property::Meta)
    }),
    ("a memory operand names an access that the opcode does not make", |it| {
        let may = |property, flag| it.is(property) || it.has_asm_flag(flag) || it.name == "BUNDLE";
        it.memory().iter().all(|memory| {
            (!memory.loads || may(Property::Loads, MAY_LOAD))
                && (!memory.stores || may(Property::Stores, MAY_STORE))
        })
    }),
];

/// What holds of a register wherever it stands, even under an opcode that we do not know.
pub(super) fn verify_registers(site: &Site<'_>) -> Result<()> {
    for operand in site.operands {
        site.require_of(
            operand,
            !operand.has(Flag::DEBUG) || site.opcode.role == Role::Debug && !operand.is_def(),
            "'debug-use' is for what a debug instruction reads",
        )?;
        let data = operand.as_virtual().map(|register| &site.body.registers[register]);
        if let Some(problem) = data.and_then(|data| misuse_of(data, operand, site)) {
            return Err(site.fault(operand.offset, problem));
        }
    }
    Ok(())
}

fn misuse_of(data: &VirtualData<'_>, operand: &Operand, site: &Site<'_>) -> Option<&'static str> {
    let (subject, is_undefined) = (site.subject, operand.has(Flag::UNDEF));
    // Passes leave these behind, unless they promise not to.
    let is_stale_debug_use = || {
        data.def_count == 0
            && site.name.starts_with("DBG_VALUE")
            && !subject.states("tracksDebugUserValues")
    };
    match (data.home, operand.subregister()) {
        (Home::Class(class), Some(part)) => {
            (!class.has_part(part.units)).then_some("the register's class has no such subregister")
        }
        (Home::Class(_), None) => (is_undefined && operand.is_def())
            .then_some("'undef' on a result speaks of its other parts, and there are none"),
        (_, Some(_)) => Some("only a register with a class has subregisters"),
        _ if is_undefined => Some("only a register with a class can be 'undef'"),
        _ if is_stale_debug_use() => None,
        _ if subject.is_selected => Some("once 'selected', every register needs a class"),
        _ if !data.ty.is_present() => Some("a register needs a class or a type"),
        (Home::Bank(bank), _) => (!data.ty.is_scalable && data.ty.bits() > bank.bits())
            .then_some("the type is wider than any register of its bank"),
        _ => subject.has_banks.then_some("once 'regBankSelected', every register needs a bank"),
    }
}

pub(super) fn verify_against_opcode(site: &Site<'_>) -> Result<()> {
    site.obeys(&OF_ANY_OPCODE)?;
    let (results, described) = (site.opcode.result_count, site.opcode.operands.len());
    let is_variadic = site.is(Property::Variadic);
    for (index, (operand, rule)) in site.described().enumerate() {
        let require = |holds, words: &str| site.require_of(operand, holds, words);
        if index < results {
            let is_result = operand.is_register() && operand.is_def() && !operand.is_implicit();
            require(is_result, "a result belongs here, before the '='")?;
        } else {
            // A variadic opcode's last description stands for any number of operands, or none.
            if !is_variadic || index + 1 < described {
                let is_input = !operand.is_def() || site.is(Property::VariadicResults);
                require(is_input && !operand.is_implicit(), "an explicit input belongs here")?;
                require(is_of_kind(operand, rule), "this is the wrong kind of operand")?;
            }
            require(is_tied_as(rule, operand, site), WRONG_TIE)?;
        }
        require(is_in_class(rule, operand, site), "the register is not of the class needed here")?;
    }
    for operand in &site.operands[described..] {
        let may_share = |result: u16| match usize::from(result) {
            result if result < results => operand.is_implicit(),
            result => result >= described,
        };
        site.require_of(operand, operand.tied_to.is_none_or(may_share), WRONG_TIE)?;
        site.require_of(operand, is_variadic || may_trail(operand), "one operand too many")?;
    }
    Ok(())
}

const WRONG_TIE: &str = "an input shares a result's register just where the opcode ties them";

fn is_of_kind(operand: &Operand, rule: &OperandRule) -> bool {
    match rule.expects {
        Expects::Register => operand.is_register() || operand.is_printed(Printed::StackObject),
        Expects::Immediate | Expects::Target => !operand.is_register(),
        _ => true,
    }
}

fn is_tied_as(rule: &OperandRule, operand: &Operand, site: &Site<'_>) -> bool {
    let can_share = |result: u16| {
        let both = operand.as_physical().zip(site.operands[usize::from(result)].as_physical());
        operand.is_register() && both.is_none_or(|(read, written)| read == written)
    };
    operand.tied_to == rule.tied_to && rule.tied_to.is_none_or(can_share)
}

fn is_in_class(rule: &OperandRule, operand: &Operand, site: &Site<'_>) -> bool {
    if !rule.has_class() {
        return true;
    }
    match (operand.kind, site.body.class_of(operand), site.class_for(rule)) {
        (OperandKind::Virtual(..), None, _) => {
            site.is(Property::Generic) && site.is(Property::TargetIndependent)
        }
        (OperandKind::Physical(register), _, Some(needed)) => needed.contains(register.units),
        (OperandKind::Virtual(_, Some(part)), Some(class), Some(needed)) => {
            class.has_parts_in(part.units, needed)
        }
        (_, Some(class), Some(needed)) => class.is_subclass_of(needed),
        _ => true,
    }
}

/// Whether any opcode may have it after its own operands.
fn may_trail(operand: &Operand) -> bool {
    use Printed::{CustomMask, Metadata, Symbol};
    operand.is_implicit()
        || matches!(
            operand.kind,
            OperandKind::Mask(_) | OperandKind::Printed(CustomMask | Metadata | Symbol, _)
        )
}
