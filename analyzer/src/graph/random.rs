//! Seeded graphs, and tests of dominators and cycles against their definitions.

use std::sync::atomic::AtomicBool;

use fastrand::Rng;

use super::{Block, Cycles, Dominators, Graph, MemberOrder, Search};
use crate::id::{Id, IdVec, Lists};

/// Mostly short forward edges. Most backward ones go to a dominator, which keeps loops reducible.
pub fn graph(seed: u64) -> Graph {
    let mut rng = Rng::with_seed(seed);
    let (len, reach) = (rng.usize(2..60), rng.usize(2..30));
    let mut edges: Vec<Vec<Block>> = (1..len)
        .map(|next| {
            let count = [0, 1, 1, 1, 2, 2, 2, 2, 2, 3][rng.usize(..10)];
            let mut targets: Vec<_> =
                (0..count).map(|_| rng.usize(next..len.min(next + reach))).collect();
            targets.extend(rng.bool().then_some(next));
            targets.into_iter().map(Block::new).collect()
        })
        .chain([Vec::new()])
        .collect();
    let forward = from_edges(&edges);
    let dominators = Dominators::new(&forward, &Search::new(&forward));
    for _ in 0..rng.usize(..8) {
        let from = Block::new(rng.usize(1..len));
        let above: Vec<_> =
            std::iter::successors(Some(from), |&block| dominators.parent(block)).collect();
        let to = if rng.usize(..12) == 0 {
            Block::new(rng.usize(1..len))
        } else {
            above[rng.usize(..above.len())]
        };
        edges[from.index()].extend((to.index() > 0).then_some(to));
        rng.shuffle(&mut edges[from.index()]);
    }
    from_edges(&edges)
}

fn from_edges(edges: &[Vec<Block>]) -> Graph {
    let mut successors = Lists::default();
    for targets in edges {
        successors.push(targets.iter().copied());
    }
    Graph::new(successors)
}

fn reached(graph: &Graph, from: &[Block], allowed: impl Fn(Block) -> bool) -> IdVec<Block, bool> {
    let mut seen = IdVec::filled(false, graph.len());
    let mut stack = from.to_vec();
    while let Some(block) = stack.pop() {
        if allowed(block) && !std::mem::replace(&mut seen[block], true) {
            stack.extend(&graph.successors[block]);
        }
    }
    seen
}

#[test]
fn a_dominator_lies_on_every_path_from_the_entry() {
    for seed in 0..1000 {
        let graph = graph(seed);
        let dominators = Dominators::new(&graph, &Search::new(&graph));
        for removed in graph.blocks() {
            let reached = reached(&graph, &[Block::new(0)], |block| block != removed);
            for block in graph.blocks() {
                assert_eq!(dominators.dominates(removed, block), !reached[block], "seed {seed}");
            }
        }
    }
}

#[test]
fn cycles_are_the_strongly_connected_regions_left_without_outer_headers() {
    for seed in 0..1000 {
        let graph = graph(seed);
        let search = Search::new(&graph);
        let order = [MemberOrder::Discovery, MemberOrder::Preorder][seed as usize % 2];
        let cycles = Cycles::new(&graph, &search, order, &AtomicBool::new(false)).unwrap();
        for &block in &search.preorder {
            let level = cycles.innermost(block);
            let outer = if cycles.headed_by(block).is_some() {
                cycles[level.unwrap()].parent
            } else {
                level
            };
            let allowed = |other| {
                outer.is_none_or(|outer| {
                    cycles.contains(outer, other) && other != cycles[outer].header()
                })
            };
            let onward = |from: Block| reached(&graph, &graph.successors[from], allowed);
            let from_block = onward(block);
            let region: Vec<_> =
                graph.blocks().filter(|&other| from_block[other] && onward(other)[block]).collect();
            let mut members =
                cycles.headed_by(block).map_or(Vec::new(), |cycle| cycles.members(cycle).to_vec());
            members.sort();
            assert_eq!(members, region, "seed {seed}, {block:?}");
        }
    }
}
