//! Configuration, discovery and scheduling of lit tests for wavelit.
//!
//! [`discover`] turns paths into [`Test`]s. A [`Runner`] runs them on a [`Schedule`], and reports
//! each [`TestResult`] as an [`Event`]. Nothing here prints or reads the process's environment.
//!
//! ```
//! use wavelit_lit::{Code, Event, Options, Runner, Schedule, discover};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("a.test"), "RUN: echo hello | FileCheck %s\nCHECK: hello\n")?;
//!
//! let options = Options::new(folder.path().into(), Default::default());
//! let tests = discover(&[".".into()], &options, &mut |_diagnostic| {})?;
//! let mut codes = Vec::new();
//! Runner::new(options).run(&tests, &Schedule::new(2), &mut |event| {
//!     if let Event::Finished { result, .. } = event {
//!         codes.push(result.code());
//!     }
//! })?;
//! assert_eq!(codes, [Code::Pass]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod control;
mod discover;
mod execute;
mod googletest;
mod history;
mod log;
#[cfg(test)]
mod mutation;
mod options;
mod pattern;
mod platform;
mod process;
mod result;
mod schedule;
mod script;
mod test;
mod text;

pub use config::{Config, ConfigError, Diagnostic, Severity, Tools};
pub use discover::{DiscoveryError, discover};
pub use execute::Runner;
pub use history::{History, Previous, SaveError};
pub use options::Options;
pub use pattern::{Pattern, PatternError};
pub use result::{Code, Exit, Failure, Mismatch, Outcome, OutputLine, TestResult, Transcript};
pub use schedule::{Event, Halt, STACK_SIZE, Schedule};
pub use script::{Condition, RunLine, Script, ScriptError};
pub use test::{Suite, Test};
pub use text::decode;
