//! Gives each problem of a trial its changes, and tells a rewritten function as one problem.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelit_filecheck::triage::{Block, Cause, Excerpt, Fault, Row, Side, diagnose};

use super::hunks::Variables;
use super::shape::{self, Part};
use super::{Change, Shape, is_rewritten};
use crate::trial::merge_by;
use crate::{Problem, Trial, Verdict};

/// How many of the new lines in one place count as changes.
const MOST_NEW_LINES: usize = 20;

/// A problem, with what has changed in it.
#[derive(Clone)]
pub struct Finding {
    /// Its marks are those of all its changes.
    pub problem: Problem,
    /// There is at least one.
    pub changes: Vec<Change>,
    /// Whether the diff of a rewritten function shows it too.
    pub is_in_diff: bool,
    /// Whether it is still plainly the same line.
    is_slight: bool,
}

/// What is wrong in a trial, by line. Of a rewritten function only the slight changes stay apart.
pub fn findings(trial: &Trial) -> Vec<Finding> {
    gather(trial, folded)
}

/// Like [`findings`], with one for each wrong line however many there are.
pub fn findings_apart(trial: &Trial) -> Vec<Finding> {
    gather(trial, |findings| findings)
}

fn gather(trial: &Trial, fold: fn(Vec<Finding>) -> Vec<Finding>) -> Vec<Finding> {
    if trial.verdict != Verdict::Failed {
        return Vec::new();
    }
    let mut findings: Vec<_> = trial.obstacles.iter().cloned().map(Finding::new).collect();
    for call in trial.failed_calls() {
        let problem = |fault| Problem::new(&call.file, call.run_line, fault);
        findings
            .extend(fold(diagnose(&call.run).into_iter().map(problem).map(Finding::new).collect()));
    }
    merge_by(findings, |finding| &finding.problem, |finding| &mut finding.problem)
}

impl Finding {
    fn new(mut problem: Problem) -> Self {
        let (mut changes, mut is_slight) = (Vec::new(), false);
        let (file, line, fault) = (&problem.file, problem.line(), &problem.fault);
        let change = |shape, old, new| Change::new(shape, file.clone(), line, old, new);
        let output = fault.output.first().cloned().unwrap_or_default();
        let whole = |shape| change(shape, fault.directive.clone(), output.clone());
        match (fault.cause, &fault.expected) {
            (Cause::TextChanged, Some(expected)) => {
                let edit = shape::edit(&expected.text, &output.text, Variables::Differ);
                let directive = &fault.directive.text;
                let origin =
                    |offset: usize| directive.floor_char_boundary(expected.origins[offset]);
                let written = |mark: Range<usize>| origin(mark.start)..origin(mark.end);
                is_slight = edit.is_slight;
                changes.extend(edit.parts.into_iter().map(|Part { shape, old, new }| {
                    let marks = old.into_iter().map(written).collect();
                    let old = Excerpt { marks, ..fault.directive.clone() };
                    change(shape, old, Excerpt { marks: new, ..output.clone() })
                }));
                if changes.is_empty() {
                    changes.push(whole(Shape::specific("the spacing changed")));
                }
            }
            (Cause::LineMissing, _) => {
                let shape = Shape::of_lost_line(pattern_of(fault));
                changes.push(change(
                    shape,
                    Excerpt::plain(&fault.directive.text),
                    Excerpt::default(),
                ));
            }
            (Cause::ExtraLine, _) if !fault.gained.is_empty() => {}
            _ => changes.push(whole(shape_of_kind(fault))),
        }
        let marks = fault.expected.is_some().then(|| all_marks(&changes));
        for new in fault.gained.iter().take(MOST_NEW_LINES) {
            let shape = Shape::of_new_line(&new.text);
            if changes.iter().all(|other| other.shape != shape) {
                changes.push(change(shape, Excerpt::default(), new.clone()));
            }
        }
        let is_slight = is_slight && fault.gained.is_empty();
        if let (Some((old, new)), Cause::TextChanged) = (marks, fault.cause) {
            (problem.fault.directive.marks, problem.fault.output[0].marks) = (old, new);
        }
        problem.fault.expected = None;
        Self { problem, changes, is_in_diff: false, is_slight }
    }

    /// The rows of its diff, if it is a rewritten function.
    pub fn diff(&self) -> &[Row] {
        &self.changes[0].diff
    }
}

/// The marks of some changes of one line, in the directive and in the output.
pub fn all_marks<'a>(
    changes: impl IntoIterator<Item = &'a Change>,
) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for change in changes {
        old.extend_from_slice(&change.old.marks);
        new.extend_from_slice(&change.new.marks);
    }
    old.sort_by_key(|mark| (mark.start, mark.end));
    new.sort_by_key(|mark| (mark.start, mark.end));
    (old, new)
}

fn pattern_of(fault: &Fault) -> &str {
    let text = &fault.directive.text;
    text.split_once(':').filter(|_| !fault.prefix.is_empty()).map_or(text, |(_, rest)| rest.trim())
}

/// The shape of a fault that is no edit of a line.
fn shape_of_kind(fault: &Fault) -> Shape {
    let (first, second) = fault.changes.first().map_or(("", ""), |(a, b)| (&**a, &**b));
    match fault.cause {
        Cause::CommandFailed if second.is_empty() => Shape::vague(first),
        Cause::CommandFailed => Shape::specific(format!("{first}: {second}")),
        Cause::NotChecked | Cause::Malformed => Shape::specific(super::crash_message(first)),
        Cause::Forbidden => {
            Shape::specific(format!("forbidden `{}` is present", pattern_of(fault)))
        }
        Cause::BoundElsewhere => Shape::other_operand(),
        Cause::OutOfOrder => Shape::vague("a line has moved"),
        cause => Shape::vague(cause.phrase()),
    }
}

