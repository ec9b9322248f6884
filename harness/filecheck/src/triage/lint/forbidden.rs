//! Rules for a `CHECK-NOT` that held in a real run, but could not have done otherwise.

use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;

use super::near_miss::NearMisses;
use super::patterns::bound_of;
use super::{Finding, Rule, Votes};
use crate::check_file::{DirectiveId, DirectiveKind, Origin};
use crate::report::{Step, StepResult};
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::Span;
use crate::triage::near::{Neighbours, line_around};
use crate::variables::Values;

/// Lints the `CHECK-NOT`s of one file by all the runs that it was the check file of.
///
/// `reprint` gives the test's program as its tool prints it unchanged, if that can be had. It is
/// called only when needed, and at most once.
pub fn outputs(runs: &[&CheckRun], reprint: &dyn Fn() -> Option<Vec<u8>>) -> Vec<Finding> {
    let (mut votes, cancel) = (Votes::default(), AtomicBool::new(false));
    let Some(first) = runs.first() else { return Vec::new() };
    let near_misses = NearMisses::new(first.checks.source(), reprint);
    for run in runs {
        let mut lint = Lint { run, searcher: Searcher::new(&run.checks, &run.input, &cancel) };
        let mut neighbours = Neighbours::new(&run.input);
        run.report.replay(&run.checks, |step, values| {
            let directive = &run.checks[step.directive];
            let was_tried = matches!(step.result, StepResult::Absent | StepResult::Forbidden(_));
            if !was_tried || directive.origin != Origin::File || votes.is_cleared(directive.line) {
                return;
            }
            let finding = (step.result == StepResult::Absent).then(|| {
                let anywhere = lint.find(step.directive, run.input.whole(), values);
                lint.swallowed(step, values)
                    .or_else(|| lint.empty_range(step, anywhere))
                    .or_else(|| anywhere.and_then(|_| lint.among_unordered(step, values)))
                    .or_else(|| {
                        anywhere.is_none().then(|| {
                            near_misses.examine(run, step.directive, values, &mut neighbours)
                        })?
                    })
                    .or_else(|| near_misses.subject_elsewhere(run, step))
            });
            votes.cast(directive.line, finding.flatten());
        });
    }
    votes.unanimous().collect()
}

struct Lint<'a> {
    run: &'a CheckRun,
    searcher: Searcher<'a>,
}

impl Lint<'_> {
    fn find(&mut self, id: DirectiveId, range: Span, values: &Values) -> Option<Span> {
        match self.searcher.find(id, range, values) {
            Ok(Search::Found(found)) => Some(found),
            _ => None,
        }
    }

    /// The forbidden text is printed, within a wildcard at the start of the next directive.
    fn swallowed(&mut self, step: &Step, values: &Values) -> Option<Finding> {
        let (checks, input) = (&self.run.checks, &self.run.input);
        let next = bound_of(checks, step.directive);
        let bound = checks.pattern(next);
        let [wildcard, rest @ ..] = bound.pieces else { return None };
        bound.fragment(wildcard).filter(|regex| matches!(&*regex.text, b".*" | b".+" | b"^.*"))?;
        let line = Span::new(step.searched.end, line_around(input, step.searched.end).end);
        let taken = rest
            .first()
            .map_or(Some(line.len()), |piece| input[line].find(&bound.source[piece.span]))?;
        let found = self.find(step.directive, Span::new(line.start, line.start + taken), values)?;
        Some(Finding {
            line: checks[step.directive].line,
            rule: Rule::NotConsumed,
            message: format!(
                "the forbidden text is on output line {}, where the wildcard of line {} takes it",
                input.line_number(found.start),
                checks[next].line
            ),
            fix: format!("remove the wildcard from the start of line {}", checks[next].line),
        })
    }

    /// The forbidden text is printed between the matches of the `-DAG`s beside it, on a line that no
    /// directive has. Its range begins after the last of those, or ends before the first.
    fn among_unordered(&mut self, step: &Step, values: &Values) -> Option<Finding> {
        let CheckRun { checks, input, report } = self.run;
        let kind = |index: &u32| checks[DirectiveId(*index)].kind;
        let group = |ids: &mut dyn Iterator<Item = u32>| -> Vec<_> {
            let rest = ids.skip_while(|id| kind(id) == DirectiveKind::Not);
            rest.take_while(|id| kind(id) == DirectiveKind::Dag).collect()
        };
        let id = step.directive.0;
        let groups = [group(&mut (0..id).rev()), group(&mut (id..checks.end_of_input().0))];
        let matches = || {
            report.steps.iter().filter_map(|step| match step.result {
                StepResult::Matched(found) => Some((step.directive.0, found)),
                _ => None,
            })
        };
        let line = groups.iter().filter(|group| group.len() > 1).find_map(|group| {
            let own = matches().filter(|(id, _)| group.contains(id));
            let mut lines: Vec<_> = own.map(|(_, found)| line_around(input, found.start)).collect();
            lines.sort_by_key(|line| line.start);
            let gaps = lines.windows(2).filter(|pair| pair[0].end < pair[1].start);
            let mut gaps = gaps.map(|pair| Span::new(pair[0].end, pair[1].start));
            gaps.find_map(|gap| self.find(step.directive, gap, values))
        })?;
        Some(Finding {
            line: checks[step.directive].line,
            rule: Rule::NotOutOfRange,
            message: format!(
                "the forbidden text is on output line {}, among the -DAG matches, where it is not sought",
                input.line_number(line.start)
            ),
            fix: "use --implicit-check-not, or check the order of the lines".to_owned(),
        })
    }

    /// Before a `-NEXT`, only the end of one line and the start of the next are searched.
    ///
    /// That is how tests forbid an attribute or a marker, so those are left alone.
    fn empty_range(&self, step: &Step, anywhere: Option<Span>) -> Option<Finding> {
        let (checks, input) = (&self.run.checks, &self.run.input);
        let next = &checks[bound_of(checks, step.directive)];
        if !matches!(next.kind, DirectiveKind::Next | DirectiveKind::Empty)
            || !input[step.searched].trim_ascii().is_empty()
        {
            return None;
        }
        let text = &checks.source()[checks[step.directive].text];
        let is_within_line = |found: Span| {
            let line = line_around(input, found.start);
            let is_marker = input[Span::new(found.end.min(line.end), line.end)].starts_with(b":")
                || text.ends_with(b":");
            is_marker || !input[Span::new(line.start, found.start)].trim_ascii().is_empty()
        };
        let is_part_of_line = text[0].is_ascii_punctuation() && text[0] != b'%'
            || anywhere.is_some_and(is_within_line);
        (checks.options.match_full_lines || !is_part_of_line).then(|| Finding {
            line: checks[step.directive].line,
            rule: Rule::NotEmptyRange,
            message: format!("its range is empty: line {} leaves no line to search", next.line),
            fix: "move it to where the text could be printed, or use --implicit-check-not"
                .to_owned(),
        })
    }
}
