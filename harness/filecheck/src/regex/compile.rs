//! Turns a regex's tree into instructions.
//!
//! Where captures could divide a match in several ways, LLVM gives each top-level alternation or
//! repetition, from the left, the longest text that lets the rest match. Parentheses do not count,
//! and `x{2,3}` is the three parts `x`, `x?` and `x`. `Enter` and `Leave` mark those same parts.

use std::collections::BTreeMap;

use super::parse::{self, Flavour, Node, RegexError};
use super::program::{Instruction, Program};
use super::set::ByteSet;
use crate::limits::{Limit, MAX_REGEX_SIZE};

/// Compiles a complete regex that records the given groups, in place of what `program` held.
pub(crate) fn compile_whole(
    text: &[u8],
    groups: impl IntoIterator<Item = usize>,
    flavour: Flavour,
    program: &mut Program,
) -> Result<(), RegexError> {
    let parsed = parse::parse(text, flavour)?;
    let mut saved: Vec<_> = groups.into_iter().chain(parsed.referenced.iter().copied()).collect();
    saved.sort_unstable();
    program.clear();
    program.slots = 2 * (parsed.groups + 1);
    program.first_mark_slot = Some(program.slots);
    compile(&parsed.root, &saved, program)?;
    if program.has_back_references() {
        // A loop can lead from any instruction back to a reference.
        program.capture_dependent = 0..program.instructions.len();
    }
    Ok(())
}

/// Appends the code for `root`. `saved` lists the groups to record, in ascending order.
pub(super) fn compile(root: &Node, saved: &[usize], program: &mut Program) -> Result<(), Limit> {
    let anchored_groups = BTreeMap::new();
    Compiler { program, saved, anchored_groups, branching: false, repeating: false, size: 0 }
        .node(root)
}

struct Compiler<'a> {
    program: &'a mut Program,
    saved: &'a [usize],
    /// The recorded groups so far that hold an assertion, by number.
    anchored_groups: BTreeMap<usize, &'a Node>,
    /// Whether an `Enter` is open.
    branching: bool,
    /// Whether the code being written is one of several copies, which count towards the limit.
    repeating: bool,
    size: usize,
}

impl<'a> Compiler<'a> {
    fn node(&mut self, node: &'a Node) -> Result<(), Limit> {
        self.size += usize::from(self.repeating);
        if self.size > MAX_REGEX_SIZE {
            return Err(Limit::RegexSize);
        }
        match node {
            Node::Byte(byte) => self.program.push_literal(&[*byte]),
            Node::Set(set) => self.program.push_run(*set, 1, Some(1)),
            Node::Assert(assertion) => self.program.push_assertion(*assertion),
            Node::BackReference(group) => self.back_reference(*group)?,
            Node::Group { number, body } if self.is_saved(*number) => {
                self.program.open_group(*number);
                self.node(body)?;
                self.program.close_group(*number);
                if has_assertion(body) {
                    self.anchored_groups.insert(*number, body);
                }
            }
            Node::Group { body, .. } => self.node(body)?,
            Node::Sequence(items) => items.iter().try_for_each(|item| self.node(item))?,
            Node::Alternatives(branches) => match self.as_set(node) {
                Some(set) => self.program.push_run(set, 1, Some(1)),
                None => self.part(required_first(node), |this| this.alternatives(branches))?,
            },
            Node::Repeat { body, min, max } => match self.as_set(body) {
                Some(set) => self.program.push_run(set, *min, *max),
                None => {
                    let outer = self.repeating;
                    self.repeating |= max.unwrap_or(*min) > 1;
                    self.repeat(body, *min, *max)?;
                    self.repeating = outer;
                }
            },
        }
        Ok(())
    }

    /// In LLVM the repeated text must match the group's regex where it stands, anchors included.
    fn back_reference(&mut self, group: usize) -> Result<(), Limit> {
        let Some(&body) = self.anchored_groups.get(&group) else {
            self.program.push_back_reference(group);
            return Ok(());
        };
        let since = self.program.slots;
        self.program.push_save(since);
        let outer = (std::mem::take(&mut self.saved), std::mem::replace(&mut self.repeating, true));
        self.node(body)?;
        (self.saved, self.repeating) = outer;
        self.program.push_reading(group, Instruction::SameAsGroup { group, since });
        Ok(())
    }

    fn alternatives(&mut self, branches: &'a [Node]) -> Result<(), Limit> {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::with_capacity(others.len());
        for branch in others {
            self.optional(|this| {
                this.node(branch)?;
                exits.push(this.placeholder());
                Ok(())
            })?;
        }
        self.node(last)?;
        for exit in exits {
            self.program.instructions[exit] = Instruction::Jump(self.distance_from(exit));
        }
        Ok(())
    }

