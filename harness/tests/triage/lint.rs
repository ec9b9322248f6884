//! Each rule of `lint`, on lines that it must find and on lines that it must leave alone.

use super::{assert_lines, json, lines_with, on_saved};
use crate::support::{Finish, Scratch};

const RUN: &str = "; RUN: echo text | FileCheck %s\n; CHECK: text\n";

fn findings(test: &str) -> Vec<(u64, String)> {
    let scratch = Scratch::new();
    scratch.write("a.ll", test);
    let finished = scratch.wavelit(["lint", "a.ll", "--no-run", "--format=json"]).finish();
    let found = lines_with(&json(&finished)["findings"], "rule");
    finished.exits(i32::from(!found.is_empty()));
    found
}

#[track_caller]
fn with_output(checks: &str, input: &str, expected: &[(u64, &str)]) {
    let finished = on_saved(&Scratch::new(), "lint", checks, input, &["--format=json"]);
    assert_lines(&json(&finished)["findings"], "rule", expected);
}

#[test]
fn lines_that_filecheck_or_lit_passes_over() {
    for (rule, lines) in [
        (
            "misspelt-directive",
            "CHECK=LABEL: f|CHECK-NXET: f|CHEKC: f|check: f|CHECKNEXT: f|CHECK NEXT: f|CHECK-LABLE: f|CHECK-next: f",
        ),
        (
            "missing-colon",
            "CHECK-NOT smoke|CHECK z|CHECK : z|CHECK\u{A0}: z|CHECK-NEXT; z|CHECK-EMPTY|RUN : echo|RUN cat %s",
        ),
        (
            "bad-suffix",
            "CHECK-NEXT-COUNT-4: plum|CHECK-COUNT: a|CHECK-DAG-LABEL: a|CHECK{LITRAL}: a",
        ),
        ("misspelt-directive", "REQUIRE: asserts|UNSUPORTED: a, b|XFAILS: *|REQUIERS: a && b"),
        ("missing-colon", "XFAIL *|REQUIRES : asserts"),
        ("unused-prefix", "GFX9-NEXT: s_nop|CHECK-OLD: ret|OTHER: ret"),
        ("perl-escape", r"CHECK: r{{\d+}}|CHECK: [[X:[^\s]+]]"),
    ] {
        for line in lines.split('|') {
            assert_eq!(findings(&format!("{RUN}; {line}\n")), [(3, rule.to_owned())], "{line}");
        }
    }
}

#[test]
fn prose_data_and_lines_disabled_on_purpose_are_left_alone() {
    for line in [
        "; CHECK that the loop is gone.",
        "; Check: this is the result of the fold",
        "; CHECK-NOT lines are of no use here",
        "; FIXME: ret i32 0",
        "; XCHECK: ret",
        "; XFAIL until the fold is back",
        "\n; XFAILX: *\n; FAIL: now",
        "; FIXME-CHECK-NEXT: ret",
        "; COM: CHECK-NXET: ret",
        "; XUN: llc %s | FileCheck %s --check-prefix=LATER\n; LATER-LABEL: f",
        "; RUN: %if absent %{ echo | FileCheck %s --check-prefix=ARM %}\n; ARM-LABEL: f",
        "; CHECK{LITERAL}: {{\\d}}",
        r"; CHECK: {{dir[/\\]sub\\down}}",
        "check:\n  ret void",
        "; REQUIRES: asserts, x86-registered-target, a-feature-of-our-own",
    ] {
        assert_eq!(findings(&format!("{RUN}{line}\n")), [], "{line}");
    }
}

#[test]
fn mistakes_in_the_script() {
    let rule = |line, name: &str| [(line, name.to_owned())];
    assert_eq!(
        findings("; RUN: echo text\n; CHECK: text\n; CHECK: more\n"),
        rule(2, "no-filecheck")
    );
    assert_eq!(
        findings(&format!("{RUN}; Now the BACKEND.\n; RUN: false\n")),
        rule(4, "run-after-end")
    );
    assert_eq!(findings(&format!("{RUN}; REQUIRES: assert\n")), rule(3, "misspelt-feature"));
    assert_eq!(
        findings(&format!("{RUN}; REQUIRES: x86-registred-target\n")),
        rule(3, "misspelt-feature")
    );
}

