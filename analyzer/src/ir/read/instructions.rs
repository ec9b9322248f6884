//! Instructions, other than calls and those that access memory.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::constants::typed;
use super::{Parser, invalid, require};
use crate::ir::model::instruction::{Detail, Flags, Instruction, Opcode, Predicate, Span, Tail};
use crate::ir::model::keyword::Keyword;
use crate::ir::model::types::{Type, TypeData};
use crate::ir::model::typing::Argument;
use crate::ir::print::type_name;
use crate::releases::changes;
use crate::support::error::Result;

impl Parser<'_> {
    pub(super) fn instruction(&mut self, offset: u32) -> Result<Instruction> {
        let mut tail = None;
        let opcode = match Opcode::parse(self.word()) {
            Some(opcode) => opcode,
            None => {
                tail = Some(self.keyword::<Tail>("instruction opcode")?);
                require(self.word() == b"call", self.offset(), "expected 'call'")?;
                Opcode::Call
            }
        };
        if opcode.is_cast() {
            self.require_known_word()?;
        }
        self.lexer.advance();
        let first_operand = self.body.operands.len();
        let flags = self.flags(opcode);
        let mut instruction = Instruction { flags, ..Instruction::new(opcode, Type::VOID, offset) };
        instruction.ty = self.operation(&mut instruction, tail)?;
        instruction.operands = Span::new(first_operand..self.body.operands.len());
        if !flags.is_empty() && matches!(opcode, Opcode::Phi | Opcode::Select | Opcode::Call) {
            let is_float = self.module.types.takes_fast_math(instruction.ty);
            require(is_float, offset, "fast-math-flags specified without a floating-point result")?;
            // Every release forgets a phi's flags when metadata follows it.
            if opcode == Opcode::Phi && self.has_pending_comma && !self.context.dialect.sound {
                instruction.flags = Flags::empty();
            }
        }
        Ok(instruction)
    }

    /// The flags that may stand in any order after this opcode.
    pub(super) fn flags(&mut self, opcode: Opcode) -> Flags {
        use Opcode::*;
        let when = |syntax, flags| if self.accepts(syntax) { flags } else { Flags::empty() };
        let allowed = match opcode {
            Add | Sub | Mul | Shl => Flags::NUW | Flags::NSW,
            Trunc => when(changes::TRUNCATION_FLAGS, Flags::NUW | Flags::NSW),
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt => Flags::NNEG,
            UiToFp => {
                when(changes::NON_NEGATIVE_CONVERSIONS, Flags::NNEG)
                    | when(changes::FAST_CONVERSIONS, Flags::FAST_MATH)
            }
            SiToFp => when(changes::FAST_CONVERSIONS, Flags::FAST_MATH),
            FpTrunc | FpExt => when(changes::FAST_FLOAT_CASTS, Flags::FAST_MATH),
            AddrSpaceCast => when(changes::NONNULL_CASTS, Flags::NONNULL),
            ICmp => Flags::SAMESIGN,
            GetElementPtr => Flags::INBOUNDS | when(changes::UNSIGNED_ADDRESSES, Flags::NUW),
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp | Phi | Select | Call => {
                Flags::FAST_MATH
            }
            _ => return Flags::empty(),
        };
        let may_repeat = allowed.contains(Flags::FAST_MATH) || opcode == GetElementPtr;
        let mut flags = Flags::empty();
        while let Some(flag) = Flags::named(self.word())
            && allowed.contains(flag)
            && self.knows_word()
            && (may_repeat || !flags.contains(flag))
        {
            flags |= flag;
            self.lexer.advance();
        }
        flags
    }

    /// Reads the operands, fills in the details, and gives the result's type.
    fn operation(&mut self, instruction: &mut Instruction, tail: Option<Tail>) -> Result<Type> {
        use Opcode::*;
        let (opcode, offset) = (instruction.opcode, self.offset());
        match opcode {
            Call | Invoke | CallBr => self.call(instruction, tail),
            Alloca => self.allocation(instruction),
            Load | Store | Fence | CmpXchg | AtomicRmw => self.memory_access(instruction),
            GetElementPtr => self.address(instruction),
            ICmp | FCmp => self.comparison(instruction),
            Phi => self.phi(),
            Select => self.select(),
            ExtractValue | InsertValue => self.member_operation(instruction),
            LandingPad | CatchPad | CleanupPad | CatchSwitch | CatchRet | CleanupRet => {
                self.exception_handling(instruction)
            }
            ExtractElement | InsertElement | ShuffleVector => {
                let mut operands = SmallVec::<[Argument; 3]>::new();
                operands.extend([self.typed_operand()?, self.next_operand()?]);
                if opcode != ExtractElement {
                    operands.push(self.next_operand()?);
                }
                typed(self.module.vector_operation_type(opcode, &operands), offset)
            }
            Freeze => Ok(self.typed_operand()?.0),
            VaArg => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.first_class_type()
            }
            _ if opcode.is_terminator() => self.branch(opcode).map(|()| Type::VOID),
            _ if opcode.is_cast() => {
                let (from, _) = self.typed_operand()?;
                self.cast_target(opcode, from, offset)
            }
            _ => self.arithmetic(opcode),
        }
    }

    pub(super) fn first_class_type(&mut self) -> Result<Type> {
        let (offset, ty) = (self.offset(), self.ty()?);
        let is_valid =
            self.module.types.is_first_class(ty) && !matches!(ty, Type::LABEL | Type::METADATA);
        require(is_valid, offset, "expected the type of a value")?;
        Ok(ty)
    }

    fn arithmetic(&mut self, opcode: Opcode) -> Result<Type> {
        let offset = self.offset();
        let (ty, _) = self.typed_operand()?;
        if opcode.is_binary() {
            self.expect(b',')?;
            self.operand(ty)?;
        }
        let types = &self.module.types;
        let is_on_floats = opcode.is_float_binary() || opcode == Opcode::FNeg;
        let is_valid = if is_on_floats { types.holds_floats(ty) } else { types.holds_integers(ty) };
        require(is_valid, offset, "invalid operand type for instruction")?;
        Ok(ty)
    }

    /// `to type`.
    pub(super) fn cast_target(&mut self, opcode: Opcode, from: Type, offset: u32) -> Result<Type> {
        self.expect_word("to")?;
        let to = self.ty()?;
        if !self.module.is_valid_cast(opcode, from, to) {
            let (from, to) = (type_name(self.module, from), type_name(self.module, to));
            return invalid(
                offset,
                format!("invalid cast opcode for cast from '{from}' to '{to}'"),
            );
        }
        Ok(to)
    }

    fn comparison(&mut self, instruction: &mut Instruction) -> Result<Type> {
        let offset = self.offset();
        let predicate: Predicate = self.keyword("a comparison's predicate")?;
        instruction.detail = Detail::Compare(predicate);
        let (ty, _) = self.typed_operand()?;
        self.expect(b',')?;
        self.operand(ty)?;
        let types = &mut self.module.types;
        let (has_predicate, has_operands) = match instruction.opcode {
            Opcode::FCmp => (predicate >= Predicate::Ugt, types.holds_floats(ty)),
            _ => {
                (predicate <= Predicate::Ule, types.holds_integers(ty) || types.holds_pointers(ty))
            }
        };
        require(has_predicate, offset, "the predicate belongs to the other kind of comparison")?;
        require(has_operands, offset, "invalid operand type for this comparison")?;
        Ok(types.widen(Type::I1, types.lanes(ty)))
    }

    fn select(&mut self) -> Result<Type> {
        let offset = self.offset();
        let [(condition, _), (ty, _), (other, _)] =
            [self.typed_operand()?, self.next_operand()?, self.next_operand()?];
        require(ty == other, offset, "both values to select must have same type")?;
        require(ty != Type::TOKEN, offset, "select values cannot have token type")?;
        let types = &self.module.types;
        let is_mask =
            types.scalar(condition) == Type::I1 && types.lanes(condition) == types.lanes(ty);
        require(
            condition == Type::I1 || is_mask,
            offset,
            "select condition must be i1 or <n x i1>",
        )?;
        Ok(ty)
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.first_class_type()?;
        let mut has_entry = self.at(b'[');
        while has_entry {
            self.expect(b'[')?;
            self.operand(ty)?;
            self.expect(b',')?;
            self.operand(Type::LABEL)?;
            self.expect(b']')?;
            has_entry = self.continues();
        }
        Ok(ty)
    }

    fn address(&mut self, instruction: &mut Instruction) -> Result<Type> {
        let offset = self.offset();
        let indexed = self.ty()?;
        instruction.detail = Detail::Address(indexed);
        let (base, _) = self.next_operand()?;
        let mut indices = SmallVec::<[Argument; 4]>::new();
        while self.continues() {
            indices.push(self.typed_operand()?);
        }
        typed(self.module.address_type(indexed, base, &indices), offset)
    }

    fn member_operation(&mut self, instruction: &mut Instruction) -> Result<Type> {
        let offset = self.offset();
        let (aggregate, _) = self.typed_operand()?;
        let is_insert = instruction.opcode == Opcode::InsertValue;
        let inserted = is_insert.then(|| self.next_operand()).transpose()?;
        let mut indices = SmallVec::<[u32; 4]>::new();
        while self.continues() {
            indices.push(self.number()?);
        }
        let types = &mut self.module.types;
        let member =
            indices.iter().try_fold(aggregate, |ty, &index| types.member(ty, index.into()));
        let Some(member) = member.filter(|_| !indices.is_empty()) else {
            return invalid(offset, format!("invalid indices for {}", instruction.opcode));
        };
        instruction.detail = Detail::Members(types.numbers.intern(&indices));
        let fits = inserted.is_none_or(|(ty, _)| ty == member);
        require(fits, offset, "insertvalue operand and field disagree in type")?;
        Ok(if is_insert { aggregate } else { member })
    }

    fn branch(&mut self, opcode: Opcode) -> Result<()> {
        let offset = self.offset();
        match opcode {
            Opcode::Ret => {
                let ty = self.type_or_void()?;
                if let Some(result) =
                    self.scope.signature.map(|it| it.result).filter(|&result| result != ty)
                {
                    let result = type_name(self.module, result);
                    return invalid(
                        offset,
                        format!("value doesn't match function result type '{result}'"),
                    );
                }
                if ty == Type::VOID { Ok(()) } else { self.operand(ty).map(drop) }
            }
            Opcode::Br if self.word() == b"label" => self.label_operand(),
            Opcode::Br => {
                require(
                    self.typed_operand()?.0 == Type::I1,
                    offset,
                    "branch condition must have 'i1' type",
                )?;
                (0..2).try_for_each(|_| self.expect(b',').and_then(|()| self.label_operand()))
            }
            Opcode::Switch => self.switch(),
            Opcode::IndirectBr => {
                let (address, _) = self.typed_operand()?;
                require(
                    self.module.types.is_pointer(address),
                    offset,
                    "indirectbr address must be a pointer",
                )?;
                self.expect(b',')?;
                self.label_list()
            }
            Opcode::Resume => self.typed_operand().map(drop),
            _ => Ok(()),
        }
    }

    /// `[label %a, label %b]`.
    pub(super) fn label_list(&mut self) -> Result<()> {
        self.expect(b'[')?;
        self.each_until(b']', Self::label_operand)
    }

    fn switch(&mut self) -> Result<()> {
        let offset = self.offset();
        let (ty, _) = self.typed_operand()?;
        let is_integer = self.module.types.integer_width(ty).is_some();
        require(is_integer, offset, "switch condition must have integer type")?;
        self.expect(b',')?;
        self.label_operand()?;
        self.expect(b'[')?;
        let mut cases = FxHashSet::default();
        while !self.eat(b']') {
            let offset = self.offset();
            let (case_type, case) = self.typed_operand()?;
            let is_number = case.is_some_and(|case| self.module.constants.is_number(case));
            require(
                is_number && case_type == ty,
                offset,
                "case value is not a constant of the condition's type",
            )?;
            require(cases.insert(case), offset, "duplicate case value in switch")?;
            self.expect(b',')?;
            self.label_operand()?;
        }
        Ok(())
    }

    fn exception_handling(&mut self, instruction: &mut Instruction) -> Result<Type> {
        let opcode = instruction.opcode;
        if opcode == Opcode::LandingPad {
            return self.landing_pad(instruction);
        }
        self.expect_word(if opcode.is_pad() { "within" } else { "from" })?;
        self.operand(Type::TOKEN)?;
        match opcode {
            Opcode::CatchRet => self.expect_word("to").and_then(|()| self.label_operand())?,
            Opcode::CleanupRet => _ = self.unwind_target()?,
            Opcode::CatchSwitch => {
                let handlers = self.body.operands.len();
                self.label_list()?;
                require(
                    self.body.operands.len() > handlers,
                    self.offset(),
                    "catchswitch needs a handler",
                )?;
                if self.unwind_target()? {
                    instruction.flags |= Flags::UNWINDS;
                    self.body.operands[handlers..].rotate_right(1);
                }
            }
            _ => {
                self.expect(b'[')?;
                self.each_until(b']', |parser| parser.ty().and_then(|ty| parser.argument(ty)))?;
            }
        }
        Ok(if opcode.is_pad() { Type::TOKEN } else { Type::VOID })
    }

    /// `unwind to caller` or `unwind label %name`. Says whether there is a label.
    fn unwind_target(&mut self) -> Result<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            return self.expect_word("caller").map(|()| false);
        }
        self.label_operand().map(|()| true)
    }

    fn landing_pad(&mut self, instruction: &mut Instruction) -> Result<Type> {
        let ty = self.ty()?;
        if self.eat_word("cleanup") {
            instruction.flags |= Flags::CLEANUP;
        }
        while let clause @ (b"catch" | b"filter") = self.word() {
            let offset = self.offset();
            self.lexer.advance();
            let (ty, constant) = self.typed_operand()?;
            let fits = match self.module.types[ty] {
                TypeData::Array { .. } => clause == b"filter",
                _ => clause == b"catch" && self.module.types.is_pointer(ty),
            };
            require(
                fits && constant.is_some(),
                offset,
                "invalid operand of a landingpad's clause",
            )?;
        }
        Ok(ty)
    }
}
