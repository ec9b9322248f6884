//! `--before`, and the tools that shards must agree on.
#![cfg(unix)]

use super::{PASSES, Project};
use crate::support::{Finish, write_program};

/// Makes a folder of tools whose `cc` logs its argument, and prints `output`.
fn build(project: &Project, folder: &str, version: &str, output: &str) {
    let log = project.path(folder).with_extension("log");
    let script = format!(
        "[ $1 = --version ] && exec echo \"cc version {version}\"\n\
         echo $1 >> {}\nprintf '{output}'",
        log.display()
    );
    write_program(&project.0, &format!("{folder}/cc"), &script);
}

fn checking(name: &str, words: &[&str]) -> String {
    let checks: String = words.iter().map(|word| format!("CHECK: {word}\n")).collect();
    format!("RUN: cc {name} | FileCheck %s\n{checks}")
}

fn two_builds() -> Project {
    let project = Project::new(&[
        ("passes.test", &checking("passes", &["a"])),
        ("red.test", &checking("red", &["z", "a"])),
        ("broken.test", &checking("broken", &["b"])),
        ("worse.test", &checking("worse", &["z", "b"])),
    ]);
    build(&project, "old", "1", r"a\nb\n");
    build(&project, "new", "2", r"a\nc\n");
    project
}

#[test]
fn only_what_the_old_tools_did_better_is_blocked() {
    let project = two_builds();
    let compare = |extra| project.wavelit(&format!("run tests --tools new --before old {extra}"));
    let verdicts = [
        "New failures (1):\n  suite :: broken.test",
        "Failing in another way (1):\n  suite :: worse.test\n    tests/worse.test:3: CHECK: b",
        "Gate failed: 2 regressions.",
    ];
    verdicts
        .iter()
        .fold(compare("-j1 -o all.json").exits(1), |finished, text| finished.prints(text));
    let mut reruns: Vec<_> = project.read("old.log").lines().map(str::to_owned).collect();
    reruns.sort();
    assert_eq!(reruns, ["broken", "red", "worse"]);
    verdicts.iter().fold(project.wavelit("merge all.json").exits(1), |it, text| it.prints(text));

    compare("--filter red|passes --retries 1").exits(0).prints("no regressions, 1 known failure");
    compare("--baseline known.txt").exits(2).reports("cannot be used with");
    project.wavelit("run tests --before absent").exits(2).reports("expected a folder of tools");
}

#[test]
fn a_suite_that_names_the_new_tools_itself_gets_no_excuse() {
    let project = two_builds();
    let path = project.path("new/cc").display().to_string();
    project.write("broken.test", &checking("broken", &["b"]).replace("cc", &path));
    let finished = project.wavelit("run tests/broken.test --tools new --before old").exits(1);
    finished.reports("new/cc, which is not one of the old tools");
}

#[test]
fn the_old_tools_do_not_see_the_files_of_the_new() {
    let test = "RUN: cc a >> %t\nRUN: not grep c %t\n";
    let project = two_builds();
    project.write("a.test", test);
    project.wavelit("run tests/a.test --tools new --before old --exec-root out").exits(1);
}

#[test]
fn merge_says_in_what_shards_disagree() {
    let project = Project::new(&[("a.test", "RUN: cc a\n"), ("b.test", "RUN: cc b\n")]);
    for (folder, version, output) in [("one", "1", "x"), ("copy", "1", "y"), ("two", "2", "x")] {
        build(&project, folder, version, output);
    }
    let shard = |number: usize, extra: &str| {
        let arguments =
            format!("run tests --num-shards 2 --run-shard {number} -o {number}.json {extra}");
        let mut command = project.command(&arguments);
        command.env_remove("GITHUB_SHA");
        command
    };
    let refused = |difference: &str| {
        project.wavelit("merge 1.json 2.json").exits(2).reports(difference);
        project.wavelit("merge 1.json 2.json --allow-mismatch").exits(0);
    };
    shard(1, "--tools one").env("GITHUB_SHA", "a1").finish().exits(0);
    shard(2, "--tools copy -j1 --shuffle").finish().exits(0);
    project.wavelit("merge 1.json 2.json").exits(0);

    for (extra, difference) in [
        ("--tools two", "the version of cc: 'cc version 1' and 'cc version 2'"),
        ("--tools one --no-execute", "--no-execute: not given and given"),
        ("--tools one -Dfast=1", "--param: not given and 'fast=1'"),
        ("--tools one --timeout 9", "--timeout: not given and '9'"),
    ] {
        shard(2, extra).finish().exits(0);
        refused(difference);
    }
    shard(2, "--tools one").env("GITHUB_SHA", "b2").finish().exits(0);
    refused("the commit: 'a1' and 'b2'");

    project.write("a.test", "\u{feff}RUN: cc a\r\n");
    shard(2, "--tools one").finish().exits(0);
    project.wavelit("merge 1.json 2.json").exits(0);
    project.write("a.test", "RUN: false\n");
    project.write("c.test", PASSES);
    shard(2, "--tools one").finish().exits(0);
    refused("the contents of suite :: a.test\n  the set of tests: only one has suite :: c.test");
}

#[test]
fn results_of_tests_that_did_not_execute_are_refused() {
    let project = Project::recorded(&[("a.test", PASSES)]);
    project.wavelit("run tests --no-execute -o all.json").exits(0);
    project.wavelit("merge all.json --allow-mismatch -o again.json").exits(0);
    for file in ["all.json", "again.json"] {
        project
            .wavelit(&format!("merge {file} --baseline known.txt"))
            .exits(2)
            .reports("--no-execute");
    }
}
