//! The real binary: its command line, its streams, and files as people save them.

use std::io::Seek;
use std::process::{Command, Stdio};

use crate::support::{BINARY, Finish, Finished, Scratch, corpus, wavelit};

fn check(options: &[&str], checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>) -> Finished {
    let scratch = Scratch::new();
    scratch.write("o'dd $näme (1)/check", checks);
    scratch.wavelit(["filecheck", "o'dd $näme (1)/check"]).args(options).feed(input)
}

#[test]
fn options_take_one_dash_or_two_and_joined_or_separate_values() {
    for options in [
        &["-check-prefix=A", "-ignore-case"][..],
        &["--check-prefix", "A", "--ignore-case=true"],
        &["-check-prefixes", "A,B", "-allow-unused-prefixes", "-ignore-case=1", "-vvv"],
    ] {
        check(options, "A: word\n", "WORD\n").exits(0);
    }
    check(&["-check-prefix=A", "-ignore-case", "-ignore-case=0"], "A: word\n", "WORD\n").exits(1);
}

#[test]
fn a_wrong_option_is_named() {
    check(&["--check-prefx=A"], "CHECK: a\n", "a\n")
        .exits(1)
        .reports("Unknown command line argument '--check-prefx=A'")
        .reports("Did you mean '--check-prefix=A'?");
    check(&["--input-file"], "CHECK: a\n", "a\n").exits(1).reports("requires a value");
    check(&["second"], "CHECK: a\n", "a\n").exits(1).reports("Too many positional arguments");
}

#[test]
fn a_malformed_check_file_is_reported_without_reading_the_input() {
    let scratch = Scratch::new();
    let mut input = std::fs::File::open(scratch.write("input", "a\n")).unwrap();
    let mut command = wavelit(["filecheck"]);
    command.arg(scratch.write("check", "CHECK: {{(}}\n")).stdin(input.try_clone().unwrap());
    assert_eq!(command.output().unwrap().status.code(), Some(2));
    assert_eq!(input.stream_position().unwrap(), 0);
}

#[test]
fn options_come_from_the_environment_and_from_response_files() {
    let scratch = Scratch::new();
    scratch.write("check", "A: [[X]] [[Y]]\n");
    scratch.write("options", "\u{FEFF}-DY=\"c d\"\r\n--implicit-check-not @main\r\n");
    scratch.write("loop", "@loop");
    let mut command = scratch.wavelit(["filecheck", "check", "@options"]);
    command.env("FILECHECK_OPTS", "-check-prefix A '-DX=a b'");
    command.feed("a b c d\n").exits(0);
    command.feed("a b c d @main\n").exits(1).reports("excluded string found");
    scratch.wavelit(["filecheck", "@loop"]).finish().exits(1).reports("response files");
}

#[test]
fn help_has_an_example_and_every_option() {
    let help = wavelit(["filecheck", "--help"]).finish().exits(0);
    help.prints("| wavelit filecheck").prints("--comment-prefixes").prints("FILECHECK_OPTS");
    wavelit(["filecheck", "-version"]).finish().exits(0).prints(env!("CARGO_PKG_VERSION"));
}

#[cfg(unix)]
#[test]
fn a_link_named_filecheck_is_the_command() {
    let scratch = Scratch::new();
    let link = scratch.path().join("FileCheck");
    std::os::unix::fs::symlink(BINARY, &link).unwrap();
    let mut command = Command::new(&link);
    command.arg(scratch.write("check", "CHECK: a\n")).env_remove("FILECHECK_OPTS");
    command.feed("a\n").exits(0);
    command.feed("b\n").exits(1);
    command.finish().exits(2).reports(&format!("FileCheck command line:  {} ", link.display()));
}

#[test]
fn files_are_read_as_people_save_them() {
    let input = "heading\n\nbody\n";
    for checks in [
        &b"CHECK: heading\r\nCHECK-EMPTY:\r\nCHECK-NEXT: body{{$}}\r\n"[..],
        b"\xEF\xBB\xBFCHECK: heading\nCHECK-EMPTY:\n",
        b"; caf\xE9\nCHECK: heading\nCHECK-EMPTY:\n",
        b"CHECK: heading\nCHECK-EMPTY:",
        b"CHECK: heading\nCHECK-EMPTY:\nCOM:",
    ] {
        check(&[], checks, input).exits(0);
        check(&[], checks, input.replace('\n', "\r\n")).exits(0);
        check(&[], checks, "heading\nbody\n").exits(1);
    }
    check(&[], "CHECK: a\nCHECK-NOT:", "a\n").exits(2).reports("found empty check string");
    check(&[], b"CHECK: caf\xE9{{$}}", b"caf\xE9").exits(0);
}

#[test]
fn utf16_is_refused_by_name() {
    let encodings: [fn(u16) -> [u8; 2]; 2] = [u16::to_le_bytes, u16::to_be_bytes];
    for (encode, mark) in encodings.into_iter().flat_map(|it| [(it, "\u{FEFF}"), (it, "")]) {
        let utf16 = |text| format!("{mark}{text}").encode_utf16().flat_map(encode).collect();
        let (input, checks): (Vec<u8>, Vec<u8>) = (utf16("error\n"), utf16("CHECK: a\n"));
        check(&[], "CHECK-NOT: error\n", input).exits(2).reports("'<stdin>' is encoded in UTF-16");
        check(&[], checks, "a\n").exits(2).reports("check' is encoded in UTF-16");
    }
}

#[test]
fn unreadable_and_oversized_files_are_named() {
    check(&["--input-file=."], "CHECK: a\n", "").exits(2).reports("Could not open input file '.'");
    wavelit(["filecheck", "absent"]).finish().exits(2).reports("open check file 'absent'");
    let scratch = Scratch::new();
    std::fs::File::create(scratch.path().join("huge")).unwrap().set_len(3 << 30).unwrap();
    scratch
        .wavelit(["filecheck", "huge"])
        .finish()
        .exits(2)
        .reports("larger than the limit of 2 GiB");
}

#[test]
fn a_closed_pipe_leaves_the_verdict_alone() {
    let scratch = Scratch::new();
    scratch.write("check", "CHECK: absent\n");
    scratch.write("input", "line\n".repeat(50_000));
    let mut command =
        scratch.wavelit(["filecheck", "check", "-input-file=input", "-dump-input=always"]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stderr.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn directives_that_llvm_skips_are_skipped() {
    check(&[], "CHECK: basket:\nCHECK-NEXT-COUNT-4: plum\n", "basket:\npear\n").exits(0);
    check(&[], "; CHECK: on\n; CHECK-NOT smoke\n; CHECK: off\n", "on\nsmoke\noff\n").exits(0);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn upstreams_own_tests_get_lits_result() {
    let Some(tests) = corpus("upstream/llvm-22/llvm/test/FileCheck") else { return };
    let summary = wavelit(["run"]).arg(tests).finish().exits(0).stdout;
    let count =
        |name| summary.lines().find(|line| line.trim().starts_with(name)).unwrap_or_default();
    assert!(count("Passed").contains(": 77 "), "{summary}");
    assert!(count("Expectedly Failed").contains(" 1 "), "{summary}");
}
