//! Asks an installed LLVM what it was built with, in place of a build tree's site configuration.

use std::env::consts::{ARCH, OS};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use wavelit_process::system;
use wavelit_shell::Env;

use super::Tools;
use super::release::PROBE_TIMEOUT;
use super::value::Value;
use crate::process;

/// The targets that the bundled analyzer knows.
const BUNDLED_TARGETS: [&str; 2] = ["AMDGPU", "NVPTX"];

/// LLVM's targets, each with a name under which `llc --version` lists it.
const TARGETS: [(&str, &str); 25] = [
    ("AArch64", "aarch64"),
    ("AMDGPU", "amdgcn"),
    ("ARC", "arc"),
    ("ARM", "arm"),
    ("AVR", "avr"),
    ("BPF", "bpf"),
    ("CSKY", "csky"),
    ("DirectX", "dxil"),
    ("Hexagon", "hexagon"),
    ("Lanai", "lanai"),
    ("LoongArch", "loongarch64"),
    ("M68k", "m68k"),
    ("Mips", "mips"),
    ("MSP430", "msp430"),
    ("NVPTX", "nvptx"),
    ("PowerPC", "ppc64"),
    ("RISCV", "riscv64"),
    ("Sparc", "sparc"),
    ("SPIRV", "spirv64"),
    ("SystemZ", "systemz"),
    ("VE", "ve"),
    ("WebAssembly", "wasm32"),
    ("X86", "x86-64"),
    ("XCore", "xcore"),
    ("Xtensa", "xtensa"),
];

/// Macros of the installed `llvm-config.h`, and the features that they give when they are 1.
const HEADER_FEATURES: [(&str, &str); 5] = [
    ("LLVM_ENABLE_ZLIB", "zlib"),
    ("LLVM_ENABLE_ZSTD", "zstd"),
    ("LLVM_ENABLE_THREADS", "thread_support"),
    ("LLVM_ENABLE_CURL", "curl"),
    ("LLVM_ENABLE_HTTPLIB", "httplib"),
];

/// Whether `folder` has a program that a bundled tool would otherwise stand in for.
pub(super) fn holds_real_tools(folder: &Path) -> bool {
    Tools::BUNDLED.iter().any(|name| system::executable(&folder.join(name)).is_some())
}

/// The `opt` and `llc` of a suite that has no lit configuration.
#[derive(Debug)]
pub(super) struct Toolchain {
    /// Where the real tools are. The bundled ones are nowhere.
    pub(super) folder: Option<PathBuf>,
    pub(super) libraries: Option<PathBuf>,
    pub(super) targets: Vec<String>,
    pub(super) triple: String,
    build_features: Vec<&'static str>,
    environment: Env,
}

impl Toolchain {
    pub(super) fn bundled() -> Self {
        let system = match OS {
            "macos" => "apple-darwin",
            "windows" => "pc-windows-msvc",
            _ => "unknown-linux-gnu",
        };
        Self {
            folder: None,
            libraries: None,
            targets: BUNDLED_TARGETS.map(str::to_owned).into(),
            triple: format!("{ARCH}-{system}"),
            build_features: Vec::new(),
            environment: Env::default(),
        }
    }

    /// The error holds a toolchain with every target, for tools that will not say.
    pub(super) fn probe(folder: &Path, environment: &Env) -> Result<Self, Box<Self>> {
        let mut toolchain = Self {
            folder: Some(folder.to_owned()),
            targets: TARGETS.map(|(target, _)| target.to_owned()).into(),
            environment: environment.clone(),
            ..Self::bundled()
        };
        match toolchain.ask_llvm_config().or_else(|| toolchain.ask_code_generator()) {
            Some(()) => Ok(toolchain),
            None => Err(Box::new(toolchain)),
        }
    }

    fn ask(&self, tool: &str, arguments: &[&str]) -> Option<String> {
        let folder = self.folder.as_ref()?;
        let program = folder.join(tool);
        let argv: Vec<_> =
            [program.as_os_str()].into_iter().chain(arguments.iter().map(OsStr::new)).collect();
        process::output_of(&argv, folder, &self.environment, PROBE_TIMEOUT).ok()
    }

