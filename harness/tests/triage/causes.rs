//! Each cause that `bisect` names, and what it keeps apart as knock-on failures.

use serde_json::{Value, json};

use super::{assert_lines, json, on_saved};
use crate::support::{Finish, Scratch};

#[track_caller]
fn causes(checks: &str, input: &str, options: &[&str], expected: &[(u64, &str)]) -> Value {
    let options = [options, &["--format=json"]].concat();
    let mut report = json(&on_saved(&Scratch::new(), "bisect", checks, input, &options).exits(1));
    assert_lines(&report["failures"], "cause", expected);
    report["failures"].take()
}

#[test]
fn changed_text_gets_a_word_diff() {
    let checks = "CHECK: [[SUM:%.*]] = add i32 %a, 1\n";
    let failures = causes(checks, "  %r = add nsw i32 %a, 2\n", &[], &[(1, "text-changed")]);
    let changes = json!([{ "expected": "", "actual": "nsw" }, { "expected": "1", "actual": "2" }]);
    assert_eq!(failures[0]["changes"], changes);
}

#[test]
fn words_gained_after_a_short_first_word_are_a_change_and_no_move() {
    let checks = "CHECK: entry:\nCHECK-NEXT: br label [[NEXT:%.*]]\nCHECK: ret\n";
    let input = "entry:\nbr i1 false, label %side, label %main\nret\nbr label %end\n";
    let failures = causes(checks, input, &[], &[(2, "text-changed")]);
    assert_eq!(failures[0]["changes"], json!([{ "expected": "", "actual": "i1 false," }]));
}

#[test]
fn uses_of_a_lost_variable_and_displaced_lines_are_knock_ons() {
    let checks = "CHECK: entry:\nCHECK-NEXT: [[P:%.*]] = alloca double\nCHECK-NEXT: call void @first()\n\
                  CHECK-NEXT: store i8 0, ptr [[P]]\nCHECK-NEXT: ret i32 0\n";
    let input = "entry:\ncall void @first()\nstore i8 0, ptr %p\nret i32 7\n";
    let failures = causes(checks, input, &[], &[(2, "line-missing"), (5, "text-changed")]);
    assert_lines(
        &failures[0]["knock_ons"],
        "reason",
        &[(3, "placed by it"), (4, "uses its variable")],
    );
}

#[test]
fn a_member_of_a_large_group_is_found_however_far_its_line_is() {
    let link = |n: u32| format!("CHECK-DAG: [[V{n}:%.*]] = add i32 [[V{}]], {n}\n", n - 1);
    let checks: String = (2..=2000).map(link).collect();
    let checks = format!("CHECK-DAG: [[V1:%.*]] = load i32\n{checks}");
    let line = |n: u32| {
        format!("%v{n} = {} i32 %v{}, {n}\n", if n == 1500 { "sub" } else { "add" }, n - 1)
    };
    let mut lines: Vec<_> = (2..=2000).map(line).chain(["%v1 = load i32\n".to_owned()]).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut lines[..1000]);
    causes(&checks, &lines.concat(), &[], &[(1500, "text-changed")]);
}

#[test]
fn a_broken_label_hides_nothing() {
    let checks = "CHECK-LABEL: define @one\nCHECK: ret i32 10\nCHECK-LABEL: define @twice\nCHECK: add i32 %x, %x\n\
                  CHECK-LABEL: define @three\nCHECK: ret i32 30\n";
    let input = "define @one\nret i32 1\ndefine @two\nadd i32 %x, %x\ndefine @three\nret i32 3\n";
    causes(checks, input, &[], &[(2, "text-changed"), (3, "text-changed"), (6, "text-changed")]);
}

#[test]
fn a_stale_line_that_matches_far_ahead_is_blamed_and_not_those_it_jumps() {
    let checks = "CHECK: store i32 2\nCHECK: alpha\nCHECK: beta\nCHECK: gamma\n";
    causes(
        checks,
        "store i32 1\nalpha\nbeta\ngamma\nx\nstore i32 2\n",
        &[],
        &[(1, "out-of-order")],
    );
}

#[test]
fn a_function_that_is_gone_or_has_moved_is_one_cause() {
    let checks = "CHECK-LABEL: first:\nCHECK-NEXT: push\nCHECK-LABEL: second:\nCHECK-NEXT: load\n\
                  CHECK-NEXT: shift\nCHECK-NEXT: jump\nCHECK-LABEL: third:\nCHECK-NEXT: pop\n";
    let failures = causes(checks, "first:\npush\nthird:\npop\n", &[], &[(3, "line-missing")]);
    assert_eq!(failures[0]["knock_ons"].as_array().unwrap().len(), 3);
    causes(
        checks,
        "second:\nload\nshift\njump\nfirst:\npush\nthird:\npop\n",
        &[],
        &[(3, "out-of-order")],
    );
}

