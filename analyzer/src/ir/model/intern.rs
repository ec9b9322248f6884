//! Interning: equal values get equal ids, so that comparing them is comparing two integers.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use rustc_hash::FxBuildHasher;

use crate::support::id::{Id, IdVec, Lists};

/// An open-addressed set of ids whose values are stored elsewhere.
struct IdTable<I> {
    slots: Vec<Option<(u32, I)>>,
    len: usize,
}

impl<I: Id> IdTable<I> {
    const FIRST_CAPACITY: usize = 64;

    fn new() -> Self {
        Self { slots: Vec::new(), len: 0 }
    }

    #[inline]
    fn find(&self, hash: u32, is_wanted: impl Fn(I) -> bool) -> Option<I> {
        let mask = self.slots.len().checked_sub(1)?;
        let mut index = hash as usize & mask;
        loop {
            let (found_hash, id) = self.slots[index]?;
            if found_hash == hash && is_wanted(id) {
                return Some(id);
            }
            index = (index + 1) & mask;
        }
    }

    fn insert(&mut self, hash: u32, id: I) -> I {
        if self.len * 2 >= self.slots.len() {
            let capacity = (self.slots.len() * 4).max(Self::FIRST_CAPACITY);
            let old = std::mem::replace(&mut self.slots, vec![None; capacity]);
            old.into_iter().flatten().for_each(|(hash, id)| self.place(hash, id));
        }
        self.place(hash, id);
        self.len += 1;
        id
    }

    fn place(&mut self, hash: u32, id: I) {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        while self.slots[index].is_some() {
            index = (index + 1) & mask;
        }
        self.slots[index] = Some((hash, id));
    }
}

#[inline]
fn hash_of(value: impl Hash) -> u32 {
    FxBuildHasher.hash_one(value) as u32
}

/// Interns single values.
pub struct Interner<I, T> {
    values: IdVec<I, T>,
    table: IdTable<I>,
}

impl<I: Id, T: Hash + Eq> Interner<I, T> {
    pub fn new() -> Self {
        Self { values: Vec::with_capacity(32).into(), table: IdTable::new() }
    }

    /// A new id for the value, which `intern` will never give.
    pub fn add_apart(&mut self, value: T) -> I {
        self.values.push(value)
    }

    #[inline]
    pub fn intern(&mut self, value: T) -> I {
        let hash = hash_of(&value);
        let known = self.table.find(hash, |id| self.values[id] == value);
        known.unwrap_or_else(|| self.table.insert(hash, self.values.push(value)))
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }
}

impl<I: Id, T> Index<I> for Interner<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.values[id]
    }
}

/// Interns slices. The empty one has the first id.
pub struct SliceInterner<I, T> {
    slices: Lists<I, T>,
    table: IdTable<I>,
}

impl<I: Id, T: Copy + Hash + Eq> SliceInterner<I, T> {
    pub fn new() -> Self {
        let mut slices = Lists::default();
        slices.push([]);
        Self { slices, table: IdTable::new() }
    }

    #[inline]
    pub fn intern(&mut self, slice: &[T]) -> I {
        if slice.is_empty() {
            return I::new(0);
        }
        let hash = hash_of(slice);
        let known = self.table.find(hash, |id| self.slices[id] == *slice);
        known.unwrap_or_else(|| self.table.insert(hash, self.slices.push(slice.iter().copied())))
    }

    /// The id of a non-empty slice, if it was interned.
    pub fn find(&self, slice: &[T]) -> Option<I> {
        self.table.find(hash_of(slice), |id| self.slices[id] == *slice)
    }

    pub fn len(&self) -> usize {
        self.slices.len()
    }
}

impl<I: Id, T: Copy> Index<I> for SliceInterner<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, id: I) -> &[T] {
        &self.slices[id]
    }
}
