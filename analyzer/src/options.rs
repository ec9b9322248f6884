//! How to read and analyze a source.

use crate::Release;
use crate::releases::Dialect;

/// How to read and analyze a source. Start from the default, which is sound and reads IR.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The source's language.
    pub language: Language,
    /// Whose verdicts to give.
    pub rules: Rules,
    /// The source's path, which a printed module shows.
    pub source_name: String,
    /// Replaces the source's target triple, unless empty.
    pub triple: String,
    /// The processor of functions that name none, unless empty.
    pub cpu: String,
    /// Target features such as `+wavefrontsize64`, separated by commas.
    pub features: String,
    /// Analyze a function even if it runs in a single lane, as `llc -run-pass` does.
    pub ignore_single_lane: bool,
    /// Which of LLVM's analyses to imitate. Sound rules and MIR ignore it.
    pub pass: Pass,
    /// Whether pointers in IR are typed (`i32*`), instead of what the release does by default.
    pub typed_pointers: Option<bool>,
    /// The size of the work-groups of kernels that state none. Only sound rules use it, on IR.
    pub workgroup_size: Option<[u32; 3]>,
}

/// The analyses that LLVM has had. All but the first ended with release 16.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pass {
    /// `print<uniformity>`, or `print<divergence>` in a release that has only that.
    #[default]
    Uniformity,
    /// `print<divergence>`.
    Divergence,
    /// `-analyze -divergence`, which picks one of the next two by the target.
    Legacy,
    /// With `-use-gpu-divergence-analysis`.
    LegacyOnLoops,
    /// With `-amdgpu-use-legacy-divergence-analysis`.
    LegacyOnPostDominators,
}

/// The languages that the analyzer reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// Textual LLVM IR.
    #[default]
    Ir,
    /// AMDGPU machine IR in SSA form, generic or selected.
    Mir,
}

/// Whose verdicts to give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rules {
    /// LLVM's rules with their known holes repaired. What is unknown is divergent.
    #[default]
    Sound,
    /// Exactly what this release says, right or wrong, on exactly what it can read.
    Llvm(Release),
}

impl Rules {
    pub(crate) fn dialect(self) -> Dialect {
        match self {
            Self::Sound => Dialect { release: Release::NEWEST, sound: true },
            Self::Llvm(release) => Dialect { release, sound: false },
        }
    }
}
