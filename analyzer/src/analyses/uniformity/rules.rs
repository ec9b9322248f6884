//! The choices on which the engine's users differ. They are made once, and handed down.

use crate::graph::MemberOrder;

/// How divergence is carried through a function.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub member_order: MemberOrder,
    pub faults: Faults,
    /// A label jumps over any reducible cycle, not only over those around the branch.
    pub labels_skip_every_loop: bool,
    /// An exit that lanes reach in different iterations is also a join.
    pub exits_are_joins: bool,
    /// The users of every source are marked before the worklist starts.
    pub sources_spread_first: bool,
    /// Take the steps that LLVM misses: see [`super::Repair`].
    pub repairs_holes: bool,
    /// Leave out steps that cannot part lanes: see `refine`.
    pub refines: bool,
    /// List a use once, however many cycles it leaves, and assume the worst of a large irreducible
    /// cycle with many divergent branches. LLVM is quadratic in both.
    pub bounds_effort: bool,
    /// Work first in, first out. LLVM works from the end, which shows in its lists of cycles.
    pub finds_shortest_causes: bool,
}

/// What LLVM did wrong before release 21.
#[derive(Clone, Copy)]
pub(crate) struct Faults {
    /// See `floor`.
    pub search_has_floor: bool,
    /// The cycle nearest to a join decides whether the outermost is assumed, and not that one's own kind.
    pub loops_shield_joins: bool,
    /// See `region`.
    pub exits_search_a_region: bool,
    /// Even an always-uniform instruction is marked in an assumed cycle.
    pub assumed_cycles_spare_nothing: bool,
}

impl Faults {
    pub const NONE: Self = Self {
        search_has_floor: false,
        loops_shield_joins: false,
        exits_search_a_region: false,
        assumed_cycles_spare_nothing: false,
    };
}

impl Rules {
    /// Our own rules, under which no value that can differ is called uniform.
    pub const SOUND: Self = Self {
        member_order: MemberOrder::Preorder,
        faults: Faults::NONE,
        labels_skip_every_loop: true,
        exits_are_joins: true,
        sources_spread_first: false,
        repairs_holes: true,
        refines: true,
        bounds_effort: true,
        finds_shortest_causes: true,
    };
}
