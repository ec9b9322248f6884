//! Opcodes: their properties, and the operands that they take.

use std::sync::OnceLock;

use super::{Cache, Column, PhysicalRegister, RegisterClass, Table};

/// Names cut at each `_`, as a tree whose equal subtrees are shared. The first row has the place of
/// each column's root. Entries are `WORD:row`, `WORD=signature` for a last word, and `=signature`.
static NAMES: Table = Table(include_str!("../../../../data/mir/opcodes.txt"));
/// `results properties implicit-registers operands`, with `=` before an implicit result.
static SIGNATURES: Table = Table(include_str!("../../../../data/mir/signatures.txt"));
/// `name kind format tied-to early-clobber classes`, with one class or one for each mode.
static OPERANDS: Table = Table(include_str!("../../../../data/mir/operands.txt"));

/// Only the first column describes these.
const SHARED_PREFIXES: [&str; 2] = ["IMAGE_", "V_DUAL_"];

/// A fact about an opcode, as its letter in the table.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(in crate::mir) enum Property {
    Generic = b'g',
    TargetIndependent = b'x',
    Variadic = b'v',
    VariadicResults = b'd',
    Terminator = b't',
    Barrier = b'e',
    Branch = b'b',
    IndirectBranch = b'i',
    Return = b'r',
    Call = b'c',
    Loads = b'l',
    Stores = b's',
    Convergent = b'n',
    FixedInputs = b'u',
    FixedResults = b'w',
    /// It emits no code.
    Meta = b'm',
    ScalarUnit = b'S',
    ScalarMemory = b'M',
    TwoScalarSources = b'P',
    ShortConstant = b'K',
    Sdwa = b'W',
    Gathers = b'G',
    Samples = b'T',
    VectorAlu = b'V',
    Vop3 = b'E',
    Buffer = b'B',
    Image = b'I',
    Flat = b'F',
    Atomic = b'A',
    NeverUniform = b'N',
}

/// The opcodes that reading and printing treat specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::mir) enum Role {
    Phi,
    Copy,
    InlineAsm,
    Intrinsic,
    Debug,
    /// Some of its immediates are subregister indices.
    Subregisters,
    /// It defines a convergence token.
    Token,
    /// LLVM has rules for it that we do not.
    Unchecked,
    /// Not in the tables.
    Unknown,
    Other,
}

/// What may stand as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::mir) enum Expects {
    Anything,
    Register,
    Immediate,
    Target,
    /// A register whose type is shared by the operands with the same index.
    Typed(u8),
    RegisterOrLiteral,
    RegisterOrInlineConstant,
    InlineConstant,
    Literal,
}

/// Which constants fit in an operand without a literal.
#[derive(Clone, Copy, Debug)]
pub(in crate::mir) enum Format {
    Any,
    Never,
    SmallInteger,
    Half,
    Brain,
    Word,
    Double,
    /// The rest hold two values.
    Halves,
    EqualHalves,
    Brains,
    Words,
}

#[derive(Debug)]
pub(in crate::mir) struct OperandRule {
    /// As LLVM's descriptions call it, if the verifier needs to know.
    pub name: &'static str,
    pub expects: Expects,
    pub format: Format,
    pub tied_to: Option<u16>,
    pub is_early_clobber: bool,
    /// The titles of its classes. Decoding them is left until a register is checked.
    titles: &'static str,
    classes: [OnceLock<Option<&'static RegisterClass>>; 4],
}

impl OperandRule {
    fn at(place: &str) -> Option<&'static Self> {
        static CACHE: Cache<OperandRule> = Cache::new();
        CACHE.get(place.as_bytes(), || {
            let mut fields = OPERANDS.at(place)?.splitn(6, [' ']);
            let name = fields.next()?;
            let expects = match fields.next()? {
                "r" => Expects::Register,
                "i" => Expects::Immediate,
                "p" => Expects::Target,
                "s" => Expects::RegisterOrLiteral,
                "c" => Expects::RegisterOrInlineConstant,
                "b" => Expects::InlineConstant,
                "k" => Expects::Literal,
                other => other.parse().map_or(Expects::Anything, Expects::Typed),
            };
            let format = match fields.next()? {
                "n" => Format::Never,
                "i" => Format::SmallInteger,
                "h" => Format::Half,
                "b" => Format::Brain,
                "w" => Format::Word,
                "d" => Format::Double,
                "H" => Format::Halves,
                "S" => Format::EqualHalves,
                "B" => Format::Brains,
                "W" => Format::Words,
                _ => Format::Any,
            };
            let (tied_to, is_early_clobber) = (fields.next()?.parse().ok(), fields.next()? == "e");
            let (titles, classes) = (fields.next()?, Default::default());
            Some(Self { name, expects, format, tied_to, is_early_clobber, titles, classes })
        })
    }

    /// Whether the operand has a class, even one that the table leaves out.
    pub fn has_class(&self) -> bool {
        self.titles != "-"
    }

    pub fn class(&self, is_wave32: bool, aligns_tuples: bool) -> Option<&'static RegisterClass> {
        let mode = usize::from(is_wave32) + 2 * usize::from(aligns_tuples);
        *self.classes[mode].get_or_init(|| {
            RegisterClass::titled(self.titles.split(' ').take(mode + 1).last()?.as_bytes())
        })
    }

    /// Whether it holds one bit for each lane, and so is as wide as the wave.
    pub fn is_lane_mask(&self) -> bool {
        let bits = |is_wave32| self.class(is_wave32, false).map(|class| class.bits);
        bits(false) == Some(64) && bits(true) == Some(32)
    }
}

