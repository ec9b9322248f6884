//! Instructions, and what they are made of.

use std::ops::Range;

use super::attribute::Attributes;
use super::constant::Const;
use super::convention::Convention;
use super::keyword::keywords;
use super::metadata::{Metadata, Node};
use super::text::Symbol;
use super::types::{NumberList, Type};
use crate::support::id::define_id;

keywords! {
    /// Every instruction. Terminators, binary operators and casts each stand together.
    pub enum Opcode {
        Ret = b"ret", Br = b"br", Switch = b"switch", IndirectBr = b"indirectbr",
        Invoke = b"invoke", CallBr = b"callbr", Resume = b"resume", CleanupRet = b"cleanupret",
        CatchRet = b"catchret", CatchSwitch = b"catchswitch", Unreachable = b"unreachable",
        Add = b"add", Sub = b"sub", Mul = b"mul", Shl = b"shl", UDiv = b"udiv", SDiv = b"sdiv",
        LShr = b"lshr", AShr = b"ashr", URem = b"urem", SRem = b"srem", And = b"and", Or = b"or",
        Xor = b"xor", FAdd = b"fadd", FSub = b"fsub", FMul = b"fmul", FDiv = b"fdiv", FRem = b"frem",
        Trunc = b"trunc", ZExt = b"zext", SExt = b"sext", FpTrunc = b"fptrunc", FpExt = b"fpext",
        FpToUi = b"fptoui", FpToSi = b"fptosi", UiToFp = b"uitofp", SiToFp = b"sitofp",
        PtrToInt = b"ptrtoint", PtrToAddr = b"ptrtoaddr", IntToPtr = b"inttoptr",
        BitCast = b"bitcast", AddrSpaceCast = b"addrspacecast",
        FNeg = b"fneg", Freeze = b"freeze", ICmp = b"icmp", FCmp = b"fcmp", Select = b"select",
        Phi = b"phi", Call = b"call", VaArg = b"va_arg", Alloca = b"alloca", Load = b"load",
        Store = b"store", Fence = b"fence", CmpXchg = b"cmpxchg", AtomicRmw = b"atomicrmw",
        GetElementPtr = b"getelementptr", ExtractElement = b"extractelement",
        InsertElement = b"insertelement", ShuffleVector = b"shufflevector",
        ExtractValue = b"extractvalue", InsertValue = b"insertvalue", LandingPad = b"landingpad",
        CatchPad = b"catchpad", CleanupPad = b"cleanuppad",
    }
}

impl Opcode {
    pub fn is_terminator(self) -> bool {
        self <= Self::Unreachable
    }

    pub fn is_binary(self) -> bool {
        (Self::Add..=Self::FRem).contains(&self)
    }

    pub fn is_float_binary(self) -> bool {
        (Self::FAdd..=Self::FRem).contains(&self)
    }

    pub fn is_cast(self) -> bool {
        (Self::Trunc..=Self::AddrSpaceCast).contains(&self)
    }

    /// Whether the result depends on nothing but the operands.
    pub fn is_pure(self) -> bool {
        self.is_binary()
            || self.is_cast()
            || matches!(self, Self::FNeg | Self::ICmp | Self::FCmp | Self::Select)
            || (Self::GetElementPtr..=Self::InsertValue).contains(&self)
    }

    /// Whether this begins a block that only unwinding reaches.
    pub fn is_pad(self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchPad | Self::CleanupPad | Self::CatchSwitch)
    }
}

keywords! {
    /// The conditions of `icmp` and `fcmp`. Those from `Ugt` to `Ule` serve both.
    pub enum Predicate {
        Eq = b"eq", Ne = b"ne", Sgt = b"sgt", Sge = b"sge", Slt = b"slt", Sle = b"sle",
        Ugt = b"ugt", Uge = b"uge", Ult = b"ult", Ule = b"ule",
        False = b"false", Oeq = b"oeq", Ogt = b"ogt", Oge = b"oge", Olt = b"olt", Ole = b"ole",
        One = b"one", Ord = b"ord", Uno = b"uno", Ueq = b"ueq", Une = b"une", True = b"true",
    }
}

