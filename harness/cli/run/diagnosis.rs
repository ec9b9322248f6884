//! Explains a result in a few lines: the RUN line, the CHECK line, and the output near it.

use std::fmt::{self, Write};

use wavelit_lit::{Code, Exit, Failure, Mismatch, Outcome, RunLine, TestResult};

use super::palette::{BAD, FAINT, NOTABLE, STRONG, paint, short_path, visible};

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
            explain_failure(text, source, failure)?;
        }
        (_, Code::XPass) => writeln!(text, "  {source}: it passes, but is expected to fail")?,
        (Outcome::Unresolved(reason), _) => write_reason(text, source, reason)?,
        // A test that says what it requires needs no explanation; one that a tool refused does.
        (Outcome::Unsupported(reason), _) if result.attempts > 0 => {
            write_reason(text, source, reason)?
        }
        _ => {}
    }
    let lines = result.transcript.iter().flat_map(|transcript| &transcript.record.lines);
    let mut notes = lines.flat_map(|line| &line.commands).filter_map(|command| command.note);
    notes.try_for_each(|note| writeln!(text, "  {} {note}", paint(NOTABLE, "note:")))
}

fn write_reason(text: &mut String, source: &str, reason: &str) -> fmt::Result {
    let (first, rest) = reason.split_once('\n').unwrap_or((reason, ""));
    writeln!(text, "  {source}: {}", visible(first))?;
    write_output(text, rest)
}

fn explain_failure(text: &mut String, source: &str, failure: &Failure) -> fmt::Result {
    if let Some(RunLine { line, written, .. }) = &failure.run_line {
        writeln!(
            text,
            "  {} RUN: {}",
            paint(STRONG, format_args!("{source}:{line}:")),
            clip(written)
        )?;
    }
    for mismatch in failure.mismatches.iter().take(MISMATCHES_SHOWN) {
        explain_mismatch(text, mismatch)?;
    }
    if failure.mismatches.len() > MISMATCHES_SHOWN {
        let more = failure.mismatches.len() - MISMATCHES_SHOWN;
        writeln!(text, "  ... and {more} more; `wavelit bisect` lists every line that is wrong")?;
    }
    if failure.mismatches.is_empty() {
        let program =
            if failure.program.is_empty() { "the test".into() } else { visible(&failure.program) };
        let wanted = if failure.exit == Exit::Status(0) && failure.run_line.is_some() {
            ", but had to fail"
        } else {
            ""
        };
        writeln!(text, "    {}", paint(BAD, format_args!("{program} {}{wanted}", failure.exit)))?;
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
    mismatch
        .notes
        .iter()
        .try_for_each(|note| writeln!(text, "    {} {}", paint(NOTABLE, "hint:"), clip(note)))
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
