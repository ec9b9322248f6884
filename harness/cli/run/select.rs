//! Which of the discovered tests run, in what order, and what is expected of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::Context;
use wavelit_lit::{History, Options, Pattern, Severity, Test};

use super::verbosity::Verbosity;

/// How Bazel's `--test_filter` arrives.
const BAZEL_FILTER: &str = "TESTBRIDGE_TEST_ONLY";

#[derive(Clone, clap::Args)]
pub(super) struct Filters {
    /// Run only the tests whose names match
    #[arg(
        long,
        value_name = "REGEX",
        env = "LIT_FILTER",
        allow_hyphen_values = true,
        help_heading = "Selection"
    )]
    filter: Option<String>,

    /// Leave out the tests whose names match
    #[arg(
        long,
        value_name = "REGEX",
        env = "LIT_FILTER_OUT",
        allow_hyphen_values = true,
        help_heading = "Selection"
    )]
    filter_out: Option<String>,

    /// Run only the tests that failed last time
    #[arg(long, help_heading = "Selection")]
    filter_failed: bool,
}

#[derive(clap::Args)]
pub(super) struct Selection {
    /// Do not fail if the filters leave no test, or if none runs under a gate
    #[arg(long)]
    pub(super) allow_empty_runs: bool,

    /// Run at most N tests
    #[arg(long, value_name = "N")]
    max_tests: Option<NonZeroUsize>,

    /// The order in which tests start [default: smart]
    #[arg(long, value_enum, overrides_with_all = ["shuffle", "incremental"])]
    order: Option<Order>,

    /// The same as --order=random
    #[arg(long)]
    shuffle: bool,

    /// The same as --order=smart
    #[arg(short, long, overrides_with = "shuffle")]
    incremental: bool,

    /// Expect these tests to fail; semicolons separate their names
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL")]
    xfail: Option<String>,

    /// Expect these tests to pass, whatever they say
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL_NOT")]
    xfail_not: Option<String>,

    /// Count these tests as unsupported
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED")]
    unsupported: Option<String>,

    /// Run these tests despite their UNSUPPORTED lines
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED_NOT")]
    unsupported_not: Option<String>,

    /// Leave out the tests that are expected to fail
    #[arg(long)]
    exclude_xfail: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Order {
    /// By name
    Lexical,
    /// Differently each time
    Random,
    /// Those that failed last time, then the slowest
    Smart,
}

impl Filters {
    pub(super) fn apply(
        &self,
        tests: &[Arc<Test>],
        history: &History,
    ) -> anyhow::Result<Vec<Arc<Test>>> {
        let mut patterns = Vec::new();
        let bazel = std::env::var(BAZEL_FILTER).ok();
        for (option, source, wanted) in [
            ("--filter", &self.filter, true),
            ("--filter-out", &self.filter_out, false),
            (BAZEL_FILTER, &bazel, true),
        ] {
            if let Some(source) = source.as_deref().filter(|source| !source.is_empty()) {
                patterns.push((Pattern::ignoring_case(source).context(option)?, wanted));
            }
        }
        let mut selected = Vec::with_capacity(tests.len());
        for test in tests {
            // A case of a GoogleTest program goes by its own name, and by that of its shard.
            let passes = |case: Option<&str>| {
                patterns.iter().try_fold(true, |passes, (pattern, wanted)| {
                    let is_match = pattern.is_match(test.name())?
                        || case.map_or(Ok(false), |case| pattern.is_match(case))?;
                    anyhow::Ok(passes && is_match == *wanted)
                })
            };
            let cases = test.case_names().take_while(|_| !patterns.is_empty());
            let chosen = cases.map(|case| passes(Some(&case))).collect::<Result<Vec<_>, _>>()?;
            let is_selected = (!self.filter_failed || history.previous(test).0)
                && if chosen.is_empty() { passes(None)? } else { test.choose_cases(&chosen) };
            selected.extend(is_selected.then(|| test.clone()));
        }
        Ok(selected)
    }
}

impl Selection {
    pub(super) fn apply_to(&self, options: &mut Options) {
        options.xfail = names(&self.xfail).map(str::to_owned).collect();
        options.xfail_not = names(&self.xfail_not).map(str::to_owned).collect();
        options.unsupported = names(&self.unsupported).map(str::to_owned).collect();
        options.unsupported_not = names(&self.unsupported_not).map(str::to_owned).collect();
        options.exclude_xfail = self.exclude_xfail;
        options.gtest_shuffle = self.chosen_order() == Order::Random;
    }

    /// One list serves many runs, so a name that is not in this one is only worth a note.
    pub(super) fn warn_of_unknown_names(&self, tests: &[Arc<Test>], verbosity: &Verbosity) {
        let lists = [&self.xfail, &self.xfail_not, &self.unsupported, &self.unsupported_not];
        let mut unknown: BTreeSet<_> = lists.into_iter().flat_map(names).collect();
        for test in tests {
            unknown.remove(test.name());
            unknown.remove(test.path_in_suite());
            if !unknown.is_empty() {
                let cases: Vec<_> = test.case_names().collect();
                unknown.retain(|name| !cases.iter().any(|case| case.ends_with(name)));
            }
        }
        if !unknown.is_empty() {
            let note = format!("these listed tests were not discovered: {unknown:?}");
            verbosity.remark(Severity::Note, &note);
        }
    }

    /// Orders tests that are sorted by name, and keeps as many as may run.
    pub(super) fn order(&self, mut tests: Vec<Arc<Test>>, history: &History) -> Vec<Arc<Test>> {
        match self.chosen_order() {
            Order::Lexical => {}
            Order::Random => {
                let random = RandomState::new();
                tests.sort_by_cached_key(|test| random.hash_one(test.name()));
            }
            Order::Smart => tests.sort_by_cached_key(|test| Reverse(history.previous(test))),
        }
        tests.truncate(self.max_tests.map_or(usize::MAX, NonZeroUsize::get));
        tests
    }

    fn chosen_order(&self) -> Order {
        if self.shuffle { Order::Random } else { self.order.unwrap_or(Order::Smart) }
    }
}

fn names(list: &Option<String>) -> impl Iterator<Item = &str> {
    list.iter().flat_map(|list| list.split(';')).filter(|name| !name.is_empty())
}
