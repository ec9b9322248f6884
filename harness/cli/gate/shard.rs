//! Divides the tests among shards. Each shard works out the whole division, and takes its part.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use wavelit_lit::Test;

use super::options::ShardOptions;
use super::report::json;
use super::scope::Scope;
use crate::run::say;

/// Which part of a run a result file holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shard {
    /// From one.
    pub number: usize,
    pub count: usize,
    /// A digest of every test's key and shard. Only shards that agree on it make a whole.
    pub division: String,
}

/// The shard that this process was asked to run.
pub struct Sharding {
    index: usize,
    count: usize,
    times: Option<PathBuf>,
}

impl Sharding {
    /// Reads lit's options, or else Bazel's variables.
    pub fn new(options: &ShardOptions) -> anyhow::Result<Option<Self>> {
        let bazel = bazel_shard()?;
        let (index, count) = match (options.run_shard, options.num_shards, bazel) {
            (None, None, None) => {
                ensure!(options.shard_times.is_none(), "--shard-times needs --num-shards");
                return Ok(None);
            }
            (None, None, Some(shard)) => shard,
            (Some(_), Some(_), Some(_)) => {
                bail!("both --num-shards and Bazel's TEST_TOTAL_SHARDS are set: choose one")
            }
            (Some(number), Some(count), None) => {
                ensure!(
                    number <= count,
                    "--run-shard must be between 1 and --num-shards (inclusive)"
                );
                (number.get() - 1, count.get())
            }
            _ => bail!("--num-shards and --run-shard must be used together"),
        };
        Ok(Some(Self { index, count, times: options.shard_times.clone() }))
    }

    /// The division depends on the tests' keys alone, never on the order in which they would run.
    pub fn select(
        &self,
        mut tests: Vec<Arc<Test>>,
        scope: &Scope,
    ) -> anyhow::Result<(Shard, Vec<Arc<Test>>)> {
        tests.sort_by_cached_key(|test| scope.key(test).into_owned());
        let keys: Vec<_> = tests.iter().map(|test| scope.key(test)).collect();
        let shards = match self.durations(keys.iter().map(|key| &**key))? {
            Some(durations) => balance(&durations, self.count),
            None => (0..tests.len()).map(|position| position % self.count).collect(),
        };
        let lines = keys.iter().zip(&shards).map(|(key, shard)| format!("{shard} {key}\n"));
        let division = format!("{:016x}", digest(lines.flat_map(String::into_bytes)));

        let total = tests.len();
        let mut shards = shards.into_iter();
        tests.retain(|_| shards.next() == Some(self.index));
        let (number, count) = (self.index + 1, self.count);
        say("note", &format!("Selecting shard {number}/{count} = size {}/{total}", tests.len()));
        Ok((Shard { number, count, division }, tests))
    }

    /// Each test's time in microseconds. A test with none recorded is taken to be typical.
    fn durations<'a>(
        &self,
        keys: impl Iterator<Item = &'a str>,
    ) -> anyhow::Result<Option<Vec<u64>>> {
        let Some(path) = &self.times else { return Ok(None) };
        // The first run after a CI cache has expired must still work.
        if !path.exists() {
            say(
                "note",
                &format!("{} does not exist, so shards get equal numbers of tests", path.display()),
            );
            return Ok(None);
        }
        let times = json::read_times(path)?;
        let mut known: Vec<_> = times.values().copied().collect();
        known.sort_by(f64::total_cmp);
        let typical = known.get(known.len() / 2).copied().unwrap_or_default();
        let seconds = keys.map(|key| times.get(key).copied().unwrap_or(typical));
        Ok(Some(seconds.map(|seconds| ((seconds * 1e6) as u64).max(1)).collect()))
    }
}

/// Gives the longest test that is left to the shard with the least work.
fn balance(durations: &[u64], count: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..durations.len()).collect();
    order.sort_by_key(|&test| Reverse(durations[test]));
    let mut loads: BinaryHeap<_> =
        (0..count.min(durations.len())).map(|shard| Reverse((0_u64, shard))).collect();
    let mut shards = vec![0; durations.len()];
    for test in order {
        if let Some(mut least) = loads.peek_mut() {
            let (load, shard) = &mut least.0;
            *load = load.saturating_add(durations[test]);
            shards[test] = *shard;
        }
    }
    shards
}

/// FNV-1a, because the value must be the same on every machine and in every release.
fn digest(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The index and count that Bazel asks for. It is told that they are honoured.
fn bazel_shard() -> anyhow::Result<Option<(usize, usize)>> {
    let number = |name: &str| -> anyhow::Result<Option<usize>> {
        let Some(value) = crate::files::variable(name) else { return Ok(None) };
        let value = value.to_string_lossy();
        value.parse().map(Some).with_context(|| format!("{name} is '{value}', not a number"))
    };
    let Some(count) = number("TEST_TOTAL_SHARDS")?.filter(|count| *count > 0) else {
        return Ok(None);
    };
    let index = number("TEST_SHARD_INDEX")?.filter(|index| *index < count);
    let index = index.context("TEST_SHARD_INDEX must be set, and less than TEST_TOTAL_SHARDS")?;
    if let Some(path) = crate::files::variable("TEST_SHARD_STATUS_FILE") {
        std::fs::write(&path, "").with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Some((index, count)))
}
