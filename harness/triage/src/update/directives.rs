//! Rewrites the directives of a test that was written by hand, for all of its RUN lines at once.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wavelit_filecheck::CheckRun;
use wavelit_filecheck::triage::repair::{Proposal, propose};
use wavelit_filecheck::triage::{check_text, recheck};

use super::draft::{Draft, Home};
use super::merge::merged;
use super::{Reason, Remark, written};
use crate::{Call, Trial};

/// What one call of FileCheck wants of its check file.
pub(super) struct Claim<'a> {
    pub call: &'a Call,
    pub proposal: Proposal<'a>,
    /// The text that the call will read, with the edits of all calls.
    pub edited: Vec<u8>,
    /// The checked-in file, and what must be added to a line of the call's to get one of it.
    file: PathBuf,
    shift: isize,
}

impl Claim<'_> {
    /// A remark about the file that the call read as one about the checked-in file.
    pub fn locate(&self, remark: Remark) -> Remark {
        let line = remark.line.map(|line| line.saturating_add_signed(self.shift));
        Remark { file: self.file.clone(), line: line.or(self.call.run_line), ..remark }
    }
}

/// For each call of `trial`, the same call under the old tools.
pub(super) fn old_runs(trial: &Trial, before: Option<&Trial>) -> Vec<Option<CheckRun>> {
    let old_run = |(index, call): (usize, &Call)| {
        let is_on_line = |other: &&Call| other.run_line == call.run_line;
        let ordinal = trial.calls[..index].iter().filter(is_on_line).count();
        let old = &before?.calls.iter().filter(is_on_line).nth(ordinal)?.run;
        let text = check_text(&call.run);
        if check_text(old) == text { Some(old.clone()) } else { recheck(old, text.to_vec()) }
    };
    trial.calls.iter().enumerate().map(old_run).collect()
}

/// Edits the draft, and returns the claims that the rule is to check.
pub(super) fn rewrite<'a>(
    draft: &mut Draft,
    trial: &'a Trial,
    old_runs: &'a [Option<CheckRun>],
) -> Result<Vec<Claim<'a>>, Remark> {
    let mut by_home: BTreeMap<Home, Vec<Claim>> = BTreeMap::new();
    for (call, old) in trial.calls.iter().zip(old_runs) {
        let read = check_text(&call.run);
        // `split-file --leading-lines` puts empty lines first.
        let home = draft.home(&call.file, trial).filter(|home| {
            read.strip_suffix(draft.text(home)).is_some_and(|start| start.trim_ascii().is_empty())
        });
        let Some(home) = home else {
            if call.run.passed() {
                continue;
            }
            let remark = Remark::new(Reason::NotCheckedIn, draft.subject.file());
            return Err(
                Remark { line: call.run_line, ..remark }.with("the test makes its own check file")
            );
        };
        let (file, lines_before) = draft.place(&home);
        let padding = read[..read.len() - draft.text(&home).len()].iter().filter(|&&b| b == b'\n');
        let shift = lines_before.cast_signed() - padding.count().cast_signed();
        let proposal = propose(&call.run, old.as_ref()).map_err(|refusal| {
            let line = refusal.line.map(|line| line.saturating_add_signed(shift));
            Remark { line: line.or(call.run_line), ..Remark::of_refusal(refusal, file) }
        })?;
        let claim = Claim { call, proposal, edited: Vec::new(), file: file.to_owned(), shift };
        by_home.entry(home).or_default().push(claim);
    }

    let (commands, mut all) = (written::commands(draft.test_text()), Vec::new());
    for (home, mut claims) in by_home {
        let length = draft.text(&home).len();
        let text = merged(draft.text(&home), &claims, &commands)?;
        for claim in &mut claims {
            let read = check_text(&claim.call.run);
            claim.edited = [&read[..read.len() - length], &text].concat();
        }
        draft.replace(&home, &text);
        all.extend(claims);
    }
    Ok(all)
}