    fn repeat(&mut self, body: &'a Node, min: u8, max: Option<u8>) -> Result<(), Limit> {
        if min == 0 {
            return self.part(None, |this| this.optional(|this| this.repeat(body, 1, max)));
        }
        (1..min).try_for_each(|_| self.node(body))?;
        let Some(max) = max else {
            return self.part(required_first(body), |this| this.one_or_more(body));
        };
        for _ in min..max {
            self.part(None, |this| this.optional(|this| this.node(body)))?;
        }
        self.node(body)
    }

    fn one_or_more(&mut self, body: &'a Node) -> Result<(), Limit> {
        let start = self.program.label();
        // The memo ends a loop that consumes nothing, unless each pass starts a new memo.
        let needs_guard = self.program.first_mark_slot.is_some() && required_first(body).is_none();
        let guard = needs_guard.then_some(self.program.slots);
        if let Some(slot) = guard {
            self.program.push_save(slot);
        }
        self.node(body)?;
        self.program.instructions.extend(guard.map(Instruction::SkipIfStalled));
        let (preferred, row) = (-self.distance_from(start), self.program.new_row());
        self.program.instructions.push(Instruction::Split { preferred, other: 1, row });
        Ok(())
    }

    fn optional(&mut self, body: impl FnOnce(&mut Self) -> Result<(), Limit>) -> Result<(), Limit> {
        let split = self.placeholder();
        body(self)?;
        let (other, row) = (self.distance_from(split), self.program.new_row());
        self.program.instructions[split] = Instruction::Split { preferred: 1, other, row };
        Ok(())
    }

    /// Writes code that branches, between `Enter` and `Leave` unless it is already there.
    fn part(
        &mut self,
        first: Option<ByteSet>,
        body: impl FnOnce(&mut Self) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        if self.branching {
            return body(self);
        }
        self.program.instructions.push(Instruction::Enter { first });
        self.branching = true;
        body(self)?;
        self.branching = false;
        self.program.instructions.push(Instruction::Leave);
        Ok(())
    }

    fn placeholder(&mut self) -> usize {
        self.program.instructions.push(Instruction::Jump(1));
        self.program.instructions.len() - 1
    }

    fn distance_from(&mut self, index: usize) -> isize {
        (self.program.label() - index).cast_signed()
    }

    fn is_saved(&self, group: usize) -> bool {
        self.saved.binary_search(&group).is_ok()
    }

    /// The set that `node` equals, if it always matches one byte and records nothing.
    fn as_set(&self, node: &Node) -> Option<ByteSet> {
        match node {
            Node::Byte(byte) => Some(ByteSet::of(*byte)),
            Node::Set(set) => Some(*set),
            Node::Group { number, body } if !self.is_saved(*number) => self.as_set(body),
            Node::Alternatives(branches) => branches
                .iter()
                .try_fold(ByteSet::default(), |set, branch| Some(set.union(self.as_set(branch)?))),
            _ => None,
        }
    }
}

fn has_assertion(node: &Node) -> bool {
    match node {
        Node::Assert(_) => true,
        Node::Group { body, .. } | Node::Repeat { body, .. } => has_assertion(body),
        Node::Sequence(nodes) | Node::Alternatives(nodes) => nodes.iter().any(has_assertion),
        Node::Byte(_) | Node::Set(_) | Node::BackReference(_) => false,
    }
}

/// The bytes that a match of `node` starts with, or `None` if it can be empty.
fn required_first(node: &Node) -> Option<ByteSet> {
    let mut first = ByteSet::default();
    add_first(node, &mut first).then_some(first)
}

/// Adds the bytes that `node` can start with, and says whether it must consume one.
fn add_first(node: &Node, first: &mut ByteSet) -> bool {
    let (set, required) = match node {
        Node::Byte(byte) => (ByteSet::of(*byte), true),
        Node::Set(set) => (*set, true),
        Node::BackReference(_) => (ByteSet::ALL, false),
        Node::Assert(_) => return false,
        Node::Group { body, .. } => return add_first(body, first),
        Node::Repeat { body, min, .. } => return add_first(body, first) && *min > 0,
        Node::Sequence(items) => return items.iter().any(|item| add_first(item, first)),
        Node::Alternatives(branches) => {
            return branches.iter().filter(|branch| !add_first(branch, first)).count() == 0;
        }
    };
    *first = first.union(set);
    required
}
