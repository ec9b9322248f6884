//! What the gate adds below the runner's summary.

use wavelit_lit::Code;

use super::text::{Visible, location, shorten};
use crate::gate::judge::Verdict;
use crate::gate::judgement::{Case, Judgement};
use crate::gate::record::Run;

/// How many places are named for one test.
const PLACE_LIMIT: usize = 3;

/// The most bytes of one line that are shown.
const LINE_LIMIT: usize = 300;

/// What differs from the baseline, then the conclusion. With no baseline the runner has said all,
/// but for which tests are flaky.
pub fn verdicts(judgement: &Judgement<'_>, lists_failures: bool) -> String {
    let concludes = lists_failures || judgement.baseline.is_some();
    let mut lines = Vec::new();
    for (verdict, heading, count) in judgement.groups() {
        let is_listed = match verdict {
            Verdict::KnownFailure => false,
            Verdict::Flaky => true,
            _ => concludes,
        };
        if is_listed {
            lines.extend([String::new(), format!("{heading} ({count}):")]);
            for case in judgement.with(verdict) {
                lines.push(format!("  {}", case.record.name));
                lines.extend(
                    details(judgement, case)
                        .iter()
                        .map(|line| format!("    {}", shorten(line, LINE_LIMIT))),
                );
            }
        }
    }
    if !judgement.deleted.is_empty() {
        lines.extend([String::new(), format!("Deleted ({}):", judgement.deleted.len())]);
        lines.extend(judgement.deleted.iter().map(|(key, _)| format!("  {key}")));
    }
    if concludes {
        lines.extend([String::new(), format!("{}.", judgement.conclusion())]);
    }
    lines.iter().map(|line| format!("{}\n", Visible(line))).collect()
}

/// Where a test fails, and what the baseline says of it.
pub fn details(judgement: &Judgement<'_>, case: &Case<'_>) -> Vec<String> {
    let places = case.fault().map(|fault| fault.places()).unwrap_or_default();
    let describe =
        |(file, line, text): &(&str, _, String)| format!("{}: {text}", location(file, *line));
    let mut lines: Vec<_> = places.iter().take(PLACE_LIMIT).map(describe).collect();
    if places.len() > PLACE_LIMIT {
        lines.push(format!("and {} more", places.len() - PLACE_LIMIT));
    }
    if case.verdict == Verdict::NowUnsupported {
        lines.push(format!("now {}: {}", case.record.code.name(), case.record.log.trim()));
    }
    if let (Verdict::ChangedFailure, Some(fault)) = (case.verdict, case.fault()) {
        lines.push(format!("now {}, {}", case.record.code.name(), fault.signature));
    }
    if let (Some(path), Some(known)) = (judgement.baseline, case.known)
        && matches!(case.verdict, Verdict::ChangedFailure | Verdict::NowUnsupported)
    {
        lines.push(format!("was {} ({}:{})", known.entry, path.display(), known.number));
    }
    lines
}

/// How many tests have each result.
pub fn counts(run: &Run) -> impl Iterator<Item = (Code, usize)> {
    let count =
        |code: Code| (code, run.records.iter().filter(|record| record.code == code).count());
    Code::ALL.iter().copied().map(count).filter(|(_, count)| *count > 0)
}

/// The summary of a merged run, in place of the runner's.
pub fn totals(run: &Run, shards: usize) -> String {
    let width = counts(run).map(|(code, _)| code.label().len()).max().unwrap_or_default();
    let lines = counts(run).map(|(code, count)| format!("  {:width$}: {count}\n", code.label()));
    format!(
        "Merged Shards: {shards}\nTotal Discovered Tests: {}\n{}",
        run.records.len(),
        lines.collect::<String>()
    )
}
