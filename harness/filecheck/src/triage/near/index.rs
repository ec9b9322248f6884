//! Picks the few lines that are worth comparing with a pattern, by the trigrams that they share.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::template::{Template, TokenKind, is_word_byte};
use crate::source::{Source, Span};

/// How many lines are looked at, from the start of a range.
const MOST_LINES: usize = 20_000;
/// How many more are looked at after one that has most of a pattern's trigrams.
const LINES_PAST_LIKELY: usize = 300;
/// How many lines are looked at for having a pattern's rarest words.
const MOST_BY_WORDS: usize = 24;
/// The percentage of a pattern's trigrams that a line must have.
const LEAST_SHARE: u32 = 25;

/// A set of hashed trigrams.
#[derive(Clone, Copy, Default)]
struct Signature([u64; 8]);

impl Signature {
    fn add(&mut self, text: &[u8]) {
        for &[a, b, c] in text.array_windows() {
            // Setting one bit folds the case of letters.
            let trigram = u32::from_le_bytes([a, b, c, 0]) | 0x20_2020;
            let bit = trigram.wrapping_mul(0x9E37_79B1) >> 23;
            self.0[bit as usize / 64] |= 1 << (bit % 64);
        }
    }

    fn of(template: &Template) -> Self {
        let (mut signature, mut run) = (Self::default(), Vec::new());
        for token in &template.tokens {
            match &token.kind {
                TokenKind::Text { text, .. } => run.extend_from_slice(text),
                TokenKind::Value { text, .. } => run.extend_from_slice(text),
                TokenKind::Hole { .. } => signature.add(&std::mem::take(&mut run)),
            }
        }
        signature.add(&run);
        signature
    }

    fn shared(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones()).sum()
    }
}

/// The signatures of an input's lines, each made when it is first needed.
pub(crate) struct LineIndex<'a> {
    input: &'a Source,
    signatures: Vec<Option<Box<Signature>>>,
}

impl<'a> LineIndex<'a> {
    pub fn new(input: &'a Source) -> Self {
        Self { input, signatures: vec![None; input.line_count() + 2] }
    }

    /// The `count` likeliest lines in `range` and the first likely one, in order and cut to it.
    ///
    /// With `is_free`, only the lines that it accepts count, and a far one is as good as a near one.
    pub fn candidates(
        &mut self,
        template: &Template,
        range: Span,
        count: usize,
        is_free: Option<&dyn Fn(Span) -> bool>,
    ) -> Vec<Span> {
        let (input, wanted) = (self.input, Signature::of(template));
        let total = wanted.shared(&wanted);
        let numbers = input.line_number(range.start)..=input.line_number(range.end);
        let (mut scored, mut complete, mut last) = (Vec::new(), 0, usize::MAX);
        for number in numbers.take(MOST_LINES) {
            let whole = line_text(input, number);
            let line = Span::new(whole.start.max(range.start), whole.end.min(range.end));
            if line.start >= line.end {
                continue;
            }
            let sign = || {
                let mut signature = Signature::default();
                signature.add(&input[line]);
                signature
            };
            let shared = match line == whole {
                true => {
                    self.signatures[number].get_or_insert_with(|| sign().into()).shared(&wanted)
                }
                false => sign().shared(&wanted),
            };
            if 100 * shared >= LEAST_SHARE * total {
                if is_free.is_some_and(|is_free| !is_free(line)) {
                    continue;
                }
                scored.push((shared, line));
            }
            complete += usize::from(shared == total);
            if 2 * shared > total && is_free.is_none() {
                last = last.min(number + LINES_PAST_LIKELY);
            }
            if complete == count || number >= last {
                break;
            }
        }
        let best = scored.iter().map(|&(shared, _)| shared).max().unwrap_or(0);
        let first_likely = scored.iter().copied().find(|&(shared, _)| 4 * shared >= 3 * best);
        if scored.len() > count {
            scored
                .select_nth_unstable_by_key(count, |&(shared, line)| (Reverse(shared), line.start));
            scored.truncate(count);
        }
        let mut lines: Vec<_> =
            scored.into_iter().chain(first_likely).map(|(_, line)| line).collect();
        lines.sort_by_key(|line| line.start);
        lines.dedup();
        lines
    }
}

/// The lines of one range by their words, for a group that has many members to find lines for.
pub(crate) struct WordIndex<'a> {
    lines: FxHashMap<&'a [u8], VecDeque<Span>>,
}

impl<'a> WordIndex<'a> {
    pub fn new(input: &'a Source, range: Span) -> Self {
        let mut lines = FxHashMap::<_, VecDeque<_>>::default();
        for number in input.line_number(range.start)..=input.line_number(range.end) {
            let whole = line_text(input, number);
            let line = Span::new(whole.start.max(range.start), whole.end.min(range.end));
            for word in words(input.text().get(line.range()).unwrap_or_default()) {
                let holders = lines.entry(word).or_default();
                if holders.back() != Some(&line) {
                    holders.push_back(line);
                }
            }
        }
        Self { lines }
    }

    /// About `count` of the likeliest lines, in order. A line that is not free must never become so.
    pub fn candidates(
        &mut self,
        template: &Template,
        input: &Source,
        count: usize,
        is_free: &dyn Fn(Span) -> bool,
    ) -> Vec<Span> {
        let texts = template.tokens.iter().filter_map(|token| match &token.kind {
            TokenKind::Text { text, .. } => Some(*text),
            TokenKind::Value { text, .. } => Some(text),
            TokenKind::Hole { .. } => None,
        });
        let mut known: Vec<_> = (texts.flat_map(words))
            .filter_map(|word| self.lines.get_key_value(word))
            .map(|(&word, holders)| (holders.len(), word))
            .collect();
        known.sort_unstable();
        let mut lines = Vec::new();
        for (_, word) in known {
            let Some(holders) = self.lines.get_mut(word) else { continue };
            while holders.pop_front_if(|line| !is_free(*line)).is_some() {}
            let room = MOST_BY_WORDS - lines.len();
            lines.extend(holders.iter().take(room).filter(|line| is_free(**line)));
        }
        let wanted = Signature::of(template);
        lines.sort_by_cached_key(|line: &Span| {
            let mut signature = Signature::default();
            signature.add(&input[*line]);
            (Reverse(signature.shared(&wanted)), line.start)
        });
        lines.dedup();
        lines.truncate(count);
        lines.sort_by_key(|line| line.start);
        lines
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

/// A line without its newline.
pub(crate) fn line_text(source: &Source, number: usize) -> Span {
    let line = source.line(number);
    Span::new(line.start, line.end - usize::from(source[line].ends_with(b"\n")))
}

/// The line that holds an offset, without its newline.
pub(crate) fn line_around(source: &Source, offset: usize) -> Span {
    line_text(source, source.line_number(offset))
}
