//! Random kernels, against real LLVM and against the interpreter.

use std::collections::BTreeSet;
use std::process::Command;

use super::interpreter::differing_values;
use super::kernel::{self, Kernel};
use super::listing::{divergent_names, functions, in_fixed_order};
use crate::support::{Finish, cases, llvm_tools, wavelit};

const PRINT: [&str; 2] = ["-passes=print<uniformity>", "-disable-output"];

/// LLVM numbers a whole module for every line that it prints, so modules are kept small.
const KERNELS_PER_MODULE: u64 = 100;

fn modules(
    count: u64,
    irreducible: fn(u64) -> bool,
) -> impl Iterator<Item = (Vec<Kernel>, String)> {
    (0..count).step_by(KERNELS_PER_MODULE as usize).map(move |first| {
        let kernels: Vec<_> = (first..first + KERNELS_PER_MODULE)
            .map(|seed| Kernel::random(seed, irreducible(seed)))
            .collect();
        let text = kernel::module(&kernels);
        (kernels, text)
    })
}

fn as_release_22(module: &str) -> String {
    wavelit(["opt", "--llvm", "22"]).args(PRINT).feed(module).exits(0).stderr
}

#[test]
fn release_22_equals_llvm_22() {
    let Some(llvm) = llvm_tools() else { return };
    let opt =
        |module: &str| Command::new(llvm.join("opt")).args(PRINT).feed(module).exits(0).stderr;
    let mut assumed = 0;
    for (kernels, module) in modules(cases(10_000), |seed| seed % 2 == 1) {
        let (ours, theirs) = (as_release_22(&module), opt(&module));
        let (ours, theirs) = (functions(&ours), functions(&theirs));
        assert_eq!((ours.len(), theirs.len()), (kernels.len(), kernels.len()));
        for ((kernel, ours), theirs) in kernels.iter().zip(ours).zip(theirs) {
            // LLVM's worklist follows pointer hashes, so a text may take it several runs to give.
            let reruns = (0..100).map(|_| opt(&kernel::module(std::slice::from_ref(kernel))));
            let mut texts = std::iter::once(theirs.to_owned()).chain(reruns);
            let expected = in_fixed_order(ours);
            assert!(
                texts.any(|text| in_fixed_order(&text) == expected),
                "{kernel}\nours:\n{ours}\nLLVM:\n{theirs}"
            );
            assumed += usize::from(theirs.contains("CYCLES ASSUMED"));
        }
    }
    assert!(assumed > 500, "only {assumed} kernels had a divergent irreducible cycle");
}

#[test]
fn no_value_called_uniform_differs_between_lanes() {
    let (mut sound_marks, mut llvm_marks, mut llvm_refuted) = (0, 0, 0);
    for (kernels, module) in modules(cases(10_000), |_| false) {
        let sound = wavelit(["analyze", "--format", "llvm"]).feed(&module).exits(0).stdout;
        let llvm = as_release_22(&module);
        let (sound, llvm) = (functions(&sound), functions(&llvm));
        assert_eq!((sound.len(), llvm.len()), (kernels.len(), kernels.len()));
        for ((kernel, sound), llvm) in kernels.iter().zip(sound).zip(llvm) {
            let observed = (1..=4).flat_map(|argument| differing_values(kernel, argument * 7919));
            let observed: BTreeSet<_> = observed.map(|value| format!("v{value}")).collect();
            let (sound, llvm) = (divergent_names(sound), divergent_names(llvm));
            let missed_by =
                |marked: &[&str]| observed.iter().find(|name| !marked.contains(&name.as_str()));
            assert_eq!(missed_by(&sound), None, "called uniform, yet it differs:\n{kernel}");
            llvm_refuted += usize::from(missed_by(&llvm).is_some());
            sound_marks += sound.len();
            llvm_marks += llvm.len();
        }
    }
    println!(
        "marked {sound_marks} values, LLVM 22 {llvm_marks}; LLVM 22 refuted on {llvm_refuted} kernels"
    );
    assert!(
        llvm_refuted > 25,
        "the interpreter is too blunt: it refuted LLVM only {llvm_refuted} times"
    );
    assert!(sound_marks <= llvm_marks, "{sound_marks} marks against LLVM's {llvm_marks}");
}

#[test]
fn irreducible_cycles_cost_few_more_marks_than_in_llvm() {
    let (mut sound_marks, mut llvm_marks) = (0, 0);
    for (_, module) in modules(cases(3_000), |seed| seed % 3 == 0) {
        let sound = wavelit(["analyze", "--format", "llvm"]).feed(&module).exits(0).stdout;
        sound_marks += divergent_names(&sound).len();
        llvm_marks += divergent_names(&as_release_22(&module)).len();
    }
    println!("marked {sound_marks} values, LLVM 22 {llvm_marks}");
    assert!(
        sound_marks * 100 < llvm_marks * 110,
        "{sound_marks} marks against LLVM's {llvm_marks}"
    );
}