/// Puts one finding in the place of those of each rewritten function.
fn folded(findings: Vec<Finding>) -> Vec<Finding> {
    let (mut kept, mut findings) = (Vec::new(), findings.into_iter().peekable());
    while let Some(mut first) = findings.next() {
        let Some(block) = first.problem.fault.block.take() else {
            kept.push(first);
            continue;
        };
        let is_inside = |other: &mut Finding| {
            other.problem.fault.block.take_if(|its| Arc::ptr_eq(its, &block)).is_some()
        };
        let mut inside = vec![first];
        while findings.peek_mut().is_some_and(is_inside) {
            inside.extend(findings.next());
        }
        let loose = inside.iter().filter(|finding| finding.is_loose());
        let shapes = loose.map(|it| it.changes.iter().map(|change| &change.shape).collect());
        let size = block.rows.iter().filter(|row| row.side != Side::Output).count();
        if block.label.is_some() && is_rewritten(shapes, size) {
            kept.extend(rewrite(&block, &inside));
            inside.retain(|finding| !finding.is_loose());
            inside.iter_mut().for_each(|finding| finding.is_in_diff = finding.is_slight);
        }
        kept.extend(inside);
    }
    kept
}

impl Finding {
    /// Whether it says little once its function is known to be rewritten.
    fn is_loose(&self) -> bool {
        use Cause::{BracketsAsVariable, Forbidden, UndefinedVariable};
        let cause = self.problem.fault.cause;
        !self.is_slight && !matches!(cause, Forbidden | BracketsAsVariable | UndefinedVariable)
    }
}

/// It stands at the first line that no line of the output is right for.
fn rewrite(block: &Block, inside: &[Finding]) -> Option<Finding> {
    let loose = || inside.iter().filter(|it| it.is_loose()).map(|it| &it.problem);
    let is_stale =
        |it: &&Problem| matches!(it.fault.cause, Cause::TextChanged | Cause::LineMissing);
    let first = loose().find(is_stale).or_else(|| loose().next())?;
    let (diff, label) = (marked(&block.rows, inside), block.label.clone().unwrap_or_default());
    let count = |side| diff.iter().filter(|row| row.side == side).count();
    let (lost, gained) = (count(Side::Checks), count(Side::Output));
    let size = lost + count(Side::Both);
    let note = format!(
        "{lost} of its {size} checks match nothing, and {gained} lines of output have no check"
    );
    let fault = Fault {
        prefix: first.fault.prefix.clone(),
        note: Some(note.clone()),
        changes: vec![(label.clone(), String::new())],
        ..Fault::new(
            first.fault.line,
            Cause::Rewritten,
            Excerpt::plain(&first.fault.directive.text),
        )
    };
    let (old, new) = (Excerpt::plain(label), Excerpt::plain(note));
    let change = Change {
        diff,
        ..Change::new(Shape::rewritten(), first.file.clone(), first.line(), old, new)
    };
    let problem = Problem { file: first.file.clone(), run_lines: first.run_lines.clone(), fault };
    Some(Finding { problem, changes: vec![change], is_in_diff: false, is_slight: false })
}

/// The rows with the changed words marked, and in each run of changes the checks first.
fn marked(rows: &[Row], findings: &[Finding]) -> Vec<Row> {
    let (mut checks, mut output) = (FxHashMap::default(), FxHashMap::default());
    for Finding { problem, .. } in findings {
        if let (Cause::TextChanged, [line]) = (problem.fault.cause, &problem.fault.output[..]) {
            checks.insert(problem.line(), &problem.fault.directive);
            output.insert(line.number, line);
        }
    }
    let mut rows = rows.to_vec();
    for Row { side, text } in &mut rows {
        let known = if *side == Side::Output { &output } else { &checks };
        // A row has the pattern alone, which ends the directive.
        if let Some(whole) =
            known.get(&text.number).filter(|whole| whole.text.ends_with(&text.text))
        {
            let moved = |offset: usize| offset.saturating_sub(whole.text.len() - text.text.len());
            let marks = whole.marks.iter().map(|mark| moved(mark.start)..moved(mark.end));
            let is_whole = |mark: &Range<usize>| text.text[mark.clone()].trim() == text.text.trim();
            text.marks = marks.filter(|mark| !is_whole(mark)).collect();
        }
    }
    for run in rows.split_mut(|row| row.side == Side::Both) {
        run.sort_by_key(|row| row.side == Side::Output);
    }
    rows
}

/// The rows of a diff that are near a change, with `None` for each run of others.
pub fn abridged(rows: &[Row]) -> Vec<Option<&Row>> {
    const CONTEXT: usize = 2;
    let is_near_change = |index: usize| {
        let near = &rows[index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1)];
        near.iter().any(|row| row.side != Side::Both)
    };
    let shown = rows.iter().enumerate().map(|(index, row)| is_near_change(index).then_some(row));
    let mut shown: Vec<_> = shown.skip_while(Option::is_none).collect();
    shown.dedup_by(|a, b| a.is_none() && b.is_none());
    shown.pop_if(|last| last.is_none());
    shown
}
