//! A plain FileCheck that tries everything, and a test that the real one agrees with it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;

use fastrand::Rng;
use wavelit_filecheck::{CheckFile, CheckRun, Options, StepResult};

use super::generate::{self, Directive, Kind, Piece, Regex};
use crate::support::cases;

type Span = (usize, usize);
type Captures = Vec<(char, Span)>;
/// A directive's line, and the match that it ended up with.
type Match = (usize, Span, Captures);

#[test]
fn patterns_match_as_in_a_plain_matcher() {
    agree(cases(30_000), generate::one_directive, 14);
}

#[test]
fn directives_match_as_in_a_plain_matcher() {
    agree(cases(20_000), generate::many_directives, 90);
}

/// A search with back-references changes its method once it has taken many steps.
#[test]
fn long_searches_find_the_match_that_short_ones_do() {
    let first_match = |checks: &str, input: &str| {
        let checks = CheckFile::parse("check", checks, Options::default()).ok()?;
        let run = CheckRun::new(checks, "input", input, &AtomicBool::new(false)).unwrap();
        let found = run.report().steps()[0].result.found()?;
        Some((input.len() - found.start, input.len() - found.end))
    };
    let prelude = format!("{} ==;\n", "<ab".repeat(60)).repeat(3);
    let mut matches = 0;
    for seed in 0..cases(100) {
        let mut random = Rng::with_seed(seed);
        let pattern = generate::one_directive(&mut random)[0].to_string();
        let checks = pattern.replace("CHECK: ", "CHECK: <[[R:.+]]{{.*}}[[R]]{{=}};") + "\n";
        let input = format!("<aba=;{}", generate::input(&mut random, 14));
        let expected = first_match(&checks, &input);
        assert_eq!(
            first_match(&checks, &format!("{prelude}{input}")),
            expected,
            "{checks}{input:?}"
        );
        matches += u64::from(expected.is_some());
    }
    assert!(matches > 0);
}

fn agree(cases: u64, directives: fn(&mut Rng) -> Vec<Directive>, longest_input: usize) {
    let mut passes = 0;
    for seed in 0..cases {
        let mut random = Rng::with_seed(seed);
        let directives = directives(&mut random);
        let input = generate::input(&mut random, longest_input);
        let text = generate::check_file(&directives);
        // Back-references reach only nine groups.
        let Ok(checks) = CheckFile::parse("check", &*text, Options::default()) else { continue };
        let run = CheckRun::new(checks, "input", &*input, &AtomicBool::new(false)).unwrap();

        let mut plain = Plain { input: &input, values: BTreeMap::new(), matches: Vec::new() };
        let passed = plain.file(&directives);
        assert_eq!((run.passed(), matches(&run)), (passed, plain.matches), "\n{text}{input:?}");
        passes += u64::from(passed);
    }
    assert!(passes > cases / 10 && passes < cases * 9 / 10, "{passes} of {cases} pass");
}

fn matches(run: &CheckRun) -> Vec<Match> {
    let steps = run.report().steps().iter();
    let kept = steps.filter(|step| !matches!(step.result, StepResult::Overlapped { .. }));
    kept.filter_map(|step| {
        let (directive, found) = (&run.checks()[step.directive], step.result.found()?);
        let is_written = run.checks().directives().any(|id| id == step.directive);
        let captures =
            run.captures(step).map(|(name, at)| (name.parse().unwrap(), (at.start, at.end)));
        is_written
            .then(|| (directive.line().unwrap(), (found.start, found.end), captures.collect()))
    })
    .collect()
}

struct Plain<'a> {
    input: &'a str,
    values: BTreeMap<char, &'a str>,
    matches: Vec<Match>,
}

