//! The instructions that a pattern is matched with, and what can be known before running them.
//!
//! A program is a straight line of literals, runs of one byte class, assertions and capture
//! marks. Anything that branches lies between an `Enter` and a `Leave`, which never nest.

use std::ops::Range;

use super::set::ByteSet;
use crate::source::Span;

/// A condition on a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assertion {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

/// Jumps are relative, so that code can be copied. `row` is the instruction's row in the memo.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    /// These bytes of [`Program::literals`].
    Literal(Span),
    /// Between `min` and `max` bytes of a set, most first.
    Run {
        set: ByteSet,
        min: u8,
        max: Option<u8>,
        row: u32,
    },
    Assert(Assertion),
    /// Records the position: slot `2n` is the start of group `n`, and `2n + 1` its end.
    Save(usize),
    /// The text of a group again.
    BackReference(usize),
    /// Requires the text consumed since a slot was saved to equal a group's.
    SameAsGroup {
        group: usize,
        since: usize,
    },
    /// Starts a part that branches. With `first`, the part must start with one of those bytes.
    Enter {
        first: Option<ByteSet>,
    },
    Leave,
    /// Goes both ways, `preferred` first.
    Split {
        preferred: isize,
        other: isize,
        row: u32,
    },
    Jump(isize),
    /// Skips the next instruction if no text was consumed since the slot was saved.
    SkipIfStalled(usize),
}

/// A literal that every match holds, which a fast search can look for first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Landmark<'a> {
    pub text: &'a [u8],
    pub reach: Reach,
}

/// How far before its landmark a match can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Nowhere,
    SameLine,
    Anywhere,
}

/// A pattern, ready to run. Its buffers are reused from one directive to the next.
#[derive(Debug, Default)]
pub(crate) struct Program {
    pub(super) instructions: Vec<Instruction>,
    pub(super) literals: Vec<u8>,
    pub(super) rows: u32,
    pub(super) slots: usize,
    /// The instructions whose outcome depends on what was captured.
    pub(super) capture_dependent: Range<usize>,
    /// One bit for each slot that a back-reference reads.
    referenced_slots: u64,
    /// The slots from here on are marks that the code keeps for itself, not groups.
    pub(super) first_mark_slot: Option<usize>,
    /// The first instruction that can consume a newline.
    pub(super) first_newline: Option<usize>,
    /// A jump may lead to this instruction, so a literal there cannot join the one before.
    last_label: usize,
}

impl Program {
    pub fn clear(&mut self) {
        let mut instructions = std::mem::take(&mut self.instructions);
        let mut literals = std::mem::take(&mut self.literals);
        instructions.clear();
        literals.clear();
        *self = Self { instructions, literals, ..Self::default() };
    }

    pub fn is_empty(&self) -> bool {
        self.instructions.is_empty()
    }

    /// Whether a back-reference may name a group that holds an assertion.
    pub fn may_refer_to_an_anchor(&self) -> bool {
        let referring = &self.instructions[self.capture_dependent.clone()];
        referring.iter().any(|instruction| matches!(instruction, Instruction::Assert(_)))
    }

    pub fn push_literal(&mut self, text: &[u8]) {
        if text.is_empty() {
            return;
        }
        let start = self.literals.len();
        self.literals.extend_from_slice(text);
        let (count, end) = (self.instructions.len(), self.literals.len());
        match self.instructions.last_mut() {
            Some(Instruction::Literal(span)) if self.last_label < count => span.end = end,
            _ => self.instructions.push(Instruction::Literal(Span::new(start, end))),
        }
        if text.contains(&b'\n') {
            self.first_newline.get_or_insert(self.instructions.len() - 1);
        }
    }

    pub fn push_assertion(&mut self, assertion: Assertion) {
        self.instructions.push(Instruction::Assert(assertion));
    }

    /// Appends ` *`.
    pub fn push_spaces(&mut self) {
        self.push_run(ByteSet::of(b' '), 0, None);
    }

    pub fn open_group(&mut self, group: usize) {
        self.push_save(2 * group);
    }

    pub fn close_group(&mut self, group: usize) {
        self.push_save(2 * group + 1);
    }

    pub fn push_back_reference(&mut self, group: usize) {
        self.push_reading(group, Instruction::BackReference(group));
    }

    /// Appends an instruction that depends on what a group captured.
    pub(super) fn push_reading(&mut self, group: usize, instruction: Instruction) {
        let is_opening =
            |instruction: &_| matches!(instruction, Instruction::Save(slot) if *slot == 2 * group);
        let opening = self.instructions.iter().position(is_opening).unwrap_or(0);
        let earlier = self.has_back_references().then_some(self.capture_dependent.start);
        self.instructions.push(instruction);
        self.capture_dependent = earlier.unwrap_or(opening).min(opening)..self.instructions.len();
        self.referenced_slots |= 0b11 << (2 * group);
        self.slots = self.slots.max(2 * group + 2);
    }

