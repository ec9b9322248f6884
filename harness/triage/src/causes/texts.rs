//! The changes between two versions of a test, as a repair or a generator leaves them.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use wavelit_filecheck::triage::{Excerpt, Row, Side, first_hole, pair_patterns};

use super::hunks::Variables;
use super::shape::{self, Edit, Part};
use super::{Change, Shape, is_rewritten};

/// What stands before a directive's pattern.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\s*[;#/*!@]+\s*[A-Za-z]|\s*[A-Z]{2})[\w-]*(?:\{LITERAL\})?:\s*").unwrap()
});

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
    /// Where the pattern starts, if it is a directive.
    start: usize,
}

impl<'a> Line<'a> {
    fn pattern(&self) -> &'a str {
        &self.text[self.start..]
    }

    fn is_label(&self) -> bool {
        self.text[..self.start].contains("-LABEL")
    }

    fn excerpt(&self, marks: Vec<Range<usize>>) -> Excerpt {
        let marks = marks.into_iter().map(|mark| mark.start + self.start..mark.end + self.start);
        Excerpt { number: self.number, text: self.text.to_owned(), marks: marks.collect() }
    }
}

/// The lines that can check something: a generator's header and its empty comments do not.
fn lines(text: &str) -> Vec<Line<'_>> {
    let line = |(index, text)| {
        let text = str::trim_end(text);
        Line { number: index + 1, text, start: HEADING.find(text).map_or(0, |it| it.end()) }
    };
    let says_something = |line: &Line| {
        !line.text.trim_start_matches([' ', '\t', ';', '#', '/', '.']).is_empty()
            && !line.text[..line.start].contains("NOTE:")
    };
    text.lines().enumerate().map(line).filter(says_something).collect()
}

/// How the checks in `old` became those in `new`. Lines are numbered as in `old`.
pub fn of_texts(file: &Path, old: &str, new: &str) -> Vec<Change> {
    let (old, new) = (lines(old), lines(new));
    let texts = [&old, &new].map(|lines| lines.iter().map(|it| it.text).collect::<Vec<_>>());
    // Only a label is a sure anchor. Other lines can be equal by chance, with variables renumbered.
    let mut cuts = vec![(0, 0)];
    for operation in capture_diff_slices(Algorithm::Patience, &texts[0], &texts[1]) {
        if let (DiffTag::Equal, from, to) = operation.as_tag_tuple() {
            cuts.extend(from.zip(to).filter(|&(at, _)| old[at].is_label()));
        }
    }
    cuts.push((old.len(), new.len()));
    let mut changes = Vec::new();
    for &[from, to] in cuts.array_windows() {
        if texts[0][from.0..to.0] != texts[1][from.1..to.1] {
            let steps = steps(&old[from.0..to.0], &new[from.1..to.1]);
            for function in steps.chunk_by(|_, next| !next.old.is_some_and(|it| it.is_label())) {
                changes.extend(of_function(file, function));
            }
        }
    }
    changes
}

/// A line that stayed, changed, came or went.
struct Step<'a> {
    old: Option<Line<'a>>,
    new: Option<Line<'a>>,
    /// Its line in the old text, or the one that it follows.
    number: usize,
    edit: Edit,
}

