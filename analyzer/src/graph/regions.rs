//! How the regions of convergence tokens must nest with each other and with cycles, in IR and MIR.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::{Block, Cycles, Graph, MemberOrder, Search};
use crate::support::error::{Result, poll};
use crate::support::id::{Id, IdVec};

/// What an instruction does with convergence tokens.
#[derive(Clone, Copy)]
pub(crate) struct TokenRole {
    /// The index of the instruction whose token it uses.
    pub uses: Option<usize>,
    pub makes_one: bool,
}

/// A token's region. Regions are numbered as they open, after the one that they open in.
#[derive(Clone, Copy)]
struct Region {
    outer: usize,
    home: Block,
}

/// The first instruction that misuses a token, and the rule that it breaks.
///
/// Using a token closes the regions inside its own, and a cycle lets only its heart look outside.
/// A heart is an instruction that both uses a token and makes one.
pub(crate) fn misused_token(
    graph: &Graph,
    instructions_of: impl Fn(Block) -> Range<usize>,
    roles: &[TokenRole],
    cancel: &AtomicBool,
) -> Result<Option<(usize, &'static str)>> {
    let cycles = Cycles::new(graph, &Search::new(graph), MemberOrder::Preorder, cancel)?;
    let mut regions = vec![Region { outer: 0, home: Block::new(0) }];
    let mut region_of = vec![None; roles.len()];
    let mut open_on_entry = IdVec::filled(None, graph.len());
    let mut with_heart = FxHashSet::default();
    for block in graph.postorder().into_iter().rev() {
        let mut open = open_on_entry[block].unwrap_or(0);
        for index in instructions_of(block) {
            poll(cancel)?;
            let (role, broken) = (roles[index], |rule| Ok(Some((index, rule))));
            if let Some(maker) = role.uses {
                let Some(region) = region_of[maker] else {
                    return broken("the token is not made on every path to here");
                };
                open = common_region(&regions, open, region);
                if open != region {
                    return broken("the token's region was closed by a use of an outer one");
                }
                if let Some(entered) = cycles.outermost_without(block, regions[region].home) {
                    if !(role.makes_one && with_heart.insert(entered)) {
                        return broken("in a cycle, only one heart may use a token from outside");
                    } else if cycles[entered].entries != [block] {
                        return broken("a heart must stand in its cycle's only entry");
                    }
                }
            }
            if role.makes_one {
                regions.push(Region { outer: open, home: block });
                open = regions.len() - 1;
                region_of[index] = Some(open);
            }
        }
        for &next in &graph.successors[block] {
            let known = open_on_entry[next].unwrap_or(open);
            open_on_entry[next] = Some(common_region(&regions, known, open));
        }
    }
    Ok(None)
}

/// The innermost region that encloses both. Region 0 is the whole function.
fn common_region(regions: &[Region], mut left: usize, mut right: usize) -> usize {
    while left != right {
        (left, right) = (left.min(right), regions[left.max(right)].outer);
    }
    left
}
