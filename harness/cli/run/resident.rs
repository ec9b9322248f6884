//! What the summary says of resident tools: which there were, and where they changed a verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use wavelit_lit::{ResidentVerdict, TestResult};
use wavelit_process::{Obstacle, Pool, Usage};

use super::palette::{count, visible};

/// How many tools a line names.
const NAMED: usize = 8;

/// A shorter run is not worth advice.
const LONG_RUN: Duration = Duration::from_secs(5);

/// About what a fork saves of the start of one of LLVM's tools.
const SAVED_PER_COMMAND: Duration = Duration::from_millis(8);

/// The least part of a run's time that is worth advice.
const WORTHWHILE: f64 = 0.1;

#[derive(Default)]
pub(super) struct Residents {
    pub(super) usage: Vec<(PathBuf, Usage)>,
    differences: BTreeSet<String>,
}

impl Residents {
    pub(super) fn record(&mut self, result: &TestResult) {
        if let Some(ResidentVerdict(code)) = result.attached() {
            let (name, spawned) = (visible(result.test.name()), result.code().name());
            self.differences.insert(format!("{name}: {} resident, {spawned} spawned", code.name()));
        }
    }

    pub(super) fn write(&self, text: &mut String) -> fmt::Result {
        if !self.usage.iter().any(|(_, usage)| usage.was_asked || usage.forked > 0) {
            return Ok(());
        }
        let forked = self.usage.iter().map(|(path, usage)| (&**path, usage.forked));
        match list(forked) {
            list if list.is_empty() => writeln!(text, "\nNo tool was resident.")?,
            list => writeln!(text, "\nResident tools, with the commands forked: {list}.")?,
        }
        let mut obstacles = BTreeMap::<Obstacle, Vec<_>>::new();
        for (path, usage) in &self.usage {
            if let Some(obstacle) = usage.obstacle {
                obstacles.entry(obstacle).or_default().push((&**path, usage.spawned));
            }
        }
        for (obstacle, tools) in obstacles {
            writeln!(text, "  Spawned, as {obstacle}: {}.", list(tools.into_iter()))?;
        }
        if !self.differences.is_empty() {
            let tests = count(self.differences.len(), "test");
            writeln!(text, "{tests} differed when run again with spawned tools, which decide:")?;
        }
        self.differences.iter().try_for_each(|line| writeln!(text, "  {line}"))
    }

    /// Speaks up if a run that nobody has decided about spent much of its time starting tools.
    pub(super) fn advise(&self, text: &mut String, elapsed: Duration, jobs: usize) -> fmt::Result {
        let least = elapsed.mul_f64(WORTHWHILE * jobs as f64).div_duration_f64(SAVED_PER_COMMAND);
        let spawned = self.usage.iter().filter(|(_, usage)| !usage.was_asked && usage.forked == 0);
        // Only the few tools that matter are opened.
        let frequent = spawned.filter(|(_, usage)| usage.spawned as f64 >= least / NAMED as f64);
        let gaining = frequent.filter(|(path, _)| elapsed >= LONG_RUN && Pool::would_gain(path));
        let tools: Vec<_> = gaining.map(|(path, usage)| (&**path, usage.spawned)).collect();
        if tools.is_empty() || (tools.iter().map(|(_, times)| times).sum::<usize>() as f64) < least
        {
            return Ok(());
        }
        let tools = list(tools.into_iter());
        writeln!(text, "\n--resident would be faster: it saves most of each start of {tools}.")
    }
}

/// The tools that have any commands, with their number, most first.
pub(super) fn list<'a>(tools: impl Iterator<Item = (&'a Path, usize)>) -> String {
    let mut totals = BTreeMap::<_, usize>::new();
    for (path, commands) in tools.filter(|&(_, commands)| commands > 0) {
        *totals.entry(path.file_name().unwrap_or_default().to_string_lossy()).or_default() +=
            commands;
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|&(_, commands)| std::cmp::Reverse(commands));
    let named =
        totals.iter().take(NAMED).map(|(name, times)| format!("{} ({times})", visible(name)));
    let more = (totals.len() > NAMED).then(|| format!("and {} more", totals.len() - NAMED));
    named.chain(more).collect::<Vec<_>>().join(", ")
}
