//! Deletes and alters lines of a real output, to find the checks that notice none of it.
//!
//! Only a line that some directive has matched is worth trying: no other can make one fail.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;

use super::{Finding, Rule};
use crate::check_file::{DirectiveKind, Origin};
use crate::matcher;
use crate::report::{Step, StepResult};
use crate::run::CheckRun;
use crate::source::{Source, Span};

/// How many lines of one function are tried.
const MOST_LINES: usize = 40;
/// A label with more words checks a signature, which may be all that its test is about.
const LONGEST_PLAIN_LABEL: usize = 3;

/// What became of the mutants of one function, or of a whole output.
struct Score {
    /// The line of the check file to report.
    line: usize,
    tried: usize,
    is_guarded: bool,
}

/// Tries the outputs of all the passing calls of one check file. What any call guards is guarded.
pub fn mutate(runs: &[&CheckRun]) -> Vec<Finding> {
    let (mut functions, mut whole) = (BTreeMap::<String, Score>::new(), None::<Score>);
    for run in runs.iter().filter(|run| run.passed()) {
        let trial = Trial::new(run);
        for (name, lines) in functions_of(&run.input) {
            if !functions.get(&name).is_some_and(|score| score.is_guarded)
                && let Some(score) = trial.function(lines)
            {
                functions.insert(name, score);
            }
        }
        if !whole.as_ref().is_some_and(|score| score.is_guarded) {
            whole = trial.first_line().map(|line| trial.score(1..run.input.line_count() + 2, line));
        }
    }
    let finding = |subject: String, Score { line, tried, .. }: Score| Finding {
        line,
        rule: Rule::NoticesNothing,
        message: match tried {
            0 => format!("no check looks at the body of {subject}"),
            _ => format!("the checks pass whichever line of {subject} is deleted or altered"),
        },
        fix: "check what the test is about, with text that only that line has".to_owned(),
    };
    match whole.filter(|score| !score.is_guarded) {
        Some(score) => vec![finding("the output".to_owned(), score)],
        None => {
            let blind = functions.into_iter().filter(|(_, score)| !score.is_guarded);
            blind.map(|(name, score)| finding(format!("`{name}`"), score)).collect()
        }
    }
}

/// Each function of IR, MIR, assembly or a printed analysis, with its lines from its heading on.
fn functions_of(input: &Source) -> Vec<(String, Range<usize>)> {
    let is_part = |c: char| c.is_alphanumeric() || "_.$-".contains(c);
    let heading = |number: usize| {
        let line = input[input.line(number)].to_str().ok()?;
        let label = line.split_once(':').filter(|(name, _)| {
            name.chars().all(is_part) && name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        });
        let rest = match line.strip_prefix("define ") {
            Some(rest) => rest.split_once('@')?.1,
            None if let Some(rest) = line.strip_prefix("name: ") => rest,
            None if let Some((_, rest)) = line.split_once("for function '") => rest,
            // Assembly repeats the name in a comment, which a block's label does not.
            None => {
                label
                    .filter(|(name, rest)| {
                        rest.contains(&format!("@{}", name.trim_start_matches('_')))
                    })?
                    .0
            }
        };
        Some((rest.trim_start_matches('"').split(|c| !is_part(c)).next()?.to_owned(), number))
    };
    let headings: Vec<_> = (1..=input.line_count()).filter_map(heading).collect();
    let ends = headings.iter().skip(1).map(|next| next.1).chain([input.line_count() + 2]);
    headings.iter().zip(ends).map(|((name, start), end)| (name.clone(), *start..end)).collect()
}

struct Trial<'a> {
    run: &'a CheckRun,
    /// By line of the output.
    matches: BTreeMap<usize, Vec<(&'a Step, Span)>>,
    /// The lines from which, and up to which, a `CHECK-NOT` has searched.
    forbidding: BTreeSet<(usize, usize)>,
}

impl<'a> Trial<'a> {
    fn new(run: &'a CheckRun) -> Self {
        let (mut matches, mut forbidding) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        let number = |offset| run.input.line_number(offset);
        for step in &run.report.steps {
            match step.result {
                _ if step.finds_block || step.directive == run.checks.end_of_input() => {}
                StepResult::Matched(found) => (number(found.start)..=number(found.end))
                    .for_each(|line| matches.entry(line).or_default().push((step, found))),
                StepResult::Absent => {
                    forbidding.insert((number(step.searched.end), number(step.searched.start)));
                }
                _ => {}
            }
        }
        Self { run, matches, forbidding }
    }

    fn first_line(&self) -> Option<usize> {
        let directives = self.run.checks.directives().map(|id| &self.run.checks[id]);
        directives.filter(|it| it.origin == Origin::File).map(|it| it.line).next()
    }

    /// None unless the checks name the function.
    fn function(&self, lines: Range<usize>) -> Option<Score> {
        let [(step, found), others @ ..] = &self.matches.get(&lines.start)?[..] else {
            return None;
        };
        let (label, text) = (&self.run.checks[step.directive], &self.run.input[*found]);
        let is_plain = label.kind == DirectiveKind::Label
            && others.is_empty()
            && text.trim_ascii().split_str(" ").count() <= LONGEST_PLAIN_LABEL;
        Some(match is_plain {
            true => self.score(lines.start + 1..lines.end, label.line),
            false => Score { line: label.line, tried: 0, is_guarded: true },
        })
    }

    fn score(&self, lines: Range<usize>, line: usize) -> Score {
        // A `CHECK-NOT` guards against new text, which no mutant has.
        let mut later = self.forbidding.range((lines.start, 0)..);
        let forbids = later.any(|&(_, start)| start < lines.end);
        let matched: Vec<_> = self.matches.range(lines).take(MOST_LINES + 1).collect();
        let is_guarded = forbids
            || matched.len() > MOST_LINES
            || matched.iter().any(|&(&number, _)| self.notices_a_change(number));
        Score { line, tried: matched.len(), is_guarded }
    }

    fn notices_a_change(&self, number: usize) -> bool {
        let (input, checks) = (&self.run.input, &self.run.checks);
        let (line, directives) = (input.line(number), checks.directives().collect::<Vec<_>>());
        let successor = |&byte: &u8| match byte {
            b'9' | b'z' | b'Z' => byte - 1,
            _ if byte.is_ascii_alphanumeric() => byte + 1,
            _ => byte,
        };
        [Vec::new(), input[line].iter().map(successor).collect()].iter().any(|mutant| {
            let text = [&input.text()[..line.start], mutant, &input.text()[line.end..]].concat();
            matcher::run(checks, &directives, &Source::verbatim("", text), &AtomicBool::new(false))
                .is_ok_and(|report| !report.passed())
        })
    }
}
