//! `--format text`: for a person at a terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use wavelit_analyzer::{BlockReport, Difference, Item, ItemKind, Release, Report};
pub use wavelit_base::escape::visible_line as printable;

use super::listing::{self, access_note};
use super::sources::{Sources, TWIN, demangled};
use super::{Answer, Subject};

pub const HEADING: Style = Style::new().bold();
pub const DIVERGENT: Style = AnsiColor::Red.on_default();
const UNIFORM: Style = AnsiColor::Green.on_default();
pub const NOTE: Style = Style::new().dimmed();

/// Without `sources`, each function is listed as IR.
pub fn write(
    subjects: &[Subject<'_>],
    sources: Option<&Sources>,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut compared = None;
    let twins = twins_to_skip(subjects);
    let is_shown = |subject: &&Subject| {
        let is_located = || subject.report.items.iter().any(|item| item.debug_location.is_some());
        sources.is_none()
            || !twins.contains(&(subject.file, &*subject.report.name))
            || !is_located()
    };
    for (index, Subject { file, report, answer }) in subjects.iter().filter(is_shown).enumerate() {
        let path = file;
        let file = &printable(file);
        if index > 0 && !matches!(answer, Answer::Against(..)) {
            writeln!(out)?;
        }
        match answer {
            Answer::Everything => {
                if !sources.map_or(Ok(false), |it| listing::write(path, report, it, out))? {
                    function(file, report, out)?;
                }
            }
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

/// Of an OpenCL kernel and its twin, the one that does not hold the body as it is run.
fn twins_to_skip<'a>(subjects: &'a [Subject<'_>]) -> BTreeSet<(&'a str, &'a str)> {
    let reports: BTreeMap<_, _> =
        subjects.iter().map(|it| ((it.file, &*it.report.name), &it.report)).collect();
    let skipped = reports.keys().filter_map(|&(file, twin)| {
        let kernel = reports.get(&(file, twin.strip_prefix(TWIN)?))?;
        let calls_twin = kernel.items.iter().any(|item| item.text.contains(twin));
        Some((file, if calls_twin { &*kernel.name } else { twin }))
    });
    skipped.collect()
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
    let access = access_note(item);
    let Some(reason) = &item.divergence else {
        let note = access.map(|note| format!("  {NOTE}; {note}{NOTE:#}")).unwrap_or_default();
        return writeln!(out, "            {text}{note}");
    };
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
    writeln!(out, "{}{NOTE:#}", access.map(|note| format!("; {note}")).unwrap_or_default())
}

fn why(file: &str, report: &Report, index: usize, out: &mut impl Write) -> io::Result<()> {
    let item = &report.items[index];
    let subject = format!(
        "{HEADING}{}{HEADING:#} in @{}",
        name_of(item),
        printable(&demangled(&report.name))
    );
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
    let locations = item.debug_location.iter().chain(&item.inlined_at);
    let locations: Vec<_> =
        locations.map(|at| format!("{}:{}", printable(&at.file), at.line)).collect();
    match locations.join(", inlined at ") {
        original if original.is_empty() => format!("{file}:{}", item.position.line),
        original => format!("{file}:{} ({original})", item.position.line),
    }
}

fn name_of(item: &Item) -> String {
    match (item.results.first(), item.kind) {
        (Some(value), _) => printable(&value.name).into_owned(),
        (None, ItemKind::Terminator) => "the branch".to_owned(),
        (None, _) => "the instruction".to_owned(),
    }
}

/// A `switch` and its kind span several lines in LLVM's text.
pub fn one_line(item: &Item) -> String {
    printable(&item.text.lines().map(str::trim).collect::<Vec<_>>().join(" ")).into_owned()
}
