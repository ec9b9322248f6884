//! `wavelit opt` beside LLVM 22's `opt`: the same inputs accepted, and the same text printed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use rayon::prelude::*;
use regex::Regex;

use crate::analyzer::listing::{assert_only_known, first_difference, in_fixed_order};
use crate::support::{
    Finish, Finished, Scratch, cases, corpus, files_below, llvm_tools, program, repository, wavelit,
};

/// The files of `CodeGen` on which we differ, and why.
const KNOWN_DIFFERENCES: &[(&str, &str)] = &[(
    "NVPTX/bug52623.ll",
    "the comment on a block that branches to itself lists its predecessors in another order",
)];

/// What each tool makes of a source: LLVM first.
fn run_both(tools: &Path, source: &[u8], options: &[String]) -> [Finished; 2] {
    [Command::new(tools.join("opt")), wavelit(["opt", "--llvm", "22"])]
        .map(|mut opt| opt.args(["-S", "-passes=print<uniformity>"]).args(options).feed(source))
}

/// The analysis, without the warnings of LLVM's code generator that may stand in it.
fn analysis(output: &Finished) -> String {
    let is_warning =
        |line: &str| line.contains("(ignoring ") || line.contains("requested for a processor");
    in_fixed_order(
        &output.stderr.split_inclusive('\n').filter(|line| !is_warning(line)).collect::<String>(),
    )
}

fn difference([theirs, ours]: &[Finished; 2]) -> Option<String> {
    match (theirs.code, ours.code) {
        (Some(0), Some(0)) => first_difference(&analysis(theirs), &analysis(ours))
            .or_else(|| first_difference(&theirs.stdout, &ours.stdout)),
        (Some(1) | None, Some(1)) => None,
        _ => Some(format!(
            "LLVM: {:?} {}\nours: {:?} {}",
            theirs.code, theirs.stderr, ours.code, ours.stderr
        )),
    }
}

/// The triple and the processor of a test's first RUN line that names a triple.
fn target_options(source: &str, fallback: &str, option: &Regex) -> Vec<String> {
    let Some(run) = source.lines().find(|line| line.contains("RUN:") && line.contains("-mtriple="))
    else {
        return Vec::from_iter(
            (!source.contains("target triple")).then(|| format!("-mtriple={fallback}")),
        );
    };
    let first_command = run.split('|').next().unwrap();
    option.find_iter(first_command).map(|found| found.as_str().to_owned()).collect()
}

#[test]
fn the_code_generator_tests_read_as_in_llvm() {
    let (Some(tests), Some(tools)) = (corpus("upstream/llvm-22/llvm/test/CodeGen"), llvm_tools())
    else {
        return;
    };
    let option = Regex::new(r"-m(triple|cpu)=[\w.-]+").unwrap();
    let mut files = Vec::new();
    for (folder, triple) in [("AMDGPU", "amdgcn--"), ("NVPTX", "nvptx64--")] {
        let sources = files_below(&tests.join(folder)).into_iter();
        files.extend(
            sources
                .filter(|file| file.extension().is_some_and(|it| it == "ll"))
                .map(|file| (file, triple)),
        );
    }
    assert!(files.len() > 500, "only {} files", files.len());
    let compare = |(file, triple): &(PathBuf, &str)| {
        let source = fs::read(file).unwrap();
        let options = target_options(&String::from_utf8_lossy(&source), triple, &option);
        let name = file.strip_prefix(&tests).unwrap().display().to_string();
        Some((name, difference(&run_both(&tools, &source, &options))?))
    };
    assert_only_known(files.par_iter().filter_map(compare).collect(), KNOWN_DIFFERENCES);
}

#[test]
fn our_own_examples_read_as_in_llvm() {
    let Some(tools) = llvm_tools() else { return };
    for file in files_below(&repository("suites/ir")) {
        if file.extension().is_some_and(|it| it == "ll")
            && !file.parent().unwrap().ends_with("llvm-24")
        {
            let outputs =
                run_both(&tools, &fs::read(&file).unwrap(), &["-mtriple=amdgcn--".to_owned()]);
            assert_eq!(outputs[0].code, Some(0), "{}: {}", file.display(), outputs[0].stderr);
            assert_eq!(difference(&outputs), None, "{}", file.display());
        }
    }
}

