//! Rules that need the directives, but no output.

use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;

use super::spelling::SUFFIXES;
use super::{Finding, Rule, Votes, captures};
use crate::check_file::{CheckFile, DirectiveId, DirectiveKind};
use crate::options::Options;
use crate::pattern::{PieceKind, Shape};
use crate::search::{Search, Searcher};
use crate::source::Source;
use crate::variables::Values;

/// Perl's classes, and how POSIX spells each outside brackets and within them.
const CLASSES: [(u8, &str, &str); 6] = [
    (b'd', "[0-9]", "0-9"),
    (b'D', "[^0-9]", "^0-9"),
    (b's', "[[:blank:]]", "[:blank:]"),
    (b'S', "[^[:blank:]]", "^[:blank:]"),
    (b'w', "[[:alnum:]_]", "[:alnum:]_"),
    (b'W', "[^[:alnum:]_]", "^[:alnum:]_"),
];

/// Lints one file as each of its calls of FileCheck reads it.
pub fn patterns(text: &[u8], calls: &[Options]) -> Vec<Finding> {
    let has_class = CLASSES.iter().any(|&(letter, ..)| text.contains_str([b'\\', letter]));
    let mut findings: Vec<_> =
        calls.iter().flat_map(|call| shadowed_suffixes(text, call)).collect();
    if !has_class && !text.contains_str("-NOT") {
        return findings;
    }
    let (mut escapes, mut consumed) = (Votes::default(), Votes::default());
    let parse = |options: &Options| {
        CheckFile::parse("", text, options.clone())
            .map_or_else(|error| error.with_stand_ins(), Some)
    };
    for checks in calls.iter().filter_map(parse) {
        let checks = &checks;
        for id in checks.directives() {
            let line = checks[id].line;
            findings.extend(captures::unbound(checks, id));
            escapes.cast(line, perl_escape(checks, id));
            if checks[id].kind == DirectiveKind::Not && !consumed.is_cleared(line) {
                consumed.cast(line, consumed_by_next(checks, id));
            }
        }
    }
    findings.into_iter().chain(escapes.unanimous()).chain(consumed.unanimous()).collect()
}

/// Beside the prefix `A`, the prefix `A-NEXT` makes a plain check of each `A-NEXT:`.
fn shadowed_suffixes(text: &[u8], call: &Options) -> impl Iterator<Item = Finding> {
    call.check_prefixes.iter().filter_map(|prefix| {
        let (stem, suffix) = prefix.rsplit_once('-')?;
        let is_suffix =
            SUFFIXES.contains(&suffix) && call.check_prefixes.iter().any(|it| it == stem);
        let start = text.find(format!(" {prefix}:")).filter(|_| is_suffix)?;
        Some(Finding {
            line: 1 + text[..start].find_iter("\n").count(),
            rule: Rule::ShadowedSuffix,
            message: format!(
                "`{prefix}` is a prefix of its own, so this is a plain check and no -{suffix}"
            ),
            fix: format!("take `{prefix}` out of the RUN line's prefixes"),
        })
    })
}

fn perl_escape(checks: &CheckFile, id: DirectiveId) -> Option<Finding> {
    let pattern = checks.pattern(id);
    let mut regexes = pattern.pieces.iter().filter_map(|piece| pattern.fragment(piece));
    let (letter, cure) = regexes.find_map(|regex| first_perl_class(&regex.text))?;
    Some(Finding {
        line: checks[id].line,
        rule: Rule::PerlEscape,
        message: format!(
            "`\\{letter}` is not a class in a POSIX regex: it matches the letter `{letter}`"
        ),
        fix: format!("write `{cure}`"),
    })
}

fn first_perl_class(regex: &[u8]) -> Option<(char, &'static str)> {
    let (mut index, mut in_brackets) = (0, false);
    while let Some(&byte) = regex.get(index) {
        index += 1;
        match (byte, regex.get(index)) {
            (b'\\', Some(next)) => {
                if let Some(&(letter, outside, inside)) =
                    CLASSES.iter().find(|class| class.0 == *next)
                {
                    return Some((letter.into(), if in_brackets { inside } else { outside }));
                }
                index += usize::from(!in_brackets || *next == b'\\');
            }
            (b'[', Some(b':')) if in_brackets => {
                index += regex[index..].find(":]").map_or(0, |end| end + 2)
            }
            (b'[', _) => in_brackets = true,
            (b']', _) => in_brackets = false,
            _ => {}
        }
    }
    None
}

/// The directive that ends a `CHECK-NOT`'s range.
pub(super) fn bound_of(checks: &CheckFile, id: DirectiveId) -> DirectiveId {
    let mut later = (id.0 + 1..=checks.end_of_input().0).map(DirectiveId);
    later.find(|&next| checks[next].kind != DirectiveKind::Not).unwrap_or(checks.end_of_input())
}

/// If the next directive matches within the forbidden text, the range ends before that text does.
fn consumed_by_next(checks: &CheckFile, id: DirectiveId) -> Option<Finding> {
    let next = bound_of(checks, id);
    let (forbidden, bound) = (checks.pattern(id), checks.pattern(next));
    let is_anchored =
        |piece| bound.fragment(piece).is_some_and(|regex| regex.text.find_byteset("^$").is_some());
    if !matches!(bound.shape, Shape::Fixed | Shape::Pieces) || bound.pieces.iter().any(is_anchored)
    {
        return None;
    }
    let cancel = AtomicBool::new(false);
    let holds_match = |text: &[u8]| {
        let text = Source::verbatim("", text.to_vec());
        let found =
            Searcher::new(checks, &text, &cancel).find(next, text.whole(), &Values::default());
        matches!(found, Ok(Search::Found(found)) if found.start < text.text().len())
    };
    let mut literals =
        forbidden.pieces.iter().filter(|piece| matches!(piece.kind, PieceKind::Literal));
    let is_same =
        forbidden.pieces.iter().all(|piece| !matches!(piece.kind, PieceKind::Numeric { .. }))
            && checks.source()[checks[id].text] == checks.source()[checks[next].text];
    (is_same || literals.any(|piece| holds_match(&checks.source()[piece.span]))).then(|| Finding {
        line: checks[id].line,
        rule: Rule::NotConsumed,
        message: format!(
            "wherever the forbidden text is printed, line {} matches it first, so this cannot fail",
            checks[next].line
        ),
        fix: format!("make line {} match only the line that it means", checks[next].line),
    })
}
