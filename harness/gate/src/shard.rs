//! Divides the tests among shards. Each shard works out the whole division, and takes its part.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelit_lit::Test;

use crate::Scope;

/// Which part of a run a result file holds.
#[derive(Clone, Debug)]
pub struct Shard {
    /// From one.
    pub number: usize,
    /// How many there are.
    pub count: usize,
    /// A digest of every test's key and shard. Only shards that agree on it make a whole.
    pub division: String,
}

/// The tests of all the shards of a run.
#[derive(Debug)]
pub struct Siblings {
    pub(crate) keys: Vec<String>,
    /// How the names begin of GoogleTest cases, which only the shard that runs them can know.
    pub(crate) case_prefixes: Vec<String>,
}

impl Siblings {
    /// Those of a run that has discovered `tests`.
    pub fn new(tests: &[Arc<Test>], scope: &Scope) -> Self {
        let prefixes = tests.iter().filter_map(|test| test.prefix_of_cases());
        let keys = tests.iter().map(|test| scope.key(test).into_owned()).collect();
        Self { keys, case_prefixes: prefixes.map(str::to_owned).collect() }
    }
}

impl Shard {
    /// Leaves in `tests` those of shard `number`. `times` has seconds by key, to balance them by.
    ///
    /// The division depends on the tests' keys alone, never on the order in which they would run.
    pub fn select(
        (number, count): (usize, usize),
        tests: &mut Vec<Arc<Test>>,
        scope: &Scope,
        times: Option<&FxHashMap<String, f64>>,
    ) -> Self {
        tests.sort_by_cached_key(|test| scope.key(test).into_owned());
        let keys: Vec<_> = tests.iter().map(|test| scope.key(test)).collect();
        let shards = match times {
            Some(times) => balance(&durations(keys.iter().map(|key| &**key), times), count),
            None => (0..tests.len()).map(|position| position % count).collect(),
        };
        let lines = keys.iter().zip(&shards).map(|(key, shard)| format!("{shard} {key}\n"));
        let division = digest(lines.flat_map(String::into_bytes));
        let mut shards = shards.into_iter();
        tests.retain(|_| shards.next() == Some(number - 1));
        Self { number, count, division }
    }
}

/// Each test's time in microseconds. A test with none recorded is taken to be typical.
fn durations<'a>(keys: impl Iterator<Item = &'a str>, times: &FxHashMap<String, f64>) -> Vec<u64> {
    let mut known: Vec<_> = times.values().copied().collect();
    known.sort_by(f64::total_cmp);
    let typical = known.get(known.len() / 2).copied().unwrap_or_default();
    let seconds = keys.map(|key| times.get(key).copied().unwrap_or(typical));
    seconds.map(|seconds| ((seconds * 1e6) as u64).max(1)).collect()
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
pub(crate) fn digest(bytes: impl Iterator<Item = u8>) -> String {
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}
