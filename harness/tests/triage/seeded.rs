//! Breaks directives at random, and sees whether `bisect` names exactly those.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use super::{json, on_saved};
use crate::support::{self, Finish, Scratch};

const BROKEN_PER_TEST: usize = 3;
const LEAST_DIRECTIVES: usize = 8;

static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bCHECK(-NEXT|-SAME|-DAG|-LABEL|-NOT|-EMPTY)?: *(.*)").unwrap());
/// A regex, a variable, or else a word.
static PIECE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{.*?\}\}|\[\[.*?\]\]+|(\w+)").unwrap());

/// Makes a pattern unmatchable in one of four ways, the last of which leaves no likeness at all.
fn damage(pattern: &str, random: &mut Rng) -> String {
    let words: Vec<_> =
        PIECE.captures_iter(pattern).filter_map(|piece| Some(piece.get(1)?.range())).collect();
    let noise = format!("zq{}", random.u32(..1000));
    let Range { start, end } = random.choice(words).unwrap_or(0..0);
    match random.u8(..4) {
        0 => format!("{}{noise}{}", &pattern[..end], &pattern[end..]),
        1 => format!("{}{noise}{}", &pattern[..start], &pattern[end..]),
        2 => format!("{pattern} {noise}"),
        // Dropping a definition would make its uses wrong too.
        _ if pattern.contains("[[") => format!("{noise} {pattern}"),
        _ => noise,
    }
}

/// The test with three positive directives broken, and their lines. A label is among them half the time.
fn break_three(text: &str, random: &mut Rng) -> Option<(String, BTreeSet<u64>)> {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let is_live =
        |line: &str| !line.contains("RUN:") && !line.contains("COM:") && !line.contains("-CHECK");
    let directives = text.lines().enumerate().filter(|(_, line)| is_live(line));
    let mut directives: Vec<_> =
        directives.filter_map(|(index, line)| Some((index, DIRECTIVE.captures(line)?))).collect();
    let total = directives.len();
    let suffix =
        |found: &regex::Captures| found.get(1).map_or("", |suffix| suffix.as_str()).to_owned();
    directives.retain(|(_, found)| !["-NOT", "-EMPTY"].contains(&&*suffix(found)));
    if total < LEAST_DIRECTIVES || directives.len() < BROKEN_PER_TEST {
        return None;
    }
    random.shuffle(&mut directives);
    if let Some(label) =
        directives.iter().position(|(_, found)| suffix(found) == "-LABEL").filter(|_| random.bool())
    {
        directives.swap(0, label);
    }
    for (index, found) in &directives[..BROKEN_PER_TEST] {
        let pattern = found.get(2).unwrap();
        lines[*index].replace_range(pattern.range(), &damage(pattern.as_str().trim_end(), random));
    }
    let broken = directives[..BROKEN_PER_TEST].iter().map(|(index, _)| *index as u64 + 1);
    Some((lines.join("\n") + "\n", broken.collect()))
}

/// Whether every `CHECK` line of a test is read by some RUN line.
fn uses_check(text: &str) -> bool {
    let calls = text.lines().filter(|line| line.contains("RUN:") && line.contains("FileCheck"));
    let names_check = |line: &str| line.split(['=', ',', ' ']).any(|word| word == "CHECK");
    calls.into_iter().any(|line| !line.contains("check-prefix") || names_check(line))
}

/// Asserts that one `bisect` names exactly the broken lines in 95% of the tests that could run.
#[expect(clippy::print_stdout, reason = "the figures are shown with --nocapture")]
fn assert_accuracy(name: &str, tests: &[PathBuf], rounds: u64, options: &[&str]) {
    let (scratch, mut expected) = (Scratch::new(), BTreeMap::new());
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        for (index, test) in tests.iter().enumerate() {
            let text = fs::read_to_string(test).unwrap_or_default();
            let Some((text, lines)) = break_three(&text, &mut random).filter(|_| uses_check(&text))
            else {
                continue;
            };
            let file = format!("{seed}/{index}/{}", test.file_name().unwrap().display());
            scratch.write(&file, text);
            expected.insert(file, lines);
        }
    }
    let report =
        json(&scratch.wavelit(["bisect", ".", "--format=json"]).args(options).finish().exits(1));
    let mut named = BTreeMap::<_, BTreeSet<_>>::new();
    for failure in report["failures"].as_array().unwrap() {
        named
            .entry(failure["test"].as_str().unwrap())
            .or_default()
            .insert(failure["line"].as_u64().unwrap());
    }
    for test in
        report["tests"].as_array().unwrap().iter().filter(|test| test["result"] == "unsupported")
    {
        expected.remove(test["file"].as_str().unwrap());
    }
    let wrong: Vec<_> =
        expected.iter().filter(|(file, lines)| named.get(file.as_str()) != Some(lines)).collect();
    let (total, right) = (expected.len(), expected.len() - wrong.len());
    println!("{name}: exactly the three broken lines in {right} of {total} tests");
    for (file, lines) in &wrong {
        println!("  {file}: broke {lines:?}, named {:?}", named.get(file.as_str()));
    }

    assert!(total >= 20 && 100 * right >= 95 * total, "see {}", scratch.keep().display());
}

