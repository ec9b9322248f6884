//! The placements along one reading of the output, shared with the readings that branch from it.

use std::rc::Rc;

use super::Placement;

/// A list with one entry for each unit so far. Any entry is reached in logarithmic time.
#[derive(Clone, Default)]
pub(super) struct Trail(Option<Rc<Link>>);

struct Link {
    placements: Vec<Placement>,
    length: usize,
    previous: Trail,
    /// An earlier link, at the distances of a skew-binary list.
    far: Trail,
}

impl Trail {
    pub fn with(&self, placements: Vec<Placement>) -> Self {
        let far = self.far();
        let is_even = self.length() - far.length() == far.length() - far.far().length();
        let far = if is_even { far.far() } else { self }.clone();
        let link = Link { placements, length: self.length() + 1, previous: self.clone(), far };
        Self(Some(Rc::new(link)))
    }

    /// The placements that were made for a unit.
    pub fn of_unit(&self, unit: usize) -> &[Placement] {
        let mut trail = self;
        while let Some(link) = &trail.0 {
            if link.length == unit + 1 {
                return &link.placements;
            }
            trail = if link.far.length() > unit { &link.far } else { &link.previous };
        }
        &[]
    }

    fn length(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.length)
    }

    fn far(&self) -> &Self {
        self.0.as_ref().map_or(self, |link| &link.far)
    }
}

impl Drop for Link {
    /// Unlinks in a loop, as a long list would overflow the stack.
    fn drop(&mut self) {
        self.far = Trail::default();
        let mut next = self.previous.0.take();
        while let Some(mut link) = next.and_then(Rc::into_inner) {
            next = link.previous.0.take();
        }
    }
}
