//! Reads a file for `wavelit analyze`, and tells which language it is in.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, bail};
use bstr::ByteSlice;
use wavelit_analyzer::{Language, Release};
use wavelit_process::Program;

use crate::files;

/// The first release whose `llvm-dis` is looked for under a versioned name.
const OLDEST_DISASSEMBLER: u32 = 14;

/// The extensions of each language's sources, and what clang needs to compile one for a GPU.
const COMPILED: [(&[&str], &str); 3] = [
    (&["cu", "cuh"], "-x cuda --cuda-device-only --cuda-gpu-arch=sm_80"),
    (&["hip", "cpp", "cc"], "-x hip --cuda-device-only --offload-arch=gfx90a"),
    (&["cl"], "-x cl -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib"),
];

pub struct Input {
    /// The path as given, or `<stdin>`.
    pub name: String,
    pub text: Vec<u8>,
    pub language: Language,
}

pub fn read(path: &Path) -> anyhow::Result<Input> {
    let extension = path.extension().and_then(|extension| extension.to_str());
    if let Some((_, options)) =
        COMPILED.iter().find(|(known, _)| known.contains(&extension.unwrap_or_default()))
    {
        let (source, ir) = (path.display(), path.with_extension("ll"));
        bail!(
            "{source} is source code; compile it to LLVM IR first:\n  \
             clang {options} -O2 -g -S -emit-llvm {source} -o {}",
            ir.display()
        );
    }
    let (name, read) = match path == "-" {
        true => ("<stdin>".to_owned(), files::read_stdin()),
        false => (path.display().to_string(), files::read(path)),
    };
    let mut text = read.with_context(|| format!("cannot read {name}"))?;
    if wavelit_analyzer::is_bitcode(&text) {
        text = disassemble(&text).with_context(|| format!("{name} is LLVM bitcode"))?;
    }
    let is_mir = match extension {
        Some("mir") => true,
        Some("ll") => false,
        _ => starts_like_yaml(&text),
    };
    Ok(Input { name, text, language: if is_mir { Language::Mir } else { Language::Ir } })
}

/// No line of IR can begin as MIR's first line does.
fn starts_like_yaml(text: &[u8]) -> bool {
    let text = wavelit_base::text::without_mark(text).trim_ascii_start();
    ["#", "---", "name:"].iter().any(|start| text.starts_with_str(start))
}

/// Goes on to other versions of `llvm-dis` after a failure, since none reads newer bitcode.
fn disassemble(bitcode: &[u8]) -> anyhow::Result<Vec<u8>> {
    let environment = std::env::vars_os().collect();
    let versioned = (OLDEST_DISASSEMBLER..=Release::NEWEST.major())
        .rev()
        .map(|major| format!("llvm-dis-{major}"));
    let mut complaint = None;
    for program in std::iter::once("llvm-dis".to_owned()).chain(versioned) {
        let argv = [&program, "-", "-o", "-"];
        let Ok(found) = Program::find(&argv, "".as_ref(), &environment) else { continue };
        let output = found.in_our_group().run(bitcode, &AtomicBool::new(false), None)?;
        if output.succeeded() {
            return Ok(output.stdout);
        }
        complaint
            .get_or_insert(format!("{program} failed: {}", output.stderr.trim_ascii().as_bstr()));
    }
    match complaint {
        Some(complaint) => bail!(complaint),
        None => bail!("put llvm-dis on PATH, or compile to text with `clang -S -emit-llvm`"),
    }
}
