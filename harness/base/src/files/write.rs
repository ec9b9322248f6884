//! Writes files whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use super::{FileError, folder_of};

const BUFFER_SIZE: usize = 64 << 10;

/// Makes the folder of a file that will be written, and checks that the file could be there.
pub fn prepare(path: &Path) -> Result<(), FileError> {
    let made = match path.is_dir() {
        true => Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder")),
        false => fs::create_dir_all(folder_of(path)),
    };
    made.map_err(|error| FileError::Write(path.into(), error))
}

/// How a file takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// It replaces any file of that name.
    Replace,
    /// Likewise, but only once it is on the disk, so that a power cut leaves one or the other.
    ReplaceDurably,
    /// It gets a name of its own, with a random part before the extension.
    Beside,
}

/// Writes a file under another name and then renames it, so that no reader sees a part of it.
pub fn write(
    path: &Path,
    placement: Placement,
    contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<(), FileError> {
    write_and_place(path, placement, contents).map_err(|error| FileError::Write(path.into(), error))
}

fn write_and_place(
    path: &Path,
    placement: Placement,
    contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &File| {
        let mut writer = BufWriter::with_capacity(BUFFER_SIZE, file);
        contents(&mut writer).and_then(|()| writer.flush())
    };
    let existing = fs::metadata(path).ok();
    // A pipe or a device cannot be replaced, nor can the file behind /dev/stdout.
    let is_stream = path.starts_with("/dev/stdout") || path.starts_with("/dev/fd");
    if is_stream || existing.as_ref().is_some_and(|found| !found.is_file()) {
        return fill(&File::options().append(true).open(path)?);
    }
    let path = &target_of(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let create = |path: &Path| File::create_new(path);
    let draft = tempfile::Builder::new()
        .prefix(&format!(".{name}."))
        .suffix(".tmp")
        .make_in(folder_of(path), create)?;
    fill(draft.as_file())?;
    if placement == Placement::Beside {
        let random = draft.path().file_stem().map(Path::new).and_then(Path::extension);
        let mut unique = path.with_extension(random.unwrap_or_default());
        unique.add_extension(path.extension().unwrap_or_default());
        return Ok(draft.persist_noclobber(unique).map(drop)?);
    }
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    if placement == Placement::ReplaceDurably {
        draft.as_file().sync_all()?;
    }
    let draft = draft.into_temp_path();
    // On Windows, a virus scanner or a reader that has the file open forbids this for a moment.
    let mut delays = [10, 50, 200, 500, 1000].into_iter().filter(|_| cfg!(windows));
    while let Err(error) = fs::rename(&draft, path) {
        thread::sleep(Duration::from_millis(delays.next().ok_or(error)?));
    }
    Ok(())
}

/// Keeps other updates of `path` waiting until the returned handle is dropped.
///
/// The lock is on the folder, since the file is about to be replaced. Windows locks only files, so
/// there one serves all of a user's updates. Where there are no locks, each update is still atomic.
pub fn lock(path: &Path) -> Option<File> {
    let handle = match cfg!(windows) {
        true => File::create(env::temp_dir().join("wavelit.lock")).ok()?,
        false => File::open(folder_of(&target_of(path))).ok()?,
    };
    handle.lock().ok().map(|()| handle)
}

/// Writing through a link must not replace the link.
fn target_of(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
