//! One self-contained page. It is complete without its script, which only filters.

use std::collections::BTreeSet;
use std::io::{self, Write};

use wavelit_base::text::shorten;
use wavelit_lit::{Code, OutputLine};

use super::markup::Markup;
use super::overview;
use crate::record::location;
use crate::{Case, Excerpt, Fault, Judgement, Record, Verdict, has_run};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The page may load nothing, whatever finds its way into it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The most bytes of one log that are shown.
const LOG_LIMIT: usize = 64 << 10;

/// How many regressions of each kind are unfolded at first.
const UNFOLDED: usize = 10;

/// Later tests are shown by their changes alone, which keeps a page of thousands small.
const IN_FULL: usize = 300;
/// How many changes of one test are shown.
const CHANGES: usize = 3;
const SLOWEST: usize = 10;

pub fn write(out: &mut impl Write, judgement: &Judgement<'_>) -> io::Result<()> {
    write_header(out, judgement)?;
    overview::write(out, judgement)?;
    let mut shown = 0;
    for (verdict, heading, count) in judgement.groups() {
        begin_section(out, heading, count)?;
        for (index, case) in judgement.with(verdict).enumerate() {
            let is_open = verdict.is_regression() && index < UNFOLDED;
            write_case(out, judgement, case, is_open, shown < IN_FULL)?;
            shown += 1;
        }
        writeln!(out, "</section>")?;
    }
    if !judgement.deleted.is_empty() {
        begin_section(out, "Deleted", judgement.deleted.len())?;
        for (key, line) in &judgement.deleted {
            let code = line.entry.code.name();
            writeln!(
                out,
                "<p class=test><b>DELETED</b><span>{}</span><i>was {code}</i></p>",
                Markup(key)
            )?;
        }
        writeln!(out, "</section>")?;
    }
    write_slowest(out, judgement)?;
    write_others(out, judgement)?;
    writeln!(
        out,
        "<p id=nothing hidden>No test matches.</p></main><script>{SCRIPT}</script></body></html>"
    )
}

fn write_header(out: &mut impl Write, judgement: &Judgement<'_>) -> io::Result<()> {
    let (conclusion, run) = (judgement.conclusion(), judgement.run);
    let (conclusion, tone) = (Markup(&conclusion), if judgement.passes() { "good" } else { "bad" });
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\
         <title>{conclusion} · wavelit</title><style>{STYLE}</style></head>\n\
         <body><header><h1 class={tone}>{conclusion}</h1>"
    )?;
    write!(out, "<p>{} tests in {}", run.records.len(), duration(run.elapsed))?;
    if let Some(shard) = &run.shard {
        write!(out, " · shard {} of {}", shard.number, shard.count)?;
    }
    if let Some(path) = judgement.baseline {
        write!(out, " · baseline <code>{}</code>", Markup(&path.to_string_lossy()))?;
    }
    writeln!(
        out,
        "</p></header>\n<nav><input type=search id=filter aria-label=Filter \
         placeholder=\"Filter by name, directive or output\">"
    )?;
    for (code, count) in run.counts() {
        let (name, label) = (code.name(), code.label());
        writeln!(
            out,
            "<button value={name} class={} aria-pressed=false>{label} <b>{count}</b></button>",
            tone_of(code)
        )?;
    }
    writeln!(out, "</nav><main>")
}

fn begin_section(out: &mut impl Write, heading: &str, count: usize) -> io::Result<()> {
    writeln!(out, "<section><h2>{heading} <small>{count}</small></h2>")
}

fn write_case(
    out: &mut impl Write,
    judgement: &Judgement<'_>,
    case: &Case<'_>,
    is_open: bool,
    in_full: bool,
) -> io::Result<()> {
    let record = case.record;
    let tone = if case.verdict.is_regression() {
        "bad"
    } else if record.code.is_failure() {
        "mixed"
    } else {
        tone_of(record.code)
    };
    write!(out, "<details class=test{}><summary>", if is_open { " open" } else { "" })?;
    write_title(out, record, tone)?;
    write!(out, "</summary>")?;
    if let (Some(known), Some(path)) = (case.known, judgement.baseline)
        && case.verdict != Verdict::KnownFailure
    {
        let (place, entry) =
            (location(&path.to_string_lossy(), Some(known.number)), known.entry.to_string());
        write!(
            out,
            "<p>Was <code>{}</code> <small>{}</small></p>",
            Markup(&entry),
            Markup(&place)
        )?;
    }
    let changes = case.fault().map_or(&[][..], |fault| &fault.changes);
    // Each cause is named, so that the filter finds the test by it.
    let mut seen = BTreeSet::new();
    for (index, change) in changes.iter().filter(|it| seen.insert(&it.shape)).enumerate() {
        write!(out, "<p class=cause>{}</p>", overview::Title(&change.shape))?;
        if index < CHANGES && !change.is_failed_command() {
            overview::write_change(out, change)?;
        }
    }
    let log = record.log.text();
    let log = shorten(log.trim_end(), LOG_LIMIT);
    match case.fault() {
        Some(fault) if in_full => {
            write_fault(out, fault)?;
            write!(
                out,
                "<details><summary>Full log</summary><pre>{}</pre></details>",
                Markup(&log)
            )?;
        }
        Some(fault) => write!(out, "<pre>{}</pre>", Markup(&fault.places()[0].to_string()))?,
        None if case.verdict == Verdict::NowUnsupported => {
            write!(out, "<pre>{}</pre>", Markup(&log))?
        }
        None => {}
    }
    writeln!(out, "</details>")
}

