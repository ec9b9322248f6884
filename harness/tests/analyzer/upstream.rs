//! The main job: upstream's uniformity tests, with no LLVM and no Python on PATH.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;

use super::listing::in_fixed_order;
use crate::support::{
    Finish, Finished, Scratch, cases, corpus, files_below, llvm_tools, program, repository, wavelit,
};

const DIRECTORY: &str = "llvm/test/Analysis/UniformityAnalysis";

fn run(path: &Path, options: &[&str]) -> Finished {
    wavelit(["run"]).args(options).arg(path).env("PATH", "").finish()
}

#[track_caller]
fn assert_all_pass(output: Finished, count: usize) -> Finished {
    let output = output.exits(0);
    assert_eq!(
        output.stdout.lines().filter(|line| line.starts_with("PASS: ")).count(),
        count,
        "{}",
        output.stdout
    );
    output.prints(&format!("Total Discovered Tests: {count}\n"))
}

fn tests_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    files_below(folder)
        .into_iter()
        .filter(|file| file.extension().is_some_and(|suffix| suffix == "ll" || suffix == "mir"))
}

#[test]
fn each_release_passes_its_own_directory_with_no_flags() {
    for (release, count) in [(21, 57), (22, 60), (24, 63)] {
        let Some(folder) = corpus(&format!("upstream/llvm-{release}/{DIRECTORY}")) else { return };
        assert_all_pass(run(&folder, &[]), count).prints(&format!("LLVM {release}"));
    }
}

#[test]
fn release_22_fails_eleven_of_the_tests_of_21() {
    let Some(folder) = corpus(&format!("upstream/llvm-21/{DIRECTORY}")) else { return };
    run(&folder, &["--llvm", "22"]).exits(1).prints("Failed Tests (11)");
}

#[test]
fn the_mission_tests_pass_under_their_releases() {
    let Some(mission) = corpus("mission") else { return };
    for (release, count) in [("16", 1), ("22", 1), ("23", 2)] {
        assert_all_pass(run(&mission.join(format!("llvm-{release}")), &["--llvm", release]), count);
    }
    assert_all_pass(run(&mission.join("legacy"), &[]), 1);
}

#[test]
fn our_own_suites_pass() {
    let output = wavelit(["run"]).arg(repository("suites")).finish().exits(0);
    assert!(output.stdout.lines().filter(|line| line.starts_with("PASS: ")).count() >= 40);
}

#[test]
fn files_as_people_save_them_give_the_same_verdicts() {
    let Some(folder) = corpus(&format!("upstream/llvm-22/{DIRECTORY}")) else { return };
    type Resave = fn(String, &str) -> Vec<u8>;
    let variants: [(&str, Resave); 5] = [
        ("crlf", |text, _| text.replace('\n', "\r\n").into()),
        ("bom", |text, _| format!("\u{feff}{text}").into()),
        ("unterminated", |text, _| text.trim_end().into()),
        ("latin-1", |text, comment| [comment.as_bytes(), b" caf\xE9\n", text.as_bytes()].concat()),
        ("o'dd $näme (1)", |text, _| text.into()),
    ];
    let scratch = Scratch::new();
    for (name, resave) in variants {
        let copy = scratch.copy(&folder, name);
        for test in tests_in(&copy) {
            let comment = if test.extension().unwrap() == "mir" { "#" } else { ";" };
            fs::write(&test, resave(fs::read_to_string(&test).unwrap(), comment)).unwrap();
        }
        assert_all_pass(run(&copy, &["--llvm", "22"]), 60);
    }
}

/// Edits that a developer might make, which change what is divergent or break the program.
const EDITS: &[(&str, &str)] = &[
    ("workitem.id.x", "workgroup.id.x"),
    ("workitem.id.x", "workitem.id.y"),
    ("amdgpu_kernel ", ""),
    ("amdgpu_kernel", "amdgpu_ps"),
    ("amdgpu_ps", "amdgpu_kernel"),
    ("ptx_kernel ", ""),
    (" inreg", ""),
    ("addrspace(1)", "addrspace(5)"),
    ("addrspace 1", "addrspace 5"),
    ("%tid", "%a"),
    ("%div.cond", "%uni.cond"),
    ("%uni.cond", "%div.cond"),
    ("i32", "i64"),
    ("s32", "s64"),
    (" add ", " sub "),
    ("G_ADD", "G_SUB"),
    ("icmp slt", "icmp eq"),
    ("=s", "=v"),
    ("$vgpr0", "$sgpr0"),
    ("$sgpr0", "$vgpr0"),
    ("vgpr_32", "sgpr_32"),
    ("%bb.1", "%bb.2"),
    ("%0", "%1"),
    ("%2", "%3"),
    (", implicit $exec", ""),
];

