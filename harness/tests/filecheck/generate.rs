//! Random check files as trees, which the reference matcher reads without parsing anything.

use std::fmt::{self, Display, Formatter};

use fastrand::Rng;

/// Each way to write a set of bytes, and its members among the bytes that inputs are made of.
const SETS: [(&str, &str); 7] = [
    (".", "abc ,"),
    ("[ab]", "ab"),
    ("[^a]", "bc ,"),
    ("[a-c]", "abc"),
    ("[^ ,]", "abc"),
    ("[[:space:]]", " \n"),
    ("[b[:space:]]", "b \n"),
];
const NAMES: [char; 3] = ['X', 'Y', 'Z'];

#[derive(Clone, Debug)]
pub enum Regex {
    Byte(char),
    Set { spelling: &'static str, members: &'static str },
    LineStart,
    LineEnd,
    Sequence(Vec<Regex>),
    Either(Box<Regex>, Box<Regex>),
    Repeat(Box<Regex>, usize, Option<usize>),
}

#[derive(Clone, Debug)]
pub enum Piece {
    Literal(String),
    Regex(Regex),
    Define(char, Regex),
    Use(char),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain,
    Count(usize),
    Next,
    Same,
    Not,
    Dag,
    Label,
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub kind: Kind,
    pub pieces: Vec<Piece>,
}

impl Directive {
    /// Whether LLVM may depart from POSIX on the pattern, as docs/filecheck.md describes.
    pub fn trips_llvm(&self) -> bool {
        self.pieces.iter().any(|piece| match piece {
            Piece::Regex(regex) => regex.trips_llvm(false),
            Piece::Define(name, regex) => regex.trips_llvm(self.uses(*name)),
            _ => false,
        })
    }

    fn uses(&self, name: char) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Use(used) if *used == name))
    }
}

impl Regex {
    /// Finds an anchor that is `copied`, by a count or a back-reference, and an alternative that
    /// follows one that can be empty.
    fn trips_llvm(&self, copied: bool) -> bool {
        match self {
            Self::Byte(_) | Self::Set { .. } => false,
            Self::LineStart | Self::LineEnd => copied,
            Self::Sequence(items) => items.iter().any(|item| item.trips_llvm(copied)),
            Self::Either(one, other) => {
                one.is_optional() || one.trips_llvm(copied) || other.trips_llvm(copied)
            }
            Self::Repeat(body, min, max) => body.trips_llvm(copied || max.unwrap_or(*min) > 1),
        }
    }

    fn is_optional(&self) -> bool {
        match self {
            Self::Sequence(items) => items.iter().all(Self::is_optional),
            Self::Either(one, other) => one.is_optional() || other.is_optional(),
            Self::Repeat(body, min, _) => *min == 0 || body.is_optional(),
            _ => false,
        }
    }
}

/// Text over a small alphabet, so that patterns often match. It has no two spaces in a row.
pub fn input(random: &mut Rng, longest: usize) -> String {
    let length = random.usize(1..longest);
    let mut text: Vec<_> = (0..length).map(|_| *random.choice(b"aaaabbbc ,\n").unwrap()).collect();
    text.dedup_by(|a, b| (*a, *b) == (b' ', b' '));
    String::from_utf8(text).unwrap()
}

/// One directive with a rich pattern.
pub fn one_directive(random: &mut Rng) -> Vec<Directive> {
    vec![Directive { kind: Kind::Plain, pieces: pieces(random, 5, 3, &mut Vec::new()) }]
}

/// Directives of every kind with small patterns, some of them equal.
pub fn many_directives(random: &mut Rng) -> Vec<Directive> {
    use Kind::{Count, Dag, Label, Next, Not, Plain, Same};
    let (mut directives, mut defined) = (Vec::<Directive>::new(), Vec::new());
    let kinds: &[Kind] = match random.bool() {
        true => &[Plain, Plain, Count(2), Next, Same, Not, Dag, Dag, Label],
        false => &[Dag, Dag, Dag, Dag, Dag, Dag, Dag, Not],
    };
    for _ in 0..random.usize(1..10) {
        let kind = match *random.choice(kinds).unwrap() {
            Next | Same if directives.iter().all(|each| matches!(each.kind, Dag | Not)) => Plain,
            kind => kind,
        };
        let pieces = match random.choice(&directives) {
            _ if kind == Label => vec![Piece::Literal(literal(random, 2))],
            _ if kind == Not => vec![Piece::Literal("c".into()), Piece::Regex(regex(random, 1))],
            Some(earlier) if random.bool() => earlier.pieces.clone(),
            _ => pieces(random, 2, 1, &mut defined),
        };
        directives.push(Directive { kind, pieces });
    }
    directives
}