#[test]
fn what_clang_makes_of_opencl_reads_as_in_llvm() {
    const KERNEL: &str = "
        typedef struct { float weight; int4 cells; } Item;
        static float blend(Item item, int turns) {
            float sum = 0.7f;
            for (int i = 0; i < turns; i++) sum += item.weight * item.cells[i & 3];
            return sum;
        }
        kernel void reduce(global const Item *items, global float *out, local float *part, int n) {
            unsigned lane = __builtin_amdgcn_workitem_id_x();
            part[lane] = lane < n ? blend(items[lane], n) : 0;
            __builtin_amdgcn_s_barrier();
            switch (n) { case 1: out[0] = part[0]; break; case 2: return; default: out[lane] = part[n]; }
        }";
    let Some(tools) = llvm_tools() else { return };
    let Some(clang) =
        Some(tools.join("clang")).filter(|it| it.exists()).or_else(|| program("clang-22"))
    else {
        return;
    };
    let scratch = Scratch::new();
    for options in [&["-O0"][..], &["-O0", "-g"], &["-O2", "-g"]] {
        let mut compile = Command::new(&clang);
        compile.args([
            "-target",
            "amdgcn-amd-amdhsa",
            "-mcpu=gfx1100",
            "-nogpulib",
            "-S",
            "-emit-llvm",
            "-o",
            "-",
        ]);
        let compiled =
            compile.args(options).arg(scratch.write("reduce.cl", KERNEL)).finish().exits(0);
        let outputs = run_both(&tools, compiled.stdout.as_bytes(), &[]);
        assert!(outputs[0].stderr.contains("DIVERGENT"), "{}", outputs[0].stderr);
        assert_eq!(difference(&outputs), None, "{options:?}");
    }
}

/// Replaces one word by another from the same text, or drops a word or a line.
fn edit(text: &str, words: &[regex::Match<'_>], rng: &mut Rng) -> String {
    let word = words[rng.usize(..words.len())];
    let is_alike = |other: &&regex::Match<'_>| {
        let class = |it: &str| {
            it.chars().next().map(|first| {
                if first.is_alphabetic() {
                    'a'
                } else if first.is_numeric() {
                    '0'
                } else {
                    first
                }
            })
        };
        class(other.as_str()) == class(word.as_str())
    };
    let alike: Vec<_> = words.iter().filter(is_alike).collect();
    let (mut range, mut replacement) = (word.range(), "");
    match rng.u8(..8) {
        0 => {
            range = text[..word.start()].rfind('\n').unwrap_or(0)
                ..word.end() + text[word.end()..].find('\n').unwrap()
        }
        1 => {}
        _ => replacement = alike[rng.usize(..alike.len())].as_str(),
    }
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

#[test]
fn edited_programs_are_accepted_or_refused_as_in_llvm() {
    let Some(tools) = llvm_tools() else { return };
    let text = fs::read_to_string(repository("suites/ir/Inputs/language.ll")).unwrap();
    let start = text.find("%0 = type").unwrap();
    let word = Regex::new(r"[%@!#]?[\w.]+").unwrap();
    let words: Vec<_> = word.find_iter(&text).filter(|word| word.start() >= start).collect();
    let compare = |seed| {
        let edited = edit(&text, &words, &mut Rng::with_seed(seed));
        let line =
            edited.lines().zip(text.lines()).find(|(new, old)| new != old).map(|(new, _)| new);
        Some(format!(
            "seed {seed}, {line:?}: {}",
            difference(&run_both(&tools, edited.as_bytes(), &["-mtriple=amdgcn--".to_owned()]))?
        ))
    };
    let differences: Vec<_> = (0..cases(300)).into_par_iter().filter_map(compare).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
