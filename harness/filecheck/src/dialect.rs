//! What differs between the FileChecks of LLVM's releases. Nothing else here compares their numbers.

/// Which release's FileCheck to behave as. The default is LLVM 22's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Dialect {
    /// Also serves earlier releases.
    #[default]
    Llvm22,
    /// Accepts more than 22, and prints the same. So it also serves where no release is named.
    Llvm23,
    /// Also serves later releases.
    Llvm24,
}

impl Dialect {
    /// The dialect of a major version of LLVM, if one is known.
    pub fn of(release: Option<u32>) -> Self {
        match release {
            Some(..=22) => Self::Llvm22,
            Some(23) | None => Self::Llvm23,
            Some(24..) => Self::Llvm24,
        }
    }

    pub(crate) fn release(self) -> u32 {
        22 + self as u32
    }

    /// Whether `--check-prefix` takes a list, as `--check-prefixes` does.
    pub(crate) fn splits_check_prefix(self) -> bool {
        self >= Self::Llvm23
    }

    /// Whether a regex can refer back to a group as `\g{10}`.
    pub(crate) fn has_braced_references(self) -> bool {
        self >= Self::Llvm23
    }

    pub(crate) fn last_referable_group(self) -> u32 {
        if self.has_braced_references() { 20 } else { 9 }
    }

    /// Whether a failed search names the variables that it would have captured.
    pub(crate) fn names_missed_captures(self) -> bool {
        self >= Self::Llvm24
    }

    /// Whether the dump puts braces around a searched range, instead of underlining all of it.
    /// That dump also differs in its colours and spacing, and has `--dump-input-label-width`.
    pub(crate) fn brackets_searches(self) -> bool {
        self >= Self::Llvm24
    }
}
