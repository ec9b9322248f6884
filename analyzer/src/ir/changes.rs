//! What differs between LLVM's releases in reading, classifying and printing IR.

use crate::release::{Releases, between, since, until};

// Syntax.

/// `target_mem0:` and `target_mem1:` in `memory(...)`, `nocreateundeforpoison`, `ptrtoaddr`.
pub const SYNTAX_OF_22: Releases = since(22);
/// Byte types, `elementwise`, `prefalign`, `denormal_fpenv`, `noipa` and a few more keywords.
pub const SYNTAX_OF_23: Releases = since(23);
/// Floats are written `+inf`, `0x1.8p3` or `f0x3F800000`, and decimals round to their type.
pub const EXACT_FLOAT_LITERALS: Releases = since(23);
/// A vector of null pointers prints as `splat (ptr null)`.
pub const NULL_POINTER_SPLATS: Releases = since(23);
/// `module asm` prints once, with a line for each string.
pub const GROUPED_MODULE_ASM: Releases = since(23);
/// The default data layout of AMDGPU names ELF mangling, and NVPTX's aligns `i256`.
pub const DATA_LAYOUTS_OF_22: Releases = since(22);

// Intrinsics.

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

// The verifier.

/// Atomic loads and stores take vectors.
pub const VECTOR_ATOMIC_ACCESS: Releases = since(22);
/// Each entry of `"target-features"` must start with a sign.
pub const FEATURES_NEED_SIGNS: Releases = since(22);
/// `atomicrmw` takes vectors of integers.
pub const INTEGER_VECTOR_ATOMICS: Releases = since(23);
/// The signature of a declared intrinsic is checked even if nothing calls it.
pub const UNUSED_INTRINSICS_ARE_VERIFIED: Releases = since(23);

// Uniformity.

/// `nodivergencesource` makes a call always uniform, where others only cancel a source.
pub const NO_DIVERGENCE_SOURCE_OVERRIDES: Releases = between(22, 22);
/// The y and z ids can be uniform, and any power of two in x keeps the high bits of x uniform.
pub const WORK_GROUP_SHAPE_RULES: Releases = since(22);
/// A private pointer cast to a flat one is divergent where scratch is globally addressable.
pub const SCRATCH_CASTS_DIVERGE: Releases = since(22);
/// `wave.shuffle` is uniform if either operand is.
pub const SHUFFLE_FROM_ALL_OPERANDS: Releases = since(23);
