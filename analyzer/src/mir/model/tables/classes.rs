//! Register classes and banks.

use super::registers::Run;
use super::{Cache, Column, Table, Units};

/// `Name releases bits allocatable-in-releases members|parts`, and `release#number Name`
static CLASSES: Table = Table(include_str!("../../../../data/mir/classes.txt"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::mir) enum Bank {
    Sgpr,
    Vgpr,
    Agpr,
    /// One bit a lane, held in scalar registers.
    Vcc,
}

impl Bank {
    pub fn named(name: &[u8]) -> Option<Self> {
        let banks = [Self::Sgpr, Self::Vgpr, Self::Agpr, Self::Vcc];
        banks.into_iter().find(|bank| bank.name().as_bytes() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sgpr => "sgpr",
            Self::Vgpr => "vgpr",
            Self::Agpr => "agpr",
            Self::Vcc => "vcc",
        }
    }

    /// The widest type that it holds.
    pub fn bits(self) -> u64 {
        if self == Self::Vcc { 64 } else { 1024 }
    }
}

#[derive(Debug)]
pub(in crate::mir) struct RegisterClass {
    /// As inline assembly and errors show it: `VGPR_32`.
    pub title: &'static str,
    /// As operands show it: `vgpr_32`.
    pub name: String,
    pub bits: u64,
    pub bank: Bank,
    releases: &'static str,
    allocatable_in: &'static str,
    members: Vec<Run>,
    /// The subregisters that all its members have.
    parts: Vec<Run>,
}

impl RegisterClass {
    /// Finds a class of any release, whatever the case of its name.
    pub fn titled(title: &[u8]) -> Option<&'static Self> {
        static CACHE: Cache<RegisterClass> = Cache::new();
        CACHE.get(title, || {
            let (title, row) = CLASSES.row(title).filter(|_| !title.contains(&b'#'))?;
            let mut fields = row.splitn(4, ' ');
            let releases = fields.next()?;
            let (bits, allocatable_in) = (fields.next()?.parse().ok()?, fields.next()?);
            let (members, parts) = fields.next()?.split_once('|')?;
            let (members, parts) = (Run::parse_list(members)?, Run::parse_list(parts)?);
            let all_in = |bank| {
                let bank_at = |start| Units { start, len: 1 }.bank();
                let is_in = |run: &Run| bank_at(run.first) == bank && bank_at(run.last) == bank;
                !members.is_empty() && members.iter().all(is_in)
            };
            let bank = match title {
                "SReg_1" => Bank::Vcc,
                _ => {
                    [Bank::Sgpr, Bank::Agpr].into_iter().find(|&b| all_in(b)).unwrap_or(Bank::Vgpr)
                }
            };
            let name = title.to_ascii_lowercase();
            Some(Self { title, name, bits, bank, releases, allocatable_in, members, parts })
        })
    }

    pub fn numbered(number: u32, column: Column) -> Option<&'static Self> {
        static CACHE: Cache<&RegisterClass> = Cache::new();
        let key = format!("{}#{number}", column.key());
        CACHE.get(key.as_bytes(), || Self::titled(CLASSES.get(&key)?.as_bytes())).copied()
    }

    pub fn exists_in(&self, column: Column) -> bool {
        column.is_in(self.releases)
    }

    pub fn is_allocatable_in(&self, column: Column) -> bool {
        column.is_in(self.allocatable_in)
    }

    pub fn contains(&self, units: Units) -> bool {
        self.members.iter().any(|run| run.has(units))
    }

    /// Whether every register of this class will do where one of `wanted` is needed.
    pub fn is_subclass_of(&self, wanted: &Self) -> bool {
        self == wanted
            || (wanted.bits <= self.bits && self.members.iter().all(|&r| wanted.covers(r)))
    }

    /// Whether that part of every register of this class belongs to `wanted`.
    pub fn has_parts_in(&self, part: Units, wanted: &Self) -> bool {
        self.members.iter().all(|run| {
            let (first, last) = (run.first + part.start, run.last + part.start);
            wanted.covers(Run { len: part.len, first, last, step: run.step })
        })
    }

    pub fn has_part(&self, part: Units) -> bool {
        self.parts.iter().any(|run| run.has(part))
    }

    /// Whether that part of every register starts at an even register.
    pub fn is_even_at(&self, start: u16) -> bool {
        self.members.iter().all(|run| {
            (run.first + start).is_multiple_of(4)
                && (run.first == run.last || run.step.is_multiple_of(4))
        })
    }

    fn covers(&self, run: Run) -> bool {
        let spans = |own: &Run| {
            let ends = [run.first, run.last].map(|start| Units { start, len: run.len });
            run.step.is_multiple_of(own.step) && ends.into_iter().all(|end| own.has(end))
        };
        self.members.iter().any(spans) || run.members().all(|units| self.contains(units))
    }
}

impl PartialEq for RegisterClass {
    fn eq(&self, other: &Self) -> bool {
        // Titles point into the table.
        std::ptr::eq(self.title, other.title)
    }
}
