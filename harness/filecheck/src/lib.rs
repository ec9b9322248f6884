//! LLVM's FileCheck as a library: the same verdicts and messages, with the result as data.
//!
//! [`CheckFile::parse`] reads directives and [`CheckRun::new`] matches them against an input. The
//! run's [`Report`] has a [`Step`] for each search; [`Failure`]s and LLVM's messages are made from
//! that on demand.
//!
//! ```
//! use std::sync::atomic::AtomicBool;
//! use wavelit_filecheck::{CheckFile, CheckRun, FailureKind, Options};
//!
//! let checks = "CHECK: [[SUM:%.*]] = add\nCHECK-NEXT: ret i32 [[SUM]]\n";
//! let checks = CheckFile::parse("sum.ll", checks, Options::default())?;
//! let output = "%a = add i32 1, 2\nret i32 %b\n";
//! let run = CheckRun::new(checks, "output", output, &AtomicBool::new(false))?;
//!
//! let first = run.report().steps()[0].result.found().unwrap();
//! assert_eq!(&run.input()[first], b"%a = add");
//!
//! let failure = &run.failures()[0];
//! assert_eq!(failure.kind, FailureKind::NotFound);
//! assert_eq!(failure.directive.as_ref().unwrap().line, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Command`] is the whole program, from a command line to an exit status. The crate does no I/O
//! of its own: files and streams come from a [`Host`].

#[doc(hidden)]
pub mod census;
mod check_file;
mod command;
mod cursor;
mod dialect;
mod failure;
mod limits;
mod matcher;
mod numeric;
mod options;
mod pattern;
#[doc(hidden)]
pub mod python_clone;
mod regex;
mod render;
mod report;
mod run;
mod search;
mod source;
#[doc(hidden)]
pub mod triage;
mod variables;

pub use check_file::{CheckFile, Directive, DirectiveId, DirectiveKind, ParseError};
pub use command::{Command, Host, Outcome};
pub use dialect::Dialect;
pub use failure::{FailedDirective, Failure, FailureKind, OutputLine};
pub use limits::{Cancelled, Limit};
pub use options::{Options, Verbosity};
pub use report::{Report, Step, StepResult};
pub use run::{CheckRun, RunError};
pub use source::{Source, Span};
