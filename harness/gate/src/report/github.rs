//! GitHub Actions: an annotation for each cause, and a Markdown summary of the job with the rest.

use std::cmp::Reverse;
use std::path::Path;

use rustc_hash::FxHashMap;
use wavelit_base::escape::visible_line;
use wavelit_base::text::{count, shorten};

use super::markup::Markdown;
use crate::{Case, Judgement, Place, Verdict, real, scope};

/// GitHub keeps this many errors for one step, and as many warnings. It drops the rest unseen.
const ANNOTATION_LIMIT: usize = 10;

/// How many more tests of one cause its annotation names.
const NAMED: usize = 5;

/// The most bytes of text about one place.
const TEXT_LIMIT: usize = 2000;

/// How many tests under one heading of the summary have their details.
const DETAILED: usize = 50;

/// The most bytes of the summary that are about one heading. GitHub drops a summary over 1 MiB.
const GROUP_LIMIT: usize = 100 << 10;

/// Errors for the regressions and warnings for the flakes. Paths start at `workspace`.
pub fn annotations(judgement: &Judgement<'_>, workspace: &Path) -> String {
    if judgement.was_updated {
        return String::new();
    }
    let baseline = judgement.baseline.map(|path| scope::path_from(&real(workspace), &real(path)));
    let annotator = Annotator { judgement, baseline };
    let regressions = judgement.cases.iter().filter(|case| case.verdict.is_regression());
    let mut errors = Vec::from_iter(annotator.of_gate());
    errors.extend(annotator.by_cause("error", regressions));
    errors.truncate(ANNOTATION_LIMIT);
    errors.concat() + &annotator.by_cause("warning", judgement.with(Verdict::Flaky)).concat()
}

struct Annotator<'a> {
    judgement: &'a Judgement<'a>,
    baseline: Option<String>,
}

impl<'a> Annotator<'a> {
    /// What fails the gate and is no test of the run.
    fn of_gate(&self) -> Option<String> {
        let judgement = self.judgement;
        if !judgement.fails_as_a_whole() && judgement.undiscovered.is_empty() {
            return None;
        }
        let deleted =
            judgement.deleted.iter().take(NAMED).map(|(key, _)| format!("\nDeleted: {key}"));
        let line = judgement.deleted.first().map(|(_, line)| line.number);
        let text = judgement.conclusion() + &deleted.collect::<String>();
        Some(command("error", self.baseline.as_deref(), line, "The gate failed", &text))
    }

    /// One annotation for each of the causes that most tests have, on the first of those tests.
    fn by_cause(&self, level: &str, cases: impl Iterator<Item = &'a Case<'a>>) -> Vec<String> {
        let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), FxHashMap::default());
        for case in cases {
            let position = *positions.entry(cause_of(case)).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            groups[position].push(case);
        }
        groups.sort_by_key(|cases| Reverse(cases.len()));
        groups.iter().take(ANNOTATION_LIMIT).map(|cases| self.annotate(level, cases)).collect()
    }

    fn annotate(&self, level: &str, cases: &[&Case<'_>]) -> String {
        let (case, others) = (cases[0], &cases[1..]);
        let label = if case.verdict == Verdict::Flaky { "Flaky" } else { case.record.code.name() };
        let title = format!("{label}: {}", case.record.name);
        let (file, line, mut text) = match case.places().into_iter().next() {
            Some(place) => (Some(place.file), place.line, explanation(case, place)),
            // With no failing line to mark, the baseline's own line is the one to look at.
            None => {
                let line = case.known.map(|known| known.number);
                (self.baseline.as_deref(), line, self.judgement.details(case).join("\n"))
            }
        };
        text = shorten(&text, TEXT_LIMIT).into_owned();
        if !others.is_empty() {
            text += &format!("\n\nThe same cause in {}:", count(others.len(), "more test"));
            text.extend(others.iter().take(NAMED).map(|case| format!("\n{}", case.record.name)));
            text += if others.len() > NAMED { "\nThe job's summary has the rest." } else { "" };
        }
        command(level, file, line, &title, &text)
    }
}

