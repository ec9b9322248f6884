//! The stored form of test times, which is that of lit's `.lit_test_times.txt`.
//!
//! Each line has seconds, a blank and a path in the suite. lit reads and writes the same file, so
//! it cannot carry a version.

use std::collections::BTreeMap;
use std::fmt;

/// Seconds by path in the suite, negative for a failure.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Times(pub(super) BTreeMap<String, f64>);

impl Times {
    /// Lines that make no sense are skipped: lit does not write the file atomically.
    pub(super) fn parse(text: &str) -> Self {
        let entry = |line: &str| {
            let (seconds, path) = line.split_once(' ')?;
            let seconds = seconds.parse().ok().filter(|seconds: &f64| seconds.is_finite())?;
            Some((path.to_owned(), seconds))
        };
        Self(text.lines().filter_map(entry).collect())
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries = self.0.iter().filter(|(path, _)| !path.contains(['\n', '\r']));
        entries.try_for_each(|(path, seconds)| writeln!(f, "{seconds:.6e} {path}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_file_of_the_first_release_is_read_whole() {
        let stored = include_str!("times-0.1.0.txt");
        let times = Times::parse(stored);
        let failed: Vec<_> = times.0.iter().map(|(path, time)| (&**path, *time < 0.0)).collect();
        assert_eq!(failed, [("a b/slow é.test", false), ("fails.test", true)]);
        assert_eq!(times.to_string(), stored);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn written_times_read_back_the_same(
            entries in btree_map(vec(any::<char>(), 0..8), -9_999_999..9_999_999, 0..4),
        ) {
            let entry = |(path, milliseconds)| (String::from_iter(path), f64::from(milliseconds) / 1e3);
            let mut times = Times(entries.into_iter().map(entry).collect());
            let written = times.to_string();
            times.0.retain(|path, _| !path.contains(['\n', '\r']));
            prop_assert_eq!(Times::parse(&written), times);
        }
    }
}
