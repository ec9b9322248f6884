use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use proptest::{collection, option};

use super::*;
use crate::mutation;

/// A file with every key, which the first release reads.
const STORED: &str = include_str!("sample-0.1.0.toml");

#[test]
fn a_file_of_the_first_release_is_read_whole() {
    let written: Vec<_> = STORED.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(written, Vec::from_iter(v1::KEYS.into_iter().filter(|&key| key != "resident")));
    let mut stored: toml::Table = toml::from_str(STORED).unwrap();
    stored.remove("version");
    assert_eq!(toml::Table::try_from(parse(STORED).unwrap()).unwrap(), stored);
}

#[test]
fn damaged_files_are_refused_with_a_line() {
    for damaged in mutation::damage(STORED.as_bytes(), 1000) {
        let source = String::from_utf8_lossy(&damaged);
        if let Err(error) = parse(&source) {
            assert!((1..=source.lines().count() + 1).contains(&error.line), "{error}");
        }
    }
}

fn files() -> impl Strategy<Value = v1::File> {
    let text = || collection::vec(any::<char>(), 0..6).prop_map(String::from_iter);
    let list = || collection::vec(text(), 0..3);
    let table = || collection::btree_map(text(), text(), 0..3);
    let texts = (option::of(text()), option::of(list()), list(), table(), table());
    (texts, any::<([Option<u32>; 4], [Option<bool>; 4])>()).prop_map(|(texts, scalars)| {
        let (name, suffixes, names, environment, substitutions) = texts;
        let ([llvm, timeout, retries, jobs], [unsupported, pipefail, resident, bash]) = scalars;
        let spanned = |(pattern, text)| (Spanned::new(0..0, pattern), text);
        v1::File {
            tools: name.clone().map(PathBuf::from),
            exec_root: names.first().map(PathBuf::from),
            path: names.iter().map(PathBuf::from).collect(),
            excludes: names.iter().rev().cloned().collect(),
            features: names,
            shell: bash.map(|bash| if bash { v1::Shell::Bash } else { v1::Shell::Internal }),
            jobs: jobs.and_then(|jobs| jobs.try_into().ok()),
            substitutions: substitutions.into_iter().map(spanned).collect(),
            name,
            llvm,
            suffixes,
            unsupported,
            pipefail,
            resident,
            timeout,
            retries,
            environment,
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_written_file_reads_back_the_same(file in files()) {
        prop_assert_eq!(parse(&toml::to_string(&file).unwrap()).unwrap(), file);
    }
}
