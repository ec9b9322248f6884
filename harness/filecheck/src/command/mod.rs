//! The `FileCheck` command: from a command line to messages and an exit status.
//!
//! The standalone program and a test runner's in-process tool differ only in their [`Host`].

mod arguments;
pub(crate) mod line;
mod words;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use arguments::{Arguments, DumpMode};
use bstr::ByteSlice;

use wavelit_base::files::describe;

use crate::check_file::{CheckFile, ParseError};
use crate::cursor::ErrorClass;
use crate::dialect::Dialect;
use crate::failure::{Failure, FailureKind};
use crate::limits::Cancelled;
use crate::render::{self, Painter};
use crate::run::{CheckRun, RunError};

const EXIT_MISMATCH: u8 = 1;
const EXIT_ERROR: u8 = 2;
/// LLVM's option parser has its own exit status.
const EXIT_BAD_OPTION: u8 = 1;
const STDIN_NAME: &str = "<stdin>";

/// The files and streams that a [`Command`] works with.
pub trait Host {
    /// Reads a file, whose path is as the command line gives it.
    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// Reads all of standard input. The buffer is edited in place, not copied.
    fn read_stdin(&mut self) -> io::Result<Vec<u8>>;

    /// Where help goes.
    fn stdout(&mut self) -> &mut dyn Write;

    /// Where messages go, in large writes. An error in writing does not change the exit status.
    fn stderr(&mut self) -> &mut dyn Write;
}

/// One call of FileCheck, with LLVM's command line.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Command<'a> {
    arguments: &'a [OsString],
    program: &'a OsStr,
    environment_options: Option<&'a OsStr>,
    cancel: &'a AtomicBool,
    dialect: Dialect,
    colour: bool,
    keep_run: bool,
    keep_unparsed: bool,
}

/// How a [`Command`] ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The exit status, as LLVM's FileCheck gives it.
    pub status: u8,
    /// The run, if matching began and either failed or [`Command::keep_run`] asked for it.
    pub run: Option<CheckRun>,
    /// Why matching never began.
    obstacles: Vec<Failure>,
    /// If it was asked for, what was wrong with the check file, and the input.
    pub(crate) unparsed: Option<Box<(ParseError, Vec<u8>)>>,
}

impl Outcome {
    /// Why the status is not 0. Each call works this out anew.
    pub fn failures(&self) -> Vec<Failure> {
        self.run.as_ref().map_or_else(|| self.obstacles.clone(), CheckRun::failures)
    }

    /// Whether the command gave up at a [`Limit`](crate::Limit) or on UTF-16. That is no verdict,
    /// so it should not count as the failure that a test expects.
    pub fn refused(&self) -> bool {
        self.obstacles.iter().any(|failure| failure.kind == FailureKind::Limit)
            || self.run.as_ref().is_some_and(|run| run.report.refused())
    }

    fn without_run(status: u8, obstacles: Vec<Failure>) -> Self {
        Self { status, run: None, obstacles, unparsed: None }
    }
}

impl<'a> Command<'a> {
    /// A call with these arguments, which do not include the program's name.
    pub fn new(arguments: &'a [OsString]) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self {
            arguments,
            program: OsStr::new("FileCheck"),
            environment_options: None,
            cancel: &NEVER,
            dialect: Dialect::default(),
            colour: false,
            keep_run: false,
            keep_unparsed: false,
        }
    }

    /// The program's name in messages. The default is `FileCheck`.
    pub fn program(self, program: &'a OsStr) -> Self {
        Self { program, ..self }
    }

    /// The value of `FILECHECK_OPTS`.
    pub fn environment_options(self, environment_options: Option<&'a OsStr>) -> Self {
        Self { environment_options, ..self }
    }

    /// A flag that ends the command soon after it is set.
    pub fn cancel(self, cancel: &'a AtomicBool) -> Self {
        Self { cancel, ..self }
    }

    /// Whose FileCheck to behave as. The default is LLVM 22's.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Whether to use colour if `--color` does not say. The default is not to.
    pub fn colour(self, colour: bool) -> Self {
        Self { colour, ..self }
    }

    /// Whether to return the [`CheckRun`] of a pass, which holds on to the whole input.
    pub fn keep_run(self, keep_run: bool) -> Self {
        Self { keep_run, ..self }
    }

    /// Whether to read the input even if the check file is malformed. Not a stable interface.
    #[doc(hidden)]
    pub fn keep_unparsed(self, keep_unparsed: bool) -> Self {
        Self { keep_unparsed, ..self }
    }

    /// Reads the files, matches, and prints what LLVM's FileCheck prints.
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome, Cancelled> {
        let mut call = Call { command: self, host, colour: self.colour };
        let prepared = call.arguments().and_then(|mut arguments| {
            let checks = call.check_file(&mut arguments)?;
            Ok((call.input(&arguments)?, checks, arguments))
        });
        let ((name, input), checks, arguments) = match prepared {
            Ok(prepared) => prepared,
            Err(outcome) => return Ok(outcome),
        };
        match CheckRun::new(checks, name, input, self.cancel) {
            Ok(run) => Ok(call.report(run, &arguments)),
            Err(RunError::Cancelled(cancelled)) => Err(cancelled),
            Err(error) => Ok(call.fail(FailureKind::Limit, format!("error: {error}"))),
        }
    }
}

/// The stages of a command. Those that can end it return the outcome as their error.
struct Call<'a, 'h> {
    command: Command<'a>,
    host: &'h mut dyn Host,
    colour: bool,
}

