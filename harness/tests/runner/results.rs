//! Result codes, the summary, exit statuses and the explanation of failures.

use super::*;
use crate::support::{corpus, files_below, wavelit};

#[test]
fn each_result_code_has_its_line_and_its_count() {
    let scratch = folder_of(&[
        ("pass.test", "RUN: true"),
        ("fail.test", "RUN: true\nRUN: false\nRUN: true"),
        ("xfail.test", "XFAIL: absent, *\nRUN: false"),
        ("xpass.test", "XFAIL: amdgpu-registered-target\nRUN: true"),
        ("requires.test", "REQUIRES: amdgpu-registered-target && absent\nRUN: false"),
        ("unsupported.test", "UNSUPPORTED: target={{.+}}\nRUN: false"),
        ("empty.test", ""),
        ("flaky.test", "ALLOW_RETRIES: 2\nRUN: echo x >> %t\nRUN: count 2 < %t"),
    ]);
    run(&scratch, ".")
        .exits(1)
        .gives(&[
            ("pass.test", "PASS"),
            ("fail.test", "FAIL"),
            ("xfail.test", "XFAIL"),
            ("xpass.test", "XPASS"),
            ("requires.test", "UNSUPPORTED"),
            ("unsupported.test", "UNSUPPORTED"),
            ("empty.test", "UNRESOLVED"),
            ("flaky.test", "FLAKYPASS"),
        ])
        .prints(", 2 of 3 attempts)")
        .prints("empty.test: Test has no 'RUN:' line")
        .prints("Failed Tests (1):\n  tests :: fail.test\n")
        .prints("Total Discovered Tests: 8\n  Unsupported        : 2 (25.00%)\n  Passed             : 1 (12.50%)\n")
        .omits("stood in");
}

