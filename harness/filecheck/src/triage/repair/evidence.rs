//! Decides, from the new output alone, whether a reworded directive is surely on its own line.
//!
//! A line that has changed looks just like a line that is gone and had a look-alike. Two things
//! tell them apart. One is position: `-NEXT` and `-SAME` leave no choice. The other is the kind of
//! difference: look-alikes differ in their operands, while a line that is merely printed anew keeps
//! them. What neither settles is a [`Doubt`].

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::reword::Rewording;
use super::words::{Class, words};
use super::{Place, Proposal, Reason, Refusal};
use crate::check_file::{DirectiveId, DirectiveKind};
use crate::run::CheckRun;
use crate::source::Source;
use crate::triage::Excerpt;

/// The percentage of a pattern that must stay if nothing pins it to its line.
const LEAST_KEPT_IF_FREE: usize = 55;
/// A line that has this percentage of the words that stay is of the same family.
const FAMILY: usize = 70;
/// So many words that stay make a line recognisable, if it has no family.
const DISTINCTIVE_WORDS: usize = 5;
/// How many lines on each side are searched for rivals.
const REACH: usize = 2_000;

/// A reason to think that edits which pass are wrong all the same.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub kind: Unsure,
    pub line: Option<usize>,
    pub directive: Excerpt,
    pub output: Option<Excerpt>,
    /// The change of wording, if finding it in other tests would settle the doubt.
    pub change: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unsure {
    Unpinned,
    Replaced,
    OutdatedNot,
}

impl Unsure {
    /// As [`Reason::words`].
    pub fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Unpinned => (
                "unpinned",
                "may be another line",
                "a directive's line may be gone, and the one found a look-alike; --before can tell",
            ),
            Self::Replaced => (
                "replaced-line",
                "line replaced",
                "a quite different line stands in the place of a directive's",
            ),
            Self::OutdatedNot => (
                "outdated-not",
                "names old text",
                "a CHECK-NOT names text that is now printed otherwise, so it may never match again",
            ),
        }
    }
}

impl Doubt {
    pub(super) fn new(
        kind: Unsure,
        run: &CheckRun,
        id: DirectiveId,
        output: Option<usize>,
    ) -> Self {
        let Refusal { line, directive, .. } = Refusal::new(Reason::Unclear, run, id);
        let output = output.map(|line| Excerpt::of_line(&run.input, line, []));
        Self { kind, line, directive: *directive, output, change: None }
    }
}

/// How a line differs from its pattern, from the most to the least telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Difference {
    /// It has all of the pattern's words, or has one spelt a little otherwise.
    Form,
    /// It has lost words and gained none.
    Shorter,
    /// It has something else for one word or number.
    OneWord,
    /// It has something else for several, or for a name.
    Operands,
}

/// What ties a directive to a line, by way of `-NEXT`, `-SAME` and `-EMPTY`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    /// A directive that needs no edit is on its line, or there is one on each side.
    Enclosed,
    After,
    Before,
    Free,
}

pub(super) fn weigh(proposal: &mut Proposal) -> Result<(), Refusal> {
    let (run, places) = (proposal.run, &proposal.places);
    let printed: FxHashSet<_> = words(run.input.text()).collect();
    let taken = places.iter().map(|place| place.line).collect();
    let scales = Scales { run, places, printed, taken };
    // A directive that has evidence of its own holds those that follow it.
    let mut is_firm: Vec<_> = places.iter().map(|place| place.rewording.is_none()).collect();
    for (index, place) in places.iter().enumerate() {
        let Some(rewording) = &place.rewording else { continue };
        let refusal = |reason| Refusal::new(reason, run, place.directive).at(run, place.line);
        let change = scales.change(rewording);
        is_firm[index] = scales.is_evident(index, rewording, &is_firm).map_err(refusal)?;
        if is_firm[index] {
            proposal.proven.extend(change);
        } else {
            let doubt = Doubt::new(Unsure::Unpinned, run, place.directive, Some(place.line));
            proposal.doubts.push(Doubt { change, ..doubt });
        }
    }
    Ok(())
}

