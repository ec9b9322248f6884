//! Gives one misplaced directive its cause, its excerpts and its note.

use std::ops::RangeInclusive;

use bstr::ByteSlice;

use super::{Examiner, Suspect};
use crate::check_file::{DirectiveId, DirectiveKind, Origin};
use crate::failure::brackets_hint;
use crate::report::{Step, StepResult};
use crate::source::{Source, Span};
use crate::triage::align::{Fate, Placement};
use crate::triage::near::{Comparison, Part, PartKind, Template, line_around, nearest};
use crate::triage::{Cause, Excerpt, Expected, Fault};
use crate::variables::VariableId;

/// How many lines of output one fault quotes.
const MOST_QUOTED: usize = 3;
/// How many other lines are compared with a directive that has none.
const RIVALS: usize = 6;
/// For how many missing members of one group a line to show beside them is sought.
const MOST_SEARCHED_MEMBERS: usize = 100;
/// A missing directive is shown beside a line that is at least this like it.
const WORTH_SHOWING: u32 = 35;

impl Examiner<'_> {
    pub(super) fn describe(&mut self, index: usize) -> Suspect {
        let placement = &self.placements[index];
        let mut elsewhere = None;
        let mut fault = match (self.brackets(index), placement.undefined, &placement.fate) {
            (Some(fault), ..) => fault,
            (_, Some(variable), _) => self.undefined(index, variable),
            (.., Fate::Forbidden(found)) => self.quoting(index, Cause::Forbidden, *found),
            (.., Fate::WrongLine(found)) => self.wrong_line(index, *found),
            (.., Fate::TooFew(found, count)) => {
                let due = self.run.checks[placement.directive].count;
                let note = Some(format!("it matches only {count} of {due} times"));
                Fault { note, ..self.quoting(index, Cause::LineMissing, *found) }
            }
            (.., &Fate::Misplaced { meant, taken }) => self.misplaced_label(index, meant, taken),
            // So general a pattern as `br label [[NEXT:.*]]` matches elsewhere by chance.
            (.., Fate::Near(near)) if self.is_pinned(index) && near.only_gains_words() => {
                self.changed(index, near)
            }
            (.., fate) => match (self.match_elsewhere(index), fate) {
                (Some((found, None)), _) => {
                    elsewhere = Some(found);
                    self.out_of_order(index, found)
                }
                (Some((found, Some(taker))), _) => {
                    let note =
                        Some(format!("line {} has already matched this text", self.line_of(taker)));
                    Fault { note, ..self.quoting(index, Cause::Consumed, found) }
                }
                (None, Fate::Near(near)) => self.changed(index, near),
                (None, _) => self.missing(index),
            },
        };
        if matches!(placement.fate, Fate::Near(_) | Fate::WrongLine(_)) && self.is_pinned(index) {
            fault.gained = self.gained(index);
        }
        if fault.changes.is_empty() {
            let id = placement.directive;
            let pattern = &self.run.checks.source_of(id)[self.run.checks[id].text];
            fault.changes.push((pattern.to_str_lossy().into_owned(), String::new()));
        }
        Suspect { index, fault, elsewhere, excuse: None }
    }

    fn fault(&self, index: usize, cause: Cause, marks: impl IntoIterator<Item = Span>) -> Fault {
        let (checks, id) = (&self.run.checks, self.placements[index].directive);
        let (directive, source) = (&checks[id], checks.source_of(id));
        let text = if directive.origin == Origin::File { directive.span() } else { source.whole() };
        let prefix = source[directive.prefix].to_str_lossy().into_owned();
        Fault {
            prefix,
            ..Fault::new(Some(self.line_of(index)), cause, Excerpt::new(source, text, marks))
        }
    }

    fn is_pinned(&self, index: usize) -> bool {
        self.run.checks[self.placements[index].directive].kind.is_relative()
    }

    fn quoting(&self, index: usize, cause: Cause, found: Span) -> Fault {
        Fault {
            output: vec![Excerpt::of_match(&self.run.input, found)],
            ..self.fault(index, cause, [])
        }
    }

    /// The line of a placement's directive, or of the written one that it was tried with.
    fn line_of(&self, index: usize) -> usize {
        let checks = &self.run.checks;
        let line = |placement: &Placement| checks[placement.directive].line();
        self.placements[..=index].iter().rev().find_map(line).unwrap_or(1)
    }

    fn brackets(&self, index: usize) -> Option<Fault> {
        let Placement { directive, searched, ref fate, undefined, .. } = self.placements[index];
        if undefined.is_none() && !matches!(fate, Fate::Near(_) | Fate::Missing) {
            return None;
        }
        let pieces = self.run.checks.pattern(directive).pieces;
        let (result, bindings) = (StepResult::NotFound, 0..0);
        let gap = Span::new(searched.start, line_around(&self.run.input, self.gap(index).end).end);
        let (finds_block, starts_scope) = (false, false);
        let step = Step {
            directive,
            repetition: 1,
            searched: gap,
            result,
            bindings,
            finds_block,
            starts_scope,
        };
        let note = Some(brackets_hint(self.run, &step)?);
        let source = self.run.checks.source_of(directive);
        let (written, found) = pieces.iter().find_map(|piece| {
            let text = Some(&source[piece.span]).filter(|text| text.starts_with(b"[["))?;
            let start = gap.start + self.run.input[gap].find(text)?;
            Some((piece.span, Span::new(start, start + text.len())))
        })?;
        let output = vec![Excerpt::of_match(&self.run.input, found)];
        Some(Fault { note, output, ..self.fault(index, Cause::BracketsAsVariable, [written]) })
    }

    fn undefined(&self, index: usize, variable: VariableId) -> Fault {
        let (checks, placement) = (&self.run.checks, &self.placements[index]);
        let pieces = checks.pattern(placement.directive).pieces.iter();
        let uses = pieces.filter(|piece| piece.uses().any(|used| used == variable));
        let name = &checks.variables[variable.index()].name;
        let note = match self.values.get(variable) {
            Some(_) => {
                format!("--enable-var-scope forgets {name} at each label; `${name}` would last")
            }
            None => format!("no directive before this one defines {name}, and no -D does"),
        };
        let output = placement.span().map(|span| {
            Excerpt::of_line(&self.run.input, self.run.input.line_number(span.start), [])
        });
        Fault {
            note: Some(note),
            output: output.into_iter().collect(),
            changes: vec![(name.to_string(), String::new())],
            ..self.fault(index, Cause::UndefinedVariable, uses.map(|piece| piece.span))
        }
    }

    fn wrong_line(&self, index: usize, found: Span) -> Fault {
        let (placement, input) = (&self.placements[index], &*self.run.input);
        let (previous, actual) =
            (input.line_number(placement.searched.start), input.line_number(found.start));
        let kind = self.run.checks[placement.directive].kind;
        if kind == DirectiveKind::Same || actual <= previous + 1 {
            let note = Some(format!("the previous match is on output line {previous}"));
            return Fault { note, ..self.quoting(index, Cause::WrongLine, found) };
        }
        let extra = (previous + 1..actual).take(MOST_QUOTED);
        let mut output: Vec<_> =
            extra.map(|number| Excerpt::of_line(input, number, [input.line(number)])).collect();
        let changes =
            output.iter().map(|line| (String::new(), line.text.trim().to_owned())).collect();
        output.push(Excerpt::of_line(input, actual, []));
        let count = actual - previous - 1;
        let note = (count > MOST_QUOTED)
            .then(|| format!("{count} lines come between it and the previous match"));
        Fault { output, note, changes, ..self.fault(index, Cause::ExtraLine, []) }
    }

    fn misplaced_label(&self, index: usize, meant: Span, taken: Option<Span>) -> Fault {
        let Some(taken) = taken else { return self.out_of_order(index, meant) };
        let mut fault = self.quoting(index, Cause::EarlyLabel, taken);
        fault.output.push(Excerpt::of_match(&self.run.input, meant));
        let note = "a label takes its first match, and the directives around it fit a later one";
        Fault { note: Some(note.to_owned()), ..fault }
    }

    fn out_of_order(&self, index: usize, found: Span) -> Fault {
        let placed = |other: usize| Some((other, self.placements[other].span()?));
        let is_early = found.start < self.placements[index].searched.start;
        let (side, neighbour) = match is_early {
            true => ("before", (0..index).rev().find_map(placed)),
            false => ("after", (index + 1..self.placements.len()).find_map(placed)),
        };
        let note = neighbour.map(|(other, span)| {
            let (line, output) = (self.line_of(other), self.run.input.line_number(span.start));
            format!("this is {side} output line {output}, where line {line} belongs")
        });
        Fault { note, ..self.quoting(index, Cause::OutOfOrder, found) }
    }

    fn changed(&mut self, index: usize, near: &Comparison) -> Fault {
        let variables: Option<Vec<_>> = near
            .differences()
            .map(|part| match part.kind {
                PartKind::Value(variable) => variable,
                _ => None,
            })
            .collect();
        if let Some(&variable) = variables.as_deref().and_then(<[_]>::first) {
            let note = Some(self.origin_of(index, variable));
            return Fault { note, ..self.beside(index, Cause::BoundElsewhere, near) };
        }
        self.beside(index, Cause::TextChanged, near)
    }

    /// A directive and a line, with the words that differ marked in both.
    fn beside(&self, index: usize, cause: Cause, near: &Comparison) -> Fault {
        let input = &self.run.input;
        let marks = near.differences().map(|part| part.actual);
        Fault {
            output: vec![Excerpt::of_line(input, input.line_number(near.line.start), marks)],
            changes: self.changes(near),
            expected: Some(self.expected(index, near)),
            ..self.fault(index, cause, near.differences().map(|part| part.written))
        }
    }

    fn expected(&self, index: usize, near: &Comparison) -> Expected {
        let (checks, input, id) =
            (&self.run.checks, &*self.run.input, self.placements[index].directive);
        let (line, covered) = (line_around(input, near.line.start), near.covered());
        let (base, pattern) = (checks[id].span().start, checks[id].text);
        let mut expected = Expected::default();
        let mut push = |text: &[u8], origin: usize, is_verbatim: bool| {
            let (text, origin) = (text.to_str_lossy(), origin.saturating_sub(base));
            expected
                .origins
                .extend((0..text.len()).map(|at| origin + usize::from(is_verbatim) * at));
            expected.text.push_str(&text);
        };
        let head = &input[Span::new(line.start, covered.start)];
        push(head, pattern.start, false);
        for part in &near.parts {
            let value = match part.kind {
                PartKind::Value(Some(variable)) => self.values.string(variable, input.text()),
                _ => None,
            };
            let text = match part.differs {
                true => value.unwrap_or(&checks.source_of(id)[part.written]),
                false => &input[part.actual],
            };
            push(text, part.written.start, part.kind == PartKind::Text);
        }
        // Where a pattern for a whole line ends in other words, the rest of the line is what they
        // have become. One sign that still agrees, such as a bracket, may do so by chance.
        let is_short = |part: &&Part| !part.differs && part.written.len() == 1;
        let mut ending = near.parts.iter().rev().skip_while(is_short);
        if !(head.trim_ascii().is_empty() && ending.next().is_some_and(|part| part.differs)) {
            push(&input[Span::new(covered.end, line.end)], pattern.end, false);
        }
        expected.origins.push(pattern.end.saturating_sub(base));
        expected
    }

    fn origin_of(&self, index: usize, variable: VariableId) -> String {
        let (name, input) = (&self.run.checks.variables[variable.index()].name, &self.run.input);
        let definition = (0..index).rev().find_map(|other| {
            Some((
                other,
                self.placements[other].bindings.iter().rfind(|b| b.variable == variable)?.span,
            ))
        });
        match definition {
            None => format!("{name} has its value from -D"),
            Some((other, span)) => format!(
                "{name} is `{}`, which line {} took from output line {}",
                input[span].as_bstr(),
                self.line_of(other),
                input.line_number(span.start)
            ),
        }
    }

    /// What a directive's words are, and what the output has in their place.
    fn changes(&self, near: &Comparison) -> Vec<(String, String)> {
        let (source, input) = (self.run.checks.source(), &self.run.input);
        let words = |text: &[u8]| text.trim_ascii().to_str_lossy().into_owned();
        near.differences()
            .map(|it| (words(&source[it.written]), words(&input[it.actual])))
            .collect()
    }

    /// The lines between its neighbours that are most like a directive, and that no other has.
    fn free_lines(&mut self, index: usize, id: DirectiveId) -> Vec<Comparison> {
        let template =
            Template::new(self.run.checks.pattern(id), &self.values, &[], self.run.input.text());
        let mut lines = self.neighbours.within(&template, self.gap(index), RIVALS);
        lines.retain(|line| {
            let covered = line.covered();
            self.claims
                .range(covered.start + 1..)
                .next()
                .is_none_or(|(_, claim)| claim.0 >= covered.end)
        });
        lines
    }

    fn missing(&mut self, index: usize) -> Fault {
        // Every free line has been weighed for a `CHECK-DAG` already.
        let id = self.placements[index].directive;
        let is_in_large_group = self.unit_ends[index] - index > MOST_SEARCHED_MEMBERS;
        let lines = if is_in_large_group { Vec::new() } else { self.free_lines(index, id) };
        if let Some(near) = nearest(lines).filter(|near| near.similarity >= WORTH_SHOWING) {
            let note = Some("this is the nearest line where it should be".to_owned());
            return Fault {
                note,
                changes: Vec::new(),
                ..self.beside(index, Cause::LineMissing, &near)
            };
        }
        let (input, gap) = (&*self.run.input, self.gap(index));
        let last = input.line_count();
        let (first, end) =
            (input.line_number(gap.start).min(last), input.line_number(gap.end).min(last));
        let note = match (gap.start, end - first) {
            (0, _) => format!("nothing up to output line {end} is like it"),
            (_, 0 | 1) if gap.end < input.text().len() => {
                format!("it should follow output line {first}")
            }
            (_, 0) => "the output ends here".to_owned(),
            _ => format!("nothing in output lines {first} to {end} is like it"),
        };
        let pattern =
            &self.run.checks.source()[self.run.checks[self.placements[index].directive].text];
        let from = most_related(pattern, input, first..=end).unwrap_or(first);
        let output =
            (from..=end).take(MOST_QUOTED).map(|number| Excerpt::of_line(input, number, []));
        Fault {
            note: Some(note),
            output: output.collect(),
            ..self.fault(index, Cause::LineMissing, [])
        }
    }
}

/// The line that has most of a pattern's rare words, such as the heading of its function.
fn most_related(pattern: &[u8], input: &Source, lines: RangeInclusive<usize>) -> Option<usize> {
    const SHORTEST_WORD: usize = 4;
    const MOST_LINES: usize = 500;
    let mut scores: Vec<_> = lines.take(MOST_LINES).map(|number| (0, number)).collect();
    for word in
        pattern.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() >= SHORTEST_WORD)
    {
        let has_word =
            |(_, number): &&mut (usize, usize)| input[input.line(*number)].contains_str(word);
        let holders: Vec<_> = scores.iter_mut().filter(has_word).collect();
        let share = MOST_LINES / holders.len().max(1);
        holders.into_iter().for_each(|(score, _)| *score += share);
    }
    let best = scores.into_iter().rev().max_by_key(|&(score, _)| score);
    best.filter(|&(score, _)| score >= MOST_LINES).map(|(_, number)| number)
}
