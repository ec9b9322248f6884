//! `bisect` on tests with RUN lines: its report, its exit status, reducing, and searching tools.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{assert_lines, json, on_saved};
use crate::support::{self, BINARY, Finish, Scratch, write_program};

/// Prints the test's own program, so that no compiler is needed.
const PRINT_PROGRAM: &str = "grep -v '^ *[;#]' %s";

#[test]
fn the_report_points_at_the_words_and_has_no_colour_in_a_pipe() {
    let scratch = Scratch::new();
    scratch.write(
        "a.test",
        "RUN: echo 'add i32 %%a, 2' | FileCheck %s --check-prefix=GPU\nGPU: add i32 %a, 1\n",
    );
    let expected = "\
a.test:2: text changed (RUN line 1, prefix GPU)
       check | GPU: add i32 %a, 1
             |                  ^
    output 1 | add i32 %a, 2
             |             ^

1 wrong line.
";
    assert_eq!(scratch.wavelit(["bisect", "a.test"]).finish().exits(1).stdout, expected);
    scratch.wavelit(["bisect", "a.test"]).env("CLICOLOR_FORCE", "1").finish().prints("\x1b[");
}

#[test]
fn control_characters_in_the_output_are_spelt_out() {
    let finished =
        on_saved(&Scratch::new(), "bisect", "CHECK: colour is red\n", "colour is \x1b[31m\n", &[]);
    assert!(!finished.exits(1).prints("\\u{1b}").stdout.contains('\x1b'));
}

