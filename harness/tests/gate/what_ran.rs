//! Tests that stop running, and runs in which nothing does.

use std::fs;

use super::{FAILS, PASSES, Project, UNSUPPORTED};
use crate::support::{self, Finish};

fn nested() -> Project {
    Project::recorded(&[
        ("a.test", PASSES),
        ("gpu/wavelit.toml", "name = 'gpu'"),
        ("gpu/a.test", PASSES),
    ])
}

#[test]
fn a_nested_suite_that_vanishes_or_is_renamed_is_missed() {
    for settings in ["name = 'gpu'\nsuffixes = ['.tset']", "name = 'cpu'", ""] {
        let project = nested();
        project.write("gpu/wavelit.toml", settings);
        project
            .gate("")
            .exits(1)
            .prints("Deleted (1):\n  gpu :: a.test\n    its file is still there");
        project.wavelit("run tests -o all.json").exits(0);
        project.wavelit("merge all.json --baseline known.txt").exits(1).prints("Deleted (1):");
        project.wavelit("run tests/a.test --baseline known.txt --strict").exits(0);
        project.gate("--update-baseline").exits(0);
        assert!(!project.read("known.txt").contains("gpu ::"));
    }
}

#[test]
fn a_suite_that_is_removed_is_deleted_wherever_the_checkout_is() {
    let (inner, beside) = (nested(), nested());
    beside.remove("wavelit.toml");
    beside.remove("a.test");
    beside.write("cpu/wavelit.toml", "name = 'cpu'");
    beside.write("cpu/a.test", PASSES);
    beside.gate("--update-baseline").exits(0);
    for project in [inner, beside] {
        fs::remove_dir_all(project.path("tests/gpu")).unwrap();
        fs::rename(project.path("tests"), project.path("moved")).unwrap();
        let gate = |extra| project.wavelit(&format!("run moved --baseline known.txt {extra}"));
        gate("").exits(0).prints("Deleted (1):\n  gpu :: a.test\n");
        gate("--strict").exits(1);
    }
}

#[test]
fn suites_that_share_a_baseline_leave_each_other_alone() {
    let project = Project::recorded(&[("a.test", FAILS)]);
    project.0.write("other/wavelit.toml", "name = 'other'");
    project.0.write("other/a.test", PASSES);
    let other = |extra| project.wavelit(&format!("run other --baseline known.txt {extra}"));
    other("").exits(1).prints("none of this run's suites");
    other("--update-baseline").exits(0);
    other("--strict").exits(0);
    project.gate("--strict").exits(0).prints("1 known failure");
}

#[test]
fn a_renamed_suite_is_missed() {
    let project = Project::recorded(&[("a.test", PASSES)]);
    project.write("wavelit.toml", "name = 'renamed'");
    project.gate("--xunit-xml-output a.xml").exits(1).prints("Deleted (1):\n  suite :: a.test");
    assert!(project.read("a.xml").contains("Deleted: suite :: a.test"));
    project.gate("--update-baseline").exits(0);
    assert_eq!(project.entries(), ["renamed :: a.test\tPASS"]);
}

#[test]
fn a_test_that_the_configuration_drops_is_a_regression() {
    let tests = [("a.test", PASSES), ("sub/b.test", PASSES)];
    let project = Project::recorded(&tests);
    project.write("sub/wavelit.toml", "excludes = ['b.test']");
    project.gate("").exits(1).prints("Gate failed: 1 regression.");
    let shard = |number| project.gate(&format!("--num-shards 2 --run-shard {number}"));
    shard(1).exits(1).prints("Deleted (1):");
    shard(2).exits(0);
}

#[test]
fn a_pass_that_becomes_an_expected_failure_is_a_regression() {
    let project = Project::recorded(&[("a.test", PASSES), ("b.test", PASSES)]);
    project.write("a.test", "XFAIL: *\nRUN: false\n");
    for extra in ["", "--exclude-xfail"] {
        project.gate(extra).exits(1).prints("Now expected to fail (1):\n  suite :: a.test");
    }
    project.gate("--update-baseline").exits(0);
    project.gate("--strict --exclude-xfail").exits(0);
}

#[test]
fn a_gate_under_which_nothing_ran_fails() {
    let project = Project::recorded(&[("a.test", UNSUPPORTED)]);
    project
        .gate("-o all.json --github")
        .exits(1)
        .prints("::error file=known.txt,title=The gate failed::Gate failed: no test ran");
    project.wavelit("merge all.json --baseline known.txt").exits(1).prints("no test ran");
    project.wavelit("merge all.json --baseline known.txt --allow-empty-runs").exits(0);
    project.gate("--allow-empty-runs").exits(0);
    for shard in 1..=2 {
        project.gate(&format!("--num-shards 2 --run-shard {shard}")).exits(0);
    }
}

#[test]
fn a_crashed_googletest_program_deletes_no_case() {
    let Some(tools) = support::llvm_tools() else { return };
    let program = r#"import os, sys
if '--gtest_list_tests' in sys.argv:
    sys.exit(2) if os.path.exists('unlisted') else print('Group.\n  Case')
elif os.path.exists('crash'):
    os._exit(139)
else:
    case = '{"name": "Case", "result": "COMPLETED"}'
    report = '{"testsuites": [{"name": "Group", "testsuite": [%s]}]}' % case
    open(os.environ['GTEST_OUTPUT'][5:], 'w').write(report)
"#;
    let config = "import lit.formats\nconfig.name = 'g'\nconfig.test_format = lit.formats.GoogleTest('.', 'Tests')\n";
    let project = Project::unconfigured(&[("lit.cfg", config), ("FakeTests.py", program)]);
    let update = || {
        let mut command = project.command("run tests --baseline known.txt --update-baseline");
        command.env("PYTHONPATH", tools.join("../utils/lit")).finish().exits(0)
    };
    update();
    for accident in ["crash", "unlisted"] {
        project.0.write(accident, "");
        assert!(update().prints("New failures (1):").stdout.find("Deleted").is_none());
        assert!(project.read("known.txt").contains("Group/Case\tPASS"));
    }
}
