//! Register operands, with their flags, classes and types.

use super::lexer::Kind;
use super::{Parser, fit};
use crate::mir::model::function::{Flag, Home, Operand, OperandKind, Span, Virtual, VirtualData};
use crate::mir::model::tables::{Bank, PhysicalRegister, RegisterClass, Subregister};
use crate::mir::model::types::{Element, Type};
use crate::releases::changes;
use crate::support::digits::decimal;
use crate::support::error::{Fault, Result};

fn register_flag(word: &[u8]) -> Option<Flag> {
    Some(match word {
        b"implicit" => Flag::IMPLICIT,
        b"implicit-def" => Flag::IMPLICIT | Flag::DEF,
        b"def" => Flag::DEF,
        b"dead" => Flag::DEAD,
        b"killed" => Flag::KILLED,
        b"undef" => Flag::UNDEF,
        b"internal" => Flag::INTERNAL,
        b"early-clobber" => Flag::EARLY_CLOBBER,
        b"debug-use" => Flag::DEBUG,
        b"renamable" => Flag::RENAMABLE,
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    pub(super) fn is_at_register(&self) -> bool {
        match self.token.kind {
            Kind::Virtual | Kind::Physical => true,
            Kind::Word => self.token.text == b"_" || register_flag(self.token.text).is_some(),
            _ => false,
        }
    }

    pub(super) fn register_operand(&mut self, mut flags: Flag) -> Result<Operand> {
        let offset = self.token.offset as u32;
        while let Some(more) = register_flag(self.word()) {
            if flags.contains(more) {
                return Err(
                    self.fault(format!("duplicate '{}' register flag", self.word().escape_ascii()))
                );
            }
            flags |= more;
            self.advance()?;
        }
        let kind = match self.token.kind {
            Kind::Virtual => self.virtual_operand()?,
            _ => self.physical_operand()?,
        };
        let mut operand =
            Operand { kind, offset, flags, tied_to: None, target_flags: Span::default() };
        let is_generic = |register| {
            matches!(self.body.registers[register].home, Home::Unassigned | Home::Bank(_))
        };
        if self.is_at(b'(') {
            self.tie_or_type(&mut operand)?;
        } else if operand.is_def() && operand.as_virtual().is_some_and(is_generic) {
            return Err(self.fault("generic virtual registers must have a type"));
        }
        match operand.is_def() {
            true if operand.has(Flag::KILLED) => {
                Err(self.fault("cannot have a killed def operand"))
            }
            false if operand.has(Flag::DEAD) => Err(self.fault("cannot have a dead use operand")),
            _ => Ok(operand),
        }
    }

    fn physical_operand(&mut self) -> Result<OperandKind> {
        let kind = match (self.token.kind, self.token.text) {
            (Kind::Physical, b"noreg") | (Kind::Word, b"_") => {
                self.advance()?;
                OperandKind::NoRegister
            }
            (Kind::Physical, _) => OperandKind::Physical(self.named_register()?),
            _ => return Err(self.fault("expected a register after register flags")),
        };
        match self.token.kind {
            Kind::Mark(b'.') => Err(self.fault("subregister index expects a virtual register")),
            Kind::Mark(b':') => {
                Err(self.fault("register class specification expects a virtual register"))
            }
            _ => Ok(kind),
        }
    }

    pub(super) fn named_register(&mut self) -> Result<&'static PhysicalRegister> {
        let token = self.take(Kind::Physical, "a named register")?;
        PhysicalRegister::named(token.text).ok_or_else(|| {
            let message = format!("unknown register name '{}'", token.text.escape_ascii());
            Fault::invalid(token.offset, message)
        })
    }

    fn virtual_operand(&mut self) -> Result<OperandKind> {
        let token = self.advance()?;
        if token.text.len() > 9 && token.text[0].is_ascii_digit() {
            fit::<u32>(decimal(token.text), token.offset)?;
        }
        let register = self.virtual_register(token.text, token.offset);
        let mut part = None;
        if self.eat(b'.')? {
            let name = self.take(Kind::Word, "a subregister index after '.'")?;
            part = Some(Subregister::named(name.text).ok_or_else(|| {
                let index = name.text.escape_ascii();
                Fault::invalid(name.offset, format!("use of unknown subregister index '{index}'"))
            })?);
        }
        if self.eat(b':')? {
            self.assign_home(register)?;
        }
        Ok(OperandKind::Virtual(register, part))
    }

    /// The register with this name or number, which is new at its first mention.
    pub(super) fn virtual_register(&mut self, mut spelling: &'a [u8], offset: usize) -> Virtual {
        while let [b'0', rest @ ..] = spelling
            && !rest.is_empty()
        {
            spelling = rest;
        }
        *self.names.registers.entry(spelling).or_insert_with(|| {
            self.body.registers.push(VirtualData {
                spelling,
                offset,
                home: Home::Undeclared,
                ty: Type::default(),
                def_count: 0,
                writers: None,
                is_written_in_part: false,
            })
        })
    }

    /// What the name of a class or bank, or `_`, stands for.
    pub(super) fn home(&self, name: &[u8], offset: usize) -> Result<Option<Home>> {
        if name == b"_" {
            return Ok(Some(Home::Unassigned));
        }
        if let Some(bank) = Bank::named(name) {
            return Ok(Some(Home::Bank(bank)));
        }
        let dialect = self.context.dialect;
        let class = RegisterClass::titled(name).filter(|class| {
            class.name.as_bytes() == name && (dialect.sound || class.exists_in(self.column))
        });
        // TableGen makes these names up, and the tables list those of one release.
        let is_inferred = || [&b"_with_"[..], b"_and_"].map(|w| memchr::memmem::find(name, w));
        if class.is_none()
            && !dialect.has(changes::ALL_CLASSES_LISTED)
            && is_inferred() != [None; 2]
        {
            let message =
                format!("the register class {} is not in our tables", name.escape_ascii());
            return Err(Fault::unsupported(offset, message));
        }
        Ok(class.map(Home::Class))
    }

    fn assign_home(&mut self, register: Virtual) -> Result<()> {
        let Some(home) = self.home(self.word(), self.token.offset)? else {
            return Err(self.fault("expected '_', register class, or register bank name"));
        };
        let earlier = std::mem::replace(&mut self.body.registers[register].home, home);
        let message = match (earlier, home) {
            _ if earlier == home || earlier == Home::Undeclared => return self.advance().map(drop),
            (Home::Class(class), Home::Class(_)) => {
                &format!("conflicting register classes, previously: {}", class.title)
            }
            (Home::Class(_), _) => "register bank specification on normal register",
            (_, Home::Class(_)) => "register class specification on generic register",
            _ => "conflicting generic register banks",
        };
        Err(self.fault(message))
    }

    /// Reads `(tied-def 0)` or `(s32)`.
    fn tie_or_type(&mut self, operand: &mut Operand) -> Result<()> {
        self.advance()?;
        if !operand.is_def() && self.eat_word("tied-def")? {
            operand.tied_to = Some(self.unsigned("an integer literal after 'tied-def'")?);
            self.expect(b')')?;
            // LLVM prints the type after the tie, though it cannot read that back.
            if !(self.context.dialect.sound && self.eat(b'(')?) {
                return Ok(());
            }
        }
        let Some(register) = operand.as_virtual() else {
            return Err(self.fault("unexpected type on physical register"));
        };
        let ty = self.low_level_type()?;
        self.expect(b')')?;
        let earlier = std::mem::replace(&mut self.body.registers[register].ty, ty);
        if earlier.is_present() && !earlier.agrees_with(ty) {
            return Err(self.fault("inconsistent type for generic virtual register"));
        }
        Ok(())
    }

    pub(super) fn low_level_type(&mut self) -> Result<Type> {
        if !self.eat(b'<')? {
            return self.element_type();
        }
        const EXPECTED: &str = "expected <M x sN> or <M x pA> for vector type";
        let is_scalable = self.eat_word("vscale")?;
        if (is_scalable && !self.eat_word("x")?) || self.token.kind != Kind::Integer {
            return Err(self.fault(EXPECTED));
        }
        let lanes = decimal(self.token.text).and_then(|lanes| u16::try_from(lanes).ok());
        let lanes = lanes.filter(|&lanes| lanes != 0);
        let lanes = lanes.ok_or_else(|| self.fault("invalid number of vector elements"))?;
        self.advance()?;
        if !self.eat_word("x")? {
            return Err(self.fault(EXPECTED));
        }
        let element = self.element_type()?;
        if element.element_bits == 0 || !self.eat(b'>')? {
            return Err(self.fault(EXPECTED));
        }
        Ok(Type { lanes, is_scalable, ..element })
    }

    fn element_type(&mut self) -> Result<Type> {
        let is_typed = self.context.dialect.accepts(changes::TYPED_SCALARS);
        let (element, digits) = match self.word() {
            [b's', digits @ ..] => (Element::Scalar, digits),
            [b'p', digits @ ..] => (Element::Pointer { address_space: 0 }, digits),
            [b'i', digits @ ..] if is_typed => (Element::Integer, digits),
            [b'f', digits @ ..] if is_typed => (Element::Float, digits),
            b"bf16" if is_typed => (Element::BrainFloat, &b"16"[..]),
            _ => {
                return Err(self.fault(
                    "expected sN, pA, <M x sN>, <M x pA>, <vscale x M x sN>, \
                     or <vscale x M x pA> for GlobalISel type",
                ));
            }
        };
        let number = decimal(digits)
            .ok_or_else(|| self.fault("expected integers after 's'/'p' type character"))?;
        let ty = match element {
            Element::Pointer { .. } if number < 1 << 24 => {
                let address_space = number as u32;
                Type::single(
                    Element::Pointer { address_space },
                    self.module.pointer_bits(address_space),
                )
            }
            Element::Pointer { .. } => return Err(self.fault("invalid address space number")),
            _ if number < 1 << 16 => Type::single(element, number as u32),
            _ => return Err(self.fault("invalid size for scalar type")),
        };
        self.advance()?;
        Ok(ty)
    }
}
