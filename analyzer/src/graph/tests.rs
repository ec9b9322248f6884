//! Dominators and cycles against their definitions, on graphs that shrink when one fails.

use std::sync::atomic::AtomicBool;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::random::from_edges;
use super::{Block, Cycles, Dominators, Graph, MemberOrder, Search};
use crate::support::id::{Id, IdVec};

/// Each block's successors. Nothing leads to the entry, as in LLVM.
fn edges() -> impl Strategy<Value = Vec<Vec<Block>>> {
    vec(vec(any::<prop::sample::Index>(), 0..4), 2..24).prop_map(|lists| {
        let target = |pick: &prop::sample::Index| Block::new(1 + pick.index(lists.len() - 1));
        lists.iter().map(|picks| picks.iter().map(target).collect()).collect()
    })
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

fn sorted(blocks: &[Block]) -> Vec<Block> {
    let mut blocks = blocks.to_vec();
    blocks.sort();
    blocks
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_dominator_lies_on_every_path_from_the_entry(edges in edges()) {
        let graph = from_edges(&edges);
        let dominators = Dominators::new(&graph, &Search::new(&graph));
        for removed in graph.blocks() {
            let reached = reached(&graph, &[Block::new(0)], |block| block != removed);
            for block in graph.blocks() {
                prop_assert_eq!(dominators.dominates(removed, block), !reached[block]);
            }
        }
    }

    #[test]
    fn cycles_are_the_strongly_connected_regions_left_without_outer_headers(
        edges in edges(),
        in_preorder in any::<bool>(),
    ) {
        let graph = from_edges(&edges);
        let search = Search::new(&graph);
        let order = if in_preorder { MemberOrder::Preorder } else { MemberOrder::Discovery };
        let cycles = Cycles::new(&graph, &search, order, &AtomicBool::new(false)).unwrap();
        for &block in &search.preorder {
            let headed = cycles.headed_by(block);
            let outer = headed.map_or(cycles.innermost(block), |cycle| cycles[cycle].parent);
            let allowed = |other| {
                outer.is_none_or(|it| cycles.contains(it, other) && other != cycles[it].header())
            };
            let onward = |from: Block| reached(&graph, &graph.successors[from], allowed);
            let from_block = onward(block);
            let region: Vec<_> =
                graph.blocks().filter(|&other| from_block[other] && onward(other)[block]).collect();
            prop_assert_eq!(&sorted(headed.map_or(&[], |it| cycles.members(it))), &region);

            let Some(cycle) = headed else { continue };
            let crosses = |block: &Block, inside: bool| {
                let is_across =
                    |from: &Block| search.number(*from).is_some() && region.contains(from) != inside;
                region.contains(block) == inside && graph.predecessors[*block].iter().any(is_across)
            };
            let entries: Vec<_> = graph.blocks().filter(|block| crosses(block, true)).collect();
            let exits: Vec<_> = graph.blocks().filter(|block| crosses(block, false)).collect();
            prop_assert_eq!(sorted(&cycles[cycle].entries), entries);
            prop_assert_eq!(sorted(&cycles[cycle].exits), exits);
        }
    }
}
