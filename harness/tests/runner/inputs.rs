//! Files as people save them, and trees with something wrong in them.

#[cfg(unix)]
use std::ffi::OsStr;
use std::io::Write;
#[cfg(unix)]
use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt, fs::symlink};

use super::*;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn line_ends_marks_and_latin_1_comments_change_nothing() {
    let files = [
        ("wavelit.toml", "features = ['a']\nversion = 1\n"),
        ("lit.local.cfg", "if True:\n    config.available_features.add('b')\n"),
        ("a.test", "# RUN: echo one \\\n# RUN: | FileCheck %s\n# CHECK: one\n# REQUIRES: a, b\n"),
    ];
    let variants: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| [b"# caf\xe9\n", text.as_bytes()].concat(),
    ];
    for resave in variants {
        let scratch = Scratch::new();
        files.iter().for_each(|(name, text)| drop(scratch.write(name, resave(text))));
        command(&scratch, ".").env("PATH", "").finish().gives(&[("a.test", "PASS")]);
    }
}

#[test]
fn utf_16_is_refused_by_name_and_never_passes() {
    let scratch =
        folder_of(&[("c.test", "XFAIL: *\nRUN: not FileCheck %s < %S/input\nCHECK-NOT: bad")]);
    scratch.write("input", utf16("\u{feff}bad\n"));
    scratch.write("a.test", utf16("\u{feff}RUN: true\n"));
    scratch.write("b.test", utf16("RUN: true\n"));
    let output = run(&scratch, ".").exits(1).prints("Unresolved: 3");
    assert_eq!(output.stdout.matches("UTF-16").count(), 3, "{}", output.stdout);
    scratch.write("wavelit.toml", utf16("\u{feff}llvm = 22\n"));
    run(&scratch, ".").exits(2).reports("wavelit.toml: the file is UTF-16");
}