#[test]
fn a_failure_shows_the_run_line_the_check_line_and_the_output() {
    let test = "# RUN: true\n# RUN: echo -e 'one\\ntwo 2\\nthree' | FileCheck %s\n# CHECK: one\n# CHECK-NEXT: two 3\n";
    run(&folder_of(&[("a.test", test)]), "a.test").exits(1).prints(
        "  a.test:2: RUN: echo -e 'one\\ntwo 2\\nthree' | FileCheck %s
  a.test:4: CHECK-NEXT: two 3
    CHECK-NEXT: expected string not found in input
      1 | one
    > 2 | two 2  <- nearest line
      3 | three
",
    );
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_tool_that_fails_is_blamed_and_not_the_check_after_it() {
    let scratch = folder_of(&[
        ("a.test", "RUN: sh -c 'seq 100 >&2; exit 3' | FileCheck %s\nCHECK: x"),
        ("b.test", "RUN: not true"),
        ("c.test", "RUN: sh -c 'printf \"\\033[2J\"; kill -9 $$'"),
    ]);
    run(&scratch, ".")
        .prints("    sh exited with status 3\n    | 1\n")
        .prints("    | 10\n    ... 80 more lines; -v shows them\n    | 91\n")
        .prints("true exited with status 0, but had to fail")
        .prints("sh was ended by signal 9\n    | \\u{1b}[2J")
        .omits("CHECK");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_failed_tools_message_is_shown_wherever_it_went() {
    let scratch = folder_of(&[
        ("piped.test", "RUN: sh -c 'echo one >&2; false' 2>&1 | FileCheck %s\nCHECK: x"),
        ("saved.test", "RUN: sh -c 'echo two >&2; false' 2> %t"),
    ]);
    run(&scratch, ".").prints("status 1\n    | one\n").prints("status 1\n    | two\n");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_log_keeps_a_tools_colours_and_no_other_control_sequence() {
    let scratch = folder_of(&[("a.test", r"RUN: printf '\033[1;31mred\033[2J'")]);
    let output =
        command(&scratch, "-a .").env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").finish();
    output.prints("# | \x1b[1;31mred\\u{1b}[2J");
}

#[test]
fn tests_of_the_bundled_tools_get_a_folder_only_if_they_write() {
    let opt = "opt -mtriple=amdgcn-- -passes='print<uniformity>' %s";
    let scratch = folder_of(&[
        (
            "reads.ll",
            &format!(
                "; RUN: {opt} -disable-output 2>&1|FileCheck --allow-empty %s\n; CHECK-NOT: x"
            ),
        ),
        ("writes.ll", &format!("; RUN: {opt} -S >out")),
    ]);
    let without_temporary_folder = command(&scratch, ".").env("TMPDIR", "absent").finish();
    without_temporary_folder.gives(&[("reads.ll", "PASS"), ("writes.ll", "UNRESOLVED")]);
    run(&scratch, ".").exits(0).prints("Passed: 2");
}

#[test]
fn common_mistakes_in_checks_get_a_hint() {
    let scratch = folder_of(&[
        (
            "brackets.test",
            "RUN: echo '[[shop::fragile]] int' | FileCheck %s\nCHECK: [[shop::fragile]] int\n",
        ),
        ("brace.test", "RUN: echo 731 | FileCheck %s\nCHECK: {{[0-9]{3}}} open\n"),
    ]);
    run(&scratch, "brackets.test").exits(1).prints("read as a variable").prints("{LITERAL}");
    run(&scratch, "brace.test").exits(1).prints("hint:").prints("parenthes");
}

#[test]
fn no_tests_and_missing_paths_are_errors() {
    let scratch = folder_of(&[("good/a.test", "RUN: true"), ("bare/a.md", "RUN: true")]);
    run(&scratch, "good god").exits(2).reports("god: No such file").gives(&[]);
    run(&scratch, "bare").exits(2).reports("did not discover any tests");
    run(&scratch, "bare/a.md").exits(2).reports("the suffixes of tests there are");
    run(&scratch, "good --no-such-option").exits(2);
}

#[test]
fn a_run_in_which_nothing_executed_says_so_even_when_quiet() {
    let scratch = folder_of(&[("a.test", "REQUIRES: absent\nRUN: true")]);
    run(&scratch, "-q .").exits(0).reports("NO TEST WAS EXECUTED");
    scratch.write("b.test", "RUN: true");
    assert_eq!(run(&scratch, "-q .").exits(0).stderr, "");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn nothing_is_left_in_the_sources_or_the_temporary_folder() {
    let test = "RUN: echo a > %t && echo b > relative && sh -c 'mkdir -m 0 $TMPDIR/locked'";
    let scratch = folder_of(&[
        ("plain/sub/a.test", test),
        ("lit/lit.cfg", LIT_CFG),
        ("lit/b.test", "RUN: false"),
    ]);
    let temporary = scratch.path().join("tmp");
    fs::create_dir(&temporary).unwrap();
    let sources = || ["plain", "lit"].map(|name| files_below(&scratch.path().join(name)));
    let before = sources();
    command(&scratch, "plain lit")
        .env("TMPDIR", &temporary)
        .finish()
        .gives(&[("sub/a.test", "PASS"), ("b.test", "FAIL")]);
    assert_eq!(sources(), before);
    assert!(!scratch.path().join("lit/Output").exists());
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);

    run(&scratch, "--exec-root kept plain").exits(0);
    assert!(scratch.path().join("kept/0/sub/Output/a.test.tmp").exists());
}

#[cfg(unix)]
#[test]
fn filechecks_own_tests_pass_without_llvm_or_python() {
    let Some(folder) = corpus("upstream/llvm-22/llvm/test/FileCheck") else { return };
    let path = Scratch::new();
    for name in ["sed", "cp"] {
        let Some(tool) = program(name) else { return };
        std::os::unix::fs::symlink(tool, path.path().join(name)).unwrap();
    }
    let output = wavelit(["run", "-s"]).arg(folder).env("PATH", path.path()).finish();
    output.exits(0).prints("Passed           : 77").prints("Expectedly Failed:  1");
}
