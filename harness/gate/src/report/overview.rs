//! The top of the HTML page: what has happened, and in which folders.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{self, Write};

use wavelit_base::text::count;
use wavelit_filecheck::triage::Excerpt;
use wavelit_triage::causes::{Change, Shape, Summary};

use super::markup::{Attribute, Markup};
use crate::record::location;
use crate::{Case, Judgement, has_run};

/// How many causes, tests and folders are listed.
const MOST_CAUSES: usize = 12;
const MOST_TESTS: usize = 20;
const MOST_FOLDERS: usize = 20;

pub(super) fn write(out: &mut impl Write, judgement: &Judgement<'_>) -> io::Result<()> {
    let is_news = |case: &&Case<'_>| case.verdict.is_regression() && case.record.fault.is_some();
    let failures: Vec<_> = judgement.cases.iter().filter(is_news).collect();
    if failures.len() < 2 {
        return Ok(());
    }
    writeln!(out, "<div id=overview>")?;
    write_causes(out, &failures)?;
    write_folders(out, judgement)?;
    writeln!(out, "</div>")
}

fn write_causes(out: &mut impl Write, failures: &[&Case<'_>]) -> io::Result<()> {
    let changes = failures.iter().map(|case| case.fault().map_or(&[][..], |it| &it.changes));
    let summary = Summary::of(&changes.collect::<Vec<_>>());
    let (common, whole) = (summary.common(), count(summary.explained.len(), "test"));
    writeln!(out, "<section><h2>Causes <small>{}</small></h2>", common.len())?;
    if !common.is_empty() {
        let part = summary.partly_explained.len();
        writeln!(out, "<p><small>They explain {whole} entirely, and {part} in part.</small></p>")?;
    }
    for group in common.iter().take(MOST_CAUSES) {
        let (id, tests) = (group.shape.id(), count(group.tests.len(), "test"));
        write!(
            out,
            "<p class=cause><a href=\"#filter={id}\">{tests}</a> {}</p>",
            Title(&group.shape)
        )?;
        write_change(out, &group.example)?;
    }
    if !summary.unexplained.is_empty() {
        let tests = count(summary.unexplained.len(), "test");
        writeln!(out, "<h3>No common cause explains {tests}</h3>")?;
    }
    for &test in summary.unexplained.iter().take(MOST_TESTS) {
        writeln!(out, "<p>{}</p>", Link(failures[test].record.suite_and_path().1))?;
    }
    writeln!(out, "</section>")
}

fn write_folders(out: &mut impl Write, judgement: &Judgement<'_>) -> io::Result<()> {
    // How many fail, and how many ran.
    let mut folders = BTreeMap::<_, (usize, usize)>::new();
    for Case { record, .. } in judgement.cases.iter().filter(|case| has_run(case.record.code)) {
        let (suite, path) = record.suite_and_path();
        let folder = path.rfind('/').map_or(suite, |end| &path[..=end]);
        let (failed, ran) = folders.entry(folder).or_default();
        (*failed, *ran) = (*failed + usize::from(record.code.is_failure()), *ran + 1);
    }
    let mut folders: Vec<_> = folders.into_iter().filter(|(_, (failed, _))| *failed > 0).collect();
    folders.sort_by_key(|&(_, (failed, _))| Reverse(failed));
    writeln!(out, "<section id=folders><h2>Folders <small>{}</small></h2>", folders.len())?;
    for &(folder, (failed, ran)) in folders.iter().take(MOST_FOLDERS) {
        writeln!(
            out,
            "<p><meter max={ran} value={failed}></meter><span>{}</span><i>{failed} of {ran} fail</i></p>",
            Link(folder)
        )?;
    }
    writeln!(out, "</section>")
}

/// A check above its output, with the words that differ marked.
pub(super) fn write_change(out: &mut impl Write, change: &Change) -> io::Result<()> {
    let place = location(&change.file.to_string_lossy(), Some(change.line));
    write!(out, "<pre class=change><small>{}</small>", Markup(&place))?;
    for (sign, tag, line) in [('-', "del", &change.old), ('+', "ins", &change.new)] {
        let Excerpt { text, marks, .. } = line;
        let mut position = text.len() - text.trim_start().len();
        if position < text.len() {
            write!(out, "\n{sign} ")?;
        }
        for mark in marks {
            let (start, end) = (mark.start.max(position), mark.end.max(position));
            let (before, marked) = (Markup(&text[position..start]), Markup(&text[start..end]));
            write!(out, "{before}<{tag}>{marked}</{tag}>")?;
            position = end;
        }
        write!(out, "{}", Markup(&text[position..]))?;
    }
    writeln!(out, "</pre>")
}

/// A cause with its id, and its quotations as code.
pub(super) struct Title<'a>(pub &'a Shape);

impl Display for Title<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.0.to_string().split('`').enumerate() {
            match index % 2 {
                0 => Markup(part).fmt(out)?,
                _ => write!(out, "<code>{}</code>", Markup(part))?,
            }
        }
        write!(out, " <small>{}</small>", self.0.id())
    }
}

/// Text that filters the page by itself.
struct Link<'a>(&'a str);

impl Display for Link<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = self.0.replace('%', "%25").replace('+', "%2B").replace('&', "%26");
        write!(out, "<a href=\"#filter={}\">{}</a>", Attribute(&query), Markup(self.0))
    }
}
