//! Compiles the library that keeps a tool resident, which the crate then carries as bytes.
//!
//! Cargo cannot yet depend on a library as a file, so this calls rustc itself. The library is linked
//! against nothing: it finds the C library in the tool that loads it, whichever version that is.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SOURCE: &str = "src/resident/preload.rs";

const FLAGS: &str = "--edition=2024 --crate-type=cdylib -Copt-level=s -Clto -Cpanic=abort \
    -Cforce-unwind-tables -Cstrip=symbols -Ctarget-feature=-crt-static -Clink-arg=-nostdlib";

fn main() -> io::Result<()> {
    let mut cargo = io::stdout();
    writeln!(cargo, "cargo::rerun-if-changed={SOURCE}")?;
    writeln!(cargo, "cargo::rerun-if-changed=src/resident/protocol.rs")?;
    writeln!(cargo, "cargo::rustc-check-cfg=cfg(resident)")?;
    let setting = |name| env::var(name).unwrap_or_default();
    if setting("CARGO_CFG_TARGET_OS") != "linux"
        || !["x86_64", "aarch64"].contains(&setting("CARGO_CFG_TARGET_ARCH").as_str())
    {
        return Ok(());
    }
    writeln!(cargo, "cargo::rustc-cfg=resident")?;
    let library = PathBuf::from(setting("OUT_DIR")).join("preload.so");
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.arg(SOURCE).args(FLAGS.split(' ')).args(["--target", &setting("TARGET"), "-o"]);
    rustc.arg(&library).args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let output = rustc.output()?;
    if !output.status.success() {
        writeln!(cargo, "cargo::warning=--resident will spawn, as its library did not build:")?;
        fs::write(library, [])?;
    }
    let remarks = String::from_utf8_lossy(&output.stderr);
    remarks.lines().try_for_each(|line| writeln!(cargo, "cargo::warning={line}"))
}
