//! What became of each line of an old output in a new one.
//!
//! An ordinary diff will not do: it pairs lines that are equal by chance once values have been
//! renumbered, and is silent about lines that have changed. Here lines that are unique on both
//! sides cut the outputs into stretches, and each stretch is aligned by the likeness of its lines.
//! Scoring it from both ends gives the best alignment through *any* pair, so a pairing counts only
//! if every other reading of that line is clearly worse.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::words::{Class, tokens};
use crate::source::Source;

/// Likeness runs from 0 to this.
const SAME: i32 = 1000;
/// Lines that are less alike are never paired.
const UNRELATED: i32 = 330;
/// Lines that are less alike are paired only if both their neighbours are, and then as a guess.
const RELATED: i32 = 520;
/// What equal lines score beyond their likeness.
const EQUAL_BONUS: i32 = 100;
/// How much better than any other reading a pairing must be.
const CLEAR_LEAD: i32 = 40;
/// A line that has moved, and changed too, is at least this like its old self.
const MOVED: i32 = 750;
/// The weight of a word or a name as it is spelt. Nothing else weighs as much.
const WORD: i32 = 9;
/// A word that no more lines have is rare.
const RARE: usize = 2;
/// How many lines from its old place a line that has moved is sought.
const REACH: usize = 100;
/// A stretch with more pairs of lines than this is not aligned.
const MOST_PAIRS: usize = 4_000_000;

/// Lines are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Became(usize),
    /// This line stands in its place, and is not much like it.
    Replaced(usize),
    /// It is one of these, the likeliest first, or perhaps gone.
    Unclear(Vec<usize>),
    Gone,
}

/// The lines between two labels, in both outputs. No line moves out of those.
#[derive(Clone)]
pub(super) struct Block {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub(super) struct Trace {
    old: Vec<Line>,
    new: Vec<Line>,
    fates: Vec<Fate>,
    /// For each old line, the index of the new one at which the alignment stood.
    positions: Vec<usize>,
    /// For each new line, the old one that the best alignment gives it.
    owners: Vec<Option<usize>>,
}

struct Line {
    /// Equal for lines that differ at most in the numbers of values and nodes.
    text: u64,
    /// Equal for lines that differ at most in digits.
    outline: u64,
    /// Sorted, each once, with its weight.
    features: Vec<(u64, i32)>,
    weight: i32,
}

impl Line {
    fn new(line: &[u8]) -> Self {
        let (mut text, mut outline, mut features) = (0, 0, Vec::new());
        let mut has_word = false;
        for token in tokens(line.trim_ascii()).filter(|token| Class::of(token) != Class::Blank) {
            let letters: Vec<_> = token.iter().copied().filter(|b| !b.is_ascii_digit()).collect();
            let hash = |kind: u8, bytes: &[u8]| FxBuildHasher.hash_one((kind, bytes));
            let (exact, rough, class) = (hash(0, token), hash(1, &letters), Class::of(token));
            let is_numbered = class == Class::Name && letters.len() == 1;
            text = FxBuildHasher.hash_one((text, if is_numbered { rough } else { exact }));
            outline = FxBuildHasher.hash_one((outline, rough));
            features.extend(match class {
                _ if is_numbered => [(exact, 1), (rough, 4)],
                Class::Blank | Class::Sign => [(rough, 3); 2],
                Class::Number => [(exact, WORD - 1), (rough, 3)],
                Class::Word | Class::Name => [(exact, WORD), (rough, WORD - 1)],
            });
            // The first word is the opcode, or else says what the line is about.
            if class == Class::Word && !std::mem::replace(&mut has_word, true) {
                features.push((hash(2, &letters), WORD - 1));
            }
        }
        features.sort_unstable();
        features.dedup();
        let weight = features.iter().map(|feature| feature.1).sum();
        Self { text, outline, features, weight }
    }

    /// Halfway between the share of both lines and the share of the shorter, so that a line whose
    /// long constant has become a short one is still like itself.
    fn likeness(&self, other: &Self) -> i32 {
        if self.text == other.text && self.weight == 0 {
            return SAME;
        }
        let (mut theirs, mut shared) = (other.features.as_slice(), 0);
        for feature in &self.features {
            while theirs.first().is_some_and(|first| first < feature) {
                theirs = &theirs[1..];
            }
            shared += if theirs.first() == Some(feature) { i64::from(feature.1) } else { 0 };
        }
        let (both, least) = (self.weight + other.weight, self.weight.min(other.weight));
        let share = |of: i32| (i64::from(SAME) * shared / i64::from(of.max(1))) as i32;
        share(both) + share(least) / 2
    }