#[test]
fn a_malformed_directive_hides_no_finding() {
    let test = format!("{RUN}; CHECK: {{{{(}}}}\n; CHECK: {{{{\\d}}}}\n");
    assert_eq!(findings(&test), [(4, "perl-escape".to_owned())]);
}

#[test]
fn a_prefix_that_another_test_uses_is_used() {
    let scratch = Scratch::new();
    scratch.write("a.ll", format!("{RUN}; WIDE-LABEL: text\n"));
    scratch.write("b.ll", "; RUN: echo text | FileCheck %S/a.ll -check-prefix WIDE\n");
    scratch.wavelit(["lint", "."]).finish().exits(0).prints("No findings in 2 tests");
}

#[test]
fn a_check_file_needs_no_run_line() {
    assert_eq!(
        findings("; CHECK: oven on\n; CHECK-NOT smoke\n; CHECK: oven off\n"),
        [(2, "missing-colon".to_owned())]
    );
    assert_eq!(
        findings("CHECK: basket:\nCHECK-NEXT-COUNT-4: plum\n"),
        [(2, "bad-suffix".to_owned())]
    );
}

#[test]
fn forbidden_text_that_cannot_be_found() {
    with_output(
        "CHECK: push\nCHECK-NOT: spill\nCHECK-NEXT: pop\n",
        "push\npop\n",
        &[(2, "not-empty-range")],
    );
    with_output("CHECK-NOT: error: bad\nCHECK: error\n", "error: bad\n", &[(1, "not-consumed")]);
    with_output(
        "CHECK-NOT: SLOW\nCHECK: {{.*}} %x = add\n",
        "SLOW: %x = add\n",
        &[(1, "not-consumed")],
    );
    with_output("CHECK-NOT: SLOW %x =\n", "SLOW: %x = add\n", &[(1, "not-near-miss")]);
    with_output("CHECK-NOT: SLOW %x =\n", "SLOW: %y = add\n%x = add\n", &[(1, "not-near-miss")]);
    with_output("CHECK-NOT: CYCLES ASSSUMED\n", "CYCLES ASSUMED\n", &[(1, "not-near-miss")]);
    let program = "%a = add\n%b = mul\n";
    let checks =
        format!("{program}; CHECK: SLOW: %b\n; CHECK-NOT: SLOW: %a =\n; CHECK-NOT: SLOW: %c =\n");
    with_output(
        &checks,
        "%a = add\nSLOW: %b = mul\n",
        &[(4, "not-out-of-range"), (5, "not-near-miss")],
    );
}

#[test]
fn forbidden_text_that_could_be_found_is_left_alone() {
    with_output("CHECK: push\nCHECK-NOT: spill\nCHECK: pop\n", "push\npop\n", &[]);
    with_output("CHECK: call @f()\nCHECK-NOT: !dbg\nCHECK-NEXT: ret\n", "call @f()\nret\n", &[]);
    with_output("CHECK-NOT: SLOW\nCHECK: SLOW: %y\n", "%x = add\nSLOW: %y = add\n", &[]);
    with_output("CHECK-NOT: SLOW: %x =\n", "%x = add\nSLOW: %y = add\n", &[]);
    with_output("CHECK-NOT: vmovaps %xmm0\n", "vmovups %xmm0\n", &[]);
}

#[test]
fn findings_come_with_a_fix_and_can_be_allowed() {
    let scratch = Scratch::new();
    let test = format!("{RUN}; CHECK-NXET: more\n");
    scratch.write("a.ll", &test);
    let linted = scratch.wavelit(["lint", "a.ll"]).finish().exits(1);
    linted.prints("a.ll:3: `CHECK-NXET:` is not a directive").prints("write `CHECK-NEXT:`");
    scratch.wavelit(["lint", "a.ll", "--allow", "misspelt-directive"]).finish().exits(0);
    scratch
        .wavelit(["lint", "a.ll", "--allow", "misspelt"])
        .finish()
        .exits(2)
        .reports("misspelt-directive");
    scratch.write("a.ll", test + "; wavelit-allow: misspelt-directive\n");
    scratch.wavelit(["lint", "a.ll"]).finish().exits(0);
}

