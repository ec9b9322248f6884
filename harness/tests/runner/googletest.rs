//! The GoogleTest format, with shell scripts for programs.

use super::*;

const CONFIG: &str = "import lit.formats\nconfig.name = 'unit'\nconfig.test_format = lit.formats.GoogleTest('.', 'Tests')\n";

const LISTING: &str = r#"[ "$1" = --gtest_list_tests ] && { printf 'Group.\n  one\n'; exit; }"#;

fn run_programs(programs: &[(&str, &str)], arguments: &str) -> Option<Finished> {
    let (lit, scratch) = (lit()?, folder_of(&[("lit.cfg", CONFIG)]));
    programs.iter().for_each(|(name, body)| drop(write_program(&scratch, name, body)));
    Some(with_lit(command(&scratch, arguments), &lit).finish())
}

/// A program that reports `cases` and then runs `ending`.
fn reporting(cases: &str, ending: &str) -> String {
    let report = format!(r#"{{"testsuites": [{{"name": "Group", "testsuite": [{cases}]}}]}}"#);
    format!("{LISTING}\necho '{report}' > \"${{GTEST_OUTPUT#json:}}\"\n{ending}")
}

#[test]
fn each_case_of_a_program_is_counted() {
    let cases = r#"{"name": "good", "result": "COMPLETED", "time": "0.5s"},
        {"name": "bad", "result": "COMPLETED", "time": "0s", "failures": [{"failure": "1 != 2"}]},
        {"name": "shy", "result": "SKIPPED", "time": "0s"},
        {"name": "DISABLED_off", "result": "SUPPRESSED", "time": "0s"}"#;
    let program = reporting(cases, "echo shard $GTEST_SHARD_INDEX of $GTEST_TOTAL_SHARDS; exit 1");
    let Some(output) = run_programs(&[("a/MathTests", &program), ("a/helper", "exit 1")], ".")
    else {
        return;
    };
    output
        .exits(1)
        .gives(&[("a/./MathTests/0/1", "FAIL")])
        .prints("shard 0 of 1")
        .prints("Failed Tests (1):\n  unit :: a/./MathTests/Group/bad\n")
        .prints("Total Discovered Tests: 3\n  Skipped: 1 (33.33%)\n  Passed : 1");
}

#[test]
fn a_program_that_goes_wrong_outside_its_cases_fails() {
    let leak = reporting(r#"{"name": "good", "result": "COMPLETED", "time": "0s"}"#, "exit 23");
    let silent = format!("{LISTING}\nexit 0");
    let programs = [("LeakTests", &*leak), ("SilentTests", &silent), ("BrokenTests", "exit 1")];
    let Some(output) = run_programs(&programs, "--no-gtest-sharding .") else { return };
    output.exits(1).prints("Failed: 3").prints("wrote no JSON report").gives(&[
        ("./LeakTests", "FAIL"),
        ("./SilentTests", "FAIL"),
        ("./BrokenTests/failed_to_discover_tests_from_gtest", "FAIL"),
    ]);
}
