//! A machine function as it was read. Its parts lie in flat arrays and borrow from the source.

use std::ops::Range;

use super::hardware::Hardware;
use super::inline_asm::Group;
use super::tables::{
    Bank, Opcode, PhysicalRegister, Property, RegisterClass, RegisterMask, Role, Subregister,
};
use super::types::Type;
use crate::gpu::Subtarget;
use crate::graph::{Block, Graph};
use crate::ir;
use crate::mir::model::document::{Node, Value};
use crate::support::id::{Id, IdVec, define_id};

define_id! {
    /// A virtual register, numbered by first mention as LLVM prints it.
    pub(in crate::mir) struct Virtual;
}

/// A range of one of a function's arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::mir) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

pub(in crate::mir) struct Function<'a> {
    pub document: Vec<Node<'a>>,
    /// Its counterpart in the IR module.
    pub global: ir::Global,
    pub subtarget: Subtarget,
    pub hardware: Hardware,
    pub body: Body<'a>,
    pub graph: Graph,
}

impl Function<'_> {
    pub fn header(&self) -> Value<'_> {
        Value::root(&self.document)
    }

    pub fn name(&self) -> &[u8] {
        self.header().get("name").text()
    }

    /// The alignment of the frame: the largest of those stated for it and for its objects.
    pub fn frame_alignment(&self) -> i128 {
        let is_in_frame = |o: &Value<'_>| matches!(o.get("stack-id").text(), b"" | b"default");
        let objects = self.stack_objects().filter(is_in_frame).map(|o| o.get("alignment"));
        let stated = self.header().get("frameInfo").get("maxAlignment");
        objects.chain([stated]).filter_map(Value::integer).fold(1, i128::max)
    }

    pub fn stack_objects(&self) -> impl Iterator<Item = Value<'_>> + Clone {
        self.header().get("stack").children().chain(self.header().get("fixedStack").children())
    }
}

#[derive(Default)]
pub(in crate::mir) struct Body<'a> {
    pub blocks: IdVec<Block, BlockData>,
    pub registers: IdVec<Virtual, VirtualData<'a>>,
    pub instructions: Vec<Instruction<'a>>,
    pub operands: Vec<Operand>,
    pub memory: Vec<MemoryOperand>,
    /// Each successor with its weight.
    pub successors: Vec<(Block, u32)>,
    /// Each with the lanes that are live.
    pub live_ins: Vec<(&'static PhysicalRegister, u64)>,
    /// The printed form of whatever is neither analyzed nor checked further.
    pub texts: Vec<u8>,
    /// The virtual registers that the `registers` and `liveins` keys name, by their number there.
    pub declared: Vec<(u32, Virtual)>,
}

impl<'a> Body<'a> {
    pub fn instructions_of(&self, block: Block) -> &[Instruction<'a>] {
        &self.instructions[self.blocks[block].instructions.range()]
    }

    pub fn operands_of(&self, instruction: &Instruction<'_>) -> &[Operand] {
        &self.operands[instruction.operands.range()]
    }

    pub fn memory_of(&self, instruction: &Instruction<'_>) -> &[MemoryOperand] {
        &self.memory[instruction.memory.range()]
    }

    pub fn text(&self, span: Span) -> &[u8] {
        &self.texts[span.range()]
    }

    /// The type of a virtual register operand. Other operands have none.
    pub fn type_of(&self, operand: &Operand) -> Type {
        operand.as_virtual().map(|register| self.registers[register].ty).unwrap_or_default()
    }

