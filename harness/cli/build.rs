//! Links the release binary statically, where glibc's archives are installed.
//!
//! Loading and relocating take half the time of a typical FileCheck call. `+crt-static` would be
//! the plain way, but a manifest cannot ask for it, and in `RUSTFLAGS` it breaks procedural macros.
//!
//! This assumes that the linker searches our folder before the system's, and takes a script in place
//! of an archive. `tests/process/linking.rs` links a program this way, and fails if it is not
//! static, cannot unwind, or forks to start a child.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Each shared library that the standard library asks for, with the archives that replace it.
const REPLACEMENTS: [(&str, &[&str]); 3] = [
    ("libgcc_s.a", &["libgcc_eh.a", "libgcc.a"]),
    ("libm.a", &["libm.a"]),
    ("libc.a", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
];

/// The standard library refers to this weakly, and without it starts children by a slow `fork`.
const KEEP_POSIX_SPAWN: &str = "-Wl,--undefined=posix_spawn_file_actions_addchdir_np";

fn main() -> io::Result<()> {
    let mut cargo = io::stdout();
    writeln!(cargo, "cargo::rerun-if-env-changed=WAVELIT_LINK_DYNAMICALLY")?;
    let setting = |name| env::var(name).unwrap_or_default();
    // The main thread gets the 8 MiB that it has on Unix, in place of one.
    match (&*setting("CARGO_CFG_TARGET_OS"), &*setting("CARGO_CFG_TARGET_ENV")) {
        ("windows", "msvc") => writeln!(cargo, "cargo::rustc-link-arg-bins=/STACK:0x800000")?,
        ("windows", _) => writeln!(cargo, "cargo::rustc-link-arg-bins=-Wl,--stack,0x800000")?,
        _ => {}
    }
    // With another target, linker or flags, `cc` may not know which archives are right.
    let is_plain_release = setting("PROFILE") == "release"
        && setting("TARGET") == "x86_64-unknown-linux-gnu"
        && setting("TARGET") == setting("HOST")
        && ["RUSTC_LINKER", "CARGO_ENCODED_RUSTFLAGS", "WAVELIT_LINK_DYNAMICALLY"]
            .into_iter()
            .all(|name| setting(name).is_empty());
    if is_plain_release {
        for argument in link_arguments(setting("OUT_DIR").as_ref())?.unwrap_or_default() {
            writeln!(cargo, "cargo::rustc-link-arg-bins={argument}")?;
        }
    }
    Ok(())
}

/// What makes a link static, if that can be done. It needs files, which are written to `folder`.
pub fn link_arguments(folder: &Path) -> io::Result<Option<Vec<String>>> {
    let Some(scripts) = linker_scripts() else { return Ok(None) };
    for (name, script) in scripts {
        fs::write(folder.join(name), script)?;
    }
    let arguments = [&format!("-L{}", folder.display()), "-static", "-no-pie", KEEP_POSIX_SPAWN];
    Ok(Some(arguments.map(str::to_owned).into()))
}

/// Files that the linker finds before the shared libraries, and that lead it to the archives.
fn linker_scripts() -> Option<Vec<(&'static str, String)>> {
    // Before 2.34, glibc had more libraries, and its threads were unreliable in a static binary.
    if library("libpthread.so").is_some() {
        return None;
    }
    let script = |archives: &[&str]| {
        let paths: Option<Vec<_>> = archives.iter().map(|name| library(name)).collect();
        Some(format!("GROUP(\"{}\")\n", paths?.join("\" \"")))
    };
    REPLACEMENTS.into_iter().map(|(name, archives)| Some((name, script(archives)?))).collect()
}

fn library(name: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim_end().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}
