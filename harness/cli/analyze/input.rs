//! Reads a file for `wavelit analyze`, and tells which language it is in.

use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail};
use bstr::ByteSlice;
use wavelit_analyzer::{Language, Release};

use crate::files;

/// The first release whose `llvm-dis` is looked for under a versioned name.
const OLDEST_DISASSEMBLER: u32 = 14;

pub struct Input {
    /// The path as given, or `<stdin>`.
    pub name: String,
    pub text: Vec<u8>,
    pub language: Language,
}

pub fn read(path: &Path) -> anyhow::Result<Input> {
    let (name, read) = match path == "-" {
        true => ("<stdin>".to_owned(), files::read_stdin()),
        false => (path.display().to_string(), files::read(path)),
    };
    let mut text = read.with_context(|| format!("cannot read {name}"))?;
    if wavelit_analyzer::is_bitcode(&text) {
        text = disassemble(&text).with_context(|| format!("{name} is LLVM bitcode"))?;
    }
    let is_mir = match path.extension().and_then(|extension| extension.to_str()) {
        Some("mir") => true,
        Some("ll") => false,
        _ => starts_like_yaml(&text),
    };
    Ok(Input { name, text, language: if is_mir { Language::Mir } else { Language::Ir } })
}

/// No line of IR can begin as MIR's first line does.
fn starts_like_yaml(text: &[u8]) -> bool {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start();
    ["#", "---", "name:"].iter().any(|start| text.starts_with_str(start))
}

/// Goes on to other versions of `llvm-dis` after a failure, since none reads newer bitcode.
fn disassemble(bitcode: &[u8]) -> anyhow::Result<Vec<u8>> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bitcode)?;
    let versioned = (OLDEST_DISASSEMBLER..=Release::NEWEST.major())
        .rev()
        .map(|major| format!("llvm-dis-{major}"));
    let mut complaint = None;
    for program in std::iter::once("llvm-dis".to_owned()).chain(versioned) {
        file.rewind()?;
        match Command::new(&program).args(["-", "-o", "-"]).stdin(file.try_clone()?).output() {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(output) => drop(complaint.get_or_insert(format!(
                "{program} failed: {}",
                output.stderr.trim_ascii().as_bstr()
            ))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error).with_context(|| format!("cannot start {program}")),
        }
    }
    match complaint {
        Some(complaint) => bail!(complaint),
        None => bail!("put llvm-dis on PATH, or compile to text with `clang -S -emit-llvm`"),
    }
}
