//! Reads whole files and streams, any of which may be huge or endless.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The most that a command reads from one file or stream.
pub const INPUT_LIMIT: u64 = 2 << 30;

/// The most that a tool within a pipeline reads, or sends to the next: many run at once.
pub(crate) const PIPE_LIMIT: u64 = 512 << 20;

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

pub(crate) fn too_large(limit: u64) -> io::Error {
    let size = match limit >> 30 {
        0 => format!("{} MiB", limit >> 20),
        gibibytes => format!("{gibibytes} GiB"),
    };
    io::Error::new(io::ErrorKind::FileTooLarge, format!("larger than the limit of {size}"))
}
