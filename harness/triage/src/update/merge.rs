//! Makes one text of the edits that several RUN lines want.
//!
//! Where they want different things of a directive that they share, each gets a copy under a prefix
//! that it has already, as the author would have written it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;
use wavelit_filecheck::triage::check_text;
use wavelit_filecheck::triage::repair::{self, Edit, apply};

use super::directives::Claim;
use super::written::prefix_sets;
use super::{Reason, Remark};

/// What each call wants of one directive. Calls are known by their places among the claims.
type Wishes = BTreeMap<usize, Vec<Edit>>;

/// `text` with the edits of all claims. `commands` are the test's RUN lines, as written.
pub(super) fn merged(
    text: &[u8],
    claims: &[Claim],
    commands: &[String],
) -> Result<Vec<u8>, Remark> {
    let mut by_directive: BTreeMap<usize, Wishes> = BTreeMap::new();
    for (index, claim) in claims.iter().enumerate() {
        let padding = check_text(&claim.call.run).len() - text.len();
        for edit in &claim.proposal.edits {
            let edit = edit.moved_back(padding);
            by_directive.entry(edit.prefix_start).or_default().entry(index).or_default().push(edit);
        }
    }
    let mut all: Vec<Edit> = Vec::new();
    for mut wishes in by_directive.into_values() {
        let Some((&index, [first, ..])) = wishes.iter().next().map(|it| (it.0, &it.1[..])) else {
            continue;
        };
        let (claim, first) = (&claims[index], first.clone());
        for reader in readers(claims, &first.prefix) {
            wishes.entry(reader).or_default();
        }
        let is_same = |a: &Edit, b: &Edit| (&a.range, &a.text) == (&b.range, &b.text);
        let own = &wishes[&index];
        let is_agreed = wishes.values().all(|other| {
            other.len() == own.len() && other.iter().zip(own).all(|(a, b)| is_same(a, b))
        });
        let edits = if is_agreed {
            Some(own.clone())
        } else {
            split(text, &first, &wishes, claims, commands)
        };
        let is_apart = |edits: &Vec<Edit>| {
            all.last().is_none_or(|last| last.range.end <= edits[0].range.start)
        };
        let Some(edits) = edits.filter(is_apart) else {
            let reason = Reason::Directive(repair::Reason::Disagreement);
            return Err(claim.locate(Remark::new(reason, &claim.call.file).at(first.line)));
        };
        all.extend(edits);
    }
    Ok(apply(text, &all))
}

fn readers(claims: &[Claim], prefix: &str) -> BTreeSet<usize> {
    (0..claims.len()).filter(|&index| claims[index].proposal.prefixes().contains(&prefix)).collect()
}

/// The edit that gives each call its own copy of a directive's line, if there are prefixes for that.
fn split(
    text: &[u8],
    edit: &Edit,
    wishes: &Wishes,
    claims: &[Claim],
    commands: &[String],
) -> Option<Vec<Edit>> {
    let start = text[..edit.prefix_start].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let line = start..start + text[start..].find_byte(b'\n')? + 1;
    let is_comment = !text[start..edit.prefix_start].iter().any(u8::is_ascii_alphanumeric);
    // A FileCheck that did not run here, or ran under `not`, must neither gain nor lose a line.
    let is_known = |prefix: &&str| {
        let sets = commands.iter().flat_map(|command| prefix_sets(command));
        sets.filter(|set| set.contains(prefix)).count() == readers(claims, prefix).len()
    };
    if !is_comment || !is_known(&edit.prefix.as_str()) {
        return None;
    }
    let mut prefixes: Vec<_> =
        claims.iter().flat_map(|claim| claim.proposal.prefixes()).filter(is_known).collect();
    prefixes.sort_by_cached_key(|prefix| std::cmp::Reverse(readers(claims, prefix).len()));

    let (mut waiting, mut copies) =
        (wishes.keys().copied().collect::<BTreeSet<_>>(), BTreeMap::new());
    for prefix in prefixes {
        let readers = readers(claims, prefix);
        if readers.is_subset(&waiting) {
            let wanted =
                readers.iter().map(|reader| copy(text, &line, edit, &wishes[reader], prefix));
            if let Ok([copy]) = <[_; 1]>::try_from(Vec::from_iter(wanted.collect::<BTreeSet<_>>()))
            {
                waiting.retain(|call| !readers.contains(call));
                copies.insert(readers, copy);
            }
        }
    }
    let text = copies.into_values().flatten().collect();
    waiting.is_empty().then(|| vec![Edit { range: line, text, ..edit.clone() }])
}

/// The line of a directive with one call's edits, under another prefix.
fn copy(
    text: &[u8],
    line: &Range<usize>,
    directive: &Edit,
    edits: &[Edit],
    prefix: &str,
) -> Vec<u8> {
    let within = |edit: &Edit| Edit {
        range: edit.range.start - line.start..edit.range.end - line.start,
        ..edit.clone()
    };
    let edited = apply(&text[line.clone()], &edits.iter().map(within).collect::<Vec<_>>());
    edited
        .lines_with_terminator()
        .flat_map(|line| line.replacen(&directive.prefix, prefix, 1))
        .collect()
}
