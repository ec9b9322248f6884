//! Every difference between LLVM's releases, as one table. No other code compares versions.

use crate::release::{Releases, between, since, until};

// The analysis.

/// A label jumps over any reducible cycle, not only over those around the branch.
pub const LABELS_SKIP_EVERY_LOOP: Releases = since(22);
/// An exit that lanes reach in different iterations is also a join.
pub const EXITS_ARE_JOINS: Releases = since(24);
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

// IR: syntax.

/// `target_mem0:` and `target_mem1:` in `memory(...)`, `nocreateundeforpoison`, `ptrtoaddr`.
pub const SYNTAX_OF_22: Releases = since(22);
/// Byte types, `elementwise`, `prefalign`, `denormal_fpenv`, `noipa` and a few more keywords.
pub const SYNTAX_OF_23: Releases = since(23);
/// The instruction `addrspacecast` takes the flag `nonnull`.
pub const NONNULL_CASTS: Releases = since(24);
/// Floats are written `+inf`, `0x1.8p3` or `f0x3F800000`, and decimals round to their type.
pub const EXACT_FLOAT_LITERALS: Releases = since(23);
/// A vector of null pointers prints as `splat (ptr null)`.
pub const NULL_POINTER_SPLATS: Releases = since(23);
/// `module asm` prints once, with a line for each string.
pub const GROUPED_MODULE_ASM: Releases = since(23);
/// The default data layout of AMDGPU names ELF mangling, and NVPTX's aligns `i256`.
pub const DATA_LAYOUTS_OF_22: Releases = since(22);

// IR: intrinsics.

/// The table of intrinsics is release 21's.
pub const INTRINSICS_OF_21: Releases = until(21);
/// The table of intrinsics is release 24's.
pub const INTRINSICS_OF_24: Releases = since(23);
/// Sized lifetime markers, aligned masked accesses, `atomic.cond.sub` and others are upgraded.
pub const UPGRADES_OF_22: Releases = since(22);
/// Half conversions, scoped NVVM atomics, WMMA modifiers and denormal attributes are upgraded.
pub const UPGRADES_OF_23: Releases = since(23);
/// Upgrading a sized lifetime marker also declares one that takes the size alone.
pub const LIFETIME_UPGRADE_DECLARES_I64: Releases = between(22, 22);

// IR: the verifier.

/// Atomic loads and stores take vectors.
pub const VECTOR_ATOMIC_ACCESS: Releases = since(22);
/// Signs in `"target-features"`, assumptions' conditions, retained nodes' scopes and more.
pub const CHECKS_OF_22: Releases = since(22);
/// Splice indices, matrix strides, vectors in constrained rounding, retained types and more pass.
pub const LENIENCE_OF_23: Releases = since(23);
/// `atomicrmw` takes vectors of integers.
pub const INTEGER_VECTOR_ATOMICS: Releases = since(23);
/// The signature of a declared intrinsic is checked even if nothing calls it.
pub const UNUSED_INTRINSICS_ARE_VERIFIED: Releases = since(23);

// IR: uniformity.

/// `nodivergencesource` makes a call always uniform, where others only cancel a source.
pub const NO_DIVERGENCE_SOURCE_OVERRIDES: Releases = between(22, 22);
/// The y and z ids can be uniform, and any power of two in x keeps the high bits of x uniform.
pub const WORK_GROUP_SHAPE_RULES: Releases = since(22);
/// A private pointer cast to a flat one is divergent where scratch is globally addressable.
pub const SCRATCH_CASTS_DIVERGE: Releases = since(22);
/// `wave.shuffle` is uniform if either operand is.
pub const SHUFFLE_FROM_ALL_OPERANDS: Releases = since(23);

// MIR: tables.

/// The releases with a column of their own in the tables, and the key of each.
/// The first column also stands in for later releases.
pub const TABLE_COLUMNS: [(Releases, &str); 3] =
    [(since(22), "22"), (between(17, 21), "21"), (until(16), "16")];
/// The tables were not read from this release, so what they lack may still exist.
pub const NEWER_THAN_TABLES: Releases = since(23);
/// The tables list the classes that TableGen infers, as well as the declared ones.
pub const ALL_CLASSES_LISTED: Releases = between(22, 22);
/// Parts of the names of opcodes whose operands are no longer those in the tables.
pub const REDEFINED_OPCODES: [(&str, Releases); 2] = [("_LDS_", since(23)), ("V_WMMA_", since(23))];
/// A class that virtual registers may have, although the tables say otherwise.
pub const ALLOCATABLE_CLASS: (&str, Releases) = ("VGPR_16_Lo128", since(23));

// MIR: syntax.

