//! The shape of a change: what is left of it when numbers, names, types and repeats are holes.

use std::fmt;
use std::ops::Range;

use super::hunks::{self, Hunk, Variables};
use super::terms::{self, Class, Term};

/// A title quotes at most about this many bytes of each side.
const LONGEST_QUOTE: usize = 60;
/// How many of its words stand for a line that came or went.
const GIST_WORDS: usize = 4;

/// What changes have in common if they have one cause. It displays as a title.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    title: String,
    is_specific: bool,
}

impl Shape {
    pub fn specific(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_specific: true }
    }

    /// For a kind of change that unrelated causes have in common, such as another register.
    pub fn vague(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_specific: false }
    }

    /// Whether two tests that have it are likely to have it for one reason.
    pub fn is_specific(&self) -> bool {
        self.is_specific
    }

    /// Six hexadecimal digits, by which a command line can name it.
    pub fn id(&self) -> String {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = self.title.bytes().fold(0x811c_9dc5, step);
        format!("{:06x}", (hash ^ hash >> 24) & 0xff_ffff)
    }

    /// The same change, as a cause apart from those that began with other versions.
    pub fn since(&self, version: &str) -> Self {
        Self { title: format!("{}, since {version}", self.title), ..*self }
    }

    pub(super) fn of_lost_line(line: &str) -> Self {
        let named = |gist| Self::specific(format!("a line with `{gist}` is gone"));
        gist(line).map_or_else(|| Self::vague("a line is gone"), named)
    }

    pub(super) fn of_new_line(line: &str) -> Self {
        let named = |gist| Self::specific(format!("a line with `{gist}` is new"));
        gist(line).map_or_else(|| Self::vague("a line is new"), named)
    }

    pub(super) fn rewritten() -> Self {
        Self::vague("much of a function changed")
    }

    pub(super) fn other_operand() -> Self {
        Self::vague("another value or register is used")
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.title.fmt(f)
    }
}

/// How one line became another.
#[derive(Default)]
pub(super) struct Edit {
    pub parts: Vec<Part>,
    /// Whether it keeps the line's first word, and changes nothing in a way that is only vague.
    pub is_slight: bool,
}

/// The places in the old and the new line that have one shape.
pub(super) struct Part {
    pub shape: Shape,
    pub old: Vec<Range<usize>>,
    pub new: Vec<Range<usize>>,
}

pub(super) fn edit(old_line: &str, new_line: &str, variables: Variables) -> Edit {
    let (old, new) = (terms::parse(old_line), terms::parse(new_line));
    let hunks = hunks::between(&old, &new, variables);
    let keeps_first = first_word(&old) == first_word(&new);
    let changed: usize = hunks.iter().map(|hunk| hunk.old.len()).sum();
    let is_other_line = !keeps_first && (hunks.len() > 2 || changed > 2 && 2 * changed > old.len());
    if is_other_line || old.is_empty() || new.is_empty() {
        let lost = terms::extent(&old).map(|all| Part {
            shape: Shape::of_lost_line(old_line),
            old: vec![all],
            new: Vec::new(),
        });
        let gained = terms::extent(&new).map(|all| Part {
            shape: Shape::of_new_line(new_line),
            old: Vec::new(),
            new: vec![all],
        });
        return Edit { parts: lost.into_iter().chain(gained).collect(), is_slight: false };
    }
    let mut parts: Vec<Part> = Vec::new();
    for hunk in hunks {
        let (shape, (old, new)) = (of_hunk(&hunk), hunk.marks);
        match parts.iter_mut().find(|part| part.shape == shape) {
            Some(part) => {
                part.old.push(old);
                part.new.push(new);
            }
            None => parts.push(Part { shape, old: vec![old], new: vec![new] }),
        }
    }
    Edit { is_slight: keeps_first && parts.iter().all(|part| part.shape.is_specific), parts }
}

fn first_word<'a>(terms: &[Term<'a>]) -> Option<&'a str> {
    terms.iter().find(|term| term.class == Class::Word).map(|term| term.text)
}

