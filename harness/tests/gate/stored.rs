//! Files that release 7cc0e75 wrote for `samples/tests`, and the baseline of format 2 for them.

use std::fs;

use super::Project;
use crate::support::{Scratch, repository};

/// The samples, with the one of format 1 as `known.txt`.
fn samples() -> Project {
    let project = Project(Scratch::new());
    project.0.copy(&repository("harness/tests/gate/samples"), "");
    fs::copy(project.path("format-1.baseline"), project.path("known.txt")).unwrap();
    project
}

const SHARDS: &str = "version-1-shard-1.json version-1-shard-2.json";

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_baseline_of_format_1_gates_with_what_it_knows() {
    let project = samples();
    project.gate("--strict").exits(0).prints("no regressions, 4 known failures");
    let test = project.read("tests/mismatch.test");
    project.write("mismatch.test", &test.replace("NEXT: 2", "NEXT: 8"));
    project.gate("--strict").exits(0);
    project.write("mismatch.test", &test.replace("NEXT: 7", "NEXT: 8"));
    project.gate("").exits(1).prints("Failing in another way (1):");
    assert_eq!(project.read("known.txt"), project.read("format-1.baseline"));
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn an_update_upgrades_it_with_its_comments() {
    let project = samples();
    project.gate("--update-baseline").exits(0);
    assert_eq!(project.read("known.txt"), project.read("format-2.baseline"));
    project.gate("--strict").exits(0);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn an_update_of_some_tests_leaves_the_others_what_they_knew() {
    let project = samples();
    project.gate("--update-baseline --filter crash").exits(0);
    let (old, new) = (project.read("format-1.baseline"), project.read("known.txt"));
    let mut others = old.lines().filter(|line| line.contains('\t') && !line.contains("crash"));
    assert!(others.all(|line| new.lines().any(|kept| kept == line)), "{new}");
    assert!(new.contains("\t\tsays\terror: out of registers\n"), "{new}");
    project.gate("--strict").exits(0);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn result_files_of_version_1_merge_under_either_format() {
    let project = samples();
    for baseline in ["format-1.baseline", "format-2.baseline"] {
        let merge = format!("merge {SHARDS} --strict --baseline {baseline}");
        project.wavelit(&merge).exits(0).prints("Tests: 7").prints("4 known failures");
        project.0.write(baseline, project.read(baseline).replace("NEXT: 7", "NEXT: 8"));
        project.wavelit(&merge).exits(1).prints("tests/mismatch.test:3: CHECK-NEXT: 7");
    }
    project.wavelit(&format!("merge {SHARDS} --baseline new.txt --update-baseline")).exits(0);
    project.wavelit("run tests --strict --baseline new.txt").exits(0);

    project.wavelit("run tests --num-shards 2 --run-shard 2 -o new.json").exits(1);
    let mixed = project.wavelit("merge version-1-shard-1.json new.json --baseline known.txt");
    mixed.exits(0).reports("does not say what it tested");
}
