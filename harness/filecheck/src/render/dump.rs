//! Prints the input with annotations under its lines.
//!
//! An annotation stays one record however many lines it covers, and lines that the filter leaves
//! out are never visited, so the cost follows the size of the output and not of the input.

use std::ops::RangeInclusive;

use super::annotation::{Annotation, Marker, Place};
use super::painter::{Painter, Style};
use crate::check_file::{CheckFile, Directive, DirectiveId, DirectiveKind, Origin};
use crate::dialect::Dialect;
use crate::options::Verbosity;
use crate::run::CheckRun;
use crate::source::Source;

/// The height of the ellipsis. Lines that would take no more room are printed instead.
const ELLIPSIS_LINES: usize = 3;
/// Keeps the line numbers of the input and of the check file from lining up.
const LABEL_PADDING: usize = 3;

/// Which lines are shown, from fewest to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DumpSettings {
    pub filter: DumpFilter,
    /// Lines to show before and after each that the filter selects.
    pub context: usize,
    /// The least width of the column of labels.
    pub label_width: usize,
}

/// An annotation, placed on lines and columns.
struct Mark {
    label: String,
    marker: Marker,
    /// The first character of the mark, those in between, and the last.
    strokes: [u8; 3],
    note: Vec<u8>,
    lines: RangeInclusive<usize>,
    /// From 1. A brace before the start of a line is in column 0.
    start_column: usize,
    /// The column after the mark on its last line.
    end_column: usize,
}

impl Mark {
    fn columns(&self, line: usize) -> std::ops::Range<usize> {
        let start = if line == *self.lines.start() { self.start_column } else { 1 };
        start..if line == *self.lines.end() { self.end_column } else { usize::MAX }
    }
}

pub(super) fn print(
    painter: &mut Painter,
    run: &CheckRun,
    annotations: Vec<Annotation>,
    settings: DumpSettings,
) {
    let (checks, input) = (run.checks(), run.input());
    let check_name = match checks.source().name().as_os_str().as_encoded_bytes() {
        b"<stdin>" => b"-",
        name => name,
    };
    let input_name = input.name().as_os_str().as_encoded_bytes();
    painter.text([b"\nInput file: ", input_name, b"\nCheck file: ", check_name].concat());
    painter.text("\n\n-dump-input=help explains the following input dump.\n\nInput was:\n<<<<<<\n");

    // LLVM leaves this behind when it asks whether colour is on.
    painter.styled(Style::BOLD, "");

    let marks = place(checks, input, annotations);
    let mut waiting: Vec<_> = (0..marks.len()).collect();
    waiting.sort_by_key(|&index| std::cmp::Reverse(marks[index].lines.start()));
    let label_widths = marks.iter().map(|mark| mark.label.len());
    let width = label_widths.fold(input.line_count().to_string().len(), usize::max) + LABEL_PADDING;
    let mut dump = Dump {
        painter,
        input,
        marks: &marks,
        waiting,
        current: Vec::new(),
        width: width.max(settings.label_width),
        highlights: checks.options.verbosity > Verbosity::Errors,
        brackets: checks.options.dialect.brackets_searches(),
    };

    let input_lines = if input.text().is_empty() { 0 } else { input.line_count() };
    let last_line = marks.iter().map(|mark| *mark.lines.end()).fold(input_lines, usize::max);
    let mut next = 1;
    for shown in shown_lines(&marks, settings) {
        dump.elide(next, *shown.start());
        let end = last_line.min(*shown.end());
        (next.max(*shown.start())..=end).for_each(|line| dump.line(line));
        next = next.max(end + 1);
    }
    dump.elide(next, last_line + 1);
    painter.text(">>>>>>\n");
}

/// The lines that the filter and its context show, in order of start. Ranges may overlap.
fn shown_lines(marks: &[Mark], settings: DumpSettings) -> Vec<RangeInclusive<usize>> {
    let DumpSettings { filter, context, .. } = settings;
    if filter == DumpFilter::All {
        return vec![1..=usize::MAX];
    }
    let selected = marks.iter().filter(|mark| filter != DumpFilter::Error || mark.marker.is_error);
    let with_context = |mark: &Mark| {
        let first = *mark.lines.start();
        let last = if filter == DumpFilter::AnnotationFull { *mark.lines.end() } else { first };
        first.saturating_sub(context).max(1)..=last.saturating_add(context)
    };
    let mut shown: Vec<_> = selected.map(with_context).collect();
    shown.sort_by_key(|lines| *lines.start());
    shown
}

