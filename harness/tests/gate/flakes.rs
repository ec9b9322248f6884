//! `--retries`.

use super::{FAILS, PASSES, Project};

/// A test that counts its runs in a file, and passes from its `passing` run on.
fn counting(project: &Project, name: &str, passing: usize) {
    let file = project.path(name).display().to_string();
    project.write(
        name,
        &format!("RUN: echo run >> {file}\nRUN: sh -c 'test $(wc -l < {file}) -ge {passing}'\n"),
    );
}

fn runs(project: &Project, name: &str) -> usize {
    project.read(name).lines().count()
}

#[test]
fn a_failure_that_passes_again_is_flaky_and_no_regression() {
    let project = Project::recorded(&[("flaky.test", PASSES), ("broken.test", PASSES)]);
    counting(&project, "flaky.test", 3);
    counting(&project, "broken.test", 99);
    let finished =
        project.gate("--retries 4 -o results.json --xunit-xml-output results.xml").exits(1);
    finished
        .prints("Flaky (1):\n  suite :: flaky.test\n")
        .prints("New failures (1):\n  suite :: broken.test\n");
    assert_eq!((runs(&project, "flaky.test"), runs(&project, "broken.test")), (3, 5));
    let codes = [0, 1].map(|index| project.json("results.json")["tests"][index]["code"].clone());
    assert_eq!(codes, ["FAIL", "FLAKYPASS"]);
    assert_eq!(project.read("results.xml").matches("<flakyFailure ").count(), 1);
    project.wavelit("merge results.json --baseline known.txt").exits(1).prints("Flaky (1):");
}

#[test]
fn retries_need_no_baseline() {
    let project = Project::new(&[]);
    counting(&project, "flaky.test", 2);
    project
        .wavelit("run tests --retries 1")
        .exits(0)
        .prints("Flaky (1):")
        .prints("Passed With Retry");
}

#[test]
fn known_failures_are_not_rerun() {
    let project = Project::new(&[]);
    counting(&project, "known.test", 99);
    project.gate("--update-baseline").exits(0);
    project.gate("--retries 3").exits(0);
    assert_eq!(runs(&project, "known.test"), 2);
}

#[test]
fn a_test_that_goes_back_to_its_known_failure_is_flaky() {
    let project = Project::recorded(&[("a.test", FAILS)]);
    counting(&project, "a.test", 2);
    project.write("a.test", &(project.read("tests/a.test") + FAILS));
    project.gate("--retries 1 --strict").exits(0).prints("Flaky (1):").prints("1 known failure.");
}

#[test]
fn a_flake_is_recorded_as_a_pass() {
    let project = Project::new(&[]);
    counting(&project, "a.test", 2);
    project.gate("--retries 1 --update-baseline").exits(0);
    assert_eq!(project.entries(), ["suite :: a.test\tPASS"]);
}
