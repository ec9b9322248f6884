//! The forest of cycles, reducible or not, as LLVM's `ConvergenceAndUniformity` document defines it.
//!
//! ```text
//!   e -> a <-> b      {a, b} is a cycle: each reaches the other. Both are entered from outside, so
//!   |          ^      it is irreducible, and its header is the one that the search meets first.
//!   +----------+      Its children are the cycles that remain once the header is taken out.
//! ```
//!
//! The orders of entries, members and exits are LLVM's, since its output and its verdicts on
//! irreducible cycles depend on them.

use std::cmp::Reverse;
use std::ops::{Index, Range};
use std::sync::atomic::AtomicBool;

use super::{Block, Graph, Search};
use crate::support::error::{Result, poll};
use crate::support::id::{Id, IdVec, define_id};

define_id! {
    /// A cycle. Children are numbered before their parent.
    pub(crate) struct Cycle;
}

/// How a cycle lists its blocks after the header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MemberOrder {
    /// As a backward walk from the latches meets them.
    Discovery,
    /// The same, and a block is listed as an entry even if the edge that enters is unreachable.
    DiscoveryWithDeadEntries,
    /// Its own blocks in preorder, then its children from the last header to the first.
    Preorder,
}

pub(crate) struct Cycles {
    cycles: IdVec<Cycle, CycleData>,
    innermost: IdVec<Block, Option<Cycle>>,
    /// Every cycle's members are one run of this list.
    layout: Vec<Block>,
    place: IdVec<Block, Option<u32>>,
}

pub(crate) struct CycleData {
    pub parent: Option<Cycle>,
    /// 1 for an outermost cycle.
    pub depth: u32,
    /// The header comes first.
    pub entries: Vec<Block>,
    /// The blocks outside that a member branches to.
    pub exits: Vec<Block>,
    parts: Vec<Part>,
    places: Range<u32>,
    /// A cycle further out, spaced as in a skew-binary number, for searches in logarithmic time.
    jump: Cycle,
}

#[derive(Clone, Copy)]
enum Part {
    Block(Block),
    Child(Cycle),
}

impl CycleData {
    pub fn header(&self) -> Block {
        self.entries[0]
    }

    pub fn is_reducible(&self) -> bool {
        self.entries.len() == 1
    }
}

impl Cycles {
    pub fn new(
        graph: &Graph,
        search: &Search,
        order: MemberOrder,
        cancel: &AtomicBool,
    ) -> Result<Self> {
        let mut finder = Finder {
            graph,
            search,
            counts_dead_edges: order == MemberOrder::DiscoveryWithDeadEntries,
            cycles: IdVec::default(),
            innermost: IdVec::filled(None, graph.len()),
            outer: IdVec::default(),
            stack: Vec::new(),
        };
        for &block in search.preorder.iter().rev() {
            poll(cancel)?;
            finder.try_header(block);
        }
        let Finder { cycles, innermost, .. } = finder;
        let place = IdVec::filled(None, graph.len());
        let mut forest = Self { cycles, innermost, layout: Vec::new(), place };
        if order == MemberOrder::Preorder {
            forest.sort_in_preorder(search);
        }
        forest.lay_out();
        forest.link_jumps();
        forest.find_exits(graph, cancel)?;
        Ok(forest)
    }

    pub fn len(&self) -> usize {
        self.cycles.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Cycle> + use<> {
        self.cycles.ids()
    }

    pub fn innermost(&self, block: Block) -> Option<Cycle> {
        self.innermost[block]
    }

    /// The cycle whose header this block is.
    pub fn headed_by(&self, block: Block) -> Option<Cycle> {
        self.innermost[block].filter(|&cycle| self[cycle].header() == block)
    }

    /// The cycles that hold a block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Cycle> {
        std::iter::successors(self.innermost[block], |&cycle| self[cycle].parent)
    }

    /// The outermost cycle around a block for which `holds`, which must then for all inside it.
    pub fn outermost(&self, block: Block, holds: impl Fn(Cycle) -> bool) -> Option<Cycle> {
        let mut cycle = self.innermost[block].filter(|&cycle| holds(cycle))?;
        while let Some(parent) = self[cycle].parent.filter(|&parent| holds(parent)) {
            cycle = if holds(self[cycle].jump) { self[cycle].jump } else { parent };
        }
        Some(cycle)
    }

    /// The outermost cycle that holds `block` but not `other`.
    pub fn outermost_without(&self, block: Block, other: Block) -> Option<Cycle> {
        self.outermost(block, |cycle| !self.contains(cycle, other))
    }

    /// The innermost cycle that holds both blocks.
    pub fn common(&self, block: Block, other: Block) -> Option<Cycle> {
        self.outermost_without(block, other).map_or(self.innermost[block], |it| self[it].parent)
    }

