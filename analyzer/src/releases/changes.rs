//! Every difference in behaviour between LLVM's releases, one row each.
//!
//! The ranges for 14 to 23 were found by running those releases, and `harness/tools/agreement.py`
//! checks them again. Those that start at 24 follow its source.

use crate::releases::{Releases, between, since, until};

// The analysis.

/// A label jumps over any reducible cycle, not only over those around the branch.
pub const LABELS_SKIP_EVERY_LOOP: Releases = since(22);
/// An exit that lanes reach in different iterations is also a join.
pub const EXITS_ARE_JOINS: Releases = since(24);
/// The users of every source are marked before the worklist starts.
pub const SOURCES_SPREAD_FIRST: Releases = until(22);
/// A cycle lists its own blocks in preorder and then its children's, not in order of discovery.
pub const CYCLE_MEMBERS_IN_PREORDER: Releases = since(24);
/// The search for joins stops at a floor, and so misses those after long arms.
pub const JOIN_SEARCH_HAS_FLOOR: Releases = until(20);
/// A block with an unreachable predecessor is an entry of its cycle.
pub const DEAD_EDGES_ENTER_CYCLES: Releases = until(19);
/// A join in a reducible cycle never makes the irreducible cycle around that one assumed.
pub const LOOPS_SHIELD_JOINS: Releases = until(17);
/// Uses after a divergent exit are sought in a region of blocks, not by following values.
pub const EXITS_SEARCH_A_REGION: Releases = until(16);
/// An assumed cycle makes even its always-uniform instructions divergent.
pub const ASSUMED_CYCLES_SPARE_NOTHING: Releases = until(16);
/// A join leaves a phi uniform if its other inputs are undefined.
pub const JOINS_IGNORE_UNDEF: Releases = since(17);
/// The uniformity analysis exists, for IR and for MIR. Before, there is only the divergence one.
pub const UNIFORMITY_ANALYSIS: Releases = since(16);

// The printed analysis.

/// A function whose only divergence is in branches prints as all uniform.
pub const ONLY_VALUES_COUNT_AS_DIVERGENCE: Releases = until(16);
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

/// A pointer's type names what it points to, unless the command line says otherwise.
pub const TYPED_POINTERS: Releases = until(14);
/// The first pointer type in a module decides that.
pub const POINTERS_FOLLOW_THE_SOURCE: Releases = between(15, 15);
/// Unnamed values and globals may skip numbers.
pub const GAPS_IN_NUMBERS: Releases = since(18);
/// An intrinsic may be called without a declaration.
pub const UNDECLARED_INTRINSICS: Releases = since(18);
/// `readnone`, `argmemonly` and the like on a function become `memory(...)`.
pub const UPGRADES_MEMORY_ATTRIBUTES: Releases = since(16);
/// `nocapture` becomes `captures(none)`.
pub const UPGRADES_NOCAPTURE: Releases = since(21);
/// A constant `getelementptr` is simplified, and becomes `inbounds` where that is plain.
pub const FOLDS_CONSTANT_ADDRESSES: Releases = until(18);
/// A vector of equal numbers prints as `splat (...)`.
pub const PRINTS_SPLATS: Releases = since(20);
/// An undefined lane of a shuffle's mask prints as `poison`, not as `undef`.
pub const POISON_IN_MASKS: Releases = since(17);
/// The declaration of an unknown intrinsic gets a comment.
pub const COMMENTS_ON_UNKNOWN_INTRINSICS: Releases = since(21);
/// The module flag `amdgpu_code_object_version` gets its new name.
pub const RENAMES_CODE_OBJECT_FLAG: Releases = since(19);
/// The module flag `PIC Level` merges by minimum.
pub const PIC_LEVEL_IS_MINIMAL: Releases = since(16);
/// `trunc` takes `nuw` and `nsw`.
pub const TRUNCATION_FLAGS: Releases = since(19);
/// `uitofp` takes `nneg`.
pub const NON_NEGATIVE_CONVERSIONS: Releases = since(19);
/// `getelementptr` takes `nuw`.
pub const UNSIGNED_ADDRESSES: Releases = since(19);
/// `fptrunc` and `fpext` take fast-math flags.
pub const FAST_FLOAT_CASTS: Releases = since(20);
/// `uitofp` and `sitofp` take fast-math flags.
pub const FAST_CONVERSIONS: Releases = since(23);
/// `b8` and the like are types.
pub const BYTE_TYPES: Releases = since(23);
/// `dead_on_return` takes a number of bytes.
pub const SIZED_DEAD_ON_RETURN: Releases = since(23);
/// `elementtype` may stand on a result.
pub const TYPED_RESULTS: Releases = since(23);
/// `memory(...)` prints equal `target_mem0:` and `target_mem1:` as one `target_mem:`.
pub const GROUPED_TARGET_MEMORY: Releases = since(23);
/// A data layout can name an address space, and `addrspace("name")` refers to it.
pub const NAMED_ADDRESS_SPACES: Releases = since(22);
/// A data layout can mark pointers as unstable (`pu`) or as having external state (`pe`).
pub const UNSTABLE_POINTERS: Releases = since(22);
/// A data layout can say what a null pointer's bits are (`pz`, `po`).
pub const NULL_POINTER_VALUES: Releases = since(23);
/// A data layout can align vectors as their elements (`ve`).
pub const ELEMENT_ALIGNED_VECTORS: Releases = since(23);
/// The instruction `addrspacecast` takes the flag `nonnull`.
pub const NONNULL_CASTS: Releases = since(24);
/// Floats are written `+inf`, `0x1.8p3` or `f0x3F800000`, and decimals round to their type.
pub const EXACT_FLOAT_LITERALS: Releases = since(23);
/// A vector of null pointers prints as `splat (ptr null)`.
pub const NULL_POINTER_SPLATS: Releases = since(23);
/// `module asm` prints once, with a line for each string.
pub const GROUPED_MODULE_ASM: Releases = since(23);

