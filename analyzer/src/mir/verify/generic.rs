//! The typing rules of generic instructions.

use std::ops::Range;

use super::{Check, Verifier, require};
use crate::changes;
use crate::mir::function::{Instruction, MemoryOperand, Operand, OperandKind, Printed};
use crate::mir::tables::{Expects, Property, Role};
use crate::mir::types::{Element, Type};

/// The width of an index into a vector.
const VECTOR_INDEX_BITS: u64 = 32;

/// A generic instruction that has all the operands its opcode needs.
struct Generic<'a> {
    verifier: &'a Verifier<'a>,
    name: &'a str,
    operands: &'a [Operand],
    memory: &'a [MemoryOperand],
}

impl Verifier<'_> {
    pub(super) fn generic(&self, instruction: &Instruction<'_>, operands: &[Operand]) -> Check {
        let opcode = instruction.opcode;
        require(!self.is_selected, "Unexpected generic instruction in a Selected function")?;
        require(
            !opcode.is(Property::Branch)
                || opcode.is(Property::IndirectBranch)
                || operands.iter().any(|operand| operand.as_block().is_some()),
            "Branch instruction is missing a basic block operand or isIndirectBranch property",
        )?;
        let mut types = [None; 6];
        for (operand, rule) in operands.iter().zip(&opcode.operands) {
            let Expects::Typed(index) = rule.expects else { continue };
            require(operand.is_register(), "generic instruction must use register operands")?;
            let ty = self.body.type_of(operand);
            require(ty.is_present(), "Generic instruction is missing a virtual register type")?;
            let first = types[usize::from(index)].get_or_insert(ty);
            require(first.agrees_with(ty), "Type mismatch in generic instruction")?;
        }
        require(
            operands.iter().all(|operand| operand.as_physical().is_none()),
            "Generic instruction cannot have physical register",
        )?;
        let memory = self.body.memory_of(instruction);
        let generic = Generic { verifier: self, name: instruction.name, operands, memory };
        if opcode.role == Role::Intrinsic { generic.intrinsic() } else { generic.check() }
    }
}

