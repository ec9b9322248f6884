//! The regression gate, through the real binary.

mod baselines;
mod builds;
mod damage;
mod flakes;
mod github;
mod html;
mod known;
mod reports;
mod seeded;
mod shards;
mod stored;
mod what_ran;

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Finish, Finished, Scratch};

const PASSES: &str = "RUN: true\n";

/// Fails at its third line.
const FAILS: &str = "RUN: echo -e 'one\\ntwo' | FileCheck %s\nCHECK: one\nCHECK-NEXT: three\n";

const UNSUPPORTED: &str = "REQUIRES: absent\nRUN: true\n";

/// Output that each format would mistake for its own syntax, after `printf`.
const HOSTILE: &str = r"<script>document.body.remove()</script> ]]> &amp; \033[31m \000 \377 **b** \n::error::forged\n";

/// A test that prints [`HOSTILE`] to FileCheck, whose directive is no tamer.
fn hostile_test() -> String {
    format!(
        "RUN: printf '{HOSTILE}' | FileCheck %s\nCHECK: </td></pre><img src=x> `100%` \"a,b\"\n"
    )
}

/// A suite named `suite` in the folder `tests`, with a baseline `known.txt` beside it.
struct Project(Scratch);

impl Project {
    fn new(tests: &[(&str, &str)]) -> Self {
        let project = Self::unconfigured(tests);
        project.write("wavelit.toml", "version = 1\nname = \"suite\"\n");
        project
    }

    fn unconfigured(tests: &[(&str, &str)]) -> Self {
        let project = Self(Scratch::new());
        tests.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A project whose baseline holds its present results.
    fn recorded(tests: &[(&str, &str)]) -> Self {
        let project = Self::new(tests);
        project.gate("--update-baseline").exits(0);
        project
    }

    fn write(&self, name: &str, text: &str) {
        self.0.write(format!("tests/{name}"), text);
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.path("tests").join(name)).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The baseline's entries, each with its indented lines.
    fn entries(&self) -> Vec<String> {
        let text = self.read("known.txt");
        let lines: Vec<_> = text.lines().filter(|line| line.contains('\t')).collect();
        lines.chunk_by(|_, below| below.starts_with('\t')).map(|entry| entry.join("\n")).collect()
    }

    fn command(&self, arguments: &str) -> Command {
        self.0.wavelit(arguments.split_whitespace())
    }

    fn wavelit(&self, arguments: &str) -> Finished {
        self.command(arguments).finish()
    }

    fn gate(&self, arguments: &str) -> Finished {
        self.wavelit(&format!("run tests --baseline known.txt {arguments}"))
    }
}