    pub fn class_of(&self, operand: &Operand) -> Option<&'static RegisterClass> {
        match self.registers[operand.as_virtual()?].home {
            Home::Class(class) => Some(class),
            _ => None,
        }
    }

    /// The size of a register operand, or of the part that it names.
    pub fn bits_read_by(&self, operand: &Operand) -> Option<u64> {
        match (operand.kind, self.type_of(operand)) {
            (OperandKind::Physical(register), _) => Some(register.bits()),
            (OperandKind::Virtual(_, Some(part)), _) => Some(part.units.bits()),
            (_, ty) if ty.is_present() => Some(ty.bits()),
            _ => self.class_of(operand).map(|class| class.bits),
        }
    }

    pub fn bank_of(&self, operand: &Operand) -> Option<Bank> {
        match operand.kind {
            OperandKind::Virtual(register, _) => self.registers[register].bank(),
            OperandKind::Physical(register) => Some(register.units.bank()),
            _ => None,
        }
    }

    /// A register that breaks SSA form: it is written twice, or in part.
    pub fn register_outside_ssa(&self) -> Option<&VirtualData<'a>> {
        self.registers.iter().find(|register| register.def_count > 1 || register.is_written_in_part)
    }

    /// The blocks that instructions name, and then the next one unless a barrier ends the block.
    pub fn implied_successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let is_outer = |instruction: &&Instruction<'_>| !instruction.is_bundled;
        let named = (self.instructions_of(block).iter().filter(is_outer))
            .filter(|instruction| instruction.opcode.role != Role::Phi)
            .flat_map(|instruction| self.operands_of(instruction))
            .filter_map(Operand::as_block);
        let last = self.blocks[block].instructions.range().rfind(|&index| {
            let instruction = &self.instructions[index];
            is_outer(&instruction) && instruction.opcode.role != Role::Debug
        });
        let ends = last.is_some_and(|last| self.bundle_is(last, Property::Barrier));
        named.chain(self.block_after(block).filter(|_| !ends))
    }

    pub fn block_after(&self, block: Block) -> Option<Block> {
        (block.index() + 1 < self.blocks.len()).then(|| Block::new(block.index() + 1))
    }

    /// Whether an instruction has a property. The head of a bundle has those of its members.
    pub fn bundle_is(&self, index: usize, property: Property) -> bool {
        let head = &self.instructions[index];
        let mut members = self.instructions[index + 1..].iter().take_while(|next| next.is_bundled);
        head.opcode.is(property)
            || (!head.is_bundled && members.any(|member| member.opcode.is(property)))
    }
}

#[derive(Default)]
pub(in crate::mir) struct BlockData {
    pub offset: usize,
    /// What follows the number: `.name`, ` (%ir-block.0)` or nothing.
    pub ir_name: Span,
    /// Its other attributes, with commas between them.
    pub attributes: Span,
    pub instructions: Span,
    pub successors: Span,
    pub lists_successors: bool,
    pub live_ins: Span,
    /// A landing pad or a target of inline assembly, which no branch need name.
    pub is_entered_indirectly: bool,
    pub call_frame_size: u32,
    /// An attribute whose rules the verifier does not know.
    pub unchecked_attribute: Option<&'static str>,
}

/// Where a virtual register lives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::mir) enum Home {
    Undeclared,
    /// `_`
    Unassigned,
    Bank(Bank),
    Class(&'static RegisterClass),
}

impl Home {
    pub fn name(self) -> &'static str {
        match self {
            Self::Undeclared | Self::Unassigned => "_",
            Self::Bank(bank) => bank.name(),
            Self::Class(class) => &class.name,
        }
    }
}

pub(in crate::mir) struct VirtualData<'a> {
    /// As the source spells it, without the `%`.
    pub spelling: &'a [u8],
    pub offset: usize,
    pub home: Home,
    pub ty: Type,
    pub def_count: u32,
    /// The first and the last instruction that write it.
    pub writers: Option<(u32, u32)>,
    pub is_written_in_part: bool,
}

impl VirtualData<'_> {
    pub fn is_named(&self) -> bool {
        !self.spelling.first().is_some_and(u8::is_ascii_digit)
    }

    pub fn bank(&self) -> Option<Bank> {
        match self.home {
            Home::Undeclared | Home::Unassigned => None,
            Home::Bank(bank) => Some(bank),
            Home::Class(class) if class.bank == Bank::Sgpr && self.ty.is_boolean() => {
                Some(Bank::Vcc)
            }
            Home::Class(class) => Some(class.bank),
        }
    }

    /// The one instruction that writes it.
    pub fn only_writer(&self) -> Option<usize> {
        self.writers.filter(|(first, last)| first == last).map(|(first, _)| first as usize)
    }
}

/// The flags that may precede an opcode, in the order that they are printed.
pub(in crate::mir) const INSTRUCTION_FLAGS: [&str; 22] = [
    "frame-setup",
    "frame-destroy",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nuw",
    "nsw",
    "exact",
    "nofpexcept",
    "unpredictable",
    "noconvergent",
    "nneg",
    "disjoint",
    "nusw",
    "samesign",
    "inbounds",
    "lr-split",
    "nonnull",
];

pub(in crate::mir) struct Instruction<'a> {
    pub offset: u32,
    pub name: &'a str,
    pub opcode: &'static Opcode,
    /// One bit for each of [`INSTRUCTION_FLAGS`].
    pub flags: u32,
    /// It is inside a bundle, whose head comes before it.
    pub is_bundled: bool,
    pub operands: Span,
    pub memory: Span,
    /// Symbols and metadata that follow the operands, with commas between them.
    pub annotations: Span,
    /// Its `debug-instr-number`, or zero.
    pub debug_number: u32,
    pub location: Option<ir::Node>,
}

