//! Pairs a list of patterns with a list of lines, in order, as a diff does.
//!
//! Each is reduced to a [`Sketch`], a set of hashed words, so that a table with a cell for every
//! pair costs a few milliseconds for a function of a thousand lines. Nothing here knows a
//! variable's value: the caller matches each pair properly afterwards.

use bstr::ByteSlice;

use super::near::is_word_byte;

/// Lists whose table would have more cells than this are not paired.
const MOST_CELLS: usize = 16_000_000;
/// The cost of a pattern or a line that is left without a partner.
const UNPAIRED: u32 = 60;
/// The same for a pattern that may skip lines, which would otherwise give up too easily.
const UNPAIRED_IF_FREE: u32 = 85;
/// The cost of a pair with nothing in common, which is just better than two without a partner.
const UNLIKE: u32 = 115;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Words([u64; 4]);

impl Words {
    fn add(&mut self, word: impl Iterator<Item = u8>, salt: u32) {
        let hash = word.fold(salt, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x9E37_79B1));
        let bit = (hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B) >> 24;
        self.0[bit as usize / 64] |= 1 << (bit % 64);
    }

    fn shared(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones()).sum()
    }
}

/// What a pattern or a line is made of.
#[derive(Default)]
pub(super) struct Sketch<'a> {
    /// The text between its regexes and variables.
    literals: Vec<&'a [u8]>,
    words: Words,
    /// The words that a match cannot have as part of longer ones.
    whole_words: Words,
    /// The names of its values. Authors and scripts name a variable after the value that it takes.
    names: Words,
    sizes: (u32, u32, u32),
    is_blank: bool,
    /// Whether lines may come before it at no cost.
    is_free: bool,
}

impl<'a> Sketch<'a> {
    pub fn of_line(text: &'a [u8]) -> Self {
        Self::new(vec![text], &[])
    }

    pub fn of_pattern(mut text: &'a [u8], is_free: bool) -> Self {
        let (mut literals, mut variables) = (Vec::new(), Vec::new());
        while let Some(hole) = first_hole(text) {
            literals.push(&text[..hole.start]);
            let inside = text[hole.clone()].strip_prefix(b"[[");
            variables.extend(inside.and_then(|it| it.split(|byte| b":]".contains(byte)).next()));
            text = &text[hole.end..];
        }
        literals.push(text);
        Self { is_free, ..Self::new(literals, &variables) }
    }

    fn new(literals: Vec<&'a [u8]>, variables: &[&[u8]]) -> Self {
        let mut sketch = Self::default();
        variables.iter().for_each(|name| sketch.add_name(name));
        let mut has_keyword = false;
        for (index, text) in literals.iter().enumerate() {
            let mut end = 0;
            while let Some(skipped) = text[end..].iter().position(|&byte| is_word_byte(byte)) {
                let start = end + skipped;
                let is_name = text[..start].ends_with(b"%");
                let is_part = |&&byte: &&u8| is_word_byte(byte) || is_name && byte == b'.';
                end = start + text[start..].iter().take_while(is_part).count();
                let word = || text[start..end].iter().copied();
                let (is_first, is_last) = (start == 0, end == text.len());
                if is_name {
                    sketch.add_name(&text[start..end]);
                } else if !(is_first && index > 0 || is_last && index + 1 < literals.len()) {
                    sketch.words.add(word(), 1);
                    if !is_first && !is_last && !text[..start].ends_with(b".") {
                        sketch.whole_words.add(word(), 1);
                    }
                    // The first is most often an opcode, which counts three times.
                    if !std::mem::replace(&mut has_keyword, true) {
                        (2..4).for_each(|salt| sketch.words.add(word(), salt));
                    }
                }
            }
        }
        let size = |words: Words| words.shared(&words);
        Self {
            sizes: (size(sketch.words), size(sketch.whole_words), size(sketch.names)),
            is_blank: matches!(literals[..], [text] if text.trim_ascii().is_empty()),
            literals,
            ..sketch
        }
    }

    /// Values that are only numbered get other numbers with every change.
    fn add_name(&mut self, name: &[u8]) {
        let stem = name.trim_end_with(|character| character.is_ascii_digit());
        if !stem.is_empty() && !stem.eq_ignore_ascii_case(b"tmp") {
            let letters = name.iter().filter(|byte| byte.is_ascii_alphanumeric());
            self.names.add(letters.map(u8::to_ascii_lowercase), 1);
        }
    }

