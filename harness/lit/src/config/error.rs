//! Why discovery could not be finished, or a folder's tests cannot be run.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::subset::Refusal;
use super::{resolve, toml};
use crate::python;

/// Why discovery could not be finished.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct DiscoveryError {
    file: PathBuf,
    fault: Arc<Fault>,
}

impl DiscoveryError {
    pub(crate) fn new(file: &Path, fault: impl Into<Fault>) -> Self {
        Self { file: file.to_owned(), fault: fault.into().into() }
    }
}

/// What is wrong with a file and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{}", wavelit_base::files::describe(.0))]
    Io(#[from] io::Error),
    #[error("cannot read the folder: {}", wavelit_base::files::describe(.0))]
    Folder(io::Error),
    #[error(transparent)]
    Toml(#[from] toml::Error),
    #[error(transparent)]
    Attribute(#[from] resolve::BadAttribute),
    #[error(transparent)]
    Python(#[from] python::Error),
    #[error("line {} needs Python for {}, but {}", .0.line, .0.what, .1)]
    NeedsPython(Refusal, python::Error),
    #[error("the configuration sets no test_format")]
    NoFormat,
    #[error("it is built more than once; name one of {0:?} instead")]
    BuiltTwice(Vec<PathBuf>),
    #[error("the build {} has no site configuration for it; --tools DIR needs none", .0.display())]
    NotBuilt(PathBuf),
    #[error("there is no such folder of tools")]
    NoTools,
    #[error("`{0}` belongs in the root folder of a suite that has no lit.cfg")]
    MisplacedKey(&'static str),
}
