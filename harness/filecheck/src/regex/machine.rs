//! Runs a program: a backtracking search for the longest match at a position.
//!
//! Paths are tried in order of preference, and the first to reach the furthest end gives the
//! captures. A memo keeps any choice from being tried twice at one position, also across starting
//! positions, so a whole search is linear in the text. Between a group and a reference to it, the
//! memo holds only while the capture stays the same; a step budget bounds what remains.

use std::sync::atomic::{AtomicBool, Ordering};

use super::distinctive_byte;
use super::memo::{Memo, Memos};
use super::program::{Assertion, Instruction, Program};
use super::set::ByteSet;
use crate::limits::{BASE_STEPS, Limit, MAX_SEARCH_MEMORY, STEPS_PER_BYTE, Stop};
use crate::source::Span;

/// Steps between two looks at the limits and the cancel flag.
const POLL_INTERVAL: usize = 1 << 14;
/// Scanning or comparing this many bytes counts as one step.
const BYTES_PER_STEP: usize = 16;
const UNSET: usize = usize::MAX;

/// What one search works on. Both ends of the text count as ends of a line.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub program: &'a Program,
    /// The text, in lower case if case is ignored.
    pub text: &'a [u8],
    /// The text with its own case, which back-references compare.
    pub exact_text: &'a [u8],
    pub cancel: &'a AtomicBool,
}

/// An instruction, and the position at which to try it.
#[derive(Clone, Copy, Debug)]
struct Thread {
    index: usize,
    position: usize,
}

/// Work that is left for when the current path ends.
#[derive(Clone, Copy, Debug)]
enum Pending {
    Thread(Thread),
    /// An instruction at each of some positions, from the last down.
    Positions {
        index: usize,
        positions: Span,
    },
    /// All paths through a branching part have been tried, so its exits can go on, longest first.
    Exits,
    Restore {
        slot: usize,
        value: usize,
    },
}

/// The state of a search. Its buffers are reused from one search to the next.
#[derive(Debug, Default)]
pub(crate) struct Machine {
    stack: Vec<Pending>,
    exits: Vec<Thread>,
    slots: Vec<usize>,
    best_slots: Vec<usize>,
    memos: Memos,
    steps: usize,
    next_poll: usize,
    furthest: usize,
}

impl Machine {
    /// Starts a search, in which [`Self::match_at`] is given ascending positions until it matches.
    pub fn begin(&mut self, program: &Program) {
        self.stack.clear();
        self.exits.clear();
        self.slots.clear();
        self.slots.resize(program.slots, UNSET);
        self.memos.reset(program.rows);
        (self.steps, self.next_poll, self.furthest) = (0, POLL_INTERVAL, 0);
    }

    /// The end of the longest match that starts at `start`.
    pub fn match_at(&mut self, subject: &Subject, start: usize) -> Result<Option<usize>, Stop> {
        let Subject { program, text, .. } = *subject;
        self.memos.shared().forget_before(start);
        let mut longest = None;
        let mut next = Some(Thread { index: 0, position: start });
        while let Some(thread) = next.or_else(|| self.backtrack(subject)) {
            self.steps += 1;
            if self.steps >= self.next_poll {
                self.poll(thread.position, subject.cancel)?;
            }
            if let Some(instruction) = program.instructions.get(thread.index) {
                next = self.execute(subject, instruction, thread)?;
                continue;
            }
            next = None;
            if longest < Some(thread.position) {
                longest = Some(thread.position);
                self.best_slots.clone_from(&self.slots);
                let stays_on_line = program.first_newline.is_none();
                if text.get(thread.position).is_none_or(|&byte| byte == b'\n' && stays_on_line) {
                    break;
                }
            }
        }
        Ok(longest)
    }

    /// Whether the search so far has been more than a glance.
    pub fn has_worked_hard(&self) -> bool {
        self.steps >= POLL_INTERVAL
    }

