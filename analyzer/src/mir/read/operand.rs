//! Operands other than registers. Most are checked, and then kept as the text that LLVM prints.

use super::header::object_words;
use super::lexer::Kind;
use super::{Parser, look_up, number_and_name, unquote};
use crate::ir;
use crate::mir::model::delay;
use crate::mir::model::function::{Flag, Operand, OperandKind, Printed, Span};
use crate::mir::model::inline_asm::{Group, INTEL_DIALECT, STATEMENT_FLAGS};
use crate::mir::model::tables::{Opcode, RegisterMask, Role, Subregister};
use crate::releases::changes;
use crate::support::digits::{decimal, write_number, write_signed};
use crate::support::error::{Fault, Result};

const TARGET_FLAGS: &str = "amdgpu-gotprel amdgpu-gotprel32-lo amdgpu-gotprel32-hi \
    amdgpu-gotprel64 amdgpu-rel32-lo amdgpu-rel32-hi amdgpu-rel64 amdgpu-abs32-lo amdgpu-abs32-hi \
    amdgpu-abs64";
const TARGET_INDICES: &str = "amdgpu-constdata-start amdgpu-scratch-rsrc-dword0 \
    amdgpu-scratch-rsrc-dword1 amdgpu-scratch-rsrc-dword2 amdgpu-scratch-rsrc-dword3";
const INTEGER_PREDICATES: &str = "eq ne sgt sge slt sle ugt uge ult ule";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
/// Each directive of `CFI_INSTRUCTION`, with the shape of its arguments.
const FRAME_DIRECTIVES: [(&str, &str); 9] = [
    ("same_value def_cfa_register restore undefined", "r"),
    ("offset rel_offset def_cfa", "rn"),
    ("def_cfa_offset adjust_cfa_offset", "n"),
    ("llvm_def_aspace_cfa", "rnu"),
    ("register", "rr"),
    ("remember_state restore_state window_save", ""),
    ("escape", "x+"),
    ("llvm_register_pair llvm_vector_registers", "?+"),
    ("llvm_vector_offset llvm_vector_register_mask", "?+"),
];

fn is_listed(list: &str, word: &[u8]) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry == word)
}

impl Parser<'_, '_> {
    /// Reads the operand at `index` of an instruction.
    pub(super) fn operand(&mut self, name: &str, opcode: &Opcode, index: usize) -> Result<Operand> {
        if self.is_at_register() {
            return self.register_operand(Flag::empty());
        }
        let offset = self.token.offset as u32;
        let mut target_flags = Span::default();
        if self.word() == b"target-flags" {
            ((), target_flags) = self.capture(|parser| {
                parser.listed_argument(TARGET_FLAGS, "use of undefined target Flag")?;
                parser.emit(" ");
                Ok(())
            })?;
            if self.is_at_register() {
                return Err(self.fault("register operands can't have target flags"));
            }
        }
        let is_symbolic_asm = opcode.role == Role::InlineAsm
            && self.context.dialect.accepts(changes::SYMBOLIC_ASM_FLAGS);
        let kind = match self.token.kind {
            Kind::Integer => OperandKind::Immediate(self.signed()?),
            Kind::Block => OperandKind::Block(self.block_mention()?),
            Kind::Subregister => self.subregister_index()?,
            Kind::Mark(b'.') if name == "S_DELAY_ALU" => self.delay()?,
            Kind::Mark(b'.') if name.starts_with("S_WAIT") => self.wait()?,
            Kind::Word if is_symbolic_asm && index == 1 => self.asm_statement_flags()?,
            Kind::Word if is_symbolic_asm && let Some(group) = Group::of_kind(self.word()) => {
                self.asm_group(group)?
            }
            Kind::Word if self.word() == b"intrinsic" => self.intrinsic()?,
            Kind::Word if let Some(mask) = self.register_mask() => {
                self.advance()?;
                OperandKind::Mask(mask)
            }
            _ => {
                let (kind, text) = self.capture(Self::printed_operand)?;
                OperandKind::Printed(kind, text)
            }
        };
        Ok(Operand { kind, offset, flags: Flag::empty(), tied_to: None, target_flags })
    }

