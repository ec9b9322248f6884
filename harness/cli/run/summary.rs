//! What is printed when a run has ended: lit's lists and counts, and which tools stood in.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use wavelit_lit::{Code, Test, TestResult};

use super::Args;
use super::palette::{count, paint, relative_path, style_of, visible};
use super::verbosity::Verbosity;

const SLOWEST_SHOWN: usize = 20;
const HISTOGRAM_ROWS: usize = 10;
const HISTOGRAM_WIDTH: usize = 40;

#[derive(Default)]
pub(super) struct Summary {
    tests: BTreeMap<Code, Vec<(Arc<Test>, Duration)>>,
    /// How many tests the bundled tools ran in, by release.
    stand_ins: BTreeMap<u32, usize>,
    /// How many tests are unsupported because a bundled tool refused them.
    refused: usize,
    executed: usize,
}

impl Summary {
    pub(super) fn record(&mut self, result: &TestResult) {
        let code = result.code();
        self.tests.entry(code).or_default().push((result.test.clone(), result.elapsed));
        match code {
            _ if result.attempts == 0 => {}
            Code::Unsupported => self.refused += 1,
            _ => self.executed += 1,
        }
        if let Some(release) = result.stand_in {
            *self.stand_ins.entry(release).or_default() += 1;
        }
    }

    /// Such a run exits with zero, as under lit, and so is easily taken for a success.
    pub(super) fn warn_if_nothing_ran(&self) {
        if self.executed == 0 {
            let advice = match self.tests.contains_key(&Code::Unsupported) {
                true => "; -a says why each test is unsupported",
                false => "",
            };
            Verbosity::warn(&format!(
                "NO TEST WAS EXECUTED, so this run has checked nothing{advice}"
            ));
        }
    }

    pub(super) fn render(&self, args: &Args, elapsed: Duration) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = self.write(&mut text, args, elapsed);
        text
    }

    fn write(&self, text: &mut String, args: &Args, elapsed: Duration) -> fmt::Result {
        if args.execution.time_tests {
            self.write_times(text)?;
        }
        self.write_lists(text, &args.verbosity)?;
        if !args.verbosity.terse_summary {
            writeln!(text, "\nTesting Time: {:.2}s", elapsed.as_secs_f64())?;
        }
        self.write_counts(text, args.verbosity.terse_summary)?;
        self.write_stand_ins(text)
    }

    fn write_lists(&self, text: &mut String, verbosity: &Verbosity) -> fmt::Result {
        let name = |(test, _): &(Arc<Test>, _)| match verbosity.relative_paths {
            true => relative_path(test.source()).display().to_string(),
            false => test.name().to_owned(),
        };
        for (&code, tests) in self
            .tests
            .iter()
            .filter(|(code, _)| code.is_failure() || verbosity.listed.contains(code))
        {
            writeln!(text, "{:*<20}\n{} Tests ({}):", "", code.label(), tests.len())?;
            let mut names: Vec<_> = tests.iter().map(name).collect();
            names.sort();
            names.iter().try_for_each(|name| writeln!(text, "  {}", visible(name)))?;
            text.push('\n');
        }
        Ok(())
    }

    fn write_counts(&self, text: &mut String, only_failures: bool) -> fmt::Result {
        let total: usize = self.tests.values().map(Vec::len).sum();
        writeln!(text, "\nTotal Discovered Tests: {total}")?;
        let counts = self.tests.iter().map(|(&code, tests)| (code, tests.len()));
        let counts: Vec<_> =
            counts.filter(|(code, _)| code.is_failure() || !only_failures).collect();
        let label_width = counts.iter().map(|(code, _)| code.label().len()).max().unwrap_or(0);
        let count_width =
            counts.iter().map(|(_, count)| count.to_string().len()).max().unwrap_or(0);
        for (code, count) in counts {
            let label = paint(style_of(code), format!("{:label_width$}", code.label()));
            writeln!(
                text,
                "  {label}: {count:count_width$} ({:.2}%)",
                100.0 * count as f64 / total as f64
            )?;
        }
        Ok(())
    }

    fn write_stand_ins(&self, text: &mut String) -> fmt::Result {
        let releases = self
            .stand_ins
            .iter()
            .map(|(release, &tests)| format!("as LLVM {release} in {}", count(tests, "test")));
        if !self.stand_ins.is_empty() {
            writeln!(
                text,
                "\nThe bundled analyzer stood in for opt and llc, {}.",
                releases.collect::<Vec<_>>().join(", ")
            )?;
        }
        if self.refused > 0 {
            writeln!(
                text,
                "\nThe bundled tools refused {}. --tools DIR uses a real LLVM instead.",
                count(self.refused, "test")
            )?;
        }
        Ok(())
    }

    fn write_times(&self, text: &mut String) -> fmt::Result {
        let timed = self.tests.values().flatten().filter(|(_, elapsed)| !elapsed.is_zero());
        let mut times: Vec<_> =
            timed.map(|(test, elapsed)| (elapsed.as_secs_f64(), test.name())).collect();
        times.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Some(&(longest, _)) = times.first() else { return Ok(()) };
        let digits = if longest < 0.1 { 4 } else { 2 };

        writeln!(text, "Slowest Tests:\n{:-<74}", "")?;
        for (seconds, name) in times.iter().take(SLOWEST_SHOWN) {
            writeln!(text, "{seconds:.digits$}s: {}", visible(name))?;
        }
        writeln!(text, "\nTests Times:\n{:-<74}", "")?;
        let (step, mut counts) = (longest / HISTOGRAM_ROWS as f64, [0; HISTOGRAM_ROWS]);
        for (seconds, _) in &times {
            counts[((seconds / step) as usize).min(HISTOGRAM_ROWS - 1)] += 1;
        }
        for (row, count) in counts.iter().enumerate().rev() {
            let (from, bar) =
                (row as f64 * step, "*".repeat(HISTOGRAM_WIDTH * count / times.len()));
            let range = format!("[{from:6.digits$}s, {:6.digits$}s)", from + step);
            writeln!(text, "{range} :: [{bar:HISTOGRAM_WIDTH$}] :: [{count}/{}]", times.len())?;
        }
        writeln!(text, "{:-<74}", "")
    }
}