    /// What a group held in the last match.
    pub fn group(&self, group: usize) -> Option<Span> {
        captured(&self.best_slots, group)
    }

    /// Carries out one instruction, and returns where that leads.
    #[inline]
    fn execute(
        &mut self,
        subject: &Subject,
        instruction: &Instruction,
        thread: Thread,
    ) -> Result<Option<Thread>, Limit> {
        let (Subject { program, text, .. }, Thread { index, position }) = (*subject, thread);
        let consume = |length| Thread { index: index + 1, position: position + length };
        let jump = |distance| Thread { index: index.wrapping_add_signed(distance), position };
        Ok(match *instruction {
            Instruction::Literal(span) => {
                let literal = &program.literals[span.range()];
                self.starts_with(&text[position..], literal).then(|| consume(literal.len()))
            }
            Instruction::Run { ref set, min, max, row } => {
                let positions = self.run_ends(subject, thread, set, (min, max), row)?;
                self.last_viable(subject, index + 1, positions)
            }
            Instruction::Assert(assertion) => holds(assertion, text, position).then(|| jump(1)),
            Instruction::Save(slot) => {
                let value = std::mem::replace(&mut self.slots[slot], position);
                // Other slots are saved again on every path that gets to the end.
                if program.steers(slot) {
                    self.stack.push(Pending::Restore { slot, value });
                    self.memos.push()?;
                }
                Some(jump(1))
            }
            Instruction::BackReference(group) => captured(&self.slots, group).and_then(|span| {
                let exact = subject.exact_text;
                self.starts_with(&exact[position..], &exact[span.range()])
                    .then(|| consume(span.len()))
            }),
            Instruction::SameAsGroup { group, since } => {
                let (exact, consumed) = (subject.exact_text, self.slots[since]..position);
                self.steps += consumed.len() / BYTES_PER_STEP;
                let span = captured(&self.slots, group);
                span.is_some_and(|span| exact[span.range()] == exact[consumed]).then(|| jump(1))
            }
            Instruction::Enter { ref first } => {
                let next_byte = text.get(position);
                let viable = first.is_none_or(|set| next_byte.is_some_and(|&b| set.contains(b)));
                if viable && prefers_longest_parts(program) {
                    self.stack.push(Pending::Exits);
                }
                viable.then(|| jump(1))
            }
            Instruction::Leave if prefers_longest_parts(program) => {
                self.exits.push(jump(1));
                None
            }
            Instruction::Leave => Some(jump(1)),
            Instruction::Split { preferred, other, row } => {
                self.memo_for(program, index).claim(row, position)?.then(|| {
                    self.stack.push(Pending::Thread(jump(other)));
                    jump(preferred)
                })
            }
            Instruction::Jump(distance) => Some(jump(distance)),
            Instruction::SkipIfStalled(slot) => {
                Some(jump(if self.slots[slot] == position { 2 } else { 1 }))
            }
        })
    }

    /// Compares, and counts the work unless the first bytes settle it.
    #[inline]
    fn starts_with(&mut self, text: &[u8], prefix: &[u8]) -> bool {
        if prefix.len() > text.len() {
            return false;
        }
        if text.first_chunk::<BYTES_PER_STEP>() == prefix.first_chunk() {
            self.steps += prefix.len() / BYTES_PER_STEP;
        }
        text.starts_with(prefix)
    }

    /// The positions at which a run can end and that have not been tried.
    fn run_ends(
        &mut self,
        subject: &Subject,
        Thread { index, position }: Thread,
        set: &ByteSet,
        (min, max): (u8, Option<u8>),
        row: u32,
    ) -> Result<Span, Limit> {
        let text = subject.text;
        let run_up_to = |start: usize, most: u8| {
            set.run_length(&text[start..text.len().min(start + usize::from(most))])
        };
        let first = position + usize::from(min);
        if min > 0 && run_up_to(position, min) < usize::from(min) {
            return Ok(Span::default());
        }
        let memo = self.memo_for(subject.program, index);
        let count = match max {
            None => memo.claim_run(row, set, text, first)?,
            Some(max) if max == min => 1,
            Some(max) if memo.claim(row, position)? => 1 + run_up_to(first, max - min),
            Some(_) => 0,
        };
        self.steps += (usize::from(min) + count) / BYTES_PER_STEP;
        self.furthest = self.furthest.max(first + count);
        Ok(Span::new(first, first + count))
    }

