//! Which instructions were already tried at which positions: a sliding window of bits.

use super::set::ByteSet;
use crate::limits::{Limit, MAX_SEARCH_MEMORY};

const BLOCK: usize = u64::BITS as usize;

/// A memo for each state of the captures on the current path, and one for what is true in all.
#[derive(Debug, Default)]
pub(super) struct Memos {
    /// Those past `depth` are kept only for their buffers.
    levels: Vec<Memo>,
    depth: usize,
    /// The size of the levels below the current one.
    buried_bytes: usize,
}

impl Memos {
    pub fn reset(&mut self, rows: u32) {
        self.levels.resize_with(self.levels.len().max(1), Memo::default);
        self.levels[0].reset(rows as usize);
        (self.depth, self.buried_bytes) = (0, 0);
    }

    /// The memo of instructions that no capture can affect.
    pub fn shared(&mut self) -> &mut Memo {
        &mut self.levels[0]
    }

    pub fn current(&mut self) -> &mut Memo {
        &mut self.levels[self.depth]
    }

    /// Starts an empty memo, because a capture has changed.
    pub fn push(&mut self) -> Result<(), Limit> {
        if self.depth > 0 {
            self.buried_bytes += self.current().bytes();
        }
        self.depth += 1;
        if self.depth == self.levels.len() {
            self.levels.push(Memo::default());
        }
        let rows = self.shared().rows;
        self.current().reset(rows);
        if self.buried_bytes > MAX_SEARCH_MEMORY { Err(Limit::Memory) } else { Ok(()) }
    }

    /// Returns to the previous memo, because the change has been undone.
    pub fn pop(&mut self) {
        self.depth -= 1;
        if self.depth > 0 {
            self.buried_bytes -= self.current().bytes();
        }
    }
}

/// A table with a row for each choice in a program and a column for each position.
#[derive(Debug, Default)]
pub(super) struct Memo {
    /// For each block of 64 positions from `base` on, one word for each row.
    words: Vec<u64>,
    base: usize,
    rows: usize,
}

impl Memo {
    fn reset(&mut self, rows: usize) {
        self.rows = rows;
        self.words.clear();
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.words.capacity() * size_of::<u64>()
    }

    /// Lets go of positions that will not be asked about again.
    pub fn forget_before(&mut self, position: usize) {
        let blocks = position.saturating_sub(self.base) / BLOCK;
        let dead = blocks * self.rows;
        if dead >= self.words.len() {
            self.words.clear();
        } else if 2 * dead >= self.words.len() {
            self.words.drain(..dead);
            self.base += blocks * BLOCK;
        }
    }

    /// Marks a position, and says whether it was unmarked.
    pub fn claim(&mut self, row: u32, position: usize) -> Result<bool, Limit> {
        let (word, bit) = self.word(row, position)?;
        let fresh = *word >> bit & 1 == 0;
        *word |= 1 << bit;
        Ok(fresh)
    }

    /// Marks `start` and each position that bytes of `set` lead on to, up to the first that is
    /// already marked. Returns how many positions that is.
    pub fn claim_run(
        &mut self,
        row: u32,
        set: &ByteSet,
        text: &[u8],
        start: usize,
    ) -> Result<usize, Limit> {
        let mut position = start;
        loop {
            let (word, bit) = self.word(row, position)?;
            let unmarked = ((*word >> bit).trailing_zeros() as usize).min(BLOCK - bit);
            if unmarked == 0 {
                return Ok(position - start);
            }
            let run = set.run_length(&text[position..text.len().min(position + unmarked)]);
            let claimed = unmarked.min(run + 1);
            *word |= u64::MAX >> (BLOCK - claimed) << bit;
            position += claimed;
            if run < unmarked {
                return Ok(position - start);
            }
        }
    }

    fn word(&mut self, row: u32, position: usize) -> Result<(&mut u64, usize), Limit> {
        if self.words.is_empty() {
            self.base = position - position % BLOCK;
        } else if position < self.base {
            self.extend_back_to(position)?;
        }
        let offset = position - self.base;
        let block_start = offset / BLOCK * self.rows;
        if block_start >= self.words.len() {
            self.words.resize(within_limit(block_start + self.rows)?, 0);
        }
        Ok((&mut self.words[block_start + row as usize], offset % BLOCK))
    }

    /// Moves the window's start back, doubling its size where it can so that this stays rare.
    #[cold]
    fn extend_back_to(&mut self, position: usize) -> Result<(), Limit> {
        let needed = (self.base - position).div_ceil(BLOCK);
        let blocks = needed.max(self.words.len() / self.rows).min(self.base / BLOCK);
        within_limit(self.words.len() + blocks * self.rows)?;
        self.words.splice(..0, std::iter::repeat_n(0, blocks * self.rows));
        self.base -= blocks * BLOCK;
        Ok(())
    }
}

fn within_limit(words: usize) -> Result<usize, Limit> {
    if words > MAX_SEARCH_MEMORY / size_of::<u64>() { Err(Limit::Memory) } else { Ok(words) }
}
