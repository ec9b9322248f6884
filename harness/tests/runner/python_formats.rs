//! Test formats that are written in Python.

use super::python::{run_with, suite};
use super::*;

/// Each line of a `.cases` file is a test, and is the Python that gives its result.
const FORMAT: &str = r#"
import os, time
import lit.formats
from lit.Test import *

BROKEN = ResultCode("BROKEN", "Broken Badly", True)

def measured():
    result, part = Result(PASS), Result(PASS)
    result.addMetric("size", IntMetricValue(42))
    part.addMetric("speed", RealMetricValue(1.5))
    result.addMicroResult("part", part)
    return result

class Cases(lit.formats.FileBasedTest):
    def getTestsForPath(self, suite, path, lit_config, config):
        if path[-1].endswith(".cases"):
            for line in open(suite.getSourcePath(path)):
                name, code = line.split(" ", 1)
                test = Test(suite, path + (name,), config, suite.getSourcePath(path))
                test.code = code
                yield test

    def execute(self, test, lit_config):
        return eval(test.code)
"#;

const USE_FORMAT: &str = "sys.path.append(os.path.dirname(__file__))\nimport cases\n\
    config.test_format = cases.Cases()\n";

fn cases(more: &str, lines: &str) -> Scratch {
    suite(&format!("{USE_FORMAT}{more}"), &[("cases.py", FORMAT), ("d/a.cases", lines)])
}

#[test]
fn a_format_finds_and_executes_its_tests_as_under_lit() {
    let Some(lit) = lit() else { return };
    let lines = "pass Result(PASS)\nold FAIL, 'a pair'\nlisted Result(FAIL)\nraises 1 / 0\n\
        shy Result(UNSUPPORTED)\nsurprise test.xfails.append('*') or Result(PASS)\n\
        own Result(BROKEN)\nflaky Result(FLAKYPASS)\ninherits Result(SET_BY_CONFIG)\n\
        spoils test.config.available_features.add('x') or Result(PASS)\n\
        unspoilt Result(FAIL if test.config.available_features else PASS)";
    let scratch = cases("cases.SET_BY_CONFIG = lit.Test.PASS", lines);
    let arguments = "-j1 --order lexical --xfail d/a.cases/listed .";
    let theirs = Command::new(&lit).args(arguments.split(' ')).current_dir(scratch.path()).finish();
    assert_eq!(theirs.results().len(), 11, "{theirs:?}");
    let ours = run_with(&lit, &scratch, arguments).exits(1).gives(&theirs.results());
    ours.prints("| a pair").prints("ZeroDivisionError").prints("Broken Badly Tests (1)");
    run_with(&lit, &scratch, "--filter pass d/a.cases").gives(&[("d/a.cases/pass", "PASS")]);
}

#[test]
fn a_worker_that_dies_or_hangs_costs_one_test() {
    let Some(lit) = lit() else { return };
    let lines = "1 os._exit(0)\n2 os.system('echo $$ > pid; exec sleep 600')\n3 Result(PASS)";
    let scratch = cases("", lines);
    run_with(&lit, &scratch, "-j1 --timeout 2 --xfail d/a.cases/1 .").gives(&[
        ("d/a.cases/1", "UNRESOLVED"),
        ("d/a.cases/2", "TIMEOUT"),
        ("d/a.cases/3", "PASS"),
    ]);
    let process = fs::read_to_string(scratch.path().join("pid")).unwrap();
    let state = fs::read_to_string(format!("/proc/{}/stat", process.trim())).unwrap_or_default();
    assert!(!state.contains(") S "), "{state}");
}

#[test]
fn where_there_is_no_fork_the_tests_are_pickled() {
    let Some(lit) = lit() else { return };
    let more = "os.environ['SET'] = 'yes'\nsys.platform = 'darwin'";
    let scratch = cases(more, "1 Result(PASS if os.environ['SET'] else FAIL)");
    run_with(&lit, &scratch, ".").gives(&[("d/a.cases/1", "PASS")]);
}

#[test]
fn metrics_reach_the_terminal_and_the_report() {
    let Some(lit) = lit() else { return };
    let scratch = cases("", "1 measured()\n2 Result(BROKEN)");
    run_with(&lit, &scratch, "-o out.json .").prints("size: 42").prints("speed: 1.5");
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(scratch.path().join("out.json")).unwrap()).unwrap();
    let named = |name: &str| {
        let mut tests = report["tests"].as_array().unwrap().iter();
        tests.find(|test| test["name"] == format!("suite :: d/a.cases/{name}")).unwrap()
    };
    assert_eq!(named("1")["metrics"]["size"], 42);
    assert_eq!(named("1:part")["metrics"]["speed"], 1.5);
    assert_eq!(named("2")["code"], "BROKEN");
}

#[test]
fn a_wavelit_toml_adjusts_such_a_format() {
    let Some(lit) = lit() else { return };
    let scratch = cases("", "1 Result(PASS if 'x' in test.config.available_features else FAIL)");
    scratch.write("d/wavelit.toml", "features = ['x']");
    run_with(&lit, &scratch, ".").gives(&[("d/a.cases/1", "PASS")]);
}

/// Only our own runner explains a failure with the nearest line.
#[test]
fn shtest_stays_native_until_its_behaviour_is_changed() {
    let Some(lit) = lit() else { return };
    let test = [("a.test", "RUN: echo %word | FileCheck %s\nCHECK: house 2")];
    let class = "class House(lit.formats.ShTest):\n  def __init__(self):\n    \
        super().__init__(extra_substitutions=[('%word', 'house 1')])\n";
    let run = |more: &str| {
        let scratch = suite(&format!("{class}{more}\nconfig.test_format = House()"), &test);
        run_with(&lit, &scratch, ".")
    };
    run("").gives(&[("a.test", "FAIL")]).prints("<- nearest line");
    run("  def execute(self, *both): return super().execute(*both)")
        .gives(&[("a.test", "FAIL")])
        .prints("Exit Code: 1");
    run("lit.TestRunner.executeShTest = lambda *_: (lit.Test.XFAIL, '')")
        .gives(&[("a.test", "XFAIL")]);
    run("lit_config.noExecute = True").gives(&[("a.test", "PASS")]);
}
