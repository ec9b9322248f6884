//! Compares `wavelit llc` with LLVM 22's `llc`.

use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use regex::Regex;

use super::{PRINT_UNIFORMITY, mir_files};
use crate::analyzer::listing::{assert_only_known, first_difference, in_fixed_order};
use crate::support::{Finish, Finished, Scratch, cases, corpus, llvm_tools, repository, wavelit};

/// The files of `CodeGen/AMDGPU` whose bodies we write differently, and why.
const KNOWN_DIFFERENCES: &[(&str, &str)] = &[
    ("GlobalISel/inst-select-amdgcn.reloc.constant.mir", PRINTS_ADDRESS),
    ("regcoalesce-dbg.mir", PRINTS_ADDRESS),
    ("vgpr-spill-dead-frame-in-dbg-value.mir", PRINTS_ADDRESS),
];
const PRINTS_ADDRESS: &str = "LLVM prints the address of metadata that the IR does not reach";

/// The first `-mtriple`, `-mcpu` and `-mattr` of a test's first RUN line.
fn target_options(text: &str) -> Vec<&str> {
    let run = text.lines().find(|line| line.contains("RUN:")).unwrap_or_default();
    let option = |name| run.split_whitespace().find(|word| word.starts_with(name));
    let triple = option("-mtriple=").or(Some("-mtriple=amdgcn--"));
    [triple, option("-mcpu="), option("-mattr=")].into_iter().flatten().collect()
}

pub(super) fn real_llc(tools: &Path) -> Command {
    let mut command = Command::new(tools.join("llc"));
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
    command
}

/// LLVM's result, and ours.
fn run_both(tools: &Path, file: &Path, options: &[&str]) -> [Finished; 2] {
    [real_llc(tools), wavelit(["llc", "--llvm", "22"])]
        .map(|mut command| command.args(options).args(PRINT_UNIFORMITY).arg(file).finish())
}

fn bodies(module: &str) -> Vec<&str> {
    module.split("\nbody:").skip(1).filter_map(|rest| rest.split("\n...").next()).collect()
}

/// Asserts that the analysis is the same, and says whether LLVM accepted the file.
#[track_caller]
fn assert_same_analysis([theirs, ours]: &[Finished; 2], file: &Path) -> bool {
    let file = file.display();
    assert_eq!(
        ours.code == Some(0),
        theirs.code == Some(0),
        "{file}:\n{}\n{}",
        theirs.stderr,
        ours.stderr
    );
    if theirs.code != Some(0) {
        return false;
    }
    // LLVM prints the address of metadata that the IR does not reach.
    let text = |run: &Finished| match theirs.stderr.contains("<0x") {
        true => Regex::new(r"<0x\w+>|!\d+").unwrap().replace_all(&run.stderr, "!").into_owned(),
        false => run.stderr.clone(),
    };
    assert_eq!(in_fixed_order(&text(ours)), in_fixed_order(&text(theirs)), "{file}");
    true
}

#[test]
fn upstream_codegen_tests_are_analyzed_as_by_llvm() {
    let folder = corpus("upstream/llvm-22/llvm/test/CodeGen/AMDGPU");
    let (Some(folder), Some(tools)) = (folder, llvm_tools()) else { return };
    let (mut accepted, mut differences) = (0, Vec::new());
    for file in mir_files(&folder) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        let runs = run_both(&tools, &file, &target_options(&text));
        if assert_same_analysis(&runs, &file) {
            accepted += 1;
            let [theirs, ours] = runs.each_ref().map(|run| bodies(&run.stdout).concat());
            let name = file.strip_prefix(&folder).unwrap().display().to_string();
            differences.extend(first_difference(&theirs, &ours).map(|line| (name, line)));
        }
    }
    assert!(accepted >= 400, "LLVM accepted only {accepted} files");
    assert_only_known(differences, KNOWN_DIFFERENCES);
}

#[test]
fn upstream_uniformity_tests_are_written_out_as_by_llvm() {
    let folder = corpus("upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis");
    let (Some(folder), Some(tools)) = (folder, llvm_tools()) else { return };
    for file in mir_files(&folder) {
        let runs = run_both(&tools, &file, &target_options(&fs::read_to_string(&file).unwrap()));
        assert!(assert_same_analysis(&runs, &file));
        assert_eq!(runs[1].stdout, runs[0].stdout, "{}", file.display());
    }
}

#[test]
fn what_llc_emits_is_analyzed_as_by_llvm() {
    let Some(tools) = llvm_tools() else { return };
    let (scratch, target) = (Scratch::new(), ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a"]);
    let emitted = scratch.path().join("emitted.mir");
    for source in ["cycles/nested-exit.ll", "control-flow/switch.ll", "amdgpu/memory.ll"] {
        for (selector, pass) in
            [("1", "irtranslator"), ("1", "regbankselect"), ("0", "finalize-isel")]
        {
            let stop = [format!("-global-isel={selector}"), format!("-stop-after={pass}")];
            let source = repository("suites").join(source);
            real_llc(&tools)
                .args(target)
                .args(stop)
                .arg(source)
                .arg("-o")
                .arg(&emitted)
                .finish()
                .exits(0);
            assert!(assert_same_analysis(&run_both(&tools, &emitted, &target), &emitted));
        }
    }
}

/// Drops or repeats a line of code, or puts another of the file's words in the place of one.
fn edit(text: &str, rng: &mut Rng) -> String {
    let is_code =
        |line: &&str| !line.trim_start().starts_with(['#', ';']) && !line.trim().is_empty();
    let mut lines: Vec<_> = text.lines().filter(is_code).map(str::to_owned).collect();
    let index = rng.usize(..lines.len());
    let (word, code) = (Regex::new(r"[%$@]?[\w.-]+").unwrap(), lines.join("\n"));
    let found: Vec<_> = word.find_iter(&lines[index]).map(|found| found.range()).collect();
    match (rng.u8(..8), rng.choice(found)) {
        (0, _) | (_, None) => drop(lines.remove(index)),
        (1, _) => lines.insert(index, lines[index].clone()),
        (_, Some(range)) => {
            let initial = &lines[index][range.start..=range.start];
            let words = word.find_iter(&code).map(|found| found.as_str());
            let similar: Vec<_> = words.filter(|word| word.starts_with(initial)).collect();
            lines[index].replace_range(range, rng.choice(similar).unwrap());
        }
    }
    lines.join("\n") + "\n"
}

#[test]
fn edited_tests_are_accepted_and_rejected_as_by_llvm() {
    let folder = corpus("upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis");
    let (Some(folder), Some(tools)) = (folder, llvm_tools()) else { return };
    let (files, scratch) = (mir_files(&folder), Scratch::new());
    let (count, mut accepted) = (cases(200), 0);
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let text = fs::read_to_string(rng.choice(&files).unwrap()).unwrap();
        let file = scratch.write(format!("seed-{seed}.mir"), edit(&text, &mut rng));
        accepted += u64::from(assert_same_analysis(
            &run_both(&tools, &file, &target_options(&text)),
            &file,
        ));
    }
    assert!(
        (count / 10..count * 9 / 10).contains(&accepted),
        "{accepted} of {count} were accepted"
    );
}