fn write_fault(out: &mut impl Write, fault: &Fault) -> io::Result<()> {
    let (signature, place) = (&fault.signature, location(&fault.file, fault.line));
    write!(
        out,
        "<p><strong>{}</strong> <small>{}</small></p>",
        Markup(&signature.exit),
        Markup(&place)
    )?;
    if !signature.command.is_empty() {
        write!(out, "<pre>RUN: {}</pre>", Markup(&signature.command))?;
    }
    fault.excerpts.iter().try_for_each(|excerpt| write_excerpt(out, excerpt))?;
    let output = fault.output.text();
    if fault.excerpts.iter().all(|excerpt| excerpt.mismatch.output.is_empty())
        && !output.trim().is_empty()
    {
        write!(out, "<pre>{}</pre>", Markup(&shorten(output.trim_end(), LOG_LIMIT)))?;
    }
    Ok(())
}

fn write_excerpt(out: &mut impl Write, excerpt: &Excerpt) -> io::Result<()> {
    let mismatch = &excerpt.mismatch;
    write!(out, "<p class=bad>{}</p><div class=pair>", Markup(&excerpt.to_string()))?;
    write_lines(out, "checks", &location(excerpt.file(), mismatch.line), &excerpt.checks)?;
    write_lines(out, "output", "Output", &mismatch.output)?;
    write!(out, "</div>")?;
    mismatch.notes.iter().try_for_each(|note| write!(out, "<p><small>{}</small></p>", Markup(note)))
}

fn write_lines(
    out: &mut impl Write,
    class: &str,
    caption: &str,
    lines: &[OutputLine],
) -> io::Result<()> {
    let Some(mut expected) = lines.first().map(|line| line.number) else { return Ok(()) };
    write!(out, "<figure class={class}><figcaption>{}</figcaption><table>", Markup(caption))?;
    for OutputLine { number, text, remark, .. } in lines {
        if *number != expected {
            write!(out, "<tr><th>⋮<td>")?;
        }
        expected = number.saturating_add(1);
        write!(
            out,
            "<tr{}><th>{number}<td>{}",
            if remark.is_some() { " class=marked" } else { "" },
            Markup(text)
        )?;
        if let Some(remark) = remark.as_ref().filter(|remark| !remark.is_empty()) {
            write!(out, "<em>{}</em>", Markup(remark))?;
        }
    }
    write!(out, "</table></figure>")
}

fn write_slowest(out: &mut impl Write, judgement: &Judgement<'_>) -> io::Result<()> {
    let mut records: Vec<_> =
        judgement.run.records.iter().filter(|record| has_run(record.code)).collect();
    let slowest_first = |left: &&Record, right: &&Record| right.elapsed.total_cmp(&left.elapsed);
    if records.len() > SLOWEST {
        records.select_nth_unstable_by(SLOWEST, slowest_first);
        records.truncate(SLOWEST);
    }
    records.sort_by(slowest_first);
    let Some(longest) = records.first().map(|record| record.elapsed) else { return Ok(()) };
    writeln!(out, "<section id=slowest><h2>Slowest tests</h2>")?;
    for record in records {
        let (name, time) = (Markup(&record.name), duration(record.elapsed));
        writeln!(
            out,
            "<p><meter max={longest} value={}></meter><span>{name}</span><i>{time}</i></p>",
            record.elapsed
        )?;
    }
    writeln!(out, "</section>")
}

/// Folded, so that a browser lays out tens of thousands of rows only when they are asked for.
fn write_others(out: &mut impl Write, judgement: &Judgement<'_>) -> io::Result<()> {
    let others = judgement.cases.iter().filter(|case| case.verdict >= Verdict::AsExpected);
    let count = others.clone().count();
    if count == 0 {
        return Ok(());
    }
    writeln!(
        out,
        "<section><details id=others><summary><h2>Other tests <small>{count}</small></h2></summary>"
    )?;
    for Case { record, .. } in others {
        write!(out, "<p class=test>")?;
        write_title(out, record, tone_of(record.code))?;
        writeln!(out, "</p>")?;
    }
    writeln!(out, "</details></section>")
}

fn write_title(out: &mut impl Write, record: &Record, tone: &str) -> io::Result<()> {
    let (code, name) = (record.code.name(), Markup(&record.name));
    write!(out, "<b class={tone}>{code}</b><span>{name}</span>")?;
    match record.code {
        Code::Unsupported => {
            write!(out, "<i>{}</i>", Markup(&shorten(record.log.text().trim(), 200)))
        }
        code if has_run(code) => write!(out, "<i>{}</i>", duration(record.elapsed)),
        _ => Ok(()),
    }
}

fn tone_of(code: Code) -> &'static str {
    match code {
        Code::Pass | Code::XFail => "good",
        Code::FlakyPass => "mixed",
        _ if code.is_failure() => "bad",
        _ => "plain",
    }
}

fn duration(seconds: f64) -> String {
    match (seconds * 1e4).round() as u64 {
        tenths @ ..10_000 => format!("{}.{} ms", tenths / 10, tenths % 10),
        _ => format!("{seconds:.2} s"),
    }
}
