//! Which shard this process is, by lit's options or by Bazel's variables.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use wavelit_gate::{Scope, Shard, results};
use wavelit_lit::Test;

use super::options::ShardOptions;
use crate::run::say;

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

    /// Leaves this shard's part of `tests`.
    pub fn select(&self, tests: &mut Vec<Arc<Test>>, scope: &Scope) -> anyhow::Result<Shard> {
        let times = match &self.times {
            // The first run after a CI cache has expired must still work.
            Some(path) if !path.exists() => {
                let path = path.display();
                say(
                    "note",
                    &format!("{path} does not exist, so shards get equal numbers of tests"),
                );
                None
            }
            path => path.as_deref().map(results::read_times).transpose()?,
        };
        let (total, number, count) = (tests.len(), self.index + 1, self.count);
        let shard = Shard::select((number, count), tests, scope, times.as_ref());
        say("note", &format!("Selecting shard {number}/{count} = size {}/{total}", tests.len()));
        Ok(shard)
    }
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