    fn register_mask(&self) -> Option<&'static RegisterMask> {
        let word = self.word();
        let is_plausible = word.starts_with(b"csr_") || word.starts_with(b"amdgpu_");
        is_plausible.then(|| RegisterMask::named(word, self.column))?
    }

    /// Takes an integer. One above `i64::MAX` wraps, as in LLVM.
    fn signed(&mut self) -> Result<i64> {
        let token = self.take(Kind::Integer, "an integer literal")?;
        let value = match token.text {
            [b'-', digits @ ..] => decimal(digits).and_then(|size| 0i64.checked_sub_unsigned(size)),
            digits => decimal(digits).map(u64::cast_signed),
        };
        value.ok_or_else(|| {
            Fault::invalid(token.offset, "integer literal is too large to be an immediate operand")
        })
    }

    fn subregister_index(&mut self) -> Result<OperandKind> {
        let token = self.advance()?;
        let index = Subregister::named(token.text).ok_or_else(|| {
            let message = format!("unknown subregister index '{}'", token.text.escape_ascii());
            Fault::invalid(token.offset, message)
        })?;
        Ok(OperandKind::Immediate(index.number))
    }

    fn delay(&mut self) -> Result<OperandKind> {
        self.advance()?;
        let delay = str::from_utf8(self.word()).ok().and_then(delay::from_mnemonic);
        let delay = delay.ok_or_else(|| self.fault("could not decode the delay"))?;
        self.advance()?;
        Ok(OperandKind::Immediate(delay))
    }

    /// Keeps the counters of a wait as they were written. No verdict depends on them.
    fn wait(&mut self) -> Result<OperandKind> {
        if !self.context.dialect.accepts(changes::SYMBOLIC_WAITS) {
            return Err(self.fault("expected a machine operand"));
        }
        let ((), text) = self.capture(|parser| {
            parser.advance()?;
            let counters = parser.take(Kind::Word, "the names of counters")?.text;
            parser.emit([b".", counters].concat());
            Ok(())
        })?;
        Ok(OperandKind::Printed(Printed::Counters, text))
    }

    fn asm_statement_flags(&mut self) -> Result<OperandKind> {
        let mut flags = 0;
        while self.token.kind == Kind::Word {
            let mut known =
                STATEMENT_FLAGS.iter().chain(&[("attdialect", 0), ("inteldialect", INTEL_DIALECT)]);
            let Some((_, bit)) = known.find(|(name, _)| name.as_bytes() == self.word()) else {
                let name = self.word().escape_ascii();
                return Err(self.fault(format!("unknown inline asm extra info flag '{name}'")));
            };
            flags |= bit;
            self.advance()?;
        }
        Ok(OperandKind::Immediate(flags))
    }

    fn asm_group(&mut self, mut group: Group) -> Result<OperandKind> {
        self.advance()?;
        if self.eat_word("tiedto")? {
            self.expect(b':')?;
            let token = self.take(Kind::Physical, "'$N' operand number after 'tiedto:'")?;
            group = group.tied_to(super::fit(decimal(token.text), token.offset)?);
        } else if self.eat(b':')? {
            group = group.constrained_by(self.word()).ok_or_else(|| {
                self.fault(format!("unknown register class '{}'", self.word().escape_ascii()))
            })?;
            self.advance()?;
        }
        Ok(OperandKind::AsmGroup(group))
    }

    fn intrinsic(&mut self) -> Result<OperandKind> {
        self.advance()?;
        self.expect(b'(')?;
        let token = self.take(Kind::Global, "syntax intrinsic(@llvm.whatever)")?;
        self.expect(b')')?;
        let name = unquote(token.text);
        if let Some(intrinsic) = ir::Intrinsic::find(&name, self.context.dialect) {
            return Ok(OperandKind::Intrinsic(intrinsic));
        }
        if !self.context.dialect.sound {
            return Err(Fault::invalid(token.offset, "unknown intrinsic name"));
        }
        let start = self.body.texts.len();
        self.emit([b"intrinsic(@", token.text, b")"].concat());
        Ok(OperandKind::Printed(Printed::UnknownIntrinsic, Span::new(start, self.body.texts.len())))
    }

    fn printed_operand(&mut self) -> Result<Printed> {
        let kind = match self.token.kind {
            Kind::Word => return self.worded_operand(),
            Kind::Metadata if self.token.text != b"DILocation" || self.context.dialect.sound => {
                return self.metadata().map(|_| Printed::Metadata);
            }
            Kind::Stack | Kind::FixedStack => return self.object().map(|()| Printed::StackObject),
            Kind::JumpTable => return self.object().map(|()| Printed::JumpTable),
            Kind::PoolConstant => self.object().map(|()| Printed::PoolConstant)?,
            Kind::Global => self.global_name().map(|_| Printed::Global)?,
            Kind::External => self.external_symbol().map(|()| Printed::ExternalSymbol)?,
            Kind::Symbol => self.symbol().map(|()| Printed::Symbol)?,
            _ => return Err(self.fault("expected a machine operand")),
        };
        self.offset()?;
        Ok(kind)
    }

    fn worded_operand(&mut self) -> Result<Printed> {
        match self.word() {
            [b'i', digits @ ..] if decimal(digits).is_some() => {
                return self.scalar_constant().map(|bits| Printed::Integer { bits });
            }
            b"half" | b"bfloat" | b"float" | b"double" | b"x86_fp80" | b"fp128" | b"ppc_fp128" => {
                return self.scalar_constant().map(|bits| Printed::Float { bits });
            }
            b"intpred" => self.listed_argument(INTEGER_PREDICATES, "invalid integer predicate")?,
            b"floatpred" => {
                self.listed_argument(FLOAT_PREDICATES, "invalid floating-point predicate")?;
            }
            b"target-index" => {
                self.listed_argument(TARGET_INDICES, "use of undefined target index")?;
                self.offset()?;
            }
            b"shufflemask" => return self.shuffle_mask(),
            b"CustomRegMask" => return self.arguments("R*", ",").map(|()| Printed::CustomMask),
            b"liveout" => self.arguments("R+", ", ")?,
            b"dbg-instr-ref" => self.arguments("uu", ", ")?,
            b"lanemask" => self.lane_mask()?,
            b"blockaddress" => self.block_address()?,
            word if let Some((_, shape)) =
                FRAME_DIRECTIVES.iter().find(|(names, _)| is_listed(names, word))
                && self.knows_word() =>
            {
                let directive = self.advance()?.text;
                self.emit(directive);
                self.emit(" ");
                self.registers_and_numbers(shape, ", ")?;
            }
            _ => {
                let message = "a typed immediate operand should start with one of 'i', 's', or 'p'";
                return Err(self.fault(message));
            }
        }
        Ok(Printed::Other)
    }

    /// Emits a keyword and the `(` after it.
    fn open(&mut self) -> Result<()> {
        let keyword = self.advance()?.text;
        self.emit(keyword);
        self.emit("(");
        self.expect(b'(')
    }

    fn close(&mut self) -> Result<()> {
        self.emit(")");
        self.expect(b')')
    }

    /// Reads `keyword(word)`, where the word is one of a list.
    fn listed_argument(&mut self, list: &str, complaint: &str) -> Result<()> {
        self.open()?;
        if !is_listed(list, self.word()) {
            return Err(self.fault(format!("{complaint} '{}'", self.token.text.escape_ascii())));
        }
        let word = self.advance()?.text;
        self.emit(word);
        self.close()
    }

    fn arguments(&mut self, shape: &str, separator: &str) -> Result<()> {
        self.open()?;
        self.registers_and_numbers(shape, separator)?;
        self.close()
    }

    /// Reads a list with a letter of `shape` for each item, or with one letter and then `+` or `*`.
    fn registers_and_numbers(&mut self, shape: &str, separator: &str) -> Result<()> {
        let &[sort, repeat @ (b'+' | b'*')] = shape.as_bytes() else {
            return shape.bytes().enumerate().try_for_each(|(index, sort)| {
                if index != 0 {
                    self.expect(b',')?;
                    self.emit(separator);
                }
                self.register_or_number(sort)
            });
        };
        let is_over = |parser: &Self| repeat == b'*' && parser.is_at(b')');
        while !is_over(self) {
            self.register_or_number(sort)?;
            if !self.eat(b',')? || is_over(self) {
                break;
            }
            self.emit(separator);
        }
        Ok(())
    }

    /// The sorts are any register, one that DWARF numbers, a signed or an unsigned number, a byte
    /// in hexadecimal, and any of these.
    fn register_or_number(&mut self, sort: u8) -> Result<()> {
        let token = self.token;
        let fits = match (sort, token.kind) {
            (b'R' | b'r' | b'?', Kind::Physical) => {
                let register = self.named_register()?;
                self.emit("$");
                sort != b'r' || register.has_dwarf_number()
            }
            (b'n' | b'?', Kind::Integer) => i32::try_from(self.signed()?).is_ok(),
            (b'u', _) => self.unsigned::<u32>("an unsigned integer").map(|_| true)?,
            (b'x', Kind::Hexadecimal) => self.bit_pattern::<u8>("a byte").map(|_| true)?,
            _ => false,
        };
        self.emit(token.text);
        if fits {
            return Ok(());
        }
        Err(Fault::invalid(token.offset, "expected another kind of register or number"))
    }

    fn lane_mask(&mut self) -> Result<()> {
        self.open()?;
        let lanes: u64 = self.bit_pattern("a valid lane mask value")?;
        self.emit(format!("0x{lanes:016X}"));
        self.close()
    }

    fn shuffle_mask(&mut self) -> Result<Printed> {
        self.open()?;
        let (mut len, mut largest) = (0, -1);
        while len == 0 || self.eat(b',')? {
            self.emit(if len == 0 { "" } else { ", " });
            let index = if self.eat_word("undef")? { -1 } else { self.signed()? as i32 };
            match index {
                -1 => self.emit("undef"),
                _ => write_signed(index.into(), &mut self.body.texts),
            }
            (len, largest) = (len + 1, largest.max(index));
        }
        self.close()?;
        if len < 2
            && !self.context.dialect.sound
            && self.context.dialect.has(changes::SHUFFLES_NEED_VECTORS)
        {
            return Err(self.fault("shufflemask should have > 1 element"));
        }
        Ok(Printed::Shuffle { len, largest })
    }

    fn block_address(&mut self) -> Result<()> {
        self.open()?;
        let function = self.global_name()?;
        self.expect(b',')?;
        self.ir_block(function, [(", %ir-block.", ""); 2])?;
        self.close()?;
        self.offset().map(drop)
    }

    /// Reads `i32 1` or `float 1.0`, and returns its size.
    fn scalar_constant(&mut self) -> Result<u32> {
        let start = self.advance()?;
        let is_literal = match (self.token.kind, start.text[0]) {
            (Kind::Integer, b'i') => true,
            (Kind::Word, b'i') => matches!(self.word(), b"true" | b"false"),
            (_, b'i') => false,
            (kind, _) => kind != Kind::Integer && !self.is_at_line_end(),
        };
        if !is_literal {
            let sort = if start.text[0] == b'i' { "an integer" } else { "a floating point" };
            return Err(self.fault(format!("expected {sort} literal")));
        }
        let line = self.lexer.line_from(start.offset);
        let text = &line[..memchr::memchr3(b',', b';', b'{', line).unwrap_or(line.len())];
        let (constant, len) = self.constant(text, start.offset)?;
        self.resume_at(start.offset + len)?;
        Ok(self.module.constant_bits(constant).unwrap_or_default() as u32)
    }

    /// Emits the IR constant that `text` starts with, and returns it with its length.
    pub(super) fn constant(&mut self, text: &[u8], offset: usize) -> Result<(ir::Const, usize)> {
        let parsed = ir::read_constant(self.module, text, self.context);
        let (constant, len) = parsed.map_err(|fault| fault.map_offset(|at| offset + at))?;
        ir::write_constant(self.module, constant, &mut self.body.texts);
        Ok((constant, len))
    }

    /// Emits a reference to an object of the frame, the constant pool or the jump tables.
    pub(super) fn object(&mut self) -> Result<()> {
        let token = self.advance()?;
        let (number, name) = number_and_name(token)?;
        let (noun, prefix) = object_words(token.kind);
        let Some(&(printed, own_name)) = self.names.objects.get(&(token.kind, number)) else {
            let message = format!("use of undefined {noun} '{prefix}{number}'");
            return Err(Fault::invalid(token.offset, message));
        };
        if !name.is_empty() && name != self.body.text(own_name) {
            let name = name.escape_ascii();
            let message = format!("the name of the {noun} '{prefix}{number}' isn't '{name}'");
            return Err(Fault::invalid(token.offset, message));
        }
        self.emit(prefix);
        write_number(printed as u64, &mut self.body.texts);
        self.emit(if own_name.is_empty() { "" } else { "." });
        self.body.texts.extend_from_within(own_name.range());
        Ok(())
    }

    pub(super) fn global_name(&mut self) -> Result<ir::Global> {
        let token = self.take(Kind::Global, "a global value")?;
        let global =
            look_up(token, |reference| self.module.global(reference)).ok_or_else(|| {
                let message =
                    format!("use of undefined global value '@{}'", token.text.escape_ascii());
                Fault::invalid(token.offset, message)
            })?;
        ir::write_global(self.module, global, &mut self.body.texts);
        Ok(global)
    }

    pub(super) fn external_symbol(&mut self) -> Result<()> {
        let name = unquote(self.take(Kind::External, "an external symbol")?.text);
        self.emit("&");
        match &*name {
            b"" => self.emit("\"\""),
            name => ir::write_name(name, &mut self.body.texts),
        }
        Ok(())
    }

    pub(super) fn symbol(&mut self) -> Result<()> {
        let name = self.take(Kind::Symbol, "a symbol")?.text;
        self.emit([b"<mcsymbol ", &*unquote(name), b">"].concat());
        Ok(())
    }

    /// Emits a `+ 4` or `- 4`, if one is there, and returns its value.
    pub(super) fn offset(&mut self) -> Result<i64> {
        let is_negative = self.is_at(b'-');
        if !self.eat(b'+')? && !self.eat(b'-')? {
            return Ok(0);
        }
        let size = self.signed()?;
        let offset = if is_negative { size.wrapping_neg() } else { size };
        if offset != 0 {
            self.emit(if offset < 0 { " - " } else { " + " });
            write_number(offset.unsigned_abs(), &mut self.body.texts);
        }
        Ok(offset)
    }

    pub(super) fn numbered_metadata(&mut self) -> Result<Option<ir::Node>> {
        match decimal(self.token.text) {
            Some(_) => self.metadata(),
            None => Err(self.fault("expected metadata id after '!'")),
        }
    }

    /// Emits a metadata node, and returns it unless it is the function's own. One that the IR does
    /// not reach keeps its number. LLVM prints its address instead.
    pub(super) fn metadata(&mut self) -> Result<Option<ir::Node>> {
        let (start, digits) = (self.body.texts.len(), self.token.text);
        let number = decimal(digits).and_then(|number| u32::try_from(number).ok());
        let is_own = |number| {
            self.module.metadata(number).is_none() && self.names.machine_metadata.contains(&number)
        };
        let mut node = None;
        if number.is_some_and(is_own) {
            self.take(Kind::Metadata, "a metadata node")?;
        } else {
            let node = *node.insert(self.module_metadata()?);
            ir::write_metadata(self.module, node, &mut self.body.texts);
        }
        if self.body.texts.get(start) != Some(&b'!') {
            self.body.texts.truncate(start);
            self.emit([b"!", digits].concat());
        }
        Ok(node)
    }

    pub(super) fn module_metadata(&mut self) -> Result<ir::Node> {
        let token = self.take(Kind::Metadata, "a metadata node")?;
        let fail = |message: String| Fault::invalid(token.offset, message);
        if let Some(number) = decimal(token.text) {
            let node = u32::try_from(number).ok().and_then(|number| self.module.metadata(number));
            return node.ok_or_else(|| fail(format!("use of undefined metadata '!{number}'")));
        }
        if !matches!(token.text, b"DIExpression" | b"DILocation") {
            let name = token.text.escape_ascii();
            return Err(fail(format!("use of unknown metadata keyword '!{name}'")));
        }
        let parsed =
            ir::read_metadata(self.module, self.lexer.line_from(token.offset), self.context);
        let (node, len) = parsed.map_err(|fault| fault.map_offset(|at| token.offset + at))?;
        self.resume_at(token.offset + len)?;
        Ok(node)
    }
}
