//! What lit does on Windows, and that no process outlives its test there.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::support::{BINARY, Finish, Scratch};

/// A suite in a folder with a blank, whose one test has these lines and Windows' line ends.
fn suite(lines: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("my suite/wavelit.toml", "version = 1\nname = \"mine\"\n");
    scratch.write("my suite/sub/a.test", lines.replace('\n', "\r\n"));
    scratch
}

fn run(scratch: &Scratch, options: &[&str]) -> Command {
    let mut command = scratch.wavelit(["run", "-v", "my suite", "--path"]);
    command.arg(Path::new(BINARY).with_file_name("examples")).args(options);
    command
}

#[track_caller]
fn passes(lines: &str) {
    run(&suite(lines), &[]).finish().exits(0).prints("Passed: 1");
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    assert!((0..300).any(|_| holds() || (sleep(Duration::from_millis(100)), false).1), "{what}");
}

fn is_held(file: &Path) -> bool {
    File::open(file).is_ok_and(|file| file.try_lock_shared().is_err())
}

#[test]
fn arguments_arrive_as_they_were_written() {
    passes(
        r#"RUN: actor words a\b 'c d\' 'e"f' '' 'g\"h' '[i];' | FileCheck --match-full-lines %s
CHECK: <a\b>
CHECK-NEXT: <c d\>
CHECK-NEXT: <e"f>
CHECK-NEXT: <>
CHECK-NEXT: <g\"h>
CHECK-NEXT: <[i];>
"#,
    );
}

#[test]
fn paths_have_each_of_their_spellings() {
    passes(
        r"RUN: actor.exe words %s %/s %:s %/t %S\*.test %{pathsep} | FileCheck %s
CHECK: <[[DRIVE:[A-Z]]]:\{{[^/]*}}\my suite\sub\a.test>
CHECK-NEXT: <[[DRIVE]]:/{{[^\]*}}/my suite/sub/a.test>
CHECK-NEXT: <[[DRIVE]]/{{[^\]*}}/my suite/sub/a.test>
CHECK-NEXT: <{{[A-Z]:/[^\]*}}/Output/a.test.tmp>
CHECK-NEXT: <[[DRIVE]]:\{{[^/]*}}\my suite\sub\a.test>
CHECK-NEXT: <;>
",
    );
}

#[test]
fn the_null_device_and_variables_in_any_case_work() {
    passes(
        "REQUIRES: system-windows\nUNSUPPORTED: shell\n\
         RUN: actor write /dev/null < /dev/null > /dev/null\nRUN: cat /dev/null | count 0\n\
         RUN: export Name=1\nRUN: env NAME=2 actor variable name | FileCheck %s\nCHECK: <2>\n",
    );
}

#[test]
fn an_exception_is_a_crash_and_an_exit_is_not() {
    passes(
        "RUN: not --crash actor exit c0000005\nRUN: not --crash actor exit 3\nRUN: not actor exit 7f\n",
    );
    for line in
        ["not --crash actor exit 1", "not --crash actor exit c0000135", "not actor exit c0000005"]
    {
        run(&suite(&format!("RUN: {line}\n")), &[]).finish().exits(1).prints("Failed: 1");
    }
}

#[test]
fn no_pipe_fills_up_or_loses_a_line() {
    passes(
        "RUN: actor lines 200000 | actor copy | cat | actor copy | count 200000\n\
         RUN: actor lines 200000 | actor words unread\n",
    );
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let scratch = suite("RUN: actor start hold %S/held\n");
    run(&scratch, &["--timeout", "3"]).finish().exits(1).prints("TIMEOUT: mine :: sub/a.test");
    let held = scratch.path().join("my suite/sub/held");
    assert!(held.exists());
    wait_until("the grandchild ends", || !is_held(&held));
}

#[test]
fn tools_end_with_a_runner_that_is_killed() {
    let scratch = suite("RUN: actor start hold %S/held\n");
    let mut runner = run(&scratch, &[]).stdout(Stdio::null()).spawn().unwrap();
    let held = scratch.path().join("my suite/sub/held");
    wait_until("the grandchild starts", || is_held(&held));
    runner.kill().and_then(|()| runner.wait()).unwrap();
    wait_until("the grandchild ends", || !is_held(&held));
}

#[test]
fn a_baseline_names_a_crash_as_on_linux() {
    let scratch = suite("RUN: actor.exe exit c0000005\n");
    run(&scratch, &["--baseline", "known", "--update-baseline"]).finish().exits(0);
    let known = fs::read_to_string(scratch.path().join("known")).unwrap();
    assert!(known.contains("mine :: sub/a.test") && known.contains("actor: signal 11"), "{known}");
    assert!(!known.contains(['\r', '\\']), "{known}");
}

#[test]
fn links_need_no_privilege_and_may_be_made_twice() {
    let scratch = Scratch::new();
    (0..2).for_each(|_| drop(scratch.wavelit(["link", "bin"]).finish().exits(0)));
    Command::new(scratch.path().join("bin/count.exe")).arg("2").feed("a\r\nb\r\n").exits(0);
}

#[test]
fn resident_tools_are_spawned_with_a_note() {
    let scratch = suite("RUN: actor words\n");
    run(&scratch, &["--resident"]).finish().exits(0).prints("cannot keep tools resident");
}
