//! What the gate adds below the runner's summary.

use wavelit_base::escape::visible_line;
use wavelit_base::text::shorten;
use wavelit_gate::{Judgement, Run, Verdict};

/// The most bytes of one line that are shown.
const LINE_LIMIT: usize = 300;

/// What differs from the baseline, then the conclusion. With no baseline the runner has said all,
/// but for which tests are flaky.
pub fn verdicts(judgement: &Judgement<'_>, lists_failures: bool) -> String {
    let concludes = lists_failures || judgement.is_gate();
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
                    judgement
                        .details(case)
                        .iter()
                        .map(|line| format!("    {}", shorten(line, LINE_LIMIT))),
                );
            }
        }
    }
    if !judgement.deleted.is_empty() {
        lines.extend([String::new(), format!("Deleted ({}):", judgement.deleted.len())]);
        for (key, _) in &judgement.deleted {
            lines.push(format!("  {key}"));
            lines.extend(judgement.remark_on_deleted(key).map(|remark| format!("    {remark}")));
        }
    }
    if concludes {
        lines.extend([String::new(), format!("{}.", judgement.conclusion())]);
    }
    lines.iter().map(|line| format!("{}\n", visible_line(line))).collect()
}

/// The summary of a merged run, in place of the runner's.
pub fn totals(run: &Run, shards: usize) -> String {
    let width = run.counts().map(|(code, _)| code.label().len()).max().unwrap_or_default();
    let lines = run.counts().map(|(code, count)| format!("  {:width$}: {count}\n", code.label()));
    format!(
        "Merged Shards: {shards}\nTotal Discovered Tests: {}\n{}",
        run.records.len(),
        lines.collect::<String>()
    )
}
