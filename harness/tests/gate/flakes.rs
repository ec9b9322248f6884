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

#[cfg_attr(windows, ignore = "needs Unix's programs")]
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
    assert_eq!(project.read("results.xml").matches("<flakyFailure ").count(), 2);
    assert_eq!(project.read("results.xml").matches("<rerunFailure ").count(), 4);
    project.wavelit("merge results.json --baseline known.txt").exits(1).prints("Flaky (1):");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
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

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_test_that_goes_back_to_its_known_failure_is_flaky() {
    let project = Project::recorded(&[("a.test", FAILS)]);
    counting(&project, "a.test", 2);
    project.write("a.test", &(project.read("tests/a.test") + FAILS));
    project.gate("--retries 1 --strict").exits(0).prints("Flaky (1):").prints("1 known failure.");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_flake_is_recorded_as_a_pass() {
    let project = Project::new(&[]);
    counting(&project, "a.test", 2);
    project.gate("--retries 1 --update-baseline").exits(0);
    assert_eq!(project.entries(), ["suite :: a.test\tPASS"]);
}

#[test]
fn a_retry_starts_clean_but_a_tests_own_does_not() {
    let needs_leftovers = "RUN: mkdir -p %t.d && echo x >> %t.d/runs\nRUN: count 2 < %t.d/runs\n";
    let project = Project::new(&[("a.test", needs_leftovers)]);
    project.wavelit("run tests --retries 2").exits(1);
    project.write("a.test", &format!("ALLOW_RETRIES: 1\n{needs_leftovers}"));
    project.wavelit("run tests").exits(0).prints("Passed With Retry");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn every_report_has_the_output_of_failed_attempts() {
    for (own, option) in [("", "--retries 2"), ("ALLOW_RETRIES: 2\n", "")] {
        let project = Project::new(&[]);
        let runs = project.path("runs").display().to_string();
        let command = format!("n=$(wc -l < {runs}); echo attempt-$n; test $n = 3");
        project.write("a.test", &format!("{own}RUN: echo >> {runs}\nRUN: sh -c '{command}'\n"));
        let reports = "-o a.json --xunit-xml-output a.xml --html a.html --github";
        project.wavelit(&format!("run tests {option} {reports}")).exits(0).prints("%0Aattempt-1");
        project.wavelit("merge a.json --xunit-xml-output merged.xml").exits(0);
        for report in ["a.json", "a.xml", "a.html", "merged.xml"] {
            let text = project.read(report);
            assert!(text.contains("attempt-1") && text.contains("attempt-2"), "{option}: {text}");
        }
    }
}
