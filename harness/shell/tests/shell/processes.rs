//! Children: pipes of any size, endless output, strays and cancellation.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use wavelit_shell::{CAPTURE_LIMIT, Dialect, Outcome, Status};

use crate::{Fixture, output, run, run_in, text};

/// Waits for the process whose id is in a file to be gone, or at least to be a zombie.
#[track_caller]
fn assert_ends(pid_file: &Path) {
    let pid = std::fs::read_to_string(pid_file).unwrap();
    for _ in 0..1000 {
        let state = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
        if state.map_or(true, |state| state.contains(") Z ")) {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("process {pid} is still running");
}

#[test]
fn large_data_passes_between_every_kind_of_stage() {
    let stages = ["mock copy", "tee /dev/stderr", "cat"];
    for first in stages {
        for second in stages {
            let line = format!("seq 100000 | {first} | {second} | mock copy | tail -n 1");
            assert_eq!(output(run(&line)), "100000\n", "{line}");
        }
    }
}

#[test]
fn an_endless_writer_is_cut_off_once_its_reader_has_left() {
    for line in ["yes | head -1", "yes | tr y y | head -1", "yes | cat | head -1", "yes | echo y"] {
        let script = run(line);
        assert!(script.lines[0].commands[0].note.unwrap().contains("cut off"), "{line}");
        assert_eq!(output(script), "y\n", "{line}");
    }
    assert_eq!(output(run("cat /dev/zero | head -c 2")), "\0\0");
    assert_eq!(run_in(Dialect::Bash, &["yes | head -1"]).outcome, Outcome::Exited(141));
}

#[test]
fn a_writer_whose_reader_has_left_keeps_its_own_status() {
    assert_eq!(output(run("seq 300000 | head -1")), "1\n");
    assert_eq!(run("sh -c 'seq 300000; exit 3' | head -1").outcome, Outcome::Exited(3));
}

#[test]
fn captured_output_keeps_its_two_ends() {
    let printed = output(run("seq 1000000"));
    assert!(printed.len() < CAPTURE_LIMIT + 100);
    assert!(printed.starts_with("1\n2\n") && printed.ends_with("\n999999\n1000000\n"));
    assert!(printed.contains(&format!("\n[{} bytes omitted]\n", 6_888_896 - CAPTURE_LIMIT)));
}

#[test]
fn endless_input_to_a_tool_gives_no_verdict() {
    for line in ["yes | not mock copy", "mock flood | not count 1", "not cat /dev/zero"] {
        let outcome = run(line).outcome;
        assert!(matches!(&outcome, Outcome::Unresolved(why) if why.contains("512 MiB")), "{line}");
    }
}

#[test]
fn a_stray_that_holds_the_output_is_ended_with_a_note() {
    let fixture = Fixture::new();
    let mut shell = fixture.shell();
    let line = shell.run_line("sh -c 'sleep 600 & echo $! > pid'");
    assert_eq!(line.outcome, Outcome::Exited(0));
    assert!(line.commands[0].note.unwrap().contains("left behind"));
    assert_ends(&fixture.folder.path().join("pid"));
}

#[test]
fn what_a_stray_writes_to_a_reader_is_still_input() {
    assert_eq!(output(run("sh -c '(sleep 1.2; echo late) &' | mock copy")), "late\n");
}

#[test]
fn a_quiet_background_process_lives_until_the_test_ends() {
    let fixture = Fixture::new();
    let lines = ["sh -c 'sleep 600 >/dev/null 2>&1 & echo $! > pid'", "sh -c 'kill -0 $(cat pid)'"];
    assert_eq!(fixture.shell().run_script(&lines).outcome, Outcome::Exited(0));
    assert_ends(&fixture.folder.path().join("pid"));
}

#[test]
fn cancelling_ends_the_whole_group_and_keeps_its_output() {
    let stubborn =
        "sh -c 'trap \"\" TERM; echo so far >&2; sleep 600 & echo $! > new; mv new pid; wait'";
    let lines = ["not @ || true", "@ | mock copy", "mock hang | @", "A=1 @"];
    for (line, dialect) in
        lines.into_iter().zip([Dialect::Lit, Dialect::Lit, Dialect::Lit, Dialect::Bash])
    {
        let fixture = Fixture::new();
        let (mut shell, pid_file) =
            (fixture.shell().dialect(dialect), fixture.folder.path().join("pid"));
        let record = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !pid_file.exists() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                fixture.cancel.store(true, Ordering::Relaxed);
            });
            shell.run_line(&line.replace('@', stubborn))
        });
        assert_eq!(record.outcome, Outcome::Cancelled, "{line}");
        assert_eq!(record.culprit().unwrap().status, Status::Stopped);
        assert!(record.commands.iter().any(|command| text(&command.stderr).contains("so far\n")));
        assert_ends(&pid_file);
    }
}

#[test]
fn not_crash_reports_the_signal_down_the_pipe() {
    for reader in ["mock copy", "sort"] {
        let line = format!(
            "not --crash sh -c 'echo $LLVM_DISABLE_SYMBOLIZATION; kill -ABRT $$' 2>&1 | {reader}"
        );
        assert_eq!(output(run(&line)), "1\nerror: Aborted\n");
    }
}

#[test]
fn limits_reach_children_only() {
    let lines = ["umask 027", "ulimit -n 50", "env A=1 sh -c 'umask; ulimit -n'"];
    let before = output(run("sh -c 'umask; ulimit -n'"));
    assert_eq!(output(run_in(Dialect::Lit, &lines)), "0027\n50\n");
    assert_eq!(output(run("sh -c 'umask; ulimit -n'")), before);
}