    fn score(&self, other: &Self) -> i32 {
        self.likeness(other) - UNRELATED + if self.text == other.text { EQUAL_BONUS } else { 0 }
    }
}

impl Trace {
    pub fn new(old: &Source, new: &Source) -> Self {
        let lines = |source: &Source| -> Vec<_> {
            (1..=source.line_count() + 1)
                .map(|line| Line::new(&source[source.line(line)]))
                .collect()
        };
        let (old, new) = (lines(old), lines(new));
        let (fates, positions) = (vec![Fate::Gone; old.len()], vec![0; old.len()]);
        let mut trace = Self { fates, positions, owners: vec![None; new.len()], old, new };

        let unique = trace.unique_pairs();
        let ends = (trace.old.len(), trace.new.len());
        let mut from = (0, 0);
        for (old, new) in longest_ascending(&unique).into_iter().chain([ends]) {
            trace.align(from.0..old, from.1..new);
            from = (old + 1, new + 1);
        }
        for (old, new) in unique {
            trace.pair(old, new);
        }
        trace
    }

    /// The blocks that the labels on these old lines make, in order. They cover both outputs.
    pub fn blocks(&self, labels: impl Iterator<Item = usize>) -> Vec<Block> {
        let mut blocks = vec![Block { old: 1..self.old.len() + 1, new: 1..self.new.len() + 1 }];
        for old in labels {
            let last = blocks.last_mut().expect("there is a block");
            if let Fate::Became(new) = self.fates[old - 1]
                && old > last.old.start
                && new > last.new.start
            {
                let rest = Block { old: old..last.old.end, new: new..last.new.end };
                (last.old.end, last.new.end) = (old, new);
                blocks.push(rest);
            }
        }
        blocks
    }

    pub fn fate(&self, line: usize, block: &Block) -> Fate {
        let (index, fate) = (line - 1, &self.fates[line - 1]);
        if matches!(fate, Fate::Became(new) if self.old[index].text == self.new[new - 1].text) {
            return fate.clone();
        }
        if let &Fate::Replaced(new) = fate
            && self.share_rare_word(index, new - 1)
        {
            return Fate::Became(new);
        }
        let likeness = |new: usize| self.old[index].likeness(&self.new[new - 1]);
        match (fate, self.moved(index, block)) {
            (&(Fate::Became(new) | Fate::Replaced(new)), Some(moved)) if moved == new => {
                Fate::Became(new)
            }
            (&(Fate::Became(new) | Fate::Replaced(new)), Some(moved))
                if likeness(moved) <= likeness(new) + CLEAR_LEAD =>
            {
                if likeness(moved) + CLEAR_LEAD < likeness(new) {
                    return fate.clone();
                }
                Fate::Unclear(vec![new, moved])
            }
            (Fate::Unclear(lines), Some(moved))
                if lines.iter().all(|&line| {
                    line == moved || likeness(line) + CLEAR_LEAD < likeness(moved)
                }) =>
            {
                Fate::Became(moved)
            }
            (Fate::Unclear(lines), Some(moved)) if !lines.contains(&moved) => {
                Fate::Unclear([lines.as_slice(), &[moved]].concat())
            }
            (Fate::Unclear(_), _) | (_, None) => fate.clone(),
            (_, Some(moved)) => Fate::Became(moved),
        }
    }

