//! How much a run prints. As in lit, a later option overrides an earlier one that it conflicts with.

use std::io::{self, Write};
use std::time::Duration;

use clap::{ArgMatches, Command, FromArgMatches, ValueEnum};
use wavelit_lit::{Code, Severity, TestResult};

/// For which tests something is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Level {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

impl Level {
    pub(super) fn includes(self, result: &TestResult) -> bool {
        self >= match result.code().is_failure() {
            true => Self::Failed,
            false if result.attempts > 1 => Self::FailedOrFlaky,
            false => Self::All,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Remarks {
    Error,
    Warning,
    Note,
}

pub(super) struct Verbosity {
    /// Which tests get a line.
    pub(super) results: Level,
    /// Which get their whole log. `None` is the default: failures get a short explanation.
    pub(super) logs: Option<Level>,
    /// `None` is the default: only on a terminal.
    pub(super) progress: Option<bool>,
    pub(super) progress_interval: Duration,
    pub(super) terse_summary: bool,
    pub(super) relative_paths: bool,
    /// The codes whose tests the summary lists although they are no failures.
    pub(super) listed: Vec<Code>,
    remarks: Remarks,
    debug: bool,
}

#[derive(clap::Args)]
struct Flags {
    /// Print only the names of failed tests and a short summary
    #[arg(short, long)]
    quiet: bool,
    /// Print only failed tests, and the progress
    #[arg(short, long)]
    succinct: bool,
    /// Print the commands and output of each failed test
    #[arg(short, long, alias = "echo-all-commands")]
    verbose: bool,
    /// Print the commands and output of every test
    #[arg(short = 'a', long)]
    show_all: bool,
    /// Whose commands and output to print
    #[arg(long, value_name = "TESTS")]
    test_output: Option<Level>,
    /// Which tests get a result line
    #[arg(long, value_name = "TESTS")]
    print_result_after: Option<Level>,
    /// The least remarks about the configuration to print
    #[arg(long, value_name = "LEVEL")]
    diagnostic_level: Option<Remarks>,
    /// Count only failures in the summary
    #[arg(long)]
    terse_summary: bool,
    /// Count every result in the summary
    #[arg(long)]
    no_terse_summary: bool,
    /// Show the progress, even in a log
    #[arg(long)]
    progress_bar: bool,
    /// Do not show the progress
    #[arg(long)]
    no_progress_bar: bool,
    /// Show the progress at most once in this time
    #[arg(long, value_name = "SECONDS", value_parser = super::suite::parse_seconds)]
    min_output_interval: Option<Duration>,
    /// List tests in the summary by their paths from here
    #[arg(short, long)]
    relative_paths: bool,
    /// Say how each configuration file is loaded
    #[arg(long)]
    debug: bool,
    /// List the tests that were left out
    #[arg(long)]
    show_excluded: bool,
    /// List the tests that were skipped
    #[arg(long)]
    show_skipped: bool,
    /// List the unsupported tests
    #[arg(long)]
    show_unsupported: bool,
    /// List the tests that passed
    #[arg(long)]
    show_pass: bool,
    /// List the tests that passed after a retry
    #[arg(long)]
    show_flakypass: bool,
    /// List the tests that failed as expected
    #[arg(long)]
    show_xfail: bool,
    /// Only lit's --update-tests fixes tests, so the list is empty
    #[arg(long, hide = true)]
    show_fixed: bool,
    /// Debian's lit needs this to list the tests that passed unexpectedly
    #[arg(long, hide = true)]
    show_xpass: bool,
}

impl Default for Verbosity {
    fn default() -> Self {
        Self {
            results: Level::All,
            logs: None,
            progress: None,
            progress_interval: Duration::ZERO,
            terse_summary: false,
            relative_paths: false,
            listed: Vec::new(),
            remarks: Remarks::Note,
            debug: false,
        }
    }
}

impl Verbosity {
    /// Prints a remark on standard error, if those of its severity are wanted.
    pub(super) fn remark(&self, severity: Severity, message: &str) {
        match severity {
            Severity::Debug if self.debug => say("debug", message),
            Severity::Note if self.remarks >= Remarks::Note => say("note", message),
            Severity::Warning if self.remarks >= Remarks::Warning => say("warning", message),
            _ => {}
        }
    }

    /// Prints a warning that no option silences.
    pub(super) fn warn(message: &str) {
        say("warning", message);
    }

    fn apply(&mut self, option: &str, flags: &Flags) {
        match option {
            "quiet" => {
                (self.results, self.logs) = (Level::Failed, Some(Level::Off));
                (self.remarks, self.terse_summary) = (Remarks::Error, true);
                self.progress.get_or_insert(false);
            }
            "succinct" => {
                self.set_results(Level::Failed);
                self.progress = Some(true);
            }
            "verbose" => self.set_logs(Level::Failed),
            "show_all" => self.set_logs(Level::All),
            "test_output" => self.set_logs(flags.test_output.unwrap_or(Level::Off)),
            "print_result_after" => {
                self.set_results(flags.print_result_after.unwrap_or(Level::All))
            }
            "diagnostic_level" => self.remarks = flags.diagnostic_level.unwrap_or(Remarks::Note),
            "terse_summary" | "no_terse_summary" => self.terse_summary = option == "terse_summary",
            "progress_bar" | "no_progress_bar" => self.progress = Some(option == "progress_bar"),
            _ => {}
        }
    }

    fn set_results(&mut self, level: Level) {
        (self.results, self.logs) = (level, self.logs.map(|logs| logs.min(level)));
    }

    fn set_logs(&mut self, level: Level) {
        (self.results, self.logs) = (self.results.max(level), Some(level));
    }
}

/// Prints a line on standard error.
pub fn say(kind: &str, message: &str) {
    // There is nowhere left to report a failure of standard error itself.
    let _ = io::stderr().write_all(format!("wavelit: {kind}: {message}\n").as_bytes());
}

impl FromArgMatches for Verbosity {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut verbosity = Self::default();
        verbosity.update_from_arg_matches(matches)?;
        Ok(verbosity)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let flags = Flags::from_arg_matches(matches)?;
        let is_given =
            |id: &&str| matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine);
        let mut given: Vec<_> = matches.ids().map(clap::Id::as_str).filter(is_given).collect();
        given.sort_by_key(|id| matches.index_of(id));
        given.iter().for_each(|option| self.apply(option, &flags));

        let shown = [
            (flags.show_excluded, Code::Excluded),
            (flags.show_skipped, Code::Skipped),
            (flags.show_unsupported, Code::Unsupported),
            (flags.show_pass, Code::Pass),
            (flags.show_flakypass, Code::FlakyPass),
            (flags.show_xfail, Code::XFail),
            (flags.show_xpass, Code::XPass),
        ];
        self.listed.extend(shown.iter().filter(|(is_shown, _)| *is_shown).map(|(_, code)| code));
        self.progress_interval = flags.min_output_interval.unwrap_or_default();
        (self.relative_paths, self.debug) = (flags.relative_paths, flags.debug);
        Ok(())
    }
}

impl clap::Args for Verbosity {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}
