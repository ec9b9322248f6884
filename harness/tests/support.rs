//! What every test needs: the binary, scratch folders, and the optional corpus and oracle.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_wavelit");

/// A `PATH` with no lit or FileCheck that the developer has installed, which a suite would follow.
pub const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// Settings of the developer's own shell that would change what a test sees.
const AMBIENT_VARIABLES: &[&str] = &[
    "FILECHECK_OPTS",
    "GITHUB_ACTIONS",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_WORKSPACE",
    "LIT_FILTER",
    "LIT_FILTER_OUT",
    "LIT_MAX_WORKERS",
    "LIT_NUM_SHARDS",
    "LIT_OPTS",
    "LIT_RUN_SHARD",
    "LIT_XFAIL",
    "LIT_XFAIL_NOT",
    "TESTBRIDGE_TEST_ONLY",
    "TEST_TOTAL_SHARDS",
    "WAVELIT_LLVM",
    "XML_OUTPUT_FILE",
];

/// A command that runs `wavelit` with the given arguments.
pub fn wavelit<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    for name in AMBIENT_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// What a finished command left behind.
#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Asserts the exit status, showing all output if it differs.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert_eq!(self.code, Some(code), "stdout:\n{stdout}\nstderr:\n{stderr}");
        self
    }

    /// Asserts that standard output holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn reports(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }
}

/// Runs a command to its end.
pub trait Finish {
    /// Runs with `input` on standard input.
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Finished;

    /// Runs with an empty standard input.
    fn finish(&mut self) -> Finished {
        self.feed("")
    }
}

impl Finish for Command {
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Finished {
        self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // The command is free to exit without reading its input.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        Finished {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// A temporary folder, removed when dropped.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Leaves the folder behind, for a look at a failure.
    pub fn keep(self) -> PathBuf {
        self.0.keep()
    }

    /// Writes a file, with any folders above it, and returns its path.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Makes a writable copy of a folder, and returns its path.
    pub fn copy(&self, folder: &Path, name: impl AsRef<Path>) -> PathBuf {
        for file in files_below(folder) {
            let target = name.as_ref().join(file.strip_prefix(folder).unwrap());
            self.write(target, fs::read(&file).unwrap());
        }
        self.path().join(name)
    }

    /// A `wavelit` command that runs in this folder.
    pub fn wavelit<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = wavelit(arguments);
        command.current_dir(self.path());
        command
    }
}

/// Every file below `folder`, in order of name.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let files = entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    files.map(walkdir::DirEntry::into_path).collect()
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the folder that holds `upstream/`. `None` skips the test.
pub fn corpus(path: &str) -> Option<PathBuf> {
    let found = optional_folder("WAVELIT_TEST_CORPUS")?.join(path);
    if found.exists() {
        return Some(found);
    }
    // `make corpus` can fetch only what is upstream, so nothing else is ever required.
    let cure = format!("add {path} to the corpus");
    if path.starts_with("upstream") { skip(&cure) } else { announce_skip(&cure) }
}

/// The folder with LLVM 22's `opt`, `llc` and `FileCheck`. `None` skips the test.
pub fn llvm_tools() -> Option<PathBuf> {
    optional_folder("WAVELIT_TEST_LLVM")
}

/// A program on `PATH` that not every machine has. `None` skips the test.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path).map(|folder| folder.join(name));
    candidates.find(|file| file.is_file()).or_else(|| skip(&format!("put {name} on PATH")))
}

/// How many cases a seeded test tries: `quick`, times `WAVELIT_TEST_SCALE`.
pub fn cases(quick: u64) -> u64 {
    std::env::var("WAVELIT_TEST_SCALE").map_or(quick, |scale| quick * scale.parse::<u64>().unwrap())
}

fn optional_folder(variable: &str) -> Option<PathBuf> {
    match std::env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(value) => Some(repository("").join(value).canonicalize().expect(variable)),
        None => skip(&format!("set {variable}")),
    }
}

fn skip(cure: &str) -> Option<PathBuf> {
    let required = std::env::var_os("WAVELIT_TEST_REQUIRE_ALL").is_some();
    assert!(!required, "no test may be skipped here: {cure}");
    announce_skip(cure)
}

fn announce_skip(cure: &str) -> Option<PathBuf> {
    let thread = std::thread::current();
    // Written directly, because the test harness hides `eprintln!` when a test passes.
    let notice = format!("SKIPPED {}: {cure} to run it\n", thread.name().unwrap_or("a test"));
    io::stderr().write_all(notice.as_bytes()).unwrap();
    None
}

/// Makes a shell script that can be started.
///
/// Another process writes it. A file that this one has open for writing passes to the children of
/// other threads, and cannot be started until they have closed it.
pub fn write_program(scratch: &Scratch, name: &str, body: &str) -> PathBuf {
    let path = scratch.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut writer = Command::new("sh");
    writer.args(["-c", r#"cat > "$0" && chmod +x "$0""#]).arg(&path);
    writer.feed(format!("#!/bin/sh\n{body}\n")).exits(0);
    path
}
