//! `wavelit debug`: one RUN line or function, raw output, and commands that can be pasted.

use std::process::Command;

use crate::support::{Finish, Finished, Scratch};

fn debug(scratch: &Scratch, test: &str, options: &[&str]) -> Finished {
    scratch.write("my tests/a.ll", test);
    let mut command = scratch.wavelit(["debug", "my tests/a.ll"]);
    command.args(options).env("TMPDIR", scratch.path()).finish()
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn the_printed_commands_fail_in_a_shell_as_the_test_does() {
    let scratch = Scratch::new();
    let test = "; RUN: echo one > %t\n; RUN: FileCheck %s < %t\n; CHECK: two\n";
    let run = debug(&scratch, test, &[]).exits(1).prints("Its files are kept");
    let commands = run.stdout.split("\n\n").next().unwrap();
    Command::new("/bin/sh").args(["-c", commands]).finish().exits(1).reports("expected string not");
}

#[test]
fn one_run_line_runs_after_those_that_make_its_files() {
    let test = "; RUN: false\n; RUN: echo made > %t\n; RUN: cat %t | FileCheck %s\n; CHECK: made\n";
    let run = debug(&Scratch::new(), test, &["--line", "3", "-o", "-"]).exits(0);
    assert_eq!(run.stdout, "made\n");
    debug(&Scratch::new(), test, &["--line", "4"]).exits(2).reports("line 4");
}

#[test]
fn one_function_runs_with_its_own_checks() {
    let function = |name, check| {
        format!(
            "; CHECK-LABEL: '{name}'\n; CHECK: {check}\ndefine void @{name}(i32 %a) {{\n  ret void\n}}\n"
        )
    };
    let test = format!(
        "; RUN: opt -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output %s 2>&1 \
         | FileCheck %s\n{}{}",
        function("right", "DIVERGENT: i32 %a"),
        function("wrong", "ALL VALUES UNIFORM")
    );
    let run = debug(&Scratch::new(), &test, &["--function", "right", "-o", "-"]).exits(0);
    assert!(run.stdout.contains("'right'") && !run.stdout.contains("'wrong'"), "{}", run.stdout);
    debug(&Scratch::new(), &test, &["--function", "wrong"]).exits(1);
    debug(&Scratch::new(), &test, &["--function", "absent"]).exits(2).reports("absent");
}