impl Plain<'_> {
    fn file(&mut self, directives: &[Directive]) -> bool {
        let numbered: Vec<_> = (1..).zip(directives).collect();
        let (mut start, mut passed) = (0, true);
        for block in numbered.split_inclusive(|(_, directive)| directive.kind == Kind::Label) {
            let (mut end, last) = (self.input.len(), block[block.len() - 1]);
            if last.1.kind == Kind::Label {
                let Ok(Some(label)) = self.find(last, (start, end)) else { return false };
                end = label.1;
            }
            passed &= self.block(block, (start, end)).is_some();
            start = end;
        }
        passed
    }

    fn block(&mut self, block: &[(usize, &Directive)], (mut start, end): Span) -> Option<()> {
        let mut nots = Vec::new();
        for group in block.chunk_by(|a, b| (a.1.kind, b.1.kind) == (Kind::Dag, Kind::Dag)) {
            let found = match group[0].1.kind {
                Kind::Not => {
                    nots.push(group[0]);
                    continue;
                }
                Kind::Dag => self.dags(group, (start, end))?,
                _ => self.ordered(group[0], (start, end))?,
            };
            self.forbid(&std::mem::take(&mut nots), (start, found.0))?;
            start = found.1;
        }
        self.forbid(&nots, (start, end))
    }

    fn ordered(&mut self, directive: (usize, &Directive), range: Span) -> Option<Span> {
        let mut found = self.find(directive, range).ok()??;
        let newlines = self.input[range.0..found.0].matches('\n').count();
        match directive.1.kind {
            Kind::Next if newlines != 1 => return None,
            Kind::Same if newlines != 0 => return None,
            Kind::Count(count) => {
                for _ in 1..count {
                    found.1 = self.find(directive, (found.1, range.1)).ok()??.1;
                }
            }
            _ => {}
        }
        Some(found)
    }

    fn dags(&mut self, group: &[(usize, &Directive)], range: Span) -> Option<Span> {
        let mut taken = BTreeSet::<Span>::new();
        for &directive in group {
            let mut found = self.find(directive, range).ok()??;
            while let Some(other) = taken.iter().find(|it| found.0 < it.1 && it.0 < found.1) {
                self.matches.pop();
                found = self.find(directive, (other.1, range.1)).ok()??;
            }
            taken.insert(found);
        }
        Some((taken.first()?.0, taken.last()?.1))
    }

    fn forbid(&mut self, nots: &[(usize, &Directive)], range: Span) -> Option<()> {
        let failures = nots.iter().filter(|&&not| self.find(not, range) != Ok(None));
        (failures.count() == 0).then_some(())
    }

    /// Fails with the name of an undefined variable.
    fn find(
        &mut self,
        (line, directive): (usize, &Directive),
        range: Span,
    ) -> Result<Option<Span>, char> {
        let (mut pieces, mut defined) = (Vec::new(), Vec::new());
        for piece in &directive.pieces {
            pieces.push(match piece {
                Piece::Use(name) if !defined.contains(name) => {
                    Piece::Literal((*self.values.get(name).ok_or(*name)?).to_owned())
                }
                _ => piece.clone(),
            });
            if let Piece::Define(name, _) = piece {
                defined.push(*name);
            }
        }
        if pieces.iter().all(|piece| matches!(piece, Piece::Literal(text) if text.is_empty())) {
            return Ok(None);
        }
        let backtracks = pieces.iter().any(|piece| matches!(piece, Piece::Use(_)));
        let search = Search { pieces: &pieces, text: &self.input[range.0..range.1], backtracks };
        let found = (0..=search.text.len()).find_map(|start| {
            let divisions = search.divisions(&pieces, start, &Vec::new());
            // Of the longest, the first.
            divisions.into_iter().rev().max_by_key(|(end, _)| *end).map(|best| (start, best))
        });
        let Some((start, (end, captures))) = found else { return Ok(None) };
        let shift = |(start, end): Span| (range.0 + start, range.0 + end);
        let captures: Captures = captures.into_iter().map(|(name, at)| (name, shift(at))).collect();
        self.values.extend(captures.iter().map(|&(name, at)| (name, &self.input[at.0..at.1])));
        self.matches.push((line, shift((start, end)), captures));
        Ok(Some(shift((start, end))))
    }
}

struct Search<'a> {
    pieces: &'a [Piece],
    text: &'a str,
    /// With a back-reference, alternatives are preferred in written order and not by length.
    backtracks: bool,
}

