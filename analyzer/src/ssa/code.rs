//! What a function's instructions compute, for the analyses that need more than uses and seeds.
//!
//! Only IR under sound rules has this. There, each instruction defines exactly one value.

use super::{Inst, Seed, Value};
use crate::support::id::{IdVec, Lists};

/// The threads among which a value is asked to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Level {
    /// Those of one wave that share y and z. It serves strides, and assumes that no index wraps.
    Row,
    Wave,
    Group,
}

/// What is known of the work-groups that run a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    pub sizes: Option<[u32; 3]>,
    /// No group is narrower than `sizes`, as OpenCL 2.0 lets the last one be.
    pub is_full: bool,
    pub most_threads: Option<u32>,
    pub wave_size: Option<u32>,
    /// The function also computes in lanes that hold no thread.
    pub is_whole_wave: bool,
}

impl Launch {
    /// Larger shapes are not reasoned about.
    pub const MOST_THREADS: u64 = 4096;

    pub fn threads(self) -> Option<u32> {
        self.sizes.map(|sizes| sizes.iter().product()).or(self.most_threads)
    }

    pub fn is_one_wave(self) -> bool {
        self.threads().zip(self.wave_size).is_some_and(|(threads, wave)| threads <= wave)
    }

    pub fn without_shape(self) -> Self {
        Self { sizes: None, is_full: false, ..self }
    }
}

/// The meaning of one function.
pub(crate) struct Code {
    pub launch: Launch,
    pub is_kernel: bool,
    /// Code that we cannot see may call it.
    pub is_exported: bool,
    /// The linker may choose another body.
    pub is_replaceable: bool,
    /// The address of one of its locals may end up in memory.
    pub leaks_locals: bool,
    pub types: IdVec<Value, ValueType>,
    /// The arguments that point to a private copy which may be written, whatever a caller passes.
    pub private_arguments: Vec<bool>,
    pub ops: IdVec<Inst, Op>,
    pub terms: Lists<Inst, Term>,
    /// The counterparts of the function's own seeds, which are for a wave.
    pub group_seeds: IdVec<Inst, Seed>,
    pub needs: Vec<Need>,
    pub accesses: Vec<Access>,
}

#[derive(Clone, Copy)]
pub(crate) struct ValueType {
    /// The width of an integer or a pointer. 0 for anything else, and above 64 bits.
    pub bits: u8,
    pub space: Space,
}

/// What a pointer's type says of its target. Other types count as generic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    /// An address names the same bytes for the whole work-group.
    Shared,
    /// Each thread has its own bytes at an address.
    Private,
    Generic,
}

/// An operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Term {
    Value(Value),
    /// Sign-extended from its width.
    Number(i64),
    /// Any other constant.
    Constant {
        may_be_private: bool,
    },
}

/// An operation, with the terms that it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    /// Known only by its seeds.
    Other,
    Copy,
    Binary(Binary),
    /// With the width of its terms.
    Compare(Comparison, u8),
    Resize {
        from: u8,
        is_signed: bool,
    },
    Select,
    /// Some of the bytes of its terms.
    Mixture,
    /// Its inputs, apart from `undef`.
    Phi,
    /// A pointer, then pairs of an index and its scale in bytes.
    Address,
    /// Its term, if it has one, is the dimension.
    Query(Query),
    /// The number of lanes below this one among these 32, plus its term.
    LanesBelow {
        first: u32,
    },
    /// A mask of lanes that are active.
    Ballot,
    /// PTX's `shfl.idx`. Its seeds hold only if its term says that the warp is one segment.
    Broadcast,
    /// The address of a local variable.
    Local,
    /// Its term is the pointer. The host wrote what is constant.
    Load {
        is_constant: bool,
    },
    /// With the callee's index. Each argument that is a value has a `Copy` or the like of its own.
    Call(usize),
    Return,
    /// Ends the thread.
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    Shl,
    UDiv,
    SDiv,
    LShr,
    AShr,
    URem,
    SRem,
    And,
    Or,
    Xor,
}

/// `>` and `>=` are these with the terms exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less { is_signed: bool },
    AtMost { is_signed: bool },
}

/// A question about the launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Query {
    ThreadId,
    /// OpenCL's, which includes an offset that the host chooses.
    GlobalId,
    GroupId,
    GroupSize,
    /// The size that was asked for, even in a narrower last group.
    EnqueuedSize,
    Lane,
    WaveSize,
}

/// An instruction that is only right if all threads of a wave or a group run it together.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub inst: Inst,
    pub level: Level,
    pub collective: Collective,
    pub proviso: Proviso<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Collective {
    Barrier,
    Shuffle,
    Vote,
    /// A reduction, a scan, a broadcast or a copy.
    Other,
}

/// When a [`Need`] holds.
#[derive(Clone, Copy)]
pub(crate) enum Proviso<T> {
    Always,
    /// This mask of the threads that take part is known to name all.
    FullMask(T),
    /// This lane to read from was not chosen with the help of a ballot.
    BlindLane(T),
}

/// A load, a store or an atomic update of memory that is not known to be private.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub inst: Inst,
    pub pointer: Term,
    pub bytes: u64,
}

/// The low bits of a number.
pub(crate) fn wrapped(number: u64, bits: u8) -> u64 {
    number & u64::MAX.unbounded_shr(64 - u32::from(bits))
}

pub(crate) fn signed(number: u64, bits: u8) -> i64 {
    let unused = 64 - u32::from(bits.max(1));
    (number << unused) as i64 >> unused
}

impl Binary {
    /// Where the result is undefined it still depends on the operands, as it would on a GPU.
    pub fn apply(self, left: u64, right: u64, bits: u8) -> u64 {
        let (signed_left, signed_right) = (signed(left, bits), signed(right, bits));
        let amount = right % u64::from(bits.max(1));
        let result = match self {
            Self::Add => left.wrapping_add(right),
            Self::Sub => left.wrapping_sub(right),
            Self::Mul => left.wrapping_mul(right),
            Self::Shl => left << amount,
            Self::LShr => left >> amount,
            Self::AShr => (signed_left >> amount) as u64,
            Self::UDiv => left.checked_div(right).unwrap_or(left),
            Self::URem => left.checked_rem(right).unwrap_or(left),
            Self::SDiv => signed_left.checked_div(signed_right).unwrap_or(signed_left) as u64,
            Self::SRem => signed_left.checked_rem(signed_right).unwrap_or(signed_left) as u64,
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
        };
        wrapped(result, bits)
    }
}

impl Comparison {
    pub fn apply(self, left: u64, right: u64, bits: u8) -> bool {
        let order = |is_signed| match is_signed {
            true => signed(left, bits).cmp(&signed(right, bits)),
            false => left.cmp(&right),
        };
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less { is_signed } => order(is_signed).is_lt(),
            Self::AtMost { is_signed } => order(is_signed).is_le(),
        }
    }
}