/// Edits the program, on one line or on all, or drops a line of it. Comments stay as they are.
fn edit(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let code: Vec<_> = (0..lines.len())
        .filter(|&at| !lines[at].trim().is_empty() && !lines[at].trim().starts_with([';', '#']))
        .collect();
    let applicable: Vec<_> =
        EDITS.iter().filter(|(old, _)| code.iter().any(|&at| lines[at].contains(old))).collect();
    match rng.choice(applicable).filter(|_| rng.usize(..5) > 0) {
        None => lines[rng.choice(code).unwrap()].clear(),
        Some((old, new)) => {
            let mut places: Vec<_> =
                code.into_iter().filter(|&at| lines[at].contains(old)).collect();
            if rng.bool() {
                places = vec![rng.choice(places).unwrap()];
            }
            places.into_iter().for_each(|at| lines[at] = lines[at].replace(old, new));
        }
    }
    lines.join("\n") + "\n"
}

fn verdicts(output: &str) -> BTreeMap<&str, &str> {
    output
        .lines()
        .filter_map(|line| {
            let (code, rest) = line
                .split_once(": ")
                .filter(|(code, _)| code.bytes().all(|byte| byte.is_ascii_uppercase()))?;
            Some((rest.split_once(" :: ")?.1.split_once(" (")?.0, code))
        })
        .collect()
}

#[test]
fn edited_tests_pass_and_fail_as_under_lit_and_llvm_22() {
    let (Some(corpus), Some(llvm), Some(lit)) = (corpus(""), llvm_tools(), program("lit-22"))
    else {
        return;
    };
    let scratch = Scratch::new();
    let mut rng = Rng::with_seed(0);
    for (number, test) in tests_in(&corpus.join("upstream/llvm-22").join(DIRECTORY)).enumerate() {
        let text = fs::read_to_string(&test).unwrap();
        for round in 0..cases(8) {
            scratch.write(
                format!("edited/{number}-{round}-{}", test.file_name().unwrap().display()),
                edit(&text, &mut rng),
            );
        }
    }
    let folder = scratch.path().join("edited");
    let ours = run(&folder, &["--llvm", "22"]).exits(1).stdout;
    let mut reference = Command::new(lit);
    reference.arg(repository("harness/tools/reference")).arg(format!("-Dtools={}", llvm.display()));
    reference.arg(format!("-Dtests={}", folder.display()));
    let theirs = reference.env("TMPDIR", scratch.path()).finish().exits(1).stdout;

    let (ours, theirs) = (verdicts(&ours), verdicts(&theirs));
    assert_eq!((ours.len() as u64, theirs.len() as u64), (60 * cases(8), 60 * cases(8)));
    assert!(theirs.values().filter(|&&code| code == "PASS").count() * 10 > theirs.len());
    for (name, code) in ours.iter().filter(|(name, code)| theirs[*name] != **code) {
        let test = folder.join(name);
        let text = fs::read_to_string(&test).unwrap();
        assert!(
            differs_only_in_hash_order(&test, code, &llvm),
            "{code}, but not under lit:\n{text}"
        );
    }
}

/// Whether `opt` prints our analysis apart from the order of its lists, and LLVM's FileCheck gives
/// ours our verdict. That order follows pointer hashes, so under LLVM the verdict varies.
fn differs_only_in_hash_order(test: &Path, code: &str, llvm: &Path) -> bool {
    let text = fs::read_to_string(test).unwrap();
    let Some((_, command)) = text.split_once("RUN: opt ") else { return false };
    let words = command.split_whitespace().take_while(|&word| word != "2>&1");
    let arguments: Vec<_> =
        words.filter(|&word| word != "%s").map(|word| word.replace('\'', "")).collect();
    let ours = wavelit(["opt", "--llvm", "22"]).args(&arguments).arg(test).finish().exits(0).stderr;
    let theirs = Command::new(llvm.join("opt")).args(&arguments).arg(test).finish();
    let checked = Command::new(llvm.join("FileCheck")).arg(test).feed(&ours);
    theirs.code == Some(0)
        && in_fixed_order(&theirs.stderr) == in_fixed_order(&ours)
        && (checked.code == Some(0)) == (code == "PASS")
}
