//! Whatever a baseline can hold survives its file.

use proptest::prelude::*;

use super::*;
use crate::arbitrary;

fn written(baseline: &Baseline) -> String {
    let mut bytes = Vec::new();
    baseline.write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn entries(baseline: &Baseline) -> Vec<(&str, &Entry)> {
    baseline.sorted().into_iter().map(|(key, line)| (key, &line.entry)).collect()
}

proptest! {
    #![proptest_config(arbitrary::config())]

    #[test]
    fn format_2_survives_a_round_trip(
        tests in prop::collection::vec((arbitrary::text(), arbitrary::entry()), ..5),
        homes in prop::collection::vec((arbitrary::text(), arbitrary::text()), ..3),
    ) {
        let mut baseline = Baseline::default();
        tests.into_iter().for_each(|(key, entry)| baseline.set(&key, entry));
        for (suite, place) in homes {
            baseline.homes.entry(suite).or_default().place = place;
        }
        let read = Baseline::parse(&written(&baseline)).unwrap();
        prop_assert_eq!((entries(&read), &read.homes), (entries(&baseline), &baseline.homes));
    }

    #[test]
    fn format_1_survives_a_round_trip(key in arbitrary::text(), first in arbitrary::signature()) {
        let entry = Entry { code: Code::Fail, account: Some(Account::First(Box::new(first))) };
        let read = Baseline::parse(&format!("{HEADER} 1\n{}\n", v1::row(&key, &entry))).unwrap();
        prop_assert_eq!(entries(&read), [(&*key, &entry)]);
    }
}

const COMMENTED: &str = "s :: a\tFAIL\n\tFileCheck: exit 1\tx\n\t\tunder\tL: f\n\
    \t\t\t# Bug 7.\n\t\t\tmissing\tC: a\n\t\t\tforbidden\tC-NOT: b\t#2\tx3\n";

#[test]
fn a_comment_stays_with_its_directive_or_else_with_its_test() {
    let text = format!("{HEADER} 2\n{}\n{COMMENTED}", v2::LEGEND);
    let mut baseline = Baseline::parse(&text).unwrap();
    assert_eq!(written(&baseline), text);
    baseline.set("s :: a", Entry { code: Code::Pass, account: None });
    assert!(written(&baseline).ends_with("\t# Bug 7.\ns :: a\tPASS\n"));
}

#[test]
fn damage_to_an_indented_line_is_located() {
    let numbers = "a place such as #2, or a count such as x2";
    for (old, new, expected) in [
        ("s :: a\tFAIL\n", "", (2, Damage::Orphan)),
        ("\tFAIL", "\tPASS", (3, Damage::Orphan)),
        ("\tFileCheck: exit 1\tx\n", "", (3, Damage::Orphan)),
        ("\t\tunder\tL: f\n", "", (5, Damage::Orphan)),
        ("#2", "#0", (7, Damage::Expected(numbers))),
        ("missing\tC: a", "missing", (6, Damage::Expected("a word, a tab and a text"))),
        (
            "missing",
            "lost",
            (6, Damage::Expected("`says`, `under`, or how a directive fails to match")),
        ),
    ] {
        let text = format!("{HEADER} 2\n{}", COMMENTED.replace(old, new));
        assert_eq!(Baseline::parse(&text).unwrap_err(), expected, "{text}");
    }
}
