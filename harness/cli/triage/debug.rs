//! `wavelit debug`: runs a test or a part of it, and prints its commands for a shell or a debugger.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, slice};

use anyhow::{Context, bail};
use wavelit_filecheck::triage::input_text;
use wavelit_lit::{Keep, Script, Test, TestResult, Transcript};
use wavelit_shell::{CommandRecord, Execution};
use wavelit_triage::causes::findings;
use wavelit_triage::{Trial, Verdict, isolate};

use super::show::Page;
use crate::files::{self, Placement};
use crate::run::palette::{FAINT, STRONG, paint, visible};
use crate::run::{Driver, SuiteOptions};

/// How many rows of a rewritten function's diff are shown.
const MOST_ROWS: usize = 40;

/// Run a test or a part of it, keep its files, and print commands that can be pasted
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit debug failing.ll                       the folder, variables and commands
  wavelit debug failing.ll --line 2 --function f
  wavelit debug failing.ll --line 2 -o -         what the tool printed

Exits with 0 if what ran passes, and 1 if not.")]
pub struct DebugArgs {
    /// The test
    #[arg(value_name = "TEST")]
    path: PathBuf,
    /// Run only the RUN line on this line, after those that make its files
    #[arg(short, long, value_name = "N")]
    line: Option<usize>,
    /// Keep only this function and its checks, and the functions that it needs
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Save the raw output of the first RUN line that fails, or else of the last; - prints it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    suite: SuiteOptions,
}

pub fn debug(mut args: DebugArgs) -> anyhow::Result<ExitCode> {
    let mut folder = tempfile::Builder::new().prefix("wavelit-debug-").tempdir()?;
    args.suite.common.exec_root.get_or_insert_with(|| folder.path().to_owned());
    let driver = Driver::open(&args.suite, slice::from_ref(&args.path))?;
    let [test] = driver.tests() else { bail!("{} is not one test", args.path.display()) };
    let mut file = test.source().to_owned();
    if args.line.is_some() || args.function.is_some() {
        let text = cut(&args, test, &driver).with_context(|| args.path.display().to_string())?;
        file = folder.path().join(file.file_name().unwrap_or_default());
        files::write(&file, Placement::Replace, |file| file.write_all(&text))?;
    }
    let run = move |worker: &wavelit_lit::Worker<'_>, test: &_| {
        worker.run_file(test, &file, Keep::CheckRuns)
    };
    let result = driver.map(run)?.remove(0);
    folder.disable_cleanup(true);

    let trial = Trial::of(&result);
    let mut page = Page::default();
    write_commands(&mut page, &result, folder.path())?;
    for finding in findings(&trial).iter().filter(|finding| !finding.is_in_diff) {
        page.finding(finding, MOST_ROWS);
        page.line("");
    }
    if let Verdict::Broken(reason) | Verdict::Unsupported(reason) = &trial.verdict {
        page.line(visible(reason));
    }
    let kept = format!("Its files are kept; remove {} when done.", folder.path().display());
    page.line(format_args!(
        "{} {}",
        paint(STRONG, format!("{}.", result.code().name())),
        paint(FAINT, kept)
    ));
    match args.output.as_deref() {
        Some(path) if path == "-" => {
            io::stderr().write_all(page.into_text().as_bytes())?;
            crate::print(raw_output(&trial))?;
        }
        Some(path) => {
            files::write(path, Placement::Replace, |file| file.write_all(&raw_output(&trial)))?;
            page.print()?;
        }
        None => page.print()?,
    }
    Ok(ExitCode::from(u8::from(!matches!(
        trial.verdict,
        Verdict::Passed | Verdict::ExpectedFailure
    ))))
}

fn cut(args: &DebugArgs, test: &Test, driver: &Driver) -> anyhow::Result<Vec<u8>> {
    let mut text = files::read(test.source())?;
    if let Some(line) = args.line {
        let run_lines = driver.runner.expand(test, &Script::parse(&text)?)?;
        text = isolate::run_line(&text, &run_lines, line)?;
    }
    Ok(match &args.function {
        Some(name) => isolate::function(&text, name)?,
        None => text,
    })
}

fn write_commands(page: &mut Page, result: &TestResult, spare: &Path) -> anyhow::Result<()> {
    let lines = || result.transcript.iter().flat_map(Transcript::lines);
    let Some(first) = lines().find_map(|(line, _)| line.commands.first()) else { return Ok(()) };
    // A test that writes nothing has had no folder made for it.
    let cwd = if first.cwd.is_dir() { &first.cwd } else { spare };
    page.line(format_args!("cd {}", quoted(cwd.as_os_str())));
    let mut variables: Vec<_> = result.test.config().environment().iter().collect();
    variables.retain(|(name, value)| env::var_os(name).as_deref() != Some(value));
    variables.sort_unstable();
    for (name, value) in variables {
        page.line(format_args!("export {}={}", name.display(), quoted(value)));
    }
    let wavelit = quoted(env::current_exe()?.as_os_str());
    let ours = |name: &str, command: &CommandRecord| match (name, result.stand_in) {
        ("opt" | "llc", Some(release)) if command.execution == Execution::InProcess => {
            Some(format!("{wavelit} {name} --llvm {release}"))
        }
        ("FileCheck" | "not" | "count" | "split-file", _) => {
            Some(format!("{wavelit} {}", name.to_lowercase()))
        }
        _ => result.program(name, command).map(|path| quoted(path.as_os_str())),
    };
    for (line, run_line) in lines() {
        page.line(paint(FAINT, format_args!("# RUN: at line {}", run_line.line)));
        page.line(visible(&run_line.with_programs(line, ours)));
    }
    page.line("");
    Ok(())
}

fn quoted(word: &OsStr) -> String {
    let word = visible(&word.to_string_lossy()).into_owned();
    shlex::try_quote(&word).map_or_else(|_| word.clone(), Into::into)
}

/// What FileCheck was given, or else what the line's commands printed.
fn raw_output(trial: &Trial) -> Vec<u8> {
    let lines = || trial.transcript.iter().flat_map(Transcript::lines);
    let failed = lines().find(|(line, _)| !line.outcome.is_success());
    let Some((line, run_line)) = failed.or_else(|| lines().last()) else { return Vec::new() };
    match trial.calls.iter().rfind(|call| call.run_line == Some(run_line.line)) {
        Some(call) => input_text(&call.run).to_vec(),
        None => {
            let streams = line.commands.iter().flat_map(|it| [&it.stdout, &it.stderr]);
            streams.flat_map(|stream| stream.bytes().into_owned()).collect()
        }
    }
}
