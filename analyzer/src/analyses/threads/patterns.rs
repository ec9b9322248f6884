//! Functions of nothing but a thread's place in its group, such as `(16 * y + x) >> 6`.
//!
//! No algebra is done on them. A group has few threads, so a question about a pattern is answered
//! by working it out for each thread, and most answers are known after two.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::ssa::code::{Binary, Comparison, Launch, Level, signed, wrapped};
use crate::support::id::{IdVec, define_id};

/// A pattern has at most this many nodes, which bounds the work for each instruction.
const LARGEST: u32 = 40;

/// What strides assume of a launch that is not known.
const USUAL_ROW: u32 = 256;
const USUAL_WAVE: u32 = 32;

/// x, y, z and the lane.
type Thread = [u32; 4];
pub const LANE: usize = 3;

define_id! {
    /// An interned pattern.
    pub(crate) struct Pattern;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    /// An index into a thread's coordinates.
    Coordinate(usize),
    LanesBelow {
        first: u32,
    },
    Number(u64),
    Binary(Binary, u8, Pattern, Pattern),
    Compare(Comparison, u8, Pattern, Pattern),
    Resize {
        from: u8,
        to: u8,
        is_signed: bool,
        inner: Pattern,
    },
    /// x times a number that a row shares. It cannot be worked out, nor be part of another.
    Scaled,
}

struct Entry {
    node: Node,
    size: u32,
    /// A bit for each coordinate that it reads.
    reads: u8,
    varies: bool,
    bits: OnceCell<Bits>,
}

/// What the bits of a pattern do over all threads.
#[derive(Clone, Copy)]
pub struct Bits {
    /// Those that are set for some thread.
    pub set: u64,
    /// Those that are set for all.
    pub always_set: u64,
    /// Above this many, the threads of one class agree.
    pub varying: u8,
}

const ANY_BITS: Bits = Bits { set: u64::MAX, always_set: 0, varying: 64 };

/// The patterns of one launch, as seen at one level.
pub struct Patterns {
    /// All threads in order, each with whether it starts a class. Empty if no shape is known.
    grid: Vec<(Thread, bool)>,
    has_lanes: bool,
    /// One more than the largest of each coordinate.
    bounds: Thread,
    entries: IdVec<Pattern, Entry>,
    known: FxHashMap<Node, Pattern>,
}

impl Patterns {
    pub fn new(launch: Launch, level: Level) -> Self {
        let is_row = level == Level::Row;
        let sizes = launch.sizes.or(is_row.then_some([USUAL_ROW, 1, 1]));
        let wave = launch.wave_size.unwrap_or(USUAL_WAVE);
        // In a narrower group the rows are shorter, so the waves hold other threads.
        let has_lanes = is_row
            || launch.wave_size.is_some()
                && sizes.is_some_and(|[_, y, z]| launch.is_full || y * z == 1);
        let [x, y, z] = sizes.unwrap_or([0; 3]);
        let thread = |index: u32| {
            let thread = [index % x, index / x % y, index / x / y, index % wave];
            let starts_wave = has_lanes && level != Level::Group && thread[LANE] == 0;
            (thread, index == 0 || starts_wave || is_row && thread[0] == 0)
        };
        let most = launch.most_threads.unwrap_or(1024);
        Self {
            grid: (0..x * y * z).map(thread).collect(),
            has_lanes,
            bounds: [most, most, most, launch.wave_size.unwrap_or(128)],
            entries: IdVec::default(),
            known: FxHashMap::default(),
        }
    }

