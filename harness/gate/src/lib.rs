//! Baselines, shards and report files for wavelit.
//!
//! A [`Recorder`] turns each of the runner's results into a [`Record`]. A finished [`Run`] of them,
//! whether it comes from the runner or is [joined](merge::join) from the files of its shards, is
//! judged once by a [`Judge`]. Every [`report`] is a function of that one [`Judgement`].
//!
//! This crate serves the `wavelit` binary. Nothing here prints or reads the process's environment.

mod account;
#[cfg(test)]
mod arbitrary;
mod baseline;
mod findings;
mod homes;
mod judge;
mod judgement;
mod log;
pub mod merge;
mod message;
mod provenance;
mod record;
mod recorder;
pub mod report;
pub mod results;
mod scope;
mod shard;
mod signature;

pub use account::{Account, FailedCommand};
pub use baseline::{BaselineError, Damage, Entry, Line};
pub use judge::{Judge, Policy, Verdict};
pub use judgement::{Case, Judgement};
pub use log::Log;
pub use provenance::Provenance;
pub use record::{Attempt, Excerpt, Fault, Place, Record, Run, has_run};
pub use recorder::{Logs, Recorder};
pub use scope::{Scope, real};
pub use shard::{Shard, Siblings};
pub use signature::Signature;
