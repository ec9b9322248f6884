//! Joins the runs of shards into one, if they are the parts of one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wavelit_base::escape::visible;

use crate::{Provenance, Run};

/// How many missing shards are named.
const NAMED: usize = 20;

/// Why some runs do not make a whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// Two files, each with its count of shards.
    #[error("{} is one of {} shards, but {} is one of {}", .0.display(), .1, .2.display(), .3)]
    Counts(PathBuf, usize, PathBuf, usize),
    /// A file, its number, and the count that it exceeds.
    #[error("{} claims to be shard {} of {}", .0.display(), .1, .2)]
    Number(PathBuf, usize, usize),
    /// Two files that would give some test to different shards.
    #[error(
        "{} and {} divide the tests differently: give every shard the same tests, filters and \
         --shard-times", .0.display(), .1.display()
    )]
    Divisions(PathBuf, PathBuf),
    /// Two files, and each thing in which they differ.
    #[error(
        "{} and {} are not shards of one run (--allow-mismatch merges them anyway). They differ \
         in\n  {}", .0.display(), .1.display(), visible(&.2.join("\n  "))
    )]
    Mismatch(PathBuf, PathBuf, Vec<String>),
    /// A file whose passes mean nothing.
    #[error("{} was made with --no-execute (--allow-mismatch merges it anyway)", .0.display())]
    NotExecuted(PathBuf),
    /// A shard's number, the count, and two files that hold it.
    #[error("shard {} of {} is repeated: it is in {} and in {}", .0, .1, .2.display(), .3.display())]
    Repeated(usize, usize, PathBuf, PathBuf),
    /// The number of the one missing shard, and the count.
    #[error("shard {0} of {1} is missing")]
    Missing(usize, usize),
    /// How many are missing, the count, and the first of their numbers.
    #[error("{} of {} shards are missing: {}", .0, .1, list(.2))]
    SeveralMissing(usize, usize, Vec<usize>),
}

fn list(numbers: &[usize]) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

/// Checks that the parts, each with its file, are each shard of one run exactly once.
///
/// If it `allows_mismatch`, they need not have tested the same things.
pub fn join(parts: Vec<(PathBuf, Run)>, allows_mismatch: bool) -> Result<Run, MergeError> {
    let place = |run: &Run| run.shard.as_ref().map_or((1, 1), |shard| (shard.number, shard.count));
    let division = |run: &Run| run.shard.as_ref().map(|shard| shard.division.clone());
    let Some((first_path, first)) = parts.first() else { return Err(MergeError::Missing(1, 1)) };
    let (count, mut paths) = (place(first).1, BTreeMap::new());
    for (path, run) in &parts {
        let (path, (number, own_count)) = (path.clone(), place(run));
        if own_count != count {
            return Err(MergeError::Counts(path, own_count, first_path.clone(), count));
        } else if !(1..=count).contains(&number) {
            return Err(MergeError::Number(path, number, count));
        } else if let Some(other) = paths.insert(number, path.clone()) {
            return Err(MergeError::Repeated(number, count, other, path));
        }
    }
    let missing = (1..=count).filter(|number| !paths.contains_key(number));
    match missing.take(NAMED).collect::<Vec<_>>() {
        none if none.is_empty() => {}
        one if one.len() == 1 => return Err(MergeError::Missing(one[0], count)),
        some => return Err(MergeError::SeveralMissing(count - paths.len(), count, some)),
    }
    if !allows_mismatch {
        check_provenance(&parts)?;
        if let Some((path, _)) = parts.iter().find(|(_, run)| division(run) != division(first)) {
            return Err(MergeError::Divisions(path.clone(), first_path.clone()));
        }
    }

    let mut whole = Run::default();
    for (_, mut run) in parts {
        whole.records.append(&mut run.records);
        whole.elapsed = whole.elapsed.max(run.elapsed);
        whole.is_filtered |= run.is_filtered;
        whole.was_halted |= run.was_halted;
        whole.is_compared |= run.is_compared;
        whole.scope = run.scope;
        let provenance = run.provenance.map(|it| Provenance { tests: BTreeMap::new(), ..it });
        whole.provenance = whole.provenance.filter(Provenance::ran_nothing).or(provenance);
    }
    // Shards that divided the tests differently can both have one. The worse result counts.
    whole
        .records
        .sort_by(|left, right| left.name.cmp(&right.name).then(right.code.cmp(&left.code)));
    if allows_mismatch {
        whole.records.dedup_by(|later, first| later.key() == first.key());
    }
    Ok(whole)
}

fn check_provenance(parts: &[(PathBuf, Run)]) -> Result<(), MergeError> {
    let known: Vec<_> =
        parts.iter().filter_map(|(path, run)| Some((path, run.provenance.as_ref()?))).collect();
    for (index, &(path, provenance)) in known.iter().enumerate() {
        // Any two may be the only ones that ran some tool.
        for (position, &(other_path, other)) in known[..index].iter().enumerate() {
            let mut differences = other.other_versions(provenance);
            if position == 0 {
                differences.extend(other.other_settings(provenance));
            }
            if !differences.is_empty() {
                return Err(MergeError::Mismatch(other_path.clone(), path.clone(), differences));
            }
        }
    }
    match known.iter().find(|(_, provenance)| provenance.ran_nothing()) {
        Some(&(path, _)) => Err(MergeError::NotExecuted(path.clone())),
        None => Ok(()),
    }
}
