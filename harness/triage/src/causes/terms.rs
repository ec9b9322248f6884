//! Cuts a line into terms: words, numbers, names, types, signs, and bracketed groups of those.
//!
//! The classes fit IR, MIR and most assembly. In other text nearly everything is a word or a number.

use std::ops::Range;

use wavelit_filecheck::triage::first_hole;

/// Brackets that are nested deeper are plain signs.
const DEEPEST: usize = 12;
const BRACKETS: [(&str, &str); 4] = [("(", ")"), ("[", "]"), ("{", "}"), ("<", ">")];
const TYPES: [&str; 7] = ["half", "bfloat", "float", "double", "fp128", "x86_fp80", "ptr"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Sign,
    Group,
    Number,
    Type,
    /// A value, a symbol or a register.
    Name,
    /// A word with a FileCheck variable or regex in it.
    Variable,
}

impl Class {
    /// Whether a shape leaves out which one it is.
    pub fn is_hole(self) -> bool {
        !matches!(self, Self::Word | Self::Sign | Self::Group)
    }
}

#[derive(Debug)]
pub(super) struct Term<'a> {
    pub class: Class,
    pub text: &'a str,
    /// Where it starts in its line.
    pub start: usize,
    /// What stands between a group's brackets.
    pub inside: Vec<Term<'a>>,
}

impl Term<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_comma(&self) -> bool {
        self.text == ","
    }
}

/// The part of their line that some terms take up.
pub(super) fn extent(terms: &[Term]) -> Option<Range<usize>> {
    Some(terms.first()?.start..terms.last()?.end())
}

pub(super) fn parse(line: &str) -> Vec<Term<'_>> {
    let (mut terms, mut open, mut end) = (Vec::<Term>::new(), Vec::<usize>::new(), 0);
    while let Some(start) = line[end..].find(|c: char| !c.is_whitespace()).map(|at| end + at) {
        let (length, class) = token(&line[start..]);
        end = start + length;
        let text = &line[start..end];
        let closes = |&at: &usize| BRACKETS.contains(&(terms[at].text, text));
        // A `<` may be no bracket at all, so it does not keep an outer one from closing.
        let innermost = open.iter().rposition(|at| closes(at) || terms[*at].text != "<");
        if let Some(depth) = innermost.filter(|&depth| closes(&open[depth])) {
            let inside = terms.split_off(open[depth] + 1);
            let start = terms.pop().map_or(start, |bracket| bracket.start);
            open.truncate(depth);
            let is_type = inside.get(1).is_some_and(|second| second.text == "x");
            let (class, inside) =
                if is_type { (Class::Type, Vec::new()) } else { (Class::Group, inside) };
            terms.push(Term { class, text: &line[start..end], start, inside });
            continue;
        }
        if open.len() < DEEPEST && BRACKETS.iter().any(|(opener, _)| *opener == text) {
            open.push(terms.len());
        }
        terms.push(Term { class, text, start, inside: Vec::new() });
    }
    terms
}

/// The length and the class of the token that `text` starts with.
fn token(text: &str) -> (usize, Class) {
    let (bytes, mut end, mut has_hole) = (text.as_bytes(), 0, false);
    loop {
        let rest = &bytes[end..];
        let hole = || first_hole(rest).filter(|hole| hole.start == 0);
        let step = match rest {
            [b'[', b'[', ..] | [b'{', b'{', ..] => {
                hole().inspect(|_| has_hole = true).map(|it| it.end)
            }
            [b'"', quoted @ ..] => quoted.iter().position(|&byte| byte == b'"').map(|at| at + 2),
            [b'[', ..] if (1..5).contains(&end) => register_range(rest),
            [b'-', next, ..] if end == 0 => next.is_ascii_digit().then_some(1),
            [b'-' | b'+', next, ..] if end > 0 => next.is_ascii_alphanumeric().then_some(1),
            [byte, ..] => {
                let is_part = byte.is_ascii_alphanumeric() || b"_.%@$!#".contains(byte);
                (is_part || !byte.is_ascii()).then_some(1)
            }
            [] => None,
        };
        let Some(step) = step else { break };
        end += step;
    }
    match end {
        0 => (1, Class::Sign),
        _ if has_hole => (end, Class::Variable),
        _ => (end, classify(&text[..end])),
    }
}

/// The length of the `[0:3]` in `v[0:3]`.
fn register_range(text: &[u8]) -> Option<usize> {
    let length = text[1..].iter().take_while(|byte| matches!(byte, b'0'..=b':')).count();
    (text.get(length + 1) == Some(&b']') && text[..length].contains(&b':')).then_some(length + 2)
}

fn classify(token: &str) -> Class {
    let after_letters = token.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let after_digits = after_letters.trim_start_matches(|c: char| c.is_ascii_digit());
    let (letters, is_numbered) = (token.len() - after_letters.len(), after_digits != after_letters);
    match token.as_bytes() {
        [b'0'..=b'9' | b'-', ..] | [b'$', b'0'..=b'9' | b'-', ..] | b"true" | b"false" => {
            Class::Number
        }
        _ if token.starts_with("@llvm.") => Class::Word,
        [b'%' | b'@' | b'$', _, ..] | [b'!' | b'#', b'0'..=b'9', ..] | [b'.', b'L', ..] => {
            Class::Name
        }
        [b'i', ..] if letters == 1 && is_numbered && after_digits.is_empty() => Class::Type,
        _ if TYPES.contains(&token) => Class::Type,
        _ if (1..5).contains(&letters) && is_numbered && after_digits.len() <= 2 => Class::Name,
        [.., b']'] => Class::Name,
        [byte] if !byte.is_ascii_alphabetic() => Class::Sign,
        _ => Class::Word,
    }
}
