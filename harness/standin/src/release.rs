//! Release numbers as users and suites give them.

use wavelit_analyzer::Release;

/// Text that names no release, or none that will do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnknownRelease {
    /// It is not a number.
    #[error("expected the major version of LLVM, such as 22, not '{0}'")]
    NotANumber(String),
    /// It is a release that the analyzer cannot act as exactly.
    #[error("the bundled analyzer knows LLVM {} to {}, not {}", Release::ALL[0], Release::NEWEST, .0)]
    OutOfRange(u32),
}

/// Reads any major version, such as `22`. [`Release::nearest`] then gives one to act as.
pub fn parse_major(text: &str) -> Result<u32, UnknownRelease> {
    text.parse().map_err(|_| UnknownRelease::NotANumber(text.to_owned()))
}

/// Reads the major version of a known release.
pub fn parse_release(text: &str) -> Result<Release, UnknownRelease> {
    let major = parse_major(text)?;
    Release::new(major).ok_or(UnknownRelease::OutOfRange(major))
}
