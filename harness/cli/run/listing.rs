//! The options that describe what was discovered instead of running it.

use std::collections::BTreeSet;
use std::sync::Arc;

use wavelit_lit::{Script, Suite, Test};
use wavelit_shell::reveal;

#[derive(clap::Args)]
pub(super) struct Listing {
    /// List the suites with their features and substitutions, and exit
    #[arg(long)]
    show_suites: bool,

    /// List the tests, and exit
    #[arg(long)]
    show_tests: bool,

    /// List the features that the tests ask about, and exit
    #[arg(long)]
    show_used_features: bool,
}

impl Listing {
    /// What was asked for, if anything.
    pub(super) fn render(&self, tests: &[Arc<Test>]) -> Option<String> {
        let mut lines = Vec::new();
        if self.show_suites {
            lines.push("-- Test Suites --".to_owned());
            lines.extend(suites(tests).into_iter().map(|(suite, count)| describe(suite, count)));
        }
        if self.show_tests {
            lines.push("-- Available Tests --".to_owned());
            lines.extend(tests.iter().map(|test| format!("  {}", test.name())));
        }
        if self.show_used_features {
            lines.push(used_features(tests));
        }
        (!lines.is_empty()).then(|| lines.join("\n") + "\n")
    }
}

/// Each suite with its number of tests.
fn suites(tests: &[Arc<Test>]) -> Vec<(&Arc<Suite>, usize)> {
    let mut suites: Vec<(&Arc<Suite>, usize)> = Vec::new();
    for test in tests {
        match suites.iter_mut().find(|(suite, _)| Arc::ptr_eq(suite, test.suite())) {
            Some((_, count)) => *count += 1,
            None => suites.push((test.suite(), 1)),
        }
    }
    suites
}

fn describe(suite: &Suite, count: usize) -> String {
    let exec_root =
        suite.exec_root.as_ref().map_or("(temporary)".into(), |root| root.to_string_lossy());
    let substitutions = suite
        .config
        .substitutions()
        .map(|(pattern, text)| format!("{pattern} => {}", reveal(text)));
    let mut substitutions: Vec<_> = substitutions.collect();
    substitutions.sort();
    [
        format!("  {} - {count} tests", suite.name),
        format!("    Source Root: {}", suite.source_root.display()),
        format!("    Exec Root  : {exec_root}"),
        format!(
            "    Available Features: {}",
            suite.config.features().collect::<Vec<_>>().join(" ")
        ),
        format!("    Available Substitutions: {}", substitutions.join(&format!("{:30}", "\n"))),
    ]
    .join("\n")
}

fn used_features(tests: &[Arc<Test>]) -> String {
    let mut features = BTreeSet::new();
    for test in tests.iter().filter(|test| test.has_script()) {
        match Script::read(test.source()) {
            Ok(script) => {
                features.extend(script.conditions().flat_map(|it| it.features()).map(str::to_owned))
            }
            Err(error) => super::Verbosity::warn(&format!("{}: {error}", test.name())),
        }
    }
    Vec::from_iter(features).join(" ")
}
