//! JUnit, lit's JSON and the trace.

use std::process::Command;

use super::{FAILS, PASSES, Project, UNSUPPORTED, hostile_test};
use crate::support::{self, Finish};

fn varied() -> Project {
    Project::unconfigured(&[
        ("pass.test", PASSES),
        ("a.b/c/fail.test", FAILS),
        ("off.test", UNSUPPORTED),
        ("xfail.test", "XFAIL: *\nRUN: false\n"),
        ("xpass.test", "XFAIL: *\nRUN: true\n"),
        ("empty.test", ""),
        ("left-out.test", PASSES),
        (
            "lit.cfg",
            "import lit.formats\nconfig.name = 'my.suite'\nconfig.suffixes = ['.test']\nconfig.test_format = lit.formats.ShTest()\n",
        ),
    ])
}

/// Each element with its attributes, less times, and the messages and the count that lit does not have.
pub fn outline(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let describe = |node: roxmltree::Node<'_, '_>| {
        let tag = node.tag_name().name();
        let attributes = node
            .attributes()
            .filter(|it| !["time", "errors"].contains(&it.name()) && tag != "failure");
        attributes.fold(tag.to_owned(), |line, attribute| format!("{line} {}", attribute.value()))
    };
    document.descendants().filter(roxmltree::Node::is_element).map(describe).collect()
}

pub fn codes(results: &serde_json::Value) -> Vec<String> {
    let tests = results["tests"].as_array().unwrap().iter();
    let mut codes: Vec<_> =
        tests.map(|test| format!("{} {}", test["name"], test["code"])).collect();
    codes.sort();
    codes
}

#[test]
fn junit_has_lits_names_and_counts() {
    let project = varied();
    project.wavelit("run tests --filter-out left --xunit-xml-output deep/results.xml").exits(1);
    assert_eq!(
        outline(&project.read("deep/results.xml")),
        [
            "testsuites",
            "testsuite my-suite 7 3 2",
            "testcase my-suite.a_b/c fail.test",
            "failure",
            "testcase my-suite.my-suite empty.test",
            "failure",
            "testcase my-suite.my-suite left-out.test",
            "skipped Test not selected (--filter, --max-tests)",
            "testcase my-suite.my-suite off.test",
            "skipped Missing required feature(s): absent",
            "testcase my-suite.my-suite pass.test",
            "testcase my-suite.my-suite xfail.test",
            "testcase my-suite.my-suite xpass.test",
            "failure",
        ]
    );
}

#[test]
fn reports_equal_lits() {
    let Some(tools) = support::llvm_tools() else { return };
    let project = varied();
    // Debian patches its lit so that an unexpected pass is no failure.
    project.remove("xpass.test");
    for options in ["--filter-out left", "--report-failures-only"] {
        let arguments =
            |name| format!("tests {options} -o {name}.json --xunit-xml-output {name}.xml");
        let mut lit = Command::new(tools.join("lit"));
        lit.args(arguments("lit").split(' ')).arg("--path").arg(&tools);
        lit.current_dir(project.path("")).finish().exits(1);
        project.wavelit(&format!("run {}", arguments("ours"))).exits(1);
        assert_eq!(outline(&project.read("ours.xml")), outline(&project.read("lit.xml")));
        assert_eq!(codes(&project.json("ours.json")), codes(&project.json("lit.json")));
    }
}

#[test]
fn json_has_lits_fields() {
    let project = Project::new(&[("a.test", "RUN: echo seen\n")]);
    project.wavelit("run tests -o results.json").exits(0);
    let results = project.json("results.json");
    assert!(results["__version__"].is_array() && results["elapsed"].is_f64());
    let test = results["tests"][0].as_object().unwrap();
    assert_eq!(test.keys().collect::<Vec<_>>(), ["code", "elapsed", "name", "output"]);
    assert_eq!((&test["name"], &test["code"]), (&"suite :: a.test".into(), &"PASS".into()));
    assert!(test["output"].as_str().unwrap().contains("echo seen"));
}

#[test]
fn junit_fails_just_what_the_gate_fails() {
    let project = Project::recorded(&[("known.test", FAILS), ("off.test", PASSES)]);
    project.write("off.test", UNSUPPORTED);
    project.gate("--xunit-xml-output results.xml").exits(1);
    let outline = outline(&project.read("results.xml"));
    assert_eq!(outline[1], "testsuite suite 2 1 1");
    assert!(outline[3].starts_with("skipped Known failure: FileCheck: exit 1"), "{outline:?}");
    assert_eq!(outline[5], "failure");
}

