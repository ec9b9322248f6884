//! What differs between the releases of lit. Each difference is one row, and no other code of
//! this crate compares their numbers.
//!
//! What a release only added (`%{s:stem}`, `umask`, `env -i`) has no row: every suite gets it.

/// The major version of lit, which is that of its LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version(pub(crate) u32);

/// A difference, as the first release that has it.
#[derive(Clone, Copy)]
pub(crate) struct Change(u32);

/// `env` with no command prints the variables. It was an error.
pub(crate) const BARE_ENV: Change = Change(20);
/// `%T` is not the folder of `%t`.
pub(crate) const NO_TEMPORARY_FOLDER: Change = Change(22);
/// A replacement is plain text. It was any value, read as a template with `\1` and `\n`.
pub(crate) const LITERAL_REPLACEMENTS: Change = Change(22);
/// `%T` is text like any other. It was an error.
pub(crate) const PERCENT_T_IS_TEXT: Change = Change(23);
/// A profile is named after the test's whole path, its process and its program.
pub(crate) const PROFILE_PER_PROCESS: Change = Change(23);
/// `ShTest` takes `execute_external` only with `force_execute_external`.
pub(crate) const BASH_MUST_BE_FORCED: Change = Change(23);

impl Version {
    /// The version that applies where nothing names one.
    pub(crate) const REFERENCE: Self = Self(22);

    pub(crate) fn or_reference(major: Option<u32>) -> Self {
        major.map_or(Self::REFERENCE, Self)
    }

    pub(crate) fn has(self, change: Change) -> bool {
        self.0 >= change.0
    }
}
