//! Writes the differences between two lists of lines in the formats of Python's `difflib`.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

/// After this, the differences are still right but no longer the fewest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(super) enum Style {
    Context,
    Unified,
}

pub(super) struct Side<'a> {
    pub name: &'a Path,
    pub lines: Vec<Cow<'a, [u8]>>,
}

/// Writes nothing if, and only if, the lines are equal.
pub(super) fn write(out: &mut Vec<u8>, sides: &[Side<'_>; 2], style: Style, context: usize) {
    let [old, new] = sides;
    if old.lines == new.lines {
        return;
    }
    let [old_mark, new_mark] = match style {
        Style::Context => ["***", "---"],
        Style::Unified => ["---", "+++"],
    };
    out.extend(
        format!("{old_mark} {}\n{new_mark} {}\n", old.name.display(), new.name.display()).bytes(),
    );
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old.lines, &new.lines, deadline);
    let context = context.min(old.lines.len());
    for hunk in similar::group_diff_ops(operations, context) {
        match style {
            Style::Context => write_context(out, sides, &hunk),
            Style::Unified => write_unified(out, sides, &hunk),
        }
    }
}

fn write_unified(out: &mut Vec<u8>, sides: &[Side<'_>; 2], hunk: &[DiffOp]) {
    let [old, new] = [0, 1].map(|side| match span(hunk, side) {
        lines if lines.len() == 1 => lines.end.to_string(),
        lines => format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len()),
    });
    out.extend(format!("@@ -{old} +{new} @@\n").bytes());
    for operation in hunk {
        if operation.tag() == DiffTag::Equal {
            write_lines(out, " ", &sides[0].lines[operation.old_range()]);
        } else {
            write_lines(out, "-", &sides[0].lines[operation.old_range()]);
            write_lines(out, "+", &sides[1].lines[operation.new_range()]);
        }
    }
}

fn write_context(out: &mut Vec<u8>, sides: &[Side<'_>; 2], hunk: &[DiffOp]) {
    out.extend_from_slice(b"***************\n");
    for (side, mark, own_tag) in [(0, "*", DiffTag::Delete), (1, "-", DiffTag::Insert)] {
        let lines = match span(hunk, side) {
            lines if lines.len() <= 1 => lines.end.to_string(),
            lines => format!("{},{}", lines.start + 1, lines.end),
        };
        out.extend(format!("{} {lines} {}\n", mark.repeat(3), mark.repeat(4)).bytes());
        if hunk.iter().any(|operation| [own_tag, DiffTag::Replace].contains(&operation.tag())) {
            for operation in hunk {
                let prefix = match operation.tag() {
                    DiffTag::Equal => "  ",
                    DiffTag::Delete => "- ",
                    DiffTag::Insert => "+ ",
                    DiffTag::Replace => "! ",
                };
                write_lines(out, prefix, &sides[side].lines[range(operation, side)]);
            }
        }
    }
}

fn range(operation: &DiffOp, side: usize) -> Range<usize> {
    if side == 0 { operation.old_range() } else { operation.new_range() }
}

fn span(hunk: &[DiffOp], side: usize) -> Range<usize> {
    let ranges = hunk.iter().map(|operation| range(operation, side));
    ranges.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end)).unwrap_or(0..0)
}

fn write_lines(out: &mut Vec<u8>, prefix: &str, lines: &[Cow<'_, [u8]>]) {
    for line in lines {
        out.extend_from_slice(prefix.as_bytes());
        for chunk in line.utf8_chunks() {
            out.extend_from_slice(chunk.valid().as_bytes());
            out.extend(chunk.invalid().escape_ascii());
        }
    }
}