    /// The one line of the block that is much like an old line, and is no other line's.
    fn moved(&self, index: usize, block: &Block) -> Option<usize> {
        let near = |lines: &Range<usize>, at: usize, length: usize| {
            (lines.start - 1).max(at.saturating_sub(REACH))
                ..(lines.end - 1).min(at + REACH).min(length)
        };
        let olds = near(&block.old, index, self.old.len());
        let news = near(&block.new, self.positions[index], self.new.len());
        let score = |old: usize, new: usize| self.old[old].score(&self.new[new]);
        let is_twin = |old: usize| self.old[old].text == self.old[index].text;
        let is_free = |&new: &usize| {
            let is_rival =
                |old: usize| !is_twin(old) && self.prefers(old, new, score(index, new), &news);
            self.old[index].likeness(&self.new[new]) >= MOVED
                && self.owners[new]
                    .is_none_or(|owner| is_twin(owner) || score(owner, new) < score(index, new))
                && !olds.clone().any(is_rival)
        };
        let free: Vec<_> = news.clone().filter(is_free).collect();
        let best = *free
            .iter()
            .max_by_key(|&&new| score(index, new))
            .filter(|_| self.old[index].weight > 0)?;
        let is_like_best = |new: usize| self.new[new].text == self.new[best].text;
        if free
            .iter()
            .any(|&new| !is_like_best(new) && score(index, new) + CLEAR_LEAD > score(index, best))
        {
            return None;
        }
        // Lines that read the same keep their order, provided that none of them is gone.
        let twins: Vec<_> = block.old.clone().filter(|&old| is_twin(old - 1)).collect();
        let theirs: Vec<_> = block.new.clone().filter(|&new| is_like_best(new - 1)).collect();
        let ordinal = twins.iter().position(|&old| old == index + 1)?;
        (twins.len() == theirs.len()).then(|| theirs[ordinal])
    }

    /// Whether two lines have a word in common that hardly another has, such as a field's name.
    fn share_rare_word(&self, old: usize, new: usize) -> bool {
        let is_rare = |lines: &[Line], word| {
            lines.iter().filter(|line| line.features.contains(word)).nth(RARE).is_none()
        };
        let mut words = self.old[old].features.iter().filter(|feature| feature.1 == WORD);
        words.any(|word| {
            self.new[new].features.contains(word)
                && is_rare(&self.old, word)
                && is_rare(&self.new, word)
        })
    }

    /// Whether an old line has nearly as good a claim to a new one as `claim`, and none better.
    fn prefers(&self, old: usize, new: usize, claim: i32, news: &Range<usize>) -> bool {
        let score = |new: usize| self.old[old].score(&self.new[new]);
        let is_settled = matches!(self.fates[old], Fate::Became(own) if own != new + 1 && score(own - 1) >= score(new));
        score(new) + CLEAR_LEAD > claim
            && !is_settled
            && news.clone().all(|other| score(other) <= score(new))
    }

    fn pair(&mut self, old: usize, new: usize) {
        (self.fates[old], self.positions[old]) = (Fate::Became(new + 1), new);
        self.owners[new] = Some(old);
    }

    /// Equal lines that have no look-alike on either side, in the order of the old.
    fn unique_pairs(&self) -> Vec<(usize, usize)> {
        let only = |lines: &[Line]| {
            let mut places = FxHashMap::default();
            for (index, line) in lines.iter().enumerate() {
                places.entry(line.outline).and_modify(|place| *place = None).or_insert(Some(index));
            }
            places
        };
        let (old, new) = (only(&self.old), only(&self.new));
        let pairs =
            self.old.iter().filter_map(|line| old[&line.outline].zip(*new.get(&line.outline)?));
        pairs.filter(|&(old, new)| self.old[old].text == self.new[new].text).collect()
    }

    fn align(&mut self, mut old: Range<usize>, mut new: Range<usize>) {
        let is_equal =
            |trace: &Self, (old, new): (usize, usize)| trace.old[old].text == trace.new[new].text;
        let is_unchanged =
            old.len() == new.len() && old.clone().zip(new.clone()).all(|pair| is_equal(self, pair));
        let is_too_large = |old: &Range<_>, new: &Range<_>| old.len() * new.len() > MOST_PAIRS;
        if is_unchanged || is_too_large(&old, &new) {
            while !old.is_empty() && !new.is_empty() && is_equal(self, (old.start, new.start)) {
                self.pair(old.start, new.start);
                (old.start, new.start) = (old.start + 1, new.start + 1);
            }
            while !old.is_empty() && !new.is_empty() && is_equal(self, (old.end - 1, new.end - 1)) {
                (old.end, new.end) = (old.end - 1, new.end - 1);
                self.pair(old.end, new.end);
            }
        }
        self.positions[old.clone()].fill(new.start);
        if is_too_large(&old, &new) {
            self.fates[old].fill(Fate::Unclear(Vec::new()));
        } else if !old.is_empty() && !new.is_empty() {
            self.align_by_likeness(old, new);
        }
    }

