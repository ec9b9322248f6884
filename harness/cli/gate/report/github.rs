//! GitHub Actions: annotations on the failing lines, and a Markdown summary of the job.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::Path;

use anyhow::Context;

use super::terminal;
use super::text::{Markdown, Visible, shorten};
use crate::files;
use crate::gate::baseline::Line;
use crate::gate::judge::Verdict;
use crate::gate::judgement::{Case, Judgement};

/// GitHub shows no more annotations than this for one job.
const ANNOTATION_LIMIT: usize = 50;

/// The most bytes of text about one place.
const TEXT_LIMIT: usize = 2000;

/// How many tests the summary names under one heading. GitHub drops a summary over 1 MiB.
const LIST_LIMIT: usize = 50;

/// The most bytes of the summary that are about one heading.
const GROUP_LIMIT: usize = 100 << 10;

/// While this lives, GitHub takes no line of the log for a command.
pub struct Quarantine {
    token: String,
}

impl Quarantine {
    pub fn begin() -> Self {
        // The token must be one that no test can guess.
        let [high, low] = [0, 1].map(|half| RandomState::new().hash_one(half));
        let token = format!("wavelit-{high:016x}{low:016x}");
        super::print(&format!("::stop-commands::{token}\n"));
        Self { token }
    }
}

impl Drop for Quarantine {
    fn drop(&mut self) {
        super::print(&format!("\n::{}::\n", self.token));
    }
}

/// An error for each regression and a warning for each flake, the errors first.
pub fn annotations(judgement: &Judgement<'_>) -> String {
    if judgement.was_updated {
        return String::new();
    }
    let regressions = judgement.cases.iter().filter(|case| case.verdict.is_regression());
    let errors = regressions.flat_map(|case| annotate("error", judgement, case));
    let flakes =
        judgement.with(Verdict::Flaky).flat_map(|case| annotate("warning", judgement, case));
    errors.chain(flakes).take(ANNOTATION_LIMIT).collect()
}

fn annotate(level: &str, judgement: &Judgement<'_>, case: &Case<'_>) -> Vec<String> {
    let label = if case.verdict == Verdict::Flaky { "Flaky" } else { case.record.code.name() };
    let title = property(&format!("{label}: {}", case.record.name));
    let command = |file: &str, line: Option<usize>, text: &str| {
        let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
        format!("::{level} file={}{line},title={title}::{}\n", property(file), message(text))
    };
    let Some(fault) = case.fault() else {
        // With no failing line to mark, the baseline's own line is the one to look at.
        let place = judgement.baseline.zip(case.known).filter(|_| case.verdict.is_regression());
        let text = terminal::details(judgement, case).join("\n");
        let mark = |(path, known): (&Path, &Line)| {
            command(&path.to_string_lossy(), Some(known.number), &text)
        };
        return place.map(mark).into_iter().collect();
    };
    let places = fault.places().into_iter().enumerate().map(|(index, (file, line, text))| {
        let mut lines = vec![text];
        match fault.mismatches.get(index).filter(|mismatch| !mismatch.output.is_empty()) {
            Some(mismatch) => lines.extend(mismatch.output.iter().map(|line| {
                let mark = if line.remark.is_some() { '>' } else { ' ' };
                format!("{mark}{:5} | {}", line.number, line.text)
            })),
            None => lines.push(fault.output.trim_end().to_owned()),
        }
        if let (Verdict::ChangedFailure, Some(known)) = (case.verdict, case.known) {
            lines.push(format!("The baseline has: {}", known.entry));
        }
        command(file, line, lines.join("\n").trim_end())
    });
    places.collect()
}

fn message(text: &str) -> String {
    let text = shorten(text, TEXT_LIMIT).replace('%', "%25").replace('\t', " ");
    text.lines().map(|line| Visible(line).to_string()).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

/// Adds to the file that `GITHUB_STEP_SUMMARY` names, if it names one.
pub fn write_job_summary(judgement: &Judgement<'_>) -> anyhow::Result<()> {
    let Some(path) = files::variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(summary(judgement).as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn summary(judgement: &Judgement<'_>) -> String {
    let mut text =
        format!("## {}\n\n| Result | Tests |\n|---|---:|\n", Markdown(&judgement.conclusion()));
    text.extend(
        terminal::counts(judgement.run)
            .map(|(code, count)| format!("| {} | {count} |\n", code.label())),
    );
    for (verdict, heading, count) in judgement.groups() {
        let item = |case: &Case<'_>| {
            let details = terminal::details(judgement, case).join("\n");
            (
                case.record.name.clone(),
                if verdict == Verdict::KnownFailure { String::new() } else { details },
            )
        };
        text += &list(heading, count, judgement.with(verdict).map(item));
    }
    if !judgement.deleted.is_empty() {
        let items = judgement.deleted.iter().map(|(key, _)| ((*key).to_owned(), String::new()));
        text += &list("Deleted", judgement.deleted.len(), items);
    }
    text + "\n"
}

/// A heading, then names with their details.
fn list(heading: &str, count: usize, items: impl Iterator<Item = (String, String)>) -> String {
    let (mut text, mut listed) = (format!("\n### {heading} ({count})\n\n"), 0);
    for (name, details) in items.take(LIST_LIMIT) {
        if text.len() > GROUP_LIMIT {
            break;
        }
        listed += 1;
        text += &format!("- <code>{}</code>\n", Markdown(&name));
        if !details.is_empty() {
            text += &format!("  <pre>{}</pre>\n", Markdown(&shorten(&details, TEXT_LIMIT)));
        }
    }
    if listed < count {
        text += &format!("- and {} more\n", count - listed);
    }
    text
}