// IR: debug information.

/// A basic type has a `dataSize`.
pub const DATA_SIZES: Releases = since(22);
/// A compile unit can give a `sourceLanguageName`.
pub const LANGUAGE_NAMES: Releases = since(22);
/// A compile unit has a `dialect`.
pub const LANGUAGE_DIALECTS: Releases = since(23);
/// Basic and fixed-point types have a scope, a file and a line.
pub const PLACED_BASIC_TYPES: Releases = since(23);
/// There may be DWARF names that our table lacks.
pub const MORE_DWARF_NAMES: Releases = since(23);

// IR: the data layout that a triple implies.

/// `opt` gives a module without a layout that of its triple. `llc` always did.
pub const OPT_IMPLIES_LAYOUT: Releases = since(18);
/// AMDGPU's pointers after those of address space 6, and its non-integral spaces.
pub const BUFFER_POINTERS: [(Releases, [&str; 2]); 4] = [
    (until(16), ["", "-ni:7"]),
    (between(17, 17), ["-p7:160:256:256:32-p8:128:128", "-ni:7:8"]),
    (between(18, 20), ["-p7:160:256:256:32-p8:128:128-p9:192:256:256:32", "-ni:7:8:9"]),
    (since(21), ["-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32", "-ni:7:8:9"]),
];
/// AMDGPU's names ELF mangling.
pub const LAYOUT_NAMES_MANGLING: Releases = since(22);
/// NVPTX's has pointers to tensor memory and to a cluster's shared memory.
pub const LAYOUT_HAS_TENSOR_MEMORY: Releases = since(21);
/// NVPTX's aligns `i256`.
pub const LAYOUT_ALIGNS_I256: Releases = since(22);

// IR: intrinsics.

/// Who needs each table of differences in `data/ir`, furthest from release 22's whole table first.
pub const INTRINSIC_TABLES: [Releases; 10] = [
    until(14),
    until(15),
    until(16),
    until(17),
    until(18),
    until(19),
    until(20),
    until(21),
    since(24),
    since(23),
];
/// The entries of `!nvvm.annotations` become conventions and attributes.
pub const UPGRADES_ANNOTATIONS: Releases = since(21);
/// Calls of `llvm.dbg.*` become debug records.
pub const DEBUG_RECORDS: Releases = since(19);
/// `nvvm.h2f` becomes casts, not `convert.from.fp16`.
pub const HALF_CONVERSIONS_ARE_CASTS: Releases = since(23);
/// A lifetime marker that takes only a size is dropped.
pub const DROPS_SIZE_ONLY_LIFETIME: Releases = since(23);
/// `nvvm.abs.i` becomes `llvm.abs`, not a `select`.
pub const NVVM_ABS_IS_GENERIC: Releases = since(23);
/// NVVM's atomics become monotonic ones with a scope.
pub const NVVM_ATOMICS_HAVE_SCOPES: Releases = since(23);
/// The annotation `grid_constant` becomes an attribute.
pub const UPGRADES_GRID_CONSTANTS: Releases = since(22);
/// Upgrading a sized lifetime marker also declares one that takes the size alone.
pub const LIFETIME_UPGRADE_DECLARES_I64: Releases = between(22, 22);

