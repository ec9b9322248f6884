//! What the analysis knows about a function's control flow before it looks at any value.

use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use crate::graph::{Block, Cycle, Cycles, Dominators, Graph, MemberOrder, Search};
use crate::support::error::Result;
use crate::support::id::IdVec;

/// A graph's dominators and cycles, and the order in which labels flow through it.
pub(crate) struct Shape {
    pub dominators: Dominators,
    pub cycles: Cycles,
    /// A postorder in which a cycle is one node, and its header is the lowest of its members.
    ///
    /// So in a reducible graph every edge out of a block that is no header leads downwards, and
    /// so does the step from a header to its cycle's exits.
    pub rank: IdVec<Block, u32>,
    /// The outermost irreducible cycle among each cycle and those around it.
    tangles: IdVec<Cycle, Option<Cycle>>,
}

impl Shape {
    pub fn new(graph: &Graph, order: MemberOrder, cancel: &AtomicBool) -> Result<Self> {
        let search = Search::new(graph);
        let cycles = Cycles::new(graph, &search, order, cancel)?;
        let mut tangles = IdVec::filled(None, cycles.len());
        for cycle in cycles.ids().rev() {
            let inherited = cycles[cycle].parent.and_then(|parent| tangles[parent]);
            tangles[cycle] = inherited.or((!cycles[cycle].is_reducible()).then_some(cycle));
        }
        let rank = rank(graph, &cycles);
        Ok(Self { dominators: Dominators::new(graph, &search), cycles, rank, tangles })
    }

    /// Without a conditional branch, lanes cannot part, and no shape is needed.
    pub fn if_branching(
        graph: &Graph,
        order: MemberOrder,
        cancel: &AtomicBool,
    ) -> Result<Option<Rc<Self>>> {
        let has_branches = graph.blocks().any(|block| graph.successors[block].len() > 1);
        has_branches.then(|| Self::new(graph, order, cancel).map(Rc::new)).transpose()
    }

    pub fn is_in_irreducible_cycle(&self, block: Block) -> bool {
        self.outermost_irreducible(block).is_some()
    }

    pub fn outermost_irreducible(&self, block: Block) -> Option<Cycle> {
        self.tangles[self.cycles.innermost(block)?]
    }
}

/// A node of the search, with the successors that it still has to explore within `level`.
struct Visit<'a> {
    level: Option<Cycle>,
    successors: &'a [Block],
    then: Then,
}

enum Then {
    Rank(Block),
    Enter(Cycle),
    Nothing,
}

fn rank(graph: &Graph, cycles: &Cycles) -> IdVec<Block, u32> {
    let mut ranks = IdVec::filled(0, graph.len());
    let mut next_rank = 0..;
    let mut seen = IdVec::filled(false, graph.len());
    let entry: Vec<Block> = graph.blocks().take(1).collect();
    let mut path = vec![Visit { level: None, successors: &entry, then: Then::Nothing }];
    while let Some(visit) = path.last_mut() {
        let level = visit.level;
        if let Some(&block) = visit.successors.split_off_last() {
            if level.is_some_and(|level| !cycles.contains(level, block)) {
                continue;
            }
            let (node, successors, then) = match cycles.child_holding(level, block) {
                Some(child) => {
                    (cycles[child].header(), &cycles[child].exits[..], Then::Enter(child))
                }
                None => (block, &graph.successors[block], Then::Rank(block)),
            };
            if !std::mem::replace(&mut seen[node], true) {
                path.push(Visit { level, successors, then });
            }
            continue;
        }
        let finished = match path.pop().map(|visit| visit.then) {
            Some(Then::Rank(block)) => block,
            Some(Then::Enter(cycle)) => {
                let header = cycles[cycle].header();
                let successors = &graph.successors[header];
                path.push(Visit { level: Some(cycle), successors, then: Then::Nothing });
                header
            }
            Some(Then::Nothing) | None => continue,
        };
        ranks[finished] = next_rank.next().unwrap_or_default();
    }
    ranks
}
