//! How machine IR differs between LLVM's releases. No other code here compares versions.

use crate::release::{Releases, between, since, until};

// Tables.

/// The releases with a column of their own in the tables, and the key of each.
/// The first column also stands in for later releases.
pub const TABLE_COLUMNS: [(Releases, &str); 3] =
    [(since(22), "22"), (between(17, 21), "21"), (until(16), "16")];
/// The tables were not read from this release, so what they lack may still exist.
pub const NEWER_THAN_TABLES: Releases = since(23);
/// The tables list the classes that TableGen infers, as well as the declared ones.
pub const ALL_CLASSES_LISTED: Releases = between(22, 22);
/// Opcodes that are in the tables under an older name.
pub const RENAMED_OPCODES: [(&str, &str, Releases); 2] = [
    ("G_CTLZ_ZERO_POISON", "G_CTLZ_ZERO_UNDEF", since(23)),
    ("G_CTTZ_ZERO_POISON", "G_CTTZ_ZERO_UNDEF", since(23)),
];
/// Parts of the names of opcodes whose operands are no longer those in the tables.
pub const REDEFINED_OPCODES: [(&str, Releases); 2] = [("_LDS_", since(23)), ("V_WMMA_", since(23))];
/// A class that virtual registers may have, although the tables say otherwise.
pub const ALLOCATABLE_CLASS: (&str, Releases) = ("VGPR_16_Lo128", since(23));

// Syntax.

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
pub const NEWER_KEYWORDS: [(&str, Releases); 10] = [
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
];
/// Types may be `i32`, `f32` and `bf16` beside `s32`.
pub const TYPED_SCALARS: Releases = since(23);
/// `INLINEASM` takes and prints `attdialect` and `regdef:SReg_32` for its flag words.
pub const SYMBOLIC_ASM_FLAGS: Releases = since(23);
/// The counters of a wait may be spelt out, as in `.VmVsrc_1_VaVdst_1`.
pub const SYMBOLIC_WAITS: Releases = since(23);
/// In a wave of 32, an implicit `$vcc` becomes `$vcc_lo` once it is read.
pub const NARROWS_IMPLICIT_VCC: Releases = since(20);

// The verifier.

/// The intrinsic tables say which form of `G_INTRINSIC` each intrinsic needs.
pub const INTRINSIC_FORMS_KNOWN: Releases = since(21);
/// Vector indices and pointer offsets must have the target's width.
pub const CHECKS_INDEX_WIDTHS: Releases = since(19);
/// A function outside SSA form that sets up a call frame must say `adjustsStack`.
pub const CHECKS_ADJUSTS_STACK: Releases = since(19);
/// A shuffle's operands and result must be vectors.
pub const SHUFFLES_ONLY_VECTORS: Releases = since(22);
/// A function that is not in SSA form may not copy a vector register to a scalar one.
pub const CHECKS_VECTOR_COPIES: Releases = since(20);

// Uniformity.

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
/// A cast from private to flat is a source where scratch is globally addressable.
pub const SCRATCH_CASTS_DIVERGE: Releases = since(22);
/// The target's own generic atomics, such as `G_AMDGPU_BUFFER_ATOMIC_ADD`, are sources.
pub const TARGET_ATOMICS_DIVERGE: Releases = since(17);
/// `G_DYN_STACKALLOC` is always uniform.
pub const UNIFORM_STACK_ALLOCATION: Releases = since(23);
/// `G_AMDGPU_WHOLE_WAVE_FUNC_SETUP` is a source.
pub const WHOLE_WAVE_SETUP_DIVERGES: Releases = since(24);

// Printing.

/// The header names the function as `@name`.
pub const HEADER_HAS_SIGIL: Releases = since(21);
/// A blank line follows each instruction, and a bare register ends its line.
pub const BLANK_LINE_AFTER_INSTRUCTIONS: Releases = until(20);
/// The analysis shows an instruction's `noconvergent` flag.
pub const ANALYSIS_SHOWS_NOCONVERGENT: Releases = since(23);
/// A blank line ends the embedded module, each body, and even an empty block's lists.
pub const BLANK_LINE_ENDS_DOCUMENTS: Releases = until(16);