    fn ask_llvm_config(&mut self) -> Option<()> {
        let questions = "--targets-built --host-target --assertion-mode --build-mode --libdir \
            --includedir";
        let answers = self.ask("llvm-config", &questions.split(' ').collect::<Vec<_>>())?;
        let [targets, triple, assertions, mode, libraries, headers] =
            answers.lines().collect::<Vec<_>>().try_into().ok()?;
        self.targets = targets.split_whitespace().map(str::to_owned).collect();
        self.triple = triple.to_owned();
        self.libraries = Some(libraries.into());
        self.build_features.extend((assertions == "ON").then_some("asserts"));
        self.build_features.extend(mode.eq_ignore_ascii_case("debug").then_some("debug"));
        let header = super::read(&Path::new(headers).join("llvm/Config/llvm-config.h"));
        let header = header.unwrap_or_default();
        for (name, feature) in HEADER_FEATURES {
            self.build_features
                .extend(header.contains(&format!("#define {name} 1")).then_some(feature));
        }
        Some(())
    }

    fn ask_code_generator(&mut self) -> Option<()> {
        let version = ["llc", "llvm-mc"].iter().find_map(|tool| self.ask(tool, &["--version"]))?;
        let (build, listing) = version.split_once("Registered Targets:")?;
        let listed: Vec<_> =
            listing.lines().filter_map(|line| line.split_whitespace().next()).collect();
        let built = TARGETS.iter().filter(|(_, name)| listed.contains(name));
        self.targets = built.map(|(target, _)| (*target).to_owned()).collect();
        if let Some(triple) =
            build.lines().find_map(|line| line.trim().strip_prefix("Default target:"))
        {
            self.triple = triple.trim().to_owned();
        }
        self.build_features.extend(build.contains("with assertions").then_some("asserts"));
        self.build_features.extend(build.contains("DEBUG build").then_some("debug"));
        Some(())
    }

    /// The features that LLVM's configuration would derive.
    pub(super) fn features(&self) -> Vec<String> {
        let triple = &self.triple;
        let system = if OS == "macos" { "darwin" } else { OS };
        let byte_order = if cfg!(target_endian = "big") { "big" } else { "little" };
        let mut features = vec![
            format!("system-{system}"),
            format!("host={triple}"),
            format!("target={triple}"),
            format!("host-byteorder-{byte_order}-endian"),
            format!("target-byteorder-{byte_order}-endian"),
        ];
        let registered = |target: &String| format!("{}-registered-target", target.to_lowercase());
        features.extend(self.targets.iter().map(registered));

        let mut flags = vec!["shell", "symlinks", "can-execute", "unix-sockets"];
        flags.retain(|_| cfg!(unix));
        flags.extend((!system::is_root_user()).then_some("non-root-user"));
        flags.extend((usize::BITS == 64).then_some("llvm-64-bits"));
        if self.folder.is_some() && !triple.is_empty() {
            flags.extend(["default_triple", "native", "object-emission"]);
            if triple.contains("-linux") {
                flags.extend(["debug_frame", "host-unwind-supports-jit"]);
                flags.extend(triple.starts_with("x86_64").then_some("x86_64-linux"));
            }
            flags.extend(triple.starts_with("x86_64").then_some("target-x86_64"));
            let is_aarch64 = triple.starts_with("aarch64") || triple.starts_with("arm64");
            flags.extend(is_aarch64.then_some("target-aarch64"));
        }
        features.extend(flags.iter().chain(&self.build_features).map(|&flag| flag.to_owned()));
        features
    }

    /// What Clang's tests call the compiler, if `root` is Clang's `test` folder.
    pub(super) fn clang_substitutions(&self, root: &Path) -> Vec<Value> {
        let headers =
            root.ends_with("clang/test").then(|| self.ask("clang", &["-print-file-name=include"]));
        let Some(headers) = headers.flatten() else { return Vec::new() };
        let headers = wavelit_shell::protect(headers.trim());
        vec![
            Value::pair(
                r"%clang_cc1\b",
                format!("clang -cc1 -internal-isystem {headers} -nostdsysteminc"),
            ),
            Value::pair(r"%clang_cl\b", "clang --driver-mode=cl"),
            Value::pair(r"%clang_cpp\b", "clang --driver-mode=cpp"),
            Value::pair(r"%clangxx\b", "clang --driver-mode=g++"),
            Value::pair(r"%clang\b", "clang"),
            Value::pair("%itanium_abi_triple", self.triple.as_str()),
        ]
    }
}