#[cfg(unix)]
#[test]
fn an_odd_path_stays_one_word() {
    let test = "RUN: cat %s \"%s\" '%S/a.test' > %t\nRUN: FileCheck --input-file=%t %s\nCHECK-COUNT-3: {{^}}RUN: cat\n";
    let names: [&[u8]; 3] = ["o'dd $näme (1)".as_bytes(), b"100%s \"*\" [x]; a|b", b"caf\xe9"];
    for shell in ["internal", "bash"] {
        let scratch = folder_of(&[("wavelit.toml", &format!("shell = '{shell}'"))]);
        names.iter().for_each(|name| {
            drop(scratch.write(Path::new(OsStr::from_bytes(name)).join("a.test"), test))
        });
        run(&scratch, ".").exits(0).prints("Passed: 3");
    }
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_configured_tool_in_an_odd_folder_is_one_word() {
    let config = format!(
        "{LIT_CFG}config.substitutions.append(('%tool', os.path.join(os.path.dirname(__file__), 'my bin/tool')))"
    );
    let scratch = folder_of(&[("lit.cfg", &config), ("a.test", "RUN: %tool")]);
    write_program(&scratch, "my bin/tool", "");
    run(&scratch, ".").exits(0);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn so_is_the_suites_own_odd_folder_within_a_replacement() {
    let config = format!(
        "{LIT_CFG}here = os.path.dirname(__file__)\n\
         config.substitutions.append(('%copy', 'cp %s/a.test \"%s/new\"' % (here, here)))"
    );
    let test = "RUN: %copy\nRUN: diff %s %S/new";
    let scratch =
        folder_of(&[("o'dd $näme (1)/lit.cfg", &config), ("o'dd $näme (1)/a.test", test)]);
    run(&scratch, ".").gives(&[("a.test", "PASS")]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let scratch = folder_of(&[("t/sub/a.test", "RUN: true"), ("other/b.test", "RUN: true")]);
    for (target, link) in [
        ("..", "t/sub/up"),
        ("../other", "t/aside"),
        ("../t", "other/back"),
        ("self.test", "t/self.test"),
        ("gone", "t/dangling.test"),
    ] {
        symlink(target, scratch.path().join(link)).unwrap();
    }
    run(&scratch, "t")
        .exits(1)
        .gives(&[
            ("sub/a.test", "PASS"),
            ("aside/b.test", "PASS"),
            ("self.test", "UNRESOLVED"),
            ("dangling.test", "UNRESOLVED"),
        ])
        .reports("t/sub/up leads back to a folder above it")
        .prints("Too many levels of symbolic links");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_pipe_or_a_huge_file_is_refused_at_once() {
    let scratch = Scratch::new();
    Command::new("mkfifo").arg(scratch.path().join("pipe.test")).finish().exits(0);
    fs::File::create(scratch.path().join("huge.test")).unwrap().set_len(2 << 30).unwrap();
    run(&scratch, ".")
        .prints("not a regular file")
        .prints("limit of 1 GiB")
        .prints("Unresolved: 2");
}

#[cfg_attr(windows, ignore = "needs Unix's devices")]
#[test]
fn no_built_in_tool_reads_without_limit() {
    let scratch = folder_of(&[
        ("check.test", "RUN: not FileCheck %S/huge < %s"),
        ("input.test", "RUN: not FileCheck %s --input-file /dev/zero\nCHECK: x"),
        ("options.test", "RUN: not FileCheck @%S/huge"),
        ("opt.test", "XFAIL: *\nRUN: opt -passes='print<uniformity>' -disable-output %S/huge"),
        ("split.test", "RUN: not split-file %S/huge %t"),
    ]);
    let huge = scratch.path().join("huge");
    fs::File::create(&huge).unwrap().set_len(2 << 30).unwrap();
    let output = run(&scratch, ".").exits(1).prints("Unresolved: 5");
    assert_eq!(output.stdout.matches("limit of 512 MiB").count(), 5, "{}", output.stdout);
    scratch.wavelit(["split-file", "huge", "out"]).finish().exits(2).reports("limit of 2 GiB");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_built_in_tool_can_read_a_named_pipe() {
    let scratch = folder_of(&[
        ("fed.test", "RUN: mkfifo %t; echo a | tee %t | FileCheck %s -input-file %t\nCHECK: a"),
        ("late/wavelit.toml", "timeout = 1"),
        ("late/unfed.test", "RUN: mkfifo %t; not cat %t"),
    ]);
    run(&scratch, ".")
        .gives(&[("fed.test", "PASS"), ("late/unfed.test", "TIMEOUT")])
        .omits("left behind");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_file_that_cannot_be_written_whole_gives_no_verdict() {
    let scratch = folder_of(&[
        ("not.test", "RUN: not cat %S/large > %t"),
        ("xfail.test", "XFAIL: *\nRUN: cat %S/large > %t"),
        ("large", &"x".repeat(4096)),
    ]);
    wrapped(&scratch, &["sh", "-c", r#"trap '' XFSZ; ulimit -f 2; exec "$@""#, "sh"], ".")
        .finish()
        .gives(&[("not.test", "UNRESOLVED"), ("xfail.test", "UNRESOLVED")])
        .prints("not.test.tmp': File too large");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_full_disk_gives_no_verdict() {
    let scratch = folder_of(&[
        ("t/fills.test", "RUN: not sh -c 'cat /dev/zero > %t'"),
        (
            "t/short.test",
            "RUN: cp %s %t || true\nRUN: FileCheck %s --allow-empty < %t\nCHECK-NOT: cp",
        ),
        ("t/writes-nothing.test", "RUN: true"),
        ("disk/.keep", ""),
    ]);
    let mount = r#"mount -t tmpfs -o size=64k tmpfs disk && echo mounted && exec "$@""#;
    let wrapper = ["sh", "-c", r#"unshare -rm sh -c "$0" sh "$@""#, mount];
    let output = wrapped(&scratch, &wrapper, "-j1 --exec-root disk t").finish();
    if !output.stdout.starts_with("mounted") {
        // Many containers forbid it, so not even CI requires this test.
        let notice = "SKIPPED a_full_disk_gives_no_verdict: allow `unshare -rm` to run it";
        return writeln!(std::io::stderr(), "{notice}").unwrap();
    }
    output.exits(1).prints("disk/0/Output is full").gives(&[
        ("fills.test", "UNRESOLVED"),
        ("short.test", "UNRESOLVED"),
        ("writes-nothing.test", "PASS"),
    ]);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let config = format!("{LIT_CFG}config.test_exec_root = 'file/out'");
    let scratch =
        folder_of(&[("lit.cfg", &config), ("file", ""), ("a.test", "XFAIL: *\nRUN: echo > %t")]);
    run(&scratch, ".")
        .gives(&[("a.test", "UNRESOLVED")])
        .prints("cannot create")
        .reports("cannot save the test times");
}

#[cfg(unix)]
#[test]
fn what_cannot_be_read_is_unresolved_and_a_read_only_tree_runs() {
    let names = ["t/good.test", "t/secret.test", "t/shut/a.test"];
    let scratch = folder_of(&names.map(|name| (name, "RUN: echo > %t")));
    let set_modes = |modes: [u32; 3]| {
        for (name, mode) in ["t/secret.test", "t/shut", "t"].iter().zip(modes) {
            fs::set_permissions(scratch.path().join(name), fs::Permissions::from_mode(mode))
                .unwrap();
        }
    };
    let mut command = command(&scratch, "t");
    if rustix::process::getuid().is_root() {
        // Root may read anything, unless it gives up the capabilities for that.
        let Some(_) = program("setpriv") else { return };
        command =
            wrapped(&scratch, &["setpriv", "--bounding-set=-dac_override,-dac_read_search"], "t");
    }
    set_modes([0, 0, 0o555]);
    let output = command.finish();
    set_modes([0o755; 3]);
    output.exits(1).prints("Permission denied").gives(&[
        ("good.test", "PASS"),
        ("secret.test", "UNRESOLVED"),
        ("shut/", "UNRESOLVED"),
    ]);
}
