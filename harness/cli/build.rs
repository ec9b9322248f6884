//! Links the release binary statically, where glibc's archives are installed.
//!
//! Loading and relocating take half the time of a typical FileCheck call. `+crt-static` would be
//! the plain way, but a manifest cannot ask for it, and in `RUSTFLAGS` it breaks procedural macros.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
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
    // With another target, linker or flags, `cc` may not know which archives are right.
    let is_plain_release = setting("PROFILE") == "release"
        && setting("TARGET") == "x86_64-unknown-linux-gnu"
        && setting("TARGET") == setting("HOST")
        && ["RUSTC_LINKER", "CARGO_ENCODED_RUSTFLAGS", "WAVELIT_LINK_DYNAMICALLY"]
            .into_iter()
            .all(|name| setting(name).is_empty());
    let Some(scripts) = is_plain_release.then(linker_scripts).flatten() else { return Ok(()) };

    let folder = PathBuf::from(setting("OUT_DIR"));
    for (name, script) in scripts {
        fs::write(folder.join(name), script)?;
    }
    for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie", KEEP_POSIX_SPAWN] {
        writeln!(cargo, "cargo::rustc-link-arg-bins={argument}")?;
    }
    Ok(())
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
