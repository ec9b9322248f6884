//! The FileChecks of releases 22 to 24, and PyPI's lower-case clone.

use crate::support::{Finish, Finished, Scratch};

fn check(release: &str, options: &[&str], checks: &str, input: &str) -> Finished {
    let scratch = Scratch::new();
    scratch.write("check", checks);
    let mut command = scratch.wavelit(["filecheck", "check"]);
    command.args(options).env("WAVELIT_LLVM", release).feed(input)
}

/// A pattern that defines `count` variables and uses the last again, and a line that it matches.
fn references(count: usize) -> (String, String) {
    let definitions: String = (1..=count).map(|index| format!("[[V{index}:[a-z]]]")).collect();
    (format!("CHECK: {definitions} [[V{count}]]\n"), format!("{}z z\n", "a".repeat(count - 1)))
}

#[test]
fn from_23_a_prefix_may_be_a_list() {
    let list = |release, input| check(release, &["--check-prefix=A,B"], "A: a\nB: b\n", input);
    for release in ["", "23", "24", "25"] {
        list(release, "a\nb\n").exits(0);
        list(release, "a\n").exits(1);
    }
    for release in ["16", "22"] {
        list(release, "a\nb\n").exits(2).reports("must start with a letter");
    }
}

#[test]
fn from_23_a_pattern_may_refer_back_to_twenty_groups() {
    for (release, most) in [("22", 9), ("23", 20), ("", 20)] {
        let (checks, input) = references(most);
        check(release, &[], &checks, &input).exits(0);
        check(release, &[], &checks, &input.replace(" z", " a")).exits(1);
        let (checks, input) = references(most + 1);
        check(release, &[], &checks, &input).exits(2).reports(&format!("more than {most} var"));
    }
    let braced = "CHECK: {{^([ab])\\g{1}$}}\n";
    check("23", &[], braced, "bb\n").exits(0);
    check("22", &[], braced, "bb\n").exits(1);
    check("22", &[], braced, "bg\n").exits(0);
    check("23", &[], "CHECK: {{(a)\\g{2} }}\n", "aa\n").exits(2).reports("invalid backreference");
}

#[test]
fn from_24_the_dump_puts_braces_around_a_search() {
    let dump = |release| {
        let checks = "CHECK: one\nCHECK: [[#N:]] [[B:x]] [[A:y]] 0000000000000000000000000000000000000000000000000000000000\n";
        let stderr = check(release, &[], checks, "one two\nsix\n").exits(1).stderr;
        let (_, dump) = stderr.split_once("<<<<<<\n").unwrap();
        dump.lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>()
    };
    let braces = [
        "           1: one two",
        "check:2'0       {       search range start (exclusive)",
        "check:2'1               error: no match found in search range",
        "check:2'2               pattern attempts to capture variables: \"A\", \"B\", \"N\"",
        "           2: six",
        "check:2'3         } search range end (exclusive)",
        ">>>>>>",
    ];
    assert_eq!(dump("24"), braces);
    assert_eq!(dump("22")[1], "check:2        X~~~~ error: no match found");
    assert_eq!(dump(""), dump("22"));

    let wide = ["--dump-input-label-width=20"];
    check("24", &wide, "CHECK: a\n", "b\n").exits(1).reports(&format!("\n{:>20}: b", 1));
    check("23", &wide, "CHECK: a\n", "a\n").exits(1).reports("Unknown command line argument");
}

#[cfg(unix)]
#[test]
fn a_lower_case_link_refuses_regexes_that_only_python_reads() {
    let scratch = Scratch::new();
    let link = scratch.path().join("filecheck");
    std::os::unix::fs::symlink(crate::support::BINARY, &link).unwrap();
    let check = |checks, input| {
        std::process::Command::new(&link).arg(scratch.write("check", checks)).feed(input)
    };
    check("CHECK: {{[0-9]\\.}}\n", "1.\n").exits(0);
    check("CHECK: {{[0-9]\\.}}\n", "a.\n").exits(1);
    for checks in ["\nCHECK-NOT: {{\\d}}\n", "\nCHECK-NOT: {{[\\w]}}\n"] {
        check(checks, "1\n").exits(2).reports("check:2: this regex needs PyPI's filecheck");
    }
}

/// Runs a test whose `filecheck` reads `input`. The installed one, if any, is a shell script.
#[cfg(unix)]
fn run_lower_case(installed: Option<&str>, input: &str, checks: &str) -> Finished {
    let scratch = Scratch::new();
    if let Some(script) = installed {
        crate::support::write_program(&scratch, "bin/filecheck", script);
    }
    scratch.write("input", input);
    scratch.write("a.test", format!("RUN: filecheck %s < %S/input\n{checks}"));
    scratch.wavelit(["run", "-v", "a.test"]).env("PATH", scratch.path().join("bin")).finish()
}

#[cfg(unix)]
#[test]
fn lower_case_filecheck_is_started_unless_it_is_sure_to_pass() {
    let objects = Some("read line; echo \"installed saw $line\" >&2; exit 1");
    run_lower_case(objects, "a1\nb\n", "CHECK: a{{[0-9]}}\nCHECK-NEXT: b\n").exits(0);
    for checks in ["CHECK: c\n", "CHECK-NOT: c\n", "CHECK-DAG: a\n", "CHECK: {{\\d|a}}\n"] {
        run_lower_case(objects, "a1\n", checks).exits(1).prints("installed saw a1");
    }
    run_lower_case(Some("exit 0"), "a1\n", "CHECK: a{{\\d}}\n").exits(0);
    run_lower_case(Some("exit 0"), "a1\n", "CHECK: a{{(?:1)}}\n").exits(0);
}

#[cfg(unix)]
#[test]
fn lower_case_filecheck_is_built_in_where_none_is_installed() {
    run_lower_case(None, "a1\n", "CHECK-NOT: c\n").exits(0);
    run_lower_case(None, "a1\n", "CHECK-NOT: a\n").exits(1).prints("excluded string found");
    let foreign = run_lower_case(None, "a1\n", "CHECK-NOT: {{\\d}}\n");
    foreign.exits(1).prints("UNRESOLVED").prints("needs PyPI's filecheck");
}
