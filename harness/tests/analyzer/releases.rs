//! Older releases: their own tests, and random kernels against their real `opt`.

use std::process::Command;

use super::kernel::{self, Kernel};
use super::listing::in_fixed_order;
use crate::support::{Finish, cases, corpus, program, wavelit};

const UNIFORMITY: &str = "-passes=print<uniformity> -disable-output";
const DIVERGENCE: &str = "-passes=print<divergence> -disable-output";
const LEGACY: &str = "-enable-new-pm=0 -analyze -divergence";
const KERNELS_PER_MODULE: u64 = 50;

#[test]
fn each_older_release_passes_its_own_tests_with_no_flags() {
    for (release, count) in [(15, 36), (16, 60), (17, 50), (19, 51)] {
        let Some(folder) = corpus(&format!("upstream/llvm-{release}/llvm/test/Analysis")) else {
            return;
        };
        let output = wavelit(["run"]).arg(folder).env("PATH", "").finish().exits(0);
        assert_eq!(output.stdout.matches("\nPASS: ").count(), count, "{}", output.stdout);
        output.prints(&format!("LLVM {release}"));
    }
}

/// A module that every release reads.
fn portable_module(seeds: std::ops::Range<u64>) -> String {
    let kernels: Vec<_> = seeds.map(|seed| Kernel::random(seed, seed % 3 == 0)).collect();
    kernel::module(&kernels).replace("readfirstlane.i32", "readfirstlane")
        + "declare i32 @llvm.amdgcn.readfirstlane(i32)\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n"
}

#[track_caller]
fn assert_equal_on_random_kernels(release: u32, options: &str) {
    let Some(opt) = program(&format!("opt-{release}")) else { return };
    let listings = |mut command: Command, module: &str| {
        let output = command.args(options.split(' ')).feed(module).exits(0);
        let text = in_fixed_order(&(output.stdout + &output.stderr));
        Vec::from_iter(text.split(" for function ").skip(1).map(str::to_owned))
    };
    let ours = |module: &str| listings(wavelit(["opt", &format!("--llvm={release}")]), module);
    let theirs = |module: &str| listings(Command::new(&opt), module);
    for first in (0..cases(300)).step_by(KERNELS_PER_MODULE as usize) {
        let module = portable_module(first..first + KERNELS_PER_MODULE);
        let (found, expected) = (ours(&module), theirs(&module));
        assert_eq!([found.len(), expected.len()], [KERNELS_PER_MODULE as usize; 2]);
        for (seed, _) in (first..).zip(found.iter().zip(&expected)).filter(|(_, (a, b))| a != b) {
            // LLVM's worklist follows pointer hashes, so a text may take it several runs to give.
            let alone = portable_module(seed..seed + 1);
            let found = ours(&alone);
            assert!(
                (0..100).any(|_| theirs(&alone) == found),
                "{alone}\nours:\n{}\nLLVM {release}:\n{}",
                found[0],
                theirs(&alone)[0]
            );
        }
    }
}

#[test]
fn release_19_misses_the_joins_that_llvm_19_misses() {
    assert_equal_on_random_kernels(19, UNIFORMITY);
}

#[test]
fn release_16_misses_the_uses_that_llvm_16_misses() {
    assert_equal_on_random_kernels(16, UNIFORMITY);
}

#[test]
fn the_divergence_analysis_equals_that_of_llvm_16() {
    assert_equal_on_random_kernels(16, DIVERGENCE);
}

#[test]
fn the_legacy_pass_equals_that_of_llvm_14() {
    assert_equal_on_random_kernels(14, LEGACY);
    assert_equal_on_random_kernels(14, &format!("{LEGACY} -amdgpu-use-legacy-divergence-analysis"));
}

#[test]
#[ignore = "needs opt-15, opt-17, opt-18, opt-20, opt-21 and opt-23, which Debian 12 lacks"]
fn the_other_releases_equal_their_opt() {
    assert_equal_on_random_kernels(15, DIVERGENCE);
    for release in [17, 18, 20, 21, 23] {
        assert_equal_on_random_kernels(release, UNIFORMITY);
    }
}
