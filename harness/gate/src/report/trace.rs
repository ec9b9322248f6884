//! When each test ran, in the format of Chrome's trace viewer and Perfetto.

use std::io::{self, Write};

use serde_json::json;

use crate::{Case, Record, has_run};

/// Each test goes on the first lane that is free, which shows how busy the workers were.
pub fn write(out: &mut impl Write, cases: &[&Case<'_>]) -> io::Result<()> {
    let mut records: Vec<_> =
        cases.iter().map(|case| case.record).filter(|record| has_run(record.code)).collect();
    records.sort_by(|left, right| left.started.total_cmp(&right.started));
    let mut lane_ends = Vec::new();
    let events = records.into_iter().map(|Record { name, started, elapsed, .. }| {
        let [start, duration] = [started, elapsed].map(|seconds| (seconds * 1e6) as u64);
        let lane = lane_ends.iter().position(|end| *end <= start).unwrap_or(lane_ends.len());
        lane_ends.resize(lane_ends.len().max(lane + 1), 0);
        lane_ends[lane] = start.saturating_add(duration);
        json!({"pid": lane + 1, "tid": 1, "ph": "X", "ts": start, "dur": duration, "name": name})
    });
    serde_json::to_writer(&mut *out, &json!({"traceEvents": events.collect::<Vec<_>>()}))?;
    writeln!(out)
}
