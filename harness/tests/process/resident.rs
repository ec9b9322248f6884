//! `--resident`, on a C program that tells whether it is a fork.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Finish, Finished, Scratch, llvm_tools, program, repository};
use crate::waiting::{assert_ends, wait_until};

/// A folder of tests, with `tool` on their `PATH`.
struct Suite(Scratch);

impl Suite {
    fn new() -> Option<Self> {
        let suite = Self(Scratch::new());
        suite.0.write("wavelit.toml", "path = ['bin']");
        fs::create_dir(suite.path("bin")).unwrap();
        suite.compile("tool", &[]).map(|()| suite)
    }

    fn compile(&self, name: &str, flags: &[&str]) -> Option<()> {
        let mut cc = Command::new(program("cc")?);
        cc.arg(repository("harness/tests/process/tool.c")).args(["-w", "-pthread"]).args(flags);
        cc.arg("-o").arg(self.path("bin").join(name)).finish().exits(0);
        Some(())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, lines: &[&str], options: &[&str]) -> Command {
        self.0.write("a.test", lines.iter().map(|it| format!("RUN: {it}\n")).collect::<String>());
        let mut command = self.0.wavelit(["run", "-v", "a.test"]);
        command.args(options);
        command
    }

    /// Runs a test that must pass at the first attempt.
    #[track_caller]
    fn passes(&self, lines: &[&str]) -> Finished {
        let output = self.command(lines, &["--resident"]).finish().exits(0);
        assert!(!output.stdout.contains("differed"), "{}", output.stdout);
        output
    }

    fn process(&self, file: &str) -> Pid {
        let read = || Pid::from_raw(fs::read_to_string(self.path(file)).ok()?.trim().parse().ok()?);
        wait_until(|| read().is_some());
        read().unwrap()
    }
}

#[test]
fn a_fork_finds_all_that_a_spawned_process_does() {
    let Some(suite) = Suite::new() else { return };
    let describe = "echo in | env PWD=/ tool how calls describe '' 'a b' > %t";
    let lines = [
        "tool",
        "tool calls",
        "mkdir -p %t.folder && cd %t.folder",
        &format!("{describe}.1 && {describe}.2 && {describe}.3"),
        "grep -x spawned %t.1 && grep -x forked %t.3",
        "sed 1d %t.1 > %t.1.rest && sed 1d %t.3 | diff %t.1.rest -",
        "tool how shell 'env; cat /proc/$$/maps' > %t",
        "grep -x forked %t && not grep -e LD_PRELOAD -e memfd %t",
    ];
    suite.passes(&lines).prints("Resident tools, with the commands forked: ").prints("tool (4)");
}

#[test]
fn statuses_and_signals_are_a_spawned_commands() {
    let Some(suite) = Suite::new() else { return };
    let lines = [
        "tool",
        "not tool exit 3",
        "not --crash tool abort",
        "not --crash tool abort",
        "not not --crash tool exit 1",
    ];
    suite.passes(&lines).prints("tool (3)");
    let ends = |line| suite.command(&["tool", line], &["--resident"]).finish().exits(1);
    ends("tool exit 7").prints("tool exited with status 7").prints("tool (1)");
    ends("not tool abort").prints("signal 6").prints("tool (1)");
}

#[test]
fn a_start_that_depends_on_the_command_is_repeated_for_each() {
    let Some(suite) = Suite::new() else { return };
    let cases = [
        ("thread", "starts a thread"),
        ("getcwd", "uses the working folder"),
        ("relative", "uses the working folder"),
        ("name", "reads its arguments or a test's own variables"),
        ("arguments", "reads its arguments"),
        ("cmdline", "reads its arguments"),
        ("setenv", "changes its environment"),
        ("print", "uses its standard streams"),
        ("open", "keeps a file or shared memory"),
        ("shared", "keeps a file or shared memory"),
        ("socket", "makes system call"),
    ];
    for (before, reason) in cases {
        let line = format!("env BEFORE={before} tool how | FileCheck %S/spawned");
        suite.0.write("spawned", "CHECK: spawned");
        let output = suite.passes(&[&line, &line, &line]);
        output.prints("No tool was resident").prints(&format!("Spawned, as it {reason}"));
    }
}

#[test]
fn files_that_a_start_reads_are_watched() {
    let Some(suite) = Suite::new() else { return };
    let lines = [
        "export BEFORE=absolute && export SETTINGS=%t.settings",
        "tool && tool how calls | xargs | grep -x 'forked call 1'",
        "touch %t.settings",
        "tool how calls | xargs | grep -x 'spawned call 2'",
    ];
    suite.passes(&lines).prints("was written during the run");
}