    /// Appends the code of a fragment, which saves nothing and has no back-references.
    pub fn append(&mut self, fragment: &Self) {
        let (first_row, first_index) = (self.rows, self.instructions.len());
        let mut branching = false;
        for mut instruction in fragment.instructions.iter().copied() {
            match &mut instruction {
                Instruction::Literal(span) => {
                    if branching {
                        self.label();
                    }
                    self.push_literal(&fragment.literals[span.range()]);
                    continue;
                }
                Instruction::Run { row, .. } | Instruction::Split { row, .. } => *row += first_row,
                Instruction::Enter { .. } => branching = true,
                Instruction::Leave => branching = false,
                _ => {}
            }
            self.instructions.push(instruction);
        }
        self.rows += fragment.rows;
        if fragment.first_newline.is_some() {
            self.first_newline.get_or_insert(first_index);
        }
    }

    /// Makes the program describe lower-case text.
    pub fn fold_case(&mut self) {
        self.literals.make_ascii_lowercase();
    }

    /// A program without back-references that matches wherever this one does, and maybe elsewhere.
    pub(super) fn relaxed(&self) -> Self {
        let set = if self.first_newline.is_some() { ByteSet::ALL } else { ByteSet::NOT_NEWLINE };
        let mut relaxed = Self {
            literals: self.literals.clone(),
            rows: self.rows,
            first_newline: self.first_newline,
            ..Self::default()
        };
        for &instruction in &self.instructions {
            match instruction {
                Instruction::BackReference(_) => relaxed.push_run(set, 0, None),
                Instruction::Save(_)
                | Instruction::SameAsGroup { .. }
                | Instruction::SkipIfStalled(_) => relaxed.instructions.push(Instruction::Jump(1)),
                _ => relaxed.instructions.push(instruction),
            }
        }
        relaxed
    }

    /// The longest literal outside any branch.
    pub fn landmark(&self) -> Option<Landmark<'_>> {
        let mut best: Option<Landmark> = None;
        let (mut branching, mut consumed) = (false, false);
        for (index, instruction) in self.instructions.iter().enumerate() {
            match *instruction {
                Instruction::Save(_) | Instruction::Assert(_) => continue,
                Instruction::Enter { .. } => branching = true,
                Instruction::Leave => branching = false,
                Instruction::Literal(span)
                    if !branching && best.is_none_or(|best| best.text.len() < span.len()) =>
                {
                    let reach = match self.first_newline {
                        _ if !consumed => Reach::Nowhere,
                        Some(newline) if newline < index => Reach::Anywhere,
                        _ => Reach::SameLine,
                    };
                    best = Some(Landmark { text: &self.literals[span.range()], reach });
                }
                _ => {}
            }
            consumed = true;
        }
        best
    }

    /// The bytes that a match can start with, or `None` if it may be empty or is hard to tell.
    pub fn first_bytes(&self) -> Option<ByteSet> {
        let mut optional = ByteSet::default();
        for instruction in &self.instructions {
            let required = match *instruction {
                Instruction::Save(_) | Instruction::Assert(_) => continue,
                Instruction::Run { set, min: 0, .. } => {
                    optional = optional.union(set);
                    continue;
                }
                Instruction::Run { set, .. } => set,
                Instruction::Literal(span) => ByteSet::of(self.literals[span.start]),
                Instruction::Enter { first } => first?,
                _ => return None,
            };
            return Some(optional.union(required));
        }
        None
    }

    /// The text that must come next when the instruction at `index` is reached, if any must.
    pub(super) fn required_text(&self, index: usize) -> Option<&[u8]> {
        let mut rest = self.instructions[index..].iter();
        match rest.find(|instruction| !matches!(instruction, Instruction::Save(_)))? {
            Instruction::Literal(span) => Some(&self.literals[span.range()]),
            _ => None,
        }
    }

    pub fn has_back_references(&self) -> bool {
        self.referenced_slots != 0
    }

    /// Whether the value in a slot can change how the match goes on.
    pub(super) fn steers(&self, slot: usize) -> bool {
        slot < u64::BITS as usize && self.referenced_slots >> slot & 1 != 0
            || self.first_mark_slot.is_some_and(|first| first <= slot)
    }

    pub(super) fn push_save(&mut self, slot: usize) {
        self.slots = self.slots.max(slot + 1);
        self.instructions.push(Instruction::Save(slot));
    }

    pub(super) fn push_run(&mut self, set: ByteSet, min: u8, max: Option<u8>) {
        if set.contains(b'\n') {
            self.first_newline.get_or_insert(self.instructions.len());
        }
        let row = self.new_row();
        self.instructions.push(Instruction::Run { set, min, max, row });
    }

    pub(super) fn new_row(&mut self) -> u32 {
        self.rows += 1;
        self.rows - 1
    }

    /// The index of the next instruction, as the target of a jump.
    pub(super) fn label(&mut self) -> usize {
        self.last_label = self.instructions.len();
        self.last_label
    }
}