    /// Goes on at the last of `positions` where the instruction may succeed, and keeps the rest.
    fn last_viable(&mut self, subject: &Subject, index: usize, positions: Span) -> Option<Thread> {
        let Span { start, end } = positions;
        let position = match subject.program.required_text(index) {
            _ if start + 1 >= end => {
                return (start < end).then_some(Thread { index, position: start });
            }
            Some(required) => {
                let (offset, byte) = distinctive_byte(required)?;
                let places =
                    subject.text.get(start + offset..subject.text.len().min(end + offset))?;
                start + memchr::memrchr(byte, places)?
            }
            None => end - 1,
        };
        if start < position {
            self.stack.push(Pending::Positions { index, positions: Span::new(start, position) });
        }
        Some(Thread { index, position })
    }

    fn backtrack(&mut self, subject: &Subject) -> Option<Thread> {
        loop {
            match self.stack.pop()? {
                Pending::Thread(thread) => return Some(thread),
                Pending::Positions { index, positions } => {
                    if let Some(thread) = self.last_viable(subject, index, positions) {
                        return Some(thread);
                    }
                }
                Pending::Exits => {
                    self.exits.sort_unstable_by_key(|exit| exit.position);
                    self.exits.dedup_by_key(|exit| exit.position);
                    self.stack.extend(self.exits.drain(..).map(Pending::Thread));
                }
                Pending::Restore { slot, value } => {
                    self.slots[slot] = value;
                    self.memos.pop();
                }
            }
        }
    }

    fn memo_for(&mut self, program: &Program, index: usize) -> &mut Memo {
        match program.capture_dependent.contains(&index) {
            true => self.memos.current(),
            false => self.memos.shared(),
        }
    }

    #[cold]
    fn poll(&mut self, position: usize, cancel: &AtomicBool) -> Result<(), Stop> {
        self.next_poll = self.steps + POLL_INTERVAL;
        self.furthest = self.furthest.max(position);
        if cancel.load(Ordering::Relaxed) {
            Err(Stop::Cancelled)
        } else if self.steps
            > BASE_STEPS.saturating_add(STEPS_PER_BYTE.saturating_mul(self.furthest))
        {
            Err(Limit::Steps.into())
        } else if (self.stack.len() + self.exits.len()) * size_of::<Pending>() > MAX_SEARCH_MEMORY {
            Err(Limit::Memory.into())
        } else {
            Ok(())
        }
    }
}

/// With back-references, LLVM divides a match as a backtracking search does: first branch first.
fn prefers_longest_parts(program: &Program) -> bool {
    program.slots > 0 && !program.has_back_references()
}

fn captured(slots: &[usize], group: usize) -> Option<Span> {
    let (&start, &end) = (slots.get(2 * group)?, slots.get(2 * group + 1)?);
    (start <= end && end != UNSET).then(|| Span::new(start, end))
}

fn holds(assertion: Assertion, text: &[u8], position: usize) -> bool {
    let (before, after) = (text[..position].last(), text.get(position));
    let is_word = |byte: Option<&u8>| byte.is_some_and(|&b| b.is_ascii_alphanumeric() || b == b'_');
    match assertion {
        Assertion::LineStart => matches!(before, None | Some(b'\n')),
        Assertion::LineEnd => matches!(after, None | Some(b'\n')),
        Assertion::WordStart => !is_word(before) && is_word(after),
        Assertion::WordEnd => is_word(before) && !is_word(after),
    }
}
