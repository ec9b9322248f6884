//! Gathers the wrong directives of many tests that one change of the output explains.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wavelit_filecheck::triage::{Cause, Fault};

use super::{Culprit, Examined};

/// With more groups than this left over in one test, they are not compared with each other.
const MOST_COMPARED: usize = 200;

/// Directives with one cause, each with the index of its test. The first is the example.
pub type Group<'a> = Vec<(usize, &'a Culprit)>;

/// The groups, those that reach most tests first.
///
/// Directives belong together if the same words changed in the same way, in whatever test. Within
/// one test, they also do if the output has lost much the same words of each.
pub fn by_cause(tests: &[Examined]) -> Vec<Group<'_>> {
    let (mut alike, mut indices) = (Vec::<Group>::new(), FxHashMap::default());
    for (index, test) in tests.iter().enumerate() {
        for culprit in &test.culprits {
            let (fault, onset) = (&culprit.problem.fault, first_failing(culprit));
            let group = *indices.entry((fault.cause, &fault.changes, onset)).or_insert(alike.len());
            alike.resize_with(alike.len().max(group + 1), Vec::new);
            alike[group].push((index, culprit));
        }
    }
    let (mut groups, local): (Vec<_>, Vec<_>) =
        alike.into_iter().partition(|group| test_count(group) > 1);
    for of_one_test in local.chunk_by(|a, b| a[0].0 == b[0].0) {
        let start = groups.len();
        for group in of_one_test {
            let mut earlier = groups[start..].iter_mut().take(MOST_COMPARED);
            match earlier.find(|other| lose_the_same(other[0].1, group[0].1)) {
                Some(other) => other.extend(group),
                None => groups.push(group.clone()),
            }
        }
    }
    groups.sort_by_key(|group| Reverse(test_count(group)));
    groups
}

pub fn test_count(group: &Group) -> usize {
    group.chunk_by(|a, b| a.0 == b.0).count()
}

fn first_failing(culprit: &Culprit) -> Option<&str> {
    culprit.onset.as_ref().map(|onset| onset.first_failing.as_str())
}

fn lose_the_same(one: &Culprit, other: &Culprit) -> bool {
    const LEAST_SHARED: usize = 3;
    let (ours, theirs) = (lost_words(&one.problem.fault), lost_words(&other.problem.fault));
    let shared = ours.intersection(&theirs).count();
    first_failing(one) == first_failing(other)
        && shared >= LEAST_SHARED
        && 2 * shared >= ours.len().min(theirs.len())
}

fn lost_words(fault: &Fault) -> BTreeSet<&str> {
    let is_loss = matches!(fault.cause, Cause::TextChanged | Cause::LineMissing);
    let lost = fault.changes.iter().filter(|_| is_loss).map(|(expected, _)| expected);
    lost.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| word.len() > 1)
        .collect()
}
