//! The programs that tests start: which they are, and what version they say they have.
//!
//! Shards compare the versions, `--before` checks whose tools ran, and `--watch` waits on the files.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use wavelit_process::{Program, find_program};
use wavelit_shell::{CommandRecord, Execution, LineRecord};

use crate::config::Tools;
use crate::{Config, Options, RunLine, TestResult, Transcript};

/// How long a tool may take to give its version.
const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

/// The programs of LLVM whose names do not begin with `llvm-`.
const OTHER_LLVM_TOOLS: &str = "bugpoint clang dsymutil dxil-dis ld.lld llc lli lli-child-target \
    llubi obj2yaml opt reduce-chunk-list sancov sanstats verify-uselistorder yaml-bench yaml2obj";

/// Whether `name` is that of a program which a build of LLVM has.
pub(crate) fn is_llvm_tool(name: &str) -> bool {
    ["llvm-", "Kaleidoscope-", "OrcV2"].iter().any(|start| name.starts_with(start))
        || OTHER_LLVM_TOOLS.split(' ').any(|tool| tool == name)
}

impl RunLine {
    /// The command, with each program that `line` ran by a bare name as `spell` gives it.
    pub fn with_programs(
        &self,
        line: &LineRecord,
        spell: impl Fn(&str, &CommandRecord) -> Option<String>,
    ) -> String {
        let mut starts_command = true;
        let words = self.expanded.split(' ').map(|word| {
            let runs_it = |command: &&CommandRecord| {
                let prelude = command.argv.len() - command.program_argv().len();
                command.argv.iter().take(prelude + 1).any(|own| own == word)
            };
            let is_bare = starts_command && !word.contains(['/', '=']) && !word.starts_with('-');
            let spelt = line.commands.iter().find(runs_it).filter(|_| is_bare);
            starts_command = word.ends_with(['|', ';', '&'])
                || (starts_command && (word.is_empty() || is_prelude(word)));
            spelt.and_then(|command| spell(word, command)).unwrap_or_else(|| word.to_owned())
        });
        words.collect::<Vec<_>>().join(" ")
    }
}

impl TestResult {
    /// The file that `command` was spawned from, if its program is `name`.
    pub fn program(&self, name: &str, command: &CommandRecord) -> Option<PathBuf> {
        let is_it =
            command.execution == Execution::Spawned && *command.program_argv().first()? == name;
        let path = self.test.config.environment.search_path();
        find_program(name.as_ref(), path, &command.cwd).filter(|_| is_it)
    }

    /// The tools of LLVM that it found on `PATH`, though its `opt` and `llc` are the bundled ones.
    pub fn borrowed_tools(&self) -> BTreeSet<PathBuf> {
        if self.test.config.tools == Tools::Real {
            return BTreeSet::new();
        }
        let mut programs = self.programs();
        programs
            .retain(|path| path.file_stem().is_some_and(|it| is_llvm_tool(&it.to_string_lossy())));
        programs
    }

    /// The files of the programs that its RUN lines started.
    pub fn programs(&self) -> BTreeSet<PathBuf> {
        let path = self.test.config.environment.get("PATH").unwrap_or_default();
        let mut programs = BTreeSet::new();
        for (line, run_line) in self.transcript.iter().flat_map(Transcript::lines) {
            for command in &line.commands {
                let names: Vec<&OsStr> = match command.execution {
                    Execution::Spawned => {
                        command.program_argv().iter().take(1).map(AsRef::as_ref).collect()
                    }
                    Execution::Bash => first_words(&run_line.expanded).map(AsRef::as_ref).collect(),
                    _ => Vec::new(),
                };
                programs.extend(names.iter().filter_map(|it| find_program(it, path, &command.cwd)));
            }
        }
        programs
    }
}

/// Whether a word can stand before a command's own program.
fn is_prelude(word: &str) -> bool {
    ["not", "env", "!"].iter().any(|name| Path::new(word).ends_with(name))
        || word.starts_with('-')
        || word.contains('=')
}

/// What each command of a line for bash begins with, as far as that can be told without bash.
fn first_words(line: &str) -> impl Iterator<Item = &str> {
    let commands = line.split(['|', ';', '&', '(', ')', '`']);
    commands.filter_map(move |command| command.split_whitespace().find(|word| !is_prelude(word)))
}

impl Config {
    /// The folders that the configuration or the options have added to the tests' `PATH`.
    pub fn tool_folders(&self, options: &Options) -> Vec<PathBuf> {
        let folders =
            |path: Option<&OsStr>| std::env::split_paths(path.unwrap_or_default()).collect();
        let [ours, callers]: [Vec<PathBuf>; 2] =
            [self.environment.get("PATH"), options.environment.get("PATH")].map(folders);
        let is_given =
            |folder: &PathBuf| options.tools.iter().chain(&options.path).any(|it| it == folder);
        ours.into_iter().filter(|folder| is_given(folder) || !callers.contains(folder)).collect()
    }

    /// What `program --version` says of the release and the build, but not of the machine.
    pub fn version_of(&self, program: &Path, cancel: &AtomicBool) -> Option<String> {
        let folder = tempfile::tempdir().ok()?;
        let argv = [program.as_os_str(), "--version".as_ref()];
        let program = Program::find(&argv, folder.path(), &self.environment).ok()?;
        let output = program.run(&[], cancel, Some(VERSION_TIMEOUT)).ok()?;
        version_in(&output.printed()).filter(|_| output.succeeded())
    }
}

fn version_in(text: &str) -> Option<String> {
    let mut numbered = text.lines().filter(|line| line.contains(|it: char| it.is_ascii_digit()));
    let named = numbered.clone().find(|line| line.to_lowercase().contains("version"));
    // A program that gives its own path would differ from one build folder to the next.
    let words = named.or_else(|| numbered.next())?.split_whitespace();
    let words: Vec<_> = words.filter(|word| !Path::new(word).has_root()).collect();
    let build = ["with assertions", "+assertions"].iter().any(|mark| text.contains(mark));
    Some(words.join(" ") + if build { ", with assertions" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_has_nothing_of_the_machine() {
        let llvm = "LLVM (http://llvm.org/):\n  LLVM version 22.1.8\n  Optimized build with \
            assertions.\n  Host CPU: znver3\n";
        assert_eq!(version_in(llvm).unwrap(), "LLVM version 22.1.8, with assertions");
        assert_eq!(version_in("/build/7/tool 1.2\n").unwrap(), "1.2");
        assert_eq!(version_in("usage: tool FILE\n"), None);
    }

    #[test]
    fn commands_are_found_behind_not_and_variables() {
        let words: Vec<_> = first_words("A=1 /b/not --crash opt a 2>&1 | (cd x; llc)").collect();
        assert_eq!(words, ["opt", "1", "cd", "llc"]);
    }
}
