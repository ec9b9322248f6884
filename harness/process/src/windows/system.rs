//! What else differs between systems: names, permissions and links.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::{env, io};

use windows_sys::Win32::Foundation::ERROR_BAD_EXE_FORMAT;

pub use crate::signals::{SIGABRT, describe_signal};

/// What stands between the folders of `PATH`.
pub const PATH_SEPARATOR: &str = ";";

/// Python's installer makes no `python3`: that name opens the Microsoft Store.
pub const PYTHON: &str = "python";

/// The name or argument that these bytes spell.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// A path without links, in the form that users and their tools write.
///
/// As under lit, a substituted drive stays, since people use one to keep paths short.
pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let (given, real) = (path::absolute(&path)?, real_path(path.as_ref())?);
    let on_given_drive = || {
        let drive = given.ancestors().last()?;
        let mut kept = drive.to_owned();
        kept.extend(real.strip_prefix(real_path(drive).ok()?).ok()?);
        Some(kept)
    };
    Ok(on_given_drive().unwrap_or(real))
}

/// A path without links or substituted drives.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// The file that runs when `path` is a command's name, if there is one.
pub fn executable(path: &Path) -> Option<PathBuf> {
    let listed = env::var("PATHEXT").unwrap_or(".com;.exe;.bat;.cmd".into()).to_ascii_lowercase();
    let extensions = || listed.split(';').filter_map(|it| it.strip_prefix('.'));
    let own = path.extension().unwrap_or_default();
    let as_it_is = extensions().any(|it| own.eq_ignore_ascii_case(it)).then(|| path.to_owned());
    let extended = extensions().map(|extension| path.with_added_extension(extension));
    as_it_is.into_iter().chain(extended).find(|file| file.is_file())
}

/// Whether a program could not start because it is a script.
pub fn is_format_error(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_BAD_EXE_FORMAT as i32)
}

/// Whether this is how a program ends when its output is closed: with an error of its own.
pub fn is_broken_pipe(status: crate::Status) -> bool {
    matches!(status, crate::Status::Exited(_))
}

/// There are no core files.
pub fn prevent_core_files() {}

/// Opens a file for reading. That never waits here.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// There is no mask of permissions.
pub fn set_umask(_: u16) {}

/// Whether permissions mean nothing to this user. LLVM's configuration assumes so here.
pub fn is_root_user() -> bool {
    true
}

/// Whether the file system of `folder` may have no room left.
pub fn seems_full(folder: &Path) -> bool {
    super::raw::free_space(folder).is_ok_and(|free| free == 0)
}

/// Makes a folder that did not exist. It is as private as the user's temporary folder.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// Does nothing: the standard library removes read-only files too.
pub fn unlock_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Gives the program at `target` a second name, which gets its extension.
///
/// Few users may make symbolic links, so it is a hard link, or a copy on another volume.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    let link = link.with_extension(target.extension().unwrap_or_default());
    match fs::hard_link(target, &link) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            fs::copy(target, link).map(drop)
        }
        linked => linked,
    }
}

/// Whether `file` is a name that [`link`] has given to `target`.
pub fn is_link_to(target: &Path, file: &Path) -> bool {
    fs::read(file).is_ok_and(|bytes| fs::read(target).is_ok_and(|own| own == bytes))
}
