//! Puts problems into words for a terminal.

use std::fmt::{Display, Write};
use std::ops::Range;
use std::path::Path;

use anstyle::Style;
use wavelit_filecheck::triage::{Cause, Excerpt, Row, Side};
use wavelit_triage::Problem;
use wavelit_triage::causes::{Finding, abridged};
use wavelit_triage::words::lines;

use crate::run::palette::{BAD, FAINT, GOOD, STRONG, count, paint, short_path, visible};

/// A longer line is cut to about this many bytes around its first mark.
const WIDEST_EXCERPT: usize = 160;
/// How many new lines are shown before a changed one.
const MOST_GAINED: usize = 3;

/// Text that is built a line at a time.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, text: impl Display) {
        writeln!(self.0, "{text}").expect("a string takes any text");
    }

    pub fn print(self) -> anyhow::Result<()> {
        Ok(crate::print(self.0)?)
    }

    pub fn height(&self) -> usize {
        self.0.lines().count()
    }

    pub fn into_text(self) -> String {
        self.0
    }

    /// A problem, or a rewritten function with up to `most_rows` of its diff.
    pub fn finding(&mut self, finding: &Finding, most_rows: usize) {
        if finding.diff().is_empty() {
            return self.problem(&finding.problem);
        }
        self.heading(&finding.problem);
        self.quote("label", &finding.changes[0].old.text);
        self.remark("note", &finding.changes[0].new.text);
        let rows = abridged(finding.diff());
        for row in rows.iter().take(most_rows) {
            let Some(Row { side, text }) = row else {
                self.remark("", "...");
                continue;
            };
            let source = if *side == Side::Output { "output" } else { "line" };
            let line = marked(text, if *side == Side::Output { GOOD } else { BAD }).0;
            self.line(format_args!(
                "{} {} {line}",
                gutter(&format!("{source} {}", text.number)),
                side.sign()
            ));
        }
        if rows.len() > most_rows {
            self.remark(
                "",
                format!("and {} more; -v shows all", count(rows.len() - most_rows, "row")),
            );
        }
    }

    fn heading(&mut self, problem: &Problem) {
        let Problem { fault, run_lines, .. } = problem;
        let mut context = Vec::new();
        if !run_lines.is_empty() && fault.cause != Cause::CommandFailed {
            context.push(format!("RUN {}", lines(run_lines.iter().copied())));
        }
        if !fault.prefix.is_empty() {
            context.push(format!("prefix {}", fault.prefix));
        }
        let context =
            if context.is_empty() { String::new() } else { format!(" ({})", context.join(", ")) };
        let (place, cause) =
            (place(&problem.file, problem.line()), paint(BAD, fault.cause.phrase()));
        self.line(format_args!("{place}: {cause}{}", paint(FAINT, context)));
    }

    /// A problem's place and cause, then its details.
    pub fn problem(&mut self, problem: &Problem) {
        let fault = &problem.fault;
        self.heading(problem);
        self.excerpts(problem);
        for line in fault.note.iter().flat_map(|note| note.lines()) {
            self.remark("note", line);
        }
        if !fault.conflict.is_empty() {
            self.remark(
                "conflict",
                format!("{} fail together", lines(fault.conflict.iter().copied())),
            );
        }
        let mut knock_ons: Vec<_> = fault.knock_ons.iter().collect();
        knock_ons.sort_by_key(|knock_on| knock_on.reason);
        for alike in knock_ons.chunk_by(|a, b| a.reason == b.reason) {
            let numbers = lines(alike.iter().map(|knock_on| knock_on.line));
            self.remark("knock-on", format!("{numbers} ({})", alike[0].reason));
        }
    }

    /// A line of the details under a heading.
    pub fn remark(&mut self, label: &str, text: impl AsRef<str>) {
        self.line(format_args!("{} {}", gutter(label), visible(text.as_ref())));
    }

    /// A line of a test, cut if it is long.
    pub fn quote(&mut self, label: &str, text: &str) {
        self.excerpt(label, &Excerpt::plain(text), BAD);
    }

    fn excerpts(&mut self, Problem { fault, .. }: &Problem) {
        if !fault.directive.text.is_empty() {
            let label = if fault.cause == Cause::CommandFailed { "command" } else { "check" };
            self.excerpt(label, &fault.directive, BAD);
        }
        let gained = fault.gained.iter().filter(|_| fault.cause == Cause::TextChanged);
        for line in gained.take(MOST_GAINED) {
            self.excerpt(&format!("extra {}", line.number), line, GOOD);
        }
        for line in &fault.output {
            self.excerpt(&format!("output {}", line.number), line, GOOD);
        }
    }

    /// A line with its marks coloured and, for where there is no colour, underlined.
    fn excerpt(&mut self, label: &str, excerpt: &Excerpt, style: Style) {
        let (line, carets) = marked(excerpt, style);
        self.line(format_args!("{} {line}", gutter(label)));
        if !carets.is_empty() {
            self.line(format_args!("{} {}", gutter(""), paint(style, carets)));
        }
    }
}

/// The part of an excerpt that fits in a line, with its marks in colour, and the carets below it.
pub fn marked(excerpt: &Excerpt, style: Style) -> (String, String) {
    let (text, window) = (&excerpt.text, window(excerpt));
    let shown = |range: Range<usize>| visible(&text[range]).replace('\t', " ");
    let ellipsis = |is_cut: bool| if is_cut { "..." } else { "" };
    let mut line = ellipsis(!text[..window.start].trim().is_empty()).to_owned();
    let (mut carets, mut width, mut position) = (String::new(), line.len(), window.start);
    for mark in excerpt.marks.iter().filter(|mark| mark.start <= window.end) {
        let mark = without_blanks(
            text,
            mark.start.clamp(position, window.end)..mark.end.clamp(position, window.end),
        );
        let (before, marked) = (shown(position..mark.start), shown(mark.clone()));
        width += before.chars().count();
        carets.push_str(&" ".repeat(width.saturating_sub(carets.len())));
        width += marked.chars().count();
        carets.push_str(&"^".repeat(width.saturating_sub(carets.len())));
        line += &format!("{before}{}", paint(style, marked));
        position = mark.end;
    }
    line += &(shown(position..window.end) + ellipsis(window.end < text.len()));
    (line, carets.trim_end().to_owned())
}

fn gutter(label: &str) -> impl Display {
    paint(FAINT, format!("{label:>12} |"))
}

/// The part of an excerpt that is shown.
fn window(Excerpt { text, marks, .. }: &Excerpt) -> Range<usize> {
    let indent = text.len() - text.trim_start().len();
    let first = marks.first().map_or(0, |mark| mark.start);
    let is_near_start = first < indent + WIDEST_EXCERPT * 3 / 4;
    let start =
        if is_near_start { indent } else { text.floor_char_boundary(first - WIDEST_EXCERPT / 4) };
    start..text.floor_char_boundary(start + WIDEST_EXCERPT)
}

/// A mark without the blanks at its ends, unless that is all it has.
fn without_blanks(text: &str, mark: Range<usize>) -> Range<usize> {
    let marked = &text[mark.clone()];
    match marked.trim().len() {
        0 => mark,
        length => {
            let start = mark.end - marked.trim_start().len();
            start..start + length
        }
    }
}

/// A file as it is named in reports.
pub fn name(file: &Path) -> String {
    visible(&short_path(file).to_string_lossy()).into_owned()
}

/// `file:line`, as editors and terminals recognise it.
pub fn place(file: &Path, line: usize) -> impl Display {
    paint(STRONG, format!("{}:{line}", name(file)))
}