#[test]
fn every_run_line_is_examined_and_runs_once() {
    let scratch = Scratch::new();
    let test = "RUN: echo ran >> %S/log\nRUN: echo value 1 | FileCheck %s --check-prefixes=A,ALL\n\
                RUN: echo value 2 | not FileCheck %s --check-prefix=A\n\
                RUN: echo value 2 | FileCheck %s --check-prefixes=B,ALL\nA: value 3\nB: value 4\nALL: trailer\n";
    scratch.write("a.test", test);
    let report = json(&scratch.wavelit(["bisect", "a.test", "--format", "json"]).finish().exits(1));
    assert_lines(&report["failures"], "prefix", &[(5, "A"), (6, "B"), (7, "ALL")]);
    assert_eq!(report["failures"][2]["run_lines"], json!([2, 4]));
    assert_eq!(fs::read_to_string(scratch.path().join("log")).unwrap(), "ran\n");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_tool_that_fails_is_the_cause_and_its_checks_are_not() {
    let scratch = Scratch::new();
    write_program(&scratch, "bin/tool", "echo 'error: out of registers'; exit 3");
    scratch.write("a.test", "RUN: tool | FileCheck %s\nCHECK: one\nCHECK: two\n");
    let bisect = || scratch.wavelit(["bisect", "a.test", "--path", "bin"]);
    bisect().finish().exits(1).prints("tool exited with status 3").prints("out of registers");
    assert_lines(
        &json(&bisect().arg("--format=json").finish())["failures"],
        "cause",
        &[(1, "command-failed")],
    );
}

#[test]
fn exit_statuses() {
    let scratch = Scratch::new();
    for (test, status) in [
        ("RUN: echo a | FileCheck %s\nCHECK: a\n", 0),
        ("RUN: echo a | FileCheck %s\nCHECK: b\nXFAIL: *\n", 0),
        ("RUN: echo a | FileCheck %s\nCHECK: a\nXFAIL: *\n", 1),
        ("RUN: echo -n | FileCheck %s\nCHECK: a\n", 1),
        ("RUN: echo a | FileCheck %s\nCHECK: a\nREQUIRES: absent\n", 125),
        ("RUN: no-such-tool | FileCheck %s\nCHECK: a\n", 125),
        ("CHECK: a\n", 125),
    ] {
        scratch.write("a.test", test);
        scratch.wavelit(["bisect", "a.test"]).finish().exits(status);
    }
    scratch.wavelit(["bisect", "absent.test"]).finish().exits(125).reports("absent.test");
    scratch
        .wavelit(["bisect", "a.test", "--input", "absent"])
        .finish()
        .exits(125)
        .reports("absent");
    scratch.wavelit(["bisect", "a.test", "--check-prefix=A"]).finish().exits(2);
    scratch.wavelit(["bisect", "a.test", "--input", "-"]).feed("a\n").exits(0);
    scratch
        .wavelit(["bisect", "a.test", "-input-file", "-", "-match-full-lines"])
        .feed("ab\n")
        .exits(1);
}

#[test]
fn git_bisect_run_finds_the_commit_and_skips_those_that_cannot_run() {
    let Some(git) = support::program("git") else { return };
    let scratch = Scratch::new();
    let git = |arguments: &[&str]| {
        let mut command = Command::new(&git);
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("LC_ALL", "C")
            .current_dir(scratch.path());
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        command.args(arguments).finish().exits(0)
    };
    git(&["init", "-q"]);
    scratch.write("a.test", "RUN: compiler | FileCheck %s\nCHECK: cost 1\n");
    for commit in 0..9 {
        write_program(
            &scratch,
            "bin/compiler",
            &format!("echo cost {} # {commit}", 1 + commit / 7),
        );
        if (3..=5).contains(&commit) {
            fs::remove_file(scratch.path().join("bin/compiler")).unwrap();
        }
        git(&["add", "-A"]);
        git(&["commit", "-q", "--allow-empty", "-m", &format!("change {commit}")]);
    }
    git(&["bisect", "start", "HEAD", "HEAD~8"]);
    git(&["bisect", "run", BINARY, "bisect", "a.test", "--tools", "bin"]);
    git(&["log", "-1", "--format=%s", "refs/bisect/bad"]).prints("change 7");
    git(&["bisect", "log"]).prints("git bisect skip");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn folders_of_tools_are_searched_for_each_directive() {
    let scratch = Scratch::new();
    scratch.write("a.test", "RUN: compiler | FileCheck %s\nCHECK: size 1\nCHECK: cost 1\n");
    let mut bisect = scratch.wavelit(["bisect", "a.test", "--format=json"]);
    for build in 0..32 {
        let (size, cost) = (1 + u8::from(build >= 5), 1 + u8::from(build >= 20));
        let log = scratch.path().join("log");
        let script =
            format!("echo {build} >> '{}'; echo size {size}; echo cost {cost}", log.display());
        write_program(
            &scratch,
            &format!("b{build}/{}", if build == 15 { "other" } else { "compiler" }),
            &script,
        );
        bisect.args(["--tools", &format!("b{build}")]);
    }
    let failures = &json(&bisect.finish().exits(1))["failures"];
    assert_lines(failures, "first_failing", &[(2, "b5"), (3, "b20")]);
    assert_lines(failures, "last_passing", &[(2, "b4"), (3, "b19")]);
    assert!(fs::read_to_string(scratch.path().join("log")).unwrap().lines().count() <= 12);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_failure_between_two_good_versions_is_not_missed() {
    let scratch = Scratch::new();
    scratch.write("a.test", "RUN: compiler | FileCheck %s\nCHECK: cost 1\n");
    for (build, cost) in [("old", 1), ("middle", 2), ("new", 1)] {
        write_program(&scratch, &format!("{build}/compiler"), &format!("echo cost {cost}"));
    }
    let finished = scratch
        .wavelit(["bisect", "a.test", "--tools=old", "--tools=middle", "--tools=new"])
        .finish();
    finished
        .exits(1)
        .prints("first fails with --tools middle; passes with old; passes again with new");
}

fn reduced(name: &str, test: &str) -> String {
    let scratch = Scratch::new();
    let (original, small) = (scratch.write(name, test), format!("small-{name}"));
    scratch
        .wavelit(["bisect", name, "--reduce", &small])
        .finish()
        .exits(1)
        .prints("1 of 5 functions");
    scratch.wavelit(["bisect", name, "--reduce", name]).finish().exits(2).reports("overwrite");
    assert_eq!(fs::read_to_string(original).unwrap(), test);
    scratch
        .wavelit(["bisect", &small])
        .finish()
        .exits(1)
        .prints("text changed")
        .prints("1 wrong line");
    fs::read_to_string(scratch.path().join(small)).unwrap()
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn reducing_keeps_one_function_wherever_its_checks_stand() {
    let run = format!("; RUN: {PRINT_PROGRAM} | FileCheck %s\n");
    let checks = |n: u8| {
        format!(
            "; CHECK-LABEL: define i32 @f{n}(\n; CHECK: ret i32 {}\n",
            if n == 3 { 9 } else { n }
        )
    };
    let function = |n: u8| format!("define i32 @f{n}() {{\n  ret i32 {n}\n}}\n");
    let (expected, all) = (run.clone() + &checks(3) + &function(3), || 1..=5);

    let beside: String = all().map(|n| checks(n) + &function(n)).collect();
    assert_eq!(reduced("a.ll", &format!("{run}{beside}declare void @unused()\n")), expected);
    let apart: String = all().map(checks).chain(all().map(function)).collect();
    assert_eq!(reduced("a.ll", &(run + &apart)), expected);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn reducing_removes_mir_documents_with_their_ir() {
    let run = format!("# RUN: {PRINT_PROGRAM} | FileCheck %s\n");
    let test = |functions: &[u8]| {
        let document = |n| {
            let checked = if n == 2 { 9 } else { n };
            format!(
                "---\nname: f{n}\nbody: |\n  ; CHECK-LABEL: name: f{n}\n  ; CHECK: S_NOP {checked}\n  S_NOP {n}\n...\n"
            )
        };
        let ir: String =
            functions.iter().map(|n| format!("  define void @f{n}() {{ ret void }}\n")).collect();
        format!(
            "{run}--- |\n{ir}...\n{}",
            functions.iter().copied().map(document).collect::<String>()
        )
    };
    assert_eq!(reduced("a.mir", &test(&[1, 2, 3, 4, 5])), test(&[2]));
}
