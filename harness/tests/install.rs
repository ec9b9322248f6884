//! What surrounds the commands: links, help, completions, closed pipes and `make corpus`.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{Finish, Scratch, files_below, program, repository, wavelit};

const COMMANDS: &str = "run bisect lint update merge analyze filecheck opt llc link completions";

#[cfg_attr(windows, ignore = "needs Unix's programs")]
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

#[cfg_attr(windows, ignore = "expects Unix's links")]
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

#[cfg_attr(windows, ignore = "needs Unix's devices")]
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
fn the_corpus_gets_the_listed_files_and_no_others() {
    let (Some(git), Some(python)) = (program("git"), program("python3")) else { return };
    let scratch = Scratch::new();
    for file in ["whole/a.ll", "sample/b.ll", "sample/c.ll", "version.cmake"] {
        scratch.write(format!("llvm/project/{file}"), file);
    }
    let commit = "-c user.name=t -c user.email=t@example.org commit -qm tree";
    for step in ["init -q", "add .", commit, "tag v1"] {
        let origin = scratch.path().join("llvm/project");
        Command::new(&git).args(step.split(' ')).current_dir(origin).finish().exits(0);
    }
    let list = "#\n[one llvm/project v1]\nversion.cmake\nwhole/\nsample:\n b.ll\n\
                [two llvm/project v1]\nsample:\n b.ll gone.ll\n";
    scratch.write("list.txt", list);
    let fetch = |tree| {
        let mut fetch = Command::new(&python);
        fetch.arg(repository("harness/tools/corpus.py")).args([".", tree, "--list=list.txt"]);
        fetch.arg(format!("--host=file://{}", scratch.path().display()));
        fetch.current_dir(scratch.path()).finish()
    };
    fetch("one").exits(0).prints("Fetching one");
    assert_eq!(fetch("one").exits(0).stdout, "");
    let tree = scratch.path().join("upstream/one");
    let expected = ["sample/b.ll", "version.cmake", "whole/a.ll"].map(|file| tree.join(file));
    assert_eq!(files_below(&tree), expected);
    fetch("two").exits(1).reports("lacks sample/gone.ll");
    assert!(!scratch.path().join("upstream/two").exists());
}
