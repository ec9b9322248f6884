//! What depends on the operating system. Only Unix is provided for.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

const OWNER_ONLY: u32 = 0o700;

pub(crate) fn is_root_user() -> bool {
    rustix::process::getuid().is_root()
}

/// Whether the file system of `folder` says that it has no room left.
pub(crate) fn seems_full(folder: &Path) -> bool {
    let space = rustix::fs::statvfs(folder);
    space.is_ok_and(|space| space.f_bavail == 0 || (space.f_files > 0 && space.f_favail == 0))
}

/// Makes a folder that did not exist, and that other users cannot enter.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(OWNER_ONLY).create(path)
}

/// Takes back the right to list and empty a folder.
pub(crate) fn unlock_folder(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
}

pub(crate) fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
