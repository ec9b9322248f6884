//! Explains a result in a few lines: the RUN line, the CHECK line, and the output near it.

use std::fmt::{self, Write};

use wavelit_lit::{Code, Failure, Mismatch, Outcome, RunLine, TestResult, Unsupported};

use super::palette::{BAD, FAINT, GOOD, NOTABLE, STRONG, paint, short_path, visible};
use crate::triage::show::marked;
use wavelit_filecheck::triage::Excerpt;
use wavelit_triage::causes::{Change, all_marks};

const MISMATCHES_SHOWN: usize = 3;

/// How many lines are shown from each end of a command's output.
const OUTPUT_LINES_SHOWN: usize = 10;

/// How many characters of a line are shown.
const LINE_WIDTH: usize = 500;

pub(super) fn explain(text: &mut String, result: &TestResult) -> fmt::Result {
    let source = short_path(result.test.source()).display();
    let source = &*visible(&source.to_string()).into_owned();
    match (&result.outcome, result.code()) {
        (Outcome::Failed(failure) | Outcome::TimedOut(failure), Code::Fail | Code::Timeout) => {
            explain_failure(text, source, failure, result.attached())?;
            hints(result, failure).try_for_each(|hint| write_hint(text, &hint))?;
        }
        (_, Code::XPass) => writeln!(text, "  {source}: it passes, but is expected to fail")?,
        (Outcome::Unresolved(reason), _) => write_reason(text, source, reason)?,
        // A test that says what it requires needs no explanation; one that a tool refused does.
        (Outcome::Unsupported(reason), _)
            if matches!(result.unsupported, Some(Unsupported::Refused | Unsupported::Reworded)) =>
        {
            write_reason(text, source, reason)?
        }
        _ => {}
    }
    let lines = result.transcript.iter().flat_map(|transcript| &transcript.record.lines);
    let mut notes = lines.flat_map(|line| &line.commands).filter_map(|command| command.note);
    notes.try_for_each(|note| writeln!(text, "  {} {note}", paint(NOTABLE, "note:")))
}

/// What the run has had to assume, which may be why the test fails.
fn hints(result: &TestResult, failure: &Failure) -> impl Iterator<Item = String> {
    let guess = result.stand_in.filter(|_| result.test.config().release().is_none());
    let guess = guess.map(|release| {
        format!("nothing names a release of LLVM, so {release} was guessed; --llvm N names one")
    });
    let skipped = result.test.suite().skipped_config.as_ref().filter(|_| result.stand_in.is_none());
    let skipped = skipped.map(|file| {
        format!(
            "{} needs its build tree, so defaults were used; --build DIR names it",
            short_path(file).display()
        )
    });
    failure.hint.map(str::to_owned).into_iter().chain(guess).chain(skipped)
}

fn write_hint(text: &mut String, hint: &str) -> fmt::Result {
    writeln!(text, "    {} {}", paint(NOTABLE, "hint:"), clip(hint))
}

fn write_reason(text: &mut String, source: &str, reason: &str) -> fmt::Result {
    let (first, rest) = reason.split_once('\n').unwrap_or((reason, ""));
    writeln!(text, "  {source}: {}", visible(first))?;
    write_output(text, rest)
}

fn explain_failure(
    text: &mut String,
    source: &str,
    failure: &Failure,
    changes: Option<&Vec<Change>>,
) -> fmt::Result {
    if let Some(RunLine { line, written, .. }) = &failure.run_line {
        writeln!(
            text,
            "  {} RUN: {}",
            paint(STRONG, format_args!("{source}:{line}:")),
            clip(written)
        )?;
    }
    // A spawned FileCheck's own output shows more than what was read from it.
    let mismatches: Vec<_> = failure.mismatches.iter().filter(|it| it.cause.is_some()).collect();
    for mismatch in mismatches.iter().take(MISMATCHES_SHOWN) {
        explain_mismatch(text, mismatch)?;
        let is_its = |it: &&Change| Some(it.line) == mismatch.line && it.file == mismatch.file;
        write_changed_words(text, changes.into_iter().flatten().filter(is_its).collect())?;
    }
    if mismatches.len() > MISMATCHES_SHOWN {
        let more = mismatches.len() - MISMATCHES_SHOWN;
        writeln!(text, "  ... and {more} more; `wavelit bisect` lists every line that is wrong")?;
    }
    if mismatches.is_empty() {
        writeln!(text, "    {}", paint(BAD, visible(&failure.ending())))?;
        write_output(text, &failure.output)?;
    }
    Ok(())
}

fn explain_mismatch(text: &mut String, mismatch: &Mismatch) -> fmt::Result {
    let line = mismatch.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = format!("{}{line}:", short_path(&mismatch.file).display());
    writeln!(text, "  {} {}", paint(STRONG, visible(&place)), clip(&mismatch.directive))?;
    writeln!(text, "    {}", paint(BAD, clip(&mismatch.problem)))?;
    let width = mismatch.output.last().map_or(0, |line| line.number.to_string().len());
    for line in &mismatch.output {
        let gutter = paint(FAINT, format!("{:width$} |", line.number));
        match line.remark {
            Some(remark) => {
                let remark = paint(NOTABLE, format!("<- {remark}"));
                writeln!(text, "    > {gutter} {}  {remark}", paint(STRONG, clip(&line.text)))?;
            }
            None => writeln!(text, "      {gutter} {}", clip(&line.text))?,
        }
    }
    mismatch.notes.iter().try_for_each(|note| write_hint(text, note))
}

/// The directive above its line, with what differs marked. `changes` are those of that directive.
fn write_changed_words(text: &mut String, mut changes: Vec<&Change>) -> fmt::Result {
    changes.retain(|it| it.diff.is_empty() && !it.old.marks.is_empty() && !it.new.marks.is_empty());
    let Some(&first) = changes.first() else { return Ok(()) };
    changes.retain(|it| (&it.old.text, &it.new.text) == (&first.old.text, &first.new.text));
    let (old, new) = all_marks(changes);
    for (sign, line, marks, style) in [('-', &first.old, old, BAD), ('+', &first.new, new, GOOD)] {
        let (line, carets) = marked(&Excerpt { marks, ..line.clone() }, style);
        writeln!(text, "    {} {line}\n      {}", paint(style, sign), paint(style, carets))?;
    }
    Ok(())
}

/// Writes the first and last lines of `output`.
fn write_output(text: &mut String, output: &str) -> fmt::Result {
    let count = output.trim_end().lines().count();
    let hidden = OUTPUT_LINES_SHOWN..count.saturating_sub(OUTPUT_LINES_SHOWN);
    for (index, line) in output.trim_end().lines().enumerate() {
        if hidden.len() < 2 || !hidden.contains(&index) {
            writeln!(text, "    {} {}", paint(FAINT, '|'), clip(line))?;
        } else if index == hidden.start {
            writeln!(text, "    ... {} more lines; -v shows them", hidden.len())?;
        }
    }
    Ok(())
}

fn clip(line: &str) -> String {
    match line.char_indices().nth(LINE_WIDTH) {
        Some((end, _)) => format!("{}...", visible(&line[..end])),
        None => visible(line).into_owned(),
    }
}