fn place(checks: &CheckFile, input: &Source, annotations: Vec<Annotation>) -> Vec<Mark> {
    // For each directive, how many annotations it has, and how many have been labelled.
    let mut counts = vec![(0, 0); checks.directives.len()];
    // LLVM counts by location, which the end of input shares with a final `CHECK-EMPTY`.
    let counted_as = |id: DirectiveId| {
        let location = |directive: &Directive| (directive.origin, directive.text.start);
        let previous = checks.directives[..id.index()].last();
        id.index() - usize::from(previous.map(location) == Some(location(&checks[id])))
    };
    for annotation in &annotations {
        counts[counted_as(annotation.directive)].0 += 1;
    }
    let brackets = checks.options.dialect.brackets_searches();
    let place = |Annotation { directive, marker, place, note }| {
        let (total, labelled) = &mut counts[counted_as(directive)];
        let mut label = label(checks, directive);
        if *total > 1 {
            label += &format!("'{labelled}");
            *labelled += 1;
        }
        let position = |offset| (input.line_number(offset), input.column(offset));
        let span = place.span();
        let (start, end) = (position(span.start), position(span.end));
        // The two ways differ next to a lone carriage return, at which columns start again.
        let (last, end_column) = match end {
            _ if brackets && !span.is_empty() => {
                (input.line_number(span.end - 1), input.column(span.end - 1) + 1)
            }
            (last, 1) if last > start.0 => (last - 1, usize::MAX),
            end => end,
        };
        let is_idle = !brackets && note.is_some() && start == end;
        let place = if is_idle { Place::At(span.start) } else { place };
        let (first, start_column) = start;
        let (strokes, lines, columns) = match place {
            Place::Under(_) => ([marker.lead, b'~', b'~'], first..=last, start_column..end_column),
            Place::At(_) => (*b"   ", first..=first, start_column..start_column),
            Place::Before(_) => (*b"{  ", first..=first, start_column - 1..start_column),
            Place::After(_) => (*b"}  ", last..=last, end_column..end_column),
            Place::Around(_) => (*b"{ }", first..=last, start_column - 1..end_column + 1),
        };
        let least_end = if lines.start() == lines.end() { columns.start + 1 } else { 0 };
        let (start_column, end_column) = (columns.start, columns.end.max(least_end));
        let note = note.unwrap_or_else(|| marker.note.into());
        Mark { label, marker, strokes, note, lines, start_column, end_column }
    };
    annotations.into_iter().map(place).collect()
}

fn label(checks: &CheckFile, id: DirectiveId) -> String {
    let directive = &checks[id];
    let kind = match directive.kind {
        DirectiveKind::Plain if directive.count > 1 => "count".to_owned(),
        DirectiveKind::Plain => "check".to_owned(),
        DirectiveKind::EndOfInput => "eof".to_owned(),
        kind => kind.suffix()[1..].to_ascii_lowercase(),
    };
    match directive.origin {
        Origin::Implicit(index) => format!("{kind}:imp{}", index + 1),
        _ => format!("{kind}:{}", directive.line),
    }
}

struct Dump<'a, 'p> {
    painter: &'a mut Painter<'p>,
    input: &'a Source,
    marks: &'a [Mark],
    /// The marks that start after the current line, the next one last.
    waiting: Vec<usize>,
    /// The marks on the current line, in the order in which they were made.
    current: Vec<usize>,
    /// Of the column of labels and line numbers.
    width: usize,
    /// Whether text that no directive matched stands out.
    highlights: bool,
    /// Whether this is the dump that puts braces around searches.
    brackets: bool,
}

impl Dump<'_, '_> {
    fn margin_style(&self) -> Style {
        if self.brackets { Style::GREY } else { Style::BLACK }
    }

