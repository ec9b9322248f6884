//! Counts the changes of many tests by their shapes.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Change, Shape};

/// What happened to some tests. They are known by their places in the list that it was made of.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The common causes, those in most tests first, and then the others in the same order.
    pub groups: Vec<Group>,
    /// The tests that have nothing but common causes.
    pub explained: Vec<usize>,
    /// The tests that have a common cause, and other changes too.
    pub partly_explained: Vec<usize>,
    /// The tests that have changes, and no common cause.
    pub unexplained: Vec<usize>,
}

/// The changes of one shape.
#[derive(Clone, Debug)]
pub struct Group {
    pub shape: Shape,
    pub tests: Vec<usize>,
    pub lines: usize,
    /// How many tests have no other change.
    pub explains: usize,
    /// The shortest of them.
    pub example: Change,
}

impl Group {
    /// Whether it is one thing that has happened to several tests.
    pub fn is_common(&self) -> bool {
        self.shape.is_specific() && self.tests.len() > 1
    }
}

impl Summary {
    pub fn of(tests: &[&[Change]]) -> Self {
        let mut groups = FxHashMap::<&Shape, Group>::default();
        let length = |it: &Change| it.old.text.len() + it.new.text.len();
        for (index, changes) in tests.iter().enumerate() {
            for change in *changes {
                let group = groups.entry(&change.shape).or_insert_with(|| Group {
                    shape: change.shape.clone(),
                    tests: Vec::new(),
                    lines: 0,
                    explains: 0,
                    example: change.clone(),
                });
                group.lines += 1 + change.repeats;
                if group.tests.last() != Some(&index) {
                    group.tests.push(index);
                    group.explains +=
                        usize::from(changes.iter().all(|it| it.shape == change.shape));
                }
                if length(change) < length(&group.example) {
                    group.example = change.clone();
                }
            }
        }
        let mut summary = Self::default();
        for (index, changes) in tests.iter().enumerate().filter(|(_, changes)| !changes.is_empty())
        {
            match changes.iter().filter(|change| groups[&change.shape].is_common()).count() {
                0 => summary.unexplained.push(index),
                all if all == changes.len() => summary.explained.push(index),
                _ => summary.partly_explained.push(index),
            }
        }
        summary.groups = groups.into_values().collect();
        summary.groups.sort_by_cached_key(|group| {
            (Reverse((group.is_common(), group.tests.len(), group.lines)), group.shape.clone())
        });
        summary
    }

    pub fn common(&self) -> &[Group] {
        &self.groups[..self.groups.partition_point(Group::is_common)]
    }

    /// The place of each shape in [`groups`](Self::groups).
    pub fn indices(&self) -> FxHashMap<&Shape, usize> {
        self.groups.iter().enumerate().map(|(index, group)| (&group.shape, index)).collect()
    }

    /// How many tests have a change.
    pub fn test_count(&self) -> usize {
        self.explained.len() + self.partly_explained.len() + self.unexplained.len()
    }
}