#[cfg_attr(windows, ignore = "needs Unix's file names")]
#[test]
fn output_stays_text() {
    let name = "<a>&\"b\"\x1b.test";
    let project = Project::new(&[(name, &hostile_test())]);
    project.wavelit("run tests -o results.json --xunit-xml-output results.xml").exits(1);
    let xml = project.read("results.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("<a>&\"b\"␛.test"));
    assert!(failure.text().unwrap().contains("</script> ]]> &amp; ␛[31m ␀ \u{fffd}"), "{xml}");

    let test = &project.json("results.json")["tests"][0];
    assert_eq!(test["name"], format!("suite :: {name}"));
    assert!(test["output"].as_str().unwrap().contains("]]> &amp; \x1b[31m \0 \u{fffd}"));
}

#[cfg_attr(windows, ignore = "needs Unix's devices")]
#[test]
fn one_unwritable_report_costs_no_other() {
    let project = Project::new(&[("a.test", PASSES)]);
    let finished = project
        .wavelit("run tests -o tests")
        .exits(2)
        .reports("cannot write tests: it is a folder");
    assert!(!finished.stdout.contains("PASS"), "tests ran first");
    project.wavelit("run tests -o /dev/full --html page.html").exits(2).reports("No space left");
    assert!(project.read("page.html").contains("No test failed"));
    project.wavelit("run tests -o /dev/stdout").exits(0).prints("\"code\": \"PASS\"");
}

#[cfg_attr(windows, ignore = "expects Unix's paths")]
#[test]
fn unique_names_overwrite_nothing() {
    let project = Project::new(&[("a.test", PASSES)]);
    for _ in 0..2 {
        project
            .wavelit("run tests --xunit-xml-output out/r.xml --use-unique-output-file-name")
            .exits(0);
    }
    let files = support::files_below(&project.path("out"));
    let pattern = regex::Regex::new(r"/r\.\w+\.xml$").unwrap();
    assert!(
        files.len() == 2 && files.iter().all(|file| pattern.is_match(file.to_str().unwrap())),
        "{files:?}"
    );
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn the_trace_has_each_test_that_ran() {
    let project = Project::new(&[("a.test", "RUN: sleep 0.02\n"), ("off.test", UNSUPPORTED)]);
    project.wavelit("run tests --time-trace-output trace.json").exits(0);
    let trace = project.json("trace.json");
    let [event] = &trace["traceEvents"].as_array().unwrap()[..] else { panic!("{trace}") };
    assert_eq!((&event["name"], &event["ph"]), (&"suite :: a.test".into(), &"X".into()));
    assert!(event["dur"].as_u64().unwrap() >= 20_000);
}

/// What Jenkins's `junit-10.xsd` requires, and all that it allows of what we write.
#[test]
fn junit_has_what_jenkins_requires() {
    let rules = [
        ("testsuites", "", "", "time"),
        ("testsuite", "testsuites", "name tests failures errors", "skipped time"),
        ("testcase", "testsuite", "name", "classname time"),
        ("skipped", "testcase", "", "message"),
        ("failure", "testcase", "", "message type"),
        ("flakyFailure", "testcase", "type", "message"),
        ("rerunFailure", "testcase", "type", "message"),
    ];
    let project = varied();
    project.write("flaky.test", "ALLOW_RETRIES: 1\nRUN: echo >> %t\nRUN: count 2 < %t\n");
    project.wavelit("run tests --retries 1 --xunit-xml-output results.xml").exits(1);
    let xml = project.read("results.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    for node in document.descendants().filter(roxmltree::Node::is_element) {
        let (_, parent, required, optional) =
            rules.into_iter().find(|rule| node.has_tag_name(rule.0)).unwrap();
        assert_eq!(node.parent().unwrap().tag_name().name(), parent);
        assert!(required.split_whitespace().all(|name| node.has_attribute(name)), "{node:?}");
        let allowed: Vec<_> = required.split(' ').chain(optional.split(' ')).collect();
        assert!(node.attributes().all(|it| allowed.contains(&it.name())), "{node:?}");
    }
    assert!(rules.iter().all(|rule| xml.contains(&format!("<{} ", rule.0))), "{xml}");
}

#[test]
fn memory_does_not_grow_with_what_failures_print() {
    let Some(time) = support::program("time") else { return };
    let peak = |tests: usize| {
        let project = Project::new(&[("loud", &"word ".repeat(200_000))]);
        let test = "RUN: sh -c 'cat %S/loud; exit 1'\n";
        (0..tests).for_each(|index| project.write(&format!("{index}.test"), test));
        let mut command = Command::new(&time);
        command.args(["-f", "%M", "-o", "peak", support::BINARY]).current_dir(project.path(""));
        let run = "run -q -j1 tests --baseline known.txt --update-baseline --retries 1";
        command.args(run.split(' ')).finish().exits(0);
        project.read("peak").trim().parse::<usize>().unwrap()
    };
    let (few, many) = (peak(4), peak(24));
    assert!(many < few + 15_000, "{few} KB, then {many} KB");
}
