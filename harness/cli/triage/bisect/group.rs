//! Gathers the wrong directives of many tests that one change of the output explains.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wavelit_filecheck::triage::{Cause, Fault};

use super::{Culprit, Examined};

/// How many earlier groups of its test a group is compared with.
const MOST_COMPARED: usize = 50;
/// Two directives that lost fewer words in common than this may have done so by chance.
const LEAST_SHARED: usize = 3;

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
        groups.extend(joined_by_loss(of_one_test));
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

/// Joins the groups of one test from which the output has lost much the same words.
fn joined_by_loss<'a>(groups: &[Group<'a>]) -> impl Iterator<Item = Group<'a>> + use<'a> {
    let mut joined: Vec<(BTreeSet<&str>, Group)> = Vec::new();
    for group in groups {
        let (onset, ours) = (first_failing(group[0].1), lost_words(&group[0].1.problem.fault));
        let is_alike = |(theirs, other): &&mut (BTreeSet<&str>, Group)| {
            let shared = ours.intersection(theirs).count();
            shared >= LEAST_SHARED
                && 2 * shared >= ours.len().min(theirs.len())
                && first_failing(other[0].1) == onset
        };
        let compared = if ours.len() >= LEAST_SHARED { MOST_COMPARED } else { 0 };
        match joined.iter_mut().rev().take(compared).find(is_alike) {
            Some((_, other)) => other.extend(group),
            None => joined.push((ours, group.clone())),
        }
    }
    joined.into_iter().map(|(_, group)| group)
}

fn lost_words(fault: &Fault) -> BTreeSet<&str> {
    let is_loss = matches!(fault.cause, Cause::TextChanged | Cause::LineMissing);
    let lost = fault.changes.iter().filter(|_| is_loss).map(|(expected, _)| expected);
    lost.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| word.len() > 1)
        .collect()
}
