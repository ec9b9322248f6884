//! Each clause of the rule. An expectation here changes only with the baseline's format.

use super::*;
use crate::Options;

fn run(checks: &str, input: &str, options: Options) -> CheckRun {
    let checks = CheckFile::parse("checks", checks.replace('|', "\n"), options).unwrap();
    let input = input.replace('|', "\n") + "\n";
    CheckRun::new(checks, "input", input, &AtomicBool::new(false)).unwrap()
}

/// `|` ends a line. Each miss is given as its line, its kind and any count.
#[track_caller]
fn check_with(options: Options, checks: &str, input: &str, expected: &str) {
    let misses = unmatched(&run(checks, input, options), &AtomicBool::new(false)).unwrap();
    let describe = |Unmatched { line, miss, times, .. }: &Unmatched| {
        let times = if *times == 1 { String::new() } else { format!(" x{times}") };
        format!("{} {miss:?}{times}", line.unwrap_or(0))
    };
    assert_eq!(misses.iter().map(describe).collect::<Vec<_>>().join(", "), expected);
}

#[track_caller]
fn check(checks: &str, input: &str, expected: &str) {
    check_with(Options::default(), checks, input, expected);
}

const CHAIN: &str = "CHECK: a|CHECK-NEXT: b|CHECK-NEXT: c|CHECK-NEXT: d|CHECK-NEXT: e";

#[test]
fn matching_resumes_after_a_changed_a_lost_and_a_new_line() {
    check(CHAIN, "a|x|c|y|e", "2 Missing, 4 Missing");
    check(CHAIN, "a|c|d|e", "2 Missing");
    check(CHAIN, "a|x|x|b|c|d|e", "2 Shifted x2");
    check(CHAIN, "a|x|y|c|d|e", "2 Missing, 3 Shifted");
    check(CHAIN, "x|y|b|c|d|e", "1 Missing");
}

#[test]
fn a_twin_far_ahead_does_not_take_the_lines_between() {
    check(CHAIN, "a|x|c|d|e|b", "2 Misplaced");
    check(CHAIN, "a|x|c|b|e", "2 Misplaced, 4 Missing");
    check(CHAIN, "a|d|x|d|e", "2 Missing, 3 Missing");
}

#[test]
fn a_plain_directive_matches_as_far_ahead_as_it_must() {
    check("CHECK: a|CHECK: b|CHECK: c|CHECK: d", "c|x|x|x|b|d", "1 Missing, 3 Misplaced");
}

#[test]
fn a_variable_without_a_value_stands_for_any_text() {
    let checks = "CHECK: [[A:%.]] = add|CHECK-NEXT: [[B:%.]] = neg [[A]]|CHECK-NEXT: ret [[B]]";
    check(checks, "%a = sub|%b = neg %a|ret %b", "1 Missing, 2 KnockOn");
    check(checks, "%a = sub|%b = neg %a|ret %a", "1 Missing, 2 KnockOn, 3 OtherValues");
    check(checks, "%a = sub|%b = not %a|ret %b", "1 Missing, 2 Missing, 3 KnockOn");
    check(
        "CHECK: a [[#N:]]|CHECK: b [[#N+1]]|CHECK-NOT: c [[#N]]",
        "b 7",
        "1 Missing, 2 KnockOn, 3 KnockOn",
    );
}

#[test]
fn a_value_does_not_outlive_the_directive_that_failed_to_renew_it() {
    check("CHECK: a [[V:.]]|CHECK: b [[V:.]]|CHECK: c [[V]]", "a 1|c 2", "2 Missing, 3 KnockOn");
}

#[test]
fn blocks_are_checked_behind_a_lost_or_moved_label() {
    let checks = "CHECK-LABEL: f|CHECK: 1|CHECK-LABEL: g|CHECK: 2|CHECK-LABEL: h|CHECK: 3";
    check(checks, "f|1|x|2|h|0", "3 Missing, 6 Missing");
    check(checks, "g|2|f|1|h|3", "3 Misplaced");
    check(checks, "f|2|g|1|h|3", "2 Missing, 4 Missing");
    check("CHECK: x f|CHECK-LABEL: f", "x f", "2 Misplaced");
}

#[test]
fn forbidden_lines_and_lacking_repetitions_are_counted() {
    check("CHECK: a|CHECK-NOT: x|CHECK: b|CHECK: c", "a|x x|x|b|x", "2 Forbidden x2, 4 Missing");
    check("CHECK-COUNT-4: a|CHECK-NEXT: b", "a|a|b", "1 Missing x2");
    let implicit = Options { implicit_check_not: vec!["x".into()], ..Options::default() };
    let checks = "CHECK-LABEL: f|CHECK: a|CHECK-LABEL: g";
    check_with(implicit, checks, "f|x|a|x|g|x", "0 Forbidden x2, 0 Forbidden");
}

#[test]
fn each_of_a_group_needs_a_match_of_its_own() {
    let checks = "CHECK-DAG: a|CHECK-DAG: z|CHECK-DAG: a|CHECK-DAG: a|CHECK-DAG: b|CHECK: c";
    check(checks, "b|a|a|c", "2 Missing, 4 Misplaced");
}

#[test]
fn equal_lines_are_told_apart_by_label_and_place() {
    let checks = "CHECK-LABEL: f|CHECK: a|CHECK-LABEL:  f|CHECK: a|CHECK:\ta";
    let run = run(checks, "f|a|f|a", Options::default());
    let [miss] = &unmatched(&run, &AtomicBool::new(false)).unwrap()[..] else { panic!() };
    let second = |text: &str| Name { text: text.to_owned(), twins_before: 1 };
    assert_eq!(miss.label, Some(second("CHECK-LABEL: f")));
    assert_eq!(miss.directive, second("CHECK: a"));
}

#[test]
fn there_is_a_miss_exactly_if_filecheck_fails() {
    let kinds = ["", "", "-NEXT", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-LABEL", "-COUNT-2"];
    let patterns = ["a", "b", "c", "{{.}}", "[[V:[ab]]]", "[[V]]"];
    let (mut random, mut passes) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..4_000 {
        let mut checks = "CHECK: [[V:.]]".to_owned();
        for _ in 0..random.usize(..5) {
            let kind = random.choice(kinds).unwrap();
            let patterns = &patterns[..if kind == "-LABEL" { 3 } else { patterns.len() }];
            checks += &format!("|CHECK{kind}: {}", random.choice(patterns).unwrap());
        }
        let input: String =
            (0..14).map(|_| random.choice(['a', 'b', 'c', '|', '|']).unwrap()).collect();
        let implicit_check_not = (random.u8(..4) == 0).then(|| "cc".into()).into_iter().collect();
        let run = run(&checks, &input, Options { implicit_check_not, ..Options::default() });
        let misses = unmatched(&run, &AtomicBool::new(false)).unwrap();
        assert_eq!(misses.is_empty(), run.passed(), "{checks} on {input}: {misses:?}");
        passes += usize::from(run.passed());
    }
    assert!(passes > 500);
}