    /// Leaves out the lines from `start` up to `end`.
    fn elide(&mut self, start: usize, end: usize) {
        let marks = self.marks;
        let overlap = |index: &usize| {
            let lines = &marks[*index].lines;
            end.min(lines.end() + 1).saturating_sub(start.max(*lines.start()))
        };
        let starting = self.waiting.iter().rev().take_while(|&&i| *marks[i].lines.start() < end);
        let annotation_lines: usize = self.current.iter().chain(starting).map(overlap).sum();
        if end.saturating_sub(start) + annotation_lines <= ELLIPSIS_LINES {
            return (start..end).for_each(|line| self.line(line));
        }
        for _ in 0..ELLIPSIS_LINES {
            self.painter.styled(self.margin_style(), format!("{:>1$}", ".", self.width));
            self.painter.text("\n");
        }
    }

    fn line(&mut self, number: usize) {
        let marks = self.marks;
        while let Some(index) = self.waiting.pop_if(|index| *marks[*index].lines.start() <= number)
        {
            self.current.push(index);
        }
        self.current.retain(|&index| number <= *marks[index].lines.end());
        self.current.sort_unstable();

        let text = &self.input[self.input.line(number)];
        self.painter.styled(self.margin_style(), format!("{number:>0$}: ", self.width));
        self.input_text(number, text);
        for index in 0..self.current.len() {
            self.mark(&marks[self.current[index]], number, text.len());
        }
    }

    /// Prints a line of input, with a space for its newline.
    fn input_text(&mut self, number: usize, text: &[u8]) {
        self.painter.style(Style::BOLD);
        if self.brackets && !self.highlights {
            self.painter.style(Style::RESET);
        }
        if self.highlights && self.painter.has_colour() {
            self.highlighted_text(number, text);
        } else if let Some(text) = text.strip_suffix(b"\n") {
            self.painter.text(text);
            self.painter.text(" ");
        } else {
            self.painter.text(text);
        }
        self.painter.style(Style::RESET);
        self.painter.text("\n");
    }

    fn highlighted_text(&mut self, number: usize, text: &[u8]) {
        let mut matched = vec![false; text.len()];
        let marks = self.current.iter().map(|&index| &self.marks[index]);
        for mark in marks.filter(|mark| mark.marker.is_match) {
            let columns = mark.columns(number);
            let covered = matched.iter_mut().take(columns.end - 1).skip(columns.start - 1);
            covered.for_each(|matched| *matched = true);
        }
        self.painter.style(Style::ON_CYAN);
        let mut was_matched = false;
        for (&byte, is_matched) in text.iter().zip(matched) {
            if is_matched != was_matched {
                self.painter.style(if is_matched { Style::RESET } else { Style::ON_CYAN });
                was_matched = is_matched;
            }
            self.painter.text([if byte == b'\n' { b' ' } else { byte }]);
        }
    }

    fn mark(&mut self, mark: &Mark, line: usize, line_width: usize) {
        let (columns, is_first) = (mark.columns(line), line == *mark.lines.start());
        let end = columns.end.min(line_width + 1 + usize::from(mark.strokes[2] == b'}'));
        let [head, middle, tail] = mark.strokes;
        self.painter.style(mark.marker.style);
        self.painter.text(&mark.label);
        self.painter.fill(b' ', self.width - mark.label.len() + ":".len() + columns.start);
        self.painter.text([if is_first { head } else { middle }]);
        if let Some(between) = end.checked_sub(columns.start + 2) {
            self.painter.fill(middle, between);
            self.painter.text([tail]);
        }
        if is_first && !mark.note.is_empty() {
            let margin = line_width + 1 + usize::from(self.brackets);
            self.painter.fill(b' ', margin.saturating_sub(end.max(columns.start + 1)) + 1);
            self.painter.text(&mark.note);
        }
        self.painter.text("\n");
        self.painter.style(Style::RESET);
    }
}

/// The text of `--dump-input=help`.
pub(crate) fn dump_help(painter: &mut Painter, dialect: Dialect) {
    painter.text(include_str!("dump_help.txt"));
    painter.text(match dialect.brackets_searches() {
        true => "  - { }    enclose a range that was searched without a match, or with an error\n",
        false => "  - X~~    is a range that was searched without a match\n",
    });
    let colours = [
        (Style::GREEN, "success"),
        (Style::RED, "error"),
        (Style::MAGENTA, "fuzzy match"),
        (Style::CYAN, "discarded match"),
        (Style::ON_CYAN, "unmatched input"),
    ];
    for (index, (style, meaning)) in colours.into_iter().enumerate() {
        painter.text(if index == 0 { "  - colors " } else { ", " });
        painter.styled(style, meaning);
    }
    painter.text("\n");
}
