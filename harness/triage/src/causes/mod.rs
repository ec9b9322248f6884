//! Says what happened to many tests, by the shapes of the changes in them.
//!
//! A failed test, or two versions of one, is reduced to [`Change`]s. Each has a [`Shape`], which is
//! the same wherever one change of a tool shows, and a [`Summary`] counts those.

mod crash;
mod findings;
mod hunks;
mod shape;
mod summary;
mod terms;
#[cfg(test)]
mod tests;
mod texts;

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use wavelit_filecheck::triage::{Excerpt, Row};
use wavelit_lit::{Code, TestResult};

pub use self::crash::crash_message;
pub(crate) use self::crash::message_line;
pub use self::findings::{Finding, abridged, all_marks, findings, findings_apart};
use self::hunks::Variables;
pub use self::shape::Shape;
pub use self::summary::{Group, Summary};
pub use self::texts::of_texts;
use crate::{Trial, Verdict};

/// Of a result's changes, so many are kept whatever their shape.
const FIRST_KEPT: usize = 16;
/// How many bytes of a line, and how many rows of a diff, are kept of a result.
const LONGEST_KEPT: usize = 400;
const MOST_ROWS_KEPT: usize = 60;

/// One change in one line. A line that has changed in two ways has two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub shape: Shape,
    /// The check file, and the line in it.
    pub file: PathBuf,
    pub line: usize,
    /// What was expected and what is there, with this change marked. Either may be empty.
    pub old: Excerpt,
    pub new: Excerpt,
    /// The checks against the output, if the change is that much of a function changed.
    pub diff: Vec<Row>,
    /// How many more lines of its test have this shape, and have been left out.
    pub repeats: usize,
}

/// The shapes of the changes that make one line of another. An empty line is none at all.
///
/// Either may be a pattern. A variable is taken to agree with any name.
pub fn of_edit(old: &str, new: &str) -> Vec<Shape> {
    shape::edit(old, new, Variables::Agree).parts.into_iter().map(|part| part.shape).collect()
}

/// Why a test fails, from what its result holds. No tool is run.
///
/// What is returned stays small: past the first few, one change stands for all of its shape.
pub fn of_result(result: &TestResult) -> Vec<Change> {
    if !result.code().is_failure() {
        return Vec::new();
    }
    let trial = Trial::of(result);
    if let Verdict::Broken(reason) = &trial.verdict {
        let verb = if result.code() == Code::Unresolved { "no verdict" } else { "cannot run" };
        let shape = Shape::specific(format!("{verb}: {}", crash_message(reason)));
        let line = result.failure().and_then(|it| it.run_line.as_ref()).map_or(1, |it| it.line);
        let new = Excerpt::plain(reason.lines().next().unwrap_or_default());
        return vec![Change::new(shape, result.script().to_owned(), line, Excerpt::default(), new)];
    }
    condensed(findings(&trial).into_iter().flat_map(|finding| finding.changes))
}

fn condensed(changes: impl Iterator<Item = Change>) -> Vec<Change> {
    let (mut kept, mut firsts) = (Vec::<Change>::new(), FxHashMap::default());
    for mut change in changes {
        let first = *firsts.entry(change.shape.clone()).or_insert(kept.len());
        if first < kept.len() && kept.len() >= FIRST_KEPT {
            kept[first].repeats += 1;
            continue;
        }
        change.diff =
            abridged(&change.diff).into_iter().flatten().take(MOST_ROWS_KEPT).cloned().collect();
        let rows = change.diff.iter_mut().map(|row| &mut row.text);
        rows.chain([&mut change.old, &mut change.new]).for_each(cut);
        kept.push(change);
    }
    kept
}

/// Cuts a long line to the part around its first mark.
fn cut(Excerpt { text, marks, .. }: &mut Excerpt) {
    if text.len() <= LONGEST_KEPT {
        return;
    }
    let first = marks.first().map_or(0, |mark| mark.start);
    let start = text.floor_char_boundary(first.saturating_sub(LONGEST_KEPT / 2));
    let end = text.floor_char_boundary(start + LONGEST_KEPT);
    let dots = |is_cut: bool| if is_cut { "..." } else { "" };
    let (head, tail) = (dots(start > 0), dots(end < text.len()));
    let moved = |offset: usize| offset.clamp(start, end) - start + head.len();
    marks.retain(|mark| mark.start <= end);
    marks.iter_mut().for_each(|mark| *mark = moved(mark.start)..moved(mark.end));
    *text = [head, &text[start..end], tail].concat();
}

impl Change {
    pub fn new(shape: Shape, file: PathBuf, line: usize, old: Excerpt, new: Excerpt) -> Self {
        Self { shape, file, line, old, new, diff: Vec::new(), repeats: 0 }
    }

    /// Whether it is about a whole RUN line, and not about some of an output.
    pub fn is_failed_command(&self) -> bool {
        self.old.text.starts_with("RUN: ")
    }
}

/// Whether a function of `size` checks is better shown as a diff than by its changes.
///
/// `loose` holds the shapes of each line that changed more than slightly. A specific shape counts
/// once: a line that was added in ten places is one change, and no rewrite.
fn is_rewritten<'a>(loose: impl Iterator<Item = Vec<&'a Shape>>, size: usize) -> bool {
    const LEAST: usize = 4;
    const ENOUGH: usize = 12;
    let (mut seen, mut lines, mut distinct) = (rustc_hash::FxHashSet::default(), 0, 0);
    for shapes in loose {
        let is_new = |shape: &&Shape| !shape.is_specific() || !seen.contains(shape);
        distinct += usize::from(shapes.iter().any(is_new));
        seen.extend(shapes);
        lines += 1;
    }
    distinct >= ENOUGH || distinct >= LEAST && 4 * lines >= size
}
