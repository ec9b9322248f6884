//! Runs one command line on the analyzer, and ends as `opt` or `llc` would.

use std::ffi::OsString;
use std::io::Write;

use wavelit_analyzer::{Error, ErrorKind, Language, Module, Release};
use wavelit_base::files::{self, Placement};
use wavelit_shell::{Claim, Finished, Invocation, OwnWords, Stop, Tool};

use crate::command_line::{self, Destination, Job, Printer};
use crate::source_error;

/// Printed text is handed on in pieces of about this size, so that it is not held twice.
const FLUSH_SIZE: usize = 1 << 16;

/// `opt` or `llc`, according to the name that it is run under.
#[derive(Clone, Copy, Debug)]
pub struct StandIn {
    release: Release,
}

impl StandIn {
    /// As the given release, or else the newest.
    pub fn new(release: Option<Release>) -> Self {
        Self { release: release.unwrap_or(Release::NEWEST) }
    }

    /// The release that it acts as.
    pub fn release(self) -> Release {
        self.release
    }
}

impl Tool for StandIn {
    fn claim(&self, argv: &[OsString]) -> Claim {
        match command_line::parse(argv, self.release) {
            Ok(_) => Claim::Accept,
            Err(unsupported) => Claim::Refuse(unsupported.reason()),
        }
    }

    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let job = command_line::parse(call.argv, self.release)
            .map_err(|unsupported| Stop::Refused(unsupported.reason()))?;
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
            Ok((module, has_warned)) => {
                let finished = store_module(call, &job, &module);
                return Ok(if has_warned { finished.with_detail(OwnWords) } else { finished });
            }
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

/// Prints the analysis, and returns the module's text if the job has a use for it, and whether
/// reading it gave a warning.
fn print_analysis(
    call: &mut Invocation<'_>,
    job: &Job<'_>,
    source: &[u8],
) -> Result<(Vec<u8>, bool), Error> {
    let module = Module::parse(source, &job.options, call.cancel)?;
    let mut text = Vec::with_capacity(FLUSH_SIZE.min(2 * source.len()));
    module.write_llvm_warnings(&mut text);
    let has_warned = !text.is_empty();
    let mut flush = |text: &mut Vec<u8>, printer| {
        let stream = if printer == Printer::Analysis { call.stderr() } else { call.stdout() };
        // The shell remembers a failed write, and fails the command for it.
        let _ = stream.write_all(text);
        text.clear();
    };
    flush(&mut text, Printer::Analysis);
    if let Some(printer) = job.printer {
        for analysis in module.analyze() {
            match printer {
                Printer::Analysis => analysis?.write_llvm(&mut text),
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
    Ok((text, has_warned))
}

fn store_module(call: &mut Invocation<'_>, job: &Job<'_>, text: &[u8]) -> Finished {
    match job.module_output {
        Destination::Nowhere => {}
        Destination::Stdout => drop(call.stdout().write_all(text)),
        Destination::File(path) => {
            let written =
                files::write(&call.resolve(path), Placement::Replace, |file| file.write_all(text));
            if let Err(error) = written {
                return fail(call, job, &format!("error: {error}\n"));
            }
        }
    }
    Finished::new(0)
}

fn fail(call: &mut Invocation<'_>, job: &Job<'_>, message: &str) -> Finished {
    let _ = write!(call.stderr(), "{}: {message}", job.program);
    Finished::new(1)
}