impl Generic<'_> {
    fn ty(&self, index: usize) -> Type {
        self.operands.get(index).map(|o| self.verifier.body.type_of(o)).unwrap_or_default()
    }

    fn immediate(&self, index: usize) -> Option<i64> {
        self.operands.get(index)?.as_immediate()
    }

    fn printed(&self, index: usize) -> Option<Printed> {
        match self.operands.get(index)?.kind {
            OperandKind::Printed(kind, _) => Some(kind),
            _ => None,
        }
    }

    /// Whether a rule that only some releases have applies.
    fn enforces(&self, rule: crate::release::Releases) -> bool {
        self.verifier.is_strict && self.verifier.context.dialect.has(rule)
    }

    fn is_within(&self, index: usize, range: Range<i64>, message: &'static str) -> Check {
        require(self.immediate(index).is_some_and(|value| range.contains(&value)), message)
    }

    fn all_agree(&self, indices: Range<usize>, ty: Type) -> bool {
        indices.into_iter().all(|index| self.ty(index).agrees_with(ty))
    }

    fn check(&self) -> Check {
        let (result, first) = (self.ty(0), self.ty(1));
        match self.name.strip_prefix("G_").unwrap_or_default() {
            "CONSTANT" | "FCONSTANT" => self.constant(),
            "LOAD" | "STORE" | "ZEXTLOAD" | "SEXTLOAD" => self.access(),
            "PHI" => require(
                (0..self.operands.len()).all(|index| {
                    !self.operands[index].is_register() || self.ty(index).agrees_with(result)
                }) && result.is_present(),
                "Generic Instruction G_PHI has operands with incompatible/missing types",
            ),
            "ICMP" | "FCMP" => require(
                result.has_lanes_of(self.ty(2)),
                "Generic vector icmp/fcmp must preserve number of lanes",
            ),
            "SELECT" if first.is_vector() => same_lanes(result, first),
            "SHL" | "LSHR" | "ASHR" | "ROTR" | "ROTL" => require(
                first.is_vector() == self.ty(2).is_vector(),
                "Shifts and rotates require operands to be either all scalars or all vectors",
            ),
            "SEXT" | "ZEXT" | "ANYEXT" | "FPEXT" => resize(result, first, true),
            "TRUNC" | "FPTRUNC" | "TRUNC_SSAT_S" | "TRUNC_SSAT_U" | "TRUNC_USAT_U" => {
                resize(result, first, false)
            }
            "BITCAST" => bitcast(result, first),
            "INTTOPTR" | "PTRTOINT" | "ADDRSPACE_CAST" | "PTR_ADD" | "PTRMASK" => self.pointer(),
            "MERGE_VALUES" | "BUILD_VECTOR" | "BUILD_VECTOR_TRUNC" | "CONCAT_VECTORS" => {
                self.merge()
            }
            "UNMERGE_VALUES" => self.unmerge(),
            "EXTRACT" | "INSERT" => self.bit_field(),
            "EXTRACT_VECTOR_ELT" | "INSERT_VECTOR_ELT" => self.element(),
            "SHUFFLE_VECTOR" => self.shuffle(),
            "MEMCPY" | "MEMCPY_INLINE" | "MEMMOVE" | "MEMSET" | "MEMSET_INLINE" | "BZERO" => {
                self.block_access()
            }
            "SEXT_INREG" => self.narrower_width(),
            "ASSERT_SEXT" | "ASSERT_ZEXT" => self.narrower_width().and_then(|()| self.assertion()),
            "SMIN" | "SMAX" | "UMIN" | "UMAX" => require(
                !result.holds_pointers() || !self.enforces(changes::VERIFIER_OF_22),
                "Generic smin/smax/umin/umax does not support pointer operands",
            ),
            "PREFETCH" => {
                require(result.is_pointer(), "addr operand must be a pointer")?;
                self.is_within(1, 0..2, "rw operand must be an immediate 0-1")?;
                self.is_within(2, 0..4, "locality operand must be an immediate 0-3")?;
                self.is_within(3, 0..2, "cache type operand must be an immediate 0-1")
            }
            "UBSANTRAP" => self.is_within(0, -128..128, "Crash kind must be 8 bit wide"),
            "ASSERT_ALIGN" => {
                require(self.immediate(2) >= Some(1), "alignment immediate must be >= 1")
            }
            "BSWAP" => require(
                result.element_bits.is_multiple_of(16),
                "G_BSWAP size must be a multiple of 16 bits",
            ),
            "SBFX" | "UBFX" => {
                require(!result.is_vector(), "Bitfield extraction is not supported on vectors")
            }
            "SCMP" | "UCMP" | "LROUND" | "LLROUND" | "IS_FPCLASS" => {
                let message = "operand must not be a pointer type";
                require(!result.holds_pointers() && !first.holds_pointers(), message)?;
                same_lanes(result, first)?;
                match self.name {
                    "G_IS_FPCLASS" => {
                        self.is_within(2, 0..1024, "Incorrect floating-point class set")
                    }
                    "G_SCMP" | "G_UCMP" => require(
                        result.element_bits >= 2,
                        "Result type must be at least 2 bits wide",
                    ),
                    _ => Ok(()),
                }
            }
            "DYN_STACKALLOC" => {
                require(result.is_pointer(), "dst operand 0 must be a pointer type")?;
                require(first.is_scalar(), "src operand 1 must be a scalar reg type")?;
                require(self.immediate(2).is_some(), "src operand 2 must be an immediate type")
            }
            "JUMP_TABLE" | "BRJT" => {
                let is_table = self.printed(1) == Some(Printed::JumpTable);
                require(is_table, "source operand must be a jump table index")?;
                require(!self.ty(2).is_pointer(), "src operand 2 must be a scalar reg type")?;
                require(result.is_pointer(), "operand 0 must be a pointer type")
            }
            "CONSTANT_POOL" => require(
                self.printed(1) == Some(Printed::PoolConstant) && result.is_pointer(),
                "Src operand 1 must be a constant pool index, and the result a pointer",
            ),
            name if name.starts_with("VECREDUCE_") => {
                require(
                    !name.contains("_SEQ_") || (first.is_scalar() && self.ty(2).is_vector()),
                    "Sequential FADD/FMUL vector reduction requires a scalar and a vector",
                )?;
                require(result.is_scalar(), "Vector reduction requires a scalar destination type")
            }
            _ => Ok(()),
        }
    }

    fn narrower_width(&self) -> Check {
        let widths = 1..self.ty(1).element_bits.into();
        self.is_within(2, widths, "size must be at least 1 and less than source bit width")
    }

    /// The result of an assertion lives where its source does, if that has been decided.
    fn assertion(&self) -> Check {
        let (body, result, source) = (self.verifier.body, &self.operands[0], &self.operands[1]);
        let bank = body.bank_of(result);
        require(bank.is_none() || bank == body.bank_of(source), "cannot change register bank")?;
        require(
            body.class_of(result).is_none_or(|class| Some(class) == body.class_of(source)),
            "source and destination register classes must match",
        )
    }

    fn intrinsic(&self) -> Check {
        let named = self.operands.iter().find(|operand| !operand.is_def());
        if named.is_some_and(|operand| operand.is_printed(Printed::UnknownIntrinsic)) {
            return Ok(());
        }
        let intrinsic = named.and_then(Operand::as_intrinsic);
        let intrinsic = intrinsic.ok_or("G_INTRINSIC first src operand must be an intrinsic ID")?;
        if !self.enforces(changes::INTRINSIC_FORMS_KNOWN) {
            return Ok(());
        }
        match (self.name.ends_with("_W_SIDE_EFFECTS"), intrinsic.accesses_memory()) {
            (false, true) => Err("G_INTRINSIC used with intrinsic that accesses memory"),
            (true, false) => Err("G_INTRINSIC_W_SIDE_EFFECTS used with readnone intrinsic"),
            _ => match (self.name.starts_with("G_INTRINSIC_CONVERGENT"), intrinsic.is_convergent())
            {
                (false, true) => Err("G_INTRINSIC used with a convergent intrinsic"),
                (true, false) => Err("G_INTRINSIC_CONVERGENT used with a non-convergent intrinsic"),
                _ => Ok(()),
            },
        }
    }

    fn constant(&self) -> Check {
        require(!self.ty(0).is_vector(), "Instruction cannot use a vector result type")?;
        let bits = match (self.name, self.printed(1)) {
            ("G_CONSTANT", Some(Printed::Integer { bits })) => bits,
            ("G_FCONSTANT", Some(Printed::Float { bits })) => bits,
            ("G_CONSTANT", _) => return Err("G_CONSTANT operand must be cimm"),
            _ => return Err("G_FCONSTANT operand must be fpimm"),
        };
        require(self.ty(0).element_bits == bits, "inconsistent constant size")
    }

    fn access(&self) -> Check {
        require(self.ty(1).is_pointer(), "Generic memory instruction must access a pointer")?;
        let [memory] = self.memory else {
            return Err("Generic instruction accessing memory must have one mem operand");
        };
        let (value, accessed) = (self.ty(0), memory.ty);
        let fits = accessed.is_present() && accessed.bytes() <= value.bytes();
        if self.name == "G_STORE" {
            require(fits, "store memory size cannot exceed value size")?;
            let acquires = matches!(memory.ordering, "acquire" | "acq_rel");
            return require(!acquires, "atomic store cannot use acquire ordering");
        }
        if self.name == "G_LOAD" {
            require(fits, "load memory size cannot exceed result size")?;
            let fits_range = |bits| {
                accessed.element_type().agrees_with(Type::single(Element::Scalar, bits))
                    && value.is_scalar() == accessed.is_scalar()
                    && (!value.is_vector() || value.has_lanes_of(accessed))
            };
            require(
                !self.enforces(changes::CHECKS_RANGES) || memory.range_bits.is_none_or(fits_range),
                "range is incompatible with the result type",
            )?;
        } else {
            let is_narrower = fits && accessed.bits() < value.bits();
            require(is_narrower, "Generic extload must have a narrower memory type")?;
        }
        let releases = matches!(memory.ordering, "release" | "acq_rel");
        require(!releases, "atomic load cannot use release ordering")
    }

    fn block_access(&self) -> Check {
        let count =
            if matches!(self.name, "G_MEMSET" | "G_MEMSET_INLINE" | "G_BZERO") { 1 } else { 2 };
        require(self.memory.len() == count, "wrong number of memory operands")?;
        for (index, memory) in self.memory.iter().enumerate() {
            let is_right_way = (memory.stores, memory.loads) == (index == 0, index == 1);
            require(is_right_way, "wrong memory operand types")?;
            require(
                memory.ty.bytes() == self.memory[0].ty.bytes(),
                "inconsistent memory operand sizes",
            )?;
            require(self.ty(index).is_pointer(), "memory instruction operand must be a pointer")?;
            let space = Some(memory.address_space);
            require(self.ty(index).address_space() == space, "inconsistent address space")?;
        }
        let tail = self.immediate(self.operands.len() - 1);
        require(
            self.name.ends_with("_INLINE") || matches!(tail, Some(0 | 1)),
            "'tail' flag (last operand) must be an immediate 0 or 1",
        )
    }

    fn pointer(&self) -> Check {
        let (result, source, amount) = (self.ty(0), self.ty(1), self.ty(2));
        match self.name {
            "G_PTR_ADD" => {
                let space = source.address_space().ok_or("gep first operand must be a pointer")?;
                require(!amount.holds_pointers(), "gep offset operand must not be a pointer")?;
                require(
                    !self.enforces(changes::CHECKS_INDEX_WIDTHS)
                        || amount.element_bits == self.verifier.module.index_bits(space),
                    "gep offset operand must match index size for address space",
                )
            }
            "G_PTRMASK" => {
                require(result.holds_pointers(), "ptrmask result type must be a pointer")?;
                require(!amount.holds_pointers(), "ptrmask mask type must be an integer")?;
                same_lanes(result, amount)
            }
            "G_INTTOPTR" => {
                require(result.holds_pointers(), "inttoptr result type must be a pointer")?;
                require(!source.holds_pointers(), "inttoptr source type must not be a pointer")?;
                same_lanes(result, source)
            }
            "G_PTRTOINT" => {
                require(source.holds_pointers(), "ptrtoint source type must be a pointer")?;
                require(!result.holds_pointers(), "ptrtoint result type must not be a pointer")?;
                same_lanes(result, source)
            }
            _ => {
                let spaces = result.address_space().zip(source.address_space());
                let (to, from) = spaces.ok_or("addrspacecast types must be pointers")?;
                require(to != from, "addrspacecast must convert different address spaces")?;
                same_lanes(result, source)
            }
        }
    }

    fn merge(&self) -> Check {
        let (whole, part) = (self.ty(0), self.ty(1));
        let count = self.operands.len() as u64 - 1;
        require(
            self.all_agree(2..self.operands.len(), part),
            "source operand types are not homogeneous",
        )?;
        let builds_vector = whole.is_vector() && !part.is_vector();
        match self.name {
            "G_MERGE_VALUES" => {
                let message = "G_MERGE_VALUES cannot operate on vectors";
                require(!whole.is_vector() && !part.is_vector(), message)?;
                require(
                    whole.bits() == part.bits() * count,
                    "G_MERGE_VALUES result size is inconsistent",
                )
            }
            "G_CONCAT_VECTORS" => require(
                whole.is_vector()
                    && part.is_vector()
                    && count >= 2
                    && u64::from(whole.lanes) == u64::from(part.lanes) * count,
                "G_CONCAT_VECTOR num dest and source elements should match",
            ),
            "G_BUILD_VECTOR" => {
                require(
                    builds_vector,
                    "G_BUILD_VECTOR must produce a vector from scalar operands",
                )?;
                require(
                    whole.element_type().agrees_with(part),
                    "G_BUILD_VECTOR result element type must match source type",
                )?;
                let message = "G_BUILD_VECTOR must have an operand for each element";
                require(u64::from(whole.lanes) == count, message)
            }
            _ => require(
                builds_vector && part.element_bits > whole.element_bits,
                "G_BUILD_VECTOR_TRUNC source operand types are not larger than dest elt type",
            ),
        }
    }

    fn unmerge(&self) -> Check {
        let count = self.operands.len() - 1;
        let (part, whole) = (self.ty(0), self.ty(count));
        require(self.all_agree(1..count, part), "G_UNMERGE_VALUES destination types do not match")?;
        let keeps_elements = whole.is_vector()
            && (whole.holds_pointers() || whole.element_type().agrees_with(part.element_type()));
        require(
            whole.bits() == part.bits() * count as u64 && (!part.is_vector() || keeps_elements),
            "G_UNMERGE_VALUES source operand does not match destination operands",
        )
    }

    fn bit_field(&self) -> Check {
        let is_insert = self.name == "G_INSERT";
        let (whole, part) =
            if is_insert { (self.ty(0), self.ty(2)) } else { (self.ty(1), self.ty(0)) };
        let offset =
            self.immediate(2 + usize::from(is_insert)).ok_or("offset must be a constant")?;
        require(part.bits() < whole.bits(), "the part must be smaller than the whole register")?;
        require(
            i128::from(part.bits()) + i128::from(offset) <= whole.bits().into(),
            if is_insert {
                "insert writes past end of register"
            } else {
                "extract reads past end of register"
            },
        )
    }

    fn element(&self) -> Check {
        if !self.enforces(changes::CHECKS_INDEX_WIDTHS) {
            return Ok(());
        }
        let is_insert = self.name == "G_INSERT_VECTOR_ELT";
        let (element, index) = if is_insert { (2, 3) } else { (0, 2) };
        require(
            !is_insert || self.ty(0).agrees_with(self.ty(1)),
            "Destination type and vector type must match",
        )?;
        require(self.ty(1).is_vector(), "First source must be a vector")?;
        require(!self.ty(element).is_vector(), "Element type must be a scalar or pointer")?;
        require(self.ty(index).bits() == VECTOR_INDEX_BITS, "Index type must match VectorIdxTy")
    }

    fn shuffle(&self) -> Check {
        let Some(Printed::Shuffle { len, largest }) = self.printed(3) else {
            return Err("Incorrect mask operand type for G_SHUFFLE_VECTOR");
        };
        let (result, source) = (self.ty(0), self.ty(1));
        require(source.agrees_with(self.ty(2)), "Source operands must be the same type")?;
        require(
            result.element_type().agrees_with(source.element_type()),
            "G_SHUFFLE_VECTOR cannot change element type",
        )?;
        require(
            !self.enforces(changes::VERIFIER_OF_22) || (source.is_vector() && result.is_vector()),
            "G_SHUFFLE_VECTOR must have vector operands",
        )?;
        require(len == result.lanes.max(1).into(), "Wrong result type for shufflemask")?;
        require(largest < 2 * i32::from(source.lanes.max(1)), "Out of bounds shuffle index")
    }
}

fn same_lanes(one: Type, other: Type) -> Check {
    require(
        one.is_vector() == other.is_vector(),
        "operand types must be all-vector or all-scalar",
    )?;
    require(one.has_lanes_of(other), "operand types must preserve number of vector elements")
}

fn resize(result: Type, source: Type, extends: bool) -> Check {
    require(
        !result.holds_pointers() && !source.holds_pointers(),
        "Generic extend/truncate can not operate on pointers",
    )?;
    same_lanes(result, source)?;
    if extends {
        let message = "Generic extend has destination type no larger than source";
        return require(result.element_bits > source.element_bits, message);
    }
    let message = "Generic truncate has destination type no smaller than source";
    require(result.element_bits < source.element_bits, message)
}

fn bitcast(result: Type, source: Type) -> Check {
    require(
        result.is_pointer() == source.is_pointer(),
        "bitcast cannot convert between pointers and other types",
    )?;
    require(result.bits() == source.bits(), "bitcast sizes must match")?;
    let is_same = result.element == source.element && result.agrees_with(source);
    require(!is_same, "bitcast must change the type")
}