#[test]
fn utf16_is_refused_and_not_called_clean() {
    let scratch = Scratch::new();
    scratch.write(
        "a.ll",
        format!("\u{FEFF}{RUN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    scratch.wavelit(["lint", "a.ll"]).finish().exits(2).reports("UTF-16");
}

#[test]
fn damaged_tests_do_not_panic() {
    const PIECES: &str = "; |RUN|CHECK|-NOT|-COUNT-|-|:|: |{|}|LITERAL|\n|\n; |é|\u{A0}|X|END.|FileCheck %s| --check-prefix=|,|\\|d|[[|]]|%|'|\r";
    let (scratch, pieces) = (Scratch::new(), PIECES.split('|').collect::<Vec<_>>());
    for seed in 0..crate::support::cases(1000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = RUN.as_bytes().to_vec();
        text.extend((0..random.usize(..40)).flat_map(|_| random.choice(&pieces).unwrap().bytes()));
        text.truncate(text.len() - random.usize(..3));
        scratch.write(format!("{seed}.ll"), text);
    }
    let finished = scratch.wavelit(["lint", ".", "--no-run"]).finish();
    assert!(
        matches!(finished.code, Some(1 | 2)) && !finished.stderr.contains("panicked"),
        "{finished:?}"
    );
}

#[test]
fn run_lines_that_read_or_write_the_wrong_file() {
    let test = |run: &str| findings(&format!("{RUN}; RUN: {run}\n@g = global i32 0\n"));
    for (rule, run) in [
        ("no-input", "opt -S -passes=verify"),
        ("unknown-substitution", "cat %input"),
        ("writes-outside", "opt %s -o out.bc"),
        ("writes-outside", "echo text > %S/log"),
        ("stale-temporary", "cat %t.log"),
    ] {
        assert_eq!(test(run), [(3, rule.to_owned())], "{run}");
    }
    for run in [
        "opt -S < %s",
        "opt --version",
        "printf %d 1",
        "mkdir %t && cd %t && opt %s -o out.bc",
        "opt %s -o %t.bc && cat %t.bc",
    ] {
        assert_eq!(test(run), [], "{run}");
    }
}

#[test]
fn tests_that_never_run() {
    let requires = |features: &str| findings(&format!("{RUN}; REQUIRES: {features}\n"));
    assert_eq!(requires("system-linux, system-darwin"), [(3, "never-supported".to_owned())]);
    assert_eq!(requires("system-linux || system-darwin"), []);

    let scratch = Scratch::new();
    scratch.write("a.ll", RUN);
    scratch.write("b.lll", RUN);
    scratch.write("notes.md", RUN);
    let linted = scratch.wavelit(["lint", ".", "--format=json"]).finish();
    assert_lines(&json(&linted)["findings"], "rule", &[(1, "never-run")]);
    linted.prints("b.lll");
}

#[test]
fn prefixes_and_captures_that_mean_something_else() {
    let shadowed = "; RUN: echo | FileCheck %s --check-prefixes=A,A-NEXT\n; A: a\n; A-NEXT: b\n";
    assert_eq!(findings(shadowed), [(3, "shadowed-suffix".to_owned())]);
    let unbound = format!("{RUN}; CHECK-NOT: [[X:r[0-9]]]\n; CHECK: use [[X]]\n");
    assert_eq!(findings(&unbound), [(3, "unbound-capture".to_owned())]);

    let (input, rest) = ("store %a, ptr %p\nret\n", "\nCHECK-NOT: use [[V]]\nCHECK: ret\n");
    with_output(&format!("CHECK: store [[V:%.*]]{rest}"), input, &[(1, "greedy-capture")]);
    with_output(&format!("CHECK: store [[V:%[a-z]+]]{rest}"), input, &[]);
}

#[test]
fn mutation_finds_a_function_that_no_check_guards() {
    let input = "define void @f() {\n  fence\n  ret void\n}\ndefine i8 @g() {\n  ret i8 1\n}\n";
    let checks = "CHECK-LABEL: @f(\nCHECK: fence\nCHECK-LABEL: @g(\n";
    let linted = on_saved(&Scratch::new(), "lint", checks, input, &["--mutate", "--format=json"]);
    assert_lines(&json(&linted)["findings"], "rule", &[(3, "notices-nothing")]);
    with_output(checks, input, &[]);
}
