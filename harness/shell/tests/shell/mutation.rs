//! Damaged lines and files never make the shell panic or hang.

use wavelit_shell::{Env, Outcome, Shell, reveal};

use crate::Fixture;

/// Pieces of lines. None has a slash or a dot, so that no damage can name a file outside the
/// test's folder.
const PIECES: &[&str] = &[
    "not ",
    "--crash ",
    "! ",
    "env ",
    "-u ",
    "-i ",
    "A=1 ",
    "echo ",
    "-e ",
    "-n ",
    "cat ",
    "-v ",
    "diff ",
    "-U",
    "-I",
    "-r ",
    "-wb ",
    "count ",
    "split-file ",
    "--leading-lines ",
    "cd ",
    "pushd ",
    "popd ",
    "export ",
    "umask ",
    "ulimit ",
    "mkdir ",
    "-p ",
    "rm ",
    ": ",
    "true ",
    "a ",
    "b ",
    "- ",
    "-- ",
    "1",
    "2",
    "99999999999999999999",
    "|",
    "||",
    "&",
    "&&",
    ";",
    ">",
    ">>",
    "<",
    ">&",
    "&>",
    "'",
    "\"",
    "\\",
    "\\x",
    "\\u12",
    "*",
    "?",
    "[",
    "]",
    "[!",
    "(",
    "$(",
    "`",
    " ",
    "\t",
    "\0",
    "é",
    "%{readfile:",
    "}",
    "\u{10fe20}",
    "\u{10feff}",
];

const FILE: &[u8] = b"\xef\xbb\xbfhead\r\n;--- x\n1\n\n//--- y\r\ncaf\xe9\n#--- z\n2";

fn cases(quick: u64) -> u64 {
    std::env::var("WAVELIT_TEST_SCALE").map_or(quick, |scale| quick * scale.parse::<u64>().unwrap())
}

fn damaged(random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = FILE[..random.usize(1..=FILE.len())].to_vec();
    for _ in 0..random.usize(..4) {
        let (from, to) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        bytes[to] = bytes[from];
    }
    bytes
}

#[test]
fn damaged_lines_get_an_outcome() {
    for seed in 0..cases(100) {
        let (fixture, mut random) = (Fixture::new(), fastrand::Rng::with_seed(seed));
        for name in ["a", "b"] {
            std::fs::write(fixture.folder.path().join(name), damaged(&mut random)).unwrap();
        }
        // No program can be found, so nothing is spawned.
        let env = Env::from_iter([("PATH", "nowhere")]);
        let whole = ["split-file a parts", "diff a b", "diff -U0 -b a b"].map(str::to_owned);
        let line = |_| (0..random.usize(1..9)).map(|_| *random.choice(PIECES).unwrap()).collect();
        for line in whole.into_iter().chain((0..100).map(line)) {
            let cwd = fixture.folder.path().to_owned();
            let record =
                Shell::new(&fixture.tools, cwd, env.clone(), &fixture.cancel).run_line(&line);
            assert!(
                !matches!(record.outcome, Outcome::Panicked(_)),
                "{}: {record:?}",
                reveal(&line)
            );
        }
    }
}

#[test]
fn a_very_long_line_needs_no_stack() {
    let line = ["not not true && "; 100_000].concat() + &["not "; 100_000].concat() + "true";
    assert_eq!(crate::run(&line).outcome, Outcome::Exited(0));
}
