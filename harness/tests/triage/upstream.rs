//! The three commands on LLVM 21's uniformity tests, eleven of which LLVM 22 fails.

use std::fs;

use serde_json::json;

use super::{assert_lines, json};
use crate::support::{self, Finish, Scratch};

/// A folder that holds a copy of the tests.
fn llvm_21() -> Option<Scratch> {
    let scratch = Scratch::new();
    scratch.copy(&support::corpus("upstream/llvm-21/llvm/test/Analysis/UniformityAnalysis")?, "");
    Some(scratch)
}

#[test]
fn eleven_failures_have_two_causes_in_one_screenful() {
    let Some(tests) = llvm_21() else { return };
    let report = tests.wavelit(["bisect", ".", "--llvm=22"]).finish().exits(1);
    let report =
        report.prints("`ASSSUMED` is now `ASSUMED`").prints("11 of 57 tests fail, with 2 causes");
    assert!(report.stdout.lines().count() <= 30, "{}", report.stdout);
    tests.wavelit(["bisect", ".", "--llvm=21"]).finish().exits(0).prints("57 tests passed");
}

#[test]
fn the_release_that_changed_the_heading_is_found() {
    let Some(tests) = llvm_21() else { return };
    let mut bisect =
        tests.wavelit(["bisect", "NVPTX/non-header-join.ll", "--llvm=21,22,24", "--format=json"]);
    let failures = &json(&bisect.finish().exits(1))["failures"];
    assert_eq!((&failures[0]["line"], &failures[0]["first_failing"]), (&json!(6), &json!("22")));
}

#[test]
fn atomics_reduces_to_the_function_that_is_no_longer_divergent() {
    let Some(tests) = llvm_21() else { return };
    tests
        .wavelit(["bisect", "AMDGPU/atomics.ll", "--llvm=22", "--reduce=small.ll"])
        .finish()
        .exits(1);
    let small = fs::read_to_string(tests.path().join("small.ll")).unwrap();
    assert!(
        small.matches("define ").count() == 1 && small.contains("@test_atomic_csub_i32"),
        "{small}"
    );
    let report =
        json(&tests.wavelit(["bisect", "small.ll", "--llvm=22", "--format=json"]).finish());
    assert_lines(&report["failures"], "cause", &[(3, "line-missing")]);
    tests.wavelit(["bisect", "small.ll", "--llvm=21"]).finish().exits(0);
}

#[cfg_attr(windows, ignore = "expects Unix's paths")]
#[test]
fn update_repairs_the_heading_and_refuses_atomics() {
    let (Some(tests), Some(original)) = (llvm_21(), llvm_21()) else { return };
    let updated = tests.wavelit(["update", ".", "--llvm=22", "--write"]).finish().exits(1);
    updated
        .prints("10 tests repaired")
        .prints("AMDGPU/atomics.ll:18: line missing")
        .prints("would check less");
    for (new, old) in
        support::files_below(tests.path()).iter().zip(support::files_below(original.path()))
    {
        let (new, old) = (fs::read_to_string(new).unwrap(), fs::read_to_string(old).unwrap());
        assert_eq!(new.replace("ASSSUMED", "ASSUMED"), old.replace("ASSSUMED", "ASSUMED"));
    }
    tests.wavelit(["bisect", ".", "--llvm=22"]).finish().prints("1 of 57 tests fails");
}

#[test]
fn lint_finds_the_checks_that_test_nothing() {
    let Some(tests) = llvm_21() else { return };
    let report =
        json(&tests.wavelit(["lint", ".", "--llvm=21", "--format=json"]).finish().exits(1));
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.len() <= 60, "{} findings", findings.len());
    for (file, rule, lines) in [
        ("irreducible/branch-outside.ll", "misspelt-directive", &[3, 40][..]),
        ("irreducible/exit-divergence.ll", "misspelt-directive", &[3]),
        ("irreducible/exit-divergence.ll", "not-near-miss", &[117, 123]),
        ("phi_div_loop.ll", "missing-colon", &[27]),
        ("always_uniform.ll", "not-near-miss", &[8, 14, 21, 28]),
    ] {
        for line in lines {
            let file = format!("AMDGPU/{file}");
            let found =
                findings.iter().find(|found| found["file"] == file && found["line"] == *line);
            assert_eq!(found.map(|found| &found["rule"]), Some(&json!(rule)), "{file}:{line}");
        }
    }
}
