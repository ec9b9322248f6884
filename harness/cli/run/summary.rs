//! What is printed when a run has ended: lit's lists and counts, and which tools stood in.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use wavelit_lit::{Code, Test, TestResult, Unsupported};
use wavelit_triage::causes::{self, Change};

use super::Args;
use super::palette::{FAINT, count, paint, relative_path, style_of, visible};
use super::resident::{self, Residents};
use super::verbosity::Verbosity;
use crate::triage::show::{self, Page};

const HISTOGRAM_ROWS: usize = 10;
const HISTOGRAM_WIDTH: usize = 40;

/// A row of the summary: one of lit's codes, or a suite's own that counts as it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Category {
    code: Code,
    own_label: Option<String>,
}

impl Category {
    fn label(&self) -> &str {
        self.own_label.as_deref().unwrap_or(self.code.label())
    }
}

#[derive(Default)]
pub(super) struct Summary {
    tests: BTreeMap<Category, Vec<(Arc<Test>, Duration)>>,
    /// How many tests the bundled tools ran in, by release.
    stand_ins: BTreeMap<u32, usize>,
    /// How many tests are unsupported because a bundled tool refused them.
    refused: usize,
    /// How many need each tool that is not built.
    absent: BTreeMap<String, usize>,
    /// The tools of LLVM that ran beside the bundled ones.
    borrowed: BTreeSet<PathBuf>,
    executed: usize,
    /// What has changed in each test that fails.
    changes: BTreeMap<PathBuf, Vec<Change>>,
    pub(super) residents: Residents,
}

impl Summary {
    pub(super) fn record(&mut self, mut result: TestResult) {
        let code = result.code();
        self.residents.record(&result);
        self.borrowed.append(&mut result.borrowed_tools());
        // A test that could not be read has no cause but its own error.
        let has_cause = code.is_failure() && code != Code::Unresolved;
        if let Some(changes) = result.detach::<Vec<Change>>().filter(|_| has_cause) {
            self.changes.entry(result.test.source().to_owned()).or_default().extend(changes);
        }
        let own_label = result.custom_code().map(|own| visible(&own.label).into_owned());
        self.tests
            .entry(Category { code, own_label })
            .or_default()
            .push((result.test.clone(), result.elapsed));
        match code {
            _ if result.attempts == 0 => {}
            _ if let Some(Unsupported::Absent(tool)) = &result.unsupported => {
                *self.absent.entry(tool.clone()).or_default() += 1;
            }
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
            let advice = match self.tests.keys().any(|row| row.code == Code::Unsupported) {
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
        if let Some(most) = args.execution.time_tests {
            self.write_times(text, most.get())?;
        }
        self.write_lists(text, &args.verbosity)?;
        if !args.verbosity.terse_summary {
            writeln!(text, "\nTesting Time: {:.2}s", elapsed.as_secs_f64())?;
        }
        self.write_counts(text, args.verbosity.terse_summary)?;
        self.residents.write(text)?;
        if !args.verbosity.terse_summary && !args.suite.common.no_resident {
            self.residents.advise(text, elapsed, args.suite.jobs())?;
        }
        self.write_stand_ins(text)?;
        if !args.verbosity.terse_summary {
            self.write_causes(text)?;
        }
        Ok(())
    }

    fn write_causes(&self, text: &mut String) -> fmt::Result {
        let (files, changes): (Vec<_>, Vec<_>) =
            self.changes.iter().map(|(file, changes)| (file, &changes[..])).unzip();
        let causes = causes::Summary::of(&changes);
        if causes.test_count() < 2 {
            return Ok(());
        }
        let mut page = Page::default();
        page.overview(&causes, &|test| show::name(files[test]), &|test| {
            changes[test].iter().collect()
        });
        page.line(paint(
            FAINT,
            "`wavelit bisect` shows the lines of a cause, and `update` repairs them.",
        ));
        write!(text, "\n{}", page.into_text())
    }

    fn write_lists(&self, text: &mut String, verbosity: &Verbosity) -> fmt::Result {
        let name = |(test, _): &(Arc<Test>, _)| match verbosity.relative_paths {
            true => relative_path(test.source()).display().to_string(),
            false => test.name().to_owned(),
        };
        for (row, tests) in self
            .tests
            .iter()
            .filter(|(row, _)| row.code.is_failure() || verbosity.listed.contains(&row.code))
        {
            writeln!(text, "{:*<20}\n{} Tests ({}):", "", row.label(), tests.len())?;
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
        let counts = self.tests.iter().map(|(row, tests)| (row, tests.len()));
        let counts: Vec<_> =
            counts.filter(|(row, _)| row.code.is_failure() || !only_failures).collect();
        let label_width = counts.iter().map(|(row, _)| row.label().len()).max().unwrap_or(0);
        let count_width =
            counts.iter().map(|(_, count)| count.to_string().len()).max().unwrap_or(0);
        for (row, count) in counts {
            let label = paint(style_of(row.code), format!("{:label_width$}", row.label()));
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
        if !self.borrowed.is_empty() {
            let paths =
                self.borrowed.iter().map(|path| visible(&path.to_string_lossy()).into_owned());
            let paths = paths.collect::<Vec<_>>().join(", ");
            writeln!(text, "\nThese came from PATH, and may be of another release: {paths}.")?;
        }
        if !self.absent.is_empty() {
            let tests = count(self.absent.values().sum(), "test");
            let tools =
                resident::list(self.absent.iter().map(|(tool, &tests)| (tool.as_ref(), tests)));
            writeln!(text, "\nTools that are not built left {tests} unsupported: {tools}.")?;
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

    fn write_times(&self, text: &mut String, most: usize) -> fmt::Result {
        let timed = self.tests.values().flatten().filter(|(_, elapsed)| !elapsed.is_zero());
        let mut times: Vec<_> =
            timed.map(|(test, elapsed)| (elapsed.as_secs_f64(), test.name())).collect();
        times.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Some(&(longest, _)) = times.first() else { return Ok(()) };
        let digits = if longest < 0.1 { 4 } else { 2 };

        writeln!(text, "Slowest Tests:\n{:-<74}", "")?;
        for (seconds, name) in times.iter().take(most) {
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
