//! What surrounds the commands: links, help, completions, closed pipes and `make upstream`.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{BINARY, Finish, Scratch, program, repository, wavelit};

const COMMANDS: &str = "run bisect lint update merge analyze filecheck opt llc link completions";

#[test]
fn links_answer_to_llvms_names() {
    let scratch = Scratch::new();
    scratch.wavelit(["link", "bin"]).finish().exits(0);
    let linked = |name: &str| Command::new(scratch.path().join("bin").join(name));
    let test = scratch.write("tests/echo.test", "RUN: echo plum | FileCheck %s\nCHECK: plum\n");
    linked("FileCheck").arg(&test).feed("pear\n").exits(1);
    linked("not").arg("false").finish().exits(0);
    linked("count").arg("2").feed("a\nb\n").exits(0);
    linked("lit").arg(&test).finish().exits(0).prints("PASS: ");
    linked("llvm-lit").arg(&test).finish().exits(0).prints("PASS: ");
    linked("split-file")
        .arg(scratch.write("parts", "#--- a\nfirst\n"))
        .arg(scratch.path().join("out"))
        .finish()
        .exits(0);
    assert_eq!(fs::read_to_string(scratch.path().join("out/a")).unwrap(), "first\n");
    scratch.wavelit(["link", "bin"]).finish().exits(0);
}

#[test]
fn python_can_start_lit_as_llvms_cmake_does() {
    let Some(python) = program("python3") else { return };
    let scratch = Scratch::new();
    scratch.wavelit(["link", "bin"]).finish().exits(0);
    let test = scratch.write("tests/a.test", "RUN: true\n");
    let mut lit = Command::new(python);
    lit.arg(scratch.path().join("bin/llvm-lit.py")).arg("-sv").arg(test);
    lit.finish().exits(0).prints("Passed: 1");
    scratch.write("other/llvm-lit.py", "mine");
    scratch.wavelit(["link", "other"]).finish().exits(2).reports("other/llvm-lit.py");
}

#[test]
fn linking_overwrites_nothing() {
    let scratch = Scratch::new();
    let theirs = scratch.write("bin/count", "mine");
    scratch.wavelit(["link", "bin"]).finish().exits(2).reports("already exist: bin/count");
    assert_eq!(fs::read_to_string(theirs).unwrap(), "mine");
    assert_eq!(fs::read_dir(scratch.path().join("bin")).unwrap().count(), 1);
}

#[test]
fn every_command_has_help_with_an_example() {
    let overview = wavelit(["--help"]).finish().exits(0).prints("Example");
    for command in COMMANDS.split(' ') {
        assert!(overview.stdout.contains(&format!("\n  {command} ")), "{command}");
        wavelit([command, "--help"]).finish().exits(0).prints("Example");
    }
    wavelit(["--version"]).finish().exits(0).prints(concat!("wavelit ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn completions_name_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        wavelit(["completions", shell]).finish().exits(0).prints("against-llvm");
    }
}

#[test]
fn no_color_wins_over_a_forced_terminal() {
    let mut analyze = wavelit(["analyze"]);
    analyze
        .arg(repository("suites/control-flow/diamond.ll"))
        .env_remove("NO_COLOR")
        .env("CLICOLOR_FORCE", "1");
    assert!(analyze.finish().stdout.contains('\x1b'));
    assert!(!analyze.env("NO_COLOR", "1").finish().exits(0).stdout.contains('\x1b'));
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_an_error() {
    let test = "suites/control-flow/diamond.ll";
    for command in [
        &["analyze", "docs/search.ll"][..],
        &["opt", "-S", test],
        &["run", test],
        &["completions", "bash"],
        &["opt", "--help"],
    ] {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let [closed, full] = [Stdio::from(closed), Stdio::from(full)].map(|stdout| {
            wavelit(command).current_dir(repository("")).stdout(stdout).output().unwrap()
        });
        assert_eq!(String::from_utf8_lossy(&closed.stderr), "", "{command:?}");
        assert_eq!(full.status.code(), Some(2), "{command:?}");
        assert!(String::from_utf8_lossy(&full.stderr).contains("No space left"), "{command:?}");
    }
}

#[test]
fn make_upstream_checks_out_only_the_directory_and_runs_it_as_its_release() {
    let (Some(git), Some(make)) = (program("git"), program("make")) else { return };
    let scratch = Scratch::new();
    scratch.copy(&repository("suites/cycles"), "origin/llvm/test/Analysis/UniformityAnalysis");
    scratch.write("origin/cmake/Modules/LLVMVersion.cmake", "set(LLVM_VERSION_MAJOR 22)\n");
    scratch.write("origin/clang/README", "not wanted\n");
    for step in [
        "init -q",
        "add .",
        "-c user.name=t -c user.email=t@example.org commit -qm tree",
        "tag llvmorg-22.1.0",
    ] {
        Command::new(&git)
            .args(step.split(' '))
            .current_dir(scratch.path().join("origin"))
            .finish()
            .exits(0);
    }
    let mut upstream = Command::new(make);
    upstream.current_dir(scratch.path()).arg("--file").arg(repository("Makefile"));
    upstream.args(["--assume-old=build", "upstream", &format!("WAVELIT={BINARY}")]);
    upstream.arg(format!("UPSTREAM_URL=file://{}/origin", scratch.path().display()));
    for _first_and_cached in 0..2 {
        upstream.finish().exits(0).prints("PASS: ").prints("LLVM 22");
    }
    assert!(!scratch.path().join(".upstream/llvmorg-22.1.0/clang").exists());
}