pub fn check_file(directives: &[Directive]) -> String {
    directives.iter().map(|directive| format!("{directive}\n")).collect()
}

fn pieces(random: &mut Rng, most: usize, depth: usize, defined: &mut Vec<char>) -> Vec<Piece> {
    let count = random.usize(1..=most);
    let piece = |_| match random.u8(..8) {
        0..2 => Piece::Regex(regex(random, depth)),
        2..5 => {
            defined.push(random.choice(NAMES).unwrap());
            Piece::Define(defined[defined.len() - 1], regex(random, depth))
        }
        5 if !defined.is_empty() => Piece::Use(*random.choice(&*defined).unwrap()),
        _ => Piece::Literal(literal(random, 2)),
    };
    (0..count).map(piece).collect()
}

fn literal(random: &mut Rng, longest: usize) -> String {
    (0..random.usize(1..=longest))
        .map(|_| random.choice(['a', 'a', 'b', 'b', ',']).unwrap())
        .collect()
}

fn regex(random: &mut Rng, depth: usize) -> Regex {
    let inner = |random: &mut Rng| regex(random, depth - 1);
    match random.u8(if depth == 0 { 0..16 } else { 10..36 }) {
        0..8 => Regex::Byte(random.choice(['a', 'a', 'b', 'b', 'c']).unwrap()),
        8..15 => {
            let (spelling, members) = random.choice(SETS).unwrap();
            Regex::Set { spelling, members }
        }
        15 if random.bool() => Regex::LineStart,
        15 => Regex::LineEnd,
        16..21 => Regex::Sequence(vec![inner(random), inner(random)]),
        21..26 => Regex::Either(inner(random).into(), inner(random).into()),
        _ => {
            let bounds = [(0, None), (0, None), (1, None), (1, None), (0, Some(1)), (0, Some(1))];
            let counted = [(2, Some(2)), (1, Some(3)), (0, Some(2)), (2, None)];
            let (min, max) = random.choice([&bounds[..], &counted].concat()).unwrap();
            Regex::Repeat(inner(random).into(), min, max)
        }
    }
}

impl Display for Regex {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Byte(byte) => write!(f, "{byte}"),
            Self::Set { spelling, .. } => f.write_str(spelling),
            Self::LineStart => f.write_str("^"),
            Self::LineEnd => f.write_str("$"),
            Self::Sequence(items) => items.iter().try_for_each(|item| item.fmt(f)),
            Self::Either(one, other) => write!(f, "({one}|{other})"),
            Self::Repeat(body, min, max) => {
                match **body {
                    Self::Byte(_) | Self::Set { .. } | Self::Either(..) => write!(f, "{body}")?,
                    _ => write!(f, "({body})")?,
                }
                match (min, max) {
                    (0, None) => f.write_str("*"),
                    (1, None) => f.write_str("+"),
                    (0, Some(1)) => f.write_str("?"),
                    (_, None) => write!(f, "{{{min},}}"),
                    (_, Some(max)) => write!(f, "{{{min},{max}}}"),
                }
            }
        }
    }
}

impl Display for Directive {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.kind {
            Kind::Plain => f.write_str("CHECK: ")?,
            Kind::Count(count) => write!(f, "CHECK-COUNT-{count}: ")?,
            kind => write!(f, "CHECK-{}: ", format!("{kind:?}").to_uppercase())?,
        }
        self.pieces.iter().try_for_each(|piece| match piece {
            Piece::Literal(text) => f.write_str(text),
            Piece::Regex(regex) if regex.to_string().ends_with('}') => {
                write!(f, "{{{{({regex})}}}}")
            }
            Piece::Regex(regex) => write!(f, "{{{{{regex}}}}}"),
            Piece::Define(name, regex) => write!(f, "[[{name}:{regex}]]"),
            Piece::Use(name) => write!(f, "[[{name}]]"),
        })
    }
}
