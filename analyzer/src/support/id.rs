//! Typed 32-bit ids, and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

/// A dense index into one kind of table.
pub(crate) trait Id: Copy + Ord {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an [`Id`]. `Option` of it takes no more room.
macro_rules! define_id {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(std::num::NonZeroU32);

        impl $crate::support::id::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                // The limit on a source's size keeps every count below `u32::MAX`.
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                (self.0.get() - 1) as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, "{}{}", stringify!($name), $crate::support::id::Id::index(*self))
            }
        }
    };
}
pub(crate) use define_id;

/// The ids with the given indices, in order.
pub(crate) fn ids<I: Id>(
    indices: Range<usize>,
) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
    indices.map(I::new)
}

/// A vector indexed by an id.
#[derive(Clone, Debug)]
pub(crate) struct IdVec<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> IdVec<I, T> {
    pub fn filled(item: T, len: usize) -> Self
    where
        T: Clone,
    {
        vec![item; len].into()
    }

    pub fn push(&mut self, item: T) -> I {
        self.items.push(item);
        I::new(self.items.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I, T> {
        ids(0..self.len())
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for IdVec<I, T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, id: PhantomData }
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }
}

/// One list for each id, all in a single allocation.
#[derive(Clone, Debug)]
pub(crate) struct Lists<I, T> {
    /// Where each list starts, and where the last one ends.
    bounds: Vec<u32>,
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T: Copy> Lists<I, T> {
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut bounds = Vec::with_capacity(lists + 1);
        bounds.push(0);
        Self { bounds, items: Vec::with_capacity(items), id: PhantomData }
    }

    /// Sorts pairs into `len` lists, each keeping the order in which its items came.
    pub fn group(len: usize, pairs: impl Iterator<Item = (I, T)> + Clone) -> Self {
        let mut bounds = vec![0u32; len + 2];
        let mut filler = None;
        pairs.clone().for_each(|(id, item)| {
            bounds[id.index() + 2] += 1;
            filler = Some(item);
        });
        for index in 2..bounds.len() {
            bounds[index] += bounds[index - 1];
        }
        let mut items = filler.map_or(Vec::new(), |item| vec![item; bounds[len + 1] as usize]);
        pairs.for_each(|(id, item)| {
            let cursor = &mut bounds[id.index() + 1];
            items[*cursor as usize] = item;
            *cursor += 1;
        });
        bounds.pop();
        Self { bounds, items, id: PhantomData }
    }

    /// Adds the list of the next id.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) -> I {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
        I::new(self.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    fn range(&self, id: I) -> Range<usize> {
        self.bounds[id.index()] as usize..self.bounds[id.index() + 1] as usize
    }
}

impl<I, T> Default for Lists<I, T> {
    fn default() -> Self {
        Self { bounds: vec![0], items: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T: Copy> Index<I> for Lists<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, id: I) -> &[T] {
        &self.items[self.range(id)]
    }
}

impl<I: Id, T: Copy> IndexMut<I> for Lists<I, T> {
    fn index_mut(&mut self, id: I) -> &mut [T] {
        let range = self.range(id);
        &mut self.items[range]
    }
}