    /// Whether `line` has all of this pattern's literal text, in order.
    pub fn fits(&self, line: &Self) -> bool {
        if self.is_blank || line.is_blank {
            return self.is_blank == line.is_blank;
        }
        // Lines are short, so to set up a real search would take longer than this does.
        let after = |rest: &[u8], literal: &[u8]| {
            let starts =
                |at: &usize| rest.get(*at) == literal.first() && rest[*at..].starts_with(literal);
            let found = if literal.is_empty() { Some(0) } else { (0..rest.len()).find(starts) };
            Some(found? + literal.len())
        };
        self.whole_words.shared(&line.words) == self.sizes.1
            && match line.literals[..] {
                [text] => (self.literals.iter())
                    .try_fold(0, |at, literal| Some(at + after(&text[at..], literal)?))
                    .is_some(),
                _ => self.literals == line.literals,
            }
    }

    fn cost(&self, line: &Self) -> u32 {
        let share = |shared: u32, total: u32| (200 * shared).checked_div(total);
        let words = share(self.words.shared(&line.words), self.sizes.0 + line.sizes.0);
        let names = share(self.names.shared(&line.names), self.sizes.2 + line.sizes.2);
        let (words, names) = (words.or(names).unwrap_or(0), names.or(words).unwrap_or(100));
        if self.fits(line) {
            (100 - names) / 8 + (100 - words) / 16
        } else if self.is_blank || line.is_blank {
            4 * UNPAIRED
        } else {
            UNLIKE - (65 * words + 20 * names) / 100
        }
    }
}

/// Where the first `{{regex}}` or `[[variable]]` of a pattern is.
pub fn first_hole(text: &[u8]) -> Option<std::ops::Range<usize>> {
    let opens = |at: &usize| match text[*at..] {
        [b'[', b'[', b'[', ..] => false,
        [b'[', b'[', ..] | [b'{', b'{', ..] => true,
        _ => false,
    };
    let start = (0..text.len()).find(opens)?;
    if text[start] == b'{' {
        return Some(start..start + text[start..].find("}}")? + 2);
    }
    let (mut depth, mut at) = (0usize, start + 2);
    while depth > 0 || !text.get(at..)?.starts_with(b"]]") {
        match text.get(at)? {
            b'\\' => at += 1,
            b'[' => depth += 1,
            b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    Some(start..at + 2)
}

#[derive(Clone, Copy)]
enum Move {
    Pair,
    SkipPattern,
    SkipLine,
}

/// For each pattern, the index of its line. Lines after the last pattern's are free if `open_end`.
///
/// Of equally good pairings it takes the earliest lines, as FileCheck does.
pub(super) fn pair(
    patterns: &[Sketch],
    lines: &[Sketch],
    open_end: bool,
) -> Option<Vec<Option<usize>>> {
    let width = lines.len() + 1;
    if patterns.len().saturating_mul(width) > MOST_CELLS {
        return None;
    }
    // `costs[column]` is that of pairing the patterns after the one at hand with `lines[column..]`.
    let tail = |column| if open_end { 0 } else { UNPAIRED * (lines.len() - column) as u32 };
    let mut costs: Vec<u32> = (0..width).map(tail).collect();
    let mut moves = vec![Move::SkipPattern; patterns.len() * width];
    for (pattern, moves) in patterns.iter().zip(moves.chunks_mut(width)).rev() {
        let (alone, gap) =
            if pattern.is_free { (UNPAIRED_IF_FREE, 0) } else { (UNPAIRED, UNPAIRED) };
        let mut diagonal = costs[lines.len()];
        costs[lines.len()] += alone;
        for (column, line) in lines.iter().enumerate().rev() {
            let (dropped, skipped) = (costs[column] + alone, costs[column + 1] + gap);
            let mut best = match dropped <= skipped {
                true => (dropped, Move::SkipPattern),
                false => (skipped, Move::SkipLine),
            };
            if diagonal <= best.0 {
                let paired = diagonal + pattern.cost(line);
                best = if paired <= best.0 { (paired, Move::Pair) } else { best };
            }
            diagonal = costs[column];
            (costs[column], moves[column]) = best;
        }
    }
    let mut column = 0;
    let partner = |moves: &[Move]| {
        column += moves[column..].iter().take_while(|it| matches!(it, Move::SkipLine)).count();
        let partner = matches!(moves[column], Move::Pair).then_some(column);
        column += usize::from(partner.is_some());
        partner
    };
    Some(moves.chunks(width).map(partner).collect())
}

/// For each of some patterns, which of their successors it has become.
pub fn pair_patterns(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    fn sketches<'a>(patterns: &[&'a str]) -> Vec<Sketch<'a>> {
        patterns.iter().map(|text| Sketch::of_pattern(text.as_bytes(), false)).collect()
    }
    pair(&sketches(old), &sketches(new), false).unwrap_or_else(|| vec![None; old.len()])
}
