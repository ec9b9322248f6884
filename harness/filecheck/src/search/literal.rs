//! Finds fixed strings in the input.
//!
//! Most are a few bytes ahead, and are found before a searcher could be set up. The rest use SIMD.
//! Large `CHECK-DAG` groups and lists of `CHECK-NOT` read the same text again and again: once that
//! has cost as much as indexing the input would, an index answers instead.

use memchr::{memchr_iter, memmem};

use crate::regex::distinctive_byte;
use crate::source::Span;

/// How far ahead a string is sought without any preparation.
const NEARBY: usize = 1024;
/// The index is built once the input has been read this many times over.
const PASSES_BEFORE_INDEXING: usize = 64;
/// Below this, scanning is as fast as a look-up.
const LEAST_INDEXED_RANGE: usize = 4 << 10;
/// The index takes up to five bytes for each byte of input.
const MOST_INDEXED_INPUT: usize = 64 << 20;
/// The length of the substrings that are indexed.
const GRAM: usize = 6;
/// On average, at least. Fewer buckets stay in the cache while the index is built.
const GRAMS_PER_BUCKET: usize = 4;

/// Searches one text for many strings.
#[derive(Debug, Default)]
pub(super) struct LiteralFinder {
    scanned: usize,
    index: Option<GramIndex>,
}

impl LiteralFinder {
    /// The first offset at which `needle` lies within `range`. `text` is the same in every call.
    pub fn find(&mut self, text: &[u8], range: Span, needle: &[u8]) -> Option<usize> {
        let starts = (range.len() + 1).checked_sub(needle.len())?;
        let haystack = &text[range.range()];
        let (offset, byte) = distinctive_byte(needle)?;
        let nearby = memchr_iter(byte, &haystack[offset..offset + starts.min(NEARBY)])
            .find(|&start| haystack[start..].starts_with(needle));
        if nearby.is_some() || starts <= NEARBY {
            return nearby.map(|start| range.start + start);
        }

        let indexable = needle.len() >= GRAM
            && range.len() >= LEAST_INDEXED_RANGE
            && text.len() <= MOST_INDEXED_INPUT;
        if indexable && self.scanned / PASSES_BEFORE_INDEXING > text.len() {
            let index = self.index.get_or_insert_with(|| GramIndex::new(text));
            return index.find(text, range, needle);
        }
        let found = memmem::find(&haystack[NEARBY..], needle);
        self.scanned += found.unwrap_or(range.len());
        found.map(|start| range.start + NEARBY + start)
    }
}

/// The offset of every substring of [`GRAM`] bytes, grouped by hash and ascending within a group.
#[derive(Debug)]
struct GramIndex {
    bits: u32,
    bucket_starts: Vec<u32>,
    offsets: Vec<u32>,
}

impl GramIndex {
    fn new(text: &[u8]) -> Self {
        let bits = (text.len() / GRAMS_PER_BUCKET).max(2).ilog2();
        let mut bucket_starts = vec![0u32; (1 << bits) + 1];
        for gram in text.windows(GRAM) {
            bucket_starts[bucket(gram, bits)] += 1;
        }
        let mut total = 0;
        for entry in &mut bucket_starts {
            total += *entry;
            *entry = total;
        }
        // Filling each bucket from its end leaves its entry pointing at its start.
        let mut offsets = vec![0; total as usize];
        for (gram, offset) in text.windows(GRAM).zip(0..total).rev() {
            let start = &mut bucket_starts[bucket(gram, bits)];
            *start -= 1;
            offsets[*start as usize] = offset;
        }
        Self { bits, bucket_starts, offsets }
    }

    /// Tries only the places where the needle's rarest substring occurs.
    fn find(&self, text: &[u8], range: Span, needle: &[u8]) -> Option<usize> {
        const RARE_ENOUGH: usize = 2 * GRAMS_PER_BUCKET;
        let (mut lead, mut rarest) = (0, self.occurrences(&needle[..GRAM]));
        for (offset, gram) in needle.windows(GRAM).enumerate().skip(1) {
            if rarest.len() <= RARE_ENOUGH {
                break;
            }
            let occurrences = self.occurrences(gram);
            if occurrences.len() < rarest.len() {
                (lead, rarest) = (offset, occurrences);
            }
        }
        let first = rarest.partition_point(|&offset| (offset as usize) < range.start + lead);
        let starts = rarest[first..].iter().map(|&offset| offset as usize - lead);
        starts
            .take_while(|start| start + needle.len() <= range.end)
            .find(|&start| text[start..].starts_with(needle))
    }

    fn occurrences(&self, gram: &[u8]) -> &[u32] {
        let bucket = bucket(gram, self.bits);
        &self.offsets[self.bucket_starts[bucket] as usize..self.bucket_starts[bucket + 1] as usize]
    }
}

fn bucket(gram: &[u8], bits: u32) -> usize {
    let word = gram[..GRAM].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    (word.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - bits)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_method_finds_what_a_plain_search_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let text: Vec<u8> = (0..20_000).map(|_| *random.choice(b"ab \n").unwrap()).collect();
        let mut finder = LiteralFinder::default();
        for _ in 0..3_000 {
            let needle = &text[random.usize(..text.len() - 20)..][..random.usize(1..20)];
            let start = random.usize(..text.len());
            let range = Span::new(start, random.usize(start..=text.len()));
            let expected = text[range.range()].windows(needle.len()).position(|at| at == needle);
            assert_eq!(finder.find(&text, range, needle), expected.map(|found| start + found));
        }
        assert!(finder.index.is_some());
    }
}
