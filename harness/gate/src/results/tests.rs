//! Whatever a run can hold survives its result file.

use proptest::prelude::*;

use super::*;
use crate::arbitrary::{self, commands, signature, text};
use crate::{Account, Attempt, Entry, Fault, Provenance, Scope, Shard};

fn fault() -> impl Strategy<Value = Box<Fault>> {
    (signature(), text(), prop::option::of(1..9_usize), text()).prop_map(
        |(signature, file, line, output)| {
            Box::new(Fault { signature, file, line, output: Log::new(&output), ..Fault::default() })
        },
    )
}

fn record() -> impl Strategy<Value = Record> {
    let attempt =
        (text(), text()).prop_map(|(summary, log)| Attempt { summary, log: Log::new(&log) });
    let before = commands().prop_map(|commands| {
        Box::new(Entry { code: Code::Fail, account: Some(Account::Whole(commands)) }.into())
    });
    let options = (prop::option::of(text()), prop::option::of(fault()), prop::option::of(before));
    let failure = (fault(), commands(), prop::collection::vec(attempt, ..2));
    (text(), prop::sample::select(Code::ALL), text(), options, failure).prop_map(
        |(name, code, log, (key, flake, before), (fault, commands, attempts))| Record {
            hides: key.clone(),
            missing_features: Vec::from_iter(key.clone()),
            plain_key: key,
            log: Log::new(&log),
            fault: code.is_failure().then(|| Box::new(Fault { commands, ..*fault })),
            is_excluded_xfail: code == Code::Excluded && flake.is_some(),
            flake,
            attempts,
            before,
            ..Record::new(name, code)
        },
    )
}

proptest! {
    #![proptest_config(arbitrary::config())]

    #[test]
    fn version_2_survives_a_round_trip(
        mut records in prop::collection::vec(record(), ..3),
        map in prop::collection::btree_map(text(), text(), ..3),
        [is_filtered, is_compared, was_halted] in any::<[bool; 3]>(),
    ) {
        records.sort_by_key(|record| !is_in_lit(record));
        let paths: Vec<_> = map.keys().cloned().collect();
        let run = Run {
            records,
            scope: Scope {
                searched: map.values().cloned().collect(),
                plain_root: paths.first().cloned(),
                paths: paths.clone(),
                suites: map.clone(),
                entrances: map.clone(),
            },
            shard: paths.last().map(|it| Shard { number: 2, count: 3, division: it.clone() }),
            siblings: None,
            provenance: Some(Provenance { tests: map.clone(), versions: map.clone(), options: map }),
            elapsed: 1.5,
            is_filtered,
            is_compared,
            was_halted,
        };
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut bytes = Vec::new();
        write(&mut bytes, &run, &Vec::from_iter(&run.records)).unwrap();
        file.write_all(&bytes).unwrap();
        prop_assert_eq!(format!("{:?}", read(file.path()).unwrap()), format!("{run:?}"));
    }
}
