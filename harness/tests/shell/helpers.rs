//! `wavelit not`, `count` and `split-file` as programs.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{self, Finish, Scratch};

const PARTS: &str = "prologue\n;--- a\n1\n//--- d/b\n2\n\n#--- empty\n";

/// Command lines, each with its input, which is also the file `in`.
const CALLS: &[(&[&str], &str)] = &[
    (&["count"], ""),
    (&["count", "1", "2"], ""),
    (&["count", "2"], "a\nb\n"),
    (&["count", "2"], "a\nb"),
    (&["count", "2x"], ""),
    (&["count", "x"], ""),
    (&["count", " +1"], "\n"),
    (&["count", "-1"], ""),
    (&["count", "99999999999999999999"], ""),
    (&["not"], ""),
    (&["not", "--crash"], ""),
    (&["not", "true"], ""),
    (&["not", "sh", "-c", "cat; echo e >&2; exit 3"], "text"),
    (&["not", "sh", "-c", "kill -KILL $$"], ""),
    (&["not", "sh", "-c", "exit 126"], ""),
    (&["not", "sh", "-c", "exit 127"], ""),
    (&["not", "no-such-program"], ""),
    (&["not", "--crash", "false"], ""),
    (&["not", "--crash", "sh", "-c", "echo $LLVM_DISABLE_CRASH_REPORT; kill -TERM $$"], ""),
    (&["split-file"], ""),
    (&["split-file", "in"], ""),
    (&["split-file", "in", "out", "more"], ""),
    (&["split-file", "missing", "out"], ""),
    (&["split-file", "in", "out"], ""),
    (&["split-file", "in", "out"], PARTS),
    (&["split-file", "in", "in"], PARTS),
    (&["split-file", "in", "/dev/null"], PARTS),
    (&["split-file", "in", "in/out"], PARTS),
    (&["split-file", "--no-leading-lines", "--", "-", "out"], PARTS),
    (&["split-file", "--leading-lines", "in", "out"], PARTS),
    (&["split-file", "--leading-lines", "in", "out"], "x\r\n;--- a\r\n1\r\n;--- b\r\n2"),
    (&["split-file", "in", "out"], "/--- a\n///--- b\n--- c\n;--- /d\n;---e\n"),
    (&["split-file", "in", "out"], ";--- a\n;--- \n;--- a\n//--- b \n"),
    (&["split-file", "in", "out"], ";--- \n"),
];

/// The exit status, both streams, and every file left behind.
type Effects = (Option<i32>, String, String, Vec<(PathBuf, Vec<u8>)>);

fn effects(program: &Path, argv: &[&str], input: &str) -> Effects {
    let scratch = Scratch::new();
    scratch.write("in", input);
    let mut command = Command::new(program);
    let finished = command.arg0(argv[0]).args(&argv[1..]).current_dir(scratch.path()).feed(input);
    let file = |path: PathBuf| {
        (path.strip_prefix(scratch.path()).unwrap().to_owned(), std::fs::read(&path).unwrap())
    };
    let files = support::files_below(scratch.path()).into_iter().map(file).collect();
    (finished.code, finished.stdout, finished.stderr, files)
}

#[test]
fn helpers_do_just_what_llvms_do() {
    let Some(tools) = support::llvm_tools() else { return };
    for (argv, input) in CALLS {
        let ours = effects(Path::new(support::BINARY), argv, input);
        assert_eq!(ours, effects(&tools.join(argv[0]), argv, input), "{argv:?} on {input:?}");
    }
}

#[test]
fn helpers_are_subcommands_too() {
    let scratch = Scratch::new();
    scratch.wavelit(["split-file", "-", "out"]).feed(PARTS).exits(0);
    assert_eq!(std::fs::read_to_string(scratch.path().join("out/d/b")).unwrap(), "2\n\n");
    scratch.wavelit(["split-file", "--odd"]).finish().exits(1).reports("Unknown command line");
    scratch.wavelit(["count", "2"]).feed("a\n").exits(1).reports("Expected 2 lines, got 1.");
    scratch.wavelit(["not", "false"]).finish().exits(0);
    scratch
        .wavelit(["not", "sh", "-c", "kill -KILL $$"])
        .finish()
        .exits(1)
        .reports("error: Killed");
}

#[test]
fn no_shell_takes_a_limit_of_a_spawned_filecheck_for_a_failure() {
    let scratch = Scratch::new();
    scratch.write("checks", "CHECK: {{(((a{255}){255}){255})}}\n");
    let check = "FileCheck %S/checks --input-file %S/checks";
    scratch.write("bash/wavelit.toml", "shell = 'bash'\n");
    let in_bash = check.replace("%S", "%S/..");
    scratch.write("bash/not.test", format!("RUN: X=1; not {in_bash}\n"));
    scratch.write("bash/or.test", format!("RUN: X=1; {in_bash} || true\nRUN: true\n"));
    scratch.write("bash/xfail.test", format!("XFAIL: *\nRUN: X=1; {in_bash}\n"));
    scratch.write("nested.test", format!("RUN: not sh -c '{check}'\n"));
    scratch.write("bash/fails.test", "RUN: X=1; echo a | not FileCheck %s\nCHECK: b\n");
    let mut command = scratch.wavelit(["run", "-v", "bash", "nested.test"]);
    let run = command.env("PATH", support::SYSTEM_PATH).finish().exits(1);
    run.prints("Unresolved: 4").prints("PASS: tests :: fails.test");
}