fn steps<'a>(old: &[Line<'a>], new: &[Line<'a>]) -> Vec<Step<'a>> {
    let is_same = |(a, b): &(&Line, &Line)| a.text == b.text;
    let head = old.iter().zip(new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    let patterns =
        |all: &[Line<'a>]| all[head..all.len() - tail].iter().map(Line::pattern).collect();
    let (gone, come): (Vec<_>, Vec<_>) = (patterns(old), patterns(new));
    let middle = pair_patterns(&gone, &come).into_iter().map(|at| Some(head + at?));
    let partners = (0..head).map(Some).chain(middle).chain((new.len() - tail..new.len()).map(Some));

    let (mut pairs, mut next) = (Vec::new(), 0);
    for (&line, partner) in old.iter().zip(partners) {
        pairs.extend(new[next..partner.unwrap_or(next)].iter().map(|&it| (None, Some(it))));
        pairs.push((Some(line), partner.map(|at| new[at])));
        next = partner.map_or(next, |at| at + 1);
    }
    pairs.extend(new[next..].iter().map(|&it| (None, Some(it))));

    let (mut renamed, mut number) = (FxHashMap::default(), 1);
    let step = |(old, new): (Option<Line<'a>>, Option<Line<'a>>)| {
        let (from, to) = (old.map_or("", |it| it.pattern()), new.map_or("", |it| it.pattern()));
        let mut edit =
            if from == to { Edit::default() } else { shape::edit(from, to, Variables::Agree) };
        if let Some(part) = other_variables(from, to, &mut renamed) {
            edit.parts.push(part);
            edit.is_slight = false;
        }
        number = old.map_or(number, |it| it.number);
        Step { old, new, number, edit }
    };
    pairs.into_iter().map(step).collect()
}

/// The variables that a line uses in place of others, once renaming is allowed for.
fn other_variables<'a>(
    old: &'a str,
    new: &'a str,
    renamed: &mut FxHashMap<&'a str, &'a str>,
) -> Option<Part> {
    let (theirs, ours) = (variables(old), variables(new));
    let mut part = Part { shape: Shape::other_operand(), old: Vec::new(), new: Vec::new() };
    let compared = if theirs.len() == ours.len() { ours.len() } else { 1 };
    for (from, to) in theirs.into_iter().zip(ours).take(compared) {
        let name = |text: &'a str| text[2..].split([':', ']']).next().unwrap_or_default();
        let (was, is) = (&old[from.clone()], &new[to.clone()]);
        if was.contains(':') || is.contains(':') {
            renamed.insert(name(was), name(is));
        } else if renamed.get(name(was)).copied().unwrap_or(name(was)) != name(is) {
            part.old.push(from);
            part.new.push(to);
        }
    }
    (!part.old.is_empty()).then_some(part)
}

fn variables(pattern: &str) -> Vec<Range<usize>> {
    let after =
        |at: usize| first_hole(&pattern.as_bytes()[at..]).map(|it| at + it.start..at + it.end);
    let holes = std::iter::successors(after(0), |last| after(last.end));
    holes.filter(|hole| pattern[hole.clone()].starts_with("[[")).collect()
}

fn of_function(file: &Path, steps: &[Step]) -> Vec<Change> {
    let excerpt = |line: Option<Line>, marks| line.map(|it| it.excerpt(marks)).unwrap_or_default();
    let changed = || steps.iter().filter(|step| !step.edit.parts.is_empty());
    let loose = || changed().filter(|step| !step.edit.is_slight);
    let shapes = loose().map(|step| step.edit.parts.iter().map(|part| &part.shape).collect());
    let size = steps.iter().filter(|step| step.old.is_some_and(|it| it.start > 0)).count();
    let label = steps[0].old.filter(|first| first.is_label() && is_rewritten(shapes, size));

    let mut changes = Vec::new();
    if let (Some(label), Some(first)) = (label, loose().next()) {
        let note =
            Excerpt::plain(format!("{} of its lines changed, came or went", changed().count()));
        let old = Excerpt::plain(label.pattern());
        let change = Change::new(Shape::rewritten(), file.to_owned(), first.number, old, note);
        changes.push(Change { diff: rows(steps), ..change });
    }
    for step in changed().filter(|step| label.is_none() || step.edit.is_slight) {
        changes.extend(step.edit.parts.iter().map(|part| {
            let (old, new) =
                (excerpt(step.old, part.old.clone()), excerpt(step.new, part.new.clone()));
            Change::new(part.shape.clone(), file.to_owned(), step.number, old, new)
        }));
    }
    changes
}

fn rows(steps: &[Step]) -> Vec<Row> {
    let mut rows = Vec::new();
    for Step { old, new, edit, .. } in steps {
        let sides = match edit.parts.is_empty() {
            true => [(Side::Both, old), (Side::Output, &None)],
            false => [(Side::Checks, old), (Side::Output, new)],
        };
        for (side, line) in sides {
            let text = |it: Line| Excerpt { number: it.number, ..Excerpt::plain(it.pattern()) };
            rows.extend(line.filter(|it| it.start > 0).map(|it| Row { side, text: text(it) }));
        }
    }
    rows
}
