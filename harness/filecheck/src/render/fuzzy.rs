//! Guesses where a pattern was meant to match, by LLVM's measure: edit distance, then nearness.

/// Only this much of the searched text is looked at.
const WINDOW: usize = 4096;
/// No guess is made if the window times the pattern's length is more.
const MOST_WORK: usize = WINDOW * 2048;
/// A guess this many edits away is not worth making.
const TOO_DISTANT: f64 = 50.0;
const LINES_PER_EDIT: f64 = 100.0;

/// The offset in `text` at which it is most like `example`.
pub(crate) fn nearest(example: &[u8], text: &[u8]) -> Option<usize> {
    let window = &text[..text.len().min(WINDOW)];
    if window.len() * example.len() > MOST_WORK {
        return None;
    }
    let mut distance = EditDistance::new(example);
    let (mut best, mut best_cost, mut lines) = (None, TOO_DISTANT, 0);
    for (offset, &byte) in window.iter().enumerate() {
        lines += u32::from(byte == b'\n');
        if byte == b' ' || byte == b'\t' {
            continue;
        }
        let candidate = &text[offset..text.len().min(offset + example.len())];
        let candidate = &candidate[..memchr::memchr(b'\n', candidate).unwrap_or(candidate.len())];
        let cost = |edits: usize| edits as f64 + f64::from(lines) / LINES_PER_EDIT;
        if cost(example.len() - candidate.len()) < best_cost {
            let cost = cost(distance.to(candidate));
            if cost < best_cost {
                (best, best_cost) = (Some(offset), cost);
            }
        }
    }
    best
}

/// Levenshtein distance from one text to many, by Myers' bit-parallel algorithm in blocks.
struct EditDistance {
    length: usize,
    /// For each block of 64 bytes of the text, where each byte value occurs in it.
    occurrences: Vec<[u64; 256]>,
    /// For each block, the rows at which the current column of distances rises, and falls.
    column: Vec<(u64, u64)>,
}

impl EditDistance {
    fn new(text: &[u8]) -> Self {
        let mut occurrences = vec![[0; 256]; text.len().div_ceil(64)];
        for (index, &byte) in text.iter().enumerate() {
            occurrences[index / 64][usize::from(byte)] |= 1 << (index % 64);
        }
        Self { length: text.len(), column: vec![(0, 0); occurrences.len()], occurrences }
    }

    fn to(&mut self, other: &[u8]) -> usize {
        self.column.fill((u64::MAX, 0));
        for &byte in other {
            let (mut rise_in, mut fall_in) = (1, 0);
            for ((rises, falls), occurrences) in self.column.iter_mut().zip(&self.occurrences) {
                let equal = occurrences[usize::from(byte)];
                let vertical = equal | *falls;
                let equal = equal | fall_in;
                let horizontal = ((equal & *rises).wrapping_add(*rises) ^ *rises) | equal;
                let (rise, fall) = (*falls | !(horizontal | *rises), *rises & horizontal);
                let shifted = (rise << 1 | rise_in, fall << 1 | fall_in);
                (*rises, *falls) = (shifted.1 | !(vertical | shifted.0), shifted.0 & vertical);
                (rise_in, fall_in) = (rise >> 63, fall >> 63);
            }
        }
        // The column starts at the other text's length, and ends at the distance.
        self.column.iter().enumerate().fold(other.len(), |distance, (block, (rises, falls))| {
            let rows = u64::MAX >> (64 * (block + 1)).saturating_sub(self.length);
            distance + (rises & rows).count_ones() as usize - (falls & rows).count_ones() as usize
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_equals_the_plain_algorithm() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut text = || (0..random.usize(..200)).map(|_| random.char('a'..='c')).collect();
            let (one, other): (String, String) = (text(), text());
            let distance = EditDistance::new(one.as_bytes()).to(other.as_bytes());
            assert_eq!(distance, strsim::levenshtein(&one, &other), "{one} {other}");
        }
    }
}