impl Search<'_> {
    /// Every way to match `pieces` at `start`, in order of preference: its end and its captures.
    fn divisions(
        &self,
        pieces: &[Piece],
        start: usize,
        so_far: &Captures,
    ) -> Vec<(usize, Captures)> {
        let Some((piece, rest)) = pieces.split_first() else {
            return vec![(start, so_far.clone())];
        };
        let exactly = |text: &str| self.text[start..].starts_with(text).then(|| start + text.len());
        let ends = match piece {
            Piece::Literal(text) => Vec::from_iter(exactly(text)),
            Piece::Regex(regex) | Piece::Define(_, regex) => self.ends(regex, start),
            Piece::Use(name) => {
                let (_, at) = so_far.iter().rfind(|(defined, _)| defined == name).unwrap();
                let end = exactly(&self.text[at.0..at.1]);
                // As in LLVM, the anchors of the definition must hold here too.
                let mut ends = self.ends(self.definition(*name, rest.len()), start);
                ends.retain(|&other| Some(other) == end);
                ends
            }
        };
        let go_on = |end| {
            let mut captures = so_far.clone();
            if let Piece::Define(name, _) = piece {
                captures.push((*name, (start, end)));
            }
            self.divisions(rest, end, &captures)
        };
        ends.into_iter().flat_map(go_on).collect()
    }

    /// The last regex for `name` before the final `following` pieces.
    fn definition(&self, name: char, following: usize) -> &Regex {
        let earlier = self.pieces.iter().rev().skip(following);
        let mut regexes = earlier.filter_map(|piece| match piece {
            Piece::Define(defined, regex) if *defined == name => Some(regex),
            _ => None,
        });
        regexes.next().unwrap()
    }

    /// Where `regex` can end, in order of preference.
    fn ends(&self, regex: &Regex, start: usize) -> Vec<usize> {
        let (before, after) = self.text.split_at(start);
        let when = |holds: bool, length| Vec::from_iter(holds.then_some(start + length));
        match regex {
            Regex::Byte(byte) => when(after.starts_with(*byte), 1),
            Regex::Set { members, .. } => when(after.starts_with(|byte| members.contains(byte)), 1),
            Regex::LineStart => when(before.is_empty() || before.ends_with('\n'), 0),
            Regex::LineEnd => when(after.is_empty() || after.starts_with('\n'), 0),
            Regex::Sequence(items) => items
                .iter()
                .fold(vec![start], |starts, item| then(starts, |start| self.ends(item, start))),
            Regex::Either(one, other) => {
                self.choice([self.ends(one, start), self.ends(other, start)].concat())
            }
            Regex::Repeat(body, min, max) => self.repeat(body, *min, *max, start),
        }
    }

    /// As in LLVM, `x{0,n}` is `(x{1,n})?`, `x{2,n}` is `xx{1,n-1}` and `x{1,n}` is `x?x{1,n-1}`.
    fn repeat(&self, body: &Regex, min: usize, max: Option<usize>, start: usize) -> Vec<usize> {
        let or_nothing = |ends| self.choice([ends, vec![start]].concat());
        let rest = |min| move |start| self.repeat(body, min, max.map(|max| max - 1), start);
        match (min, max) {
            (0, _) => or_nothing(self.repeat(body, 1, max, start)),
            (1, Some(1)) => self.ends(body, start),
            (1, Some(_)) => then(or_nothing(self.ends(body, start)), rest(1)),
            (1, None) => self.choice(self.passes(body, start, &mut BTreeSet::new())),
            _ => then(self.ends(body, start), rest(min - 1)),
        }
    }

    /// One or more passes through `body`, preferring another pass to stopping.
    fn passes(&self, body: &Regex, start: usize, seen: &mut BTreeSet<usize>) -> Vec<usize> {
        let mut ends = Vec::new();
        for end in self.ends(body, start) {
            if seen.insert(end) && end > start {
                ends.extend(self.passes(body, end, seen));
            }
            ends.push(end);
        }
        ends
    }

    fn choice(&self, mut ends: Vec<usize>) -> Vec<usize> {
        if !self.backtracks {
            ends.sort_by(|a, b| b.cmp(a));
        }
        then(ends, |end| vec![end])
    }
}

/// The ends that follow from each of `starts` in turn, each only once.
fn then(starts: Vec<usize>, ends: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let mut seen = BTreeSet::new();
    starts.into_iter().flat_map(ends).filter(|end| seen.insert(*end)).collect()
}
