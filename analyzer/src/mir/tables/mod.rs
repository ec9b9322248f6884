//! What LLVM knows about AMDGPU's opcodes and registers, from the files in `data/mir`.
//!
//! Each file is text with one row a line, sorted by its first word without regard to case, and is
//! searched where it lies. A row is decoded when first needed and then kept, so nothing is paid
//! at start-up. `tables/machine.py` writes the files.

mod classes;
mod opcodes;
mod registers;

use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

pub(super) use classes::{Bank, RegisterClass};
pub(super) use opcodes::{Expects, Opcode, OperandRule, Property, Role};
pub(super) use registers::{PhysicalRegister, RegisterLimits, RegisterMask, Subregister, Units};

use crate::changes;
use crate::release::Dialect;

/// Which release's facts apply, as an index into [`changes::TABLE_COLUMNS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Column(usize);

impl Column {
    const COUNT: usize = changes::TABLE_COLUMNS.len();
    const NEWEST: Self = Self(0);

    pub fn of(dialect: Dialect) -> Self {
        let mut columns = changes::TABLE_COLUMNS.iter();
        Self(columns.position(|(releases, _)| dialect.has(*releases)).unwrap_or(0))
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

    /// The key of the row that has `number` as this field, counted after the key.
    fn key_with(&self, field: usize, number: impl std::fmt::Display) -> Option<&'static str> {
        let (bytes, wanted) = (self.0.as_bytes(), format!(" {number} "));
        let has_number = |&start: &usize| {
            let before = memchr::memchr_iter(b' ', &bytes[start..]).nth(field);
            before.is_some_and(|before| bytes[start + before..].starts_with(wanted.as_bytes()))
        };
        let mut starts =
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', bytes).map(|end| end + 1));
        self.0[starts.find(has_number)?..].split(' ').next()
    }
}

/// Decoded rows by name. They are never freed; the size of the tables bounds them.
struct Cache<T: 'static>(RwLock<FxHashMap<Box<[u8]>, &'static T>>);

impl<T> Cache<T> {
    const fn new() -> Self {
        Self(RwLock::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    fn get(&self, name: &[u8], decode: impl FnOnce() -> Option<T>) -> Option<&'static T> {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return Some(known);
        }
        let decoded = decode()?;
        let mut rows = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Some(rows.entry(name.into()).or_insert_with(|| Box::leak(Box::new(decoded))))
    }
}

/// Registers and their classes are spelt in lower case only.
fn is_lower_case(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_uppercase)
}
