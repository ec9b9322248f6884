//! Shards, Bazel's protocol and `wavelit merge`.

use std::process::Command;

use super::reports::{codes, outline};
use super::{FAILS, PASSES, Project, UNSUPPORTED};
use crate::support::{self, Finish};

/// Ten tests, `0.test` to `9.test`, with their results recorded.
fn ten() -> Project {
    let names: Vec<_> = (0..10).map(|index| format!("{index}.test")).collect();
    let texts = [PASSES, FAILS, UNSUPPORTED].into_iter().cycle();
    Project::recorded(&names.iter().map(String::as_str).zip(texts).collect::<Vec<_>>())
}

/// Runs a shard into `NUMBER.json`, and returns the digits of its tests.
fn shard(project: &Project, number: usize, count: usize, extra: &str) -> String {
    let arguments = format!(
        "run tests --num-shards {count} --run-shard {number} -o {number}.json --ignore-fail {extra}"
    );
    project.wavelit(&arguments).exits(0);
    digits(project, &format!("{number}.json"))
}

fn digits(project: &Project, file: &str) -> String {
    codes(&project.json(file)).concat().matches(char::is_numeric).collect()
}

#[test]
fn shards_take_turns_in_order_of_name() {
    let project = ten();
    assert_eq!(
        [1, 2, 3].map(|number| shard(&project, number, 3, "--shuffle")),
        ["0369", "147", "258"]
    );
    assert_eq!(shard(&project, 2, 2, "--filter [5-9]"), "68");
    let mut command = project.command("run tests -o env.json");
    command.env("LIT_NUM_SHARDS", "3").env("LIT_RUN_SHARD", "2").finish().exits(1);
    assert_eq!(digits(&project, "env.json"), "147");
}

#[test]
fn bad_shard_numbers_are_refused() {
    let project = ten();
    project.wavelit("run tests --num-shards 2").exits(2).reports("must be used together");
    project.wavelit("run tests --num-shards 2 --run-shard 3").exits(2).reports("between 1 and");
    project.wavelit("run tests --num-shards 2 --run-shard 0").exits(2);
}

#[test]
fn an_empty_shard_passes_and_can_be_merged() {
    let project = Project::new(&[("1.test", PASSES)]);
    assert_eq!([1, 2].map(|number| shard(&project, number, 2, "")), ["1", ""]);
    project.wavelit("merge 1.json 2.json").exits(0).prints("Total Discovered Tests: 1");
}

#[test]
fn recorded_times_balance_the_shards() {
    let project = ten();
    let tests = [(0, 8.0), (1, 1.0), (2, 1.0), (3, 1.0)]
        .map(|(index, time)| serde_json::json!({"name": format!("suite :: {index}.test"), "code": "PASS", "elapsed": time}));
    project.0.write("times.json", serde_json::json!({"elapsed": 11.0, "tests": tests}).to_string());
    assert_eq!(
        [1, 2].map(|number| shard(&project, number, 2, "--shard-times times.json")),
        ["09", "12345678"]
    );
    project.wavelit("merge 1.json 2.json --baseline known.txt --strict").exits(0);

    assert_eq!(shard(&project, 2, 2, "--shard-times expired.json"), "13579");
    project.wavelit("merge 1.json 2.json").exits(2).reports("divide the tests differently");
}