    /// How many cycles hold a block.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |cycle| self[cycle].depth)
    }

    /// All blocks of a cycle, its children's too, starting with the header.
    pub fn members(&self, cycle: Cycle) -> &[Block] {
        let places = &self[cycle].places;
        &self.layout[places.start as usize..places.end as usize]
    }

    /// Where a block stands in an order in which each cycle's members are one run.
    pub fn place(&self, block: Block) -> Option<u32> {
        self.place[block]
    }

    pub fn places(&self, cycle: Cycle) -> Range<u32> {
        self[cycle].places.clone()
    }

    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        self.place[block].is_some_and(|place| self[cycle].places.contains(&place))
    }

    /// The child of `level` (the function, if `None`) that holds a block of that level.
    pub fn child_holding(&self, level: Option<Cycle>, block: Block) -> Option<Cycle> {
        let depth = level.map_or(0, |level| self[level].depth);
        self.outermost(block, |cycle| self[cycle].depth > depth)
    }

    fn sort_in_preorder(&mut self, search: &Search) {
        for cycle in self.ids() {
            let data = &mut self.cycles[cycle];
            data.entries.sort_by_key(|&entry| search.number(entry));
            // Headers were tried in reverse preorder, so children's ids are already in order.
            data.parts.sort_by_key(|part| match *part {
                Part::Block(block) => (Reverse(true), search.number(block).map(|n| n as usize)),
                Part::Child(child) => (Reverse(false), Some(child.index())),
            });
        }
    }

    /// Gives each cycle its depth and its run of `layout`.
    fn lay_out(&mut self) {
        let mut open: Vec<(Cycle, usize)> = Vec::new();
        for root in self.ids() {
            if self[root].parent.is_none() {
                open.push((root, 0));
            }
            while let Some((cycle, done)) = open.pop() {
                let (data, place) = (&mut self.cycles[cycle], self.layout.len() as u32);
                if done == 0 {
                    data.depth = open.len() as u32 + 1;
                    data.places.start = place;
                }
                let Some(&part) = data.parts.get(done) else {
                    data.places.end = place;
                    continue;
                };
                open.push((cycle, done + 1));
                match part {
                    Part::Child(child) => open.push((child, 0)),
                    Part::Block(block) => {
                        self.place[block] = Some(place);
                        self.layout.push(block);
                    }
                }
            }
        }
    }

    fn link_jumps(&mut self) {
        for cycle in self.ids().rev() {
            let Some(parent) = self[cycle].parent else { continue };
            let span = |from: Cycle| self[from].depth - self[self[from].jump].depth;
            let next = self[parent].jump;
            self.cycles[cycle].jump =
                if span(parent) == span(next) { self[next].jump } else { parent };
        }
    }

    fn find_exits(&mut self, graph: &Graph, cancel: &AtomicBool) -> Result<()> {
        let mut listed_for = IdVec::<Block, Option<Cycle>>::filled(None, graph.len());
        for cycle in self.ids() {
            poll(cancel)?;
            let targets = self[cycle].parts.iter().flat_map(|part| match *part {
                Part::Block(block) => &graph.successors[block],
                Part::Child(child) => self[child].exits.as_slice(),
            });
            let outside = targets.copied().filter(|&target| !self.contains(cycle, target));
            let is_new = |exit: &Block| listed_for[*exit].replace(cycle) != Some(cycle);
            self.cycles[cycle].exits = outside.filter(is_new).collect();
        }
        Ok(())
    }
}

impl Index<Cycle> for Cycles {
    type Output = CycleData;

    fn index(&self, cycle: Cycle) -> &CycleData {
        &self.cycles[cycle]
    }
}

/// Grows cycles from the inside out, each backwards from the edges into its header.
struct Finder<'a> {
    graph: &'a Graph,
    search: &'a Search,
    counts_dead_edges: bool,
    cycles: IdVec<Cycle, CycleData>,
    innermost: IdVec<Block, Option<Cycle>>,
    /// Some cycle around each, or itself: a union-find forest.
    outer: IdVec<Cycle, Cycle>,
    stack: Vec<Block>,
}

impl Finder<'_> {
    fn try_header(&mut self, header: Block) {
        self.stack_predecessors(header, header);
        if self.stack.is_empty() {
            return;
        }
        let cycle = self.outer.push(Cycle::new(self.cycles.len()));
        self.innermost[header] = Some(cycle);
        let (mut entries, mut parts) = (vec![header], vec![Part::Block(header)]);
        while let Some(block) = self.stack.pop() {
            match self.innermost[block].map(|inner| self.outermost(inner)) {
                Some(known) if known == cycle => {}
                Some(child) => {
                    self.outer[child] = cycle;
                    self.cycles[child].parent = Some(cycle);
                    parts.push(Part::Child(child));
                    let candidates = self.cycles[child].entries.clone().into_iter();
                    entries
                        .extend(candidates.filter(|&entry| self.stack_predecessors(header, entry)));
                }
                None => {
                    self.innermost[block] = Some(cycle);
                    parts.push(Part::Block(block));
                    entries.extend(self.stack_predecessors(header, block).then_some(block));
                }
            }
        }
        let exits = Vec::new();
        let (places, jump) = (0..0, cycle);
        self.cycles.push(CycleData { parent: None, depth: 0, entries, exits, parts, places, jump });
    }

    /// Stacks the predecessors below `header` in the search, and says whether there are others.
    fn stack_predecessors(&mut self, header: Block, block: Block) -> bool {
        let mut is_entry = false;
        for &from in &self.graph.predecessors[block] {
            if self.search.is_in_subtree(header, from) {
                self.stack.push(from);
            } else {
                is_entry |= self.counts_dead_edges || self.search.number(from).is_some();
            }
        }
        is_entry
    }

    fn outermost(&mut self, mut cycle: Cycle) -> Cycle {
        while self.outer[cycle] != cycle {
            self.outer[cycle] = self.outer[self.outer[cycle]];
            cycle = self.outer[cycle];
        }
        cycle
    }
}