#[test]
fn programs_that_cannot_be_forked_are_spawned() {
    let Some(suite) = Suite::new() else { return };
    suite.compile("static", &["-static"]);
    suite.compile("covered", &["--coverage"]);
    suite.compile("sanitized", &["-fsanitize=address"]);
    fs::copy(suite.path("bin/tool"), suite.path("bin/setid")).unwrap();
    suite.0.write("bin/script", "#!/bin/sh\necho spawned\n");
    for (name, mode) in [("bin/setid", 0o4755), ("bin/script", 0o755)] {
        fs::set_permissions(suite.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    let cases = [
        ("static", "it is linked statically"),
        ("covered", "it is built with a sanitizer or for coverage"),
        ("sanitized", "it is built with a sanitizer or for coverage"),
        ("setid", "it is set-id"),
        ("script", "it is a script"),
        ("env LD_LIBRARY_PATH=/nowhere tool", "the loader's variables"),
        ("env LD_BIND_NOW=1 tool", "the loader's variables"),
    ];
    for (command, reason) in cases {
        let line = format!("env ASAN_OPTIONS=detect_leaks=0 {command} how | grep -x spawned");
        suite.passes(&[&line, &line, &line]).prints(&format!("Spawned, as {reason}"));
    }
    suite.passes(&[
        "tool && tool",
        "ulimit -n 50",
        "tool how describe | grep -c -e spawned -e 'files 50' | grep -x 2",
    ]);
}

#[test]
fn a_tool_that_is_rebuilt_is_never_run_stale() {
    let Some(suite) = Suite::new() else { return };
    let replace = "cp /bin/false %S/bin/new && mv %S/bin/new %S/bin/tool";
    suite.passes(&["tool && tool", replace, "not tool && not tool"]).prints("tool (1)");

    // A server keeps its file from being overwritten in place, which a spawned tool does not.
    suite.compile("tool", &[]);
    let lines = ["tool && tool", "cp /bin/false %S/bin/tool", "not tool"];
    suite.command(&lines, &["--resident"]).finish().exits(0);
}

#[test]
fn a_server_that_dies_costs_no_verdict() {
    let Some(suite) = Suite::new() else { return };
    let kill = "tool how server %t | grep -x forked && xargs kill -KILL < %t";
    suite.passes(&["tool", kill, "tool && tool && tool how | grep -x forked"]);
}

#[test]
fn spawned_tools_decide_a_failure_and_the_difference_is_reported() {
    let Some(suite) = Suite::new() else { return };
    let lines = ["mkdir %t", "tool", "tool how | grep spawned"];
    let output = suite.command(&lines, &["--resident"]).finish().exits(0);
    output.prints("1 test differed").prints("a.test: FAIL resident, PASS spawned");
    let output = suite.command(&lines, &["--resident", "--xfail", "a.test"]).finish().exits(1);
    output.prints("a.test: XFAIL resident, XPASS spawned");
}

#[test]
fn it_is_off_unless_asked_for_in_any_of_three_ways() {
    let Some(suite) = Suite::new() else { return };
    let forks = |command: &mut Command| command.finish().exits(0).stdout.contains("tool (1)");
    let lines = ["tool && tool"];
    assert!(!forks(&mut suite.command(&lines, &[])));
    assert!(forks(suite.command(&lines, &[]).env("LIT_OPTS", "--resident")));
    suite.0.write("wavelit.toml", "path = ['bin']\nresident = true");
    assert!(forks(&mut suite.command(&lines, &[])));
    assert!(!forks(&mut suite.command(&lines, &["--no-resident"])));
}

#[test]
fn nothing_outlives_a_timeout_or_a_signal() {
    let Some(suite) = Suite::new() else { return };
    let lines = ["tool", "tool server %S/server self %S/command hang"];
    for signal in [Signal::INT, Signal::KILL] {
        let mut command = suite.command(&lines, &["--resident"]);
        let mut run = command.env("TMPDIR", suite.0.path()).stdout(Stdio::null()).spawn().unwrap();
        let [server, command] = ["server", "command"].map(|file| suite.process(file));
        assert_ne!(server, command);
        kill_process(Pid::from_child(&run), signal).unwrap();
        run.wait().unwrap();
        assert_ends(server);
        if signal == Signal::KILL {
            // Nobody is left to end it, just as if it had been spawned.
            kill_process(command, signal).unwrap();
        }
        assert_ends(command);
        ["server", "command"].iter().for_each(|file| fs::remove_file(suite.path(file)).unwrap());
    }
    let output = suite.command(&lines, &["--resident", "--timeout", "1"]).finish();
    output.exits(1).prints("TIMEOUT");
}

/// Enough commands for the tool's code to move to huge pages.
#[test]
fn llvms_tools_are_resident() {
    let (Some(suite), Some(tools)) = (Suite::new(), llvm_tools()) else { return };
    let line = format!("echo nop | {}/llvm-mc -triple=x86_64 | FileCheck %S/nop", tools.display());
    suite.0.write("nop", "CHECK: nop");
    suite.passes(&[line.as_str(); 30]).prints("llvm-mc (29)");
}
