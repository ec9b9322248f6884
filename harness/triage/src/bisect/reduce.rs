//! `--reduce`: removes whole functions and their checks, while the first failure stays as it is.

use bstr::ByteSlice;
use wavelit_filecheck::triage::{Fault, minimize};

use super::Culprit;
use crate::causes::findings;
use crate::outline::{Outline, symbols};
use crate::{FileError, Subject};

/// A smaller test, with how much it has of the original.
pub struct Reduction {
    pub text: Vec<u8>,
    pub functions: (usize, usize),
    pub lines: (usize, usize),
}

struct Reducer<'a> {
    subject: Subject<'a>,
    culprits: &'a [Culprit],
    outline: Outline<'a>,
    /// Which lines are still there.
    kept: Vec<bool>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReduceError {
    #[error("a copy of it does not fail in the same way, so it cannot be reduced")]
    Irreproducible,
    #[error(transparent)]
    File(#[from] FileError),
}

/// Reduces a test whose problems are `culprits`.
pub fn reduce(subject: Subject, culprits: &[Culprit]) -> Result<Reduction, ReduceError> {
    let text = subject.read()?;
    let outline = Outline::new(&text);
    let mut reducer = Reducer { subject, culprits, kept: vec![true; outline.lines.len()], outline };
    if !reducer.fails_alike(&reducer.kept)? {
        return Err(ReduceError::Irreproducible);
    }

    reducer.drop_all_possible(reducer.functions())?;
    if reducer.functions().len() > 1 {
        // Checks that no label ties to a function can hold on to any of them.
        reducer.drop_all_possible(reducer.loose_comments())?;
        reducer.drop_all_possible(reducer.functions())?;
    }
    reducer.drop_all_possible(reducer.unused_declarations())?;

    let reduced = reducer.text(&reducer.kept);
    Ok(Reduction {
        functions: (reducer.functions().len(), reducer.outline.functions.len()),
        lines: (reduced.lines().count(), reducer.kept.len()),
        text: reduced,
    })
}

impl Reducer<'_> {
    /// Drops as many as it can of some sets of lines.
    fn drop_all_possible(&mut self, sets: Vec<Vec<usize>>) -> Result<(), FileError> {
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
    fn fails_alike(&self, kept: &[bool]) -> Result<bool, FileError> {
        let is_alike = |a: &Fault, b: &Fault| {
            (a.cause, &a.directive.text, &a.changes) == (b.cause, &b.directive.text, &b.changes)
        };
        let findings = findings(&self.subject.run_edited(&self.text(kept))?);
        let mut faults = findings.iter().map(|finding| &finding.problem.fault);
        let is_known =
            |fault| self.culprits.iter().any(|known| is_alike(&known.finding.problem.fault, fault));
        let first = &self.culprits[0].finding.problem.fault;
        Ok(faults.clone().any(|fault| is_alike(fault, first)) && faults.all(is_known))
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
        let mut sets = vec![Vec::new(); self.outline.functions.len()];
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
                && symbols(line).next().is_some_and(|name| text.find_iter(name).nth(1).is_none())
        };
        self.remaining()
            .filter(|&line| is_unused(self.outline.lines[line].text))
            .map(|line| vec![line])
            .collect()
    }
}
