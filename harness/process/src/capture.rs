//! Output kept for a report, in bounded memory.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;

/// How much of one stream of one command is kept. Past it, the middle is dropped.
pub const CAPTURE_LIMIT: usize = 2 << 20;

/// The most that a tool within a pipeline reads, or sends to the next: many run at once.
pub const PIPE_LIMIT: u64 = 512 << 20;

const HALF: usize = CAPTURE_LIMIT / 2;

/// The beginning and the end of what a command wrote to one stream.
#[derive(Clone, Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Captured {
    /// The output. If it passed [`CAPTURE_LIMIT`], a line in the middle says how much is missing.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        if self.tail.is_empty() {
            return Cow::Borrowed(&self.head);
        }
        let mut bytes = self.head.clone();
        let omitted = self.total - (self.head.len() + self.tail.len()) as u64;
        if omitted > 0 {
            bytes.extend_from_slice(format!("\n[{omitted} bytes omitted]\n").as_bytes());
        }
        bytes.extend(&self.tail);
        Cow::Owned(bytes)
    }

    /// Whether nothing was written.
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    /// Adds what the command wrote next.
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(HALF - self.head.len()));
        self.head.extend_from_slice(head);
        let tail = &tail[tail.len().saturating_sub(HALF)..];
        self.tail.drain(..(self.tail.len() + tail.len()).saturating_sub(HALF));
        self.tail.extend(tail);
    }
}

impl fmt::Debug for Captured {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.bytes()).fmt(formatter)
    }
}