// IR: the verifier.

/// The rules for convergence tokens and their intrinsics.
pub const CHECKS_CONVERGENCE: Releases = since(17);
/// AMDGPU's `alloca` must be in address space 5.
pub const CHECKS_STACK_SPACE: Releases = since(21);
/// `!reqd_work_group_size` needs an `"amdgpu-flat-work-group-size"` that agrees with it.
pub const CHECKS_REQUIRED_SIZES: Releases = since(23);
/// `atomicrmw` takes vectors of floats.
pub const FLOAT_VECTOR_ATOMICS: Releases = since(19);
/// `atomicrmw xchg` takes pointers.
pub const POINTER_EXCHANGE: Releases = since(15);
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

/// A function whose work-group has one work-item is all uniform.
pub const SINGLE_LANE_IS_UNIFORM: Releases = since(17);
/// Only if it says `"amdgpu-no-wwm"`, since whole-wave mode switches the other lanes on.
pub const SINGLE_LANE_NEEDS_NO_WWM: Releases = since(23);
/// An `inreg` argument is uniform in any calling convention, not only in graphics ones.
pub const INREG_IS_ALWAYS_SCALAR: Releases = since(18);
/// `llvm.read_register` of a vector register is a source.
pub const VECTOR_REGISTER_READS_DIVERGE: Releases = since(16);
/// A shift or a mask that drops the lane's bits of the work-item id is uniform.
pub const DROPPED_LANE_BITS_ARE_UNIFORM: Releases = since(16);
/// An `i1` that inline assembly writes to `=s` is uniform.
pub const BOOLEAN_ASM_IS_SCALAR: Releases = until(16);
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
/// The first is described in most detail.
pub const TABLE_COLUMNS: [(Releases, &str); 8] = [
    (between(22, 22), "22"),
    (since(23), "23"),
    (between(21, 21), "21"),
    (between(20, 20), "20"),
    (between(19, 19), "19"),
    (between(18, 18), "18"),
    (between(17, 17), "17"),
    (until(16), "16"),
];
/// The tables were not read from this release, so what they lack may still exist.
pub const NEWER_THAN_TABLES: Releases = since(24);
/// The tables list the classes that TableGen infers, as well as the declared ones.
pub const ALL_CLASSES_LISTED: Releases = between(22, 22);

// MIR: syntax.

/// `savePoint` and `restorePoint` each name one block.
pub const ONE_SAVE_POINT: Releases = until(21);
/// They are lists.
pub const LISTS_OF_SAVE_POINTS: Releases = since(22);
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
/// `G_SHUFFLE_VECTOR` takes and gives only vectors.
pub const SHUFFLES_NEED_VECTORS: Releases = since(22);
/// `G_SMIN` and its kin take no pointers.
pub const MINIMA_REFUSE_POINTERS: Releases = since(22);
/// A cache policy may scale the offset only where the processor and the opcode can.
pub const CHECKS_OFFSET_SCALING: Releases = since(22);
/// From gfx12 on, packed arithmetic cannot select a half of a scalar register.
pub const CHECKS_PACKED_SCALAR_HALVES: Releases = since(22);
/// On gfx1250, a 64-bit scalar operation cannot read the high half of the scratch base.
pub const CHECKS_SCRATCH_BASE_READS: Releases = since(22);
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
pub const WHOLE_WAVE_SETUP_DIVERGES: Releases = since(23);

// MIR: printing.

/// The header names the function as `@name`.
pub const HEADER_HAS_SIGIL: Releases = since(21);
/// A blank line follows each instruction, and a bare register ends its line.
pub const BLANK_LINE_AFTER_INSTRUCTIONS: Releases = until(20);
/// The analysis shows an instruction's `noconvergent` flag.
pub const ANALYSIS_SHOWS_NOCONVERGENT: Releases = since(23);
/// It shows the `nusw` flag.
pub const ANALYSIS_SHOWS_NUSW: Releases = since(22);
/// A blank line ends the embedded module, each body, and even an empty block's lists.
pub const BLANK_LINE_ENDS_DOCUMENTS: Releases = until(20);
