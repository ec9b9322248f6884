//! `--format text`: for a person at a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use wavelit_analyzer::{BlockReport, Difference, Item, ItemKind, Release, Report};

use super::{Answer, Subject};

const HEADING: Style = Style::new().bold();
const DIVERGENT: Style = AnsiColor::Red.on_default();
const UNIFORM: Style = AnsiColor::Green.on_default();
const NOTE: Style = Style::new().dimmed();

pub fn write(subjects: &[Subject<'_>], out: &mut impl Write) -> io::Result<()> {
    let mut compared = None;
    for (index, Subject { file, report, answer }) in subjects.iter().enumerate() {
        let file = &printable(file);
        if index > 0 && !matches!(answer, Answer::Against(..)) {
            writeln!(out)?;
        }
        match answer {
            Answer::Everything => function(file, report, out)?,
            Answer::Why(items) => {
                items.iter().try_for_each(|&item| why(file, report, item, out))?
            }
            Answer::Against(release, differences) => {
                differences
                    .iter()
                    .try_for_each(|each| difference(file, report, *release, each, out))?;
                compared.get_or_insert((release, 0)).1 += differences.len();
            }
        }
    }
    match compared {
        Some((release, 0)) => writeln!(out, "LLVM {release} agrees on every value and branch."),
        Some((release, count)) => {
            writeln!(
                out,
                "{HEADING}LLVM {release} says otherwise on {count} of the values and branches.{HEADING:#}"
            )
        }
        None => Ok(()),
    }
}

fn function(file: &str, report: &Report, out: &mut impl Write) -> io::Result<()> {
    let values = || report.items.iter().flat_map(|item| &item.results);
    let branches = || report.blocks.iter().filter(|block| block.successors.len() > 1);
    writeln!(
        out,
        "{HEADING}@{}{HEADING:#} in {file}: {} of {} values and {} of {} branches are divergent",
        printable(&report.name),
        values().filter(|value| value.is_divergent).count(),
        values().count(),
        branches().filter(|block| block.has_divergent_branch).count(),
        branches().count(),
    )?;
    if !report.can_diverge {
        writeln!(out, "{NOTE}It runs in a single lane.{NOTE:#}")?;
    }
    let width = report.items.last().map_or(0, |item| item.position.line.to_string().len());
    for argument in report.items.iter().take_while(|item| item.kind == ItemKind::Argument) {
        line(argument, width, out)?;
    }
    for (index, block) in report.blocks.iter().enumerate() {
        let note = cycle_note(report, index, block)
            .map_or(String::new(), |note| format!("  {NOTE}; {note}{NOTE:#}"));
        writeln!(
            out,
            "{:width$}            {HEADING}{}:{HEADING:#}{note}",
            "",
            printable(&block.label)
        )?;
        report.items[block.items.clone()].iter().try_for_each(|item| line(item, width, out))?;
    }
    Ok(())
}

/// What to say beside the header of a cycle.
pub fn cycle_note(report: &Report, index: usize, block: &BlockReport) -> Option<String> {
    let cycle = Some(&report.cycles[block.cycle?]).filter(|cycle| cycle.entries[0] == index)?;
    let kind = if cycle.entries.len() > 1 { "irreducible cycle" } else { "loop" };
    let assumed = if cycle.is_assumed_divergent { ", assumed divergent" } else { "" };
    let exit = if cycle.has_divergent_exit { ", with a divergent exit" } else { "" };
    Some(format!("{kind}{assumed}{exit}"))
}

fn line(item: &Item, width: usize, out: &mut impl Write) -> io::Result<()> {
    let (number, text) = (item.position.line, one_line(item));
    write!(out, "{NOTE}{number:width$}{NOTE:#}  ")?;
    let Some(reason) = &item.divergence else { return writeln!(out, "            {text}") };
    write!(out, "{DIVERGENT}DIVERGENT   {text}{DIVERGENT:#}  {NOTE}; {}", reason.kind.name())?;
    let uniform: Vec<_> = item
        .results
        .iter()
        .filter(|value| !value.is_divergent)
        .map(|value| printable(&value.name))
        .collect();
    if !uniform.is_empty() {
        write!(out, "; uniform: {}", uniform.join(", "))?;
    }
    writeln!(out, "{NOTE:#}")
}

fn why(file: &str, report: &Report, index: usize, out: &mut impl Write) -> io::Result<()> {
    let item = &report.items[index];
    let subject = format!("{HEADING}{}{HEADING:#} in @{}", name_of(item), printable(&report.name));
    if item.divergence.is_none() {
        let rule = item.uniform_rule.unwrap_or("no source of divergence reaches it");
        writeln!(out, "{subject} is {UNIFORM}uniform{UNIFORM:#}, because {rule}")?;
        return writeln!(out, "  {}  {}", place(file, item), one_line(item));
    }
    writeln!(out, "{subject} is {DIVERGENT}divergent{DIVERGENT:#}:")?;
    for (number, step) in (1..).zip(report.chain(index)) {
        let item = &report.items[step];
        let Some(reason) = &item.divergence else { continue };
        writeln!(out, "{number:3}. {}  {}", place(file, item), one_line(item))?;
        writeln!(
            out,
            "     {DIVERGENT}{}{DIVERGENT:#}: {}",
            reason.kind.name(),
            printable(&reason.explanation)
        )?;
    }
    Ok(())
}

fn difference(
    file: &str,
    report: &Report,
    release: Release,
    difference: &Difference,
    out: &mut impl Write,
) -> io::Result<()> {
    let (item, origin) = (&report.items[difference.item], &report.items[difference.origin]);
    let (ours, theirs) = if difference.llvm_says_divergent {
        ("uniform", "divergent")
    } else {
        ("divergent", "uniform")
    };
    let (name, function) = (name_of(item), printable(&report.name));
    writeln!(
        out,
        "{}: {HEADING}{name}{HEADING:#} in @{function} is {ours}; LLVM {release} says {theirs}",
        place(file, item)
    )?;
    writeln!(out, "    {}", one_line(item))?;
    let through = if difference.origin == difference.item {
        String::new()
    } else {
        format!("through {} on line {}: ", name_of(origin), origin.position.line)
    };
    writeln!(out, "    {NOTE}{through}{}{NOTE:#}\n", printable(&difference.rule))
}

fn place(file: &str, item: &Item) -> String {
    let original =
        item.debug_location.as_ref().map(|at| format!(" ({}:{})", printable(&at.file), at.line));
    format!("{file}:{}{}", item.position.line, original.unwrap_or_default())
}

fn name_of(item: &Item) -> String {
    match (item.results.first(), item.kind) {
        (Some(value), _) => printable(&value.name),
        (None, ItemKind::Terminator) => "the branch".to_owned(),
        (None, _) => "the instruction".to_owned(),
    }
}

/// A `switch` and its kind span several lines in LLVM's text.
pub fn one_line(item: &Item) -> String {
    printable(&item.text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

/// Names are arbitrary bytes, and must not drive the terminal.
pub fn printable(text: &str) -> String {
    let escape = |char: char| {
        if char.is_control() { char.escape_default().to_string() } else { char.to_string() }
    };
    if text.contains(char::is_control) {
        text.chars().map(escape).collect()
    } else {
        text.to_owned()
    }
}
