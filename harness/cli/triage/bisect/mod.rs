//! `wavelit bisect`: runs tests once, and names every directive that is really wrong.

mod group;
mod history;
mod json;
mod outline;
mod reduce;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;

use self::history::{Onset, Version};
use super::Format;
use super::saved::SavedOptions;
use super::session::{Session, for_each_test};
use super::trial::{Problem, Verdict};
use crate::analyzer_tool::parse_major;
use crate::run::{CommonOptions, SuiteOptions};

/// The status that makes `git bisect run` skip a commit.
const EXIT_CANNOT_RUN: u8 = 125;

/// Name every CHECK line that is really wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit bisect failing.ll                     every wrong directive, with its cause
  wavelit bisect test/Analysis                  many tests, grouped by cause
  wavelit bisect failing.ll --reduce small.ll   the smallest test that fails the same way
  wavelit bisect failing.ll --llvm 21,22,24     the first release that each line fails in
  wavelit bisect checks.txt --input-file out    no RUN line

Exits with 0 if the tests pass, 1 if one fails, and 125 if they cannot run,
as `git bisect run` expects.")]
pub struct BisectArgs {
    /// Tests or folders of tests
    #[arg(required = true, value_name = "TEST")]
    paths: Vec<PathBuf>,

    /// Write the smallest test that fails as this one first does
    #[arg(long, value_name = "OUT")]
    reduce: Option<PathBuf>,

    /// Show every directive in full, not one for each cause
    #[arg(short, long, visible_alias = "all", short_alias = 'a')]
    verbose: bool,

    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// The releases that the bundled opt and llc act as, oldest first [env: WAVELIT_LLVM]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = parse_major, conflicts_with = "input_file")]
    llvm: Vec<u32>,

    /// Use the real tools in this folder; repeat it, oldest first, to search several
    #[arg(long, value_name = "DIR", conflicts_with = "input_file")]
    tools: Vec<PathBuf>,

    #[command(flatten)]
    common: CommonOptions,

    #[command(flatten)]
    saved: SavedOptions,
}

/// What is known of one test.
struct Examined {
    file: PathBuf,
    verdict: Verdict,
    culprits: Vec<Culprit>,
}

/// A problem, and since when it has been one.
struct Culprit {
    problem: Problem,
    onset: Option<Onset>,
}

pub fn bisect(args: BisectArgs) -> anyhow::Result<ExitCode> {
    let versions = args.versions()?;
    let session = match Session::open(&args.paths, &versions[versions.len() - 1].suite, &args.saved)
    {
        Ok(session) => session,
        Err(error) => {
            writeln!(io::stderr(), "wavelit: error: {error:#}")?;
            return Ok(ExitCode::from(EXIT_CANNOT_RUN));
        }
    };
    let count = session.files().len();
    if args.reduce.is_some() && (count > 1 || versions.len() > 1) {
        bail!("--reduce takes one test, and one release or folder of tools");
    }
    let history = history::History::new(&versions, &args, &session);
    let tests = for_each_test(count, versions[0].suite.jobs(), |index| history.examine(index))?;

    let reduction = match (&args.reduce, tests[0].culprits.is_empty()) {
        (Some(target), false) => Some(reduce::reduce(&session, &tests[0].culprits, target)?),
        (Some(target), true) => {
            writeln!(
                io::stderr(),
                "wavelit: no failure to keep, so {} is not written",
                target.display()
            )?;
            None
        }
        (None, _) => None,
    };
    let groups = group::by_cause(&tests);
    match args.format {
        Format::Text => text::report(&tests, &groups, reduction.as_ref(), args.verbose).print()?,
        Format::Json => super::print_json(&json::report(&tests, &groups, reduction.as_ref()))?,
    }
    Ok(ExitCode::from(status(&tests)))
}

impl BisectArgs {
    /// The configurations to search, oldest first. There is at least one.
    fn versions(&self) -> anyhow::Result<Vec<Version>> {
        let suite = |llvm: Option<&u32>, tools: Option<&PathBuf>| SuiteOptions {
            llvm: llvm.copied(),
            tools: tools.cloned(),
            common: self.common.clone(),
        };
        Ok(match (&self.llvm[..], &self.tools[..]) {
            (releases @ [_, _, ..], []) => releases
                .iter()
                .map(|release| Version {
                    name: release.to_string(),
                    suite: suite(Some(release), None),
                })
                .collect(),
            ([], folders @ [_, _, ..]) => folders
                .iter()
                .map(|folder| Version {
                    name: folder.display().to_string(),
                    suite: suite(None, Some(folder)),
                })
                .collect(),
            ([] | [_], [] | [_]) => {
                vec![Version {
                    name: String::new(),
                    suite: suite(self.llvm.first(), self.tools.first()),
                }]
            }
            _ => bail!("search either releases (--llvm) or folders (--tools), not both"),
        })
    }
}

/// A test that does not apply here is no reason to skip a commit, as long as another ran.
fn status(tests: &[Examined]) -> u8 {
    let verdicts = || tests.iter().map(|test| &test.verdict);
    if verdicts().any(|verdict| *verdict == Verdict::Failed) {
        1
    } else if verdicts().any(|verdict| matches!(verdict, Verdict::Broken(_)))
        || verdicts().all(|verdict| matches!(verdict, Verdict::Unsupported(_)))
    {
        EXIT_CANNOT_RUN
    } else {
        0
    }
}
