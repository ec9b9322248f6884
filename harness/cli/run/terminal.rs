//! Prints each result as it arrives.

use std::fmt::{self, Write};
use std::io;
use std::time::Instant;

use wavelit_lit::{Code, Reported, TestResult};

use super::diagnosis;
use super::palette::{paint, style_of, visible, visible_in_colour};
use super::progress::Progress;
use super::verbosity::{Level, Verbosity};

const RULE: &str = "********************";

/// Collects text between flushes, so that a burst of results costs one write.
pub(super) struct Terminal<'a> {
    verbosity: &'a Verbosity,
    progress: Progress,
    progress_shown: Instant,
    pending: String,
    /// Once a write has failed, nothing more is written.
    written: io::Result<()>,
    total: usize,
    done: usize,
    failures: usize,
}

impl<'a> Terminal<'a> {
    pub(super) fn new(
        verbosity: &'a Verbosity,
        total: usize,
        discovered: usize,
        jobs: usize,
    ) -> Self {
        let of = if total == discovered { String::new() } else { format!(" of {discovered}") };
        let header = format!("-- Testing: {total}{of} tests, {} workers --\n", jobs.min(total));
        Self {
            verbosity,
            progress: Progress::new(verbosity.progress),
            progress_shown: Instant::now(),
            pending: if verbosity.terse_summary { String::new() } else { header },
            written: Ok(()),
            total,
            done: 0,
            failures: 0,
        }
    }

    pub(super) fn show(&mut self, result: &TestResult) {
        let code = result.code();
        self.done += 1;
        self.failures += usize::from(code.is_failure());
        if self.verbosity.results.includes(result) && code != Code::Skipped {
            // Writing to a string cannot fail.
            let _ = self.write_result(result);
        }
    }

    fn write_result(&mut self, result: &TestResult) -> fmt::Result {
        let (text, code, name) = (&mut self.pending, result.code(), visible(result.test.name()));
        write!(
            text,
            "{}: {name} ({} of {}",
            paint(
                style_of(code),
                visible(result.custom_code().map_or(code.name(), |own| &own.name))
            ),
            self.done,
            self.total
        )?;
        if result.attempts > 1 && result.allowed_attempts > 1 {
            write!(text, ", {} of {} attempts", result.attempts, result.allowed_attempts)?;
        }
        text.push_str(")\n");
        if self.verbosity.logs != Some(Level::Off) {
            diagnosis::explain(text, result)?;
        }
        if self.verbosity.logs.is_some_and(|logs| logs.includes(result)) {
            if code.is_failure() {
                writeln!(text, "{RULE} TEST '{name}' FAILED {RULE}")?;
            }
            writeln!(text, "{}\n{RULE}", visible_in_colour(&result.log()))?;
        }
        result.reported.iter().try_for_each(|reported| write_metrics(text, &name, reported))
    }

    /// Returns whether standard output still takes what is written.
    pub(super) fn flush(&mut self) -> bool {
        if self.written.is_ok() && !self.pending.is_empty() {
            self.written = self.progress.make_way(|| crate::print(&self.pending));
        }
        self.pending.clear();
        if self.progress_shown.elapsed() >= self.verbosity.progress_interval {
            self.progress.update(self.done, self.total, self.failures);
            self.progress_shown = Instant::now();
        }
        self.written.is_ok()
    }

    pub(super) fn finish(mut self, summary: &str) -> io::Result<()> {
        self.progress.finish();
        self.pending.push_str(summary);
        self.flush();
        self.written
    }
}

/// What a format written in Python has measured, under lit's headings.
fn write_metrics(text: &mut String, name: &str, reported: &Reported) -> fmt::Result {
    let write_all = |text: &mut String, reported: &Reported, indent: &str| {
        reported.metrics.iter().try_for_each(|(metric, value)| {
            writeln!(text, "{indent}{}: {}", visible(metric), visible(&value.to_string()))
        })
    };
    if !reported.metrics.is_empty() {
        writeln!(text, "{0} TEST '{name}' RESULTS {0}", &RULE[..RULE.len() / 2])?;
        write_all(text, reported, "")?;
    }
    reported.micro_results.iter().try_for_each(|(part, reported)| {
        writeln!(text, "*** MICRO-TEST: {}", visible(part))?;
        write_all(text, reported, "    ")
    })
}
