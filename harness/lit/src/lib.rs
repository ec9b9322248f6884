//! Configuration, discovery and scheduling of lit tests for wavelit.
//!
//! [`discover`] turns paths into [`Test`]s. A [`Runner`] runs them on a [`Schedule`], and reports
//! each [`TestResult`] as an [`Event`]. Nothing here prints or reads the process's environment.
//!
//! This crate serves the `wavelit` binary, and offers only what that needs.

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

pub use config::{Config, Severity};
pub use discover::{DiscoveryError, discover};
pub use execute::Runner;
pub use history::History;
pub use options::Options;
pub use pattern::{Pattern, PatternError};
pub use result::{Code, Exit, Failure, Mismatch, Outcome, OutputLine, TestResult, Transcript};
pub use schedule::{Event, Halt, STACK_SIZE, Schedule};
pub use script::{Condition, RunLine, Script, ScriptError};
pub use test::{Suite, Test};
pub use text::decode;
