//! `--before OLD`: the tools as they were before a change, for the gate and for `update`.

use std::path::PathBuf;

use anyhow::Context;

use crate::run::SuiteOptions;

/// The value of `--before`.
#[derive(Clone)]
pub enum Before {
    /// A folder of real tools, as for `--tools`.
    Tools(PathBuf),
    /// A release of the bundled `opt` and `llc`, as for `--llvm`.
    Bundled(u32),
}

impl Before {
    /// A number is a release, so a folder with such a name is written `./19`.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(Self::Bundled(wavelit_standin::parse_major(text)?));
        }
        let folder = Some(PathBuf::from(text)).filter(|folder| folder.is_dir());
        folder.map(Self::Tools).context("expected a folder of tools, or a release's number")
    }

    /// The same options with the old tools.
    pub fn options(&self, current: &SuiteOptions) -> SuiteOptions {
        let mut old = current.clone();
        (old.tools, old.llvm) = match self {
            Self::Tools(folder) => (Some(folder.clone()), current.llvm),
            Self::Bundled(release) => (None, Some(*release)),
        };
        old
    }
}
