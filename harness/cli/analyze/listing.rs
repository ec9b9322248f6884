//! A function as the lines of its source, with its divergent branches and its strides marked.

use std::collections::BTreeMap;
use std::io::{self, Write};

use wavelit_analyzer::{DebugLocation, Item, Report, Stride};

use super::sources::{Sources, demangled, users_own};
use super::text::{DIVERGENT, HEADING, NOTE, printable};

/// Lines that are further apart belong to different functions, of which one was inlined.
const WIDEST_GAP: u32 = 6;

/// What is to be said of one line.
#[derive(Default)]
struct Marks {
    has_divergent_branch: bool,
    /// By column, so that they read in the order of the line.
    accesses: Vec<(u32, String)>,
}

pub fn own_location(item: &Item) -> Option<&DebugLocation> {
    users_own(item.debug_location.iter().chain(&item.inlined_at))
}

/// Returns whether there is a source to list.
pub fn write(
    file: &str,
    report: &Report,
    sources: &Sources,
    out: &mut impl Write,
) -> io::Result<bool> {
    let outermost =
        |item: &'_ Item| item.inlined_at.last().or(item.debug_location.as_ref()).cloned();
    let Some(home) = report.items.iter().find_map(outermost) else { return Ok(false) };
    let (text, mut lines) = (sources.lines(&home, file), BTreeMap::<u32, Marks>::new());
    let branches = report.blocks.iter().filter(|block| block.successors.len() > 1);
    let divergent: Vec<_> =
        branches.clone().filter(|it| it.has_divergent_branch).map(|it| it.items.end - 1).collect();
    let mut last = home.line;
    for (index, item) in report.items.iter().enumerate() {
        // What the optimiser has merged has no line, and is marked on the one before.
        let at = own_location(item).filter(|at| at.file == home.file);
        last = at.map_or(last, |at| at.line);
        let marks = lines.entry(last).or_default();
        marks.has_divergent_branch |= divergent.binary_search(&index).is_ok();
        let access = access_note(item).map(|note| (at.map_or(0, |at| at.column), note));
        marks.accesses.extend(access.filter(|access| !marks.accesses.contains(access)));
    }
    if lines.keys().any(|&line| line as usize > text.len()) {
        return Ok(false);
    }
    writeln!(
        out,
        "{HEADING}{}{HEADING:#} in {}: {} of {} branches are divergent",
        printable(&demangled(&report.name)),
        printable(&home.file),
        divergent.len(),
        branches.count(),
    )?;
    let (width, mut previous) = (text.len().to_string().len(), None);
    for (&number, marks) in &mut lines {
        match previous.replace(number) {
            Some(previous) if number - previous > WIDEST_GAP => {
                writeln!(out, "{NOTE}{:>width$}{NOTE:#}", "...")?
            }
            previous => (previous.map_or(number, |it| it + 1)..number).try_for_each(|between| {
                writeln!(
                    out,
                    "{NOTE}{between:width$}{NOTE:#}  {:11}{}",
                    "",
                    text[between as usize - 1]
                )
            })?,
        }
        let (verdict, line) =
            (if marks.has_divergent_branch { "DIVERGENT" } else { "" }, &text[number as usize - 1]);
        write!(out, "{NOTE}{number:width$}{NOTE:#}  {DIVERGENT}{verdict:11}{DIVERGENT:#}{line}")?;
        marks.accesses.sort();
        let notes: Vec<_> = marks.accesses.iter().map(|(_, note)| note.as_str()).collect();
        match notes.is_empty() {
            true => writeln!(out)?,
            false => writeln!(out, "  {NOTE}// {}{NOTE:#}", notes.join("; "))?,
        }
    }
    Ok(true)
}

/// `load: contiguous`, or the like.
pub fn access_note(item: &Item) -> Option<String> {
    let stride = match item.stride? {
        Stride::Same => "the same address".to_owned(),
        Stride::SameInRow => "the same address in a row".to_owned(),
        Stride::Contiguous(_) => "contiguous".to_owned(),
        Stride::Bytes(bytes) => format!("strided, {bytes} bytes apart"),
        Stride::AtRunTime => "strided, by an amount known at run time".to_owned(),
        _ => "stride unknown".to_owned(),
    };
    let opcode = item.text.split(' ').find(|word| ["load", "store"].contains(word));
    Some(format!("{}: {stride}", opcode.unwrap_or("atomic")))
}
