//! What a run has tested, so that shards of different runs are not taken for one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use wavelit_base::{files, text};
use wavelit_lit::{Options, Test};

use crate::Scope;
use crate::shard::digest;

/// How many tests are named in one disagreement.
const NAMED: usize = 5;

/// What decides the verdicts of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// A digest of each test's contents by its key, for the tests of every shard.
    pub tests: BTreeMap<String, String>,
    /// Versions by name. Shards run different tools, so one may lack a name that another has.
    pub versions: BTreeMap<String, String>,
    /// The options that were given and that affect verdicts, with their values.
    pub options: BTreeMap<String, String>,
}

/// The option under which tests pass without running.
const NO_EXECUTE: &str = "--no-execute";

impl Provenance {
    /// That of a run with `options`, as yet with no tests and no tools.
    pub fn new(options: &Options) -> Self {
        let flag = |is_set: bool| is_set.then(String::new);
        let list =
            |items: BTreeSet<String>| (!items.is_empty()).then(|| Vec::from_iter(items).join(";"));
        let names = |names: &[String]| list(names.iter().cloned().collect());
        // Each shard may have its build in a folder of its own.
        let param =
            |(name, value): (&String, &String)| match std::path::Path::new(value).is_absolute() {
                true => format!("{name}=<path>"),
                false => format!("{name}={value}"),
            };
        let params: BTreeMap<_, _> =
            options.params.iter().map(|(name, value)| (name, value)).collect();
        let given = [
            (NO_EXECUTE, flag(options.no_execute)),
            ("--tools", flag(options.tools.is_some())),
            ("--real-helpers", flag(options.real_helpers)),
            ("--exclude-xfail", flag(options.exclude_xfail)),
            ("--llvm", options.release.map(|release| release.to_string())),
            ("--timeout", options.timeout.map(|limit| limit.as_secs_f64().to_string())),
            ("--max-retries-per-test", options.retries.map(|retries| retries.to_string())),
            ("--config-prefix", Some(options.config_prefix.clone()).filter(|it| it != "lit")),
            ("--param", list(params.into_iter().map(param).collect())),
            ("--xfail", names(&options.xfail)),
            ("--xfail-not", names(&options.xfail_not)),
            ("--unsupported", names(&options.unsupported)),
            ("--unsupported-not", names(&options.unsupported_not)),
        ];
        let given = given.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let versions = [("wavelit".to_owned(), env!("CARGO_PKG_VERSION").to_owned())].into();
        Self { options: given.collect(), versions, ..Self::default() }
    }

    /// Reads `tests`. Line ends do not count, and neither do the bytes of a test that is a program.
    pub fn add_tests(&mut self, tests: &[Arc<Test>], scope: &Scope) {
        let describe = |test: &Arc<Test>| {
            let read = || files::read_regular(test.source(), files::INPUT_LIMIT).ok();
            let bytes = test.has_script().then(read).flatten().unwrap_or_default();
            let bytes = text::without_mark(&bytes).iter().copied().filter(|byte| *byte != b'\r');
            (scope.key(test).into_owned(), digest(bytes))
        };
        self.tests.par_extend(tests.par_iter().map(describe));
    }

    pub(crate) fn ran_nothing(&self) -> bool {
        self.options.contains_key(NO_EXECUTE)
    }

    /// Each tool that has one version in this run and another in `other`.
    pub(crate) fn other_versions(&self, other: &Self) -> Vec<String> {
        let difference = |(name, ours): (&String, &String)| {
            let theirs = other.versions.get(name).filter(|theirs| *theirs != ours)?;
            Some(format!("the version of {name}: '{ours}' and '{theirs}'"))
        };
        self.versions.iter().filter_map(difference).collect()
    }

    /// The options and the tests in which this run and `other` differ.
    pub(crate) fn other_settings(&self, other: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for name in self.options.keys().chain(other.options.keys()).collect::<BTreeSet<_>>() {
            let [ours, theirs] = [self, other].map(|run| match run.options.get(name) {
                None => "not given".to_owned(),
                Some(value) if value.is_empty() => "given".to_owned(),
                Some(value) => format!("'{value}'"),
            });
            found.extend((ours != theirs).then(|| format!("{name}: {ours} and {theirs}")));
        }
        let keys: BTreeSet<_> = self.tests.keys().chain(other.tests.keys()).collect();
        let differing =
            keys.into_iter().filter(|key| self.tests.get(*key) != other.tests.get(*key));
        let (edited, unshared): (Vec<_>, Vec<_>) = differing
            .map(String::as_str)
            .partition(|key| self.tests.contains_key(*key) && other.tests.contains_key(*key));
        for (what, keys) in
            [("the contents of", edited), ("the set of tests: only one has", unshared)]
        {
            let rest = keys.len().saturating_sub(NAMED);
            let rest = if rest > 0 { format!(" and {rest} more") } else { String::new() };
            let named = keys[..keys.len().min(NAMED)].join(", ");
            found.extend((!keys.is_empty()).then(|| format!("{what} {named}{rest}")));
        }
        found
    }
}