#[test]
fn a_label_that_matches_a_call_is_blamed_and_not_the_lines_that_it_cuts_off() {
    let checks = "CHECK-LABEL: @main\nCHECK: cleanup\nCHECK: ret void\nCHECK-LABEL: @helper\nCHECK-NEXT: unreachable\n";
    let input = "define @main\ncall @helper\ncleanup\nret void\ndefine @helper\nunreachable\n";
    causes(checks, input, &[], &[(4, "out-of-order")]);
}

#[test]
fn extra_and_wrong_lines() {
    let failures =
        causes("CHECK: push\nCHECK-NEXT: pop\n", "push\nnop\npop\n", &[], &[(2, "extra-line")]);
    assert_eq!(failures[0]["output"][0], json!({ "line": 2, "text": "nop" }));
    causes("CHECK: push\nCHECK-SAME: pop\n", "push\npop\n", &[], &[(2, "wrong-line")]);
    causes(
        "CHECK: push\nCHECK-EMPTY:\nCHECK-NEXT: pop\n",
        "push\nnop\n\npop\n",
        &[],
        &[(2, "extra-line")],
    );
    causes("CHECK-COUNT-3: nop\nCHECK: ret\n", "nop\nnop\nret\n", &[], &[(1, "line-missing")]);
}

#[test]
fn lines_out_of_order_come_with_the_smallest_set_that_conflicts() {
    let checks = "CHECK: start\nCHECK: open\nCHECK: close\nCHECK: write\nCHECK: stop\n";
    let failures = causes(checks, "start\nopen\nwrite\nclose\nstop\n", &[], &[(4, "out-of-order")]);
    assert_eq!(failures[0]["conflict"], json!([3, 4]));
}

#[test]
fn two_swapped_lines_of_a_chain_are_one_cause() {
    let checks = "CHECK: f:\nCHECK-NEXT: mov r1, 1\nCHECK-NEXT: mov r2, 2\nCHECK-NEXT: ret\n";
    causes(checks, "f:\nmov r2, 2\nmov r1, 1\nret\n", &[], &[(2, "out-of-order")]);
    let checks = "CHECK: f:\nCHECK-NEXT: [[Y:%.*]] = sext <2 x i8> %a to <2 x i32>\n\
                  CHECK-NEXT: [[C:%.*]] = icmp ult <2 x i32> [[Y]], <i32 9, i32 2>\nCHECK-NEXT: ret [[C]]\n";
    let input = "f:\n%c = icmp ult <2 x i32> %y, <i32 9, i32 2>\n%y = sext <2 x i8> %a to <2 x i32>\nret %c\n";
    causes(checks, input, &[], &[(2, "out-of-order")]);
}

#[test]
fn text_that_an_earlier_directive_took() {
    let consumed = [(2, "consumed-by-earlier-match")];
    let failures =
        causes("CHECK: call {{.*}}\nCHECK: nounwind\n", "call @f() nounwind\n", &[], &consumed);
    assert_eq!(failures[0]["conflict"], json!([1, 2]));
    causes("CHECK-DAG: load\nCHECK-DAG: load r1\n", "load r1\nstop\n", &[], &consumed);
}

#[test]
fn every_wrong_member_of_a_dag_group_is_named() {
    let checks =
        "CHECK-DAG: mov r1, 10\nCHECK-DAG: add r2, r3\nCHECK-DAG: sub r4, 40\nCHECK: ret\n";
    causes(
        checks,
        "sub r4, 4\nadd r2, r3\nmov r1, 1\nret\n",
        &[],
        &[(1, "text-changed"), (3, "text-changed")],
    );
}

#[test]
fn forbidden_text_is_a_cause_unless_a_lost_directive_widened_its_range() {
    let checks = "CHECK: begin\nCHECK-NOT: spill\nCHECK: epilogue\nCHECK: end\n";
    causes(checks, "begin\nspill\nepilogue\nend\n", &[], &[(2, "forbidden-text-present")]);
    let failures = causes(checks, "begin\nnop\nspill\nend\n", &[], &[(3, "line-missing")]);
    assert_lines(&failures[0]["knock_ons"], "reason", &[(2, "bounded by it")]);
    let implicit = ["--implicit-check-not=spill"];
    causes(
        "CHECK: begin\nCHECK: end\n",
        "begin\nspill\nend\n",
        &implicit,
        &[(2, "forbidden-text-present")],
    );
}

