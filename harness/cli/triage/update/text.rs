//! The review of an update, on one screen.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use wavelit_triage::update::{Hunk, Reason, Remark, Rewrite};

use super::review::{Entry, Review, Status};
use crate::run::palette::{BAD, FAINT, GOOD, NOTABLE, STRONG, count, paint, visible};
use crate::triage::show::{Page, name, place};

/// A diff of no more lines is shown whole.
const SHORT_DIFF: usize = 16;
const MOST_CAUSES: usize = 5;
/// If no more tests have something to be said against them, each is quoted.
const FEW_TESTS: usize = 5;

/// How much is said of the tests that have one reason.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    /// The place of the first.
    Example,
    /// Each, with its lines quoted.
    All,
}

pub fn page(review: &Review, is_verbose: bool, may_show_diff: bool) -> Page {
    let mut page = Page::default();
    if may_show_diff {
        short_diff(&mut page, review);
    }
    if !review.summary.groups.is_empty() {
        page.causes(&review.summary, if is_verbose { usize::MAX } else { MOST_CAUSES });
        page.line("");
    }

    let objections = |status| review.with(status).map(|entry| entry.objections().iter().collect());
    let warnings = review.with(Status::Repaired).map(|entry| {
        entry.objections().iter().chain(entry.repair().iter().flat_map(|it| &it.warnings)).collect()
    });
    let sections: [(_, Vec<Vec<&Remark>>); 3] = [
        ("Taken with a warning:", warnings.collect()),
        ("Guesses, which --guess takes:", objections(Status::Guessed).collect()),
        ("Refused:", objections(Status::Refused).collect()),
    ];
    let total = sections.iter().flat_map(|section| &section.1).filter(|it| !it.is_empty()).count();
    let depth = if is_verbose || total <= FEW_TESTS { Depth::All } else { Depth::Example };
    for (heading, tests) in &sections {
        reasons(&mut page, heading, tests, depth);
    }
    if is_verbose || review.with(Status::NotChosen).count() <= FEW_TESTS {
        not_chosen(&mut page, review);
    }
    page.line(paint(STRONG, totals(review)));
    if depth == Depth::Example {
        page.line(paint(FAINT, "--verbose lists every test, and --diff prints the whole diff."));
    }
    page
}

/// The diff without context, of guesses too, if it is short.
fn short_diff(page: &mut Page, review: &Review) {
    let mut shown: Vec<(&Entry, &Rewrite, Vec<Hunk>)> = Vec::new();
    let mut length = 0;
    for entry in review.with(Status::Repaired).chain(review.with(Status::Guessed)) {
        for file in entry.files() {
            let hunks = file.hunks(0);
            length += 2 + hunks.iter().map(|hunk| 1 + hunk.lines.len()).sum::<usize>();
            if length > SHORT_DIFF {
                return;
            }
            shown.push((entry, file, hunks));
        }
    }
    for (entry, file, hunks) in shown {
        let guess = if entry.status == Status::Guessed { " (a guess)" } else { "" };
        page.line(paint(STRONG, format!("--- {0}\n+++ {0}{guess}", name(&file.path))));
        for Hunk { heading, lines } in hunks {
            page.line(paint(FAINT, heading));
            for (sign, line) in lines {
                let text = line.trim_end_with(|c| c == '\n' || c == '\r').to_str_lossy();
                let style = if sign == b'-' { BAD } else { GOOD };
                page.line(paint(style, format!("{}{}", char::from(sign), visible(&text))));
            }
        }
        page.line("");
    }
}

/// The remarks of some tests by reason, the commonest first. A test counts once for a reason.
fn reasons(page: &mut Page, heading: &str, tests: &[Vec<&Remark>], depth: Depth) {
    let mut by_reason = BTreeMap::<Reason, Vec<&Remark>>::new();
    for remarks in tests {
        let mut seen = BTreeSet::new();
        for remark in remarks.iter().filter(|remark| seen.insert(remark.reason)) {
            by_reason.entry(remark.reason).or_default().push(remark);
        }
    }
    if by_reason.is_empty() {
        return;
    }
    let mut groups: Vec<_> = by_reason.into_iter().collect();
    groups.sort_by_key(|(_, remarks)| Reverse(remarks.len()));
    page.line(paint(STRONG, heading));
    for (reason, remarks) in groups {
        page.line(format_args!(
            "{}: {}",
            paint(NOTABLE, format!("{:>10}", count(remarks.len(), "test"))),
            reason.sentence()
        ));
        match depth {
            _ if reason == Reason::NoScript => {
                let scripts: BTreeSet<_> =
                    remarks.iter().filter_map(|it| it.detail.as_deref()).collect();
                page.remark("needed", Vec::from_iter(scripts).join(", "));
            }
            Depth::Example => page.line(location(remarks[0], true)),
            Depth::All => remarks.into_iter().for_each(|remark| quote(page, remark)),
        }
    }
    page.line("");
}

fn location(remark: &Remark, with_detail: bool) -> String {
    let place = match remark.line {
        Some(line) => place(&remark.file, line).to_string(),
        None => paint(STRONG, name(&remark.file)).to_string(),
    };
    let detail =
        remark.detail.as_deref().and_then(|detail| detail.lines().next()).filter(|_| with_detail);
    format!("{:12}{place}: {}", "", visible(detail.unwrap_or(remark.reason.label())))
}

fn quote(page: &mut Page, remark: &Remark) {
    page.line(location(remark, false));
    let quotes = [
        ("check", &remark.quotes.directive),
        ("was", &remark.quotes.before),
        ("output", &remark.quotes.output),
    ];
    for (label, excerpt) in
        quotes.into_iter().filter_map(|(label, quote)| Some((label, quote.as_ref()?)))
    {
        page.quote(label, &excerpt.text);
    }
    for line in remark.detail.iter().flat_map(|detail| detail.lines()) {
        page.remark("note", line);
    }
}

fn not_chosen(page: &mut Page, review: &Review) {
    if review.with(Status::NotChosen).next().is_some() {
        page.line(paint(STRONG, "Left for their other causes:"));
        review
            .with(Status::NotChosen)
            .for_each(|entry| page.line(format_args!("{:12}{}", "", name(entry.test))));
        page.line("");
    }
}

fn totals(review: &Review) -> String {
    let totals = [
        (Status::Repaired, if review.is_written { "repaired" } else { "can be repaired" }),
        (Status::NotChosen, "left for other causes"),
        (Status::Guessed, "cannot be repaired without a guess"),
        (Status::Refused, "cannot be repaired"),
        (Status::Current, "up to date"),
        (Status::Unsupported, "unsupported"),
    ];
    let phrase = |(status, what): (Status, &str)| {
        let total = Some(review.with(status).count()).filter(|&total| total > 0)?;
        let by_script = review
            .with(status)
            .filter(|entry| entry.repair().is_some_and(|it| it.script.is_some()));
        let by_script =
            Some(by_script.count()).filter(|&number| number > 0 && status == Status::Repaired);
        let by_script =
            by_script.map(|number| format!(" ({number} by script)")).unwrap_or_default();
        Some(format!("{} {what}{by_script}", count(total, "test")))
    };
    let is_pending = !review.is_written && review.taken().next().is_some();
    let advice = if is_pending { " Nothing was written: add --write." } else { "" };
    format!("{}.{advice}", totals.into_iter().filter_map(phrase).collect::<Vec<_>>().join("; "))
}
