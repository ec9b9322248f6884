//! Which repairs are taken, and writing those.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;
use wavelit_triage::causes::{self, Change, Shape, Summary};
use wavelit_triage::update::{Outcome, Reason, Remark, Repair, Rewrite};

use crate::files::{self, Placement};
use crate::run::Interrupted;

pub struct Review<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Of the changes of every repair, taken or not. Its tests are the entries.
    pub summary: Summary,
    pub is_written: bool,
}

/// One test.
pub struct Entry<'a> {
    pub test: &'a Path,
    pub outcome: Outcome,
    pub changes: Vec<Change>,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Repaired,
    Guessed,
    /// Its repair has a cause that was not chosen.
    NotChosen,
    Refused,
    Current,
    Unsupported,
}

pub struct Choice<'a> {
    pub causes: &'a [String],
    pub takes_guesses: bool,
}

impl<'a> Entry<'a> {
    pub fn new(test: &'a Path, outcome: Outcome) -> Self {
        let status = match &outcome {
            Outcome::Current => Status::Current,
            Outcome::Unsupported => Status::Unsupported,
            Outcome::Repaired(repair) if repair.doubts.is_empty() => Status::Repaired,
            Outcome::Repaired(_) => Status::Guessed,
            Outcome::Refused(_) => Status::Refused,
        };
        Self { test, outcome, changes: Vec::new(), status }
    }

    pub fn repair(&self) -> Option<&Repair> {
        match &self.outcome {
            Outcome::Repaired(repair) => Some(repair),
            _ => None,
        }
    }

    /// Why it is refused, or why its repair is a guess.
    pub fn objections(&self) -> &[Remark] {
        match &self.outcome {
            Outcome::Repaired(repair) => &repair.doubts,
            Outcome::Refused(remark) => std::slice::from_ref(remark),
            _ => &[],
        }
    }

    pub fn files(&self) -> &[Rewrite] {
        self.repair().map_or(&[], |repair| &repair.files)
    }
}

impl<'a> Review<'a> {
    pub fn new(mut entries: Vec<Entry<'a>>, choice: &Choice) -> anyhow::Result<Self> {
        entries.par_iter_mut().for_each(|entry| {
            let changes = |Rewrite { path, old, new }: &Rewrite| {
                causes::of_texts(path, &old.to_str_lossy(), &new.to_str_lossy())
            };
            entry.changes = entry.files().iter().flat_map(changes).collect();
        });
        let summary = Summary::of(&entries.iter().map(|it| &it.changes[..]).collect::<Vec<_>>());
        let chosen = choice.shapes(&summary)?;
        for entry in entries.iter_mut().filter(|entry| entry.repair().is_some()) {
            let is_chosen = |change: &Change| chosen.contains(&change.shape);
            let has_only_chosen = !entry.changes.is_empty() && entry.changes.iter().all(is_chosen);
            if !choice.causes.is_empty() && !has_only_chosen {
                entry.status = Status::NotChosen;
            } else if choice.takes_guesses {
                entry.status = Status::Repaired;
            }
        }
        Ok(Self { entries, summary, is_written: false })
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(move |entry| entry.status == status)
    }

    /// The files of the repairs that are taken, each once.
    pub fn taken(&self) -> impl Iterator<Item = &Rewrite> {
        let mut seen = BTreeSet::new();
        self.with(Status::Repaired)
            .flat_map(Entry::files)
            .filter(move |file| seen.insert(&file.path))
    }

    /// Whether some test has run, and none is left failing.
    pub fn is_complete(&self) -> bool {
        let fine = self.with(Status::Repaired).count() + self.with(Status::Current).count();
        fine > 0 && fine + self.with(Status::Unsupported).count() == self.entries.len()
    }

    /// Replaces each file at once, so that whatever stops this leaves it old or new.
    pub fn write(
        &mut self,
        check_signals: impl Fn() -> Result<(), Interrupted>,
    ) -> Result<(), Interrupted> {
        for entry in self.entries.iter_mut().filter(|entry| entry.status == Status::Repaired) {
            check_signals()?;
            if let Err(error) = write(entry.files()) {
                let remark =
                    Remark::new(Reason::CannotWrite, entry.test).with(format!("{error:#}"));
                (entry.outcome, entry.status) = (Outcome::Refused(remark), Status::Refused);
            }
        }
        self.is_written = true;
        Ok(())
    }
}

fn write(rewrites: &[Rewrite]) -> anyhow::Result<()> {
    for Rewrite { path, old, new } in rewrites {
        let now = files::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(now == *old || now == *new, "{} was edited in the meantime", path.display());
    }
    for Rewrite { path, new, .. } in rewrites {
        files::write(path, Placement::ReplaceDurably, |file| file.write_all(new))?;
    }
    Ok(())
}

impl Choice<'_> {
    fn shapes(&self, summary: &Summary) -> anyhow::Result<BTreeSet<Shape>> {
        let all = || summary.groups.iter().map(|group| &group.shape);
        let mut chosen = BTreeSet::new();
        for wanted in self.causes {
            let ids: Vec<_> = wanted.split(',').collect();
            let mut found: Vec<_> = all().filter(|shape| ids.contains(&&*shape.id())).collect();
            if found.len() < ids.len() {
                found = all().filter(|shape| shape.to_string().contains(wanted)).collect();
            }
            ensure!(
                !wanted.is_empty() && (!found.is_empty() || summary.groups.is_empty()),
                "--cause: no repair has the cause `{wanted}`; --verbose lists those there are"
            );
            chosen.extend(found.into_iter().cloned());
        }
        Ok(chosen)
    }
}
