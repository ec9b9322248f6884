//! What a known failure covers, and what it does not.

use super::Project;

const TWINS: &str = "RUN: cat %S/out | FileCheck %s\nCHECK-LABEL: f:\nCHECK-NEXT: ret 0\n\
    CHECK-LABEL: g:\nCHECK-NEXT: add\nCHECK-NEXT: mul\nCHECK-NEXT: add\nCHECK-NEXT: ret 0\n";

fn with_output(test: &str, output: &str) -> Project {
    Project::recorded(&[("a.test", test), ("out", &output.replace('|', "\n"))])
}

impl Project {
    fn gate_on(&self, output: &str, arguments: &str) -> crate::support::Finished {
        self.write("out", &output.replace('|', "\n"));
        self.gate(arguments)
    }
}

#[test]
fn a_directive_behind_a_known_one_is_guarded() {
    let project = with_output(TWINS, "f:|ret 0|g:|sub|mul|add|ret 0");
    let finished = project.gate_on("f:|ret 0|g:|sub|div|add|ret 0", "").exits(1);
    finished.prints("a.test\n    tests/a.test:6: CHECK-NEXT: mul (matches nowhere)\n    now FAIL");
    project.gate_on("f:|ret 0|g:|sub|mul|spill|add|ret 0", "").exits(1).prints("a.test:7:");
}

#[test]
fn a_failure_that_moves_to_a_twin_is_new() {
    let project = with_output(TWINS, "f:|ret 0|g:|add|mul|add|ret 1");
    project.gate_on("f:|ret 1|g:|add|mul|add|ret 0", "").exits(1).prints("a.test:3:");
    let project = with_output(TWINS, "f:|ret 0|g:|sub|mul|add|ret 0");
    project.gate_on("f:|ret 0|g:|add|mul|sub|ret 0", "").exits(1).prints("a.test:7:");
}

#[test]
fn a_knock_on_is_guarded_too() {
    let test = "RUN: cat %S/out | FileCheck %s\nCHECK: [[A:%.]] = add\nCHECK: ret [[A]]\n";
    let project = with_output(test, "%a = sub|ret %a");
    assert!(project.read("known.txt").contains("\t\tknock-on\tCHECK: ret [[A]]\n"));
    project.gate_on("%a = sub|trap", "").exits(1).prints("a.test:3:");
}

#[test]
fn one_wrong_directive_fewer_is_an_improvement() {
    let project = with_output(TWINS, "f:|ret 1|g:|add|div|add|ret 0");
    project.gate_on("f:|ret 0|g:|add|div|add|ret 0", "").exits(0).prints("Improved (1):");
    project.gate("--strict").exits(1);
    project.gate("--update-baseline").exits(0);
    project.gate_on("f:|ret 1|g:|add|div|add|ret 0", "").exits(1);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn later_run_lines_count_after_a_mismatch() {
    let test = "RUN: echo x | FileCheck %s\nRUN: cat %S/out | FileCheck %s\nRUN: grep ok %S/out\n\
        CHECK: a\n";
    let project = with_output(test, "a ok");
    project.gate_on("b ok", "").exits(1).prints("a.test:4: CHECK: a");
    project.gate_on("a", "").exits(1).prints("a.test:3: grep: exit 1");
    project.wavelit("run tests -o all.json").exits(1);
    project.wavelit("merge all.json --baseline known.txt").exits(1).prints("a.test:3: grep");
}

#[test]
fn equal_run_lines_are_told_apart() {
    let test = |first: &str, second: &str| {
        let run = "RUN: echo %{word} | FileCheck %s\n";
        format!("DEFINE: %{{word}} = {first}\n{run}REDEFINE: %{{word}} = {second}\n{run}CHECK: a\n")
    };
    let project = Project::recorded(&[("a.test", &test("a", "b"))]);
    project.write("a.test", &test("b", "a"));
    project.gate("").exits(1);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn another_crash_is_not_known() {
    let test = "RUN: sh -c 'cat %S/out >&2; kill -KILL $$'\n";
    let project = with_output(test, "/a/llc: /a/X.cpp:1: Assertion `p' failed at 0x55d0c1a2b3c8.");
    project
        .gate_on("/b/llc: /b/X.cpp:7: Assertion `p' failed at 0x7f00aa00bb00.", "--strict")
        .exits(0);
    project.gate_on("/a/llc: /a/X.cpp:1: Assertion `q' failed.", "").exits(1).prints("`q'");
    project.gate_on("", "").exits(1);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_second_error_beside_a_known_one_is_new() {
    let project = with_output("RUN: sh -c 'cat %S/out; exit 1'\n", "a.c:1:1: error: one");
    project.gate_on("a.c:9:1: error: one|a.c:10:1: error: two", "").exits(1).prints("error: two");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_spawned_filecheck_tells_twins_apart() {
    let project = Project::new(&[
        ("wavelit.toml", ""),
        ("bash/wavelit.toml", "shell = 'bash'"),
        ("bash/a.test", &TWINS.replace("cat %S/out", "(cat %S/../out)")),
    ]);
    project.gate_on("f:|ret 0|g:|add|mul|add|ret 1", "--update-baseline").exits(0);
    assert!(project.read("known.txt").contains("g:\n\t\t\treported\tCHECK-NEXT: ret 0\n"));
    project.gate("--strict").exits(0);
    project.gate_on("f:|ret 1|g:|add|mul|add|ret 0", "").exits(1);
}

#[test]
fn changes_to_two_functions_of_a_long_failure_merge() {
    let Some(git) = crate::support::program("git") else { return };
    let function = |n| format!("CHECK-LABEL: f{n}:\nCHECK-NEXT: a{n}\nCHECK-NEXT: b{n}\n");
    let test =
        "RUN: cat %S/out | FileCheck %s\n".to_owned() + &(0..500).map(function).collect::<String>();
    let output = |fixed: &[usize]| {
        let body = |n| {
            if fixed.contains(&n) { format!("f{n}:|a{n}|b{n}|") } else { format!("f{n}:|x|y|") }
        };
        (0..500).map(body).collect::<String>()
    };
    let project = with_output(&test, &output(&[]));
    assert!(project.read("known.txt").lines().all(|line| line.len() < 100));
    for (name, fixed) in [("base", &[][..]), ("ours", &[7]), ("theirs", &[9])] {
        project.gate_on(&output(fixed), "--update-baseline").exits(0);
        project.0.write(name, project.read("known.txt"));
    }
    let mut merge = std::process::Command::new(git);
    merge.args(["merge-file", "ours", "base", "theirs"]).current_dir(project.path(""));
    assert!(merge.status().unwrap().success());
    project.0.write("known.txt", project.read("ours"));
    project.gate_on(&output(&[7, 9]), "--strict").exits(0);
}
