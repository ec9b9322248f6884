//! lit's options and variables.

use super::*;
use crate::support::{BINARY, SYSTEM_PATH};

fn three_tests() -> Scratch {
    folder_of(&[
        ("a.test", "RUN: echo alpha"),
        ("b.test", "RUN: false"),
        ("c.test", "XFAIL: *, x || y\nRUN: false"),
    ])
}

fn order(output: &Finished) -> String {
    output.results().iter().map(|(path, _)| &path[..1]).collect()
}

#[test]
fn filters_ignore_case_and_count_the_rest_as_excluded() {
    let scratch = three_tests();
    run(&scratch, "--filter A\\.T .")
        .exits(0)
        .gives(&[("a.test", "PASS")])
        .prints("1 of 3 tests")
        .prints("Excluded: 2");
    run(&scratch, "--filter-out (?<!c)\\.test .").gives(&[("c.test", "XFAIL")]);
    command(&scratch, ".")
        .env("LIT_FILTER", "[ab].test")
        .env("LIT_FILTER_OUT", "b")
        .finish()
        .gives(&[("a.test", "PASS")]);
    run(&scratch, "--max-tests 1 --order lexical .").gives(&[("a.test", "PASS")]);
    run(&scratch, "--filter zzz .").exits(2).reports("did not match any tests");
    run(&scratch, "--filter zzz --allow-empty-runs .").exits(0);
    run(&scratch, "--filter ( .").exits(2).reports("--filter: in the regular expression '('");
}

#[test]
fn expectations_can_be_changed() {
    let scratch = three_tests();
    let output = command(&scratch, "--xfail-not c.test .")
        .env("LIT_XFAIL", "tests :: a.test;b.test;d.test")
        .finish();
    output
        .gives(&[("a.test", "XPASS"), ("b.test", "XFAIL"), ("c.test", "FAIL")])
        .reports("not discovered: {\"d.test\"}");
    run(&scratch, "--exclude-xfail --xfail b.test .").exits(0).prints("Excluded: 2");
    scratch.write("e.test", "UNSUPPORTED: true\nRUN: true");
    run(&scratch, "--unsupported b.test --unsupported-not e.test b.test e.test")
        .gives(&[("b.test", "UNSUPPORTED"), ("e.test", "PASS")]);
    run(&scratch, "--ignore-fail .").exits(0).reports("--ignore-fail");
    run(&scratch, "--no-execute b.test").exits(0).reports("NO TEST WAS EXECUTED");
}

#[test]
fn the_last_failures_and_then_the_slowest_tests_start_first() {
    let scratch = three_tests();
    scratch.write("lit.cfg", LIT_CFG);
    let times =
        scratch.write(".lit_test_times.txt", "1e-3 a.test\n3.1e-0\nnan b.test\n2.5e+00 c.test\n");
    assert_eq!(order(&run(&scratch, "-j1 --skip-test-time-recording .")), "cab");
    assert_eq!(order(&run(&scratch, "-j1 --order=lexical .")), "abc");
    assert!(order(&run(&scratch, "-j1 .")).starts_with('b'));
    assert_eq!(order(&run(&scratch, "--filter-failed .")), "b");
    assert_eq!(fs::read_to_string(times).unwrap().lines().count(), 3);
}

#[test]
fn a_plain_folder_remembers_its_failures_outside_itself() {
    let scratch = three_tests();
    run(&scratch, ".").exits(1);
    assert!(!scratch.path().join(".lit_test_times.txt").exists());
    scratch.write("b.test", "RUN: true");
    run(&scratch, "--filter-failed .").gives(&[("b.test", "PASS")]);
    run(&scratch, "--filter-failed .").exits(2);
}

#[test]
fn shuffling_changes_the_order_and_nothing_else() {
    let scratch = Scratch::new();
    ('a'..='z').for_each(|name| drop(scratch.write(format!("{name}.test"), "RUN: true")));
    let shuffled = run(&scratch, "-j1 --shuffle .").prints("Passed: 26");
    assert_ne!(order(&shuffled), String::from_iter('a'..='z'));
}

