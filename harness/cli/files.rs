//! Reading files within a limit and as people save them, and writing them whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use wavelit_shell::INPUT_LIMIT;

const BUFFER_SIZE: usize = 64 << 10;

/// A variable of this process's environment, unless it is empty.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A file's bytes. Past the limit, the error is [`io::ErrorKind::FileTooLarge`].
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    wavelit_shell::read_file(path.as_ref(), INPUT_LIMIT)
}

pub fn read_stdin() -> io::Result<Vec<u8>> {
    wavelit_shell::read_within(io::stdin(), 0, INPUT_LIMIT)
}

/// A file's text, however it was saved.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let bytes = read(path).with_context(|| format!("cannot read {}", path.display()))?;
    wavelit_lit::decode(bytes).with_context(|| format!("{}:1", path.display()))
}

/// Makes the folder of a file that will be written, and checks that the file could be there.
pub fn prepare(path: &Path) -> anyhow::Result<()> {
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    fs::create_dir_all(folder_of(path)).with_context(|| format!("cannot write {}", path.display()))
}

/// How a file takes its place.
#[derive(Clone, Copy, PartialEq, Eq)]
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
) -> anyhow::Result<()> {
    write_and_place(path, placement, contents)
        .with_context(|| format!("cannot write {}", path.display()))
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
    Ok(draft.persist(path).map(drop)?)
}

/// Keeps other updates of `path` waiting until the returned handle is dropped.
///
/// The lock is on the folder, since the file is about to be replaced. Where the file system has
/// no locks, each update is still atomic.
pub fn lock(path: &Path) -> Option<File> {
    let folder = File::open(folder_of(&target_of(path))).ok()?;
    folder.lock().ok().map(|()| folder)
}

/// Writing through a link must not replace the link.
fn target_of(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
