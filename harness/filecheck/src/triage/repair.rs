//! Turns the words that differ into edits of the check file, unless that would check less.

use std::ops::Range;

use bstr::ByteSlice;

use super::Cause;
use super::near::{Comparison, Part, PartKind, line_around, token_end};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::pattern::Shape;
use crate::run::CheckRun;
use crate::source::{Span, is_blank};

/// A line that is less similar than this may be some other line than the one that was meant.
const LEAST_SIMILARITY: u32 = 55;
/// The same for a directive that can only be about one line.
const LEAST_SIMILARITY_IF_PINNED: u32 = 40;

/// New text for some bytes of a check file as it is saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: Vec<u8>,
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

/// Why a fault of this kind is not repaired.
pub(super) fn obstacle(cause: Cause) -> &'static str {
    match cause {
        Cause::TextChanged => "no line of the output is clearly the one that it means",
        Cause::LineMissing | Cause::Consumed => {
            "the output has no line left for it, and deleting it would check less"
        }
        Cause::ExtraLine | Cause::WrongLine => "letting it match on another line would check less",
        Cause::OutOfOrder => "only moving directives would make it pass",
        Cause::Forbidden => "allowing the text would check less",
        Cause::BoundElsewhere => "only another variable would make it pass, and variables are kept",
        Cause::BracketsAsVariable | Cause::UndefinedVariable | Cause::Malformed => {
            "it is mistaken, not stale"
        }
        Cause::NotChecked | Cause::CommandFailed => "there is no output to take the text from",
    }
}

/// The edits that make a directive match the line that it was compared with.
pub(super) fn edits(
    run: &CheckRun,
    id: DirectiveId,
    near: &Comparison,
) -> Result<Vec<Edit>, &'static str> {
    let (directive, source) = (&run.checks[id], run.checks.source());
    let least =
        if directive.kind.is_relative() { LEAST_SIMILARITY_IF_PINNED } else { LEAST_SIMILARITY };
    if directive.kind == DirectiveKind::Empty || near.similarity < least {
        return Err("the nearest line is too different to be sure that it is the one meant");
    } else if directive.count > 1 {
        return Err("it counts several lines");
    } else if near.differences().any(|part| part.kind != PartKind::Text) {
        return Err("a regex or a variable no longer matches, and those are kept");
    } else if near.differences().next().is_none() {
        return Err(obstacle(Cause::TextChanged));
    }
    let mut edits = Vec::new();
    for (index, part) in near.parts.iter().enumerate().filter(|(_, part)| part.differs) {
        let range =
            source.original_offset(part.written.start)..source.original_offset(part.written.end);
        edits.push(Edit { range, text: replacement(run, id, near, index)? });
    }
    Ok(edits)
}

/// The text for one part. Dropping words is no weaker only if both their neighbours are fixed.
fn replacement(
    run: &CheckRun,
    id: DirectiveId,
    near: &Comparison,
    index: usize,
) -> Result<Vec<u8>, &'static str> {
    const WEAKER: &str = "the output lacks some of its words, and dropping them would check less";
    let (part, pattern) = (near.parts[index], run.checks.pattern(id));
    let (old, new) = (&pattern.source[part.written], &run.input[part.actual]);
    let is_open = |neighbour: Option<&Part>| match neighbour {
        Some(part) => part.kind == PartKind::Regex && is_wildcard(&pattern.source[part.written]),
        None => pattern.shape != Shape::FullLine,
    };
    // A blank between the part and a wildcard pins nothing.
    let is_solid = |part: &&Part| !pattern.source[part.written].trim_ascii().is_empty();
    let (before, after) =
        (near.parts[..index].iter().rfind(is_solid), near.parts[index + 1..].iter().find(is_solid));
    let kept = new.trim_ascii();
    let text = if run.checks[id].literal { new.to_vec() } else { escape(new) };
    if old.trim_ascii().is_empty() && new.len() >= old.len() {
        return Ok(text);
    } else if is_open(before) && old.trim_ascii().ends_with(kept) {
        return Err(WEAKER);
    } else if !(is_open(after) && old.trim_ascii().starts_with(kept)) {
        return Ok(text);
    }
    let is_last = index + 1 == near.parts.len();
    let ending = is_last
        .then(|| ending(run, id, part.actual.end, &old[new.len().min(old.len())..]))
        .flatten();
    ending.map(|ending| [text, ending].concat()).ok_or(WEAKER)
}

/// What follows a pattern that has lost its end, to keep it from matching the `lost` text too.
fn ending(run: &CheckRun, id: DirectiveId, from: usize, lost: &[u8]) -> Option<Vec<u8>> {
    let rest = &run.input[Span::new(from, line_around(&run.input, from).end)];
    if rest.is_empty() {
        return (!run.checks[id].literal).then(|| b"{{$}}".to_vec());
    }
    let start = rest.iter().position(|&byte| !is_blank(byte))?;
    let next = &rest[..token_end(rest, start)];
    (!lost.starts_with(next)).then(|| next.to_vec())
}

fn is_wildcard(piece: &[u8]) -> bool {
    piece.contains_str(".*") || piece.contains_str(".+")
}

/// Keeps output that looks like a regex or a variable from being read as one.
fn escape(text: &[u8]) -> Vec<u8> {
    text.replace("{{", "{{[{][{]}}").replace("[[", "{{\\[\\[}}")
}

/// What a directive's words are, and what the output has in their place.
pub(super) fn changes(run: &CheckRun, near: &Comparison) -> Vec<(String, String)> {
    let words = |text: &[u8]| text.trim_ascii().to_str_lossy().into_owned();
    let change = |(written, actual): (Span, Span)| {
        (words(&run.checks.source()[written]), words(&run.input[actual]))
    };
    near.differences().map(|part| change((part.written, part.actual))).collect()
}
