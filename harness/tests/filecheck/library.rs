//! The library's data: steps, failures, hints, limits and cancelling.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use wavelit_filecheck::{
    Cancelled, CheckFile, CheckRun, Failure, FailureKind, Options, RunError, StepResult,
};

use super::oracle::Call;

fn run(checks: &str, input: &str) -> CheckRun {
    let checks = CheckFile::parse("check", checks, Options::default()).unwrap();
    CheckRun::new(checks, "input", input, &AtomicBool::new(false)).unwrap()
}

/// The exit status and the only failure of a call.
fn failure(options: &[&str], checks: &str, input: &str) -> (u8, Failure) {
    let (_, outcome) = Call::new(options, checks, input).ours(Path::new("FileCheck"));
    let [failure] = outcome.failures().try_into().unwrap();
    assert_eq!(outcome.refused(), failure.kind == FailureKind::Limit);
    (outcome.status, failure)
}

fn marked_line(failure: &Failure) -> (usize, &str) {
    let line = failure.output.iter().find(|line| line.marked).unwrap();
    (line.number, &line.text)
}

#[test]
fn every_directive_has_a_step() {
    let run = run("CHECK: a\nCHECK-NOT: x\nCHECK: b\nCHECK-NEXT: d\nCHECK: e\n", "a b\nc\nd\ne\n");
    let describe = |step: &wavelit_filecheck::Step| {
        let line = run.checks()[step.directive].line().unwrap();
        let result = match step.result {
            StepResult::Matched(found) => format!("matched at {}", found.start),
            StepResult::WrongLine(found) => {
                format!("on line {}", run.input().line_number(found.start))
            }
            other => format!("{other:?}"),
        };
        format!("{line}: {result} in {}..{}", step.searched.start, step.searched.end)
    };
    assert_eq!(
        run.report().steps().iter().map(describe).collect::<Vec<_>>(),
        [
            "1: matched at 0 in 0..10",
            "3: matched at 2 in 1..10",
            "2: Absent in 1..2",
            "4: on line 3 in 3..10",
            "5: NotReached in 0..0",
        ]
    );
}

#[test]
fn captures_follow_posix() {
    for (pattern, input, expected) in [
        ("[[X:a|ab]]", "ab", &["ab"][..]),
        ("[[X:a?]][[Y:(ab)?]]", "ab", &["", "ab"]),
        ("[[X:a|ab]][[Y:c|bcd]][[Z:d*]]", "abcd", &["ab", "c", "d"]),
        ("[[X:a+]]b[[X]]", "aaabaa", &["aa"]),
        ("[[X:\\d+]]", "12dd", &["dd"]),
        ("[[X:[^x]+]]", "ab\ncd", &["ab"]),
        ("{{(x*)*(a*)*\\2b}}[[X:.]]", "aabc", &["c"]),
        ("{{{.*}}}{{[/\\]}}[[X:.]]", "{a}\\b", &["b"]),
    ] {
        let run = run(&format!("CHECK: {pattern}"), input);
        let captures = run.captures(&run.report().steps()[0]);
        let captured: Vec<_> = captures.map(|(_, span)| &input[span.start..span.end]).collect();
        assert_eq!(captured, expected, "{pattern}");
    }
}

#[test]
fn a_failure_points_into_the_file_as_it_is_saved() {
    let checks = "; CHECK: one\r\n\t;   CHECK:   add  i32 %y\r\n";
    let (status, failure) = failure(&[], checks, "one\nsub i8 1\nadd i32 %x\nret\n");
    let directive = failure.directive.as_ref().unwrap();
    assert_eq!((status, failure.kind.name()), (1, "not-found"));
    assert_eq!((directive.line, directive.column, &*directive.text), (2, 15, "CHECK: add i32 %y"));
    assert_eq!(marked_line(&failure), (3, "add i32 %x"));
}

#[test]
fn each_kind_of_failure_is_named() {
    for (options, checks, input, status, kind) in [
        (&[][..], "CHECK-NOT: b", "a\nb\n", 1, FailureKind::Forbidden),
        (&["-implicit-check-not=b"], "CHECK: a", "a\nb\n", 1, FailureKind::Forbidden),
        (&[], "CHECK: a\nCHECK-SAME: b", "a\nb\n", 1, FailureKind::WrongLine),
        (&[], "CHECK-NOT: [[X]]", "a\n", 1, FailureKind::BadSubstitution),
        (&[], "CHECK: {{(}}", "a\n", 2, FailureKind::Syntax),
        (&["-D#X="], "CHECK: a", "a\n", 2, FailureKind::Syntax),
        (&[], "", "a\n", 2, FailureKind::NoChecks),
        (&[], "CHECK: a", "", 2, FailureKind::EmptyInput),
        (&["--input-file=no/such/file"], "CHECK: a", "", 2, FailureKind::Unreadable),
        (&["--no-such-option"], "CHECK: a", "a\n", 1, FailureKind::Usage),
    ] {
        let (actual, failure) = failure(options, checks, input);
        assert_eq!((actual, failure.kind), (status, kind), "{checks}");
    }
}