#[test]
fn a_variable_that_took_the_wrong_value_is_blamed_once() {
    let checks =
        "CHECK: [[V:%[a-z]+]] = load\nCHECK: store [[V]], ptr @out\nCHECK: ret i32 [[V]]\n";
    let input = "%a = load\n%b = load\nstore %b, ptr @out\nret i32 %b\n";
    let failures = causes(checks, input, &[], &[(2, "variable-bound-elsewhere")]);
    assert_eq!(failures[0]["note"], "V is `%a`, which line 1 took from output line 1");
    assert_lines(&failures[0]["knock_ons"], "reason", &[(3, "uses its variable")]);
}

#[test]
fn a_variable_that_nothing_defines_is_blamed_once() {
    let checks = "CHECK: use [[X]]\nCHECK: again [[X]]\n";
    causes(checks, "use 1\nagain 1\n", &[], &[(1, "undefined-variable")]);
    causes(checks, "use 1\nagain 2\n", &["-DX=1"], &[(2, "variable-bound-elsewhere")]);
    let scoped = "CHECK: def [[X:.]]\nCHECK-LABEL: next\nCHECK: use [[X]]\n";
    causes(scoped, "def 1\nnext\nuse 1\n", &["--enable-var-scope"], &[(3, "undefined-variable")]);
}

#[test]
fn brackets_that_were_meant_literally() {
    let line = "[[shop::fragile]] int vase;\n";
    let failures =
        causes(&format!("CHECK: {line}"), line, &[], &[(1, "brackets-read-as-variable")]);
    assert!(failures[0]["note"].as_str().unwrap().contains("`CHECK{LITERAL}:`"));
    causes(
        "CHECK: [[nodiscard]] int f();\n",
        "[[nodiscard]] int f();\n",
        &[],
        &[(1, "brackets-read-as-variable")],
    );
}

#[test]
fn a_regex_that_ends_in_a_brace_gets_parentheses_suggested() {
    let checks = "CHECK: locker {{[0-9]{3}}} open\n";
    let failures = causes(checks, "locker 731 open\n", &[], &[(1, "malformed-directive")]);
    assert!(failures[0]["note"].as_str().unwrap().contains("parentheses"));
}

#[test]
fn a_malformed_directive_hides_nothing_and_blames_no_other() {
    let input = "entry:\n%a = load [[maybe unused]]\nstore %a\nret 7\n";
    for malformed in [
        "CHECK-NEXT: [[A:%(]] = load",
        "CHECK-NEXT: [[A:%a]] = load [[maybe unused]]",
        "CHECK-NEXT: {{.*?}}[[A:%a]] = {{load",
        "CHECK-LABEL: [[A:%a]] = load",
        "CHECK_NEXT: load",
        "CHECK-COUNT-0: load",
        "CHECK-NEXT:",
        "CHECK-EMPTY: load",
    ] {
        let stored = if malformed.contains("[[A:") { "[[A]]" } else { "%a" };
        let checks = format!(
            "CHECK: entry:\n{malformed}\nCHECK-NEXT: store {stored}\nCHECK-NEXT: ret 0\nCHECK: [[#+]]\n"
        );
        let expected =
            [(2, "malformed-directive"), (4, "text-changed"), (5, "malformed-directive")];
        causes(&checks, input, &[], &expected);
    }
}

#[test]
fn a_malformed_directive_hides_nothing_behind_a_run_line() {
    let scratch = Scratch::new();
    let test = "RUN: echo one two | FileCheck %s\nCHECK: {{(one}}\nCHECK-SAME: two\nCHECK: 3\n";
    let mut bisect = scratch.wavelit(["bisect", "--format=json"]);
    let report = json(&bisect.arg(scratch.write("t.test", test)).finish().exits(1));
    assert_lines(&report["failures"], "cause", &[(2, "malformed-directive"), (4, "line-missing")]);
}

#[test]
fn ten_thousand_directives_in_one_chain() {
    let (mut checks, mut input) =
        ("CHECK: [[V0:%.*]] = load\n".to_owned(), "%v0 = load\n".to_owned());
    for index in 1..10_000 {
        let operation = if index % 3000 == 0 { "sub" } else { "add" };
        checks += &format!("CHECK-NEXT: [[V{index}:%.*]] = add i32 [[V{}]], 1\n", index - 1);
        input += &format!("%v{index} = {operation} i32 %v{}, 1\n", index - 1);
    }
    causes(
        &checks,
        &input,
        &[],
        &[(3001, "text-changed"), (6001, "text-changed"), (9001, "text-changed")],
    );
}
