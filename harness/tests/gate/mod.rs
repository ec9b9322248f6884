//! The regression gate, through the real binary.

mod baselines;
mod damage;
mod flakes;
mod github;
mod html;
mod reports;
mod shards;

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

    /// The baseline's entries.
    fn entries(&self) -> Vec<String> {
        self.read("known.txt")
            .lines()
            .filter(|line| line.contains('\t'))
            .map(str::to_owned)
            .collect()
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
