//! Physical registers, subregister indices and register masks.
//!
//! Every register is a range of 16-bit units in one space, so overlap and nesting are arithmetic.

use super::{Bank, Cache, Column, Table, is_lower_case};
use crate::support::digits::decimal;

/// `name first-unit units reserved` for registers outside the files, and `@units` for their tuples.
static REGISTERS: Table = Table(include_str!("../../../../data/mir/registers.txt"));
/// `name number first-bit bits`, and `#number name`
static SUBREGISTERS: Table = Table(include_str!("../../../../data/mir/subregisters.txt"));
/// `name@release preserved-units|printed-text`
static MASKS: Table = Table(include_str!("../../../../data/mir/masks.txt"));

const FIRST_AGPR: u16 = 2048;
const FIRST_SGPR: u16 = 2560;
const FIRST_TTMP: u16 = 2816;
const FIRST_SPECIAL: u16 = 2880;
/// Each register file, with its first unit and the next one's.
const FILES: [(&str, u16, u16); 4] = [
    ("vgpr", 0, FIRST_AGPR),
    ("agpr", FIRST_AGPR, FIRST_SGPR),
    ("sgpr", FIRST_SGPR, FIRST_TTMP),
    ("ttmp", FIRST_TTMP, FIRST_SPECIAL),
];

/// A range of 16-bit units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::mir) struct Units {
    pub start: u16,
    pub len: u16,
}

impl Units {
    /// More than any register reaches.
    pub const LIMIT: usize = 4096;
    /// `$sgpr34`
    pub const BASE_POINTER: Self = Self { start: FIRST_SGPR + 2 * 34, len: 2 };

    pub fn indices(self) -> std::ops::Range<usize> {
        usize::from(self.start)..usize::from(self.end())
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end() <= self.end()
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end() && other.start < self.end()
    }

    pub fn bank(self) -> Bank {
        match self.start {
            ..FIRST_AGPR => Bank::Vgpr,
            FIRST_AGPR..FIRST_SGPR => Bank::Agpr,
            _ => Bank::Sgpr,
        }
    }

    /// The number, within its file, of its last register.
    pub fn last_index(self) -> u16 {
        let file = FILES.iter().rfind(|&&(_, first, _)| first <= self.start);
        (self.end() - 1 - file.map_or(0, |&(_, first, _)| first)) / 2
    }

    pub fn bits(self) -> u64 {
        u64::from(self.len) * 16
    }

    fn end(self) -> u16 {
        self.start + self.len
    }
}

/// Registers of one length at even steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub len: u16,
    pub first: u16,
    pub last: u16,
    pub step: u16,
}

impl Run {
    pub fn parse_list(text: &str) -> Option<Vec<Self>> {
        let parse = |run: &str| {
            let mut numbers = run.as_bytes().split(|&byte| byte == b':');
            let mut next = || decimal(numbers.next()?)?.try_into().ok();
            Some(Self { len: next()?, first: next()?, last: next()?, step: next()? })
        };
        text.split_ascii_whitespace().map(parse).collect()
    }

    pub fn has(self, units: Units) -> bool {
        units.len == self.len
            && (self.first..=self.last).contains(&units.start)
            && (units.start - self.first).is_multiple_of(self.step)
    }

    pub fn members(self) -> impl Iterator<Item = Units> {
        let starts = (self.first..=self.last).step_by(self.step.into());
        starts.map(move |start| Units { start, len: self.len })
    }
}

#[derive(Debug)]
pub(in crate::mir) struct PhysicalRegister {
    /// Without the `$`.
    pub name: Box<str>,
    pub units: Units,
    /// No function allocates it, so it can be read without being written.
    pub is_always_reserved: bool,
}

