//! Runs one call of FileCheck through our library and through LLVM's program.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

use bstr::BString;
use wavelit_filecheck::Host;

use crate::support::{Scratch, llvm_tools};

/// The check file's name in every call.
pub const CHECK_FILE: &str = "check";

/// The arguments, check file and standard input of one call.
#[derive(Clone, Debug)]
pub struct Call {
    pub arguments: Vec<OsString>,
    pub checks: BString,
    pub input: BString,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    /// `None` if the program crashed.
    pub status: Option<i32>,
    pub stderr: BString,
}

impl Call {
    pub fn new(options: &[&str], checks: impl Into<BString>, input: impl Into<BString>) -> Self {
        let arguments = options.iter().chain(&[CHECK_FILE]).map(OsString::from).collect();
        Self { arguments, checks: checks.into(), input: input.into() }
    }

    /// Also returns the outcome, for what only the library tells.
    pub fn ours(&self, program: &Path) -> (Answer, wavelit_filecheck::Outcome) {
        let mut host = Memory { call: self, stdout: Vec::new(), stderr: Vec::new() };
        let command = wavelit_filecheck::Command::new(&self.arguments).program(program.as_os_str());
        let outcome = command.run(&mut host).unwrap();
        (Answer { status: Some(outcome.status.into()), stderr: host.stderr.into() }, outcome)
    }
}

struct Memory<'a> {
    call: &'a Call,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Host for Memory<'_> {
    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        if path == Path::new(CHECK_FILE) { Ok(self.call.checks.to_vec()) } else { fs::read(path) }
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        Ok(self.call.input.to_vec())
    }

    fn stdout(&mut self) -> &mut dyn Write {
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        &mut self.stderr
    }
}

/// LLVM's FileCheck, and a tally of how ours has compared with it.
pub struct Oracle {
    program: PathBuf,
    scratch: Scratch,
    /// How many calls ended with each exit status.
    pub statuses: [usize; 3],
    pub wrong_status: Vec<String>,
    pub wrong_stderr: Vec<String>,
}

impl Oracle {
    /// `None` skips the test.
    pub fn new() -> Option<Self> {
        Some(Self {
            program: llvm_tools()?.join("FileCheck"),
            scratch: Scratch::new(),
            statuses: [0; 3],
            wrong_status: Vec::new(),
            wrong_stderr: Vec::new(),
        })
    }

    /// Runs both, and notes a difference under `label`. A call that crashes LLVM's does not count.
    pub fn compare(&mut self, call: &Call, label: impl Fn() -> String) {
        let (ours, theirs) = (call.ours(&self.program).0, self.theirs(call));
        let Some(status) = theirs.status else { return };
        self.statuses[status as usize] += 1;
        if ours != theirs {
            let (old, new) = (theirs.stderr.to_string(), ours.stderr.to_string());
            let diff = similar::TextDiff::from_lines(&old, &new).unified_diff().to_string();
            let diff = diff.lines().take(30).collect::<Vec<_>>().join("\n");
            let report = format!("{}\nLLVM {status}, ours {:?}\n{diff}\n", label(), ours.status);
            let same_status = ours.status == theirs.status;
            if same_status { &mut self.wrong_stderr } else { &mut self.wrong_status }.push(report);
        }
    }

    pub fn calls(&self) -> usize {
        self.statuses.iter().sum()
    }

    #[track_caller]
    pub fn assert_no_difference(&self) {
        assert!(self.wrong_status.is_empty() && self.wrong_stderr.is_empty(), "{self}");
    }

    fn theirs(&self, call: &Call) -> Answer {
        self.scratch.write(CHECK_FILE, &call.checks);
        let input = fs::File::open(self.scratch.write("input", &call.input)).unwrap();
        let mut command = Command::new(&self.program);
        command.args(&call.arguments).current_dir(self.scratch.path());
        command.env_remove("FILECHECK_OPTS").env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let output = command.stdin(input).stdout(Stdio::null()).output().unwrap();
        Answer { status: output.status.code(), stderr: output.stderr.into() }
    }
}

impl fmt::Display for Oracle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for report in self.wrong_status.iter().take(20).chain(self.wrong_stderr.iter().take(20)) {
            writeln!(formatter, "{report}")?;
        }
        write!(
            formatter,
            "{} calls, with exit status 0, 1 and 2 in {:?}: the status differs in {}, and only \
             standard error in {}",
            self.calls(),
            self.statuses,
            self.wrong_status.len(),
            self.wrong_stderr.len()
        )
    }
}