impl Call<'_, '_> {
    fn arguments(&mut self) -> Result<Arguments, Outcome> {
        let Command { arguments, program, environment_options, dialect, .. } = self.command;
        let arguments = words::gather(environment_options, arguments, self.host)
            .map_err(|error| vec![error])
            .and_then(|words| Arguments::parse(&words, &program.to_string_lossy(), dialect))
            .map_err(|errors| self.bad_options(&errors))?;
        self.colour = arguments.colour.unwrap_or(self.colour);

        if !arguments.help && !arguments.version && arguments.dump_mode() != DumpMode::Help {
            return Ok(arguments);
        }
        let mut painter = Painter::new(self.host.stdout(), self.colour);
        if arguments.help {
            painter.text(include_str!("help.txt"));
        } else if arguments.version {
            let (version, release) = (env!("CARGO_PKG_VERSION"), dialect.release());
            painter.text(format!("wavelit FileCheck {version}, compatible with LLVM {release}\n"));
        } else {
            render::dump_help(&mut painter, dialect);
        }
        Err(Outcome::without_run(0, Vec::new()))
    }

    fn check_file(&mut self, arguments: &mut Arguments) -> Result<CheckFile, Outcome> {
        let Some(path) = &arguments.check_file else {
            return Err(self.fail(FailureKind::Usage, "<check-file> not specified".to_owned()));
        };
        let malformed = arguments.malformed_defines();
        if !malformed.is_empty() {
            return Err(self.fail(FailureKind::Usage, malformed.join("\n")));
        }
        if let Err(message) = arguments.options.validate_prefixes() {
            return Err(self.fail(FailureKind::Usage, format!("error: {message}")));
        }
        let (name, text) = self.read(path, "check")?;
        let checks = CheckFile::parse(name, text, std::mem::take(&mut arguments.options))
            .map_err(|error| self.bad_check_file(error, arguments))?;
        if !checks.ignored_errors.is_empty() {
            render::syntax_errors(&mut self.stderr(), &checks.sources, &checks.ignored_errors);
        }
        Ok(checks)
    }

    fn input(&mut self, arguments: &Arguments) -> Result<(PathBuf, Vec<u8>), Outcome> {
        let (name, text) = self.read(arguments.input_path(), "input")?;
        if !text.is_empty() || arguments.allow_empty {
            return Ok((name, text));
        }
        let message = format!("FileCheck error: '{}' is empty.", name.display());
        let outcome = self.fail(FailureKind::EmptyInput, message);
        let Command { program, arguments, .. } = self.command;
        let words = std::iter::once(program).chain(arguments.iter().map(OsString::as_os_str));
        let words = bstr::join(" ", words.map(OsStr::as_encoded_bytes));
        self.stderr().text([b"FileCheck command line:  ", &words[..], b"\n"].concat());
        Err(outcome)
    }

    fn report(&mut self, run: CheckRun, arguments: &Arguments) -> Outcome {
        let status = match run.passed() {
            true => 0,
            false if run.report.refused() => EXIT_ERROR,
            false => EXIT_MISMATCH,
        };
        match arguments.dump_mode() {
            // What is not an error is shown in the dump or not at all.
            DumpMode::Fail if status == 0 => {}
            DumpMode::Never => render::run(&mut self.stderr(), &run, None),
            _ => render::run(&mut self.stderr(), &run, Some(arguments.dump_settings())),
        }
        let run = (status != 0 || self.command.keep_run).then_some(run);
        Outcome { status, run, obstacles: Vec::new(), unparsed: None }
    }

    /// Returns the file's name for messages, and its contents.
    fn read(&mut self, path: &[u8], role: &str) -> Result<(PathBuf, Vec<u8>), Outcome> {
        let (name, text) = self.try_to_read(path);
        match text {
            Ok(text) => Ok((name, text)),
            Err(error) => {
                let (name, reason) = (name.display(), describe(&error));
                let message = format!("Could not open {role} file '{name}': {reason}");
                Err(self.fail(FailureKind::Unreadable, message))
            }
        }
    }

    fn try_to_read(&mut self, path: &[u8]) -> (PathBuf, io::Result<Vec<u8>>) {
        match path {
            b"-" => (STDIN_NAME.into(), self.host.read_stdin()),
            _ => (path.to_path_lossy().into_owned(), self.host.read_file(&path.to_path_lossy())),
        }
    }

    fn bad_options(&mut self, errors: &[String]) -> Outcome {
        let program = Path::new(self.command.program).file_name().unwrap_or_default().display();
        let lines: Vec<_> = errors.iter().map(|error| format!("{program}: {error}")).collect();
        Outcome { status: EXIT_BAD_OPTION, ..self.fail(FailureKind::Usage, lines.join("\n")) }
    }

    fn bad_check_file(&mut self, error: ParseError, arguments: &Arguments) -> Outcome {
        render::parse_error(&mut self.stderr(), &error);
        let status =
            if error.has_class(ErrorClass::StrayBracket) { EXIT_MISMATCH } else { EXIT_ERROR };
        let outcome = Outcome::without_run(status, error.failures());
        let input =
            self.command.keep_unparsed.then(|| self.try_to_read(arguments.input_path()).1.ok());
        Outcome { unparsed: input.flatten().map(|input| Box::new((error, input))), ..outcome }
    }

    fn fail(&mut self, kind: FailureKind, message: String) -> Outcome {
        self.stderr().text(format!("{message}\n"));
        let summary = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Outcome::without_run(EXIT_ERROR, vec![Failure::new(kind, summary.to_owned())])
    }

    fn stderr(&mut self) -> Painter<'_> {
        Painter::new(self.host.stderr(), self.colour)
    }
}
