//! Version 1 of `wavelit.toml`, as users store it. A key here is never renamed or removed.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toml::Spanned;

/// A file that states no version has this one too.
pub(super) const VERSION: i64 = 1;

pub(super) const KEYS: [&str; 18] = [
    "version",
    "name",
    "tools",
    "exec-root",
    "llvm",
    "suffixes",
    "excludes",
    "features",
    "unsupported",
    "shell",
    "pipefail",
    "resident",
    "timeout",
    "retries",
    "jobs",
    "path",
    "environment",
    "substitutions",
];

#[derive(Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct File {
    pub(super) name: Option<String>,
    pub(super) tools: Option<PathBuf>,
    pub(super) exec_root: Option<PathBuf>,
    pub(super) llvm: Option<u32>,
    pub(super) suffixes: Option<Vec<String>>,
    pub(super) excludes: Vec<String>,
    pub(super) features: Vec<String>,
    pub(super) unsupported: Option<bool>,
    pub(super) shell: Option<Shell>,
    pub(super) pipefail: Option<bool>,
    pub(super) resident: Option<bool>,
    pub(super) timeout: Option<u32>,
    pub(super) retries: Option<u32>,
    pub(super) jobs: Option<NonZeroU32>,
    pub(super) path: Vec<PathBuf>,
    pub(super) environment: BTreeMap<String, String>,
    /// The spans keep the order of the file.
    pub(super) substitutions: BTreeMap<Spanned<String>, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Shell {
    Internal,
    Bash,
}
