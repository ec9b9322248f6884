//! Random values for the tests of the stored formats.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavelit_filecheck::census::{Miss, Name, Unmatched};
use wavelit_lit::Code;

use crate::{Account, Entry, FailedCommand, Signature};

pub fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases: 128, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Not empty, and rich in what a format could take for its own syntax.
pub fn text() -> impl Strategy<Value = String> {
    let pieces = &[
        "a", "é", " ", "\t", "\n", "\r", "\\", "#", "#2", "x3", "\"", "=======", " :: ", "suite ",
        "\0",
    ];
    prop::collection::vec(prop::sample::select(pieces), 1..5).prop_map(|pieces| pieces.concat())
}

pub fn signature() -> impl Strategy<Value = Signature> {
    (text(), prop::option::of(text()), prop::collection::vec(text(), ..3)).prop_map(
        |(exit, command, directives)| Signature {
            exit,
            command: command.unwrap_or_default(),
            directives,
        },
    )
}

fn name() -> impl Strategy<Value = Name> {
    (text(), 0..3_u32).prop_map(|(text, twins_before)| Name { text, twins_before })
}

/// With no positions, as in a baseline.
pub fn commands() -> impl Strategy<Value = Vec<FailedCommand>> {
    let misses = &[
        Miss::KnockOn,
        Miss::Shifted,
        Miss::Misplaced,
        Miss::OtherValues,
        Miss::Missing,
        Miss::Forbidden,
    ];
    let directive = (prop::option::of(name()), name(), prop::sample::select(misses), 1..3_u32)
        .prop_map(|(label, directive, miss, times)| Unmatched {
            label,
            directive,
            line: None,
            miss,
            times,
        });
    let lists = (prop::collection::vec(text(), ..3), prop::collection::vec(directive, ..4));
    let command = (text(), prop::option::of(name()), lists, any::<bool>()).prop_map(
        |(exit, name, (messages, mut directives), is_hearsay)| {
            directives.iter_mut().filter(|_| is_hearsay).for_each(|it| it.miss = Miss::Missing);
            let (name, is_hearsay) =
                (name.unwrap_or_default(), is_hearsay && !directives.is_empty());
            FailedCommand {
                exit,
                name,
                messages,
                directives,
                is_hearsay,
                ..FailedCommand::default()
            }
        },
    );
    prop::collection::vec(command, 1..3)
}

pub fn entry() -> impl Strategy<Value = Entry> {
    let first = signature().prop_map(|signature| Account::First(Box::new(signature)));
    let failures = &[Code::Fail, Code::Timeout, Code::Unresolved, Code::XPass];
    prop_oneof![
        prop::sample::select(&[Code::Pass, Code::Unsupported, Code::XFail])
            .prop_map(|code| Entry { code, account: None }),
        (prop::sample::select(failures), prop_oneof![first, commands().prop_map(Account::Whole)])
            .prop_map(|(code, account)| Entry { code, account: Some(account) }),
    ]
}
