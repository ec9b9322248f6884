//! Renews the `CHECK-NOT`s that a change of wording has made harmless, or doubts the repair.
//!
//! When `ASSSUMED` becomes `ASSUMED`, a `CHECK: ASSSUMED` fails and is repaired, while a
//! `CHECK-NOT: ASSSUMED` passes, now and for good.

use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::evidence::{Doubt, Unsure};
use super::reword::Rewording;
use super::words::{Class, spans, tokens};
use super::{Edit, Proposal};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::pattern::PieceKind;
use crate::run::CheckRun;
use crate::search::{Search, Searcher};
use crate::source::{Source, Span};
use crate::triage::near::line_around;

pub(super) fn renew(proposal: &mut Proposal) {
    let (nots, phrases) = outdated(proposal);
    let spellings = new_spellings(proposal);
    for id in nots {
        let is_current = |edit: &Edit| phrases.iter().all(|it| !edit.text.contains_str(it));
        match respelt(proposal.run, id, &spellings).filter(is_current) {
            Some(edit) if proposal.moves.is_empty() => proposal.edits.push(edit),
            _ => proposal.doubts.push(Doubt::new(Unsure::OutdatedNot, proposal.run, id, None)),
        }
    }
    proposal.edits.sort_by_key(|edit| edit.range.start);
}

/// The words that are no longer printed, each with the one word that has always taken its place.
fn new_spellings(proposal: &Proposal) -> FxHashMap<Vec<u8>, Option<Vec<u8>>> {
    let (input, mut spellings) = (&proposal.run.input, FxHashMap::default());
    let is_wording = |text: &[u8]| {
        !text.is_empty() && text.iter().all(|&it| it.is_ascii_alphabetic() || it == b'_')
    };
    let rewordings = proposal.places.iter().filter_map(|place| place.rewording.as_ref());
    for hunk in rewordings.flat_map(|rewording| &rewording.hunks) {
        let (old, new) = (hunk.old.trim_ascii(), input[hunk.new].trim_ascii());
        let new = is_wording(new).then(|| new.to_vec());
        if is_wording(old) && !input.text().contains_str(old) {
            let known = spellings.entry(old.to_vec()).or_insert(new.clone());
            known.take_if(|known| Some(&*known) != new.as_ref());
        }
    }
    spellings
}

fn respelt(
    run: &CheckRun,
    id: DirectiveId,
    spellings: &FxHashMap<Vec<u8>, Option<Vec<u8>>>,
) -> Option<Edit> {
    let (directive, source) = (&run.checks[id], run.checks.source());
    directive.line()?;
    let range =
        source.original_offset(directive.text.start)..source.original_offset(directive.text.end);
    let old = &source.original_text()[range.clone()];
    let spelt = |token| spellings.get(token).and_then(Option::as_deref).unwrap_or(token);
    let new: Vec<_> = tokens(old).flat_map(spelt).copied().collect();
    (new != old).then(|| Edit::new(&run.checks, id, range, new))
}

/// The `CHECK-NOT`s that name old text, and that text.
fn outdated(proposal: &Proposal) -> (Vec<DirectiveId>, Vec<Vec<u8>>) {
    let (run, checks) = (proposal.run, &proposal.run.checks);
    let all = checks.implicit_directives().chain(checks.directives());
    let nots: Vec<_> = all.filter(|&id| checks[id].kind == DirectiveKind::Not).collect();
    let rewordings = proposal.places.iter().filter_map(|place| place.rewording.as_ref());
    let rewordings: Vec<_> = rewordings.filter(|_| !nots.is_empty()).collect();

    let mut phrases: Vec<_> =
        rewordings.iter().flat_map(|it| old_phrases(it, &run.input)).collect();
    phrases.sort_unstable();
    phrases.dedup();
    phrases.retain(|phrase| !run.input.text().contains_str(phrase));
    let names_old_phrase = |id: DirectiveId| {
        let pattern = checks.pattern(id);
        // In a regex too: `{{ASSSUMED|CYCLE}}`.
        let pieces = pattern
            .pieces
            .iter()
            .filter(|piece| matches!(piece.kind, PieceKind::Literal | PieceKind::Regex { .. }));
        pieces
            .into_iter()
            .any(|piece| phrases.iter().any(|it| pattern.source[piece.span].contains_str(it)))
    };

    let old_lines = rewordings.iter().map(|rewording| rewording.undone(&run.input, |_| true));
    let old_lines = Source::verbatim("", old_lines.collect::<Vec<_>>().join(&b'\n'));
    let cancel = AtomicBool::new(false);
    let mut searchers =
        [&old_lines, &*run.input].map(|text| (Searcher::new(checks, text, &cancel), text.whole()));
    let mut matched_only_old = |id: DirectiveId| {
        let is_found = searchers.each_mut().map(|(searcher, whole)| {
            matches!(searcher.find(id, *whole, &checks.initial_values), Ok(Search::Found(_)))
        });
        is_found == [true, false]
    };
    let outdated = nots.into_iter().filter(|&id| names_old_phrase(id) || matched_only_old(id));
    (outdated.collect(), phrases)
}

/// The words that a pattern has lost, and each old stretch with the word before and after it.
fn old_phrases(rewording: &Rewording, input: &Source) -> Vec<Vec<u8>> {
    const SHORTEST_WORD: usize = 3;
    let is_telling = |word: &&[u8]| word.len() >= SHORTEST_WORD && Class::of(word) != Class::Number;
    let lost = rewording.lost_words(input).into_iter().filter(is_telling).map(Vec::from);
    let in_context = rewording.hunks.iter().filter_map(|hunk| {
        let line = line_around(input, hunk.new.start);
        let head = &input[Span::new(line.start, hunk.new.start)];
        let tail = &input[Span::new(hunk.new.end, line.end)];
        let is_word = |text: &[u8], span: &Span| Class::of(&text[span.range()]).is_wordlike();
        let before = spans(head).filter(|span| is_word(head, span)).last()?;
        let after = spans(tail).find(|span| is_word(tail, span))?;
        Some([&head[before.start..], &hunk.old, &tail[..after.end]].concat())
    });
    lost.chain(in_context).collect()
}