#[test]
fn later_output_options_override_earlier_ones() {
    let scratch = three_tests();
    run(&scratch, ".").prints("PASS: ").prints("false exited").omits("# RUN");
    run(&scratch, "-q .")
        .prints("FAIL: ")
        .omits("PASS: ")
        .omits("false exited")
        .omits("Testing Time");
    run(&scratch, "-sv .").prints("TEST 'tests :: b.test' FAILED").omits("PASS: ");
    run(&scratch, "-q -vv .").prints("# RUN: at line 1\nfalse\n");
    run(&scratch, "-v -q .").omits("# RUN");
    run(&scratch, "-a -s .").omits("alpha");
    command(&scratch, "-s .")
        .env("LIT_OPTS", "-a '--filter=:: a'")
        .finish()
        .exits(0)
        .prints("# | alpha");
    command(&scratch, ".").env("LIT_OPTS", "'").finish().exits(2).reports("LIT_OPTS");
    run(&scratch, "--print-result-after off .").gives(&[]);
    run(&scratch, "-r --show-xfail .").prints("Expectedly Failed Tests (1):\n  c.test\n");
    run(&scratch, "--time-tests .").prints("Slowest Tests:").prints("Tests Times:");
    run(&scratch, "--show-used-features .").exits(0).prints("x y\n");
    command(&scratch, ".")
        .env("CLICOLOR_FORCE", "1")
        .env_remove("NO_COLOR")
        .finish()
        .prints("\x1b[32mPASS");
    command(&scratch, ".").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1").finish().omits("\x1b");
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let Some(script) = program("script") else { return };
    // The bar is drawn together with the first result, which the second test waits to see.
    let waits = "RUN: sh -c 'until grep -q PASS %S/screen; do sleep 0.02; done'";
    let on_terminal = |options: &str| {
        let scratch = folder_of(&[("a.test", "RUN: true"), ("b.test", waits)]);
        let line = format!(
            "stty cols 80 rows 24; '{BINARY}' run -j1 --skip-test-time-recording {options} ."
        );
        Command::new(&script)
            .args(["-qfec", &line, "screen"])
            .current_dir(scratch.path())
            .env("TERM", "xterm")
            .env_remove("GITHUB_ACTIONS")
            .finish()
    };
    on_terminal("").exits(0).prints("] 1/2");
    on_terminal("--no-progress-bar").exits(0).omits("] 1/2");
}

#[test]
fn arguments_can_come_from_files() {
    let scratch = three_tests();
    scratch.write("list", "--filter-out\r\n:: b\r\n@more\r\n");
    scratch.write("more", "a.test\nb.test");
    run(&scratch, "@list").exits(0).gives(&[("a.test", "PASS")]);
    scratch.write("more", "@list");
    run(&scratch, "@list").exits(2).reports("nested more than");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn the_rest_of_lits_options_work_or_are_refused_by_name() {
    let scratch = folder_of(&[
        ("own.cfg", LIT_CFG),
        ("a.test", "RUN: true\nRUN: printenv LLVM_PROFILE_FILE | FileCheck %s\nCHECK: a1.profraw"),
        ("b.test", "RUN: echo x >> %t\nRUN: count 3 < %t"),
    ]);
    let options = "--config-prefix own --per-test-coverage --max-retries-per-test 2 .";
    let output = command(&scratch, options).env("PATH", SYSTEM_PATH).finish();
    output.prints("PASS: suite :: a.test").prints("FLAKYPASS: suite :: b.test");
    for option in ["--vg", "--vg-leak", "--vg-arg -q", "--update-tests", "--resultdb-output x"] {
        let name = option.split(' ').next().unwrap();
        run(&scratch, &format!("{option} .")).exits(2).reports(&format!("{name} is not supported"));
    }
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn one_switch_spawns_the_real_helpers() {
    let scratch = folder_of(&[
        ("t/a.test", "RUN: echo x | FileCheck %s\nCHECK: x"),
        ("t/b.test", "RUN: true | count 0"),
    ]);
    for name in ["bin/FileCheck", "bin/count"] {
        write_program(&scratch, name, "exit 9");
    }
    run(&scratch, "--path bin t").exits(0);
    run(&scratch, "--path bin --real-helpers t").gives(&[("a.test", "FAIL"), ("b.test", "FAIL")]);
}

#[cfg(unix)]
#[test]
fn linked_as_lit_the_binary_runs_tests() {
    let scratch = three_tests();
    for name in ["lit", "llvm-lit"] {
        let link = scratch.path().join(name);
        std::os::unix::fs::symlink(BINARY, &link).unwrap();
        Command::new(link)
            .arg("-sv")
            .arg(scratch.path().join("a.test"))
            .finish()
            .exits(0)
            .prints("Passed: 1");
    }
}
