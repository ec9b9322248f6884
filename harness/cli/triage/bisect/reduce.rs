//! `--reduce`: removes whole functions and their checks, while the first failure stays as it is.

use std::io::Write;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use bstr::ByteSlice;
use wavelit_filecheck::triage::{Fault, minimize};

use super::Culprit;
use super::outline::{Outline, symbol};

use crate::files::{self, Placement};
use crate::triage::session::Session;

/// A test that was written, with how much it has of the original.
pub struct Reduction {
    pub file: PathBuf,
    pub functions: (usize, usize),
    pub lines: (usize, usize),
}

struct Reducer<'a> {
    session: &'a Session,
    culprits: &'a [Culprit],
    outline: Outline<'a>,
    /// Which lines are still there.
    kept: Vec<bool>,
}

/// Reduces the session's one test, whose problems are `culprits`.
pub fn reduce(session: &Session, culprits: &[Culprit], target: &Path) -> anyhow::Result<Reduction> {
    let test = session.file(0);
    if target
        .canonicalize()
        .is_ok_and(|target| test.canonicalize().is_ok_and(|test| test == target))
    {
        bail!("--reduce would overwrite the test itself; name another file");
    }
    let text = files::read(test).with_context(|| format!("cannot read {}", test.display()))?;
    let outline = Outline::new(&text);
    let mut reducer = Reducer { session, culprits, kept: vec![true; outline.lines.len()], outline };
    if !reducer.fails_alike(&reducer.kept)? {
        bail!(
            "a copy of {} does not fail in the same way, so it cannot be reduced",
            test.display()
        );
    }

    reducer.drop_all_possible(reducer.functions())?;
    if reducer.functions().len() > 1 {
        // Checks that no label ties to a function can hold on to any of them.
        reducer.drop_all_possible(reducer.loose_comments())?;
        reducer.drop_all_possible(reducer.functions())?;
    }
    reducer.drop_all_possible(reducer.unused_declarations())?;

    let reduced = reducer.text(&reducer.kept);
    files::write(target, Placement::Replace, |file| file.write_all(&reduced))?;
    Ok(Reduction {
        file: target.to_owned(),
        functions: (reducer.functions().len(), reducer.outline.functions),
        lines: (reduced.lines().count(), reducer.kept.len()),
    })
}

impl Reducer<'_> {
    /// Drops as many as it can of some sets of lines.
    fn drop_all_possible(&mut self, sets: Vec<Vec<usize>>) -> anyhow::Result<()> {
        let keeping = |chosen: &[&Vec<usize>]| {
            let mut kept = self.kept.clone();
            sets.iter().flatten().for_each(|&line| kept[line] = false);
            chosen.iter().copied().flatten().for_each(|&line| kept[line] = true);
            kept
        };
        let mut trouble = None;
        let needed = minimize(sets.iter().collect(), |chosen| {
            self.fails_alike(&keeping(chosen))
                .map_err(|error| trouble = Some(error))
                .unwrap_or(false)
        });
        self.kept = keeping(&needed);
        trouble.map_or(Ok(()), Err)
    }

    /// Whether the first problem is still there, and none is new.
    fn fails_alike(&self, kept: &[bool]) -> anyhow::Result<bool> {
        let is_alike = |a: &Fault, b: &Fault| {
            (a.cause, &a.directive.text, &a.changes) == (b.cause, &b.directive.text, &b.changes)
        };
        let problems = self.session.run_edited(0, &self.text(kept))?.problems();
        let is_known =
            |fault| self.culprits.iter().any(|known| is_alike(&known.problem.fault, fault));
        Ok(problems.iter().any(|problem| is_alike(&problem.fault, &self.culprits[0].problem.fault))
            && problems.iter().all(|problem| is_known(&problem.fault)))
    }

    fn text(&self, kept: &[bool]) -> Vec<u8> {
        let mut lines: Vec<_> = self
            .outline
            .lines
            .iter()
            .zip(kept)
            .filter(|(_, kept)| **kept)
            .map(|(line, _)| line.text)
            .collect();
        if lines.len() < kept.len() {
            lines.dedup_by(|a, b| a.trim_ascii().is_empty() && b.trim_ascii().is_empty());
        }
        lines.concat()
    }

    fn remaining(&self) -> impl Iterator<Item = usize> {
        (0..self.kept.len()).filter(|&line| self.kept[line])
    }

    /// The lines of each function that is still there.
    fn functions(&self) -> Vec<Vec<usize>> {
        let mut sets = vec![Vec::new(); self.outline.functions];
        for line in self.remaining() {
            self.outline.lines[line].function.inspect(|&function| sets[function].push(line));
        }
        sets.retain(|lines| !lines.is_empty());
        sets
    }

    fn loose_comments(&self) -> Vec<Vec<usize>> {
        self.remaining()
            .filter(|&line| self.outline.lines[line].is_loose_comment)
            .map(|line| vec![line])
            .collect()
    }

    fn unused_declarations(&self) -> Vec<Vec<usize>> {
        let text = self.text(&self.kept);
        let is_unused = |line: &[u8]| {
            line.trim_ascii_start().starts_with(b"declare ")
                && symbol(line).is_some_and(|name| text.find_iter(name).nth(1).is_none())
        };
        self.remaining()
            .filter(|&line| is_unused(self.outline.lines[line].text))
            .map(|line| vec![line])
            .collect()
    }
}