#[derive(Debug)]
pub(in crate::mir) struct Opcode {
    pub name: String,
    pub role: Role,
    pub result_count: usize,
    pub operands: Vec<&'static OperandRule>,
    /// Each register that it reads or, if true, writes without an explicit operand.
    pub implicit: Vec<(&'static PhysicalRegister, bool)>,
    properties: u64,
}

impl Opcode {
    /// Stands for an opcode that only `wavelit analyze` accepts.
    pub fn unknown() -> &'static Self {
        static UNKNOWN: Opcode = Opcode {
            name: String::new(),
            role: Role::Unknown,
            result_count: 0,
            operands: Vec::new(),
            implicit: Vec::new(),
            properties: bit(Property::Variadic as u8),
        };
        &UNKNOWN
    }

    pub fn named(name: &[u8], column: Column) -> Option<&'static Self> {
        static CACHES: [Cache<Opcode>; Column::COUNT] = [const { Cache::new() }; Column::COUNT];
        CACHES[column.0].get(name, || {
            let name = str::from_utf8(name).ok()?;
            let is_shared = SHARED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            Self::decode(name, signature(name, if is_shared { Column::DETAILED } else { column })?)
        })
    }

    /// The forms that an opcode has had, from the newest release to the oldest.
    pub fn in_any_release(name: &[u8]) -> impl Iterator<Item = &'static Self> {
        Column::NEWEST_FIRST.into_iter().filter_map(|column| Self::named(name, column))
    }

    /// Whether a name that the tables lack may be one processor's encoding of an opcode.
    pub fn may_exist(name: &[u8]) -> bool {
        let is_processor =
            |word: &[u8]| matches!(word, b"si" | b"ci" | b"vi") || word.starts_with(b"gfx");
        name.split(|&byte| byte == b'_').any(is_processor)
    }

    pub fn is(&self, property: Property) -> bool {
        self.properties & bit(property as u8) != 0
    }

    fn decode(name: &str, signature: &str) -> Option<Self> {
        let mut fields = signature.split_ascii_whitespace();
        let result_count = fields.next()?.parse().ok()?;
        let letters = fields.next()?.bytes().filter(u8::is_ascii_alphabetic);
        let properties = letters.fold(0, |bits, letter| bits | bit(letter));
        let implicit = fields.next()?.split([',', '-']).filter(|entry| !entry.is_empty());
        let implicit = implicit.filter_map(|entry| {
            let register = PhysicalRegister::named(entry.trim_start_matches('=').as_bytes())?;
            Some((register, entry.starts_with('=')))
        });
        let implicit = implicit.collect();
        let operands = fields.map(OperandRule::at).collect::<Option<_>>()?;
        Some(Self {
            name: name.into(),
            role: role_of(name),
            result_count,
            operands,
            implicit,
            properties,
        })
    }
}

const fn bit(letter: u8) -> u64 {
    1 << (letter - b'A')
}

fn signature(name: &str, column: Column) -> Option<&'static str> {
    let mut entries = NAMES.at(NAMES.0.split_ascii_whitespace().nth(column.0)?)?;
    let mut words = name.split(['_']).peekable();
    while let Some(word) = words.next() {
        match entry(entries, word)? {
            (":", place) => entries = NAMES.at(place)?,
            (_, place) => return SIGNATURES.at(place).filter(|_| words.peek().is_none()),
        }
    }
    SIGNATURES.at(entries.split_ascii_whitespace().next()?.strip_prefix('=')?)
}

/// The mark and the place that follow `word` in a row of the tree.
fn entry(entries: &'static str, word: &str) -> Option<(&'static str, &'static str)> {
    let bytes = entries.as_bytes();
    let start = memchr::memchr_iter(*word.as_bytes().first()?, bytes).find(|&start| {
        (start == 0 || bytes[start - 1] == b' ')
            && matches!(bytes.get(start + word.len()), Some(b':' | b'='))
            && bytes[start..].starts_with(word.as_bytes())
    })?;
    entries[start + word.len()..].split_ascii_whitespace().next()?.split_at_checked(1)
}

fn role_of(name: &str) -> Role {
    match name {
        "PHI" | "G_PHI" => Role::Phi,
        "COPY" | "WWM_COPY" => Role::Copy,
        "INLINEASM" | "INLINEASM_BR" => Role::InlineAsm,
        "G_INTRINSIC"
        | "G_INTRINSIC_W_SIDE_EFFECTS"
        | "G_INTRINSIC_CONVERGENT"
        | "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS" => Role::Intrinsic,
        "REG_SEQUENCE" | "INSERT_SUBREG" | "EXTRACT_SUBREG" | "SUBREG_TO_REG" => Role::Subregisters,
        "CONVERGENCECTRL_ANCHOR" | "CONVERGENCECTRL_ENTRY" | "CONVERGENCECTRL_LOOP" => Role::Token,
        "COPY_LANEMASK"
        | "PATCHPOINT"
        | "STATEPOINT"
        | "G_EXTRACT_SUBVECTOR"
        | "G_INSERT_SUBVECTOR"
        | "G_INVOKE_REGION_START"
        | "G_PTRAUTH_GLOBAL_VALUE"
        | "G_SPLAT_VECTOR"
        | "G_STEP_VECTOR"
        | "G_VSCALE" => Role::Unchecked,
        _ if name.starts_with("DBG_") => Role::Debug,
        _ => Role::Other,
    }
}
