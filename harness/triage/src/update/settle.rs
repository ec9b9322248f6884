//! Judges the repairs of many tests together: what recurs, what clashes, and what is shared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use rayon::prelude::*;
use regex::Regex;
use wavelit_base::files::read_file;
use wavelit_process::system::canonicalize;

use super::{Outcome, Reason, Remark, Repair, Rewrite, written};

/// In how many other tests a change must be guessed, if none has evidence for it.
const RECURRENCES: usize = 2;
/// A larger file is no test.
const LARGEST_TEST: u64 = 64 << 20;

/// A path from the test's folder, or one that starts with the test's own.
static NEIGHBOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"%/?(?:[Sp]/|(s))([^\s"';|&<>)]+)"#).expect("it is valid"));

/// Revises the outcomes of `tests`. Other tests that use their files are sought below `roots`.
pub fn settle(tests: &[&Path], outcomes: &mut [Outcome], roots: &BTreeSet<PathBuf>) {
    accept_recurring(tests, outcomes);
    refuse_clashes(outcomes);
    doubt_shared(tests, outcomes, roots);
}

fn repairs(outcomes: &[Outcome]) -> impl Iterator<Item = (usize, &Repair)> {
    outcomes.iter().enumerate().filter_map(|(index, outcome)| match outcome {
        Outcome::Repaired(repair) => Some((index, repair)),
        _ => None,
    })
}

/// A line does not vanish from several tests and leave the same look-alike in each.
fn accept_recurring(tests: &[&Path], outcomes: &mut [Outcome]) {
    let (mut proven, mut guessed) =
        (BTreeSet::<Box<str>>::new(), BTreeMap::<Box<str>, BTreeSet<_>>::new());
    for (index, repair) in repairs(outcomes) {
        proven.extend(repair.proven.iter().map(|change| Box::from(change.as_str())));
        for change in repair.doubts.iter().filter_map(|doubt| doubt.change.clone()) {
            guessed.entry(change).or_default().insert(tests[index]);
        }
    }
    let recurs = |change: &str| proven.contains(change) || guessed[change].len() > RECURRENCES;
    for outcome in outcomes {
        if let Outcome::Repaired(repair) = outcome {
            repair.doubts.retain(|doubt| !doubt.change.as_deref().is_some_and(recurs));
        }
    }
}

fn refuse_clashes(outcomes: &mut [Outcome]) {
    let mut by_file = BTreeMap::<_, Vec<(usize, &Rewrite)>>::new();
    for (index, repair) in repairs(outcomes) {
        for rewrite in &repair.files {
            by_file.entry(rewrite.path.clone()).or_default().push((index, rewrite));
        }
    }
    by_file.retain(|_, claims| claims.iter().any(|claim| claim.1.new != claims[0].1.new));
    let refusals = by_file.iter().flat_map(|(file, claims)| {
        claims.iter().map(|&(index, _)| (index, Remark::new(Reason::Conflict, file)))
    });
    for (index, remark) in refusals.collect::<Vec<_>>() {
        outcomes[index] = Outcome::Refused(remark);
    }
}

/// Every test that takes checks or expected text from a file must have been repaired with it.
fn doubt_shared(tests: &[&Path], outcomes: &mut [Outcome], roots: &BTreeSet<PathBuf>) {
    let real = |path: &Path| canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut agreed = BTreeMap::<_, Vec<_>>::new();
    for (index, repair) in repairs(outcomes) {
        for rewrite in &repair.files {
            agreed.entry(rewrite.path.clone()).or_default().push(real(tests[index]));
        }
    }
    if agreed.is_empty() {
        return;
    }
    let mut uses = uses_below(roots);
    // A test that another takes checks from has a use for them itself.
    let is_test = |file: &&PathBuf| {
        read_file(file, LARGEST_TEST)
            .is_ok_and(|text| written::commands(&text).iter().any(|it| it.contains("FileCheck")))
    };
    uses.extend(agreed.keys().filter(is_test).map(|file| (file.clone(), file.clone())));
    uses.retain(|(file, user)| agreed.get(file).is_some_and(|tests| !tests.contains(user)));
    for (test, outcome) in tests.iter().zip(outcomes) {
        let Outcome::Repaired(repair) = outcome else { continue };
        let is_own =
            |(file, _): &&(PathBuf, PathBuf)| repair.files.iter().any(|it| it.path == *file);
        if let Some((file, user)) = uses.iter().find(is_own) {
            let user = user.strip_prefix(real(test.parent().unwrap_or(test))).unwrap_or(user);
            repair.doubts.push(
                Remark::new(Reason::SharedFile, file).with(format!("{} uses it", user.display())),
            );
        }
    }
}

/// Each file that a test gives to FileCheck or compares, other than itself, with that test.
fn uses_below(roots: &BTreeSet<PathBuf>) -> Vec<(PathBuf, PathBuf)> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = roots.iter().flat_map(|root| {
        walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_visible)
    });
    let files: Vec<_> = entries.flatten().filter(|entry| entry.file_type().is_file()).collect();
    files.par_iter().flat_map_iter(|test| uses_of(test.path())).collect()
}

fn uses_of(test: &Path) -> Vec<(PathBuf, PathBuf)> {
    let text = read_file(test, LARGEST_TEST).unwrap_or_default();
    let commands = if text.contains_str("RUN:") { written::commands(&text) } else { Vec::new() };
    let is_judge = |stage: &&str| {
        stage.contains("FileCheck")
            || stage.split_whitespace().any(|word| word == "diff" || word == "cmp")
    };
    let stages = commands.iter().flat_map(|command| command.split('|')).filter(is_judge);
    let named =
        stages.flat_map(|stage| NEIGHBOUR.captures_iter(stage)).map(|path| match path.get(1) {
            Some(_) => PathBuf::from(format!("{}{}", test.display(), &path[2])),
            None => test.with_file_name(&path[2]),
        });
    named.filter_map(|file| Some((canonicalize(file).ok()?, canonicalize(test).ok()?))).collect()
}
