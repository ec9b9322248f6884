//! Rewrites the directives of one check file for a changed output, without checking less.
//!
//! [`propose`] finds each directive's line (`locate`; with the old output `trace`, `follow` and
//! `reorder`), lays the pattern against it (`fit`), writes the new pattern (`reword`, `spell`) and says how
//! sure that is (`evidence`, `forbidden`). None of that is trusted: [`Proposal::verify`] matches
//! the edited file as FileCheck does, and holds it to the `rule`.

mod evidence;
mod fit;
mod follow;
mod forbidden;
mod locate;
mod refusal;
mod reorder;
mod reword;
mod rule;
mod spell;
mod trace;
mod words;

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

pub use self::evidence::{Doubt, Unsure};
pub use self::refusal::{Reason, Refusal};
use self::reword::Rewording;
use crate::check_file::{CheckFile, DirectiveId};
use crate::run::CheckRun;

/// The edits that one call of FileCheck needs, and what they are meant to achieve.
pub struct Proposal<'a> {
    run: &'a CheckRun,
    before: Option<&'a CheckRun>,
    places: Vec<Place>,
    /// For each directive that makes way for another, that one.
    moves: FxHashMap<DirectiveId, DirectiveId>,
    /// In the order of the file.
    pub edits: Vec<Edit>,
    /// Why the edits may be wrong though they pass. With none, they rest on evidence.
    pub doubts: Vec<Doubt>,
    /// The changes of wording that do rest on evidence, as in [`Doubt::change`].
    pub proven: Vec<String>,
}

/// New text for some bytes of a check file as it is saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The line of the directive that is rewritten, or before which directives are inserted.
    pub line: usize,
    /// That directive's prefix, and where it starts.
    pub prefix: String,
    pub prefix_start: usize,
    /// Empty for an insertion.
    pub range: Range<usize>,
    pub text: Vec<u8>,
    /// Whether it puts whole lines in another order, from that directive's on.
    pub is_move: bool,
}

impl Edit {
    fn new(checks: &CheckFile, id: DirectiveId, range: Range<usize>, text: Vec<u8>) -> Self {
        let (directive, source) = (&checks[id], checks.source());
        let prefix = source[directive.prefix].to_str_lossy().into_owned();
        let prefix_start = source.original_offset(directive.prefix.start);
        Self { line: directive.line, prefix, prefix_start, range, text, is_move: false }
    }

    /// The same edit of a text that lacks so many of the file's first bytes.
    pub fn moved_back(&self, length: usize) -> Self {
        let range = self.range.start - length..self.range.end - length;
        Self { range, prefix_start: self.prefix_start - length, ..self.clone() }
    }
}

/// The line of the output that a directive, or one repetition of it, is to match.
struct Place {
    directive: DirectiveId,
    repetition: u32,
    line: usize,
    /// The lines just before that one which get a new `-NEXT` or `-EMPTY` each.
    inserted: usize,
    /// Set unless its pattern matches there as it is.
    rewording: Option<Rewording>,
}

/// Works out the edits that make `run` pass. `before` is the same call with the old tools.
pub fn propose<'a>(
    run: &'a CheckRun,
    before: Option<&'a CheckRun>,
) -> Result<Proposal<'a>, Refusal> {
    let is_usable = |old: &&CheckRun| {
        old.passed()
            && old.checks.source().text() == run.checks.source().text()
            && old.checks.directives.len() == run.checks.directives.len()
    };
    let before = before.filter(is_usable);
    let (places, moves, edits, doubts, proven) = Default::default();
    let mut proposal = Proposal { run, before, places, moves, edits, doubts, proven };
    if run.passed() {
        proposal.places = locate::as_matched(run);
        return Ok(proposal);
    }
    locate::place_all(&mut proposal)?;
    if before.is_none() {
        evidence::weigh(&mut proposal)?;
    }
    forbidden::renew(&mut proposal);
    Ok(proposal)
}

impl Proposal<'_> {
    /// The prefixes that the call reads.
    pub fn prefixes(&self) -> Vec<&str> {
        self.run.checks.options.effective_check_prefixes()
    }
}

/// Makes edits that are in order and do not overlap.
pub fn apply<'a>(text: &[u8], edits: impl IntoIterator<Item = &'a Edit>) -> Vec<u8> {
    let (mut edited, mut position) = (Vec::with_capacity(text.len()), 0);
    for edit in edits {
        edited.extend_from_slice(&text[position..edit.range.start]);
        edited.extend_from_slice(&edit.text);
        position = edit.range.end;
    }
    edited.extend_from_slice(&text[position..]);
    edited
}
