//! Every difference between LLVM's releases, as one table. No other code compares versions.

use crate::release::{Releases, since, until};

// The analysis.

/// A label jumps over any reducible cycle, not only over those around the branch.
pub const LABELS_SKIP_EVERY_LOOP: Releases = since(22);
/// The users of every source are marked before the worklist starts.
pub const SOURCES_SPREAD_FIRST: Releases = until(22);
/// A cycle lists its own blocks in preorder and then its children's, not in order of discovery.
pub const CYCLE_MEMBERS_IN_PREORDER: Releases = since(24);

// The printed analysis.

/// The list of temporally divergent uses is printed.
pub const TEMPORAL_LIST: Releases = since(21);
/// The heading of assumed cycles reads `ASSSUMED`.
pub const MISSPELT_HEADING: Releases = until(21);
/// A uniform function prints its blocks before `ALL VALUES UNIFORM`.
pub const UNIFORM_FUNCTIONS_PRINT_BLOCKS: Releases = since(23);
/// An IR function that runs in one lane says that it was not analyzed.
pub const SINGLE_LANE_NOT_COMPUTED: Releases = since(23);

// Targets.

/// `amdgpu` is an architecture, and `amdgpu9.00` and the like name a processor too.
pub const AMDGPU_SUBARCH_TRIPLES: Releases = since(23);
