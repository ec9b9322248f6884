//! Every directive of a failed run that does not match, where FileCheck names one for each block.
//!
//! Baselines of format 2 store the answer, so **the rule must not change**: any other answer turns
//! users' gates red. docs/baselines.md states it, and `tests.rs` has a case for each clause. That
//! is why nothing here uses `triage`, whose explanations are free to improve.
//!
//! Not a stable interface.

mod block;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::check_file::{CheckFile, DirectiveId, DirectiveKind, Origin};
use crate::limits::{Cancelled, Stop};
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::{Source, Span};
use crate::variables::Values;

/// How a directive fails to match. Of two that one directive can have, the later is the worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Miss {
    /// It uses a variable that has no value, and is otherwise right.
    KnockOn,
    /// It matches in its turn, but too many lines after the match before it.
    Shifted,
    /// It matches in its block, but not in its turn.
    Misplaced,
    /// It would match in its block if its variables had other values.
    OtherValues,
    /// It matches nowhere in its block.
    Missing,
    /// It is a `CHECK-NOT`, and matches.
    Forbidden,
}

/// A line by what it says, which edits of other lines do not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    /// The text, with single blanks.
    pub text: String,
    /// How many lines with that text come before it.
    pub twins_before: u32,
}

/// Names lines in turn, counting those that are equal.
#[derive(Default)]
pub struct Namer(FxHashMap<String, u32>);

impl Namer {
    /// The name of the next line.
    pub fn name(&mut self, line: &str) -> Name {
        let text = line.split_whitespace().collect::<Vec<_>>().join(" ");
        let seen = self.0.entry(text.clone()).or_default();
        *seen += 1;
        Name { text, twins_before: *seen - 1 }
    }
}

/// A directive that does not match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmatched {
    /// The label above it, among the file's labels. A label is its own.
    pub label: Option<Name>,
    /// The directive from its prefix on, among those below that label.
    pub directive: Name,
    /// Its line in the check file, unless an option gave it.
    pub line: Option<usize>,
    /// How it fails.
    pub miss: Miss,
    /// By how many lines it is shifted, on how many it is forbidden, or how many matches it lacks.
    pub times: u32,
}

/// The directives of `run` that do not match, in the order of the check file.
pub fn unmatched(run: &CheckRun, cancel: &AtomicBool) -> Result<Vec<Unmatched>, Cancelled> {
    let (checks, input) = (run.checks(), run.input());
    let mut census = Census {
        checks,
        input,
        searcher: Searcher::new(checks, input, cancel),
        values: checks.initial_values.clone(),
        label: None,
        misses: BTreeMap::new(),
    };
    census.take()?;
    Ok(named(checks, &census.misses))
}

/// By label and directive. An implicit `CHECK-NOT` can be there under several labels.
type Misses = BTreeMap<(Option<DirectiveId>, DirectiveId), (Miss, u32)>;

struct Census<'a> {
    checks: &'a CheckFile,
    input: &'a Source,
    searcher: Searcher<'a>,
    values: Values,
    /// The last label that was passed, found or not.
    label: Option<DirectiveId>,
    misses: Misses,
}

/// A label that the input has.
#[derive(Clone, Copy)]
struct Boundary {
    /// Its position among the written directives.
    index: usize,
    label: DirectiveId,
    found: Span,
}

