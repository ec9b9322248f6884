//! Makes the program for a pattern by copying its pieces' code and its variables' values.

use crate::limits::Limit;
use crate::numeric::ValueError;
use crate::pattern::{Pattern, PieceKind, Shape};
use crate::regex::{Assertion, Program, RegexError, compile_whole};
use crate::variables::Values;

/// What became of a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Assembled {
    /// The program serves every search for the pattern.
    Constant,
    /// The program holds the values of variables.
    ForTheseValues,
    /// There is no program: LLVM would make an invalid regex of the pattern, and find no match.
    Unmatchable,
    BadSubstitution,
}

/// Replaces what `program` holds.
pub(super) fn assemble(
    pattern: Pattern,
    values: &Values,
    input: &[u8],
    program: &mut Program,
) -> Result<Assembled, Limit> {
    let (options, full_line) = (&pattern.checks.options, pattern.shape == Shape::FullLine);
    let padded = full_line && !options.strict_whitespace;
    program.clear();
    if full_line {
        program.push_assertion(Assertion::LineStart);
    }
    if padded {
        program.push_spaces();
    }
    let assembled = append_pieces(pattern, values, input, program)?;
    if assembled == Assembled::BadSubstitution {
        return Ok(assembled);
    }
    if padded {
        program.push_spaces();
    }
    if full_line {
        program.push_assertion(Assertion::LineEnd);
    }
    if options.ignore_case {
        program.fold_case();
    }

    // Copying is not enough if the pieces affect each other, or might add up to no regex at all.
    let mut fragments = pattern.pieces.iter().filter_map(|piece| pattern.fragment(piece));
    let needs_whole = program.is_empty()
        || program.may_refer_to_an_anchor()
        || fragments.any(|fragment| fragment.depends_on_context);
    let can_match = pattern.shape != Shape::Unmatchable
        && (!needs_whole || compile_as_one_regex(pattern, values, input, program)?);
    Ok(if can_match { assembled } else { Assembled::Unmatchable })
}

fn append_pieces(
    pattern: Pattern,
    values: &Values,
    input: &[u8],
    program: &mut Program,
) -> Result<Assembled, Limit> {
    let mut assembled = Assembled::Constant;
    for piece in pattern.pieces {
        let group = piece.definition().map(|(_, group)| group);
        if let Some(group) = group {
            program.open_group(group);
        }
        if let Some(fragment) = pattern.fragment(piece) {
            program.append(&fragment.code);
        } else if let PieceKind::BackReference { group } = piece.kind {
            program.push_back_reference(group as usize);
        } else {
            match pattern.text(piece, values, input) {
                Ok(text) => program.push_literal(&text.unwrap_or_default()),
                Err(errors) => return substitution_failure(&errors),
            }
        }
        if let Some(group) = group {
            program.close_group(group);
        }
        if piece.substitution().is_some() {
            assembled = Assembled::ForTheseValues;
        }
    }
    Ok(assembled)
}

/// Does as LLVM does for every pattern. Returns false if the parts join to an invalid regex.
fn compile_as_one_regex(
    pattern: Pattern,
    values: &Values,
    input: &[u8],
    program: &mut Program,
) -> Result<bool, Limit> {
    let regex = pattern.regex_text(Some((values, input)));
    let groups = pattern.pieces.iter().filter_map(|piece| Some(piece.definition()?.1));
    match compile_whole(&regex, groups, pattern.checks.options.flavour(), program) {
        Err(RegexError::Limit(limit)) => Err(limit),
        compiled => Ok(compiled.is_ok()),
    }
}

fn substitution_failure(errors: &[ValueError]) -> Result<Assembled, Limit> {
    match errors.iter().find(|error| matches!(error, ValueError::Limit(_))) {
        Some(ValueError::Limit(limit)) => Err(*limit),
        _ => Ok(Assembled::BadSubstitution),
    }
}
