//! Protected paths stay one literal word.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use wavelit_shell::{Dialect, Outcome, protect, reveal};

use crate::{Fixture, output};

const NAMES: [&[u8]; 7] = [
    "o'dd $näme (1)".as_bytes(),
    b"a\"b\\c`d`",
    b"*?[a]{b,c}~#!%s",
    b"a;b|c&d>e<f",
    b"tab\tnewline\nend\\",
    b"latin-1 \xe9",
    "no\u{a0}break \u{10fe20}".as_bytes(),
];

#[test]
fn a_path_is_one_word_in_any_quotes() {
    let forms = ["-@.x", "'-@.x'", "\"-@.x\"", "-'@'\".x\""];
    for name in NAMES {
        let word = protect(OsStr::from_bytes(name));
        // `$A` sends a line to the real bash.
        let ways = [(Dialect::Lit, ""), (Dialect::Bash, ""), (Dialect::Bash, "$A")];
        for (dialect, extra) in ways {
            let nested = (!extra.is_empty()).then_some("\"-$(printf %s @).x\"");
            for form in forms.into_iter().chain(nested) {
                let line = format!("env printf '<%s>' {} {extra}", form.replace('@', &word));
                let script = Fixture::new().shell().dialect(dialect).run_script(&[&line]);
                let printed = script.lines[0].commands[0].stdout.bytes();
                assert_eq!(*printed, [b"<-", name, b".x>"].concat(), "{}", reveal(&line));
            }
        }
    }
}

#[test]
fn a_path_is_no_pattern_in_a_glob() {
    for name in NAMES {
        let fixture = Fixture::new();
        let word = protect(OsStr::from_bytes(name));
        let lines = [
            format!("mkdir {word} && echo 1 > {word}/{word}.a && echo 2 > {word}/zeta.a"),
            format!("cat {word}/{word}* {word}/z*"),
        ];
        assert_eq!(output(fixture.shell().run_script(&lines)), "1\n2\n");
    }
}

#[test]
fn an_ordinary_path_is_left_alone() {
    assert_eq!(protect("/src/llvm-22/c++/näme_1.ll"), "/src/llvm-22/c++/näme_1.ll");
    assert_eq!(reveal(&format!("cat {0} '{0}'", protect("it's"))), r"cat it\'s 'it'\''s'");
}

#[test]
fn rm_removes_only_what_is_named() {
    let fixture = Fixture::new();
    let lines = ["mkdir kept && ln -s kept link", "rm -rf link '' && not rm kept", "ls"];
    assert_eq!(output(fixture.shell().run_script(&lines)), "kept\n");
    assert_eq!(fixture.shell().run_line("cd gone && mock 0").outcome, Outcome::Exited(127));
}
