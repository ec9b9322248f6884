//! Reads whole files and streams, any of which may be huge or endless.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::FileError;
use crate::text;

/// The most that a command reads from one file or stream.
pub const INPUT_LIMIT: u64 = 2 << 30;

/// A file's bytes, within [`INPUT_LIMIT`].
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    read_file(path.as_ref(), INPUT_LIMIT)
}

/// A file's text, however it was saved.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let bytes = read(path).map_err(|error| FileError::Read(path.into(), error))?;
    text::decode(&bytes).map_err(|refusal| FileError::Encoding(path.into(), refusal))
}

/// Like [`read_file`], for a file that must not be a pipe or a device.
pub fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would wait for a writer, so look first.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_file(path, limit)
}

/// All of a file, as [`read_within`] reads it.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_within(&file, file.metadata()?.len(), limit)
}

/// All of `reader`, whose `size` is zero if it is unknown.
///
/// From `limit` bytes on, the error is [`io::ErrorKind::FileTooLarge`].
pub fn read_within(reader: impl Read, size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size < limit {
        bytes.try_reserve_exact(size as usize)?;
        if (reader.take(limit).read_to_end(&mut bytes)? as u64) < limit {
            return Ok(bytes);
        }
    }
    Err(too_large(limit))
}

/// The error for something that has reached `limit` bytes.
pub fn too_large(limit: u64) -> io::Error {
    let size = match limit >> 30 {
        0 => format!("{} MiB", limit >> 20),
        gibibytes => format!("{gibibytes} GiB"),
    };
    io::Error::new(io::ErrorKind::FileTooLarge, format!("larger than the limit of {size}"))
}
