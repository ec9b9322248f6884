//! Configuration, discovery and scheduling of lit tests for wavelit.
//!
//! [`discover`] turns paths into [`Test`]s. A [`Runner`] runs them on a [`Schedule`], and reports
//! each [`TestResult`] as an [`Event`]. Nothing here prints or reads the process's environment.
//!
//! This crate serves the `wavelit` binary, and offers only what that needs.

mod config;
mod discover;
mod formats;
mod log;
#[cfg(test)]
mod mutation;
mod options;
mod pattern;
mod process;
mod programs;
mod python;
mod result;
mod schedule;
mod script;
mod test;
mod version;

pub use config::{Config, DiscoveryError, Severity};
pub use discover::discover;
pub use formats::{CheckCall, Mismatch, OutputLine, Reported, Runner};
pub use options::Options;
pub use pattern::{Pattern, PatternError};
pub use result::{Code, Exit, Failure, Outcome, TestResult, Transcript, Unsupported};
pub use schedule::{Event, Halt, History, Keep, ResidentVerdict, STACK_SIZE, Schedule, Worker};
pub use script::{Condition, RunLine, Script, ScriptError};
pub use test::{Suite, Test};

/// The text of a file as people save it, less any byte order mark. UTF-16 is refused by name.
pub fn decode(bytes: Vec<u8>) -> std::io::Result<String> {
    Ok(wavelit_base::text::decode(&bytes)?)
}
