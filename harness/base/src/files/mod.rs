//! Reading files within a limit and as people save them, and writing them whole or not at all.

mod read;
mod write;

use std::io;
use std::path::{Path, PathBuf};

pub use read::{INPUT_LIMIT, read, read_file, read_regular, read_text, read_within, too_large};
pub use write::{Placement, lock, prepare, write};

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// Reading failed.
    #[error("cannot read {}: {}", .0.display(), describe(.1))]
    Read(PathBuf, io::Error),
    /// The bytes are not text.
    #[error("{}:1: {}", .0.display(), .1)]
    Encoding(PathBuf, crate::text::Utf16),
    /// Writing failed.
    #[error("cannot write {}: {}", .0.display(), describe(.1))]
    Write(PathBuf, io::Error),
}

impl FileError {
    /// The system's kind of error.
    pub fn kind(&self) -> io::ErrorKind {
        match self {
            Self::Read(_, error) | Self::Write(_, error) => error.kind(),
            Self::Encoding(..) => io::ErrorKind::InvalidData,
        }
    }
}

/// An error as the C library words it, without Rust's "(os error 2)".
pub fn describe(error: &io::Error) -> String {
    let text = match error.kind() {
        // Tests and baselines hold these words, which Windows has in the user's language.
        _ if cfg!(unix) || error.raw_os_error().is_none() => error.to_string(),
        io::ErrorKind::NotFound => "No such file or directory".to_owned(),
        io::ErrorKind::PermissionDenied => "Permission denied".to_owned(),
        io::ErrorKind::AlreadyExists => "File exists".to_owned(),
        _ => error.to_string(),
    };
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// A path as names, stored files and reports have it on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