impl PhysicalRegister {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        static CACHE: Cache<PhysicalRegister> = Cache::new();
        CACHE.get(name, || {
            let name = str::from_utf8(name).ok().filter(|_| is_lower_case(name))?;
            Self::in_file(name).or_else(|| Self::special(name))
        })
    }

    fn special(name: &str) -> Option<Self> {
        let mut fields = REGISTERS.get(name)?.split(' ');
        let mut number = || fields.next()?.parse().ok();
        let units = Units { start: number()?, len: number()? };
        Some(Self { name: name.into(), units, is_always_reserved: fields.next() == Some("r") })
    }

    /// Reads `vgpr4_vgpr5` or `sgpr3_hi16`.
    fn in_file(name: &str) -> Option<Self> {
        let &(file, base, end) = FILES.iter().find(|(file, ..)| name.starts_with(file))?;
        let start_of = |part: &str| {
            let digits = part.strip_prefix(file).filter(|n| *n == "0" || !n.starts_with('0'))?;
            let start = digits.parse::<u16>().ok()?.checked_mul(2)?.checked_add(base)?;
            (start < end).then_some(start)
        };
        let units = match name.split_once('_') {
            Some((whole, "lo16")) => Units { start: start_of(whole)?, len: 1 },
            Some((whole, "hi16")) => Units { start: start_of(whole)? + 1, len: 1 },
            _ => {
                let mut parts = name.split('_');
                let first = Units { start: start_of(parts.next()?)?, len: 2 };
                parts.try_fold(first, |units, part| {
                    (start_of(part)? == units.end())
                        .then_some(Units { len: units.len + 2, ..units })
                })?
            }
        };
        let exists = (units.len <= 2 && units.start < FIRST_SGPR) || {
            let tuples = Run::parse_list(REGISTERS.get(&format!("@{}", units.len))?)?;
            tuples.iter().any(|run| run.has(units))
        };
        exists.then(|| Self { name: name.into(), units, is_always_reserved: base == FIRST_TTMP })
    }

    pub fn bits(&self) -> u64 {
        if &*self.name == "scc" { 1 } else { self.units.bits() }
    }

    pub fn is_vector(&self) -> bool {
        self.units.bank() != Bank::Sgpr
    }

    /// Whether it belongs to a file whose size depends on the function.
    pub fn is_numbered(&self) -> bool {
        self.units.start < FIRST_TTMP
    }

    /// False for one processor's encodings of a register, for state, and for halves in name only.
    pub fn has_class(&self) -> bool {
        let is_artificial =
            |word| matches!(word, "ci" | "vi" | "hi16") || str::starts_with(word, "gfx");
        self.units.bank() == Bank::Vgpr
            || !(self.name.split(['_']).any(is_artificial)
                || matches!(
                    &*self.name,
                    "mode" | "lds_direct" | "pc_reg" | "asynccnt" | "tensorcnt"
                ))
    }

    pub fn has_dwarf_number(&self) -> bool {
        (self.is_numbered() && self.units.len == 2)
            || matches!(&*self.name, "exec" | "exec_lo" | "pc_reg")
    }

    pub fn is_vcc(&self) -> bool {
        self.name.starts_with("vcc")
    }

    pub fn is_exec(&self) -> bool {
        self.name.starts_with("exec")
    }
}

impl PartialEq for PhysicalRegister {
    fn eq(&self, other: &Self) -> bool {
        self.units == other.units
    }
}

#[derive(Debug, PartialEq)]
pub(in crate::mir) struct Subregister {
    pub name: &'static str,
    pub number: i64,
    /// Relative to the whole register.
    pub units: Units,
}

impl Subregister {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        static CACHE: Cache<Subregister> = Cache::new();
        CACHE.get(name, || {
            let (name, row) = SUBREGISTERS.row(name).filter(|_| is_lower_case(name))?;
            let mut fields = row.split(' ');
            let mut next = || fields.next()?.parse::<u16>().ok();
            let (number, start, len) = (next()?.into(), next()? / 16, next()? / 16);
            Some(Self { name, number, units: Units { start, len } })
        })
    }

    pub fn numbered(number: i64) -> Option<&'static Self> {
        static CACHE: Cache<&Subregister> = Cache::new();
        let search = || Self::named(SUBREGISTERS.get(&format!("#{number}"))?.as_bytes());
        CACHE.get(&number.to_le_bytes(), search).copied()
    }
}

/// The registers that a call preserves.
#[derive(Debug)]
pub(in crate::mir) struct RegisterMask {
    pub name: &'static str,
    /// As the analysis prints it.
    pub listing: &'static str,
    preserved: Vec<Run>,
}

impl RegisterMask {
    pub fn named(name: &[u8], column: Column) -> Option<&'static Self> {
        static CACHES: [Cache<RegisterMask>; Column::COUNT] =
            [const { Cache::new() }; Column::COUNT];
        CACHES[column.0].get(name, || {
            let key = [name, b"@", column.key().as_bytes()].concat();
            let (key, row) = MASKS.row(&key).filter(|_| is_lower_case(name))?;
            let (runs, listing) = row.split_once('|')?;
            Some(Self { name: &key[..name.len()], listing, preserved: Run::parse_list(runs)? })
        })
    }

    pub fn preserves(&self, unit: u16) -> bool {
        self.preserved.iter().any(|run| run.has(Units { start: unit, len: 1 }))
    }
}
