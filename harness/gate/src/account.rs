//! All that is known of how a test fails, and whether another failure is worse than that.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use wavelit_base::text::count;
use wavelit_filecheck::census::{Miss, Name, Unmatched};

use crate::{Fault, Place, Signature};

/// How a test fails, as a baseline has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Account {
    /// Only its first failure, which is all that format 1 knew.
    First(Box<Signature>),
    /// Each RUN line that fails.
    Whole(Vec<FailedCommand>),
}

/// A RUN line that fails, or a failure of the test as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FailedCommand {
    /// The program and the kind of its end: `FileCheck: exit 1`, `llc: signal 6`.
    pub exit: String,
    /// The RUN line before substitution, if one is to blame.
    pub name: Name,
    /// What a program other than FileCheck gave as its reason.
    pub messages: Vec<String>,
    /// The directives that do not match.
    pub directives: Vec<Unmatched>,
    /// Whether those are only what a spawned FileCheck complained of, with no kind of miss.
    pub is_hearsay: bool,
    /// The RUN line's number. Like every position, it is for reports, and no baseline has it.
    pub line: Option<usize>,
    /// The file that the directives are in, from the root of the workspace.
    pub check_file: String,
}

/// A failure beside the one that was known.
pub(crate) enum Comparison<'a> {
    Same,
    /// Part of it is gone, and nothing is new.
    Better,
    /// These parts are new. There are none if only the whole can be compared.
    Worse(Vec<Place<'a>>),
}

impl Account {
    pub(crate) fn of(fault: &Fault) -> Self {
        match fault.commands.is_empty() {
            true => Self::First(Box::new(fault.signature.clone())),
            false => Self::Whole(fault.commands.clone()),
        }
    }

    pub(crate) fn compare<'a>(&self, now: &'a Fault) -> Comparison<'a> {
        let is_same = match self {
            Self::First(signature) => **signature == now.signature,
            Self::Whole(known) if now.commands.is_empty() => {
                known.iter().any(|command| command.includes(&now.signature))
            }
            Self::Whole(known) => return compare_commands(known, now),
        };
        if is_same { Comparison::Same } else { Comparison::Worse(Vec::new()) }
    }
}

fn compare_commands<'a>(known: &[FailedCommand], now: &'a Fault) -> Comparison<'a> {
    let (mut news, mut is_better) = (Vec::new(), now.commands.len() < known.len());
    for command in &now.commands {
        let same = known.iter().find(|it| it.name == command.name && it.exit == command.exit);
        let is_known = |message: &String| same.is_some_and(|it| it.messages.contains(message));
        let messages: Vec<_> = command.messages.iter().filter(|it| !is_known(it)).collect();
        let mut directives = command.directives_beyond(same);
        // The worst first: a knock-on has its cause among the others.
        directives.sort_by_key(|directive| directive.miss == Miss::KnockOn);
        let is_unheard_of = same.is_none_or(|same| command.is_silent() && !same.is_silent());

        let place = |text| Place { file: &now.file, line: command.line, text };
        if is_unheard_of && command.is_silent() {
            news.push(place(command.to_string()));
        }
        news.extend(messages.iter().map(|message| place(format!("{}: {message}", command.exit))));
        news.extend(directives.iter().map(|directive| match directive.line {
            None => place(command.describe(directive)),
            line => Place { file: &command.check_file, line, text: command.describe(directive) },
        }));
        is_better |= same.is_some_and(|same| {
            same.is_hearsay == command.is_hearsay && command.size() < same.size()
        });
    }
    match (news.is_empty(), is_better) {
        (true, false) => Comparison::Same,
        (true, true) => Comparison::Better,
        (false, _) => Comparison::Worse(news),
    }
}

impl FailedCommand {
    /// Its directives that `known` does not have, or has as less wrong.
    fn directives_beyond(&self, known: Option<&Self>) -> Vec<&Unmatched> {
        let Some(known) = known else { return self.directives.iter().collect() };
        if known.is_hearsay != self.is_hearsay {
            let texts = known.texts();
            return self
                .directives
                .iter()
                .filter(|it| !texts.contains(&*it.directive.text))
                .collect();
        }
        let known: FxHashMap<_, _> =
            known.directives.iter().map(|it| ((&it.label, &it.directive), it)).collect();
        let is_new = |now: &&Unmatched| {
            let known = known.get(&(&now.label, &now.directive));
            known.is_none_or(|known| (now.miss, now.times) > (known.miss, known.times))
        };
        self.directives.iter().filter(is_new).collect()
    }

    /// Whether a first failure, from a result file of format 1, is part of this one.
    fn includes(&self, signature: &Signature) -> bool {
        let texts = self.texts();
        (&self.exit, &self.name.text) == (&signature.exit, &signature.command)
            && signature.directives.iter().all(|text| texts.contains(&**text))
    }

    fn texts(&self) -> FxHashSet<&str> {
        self.directives.iter().map(|it| &*it.directive.text).collect()
    }

    fn size(&self) -> usize {
        self.messages.len() + self.directives.len()
    }

    fn is_silent(&self) -> bool {
        self.size() == 0
    }

    fn describe(&self, unmatched: &Unmatched) -> String {
        let how = match (unmatched.miss, unmatched.times) {
            _ if self.is_hearsay => "does not hold",
            (Miss::KnockOn, _) => "uses a variable that has no value",
            (Miss::Shifted, lines) => &format!("is off by {}", count(lines as usize, "line")),
            (Miss::Misplaced, _) => "matches only out of turn",
            (Miss::OtherValues, _) => "matches only with other values",
            (Miss::Missing, 1) => "matches nowhere",
            (Miss::Missing, times) => &format!("lacks {times} matches"),
            (Miss::Forbidden, 1) => "matches",
            (Miss::Forbidden, times) => &format!("matches on {times} lines"),
        };
        format!("{} ({how})", unmatched.directive.text)
    }
}

impl fmt::Display for FailedCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.exit)?;
        if !self.name.text.is_empty() {
            write!(formatter, " in RUN: {}", self.name.text)?;
        }
        match (self.messages.first(), self.directives.first()) {
            (Some(message), _) => write!(formatter, " saying {message}"),
            (_, Some(first)) => write!(formatter, " at {}", first.directive.text),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = match self {
            Self::First(signature) => return signature.fmt(formatter),
            Self::Whole(commands) => commands,
        };
        commands.iter().take(1).try_for_each(|first| first.fmt(formatter))?;
        match commands.iter().map(|command| command.size().max(1)).sum() {
            ..=1_usize => Ok(()),
            faults => write!(formatter, ", and {} more", faults - 1),
        }
    }
}
