//! What else differs between systems: names, permissions and links.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{self, Resource, Rlimit, Signal};

pub use crate::signals::{SIGABRT, describe_signal};

/// What stands between the folders of `PATH`.
pub const PATH_SEPARATOR: &str = ":";

/// The usual name of Python 3.
pub const PYTHON: &str = "python3";

pub(super) const NO_CORE: Rlimit = Rlimit { current: Some(0), maximum: Some(0) };

const OWNER_ONLY: u32 = 0o700;

/// The name or argument that these bytes spell.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// A path without links, in the form that users and their tools write.
pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// The same: there are no substituted drives.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// The file that runs when `path` is a command's name, if there is one.
pub fn executable(path: &Path) -> Option<PathBuf> {
    (rustix::fs::access(path, Access::EXEC_OK).is_ok() && !path.is_dir()).then(|| path.into())
}

/// Whether a program could not start because it is a script with no `#!` line.
pub fn is_format_error(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::NOEXEC)
}

/// Whether this is how a program ends when its output is closed.
pub fn is_broken_pipe(status: crate::Status) -> bool {
    status == crate::Status::Signaled(Signal::PIPE.as_raw())
}

/// Keeps this process's children from writing core files, if it can.
pub fn prevent_core_files() {
    let _ = process::setrlimit(Resource::Core, NO_CORE);
}

/// Opens a file for reading, even a named pipe that has no writer yet.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Sets the permissions that new files lack, for this process and its children.
pub fn set_umask(mask: u16) {
    rustix::process::umask(rustix::fs::Mode::from_bits_truncate(mask as _));
}

/// Whether permissions mean nothing to this user.
pub fn is_root_user() -> bool {
    process::getuid().is_root()
}

/// Whether the file system of `folder` may have no room left.
pub fn seems_full(folder: &Path) -> bool {
    let space = rustix::fs::statvfs(folder);
    space.is_ok_and(|space| space.f_bavail == 0 || (space.f_files > 0 && space.f_favail == 0))
}

/// Makes a folder that did not exist, and that other users cannot enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(OWNER_ONLY).create(path)
}

/// Takes back the right to list and empty a folder.
pub fn unlock_folder(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
}

/// Gives the program at `target` a second name.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Whether `file` is a name that [`link`] has given to `target`, which is a real path.
pub fn is_link_to(target: &Path, file: &Path) -> bool {
    fs::canonicalize(file).is_ok_and(|real| real == target)
}
