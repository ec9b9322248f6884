//! Matches directives against an input, in FileCheck's order, and records each search.
//!
//! Labels cut the input into blocks. Within a block, each ordered directive (any but `-DAG` and
//! `-NOT`) is matched after the `-DAG`s before it, and then the `-NOT`s are sought in the gap. A
//! failure ends its block; a missing label ends the run.

mod dag;

use std::sync::atomic::AtomicBool;

use memchr::memchr2;

use crate::check_file::{CheckFile, DirectiveId, DirectiveKind};
use crate::limits::{Cancelled, Limit, MAX_EMPTY_REPETITIONS, Stop};
use crate::report::{Report, Step, StepResult};
use crate::search::{Search, Searcher};
use crate::source::{Source, Span};
use crate::variables::Values;

/// Why matching does not go on to the next directive.
pub(crate) enum Halt {
    /// The last steps say how the block failed.
    Failed,
    /// The last step went past a limit.
    Refused,
    Cancelled,
}

/// Matches some of a file's written directives, in the order given, with the implicit ones.
pub(crate) fn run(
    checks: &CheckFile,
    directives: &[DirectiveId],
    input: &Source,
    cancel: &AtomicBool,
) -> Result<Report, Cancelled> {
    let mut searcher = Searcher::new(checks, input, cancel);
    let mut matcher = Matcher::new(checks, input, &mut searcher, checks.initial_values.clone());
    matcher.report.steps.reserve(directives.len());
    if let Err(Halt::Cancelled) = matcher.blocks(directives, input.whole()) {
        return Err(Cancelled);
    }
    let mut report = matcher.report;
    if !report.passed() {
        add_unreached(&mut report, checks, directives);
    }
    Ok(report)
}

pub(crate) struct Matcher<'a, 's> {
    checks: &'a CheckFile,
    input: &'a Source,
    searcher: &'s mut Searcher<'a>,
    pub values: Values,
    pub report: Report,
    /// The `-NOT`s whose gap has no end yet.
    waiting_nots: Vec<DirectiveId>,
    starts_scope: bool,
}

impl<'a, 's> Matcher<'a, 's> {
    pub fn new(
        checks: &'a CheckFile,
        input: &'a Source,
        searcher: &'s mut Searcher<'a>,
        values: Values,
    ) -> Self {
        let (report, waiting_nots) = (Report::default(), Vec::new());
        Self { checks, input, searcher, values, report, waiting_nots, starts_scope: false }
    }

    /// Checks every block in `range`. Only a missing label gives [`Halt::Failed`].
    pub fn blocks(&mut self, directives: &[DirectiveId], mut range: Span) -> Result<(), Halt> {
        let checks = self.checks;
        let is_label = |id: &DirectiveId| checks[*id].kind == DirectiveKind::Label;
        let is_unordered = |id: &DirectiveId| !is_ordered(checks[*id].kind);
        // The last block has no label, and may have nothing but implicit directives.
        let empty_last = directives.last().is_none_or(is_label).then_some(&[][..]);
        for (index, block) in directives.split_inclusive(is_label).chain(empty_last).enumerate() {
            let (region, is_last) = match block.last().filter(|id| is_label(id)) {
                Some(&label) => (Span::new(range.start, self.find_label(label, range)?.end), false),
                None => (range, true),
            };
            range.start = region.end;
            if index > 0 && checks.options.enable_var_scope {
                self.values.forget_locals(&checks.variables);
                self.starts_scope = true;
            }
            let has_tail = block.last().is_some_and(is_unordered)
                || !checks.options.implicit_check_not.is_empty();
            match self.block(block, region, is_last && has_tail) {
                Ok(()) | Err(Halt::Failed) => {}
                Err(halt) => return Err(halt),
            }
        }
        Ok(())
    }

    fn find_label(&mut self, label: DirectiveId, range: Span) -> Result<Span, Halt> {
        let found = self.require(label, range);
        self.amend(|step| step.finds_block = true);
        found
    }

    fn block(&mut self, block: &[DirectiveId], mut range: Span, to_end: bool) -> Result<(), Halt> {
        let mut unordered_from = 0;
        for (index, &id) in block.iter().enumerate() {
            if is_ordered(self.checks[id].kind) {
                range.start = self.ordered(&block[unordered_from..index], id, range)?;
                unordered_from = index + 1;
            }
        }
        if to_end {
            self.ordered(&block[unordered_from..], self.checks.end_of_input(), range)?;
        }
        Ok(())
    }