/// Words that are equal for tests that fail for one reason.
fn cause_of(case: &Case<'_>) -> String {
    let mut changes = case.fault().into_iter().flat_map(|fault| &fault.changes);
    let change = changes.find(|it| it.shape.is_specific() && !it.is_failed_command());
    match (case.fault(), case.news.first()) {
        (_, None) if let Some(change) = change => change.shape.to_string(),
        (None, _) => format!("{:?} {}", case.verdict, case.record.missing_features.join(",")),
        (_, Some(place)) => place.text.clone(),
        (Some(fault), None) => match (fault.commands.first(), fault.signature.directives.first()) {
            (_, Some(directive)) => directive.clone(),
            (Some(first), _) if !first.messages.is_empty() => first.messages[0].clone(),
            _ => fault.signature.exit.clone(),
        },
    }
}

/// What is wrong at `place`, with the output that shows it.
fn explanation(case: &Case<'_>, place: Place<'_>) -> String {
    let mut lines = vec![place.text];
    if let Some(fault) = case.fault() {
        let mut mismatches = fault.excerpts.iter().map(|excerpt| &excerpt.mismatch);
        match mismatches.find(|it| it.line == place.line && !it.output.is_empty()) {
            Some(mismatch) => lines.extend(mismatch.output.iter().map(|line| {
                let mark = if line.remark.is_some() { '>' } else { ' ' };
                format!("{mark}{:5} | {}", line.number, line.text)
            })),
            // That is the output of the first failure, which is not always the new one.
            None if case.news.is_empty() => lines.push(fault.output.text().trim_end().to_owned()),
            None => {}
        }
    }
    if let (Verdict::ChangedFailure, Some(known)) = (case.verdict, case.known) {
        lines.push(format!("Known before: {}", known.entry));
    }
    lines.join("\n").trim_end().to_owned()
}

/// GitHub can mark only a file of the workspace, so any other is named in the text.
fn command(
    level: &str,
    file: Option<&str>,
    line: Option<usize>,
    title: &str,
    text: &str,
) -> String {
    let (mut place, mut text) = (String::new(), text.to_owned());
    match file {
        Some(file) if Path::new(file).is_absolute() => {
            text.insert_str(0, &format!("{}: ", crate::record::location(file, line)));
        }
        Some(file) => {
            place = format!("file={},", property(file));
            place.extend(line.map(|line| format!("line={line},")));
        }
        None => {}
    }
    format!("::{level} {place}title={}::{}\n", property(title), message(&text))
}

fn message(text: &str) -> String {
    let text = shorten(text, 2 * TEXT_LIMIT).replace('%', "%25").replace('\t', " ");
    text.lines().map(|line| visible_line(line)).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

/// The summary of the job.
pub fn summary(judgement: &Judgement<'_>) -> String {
    let mut text =
        format!("## {}\n\n| Result | Tests |\n|---|---:|\n", Markdown(&judgement.conclusion()));
    text.extend(
        judgement.run.counts().map(|(code, count)| format!("| {} | {count} |\n", code.label())),
    );
    for (verdict, heading, count) in judgement.groups() {
        let item = |(index, case): (usize, &Case<'_>)| {
            let is_detailed = index < DETAILED && verdict != Verdict::KnownFailure;
            let mut details = if is_detailed { judgement.details(case) } else { Vec::new() };
            let flake = case.record.flake.as_ref().filter(|_| is_detailed);
            details.extend(flake.map(|flake| flake.output.text().trim_end().to_owned()));
            (case.record.name.clone(), details.join("\n"))
        };
        text += &list(heading, count, judgement.with(verdict).enumerate().map(item));
    }
    if !judgement.deleted.is_empty() {
        let item = |key: &str| (key.into(), judgement.remark_on_deleted(key).unwrap_or("").into());
        let items = judgement.deleted.iter().map(|(key, _)| item(key));
        text += &list("Deleted", judgement.deleted.len(), items);
    }
    text + "\n"
}

/// A heading, then names with their details. Details get only half of the room.
fn list(heading: &str, count: usize, items: impl Iterator<Item = (String, String)>) -> String {
    let (mut text, mut listed) = (format!("\n### {heading} ({count})\n\n"), 0);
    for (name, details) in items {
        if text.len() > GROUP_LIMIT {
            break;
        }
        listed += 1;
        text += &format!("- <code>{}</code>\n", Markdown(&name));
        if !details.is_empty() && text.len() < GROUP_LIMIT / 2 {
            text += &format!("  <pre>{}</pre>\n", Markdown(&shorten(&details, TEXT_LIMIT)));
        }
    }
    if listed < count {
        text += &format!("- and {} more\n", count - listed);
    }
    text
}