    /// `None` if the pattern would be too large.
    pub fn make(&mut self, node: Node) -> Option<Pattern> {
        if let Some(&known) = self.known.get(&node) {
            return Some(known);
        }
        let (size, reads) = match node {
            Node::Coordinate(index) => (1, 1 << index),
            Node::LanesBelow { .. } => (1, 1 << LANE),
            Node::Number(_) => (1, 0),
            Node::Scaled => (LARGEST, u8::MAX),
            Node::Resize { inner, .. } => (self.entries[inner].size + 1, self.entries[inner].reads),
            Node::Binary(.., left, right) | Node::Compare(.., left, right) => {
                let (left, right) = (&self.entries[left], &self.entries[right]);
                (left.size + right.size + 1, left.reads | right.reads)
            }
        };
        if size > LARGEST {
            return None;
        }
        let entry = Entry { node, size, reads, varies: true, bits: OnceCell::new() };
        let pattern = self.entries.push(entry);
        self.entries[pattern].varies = self.find_variation(pattern);
        self.known.insert(node, pattern);
        Some(pattern)
    }

    /// Whether two threads of one class can get different results.
    pub fn varies(&self, pattern: Pattern) -> bool {
        self.entries[pattern].varies
    }

    pub fn is_scaled(&self, pattern: Pattern) -> bool {
        self.entries[pattern].node == Node::Scaled
    }

    pub fn bits(&self, pattern: Pattern) -> Bits {
        *self.entries[pattern].bits.get_or_init(|| {
            let Some(results) = self.results(pattern) else { return ANY_BITS };
            let (mut set, mut always_set, mut varying, mut first) = (0, u64::MAX, 0u64, 0);
            for (result, starts_class) in results {
                first = if starts_class { result } else { first };
                (set, always_set) = (set | result, always_set & result);
                varying |= result ^ first;
            }
            Bits { set, always_set, varying: 64 - varying.leading_zeros() as u8 }
        })
    }

    /// The difference between neighbours in a class, if it is always the same.
    pub fn step(&self, pattern: Pattern, bits: u8) -> Option<i64> {
        let (mut step, mut previous) = (None, 0);
        for (result, starts_class) in self.results(pattern)? {
            let difference = signed(result.wrapping_sub(previous), bits);
            if !starts_class && *step.get_or_insert(difference) != difference {
                return None;
            }
            previous = result;
        }
        step
    }

    fn find_variation(&self, pattern: Pattern) -> bool {
        let Some(mut results) = self.results(pattern) else { return true };
        let mut first = 0;
        results.any(|(result, starts_class)| {
            first = if starts_class { result } else { first };
            result != first
        })
    }

    /// Each thread's result, and whether it starts a class. `None` if there are too many cases.
    fn results(&self, pattern: Pattern) -> Option<impl Iterator<Item = (u64, bool)>> {
        let reads = self.entries[pattern].reads;
        let fits_grid = !self.grid.is_empty() && (self.has_lanes || reads >> LANE == 0);
        let is_on_grid = fits_grid && reads != 0;
        // Without a shape, how the coordinates go together is not known.
        let count = match reads.count_ones() {
            _ if self.is_scaled(pattern) => return None,
            _ if is_on_grid => self.grid.len() as u32,
            0 => 1,
            1 => self.bounds[reads.trailing_zeros() as usize],
            _ => return None,
        };
        Some((0..count).map(move |index| {
            let (thread, starts_class) =
                if is_on_grid { self.grid[index as usize] } else { ([index; 4], index == 0) };
            (self.result(pattern, &thread), starts_class)
        }))
    }

    fn result(&self, pattern: Pattern, thread: &Thread) -> u64 {
        match self.entries[pattern].node {
            Node::Coordinate(index) => thread[index].into(),
            Node::LanesBelow { first } => thread[LANE].saturating_sub(first).min(32).into(),
            Node::Number(number) => number,
            Node::Binary(op, bits, left, right) => {
                op.apply(self.result(left, thread), self.result(right, thread), bits)
            }
            Node::Compare(op, bits, left, right) => {
                op.apply(self.result(left, thread), self.result(right, thread), bits).into()
            }
            Node::Resize { from, to, is_signed, inner } => {
                resized(self.result(inner, thread), from, to, is_signed)
            }
            Node::Scaled => unreachable!("it is too large to be part of a pattern"),
        }
    }
}

pub fn resized(number: u64, from: u8, to: u8, is_signed: bool) -> u64 {
    wrapped(if is_signed { signed(number, from) as u64 } else { number }, to)
}