impl Census<'_> {
    fn take(&mut self) -> Result<(), Cancelled> {
        let directives: Vec<_> = self.checks.directives().collect();
        let boundaries = self.find_labels(&directives)?;
        let (mut first, mut start) = (0, 0);
        for position in 0..=boundaries.len() {
            let later = &boundaries[position..];
            let last = later.first().map_or(directives.len(), |next| next.index);
            let closing = later.iter().find(|boundary| boundary.found.start >= start);
            block::check(self, &directives[first..last], start, closing)?;
            if let Some(next) = later.first() {
                self.pass_label(next.label);
                (first, start) = (next.index + 1, next.found.end);
            }
        }
        Ok(())
    }

    fn find_labels(&mut self, directives: &[DirectiveId]) -> Result<Vec<Boundary>, Cancelled> {
        let (whole, mut boundaries) = (self.input.whole(), Vec::<Boundary>::new());
        for (index, &label) in directives.iter().enumerate() {
            if self.checks[label].kind != DirectiveKind::Label {
                continue;
            }
            let start = boundaries.last().map_or(0, |previous| previous.found.end);
            let mut found = self.find(label, Span::new(start, whole.end))?;
            if found.is_none() {
                found = self.find(label, whole)?;
                self.note(label, if found.is_some() { Miss::Misplaced } else { Miss::Missing }, 1);
            }
            boundaries.extend(found.map(|found| Boundary { index, label, found }));
        }
        Ok(boundaries)
    }

    fn pass_label(&mut self, label: DirectiveId) {
        self.label = Some(label);
        if self.checks.options.enable_var_scope {
            self.values.forget_locals(&self.checks.variables);
        }
    }

    /// The first match in `range`. A variable that has no value stands for any text on one line.
    fn find(&mut self, id: DirectiveId, range: Span) -> Result<Option<Span>, Cancelled> {
        found(match self.lacks_value(id) {
            true => self.searcher.find_loosely(id, range, &self.values),
            false => self.searcher.find(id, range, &self.values),
        })
    }

    /// Gives the variables what the last search captured.
    fn keep_captures(&mut self) {
        self.values.bind(self.searcher.bindings());
    }

    fn lacks_value(&self, id: DirectiveId) -> bool {
        let mut used = self.checks.pattern(id).pieces.iter().flat_map(|piece| piece.uses());
        used.any(|variable| self.values.get(variable).is_none())
    }

    /// Notes a directive that has no place in `block`, and forgets what it should have captured.
    fn give_up(&mut self, id: DirectiveId, block: Span) -> Result<(), Cancelled> {
        let (checks, given) = (self.checks, &self.checks.initial_values);
        let pieces = checks.pattern(id).pieces;
        let has_variables = pieces.iter().any(|piece| piece.uses().next().is_some());
        let miss = if self.find(id, block)?.is_some() {
            Miss::Misplaced
        } else if has_variables && found(self.searcher.find_loosely(id, block, given))?.is_some() {
            Miss::OtherValues
        } else {
            Miss::Missing
        };
        self.note(id, miss, checks[id].count);
        for (variable, _) in pieces.iter().filter_map(|piece| piece.definition()) {
            self.values.take(variable);
        }
        Ok(())
    }

    /// Keeps the worse of two misses. Forbidden lines add up.
    fn note(&mut self, id: DirectiveId, miss: Miss, times: u32) {
        let is_label = self.checks[id].kind == DirectiveKind::Label;
        let label = if is_label { Some(id) } else { self.label };
        let noted = self.misses.entry((label, id)).or_insert((miss, 0));
        *noted = match (noted.0, miss) {
            (Miss::Forbidden, Miss::Forbidden) => (miss, noted.1.saturating_add(times)),
            _ => (miss, times).max(*noted),
        };
    }
}

/// A search that passes a limit has found nothing.
fn found(search: Result<Search, Stop>) -> Result<Option<Span>, Cancelled> {
    match search {
        Ok(Search::Found(span)) => Ok(Some(span)),
        Err(Stop::Cancelled) => Err(Cancelled),
        _ => Ok(None),
    }
}

fn named(checks: &CheckFile, misses: &Misses) -> Vec<Unmatched> {
    let (mut labels, mut others) = (Namer::default(), Namer::default());
    let mut names = Vec::new();
    for id in checks.implicit_directives().chain(checks.directives()) {
        let (directive, source) = (&checks[id], checks.source_of(id));
        let span = if directive.origin == Origin::File { directive.span() } else { source.whole() };
        let text = source[span].to_str_lossy();
        names.push(if directive.kind == DirectiveKind::Label {
            others = Namer::default();
            labels.name(&text)
        } else {
            others.name(&text)
        });
    }
    let describe = |(&(label, id), &(miss, times)): (&(Option<DirectiveId>, DirectiveId), _)| {
        let (label, directive) = (label.map(|id| names[id.index()].clone()), &names[id.index()]);
        Unmatched { label, directive: directive.clone(), line: checks[id].line(), miss, times }
    };
    misses.iter().map(describe).collect()
}
