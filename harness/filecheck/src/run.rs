//! A finished check: the directives, the input and the report, kept together.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use wavelit_base::text::is_utf16;

use crate::check_file::CheckFile;
use crate::failure::{self, Failure};
use crate::limits::Cancelled;
use crate::matcher;
use crate::render::{self, Painter};
use crate::report::{Report, Step};
use crate::source::{Source, Span};
use crate::variables::Binding;

/// The result of matching a check file against an input. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct CheckRun {
    pub(crate) checks: Arc<CheckFile>,
    pub(crate) input: Arc<Source>,
    pub(crate) report: Arc<Report>,
}

/// Why an input got no report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The cancel flag was set.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// The input with this name is UTF-16, in which no pattern could match.
    #[error("{}", render::utf16_refusal(.0))]
    Utf16(PathBuf),
}

impl CheckRun {
    /// Matches `checks` against `input`, which messages call `name`.
    ///
    /// The input is edited in place, not copied. Setting `cancel` from another thread ends the
    /// run soon after.
    pub fn new(
        checks: impl Into<Arc<CheckFile>>,
        name: impl Into<PathBuf>,
        input: impl Into<Vec<u8>>,
        cancel: &AtomicBool,
    ) -> Result<Self, RunError> {
        let (checks, name, input) = (checks.into(), name.into(), input.into());
        if is_utf16(&input) {
            return Err(RunError::Utf16(name));
        }
        let input = Source::canonical(name, input, checks.options.strict_whitespace);
        let directives: Vec<_> = checks.directives().collect();
        let report = matcher::run(&checks, &directives, &input, cancel)?;
        Ok(Self { checks, input: Arc::new(input), report: Arc::new(report) })
    }

    /// The directives.
    pub fn checks(&self) -> &CheckFile {
        &self.checks
    }

    /// The input, which the report's spans lie in.
    pub fn input(&self) -> &Source {
        &self.input
    }

    /// Every search that was made.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The variables that one of the report's steps defined, each with the text that it captured.
    pub fn captures(&self, step: &Step) -> impl Iterator<Item = (&str, Span)> {
        let name = |binding: &Binding| &*self.checks.variables[binding.variable.index()].name;
        self.report.bindings_of(step).iter().map(move |binding| (name(binding), binding.span))
    }

    /// Whether the input satisfies every directive.
    pub fn passed(&self) -> bool {
        self.report.passed()
    }

    /// Describes each failed step, in order.
    pub fn failures(&self) -> Vec<Failure> {
        failure::of_run(self)
    }

    /// Writes the messages that LLVM's FileCheck prints with `--dump-input=never`.
    pub fn write_messages(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut painter = Painter::new(output, false);
        render::syntax_errors(&mut painter, &self.checks.sources, &self.checks.ignored_errors);
        render::run(&mut painter, self, None);
        painter.finish()
    }
}