#[test]
fn merge_refuses_anything_but_each_shard_once() {
    let project = ten();
    for number in 1..=3 {
        shard(&project, number, 3, "");
    }
    shard(&project, 4, 4, "");
    project.wavelit("run tests -o whole.json").exits(1);
    project.wavelit("run tests -o short.json --report-failures-only").exits(1);
    project.0.write("cut.json", &project.read("3.json")[..200]);
    project
        .0
        .write("newer.json", project.read("3.json").replace("\"version\": 2", "\"version\": 3"));
    project.0.write("lit.json", r#"{"__version__": [22, 1, 8], "elapsed": 0.1, "tests": []}"#);
    let before = project.read("known.txt");
    for (files, message) in [
        ("1.json 3.json", "shard 2 of 3 is missing"),
        ("2.json", "2 of 3 shards are missing: 1, 3"),
        ("1.json 2.json 2.json 3.json", "shard 2 of 3 is repeated"),
        ("whole.json whole.json", "is repeated"),
        ("1.json 2.json 3.json 4.json", "4.json is one of 4 shards, but 1.json is one of 3"),
        ("short.json", "holds only failures"),
        ("1.json 2.json cut.json", "not a result file"),
        ("1.json 2.json newer.json", "newer.json has version 3"),
        ("lit.json", "was not written by"),
        ("absent.json", "cannot read absent.json"),
    ] {
        project
            .wavelit(&format!("merge {files} --baseline known.txt --update-baseline"))
            .exits(2)
            .reports(message);
    }
    assert_eq!(project.read("known.txt"), before);
}

#[test]
fn merge_applies_the_gate_with_no_checkout() {
    let project = ten();
    project.remove("1.test");
    project.write("0.test", FAILS);
    for number in 1..=2 {
        shard(&project, number, 2, "");
    }
    std::fs::remove_dir_all(project.path("tests")).unwrap();
    let merge = |extra| project.wavelit(&format!("merge 2.json 1.json {extra}"));
    merge("").exits(1).prints("Failures (3):");
    let finished = merge("--baseline known.txt --html page.html").exits(1);
    finished.prints("tests/0.test:3: CHECK-NEXT: three").prints("Deleted (1):\n  suite :: 1.test");
    assert!(project.read("page.html").contains("<th>2<td>CHECK: one"));
    merge("--baseline known.txt --update-baseline").exits(0);
    merge("--baseline known.txt --strict").exits(0);
}

#[test]
fn a_shard_that_stopped_early_fails_the_merge() {
    let project = ten();
    let before = project.read("known.txt");
    shard(&project, 1, 1, "--max-failures 1 --order lexical -j1");
    project
        .wavelit("merge 1.json --baseline known.txt --update-baseline")
        .exits(1)
        .prints("stopped early");
    assert_eq!(project.read("known.txt"), before);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn bazels_protocol_is_followed() {
    let project = ten();
    let temporary = project.path("temporary");
    std::fs::create_dir(&temporary).unwrap();
    project.write("3.test", &format!("RUN: echo %t | grep -F {}/\n", temporary.display()));
    let bazel = |index: &str| {
        let mut command = project.command("run tests --baseline known.txt");
        command
            .env("TEST_TOTAL_SHARDS", "3")
            .env("TEST_SHARD_INDEX", index)
            .env("TEST_TMPDIR", &temporary);
        command.env("TEST_SHARD_STATUS_FILE", "status").env("XML_OUTPUT_FILE", "test.xml").finish()
    };
    bazel("0").exits(0);
    assert!(project.path("status").exists());
    let cases =
        outline(&project.read("test.xml")).into_iter().filter(|line| line.starts_with("testcase"));
    assert_eq!(cases.collect::<String>().matches(char::is_numeric).collect::<String>(), "0369");
    bazel("3").exits(2).reports("less than TEST_TOTAL_SHARDS");
}

/// Runs the recipe of the manual, as it stands there.
#[test]
fn four_shards_under_ctest_equal_one_whole_run() {
    let (Some(cmake), Some(ctest)) = (support::program("cmake"), support::program("ctest")) else {
        return;
    };
    let manual = std::fs::read_to_string(support::repository("docs/ci.md")).unwrap();
    let recipe = manual.split_once("```cmake\n").unwrap().1.split_once("```").unwrap().0;
    let project = ten();
    project.0.write(
        "CMakeLists.txt",
        format!("cmake_minimum_required(VERSION 3.16)\nproject(gated NONE)\n{recipe}"),
    );
    std::fs::rename(project.path("known.txt"), project.path("tests/wavelit.baseline")).unwrap();
    let mut configure = Command::new(cmake);
    configure.args(["-S", ".", "-B", "build"]).arg(format!("-DWAVELIT={}", support::BINARY));
    configure.current_dir(project.path("")).finish().exits(0);

    for (text, status) in [(PASSES, 0), (FAILS, 1)] {
        project.write("0.test", text);
        let finished = Command::new(&ctest).arg("-j4").current_dir(project.path("build")).finish();
        assert_eq!(finished.code == Some(0), status == 0, "{finished:?}");
        finished.prints(&format!("{status} tests failed out of 5"));
        let whole = "run tests --baseline tests/wavelit.baseline -o whole.json --xunit-xml-output whole.xml";
        project.wavelit(whole).exits(status);
        assert_eq!(codes(&project.json("build/lit.json")), codes(&project.json("whole.json")));
        assert_eq!(outline(&project.read("build/lit.xml")), outline(&project.read("whole.xml")));
    }
    project.wavelit("merge build/lit.json --baseline merged.txt --update-baseline").exits(0);
    project.wavelit("run tests --baseline whole.txt --update-baseline").exits(0);
    assert_eq!(project.read("merged.txt"), project.read("whole.txt"));
}

#[test]
fn bazels_filter_is_followed() {
    let project = ten();
    let mut command = project.command("run tests -o some.json --filter [0-5]");
    command.env("TESTBRIDGE_TEST_ONLY", "[036]").finish().exits(0);
    assert_eq!(digits(&project, "some.json"), "03");
}