    fn align_by_likeness(&mut self, old: Range<usize>, new: Range<usize>) {
        let table = Table::new(&self.old[old.clone()], &self.new[new.clone()]);
        let best = table.best_pairs();
        let is_paired = |row: Option<usize>, column: Option<usize>| match (row, column) {
            (Some(row), Some(column)) if row < old.len() => best[row] == Some(column),
            (Some(_), Some(column)) => column == new.len(),
            (row, column) => row.is_none() && column.is_none(),
        };
        let mut position = new.start;
        for (row, index) in old.clone().enumerate() {
            position = best[row].map_or(position, |column| new.start + column);
            self.positions[index] = position;
            let (rivals, may_be_gone) = table.readings(row);
            let lines = rivals.iter().map(|column| new.start + column + 1);
            let Some(column) = best[row] else {
                if !rivals.is_empty() {
                    self.fates[index] = Fate::Unclear(lines.collect());
                }
                continue;
            };
            self.owners[position] = Some(index);
            // Of lines that read the same, it does not matter which is which.
            let is_twin =
                |&rival: &usize| self.new[new.start + rival].text == self.new[position].text;
            let is_enclosed = is_paired(row.checked_sub(1), column.checked_sub(1))
                && is_paired(Some(row + 1), Some(column + 1));
            self.fates[index] = match self.old[index].likeness(&self.new[position]) {
                ..RELATED if is_enclosed => Fate::Replaced(position + 1),
                ..RELATED => Fate::Gone,
                _ if !may_be_gone && rivals.iter().all(is_twin) => Fate::Became(position + 1),
                _ => Fate::Unclear([position + 1].into_iter().chain(lines).collect()),
            };
        }
    }
}

/// The scores of aligning one stretch. A row is an old line, and a column a new one.
struct Table {
    width: usize,
    pairs: Vec<i32>,
    /// The best score of the lines before a row and a column.
    forward: Vec<i32>,
    /// The best score of the lines from a row and a column on.
    backward: Vec<i32>,
}

impl Table {
    fn new(old: &[Line], new: &[Line]) -> Self {
        let width = new.len() + 1;
        let [mut pairs, mut forward, mut backward] =
            [0; 3].map(|_| vec![0; (old.len() + 1) * width]);
        let cells =
            || (0..old.len()).flat_map(|row| (0..new.len()).map(move |column| (row, column)));
        for (row, column) in cells() {
            let at = row * width + column;
            pairs[at] = old[row].score(&new[column]);
            forward[at + width + 1] =
                (forward[at] + pairs[at]).max(forward[at + 1]).max(forward[at + width]);
        }
        for at in cells().rev().map(|(row, column)| row * width + column) {
            backward[at] = (backward[at + width + 1] + pairs[at])
                .max(backward[at + 1])
                .max(backward[at + width]);
        }
        Self { width, pairs, forward, backward }
    }

    /// For each row, its column in a best alignment.
    fn best_pairs(&self) -> Vec<Option<usize>> {
        let mut best = vec![None; self.pairs.len() / self.width - 1];
        let (mut row, mut column) = (0, 0);
        while row < best.len() && column + 1 < self.width {
            let at = row * self.width + column;
            let (pair, rest) = (self.pairs[at], self.backward[at]);
            if pair > 0 && pair + self.backward[at + self.width + 1] == rest {
                best[row] = Some(column);
                (row, column) = (row + 1, column + 1);
            } else if self.backward[at + 1] == rest {
                column += 1;
            } else {
                row += 1;
            }
        }
        best
    }

    /// The columns that a row has in some alignment that is nearly the best, and whether it has
    /// none in one of those.
    fn readings(&self, row: usize) -> (Vec<usize>, bool) {
        let (start, enough) = (row * self.width, self.backward[0] - CLEAR_LEAD);
        let is_paired = |&column: &usize| {
            let at = start + column;
            self.pairs[at] > 0
                && self.forward[at] + self.pairs[at] + self.backward[at + self.width + 1] > enough
        };
        let is_left_out = |at: usize| self.forward[at] + self.backward[at + self.width] > enough;
        (
            (0..self.width - 1).filter(is_paired).collect(),
            (start..start + self.width).any(is_left_out),
        )
    }
}

/// The longest subsequence of `pairs` whose second members ascend.
fn longest_ascending(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < pair.1);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chain: Vec<_> = chain.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}