    /// Checks an ordered directive and the `-DAG`s and `-NOT`s before it. Returns where it ends.
    pub fn ordered(
        &mut self,
        before: &[DirectiveId],
        id: DirectiveId,
        mut range: Span,
    ) -> Result<usize, Halt> {
        let checks = self.checks;
        self.waiting_nots.clear();
        self.waiting_nots.extend(checks.implicit_directives());
        for group in before.chunk_by(|a, b| checks[*a].kind == checks[*b].kind) {
            if checks[group[0]].kind == DirectiveKind::Not {
                self.waiting_nots.extend(group);
            } else {
                let covered = self.dag_group(group, range)?;
                self.forbid_waiting(Span::new(range.start, covered.start))?;
                range.start = covered.end;
            }
        }

        let found = self.repetitions(id, range)?;
        let gap = Span::new(range.start, found.start);
        let line_breaks = match checks[id].kind {
            DirectiveKind::Same => Some(0),
            DirectiveKind::Next | DirectiveKind::Empty => Some(1),
            _ => None,
        };
        if line_breaks.is_some_and(|due| due != line_break_ends(&self.input[gap]).take(2).count()) {
            self.amend(|step| step.result = StepResult::WrongLine(found));
            return Err(Halt::Failed);
        }
        self.forbid_waiting(gap)?;
        Ok(found.end)
    }

    /// Matches a directive as often as it asks. Returns the text from first match to last.
    fn repetitions(&mut self, id: DirectiveId, range: Span) -> Result<Span, Halt> {
        let mut covered = self.require(id, range)?;
        let mut stalls = 0;
        for repetition in 2..=self.checks[id].count {
            let found = self.require(id, Span::new(covered.end, range.end));
            self.amend(|step| step.repetition = repetition);
            let end = found?.end;
            stalls += u32::from(end == covered.end);
            if stalls > MAX_EMPTY_REPETITIONS {
                self.amend(|step| step.result = StepResult::Refused(Limit::EmptyRepetitions));
                return Err(Halt::Refused);
            }
            covered.end = end;
        }
        Ok(covered)
    }

    /// Tries every waiting `-NOT`, even after one has failed.
    fn forbid_waiting(&mut self, gap: Span) -> Result<(), Halt> {
        let mut failed = false;
        for index in 0..self.waiting_nots.len() {
            failed |= self.step(self.waiting_nots[index], gap)?.is_failure();
        }
        self.waiting_nots.clear();
        if failed { Err(Halt::Failed) } else { Ok(()) }
    }

    fn require(&mut self, id: DirectiveId, range: Span) -> Result<Span, Halt> {
        self.step(id, range)?.found().ok_or(Halt::Failed)
    }

    /// Searches once, defines what the match captured, and records the step.
    fn step(&mut self, directive: DirectiveId, searched: Span) -> Result<StepResult, Halt> {
        let forbidden = self.checks[directive].kind == DirectiveKind::Not;
        let result = match self.searcher.find(directive, searched, &self.values) {
            Ok(Search::Found(found)) if forbidden => StepResult::Forbidden(found),
            Ok(Search::Found(found)) => StepResult::Matched(found),
            Ok(Search::NotFound) if forbidden => StepResult::Absent,
            Ok(Search::NotFound) => StepResult::NotFound,
            Ok(Search::BadSubstitution) => StepResult::BadSubstitution,
            Err(Stop::Limit(limit)) => StepResult::Refused(limit),
            Err(Stop::Cancelled) => return Err(Halt::Cancelled),
        };
        let first_binding = self.report.bindings.len() as u32;
        self.values.bind(self.searcher.bindings());
        self.report.bindings.extend_from_slice(self.searcher.bindings());
        self.report.steps.push(Step {
            directive,
            repetition: 1,
            searched,
            result,
            bindings: first_binding..self.report.bindings.len() as u32,
            finds_block: false,
            starts_scope: std::mem::take(&mut self.starts_scope),
        });
        if let StepResult::Refused(_) = result { Err(Halt::Refused) } else { Ok(result) }
    }

    /// Changes the step that was just recorded.
    fn amend(&mut self, change: impl FnOnce(&mut Step)) {
        self.report.steps.last_mut().map(change);
    }
}

fn is_ordered(kind: DirectiveKind) -> bool {
    !matches!(kind, DirectiveKind::Dag | DirectiveKind::Not)
}

/// The offset after each line break. `\r`, `\n`, `\r\n` and `\n\r` are one break each.
pub(crate) fn line_break_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut position = 0;
    std::iter::from_fn(move || {
        position += memchr2(b'\n', b'\r', &text[position..])?;
        position +=
            if matches!(text[position..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 };
        Some(position)
    })
}

fn add_unreached(report: &mut Report, checks: &CheckFile, directives: &[DirectiveId]) {
    let mut reached = vec![false; checks.directives.len()];
    for step in &report.steps {
        reached[step.directive.index()] = true;
    }
    report.steps.extend(directives.iter().filter(|id| !reached[id.index()]).map(|&directive| {
        Step {
            directive,
            repetition: 1,
            searched: Span::default(),
            result: StepResult::NotReached,
            bindings: 0..0,
            finds_block: false,
            starts_scope: false,
        }
    }));
}