struct Scales<'a> {
    run: &'a CheckRun,
    places: &'a [Place],
    /// Every word of the output.
    printed: FxHashSet<&'a [u8]>,
    /// The lines that directives have.
    taken: FxHashSet<usize>,
}

impl Scales<'_> {
    fn kind(&self, index: usize) -> DirectiveKind {
        self.run.checks[self.places[index].directive].kind
    }

    fn is_evident(
        &self,
        index: usize,
        rewording: &Rewording,
        is_firm: &[bool],
    ) -> Result<bool, Reason> {
        let (hold, difference) = (self.hold(index, is_firm), self.difference(rewording));
        match hold {
            Hold::Enclosed => return Ok(true),
            // The next line slides into the place of one that is lost at the end of a chain.
            Hold::After => {
                return Ok(difference <= Difference::OneWord && rewording.kept_share >= 50);
            }
            Hold::Before | Hold::Free => {}
        }
        let (input, line) = (&*self.run.input, self.places[index].line);
        let (start, end) = self.gap(index);
        let mut others = (start.max(line.saturating_sub(REACH))..end.min(line + REACH))
            .filter(|other| !self.taken.contains(other));
        let has_rival = others.any(|other| shared(rewording, input, other) == 100);
        let is_alone = self.is_alone(index);
        if hold == Hold::Free && has_rival && difference > Difference::Form {
            return Err(Reason::Unclear);
        } else if hold == Hold::Free && rewording.kept_share < LEAST_KEPT_IF_FREE && !is_alone {
            return Err(Reason::TooDifferent);
        }
        let has_family = || {
            let mut lines =
                line.saturating_sub(REACH).max(1)..=input.line_count().min(line + REACH);
            lines.any(|other| other != line && shared(rewording, input, other) >= FAMILY)
        };
        let is_distinctive = || rewording.kept_words.len() >= DISTINCTIVE_WORDS && !has_family();
        Ok(!has_rival
            && match difference {
                Difference::Form => {
                    hold == Hold::Before
                        || is_alone
                        || self.keeps_operands(rewording)
                        || !has_family()
                }
                Difference::Shorter | Difference::OneWord => is_alone || is_distinctive(),
                Difference::Operands => false,
            })
    }

    /// Whether the words that stay say which line of a family this is.
    fn keeps_operands(&self, rewording: &Rewording) -> bool {
        let is_name = |word: &Vec<u8>| Class::of(word) == Class::Name;
        rewording.kept_words.iter().any(is_name) || rewording.kept_words.len() >= DISTINCTIVE_WORDS
    }

    fn hold(&self, index: usize, is_firm: &[bool]) -> Hold {
        let is_linked =
            |later: &usize| *later < self.places.len() && self.kind(*later).is_relative();
        let mut before = (1..=index).rev().take_while(is_linked).map(|later| later - 1);
        let mut after = (index + 1..).take_while(is_linked);
        let is_on_line = |other: usize| self.places[other].line == self.places[index].line;
        let is_unedited = |other: &usize| self.places[*other].rewording.is_none();
        match (before.find(|&other| is_firm[other]), after.find(is_unedited)) {
            (Some(_), Some(_)) => Hold::Enclosed,
            (Some(other), None) if is_on_line(other) => Hold::Enclosed,
            (Some(_), None) => Hold::After,
            (None, Some(_)) => Hold::Before,
            (None, None) => Hold::Free,
        }
    }

    fn difference(&self, rewording: &Rewording) -> Difference {
        let input = &self.run.input;
        let gained = || rewording.hunks.iter().flat_map(|hunk| words(&input[hunk.new]));
        let is_respelt = |old: &[u8]| {
            let is_close =
                |new: &[u8]| strsim::osa_distance(&old.to_str_lossy(), &new.to_str_lossy()) == 1;
            old.len() >= 6
                && old.iter().all(u8::is_ascii_alphabetic)
                && !self.printed.contains(old)
                && gained().any(|new| new.iter().all(u8::is_ascii_alphabetic) && is_close(new))
        };
        // `%a, %a` for `%a, %b` has lost no word, and has another operand all the same.
        let is_operand =
            |word: &&[u8]| Class::of(word) != Class::Word || word.iter().any(u8::is_ascii_digit);
        let swaps_operand = rewording.hunks.iter().any(|hunk| {
            let new: Vec<_> = words(&input[hunk.new]).collect();
            let mut old = words(&hunk.old).filter(is_operand);
            new.iter().any(is_operand) && old.any(|old| !new.contains(&old))
        });
        // Without its `:` or `=`, a label or a definition is just a mention of the same name.
        let is_mention = rewording.hunks.iter().any(|hunk| {
            b":=".iter().any(|sign| hunk.old.contains(sign) && !input[hunk.new].contains(sign))
        });
        match rewording.lost_words(input)[..] {
            [] if is_mention => Difference::Operands,
            [] if swaps_operand => Difference::OneWord,
            [] => Difference::Form,
            [old] if is_respelt(old) => Difference::Form,
            _ if gained().next().is_none() => Difference::Shorter,
            [old] if Class::of(old) != Class::Name => Difference::OneWord,
            _ => Difference::Operands,
        }
    }

    /// The lines between those of the ordered directives around one.
    fn gap(&self, index: usize) -> (usize, usize) {
        let is_dag = self.kind(index) == DirectiveKind::Dag;
        let is_outside = |other: &usize| !is_dag || self.kind(*other) != DirectiveKind::Dag;
        let line = |other: usize| self.places[other].line;
        let start = (0..index).rev().find(is_outside).map_or(1, |other| line(other) + 1);
        let end = (index + 1..self.places.len()).find(is_outside).map(line);
        (start, end.unwrap_or(self.run.input.line_count() + 1))
    }

    /// Whether its line is all of the output, or all that lies between two directives' lines.
    fn is_alone(&self, index: usize) -> bool {
        let (input, line) = (&self.run.input, self.places[index].line);
        let is_next = |other: Option<usize>, due: usize| {
            other.and_then(|other| self.places.get(other)).is_some_and(|other| other.line == due)
        };
        !input.text().trim_ascii().contains(&b'\n')
            || (is_next(index.checked_sub(1), line - 1) && is_next(Some(index + 1), line + 1))
    }

    /// What has changed, if that is wording alone and the old wording is no longer printed.
    fn change(&self, rewording: &Rewording) -> Option<String> {
        let (input, lost) = (&self.run.input, rewording.lost_words(&self.run.input));
        let is_wording =
            |word: &[u8]| Class::of(word) == Class::Word && !word.iter().any(u8::is_ascii_digit);
        let has_gone = |word: &&[u8]| is_wording(word) && !self.printed.contains(word);
        let all = rewording.hunks.iter().flat_map(|hunk| words(&input[hunk.new]));
        let mut gained: Vec<_> = all.filter(|word| is_wording(word)).collect();
        gained.sort_unstable();
        gained.dedup();
        let spell = |words: &[&[u8]]| words.join(&b' ').to_str_lossy().into_owned();
        let is_telling = lost.iter().all(has_gone) && !gained.is_empty();
        is_telling.then(|| format!("{} -> {}", spell(&lost), spell(&gained)))
    }
}

/// The percentage of the words that stay which a line has too.
fn shared(rewording: &Rewording, input: &Source, line: usize) -> usize {
    let theirs: Vec<_> = words(&input[input.line(line)]).collect();
    let kept = &rewording.kept_words;
    100 * kept.iter().filter(|word| theirs.contains(&word.as_slice())).count() / kept.len().max(1)
}
