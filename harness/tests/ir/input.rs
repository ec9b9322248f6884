//! Damaged, huge and oddly saved IR: a located error or the right answer, and never a crash.

use std::fs;
use std::sync::atomic::AtomicBool;

use fastrand::Rng;
use rayon::prelude::*;
use wavelit_analyzer::{Error, ErrorKind, Module, Options, Release, Rules};

use crate::support::{Finish, Finished, cases, corpus, files_below, repository, wavelit};

fn opt(source: impl AsRef<[u8]>) -> Finished {
    wavelit(["opt", "--llvm", "22", "-mtriple=amdgcn--", "-S", "-passes=print<uniformity>"])
        .feed(source)
}

/// Reads, analyzes and prints a source.
fn process(source: &[u8], rules: Rules, cancel: bool) -> Result<Vec<u8>, Error> {
    let (mut options, cancel) = (Options::default(), AtomicBool::new(cancel));
    options.rules = rules;
    options.triple = "amdgcn--".to_owned();
    let module = Module::parse(source, &options, &cancel)?;
    let mut out = Vec::new();
    for analysis in module.analyze() {
        let analysis = analysis?;
        analysis.write_llvm(&mut out);
        analysis.report()?;
    }
    module.write_llvm(&mut out).map(|()| out)
}

fn damage(source: &[u8], rng: &mut Rng) -> Vec<u8> {
    const NUMBERS: [&[u8]; 6] = [b"0", b"-1", b"1", b"64", b"4294967295", b"18446744073709551615"];
    let mut damaged = source.to_vec();
    for _ in 0..rng.usize(1..3) {
        let mut word = |text: &[u8]| {
            let start = rng.usize(..=text.len());
            let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric();
            start - text[..start].iter().rev().take_while(is_inside).count()
                ..start + text[start..].iter().take_while(is_inside).count()
        };
        let (place, other) = (word(&damaged), word(source));
        match rng.u8(..10) {
            0 => damaged.truncate(place.start),
            1 => damaged.insert(place.start, rng.u8(..)),
            2 => _ = damaged.drain(place.start..damaged.len().min(place.end + rng.usize(..40))),
            3 | 4 => _ = damaged.splice(place, NUMBERS[rng.usize(..NUMBERS.len())].iter().copied()),
            _ => _ = damaged.splice(place, source[other].iter().copied()),
        }
    }
    damaged
}

/// Our own examples, and upstream's if they are there, without their comments.
fn examples() -> Vec<Vec<u8>> {
    let upstream = corpus("upstream/llvm-22/llvm/test");
    let files =
        [repository("suites")].into_iter().chain(upstream).flat_map(|folder| files_below(&folder));
    let sources = files
        .filter(|file| file.extension().is_some_and(|it| it == "ll"))
        .map(|file| fs::read(file).unwrap());
    let code = |source: Vec<u8>| {
        let lines = source.split_inclusive(|&byte| byte == b'\n');
        lines.filter(|line| !line.starts_with(b";")).collect::<Vec<_>>().concat()
    };
    sources.map(code).filter(|code| code.len() < 8_000).collect()
}

#[test]
fn damaged_input_gets_a_located_error_or_an_answer() {
    let examples = examples();
    let language = fs::read(repository("suites/ir/Inputs/language.ll")).unwrap();
    let rules: Vec<_> =
        Release::ALL.iter().map(|&it| Rules::Llvm(it)).chain([Rules::default()]).collect();
    let is_accepted = |&seed: &u64| {
        let mut rng = Rng::with_seed(seed);
        let source =
            if rng.u8(..4) == 0 { &language } else { &examples[rng.usize(..examples.len())] };
        let (damaged, rules) = (damage(source, &mut rng), rules[rng.usize(..rules.len())]);
        let outcome = std::panic::catch_unwind(|| process(&damaged, rules, false));
        let outcome = outcome
            .unwrap_or_else(|_| panic!("seed {seed}:\n{}", String::from_utf8_lossy(&damaged)));
        outcome
            .inspect_err(|error| assert!(error.position.is_some(), "seed {seed}: {error}"))
            .is_ok()
    };
    let count = cases(20_000);
    let accepted = (0..count).into_par_iter().filter(is_accepted).count() as u64;
    assert!((count / 50..count / 2).contains(&accepted), "{accepted} of {count} were accepted");
}

#[test]
fn line_ends_and_encodings_do_not_matter() {
    let source = fs::read_to_string(repository("suites/ir/upgrades.ll")).unwrap();
    let expected = opt(&source).exits(0);
    let variants = [
        source.replace('\n', "\r\n").into_bytes(),
        [b"\xef\xbb\xbf", source.as_bytes()].concat(),
        source.trim_end().into(),
        [b"; caf\xe9\n", source.as_bytes()].concat(),
    ];
    for variant in variants {
        let actual = opt(variant).exits(0);
        assert_eq!((&actual.stdout, &actual.stderr), (&expected.stdout, &expected.stderr));
    }
    opt(b"@\"caf\xe9\" = global i8 0").exits(0).prints("@\"caf\\E9\" = global i8 0");
    opt("").exits(0).prints("target triple");
}

#[test]
fn deep_nesting_is_refused_by_name() {
    const DEPTH: usize = 100_000;
    let chain = |link: fn(usize) -> String| (0..DEPTH).map(link).collect::<String>();
    let sources = [
        format!("@g = external global {}", "[1 x ".repeat(DEPTH)),
        format!("@g = external global {}", "void (".repeat(DEPTH)),
        format!("@g = global i64 {}", "add (i64 ".repeat(DEPTH)),
        format!("!0 = {}", "!{".repeat(DEPTH)),
        format!("!0 = {}", "!DILocation(scope: ".repeat(DEPTH)),
        chain(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)) + &format!("%t{DEPTH} = type {{}}"),
        "%t0 = type i8\n".to_owned()
            + &chain(|n| format!("%t{} = type [1 x {{ %t{n}, %t{n} }}]\n", n + 1)),
    ];
    for source in sources {
        opt(source).exits(2).reports("nested more than 256 levels deep");
    }
}

#[test]
fn long_chains_need_no_stack() {
    const LENGTH: usize = 100_000;
    let chain = |link: fn(usize) -> String| (0..LENGTH).map(link).collect::<String>();
    let blocks =
        chain(|n| format!("b{n}:\n%v{} = add i32 %v{n}, 1\nbr label %b{}\n", n + 1, n + 1));
    opt(format!("define i32 @f(i32 %v0) {{\n{blocks}b{LENGTH}:\nret i32 %v{LENGTH}\n}}"))
        .exits(0)
        .reports("DIVERGENT:   ret i32 %v100000");
    let nodes = chain(|n| format!("!{n} = !{{!{}}}\n", n + 1));
    opt(format!("!list = !{{!0}}\n{nodes}!{LENGTH} = !{{}}")).exits(0).prints("!100000 = !{}");
}

#[test]
fn reading_stops_when_cancelled() {
    let error = process(b"declare void @f()", Rules::default(), true).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Cancelled);
}
