//! `wavelit bisect`: runs tests once, and names every directive that is really wrong.

mod json;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::{Context, bail};
use wavelit_lit::Keep;
use wavelit_triage::bisect::{self, Examined};
use wavelit_triage::{Subject, Trial, Verdict};

use super::Format;
use super::saved::SavedOptions;
use super::subjects::Subjects;
use crate::files::{self, Placement};
use crate::run::{CommonOptions, Loaded, SuiteOptions};

/// The status that makes `git bisect run` skip a commit.
const EXIT_CANNOT_RUN: u8 = 125;

/// Name every CHECK line that is really wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit bisect failing.ll                     every wrong directive, with its cause
  wavelit bisect test/Analysis                  many tests, grouped by cause
  wavelit bisect test/Analysis --cause 4f1c09   every line with one of those causes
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

    /// Show every line that has one of these causes
    #[arg(long, value_name = "ID,...", value_delimiter = ',', conflicts_with = "format")]
    cause: Vec<String>,

    /// Show every wrong line, and every diff in full
    #[arg(short, long, visible_alias = "all", short_alias = 'a')]
    verbose: bool,

    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// The releases that the bundled opt and llc act as, oldest first [env: WAVELIT_LLVM]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = wavelit_standin::parse_major, conflicts_with = "input_file")]
    llvm: Vec<u32>,

    /// Use the real tools in this folder; repeat it, oldest first, to search several
    #[arg(long, value_name = "DIR", conflicts_with = "input_file")]
    tools: Vec<PathBuf>,

    #[command(flatten)]
    common: CommonOptions,

    #[command(flatten)]
    saved: SavedOptions,
}

/// One release or folder of tools.
struct Version {
    name: String,
    suite: SuiteOptions,
    /// An older version is set up when it is first needed.
    loaded: OnceLock<anyhow::Result<Loaded>>,
}

impl Version {
    fn new(name: String, suite: SuiteOptions) -> Self {
        Self { name, suite, loaded: OnceLock::new() }
    }

    /// Runs a test of the newest version with this one's tools.
    fn rerun(&self, subject: Subject, paths: &[PathBuf]) -> Result<Trial, Verdict> {
        let Subject::Test { test, worker } = subject else { return Ok(subject.run()) };
        let loaded = self.loaded.get_or_init(|| self.suite.load(paths)).as_ref();
        let loaded = loaded.map_err(|error| Verdict::Broken(format!("{error:#}")))?;
        let result = loaded.rerun(&worker, test, Keep::CheckRuns);
        Ok(Trial::of(&result.ok_or(Verdict::Unsupported("it is no test there".to_owned()))?))
    }
}

pub fn bisect(args: BisectArgs) -> anyhow::Result<ExitCode> {
    let versions = args.versions()?;
    let newest = versions.len() - 1;
    let subjects = match Subjects::open(&args.paths, &versions[newest].suite, &args.saved) {
        Ok(subjects) => subjects,
        Err(error) => {
            writeln!(io::stderr(), "wavelit: error: {error:#}")?;
            return Ok(ExitCode::from(EXIT_CANNOT_RUN));
        }
    };
    if let Some(target) = &args.reduce {
        let ([file], 0) = (&subjects.files()[..], newest) else {
            bail!("--reduce takes one test, and one release or folder of tools");
        };
        if target.canonicalize().is_ok_and(|target| file.canonicalize().ok() == Some(target)) {
            bail!("--reduce would overwrite the test itself; name another file");
        }
    }
    let (paths, reduces) = (args.paths.clone(), args.reduce.is_some());
    let results = subjects.map(move |subject| {
        let names: Vec<_> = versions.iter().map(|version| version.name.as_str()).collect();
        let test = bisect::examine(subject.file(), &names, &|version| match version == newest {
            true => Ok(subject.run()),
            false => versions[version].rerun(subject, &paths),
        });
        let has_failure = reduces && !test.culprits.is_empty();
        let reduction = has_failure.then(|| bisect::reduce(subject, &test.culprits));
        (test, reduction)
    })?;
    let (tests, mut reductions): (Vec<_>, Vec<_>) = results.into_iter().unzip();

    let reduction = match (&args.reduce, reductions.pop().flatten()) {
        (Some(target), Some(reduction)) => {
            let reduction = reduction.with_context(|| tests[0].file.display().to_string())?;
            files::write(target, Placement::Replace, |file| file.write_all(&reduction.text))?;
            Some((target.as_path(), reduction))
        }
        (Some(target), None) => {
            let target = target.display();
            writeln!(io::stderr(), "wavelit: no failure to keep, so {target} is not written")?;
            None
        }
        (None, _) => None,
    };
    let summary = bisect::summarize(&tests);
    let is_known = |id: &&String| summary.groups.iter().any(|group| group.shape.id() == **id);
    if let Some(id) = args.cause.iter().find(|id| !is_known(id)) {
        writeln!(io::stderr(), "wavelit: warning: no test fails with the cause {id}")?;
    }
    match args.format {
        Format::Text => text::report(&tests, &summary, reduction.as_ref(), &args).print()?,
        Format::Json => super::print_json(&json::report(
            &tests,
            &summary,
            args.reduce.as_deref().filter(|_| reduction.is_some()),
        ))?,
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
                .map(|release| Version::new(release.to_string(), suite(Some(release), None)))
                .collect(),
            ([], folders @ [_, _, ..]) => folders
                .iter()
                .map(|folder| Version::new(folder.display().to_string(), suite(None, Some(folder))))
                .collect(),
            ([] | [_], [] | [_]) => {
                vec![Version::new(String::new(), suite(self.llvm.first(), self.tools.first()))]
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
