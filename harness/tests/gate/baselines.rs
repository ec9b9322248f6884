//! What passes and fails the gate, and what an update writes.

use std::fs;
use std::process::{Command, Stdio};

use super::{FAILS, PASSES, Project, UNSUPPORTED};
use crate::support::{self, Finish, Scratch};

fn usual() -> Project {
    Project::recorded(&[("pass.test", PASSES), ("sub/fail.test", FAILS), ("off.test", UNSUPPORTED)])
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn the_file_is_sorted_and_says_how_each_test_fails() {
    let project = Project::recorded(&[
        ("pass.test", PASSES),
        ("fail.test", FAILS),
        ("off.test", UNSUPPORTED),
        ("crash.test", "RUN: sh -c 'kill -KILL $$'  \\\nRUN:   %s\n"),
        ("missing.test", "RUN: no-such-tool\n"),
        ("xfail.test", "XFAIL: *\nRUN: false\n"),
        ("xpass.test", "XFAIL: *\nRUN: true\n"),
    ]);
    assert!(project.read("known.txt").starts_with("wavelit-baseline 2\n"));
    assert_eq!(
        project.entries(),
        [
            "suite :: crash.test\tFAIL\n\tsh: signal 9\tsh -c 'kill -KILL $$' %s",
            "suite :: fail.test\tFAIL\n\tFileCheck: exit 1\techo -e 'one\\\\ntwo' | FileCheck %s\n\t\tmissing\tCHECK-NEXT: three",
            "suite :: missing.test\tFAIL\n\tno-such-tool: not started\tno-such-tool",
            "suite :: off.test\tUNSUPPORTED",
            "suite :: pass.test\tPASS",
            "suite :: xfail.test\tXFAIL",
            "suite :: xpass.test\tXPASS\n\tpassed, but is expected to fail",
        ]
    );
    project.gate("--strict").exits(0).prints("Gate passed: no regressions, 4 known failures.");
}

#[test]
fn a_new_failure_stops_the_gate_and_names_its_line() {
    for name in ["pass.test", "off.test", "new.test"] {
        let project = usual();
        project.write(name, FAILS);
        let place =
            format!("New failures (1):\n  suite :: {name}\n    tests/{name}:3: CHECK-NEXT: three");
        project.gate("").exits(1).prints(&place).prints("Gate failed: 1 regression.");
    }
}

#[test]
fn failing_in_another_way_stops_the_gate() {
    let project = usual();
    let changes = [
        FAILS.replace("CHECK: one", "CHECK: zero"),
        FAILS.replace("three", "four"),
        FAILS.replace("echo", "no-such-tool"),
        FAILS.replace("three", "{{(}}"),
        format!("RUN: false\n{FAILS}"),
        "no commands\n".to_owned(),
    ];
    for text in changes {
        project.write("sub/fail.test", &text);
        project.gate("").exits(1).prints("Failing in another way (1):").prints("(known.txt:5)");
    }
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_known_failure_does_not_cover_a_missing_tool() {
    let project = Project::recorded(&[("a.test", "RUN: grep absent /dev/null\n")]);
    let mut command = project.command("run tests --baseline known.txt");
    command.env("PATH", "/nowhere").finish().exits(1).prints("grep: not started");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn nor_does_it_under_bash_where_a_later_command_gives_the_status() {
    let project = Project::new(&[
        ("bash/wavelit.toml", "shell = 'bash'"),
        ("bash/a.test", "RUN: A=1 grep absent /dev/null | FileCheck %s\nCHECK: x\n"),
    ]);
    project.gate("--update-baseline").exits(0);
    let mut command = project.command("run tests --baseline known.txt");
    command.env("PATH", "/nowhere").finish().exits(1).prints("bash: grep not started");
}

#[cfg_attr(windows, ignore = "expects Unix's paths")]
#[test]
fn the_baseline_of_another_plain_folder_is_refused_and_kept() {
    let project = Project::unconfigured(&[("one/a.test", FAILS), ("two/b.test", PASSES)]);
    let update =
        |path| project.wavelit(&format!("run {path} --baseline known.txt --update-baseline"));
    update("tests/one").exits(0);
    let before = project.read("known.txt");
    for path in ["tests/two", "tests"] {
        update(path).exits(2).reports("tests/one, and has none of the tests of");
    }
    project
        .wavelit("run tests/one --baseline known.txt -o ./known.txt")
        .exits(2)
        .reports("overwrite");
    assert_eq!(project.read("known.txt"), before);
}

#[test]
fn a_second_broken_block_stops_the_gate() {
    let text = "RUN: echo -e 'f\\n1\\ng\\n2' | FileCheck %s\nCHECK-LABEL: f\nCHECK: 7\nCHECK-LABEL: g\nCHECK: 2\n";
    let project = Project::recorded(&[("a.test", text)]);
    project.write("a.test", &text.replace("CHECK: 2", "CHECK: 8"));
    project.gate("").exits(1).prints("tests/a.test:5: CHECK: 8");
}

#[test]
fn moved_lines_and_a_moved_checkout_change_nothing() {
    let tests = [
        ("fail.test", FAILS),
        ("odd.test", "RUN: true\nDEFINE: broken\n"),
        ("gone.test", "RUN: sort < %s.in\n"),
    ];
    for project in [Project::new(&tests), Project::unconfigured(&tests)] {
        project.gate("--update-baseline").exits(0);
        for (name, text) in tests {
            project
                .write(name, &format!("\n\n{}", text.replace(": ", ":   ").replace('\n', "\r\n")));
        }
        fs::rename(project.path("tests"), project.path("o'dd$näme(1)")).unwrap();
        project.wavelit("run o'dd$näme(1) --baseline known.txt --strict").exits(0);
    }
}

#[test]
fn a_test_that_stops_running_stops_the_gate() {
    for name in ["pass.test", "sub/fail.test"] {
        let project = usual();
        project.write(name, UNSUPPORTED);
        project
            .gate("")
            .exits(1)
            .prints(&format!("No longer running (1):\n  suite :: {name}\n"))
            .prints("absent");
    }
}

#[test]
fn new_tests_that_do_not_fail_are_fine() {
    let project = usual();
    project.write("new.test", PASSES);
    project.write("off.test", PASSES);
    project.write("other-target.test", UNSUPPORTED);
    project.gate("--strict").exits(0);
}

#[test]
fn fixed_and_deleted_tests_fail_only_under_strict() {
    let (fixed, deleted) = (usual(), usual());
    fixed.write("sub/fail.test", PASSES);
    deleted.remove("sub/fail.test");
    for (project, heading) in [(fixed, "Fixed"), (deleted, "Deleted")] {
        let list = format!("{heading} (1):\n  suite :: sub/fail.test\n");
        project.gate("").exits(0).prints(&list);
        project.gate("--strict").exits(1).prints(&list);
        project.gate("--update-baseline").exits(0);
        project.gate("--strict").exits(0);
        assert!(!project.read("known.txt").contains("FAIL"));
    }
}

#[test]
fn a_partial_run_judges_and_updates_only_its_own_tests() {
    let tests =
        [("a.test", FAILS), ("gone.test", FAILS), ("sub/b.test", FAILS), ("sub2/c.test", FAILS)];
    let parts = [
        "tests --filter b.test",
        "tests/sub",
        "tests/sub/b.test",
        "tests --num-shards 3 --run-shard 2",
    ];
    for part in parts {
        for project in [Project::new(&tests), Project::unconfigured(&tests)] {
            project.gate("--update-baseline").exits(0);
            let mut expected = project.entries();
            project.remove("gone.test");
            project.write("a.test", "RUN: false\n");
            project.wavelit(&format!("run {part} --baseline known.txt --strict")).exits(0);

            project.write("sub/b.test", PASSES);
            project.wavelit(&format!("run {part} --baseline known.txt --update-baseline")).exits(0);
            expected[2] = format!("{}\tPASS", expected[2].split('\t').next().unwrap());
            assert_eq!(project.entries(), expected, "{part}");
        }
    }
}

#[test]
fn a_run_of_one_folder_sees_what_was_deleted_from_it() {
    let tests = [("a.test", PASSES), ("sub/b.test", PASSES), ("sub/c.test", FAILS)];
    for project in [Project::new(&tests), Project::unconfigured(&tests)] {
        project.gate("--update-baseline").exits(0);
        project.remove("sub/c.test");
        project
            .wavelit("run tests/sub --baseline known.txt --strict")
            .exits(1)
            .prints("Deleted (1):");
    }
}

#[test]
fn shards_can_update_one_file_at_the_same_time() {
    let project = Project::new(&[]);
    (0..16).for_each(|index| project.write(&format!("{index}.test"), PASSES));
    let start = |shard| {
        let arguments = format!(
            "run tests --baseline known.txt --update-baseline --num-shards 8 --run-shard {shard}"
        );
        project.command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let shards: Vec<_> = (1..=8).map(start).collect();
    assert!(shards.into_iter().all(|mut shard| shard.wait().unwrap().success()));
    assert_eq!(project.entries().len(), 16);
}

#[cfg(unix)]
#[test]
fn an_update_keeps_comments_links_and_permissions() {
    use std::os::unix::fs::PermissionsExt;

    let project = usual();
    let text = project
        .read("known.txt")
        .replace("suite :: sub", "# Waits for the new scheduler.\nsuite :: sub");
    let text = format!("# Ours.\n{text}# The end.\n");
    let real = project.0.write("real.txt", &text);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::remove_file(project.path("known.txt")).unwrap();
    std::os::unix::fs::symlink(&real, project.path("known.txt")).unwrap();
    project.write("pass.test", UNSUPPORTED);
    project.gate("--update-baseline").exits(0);
    assert_eq!(project.read("real.txt"), text.replace("\tPASS", "\tUNSUPPORTED"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg_attr(windows, ignore = "needs Unix's file names")]
#[test]
fn odd_names_survive_the_file() {
    let project = Project::unconfigured(&[
        ("#a.test", FAILS),
        ("=======.test", FAILS),
        ("t\tab\n\\.test", FAILS),
    ]);
    project.gate("--update-baseline").exits(0);
    project.gate("--strict").exits(0).prints("3 known failures");
}

#[test]
fn tests_of_one_name_are_refused() {
    let project = usual();
    project.0.copy(&project.path("tests"), "twin");
    project.gate("twin").exits(2).reports("a baseline cannot tell them apart");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_run_that_stops_early_neither_passes_nor_writes() {
    let project = usual();
    let before = project.read("known.txt");
    project.write("a.test", "RUN: sh -c 'kill -INT $PPID; sleep 600'\n");
    let finished =
        project.gate("--update-baseline -o results.json").prints("the baseline is unchanged");
    assert_ne!(finished.code, Some(0));
    assert_eq!(project.json("results.json")["wavelit"]["halted"], true);

    project.write("a.test", "RUN: sleep 600\n");
    project.gate("--max-time 1").exits(1).prints("Gate failed: the run stopped early.");
    project.write("a.test", FAILS);
    project.gate("--update-baseline --max-failures 1 --order lexical -j1").exits(1);
    assert_eq!(project.read("known.txt"), before);
}

/// A limit on the size of files makes the kernel kill the writer partway, or fail its write.
#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_kill_or_a_full_disk_in_the_middle_of_an_update_loses_nothing() {
    let project = usual();
    let before = project.read("known.txt");
    (0..200).for_each(|index| project.write(&format!("new-{index}.test"), PASSES));
    let update = |setup: &str| {
        let script = format!(
            "{setup} ulimit -f 2; exec \"$0\" run --skip-test-time-recording tests --baseline known.txt --update-baseline"
        );
        let mut command = Command::new("sh");
        command.args(["-c", &script, support::BINARY]).current_dir(project.path("")).finish()
    };
    let drafts = || {
        let files = support::files_below(&project.path("")).into_iter();
        files.filter(|file| file.to_string_lossy().contains("/.known.txt.")).collect::<Vec<_>>()
    };

    update("trap '' XFSZ;").exits(2).reports("cannot write known.txt");
    assert_eq!((project.read("known.txt"), drafts()), (before.clone(), vec![]));

    assert_eq!(update("").code, None);
    assert_eq!(project.read("known.txt"), before);
    let draft = fs::read_to_string(&drafts()[0]).unwrap();
    assert!(draft.starts_with("wavelit-baseline 2\n") && !draft.contains("pass.test"), "{draft}");
    project.gate("--update-baseline").exits(0);
    assert_eq!(project.entries().len(), 203);
}

#[test]
fn a_spawned_filecheck_fails_in_the_same_words() {
    let Some(tools) = support::llvm_tools() else { return };
    let forbidden = "RUN: echo one two | FileCheck %s\nCHECK-NOT: one\nCHECK: two\n";
    let project = Project::recorded(&[("a.test", FAILS), ("b.test", forbidden)]);
    let spawning = format!("--real-helpers --path {}", tools.display());
    project.gate(&spawning).exits(0);
    project.write("a.test", &FAILS.replace("three", "four"));
    project.gate(&spawning).exits(1).prints("tests/a.test:3: CHECK-NEXT: four");
}

#[test]
fn llvm_21s_tests_can_be_adopted_under_llvm_22() {
    let Some(tree) = support::corpus("upstream/llvm-21") else { return };
    let scratch = Scratch::new();
    let folder = "llvm/test/Analysis/UniformityAnalysis";
    let gate = |tests: &std::path::Path, extra: &[&str]| {
        scratch
            .wavelit(["run", "--llvm", "22", "--baseline", "known.txt"])
            .arg(tests)
            .args(extra)
            .finish()
    };
    gate(&tree.join(folder), &["--update-baseline"]).exits(0).prints("11 known failures");
    let copy = scratch.copy(&tree, "checkout").join(folder);
    gate(&copy, &["--strict"]).exits(0).prints("Gate passed: no regressions, 11 known failures.");

    // The first passes, and the second is one of the eleven.
    for (name, heading) in
        [("workitem-intrinsics.ll", "New failures"), ("atomics.ll", "Failing in another way")]
    {
        let path = copy.join("AMDGPU").join(name);
        let text = fs::read_to_string(&path).unwrap();
        let line = 1 + text.lines().position(|line| line.contains("DIVERGENT:")).unwrap();
        fs::write(&path, text.replacen("DIVERGENT:", "BROKEN:", 1)).unwrap();
        let finished = gate(&copy, &[]).exits(1);
        let verdicts = finished.stdout.split_once(&format!("{heading} (1):")).unwrap().1;
        assert!(verdicts.contains(&format!("AMDGPU/{name}:{line}: CHECK")), "{verdicts}");
        fs::write(&path, text).unwrap();
    }
}
