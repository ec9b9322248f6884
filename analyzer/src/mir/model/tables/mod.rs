//! What LLVM knows about AMDGPU's opcodes and registers, from the files in `data/mir`.
//!
//! Each file is text with one row a line, and is read where it lies. Rows are either sorted by
//! their first word without regard to case, or known by the place where they start. A row is
//! decoded when first needed and then kept, so nothing is paid at start-up. `tables/machine.py`
//! writes the files.

mod classes;
mod opcodes;
mod registers;

use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::FxBuildHasher;

pub(in crate::mir) use classes::{Bank, RegisterClass};
pub(in crate::mir) use opcodes::{Expects, Format, Opcode, OperandRule, Property, Role};
pub(in crate::mir) use registers::{PhysicalRegister, RegisterMask, Subregister, Units};

use crate::releases::Dialect;
use crate::releases::changes;

/// Which release's facts apply, as an index into [`changes::TABLE_COLUMNS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::mir) struct Column(usize);

impl Column {
    const COUNT: usize = changes::TABLE_COLUMNS.len();
    const DETAILED: Self = Self(0);
    const NEWEST_FIRST: [Self; Self::COUNT] =
        [Self(1), Self(0), Self(2), Self(3), Self(4), Self(5), Self(6), Self(7)];

    pub fn of(dialect: Dialect) -> Self {
        let mut columns = changes::TABLE_COLUMNS.iter();
        Self(columns.position(|(releases, _)| dialect.has(*releases)).unwrap_or(0))
    }

    /// Whether a list such as `22,21` names this column.
    fn is_in(self, keys: &str) -> bool {
        keys.as_bytes().split(|&byte| byte == b',').any(|key| key == self.key().as_bytes())
    }

    fn key(self) -> &'static str {
        changes::TABLE_COLUMNS[self.0].1
    }
}

struct Table(&'static str);

impl Table {
    /// The row whose key is `key` in any case, as its key and the rest.
    fn row(&self, key: &[u8]) -> Option<(&'static str, &'static str)> {
        let bytes = self.0.as_bytes();
        let (mut low, mut high) = (0, bytes.len());
        while low < high {
            let middle = low.midpoint(high);
            let start = memchr::memrchr(b'\n', &bytes[low..middle]).map_or(low, |at| low + at + 1);
            let found = bytes[start..].iter().take_while(|byte| !byte.is_ascii_whitespace());
            match found.map(u8::to_ascii_lowercase).cmp(key.iter().map(u8::to_ascii_lowercase)) {
                std::cmp::Ordering::Less => {
                    low = middle + memchr::memchr(b'\n', &bytes[middle..])? + 1;
                }
                std::cmp::Ordering::Greater => high = start,
                std::cmp::Ordering::Equal => {
                    let end = middle + memchr::memchr(b'\n', &bytes[middle..])?;
                    let key_end = start + key.len();
                    return Some((&self.0[start..key_end], &self.0[end.min(key_end + 1)..end]));
                }
            }
        }
        None
    }

    fn get(&self, key: &str) -> Option<&'static str> {
        Some(self.row(key.as_bytes())?.1)
    }

    /// The row that starts at a place, which is written in base 36.
    fn at(&self, place: &str) -> Option<&'static str> {
        let rest = self.0.get(usize::from_str_radix(place, 36).ok()?..)?;
        Some(&rest[..memchr::memchr(b'\n', rest.as_bytes())?])
    }
}

/// Decoded rows by name, read without a lock. The size of the tables bounds them.
pub(in crate::mir) struct Cache<T>([Link<T>; 64]);

type Link<T> = OnceLock<Box<Entry<T>>>;

struct Entry<T> {
    name: Box<[u8]>,
    row: T,
    next: Link<T>,
}

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; _])
    }

    pub fn get(&self, name: &[u8], decode: impl FnOnce() -> Option<T>) -> Option<&T> {
        let mut link = &self.0[FxBuildHasher.hash_one(name) as usize % self.0.len()];
        while let Some(entry) = link.get() {
            if *entry.name == *name {
                return Some(&entry.row);
            }
            link = &entry.next;
        }
        let mut new = Box::new(Entry { name: name.into(), row: decode()?, next: OnceLock::new() });
        // Another thread may have lengthened the chain meanwhile.
        while let Err(refused) = link.set(new) {
            (link, new) = (&link.get()?.next, refused);
        }
        Some(&link.get()?.row)
    }
}

/// Registers and their classes are spelt in lower case only.
fn is_lower_case(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_uppercase)
}
