//! GoogleTest programs: finding them, splitting them into shards, and reading their reports.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use crate::config::GoogleTestFormat;
use crate::test::Kind;
use crate::{Config, Exit, Failure, Options, Outcome, Test, TestResult, process};

/// The most cases in one shard.
const SHARD_SIZE: usize = 512;

/// How long a program may take to list its cases.
const LISTING_TIMEOUT: Duration = Duration::from_secs(300);

/// The programs in `folder`, each with its path from there.
pub(crate) fn programs(format: &GoogleTestFormat, folder: &Path) -> Vec<(String, PathBuf)> {
    let is_program = |name: &str| {
        !name.starts_with('.')
            && format.suffixes.iter().any(|suffix| name.ends_with(suffix))
            && (format.prefixes.is_empty()
                || format.prefixes.iter().any(|prefix| name.starts_with(prefix)))
    };
    let mut programs = Vec::new();
    for subfolder in &format.folders {
        for entry in fs::read_dir(folder.join(subfolder)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_program(&name) && !entry.path().is_dir() {
                programs.push((format!("{subfolder}/{name}"), entry.path()));
            }
        }
    }
    programs
}

/// The words that start `program`.
pub(crate) fn command(format: &GoogleTestFormat, program: &Path) -> Vec<OsString> {
    let interpreter =
        program.extension().is_some_and(|extension| extension == "py").then_some(&format.python);
    let words = format.run_under.iter().chain(interpreter).map(OsString::from);
    words.chain([program.into()]).collect()
}

/// The tests that `program` is run as, each with the end of its name.
pub(crate) fn shards(
    format: &GoogleTestFormat,
    program: &Path,
    config: &Config,
    options: &Options,
) -> Vec<(String, Kind)> {
    let mut argv = command(format, program);
    argv.extend(["--gtest_list_tests".into(), "--gtest_filter=-*DISABLED_*".into()]);
    let listing =
        match process::output_of(&argv, &options.cwd, &config.environment, LISTING_TIMEOUT) {
            Ok(listing) => listing,
            Err(reason) => {
                return vec![(
                    "/failed_to_discover_tests_from_gtest".to_owned(),
                    Kind::Unlisted(reason.into()),
                )];
            }
        };
    let cases = cases_in(&listing);
    let kind = |shard| Kind::GoogleTest { shard, cases: cases.clone() };
    let Some(least) = options.gtest_shards else { return vec![(String::new(), kind(None))] };
    let cases = cases.len();
    let sizes = (0..=SHARD_SIZE.ilog2()).map(|halvings| SHARD_SIZE >> halvings);
    let count =
        sizes.map(|size| cases.div_ceil(size)).find(|&count| count >= least).unwrap_or(cases);
    let shard = |index| (format!("/{index}/{count}"), kind(Some((index, count))));
    (0..count).map(shard).collect()
}

/// A listing has each group on a line, and its cases indented below. Either may have a comment.
fn cases_in(listing: &str) -> Arc<[String]> {
    let (mut group, mut cases) = ("", Vec::new());
    for line in listing.lines() {
        let name = line.split('#').next().unwrap_or_default().trim();
        match line.starts_with("  ") {
            true => cases.push([group, name].concat()),
            false => group = name,
        }
    }
    cases.into()
}

/// What `--gtest_output=json` writes.
#[derive(Deserialize)]
pub(crate) struct Report {
    testsuites: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    testsuite: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    result: String,
    #[serde(default)]
    time: String,
    failures: Option<Vec<Message>>,
}

#[derive(Deserialize)]
struct Message {
    failure: String,
}

impl Report {
    /// A result for each case that is not disabled. `shard` is the test that wrote the report.
    pub(crate) fn results(&self, shard: &Test) -> Vec<TestResult> {
        // lit drops two parts of the name, which are the shard's numbers if there are any.
        let parts: Vec<_> = shard.path_in_suite().split('/').collect();
        let program = &parts[..parts.len().saturating_sub(2)];
        let mut results = Vec::new();
        for group in &self.testsuites {
            for case in group.testsuite.iter().filter(|case| case.result != "SUPPRESSED") {
                let path = [program, &[&group.name, &case.name]].concat().join("/");
                let filter = format!("{}.{}", group.name, case.name);
                let outcome = case.outcome(shard.source(), &filter);
                let kind = Kind::GoogleTestCase(filter);
                let test = Test::new(
                    &shard.suite,
                    &shard.config,
                    shard.folder_in_suite.clone(),
                    &path,
                    shard.source().into(),
                    kind,
                );
                let seconds = case.time.trim_end_matches('s').parse().unwrap_or_default();
                let elapsed = Duration::try_from_secs_f64(seconds).unwrap_or_default();
                results.push(TestResult {
                    attempts: 1,
                    elapsed,
                    ..TestResult::without_running(test, outcome)
                });
            }
        }
        results
    }
}

impl Case {
    fn outcome(&self, program: &Path, filter: &str) -> Outcome {
        let script = format!("{} --gtest_filter={filter}\n", program.display());
        match (self.result.as_str(), &self.failures) {
            ("SKIPPED", _) => Outcome::Skipped,
            (_, Some(failures)) => {
                let output = failures
                    .iter()
                    .fold(script, |output, message| output + &message.failure + "\n");
                let name = program.file_name().unwrap_or_default().to_string_lossy();
                Outcome::Failed(Failure::new(Exit::Status(1), &name, &output))
            }
            ("COMPLETED", None) => Outcome::Passed,
            (other, None) => {
                Outcome::Unresolved(format!("{script}unresolved test result: {other}"))
            }
        }
    }
}