keywords! {
    /// The orderings of atomic instructions.
    pub enum Ordering {
        Unordered = b"unordered", Monotonic = b"monotonic", Acquire = b"acquire",
        Release = b"release", AcquireRelease = b"acq_rel", Sequential = b"seq_cst",
    }
}

keywords! {
    /// The operations of `atomicrmw`. Those on floats come last.
    pub enum Update {
        Xchg = b"xchg", Add = b"add", Sub = b"sub", And = b"and", Nand = b"nand", Or = b"or",
        Xor = b"xor", Max = b"max", Min = b"min", UMax = b"umax", UMin = b"umin",
        UIncWrap = b"uinc_wrap", UDecWrap = b"udec_wrap", USubCond = b"usub_cond",
        USubSat = b"usub_sat", FAdd = b"fadd", FSub = b"fsub", FMax = b"fmax", FMin = b"fmin",
        FMaximum = b"fmaximum", FMinimum = b"fminimum", FMaximumNum = b"fmaximumnum",
        FMinimumNum = b"fminimumnum",
    }
}

impl Update {
    pub fn is_on_floats(self) -> bool {
        self >= Self::FAdd
    }
}

keywords! {
    /// What may stand before `call`.
    pub enum Tail { May = b"tail", Must = b"musttail", Never = b"notail", }
}

keywords! {
    /// The debug records, which are written after a `#`.
    pub enum RecordKind {
        Value = b"dbg_value", Declare = b"dbg_declare", DeclareValue = b"dbg_declare_value",
        Assign = b"dbg_assign", Label = b"dbg_label",
    }
}

bitflags::bitflags! {
    /// The keywords that follow an opcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const REASSOCIATE = 1;
        const NO_NANS = 1 << 1;
        const NO_INFINITIES = 1 << 2;
        const NO_SIGNED_ZEROS = 1 << 3;
        const RECIPROCAL = 1 << 4;
        const CONTRACT = 1 << 5;
        const APPROXIMATE = 1 << 6;
        const FAST_MATH = 0x7f;
        const NUSW = 1 << 7;
        const INBOUNDS = 1 << 8 | Self::NUSW.bits();
        const NUW = 1 << 9;
        const NSW = 1 << 10;
        const EXACT = 1 << 11;
        const DISJOINT = 1 << 12;
        const NNEG = 1 << 13;
        const SAMESIGN = 1 << 14;
        const ATOMIC = 1 << 15;
        const WEAK = 1 << 16;
        const VOLATILE = 1 << 17;
        const ELEMENTWISE = 1 << 18;
        const INALLOCA = 1 << 19;
        const SWIFTERROR = 1 << 20;
        /// Of a `landingpad`, where it is written after the type.
        const CLEANUP = 1 << 21;
        /// Of a `catchswitch` whose first label is where it unwinds to.
        const UNWINDS = 1 << 22;
        const NONNULL = 1 << 23;
    }
}

impl Flags {
    /// In the order that they print, each group before its members.
    pub const NAMES: [(&[u8], Self); 23] = [
        (b"fast", Self::FAST_MATH),
        (b"reassoc", Self::REASSOCIATE),
        (b"nnan", Self::NO_NANS),
        (b"ninf", Self::NO_INFINITIES),
        (b"nsz", Self::NO_SIGNED_ZEROS),
        (b"arcp", Self::RECIPROCAL),
        (b"contract", Self::CONTRACT),
        (b"afn", Self::APPROXIMATE),
        (b"inbounds", Self::INBOUNDS),
        (b"nusw", Self::NUSW),
        (b"nuw", Self::NUW),
        (b"nsw", Self::NSW),
        (b"exact", Self::EXACT),
        (b"disjoint", Self::DISJOINT),
        (b"nneg", Self::NNEG),
        (b"samesign", Self::SAMESIGN),
        (b"nonnull", Self::NONNULL),
        (b"atomic", Self::ATOMIC),
        (b"weak", Self::WEAK),
        (b"volatile", Self::VOLATILE),
        (b"elementwise", Self::ELEMENTWISE),
        (b"inalloca", Self::INALLOCA),
        (b"swifterror", Self::SWIFTERROR),
    ];

