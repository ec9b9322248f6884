//! The bundled analyzer standing in for `opt` and `llc`, in a test or as `wavelit opt` and `llc`.

mod command_line;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use wavelit_analyzer::{Error, ErrorKind, Language, Module, Release};
use wavelit_shell::{Claim, Finished, Invocation, Stop, Tool};

use self::command_line::{Destination, Job, Printer};
use crate::files::{self, Placement};
use crate::{helpers, source_error};

/// Printed text is handed on in pieces of about this size, so that it is not held twice.
const FLUSH_SIZE: usize = 1 << 16;

const USAGE: &str = "\
Run the bundled uniformity analyzer on opt's or llc's own command line

Usage: wavelit opt [--llvm N] -passes='print<uniformity>' (-disable-output | -S) [FILE.ll]
       wavelit opt [--llvm N] -analyze -divergence [FILE.ll]
       wavelit llc [--llvm N] -run-pass=print-machine-uniformity -o - FILE.mir
       wavelit llc [--llvm N] -passes='print<machine-uniformity>' -filetype=null FILE.mir

Both also take -mtriple, -mcpu, -mattr and -o. Any other option is refused, with exit status 2.
The output is that of LLVM release N, its faults included; `wavelit analyze` is sound.
N defaults to WAVELIT_LLVM, and then to the newest release.

Example:
  wavelit opt --llvm 22 -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output kernel.ll
";

/// Runs `wavelit opt` or `wavelit llc`. `argv` begins with that name.
pub fn main(argv: &[OsString]) -> anyhow::Result<ExitCode> {
    if argv.iter().any(|word| word == "--help" || word == "-help" || word == "-h") {
        crate::print(USAGE)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut setting = std::env::var_os("WAVELIT_LLVM").filter(|value| !value.is_empty());
    let mut forwarded = Vec::new();
    let mut words = argv.iter().cloned();
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| word.strip_prefix("--llvm")) {
            Some("") => setting = Some(words.next().context("--llvm needs a release number")?),
            Some(joined) if joined.starts_with('=') => setting = Some(joined[1..].into()),
            _ => forwarded.push(word),
        }
    }
    let release = setting.map(|text| parse_release(&text.to_string_lossy())).transpose()?;
    helpers::run_tool(&AnalyzerTool { release: release.unwrap_or(Release::NEWEST) }, &forwarded)
}

/// Reads a release number as a user gave it.
pub fn parse_release(text: &str) -> anyhow::Result<Release> {
    text.parse().ok().and_then(Release::new).with_context(|| unknown_release(text))
}

/// The same as a plain number, which is how the runner holds a release.
pub fn parse_major(text: &str) -> anyhow::Result<u32> {
    Ok(parse_release(text)?.major())
}

fn unknown_release(asked: impl Display) -> String {
    let known: Vec<_> = Release::ALL.iter().map(Release::to_string).collect();
    format!("the bundled analyzer knows LLVM {}, not '{asked}'", known.join(", "))
}

/// `opt` or `llc`, according to the name that it is run under.
pub struct AnalyzerTool {
    release: Release,
}

impl AnalyzerTool {
    /// As the given release, or the newest.
    pub fn new(release: Option<u32>) -> anyhow::Result<Self> {
        let major = release.unwrap_or(Release::NEWEST.major());
        Ok(Self { release: Release::new(major).with_context(|| unknown_release(major))? })
    }

    pub fn release(&self) -> u32 {
        self.release.major()
    }

    fn job<'a>(&self, argv: &'a [OsString]) -> Result<Job<'a>, String> {
        command_line::parse(argv, self.release)
            .map_err(|what| format!("the bundled analyzer does not support {what}"))
    }
}

impl Tool for AnalyzerTool {
    fn claim(&self, argv: &[OsString]) -> Claim {
        self.job(argv).map_or_else(Claim::Refuse, |_| Claim::Accept)
    }

    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let job = self.job(call.argv).map_err(Stop::Refused)?;
        let name = &job.options.source_name;
        let read = match job.input {
            Some(path) => call.read_file(path.as_ref()),
            None => call.read_stdin(),
        };
        let source = match read {
            Ok(source) => source,
            Err(error) => {
                return Ok(fail(
                    call,
                    &job,
                    &format!("{name}: error: Could not open input file: {error}\n"),
                ));
            }
        };
        let error = match print_analysis(call, &job, &source) {
            Ok(module) => return Ok(store_module(call, &job, &module)),
            Err(error) => error,
        };
        let place = source_error::place(name, &error);
        let finished = match error.kind {
            ErrorKind::Invalid => Finished::new(1),
            ErrorKind::Fatal => Finished::aborted(),
            ErrorKind::Cancelled => return Err(Stop::Cancelled),
            _ => {
                return Err(Stop::Refused(format!(
                    "the bundled analyzer cannot read {place}: {error}"
                )));
            }
        };
        // Tests match the two tools' own ways of wording this.
        let heading = match job.options.language {
            Language::Mir => format!("error: {place}"),
            _ => format!("{}: {place}: error", job.program),
        };
        let _ =
            write!(call.stderr(), "{heading}: {error}\n{}", source_error::excerpt(&source, &error));
        Ok(finished)
    }
}

/// Prints the analysis, and returns the module's text if the job has a use for it.
fn print_analysis(
    call: &mut Invocation<'_>,
    job: &Job<'_>,
    source: &[u8],
) -> Result<Vec<u8>, Error> {
    let module = Module::parse(source, &job.options, call.cancel)?;
    let mut text = Vec::with_capacity(FLUSH_SIZE.min(2 * source.len()));
    module.write_llvm_warnings(&mut text);
    let mut flush = |text: &mut Vec<u8>, printer| {
        let stream = if printer == Printer::Uniformity { call.stderr() } else { call.stdout() };
        // The shell remembers a failed write, and fails the command for it.
        let _ = stream.write_all(text);
        text.clear();
    };
    flush(&mut text, Printer::Uniformity);
    if let Some(printer) = job.printer {
        for analysis in module.analyze() {
            match printer {
                Printer::Uniformity => analysis?.write_llvm(&mut text),
                Printer::LegacyDivergence => analysis?.write_llvm_legacy(&mut text),
            }
            if text.len() >= FLUSH_SIZE {
                flush(&mut text, printer);
            }
        }
        flush(&mut text, printer);
    }
    if job.module_output != Destination::Nowhere {
        module.write_llvm(&mut text)?;
    }
    Ok(text)
}

fn store_module(call: &mut Invocation<'_>, job: &Job<'_>, text: &[u8]) -> Finished {
    match job.module_output {
        Destination::Nowhere => {}
        Destination::Stdout => drop(call.stdout().write_all(text)),
        Destination::File(path) => {
            if let Err(error) =
                files::write(&call.resolve(path), Placement::Replace, |file| file.write_all(text))
            {
                return fail(call, job, &format!("error: {error:#}\n"));
            }
        }
    }
    Finished::new(0)
}

fn fail(call: &mut Invocation<'_>, job: &Job<'_>, message: &str) -> Finished {
    let _ = write!(call.stderr(), "{}: {message}", job.program);
    Finished::new(1)
}
