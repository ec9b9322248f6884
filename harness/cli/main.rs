//! The `wavelit` command: picks a subcommand by the program's name or its first argument.

mod analyze;
mod before;
mod filecheck;
mod files;
mod gate;
mod helpers;
mod launcher;
mod links;
mod run;
mod standin;
mod triage;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::thread;

use clap::{CommandFactory, Parser, Subcommand};
use wavelit_lit::STACK_SIZE;

/// The exit status for bad usage and for anything that kept a command from doing its job.
const EXIT_ERROR: u8 = 2;

/// What a shell reports for a program that a closed pipe has ended.
const EXIT_BROKEN_PIPE: u8 = 141;

/// LLVM's lit and FileCheck as one fast binary, with a GPU uniformity analyzer.
#[derive(Parser)]
#[command(name = "wavelit", bin_name = "wavelit", version, propagate_version = true)]
#[command(after_help = "\
Examples:
  wavelit run llvm-project/llvm/test/Analysis/UniformityAnalysis
  wavelit bisect failing.ll
  wavelit analyze kernel.ll --why %sum

Each command has its own --help, with an example.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Args>),
    Bisect(Box<triage::BisectArgs>),
    Debug(Box<triage::DebugArgs>),
    Lint(Box<triage::LintArgs>),
    Update(Box<triage::UpdateArgs>),
    Merge(Box<gate::MergeArgs>),
    Analyze(Box<analyze::Args>),
    /// Check a text against a file's CHECK lines, as FileCheck does
    Filecheck,
    /// Print the uniformity of LLVM IR, as opt does
    Opt,
    /// Print the uniformity of MIR, as llc does
    Llc,
    /// Run a command and invert its exit status
    Not,
    /// Check how many lines standard input has
    Count,
    /// Split a file into the parts that it names
    SplitFile,
    Link(links::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(wavelit completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    match dispatch(std::env::args_os().collect()) {
        Ok(code) => code,
        Err(error) if is_broken_pipe(&error) => ExitCode::from(EXIT_BROKEN_PIPE),
        Err(error) if let Some(&run::Interrupted(status)) = error.downcast_ref() => status,
        Err(error) => {
            // There is nowhere left to report a failure of standard error itself.
            let _ = writeln!(io::stderr(), "wavelit: error: {error:#}");
            ExitCode::from(EXIT_ERROR)
        }
    }
}

fn dispatch(mut argv: Vec<OsString>) -> anyhow::Result<ExitCode> {
    let program = argv.first().and_then(|path| Path::new(path).file_stem());
    let mut aliases = links::ALIASES.iter().chain(&[(filecheck::LOWER_CASE, "filecheck")]);
    if let Some((_, subcommand)) = aliases.find(|(name, _)| program == Some(name.as_ref())) {
        argv.insert(1, subcommand.into());
    }
    // LLVM's tools have their own option syntax, and start too often to pay for building ours.
    match argv.get(1).and_then(|name| name.to_str()) {
        Some("filecheck") => return filecheck::main(&argv[2..]),
        Some("not" | "count" | "split-file") => return helpers::main(&argv[1..]),
        Some("opt" | "llc") => return with_large_stack(|| standin::main(&argv[1..])),
        Some("run") => argv = run::expand_arguments(argv)?,
        Some("bisect" | "lint" | "update") => triage::accept_single_dashes(&mut argv),
        _ => {}
    }
    match Cli::parse_from(argv).command {
        Command::Run(args) => run::main(*args),
        Command::Bisect(args) => with_large_stack(|| triage::bisect(*args)),
        Command::Debug(args) => with_large_stack(|| triage::debug(*args)),
        Command::Lint(args) => with_large_stack(|| triage::lint(*args)),
        Command::Update(args) => with_large_stack(|| triage::update(*args)),
        Command::Merge(args) => gate::merge(*args),
        Command::Analyze(args) => with_large_stack(|| analyze::main(&args)),
        Command::Link(args) => links::main(&args),
        Command::Completions { shell } => print_completions(shell),
        Command::Filecheck
        | Command::Opt
        | Command::Llc
        | Command::Not
        | Command::Count
        | Command::SplitFile => {
            anyhow::bail!("this command's name must be the first argument")
        }
    }
}

fn with_large_stack(
    command: impl FnOnce() -> anyhow::Result<ExitCode> + Send,
) -> anyhow::Result<ExitCode> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, command)?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // Through a buffer, because the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "wavelit", &mut script);
    print(script)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes to standard output. Unlike `print!`, it does not panic when that is closed or full.
fn print(text: impl AsRef<[u8]>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_ref())?;
    stdout.flush()
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