    #[inline]
    pub fn named(word: &[u8]) -> Option<Self> {
        // Nearly always the word is a type, which this rules out before any search.
        if !matches!(word, [_, b'a'..=b'z', _, ..]) || word == b"ptr" || word == b"float" {
            return None;
        }
        Self::NAMES.iter().find(|(name, _)| *name == word).map(|&(_, flag)| flag)
    }
}

define_id! {
    /// An argument, a block's label or an instruction's result. Arguments come first.
    pub struct Local;
}

define_id! {
    /// What a `call`, `invoke` or `callbr` has besides operands.
    pub struct CallSite;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Local(Local),
    Constant(Const),
    Metadata(Metadata),
}

impl Operand {
    pub fn local(self) -> Option<Local> {
        if let Self::Local(local) = self { Some(local) } else { None }
    }

    pub fn node(self) -> Option<Node> {
        if let Self::Metadata(metadata) = self { metadata.node() } else { None }
    }

    pub fn constant(self) -> Option<Const> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }
}

/// A run of items in one of a body's arrays.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// Appends `items` to `array`, and says where they went.
    pub fn append<T>(array: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = array.len();
        array.extend(items);
        Self::new(start..array.len())
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One instruction.
///
/// Operands are in the order of the text, except that a call's callee comes first, and so does the
/// unwind label among the labels of a `catchswitch`. A terminator's labels are its successors.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub flags: Flags,
    pub ty: Type,
    pub result: Option<Local>,
    pub operands: Span,
    pub detail: Detail,
    pub attachments: Span,
    /// The debug records that stand before it.
    pub records: Span,
    pub offset: u32,
}

impl Instruction {
    /// An instruction that has nothing yet but its opcode.
    pub fn new(opcode: Opcode, ty: Type, offset: u32) -> Self {
        let none = Span::default();
        let (flags, detail) = (Flags::empty(), Detail::None);
        Self {
            opcode,
            flags,
            ty,
            result: None,
            operands: none,
            detail,
            attachments: none,
            records: none,
            offset,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Detail {
    None,
    Compare(Predicate),
    /// What a `getelementptr` indexes.
    Address(Type),
    /// The indices of an `extractvalue` or `insertvalue`.
    Members(NumberList),
    Allocation {
        ty: Type,
        alignment: Alignment,
    },
    Access(MemoryAccess),
    Call(CallSite),
}

/// A power of two, as its exponent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alignment(u8);

impl Alignment {
    pub fn at_least(bytes: u64) -> Self {
        Self(bytes.checked_next_power_of_two().map_or(63, u64::trailing_zeros) as u8)
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }
}

/// How a `load`, `store`, `fence`, `cmpxchg` or `atomicrmw` accesses memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryAccess {
    pub alignment: Alignment,
    pub update: Option<Update>,
    pub ordering: Option<Ordering>,
    pub failure_ordering: Option<Ordering>,
    pub scope: Option<Symbol>,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// A function type.
    pub signature: Type,
    pub convention: Convention,
    pub tail: Option<Tail>,
    pub attributes: Attributes,
    pub argument_count: u32,
    pub bundles: Span,
}

/// An operand bundle. Its operands follow the call's arguments.
#[derive(Clone, Copy, Debug)]
pub struct Bundle {
    pub tag: Symbol,
    pub operand_count: u32,
}

/// A debug record, whose operands are all metadata.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub kind: RecordKind,
    pub operands: Span,
}