#[test]
fn a_regex_that_ends_in_a_brace_gets_a_hint() {
    let (status, failure) =
        failure(&[], "; CHECK: locker {{[0-9]{3}}} open\n", "locker 731 open\n");
    assert_eq!((status, &*failure.message), (2, "invalid regex: braces not balanced"));
    assert!(failure.hint.unwrap().contains("`{{([0-9]{3})}}`"));
    assert_eq!(failure.directive.unwrap().text, "CHECK: locker {{[0-9]{3}}} open");
}

#[test]
fn brackets_that_were_read_as_a_variable_get_a_hint() {
    for (text, status) in [("[[shop::fragile]] int vase;", 1), ("[[noreturn]]", 1), ("[[1, 2]]", 2)]
    {
        let (actual, failure) = failure(&[], &format!("CHECK: {text}\n"), text);
        assert_eq!(actual, status);
        assert!(failure.hint.unwrap().contains("{LITERAL}"));
    }
    assert_eq!(failure(&[], "CHECK: [[X:b]]", "a").1.hint, None);
}

#[test]
fn past_a_limit_there_is_an_error_and_no_verdict() {
    let nested =
        |open: &str, inner| format!("{}{inner}{}", open.repeat(50_000), ")".repeat(50_000));
    for (pattern, input, message) in [
        (format!("{{{{{}}}}}", nested("(", "a")), "b".into(), "nested"),
        (format!("[[#{}]]", nested("(", "1")), "b".into(), "nested"),
        (format!("[[#{}]]", nested("add(1,", "1")), "b".into(), "nested"),
        ("{{((((ab){255}){255}){255}){255}x}}".into(), "b".into(), "repetitions"),
        ("[[#%.99999999u,1]]".into(), "b".into(), "digits"),
        ("[[#N:]]".into(), "7".repeat(20_000), "digits"),
        (
            "[[A:a*]][[B:a*]][[C:a*]][[D:a*]][[A]][[B]][[C]][[D]]{{[bc]}}".into(),
            "a".repeat(999),
            "steps",
        ),
    ] {
        let (status, failure) = failure(&[], &format!("CHECK-NOT: {pattern}\n"), &input);
        assert_eq!((status, failure.kind), (2, FailureKind::Limit), "{}", failure.message);
        assert!(failure.message.contains(message), "{}", failure.message);
    }
    assert_eq!(failure(&[], "CHECK-COUNT-2000000000: {{^}}", "a").1.kind, FailureKind::Limit);
}

#[test]
fn shapes_that_defeat_plain_backtracking_stay_within_the_limits() {
    let line = "a".repeat(100_000);
    for pattern in ["{{(a|aa)*[bc]}}", "{{(a*)*[bc]}}", "[[X:.*]][[Y:.*]][[Z:.*]]{{[bc]}}"] {
        assert!(run(&format!("CHECK-NOT: {pattern}"), &line).passed(), "{pattern}");
    }
    assert!(run(&format!("CHECK: [[#0{}]]", "+1".repeat(100_000)), "100000").passed());
    let (checks, input) =
        ("CHECK-DAG: add {{nsw|nuw}}\n".repeat(20_000), "add nuw\n".repeat(20_000));
    assert!(run(&checks, &input).passed());
    assert!(!run(&checks, &input[1..]).passed());
}

#[test]
fn back_references_are_only_tried_on_lines_that_could_match() {
    let checks = "CHECK: [[X:.*]] {{.*}} {{.*}} [[X]]{{[yz]}}";
    let input = format!("{}\n", "a b ".repeat(25)).repeat(2_000) + "q y\np b c qy\np q b c qz\n";
    let run = run(checks, &input);
    let found = run.report().steps()[0].result.found().unwrap();
    assert_eq!(&input[found.start..found.end], "q b c qz");
}

#[test]
fn a_cancelled_run_has_no_report() {
    // Each line takes a good part of the step limit, so the whole would take many minutes.
    let checks = "CHECK-NOT: [[A:a*]][[B:a*]][[A]][[B]]{{[bc]}}\n".repeat(100_000);
    let checks = CheckFile::parse("check", checks, Options::default()).unwrap();
    let cancel = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let run = scope.spawn(|| CheckRun::new(checks, "input", "a".repeat(200), &cancel));
        cancel.store(true, Ordering::Relaxed);
        assert_eq!(run.join().unwrap().unwrap_err(), RunError::Cancelled(Cancelled));
    });
}

#[test]
fn messages_and_errors_read_as_llvms() {
    let mut messages = Vec::new();
    run("CHECK-NOT: b", "abc").write_messages(&mut messages).unwrap();
    assert_eq!(
        String::from_utf8(messages).unwrap(),
        "check:1:12: error: CHECK-NOT: excluded string found in input\nCHECK-NOT: b\n           ^\n\
         input:1:2: note: found here\nabc\n ^\n"
    );
    let error = CheckFile::parse("check", "", Options::default()).unwrap_err();
    assert_eq!(error.to_string(), "error: no check strings found with prefix 'CHECK:'");
}
