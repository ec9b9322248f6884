//! Limits, signals, and runs side by side.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::*;
use crate::waiting::{assert_ends, wait_until};

/// A test that hangs, with a grandchild whose process id it writes beside itself.
const HANG: &str = "RUN: sh -c 'sleep 600 & echo $! > %S/pid.tmp; mv %S/pid.tmp %S/pid; wait'";

#[track_caller]
fn assert_grandchild_ends(scratch: &Scratch) {
    let pid = fs::read_to_string(scratch.path().join("pid")).unwrap();
    assert_ends(Pid::from_raw(pid.trim().parse().unwrap()).unwrap());
}

fn start(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Finished {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { code: output.status.code(), stdout, stderr }
}

/// Runs with ever longer limits, until one has let [`HANG`] get as far as hanging.
fn hang_until(scratch: &Scratch, arguments: &str) -> (u32, Finished) {
    let attempt = |seconds: u32| {
        let arguments = format!("-j1 --order lexical {arguments} {seconds}");
        (seconds, run(scratch, &arguments))
    };
    let mut attempts = [1, 4, 16, 64].into_iter().map(attempt);
    attempts.find(|_| scratch.path().join("pid").exists()).unwrap()
}

#[test]
fn a_timeout_ends_the_process_group_and_is_never_expected() {
    let scratch = folder_of(&[("a.test", &format!("XFAIL: *\n{HANG}"))]);
    let (seconds, output) = hang_until(&scratch, ". --timeout");
    output
        .exits(1)
        .gives(&[("a.test", "TIMEOUT")])
        .prints("a.test:2: RUN: sh")
        .prints(&format!("sh reached the timeout of {seconds} s"));
    assert_grandchild_ends(&scratch);
}

#[test]
fn the_command_line_overrides_a_suites_timeout() {
    let scratch = folder_of(&[
        ("limited/wavelit.toml", "timeout = 1"),
        ("limited/endless.test", "RUN: sleep 600"),
        ("limited/slow.test", "RUN: sleep 1.5"),
        ("next.test", "RUN: true"),
    ]);
    let [limited, free] = ["-j1 --filter-out slow .", "--filter slow --timeout 0 ."]
        .map(|arguments| start(command(&scratch, arguments)));
    finish(limited).gives(&[("limited/endless.test", "TIMEOUT"), ("next.test", "PASS")]);
    finish(free).exits(0);
}

#[test]
fn a_signal_ends_the_process_group_and_still_reports() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let scratch =
            folder_of(&[("a.test", "RUN: true"), ("b.test", HANG), ("c.test", "RUN: true")]);
        let child = start(command(&scratch, "-j1 --ignore-fail -o report.json ."));
        wait_until(|| scratch.path().join("pid").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();
        finish(child)
            .exits(status)
            .prints("Skipped: 2")
            .prints("Passed : 1")
            .reports("interrupted");
        assert!(
            fs::read_to_string(scratch.path().join("report.json")).unwrap().contains("SKIPPED")
        );
        assert_grandchild_ends(&scratch);
    }
}

#[test]
fn a_signal_to_bisect_lint_or_update_ends_the_tool_and_leaves_no_folder() {
    for name in ["bisect", "lint", "update"] {
        let test = format!("{HANG} | FileCheck %s\nCHECK-NOT: b\n");
        let (scratch, temporary) = (folder_of(&[("a.test", &test)]), Scratch::new());
        let mut command = scratch.wavelit([name, ".", "--filter=a.test"]);
        command.env("TMPDIR", temporary.path());
        let child = start(command);
        wait_until(|| scratch.path().join("pid").exists());
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        finish(child).exits(143);
        assert_grandchild_ends(&scratch);
        assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0, "{name}");
    }
}

#[test]
fn a_run_that_is_out_of_time_fails() {
    let scratch = folder_of(&[("a.test", HANG), ("b.test", "RUN: true")]);
    hang_until(&scratch, ". --max-time").1.exits(1).prints("Skipped: 2").reports("--max-time");
    assert_grandchild_ends(&scratch);
}

#[test]
fn no_test_starts_after_the_last_failure_allowed() {
    let scratch = Scratch::new();
    (1..=6).for_each(|n| {
        drop(scratch.write(format!("{n}.test"), "RUN: echo x >> %S/ran\nRUN: false"))
    });
    run(&scratch, "-j1 --max-failures=1 .").exits(1).prints("Skipped: 5").prints("Failed : 1");
    assert_eq!(fs::read_to_string(scratch.path().join("ran")).unwrap(), "x\n");
}

#[test]
fn floods_and_strays_do_not_hold_up_a_run() {
    let scratch = folder_of(&[
        ("endless.test", "RUN: yes | head -1"),
        ("flood.test", "RUN: sh -c 'yes long line | head -c 30000000'"),
        ("orphan.test", "RUN: sh -c 'sleep 600 & echo $! > %S/pid'"),
    ]);
    run(&scratch, ".").exits(0).prints("note: a process that it left behind");
    let log = run(&scratch, "-a flood.test").prints("bytes omitted").stdout;
    assert!(log.len() < 2 * wavelit_shell::CAPTURE_LIMIT);
    assert_grandchild_ends(&scratch);
}

#[test]
fn a_full_group_holds_up_only_its_own_tests() {
    // Each test of the group waits for one outside it, which is last in the queue.
    let member = "RUN: mkdir %S/held\nRUN: sh -c 'until [ -e %S/../go ]; do sleep 0.02; done'\nRUN: rmdir %S/held";
    let scratch = folder_of(&[
        ("group/wavelit.toml", "jobs = 1"),
        ("group/a.test", member),
        ("group/b.test", member),
        ("group/c.test", member),
        ("last.test", "RUN: touch %S/go"),
    ]);
    run(&scratch, "-j2 --timeout 600 .").exits(0).prints("Passed: 4");
}

#[test]
fn two_runs_at_once_keep_out_of_each_others_way() {
    let test = "RUN: mkdir %t && sleep 0.2 && rmdir %t";
    let config = format!("{LIT_CFG}config.test_exec_root = 'out'");
    let scratch =
        folder_of(&[("lit.cfg", &config), ("a.test", test), ("b.test", test), ("c.test", test)]);
    let runs =
        ["a.test b.test", "a.test c.test"].map(|arguments| start(command(&scratch, arguments)));
    runs.into_iter().for_each(|child| drop(finish(child).exits(0)));
    assert_eq!(
        fs::read_to_string(scratch.path().join("out/.lit_test_times.txt")).unwrap().lines().count(),
        3
    );
}

#[test]
fn output_that_cannot_be_written_is_not_a_success() {
    let scratch = folder_of(&[("a.test", "RUN: true")]);
    let Ok(full) = fs::OpenOptions::new().write(true).open("/dev/full") else { return };
    let output = command(&scratch, ".").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
}
