//! Checks of one instruction against its opcode's description.

use super::{Check, Verifier, require};
use crate::changes;
use crate::error::{Fault, Result};
use crate::mir::function::{Home, Instruction, Operand, OperandKind, Printed, Virtual, flag};
use crate::mir::inline_asm::{self, FIRST_GROUP, MAY_LOAD, MAY_STORE};
use crate::mir::tables::{Bank, Expects, OperandRule, Property, RegisterClass, Role, Subregister};

impl Verifier<'_> {
    pub(super) fn instruction(&self, instruction: &Instruction<'_>) -> Result<()> {
        let opcode = instruction.opcode;
        let operands = self.body.operands_of(instruction);
        for operand in operands {
            let check = match operand.as_virtual() {
                _ if operand.has(flag::DEBUG)
                    && (operand.is_def() || opcode.role != Role::Debug) =>
                {
                    Err("Register operand must not be marked debug")
                }
                Some(register) => self.virtual_operand(instruction, operand, register),
                None => Ok(()),
            };
            check.map_err(|message| self.fault(operand.offset as usize, message))?;
        }
        let is_targets = !opcode.is(Property::TargetIndependent);
        if opcode.role == Role::Unknown || (is_targets && !self.is_strict) {
            return Ok(());
        }
        self.against_opcode(instruction, operands).map_err(|(offset, message)| {
            let is_redefined = |&(part, releases)| {
                instruction.name.contains::<&str>(part) && self.context.dialect.has(releases)
            };
            if changes::REDEFINED_OPCODES.iter().any(is_redefined) {
                let name = instruction.name;
                return Fault::unsupported(
                    offset,
                    format!("the operands of {name} are not in our tables"),
                );
            }
            self.fault(offset, message)
        })
    }

    /// Fails with an offset and a message.
    fn against_opcode(
        &self,
        instruction: &Instruction<'_>,
        operands: &[Operand],
    ) -> std::result::Result<(), (usize, &'static str)> {
        let opcode = instruction.opcode;
        let whole = |message| (instruction.offset as usize, message);
        self.shape(instruction, operands).map_err(whole)?;
        for (index, operand) in operands.iter().enumerate() {
            self.operand(instruction, index, operand).map_err(|m| (operand.offset as usize, m))?;
        }
        let check = match opcode.role {
            _ if !opcode.is(Property::TargetIndependent) => self.target(instruction, operands),
            _ if opcode.is(Property::Generic) => self.generic(instruction, operands),
            Role::Copy if instruction.name == "COPY" => self.copy(&operands[0], &operands[1]),
            Role::InlineAsm => self.inline_asm(operands),
            Role::Subregisters => self.subregister_operation(instruction.name, operands),
            _ => Ok(()),
        };
        check.map_err(whole)
    }

    fn shape(&self, instruction: &Instruction<'_>, operands: &[Operand]) -> Check {
        let opcode = instruction.opcode;
        require(operands.len() >= opcode.operands.len(), "Too few operands")?;
        require(
            instruction.flags & Instruction::NO_CONVERGENT == 0 || opcode.is(Property::Convergent),
            "NoConvergent flag expected only on convergent instructions.",
        )?;
        require(
            instruction.name != "DBG_VALUE"
                || operands.len() != 4
                || instruction.location.is_some(),
            "Missing DebugLoc for debug instruction",
        )?;
        require(
            instruction.debug_number == 0 || !opcode.is(Property::Meta),
            "Metadata instruction should not have a value tracking number",
        )?;
        let asm_flags = self.asm_flags(instruction);
        let may = |property, bit: i64| {
            opcode.is(property) || asm_flags & bit != 0 || instruction.name == "BUNDLE"
        };
        self.body.memory_of(instruction).iter().try_for_each(|memory| {
            require(!memory.loads || may(Property::Loads, MAY_LOAD), "Missing mayLoad flag")?;
            require(!memory.stores || may(Property::Stores, MAY_STORE), "Missing mayStore flag")
        })
    }

    /// The flags of a statement of inline assembly. Other instructions have none.
    pub(super) fn asm_flags(&self, instruction: &Instruction<'_>) -> i64 {
        let flags = self.body.operands_of(instruction).get(1);
        let flags = flags.filter(|_| instruction.opcode.role == Role::InlineAsm);
        flags.and_then(Operand::as_immediate).unwrap_or(0)
    }

    fn operand(&self, instruction: &Instruction<'_>, index: usize, operand: &Operand) -> Check {
        let opcode = instruction.opcode;
        let is_variadic = opcode.is(Property::Variadic);
        let Some(rule) = opcode.operands.get(index) else {
            let is_extra = operand.is_implicit()
                || matches!(
                    operand.kind,
                    OperandKind::Mask(_)
                        | OperandKind::Printed(
                            Printed::CustomMask | Printed::Metadata | Printed::Symbol,
                            _
                        )
                );
            let may_be_tied = |def: u16| match usize::from(def) {
                def if def < opcode.result_count => operand.is_implicit(),
                def => def >= opcode.operands.len(),
            };
            require(
                operand.tied_to.is_none_or(may_be_tied),
                "Explicit operand should not be tied",
            )?;
            return require(
                is_variadic || is_extra,
                "Extra explicit operand on non-variadic instruction",
            );
        };
        if index < opcode.result_count {
            require(operand.is_register(), "Explicit definition must be a register")?;
            require(operand.is_def(), "Explicit definition marked as use")?;
            require(!operand.is_implicit(), "Explicit definition marked as implicit")?;
        } else {
            if !(is_variadic && index + 1 == opcode.operands.len()) {
                check_use(operand, rule, opcode.is(Property::VariadicResults))?;
            }
            self.tie(instruction, operand, rule)?;
        }
        if rule.has_class() { self.class_constraint(instruction, operand, rule) } else { Ok(()) }
    }

    fn tie(&self, instruction: &Instruction<'_>, operand: &Operand, rule: &OperandRule) -> Check {
        let Some(def) = rule.tied_to else {
            return require(operand.tied_to.is_none(), "Explicit operand should not be tied");
        };
        require(operand.is_register(), "Tied use must be a register")?;
        require(operand.tied_to == Some(def), "Tied def doesn't match MCInstrDesc")?;
        match (
            operand.as_physical(),
            self.body.operands_of(instruction)[usize::from(def)].as_physical(),
        ) {
            (Some(used), Some(defined)) => {
                require(used == defined, "Tied physical registers must match.")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn class_for(&self, rule: &OperandRule) -> Option<&'static RegisterClass> {
        rule.class(self.function.subtarget.wave_size == 32, self.function.hardware.aligns_tuples())
    }

    fn class_constraint(
        &self,
        instruction: &Instruction<'_>,
        operand: &Operand,
        rule: &OperandRule,
    ) -> Check {
        let wanted = self.class_for(rule);
        match (operand.kind, self.body.class_of(operand)) {
            (OperandKind::Physical(register), _) => require(
                wanted.is_none_or(|wanted| wanted.contains(register.units)),
                "Illegal physical register for instruction",
            ),
            (OperandKind::Virtual(..), None) => require(
                instruction.opcode.is(Property::Generic)
                    && instruction.opcode.is(Property::TargetIndependent),
                "Virtual register does not match instruction constraint",
            ),
            (OperandKind::Virtual(_, part), Some(class)) => require(
                wanted.is_none_or(|wanted| match part {
                    Some(part) => class.has_parts_in(part.units, wanted),
                    None => class.is_subclass_of(wanted),
                }),
                "Illegal virtual register for instruction",
            ),
            _ => Ok(()),
        }
    }

    /// What holds of a virtual register wherever it stands.
    fn virtual_operand(
        &self,
        instruction: &Instruction<'_>,
        operand: &Operand,
        register: Virtual,
    ) -> Check {
        let data = &self.body.registers[register];
        require(
            !(operand.is_def() && operand.has(flag::UNDEF)) || operand.subregister().is_some(),
            "Undef virtual register def operands require a subregister",
        )?;
        if let Home::Class(class) = data.home {
            return require(
                operand.subregister().is_none_or(|part| class.has_part(part.units)),
                "Invalid subregister index for virtual register",
            );
        }
        require(!operand.has(flag::UNDEF), "Generic virtual register use cannot be undef")?;
        require(
            operand.subregister().is_none(),
            "Generic virtual register does not allow subregister index",
        )?;
        if instruction.name.starts_with("DBG_VALUE")
            && data.def_count == 0
            && !self.function.header().get("tracksDebugUserValues").is_true()
        {
            return Ok(());
        }
        require(!self.is_selected, "Generic virtual register invalid in a Selected function")?;
        require(data.ty.is_present(), "Generic virtual register must have a valid type")?;
        match data.home {
            Home::Bank(bank) => require(
                data.ty.is_scalable || data.ty.bits() <= bank.bits(),
                "Register bank is too small for virtual register",
            ),
            _ => require(
                !self.has_banks,
                "Generic virtual register must have a bank in a RegBankSelected function",
            ),
        }
    }

    fn copy(&self, to: &Operand, from: &Operand) -> Check {
        if self.is_strict && !self.is_ssa && self.context.dialect.has(changes::CHECKS_VECTOR_COPIES)
        {
            let is_vector = matches!(self.body.bank_of(from), Some(Bank::Vgpr | Bank::Agpr));
            let is_illegal = is_vector && self.body.bank_of(to) == Some(Bank::Sgpr);
            require(!is_illegal, "illegal copy from vector register to SGPR")?;
        }
        let (to_type, from_type) = (self.body.type_of(to), self.body.type_of(from));
        let (ty, untyped) = match (to_type.is_present(), from_type.is_present()) {
            (true, true) => {
                let message = "Copy Instruction is illegal with mismatching types";
                return require(to_type.agrees_with(from_type), message);
            }
            (true, false) => (to_type, from),
            (false, true) => (from_type, to),
            (false, false) => return Ok(()),
        };
        // Some classes of physical registers also hold narrower types.
        let is_held = untyped.as_physical().is_some_and(|register| match ty.bits() {
            1 => {
                !register.is_vector()
                    && matches!(register.bits(), 32 | 64)
                    && !register.name.ends_with("_reg")
            }
            16 => ty.is_scalar() && register.bits() == 32,
            _ => false,
        });
        let has_parts = to.subregister().is_some() || from.subregister().is_some();
        let fits =
            self.body.bits_read_by(untyped).is_none_or(|bits| bits == ty.bits() || ty.bits() == 0);
        require(is_held || has_parts || fits, "Copy Instruction is illegal with mismatching sizes")
    }

    fn inline_asm(&self, operands: &[Operand]) -> Check {
        let [text, flags, ..] = operands else { return Err("Too few operands on inline asm") };
        require(text.is_printed(Printed::ExternalSymbol), "Asm string must be an external symbol")?;
        let flags = flags.as_immediate().ok_or("Asm flags must be an immediate")?;
        require((0..128).contains(&flags), "Unknown asm flags")?;
        let grouped = inline_asm::groups(operands).map(|(group, _)| 1 + group.operand_count());
        let end = FIRST_GROUP + grouped.sum::<usize>();
        let rest = operands.get(end..).ok_or("Missing operands in last group")?;
        let has_location = rest.first().is_some_and(|first| first.is_printed(Printed::Metadata));
        require(
            rest[usize::from(has_location)..].iter().all(Operand::is_implicit),
            "Expected implicit register after groups",
        )
    }

    fn subregister_operation(&self, name: &str, operands: &[Operand]) -> Check {
        if name == "INSERT_SUBREG" {
            let part = operands[3].as_immediate().and_then(Subregister::numbered);
            return require(
                part.is_some_and(|part| {
                    self.body.bits_read_by(&operands[2]) <= Some(part.units.bits())
                }),
                "INSERT_SUBREG expected inserted value to have equal or lesser size than the \
                 subreg it was inserted into",
            );
        } else if name != "REG_SEQUENCE" {
            return Ok(());
        }
        require(!operands.len().is_multiple_of(2), "Invalid number of operands for REG_SEQUENCE")?;
        for input in operands[1..].chunks_exact(2) {
            require(input[0].is_register(), "Invalid register operand for REG_SEQUENCE")?;
            require(
                input[1].as_immediate().and_then(Subregister::numbered).is_some(),
                "Invalid subregister index operand for REG_SEQUENCE",
            )?;
        }
        require(
            operands[0].as_physical().is_none(),
            "REG_SEQUENCE does not support physical register results",
        )?;
        require(operands[0].subregister().is_none(), "Invalid subreg result for REG_SEQUENCE")
    }
}

fn check_use(operand: &Operand, rule: &OperandRule, may_be_def: bool) -> Check {
    require(may_be_def || !operand.is_def(), "Explicit operand marked as def")?;
    require(!operand.is_implicit(), "Explicit operand marked as implicit")?;
    match rule.expects {
        Expects::Register => require(
            operand.is_register() || operand.is_printed(Printed::StackObject),
            "Expected a register operand.",
        ),
        Expects::Immediate | Expects::Target => {
            require(!operand.is_register(), "Expected a non-register operand.")
        }
        _ => Ok(()),
    }
}
