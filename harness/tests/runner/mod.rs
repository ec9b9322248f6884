//! Tests of the runner.

mod against_lit;
mod builds;
mod configuration;
mod excuses;
mod googletest;
mod inputs;
mod options;
#[cfg(unix)]
mod processes;
mod python;
mod python_formats;
mod results;
mod watch;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Finish, Finished, Scratch, llvm_tools, program, write_program};

/// The least that lit accepts as a configuration.
const LIT_CFG: &str = "\
import lit.formats
config.name = 'suite'
config.suffixes = ['.test']
config.test_format = lit.formats.ShTest()
";

fn folder_of(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, text)| drop(scratch.write(name, text)));
    scratch
}

/// `wavelit run` in `scratch`, with a cache of its own. Blanks separate the arguments.
fn command(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = scratch.wavelit(["run"]);
    command.args(arguments.split(' ')).env("XDG_CACHE_HOME", scratch.path().join(".cache"));
    command
}

/// Like [`command`], but started by `wrapper`: a program and its first arguments.
fn wrapped(scratch: &Scratch, wrapper: &[&str], arguments: &str) -> Command {
    let (inner, mut outer) = (command(scratch, arguments), Command::new(wrapper[0]));
    outer.args(&wrapper[1..]).arg(inner.get_program()).args(inner.get_args());
    for (name, value) in inner.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer.current_dir(scratch.path());
    outer
}

fn run(scratch: &Scratch, arguments: &str) -> Finished {
    command(scratch, arguments).finish()
}

/// Real lit, whose package is beside it. `None` skips the test.
fn lit() -> Option<PathBuf> {
    program("python3")?;
    Some(llvm_tools()?.join("lit")).filter(|lit| lit.exists()).or_else(|| program("lit"))
}

/// Puts `lit` on the PATH of `command`, which is how its package is found.
fn with_lit(mut command: Command, lit: &Path) -> Command {
    let inherited = std::env::var("PATH").unwrap_or_default();
    command.env("PATH", format!("{}:{inherited}", lit.parent().unwrap().display()));
    command
}

impl Finished {
    /// Each result line's path in the suite and code, in the order printed.
    fn results(&self) -> Vec<(&str, &str)> {
        let lines = self.stdout.lines().filter_map(|line| {
            let (code, name) = line.split_once(": ")?;
            let (path, _) = name.split_once(" :: ")?.1.rsplit_once(" (")?;
            code.chars().all(|c| c.is_ascii_uppercase()).then_some((path, code))
        });
        lines.collect()
    }

    /// Asserts the whole set of results.
    #[track_caller]
    fn gives(self, expected: &[(&str, &str)]) -> Self {
        let expected = BTreeMap::from_iter(expected.iter().copied());
        let Self { stdout, stderr, .. } = &self;
        assert_eq!(BTreeMap::from_iter(self.results()), expected, "{stdout}\n{stderr}");
        self
    }

    #[track_caller]
    fn omits(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text), "{text:?} in:\n{}", self.stdout);
        self
    }
}