fn of_hunk(hunk: &Hunk) -> Shape {
    let (old, new) = (without_commas(hunk.old), without_commas(hunk.new));
    if let ([old], [new]) = (old, new)
        && let Some(sign @ ("@" | "%" | "$")) = new.text.strip_suffix(old.text)
    {
        return Shape::specific(format!("`{sign}` inserted before a name"));
    }
    let all = || old.iter().chain(new).filter(|term| !term.is_comma());
    let all_are = |class: Class| all().all(|term| term.class == class);
    let is_replacement = !old.is_empty() && !new.is_empty();
    if all().next().is_some() && all().all(|term| term.class.is_hole()) {
        let is_named = all().any(|term| matches!(term.class, Class::Name | Class::Variable));
        match (is_replacement, context(hunk.before, 2).filter(|_| !is_named)) {
            (true, Some(words)) if all_are(Class::Number) => {
                return Shape::specific(format!("the number after `{words}` changed"));
            }
            (true, _) if all_are(Class::Number) => return Shape::vague("a number changed"),
            (true, _) if all_are(Class::Type) => return Shape::vague("a type changed"),
            (true, _) => return Shape::other_operand(),
            (false, None) => return Shape::vague("an operand came or went"),
            (false, Some(_)) => {}
        }
    }
    Shape::specific(match (quote(old), quote(new)) {
        (old, new) if old.is_empty() => match context(hunk.before, 1) {
            Some(word) => format!("`{new}` inserted after `{word}`"),
            None => format!("`{new}` inserted"),
        },
        (old, new) if new.is_empty() => format!("`{old}` removed"),
        (old, new) if old == new => format!("`{old}` moved or changed"),
        (old, new) => format!("`{old}` is now `{new}`"),
    })
}

/// It is chance whether an item of a list comes with the comma before it or the one after.
fn without_commas<'t, 'a>(terms: &'t [Term<'a>]) -> &'t [Term<'a>] {
    match terms {
        [first, rest @ ..] if first.is_comma() && !rest.is_empty() => without_commas(rest),
        [rest @ .., last] if last.is_comma() && !rest.is_empty() => rest,
        _ => terms,
    }
}

/// The words that `before` ends in, up to `most` of them, past any `:` or `=`.
fn context(before: &[Term], most: usize) -> Option<String> {
    let ending = before.iter().rev().skip_while(|term| matches!(term.text, ":" | "="));
    let mut words = ending.take_while(|term| term.class == Class::Word).map(word);
    // Only a short word, such as `of`, needs the one before it.
    let last = words.next()?;
    Some(match words.next().filter(|_| most > 1 && last.len() < 4) {
        Some(first) => format!("{first} {last}"),
        None => last,
    })
}

/// A word, less the types in an intrinsic's name.
fn word(term: &Term) -> String {
    let is_type = |part: &&str| part.ends_with(|c: char| c.is_ascii_digit());
    match term.text.strip_prefix("@llvm.") {
        Some(name) => {
            let parts: Vec<_> = name.split('.').collect();
            let types = parts[1..].iter().copied().rev().take_while(is_type).count();
            format!("@llvm.{}", parts[..parts.len() - types].join("."))
        }
        None => term.text.to_owned(),
    }
}

fn quote(terms: &[Term]) -> String {
    let text = with_holes(terms);
    match text.len() > LONGEST_QUOTE {
        true => format!("{}...", &text[..text.floor_char_boundary(LONGEST_QUOTE)]),
        false => text,
    }
}

fn with_holes(terms: &[Term]) -> String {
    let mut items: Vec<(String, bool)> = Vec::new();
    for item in terms.split(Term::is_comma).map(item_with_holes) {
        match items.last_mut() {
            Some((last, is_repeated)) if *last == item && !item.is_empty() => *is_repeated = true,
            _ => items.push((item, false)),
        }
    }
    let dotted = |(item, is_repeated)| if is_repeated { item + ", ..." } else { item };
    items.into_iter().map(dotted).collect::<Vec<String>>().join(", ").trim_end().to_owned()
}

fn item_with_holes(terms: &[Term]) -> String {
    let (mut text, mut end) = (String::new(), None);
    for term in terms {
        if end.replace(term.end()).is_some_and(|end| end < term.start) {
            text.push(' ');
        }
        match term.class {
            Class::Word => text += &word(term),
            Class::Sign => text += term.text,
            Class::Number => text.push('N'),
            Class::Type => text.push('T'),
            Class::Name | Class::Variable => text.push('X'),
            Class::Group => {
                let (open, close) = (&term.text[..1], &term.text[term.text.len() - 1..]);
                text.extend([open, &with_holes(&term.inside), close]);
            }
        }
    }
    text
}

/// The words that a line starts with, up to its first comma.
fn gist(line: &str) -> Option<String> {
    let terms = terms::parse(line);
    let after_results = terms.iter().skip_while(|term| term.class != Class::Word);
    let words =
        after_results.take_while(|term| !term.is_comma()).filter(|it| it.class == Class::Word);
    let words: Vec<_> = words.take(GIST_WORDS).map(word).collect();
    let gist = words.join(" ");
    (!words.is_empty()).then(|| gist[..gist.floor_char_boundary(LONGEST_QUOTE)].to_owned())
}