fn tests_below(folder: &Path) -> Vec<PathBuf> {
    let is_test =
        |file: &PathBuf| file.extension().is_some_and(|suffix| suffix == "ll" || suffix == "mir");
    support::files_below(folder).into_iter().filter(is_test).collect()
}

#[test]
fn names_three_broken_directives_in_the_uniformity_tests() {
    for release in ["21", "22", "24"] {
        let path = format!("upstream/llvm-{release}/llvm/test/Analysis/UniformityAnalysis");
        let Some(folder) = support::corpus(&path) else { return };

        assert_accuracy(&path, &tests_below(&folder), support::cases(2), &["--llvm", release]);
    }
}

#[test]
fn names_three_broken_directives_in_instcombine_with_the_real_opt() {
    let path = "upstream/llvm-22/llvm/test/Transforms/InstCombine";
    let (Some(folder), Some(tools)) = (support::corpus(path), support::llvm_tools()) else {
        return;
    };
    assert_accuracy(
        path,
        &tests_below(&folder),
        support::cases(1),
        &["--tools", tools.to_str().unwrap()],
    );
}

/// Random directives on random output: all three commands agree with FileCheck, and none panics.
#[test]
fn random_checks_get_filechecks_verdict_and_no_false_repair() {
    const KINDS: [&str; 10] =
        ["", "", "", "-NEXT", "-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-COUNT-2"];
    const PIECES: [&str; 14] = [
        "add ",
        "sub ",
        "%x ",
        "é",
        "1",
        ", ",
        "{{.*}}",
        "{{^}}",
        "{{$}}",
        "[[V:[a-z]*]]",
        "[[V]]",
        "[[#N:]]",
        "[[#N+1]]",
        "{{[[:space:]]}}",
    ];
    const MALFORMED: [&str; 6] = ["{{(}}", "{{", "[[V:*]]", "[[a b]]", "[[#N+]]", "[[V:]x]]"];
    const WORDS: [&str; 10] = ["add ", "sub ", "%x ", "é", "1", "2", ", ", "\n", "\n", "\r"];
    const OPTIONS: [&str; 6] = [
        "--allow-empty",
        "--match-full-lines",
        "--strict-whitespace",
        "--ignore-case",
        "--enable-var-scope",
        "--implicit-check-not=sub",
    ];
    let scratch = Scratch::new();
    for seed in 0..support::cases(120) {
        let mut random = Rng::with_seed(seed);
        let mut checks = "CHECK: add\n".to_owned();
        for _ in 0..random.usize(1..8) {
            let kind = random.choice(KINDS).unwrap();
            let length = random.usize(1..5);
            let choices = if kind == "-LABEL" { &PIECES[..9] } else { &PIECES };
            let piece = |_| {
                let choices = if random.u8(..50) == 0 { &MALFORMED[..] } else { choices };
                *random.choice(choices).unwrap()
            };
            let pattern: String = (0..length).map(piece).collect();
            checks += &if random.u8(..20) == 0 {
                "CHECK-EMPTY:\n".to_owned()
            } else {
                format!("CHECK{kind}: {pattern}\n")
            };
        }
        let input: String =
            (0..random.usize(1..60)).map(|_| random.choice(WORDS).unwrap()).collect();
        let option = random.choice(OPTIONS).unwrap();
        let passes =
            || scratch.wavelit(["filecheck", "check.txt", option]).feed(&input).code == Some(0);
        let context = format!("seed {seed}, {option}\n{checks}{input:?}");

        let bisected = on_saved(&scratch, "bisect", &checks, &input, &[option]);
        assert_eq!(bisected.code, Some(i32::from(!passes())), "{context}\n{bisected:?}");
        assert_eq!(bisected.stdout.contains("check.txt:"), bisected.code == Some(1), "{context}");
        let linted = on_saved(&scratch, "lint", &checks, &input, &[option]);
        assert!(matches!(linted.code, Some(0 | 1)), "{context}\n{linted:?}");
        let updated = on_saved(&scratch, "update", &checks, &input, &[option, "--write"]);
        assert_eq!(updated.code, Some(i32::from(!passes())), "{context}\n{updated:?}");
    }
}
