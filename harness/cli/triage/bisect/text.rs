//! The report of `bisect` for people.

use wavelit_filecheck::triage::Cause;

use super::group::{Group, test_count};
use super::history::Onset;
use super::reduce::Reduction;
use super::{Culprit, Examined};
use crate::run::palette::{NOTABLE, STRONG, count, paint, visible};
use crate::triage::show::{Page, lines, name};
use crate::triage::trial::Verdict;

/// How many tests are listed for one cause, and how many that could not run.
const MOST_LISTED: usize = 12;
/// Longer words than this are not repeated in a cause's heading.
const LONGEST_QUOTE: usize = 40;

pub fn report(
    tests: &[Examined],
    groups: &[Group],
    reduction: Option<&Reduction>,
    verbose: bool,
) -> Page {
    let mut page = Page::default();
    let failed = tests.iter().filter(|test| test.verdict == Verdict::Failed).count();
    if failed > 1 && !verbose {
        for (index, group) in groups.iter().enumerate() {
            show_group(&mut page, index + 1, group);
        }
    } else {
        for culprit in tests.iter().flat_map(|test| &test.culprits) {
            show_culprit(&mut page, culprit);
            page.line("");
        }
    }
    show_not_run(&mut page, tests);
    page.line(paint(STRONG, summary(tests, failed, groups.len())));
    if let Some(Reduction { file, functions, lines }) = reduction {
        let kept = format!("{} of {}", functions.0, count(functions.1, "function"));
        page.line(format_args!(
            "Wrote {}: {kept}, {} of {}.",
            name(file),
            lines.0,
            count(lines.1, "line")
        ));
    }
    page
}

fn show_culprit(page: &mut Page, Culprit { problem, onset }: &Culprit) {
    page.problem(problem);
    let Some(Onset { option, first_failing, last_passing, skipped, passes_again }) = onset else {
        return;
    };
    let mut text = format!("first fails with {option} {first_failing}");
    text.extend(last_passing.iter().map(|version| format!("; passes with {version}")));
    if !skipped.is_empty() {
        text += &format!("; could not be tried with {}", skipped.join(", "));
    }
    text.extend(passes_again.iter().map(|version| format!("; passes again with {version}")));
    page.remark("history", text);
}

fn show_group(page: &mut Page, number: usize, group: &Group) {
    let fault = &group[0].1.problem.fault;
    let what = match &fault.changes[..] {
        _ if group.iter().any(|(_, other)| other.problem.fault.changes != fault.changes) => {
            "the output has lost the same words".to_owned()
        }
        [(old, new)]
            if fault.cause == Cause::TextChanged && old.len().max(new.len()) <= LONGEST_QUOTE =>
        {
            match (old.is_empty(), new.is_empty()) {
                (false, false) => format!("`{old}` is now `{new}`"),
                (true, false) => format!("`{new}` is new"),
                (false, true) => format!("`{old}` has gone"),
                (true, true) => "the spacing changed".to_owned(),
            }
        }
        _ => fault.cause.phrase().to_owned(),
    };
    let reach = format!("{} in {}", count(group.len(), "line"), count(test_count(group), "test"));
    page.line(paint(NOTABLE, format!("Cause {number}: {} ({reach})", visible(&what))));
    show_culprit(page, group[0].1);

    let by_file: Vec<_> =
        group[1..].chunk_by(|a, b| a.1.problem.file == b.1.problem.file).collect();
    for (index, culprits) in by_file.iter().take(MOST_LISTED).enumerate() {
        let numbers = lines(culprits.iter().map(|(_, culprit)| culprit.problem.line()));
        let label = if index == 0 { "also" } else { "" };
        page.remark(label, format!("{}, {numbers}", name(&culprits[0].1.problem.file)));
    }
    if by_file.len() > MOST_LISTED {
        page.remark("", format!("and {} more; -v shows all", by_file.len() - MOST_LISTED));
    }
    page.line("");
}

/// Tests that do not apply here are only listed if nothing ran at all.
fn show_not_run(page: &mut Page, tests: &[Examined]) {
    let nothing_applies = tests.iter().all(|test| matches!(test.verdict, Verdict::Unsupported(_)));
    let reasons = tests.iter().filter_map(|test| match &test.verdict {
        Verdict::Broken(reason) => Some((test, reason)),
        Verdict::Unsupported(reason) if nothing_applies => Some((test, reason)),
        _ => None,
    });
    for (test, reason) in reasons.take(MOST_LISTED) {
        page.line(format_args!(
            "{}: {}: {}",
            name(&test.file),
            paint(NOTABLE, "cannot run"),
            visible(reason)
        ));
        if reason.contains("no 'RUN:' line") {
            page.remark("note", "to check it against a saved output, add --input-file FILE");
        }
    }
}

fn summary(tests: &[Examined], failed: usize, causes: usize) -> String {
    let number =
        |wanted: fn(&Verdict) -> bool| tests.iter().filter(|test| wanted(&test.verdict)).count();
    let faults =
        || tests.iter().flat_map(|test| &test.culprits).map(|culprit| &culprit.problem.fault);
    let knock_ons: usize = faults().map(|fault| fault.knock_ons.len()).sum();
    let passed = number(|verdict| *verdict == Verdict::Passed);
    let mut parts = Vec::new();
    match (failed, tests.len()) {
        (0, _) if passed > 0 => parts.push(format!("{} passed", count(passed, "test"))),
        (0, _) => {}
        (1, 1) => parts.push(count(faults().count(), "wrong line")),
        (1, all) => parts
            .push(format!("1 of {all} tests fails, at {}", count(faults().count(), "wrong line"))),
        (_, all) => {
            parts.push(format!("{failed} of {all} tests fail, with {}", count(causes, "cause")))
        }
    }
    if failed == 1 && knock_ons > 0 {
        parts.push(count(knock_ons, "knock-on failure"));
    }
    for (total, what) in [
        (number(|verdict| *verdict == Verdict::ExpectedFailure), "failed as expected"),
        (number(|verdict| matches!(verdict, Verdict::Unsupported(_))), "unsupported"),
        (number(|verdict| matches!(verdict, Verdict::Broken(_))), "could not run"),
    ] {
        parts.extend((total > 0).then(|| format!("{} {what}", count(total, "test"))));
    }
    parts.join("; ") + "."
}
