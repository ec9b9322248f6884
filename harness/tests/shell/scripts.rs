//! Runs the scripts of `scripts.txt`, and random ones, under both shells and both runners.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::support::{self, Finish, Scratch};

const SHELLS: [&str; 2] = ["internal", "bash"];

const CONFIG: &str = "\
import os
import lit.formats
config.name = 'shell'
config.suffixes = ['.test']
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.test_source_root, '..', 'work')
";

const BASH_CONFIG: &str = "\
import lit.formats
config.test_format = lit.formats.ShTest(execute_external=True)
";

/// The first letter of each result, by shell and position of the script.
type Results = BTreeMap<(String, usize), char>;

/// Runs each script under each shell, in a folder of its own.
fn run(mut runner: Command, scripts: &[&str]) -> Results {
    let scratch = Scratch::new();
    scratch.write("suite/lit.cfg", CONFIG);
    scratch.write("suite/bash/lit.local.cfg", BASH_CONFIG);
    for shell in SHELLS {
        for (index, script) in scripts.iter().enumerate() {
            let lines = script.split(" ;; ").map(|line| format!("RUN: {line}\n"));
            scratch.write(format!("suite/{shell}/{index}/t.test"), lines.collect::<String>());
        }
    }
    let finished = runner.arg(scratch.path().join("suite")).finish();
    let result = |line: &str| {
        let (code, name) = line.split_once(": shell :: ")?;
        let mut parts = name.split('/');
        Some(((parts.next()?.to_owned(), parts.next()?.parse().ok()?), code.chars().next()?))
    };
    let results: Results = finished.stdout.lines().filter_map(result).collect();
    assert_eq!(results.len(), 2 * scripts.len(), "{finished:?}");
    results
}

fn lit(tools: &Path) -> Command {
    let mut command = Command::new(tools.join("lit"));
    command.arg("--path").arg(tools);
    command
}

/// A script that needs the real bash finds `not` and the like on `PATH`, as links to wavelit.
fn wavelit(links: &Scratch) -> Command {
    for name in ["not", "count", "split-file"] {
        std::os::unix::fs::symlink(support::BINARY, links.path().join(name)).unwrap();
    }
    let mut command = support::wavelit(["run", "--path"]);
    command.arg(links.path()).env("PATH", support::SYSTEM_PATH);
    command
}

/// Compares a runner with the table. `pick` chooses between our result and lit's.
fn check_table(runner: Command, pick: fn(&str) -> Option<char>) {
    let lines = include_str!("scripts.txt").lines();
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let cases: Vec<Vec<_>> = lines.map(|line| line.splitn(3, ' ').collect()).collect();
    let scripts: Vec<_> = cases.iter().map(|case| case[2]).collect();
    let wrong = run(runner, &scripts).into_iter().filter_map(|((shell, index), found)| {
        let expected = pick(cases[index][usize::from(shell == "bash")]).unwrap();
        (found != expected)
            .then(|| format!("{shell}: {found}, not {expected}: {}\n", scripts[index]))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn scripts_get_their_listed_results() {
    check_table(wavelit(&Scratch::new()), |results| results.chars().next());
}

#[test]
fn the_listed_results_are_lits() {
    let Some(tools) = support::llvm_tools() else { return };
    check_table(lit(&tools), |results| results.chars().last());
}

/// Each command has a `file` of its own: lit ends in a traceback if a pipeline opens one twice.
fn random_command(random: &mut fastrand::Rng, file: &str) -> String {
    let prefixes =
        ["", "", "", "not ", "not not ", "! ", "env A=1 ", "not --crash ", "not env A=1 "];
    // Each reads all of its input, so that no result depends on a race with SIGPIPE.
    let programs = [
        "count 0",
        "count 1",
        "count 2",
        "sort",
        "cat",
        "grep -c e",
        r#"sed -e '$a\'"x y""#,
        "sh -c 'cat; echo o; echo e >&2'",
        "sh -c 'cat; echo e >&2; exit 3'",
        "sh -c 'cat; kill -KILL $$'",
    ];
    let redirects = ["", "", "", "", " 2>&1", " >FILE", " 2>&1 >FILE", " >FILE 2>&1", " 2>FILE"];
    [&prefixes[..], &programs, &redirects]
        .map(|choices| *random.choice(choices).unwrap())
        .concat()
        .replace("FILE", file)
}

#[test]
fn random_pipelines_get_lits_results() {
    let Some(tools) = support::llvm_tools() else { return };
    let script = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut script = random_command(&mut random, "/dev/null");
        for index in 0..random.usize(..4) {
            script += random.choice([" | ", " | ", " | ", " && ", " || ", " ; "]).unwrap();
            script += &random_command(&mut random, &format!("out{index}"));
        }
        script
    };
    let scripts: Vec<_> = (0..support::cases(60)).map(script).collect();
    let scripts: Vec<_> = scripts.iter().map(String::as_str).collect();
    let (ours, theirs) = (run(wavelit(&Scratch::new()), &scripts), run(lit(&tools), &scripts));
    let differences = ours.iter().filter(|(case, found)| theirs[*case] != **found);
    let differences: String = differences
        .map(|((shell, index), found)| format!("{shell}: {found}: {}\n", scripts[*index]))
        .collect();
    assert!(differences.is_empty(), "{differences}");
}