/// For keys that every release has.
pub const ALWAYS: Releases = since(0);
/// Keys of a function's document, by the release that added or removed them.
pub const ADDED_BY_21: Releases = since(21);
pub const ADDED_BY_22: Releases = since(22);
pub const ADDED_BY_23: Releases = since(23);
pub const REMOVED_BY_21: Releases = until(20);
pub const REMOVED_BY_22: Releases = until(21);
pub const REMOVED_BY_24: Releases = until(23);
/// Keywords that not every release has.
pub const NEWER_KEYWORDS: [(&str, Releases); 16] = [
    ("unpredictable", since(17)),
    ("noconvergent", since(18)),
    ("nneg", since(19)),
    ("disjoint", since(19)),
    ("nusw", since(19)),
    ("samesign", since(20)),
    ("inbounds", since(22)),
    ("deactivation-symbol", since(22)),
    ("mmra", since(23)),
    ("lr-split", since(23)),
    ("llvm_register_pair", since(23)),
    ("llvm_vector_offset", since(23)),
    ("llvm_vector_register_mask", since(23)),
    ("llvm_vector_registers", since(23)),
    ("\"amdgpu-thread-private\"", since(23)),
    ("nonnull", since(24)),
];
/// Types may be `i32`, `f32` and `bf16` beside `s32`.
pub const TYPED_SCALARS: Releases = since(23);
/// `INLINEASM` takes and prints `attdialect` and `regdef:SReg_32` for its flag words.
pub const SYMBOLIC_ASM_FLAGS: Releases = since(23);
/// The counters of a wait may be spelt out, as in `.VmVsrc_1_VaVdst_1`.
pub const SYMBOLIC_WAITS: Releases = since(23);
/// In a wave of 32, an implicit `$vcc` becomes `$vcc_lo` once it is read.
pub const NARROWS_IMPLICIT_VCC: Releases = since(20);

// MIR: the verifier.

/// The intrinsic tables say which form of `G_INTRINSIC` each intrinsic needs.
pub const INTRINSIC_FORMS_KNOWN: Releases = since(21);
/// Vector indices and pointer offsets must have the target's width.
pub const CHECKS_INDEX_WIDTHS: Releases = since(19);
/// A function outside SSA form that sets up a call frame must say `adjustsStack`, and a block
/// inside the frame must give its size.
pub const CHECKS_ADJUSTS_STACK: Releases = since(19);
/// A load's `!range` must suit its type.
pub const CHECKS_RANGES: Releases = since(21);
/// Shuffles take only vectors, minima no pointers, and gfx1250's own rules are checked.
pub const VERIFIER_OF_22: Releases = since(22);
/// A function that is not in SSA form may not copy a vector register to a scalar one.
pub const CHECKS_VECTOR_COPIES: Releases = since(20);

// MIR: uniformity.

/// A result in a scalar register is uniform, and reading any vector register is a source.
/// Before, the sources were the target's own non-terminators that name a physical VGPR.
pub const BANKS_DECIDE_UNIFORMITY: Releases = since(17);
/// `INLINEASM` is a source if it writes a vector register, and otherwise always uniform.
pub const ASM_CLASSED_BY_REGISTERS: Releases = until(16);
/// `INLINEASM` is a source if the constraint of a result is absent or not scalar.
pub const ASM_CLASSED_BY_CONSTRAINTS: Releases = since(23);
/// A `G_INTRINSIC` that is not a source is uniform, whatever its operands.
pub const INTRINSICS_IGNORE_OPERANDS: Releases = until(16);
/// A join leaves a `G_PHI` uniform if its other inputs are undefined or itself.
pub const GENERIC_PHI_IGNORES_UNDEF: Releases = since(20);
/// `G_ZEXTLOAD` and `G_SEXTLOAD` are classed like `G_LOAD`.
pub const EXTENDING_LOADS_DIVERGE: Releases = since(22);
/// The target's own generic atomics, such as `G_AMDGPU_BUFFER_ATOMIC_ADD`, are sources.
pub const TARGET_ATOMICS_DIVERGE: Releases = since(17);
/// `G_DYN_STACKALLOC` is always uniform.
pub const UNIFORM_STACK_ALLOCATION: Releases = since(23);
/// `G_AMDGPU_WHOLE_WAVE_FUNC_SETUP` is a source.
pub const WHOLE_WAVE_SETUP_DIVERGES: Releases = since(24);

// MIR: printing.

/// The header names the function as `@name`.
pub const HEADER_HAS_SIGIL: Releases = since(21);
/// A blank line follows each instruction, and a bare register ends its line.
pub const BLANK_LINE_AFTER_INSTRUCTIONS: Releases = until(20);
/// The analysis shows an instruction's `noconvergent` flag.
pub const ANALYSIS_SHOWS_NOCONVERGENT: Releases = since(23);
/// A blank line ends the embedded module, each body, and even an empty block's lists.
pub const BLANK_LINE_ENDS_DOCUMENTS: Releases = until(16);
