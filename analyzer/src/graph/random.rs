//! Seeded graphs that look like programs, for tests.

use fastrand::Rng;

use super::{Block, Dominators, Graph, Search};
use crate::support::id::{Id, Lists};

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

pub fn from_edges(edges: &[Vec<Block>]) -> Graph {
    let mut successors = Lists::default();
    for targets in edges {
        successors.push(targets.iter().copied());
    }
    Graph::new(successors)
}
