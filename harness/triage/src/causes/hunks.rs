//! The places in which two lines differ, found by an edit distance over their terms.
//!
//! A group is compared with a group of the same brackets, or else comes and goes whole. That keeps
//! `<i8 5, i8 5>` and `splat (i8 5)` one change, though they have words in common.

use std::ops::Range;

use super::terms::{Class, Term, extent};

/// Lines whose table would have more cells than this differ in one piece.
const MOST_CELLS: usize = 250_000;
/// A word that went and one that came are one change if no more terms than this lie between.
const LONGEST_MOVE: usize = 6;

/// Terms that gave way to others. Either side may be empty.
pub(super) struct Hunk<'t, 'a> {
    pub old: &'t [Term<'a>],
    pub new: &'t [Term<'a>],
    /// The new line's terms before it, in its group or else before that.
    pub before: &'t [Term<'a>],
    /// Its place in each line.
    pub marks: (Range<usize>, Range<usize>),
}

/// What a FileCheck variable or regex in a line is equal to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variables {
    /// Only itself: it is there because it did not match.
    Differ,
    /// Any name, number or other variable.
    Agree,
}

/// The part of two lines that is being compared.
#[derive(Clone, Copy)]
struct Level<'t, 'a> {
    old: &'t [Term<'a>],
    new: &'t [Term<'a>],
    /// The new line's terms before this group.
    outer: &'t [Term<'a>],
    /// Where it starts in each line.
    starts: (usize, usize),
}

pub(super) fn between<'t, 'a>(
    old: &'t [Term<'a>],
    new: &'t [Term<'a>],
    variables: Variables,
) -> Vec<Hunk<'t, 'a>> {
    let mut hunks = Vec::new();
    let level = Level { old, new, outer: &[], starts: (0, 0) };
    if size(old).saturating_mul(size(new)) > MOST_CELLS {
        let is_same = |(a, b): &(&Term, &Term)| a.text == b.text;
        let head = old.iter().zip(new).take_while(is_same).count();
        let tail =
            old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
        hunks.extend(level.hunk(head..old.len() - tail, head..new.len() - tail));
    } else {
        level.collect(variables, &mut hunks);
    }
    hunks
}

fn size(terms: &[Term]) -> usize {
    terms.iter().map(|term| 1 + size(&term.inside)).sum()
}

/// The cost of adding or dropping a term.
fn weight(term: &Term) -> u32 {
    match term.class {
        Class::Sign => 2,
        Class::Group => 3 + term.inside.iter().map(weight).sum::<u32>(),
        Class::Word => 6,
        _ => 4,
    }
}

/// The cost of taking one term for the other, if they are of a kind.
fn distance(old: &Term, new: &Term, variables: Variables) -> Option<u32> {
    match (old.class, new.class) {
        _ if old.text == new.text => Some(0),
        (Class::Group, Class::Group) => {
            (old.text[..1] == new.text[..1]).then(|| table(&old.inside, &new.inside, variables)[0])
        }
        (Class::Variable, other) | (other, Class::Variable)
            if variables == Variables::Agree && other != Class::Sign && other != Class::Group =>
        {
            // A label is a word in one line and a variable in the other, but an opcode is not.
            (other != Class::Word || old.start == 0 && new.start == 0).then_some(0)
        }
        (one, other) if one.is_hole() && other.is_hole() => Some(if one == other { 3 } else { 6 }),
        _ => None,
    }
}

/// The cost of editing each end of `old` into each end of `new`, row by row.
fn table(old: &[Term], new: &[Term], variables: Variables) -> Vec<u32> {
    let width = new.len() + 1;
    let mut costs = vec![0; (old.len() + 1) * width];
    for cell in (0..costs.len() - 1).rev() {
        let (gone, come) = (old.get(cell / width), new.get(cell % width));
        let kept = gone.zip(come).and_then(|(gone, come)| distance(gone, come, variables));
        let options = [
            kept.map(|cost| cost + costs[cell + width + 1]),
            gone.map(|term| weight(term) + costs[cell + width]),
            come.map(|term| weight(term) + costs[cell + 1]),
        ];
        costs[cell] = options.into_iter().flatten().min().unwrap_or(0);
    }
    costs
}

impl<'t, 'a> Level<'t, 'a> {
    fn collect(self, variables: Variables, hunks: &mut Vec<Hunk<'t, 'a>>) {
        let Self { old, new, .. } = self;
        let (costs, width) = (table(old, new, variables), new.len() + 1);
        let (mut row, mut column, mut from) = (0, 0, (0, 0));
        // The index of the last hunk and its end in `old`, while only keywords have followed it.
        let mut recent = None;
        while row < old.len() && column < new.len() {
            let (cell, gone, come) = (row * width + column, &old[row], &new[column]);
            match distance(gone, come, variables) {
                Some(cost) if costs[cell] == cost + costs[cell + width + 1] => {
                    self.push(from.0..row, from.1..column, &mut recent, hunks);
                    if cost > 0 && gone.class == Class::Group {
                        let starts = (gone.start + 1, come.start + 1);
                        Self {
                            old: &gone.inside,
                            new: &come.inside,
                            outer: &new[..column],
                            starts,
                        }
                        .collect(variables, hunks);
                    } else if cost > 0 {
                        hunks.extend(self.hunk(row..row + 1, column..column + 1));
                    }
                    let is_keyword =
                        matches!(gone.class, Class::Word | Class::Group | Class::Number);
                    recent = recent.filter(|_| cost == 0 && is_keyword);
                    (row, column) = (row + 1, column + 1);
                    from = (row, column);
                }
                _ if costs[cell] == weight(gone) + costs[cell + width] => row += 1,
                _ => column += 1,
            }
        }
        self.push(from.0..old.len(), from.1..new.len(), &mut recent, hunks);
    }

    /// Joins a loss and a gain in one list of keywords: an attribute's new name sorts elsewhere.
    fn push(
        self,
        old: Range<usize>,
        new: Range<usize>,
        recent: &mut Option<(usize, usize)>,
        hunks: &mut Vec<Hunk<'t, 'a>>,
    ) {
        let Some(hunk) = self.hunk(old.clone(), new) else { return };
        let near = recent.take().filter(|&(_, end)| old.start - end <= LONGEST_MOVE);
        match near.map(|(index, _)| &mut hunks[index]) {
            Some(last) if last.new.is_empty() && hunk.old.is_empty() => {
                (last.new, last.marks.1) = (hunk.new, hunk.marks.1);
            }
            Some(last) if last.old.is_empty() && hunk.new.is_empty() => {
                (last.old, last.marks.0) = (hunk.old, hunk.marks.0);
            }
            _ => {
                *recent = Some((hunks.len(), old.end));
                hunks.push(hunk);
            }
        }
    }

    fn hunk(self, old: Range<usize>, new: Range<usize>) -> Option<Hunk<'t, 'a>> {
        let mark = |terms: &[Term], range: &Range<usize>, start: usize| {
            let point = terms[..range.start].last().map_or(start, Term::end);
            extent(&terms[range.clone()]).unwrap_or(point..point)
        };
        (!old.is_empty() || !new.is_empty()).then(|| Hunk {
            marks: (mark(self.old, &old, self.starts.0), mark(self.new, &new, self.starts.1)),
            before: if new.start == 0 { self.outer } else { &self.new[..new.start] },
            old: &self.old[old],
            new: &self.new[new],
        })
    }
}