impl Instruction<'_> {
    pub const UNPREDICTABLE: u32 = 1 << 13;
    pub const NO_CONVERGENT: u32 = 1 << 14;
    pub const NO_UNSIGNED_SIGNED_WRAP: u32 = 1 << 17;
}

#[derive(Clone, Copy, Debug)]
pub(in crate::mir) struct Operand {
    pub kind: OperandKind,
    pub offset: u32,
    pub flags: Flag,
    /// The result that must share this operand's register.
    pub tied_to: Option<u16>,
    /// The text `target-flags(...) `.
    pub target_flags: Span,
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)] // A tag of its own is quicker to test than one hidden in a field.
pub(in crate::mir) enum OperandKind {
    Virtual(Virtual, Option<&'static Subregister>),
    Physical(&'static PhysicalRegister),
    NoRegister,
    Immediate(i64),
    Block(Block),
    Intrinsic(ir::Intrinsic),
    /// The word that opens a group of inline assembly's operands.
    AsmGroup(Group),
    Mask(&'static RegisterMask),
    Printed(Printed, Span),
}

/// The operands that are kept as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::mir) enum Printed {
    Integer { bits: u32 },
    Float { bits: u32 },
    Shuffle { len: u32, largest: i32 },
    UnknownIntrinsic,
    Counters,
    StackObject,
    Global,
    ExternalSymbol,
    Symbol,
    PoolConstant,
    JumpTable,
    Metadata,
    CustomMask,
    Other,
}

bitflags::bitflags! {
    /// The flags of a register operand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(in crate::mir) struct Flag: u16 {
        const DEF = 1;
        const IMPLICIT = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILLED = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        const DEBUG = 1 << 8;
    }
}

impl Operand {
    pub fn has(&self, flags: Flag) -> bool {
        self.flags.intersects(flags)
    }

    pub fn is_def(&self) -> bool {
        self.has(Flag::DEF)
    }

    pub fn is_implicit(&self) -> bool {
        self.has(Flag::IMPLICIT)
    }

    pub fn is_register(&self) -> bool {
        use OperandKind::{NoRegister, Physical, Virtual};
        matches!(self.kind, Virtual(..) | Physical(_) | NoRegister)
    }

    /// Whether the register's value matters. Writing a part keeps, and so reads, the rest.
    pub fn reads_register(&self) -> bool {
        self.is_register()
            && !self.has(Flag::UNDEF | Flag::INTERNAL)
            && (!self.is_def() || self.subregister().is_some())
    }

    /// Whether the flag is set on a physical register, and the opcode does not overrule it.
    pub fn is_renamable(&self, opcode: &Opcode) -> bool {
        let fixed = if self.is_def() { Property::FixedResults } else { Property::FixedInputs };
        self.has(Flag::RENAMABLE) && self.as_physical().is_some() && !opcode.is(fixed)
    }

    pub fn is_printed(&self, wanted: Printed) -> bool {
        matches!(self.kind, OperandKind::Printed(kind, _) if kind == wanted)
    }

    pub fn is_physical(&self, name: &str) -> bool {
        self.as_physical().is_some_and(|register| &*register.name == name)
    }

    pub fn as_virtual(&self) -> Option<Virtual> {
        match self.kind {
            OperandKind::Virtual(register, _) => Some(register),
            _ => None,
        }
    }

    pub fn as_physical(&self) -> Option<&'static PhysicalRegister> {
        match self.kind {
            OperandKind::Physical(register) => Some(register),
            _ => None,
        }
    }

    pub fn as_immediate(&self) -> Option<i64> {
        match self.kind {
            OperandKind::Immediate(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_block(&self) -> Option<Block> {
        match self.kind {
            OperandKind::Block(block) => Some(block),
            _ => None,
        }
    }

    pub fn as_intrinsic(&self) -> Option<ir::Intrinsic> {
        match self.kind {
            OperandKind::Intrinsic(intrinsic) => Some(intrinsic),
            _ => None,
        }
    }

    pub fn subregister(&self) -> Option<&'static Subregister> {
        match self.kind {
            OperandKind::Virtual(_, part) => part,
            _ => None,
        }
    }

    /// Whether both name one register, whatever part of it.
    pub fn shares_register_with(&self, other: &Self) -> bool {
        (self.as_virtual(), self.as_physical()) == (other.as_virtual(), other.as_physical())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::mir) struct MemoryOperand {
    pub loads: bool,
    pub stores: bool,
    /// `acquire` and the like, or empty.
    pub ordering: &'static str,
    /// Absent for `unknown-size`.
    pub ty: Type,
    pub address_space: u32,
    /// The width of the integers in its `!range`.
    pub range_bits: Option<u32>,
    pub text: Span,
}
