//! The report of `bisect` for people.

use std::path::Path;

use rustc_hash::FxHashMap;
use wavelit_filecheck::triage::Cause;
use wavelit_triage::Verdict;
use wavelit_triage::bisect::{Culprit, Examined, Onset, Reduction};
use wavelit_triage::causes::Summary;
use wavelit_triage::words::lines;

use super::BisectArgs;
use crate::run::palette::{FAINT, NOTABLE, STRONG, count, paint, visible};
use crate::triage::show::{Page, name};

/// How many wrong lines are shown one by one, and how many tests that could not run.
const MOST_LISTED: usize = 12;
/// How many rows of one diff are shown, and after how many lines the report of one test ends.
const MOST_ROWS: usize = 40;
const LONGEST_REPORT: usize = 120;

pub fn report(
    tests: &[Examined],
    causes: &Summary,
    reduction: Option<&(&Path, Reduction)>,
    args: &BisectArgs,
) -> Page {
    let mut page = Page::default();
    let option = if args.tools.is_empty() { "--llvm" } else { "--tools" };
    let failed = tests.iter().filter(|test| test.verdict == Verdict::Failed).count();
    let is_chosen = |culprit: &&Culprit| match &args.cause[..] {
        [] => !culprit.finding.is_in_diff,
        ids => culprit.finding.changes.iter().any(|change| ids.contains(&change.shape.id())),
    };
    if args.verbose || !args.cause.is_empty() {
        for culprit in tests.iter().flat_map(|test| &test.culprits).filter(is_chosen) {
            show_culprit(&mut page, culprit, option, usize::MAX);
            page.line("");
        }
    } else if failed > 1 {
        page.overview(causes, &|test| name(&tests[test].file), &|test| {
            tests[test].culprits.iter().flat_map(|culprit| &culprit.finding.changes).collect()
        });
        page.line(paint(FAINT, "--cause ID shows the lines of one cause, and -v every line."));
    } else {
        tests.iter().for_each(|test| show_briefly(&mut page, test, option));
    }
    show_not_run(&mut page, tests);
    page.line(paint(STRONG, summary(tests, failed, causes)));
    if let Some((file, Reduction { functions, lines, .. })) = reduction {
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

fn show_culprit(
    page: &mut Page,
    Culprit { finding, onset }: &Culprit,
    option: &str,
    most_rows: usize,
) {
    page.finding(finding, most_rows);
    let Some(Onset { first_failing, last_passing, skipped, passes_again }) = onset else {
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

/// One test's wrong lines. Where there are many, one stands for all that changed in the same way.
fn show_briefly(page: &mut Page, test: &Examined, option: &str) {
    let shown: Vec<_> = test.culprits.iter().filter(|it| !it.finding.is_in_diff).collect();
    let (mut alike, mut indices) = (Vec::<Vec<&Culprit>>::new(), FxHashMap::default());
    for &culprit in &shown {
        let shapes: Vec<_> = culprit.finding.changes.iter().map(|change| &change.shape).collect();
        let is_folded = shown.len() > MOST_LISTED && shapes.iter().all(|it| it.is_specific());
        let key = (&culprit.finding.problem.file, shapes);
        let index =
            if is_folded { *indices.entry(key).or_insert(alike.len()) } else { alike.len() };
        alike.resize_with(alike.len().max(index + 1), Vec::new);
        alike[index].push(culprit);
    }
    let mut left_out = Vec::new();
    for culprits in &alike {
        let numbers = culprits.iter().map(|culprit| culprit.finding.problem.line());
        if page.height() > LONGEST_REPORT {
            left_out.extend(numbers);
            continue;
        }
        show_culprit(page, culprits[0], option, MOST_ROWS);
        if culprits.len() > 1 {
            page.remark("also", lines(numbers.skip(1)));
        }
        page.line("");
    }
    if !left_out.is_empty() {
        left_out.sort_unstable();
        page.line(format_args!(
            "More is wrong at {}; -v shows all.\n",
            lines(left_out.into_iter())
        ));
    }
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

fn summary(tests: &[Examined], failed: usize, causes: &Summary) -> String {
    let number =
        |wanted: fn(&Verdict) -> bool| tests.iter().filter(|test| wanted(&test.verdict)).count();
    let faults = || {
        tests.iter().flat_map(|test| &test.culprits).map(|culprit| &culprit.finding.problem.fault)
    };
    let knock_ons: usize = faults().map(|fault| fault.knock_ons.len()).sum();
    let passed = number(|verdict| *verdict == Verdict::Passed);
    let rewritten = faults().filter(|fault| fault.cause == Cause::Rewritten).count();
    let apart = tests.iter().flat_map(|test| &test.culprits).filter(|it| !it.finding.is_in_diff);
    let wrong = match (apart.count() - rewritten, rewritten) {
        (lines, 0) => count(lines, "wrong line"),
        (0, _) => count(rewritten, "rewritten function"),
        (lines, _) => {
            format!("{} and {}", count(lines, "wrong line"), count(rewritten, "rewritten function"))
        }
    };
    let mut parts = Vec::new();
    match (failed, tests.len()) {
        (0, _) if passed > 0 => parts.push(format!("{} passed", count(passed, "test"))),
        (0, _) => {}
        (1, 1) => parts.push(wrong),
        (1, all) => parts.push(format!("1 of {all} tests fails, at {wrong}")),
        (_, all) => {
            // What a test shares with no other counts as one cause.
            let own = causes.partly_explained.len() + causes.unexplained.len();
            let total = count(causes.common().len() + own, "cause");
            parts.push(format!("{failed} of {all} tests fail, with {total}"));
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
